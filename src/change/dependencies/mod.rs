//! Treats a changed go.mod, go.sum or vendor folder as a change like any other: it compares the declarations of the
//! two versions of each dependency, and follows the changed ones back to the repository.
//!
//! Only the changed packages, and the dependencies that import them, are read with their bodies. No other can name
//! changed code. The result is in terms of the repository's own graph: the *entries*, which are the dependencies' symbols
//! that it uses and that lead to changed code, and the packages that affect every binary which links them.

mod deprecations; // what the new versions mark as deprecated
mod modules; // the changed lines of go.mod and go.work
mod reached; // a chain from the repository to each changed declaration

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Baseline;
use super::diff::{ChangeKind, GraphDiff};
use super::init_order::reordered_initialisers;
use crate::graph::ref_graph::{NodeId, RefGraph};
use crate::graph::{Symbol, bodiless, reach};
use crate::index::{BuiltDependencies, ChangedPackage, DependencySet};
use crate::model::{
    BlindSpot, BlindSpotKind, BuildUse, DeclKind, PackageId, PackageIndex, Precision, SymbolId, has_domain,
    import_closure, relative_to, walk,
};
use crate::project::{Project, Result};
use crate::store::Graph;

pub use self::deprecations::Deprecation;
pub use self::modules::ModuleChange;
pub use self::reached::ReachedChange;

/// How the dependencies of two revisions differ, and what that means for the repository.
#[derive(Default)]
pub struct DependencyChanges {
    pub modules: Vec<ModuleChange>,
    /// The changed module files whose whole effect is described here. `None` if the versions were not compared.
    compared_files: Option<FxHashSet<String>>,
    /// The number of the dependencies' declarations that differ, reached or not.
    pub declaration_count: usize,
    pub reached: Vec<ReachedChange>,
    /// The symbols of dependencies that the repository uses, and that are or reach changed code.
    pub entries: Vec<SymbolId>,
    /// The packages that affect every binary which links them, each with the cause.
    pub whole_packages: BTreeMap<String, String>,
    /// The packages that some dependency has begun or ceased to link, and whose initialisation runs code.
    pub relinked_with_side_effects: FxHashSet<PackageId>,
    /// The changed packages, and the dependencies that import them.
    importers: FxHashSet<PackageId>,
    pub deprecations: Vec<Deprecation>,
    pub blind_spots: Vec<BlindSpot>,
}

impl DependencyChanges {
    /// Compares the dependencies of a baseline with those of the project.
    pub fn between(baseline: &Baseline, new: &Project) -> Result<Self> {
        let old = &baseline.project;
        let own_files = old.graph().files().chain(new.graph().files());
        let own_files: FxHashSet<&str> =
            own_files.map(|(_, file)| &*file.path).filter(|path| path.ends_with(".go")).collect();
        let paths: Vec<_> = baseline.changed_paths().into_iter().filter(|path| !own_files.contains(path)).collect();
        if paths.is_empty() {
            return Ok(Self::default());
        }
        let _span = tracing::info_span!("dependency_changes").entered();
        let (old_root, new_root) = (&old.index.root, &new.index.root);
        let mut changes = Self { modules: modules::changed_modules(old_root, new_root, &paths), ..Self::default() };
        if !changes.can_compare(old.graph()) || !changes.can_compare(new.graph()) {
            return Ok(changes);
        }
        let compared = paths.iter().filter(|path| modules::changes_only_dependencies(old_root, new_root, path));
        changes.compared_files = Some(compared.map(|&path| path.to_owned()).collect());

        let before = BuiltDependencies::of(&old.index, old.graph())?;
        let after = BuiltDependencies::of(&new.index, new.graph())?;
        let changed = before.compare(&after, &paths);
        changes.importers = dependencies_importing(new.graph(), &changed);
        changes.add_uncompared(&before, "older", new.graph());
        changes.add_uncompared(&after, "newer", old.graph());
        if !changed.is_empty() {
            changes.compare_declarations(old, new, &changed)?;
        }
        Ok(changes)
    }

    /// Reports whether a graph knows its dependencies, and none of the changed modules is the repository's own.
    fn can_compare(&self, graph: &Graph) -> bool {
        let is_own = |change: &ModuleChange| {
            let is_replaced_by_folder =
                |version: &Option<String>| version.as_ref().is_some_and(|text| text.contains("=> ."));
            let stays_in_checkout = is_replaced_by_folder(&change.old) && is_replaced_by_folder(&change.new);
            !stays_in_checkout && graph.catalog.modules.iter().any(|module| module.path == change.module)
        };
        !matches!(graph.catalog.precision, Precision::Ast | Precision::Fallback) && !self.modules.iter().any(is_own)
    }

    /// Reports whether these changes describe all that one use of a changed file does to the build.
    pub fn account_for(&self, path: &str, build_use: &BuildUse) -> bool {
        match (build_use, &self.compared_files) {
            (BuildUse::Modules(_), Some(files)) => files.contains(path),
            (BuildUse::Dependency { .. }, Some(_)) => true,
            _ => false,
        }
    }

