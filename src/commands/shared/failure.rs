//! The error type of commands, and the mapping from each lower module's errors to an error code and a hint.

use std::fmt::Display;

use super::FailureCode;
use crate::graph::{self, Located, ResolveError};
use crate::model::{BlindSpot, BlindSpotKind, count_with_noun};
use crate::render::{Row, list_sentence};
use crate::repo::{config, git, patch};
use crate::store::transaction::TransactionError;
use crate::{audit, index, project, refactor, rules, store, workspace};

/// Why a command gave no answer. A compile error in the Go code is not in itself a failure.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The argument `query` matches several symbols.
    #[error("`{query}` names {} things", candidates.len())]
    Ambiguous { query: String, candidates: Vec<Row> },
    /// The argument `query` matches no symbol. `suggestions` are similar names, and `blind_spots` are the places that
    /// could not be analysed and might declare the symbol.
    #[error("nothing is named `{query}`{}", leftover_clause(blind_spots))]
    NotFound { query: String, suggestions: Vec<Row>, blind_spots: Vec<BlindSpot> },
    /// The arguments are invalid.
    #[error("{0}")]
    Usage(String),
    /// The repository could not be read, or its graph could not be built or loaded.
    #[error(transparent)]
    Index(#[from] index::Error),
    /// Wraps a failure of a command that reserves exit code 1 for a verdict (a failed check of the code), so that the
    /// process exits with 2.
    #[error(transparent)]
    NoVerdict(Box<Failure>),
    /// Any other failure. `hint` tells the user what to do next.
    #[error("{message}")]
    Other { code: FailureCode, message: String, hint: String },
}

/// Returns the end of the message for a name that is not found, if the code still uses it.
fn leftover_clause(blind_spots: &[BlindSpot]) -> String {
    match blind_spots.iter().filter(|spot| spot.kind == BlindSpotKind::LeftoverUse).count() {
        0 => String::new(),
        count => format!(", but the name is still used on {}", count_with_noun(count, "line")),
    }
}

