//! The state that every kind of refactoring is planned with: the Go files of all platforms, their graphs, and access
//! to the type checker.
//!
//! The project's graph has facts (declarations, references, method sets) only for its *own target*, the platform and
//! build tags that it was built for. Graphs for other targets are built on demand, for just the folders that matter.

use std::collections::BTreeMap;

use super::platform_graphs::coupled_members::CoupledMembers;
use super::platform_graphs::{DeclarationIndex, PlanLocation, PlatformGraphs};
use super::{Error, Result};
use crate::graph::{Located, ResolveError, Resolver, Symbol, lookup, qualified_name};
use crate::index::{self, FolderSet};
use crate::model::{DeclKind, Precision, SymbolId, folder_of};
use crate::project::Project;
use crate::repo::{Overlay, Platforms, TargetSet};
use crate::store::Graph;
use crate::syntax::{DeclarationEditor, TextEdit};
use crate::verify::{CheckReport, NameChange, OldErrorMatcher, OverlayCheck, RecheckScope, SourceFile, SourceSet};

/// The symbol that the user asked to refactor.
pub struct RefactoredSymbol {
    pub id: SymbolId,
    pub kind: DeclKind,
    /// Whether it is an embedded field, which takes its name from its type.
    pub is_embedded_field: bool,
}

impl RefactoredSymbol {
    fn new(symbol: &Symbol) -> Self {
        let is_embedded_field = symbol.decl.is_some_and(|decl| decl.embedded);
        Self { id: symbol.id.clone(), kind: symbol.kind, is_embedded_field }
    }

    /// Returns the error for a refactoring that does not apply to this symbol. `wanted` describes what it applies to.
    pub fn wrong_kind(&self, wanted: &str) -> Error {
        Error::WrongKind { id: self.id.clone(), wanted: wanted.to_owned() }
    }
}

/// The text edits of each file, by path.
pub type FileEdits = BTreeMap<String, Vec<TextEdit>>;

/// The code of other platforms that a refactoring of some symbols needs facts for.
#[derive(Clone, Copy)]
pub enum RequiredFacts<'a> {
    /// The code that spells the name of any of the symbols.
    Mentions,
    /// The code that could convert values of the symbols' types, or that declares a member with one of these names.
    Methods(&'a [String]),
}

/// The graph of some folders on a target other than the project's own.
struct PartialGraph {
    folders: FolderSet,
    graph: Graph,
}

/// The state of planning one refactoring. It gains graphs for other targets as planning needs them.
pub struct RefactorContext<'g> {
    pub project: &'g Project<'g>,
    pub source_set: SourceSet<'g>,
    /// If true, a method that fits an interface but is never used as that interface does not change with it.
    exact_only: bool,
    /// The graphs built for other targets so far, by index into `source_set.platforms.targets`.
    other_graphs: BTreeMap<usize, PartialGraph>,
    declarations: DeclarationIndex,
    /// The targets whose own files declare a field or method with the name of a changing one. Every affected folder is
    /// checked on these targets.
    exhaustive_targets: TargetSet,
}

impl<'g> RefactorContext<'g> {
    pub fn new(project: &'g Project<'g>, exact_only: bool) -> Result<Self> {
        project.require_current()?;
        let source_set = SourceSet::new(&project.index, project.graph(), &mut [])?;
        Ok(Self {
            project,
            source_set,
            exact_only,
            other_graphs: BTreeMap::new(),
            declarations: DeclarationIndex::default(),
            exhaustive_targets: TargetSet::EMPTY,
        })
    }

