//! Merges the results of the two tiers (sources of facts about the code), file by file, and writes the files whose
//! inputs changed.
//!
//! The syntax tier (tree-sitter) gives each file's outline, which is its declarations. The oracle (go/types) gives the
//! references, calls and method sets of each unit, which is a package or its tests. A file whose unit has errors is
//! degraded, and the syntax tier's resolver adds the facts that the oracle could not give.
//!
//! A file's facts are stored as up to five blobs, its parts: outline, uses, types, mentions (the identifiers in a
//! file that was not type-checked) and flow.

use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Error;
use super::build_state::{FileRecord, PART_COUNT, package_digest};
use super::degradation::Degradation;
use super::layout::{Layout, PlacedFile};
use super::parts::{self, PreparedOutline};
use crate::cache::Cache;
use crate::model::{Digest, File, FileCounts, FileRole, FileTypes, Package, PackageIndex, base_name, codec, walk};
use crate::oracle::{CheckRun, CheckedUnit};
use crate::repo::{Content, Root, Scan};
use crate::store::{GraphWriter, PreparedPart};
use crate::syntax::{self, PackageInput, Universe};

/// The [`File::row`] of a new file, until [`Merged::write`] assigns it a row.
const NO_ROW: u32 = u32::MAX;

/// The files of the previous graph, by path.
pub type PreviousFiles<'a> = FxHashMap<&'a str, (&'a File, &'a FileRecord)>;

/// The inputs of a merge.
pub struct Merge<'a> {
    pub root: &'a Root,
    pub cache: &'a Cache,
    /// The repository's files, with their digests.
    pub scan: &'a Scan,
    /// The package and unit of each file.
    pub layout: &'a Layout,
    /// The type checker's results.
    pub run: &'a CheckRun,
    pub degradation: &'a Degradation,
    pub previous: &'a PreviousFiles<'a>,
}

/// The packages and files of the new graph, with the changes to write.
pub struct Merged {
    pub packages: Vec<Package>,
    pub files: Vec<File>,
    /// A record for each entry of `files`.
    pub records: Vec<FileRecord>,
    /// For each entry of `files`, the change to each of its parts, or `None` if the file's inputs are unchanged.
    changes: Vec<Option<Box<[PartChange; PART_COUNT]>>>,
}

/// What to do with one stored part of a file.
#[derive(Clone, Default)]
enum PartChange {
    Keep,
    #[default]
    Remove,
    Put(Box<PreparedPart>),
}

/// A file whose outline is known, and whose other parts are yet to be made.
#[derive(Clone, Default)]
struct OutlinedFile {
    file: File,
    record: FileRecord,
    /// What to do with the file's stored outline.
    outline: PartChange,
}

impl PartChange {
    fn put(part: PreparedPart) -> Self {
        Self::Put(part.into())
    }
}

