//! The reference graph: every declaration and function literal is a node, and an edge leads from each to the symbols
//! that it names. The graph is built in memory from the stored [`Graph`], for the queries that follow more than one
//! edge.
//!
//! A function literal is a node of its own, with an edge from the code around it. A dynamic call that reaches the
//! literal thus reaches only its body. Reaching the rest of the enclosing declaration would invent paths.
//!
//! Dynamic call sites that have the same targets share one dispatch node, which has an edge to each target. So n sites
//! with m targets take n + m edges, and not n * m.

mod adjacency; // the edges of each node, as an index
mod build; // adds the nodes, and the edges for the names that each node uses
mod callbacks; // adds the edges for what dependencies may call back
mod dynamic; // adds the edges for dynamic calls, which make it a call graph
mod flow_nodes; // the node of each value that type flow finds
mod saved; // the form in which a graph is kept between commands

use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::adjacency::Adjacency;
use super::Symbol;
use super::dispatch::{Evidence, WIDE_SITE_THRESHOLD};
use crate::model::{DeclKind, FileId, FileUses, FlowBasis, Outline, Pos, ResolutionRule, SymbolId};
use crate::store::{self, Graph};

pub use self::flow_nodes::FlowNodes;
pub use self::saved::SavedRefGraph;

/// The index of a node in a [`RefGraph`].
pub type NodeId = usize;

/// A node of the reference graph.
#[derive(Clone)]
pub enum RefNode<'g> {
    /// A declaration of the repository, or a dependency's symbol that the repository refers to.
    Symbol(Symbol<'g>),
    /// A function literal.
    Literal {
        /// The enclosing declaration, under whose name the literal appears in results.
        declaration: NodeId,
        /// The literal's value can leave the enclosing declaration.
        escapes: bool,
        /// The code around the literal is known not to call it, except by a dynamic call.
        is_only_made: bool,
        /// The literal is an argument of a call.
        is_passed: bool,
    },
    /// A synthetic node that has an edge to each of a set of possible targets.
    Dispatch,
}

/// How certain an edge is, from the most certain to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Certainty {
    /// The type checker proved the edge.
    Exact,
    /// Not proved, but supported by a traced value or by name resolution.
    Likely,
    /// A method set, a signature or a name matches, and a value gets there through unread code at best.
    Weak,
    /// The edge is little more than a guess: it leads to one of more than [`WIDE_SITE_THRESHOLD`] possible targets, or
    /// to all the methods that a dependency could call on a value that it is passed.
    Wide,
}

