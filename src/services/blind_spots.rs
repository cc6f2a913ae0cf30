//! Finds the blind spots of a query about libraries: the places where the query may have missed a call. A library's
//! table (in `libraries/`) gives each of its functions a role, such as running SQL, and a query looks for some roles.

use rustc_hash::FxHashMap;

use super::Service;
use super::libraries::{LibraryRole, TableEntry, unknown};
use crate::graph::{Symbol, blind};
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, FileId, FileRole, Package, PackageIndex, Posting, relative_to};
use crate::store::Graph;

impl Service<'_> {
    /// Returns the places that may hide a call with a wanted role: packages that do not type-check, excluded files that
    /// mention such a function, libraries without a table, and searches that ran out of a budget.
    ///
    /// Call this after the query, so that the query's exhausted budgets are included.
    pub fn blind_spots(&self, wanted: fn(LibraryRole) -> bool) -> Vec<BlindSpot> {
        let graph = self.graph;
        let entries: Vec<_> = self.catalogue.entries().filter(|(_, entry)| wanted(entry.role)).collect();
        let excluded = graph.files().filter(|(_, file)| file.role == FileRole::Excluded);
        let excluded = self.ok_or_record(graph.read_parts(excluded.map(|(id, _)| id).collect(), Graph::mentions));
        let mentions = excluded.into_iter().flatten().filter_map(|(file, mentions)| {
            let imports = || mentions.0.iter().filter_map(|(name, _)| name.strip_prefix('"')?.strip_suffix('"'));
            let mentioned = |&(name, entry): &(&str, &TableEntry)| {
                let line = mentions.line_of(&format!(".{name}"))?;
                if !imports().any(|path| entry.library.has_package(path)) {
                    return None;
                }
                Some(blind::DescribedMention { file, line, description: name.to_owned() })
            };
            entries.iter().filter_map(mentioned).min()
        });
        [
            blind::all_degraded(graph),
            blind::spots_from_mentions(graph, mentions),
            self.unknown_libraries(wanted),
            self.budget_blind_spots(),
        ]
        .concat()
    }

    /// Returns a blind spot for each dependency that has no table and may have a wanted role. For a module that
    /// `libraries/unknown.rs` lists, the blind spot is at the first import. For any other package, it is at the first
    /// call.
    pub fn unknown_libraries(&self, wanted: fn(LibraryRole) -> bool) -> Vec<BlindSpot> {
        let (graph, listed) = (self.graph, unknown::listed_modules(wanted));
        let mut blind_spots = Vec::new();
        let mut add = |found: Option<(FileId, u32)>, message: String| {
            if let Some((file, line)) = found {
                let file = graph.file(file).path.clone();
                let message = format!("{message}; [wrappers] in gosight.toml can declare or ignore it");
                blind_spots.push(BlindSpot { kind: BlindSpotKind::UnknownLibrary, file, line, message });
            }
        };
        for module in listed.iter().filter(|module| !self.is_declared(module, wanted)) {
            add(self.first_import(module), format!("imports {module}, which gosight does not know"));
        }
        for (package, index) in graph.catalog.packages.iter().zip(PackageIndex::all()) {
            let path = package.import_path();
            if listed.iter().any(|module| relative_to(path, module).is_some()) || self.is_declared(path, wanted) {
                continue;
            }
            if let Some(evidence) = self.ok_or_record(unknown::evidence(graph, index, wanted)).flatten() {
                add(self.first_call(index), format!("calls {path}, which {evidence} and which gosight does not know"));
            }
        }
        blind_spots
    }

    /// Reports whether gosight.toml ignores an import path, or gives a wanted role to a function at or below that path.
    fn is_declared(&self, path: &str, wanted: fn(LibraryRole) -> bool) -> bool {
        self.catalogue.ignored.iter().any(|ignored| relative_to(path, ignored.trim_end_matches("/...")).is_some())
            || self
                .catalogue
                .wrappers
                .iter()
                .any(|(id, role)| wanted(*role) && relative_to(id.package(), path).is_some())
    }

    /// Returns the file and line at which the repository first imports a package of a module.
    fn first_import(&self, module: &str) -> Option<(FileId, u32)> {
        let (graph, is_in_module) = (self.graph, |path: &str| relative_to(path, module).is_some());
        let imports_module =
            |package: &Package| package.imports.iter().any(|&index| is_in_module(graph.package(index).import_path()));
        let importer = graph
            .catalog
            .packages
            .iter()
            .position(|package| !package.is_external() && !is_in_module(&package.id) && imports_module(package))?;
        graph.files_of(PackageIndex::new(importer)).find_map(|file| {
            Some((
                file,
                self.ok_or_record(graph.outline(file))?
                    .imports
                    .iter()
                    .find(|import| is_in_module(&import.path))?
                    .pos
                    .line,
            ))
        })
    }

    /// Returns the file and line of the first call into a package, outside tests. The caller need not import the
    /// package, since another dependency may return the package's values.
    fn first_call(&self, package: PackageIndex) -> Option<(FileId, u32)> {
        let graph = self.graph;
        let declared = self.ok_or_record(Symbol::in_package(graph, package))?;
        let is_callable = |symbol: &&Symbol| symbol.kind.is_callable() || symbol.kind == DeclKind::Variable;
        let callable: FxHashMap<_, _> =
            declared.iter().filter(is_callable).map(|symbol| (&symbol.id, symbol.kind)).collect();
        let mut files = self.lookup(callable.keys().map(|id| Posting::Refers(id)));
        files.retain(|&file| !graph.file(file).test);
        files.into_iter().find_map(|file| {
            let uses = self.ok_or_record(graph.uses(file))?;
            let call = uses.refs.iter().find(|row| match callable.get(&uses[row.target]) {
                Some(DeclKind::Variable) => uses.call_at(row.pos()).is_some(),
                kind => kind.is_some(),
            });
            Some((file, call?.line))
        })
    }
}