    /// Returns the project's graph together with the graphs that have been built for other targets so far.
    pub fn graphs(&self) -> PlatformGraphs<'_> {
        PlatformGraphs::new(
            self.project.graph(),
            self.other_graphs.values().map(|partial| &partial.graph),
            &self.declarations,
        )
    }

    /// Returns the graph that has been built for another target, if it has all of `folders`.
    pub fn graph_with_folders(&self, target_index: usize, folders: &FolderSet) -> Option<&Graph> {
        let partial = self.other_graphs.get(&target_index)?;
        if folders.is_subset(&partial.folders) { Some(&partial.graph) } else { None }
    }

    /// Returns a symbol's name as messages show it, such as `store.Store.Get`.
    pub fn display_name(&self, id: &SymbolId) -> String {
        qualified_name(self.project.graph(), id)
    }

    /// Reports whether a package belongs to the repository, as opposed to a dependency.
    pub fn is_in_repository(&self, package: &str) -> bool {
        self.source_set.package_folder(package).is_some()
    }

    /// Rebuilds the graphs of other targets so that they include `scopes`, the folders wanted for each target index.
    /// Returns whether any folder was missing.
    fn extend_other_graphs(&mut self, scopes: BTreeMap<usize, FolderSet>) -> Result<bool> {
        let no_folders = FolderSet::new();
        let mut grown_scopes = Vec::new();
        for (target_index, mut folders) in scopes {
            let loaded = self.other_graphs.get(&target_index).map_or(&no_folders, |partial| &partial.folders);
            if target_index != TargetSet::OWN_INDEX && !folders.is_subset(loaded) {
                folders.extend(loaded.iter().cloned());
                grown_scopes.push((target_index, folders));
            }
        }
        let graphs = self.project.index.build_scoped_graphs(&self.source_set.platforms.targets, &grown_scopes)?;
        let has_grown = !grown_scopes.is_empty();
        for ((target_index, folders), graph) in grown_scopes.into_iter().zip(graphs) {
            self.other_graphs.insert(target_index, PartialGraph { folders, graph });
            self.declarations = DeclarationIndex::default();
        }
        Ok(has_grown)
    }

    /// Builds graphs for the code of other platforms that may depend on the symbols `ids`. Returns whether this added
    /// any folder to a graph.
    pub fn load_other_platforms<'a>(
        &mut self,
        ids: impl IntoIterator<Item = &'a SymbolId>,
        required: RequiredFacts,
    ) -> Result<bool> {
        let ids: Vec<_> = ids.into_iter().collect();
        let changes: Vec<_> = ids.iter().filter_map(|id| self.source_set.changed_name(id)).collect();
        let mut recheck = RecheckScope::new(&self.source_set);
        recheck.mark_users(&changes);
        let scopes = match required {
            RequiredFacts::Mentions => {
                let spells_a_name = |file: &&SourceFile| {
                    file.is_built_only_on_other_targets() && ids.iter().any(|id| file.contains(id.identifier()))
                };
                let files: Vec<_> = self.source_set.files.iter().filter(spells_a_name).collect();
                let mut scopes = recheck.scopes(TargetSet::EMPTY);
                for (&target_index, folders) in &mut scopes {
                    folders.retain(|folder| {
                        files.iter().any(|file| file.folder() == folder && file.targets.contains(target_index))
                    });
                }
                scopes
            }
            RequiredFacts::Methods(names) => {
                let declares_a_name = |file: &SourceFile| {
                    file.is_built_only_on_other_targets() && names.iter().any(|name| declares_member(file, name))
                };
                for file in self.source_set.files.iter().filter(|file| declares_a_name(file)) {
                    self.exhaustive_targets |= file.targets.only_first();
                }
                recheck.mark_files(TargetSet::ALL, declares_a_name);
                recheck.scopes(self.exhaustive_targets)
            }
        };
        self.extend_other_graphs(scopes)
    }

    /// Returns the fields or methods that must change together with `id`, on every platform.
    pub fn coupled_members(&mut self, id: &SymbolId) -> Result<CoupledMembers> {
        Ok(self.couplings(std::slice::from_ref(id))?.pop().unwrap_or_default())
    }

    /// Returns [`Self::coupled_members`] for each of `ids`. This builds the other platforms' graphs far less often.
    pub fn couplings(&mut self, ids: &[SymbolId]) -> Result<Vec<CoupledMembers>> {
        let _span = tracing::debug_span!("couplings", count = ids.len()).entered();
        let names: Vec<_> = ids.iter().map(|id| id.identifier().to_owned()).collect();
        // More members may need more folders, which may reveal more members. Iterate to a fixed point.
        loop {
            let mut couplings = Vec::new();
            for id in ids {
                couplings.push(
                    self.graphs().coupled_members(id, self.exact_only, &|package| self.is_in_repository(package))?,
                );
            }
            let members = couplings.iter().flat_map(|coupled| coupled.members.keys());
            let has_new_facts = self.load_other_platforms(members, RequiredFacts::Methods(&names))?;
            if !has_new_facts {
                return Ok(couplings);
            }
        }
    }

    /// Returns the repository's symbol that `query` names. If the project's graph has no such symbol, or only one in a
    /// dependency, the files of other platforms are searched.
    pub fn resolve_subject(&mut self, resolver: &Resolver, query: &str) -> Result<RefactoredSymbol> {
        let own_target_error = match resolver.symbol(query) {
            Ok(symbol) if symbol.file.is_some() => return Ok(RefactoredSymbol::new(&symbol)),
            Ok(symbol) => Error::InDependency(symbol.id),
            Err(error @ ResolveError::NotFound { .. }) => error.into(),
            Err(error) => return Err(error.into()),
        };
        let name = lookup::trailing_identifier(query);
        // A query may be a position, such as `./dir/file.go:12`.
        let queried_path = query.rsplit_once(':').map(|(path, _)| path.trim_start_matches("./"));
        let may_declare_symbol = |file: &SourceFile| {
            queried_path.is_some_and(|path| path.ends_with(".go") && file.path.ends_with(path))
                || (file.contains(name) && file.outline().decls.iter().any(|decl| decl.identifier() == name))
        };
        let mut recheck = RecheckScope::new(&self.source_set);
        recheck.mark_files(TargetSet::ALL - TargetSet::OWN, |file| {
            !file.targets.has_own_target() && may_declare_symbol(file)
        });
        self.extend_other_graphs(recheck.scopes(TargetSet::EMPTY))?;

        // Keyed by package and name, so that a symbol which several platforms declare counts once.
        let mut matches = BTreeMap::new();
        for PartialGraph { graph, .. } in self.other_graphs.values() {
            for symbol in lookup::symbols(graph, &resolver.working_folder, query)? {
                if symbol.file.is_some() {
                    let key = (symbol.id.package().to_owned(), symbol.id.short_name());
                    matches.insert(key, (RefactoredSymbol::new(&symbol), Located::declaration(graph, &symbol)));
                }
            }
        }
        if matches.len() > 1 {
            let candidates = matches.into_values().map(|(_, located)| located).collect();
            return Err(ResolveError::Ambiguous { query: query.to_owned(), candidates }.into());
        }
        matches.into_values().next().map(|(subject, _)| subject).ok_or(own_target_error)
    }

    /// Adds to `edits` the edit that `make_edit` returns for the declaration at `location`. Returns false if there is
    /// no declaration there, or no edit.
    pub fn edit_declaration(
        &self,
        edits: &mut FileEdits,
        location: &PlanLocation,
        make_edit: impl FnOnce(&DeclarationEditor) -> Option<TextEdit>,
    ) -> bool {
        if let Some(file) = self.source_set.file(&location.path)
            && let Some(declaration) = DeclarationEditor::at(&file.text, self.source_set.outline(file), location.pos)
            && let Some(edit) = make_edit(&declaration)
        {
            edits.entry(location.path.clone()).or_default().push(edit);
            return true;
        }
        false
    }

    /// Returns the contents that the edited files have once `edits` are applied. Nothing is written to disk.
    pub fn overlay(&self, edits: &FileEdits) -> Overlay {
        let mut overlay = Overlay::default();
        for (path, file_edits) in edits {
            if let Some(file) = self.source_set.file(path) {
                overlay.put(&file.path, Some(TextEdit::apply(&file.text, file_edits.clone())));
            }
        }
        overlay
    }

    /// Builds graphs of the edited tree: one for each target of `locations`, with the folders of those locations.
    pub fn graphs_after_edits(&self, edits: &FileEdits, locations: &[&PlanLocation]) -> Result<Vec<Graph>> {
        let targets = &self.source_set.platforms.targets;
        let mut scopes = BTreeMap::<usize, FolderSet>::new();
        for location in locations {
            let target_index =
                targets.iter().position(|target| *target == location.target).unwrap_or(TargetSet::OWN_INDEX);
            scopes.entry(target_index).or_default().insert(folder_of(&location.path).to_owned());
        }
        if scopes.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self
            .project
            .index
            .with_overlay(self.overlay(edits))?
            .build_scoped_graphs(targets, &Vec::from_iter(scopes))?)
    }

    /// Type-checks `edits` in memory and returns the new errors. Returns `None` if the project's graph was built from
    /// syntax alone, or if no type checker is available.
    pub fn type_check(&self, edits: &FileEdits) -> Result<Option<CheckReport>> {
        self.type_check_rename(edits, None)
    }

    /// Type-checks `edits` as [`Self::type_check`] does. An old error does not count as new merely because its message
    /// now has the new name of `renamed`.
    pub fn type_check_rename(&self, edits: &FileEdits, renamed: Option<NameChange>) -> Result<Option<CheckReport>> {
        if self.project.graph().catalog.precision == Precision::Ast {
            return Ok(None);
        }
        match self.check_overlay(self.overlay(edits), OldErrorMatcher { renamed, is_for_refactoring: false }, |_| {
            TargetSet::EMPTY
        }) {
            Err(index::Error::NoChecker(_)) => Ok(None),
            result => Ok(Some(result?)),
        }
    }

    /// Type-checks a finished edit. Unlike a trial edit, it is checked in every affected folder on each main system.
    pub fn type_check_everywhere(&self, overlay: Overlay, renamed: Option<NameChange>) -> Result<CheckReport> {
        Ok(self.check_overlay(
            overlay,
            OldErrorMatcher { renamed, is_for_refactoring: true },
            Platforms::main_systems,
        )?)
    }

    /// Type-checks `overlay`. Every affected folder is checked on `exhaustive_targets`, and on those that `more` picks.
    fn check_overlay(
        &self,
        overlay: Overlay,
        old_errors: OldErrorMatcher,
        more: fn(&Platforms) -> TargetSet,
    ) -> std::result::Result<CheckReport, index::Error> {
        let (before, graph) = (&self.project.index, self.project.graph());
        // The check chooses its own list of targets, so they are matched by value and not by index.
        let targets = &self.source_set.platforms.targets;
        let exhaustive: Vec<_> = self.exhaustive_targets.iter().map(|index| &targets[index]).collect();
        let check = OverlayCheck { before, after: &before.with_overlay(overlay)?, graph, old_errors };
        check.run(|SourceSet { platforms, .. }| {
            platforms.matching(|target| exhaustive.contains(&target)) | more(platforms)
        })
    }
}

/// Reports whether `file` declares a field or method called `name`.
fn declares_member(file: &SourceFile, name: &str) -> bool {
    file.contains(name) && file.outline().decls.iter().any(|decl| decl.kind.is_member() && decl.identifier() == name)
}
