//! Works out which package each file belongs to, and what each package imports.
//!
//! The layout follows from the files' headers (build constraint, package clause and imports) and from the plan: the
//! units to type-check, as `go list` found them. A unit is a package or its tests. Editing a function body never
//! changes the layout.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::model::{
    BuildTarget, FileRole, Module, Package, PackageId, PackageIndex, codec, folder_of, has_domain, join_path,
    relative_to,
};
use crate::oracle::{CheckPlan, EditedFolder, Unit, UnitKind};
use crate::repo::{self, Entry, EntryKind, Header, Modules, Root, Scan};

/// A file's place in the layout.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlacedFile {
    /// The path from the repository's root. For the pseudo-file that holds a dependency's API, the package's id.
    pub path: String,
    /// `None` for an assembly file, for a file that build constraints exclude, and for a folder that could not be
    /// listed.
    pub package: Option<PackageIndex>,
    pub role: FileRole,
    pub generated: bool,
    /// The index in the plan of the unit whose type check gives the file's references and types, if any.
    pub unit: Option<usize>,
    /// `None` unless this is a Go file of the repository.
    pub header: Option<HeaderHashes>,
}

/// Fast hashes of a Go file's [`Header`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct HeaderHashes {
    /// As in [`Entry::header_hash`].
    pub whole: Option<u64>,
    /// Of all that decides whether the file is compiled, and into which package.
    pub without_imports: u64,
}

impl HeaderHashes {
    pub fn of(entry: &Entry, header: &Header) -> Self {
        let Header { package, constraint, plus_build_lines, broken, .. } = header;
        let selection = (package, constraint, plus_build_lines, broken, header.uses_cgo());
        Self { whole: entry.header_hash(), without_imports: codec::quick_hash(&selection) }
    }
}

/// The modules, packages and files of a graph, in the order in which the stored graph will list them. It holds no
/// declarations or references.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Layout {
    pub modules: Vec<Module>,
    /// Sorted by id.
    pub packages: Vec<Package>,
    /// Sorted by package, then path.
    pub files: Vec<PlacedFile>,
}

/// Returns the id of the package in each folder that has Go files. If two modules give two folders the same import
/// path, the second folder's id is `path@folder`.
pub fn package_ids(scan: &Scan, modules: &Modules) -> BTreeMap<String, PackageId> {
    let go_files = scan.entries().filter(|(_, entry)| entry.kind == EntryKind::Go);
    let mut used_paths = BTreeSet::new();
    let id = |folder: &str| {
        let path = modules.import_path(folder);
        let id = if used_paths.insert(path.clone()) { path } else { format!("{path}@{folder}") };
        (folder.to_owned(), id.into())
    };
    go_files.map(|(folder, _)| folder).collect::<BTreeSet<_>>().into_iter().map(id).collect()
}

/// Guesses a package's name from its import path, for a dependency that `go list` could not find: `yaml` for
/// `gopkg.in/yaml.v3`.
fn guess_name(path: &str) -> String {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.trim_start_matches("go-").trim_end_matches("-go");
    last.split(['.', '-']).next().unwrap_or(last).to_owned()
}

/// A package whose imports are still ids, because packages get their indexes only once all are known.
#[derive(Default)]
struct PartialPackage {
    package: Package,
    imports: BTreeSet<PackageId>,
    test_imports: BTreeSet<PackageId>,
}

pub struct LayoutBuilder<'a> {
    modules: &'a Modules,
    /// The package id of each folder in the graph.
    ids: &'a BTreeMap<String, PackageId>,
    target: &'a BuildTarget,
    plan: &'a CheckPlan,
    /// The index in the plan of the unit that checks each file, by the file's path.
    unit_by_path: FxHashMap<String, usize>,
    /// The repository's folders that have each import path. There are several if two modules have the same path.
    folders_by_import_path: FxHashMap<String, Vec<&'a str>>,
    packages: BTreeMap<PackageId, PartialPackage>,
    /// Each file with the id of its package, which [`Self::finish`] turns into an index.
    files: Vec<(Option<PackageId>, PlacedFile)>,
}

impl<'a> LayoutBuilder<'a> {
    /// Starts the layout of the folders that are the keys of `ids`. The plan may be empty, as it is without a Go
    /// toolchain.
    pub fn new(
        modules: &'a Modules,
        ids: &'a BTreeMap<String, PackageId>,
        target: &'a BuildTarget,
        plan: &'a CheckPlan,
    ) -> Self {
        let mut builder = LayoutBuilder {
            modules,
            ids,
            target,
            plan,
            unit_by_path: FxHashMap::default(),
            folders_by_import_path: FxHashMap::default(),
            packages: BTreeMap::new(),
            files: Vec::new(),
        };
        for (index, unit) in plan.units.iter().enumerate().filter(|(_, unit)| unit.checks_bodies()) {
            builder.unit_by_path.extend(unit.files.iter().map(|name| (join_path(&unit.folder, name), index)));
        }
        for folder in ids.keys() {
            builder.folders_by_import_path.entry(modules.import_path(folder)).or_default().push(folder);
        }
        builder
    }

