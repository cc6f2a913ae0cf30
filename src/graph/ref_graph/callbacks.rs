//! Adds the call graph's edges for the code that a dependency may call back, if its bodies are not in the graph.
//!
//! An edge starts where a value is handed to the dependency. The dependency is assumed to call every function that
//! flows there. For a value of one of the repository's types, it is assumed to call the methods of the interface that it
//! takes the value as and, as a guess, every exported method of that type and of the repository's types inside it.

use rustc_hash::FxHashMap;

use super::adjacency::Adjacency;
use super::{Certainty, Edge, EdgeKind, FileNodes, FlowNodes, NodeId, RefGraph, RefNode};
use crate::graph::Result;
use crate::graph::dispatch::FlowView;
use crate::model::{
    FileUses, FlowBasis, FlowValue, MethodSet, Pos, ResolutionRule, SiteRef, SymbolId, ValueSet, is_exported,
};

pub struct CallbackLinker<'a, 'g> {
    refs: &'a mut RefGraph<'g>,
    flow: FlowView<'a>,
    flow_nodes: &'a FlowNodes,
    /// The method sets of the repository's types, by type id.
    method_sets: FxHashMap<&'g SymbolId, &'g MethodSet>,
    /// The node that the sites share which hand over the same values as the same interface.
    dispatch_nodes: FxHashMap<(ValueSet, Option<&'g MethodSet>), NodeId>,
    /// For each type whose values reach a dependency, a dispatch node for the methods that the dependency could call.
    method_nodes: FxHashMap<NodeId, NodeId>,
}

/// A place where a dependency gets values.
struct Handoff<'g> {
    pos: Pos,
    site: SiteRef,
    /// The dependency's function, field or variable, or the interface method whose call runs the dependency's code.
    /// `None` for the call of a function value.
    recipient: Option<&'g SymbolId>,
    /// The interface as which the dependency takes the values.
    interface: Option<&'g MethodSet>,
}

impl<'a, 'g> CallbackLinker<'a, 'g> {
    pub fn new(
        refs: &'a mut RefGraph<'g>,
        flow: FlowView<'a>,
        flow_nodes: &'a FlowNodes,
        files: &[(&FileNodes<'g>, &'g FileUses)],
    ) -> Result<Self> {
        let mut method_sets = FxHashMap::default();
        for (file_nodes, _) in files {
            method_sets.extend(refs.graph.types(file_nodes.file)?.sets.iter().map(|set| (&set.id, set)));
        }
        let (dispatch_nodes, method_nodes) = Default::default();
        Ok(Self { refs, flow, flow_nodes, method_sets, dispatch_nodes, method_nodes })
    }

    /// Adds the edges of the files. For example, `sort.Sort(x)` gets edges to `Len`, `Less` and `Swap` of `x`.
    pub fn link(mut self, files: &[(&FileNodes<'g>, &'g FileUses)]) {
        let graph = self.refs.graph;
        let is_unread =
            |id: &SymbolId| graph.find_package(id.package()).is_some_and(|package| !graph.has_sources(package));
        // A dynamic call may run a dependency's code, as for the function inside an `http.HandlerFunc`.
        let has_unread_targets = graph.find_package("runtime").is_none_or(|package| !graph.has_sources(package));
        for &(file_nodes, uses) in files {
            for row in uses.external_args.iter().filter(|row| is_unread(&uses[row.recipient])) {
                let (recipient, interface) = (Some(&uses[row.recipient]), uses.shape(row.shape));
                self.link_handoff(file_nodes, Handoff { pos: row.pos(), site: row.site, recipient, interface });
            }
            for call in uses.calls.iter().filter(|call| has_unread_targets && call.site != SiteRef::default()) {
                let recipient = uses.shape(call.shape).map(|_| &uses[call.target]);
                let handoff = Handoff { pos: call.pos(), site: call.site, recipient, interface: None };
                self.link_handoff(file_nodes, handoff);
            }
        }
        self.link_method_nodes();
    }