impl Merge<'_> {
    /// Runs the merge. `outlines` holds, by path, the outlines that were made while the oracle ran.
    pub fn run(&self, outlines: &FxHashMap<String, PreparedOutline>) -> Result<Merged, Error> {
        let _span = tracing::debug_span!("merge").entered();
        let mut outlined = vec![OutlinedFile::default(); self.layout.files.len()];
        let slots = outlined.par_iter_mut().zip(&self.layout.files).with_min_len(16);
        slots.try_for_each(|(slot, placed)| self.outline_file(placed, outlines).map(|outlined| *slot = outlined))?;
        let mut packages = self.layout.packages.clone();
        for (OutlinedFile { file, record, .. }, problem) in outlined.iter().zip(&self.degradation.file_causes) {
            if let Some(package) = file.package.map(|index| &mut packages[index.as_usize()]) {
                package.aliases.extend(record.aliases.iter().cloned());
                package.problem = package.problem.take().or_else(|| problem.clone());
            }
        }
        let needs_resolver = self.degradation.file_causes.iter().any(Option::is_some);
        let inputs = if needs_resolver { resolver_inputs(&packages, &outlined) } else { Vec::new() };
        let visible_hashes = if needs_resolver { visible_declaration_hashes(&packages, &outlined) } else { Vec::new() };
        let read = |path: &str| self.root.read(path).ok();
        let universe = Universe::new(&inputs, &read);
        let loaded_facts: Vec<OnceLock<Option<CheckedUnit>>> =
            self.run.results.iter().map(|_| OnceLock::new()).collect();

        // Completes a file's catalog entry and record. Returns the changes to its parts, or `None` if there are none.
        let merge_file = |index: usize, OutlinedFile { file, record, outline }: &mut OutlinedFile| {
            let (placed, package) = (&self.layout.files[index], file.package.unwrap_or_default().as_usize());
            let is_degraded = self.degradation.file_causes[index].is_some();
            file.is_type_checked = !is_degraded && file.role == FileRole::Source;
            let result = placed.unit.map(|unit| &self.run.results[unit]);
            // Facts from the syntax resolver also depend on the declarations that it can see in other files.
            let resolver_context =
                if is_degraded { Some((visible_hashes[package], &packages[package].id)) } else { None };
            (record.inputs_hash, record.unit) = (FileRecord::hash_inputs(file, result, resolver_context), placed.unit);
            let old = self.previous.get(&*file.path);
            file.row = old.map_or(NO_ROW, |(old, _)| old.row);
            if let Some((old, old_record)) = old.filter(|(_, old)| old.inputs_hash == record.inputs_hash) {
                (file.counts, file.problem, record.part_digests) =
                    (old.counts, old.problem.clone(), old_record.part_digests);
                return Ok(None);
            }
            let checked = match placed.unit {
                Some(unit) => self.unit_facts(unit, &loaded_facts)?,
                None => None,
            };
            let mut changes: [PartChange; PART_COUNT] = Default::default();
            changes[0] = std::mem::take(outline);
            let position = || inputs[package].files.iter().position(|path| *path == placed.path).unwrap_or_default();
            self.prepare_parts(file, &mut changes, checked, |text| {
                syntax::resolve(&universe, package, position(), text)
            })?;
            for (digest, change) in record.part_digests.iter_mut().zip(&changes) {
                match change {
                    PartChange::Keep => {}
                    PartChange::Remove => *digest = None,
                    PartChange::Put(part) => *digest = Some(part.digest),
                }
            }
            Ok(Some(Box::new(changes)))
        };
        let changes = outlined
            .par_iter_mut()
            .enumerate()
            .with_min_len(4)
            .map(|(index, file)| merge_file(index, file))
            .collect::<Result<_, Error>>()?;
        let (files, records) = outlined.into_iter().map(|OutlinedFile { file, record, .. }| (file, record)).unzip();
        Ok(Merged { packages, files, records, changes })
    }

    /// Starts a file's catalog entry, and reuses or makes its outline.
    fn outline_file(
        &self,
        placed: &PlacedFile,
        outlines: &FxHashMap<String, PreparedOutline>,
    ) -> Result<OutlinedFile, Error> {
        let mut file = File {
            path: placed.path.clone(),
            package: placed.package,
            role: placed.role,
            test: placed.path.ends_with("_test.go"),
            generated: placed.generated,
            is_type_checked: false,
            problem: None,
            content_digest: Digest::default(),
            counts: FileCounts::default(),
            row: NO_ROW,
        };
        let entry = if placed.role == FileRole::Api { None } else { self.scan.entry(&placed.path) };
        match entry.map(|entry| &entry.content) {
            Some(Content::Read { digest, .. }) => file.content_digest = *digest,
            Some(Content::Unread(cause)) if placed.role == FileRole::Unread => {
                file.problem = Some(format!("{} {cause}", placed.path))
            }
            _ => {
                let unlisted_folder = self.scan.unlisted().find(|(folder, _)| *folder == placed.path);
                file.problem = unlisted_folder.map(|(folder, cause)| format!("{folder}/ {cause}"));
            }
        }
        if file.role != FileRole::Source {
            return Ok(OutlinedFile { file, record: FileRecord::default(), outline: PartChange::Remove });
        }
        if let Some((old, record)) = self.previous.get(&*file.path)
            && old.content_digest == file.content_digest
            && old.role == FileRole::Source
        {
            file.counts = FileCounts { references: 0, calls: 0, ..old.counts };
            return Ok(OutlinedFile { file, record: FileRecord::clone(record), outline: PartChange::Keep });
        }
        let parsed_now;
        let outline = match outlines.get(&file.path) {
            Some(outline) => outline,
            None => {
                parsed_now = parts::prepare_outline(self.root, &file.path, file.content_digest)?;
                &parsed_now
            }
        };
        file.counts = outline.counts;
        let record = FileRecord {
            declarations_hash: outline.declarations_hash,
            aliases: outline.aliases.clone(),
            ..FileRecord::default()
        };
        Ok(OutlinedFile { file, record, outline: PartChange::put(outline.part.clone()) })
    }

    /// Returns a unit's facts, from this run or else from the cache. Returns `None` if the unit could not be checked.
    /// `loaded_facts` ensures that each unit is read from the cache only once.
    fn unit_facts<'a>(
        &'a self,
        unit: usize,
        loaded_facts: &'a [OnceLock<Option<CheckedUnit>>],
    ) -> Result<Option<&'a CheckedUnit>, Error> {
        let result = &self.run.results[unit];
        match &self.run.facts[unit] {
            None if !result.transient => {
                let cached = loaded_facts[unit].get_or_init(|| self.cache.get(result.key));
                Ok(Some(cached.as_ref().ok_or(Error::CacheMiss)?))
            }
            facts => Ok(facts.as_ref()),
        }
    }

    /// Makes a file's parts in `changes`, and sets its counts and any parse error in `file`. `resolve` runs the syntax
    /// resolver on the file's text, and is called only for a degraded file.
    fn prepare_parts(
        &self,
        file: &mut File,
        changes: &mut [PartChange; PART_COUNT],
        checked: Option<&CheckedUnit>,
        resolve: impl FnOnce(&[u8]) -> syntax::Resolved,
    ) -> Result<(), Error> {
        let [outline, uses, types, mentions, flow] = changes;
        if file.role == FileRole::Api
            && let Some((api_outline, api_types)) = checked.and_then(|checked| checked.api.as_ref())
        {
            *outline = PartChange::put(PreparedPart::without_postings(api_outline.clone()));
            *types = PartChange::put(PreparedPart::already_packed(
                &parts::unpack::<FileTypes>(api_types)?,
                api_types.clone(),
            ));
        }
        // A dependency's API and an unread file have no text to analyse.
        if file.content_digest == Digest::default() {
            return Ok(());
        }
        let facts = checked.and_then(|checked| checked.files.iter().find(|facts| facts.name == base_name(&file.path)));
        let prepared = if file.is_type_checked {
            parts::prepare_checked(facts.ok_or(Error::CacheMiss)?)?
        } else {
            let text = parts::read_unchanged(self.root, &file.path, file.content_digest)?;
            *mentions = PartChange::put(PreparedPart::new(&syntax::mentions(&text)));
            if file.role != FileRole::Source {
                return Ok(());
            }
            let resolved = resolve(&text);
            // If Go's own parser read the file, it decides whether there is a syntax error. Otherwise tree-sitter does.
            if facts.map_or(resolved.error.is_some(), |facts| facts.unparsed) {
                let line = resolved.error.map(|pos| format!(":{}", pos.line)).unwrap_or_default();
                file.problem = Some(format!("{}{line} does not parse", file.path));
            }
            parts::prepare_merged(facts, resolved.uses, resolved.types)?
        };
        (file.counts.references, file.counts.calls) = (prepared.references, prepared.calls);
        (*uses, *types) = (PartChange::put(prepared.uses), prepared.types.map_or(PartChange::Remove, PartChange::put));
        *flow = prepared.flow.map_or(PartChange::Remove, PartChange::put);
        Ok(())
    }
}

