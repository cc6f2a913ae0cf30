//! Refreshes a graph after edits inside function bodies, at a cost that hardly grows with the repository.
//!
//! Such an edit changes the facts of its own package and of no other. So only the units (packages, or their tests) of
//! the edited folders and their imports are loaded, and only their records are rewritten. As
//! soon as anything else turns out to have changed, or a package has an error, the full refresh takes over.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::build_state::{self, BuildState, FileRecord, OtherFiles, PackageStructure, Provenance, package_digest};
use super::parts::{self, PreparedOutline};
use super::refresh::{Refresh, Refreshed};
use super::{Error, RefreshStats, drop_in_background};
use crate::model::{
    Digest, File, FileFlow, FileId, FileRole, FileTypes, FileUses, Outline, PackageIndex, Precision, Progress,
    base_name,
};
use crate::oracle::{self, CheckPlan, CheckRun, CheckedUnit, Oracle, PreviousResults, UnitResult};
use crate::repo::Scan;
use crate::store::{self, CatalogChanges, Graph, GraphWriter, Part, StoredList};

/// After edits to more files than this, the full refresh is about as fast.
const MAX_EDITED_FILES: usize = 16;

/// The new content of a file whose declarations are as they were.
struct EditedFile {
    digest: Digest,
    outline: PreparedOutline,
}

/// The units of the edited folders, with all that they need, as a plan of their own.
struct LocalPlan {
    plan: CheckPlan,
    /// For each unit of `plan`, its index in the whole plan. Sorted.
    indexes: Vec<usize>,
    /// For each unit of `plan`, its result in the base.
    previous: Vec<UnitResult>,
}

/// The base's records, and the changes to them.
struct Changes<'g> {
    base: &'g Graph,
    records: StoredList<'g, FileRecord>,
    results: StoredList<'g, UnitResult>,
    writer: GraphWriter<'g>,
    /// The new entries of the files that have new facts.
    files: BTreeMap<FileId, File>,
}

/// Edits that changed no declaration and caused no error, with their facts.
pub(super) struct CheckedEdits<'g> {
    changes: Changes<'g>,
    /// The base's provenance.
    provenance: &'g Provenance,
    graph_fingerprint: Digest,
    stats: RefreshStats,
}

impl<'g> Refresh<'g> {
    /// Type-checks the edited folders. Returns `None` if the full refresh is needed. `edited_folders` saves looking for
    /// the edits among all files.
    pub(super) fn check_body_edits(
        &self,
        scan: &Scan,
        edited_folders: Option<&[String]>,
        progress: &dyn Progress,
    ) -> Result<Option<CheckedEdits<'g>>, Error> {
        let Some((base, provenance)) = self.base else { return Ok(None) };
        if !self.can_amend(base, provenance, scan) {
            return Ok(None);
        }
        let structure = PackageStructure::read_head(base)?;
        let Ok(toolchain) = &structure.toolchain else { return Ok(None) };
        if structure.listing_hash != scan.listing_hash() {
            return Ok(None);
        }
        let (records, results) = (BuildState::FILES.open(&base.rows)?, BuildState::UNITS.open(&base.rows)?);
        let writer = GraphWriter::new(&self.index.folder, self.lock, Some(base));
        let mut changes = Changes { base, records, results, writer, files: BTreeMap::new() };
        let candidates = match edited_folders {
            Some(folders) => files_in(base, folders),
            None => base.files().map(|(id, _)| id).collect(),
        };
        let Some(edited) = self.edited_files(&mut changes, scan, &candidates)? else { return Ok(None) };
        let folders: FxHashSet<_> = edited.keys().map(|&file| base.file(file).folder()).collect();
        let is_in_folders = |file: &File| file.role == FileRole::Source && folders.contains(file.folder());
        let files: Vec<_> = candidates.into_iter().filter(|&id| is_in_folders(base.file(id))).collect();
        let local = changes.local_plan(structure.plan, &files)?;

