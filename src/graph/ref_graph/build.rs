//! Builds a [`RefGraph`] from the declarations ([`Outline`]) and references ([`FileUses`]) stored for each source file.
//!
//! A first pass adds the nodes of every file, so that a second pass can add edges between files.

use std::borrow::Cow;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use super::{Certainty, Edge, EdgeKind, FileNodes, NodeId, RefGraph, RefNode, dynamic};
use crate::graph::calls::CallFinder;
use crate::graph::dispatch::{FlowSource, FlowView};
use crate::graph::{Result, Symbol, sees_only_copy};
use crate::model::{
    CancelToken, Closure, Decl, DeclKind, FileId, FileUses, Outline, Pos, RefRole, ResolutionRule, SymbolId, SymbolRef,
    beside,
};
use crate::store::Graph;

/// The node that a name in a file's string table refers to.
#[derive(Clone, Copy)]
struct ResolvedTarget {
    node: NodeId,
    /// The file sees the target's package only as a vendored or cached copy, which may differ from the repository's.
    is_through_copy: bool,
}

/// Classifies a use of a name. `enclosing` is the declaration that it is in, or `None` inside a function literal.
fn edge_kind(enclosing: Option<&Decl>, pos: Pos, role: RefRole) -> EdgeKind {
    if role == RefRole::Call {
        return EdgeKind::Call;
    }
    let Some(decl) = enclosing else { return EdgeKind::Reference };
    let is_in_signature = match decl.body {
        _ if decl.kind.is_type() => true,
        Some(body) => pos < body,
        // In `var x T = y`, reading `y` is part of the value and not of the type.
        None => role != RefRole::Read,
    };
    if is_in_signature { EdgeKind::Signature } else { EdgeKind::Reference }
}

impl<'g> RefGraph<'g> {
    /// Builds the graph of the names that each declaration uses. A call through an interface leads to the interface's
    /// method, and no further.
    pub fn of_references(graph: &'g Graph, cancel: CancelToken) -> Result<Self> {
        let _span = tracing::debug_span!("reference_graph").entered();
        let outlines = graph.read_parts(graph.source_files(), Graph::outline)?;
        let uses = graph.read_parts(graph.source_files(), Graph::uses)?;
        let declaration_count: usize = outlines.iter().map(|(_, outline)| outline.decls.len()).sum();
        let mut refs = Self {
            graph,
            appended: Vec::new(),
            // There is room for the nodes and edges that are added later, since growing copies them all.
            nodes: Vec::with_capacity(3 * declaration_count),
            edges: Vec::with_capacity(uses.iter().map(|(_, uses)| 2 * uses.refs.len()).sum()),
            nodes_by_id: FxHashMap::with_capacity_and_hasher(declaration_count, Default::default()),
            files: Vec::new(),
            name_dispatch_nodes: FxHashMap::default(),
            outgoing: OnceLock::new(),
            incoming: OnceLock::new(),
        };
        let mut files = Vec::new();
        for ((file, outline), &(_, uses)) in outlines.into_iter().zip(&uses) {
            files.push(refs.add_file_nodes(file, outline, uses));
        }
        for (file, &(_, uses)) in files.iter().zip(&uses) {
            cancel.check()?;
            refs.add_file_edges(file, uses);
        }
        refs.files = files;
        refs.add_name_dispatch_edges();
        Ok(refs)
    }

    /// Builds the call graph: the references, and edges to the possible targets of interface calls, calls of function
    /// values, and callbacks from dependencies.
    pub fn of_calls(graph: &'g Graph, flow: FlowView, cancel: CancelToken) -> Result<Self> {
        let _span = tracing::info_span!("call_graph").entered();
        let uses = graph.read_parts(graph.source_files(), Graph::uses)?;
        let (references, dispatch) =
            beside(|| Self::of_references(graph, cancel), || dynamic::resolve_calls(graph, &uses, cancel));
        let mut refs = references?;
        dynamic::add_edges(&mut refs, dispatch?, flow, cancel)?;
        Ok(refs)
    }

