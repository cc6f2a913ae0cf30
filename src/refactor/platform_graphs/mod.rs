//! Queries the graphs of several platforms as one, to find what a planned change involves.
//!
//! A graph holds the facts (declarations, references, method sets) of one target: a platform with its build tags. A
//! [`Posting`] is a key of a graph's inverted index, which lists the files that have a given fact.

pub mod assertions; // type assertions whose outcome a rename changes
pub mod clashes; // declarations that already have the new name
pub mod coupled_members; // methods and fields that must change together
pub mod implementers; // types that must gain a method when an interface does
pub mod moving; // references and imports after a move to another package

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::graph::{Symbol, uses};
use crate::model::{
    BuildTarget, DeclKind, ErrorCode, FileId, FileRole, Pos, Posting, RefRole, ResolutionRule, SymbolId,
};
use crate::store::{Graph, Result};
use crate::verify::{SourceFile, SourceSet};

/// The kind of work that a step of a plan asks for. Steps are listed in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepGroup {
    /// Code that prevents the change, such as a declaration that already has the new name.
    Conflict,
    /// The refactored declaration, or an interface method or field that must change with it.
    Declare,
    /// A method or type that implements the changing interface.
    Implement,
    /// A use of a changing symbol, whether or not it is a call.
    Call,
    /// An assignment or conversion of a value to another type.
    Convert,
}

/// A position that matters to a plan, in a file of any platform.
#[derive(Clone, Debug)]
pub struct PlanLocation {
    pub path: String,
    pub pos: Pos,
    /// The target that the position was found on.
    pub target: BuildTarget,
    /// How the position was found. The rule also says whether the position is proved to matter, or only may.
    pub rule: ResolutionRule,
}

impl PlanLocation {
    fn in_graph(graph: &Graph, file: FileId, pos: Pos, rule: ResolutionRule) -> Self {
        Self { path: graph.file(file).path.clone(), pos, target: graph.catalog.target.clone(), rule }
    }

    /// Returns the location of a symbol's name in its declaration, or `None` if the repository does not declare it.
    fn of_declaration(graph: &Graph, symbol: &Symbol) -> Option<Self> {
        Some(Self::in_graph(graph, symbol.file?, symbol.decl?.pos, ResolutionRule::Static))
    }

    /// Returns an exact location that was found in the text of `file`, on the first target that compiles the file.
    pub fn in_source_file(source_set: &SourceSet, file: &SourceFile, pos: Pos) -> Self {
        Self {
            path: file.path.clone(),
            pos,
            target: source_set.first_target(file).clone(),
            rule: ResolutionRule::Static,
        }
    }

    /// Returns a site at this location, marked as needing an edit.
    pub fn into_site(self, group: StepGroup, reason: impl Into<String>) -> PlanSite {
        PlanSite {
            location: self,
            group,
            reason: reason.into(),
            needs_edit: true,
            start_line: None,
            error_code: ErrorCode::default(),
        }
    }

    /// Returns this location with the weaker of its own rule and `rule`.
    pub fn weakened_to(self, rule: ResolutionRule) -> Self {
        Self { rule: self.rule.weaker(rule), ..self }
    }

    /// Formats the location as `file:line`.
    pub fn file_and_line(&self) -> String {
        format!("{}:{}", self.path, self.pos.line)
    }

    /// Returns a key for comparing and sorting locations, whatever their targets and rules.
    pub fn path_and_pos(&self) -> (&str, Pos) {
        (&self.path, self.pos)
    }

    pub fn is_on_same_line(&self, other: &Self) -> bool {
        self.path == other.path && self.pos.line == other.pos.line
    }
}

/// A place that a refactoring edits, breaks or is blocked by. It becomes a step of the plan unless a more important
/// site is at the same place.
#[derive(Clone, Debug)]
pub struct PlanSite {
    pub location: PlanLocation,
    pub group: StepGroup,
    pub reason: String,
    /// If false, the place compiles again once the plan's other edits are made.
    pub needs_edit: bool,
    /// For an error in a call, the line of the called name. The error itself may be at an argument on a later line.
    pub start_line: Option<u32>,
    /// The code of the compile error that the site comes from, or 0.
    pub error_code: ErrorCode,
}

/// A place where the source spells a symbol's name.
pub struct WrittenReference {
    pub location: PlanLocation,
    pub role: RefRole,
    /// The enclosing declaration.
    pub owner: SymbolId,
}

/// The references to one symbol, on all platforms.
pub struct SymbolReferences {
    /// The references to the repository's own declaration.
    pub found: Vec<WrittenReference>,
    /// The number of further references, which go to a vendored or cached copy of the symbol's package.
    pub uses_of_copy: usize,
}