impl Certainty {
    /// Returns `Wide` if a site with this many possible targets is wide, and otherwise `self`.
    fn unless_wide(self, target_count: usize) -> Self {
        if target_count > WIDE_SITE_THRESHOLD { Self::Wide } else { self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EdgeKind {
    /// A call, or a possible callback from a dependency that is passed a value.
    Call,
    /// A use of a name that is neither a call nor part of a signature. `reach` and `bodiless` also give this kind to
    /// the edges that they add, such as from a type to its methods.
    Reference,
    /// A reference that is part of the declaration's type.
    Signature,
    /// To a function literal from the code around it.
    Encloses,
    /// From a dispatch node to one of its targets.
    Dispatch,
}

/// A directed edge from a piece of code to something that it calls, names or contains.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub kind: EdgeKind,
    /// How the edge was derived.
    pub rule: ResolutionRule,
    pub certainty: Certainty,
    /// For an edge to a possible target of a dynamic call, why the target is possible.
    pub evidence: Option<Evidence>,
    /// For an edge to a target that flows to a dynamic call or to a dependency, what it takes for it to get there.
    pub basis: Option<FlowBasis>,
    /// The position of the call or reference. `None` for an edge that has no place in the source.
    pub site: Option<(FileId, Pos)>,
    /// The interface method that is called or, for a callback, the dependency's symbol that is passed the value.
    pub via: Option<NodeId>,
}

impl Edge {
    /// Returns how many steps the edge adds to a path: 0 for entering a literal or leaving a dispatch node, otherwise
    /// 1.
    pub fn length(&self) -> u32 {
        match self.kind {
            EdgeKind::Encloses | EdgeKind::Dispatch => 0,
            EdgeKind::Call | EdgeKind::Reference | EdgeKind::Signature => 1,
        }
    }

    /// Reports whether the edge leads to one of many targets, and no value is traced along it.
    pub fn is_guess(&self) -> bool {
        self.certainty == Certainty::Wide && self.basis != Some(FlowBasis::Traced)
    }

    /// Returns an edge with no site. It is `Exact` if `rule` is exact, and otherwise `Likely`.
    pub fn new(from: NodeId, to: NodeId, kind: EdgeKind, rule: ResolutionRule) -> Self {
        Self {
            from,
            to,
            kind,
            rule,
            certainty: if rule.is_exact() { Certainty::Exact } else { Certainty::Likely },
            evidence: None,
            basis: None,
            site: None,
            via: None,
        }
    }
}

/// The reference graph of one repository, or of several after [`Self::append`].
#[derive(Clone)]
pub struct RefGraph<'g> {
    /// The stored graph that this graph was built from.
    pub graph: &'g Graph,
    /// For each reference graph that was appended, its first node and its stored graph.
    appended: Vec<(NodeId, &'g Graph)>,
    nodes: Vec<RefNode<'g>>,
    edges: Vec<Edge>,
    nodes_by_id: FxHashMap<SymbolId, NodeId>,
    /// Sorted by file id.
    files: Vec<FileNodes<'g>>,
    /// For each name `f` in a selector `x.f` where the type of `x` is unknown, a dispatch node that leads to every
    /// field and method of that name.
    name_dispatch_nodes: FxHashMap<SymbolId, NodeId>,
    /// Both adjacency indexes are built on first use, and dropped by each public method that changes the nodes or the
    /// edges.
    outgoing: OnceLock<Adjacency>,
    incoming: OnceLock<Adjacency>,
}

/// The nodes of one source file, which can be looked up by position.
#[derive(Clone)]
pub struct FileNodes<'g> {
    pub file: FileId,
    outline: &'g Outline,
    /// The node of `outline.decls[i]` is `first_decl + i`.
    first_decl: NodeId,
    /// The node of `uses.closures[i]` is `first_literal + i`.
    pub first_literal: NodeId,
    /// Sorted by position. Each entry gives the innermost function literal, if any, from its position to the next
    /// entry.
    literal_ranges: Vec<(Pos, Option<NodeId>)>,
}

impl FileNodes<'_> {
    fn declaration_at(&self, pos: Pos) -> Option<NodeId> {
        self.outline.owner_at(pos).map(|owner| self.first_decl + owner as usize)
    }

    /// Returns the innermost function literal or declaration around a position.
    pub fn node_at(&self, pos: Pos) -> Option<NodeId> {
        let started = self.literal_ranges.partition_point(|&(start, _)| start <= pos);
        match self.literal_ranges[..started].last() {
            Some(&(_, Some(literal))) => Some(literal),
            _ => self.declaration_at(pos),
        }
    }
}

impl<'g> RefGraph<'g> {
    /// Adds the nodes and edges of `other` after those of `self`, with no edge between the two parts. Lookups by symbol
    /// id or by position do not find the appended nodes.
    pub fn append(mut self, other: Self) -> Self {
        self.drop_adjacency();
        let first = self.nodes.len();
        self.appended.push((first, other.graph));
        self.nodes.extend(other.nodes.into_iter().map(|node| match node {
            RefNode::Literal { declaration, escapes, is_only_made, is_passed } => {
                RefNode::Literal { declaration: first + declaration, escapes, is_only_made, is_passed }
            }
            node => node,
        }));
        self.edges.extend(other.edges.into_iter().map(|edge| Edge {
            from: first + edge.from,
            to: first + edge.to,
            via: edge.via.map(|via| first + via),
            ..edge
        }));
        self
    }

