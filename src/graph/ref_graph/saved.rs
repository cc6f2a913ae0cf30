//! The form in which a reference graph is kept between commands. Loading it reads the files' outlines, and none of
//! their references, method sets or flows.

use std::borrow::Cow;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Edge, FileNodes, NodeId, RefGraph, RefNode};
use crate::graph::Symbol;
use crate::model::{FileId, Pos, SymbolId};
use crate::store::{self, Graph};

/// A [`RefGraph`] without what its stored graph already says.
#[derive(Serialize, Deserialize)]
pub struct SavedRefGraph<'a> {
    files: Vec<SavedFile<'a>>,
    /// The nodes in order, except those of the files' declarations.
    other_nodes: Vec<SavedNode>,
    edges: Cow<'a, [Edge]>,
    name_dispatch_nodes: Cow<'a, FxHashMap<SymbolId, NodeId>>,
}

/// As in [`FileNodes`].
#[derive(Serialize, Deserialize)]
struct SavedFile<'a> {
    file: FileId,
    first_decl: NodeId,
    literal_ranges: Cow<'a, [(Pos, Option<NodeId>)]>,
}

/// As in [`RefNode`].
#[derive(Serialize, Deserialize)]
enum SavedNode {
    Undeclared(SymbolId),
    Literal { declaration: NodeId, escapes: bool, is_only_made: bool, is_passed: bool },
    Dispatch,
}

impl SavedNode {
    fn of(node: &RefNode) -> Option<Self> {
        match *node {
            RefNode::Symbol(Symbol { decl: Some(_), .. }) => None,
            RefNode::Symbol(ref symbol) => Some(Self::Undeclared(symbol.id.clone())),
            RefNode::Literal { declaration, escapes, is_only_made, is_passed } => {
                Some(Self::Literal { declaration, escapes, is_only_made, is_passed })
            }
            RefNode::Dispatch => Some(Self::Dispatch),
        }
    }

    fn into_node<'g>(self) -> RefNode<'g> {
        match self {
            Self::Undeclared(id) => RefNode::Symbol(Symbol::undeclared(id)),
            Self::Literal { declaration, escapes, is_only_made, is_passed } => {
                RefNode::Literal { declaration, escapes, is_only_made, is_passed }
            }
            Self::Dispatch => RefNode::Dispatch,
        }
    }
}

impl<'a> SavedRefGraph<'a> {
    /// `refs` must be the graph of one repository.
    pub fn of(refs: &'a RefGraph) -> Self {
        let saved_file = |nodes: &'a FileNodes| SavedFile {
            file: nodes.file,
            first_decl: nodes.first_decl,
            literal_ranges: Cow::Borrowed(&nodes.literal_ranges),
        };
        Self {
            files: refs.files.iter().map(saved_file).collect(),
            other_nodes: refs.nodes.iter().filter_map(SavedNode::of).collect(),
            edges: Cow::Borrowed(&refs.edges),
            name_dispatch_nodes: Cow::Borrowed(&refs.name_dispatch_nodes),
        }
    }

    /// Returns the reference graph. `graph` must have the facts of the graph that it was built from.
    pub fn load(self, graph: &Graph) -> store::Result<RefGraph<'_>> {
        let _span = tracing::debug_span!("load_reference_graph").entered();
        let declared = |saved: &SavedFile| Ok(Symbol::in_file(graph, saved.file)?.collect());
        let declared: Vec<Vec<Symbol>> = self.files.par_iter().map(declared).collect::<store::Result<_>>()?;
        let node_count = self.other_nodes.len() + declared.iter().map(Vec::len).sum::<usize>();
        let (mut nodes, mut files) = (Vec::with_capacity(node_count), Vec::new());
        let mut other_nodes = self.other_nodes.into_iter().map(SavedNode::into_node);
        for (SavedFile { file, first_decl, literal_ranges }, symbols) in self.files.into_iter().zip(declared) {
            nodes.extend(other_nodes.by_ref().take(first_decl - nodes.len()));
            nodes.extend(symbols.into_iter().map(RefNode::Symbol));
            let (outline, literal_ranges) = (graph.outline(file)?, literal_ranges.into_owned());
            files.push(FileNodes { file, outline, first_decl, first_literal: nodes.len(), literal_ranges });
        }
        nodes.extend(other_nodes);
        let mut nodes_by_id = FxHashMap::with_capacity_and_hasher(node_count, Default::default());
        for (index, node) in nodes.iter().enumerate() {
            if let RefNode::Symbol(symbol) = node {
                nodes_by_id.entry(symbol.id.clone()).or_insert(index);
            }
        }
        Ok(RefGraph {
            graph,
            appended: Vec::new(),
            nodes,
            edges: self.edges.into_owned(),
            nodes_by_id,
            files,
            name_dispatch_nodes: self.name_dispatch_nodes.into_owned(),
            outgoing: OnceLock::new(),
            incoming: OnceLock::new(),
        })
    }
}
