//! Finds the changes that select every test of a package, because they cannot be traced through declarations.
//!
//! The graph has no declaration for assembly, C, a cgo preamble, the `go` line of go.mod, or an import
//! with side effects. A package that does not type-check is assumed to reach all the code in the packages that it
//! imports.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::change::data_files::ChangedFile;
use crate::change::dependencies::DependencyChanges;
use crate::change::diff::GraphDiff;
use crate::graph::Symbol;
use crate::graph::reach::{self, FolderTestBinary};
use crate::graph::ref_graph::RefGraph;
use crate::model::{BuildUse, FileId, FileRole, PackageIndex, Precision, folder_of};
use crate::store::{Graph, Result};

/// The changes that affect whole packages. In the maps, a cause is the path of the changed file that is responsible, or
/// a phrase about a dependency.
pub struct WholePackageChanges<'a, 'g> {
    diff: &'a GraphDiff<'g>,
    pub dependencies: &'a DependencyChanges,
    /// The folders whose tests all run, each with its cause.
    pub folders_to_test: FxHashMap<String, String>,
    /// The import paths of the packages that have changed as a whole, each with its cause. Every test binary that links
    /// such a package is selected.
    pub changed_packages: BTreeMap<String, String>,
    /// The packages with a changed declaration.
    edited_packages: FxHashSet<PackageIndex>,
    /// The packages that may have side effects when imported. `None` if no file's imports have changed.
    with_side_effects: Option<FxHashSet<&'g str>>,
}

impl<'a, 'g> WholePackageChanges<'a, 'g> {
    /// Collects the whole-package changes. `subjects` are the declarations of the new graph that count as changed.
    pub fn new(
        diff: &'a GraphDiff<'g>,
        dependencies: &'a DependencyChanges,
        files: &[ChangedFile],
        refs: &RefGraph<'g>,
        subjects: &[Symbol],
    ) -> Result<Self> {
        let graph = diff.new;
        let removed = diff.removed();
        let edited_packages =
            subjects.iter().chain(&removed).filter_map(|symbol| graph.find_package(symbol.id.package())).collect();
        let mut whole_package = Self {
            diff,
            dependencies,
            folders_to_test: FxHashMap::default(),
            changed_packages: dependencies.whole_packages.clone(),
            edited_packages,
            with_side_effects: None,
        };
        for file in files {
            whole_package.add_file(file);
        }

        let (mut blank_imports, mut has_changed_imports) = (Vec::new(), false);
        for &(old_file, new_file) in &diff.files {
            let outline = |graph: &'g Graph, file: Option<FileId>| file.map(|file| graph.outline(file)).transpose();
            let (before, after) = (outline(diff.old, old_file)?, outline(graph, new_file)?);
            if before.map_or(0, |outline| outline.preamble_hash) != after.map_or(0, |outline| outline.preamble_hash) {
                let file = new_file.map(|file| graph.file(file)).or(old_file.map(|file| diff.old.file(file)));
                if let Some(file) = file {
                    whole_package.add_package(folder_of(&file.path), &file.path);
                }
            }
            let [old_imports, new_imports] = [before, after].map(|outline| {
                outline.iter().flat_map(|outline| &outline.imports).map(|import| &import.path).collect::<BTreeSet<_>>()
            });
            has_changed_imports |= old_imports != new_imports;
            for import in [before, after].into_iter().flatten().flat_map(|outline| &outline.imports) {
                if import.is_for_side_effects() {
                    blank_imports.push(&*import.path);
                }
            }
        }
        if has_changed_imports {
            let with_setup_code = reach::setup_roots(refs).filter_map(|(_, root)| graph.package_of(root.file?));
            let all_packages = [diff.old, graph].into_iter().flat_map(|graph| &graph.catalog.packages);
            let third_party = all_packages.filter(|package| {
                package.is_external() && package.id.split('/').next().is_some_and(|host| host.contains('.'))
            });
            let paths = with_setup_code.chain(third_party).map(|package| &*package.id);
            whole_package.with_side_effects = Some(paths.chain(blank_imports).collect());
        }
        Ok(whole_package)
    }

    /// Selects the tests in `folder`, and every test binary that links its package.
    fn add_package(&mut self, folder: &str, cause: &str) {
        self.changed_packages.insert(self.diff.new.catalog.import_path(folder), cause.to_owned());
        self.folders_to_test.insert(folder.to_owned(), cause.to_owned());
    }