impl From<store::Error> for Failure {
    fn from(error: store::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<git::Error> for Failure {
    fn from(error: git::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<config::ConfigError> for Failure {
    fn from(error: config::ConfigError) -> Self {
        Self::other(FailureCode::ConfigInvalid, error, "mend it; the manual's page on configuration lists every key")
    }
}

impl From<patch::Error> for Failure {
    fn from(error: patch::Error) -> Self {
        let (code, hint) = match error {
            patch::Error::Malformed(_) => (FailureCode::PatchInvalid, "give what `git diff` or `diff -u` prints"),
            patch::Error::Outside(_) => {
                (FailureCode::PatchOutsideRoot, "a patch may change only regular files under the root")
            }
            patch::Error::Rejected(..) => (FailureCode::PatchRejected, "make the patch from the files as they are now"),
        };
        Self::other(code, error, hint)
    }
}

impl From<workspace::Error> for Failure {
    fn from(error: workspace::Error) -> Self {
        use workspace::Error::*;
        let (code, hint) = match error {
            Index(error) => return error.into(),
            NoManifest(_) => {
                (FailureCode::ManifestMissing, "run `gosight workspace init` in the folder that holds the checkouts")
            }
            Manifest(_) => (FailureCode::ManifestInvalid, "mend it; the manual's page on workspaces lists every key"),
            Misplaced(_) => (
                FailureCode::MemberMisplaced,
                "a member is a repository of its own, in a real folder below the manifest",
            ),
            TwoOwners { .. } => (FailureCode::TwoOwners, "put the two in separate scopes"),
            NoScope(_) => (FailureCode::UnknownScope, "give --scope NAME, or set default_scope in the manifest"),
        };
        Self::other(code, error, hint)
    }
}

impl From<audit::Error> for Failure {
    fn from(error: audit::Error) -> Self {
        use audit::Error::*;
        let (code, hint) = match error {
            Store(error) => return error.into(),
            BadName(_) => (FailureCode::SessionInvalid, "give another name, or none"),
            IsOpen(_) => (FailureCode::SessionOpen, "`gosight session end` ends it"),
            NoneOpen => (FailureCode::SessionMissing, "`gosight session create` opens one"),
            Missing(_) => (FailureCode::SessionMissing, "`gosight session list` shows the sessions"),
            TooNew(..) => (FailureCode::SessionInvalid, "upgrade gosight"),
            Unusable(_) => (FailureCode::SessionInvalid, "make .gosight/sessions a folder that can be written"),
        };
        Self::other(code, error, hint)
    }
}

impl From<clap::Error> for Failure {
    /// Keeps the first paragraph of clap's message, on one line, and drops the usage text that follows it.
    fn from(error: clap::Error) -> Self {
        let text = error.to_string();
        let first_paragraph = text.split("\n\n").next().unwrap_or_default();
        let words: Vec<_> = first_paragraph.trim_start_matches("error:").split_whitespace().collect();
        Self::Usage(words.join(" "))
    }
}

impl Failure {
    /// Returns a failure with the given code and message, and a hint that tells the user what to do next.
    pub fn other(code: FailureCode, message: impl Display, hint: impl Display) -> Self {
        Self::Other { code, message: message.to_string(), hint: hint.to_string() }
    }

    /// Reports whether a file changed after the graph was built, so that a retry on a refreshed graph may succeed.
    pub fn is_caused_by_file_change(&self) -> bool {
        let (code, _) = self.code_and_hint();
        matches!(code, FailureCode::GraphStale | FailureCode::SourcesChanging)
    }

    /// Returns the exit code of the process: 2 for a usage error and for [`Self::NoVerdict`], and otherwise 1.
    pub fn exit_code(&self) -> u8 {
        if matches!(self, Self::Usage(_) | Self::NoVerdict(_)) { 2 } else { 1 }
    }

    /// Returns the lines that still use a name that was not found.
    pub fn leftover_uses(&self) -> Vec<&BlindSpot> {
        let Self::NotFound { blind_spots, .. } = self else { return Vec::new() };
        blind_spots.iter().filter(|spot| spot.kind == BlindSpotKind::LeftoverUse).collect()
    }

    /// Returns the error code, and a hint that tells the user what to do next.
    pub fn code_and_hint(&self) -> (FailureCode, &str) {
        match self {
            Self::Ambiguous { .. } => (FailureCode::Ambiguous, "ask again with one of these ids"),
            // The argument looks like an HTTP route: `/users` or `GET /users`.
            Self::NotFound { query, .. } if query.starts_with('/') || query.contains(" /") => {
                (FailureCode::NotFound, "`gosight routes` lists the routes")
            }
            Self::NotFound { .. } if !self.leftover_uses().is_empty() => (
                FailureCode::NotFound,
                "edit those lines, or give the declaration its old name again and let `gosight refactor rename` edit all",
            ),
            Self::NotFound { .. } => {
                (FailureCode::NotFound, "`gosight query WORDS` searches names, doc comments and strings")
            }
            Self::Usage(_) => (FailureCode::Usage, "`gosight help COMMAND` lists the arguments"),
            Self::Other { code, hint, .. } => (*code, hint),
            Self::NoVerdict(cause) => cause.code_and_hint(),
            Self::Index(error) => index_code_and_hint(error),
        }
    }
}

/// Returns the error code and the hint for an error of the index.
fn index_code_and_hint(error: &index::Error) -> (FailureCode, &'static str) {
    use index::Error::*;
    match error {
        NoFolder(..) => (FailureCode::NoFolder, "give a folder inside a Go repository"),
        NoCache(_) | CacheMiss => (FailureCode::CacheUnusable, "set GOSIGHT_CACHE to a folder that can be written"),
        NoGoFiles(_) => (
            FailureCode::NoGoFiles,
            "run gosight in a Go repository, or point to one with -C; testdata, _*, .* and git-ignored folders are skipped",
        ),
        NothingSelected(_) => (FailureCode::NoGoFiles, "set GOOS and GOARCH, or run `gosight build --tags TAGS`"),
        NoGraph(_) => (FailureCode::GraphMissing, "run `gosight build`"),
        SourceChanged(_) => (FailureCode::SourcesChanging, "try again when the files have settled"),
        NoChecker(_) => (FailureCode::NoTypeChecker, "`gosight doctor` gives the remedy"),
        Git(error) => match error {
            git::Error::NoRepository(_) | git::Error::NoProgram => {
                (FailureCode::NoGit, "revisions need git; `changes` and `rehearse --patch` work without it")
            }
            git::Error::UnknownRevision(_) => {
                (FailureCode::UnknownRevision, "give a branch, tag or commit that this clone has")
            }
            git::Error::Shallow(_) => {
                (FailureCode::ShallowClone, "run `git fetch --unshallow`, or in CI clone with `fetch-depth: 0`")
            }
            git::Error::Unrelated(_) => {
                (FailureCode::NoMergeBase, "`gosight changes --git REF` compares with the revision itself")
            }
            git::Error::MissingObject(_) => {
                (FailureCode::MissingObject, "gosight never fetches; in a partial clone, run `git diff REF` once")
            }
            git::Error::Failed(..) => (FailureCode::GitFailed, "see whether `git rev-parse HEAD` works in this folder"),
        },
        View(store::ViewError::Missing(_)) => (FailureCode::ViewMissing, "`gosight view list` shows the views"),
        View(store::ViewError::TooNew(..)) => (FailureCode::ViewInvalid, "upgrade gosight"),
        View(store::ViewError::Unwritable(..)) => {
            (FailureCode::ViewUnwritable, "see that .gosight can be written and has room")
        }
        View(_) => (FailureCode::ViewInvalid, "`gosight view save NAME` makes a view"),
        Store(store::Error::Damaged(_) | store::Error::OtherFormat | store::Error::OtherPolicy) => {
            (FailureCode::GraphInvalid, "run `gosight build` to replace it")
        }
        Store(store::Error::Unwritable(_)) => {
            (FailureCode::GraphUnwritable, "make .gosight a folder that can be written; queries work without it")
        }
        Cancelled => (FailureCode::Cancelled, "ask again"),
        Internal(_) => (FailureCode::InternalError, "please report it"),
        Shared(error) => index_code_and_hint(error),
    }
}

impl From<graph::Error> for Failure {
    fn from(error: graph::Error) -> Self {
        Self::Index(error.into())
    }
}

impl From<ResolveError> for Failure {
    fn from(error: ResolveError) -> Self {
        let rows = |found: Vec<Located>| found.into_iter().map(Row::from).collect();
        match error {
            ResolveError::Ambiguous { query, candidates } => Self::Ambiguous { query, candidates: rows(candidates) },
            ResolveError::NotFound { query, suggestions, blind_spots } => {
                Self::NotFound { query, suggestions: rows(suggestions), blind_spots }
            }
            ResolveError::Store(error) => error.into(),
        }
    }
}

impl From<project::Error> for Failure {
    fn from(error: project::Error) -> Self {
        match error {
            project::Error::StaleGraph => Self::other(FailureCode::GraphStale, error, "ask again without --no-refresh"),
            project::Error::ViewHasNoHistory => Self::Usage(error.to_string()),
            project::Error::Config(error) => error.into(),
            project::Error::Index(error) => error.into(),
        }
    }
}

impl From<refactor::Error> for Failure {
    fn from(error: refactor::Error) -> Self {
        use refactor::Error::*;
        let (code, hint) = match error {
            Resolve(error) => return error.into(),
            Patch(error) => return error.into(),
            Project(error) => return error.into(),
            Write(error) => return error.into(),
            NotAnIdentifier(_) | SameName(_) | Usage(_) => return Self::Usage(error.to_string()),
            Conflicts(ref places) => {
                let message = list_sentence(&error.to_string(), places.iter().cloned()).unwrap_or_default();
                return Self::other(
                    FailureCode::RenameConflict,
                    message,
                    "the plan without --emit-patch lists them with the edits",
                );
            }
            InDependency(ref id) => (FailureCode::NotIndexed, format!("`gosight usages '{id}'` lists its uses")),
            WrongKind { ref id, .. } => {
                (FailureCode::WrongKind, format!("`gosight source '{id}'` shows how it is declared"))
            }
            BadDestination { .. } => (
                FailureCode::BadDestination,
                "give a package of the repository, or the folder of a new one, such as ./pkg/name".to_owned(),
            ),
            SamePackage(_) => (FailureCode::BadDestination, "give another package".to_owned()),
        };
        Self::other(code, error, hint)
    }
}

impl From<TransactionError> for Failure {
    fn from(error: TransactionError) -> Self {
        let (code, hint) = match error {
            TransactionError::Stuck(_) => (
                FailureCode::EditInterrupted,
                "undo your change to one of those files and run it again, or mend the tree by hand and delete \
                 .gosight/edit, where journal.json lists the files and N.old and N.new hold their other versions",
            ),
            _ => (FailureCode::EditUnwritable, "no source file has changed; free some space, or check the permissions"),
        };
        Self::other(code, error, hint)
    }
}

impl From<rules::Error> for Failure {
    fn from(error: rules::Error) -> Self {
        use rules::Error::*;
        let (code, hint) = match error {
            Project(error) => return error.into(),
            StaleGraph(_) => {
                (FailureCode::GraphStale, "run `gosight build`; `gosight stale` lists what changed".to_owned())
            }
            NoLayers => (
                FailureCode::ConfigMissing,
                "`gosight boundaries --create` writes today's imports as the start".to_owned(),
            ),
            MisplacedConfig(ref folder) => {
                (FailureCode::ConfigMisplaced, format!("run `gosight -C {folder} check`, or move it"))
            }
            UnreadFile(_) => (FailureCode::AnalysisIncomplete, "mend that file, and ask again".to_owned()),
            InvalidDatalog { ref excerpt, .. } => {
                (FailureCode::DatalogInvalid, format!("it is at the ▶ in: {excerpt}"))
            }
            DatalogLimit { .. } => (
                FailureCode::DatalogLimit,
                "start the recursion from fewer rows; `datalog` also takes --timeout and --max-rows".to_owned(),
            ),
        };
        Self::other(code, error, hint)
    }
}
