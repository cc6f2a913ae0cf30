//! How a graph (the index of a repository) was built, how far it can be trusted, and how a build reports progress.
//!
//! A refresh brings the graph up to date with the files on disk. A package is degraded if it did not pass the type
//! checker, so that some of its references and calls were guessed from syntax. A blind spot is a place that could not
//! be analysed, and that could change an answer.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Digest, PackageId};

/// Which analysis a build is asked to run. [`Precision`] says what it achieved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnalysisMode {
    /// Parse and type-check.
    #[default]
    Precise,
    /// Only parse, and resolve names by heuristics (`--ast`).
    Ast,
}

/// The options of the last `gosight build`, which later refreshes reuse.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuildSettings {
    pub mode: AnalysisMode,
    /// The build tags. `None` means the tags in `GOFLAGS`.
    pub tags: Option<Vec<String>>,
    /// Queries read the function bodies of dependencies too.
    #[serde(default)]
    pub deps: bool,
}

/// The platform and build tags that decide which files of a package are compiled.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BuildTarget {
    pub goos: String,
    pub goarch: String,
    /// Whether cgo is enabled.
    pub cgo: bool,
    pub tags: Vec<String>,
}

impl fmt::Display for BuildTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.goos, self.goarch)?;
        if self.tags.is_empty() { Ok(()) } else { write!(f, " +{}", self.tags.join(",")) }
    }
}

/// How much of a graph the type checker proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// Every source file passed the type checker.
    Precise,
    /// Some source files passed the type checker, and others did not.
    Partial,
    /// Types were asked for, but no source file passed the type checker.
    Fallback,
    /// Types were not asked for.
    Ast,
}

/// Whether all of the repository's code is in the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Completeness {
    Complete,
    /// Some file is missing, could not be read or does not parse.
    Partial,
}

/// Whether a graph matches the files and the build context as they are now.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Current,
    Stale,
}

/// Where the graph behind an answer is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GraphLocation {
    /// The graph is stored on disk.
    Persisted,
    /// The graph exists only in this process.
    InMemory,
}

/// The result of an optional step: refreshing a graph, or storing it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptOutcome {
    NotNeeded,
    Succeeded,
    Failed,
    /// The step was turned off, as `--no-refresh` does.
    Disabled,
}

/// The outcome of refreshing or storing a graph, with an explanation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Attempt {
    pub outcome: AttemptOutcome,
    /// The cause of a failure or another note for the user. It is empty if there is nothing to say.
    pub diagnostic: String,
}

impl From<AttemptOutcome> for Attempt {
    fn from(outcome: AttemptOutcome) -> Self {
        Self { outcome, diagnostic: String::new() }
    }
}

impl Attempt {
    pub fn failed(cause: impl fmt::Display) -> Self {
        Self { outcome: AttemptOutcome::Failed, diagnostic: cause.to_string() }
    }
}

/// A package that did not pass the type checker, or that has a file which could not be read or parsed.
#[derive(Clone, Debug, Serialize)]
pub struct DegradedPackage {
    pub package: PackageId,
    pub reason: String,
}

/// The state of the graph behind an answer, as it is reported to the user.
#[derive(Clone, Debug, Serialize)]
pub struct GraphState {
    pub precision: Precision,
    pub completeness: Completeness,
    pub freshness: Freshness,
    pub source: GraphLocation,
    /// The attempt to bring the graph up to date.
    pub refresh: Attempt,
    /// The attempt to store the refreshed graph on disk.
    pub persistence: Attempt,
    /// The first [`Self::MAX_DEGRADED`] degraded packages, of `degraded_total`.
    pub degraded: Vec<DegradedPackage>,
    pub degraded_total: usize,
    /// A digest of the source files that the graph was built from.
    pub source_fingerprint: Digest,
    /// A digest of the graph's facts. It is equal for equal source trees, however the graph was built.
    pub graph_fingerprint: Digest,
    pub target: BuildTarget,
}

impl GraphState {
    /// The greatest number of packages that `degraded` lists.
    pub const MAX_DEGRADED: usize = 20;
}

/// Why a [`BlindSpot`] could not be analysed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlindSpotKind {
    /// The file's package did not pass the type checker.
    DegradedPackage,
    /// The file is left out of the graph, usually by a build constraint.
    ExcludedFile,
    /// The code selects a member by name at run time, as `reflect.Value.MethodByName` does.
    Reflection,
    /// A `//go:linkname` directive names the symbol.
    Linkname,
    /// An assembly file names the symbol, or an edit to an assembly file could not be checked.
    Assembly,
    /// An `//export` directive lets C code call the function.
    CgoExport,
    /// A test starts another program.
    Subprocess,
    /// The code calls a library for which gosight has no table of routes, queries or the like.
    UnknownLibrary,
    /// A call between two repositories of a workspace could not be resolved to an edge, or a test's
    /// request to a route.
    UnresolvedCall,
    /// A search ran out of its [`Budget`](super::Budget).
    Limit,
    /// The answer depends on the body of a dependency's function, which gosight does not read.
    Dependency,
    /// A template may select a field or a method by name.
    Template,
    /// A build script names a symbol, as `-ldflags -X` does.
    BuildFile,
    /// A file has changed, and no test is known to read it.
    DataFile,
    /// Go files of the checkout are not on disk, git could not list them, or they are outside the root and use its
    /// module.
    MissingFile,
    /// `go` would build with an input that gosight did not apply or cannot check, such as a changed C header or `#cgo`
    /// line.
    BuildInput,
    /// A line uses the name that was asked for, although nothing declares it.
    LeftoverUse,
    /// A member of a workspace is known only from a SCIP index, which does not show every use.
    ScipIndex,
    /// A file that may define settings or tables could not be parsed, or refers to a definition that no file has.
    UnparsedFile,
    /// A rule in gosight.toml names something that does not exist.
    Settings,
}

impl BlindSpotKind {
    /// Returns the kind as JSON spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::DegradedPackage => "degraded_package",
            Self::ExcludedFile => "excluded_file",
            Self::Reflection => "reflection",
            Self::Linkname => "linkname",
            Self::Assembly => "assembly",
            Self::CgoExport => "cgo_export",
            Self::Subprocess => "subprocess",
            Self::UnknownLibrary => "unknown_library",
            Self::UnresolvedCall => "unresolved_call",
            Self::Limit => "limit",
            Self::Dependency => "dependency",
            Self::Template => "template",
            Self::BuildFile => "build_file",
            Self::DataFile => "data_file",
            Self::MissingFile => "missing_file",
            Self::BuildInput => "build_input",
            Self::Settings => "settings",
            Self::LeftoverUse => "leftover_use",
            Self::ScipIndex => "scip_index",
            Self::UnparsedFile => "unparsed_file",
        }
    }
}

/// A place that gosight could not analyse, and that could change an answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct BlindSpot {
    pub kind: BlindSpotKind,
    pub file: String,
    /// 0 if the blind spot is the whole file.
    pub line: u32,
    pub message: String,
}

/// Receives the progress reports of a long operation, and can ask the operation to stop.
pub trait Progress: Sync {
    /// Starts a stage of `steps` steps, or of unknown length if that is 0.
    fn stage(&self, name: &'static str, steps: usize);
    /// Reports that one step of the current stage is done.
    fn step(&self);

    /// Reports whether the caller has cancelled the operation.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// A [`Progress`] that ignores all reports and never cancels.
pub struct NoProgress;

impl Progress for NoProgress {
    fn stage(&self, _: &'static str, _: usize) {}
    fn step(&self) {}
}