    /// Reads the header of each Go and assembly file, and returns the layout.
    pub fn build(mut self, root: &Root, scan: &Scan) -> Layout {
        let entries: Vec<_> = scan
            .entries()
            .filter(|(folder, entry)| {
                matches!(entry.kind, EntryKind::Go | EntryKind::Assembly) && self.ids.contains_key(*folder)
            })
            .collect();
        let header = |(folder, entry): &(&str, &Entry)| {
            Header::parse(&root.read(&join_path(folder, &entry.name)).unwrap_or_default())
        };
        let headers: Vec<_> = entries.par_iter().map(header).collect();
        for ((folder, entry), header) in entries.into_iter().zip(headers) {
            self.add_file(folder, entry, &header);
        }
        for (folder, _) in scan.unlisted() {
            self.files.push((
                None,
                PlacedFile {
                    path: folder.to_owned(),
                    package: None,
                    role: FileRole::Unread,
                    generated: false,
                    unit: None,
                    header: None,
                },
            ));
        }
        self.add_dependencies();
        self.finish()
    }

    /// Returns the layout without reading any file. The scan and the plan may differ from those of `old` only in the Go
    /// files of the `edited` folders.
    pub fn after_edits(mut self, scan: &Scan, old: Layout, edited: &[EditedFolder]) -> Layout {
        let is_edited = |folder: &str| edited.iter().any(|edited| edited.path == folder);
        let id_of = |index: &PackageIndex| old.packages[index.as_usize()].id.clone();
        for package in
            old.packages.iter().filter(|package| package.folder.as_deref().is_some_and(|folder| !is_edited(folder)))
        {
            let (imports, test_imports) = (package.imports.iter().map(id_of), package.test_imports.iter().map(id_of));
            for id in imports.clone().chain(test_imports.clone()) {
                self.packages.entry(id).or_default();
            }
            let partial = PartialPackage {
                package: package.clone(),
                imports: imports.collect(),
                test_imports: test_imports.collect(),
            };
            self.packages.insert(package.id.clone(), partial);
        }
        for file in old.files {
            let is_replaced = file.role == FileRole::Api || file.header.is_some() && is_edited(folder_of(&file.path));
            if !is_replaced {
                let unit = self.unit_by_path.get(&file.path).copied();
                self.files.push((file.package.as_ref().map(id_of), PlacedFile { unit, ..file }));
            }
        }
        for folder in edited {
            let entries = scan.entries_in(&folder.path).iter().filter(|entry| entry.kind == EntryKind::Go);
            for (entry, file) in entries.zip(&folder.files) {
                self.add_file(&folder.path, entry, &file.header);
            }
        }
        self.add_dependencies();
        self.finish()
    }

    /// Adds a Go or assembly file. If the file is compiled, also adds its package and its imports.
    fn add_file(&mut self, folder: &str, entry: &Entry, header: &Header) {
        let (path, is_test) = (join_path(folder, &entry.name), entry.name.ends_with("_test.go"));
        let unit = self.unit_by_path.get(&path).copied();
        let is_selected =
            unit.is_some() || (!self.plan.excluded.contains(&path) && repo::selects(self.target, &entry.name, header));
        let role = if entry.digest().is_none() {
            FileRole::Unread
        } else if entry.kind == EntryKind::Assembly {
            FileRole::Assembly
        } else if is_selected {
            FileRole::Source
        } else {
            FileRole::Excluded
        };
        let Some(folder_id) = self.ids.get(folder) else { return };
        let id = match unit {
            Some(unit) => self.plan.units[unit].id.clone(),
            None if is_test && header.package.ends_with("_test") => format!("{folder_id}_test").into(),
            None => folder_id.clone(),
        };
        let is_compiled = !matches!(role, FileRole::Excluded | FileRole::Assembly);
        if is_compiled {
            let imports: Vec<_> = header
                .imports
                .iter()
                .filter(|path| *path != "C")
                .map(|path| self.resolve_import(folder, unit, path))
                .collect();
            let partial = self.packages.entry(id.clone()).or_default();
            if is_test {
                partial.test_imports.extend(imports);
            } else {
                partial.imports.extend(imports);
            }
            partial.package.folder = Some(folder.to_owned());
            partial.package.module = self.modules.containing(folder).map(|module| module as u32);
            if partial.package.name.is_empty() {
                partial.package.name = header.package.clone();
            }
        }
        let package = if is_compiled { Some(id) } else { None };
        let hashes = if entry.kind == EntryKind::Go { Some(HeaderHashes::of(entry, header)) } else { None };
        self.files.push((
            package,
            PlacedFile { path, package: None, role, generated: header.generated, unit, header: hashes },
        ));
    }