    fn link_handoff(&mut self, file_nodes: &FileNodes<'g>, Handoff { pos, site, recipient, interface }: Handoff<'g>) {
        let Some(site) = self.flow.site(self.refs.graph, file_nodes.file, site) else { return };
        let values = site.solved.callbacks;
        if values != ValueSet::default()
            && let Some(from) = file_nodes.node_at(pos)
        {
            let edge = Edge::new(from, self.dispatch_node(values, interface), EdgeKind::Call, ResolutionRule::Callback);
            let via = recipient.map(|id| self.refs.intern(id));
            self.refs.edges.push(Edge { site: Some((file_nodes.file, pos)), via, ..edge });
        }
    }

    /// Returns the node with an edge to each callback of some values, and adds it on first use.
    fn dispatch_node(&mut self, values: ValueSet, interface: Option<&'g MethodSet>) -> NodeId {
        if let Some(&known) = self.dispatch_nodes.get(&(values, interface)) {
            return known;
        }
        let node = self.refs.add_node(RefNode::Dispatch);
        self.dispatch_nodes.insert((values, interface), node);
        let edge_to = |to| Edge::new(node, to, EdgeKind::Dispatch, ResolutionRule::Callback);
        let count = self.flow.values_in(values).count();
        let traced_count = self.flow.values_in(values).filter(|&(_, basis)| basis == FlowBasis::Traced).count();
        for (value, basis) in self.flow.values_in(values) {
            let Some(value_node) = self.flow_nodes.of(self.refs, value) else { continue };
            let mut targets = vec![value_node];
            if let FlowValue::Type(id) = value {
                let Some(method_set) = self.method_sets.get(id).copied() else { continue };
                let all_methods = self.method_node(value_node);
                self.refs.edges.push(Edge { certainty: Certainty::Wide, ..edge_to(all_methods) });
                let required = interface.into_iter().flat_map(|interface| &interface.methods);
                targets =
                    required.filter_map(|method| self.refs.find(&method_set.method(&method.key)?.declared)).collect();
            }
            let certainty = match basis {
                FlowBasis::Traced => Certainty::Likely.unless_wide(traced_count),
                _ => Certainty::Weak.unless_wide(count),
            };
            self.refs.edges.extend(targets.into_iter().map(|to| Edge { certainty, basis: Some(basis), ..edge_to(to) }));
        }
        node
    }

    /// Returns the dispatch node for callbacks on values of a type, and adds it on first use.
    fn method_node(&mut self, ty: NodeId) -> NodeId {
        *self.method_nodes.entry(ty).or_insert_with(|| self.refs.add_node(RefNode::Dispatch))
    }

    /// Links the node of each type to the type's exported methods, and to the nodes of the types that its declaration
    /// names. A dependency may assert a value to any interface, or reflect on its fields and elements.
    fn link_method_nodes(&mut self) {
        // The edges added here all start at dispatch nodes, so this index stays valid for the nodes of types.
        let outgoing = Adjacency::new(self.refs.nodes.len(), &self.refs.edges, |edge| edge.from);
        let methods = self.refs.methods_by_type();
        let mut pending: Vec<_> = self.method_nodes.keys().copied().collect();
        pending.sort_unstable();
        while let Some(ty) = pending.pop() {
            let refs = &*self.refs;
            let has_exported_name =
                |&node: &NodeId| refs.symbol(node).is_some_and(|symbol| is_exported(symbol.id.identifier()));
            let is_repository_type =
                |&node: &NodeId| refs.symbol(node).is_some_and(|symbol| symbol.kind.is_type() && symbol.file.is_some());
            let mut targets: Vec<_> =
                methods.get(&ty).into_iter().flatten().copied().filter(has_exported_name).collect();
            let inner_types: Vec<_> =
                outgoing.edge_indexes(ty).map(|index| refs.edges[index].to).filter(is_repository_type).collect();
            for inner in inner_types {
                if !self.method_nodes.contains_key(&inner) {
                    pending.push(inner);
                }
                targets.push(self.method_node(inner));
            }
            let from = self.method_nodes[&ty];
            self.refs.edges.extend(
                targets.into_iter().map(|to| Edge::new(from, to, EdgeKind::Dispatch, ResolutionRule::Callback)),
            );
        }
    }
}