    /// Reports whether code that imports a path may reach changed code. That is also assumed of a third-party package
    /// which `graph` lacks, since only files with other build tags import it.
    pub fn may_affect_importers_of(&self, graph: &Graph, path: &str) -> bool {
        let is_own = || graph.catalog.modules.iter().any(|module| relative_to(path, &module.path).is_some());
        let is_unknown = || has_domain(path) && graph.find_package(path).is_none() && !is_own();
        self.importers.contains(path) || !self.modules.is_empty() && is_unknown()
    }

    /// Returns the changed module that a package is in.
    pub fn module_of(&self, package: &str) -> Option<&ModuleChange> {
        let containing = self.modules.iter().filter(|change| relative_to(package, &change.module).is_some());
        containing.max_by_key(|change| change.module.len())
    }

    /// Records that a package counts as changed in full, because its declarations cannot be compared.
    fn give_up_on(&mut self, package: &str, cause: String) {
        let message = format!("{cause}, so every binary that links it counts as changed");
        self.blind_spots.push(BlindSpot {
            kind: BlindSpotKind::Dependency,
            file: package.to_owned(),
            line: 0,
            message,
        });
        self.whole_packages.entry(package.to_owned()).or_insert(cause);
    }

    /// Gives up on the packages of one side whose source is missing, or that have several versions.
    fn add_uncompared(&mut self, side: &BuiltDependencies, age: &str, other_side: &Graph) {
        for (importer, path) in side.missing_imports() {
            let is_dependency =
                other_side.find_package(path).is_some_and(|package| other_side.package(package).is_external());
            if is_dependency || self.module_of(path).is_some() {
                self.give_up_on(importer, format!("the {age} source of {path} is not on disk"));
            }
        }
        for id in side.with_several_versions() {
            if self.module_of(id).is_some() || self.importers.contains(id) {
                self.give_up_on(id, format!("the modules here use several versions of {id}"));
            }
        }
    }

    fn compare_declarations(&mut self, old: &Project, new: &Project, changed: &[ChangedPackage]) -> Result<()> {
        let ids: BTreeSet<_> = changed.iter().map(|package| &package.id).collect();
        let relinked = relinked_packages(old.graph(), new.graph(), &ids);
        let to_read = |first: Vec<&PackageId>| {
            let third_party = relinked.iter().filter(|id| has_domain(id));
            DependencySet::Only(first.into_iter().chain(third_party).cloned().collect())
        };
        let old_joined = old.with_dependencies(to_read(ids.iter().copied().collect()))?;
        let new_joined = new.with_dependencies(to_read(self.importers.iter().collect()))?;
        for spot in [old_joined.unread_dependencies(), new_joined.unread_dependencies()].concat() {
            self.give_up_on(&spot.file, format!("{}: {}", spot.file, spot.message));
        }
        let diff = GraphDiff::of_packages(old_joined.graph(), new_joined.graph(), &ids)?;
        let (old_refs, refs, own_refs) = (old_joined.reach_graph()?, new_joined.reach_graph()?, new.reach_graph()?);
        self.declaration_count = diff.declarations.len();
        self.deprecations = deprecations::new_deprecations(&diff, &ids, own_refs)?;
        self.add_initialisation(&diff, &relinked, [old_refs, refs])?;

        let mut changed_nodes = changed_nodes(&diff, refs)?;
        for package in changed {
            for node in changed_by_other_files(&new_joined, refs, package, &diff)? {
                changed_nodes.entry(node).or_insert(ChangeKind::Modified);
            }
        }
        let cancel = new.cancel_token();
        let distances = reach::distances_to(refs, &changed_nodes.keys().copied().collect::<Vec<_>>(), cancel)?;
        let leads_to_change = |id: &SymbolId| refs.find(id).is_some_and(|node| distances[node].is_some());
        let used = own_refs.symbols().filter(|(_, symbol)| symbol.file.is_none()).map(|(_, symbol)| &symbol.id);
        self.entries = used.filter(|id| leads_to_change(id)).cloned().collect();
        for (node, root) in reach::setup_roots(refs) {
            if distances[node].is_some() && !root.is_own(refs.graph) {
                self.add_changed_setup(root);
            }
        }
        self.reached = reached::reached_changes(refs, &changed_nodes, cancel)?;
        Ok(())
    }

    fn add_changed_setup(&mut self, root: &Symbol) {
        let package = root.id.package();
        self.whole_packages.entry(package.to_owned()).or_insert_with(|| format!("the initialisation of {package}"));
    }