        let oracle = Oracle { progress, ..self.index.oracle(toolchain, &base.catalog.target) };
        let Some(run) = local.check(&oracle, scan, &folders)? else { return Ok(None) };
        if !changes.take_facts(&local, &run, &files, edited)? {
            return Ok(None);
        }
        let stats = RefreshStats {
            reused_files: base.source_files().len() - changes.files.len(),
            rebuilt_packages: changes.files.values().map(File::folder).collect::<BTreeSet<_>>().len(),
            checked_folders: run.checked_folders.iter().cloned().collect(),
        };
        drop_in_background((local, run));
        Ok(Some(CheckedEdits { graph_fingerprint: changes.update_fingerprint()?, changes, provenance, stats }))
    }

    /// Publishes the new graph.
    pub(super) fn amend(&self, edits: CheckedEdits, scan: &Scan) -> Result<Refreshed, Error> {
        let CheckedEdits { changes, provenance, graph_fingerprint, stats } = edits;
        let provenance = Provenance {
            source_fingerprint: scan.source_fingerprint(),
            built_at: SystemTime::now(),
            ..provenance.clone()
        };
        let Changes { base, mut writer, records, results, files } = changes;
        writer.put_meta(Provenance::META_KEY, &provenance);
        writer.put_changes(records);
        writer.put_changes(results);
        let catalog = CatalogChanges { files, source_fingerprint: scan.source_fingerprint(), graph_fingerprint };
        let patch = writer.publish_patch(base, catalog, self.settings)?;
        self.index.cache.trim();
        Ok(Refreshed::Patched(Box::new(patch), stats))
    }

    /// Reports whether the base has no errors, and was built from the same dependencies with the same settings.
    fn can_amend(&self, base: &Graph, provenance: &Provenance, scan: &Scan) -> bool {
        !self.is_explicit
            && self.variant.is_none()
            && base.catalog.precision == Precision::Precise
            && base.catalog.is_complete()
            && provenance.settings == *self.settings
            && provenance.context_hashes == *self.context_hashes
            && provenance.watched_fingerprint == scan.watched_fingerprint()
    }

    /// Returns the `candidates` whose contents differ from the base's, or `None` unless they differ in function bodies
    /// alone.
    fn edited_files(
        &self,
        changes: &mut Changes,
        scan: &Scan,
        candidates: &[FileId],
    ) -> Result<Option<BTreeMap<FileId, EditedFile>>, Error> {
        let base = changes.base;
        let digest_now = |file: &File| scan.entry(&file.path)?.digest();
        let is_edited = |file: &File| file.role != FileRole::Api && digest_now(file) != Some(file.content_digest);
        let files: Vec<_> = candidates.par_iter().with_min_len(1024).filter(|&&id| is_edited(base.file(id))).collect();
        if files.is_empty()
            || files.len() > MAX_EDITED_FILES
            || base.catalog.gaps != self.gaps(scan)
            || base.meta::<OtherFiles>(BuildState::OTHER_FILES)? != build_state::other_files(scan)
        {
            return Ok(None);
        }
        let mut edited = BTreeMap::new();
        for &id in files {
            let file = base.file(id);
            let (FileRole::Source, Some(digest)) = (file.role, digest_now(file)) else { return Ok(None) };
            let outline = parts::prepare_outline(&self.index.root, &file.path, digest)?;
            let record = changes.records.get(id.0 as usize)?;
            if outline.declarations_hash != record.declarations_hash || outline.aliases != record.aliases {
                return Ok(None);
            }
            edited.insert(id, EditedFile { digest, outline });
        }
        Ok(Some(edited))
    }
}

/// Returns the files of a graph that are in one of a few folders.
fn files_in(graph: &Graph, folders: &[String]) -> Vec<FileId> {
    let is_in = |file: &File, folder: &str| file.path.starts_with(folder) && file.folder() == folder;
    graph.files().filter(|(_, file)| folders.iter().any(|folder| is_in(file, folder))).map(|(id, _)| id).collect()
}

impl LocalPlan {
    /// Type-checks the edited folders. Returns `None` if a unit has a new error or new export data.
    fn check(&self, oracle: &Oracle, scan: &Scan, folders: &FxHashSet<&str>) -> Result<Option<CheckRun>, Error> {
        let previous = PreviousResults { results: &self.previous, touched: Some(folders), folders_using: None };
        let run = oracle::check(oracle, &self.plan, scan, previous)?;
        for ((unit, before), after) in self.plan.units.iter().zip(&self.previous).zip(&run.results) {
            let is_as_before = after.export == before.export && after.problem == before.problem && !after.transient;
            if !is_as_before || after.key != before.key && !folders.contains(&*unit.folder) {
                return Ok(None);
            }
        }
        Ok(Some(run))
    }
}