/// The project's graph, and partial graphs with the folders that matter on other platforms.
#[derive(Clone)]
pub struct PlatformGraphs<'g> {
    /// The project's graph comes first.
    graphs: Vec<&'g Graph>,
    declarations: &'g DeclarationIndex,
}

/// The index of a graph among the platforms', a file of it, and the index of a declaration in that file's outline.
type DeclarationPlace = (usize, FileId, usize);

/// The declarations that have each identifier which has been asked about, by their ids without pointer receivers. A
/// thousand types may have a method of one name.
#[derive(Default)]
pub struct DeclarationIndex(Mutex<FxHashMap<String, FxHashMap<SymbolId, Vec<DeclarationPlace>>>>);

/// Reports whether two ids name the same symbol, perhaps on different platforms. The ids of a method differ if one
/// platform declares it on `T` and another on `*T`.
fn is_same_symbol(a: &SymbolId, b: &SymbolId) -> bool {
    a == b || a.len().abs_diff(b.len()) == 1 && a.without_pointer() == b.without_pointer()
}

impl<'g> PlatformGraphs<'g> {
    /// `declarations` must be empty, or have been used with the same graphs.
    pub fn new(
        project_graph: &'g Graph,
        other_graphs: impl Iterator<Item = &'g Graph>,
        declarations: &'g DeclarationIndex,
    ) -> Self {
        Self { graphs: std::iter::once(project_graph).chain(other_graphs).collect(), declarations }
    }

