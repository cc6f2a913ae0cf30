//! The messages exchanged with the type-checking helper, one JSON object a line. go-helper/protocol.go is the other
//! side, and field names here are the JSON keys.
//!
//! A unit is a package, its in-package test files or its external tests, and is named by its index in the list of units
//! to check. Export data is passed through the cache, and is named by its digest. An outline is source without function
//! bodies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::{
    ApiChange, CompileProblem, DeclKind, Digest, FileFlow, FileSummary, FileTypes, FileUses, PackageId,
};

/// Must equal `protocolVersion` in go-helper/protocol.go.
pub const VERSION: u32 = 10;

/// The first line that the helper writes.
#[derive(Deserialize)]
pub struct Greeting {
    pub protocol: u32,
}

/// A request to type-check one unit, or to compare two versions of a package's API.
#[derive(Default, Serialize)]
pub struct Job<'a> {
    pub unit: usize,
    /// The package's path.
    pub path: &'a str,
    pub go_version: &'a str,
    pub arch: &'a str,
    pub files: Vec<JobFile>,
    /// Each import path, as the source writes it, with the unit that it resolves to.
    pub imports: BTreeMap<&'a str, usize>,
    /// The units that this job imports, directly or not, and that no earlier job described.
    pub known: Vec<KnownUnit>,
    /// For external tests, the unit of the package with its in-package test files.
    pub under_test: Option<usize>,
    /// Skip function bodies, and reply with [`Reply::api`] in place of each file's uses.
    pub dependency: bool,
    /// Sets `FakeImportC` of go/types, for files that cgo has not translated.
    pub fake_c: bool,
    /// Write export data, unless `known_outline` matches.
    pub export: bool,
    /// The digest of an outline whose export data exists already. If the unit's outline has this digest, no export data
    /// is written.
    pub known_outline: Option<Digest>,
    /// Send a [`Reply::announced_outline`] before the check begins.
    pub announce_outline: bool,
    /// Export data of an earlier version of the unit, for which the reply is to have [`Reply::changed_names`].
    pub previous_export: Option<Digest>,
    /// Decode only what the files use of their imports, for this job alone, instead of whole packages for later jobs
    /// to share.
    pub isolate: bool,
    /// The units of the old and the new version of `path`, each `None` if the package is absent. If set, the helper
    /// compares them in place of checking a unit.
    pub compare: Vec<Option<usize>>,
}

/// What the helper is to do with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum JobFileRole {
    /// Check the file, and report its references, calls and method sets.
    Facts,
    /// Check the file, and report how values flow through its functions.
    Summary,
    /// Check the file, and report only errors.
    Check,
    /// Read the file's declarations, and skip its function bodies.
    Outline,
}

#[derive(Serialize)]
pub struct JobFile {
    pub path: PathBuf,
    pub role: JobFileRole,
    /// If `path` is the output of cgo, the file that it was translated from.
    pub source: Option<PathBuf>,
}

/// A unit that has been checked already, described so that the helper can import it.
#[derive(Serialize)]
pub struct KnownUnit {
    pub unit: usize,
    pub path: PackageId,
    pub export: Digest,
    /// The units that it imports directly.
    pub imports: Vec<usize>,
}

/// The helper's answer to one [`Job`].
#[derive(Deserialize)]
pub struct Reply {
    pub unit: usize,
    /// If this is set, nothing else is, and the job's real reply is still to come. It will have this `outline`.
    pub announced_outline: Option<Digest>,
    /// Why the job could not run: an I/O error or a panic in the helper, not an error in the checked code.
    pub failure: Option<String>,
    /// Export data that the job needed and found missing or corrupt.
    pub damaged: Option<Digest>,
    /// The export data that the job wrote.
    pub export: Option<Digest>,
    /// The exported names of [`Job::previous_export`] whose meaning is not the same in `export`. `None` if the two were
    /// not compared.
    pub changed_names: Option<Vec<String>>,
    /// A file imports a package into its own scope.
    #[serde(default)]
    pub dot_imports: Vec<String>,
    /// The digest of the unit's outline. `None` after a failure, damaged export data or a comparison.
    pub outline: Option<Digest>,
    /// Syntax and type errors.
    #[serde(default)]
    pub problems: Vec<CompileProblem>,
    #[serde(default)]
    pub files: Vec<FileReply>,
    /// The answer to [`Job::dependency`].
    pub api: Option<DependencyApi>,
    /// The answer to [`Job::compare`].
    #[serde(default)]
    pub changes: Vec<ApiChange>,
}

#[derive(Deserialize)]
pub struct FileReply {
    /// The file's base name.
    pub name: String,
    /// The digest of the user's file as the helper read it, not of cgo's translation.
    pub digest: Digest,
    /// The file has a syntax error.
    #[serde(default)]
    pub unparsed: bool,
    /// References and calls. Like `types`, it is set only for [`JobFileRole::Facts`].
    pub uses: Option<FileUses>,
    pub types: Option<FileTypes>,
    /// Set for [`JobFileRole::Facts`] if the unit has no errors.
    pub flow: Option<FileFlow>,
    /// Set only for [`JobFileRole::Summary`], and only if the unit has no errors.
    pub summary: Option<FileSummary>,
}

/// The declarations and method sets of a package that was checked without its function bodies.
#[derive(Deserialize)]
pub struct DependencyApi {
    /// Each declaration's name within the package, kind and type.
    #[serde(default)]
    pub decls: Vec<(String, DeclKind, String)>,
    pub types: FileTypes,
    /// An exported declaration has an invalid type, as a C type is under [`Job::fake_c`].
    #[serde(default)]
    pub tainted: bool,
}