/// Returns the description of each package that the syntax resolver needs.
fn resolver_inputs(packages: &[Package], files: &[OutlinedFile]) -> Vec<PackageInput> {
    let input = |package: &Package| {
        // The resolver reads no dependency, so it needs no dependency's imports.
        let imports = if package.is_external() {
            Default::default()
        } else {
            let imported = package.imports.iter().chain(&package.test_imports).map(|index| index.as_usize());
            imported.map(|index| (packages[index].import_path().to_owned(), index)).collect()
        };
        PackageInput {
            id: package.id.clone(),
            name: package.name.clone(),
            files: Vec::new(),
            aliases: package.aliases.clone(),
            imports,
        }
    };
    let mut inputs: Vec<_> = packages.iter().map(input).collect();
    for OutlinedFile { file, .. } in files.iter().filter(|outlined| outlined.file.role == FileRole::Source) {
        inputs[file.package.unwrap_or_default().as_usize()].files.push(file.path.clone());
    }
    inputs
}

/// Returns, for each degraded package, a hash of all the declarations that the syntax resolver can read for it: those
/// of the package and of its transitive imports. Other packages get 0.
fn visible_declaration_hashes(packages: &[Package], files: &[OutlinedFile]) -> Vec<u64> {
    let mut package_hashes: Vec<_> =
        packages.iter().map(|package| codec::quick_hash(&(&package.id, &package.name))).collect();
    for OutlinedFile { file, record, .. } in files.iter().filter(|outlined| outlined.file.role == FileRole::Source) {
        let hash = &mut package_hashes[file.package.unwrap_or_default().as_usize()];
        *hash = codec::quick_hash(&(*hash, &file.path, record.declarations_hash));
    }
    let hash_with_imports = |start: usize| {
        let visible = walk::reachable([start], |&index| {
            let package = &packages[index];
            // The resolver reads no dependency, so what a dependency imports does not matter.
            let imports =
                if package.is_external() { Vec::new() } else { [&package.imports[..], &package.test_imports].concat() };
            imports.into_iter().map(|imported| imported.as_usize())
        });
        visible.into_iter().fold(0, |sum: u64, index| sum.wrapping_add(package_hashes[index]))
    };
    (0..packages.len())
        .into_par_iter()
        .map(|index| if packages[index].problem.is_some() { hash_with_imports(index) } else { 0 })
        .collect()
}

