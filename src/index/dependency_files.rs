//! Compares the files of the dependencies that two builds of a repository use, package by package.
//!
//! A new version of a module puts all its packages in new folders, although most have the same files as before.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use super::Index;
use super::build_state::PackageStructure;
use crate::model::{BuildTarget, Digest, PackageId, join_path, relative_to};
use crate::oracle::{CheckPlan, Unit, UnitKind};
use crate::repo::{Header, Root, is_foreign_source, selects, version_numbers};
use crate::store::{self, Graph};
use crate::syntax;

/// The dependencies of one build.
pub struct BuiltDependencies<'a> {
    root: &'a Root,
    target: &'a BuildTarget,
    plan: CheckPlan,
}

/// A dependency that both builds use, and that differs between them.
pub struct ChangedPackage {
    pub id: PackageId,
    pub assembly_differs: bool,
    /// C code or an object file differs, so any function may behave differently.
    pub foreign_code_differs: bool,
    pub embedded_files_differ: bool,
    /// The language version has crossed Go 1.22, from which each iteration of a loop has its own variables.
    pub loop_variables_differ: bool,
}

/// The digests of a package's files, by their paths from its folder.
#[derive(Default, PartialEq, Eq)]
struct PackageFiles {
    go: BTreeMap<String, Option<Digest>>,
    assembly: BTreeMap<String, Option<Digest>>,
    foreign: BTreeMap<String, Option<Digest>>,
    embedded: BTreeMap<String, Option<Digest>>,
}

impl<'a> BuiltDependencies<'a> {
    /// Returns the dependencies of `graph`, which was built from the files of `index`.
    pub fn of(index: &'a Index, graph: &'a Graph) -> store::Result<Self> {
        let plan = PackageStructure::read_plan(graph)?;
        Ok(Self { root: &index.root, target: &graph.catalog.target, plan })
    }

    /// Returns each package with its versions. There are several if the repository's modules require different ones.
    fn by_id(&self) -> BTreeMap<&PackageId, Vec<&Unit>> {
        let mut units: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for unit in self.plan.units.iter().filter(|unit| unit.kind == UnitKind::Dependency) {
            let versions = units.entry(&unit.id).or_default();
            if versions.iter().all(|other: &&Unit| other.folder != unit.folder) {
                versions.push(unit);
            }
        }
        units
    }

    /// Returns the packages that the build uses in several versions.
    pub fn with_several_versions(&self) -> impl Iterator<Item = &PackageId> {
        self.by_id().into_iter().filter(|(_, versions)| versions.len() > 1).map(|(id, _)| id)
    }

    /// Returns each import that does not resolve, as the importing package and the imported path.
    pub fn missing_imports(&self) -> impl Iterator<Item = (&PackageId, &str)> {
        self.plan.units.iter().flat_map(|unit| {
            unit.imports.iter().filter(|import| import.unit.is_err()).map(|import| (&unit.id, import.path.as_str()))
        })
    }

    /// Returns the packages that differ in `new`. `changed_paths` are the files that differ between the two trees.
    pub fn compare(&self, new: &Self, changed_paths: &[&str]) -> Vec<ChangedPackage> {
        let new_units = new.by_id();
        let mut pairs = Vec::new();
        for (id, versions) in self.by_id() {
            let (old_unit, Some(new_unit)) = (versions[0], new_units.get(id).map(|versions| versions[0])) else {
                continue;
            };
            let is_edited = !old_unit.is_immutable
                && changed_paths.iter().any(|path| {
                    relative_to(path, &old_unit.folder).is_some()
                        || old_unit.includes.iter().any(|included| included == path)
                });
            if is_edited || old_unit.folder != new_unit.folder || old_unit.go_version != new_unit.go_version {
                pairs.push((old_unit, new_unit));
            }
        }
        let compare = |&(old_unit, new_unit): &(&Unit, &Unit)| {
            let (before, after) = (self.files_of(old_unit), new.files_of(new_unit));
            let loop_variables_differ = shares_loop_variables(old_unit) != shares_loop_variables(new_unit);
            if before == after && !loop_variables_differ {
                return None;
            }
            Some(ChangedPackage {
                id: new_unit.id.clone(),
                assembly_differs: before.assembly != after.assembly,
                foreign_code_differs: before.foreign != after.foreign,
                embedded_files_differ: before.embedded != after.embedded,
                loop_variables_differ,
            })
        };
        pairs.par_iter().filter_map(compare).collect()
    }

    fn files_of(&self, unit: &Unit) -> PackageFiles {
        // A root lists only the folders that are inside it.
        let outside = Root::at(&dunce::canonicalize(self.root.absolute(&unit.folder)).unwrap_or_default());
        let (root, folder) =
            if self.root.confines(&unit.folder) { (self.root, unit.folder.as_str()) } else { (&outside, "") };
        let read = |name: &str| root.read(&join_path(folder, name)).ok();
        let (mut files, mut patterns) = (PackageFiles::default(), BTreeSet::new());
        for name in unit.files.iter().chain(&unit.cgo_files) {
            let text = read(name);
            patterns.extend(text.iter().flat_map(|text| embed_patterns(name, text)));
            files.go.insert(name.clone(), text.as_deref().map(Digest::of_bytes));
        }
        for name in root.names_in(folder).into_iter().filter(|name| is_foreign_source(name)) {
            let Some(text) = read(&name).filter(|text| selects(self.target, &name, &Header::parse(text))) else {
                continue;
            };
            // Without cgo, a header can only be included by assembly.
            let is_assembly = name.ends_with(".s") || name.ends_with(".h") && unit.cgo_files.is_empty();
            if is_assembly { &mut files.assembly } else { &mut files.foreign }
                .insert(name, Some(Digest::of_bytes(&text)));
        }
        for (index, path) in unit.includes.iter().enumerate() {
            files
                .foreign
                .insert(format!("include {index}"), self.root.read(path).ok().as_deref().map(Digest::of_bytes));
        }
        for path in patterns.iter().flat_map(|pattern| root.embedded(folder, pattern).unwrap_or_default()) {
            let name = relative_to(&path, folder).unwrap_or(&path);
            files.embedded.insert(name.to_owned(), read(name).as_deref().map(Digest::of_bytes));
        }
        files
    }
}

fn shares_loop_variables(unit: &Unit) -> bool {
    !unit.go_version.is_empty() && version_numbers(&unit.go_version) < vec![1, 22]
}

/// Returns the patterns of a Go file's `//go:embed` lines.
fn embed_patterns(name: &str, text: &[u8]) -> Vec<String> {
    if memchr::memmem::find(text, b"//go:embed").is_none() {
        return Vec::new();
    }
    syntax::outline(name, text).outline.decls.into_iter().flat_map(|decl| decl.embed_patterns).collect()
}
