//! The records that a graph (the index of a repository) stores about how it was built, from which the next refresh (an
//! update after edits) learns what it can reuse.
//!
//! There are three records, so that a reader decodes only what it needs: [`Provenance`], [`PackageStructure`] and
//! [`BuildState`]. A scan is the list of the repository's files with their digests, and a unit is the files that are
//! type-checked together: a package, or its tests.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::layout::Layout;
use crate::model::{Alias, BuildSettings, Digest};
use crate::oracle::{CheckPlan, Toolchain, UnitResult};
use crate::repo::Scan;

/// The number of parts (stored blobs of facts) that a file can have: outline, uses, types, mentions and flow, in that
/// order.
pub const PART_COUNT: usize = 5;

/// A hash of each input of the build context (GOOS, the build tags, the `go` command and so on), by the input's name.
pub type ContextHashes = BTreeMap<String, u64>;

/// What a graph was built from. It is enough to tell whether the graph is current.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    pub settings: BuildSettings,
    pub context_hashes: ContextHashes,
    /// A digest of the repository's own files.
    pub source_fingerprint: Digest,
    /// A digest of the other inputs of the build that can change, such as vendored and replaced dependencies.
    pub watched_fingerprint: Digest,
    /// Set if the environment made a part of the build fail, as a failed download does. It is the time, in Unix
    /// seconds, after which a query should try that part again.
    pub retry_at: Option<u64>,
    pub built_at: SystemTime,
}

impl Provenance {
    /// The key of this record in the graph's metadata.
    pub const META_KEY: &str = "provenance";

    /// Reports whether the graph was built from exactly the files in `scan`.
    pub fn has_sources_of(&self, scan: &Scan) -> bool {
        self.source_fingerprint == scan.source_fingerprint() && self.watched_fingerprint == scan.watched_fingerprint()
    }

    /// Reports whether it is time to retry a failure that the environment caused.
    pub fn is_retry_due(&self) -> bool {
        self.retry_at.is_some_and(|retry_at| retry_at <= unix_seconds())
    }
}

/// Returns the current time in seconds since the Unix epoch.
pub fn unix_seconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// The repository's packages, their files and their imports. It is made again when module files, the build context, the
/// analysis mode, the list of files or the files' headers (build constraint, package clause and imports) change, and
/// when a failure is retried.
#[derive(Debug, Serialize, Deserialize)]
pub struct PackageStructure {
    /// The value of [`Scan::listing_hash`] when this record was made.
    pub listing_hash: u64,
    /// The value of [`Scan::other_inputs_hash`] then.
    pub other_inputs_hash: u64,
    /// The Go toolchain, or the reason why the graph was built without one.
    pub toolchain: Result<Toolchain, String>,
    /// The units to type-check, in dependency order.
    pub plan: CheckPlan,
    pub layout: Layout,
}

impl PackageStructure {
    /// The key of this record in the graph's metadata.
    pub const META_KEY: &str = "structure";

    pub fn new(scan: &Scan, toolchain: Result<Toolchain, String>, plan: CheckPlan, layout: Layout) -> Self {
        Self { listing_hash: scan.listing_hash(), other_inputs_hash: scan.other_inputs_hash(), toolchain, plan, layout }
    }
}

/// What a refresh needs in order to reuse the stored facts of one file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileRecord {
    /// A hash of everything that the file's parts were made from. While it is unchanged, the parts are reused.
    pub inputs_hash: u64,
    /// The digest of each stored part, or `None` if the file lacks that part.
    pub part_digests: [Option<Digest>; PART_COUNT],
    /// A hash of the file's text without function bodies.
    pub declarations_hash: u64,
    /// The file's aliases of types of its own package.
    pub aliases: Vec<Alias>,
}

/// The results for each unit and file, which a refresh reuses where their inputs are unchanged.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct BuildState {
    /// The result of type-checking each unit, in the order of the plan.
    pub units: Vec<UnitResult>,
    /// A record for each file, in the order of `Catalog::files`.
    pub files: Vec<FileRecord>,
    /// A digest of each package's facts, then one for the files in no package. Together they give the graph's
    /// fingerprint.
    pub package_digests: Vec<Digest>,
    /// The path and digest of each scanned file that is not in the catalog: module files and C sources. The digest is
    /// `None` if the file could not be read.
    pub other_files: Vec<(String, Option<Digest>)>,
}

impl BuildState {
    /// The key of this record in the graph's metadata.
    pub const META_KEY: &str = "ledger";
}