    /// Returns the stored graph that a node came from. The file ids of the node and of its outgoing edges belong to it.
    pub fn stored_graph_of(&self, node: NodeId) -> &'g Graph {
        let started = self.appended.partition_point(|(first, _)| *first <= node);
        self.appended[..started].last().map_or(self.graph, |&(_, graph)| graph)
    }

    pub fn add_node(&mut self, node: RefNode<'g>) -> NodeId {
        self.drop_adjacency();
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// Returns the node of a symbol, and adds one if it is missing, as it is at the first use of a dependency's symbol.
    fn intern(&mut self, id: &SymbolId) -> NodeId {
        self.find(id).unwrap_or_else(|| {
            self.nodes_by_id.insert(id.clone(), self.nodes.len());
            self.add_node(RefNode::Symbol(Symbol::undeclared(id.clone())))
        })
    }

    pub fn find(&self, id: &SymbolId) -> Option<NodeId> {
        self.nodes_by_id.get(id).copied()
    }

    /// Returns the nodes of each source file, sorted by file id.
    pub fn files(&self) -> &[FileNodes<'g>] {
        &self.files
    }

    /// Returns [`Self::files`], each with its references and calls.
    pub fn files_with_uses(&self) -> store::Result<Vec<(&FileNodes<'g>, &'g FileUses)>> {
        let uses = self.graph.read_parts(self.files.iter().map(|nodes| nodes.file).collect(), Graph::uses)?;
        Ok(self.files.iter().zip(uses.into_iter().map(|(_, uses)| uses)).collect())
    }

    /// Returns the id of an edge's [`Edge::via`].
    pub fn via_of(&self, edge: &Edge) -> Option<&SymbolId> {
        Some(&self.symbol(edge.via?)?.id)
    }

    /// Returns the innermost declaration or function literal around a position.
    pub fn node_at(&self, file: FileId, pos: Pos) -> Option<NodeId> {
        let index = self.files.binary_search_by_key(&file, |file_nodes| file_nodes.file).ok()?;
        self.files[index].node_at(pos)
    }

    /// Returns a node's symbol, or `None` for a function literal or a dispatch node.
    pub fn symbol(&self, node: NodeId) -> Option<&Symbol<'g>> {
        if let RefNode::Symbol(symbol) = &self.nodes[node] { Some(symbol) } else { None }
    }

    /// Returns a node's symbol or, for a function literal, the enclosing declaration. Returns `None` for a dispatch
    /// node.
    pub fn enclosing_symbol(&self, node: NodeId) -> Option<&Symbol<'g>> {
        self.symbol(self.enclosing_declaration(node))
    }

    /// Returns the enclosing declaration of a function literal. Returns any other node unchanged.
    pub fn enclosing_declaration(&self, node: NodeId) -> NodeId {
        if let RefNode::Literal { declaration, .. } = self.nodes[node] { declaration } else { node }
    }

    pub fn symbols(&self) -> impl Iterator<Item = (NodeId, &Symbol<'g>)> {
        (0..self.nodes.len()).filter_map(|node| Some((node, self.symbol(node)?)))
    }

    /// Returns the declared methods of each of the repository's types, keyed by the type's node.
    pub fn methods_by_type(&self) -> FxHashMap<NodeId, Vec<NodeId>> {
        let mut methods: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (node, symbol) in self.symbols() {
            if symbol.kind == DeclKind::Method
                && symbol.file.is_some()
                && let Some(receiver) = symbol.id.receiver()
                && let Some(receiver_node) = self.find(&receiver)
            {
                methods.entry(receiver_node).or_default().push(node);
            }
        }
        methods
    }

    /// Returns the types that are converted to an interface anywhere in the repository. A type may be repeated.
    pub fn converted_types(&self) -> store::Result<impl Iterator<Item = NodeId>> {
        let files = self.files_with_uses()?.into_iter();
        Ok(files.flat_map(|(_, uses)| uses.conversions.iter().filter_map(|row| self.find(&uses[row.ty]))))
    }

    /// Reports whether the code at an edge's source may run the code at its target. Making a function literal, or taking
    /// a function as a value, does not.
    pub fn may_run_target(&self, edge: &Edge) -> bool {
        match edge.kind {
            EdgeKind::Call | EdgeKind::Dispatch => true,
            EdgeKind::Encloses => !matches!(self.nodes[edge.to], RefNode::Literal { is_only_made: true, .. }),
            EdgeKind::Reference | EdgeKind::Signature => false,
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn node(&self, node: NodeId) -> &RefNode<'g> {
        &self.nodes[node]
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn edges_mut(&mut self) -> &mut [Edge] {
        self.drop_adjacency();
        &mut self.edges
    }

    pub fn add_edges(&mut self, edges: impl IntoIterator<Item = Edge>) {
        self.drop_adjacency();
        self.edges.extend(edges);
    }

    fn drop_adjacency(&mut self) {
        self.outgoing.take();
        self.incoming.take();
    }

    /// Returns the indexes, into [`Self::edges`], of the edges that leave a node.
    pub fn edge_indexes_from(&self, node: NodeId) -> impl Iterator<Item = usize> {
        self.outgoing.get_or_init(|| Adjacency::new(self.nodes.len(), &self.edges, |edge| edge.from)).edge_indexes(node)
    }

    pub fn edges_from(&self, node: NodeId) -> impl Iterator<Item = &Edge> {
        self.edge_indexes_from(node).map(|index| &self.edges[index])
    }

    pub fn edges_to(&self, node: NodeId) -> impl Iterator<Item = &Edge> {
        let incoming = self.incoming.get_or_init(|| Adjacency::new(self.nodes.len(), &self.edges, |edge| edge.to));
        incoming.edge_indexes(node).map(|index| &self.edges[index])
    }
}