impl Changes<'_> {
    /// Returns the plan for the units of some files. `head` is the whole plan without its units.
    fn local_plan(&mut self, head: CheckPlan, files: &[FileId]) -> store::Result<LocalPlan> {
        let mut pending = Vec::new();
        for file in files {
            pending.extend(self.records.get(file.0 as usize)?.unit);
        }
        let (mut stored_units, mut units) = (PackageStructure::UNITS.open(&self.base.rows)?, BTreeMap::new());
        while let Some(index) = pending.pop() {
            if let Entry::Vacant(place) = units.entry(index) {
                pending.extend(place.insert(stored_units.get(index)?.clone()).needs());
            }
        }
        let indexes: Vec<_> = units.keys().copied().collect();
        let previous = indexes.iter().map(|&index| self.results.get(index).cloned()).collect::<store::Result<_>>()?;
        Ok(LocalPlan { plan: head.with_units(units), indexes, previous })
    }

    /// Records the new results, and the new facts of those `files` whose units were checked again. Reports whether the
    /// run had the facts of each.
    fn take_facts(
        &mut self,
        local: &LocalPlan,
        run: &CheckRun,
        files: &[FileId],
        mut edited: BTreeMap<FileId, EditedFile>,
    ) -> Result<bool, Error> {
        for ((&index, before), after) in local.indexes.iter().zip(&local.previous).zip(&run.results) {
            if after != before {
                self.results.set(index, after.clone())?;
            }
        }
        for &id in files {
            let record = self.records.get(id.0 as usize)?;
            let Some(unit) = record.unit.and_then(|unit| local.indexes.binary_search(&unit).ok()) else {
                return Ok(false);
            };
            match &run.facts[unit] {
                Some(checked) => self.update_file(id, edited.remove(&id), checked, &run.results[unit])?,
                None if run.results[unit].key == local.previous[unit].key => {}
                None => return Ok(false),
            }
        }
        Ok(edited.is_empty())
    }

    /// Records a file's new facts. `edited` is `None` if only another file of its unit has changed.
    fn update_file(
        &mut self,
        id: FileId,
        edited: Option<EditedFile>,
        checked: &CheckedUnit,
        result: &UnitResult,
    ) -> Result<(), Error> {
        let (mut file, mut record) = (self.base.file(id).clone(), self.records.get(id.0 as usize)?.clone());
        let facts = checked.files.iter().find(|facts| facts.name == base_name(&file.path));
        let prepared = parts::prepare_checked(facts.ok_or(Error::CacheMiss)?)?;
        let mut new_parts = vec![
            (FileUses::NUMBER, Some(prepared.uses)),
            (FileTypes::NUMBER, prepared.types),
            (FileFlow::NUMBER, prepared.flow),
        ];
        if let Some(EditedFile { digest, outline }) = edited {
            (file.content_digest, file.counts) = (digest, outline.counts);
            new_parts.push((Outline::NUMBER, Some(outline.part)));
        }
        (file.counts.references, file.counts.calls) = (prepared.references, prepared.calls);
        for (number, part) in new_parts {
            let digest = part.as_ref().map(|part| part.digest);
            if std::mem::replace(&mut record.part_digests[number as usize], digest) != digest {
                self.writer.put_part(file.row, number, part);
            }
        }
        record.inputs_hash = FileRecord::hash_inputs(&file, Some(result), None);
        self.files.insert(id, file);
        Ok(self.records.set(id.0 as usize, record)?)
    }

    /// Records the new digests of the packages whose files have changed, and returns the graph's new fingerprint.
    fn update_fingerprint(&mut self) -> store::Result<Digest> {
        let mut digests = BuildState::PACKAGE_DIGESTS.open(&self.base.rows)?;
        for package in self.files.values().filter_map(|file| file.package).collect::<BTreeSet<PackageIndex>>() {
            let (mut files, mut records) = (Vec::new(), Vec::new());
            for id in self.base.files_of(package) {
                files.push(self.files.get(&id).unwrap_or(self.base.file(id)).clone());
                records.push(self.records.get(id.0 as usize)?.clone());
            }
            digests.set(package.as_usize(), package_digest(Some(self.base.package(package)), &files, &records))?;
        }
        let all = (0..=self.base.catalog.packages.len()).map(|index| digests.get(index).copied());
        let fingerprint = Digest::of(&all.collect::<store::Result<Vec<_>>>()?);
        self.writer.put_changes(digests);
        Ok(fingerprint)
    }
}