    /// Completes a call graph for `subjects`, the symbols that a query names, so that the graph has every edge that the
    /// `callers` command finds for those symbols. A borrowed graph is copied only if something is missing.
    ///
    /// Two things can be missing: the node of a symbol that has no declaration and no resolved reference, and the edges
    /// to a method of a dependency's type that the repository never converts to an interface.
    pub fn include_subjects(refs: &mut Cow<Self>, subjects: &[Symbol], flow: Option<&'g dyn FlowSource>) -> Result<()> {
        let mut calls = CallFinder::with_flow(refs.graph, flow);
        for subject in subjects {
            let node = match refs.find(&subject.id) {
                Some(node) => node,
                None => refs.to_mut().add_undeclared(subject),
            };
            if subject.file.is_some() || subject.kind != DeclKind::Method {
                continue;
            }
            let mut missing = Vec::new();
            for call in calls
                .calls_to(subject)?
                .into_iter()
                .filter(|call| call.rule == ResolutionRule::Interface && call.is_followed)
            {
                let targets = calls.targets_of_site(&call)?;
                let Some(from) = refs.node_at(call.file, call.call.pos()) else { continue };
                if targets.iter().all(|target| *target.id != subject.id) {
                    missing.push(Edge {
                        // The subject is one more target of the site.
                        certainty: Certainty::Weak.unless_wide(targets.len() + 1),
                        evidence: call.evidence,
                        basis: call.basis,
                        site: Some((call.file, call.call.pos())),
                        via: call.interface_method().and_then(|method| refs.find(method)),
                        ..Edge::new(from, node, EdgeKind::Call, ResolutionRule::Interface)
                    });
                }
            }
            if !missing.is_empty() {
                refs.to_mut().add_edges(missing);
            }
        }
        Ok(())
    }

    /// Adds a node for a symbol that has none. A field or method also becomes a possible target of the selectors of its
    /// name on values of unknown type.
    fn add_undeclared(&mut self, symbol: &Symbol) -> NodeId {
        let node = self.intern(&symbol.id);
        if symbol.kind.is_member()
            && let Some(&dispatch_node) = self.name_dispatch_nodes.get(symbol.id.identifier())
        {
            self.add_edges([Edge::new(dispatch_node, node, EdgeKind::Dispatch, ResolutionRule::SyntaxName)]);
        }
        node
    }

    /// Adds a node for each declaration and function literal of a file, and an `Encloses` edge to each literal.
    fn add_file_nodes(&mut self, file: FileId, outline: &'g Outline, uses: &'g FileUses) -> FileNodes<'g> {
        let first_decl = self.nodes.len();
        for symbol in outline.decls.iter().map(|decl| Symbol::declared(self.graph, file, decl)) {
            self.nodes_by_id.entry(symbol.id.clone()).or_insert(self.nodes.len());
            self.add_node(RefNode::Symbol(symbol));
        }
        let mut file_nodes =
            FileNodes { file, outline, first_decl, first_literal: self.nodes.len(), literal_ranges: Vec::new() };
        // Type flow follows no literal of a package that does not type-check.
        let is_read = self.graph.package_of(file).is_some_and(|package| package.problem.is_none())
            && self.graph.file(file).is_type_checked;
        let mut literals: Vec<(&Closure, NodeId)> = Vec::new();
        for literal in &uses.closures {
            let node = match file_nodes.declaration_at(literal.pos()) {
                Some(declaration) => RefNode::Literal {
                    declaration,
                    escapes: !literal.signature.is_empty(),
                    is_only_made: is_read && literal.is_only_made(),
                    is_passed: literal.passed == 1,
                },
                // A placeholder, so that the nodes stay parallel to `uses.closures`.
                None => RefNode::Dispatch,
            };
            literals.push((literal, self.add_node(node)));
        }
        literals.sort_by_key(|(literal, _)| literal.pos());

