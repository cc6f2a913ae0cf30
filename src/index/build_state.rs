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
use crate::model::{Alias, BuildSettings, Digest, File, Package, PackageId, codec, join_path};
use crate::oracle::{CheckPlan, Toolchain, Unit, UnitResult};
use crate::repo::{EntryKind, Scan};
use crate::store::{self, Graph, GraphWriter, ListName};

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
    #[serde(skip)]
    pub layout: Layout,
}

impl PackageStructure {
    /// The keys of this record, without the plan's units and the layout, and of those two.
    const META_KEY: &str = "structure";
    pub const UNITS: ListName<Unit> = ListName::new("units");
    const LAYOUT: &str = "layout";

    /// Returns a graph's structure with an empty layout, and no units in its plan.
    pub fn read_head(graph: &Graph) -> store::Result<Self> {
        graph.meta(Self::META_KEY)
    }

    pub fn read_plan(graph: &Graph) -> store::Result<CheckPlan> {
        let mut plan = Self::read_head(graph)?.plan;
        plan.units = Self::UNITS.read(&graph.rows)?;
        Ok(plan)
    }

    pub fn read(graph: &Graph) -> store::Result<Self> {
        let (units, layout) = rayon::join(|| Self::UNITS.read(&graph.rows), || graph.meta(Self::LAYOUT));
        let mut structure = Self::read_head(graph)?;
        (structure.plan.units, structure.layout) = (units?, layout?);
        Ok(structure)
    }

    pub fn write(&mut self, writer: &mut GraphWriter) -> store::Result<()> {
        writer.put_meta(Self::LAYOUT, &self.layout);
        let units = std::mem::take(&mut self.plan.units);
        writer.put_meta(Self::META_KEY, self);
        self.plan.units = units;
        writer.put_list(Self::UNITS, &self.plan.units)
    }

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
    /// As in `PlacedFile::unit`.
    pub unit: Option<usize>,
}

impl FileRecord {
    /// Returns [`Self::inputs_hash`] for a file whose unit has `result`. `resolver_context` is `None` unless the file is
    /// degraded, and then covers the declarations that the syntax resolver can see in other files.
    pub fn hash_inputs(file: &File, result: Option<&UnitResult>, resolver_context: Option<(u64, &PackageId)>) -> u64 {
        let result = result.map(|result| (result.key, result.transient));
        codec::quick_hash(&(file.content_digest, file.role, result, resolver_context))
    }
}

/// Returns the digest of the facts of a package's files, or of the files in no package.
///
/// Equal source trees must give equal digests, however they were built. So the digest leaves out the messages that say
/// why a file is degraded, which may contain paths of this machine.
pub fn package_digest(package: Option<&Package>, files: &[File], records: &[FileRecord]) -> Digest {
    let mut facts = Vec::new();
    for (File { path, role, generated, is_type_checked, problem, .. }, record) in files.iter().zip(records) {
        facts.push((path, role, generated, is_type_checked, problem.is_some(), &record.part_digests));
    }
    Digest::of(&(package.map(|package| (&package.id, &package.name, &package.imports, &package.test_imports)), facts))
}

/// The path and digest of each scanned file that is not in the catalog: module files and C sources. The digest is
/// `None` if the file could not be read.
pub type OtherFiles = Vec<(String, Option<Digest>)>;

pub fn other_files(scan: &Scan) -> OtherFiles {
    let others = scan.entries().filter(|(_, entry)| matches!(entry.kind, EntryKind::Module | EntryKind::C));
    others.map(|(folder, entry)| (join_path(folder, &entry.name), entry.digest())).collect()
}

/// The results for each unit and file, which a refresh reuses where their inputs are unchanged.
#[derive(Debug, Default)]
pub struct BuildState {
    /// The result of type-checking each unit, in the order of the plan.
    pub units: Vec<UnitResult>,
    /// A record for each file, in the order of `Catalog::files`.
    pub files: Vec<FileRecord>,
    /// A digest of each package's facts, then one for the files in no package. Together they give the graph's
    /// fingerprint.
    pub package_digests: Vec<Digest>,
}

impl BuildState {
    /// The keys of the fields in the graph's metadata, and of the graph's [`OtherFiles`].
    pub const UNITS: ListName<UnitResult> = ListName::new("unit results");
    pub const FILES: ListName<FileRecord> = ListName::new("file records");
    pub const PACKAGE_DIGESTS: ListName<Digest> = ListName::usually_read_whole("package digests");
    pub const OTHER_FILES: &str = "other files";

    pub fn read(Graph { rows, .. }: &Graph) -> store::Result<Self> {
        let (units, files) = rayon::join(|| Self::UNITS.read(rows), || Self::FILES.read(rows));
        Ok(Self { units: units?, files: files?, package_digests: Self::PACKAGE_DIGESTS.read(rows)? })
    }

    pub fn write(&self, writer: &mut GraphWriter) -> store::Result<()> {
        writer.put_list(Self::UNITS, &self.units)?;
        writer.put_list(Self::FILES, &self.files)?;
        writer.put_list(Self::PACKAGE_DIGESTS, &self.package_digests)
    }
}