    /// Returns the graphs, starting with the project's.
    pub fn iter(&self) -> impl Iterator<Item = &'g Graph> {
        self.graphs.iter().copied()
    }

    fn project_graph(&self) -> &'g Graph {
        self.graphs[0]
    }

    /// Reports whether `file` gets the package of `id` as a vendored or cached copy, which an edit does not affect.
    fn imports_copy(&self, graph: &Graph, file: FileId, id: &SymbolId) -> bool {
        let module_index = graph.package_of(file).and_then(|package| package.module);
        let module = module_index.and_then(|index| self.project_graph().catalog.modules.get(index as usize));
        module.is_some_and(|module| module.copied_packages.iter().any(|copy| **copy == *id.package()))
    }

    /// Returns the repository's symbols that are declared with `identifier`, in any package. A file that several graphs
    /// have is read from the first only.
    fn symbols_named(&self, identifier: &str) -> Result<Vec<(&'g Graph, Symbol<'g>)>> {
        self.places_named(identifier)?.into_iter().map(|place| self.symbol_at(place)).collect()
    }

    fn places_named(&self, identifier: &str) -> Result<Vec<DeclarationPlace>> {
        let (mut found, mut seen_paths) = (Vec::new(), FxHashSet::default());
        for (graph_index, graph) in self.iter().enumerate() {
            for file in graph.lookup([Posting::Declares(identifier)])? {
                if seen_paths.insert(&graph.file(file).path) {
                    let decls = graph.outline(file)?.decls.iter().enumerate();
                    let named = decls.filter(|(_, decl)| decl.identifier() == identifier);
                    found.extend(named.map(|(index, _)| (graph_index, file, index)));
                }
            }
        }
        Ok(found)
    }

    fn symbol_at(&self, (graph_index, file, index): DeclarationPlace) -> Result<(&'g Graph, Symbol<'g>)> {
        let graph = self.graphs[graph_index];
        Ok((graph, Symbol::declared(graph, file, &graph.outline(file)?.decls[index])))
    }

    /// Returns each platform's declaration of a symbol, such as one in `a_linux.go` and one in `a_windows.go`.
    fn platform_variants(&self, id: &SymbolId) -> Result<Vec<(&'g Graph, Symbol<'g>)>> {
        let mut known = self.declarations.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(id.identifier()) {
            let mut by_id: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for place in self.places_named(id.identifier())? {
                by_id.entry(self.symbol_at(place)?.1.id.without_pointer()).or_default().push(place);
            }
            known.insert(id.identifier().to_owned(), by_id);
        }
        let places = known[id.identifier()].get(&id.without_pointer()).into_iter().flatten();
        places.map(|&place| self.symbol_at(place)).collect()
    }

    /// Returns the locations of a symbol's declarations on all platforms.
    pub fn declarations(&self, id: &SymbolId) -> Result<Vec<PlanLocation>> {
        let variants = self.platform_variants(id)?;
        Ok(variants.iter().filter_map(|(graph, symbol)| PlanLocation::of_declaration(graph, symbol)).collect())
    }

    /// Returns the kind of a symbol's first declaration, or [`DeclKind::Unknown`] if no graph has one.
    pub fn kind_of(&self, id: &SymbolId) -> Result<DeclKind> {
        Ok(self.platform_variants(id)?.first().map_or(DeclKind::Unknown, |(_, symbol)| symbol.kind))
    }

    /// Reports whether the type that declares `member` embeds another type, which may have a member of the same name.
    pub fn may_shadow_promoted_member(&self, member: &SymbolId) -> Result<bool> {
        let Some(ty) = clashes::declaring_type(member) else { return Ok(false) };
        Ok(!self.embedded_types(&ty)?.is_empty())
    }

    /// Returns the fields and methods that a type declares on any platform.
    pub fn members(&self, ty: &SymbolId) -> Result<Vec<Symbol<'g>>> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        for &graph in &self.graphs {
            for member in Symbol::undeclared(ty.clone()).members(graph)? {
                if seen.insert(member.id.clone()) {
                    found.push(member);
                }
            }
        }
        Ok(found)
    }

    /// Returns the places where the source of any platform spells a symbol's name, once each.
    pub fn references(&self, id: &SymbolId) -> Result<SymbolReferences> {
        let mut variants: Vec<_> = self.platform_variants(id)?.into_iter().map(|(_, symbol)| symbol).collect();
        variants.sort_by(|a, b| a.id.cmp(&b.id));
        variants.dedup_by(|a, b| a.id == b.id);
        let mut references = SymbolReferences { found: Vec::new(), uses_of_copy: 0 };
        let mut seen = FxHashSet::default();
        for (graph_index, &graph) in self.graphs.iter().enumerate() {
            let is_proved_by_earlier_graph = |path: &str| {
                let mut earlier_graphs = self.graphs[..graph_index].iter();
                earlier_graphs.any(|earlier| earlier.files().any(|(_, file)| file.is_type_checked && file.path == path))
            };
            for symbol in &variants {
                for found in uses::references_to(graph, symbol, |reference| reference.role.is_spelled())? {
                    let (file, reference) = (found.file, found.reference);
                    let path = &graph.file(file).path;
                    // Ignore a guess about a file that the type checker has fully resolved on another platform.
                    if !reference.rule.is_exact() && is_proved_by_earlier_graph(path) {
                        continue;
                    }
                    if !seen.insert((path, reference.pos())) {
                        continue;
                    }
                    if self.imports_copy(graph, file, id) {
                        references.uses_of_copy += 1;
                    } else {
                        let location = PlanLocation::in_graph(graph, file, reference.pos(), reference.rule);
                        references.found.push(WrittenReference {
                            location,
                            role: reference.role,
                            owner: found.owner.id,
                        });
                    }
                }
            }
        }
        Ok(references)
    }

    /// Returns each graph that compiles the file at `path`, with the file's id in that graph.
    fn graphs_with_file(&self, path: &str) -> impl Iterator<Item = (&'g Graph, FileId)> {
        self.iter().filter_map(move |graph| {
            let (id, _) = graph.files().find(|(_, file)| file.path == path && file.role == FileRole::Source)?;
            Some((graph, id))
        })
    }

    /// Returns the types that `ty` embeds directly. For `type T U`, that includes `U`.
    fn embedded_types(&self, ty: &SymbolId) -> Result<Vec<SymbolId>> {
        let mut found = Vec::new();
        for (graph, symbol) in self.platform_variants(ty)? {
            let Some((file, decl)) = symbol.file.zip(symbol.decl) else { continue };
            let uses = graph.uses(file)?;
            for reference in &uses.refs {
                if (decl.first_line..=decl.last_line).contains(&reference.line)
                    && matches!(reference.role, RefRole::Embed | RefRole::ImpliedEmbed)
                    && Symbol::enclosing(graph, file, reference.pos())?.id == *ty
                {
                    found.push(uses[reference.target].clone());
                }
            }
            found.extend(uses::defined_from(graph, &symbol)?.map(|origin| origin.id));
        }
        Ok(found)
    }

    /// Returns the embedded fields of type `ty`, which take their name from it.
    pub fn fields_embedding(&self, ty: &SymbolId) -> Result<Vec<SymbolId>> {
        let mut embeddings = self.references(ty)?.found;
        embeddings.retain(|reference| reference.role == RefRole::Embed);
        let mut fields = Vec::new();
        for (graph, symbol) in self.symbols_named(ty.identifier())? {
            if let Some(declared_at) = PlanLocation::of_declaration(graph, &symbol)
                && embeddings.iter().any(|embedding| embedding.location.path_and_pos() == declared_at.path_and_pos())
            {
                fields.push(symbol.id);
            }
        }
        Ok(fields)
    }
}