    /// Selects the packages that build `file`, that have it in their `testdata`, or that gosight.toml lists for it.
    fn add_file(&mut self, file: &ChangedFile) {
        let (graph, cause) = (self.diff.new, file.path());
        for build_use in file.build_uses.iter().filter(|build_use| !self.dependencies.account_for(cause, build_use)) {
            match build_use {
                BuildUse::Package(folder) => self.add_package(folder, cause),
                BuildUse::Dependency { id, .. } => {
                    self.changed_packages.insert(id.to_string(), cause.to_owned());
                }
                BuildUse::Modules(module) => {
                    let files = graph.files().filter(|(_, file)| file.role != FileRole::Api);
                    let folders: BTreeSet<_> = files.map(|(_, file)| file.folder()).collect();
                    for folder in folders {
                        let enclosing = graph.catalog.enclosing_module(folder).map(|module| &module.folder);
                        if module.is_none() || enclosing == module.as_ref() {
                            self.add_package(folder, cause);
                        }
                    }
                }
            }
        }
        let configured = file.configured.iter().flat_map(|configured| &configured.folders).map(String::as_str);
        for folder in file.paths.iter().filter_map(|path| testdata_owner(path)).chain(configured) {
            self.folders_to_test.insert(folder.to_owned(), cause.to_owned());
        }
    }

    /// Reports whether any file has gained or lost an import.
    pub fn has_changed_imports(&self) -> bool {
        self.with_side_effects.is_some()
    }

    /// Returns the changed file that selects every binary which links `package`, if there is one.
    pub fn cause_for_importers(&self, package: PackageIndex) -> Option<&String> {
        let package = self.diff.new.package(package);
        self.changed_packages.get(&*package.id).or_else(|| self.changed_packages.get(package.import_path()))
    }

    /// Returns why all the tests of `folder` are selected: a changed file's path, or a phrase that names a package
    /// which is not type-checked or whose import has changed. Returns `None` if they are not all selected.
    pub fn cause(&self, folder: &str) -> Option<String> {
        let GraphDiff { old, new, .. } = *self.diff;
        let has_no_other_cause = self.changed_packages.is_empty()
            && new.catalog.precision == Precision::Precise
            && self.with_side_effects.is_none()
            && self.dependencies.relinked_with_side_effects.is_empty();
        if has_no_other_cause {
            return self.folders_to_test.get(folder).cloned();
        }
        let binary = FolderTestBinary::of(new, folder);
        let changed_dependency =
            || binary.packages.iter().filter_map(|&package| self.cause_for_importers(package)).min();
        let unchecked_dependency = || {
            let is_unchecked = |file: FileId| {
                new.file(file).role == FileRole::Source
                    && !new.file(file).is_type_checked
                    && (!new.file(file).test || new.file(file).folder() == folder)
            };
            let is_degraded = |package: &&PackageIndex| {
                new.package(**package).problem.is_some() && new.files_of(**package).any(is_unchecked)
            };
            let reaches_edit = |package: &&PackageIndex| {
                let its_binary =
                    new.package(**package).folder.as_deref().map(|folder| FolderTestBinary::of(new, folder));
                its_binary.is_some_and(|its_binary| !its_binary.packages.is_disjoint(&self.edited_packages))
            };
            let degraded = binary.packages.iter().filter(is_degraded).filter(reaches_edit).min()?;
            Some(format!("{} is not type-checked", new.package(*degraded).id))
        };
        let changed_import = || {
            let relinked = &self.dependencies.relinked_with_side_effects;
            if self.with_side_effects.is_none() && relinked.is_empty() {
                return None;
            }
            let has_side_effects =
                |id: &str| relinked.contains(id) || self.with_side_effects.as_ref().is_some_and(|ids| ids.contains(id));
            let ids = |graph: &'g Graph, binary: &FolderTestBinary| {
                binary.packages.iter().map(|&package| &*graph.package(package).id).collect::<BTreeSet<_>>()
            };
            let (before, after) = (ids(old, &FolderTestBinary::of(old, folder)), ids(new, &binary));
            let changed = before.symmetric_difference(&after).find(|id| has_side_effects(id))?;
            Some(format!("the import of {changed}"))
        };
        self.folders_to_test
            .get(folder)
            .or_else(changed_dependency)
            .cloned()
            .or_else(unchecked_dependency)
            .or_else(changed_import)
    }
}

/// Returns the folder whose `testdata` directory contains `path`, if there is one.
pub fn testdata_owner(path: &str) -> Option<&str> {
    if path.starts_with("testdata/") { Some("") } else { path.split_once("/testdata/").map(|(folder, _)| folder) }
}
