//! The codes by which programs tell gosight's errors apart.

use std::fmt;

use serde::Serialize;

use crate::model::json_name;

/// The `error.code` of a failed command, in snake case in JSON. A released code keeps its name and its meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FailureCode {
    // Arguments.
    Usage,
    Ambiguous,
    NotFound,
    WrongKind,
    /// The graph lacks what was asked for, such as the text or the calls of a dependency's function.
    NotIndexed,
    InvalidCursor,
    /// No package is in the folder that an argument names.
    UnknownFolder,
    UnknownModule,
    /// A declaration cannot be moved to the package that is named.
    BadDestination,
    RenameConflict,

    // The repository and its graph.
    /// The folder to run in cannot be opened.
    NoFolder,
    /// A call to a server names a `root` that the server may not read.
    RootNotAllowed,
    /// `install` would write to the configuration in the user's home folder.
    NoProject,
    NoGoFiles,
    GraphMissing,
    GraphStale,
    GraphInvalid,
    GraphUnwritable,
    SourcesChanging,
    AnalysisIncomplete,
    /// There is neither an earlier build nor git to compare with.
    NoBaseline,

    // The environment: the cache, the Go toolchain and the file system.
    CacheUnusable,
    NoTypeChecker,
    GoUnusable,
    DocFailed,
    UpgradeFailed,
    OutputUnwritable,

    // git.
    NoGit,
    UnknownRevision,
    ShallowClone,
    NoMergeBase,
    /// The clone lacks the git object of a revision's file, as a partial clone may.
    MissingObject,
    GitFailed,

    // Settings files.
    ConfigMissing,
    ConfigExists,
    ConfigInvalid,
    ConfigMisplaced,
    ConfigLinked,
    ConfigUnwritable,

    // Edits, patches and Datalog.
    /// `refactor --apply` could not write its files, and has changed none.
    EditUnwritable,
    /// An interrupted `refactor --apply` can be neither undone nor finished.
    EditInterrupted,
    PatchInvalid,
    PatchOutsideRoot,
    PatchRejected,
    DatalogInvalid,
    DatalogLimit,

    // Saved views, snapshots and sessions.
    ViewMissing,
    ViewExists,
    ViewInvalid,
    ViewUnwritable,
    SnapshotMissing,
    SnapshotExists,
    SnapshotInvalid,
    SnapshotUnwritable,
    SessionMissing,
    SessionOpen,
    SessionInvalid,

    // Workspaces.
    ManifestMissing,
    ManifestExists,
    ManifestInvalid,
    NoMembers,
    MemberMisplaced,
    MemberNotReady,
    /// Two repositories of one scope (a named set of repositories) provide the same module or service.
    TwoOwners,
    UnknownScope,
    /// The named repository is in the workspace, but not in the chosen scope.
    OutOfScope,
    UnknownRepository,
    UnknownTable,

    // gosight itself.
    Cancelled,
    McpFailed,
    InternalError,
}

impl fmt::Display for FailureCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&json_name(self))
    }
}