        // Sweep the literals in source order, with a stack of the end and the node of each literal that is still open.
        let mut open: Vec<(Pos, NodeId)> = Vec::new();
        let innermost = |open: &[(Pos, NodeId)]| open.last().map(|&(_, node)| node);
        for (literal, node) in literals {
            while let Some((end, _)) = open.pop_if(|(end, _)| *end <= literal.pos()) {
                file_nodes.literal_ranges.push((end, innermost(&open)));
            }
            if let Some(enclosing) = file_nodes.node_at(literal.pos()) {
                self.edges.push(Edge::new(enclosing, node, EdgeKind::Encloses, ResolutionRule::Static));
            }
            file_nodes.literal_ranges.push((literal.pos(), Some(node)));
            open.push((literal.end(), node));
        }
        while let Some((end, _)) = open.pop() {
            file_nodes.literal_ranges.push((end, innermost(&open)));
        }
        file_nodes
    }

    /// Adds the edges for the references of a file, and for its interface calls that are proved to have one target.
    fn add_file_edges(&mut self, file_nodes: &FileNodes<'g>, uses: &FileUses) {
        let first_edge = self.edges.len();
        // Both lists are parallel to `uses.strings`. Remembering the last edge to each target drops most duplicates
        // cheaply.
        let mut resolved: Vec<Option<ResolvedTarget>> = vec![None; uses.strings.len()];
        let mut last_edge_to = vec![None; uses.strings.len()];
        let references = uses.refs.iter().map(|row| (row.pos(), row.target, row.role, row.rule));
        let devirtualized = uses
            .calls
            .iter()
            .filter(|call| !call.devirtualized.is_empty())
            .map(|call| (call.pos(), call.devirtualized, RefRole::Call, ResolutionRule::Devirtualized));
        for (pos, SymbolRef(string_index), role, rule) in references.chain(devirtualized) {
            let Some(from) = file_nodes.node_at(pos) else { continue };
            let id = &uses[SymbolRef(string_index)];
            let target = *resolved[string_index as usize].get_or_insert_with(|| match rule {
                ResolutionRule::SyntaxName => {
                    ResolvedTarget { node: self.name_dispatch_node(id), is_through_copy: false }
                }
                _ => ResolvedTarget {
                    node: self.intern(id),
                    is_through_copy: sees_only_copy(self.graph, file_nodes.file, id),
                },
            });
            let kind = edge_kind(self.symbol(from).and_then(|symbol| symbol.decl), pos, role);
            let previous = last_edge_to[string_index as usize].replace((from, kind, rule));
            if previous != Some((from, kind, rule)) {
                let rule = if target.is_through_copy && rule.is_exact() { ResolutionRule::Reference } else { rule };
                self.edges
                    .push(Edge { site: Some((file_nodes.file, pos)), ..Edge::new(from, target.node, kind, rule) });
            }
        }
        self.copy_shared_edges(file_nodes, first_edge);
    }

    /// Gives each declaration that shares its type or value with another, as `b` does with `a` in `var a, b = f()`, a
    /// copy of the other's edges. The edges of the file start at index `first_edge`.
    fn copy_shared_edges(&mut self, file_nodes: &FileNodes<'g>, first_edge: usize) {
        let mut edges_by_owner: FxHashMap<NodeId, Vec<Edge>> = FxHashMap::default();
        for (index, decl) in file_nodes.outline.decls.iter().enumerate() {
            let Some(owner_index) = decl.shares_value_with else { continue };
            let owner = file_nodes.first_decl + owner_index as usize;
            let edges = edges_by_owner.entry(owner).or_insert_with(|| {
                self.edges[first_edge..].iter().filter(|edge| edge.from == owner).copied().collect()
            });
            self.edges.extend(edges.iter().map(|edge| Edge { from: file_nodes.first_decl + index, ..*edge }));
        }
    }

    /// Returns the dispatch node for the selectors of `name` on values of unknown type, and adds it on first use.
    fn name_dispatch_node(&mut self, name: &SymbolId) -> NodeId {
        *self.name_dispatch_nodes.entry(name.clone()).or_insert_with(|| {
            self.nodes.push(RefNode::Dispatch);
            self.nodes.len() - 1
        })
    }

    /// Adds an edge from the dispatch node of each name to every field and method of that name.
    fn add_name_dispatch_edges(&mut self) {
        if self.name_dispatch_nodes.is_empty() {
            return;
        }
        let mut members_by_node: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
        for (node, symbol) in self.symbols().filter(|(_, symbol)| symbol.kind.is_member()) {
            if let Some(&dispatch_node) = self.name_dispatch_nodes.get(symbol.id.identifier()) {
                members_by_node.entry(dispatch_node).or_default().push(node);
            }
        }
        for (dispatch_node, members) in members_by_node {
            for &member in &members {
                self.edges.push(Edge {
                    certainty: Certainty::Weak.unless_wide(members.len()),
                    ..Edge::new(dispatch_node, member, EdgeKind::Dispatch, ResolutionRule::SyntaxName)
                });
            }
        }
    }
}