impl Merged {
    /// Returns the files that are new or whose inputs changed, so that their parts were made in this merge.
    pub fn changed_files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().zip(&self.changes).filter(|(_, change)| change.is_some()).map(|(file, _)| file)
    }

    /// Deletes the parts of removed files, gives each new file a row in the database, and writes the parts that
    /// changed.
    pub fn write(&mut self, writer: &mut GraphWriter, previous: &PreviousFiles) {
        let used_rows: FxHashSet<u32> = self.files.iter().map(|file| file.row).collect();
        for (old, record) in previous.values().filter(|(old, _)| !used_rows.contains(&old.row)) {
            for (number, digest) in (0..).zip(&record.part_digests) {
                if digest.is_some() {
                    writer.put_part(old.row, number, None);
                }
            }
        }
        let mut free_rows = (0..).filter(|row| !used_rows.contains(row));
        for (file, changes) in self.files.iter_mut().zip(&mut self.changes) {
            let Some(changes) = changes else { continue };
            let old = previous.get(&*file.path);
            file.row = old.map(|(old, _)| old.row).or_else(|| free_rows.next()).unwrap_or_default();
            for (number, change) in (0..).zip(std::mem::take(&mut **changes)) {
                match (change, old.and_then(|(_, record)| record.part_digests[number as usize])) {
                    (PartChange::Put(part), stored) if stored != Some(part.digest) => {
                        writer.put_part(file.row, number, Some(*part))
                    }
                    (PartChange::Remove, Some(_)) => writer.put_part(file.row, number, None),
                    _ => {}
                }
            }
        }
    }

    /// Returns a digest of each package's facts, then one for the files in no package. `old_digests` holds the previous
    /// graph's digests if it has the same layout, and is otherwise empty.
    pub fn package_digests(&self, old_digests: &[Digest]) -> Vec<Digest> {
        let digest = |index: usize| {
            let package = if index < self.packages.len() { Some(PackageIndex::new(index)) } else { None };
            let files = self.files.partition_point(|file| file.package < package)
                ..self.files.partition_point(|file| file.package <= package);
            match old_digests.get(index) {
                Some(&old) if self.changes[files.clone()].iter().all(Option::is_none) => old,
                _ => package_digest(self.packages.get(index), &self.files[files.clone()], &self.records[files]),
            }
        };
        (0..self.packages.len() + 1).into_par_iter().with_min_len(256).map(digest).collect()
    }
}
