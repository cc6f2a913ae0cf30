//! Says how `go build` uses a changed file that is not one of the repository's Go source files, such as a C header, a
//! go.mod file or a vendored source file.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::build_state::PackageStructure;
use super::{Error, Index};
use crate::model::{BuildUse, CompileProblem, PackageId, base_name, folder_of, join_path, relative_to};
use crate::oracle::UnitKind;
use crate::repo::{EntryKind, is_foreign_source};
use crate::store::Graph;

/// The files that builds read, over several states of a repository, such as before and after a change.
#[derive(Default)]
pub struct BuildInputs {
    /// The repository's folders that have Go files, for any platform.
    package_folders: BTreeSet<String>,
    /// For each path, the folders of the packages whose C or assembly code may `#include` it.
    includers: BTreeMap<String, BTreeSet<String>>,
    /// The vendored and replaced packages, by folder.
    dependencies: BTreeMap<String, PackageId>,
    /// The folders of the vendored and replaced packages that have a `//go:embed` directive. Only packages whose folder
    /// contains a changed path are searched.
    embedding_folders: BTreeSet<String>,
    /// The repository's `go.mod`, `go.sum`, `go.work`, `go.work.sum` and `vendor/modules.txt` files.
    own_module_files: BTreeSet<String>,
    /// The files that `go` reads to resolve modules, such as the `go.mod` of a replaced module.
    module_files: BTreeSet<String>,
    /// Whether some import is unresolved, in which case `dependencies` may lack a package whose files were deleted.
    has_missing_import: bool,
}

impl BuildInputs {
    /// Collects the inputs of each state. A state is a source tree with a graph (an index) that was built from that
    /// tree or from another version of it. `changed` holds the paths that will be asked about.
    pub fn new(states: &[(&Index, &Graph)], changed: &[&str]) -> Result<Self, Error> {
        let mut inputs = Self::default();
        if !changed.is_empty() {
            for (index, graph) in states {
                inputs.add_state(index, graph, changed)?;
            }
        }
        Ok(inputs)
    }

    fn add_state(&mut self, index: &Index, graph: &Graph, changed: &[&str]) -> Result<(), Error> {
        let (root, scan) = (&index.root, index.files());
        let mut folders_with_includes = BTreeSet::new();
        for (folder, entry) in scan.entries() {
            if entry.kind == EntryKind::Go && !self.package_folders.contains(folder) {
                self.package_folders.insert(folder.to_owned());
            }
            if entry.kind == EntryKind::Module && (entry.name != "modules.txt" || base_name(folder) == "vendor") {
                self.own_module_files.insert(join_path(folder, &entry.name));
            }
            if entry.may_include() {
                folders_with_includes.insert(folder);
            }
        }
        let includes: Vec<_> =
            folders_with_includes.par_iter().map(|folder| (folder, root.includes(scan, folder))).collect();
        for (folder, paths) in includes {
            for path in paths {
                self.includers.entry(path).or_default().insert((*folder).to_owned());
            }
        }

        let plan = PackageStructure::read_plan(graph)?;
        for unit in plan.units.into_iter().filter(|unit| unit.kind == UnitKind::Dependency && !unit.is_immutable) {
            if scan.has_folder(&unit.folder) {
                continue;
            }
            let has_embed = |name: &String| {
                let text = root.read(&join_path(&unit.folder, name)).unwrap_or_default();
                memchr::memmem::find(&text, b"//go:embed").is_some()
            };
            if changed.iter().any(|path| relative_to(path, &unit.folder).is_some()) && unit.files.iter().any(has_embed)
            {
                self.embedding_folders.insert(unit.folder.clone());
            }
            for path in unit.includes {
                self.includers.entry(path).or_default().insert(unit.folder.clone());
            }
            self.dependencies.insert(unit.folder, unit.id);
        }
        self.module_files.extend(plan.watched.files);
        let mut problems = graph.catalog.packages.iter().filter_map(|package| package.problem.as_ref());
        self.has_missing_import |= problems.any(|problem| problem.contains(CompileProblem::IMPORT_PREFIX));
        Ok(())
    }

    /// Reports whether `folder` is under a `vendor` folder, or in a module that a `replace` directive points to.
    fn is_vendored_or_replaced(&self, folder: &str) -> bool {
        let go_mods = self.module_files.difference(&self.own_module_files).filter(|path| base_name(path) == "go.mod");
        folder.split('/').any(|part| part == "vendor")
            || go_mods.map(|path| folder_of(path)).any(|module| relative_to(folder, module).is_some())
    }

    /// Returns the ways in which builds use the file at `path`. The list is empty if no build reads the file. It does
    /// not cover `//go:embed` directives in the repository's own code.
    pub fn build_uses(&self, path: &str) -> Vec<BuildUse> {
        let (folder, name) = (folder_of(path), base_name(path));
        let mut using_folders: BTreeSet<&str> =
            self.includers.get(path).into_iter().flatten().map(String::as_str).collect();
        let is_compiled_go =
            name.ends_with(".go") && !name.ends_with("_test.go") && !self.package_folders.contains(folder);
        if (is_foreign_source(name) || is_compiled_go) && !name.starts_with(['.', '_']) {
            using_folders.insert(folder);
        }
        using_folders.extend(
            self.embedding_folders.iter().filter(|folder| relative_to(path, folder).is_some()).map(String::as_str),
        );

        let mut uses = Vec::new();
        for folder in using_folders {
            if let Some(id) = self.dependencies.get(folder) {
                uses.push(BuildUse::Dependency { id: id.clone(), folder: folder.to_owned() });
            } else if self.package_folders.contains(folder) {
                uses.push(BuildUse::Package(folder.to_owned()));
            } else if is_compiled_go && self.has_missing_import && self.is_vendored_or_replaced(folder) {
                uses.push(BuildUse::Modules(None));
            }
        }
        if self.own_module_files.contains(path) {
            let module = match name {
                "go.mod" | "go.sum" => Some(folder),
                "modules.txt" if !self.own_module_files.contains(&join_path(folder_of(folder), "go.work")) => {
                    Some(folder_of(folder))
                }
                _ => None,
            };
            uses.push(BuildUse::Modules(module.map(str::to_owned)));
        } else if uses.is_empty() && self.module_files.contains(path) {
            uses.push(BuildUse::Modules(None));
        }
        uses
    }
}
