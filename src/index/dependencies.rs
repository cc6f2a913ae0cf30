//! Reads the source files of dependencies, for the few questions that their types cannot answer.
//!
//! A dependency is an imported package that is not the repository's own: a standard, downloaded, vendored or replaced
//! package. The graph (the repository's index) holds only a dependency's API.

use std::cell::OnceCell;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Index;
use super::build_state::PackageStructure;
use crate::model::{Decl, DeclKind, PackageId, SymbolId, is_exported, join_path};
use crate::oracle::{CheckPlan, Unit, UnitKind};
use crate::store::{self, Graph};
use crate::syntax;

/// The search for a field's readers gives up if the dependencies that can name the field have more files than this.
const MAX_FILES: usize = 300;

/// The files that a graph's build compiled for one dependency.
pub struct DependencyFiles {
    pub package: PackageId,
    /// Relative to the repository's root, or absolute.
    pub folder: String,
    /// The names of the Go files in `folder`.
    pub files: Vec<String>,
}

impl DependencyFiles {
    /// Returns an entry for each dependency. The list is empty if the graph was built without the type checker.
    pub fn of(graph: &Graph) -> store::Result<Vec<Self>> {
        let units = PackageStructure::UNITS.read(&graph.rows)?.into_iter();
        let dependencies = units.filter(|unit| unit.kind == UnitKind::Dependency);
        Ok(dependencies.map(|unit| Self { package: unit.id, folder: unit.folder, files: unit.files }).collect())
    }
}

/// Searches the source of one graph's dependencies.
pub struct DependencySources<'a> {
    index: &'a Index<'a>,
    graph: &'a Graph,
    /// The graph's list of units (packages) and their imports, loaded on first use. It is `None` if loading failed.
    plan: OnceCell<Option<CheckPlan>>,
}

impl<'a> DependencySources<'a> {
    pub fn new(index: &'a Index<'a>, graph: &'a Graph) -> Self {
        Self { index, graph, plan: OnceCell::new() }
    }

    /// Returns the dependencies that are `package` or that import it, directly or not. Returns `None` if the graph's
    /// list of packages cannot be loaded.
    fn dependencies_importing(&self, package: &str) -> Option<Vec<&Unit>> {
        let plan = self.plan.get_or_init(|| PackageStructure::read_plan(self.graph).ok()).as_ref()?;
        let imports_package = plan.units_importing(|unit| *unit.id == *package);
        let units = plan
            .units
            .iter()
            .zip(imports_package)
            .filter(|(unit, imports_package)| *imports_package && unit.kind == UnitKind::Dependency);
        Some(units.map(|(unit, _)| unit).collect())
    }

    /// Returns the names of the dependencies' declarations that may read `field`, directly or by calling one another.
    /// Names are matched as text, so the set over-approximates.
    ///
    /// Returns `None` if the field may be read without a call of any such name: during package initialisation, or
    /// through an interface of any package. Also returns `None` if the files are too many or cannot be read.
    pub fn field_readers(&self, field: &SymbolId) -> Option<FxHashSet<String>> {
        let units = self.dependencies_importing(field.package())?;
        let files: Vec<_> = units.iter().flat_map(|&unit| unit.files.iter().map(move |name| (unit, name))).collect();
        let read = |&(unit, name): &(&Unit, &String)| self.index.root.read(&join_path(&unit.folder, name)).ok();
        if files.len() > MAX_FILES {
            return None;
        }
        let texts: Vec<_> = files.par_iter().map(read).collect::<Option<_>>()?;

        let mut readers = FxHashSet::default();
        // Each entry is an identifier whose users are readers too, with the package that declares it.
        let mut worklist = vec![(field.identifier().to_owned(), field.package())];
        while let Some((name, declaring_package)) = worklist.pop() {
            for (&(unit, file), text) in files.iter().zip(&texts) {
                let is_visible = is_exported(&name) || *unit.id == *declaring_package;
                if !is_visible || memchr::memmem::find(text, name.as_bytes()).is_none() {
                    continue;
                }
                let outline = syntax::outline(file, text).outline;
                for pos in syntax::non_key_occurrences(text, &name) {
                    let Some(owner) = outline.owner_at(pos) else { continue };
                    let decl = &outline.decls[owner as usize];
                    if decl.kind.is_type() || decl.pos == pos {
                        continue;
                    }
                    if may_run_without_being_named(decl) {
                        return None;
                    }
                    if readers.insert(decl.identifier().to_owned()) {
                        worklist.push((decl.identifier().to_owned(), &*unit.id));
                    }
                }
            }
        }
        Some(readers)
    }
}

/// Reports whether a declaration's code may run during package initialisation, or through any package's interface.
fn may_run_without_being_named(decl: &Decl) -> bool {
    if decl.kind == DeclKind::Variable || decl.name.starts_with("init@") {
        return true;
    }
    if decl.kind != DeclKind::Method || !is_exported(decl.identifier()) {
        return false;
    }
    // If the method's signature has a type of its own package, only an importer of that package can declare an
    // interface with the method, and those importers are all searched.
    let after_receiver = decl.signature.split_once(')').map_or("", |(_, rest)| rest);
    let parameters_and_results = after_receiver.split_once('(').map_or("", |(_, rest)| rest);
    !syntax::mentions_own_exported_type(parameters_and_results)
}
