//! How far a graph can be trusted.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Digest, PackageId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Precise,
    Ast,
}

/// What the last `build` asked for, which a refresh keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    pub mode: Mode,
    /// `None` takes the tags in `GOFLAGS`.
    pub tags: Option<Vec<String>>,
}

/// What selects the files of a package.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub goos: String,
    pub goarch: String,
    pub cgo: bool,
    pub tags: Vec<String>,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.goos, self.goarch)?;
        if self.tags.is_empty() { Ok(()) } else { write!(f, " +{}", self.tags.join(",")) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    Precise,
    Partial,
    Fallback,
    Ast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Completeness {
    Complete,
    Partial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Freshness {
    Current,
    Stale,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    Persisted,
    InMemory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    NotNeeded,
    Succeeded,
    Failed,
    Disabled,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Attempt {
    pub outcome: Outcome,
    pub diagnostic: String,
}

impl From<Outcome> for Attempt {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, diagnostic: String::new() }
    }
}

impl Attempt {
    pub fn failed(cause: impl fmt::Display) -> Self {
        Self { outcome: Outcome::Failed, diagnostic: cause.to_string() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Degraded {
    pub package: PackageId,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct GraphState {
    pub precision: Precision,
    pub completeness: Completeness,
    pub freshness: Freshness,
    pub source: Source,
    pub refresh: Attempt,
    pub persistence: Attempt,
    pub degraded: Vec<Degraded>,
    pub degraded_total: usize,
    pub source_fingerprint: Digest,
    pub graph_fingerprint: Digest,
    pub target: Target,
}

impl GraphState {
    /// How many packages `degraded` lists.
    pub const MAX_DEGRADED: usize = 20;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BlindKind {
    DegradedPackage,
    ExcludedFile,
    Reflection,
    Linkname,
    Assembly,
    CgoExport,
    Subprocess,
    UnknownLibrary,
    UnresolvedCall,
    /// A search ran out of its budget.
    Limit,
    /// The answer depends on the body of a dependency's function, which is not read.
    Dependency,
    /// A template may select a field or a method by name.
    Template,
    /// A build script names a symbol, as `-ldflags -X` does.
    BuildFile,
    /// A changed file that no test is known to read.
    DataFile,
    /// Go files of the checkout that are not on disk, or that git could not list.
    MissingFile,
    /// `go` would build with an input that the graph was not made with.
    BuildInput,
}

impl BlindKind {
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
        }
    }
}

/// A place that could change an answer and was not proved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlindSpot {
    pub kind: BlindKind,
    pub file: String,
    pub line: u32,
    pub message: String,
}

/// Hears how a long build is going.
pub trait Progress: Sync {
    /// Starts a stage of `steps` steps, or of unknown length if that is 0.
    fn stage(&self, name: &'static str, steps: usize);
    fn step(&self);

    /// Whether the work is no longer wanted.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Hears nothing.
pub struct Quiet;

impl Progress for Quiet {
    fn stage(&self, _: &'static str, _: usize) {}
    fn step(&self) {}
}