    /// Returns the package that the import of `path` in the folder `from` means, and adds that package if it is new.
    ///
    /// The answer of `go list` is preferred, then a folder of the importer's module, then any folder of the repository.
    fn resolve_import(&mut self, from: &str, unit: Option<usize>, path: &str) -> PackageId {
        let imported_unit = unit.and_then(|unit| {
            let import = self.plan.units[unit].imports.iter().find(|import| import.path == path)?;
            import.unit.as_ref().ok()
        });
        let own_folder = self.folders_by_import_path.get(path).and_then(|folders| {
            let importing_module = self.modules.containing(from);
            let in_same_module = folders.iter().find(|folder| self.modules.containing(folder) == importing_module);
            in_same_module.or(folders.first())
        });
        let id = match (imported_unit, own_folder) {
            (Some(&unit), _) => self.plan.units[unit].id.clone(),
            (None, Some(&folder)) => self.ids[folder].clone(),
            (None, None) => path.into(),
        };
        self.packages.entry(id.clone()).or_default();
        id
    }

    /// Adds each dependency in the plan, with a pseudo-file that will hold its exported API.
    fn add_dependencies(&mut self) {
        let mut version_counts: FxHashMap<&PackageId, usize> = FxHashMap::default();
        let mut dependencies: Vec<_> =
            self.plan.units.iter().enumerate().filter(|(_, unit)| unit.kind == UnitKind::Dependency).collect();
        // The order of units changes with the repository's imports, and the paths must not.
        dependencies.sort_by_key(|(_, unit)| unit.invocation);
        for (index, unit) in dependencies {
            let imports: Vec<_> = unit.imported_units().map(|other| self.plan.units[other].id.clone()).collect();
            for id in &imports {
                self.packages.entry(id.clone()).or_default();
            }
            let partial = self.packages.entry(unit.id.clone()).or_default();
            if partial.package.is_external() {
                partial.package.name = unit.name.clone();
                partial.imports.extend(imports);
                // Two modules may require different versions of a package, and each version needs a distinct path.
                let count = version_counts.entry(&unit.id).or_default();
                *count += 1;
                let path = if *count == 1 { unit.id.to_string() } else { format!("{}#{count}", unit.id) };
                self.files.push((
                    Some(unit.id.clone()),
                    PlacedFile {
                        path,
                        package: None,
                        role: FileRole::Api,
                        generated: false,
                        unit: Some(index),
                        header: None,
                    },
                ));
            }
        }
    }

    /// Returns the repository's packages that a module imports, directly or not, as vendored or cached copies.
    fn copied_packages(&self, module: usize) -> Vec<PackageId> {
        let units = &self.plan.units;
        let mut is_reached: Vec<_> = units
            .iter()
            .map(|unit| unit.checks_bodies() && self.modules.containing(&unit.folder) == Some(module))
            .collect();
        // Units are in dependency order, so one backward pass reaches all transitive imports.
        for index in (0..units.len()).rev() {
            if is_reached[index] {
                for needed in units[index].needs() {
                    is_reached[needed] = true;
                }
            }
        }
        let is_copy = |unit: &Unit| {
            let own_folder = self.packages.get(&unit.id).and_then(|own| own.package.folder.as_ref());
            own_folder.is_some_and(|folder| *folder != unit.folder)
        };
        let copies = units.iter().zip(is_reached).filter(|&(unit, is_reached)| is_reached && is_copy(unit));
        copies.map(|(unit, _)| unit.id.clone()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Numbers the packages, and returns the finished layout.
    fn finish(self) -> Layout {
        let module = |(index, module): (usize, &_)| {
            let repo::GoModule { path, folder, file, .. } = module;
            let is_lookalike = |required: &&str| {
                (!has_domain(required) || relative_to(required, path).is_some())
                    && self.modules.modules.iter().all(|own| own.path != *required)
            };
            let lookalike_requirements = file.values("require").filter(is_lookalike).map(str::to_owned).collect();
            Module {
                path: path.clone(),
                folder: folder.clone(),
                copied_packages: self.copied_packages(index),
                lookalike_requirements,
            }
        };
        let modules = self.modules.modules.iter().enumerate().map(module).collect();
        let indexes: FxHashMap<PackageId, PackageIndex> =
            self.packages.keys().cloned().zip(PackageIndex::all()).collect();
        let package = |(id, partial): (PackageId, PartialPackage)| Package {
            name: if partial.package.name.is_empty() { guess_name(&id) } else { partial.package.name },
            imports: partial.imports.iter().map(|id| indexes[id]).collect(),
            test_imports: partial.test_imports.difference(&partial.imports).map(|id| indexes[id]).collect(),
            id,
            ..partial.package
        };
        let packages = self.packages.into_iter().map(package).collect();
        let mut files: Vec<_> = self
            .files
            .into_iter()
            .map(|(id, file)| PlacedFile { package: id.map(|id| indexes[&id]), ..file })
            .collect();
        files.sort_by(|a, b| (a.package, &a.path).cmp(&(b.package, &b.path)));
        Layout { modules, packages, files }
    }
}
