//! Explains why a graph (the index of a repository) is stale: which files, and which parts of the build context such as
//! GOOS or the build tags, have changed since it was built.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Serialize;

use super::build_state::{BuildState, OtherFiles, PackageStructure, Provenance};
use super::{Error, Index};
use crate::model::{Digest, FileRole, join_path};
use crate::repo::{Scan, Trust};
use crate::store::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum StaleInputKind {
    /// Something other than one of the repository's files has changed: a part of the build context, a vendored or
    /// replaced dependency, or which files are checked out.
    Context,
    Added,
    Changed,
    Removed,
}

/// One thing that has changed since a graph was built.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct StaleInput {
    pub kind: StaleInputKind,
    /// A file's path, or for [`StaleInputKind::Context`] a name or description of what changed.
    pub what: String,
}

/// When a graph was built, and in which build context.
pub struct BuildOrigin {
    pub built_at: SystemTime,
    /// A digest of the build context.
    pub context: Digest,
}

impl BuildOrigin {
    pub fn of(graph: &Graph) -> Result<Self, Error> {
        let provenance: Provenance = graph.meta(Provenance::META_KEY)?;
        Ok(Self { built_at: provenance.built_at, context: Digest::of(&provenance.context_hashes) })
    }
}

impl Index<'_> {
    /// Returns what has changed since `graph` was built, even if a newer graph has been stored since.
    pub fn differences_from(&self, graph: &Graph) -> Result<Vec<StaleInput>, Error> {
        self.differences(graph, &graph.meta(Provenance::META_KEY)?)
    }

    /// Returns what has changed since `graph` was built, sorted. It hashes every file, so it notices even an edit that
    /// keeps the file's size and times.
    pub(super) fn differences(&self, graph: &Graph, provenance: &Provenance) -> Result<Vec<StaleInput>, Error> {
        let mut scan = Scan::default();
        scan.update(&self.root, Trust::Nothing);
        scan.watch(&self.root, &PackageStructure::read_head(graph)?.plan.watched);
        let mut differences = Vec::new();
        let mut add = |kind, what: &str| differences.push(StaleInput { kind, what: what.to_owned() });
        for (part, hash) in &self.environment.context_hashes(&provenance.settings) {
            if provenance.context_hashes.get(part) != Some(hash) {
                add(StaleInputKind::Context, part);
            }
        }
        if scan.watched_fingerprint() != provenance.watched_fingerprint {
            add(StaleInputKind::Context, "vendored or replaced dependencies, or another input of `go`");
        }
        if scan.source_fingerprint() != provenance.source_fingerprint {
            let files = changed_files(graph, &scan)?;
            if files.is_empty() {
                add(StaleInputKind::Context, "which files are checked out or readable");
            }
            differences.extend(files);
        }
        differences.sort();
        Ok(differences)
    }
}

/// Returns the files that were added, changed or removed between the build of `graph` and `scan`.
fn changed_files(graph: &Graph, scan: &Scan) -> Result<Vec<StaleInput>, Error> {
    let mut old_digests = BTreeMap::new();
    for file in graph.catalog.files.iter().filter(|file| file.role != FileRole::Api) {
        old_digests.insert(file.path.clone(), file.content_digest);
    }
    for (path, digest) in graph.meta::<OtherFiles>(BuildState::OTHER_FILES)? {
        old_digests.insert(path, digest.unwrap_or_default());
    }
    let mut differences = Vec::new();
    for (folder, entry) in scan.entries() {
        let path = join_path(folder, &entry.name);
        let kind = match old_digests.remove(&path) {
            None => StaleInputKind::Added,
            Some(digest) if digest != entry.digest().unwrap_or_default() => StaleInputKind::Changed,
            Some(_) => continue,
        };
        differences.push(StaleInput { kind, what: path });
    }
    differences.extend(old_digests.into_keys().map(|path| StaleInput { kind: StaleInputKind::Removed, what: path }));
    Ok(differences)
}