    /// Records the setup code that no longer runs, or that other binaries now run. `refs` has both sides' references.
    fn add_initialisation(
        &mut self,
        diff: &GraphDiff,
        relinked: &BTreeSet<PackageId>,
        refs: [&RefGraph; 2],
    ) -> Result<()> {
        let replaced: FxHashSet<_> =
            diff.declarations.iter().filter_map(|change| Some(&change.old.as_ref()?.id)).collect();
        for (_, root) in reach::setup_roots(refs[0]).filter(|(_, root)| replaced.contains(&root.id)) {
            self.add_changed_setup(root);
        }
        let mut with_side_effects = FxHashSet::default();
        for refs in refs {
            with_side_effects.extend(reach::setup_roots(refs).map(|(_, root)| root.id.package()));
            // The standard library is not read. A blank import says that a package of it is wanted for its effects.
            for file in refs.files() {
                let imports = refs.graph.outline(file.file)?.imports.iter();
                with_side_effects
                    .extend(imports.filter(|import| import.is_for_side_effects()).map(|import| &*import.path));
            }
        }
        self.relinked_with_side_effects =
            relinked.iter().filter(|id| with_side_effects.contains(&***id)).cloned().collect();
        Ok(())
    }
}

/// Returns the `changed` packages, and the dependencies that import one of them, directly or not.
fn dependencies_importing(graph: &Graph, changed: &[ChangedPackage]) -> FxHashSet<PackageId> {
    let mut importers: FxHashMap<PackageIndex, Vec<PackageIndex>> = FxHashMap::default();
    for (package, index) in graph.catalog.packages.iter().zip(PackageIndex::all()) {
        package.imports.iter().for_each(|&imported| importers.entry(imported).or_default().push(index));
    }
    let starts = changed.iter().filter_map(|package| graph.find_package(&package.id));
    let reached = walk::reachable(starts, |package| importers.get(package).into_iter().flatten().copied());
    let packages = reached.into_iter().map(|package| graph.package(package));
    packages.filter(|package| package.is_external()).map(|package| package.id.clone()).collect()
}

/// Returns the packages that one of `changed` links in only one of the graphs.
fn relinked_packages(old: &Graph, new: &Graph, changed: &BTreeSet<&PackageId>) -> BTreeSet<PackageId> {
    let linked_by = |graph: &Graph, id: &str| -> BTreeSet<PackageId> {
        let linked = import_closure(&graph.catalog.packages, graph.find_package(id));
        linked.into_iter().map(|package| graph.package(package).id.clone()).collect()
    };
    changed.iter().flat_map(|id| &linked_by(old, id) ^ &linked_by(new, id)).collect()
}

/// Returns the nodes that count as changed by a diff. A type that has lost a method satisfies other interfaces.
fn changed_nodes(diff: &GraphDiff, refs: &RefGraph) -> Result<FxHashMap<NodeId, ChangeKind>> {
    let mut nodes = FxHashMap::default();
    for change in &diff.declarations {
        match (&change.new, change.old.as_ref().and_then(|old| old.id.receiver())) {
            (Some(symbol), _) => nodes.extend(refs.find(&symbol.id).map(|node| (node, change.kind))),
            (None, Some(receiver)) => nodes.extend(refs.find(&receiver).map(|node| (node, ChangeKind::Modified))),
            (None, None) => {}
        }
    }
    for symbol in reordered_initialisers(diff, refs)? {
        nodes.extend(refs.find(&symbol.id).map(|node| (node, ChangeKind::Modified)));
    }
    Ok(nodes)
}

/// Returns the declarations of a package whose meaning has changed although their text has not.
fn changed_by_other_files(
    joined: &Project,
    refs: &RefGraph,
    package: &ChangedPackage,
    diff: &GraphDiff,
) -> Result<Vec<NodeId>> {
    let preambles = |graph: &Graph| -> Result<BTreeSet<u64>> {
        let files = graph.find_package(&package.id).into_iter().flat_map(|package| graph.files_of(package));
        let hashes = files.map(|file| Ok(graph.outline(file)?.preamble_hash));
        hashes.filter(|hash| !matches!(hash, Ok(0))).collect()
    };
    let foreign_code_differs = package.foreign_code_differs || preambles(diff.old)? != preambles(diff.new)?;
    let (mut nodes, mut texts) = (Vec::new(), FxHashMap::default());
    for (node, symbol) in refs.symbols().filter(|(_, symbol)| symbol.id.package() == &*package.id) {
        let Some((file, decl)) = symbol.file.zip(symbol.decl) else { continue };
        let mut may_have_loop = || {
            let text = texts.entry(file).or_insert_with(|| joined.read_source(file)).as_deref();
            let code = text.and_then(|text| text.get(decl.bytes.start as usize..decl.bytes.end as usize));
            matches!(decl.kind, DeclKind::Function | DeclKind::Method | DeclKind::Variable)
                && code.is_none_or(|code| memchr::memmem::find(code, b"for ").is_some())
        };
        if foreign_code_differs
            || package.assembly_differs && bodiless::is_bodiless(refs, node)
            || package.embedded_files_differ && !decl.embed_patterns.is_empty()
            || package.loop_variables_differ && may_have_loop()
        {
            nodes.push(node);
        }
    }
    Ok(nodes)
}
