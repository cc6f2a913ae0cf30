//! Puts a condition on each edge of the reach graph that only makes a function available: taking it as a value, writing
//! a literal that is not called on the spot, or naming the type of a method. Such an edge counts only for a test that
//! also reaches a dynamic call to which the function flows.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Result;
use super::conditional_reach::{Condition, Conditions};
use super::ref_graph::{Edge, EdgeKind, FlowNodes, NodeId, RefGraph, RefNode};
use crate::model::{DeclKind, FlowBasis, Precision, SymbolId, TypeFlow, ValueSet};

/// The conditions under which the functions of one reach graph are called dynamically.
pub struct CallConditions<'a, 'g> {
    pub conditions: Conditions<'a, 'g>,
    solution: &'a TypeFlow,
    nodes: FlowNodes,
    /// For each function or literal, that a test reaches a call to which it flows.
    is_called: FxHashMap<NodeId, Condition>,
    /// The functions and literals that flow to a site which has no call in the reach graph, such as a wrapper's.
    called_implicitly: FxHashSet<NodeId>,
}

impl<'a, 'g> CallConditions<'a, 'g> {
    /// Reports whether type flow has seen every call. If not, no edge may get one of these conditions.
    pub fn apply_to(refs: &RefGraph) -> bool {
        refs.graph.catalog.precision == Precision::Precise
    }

    /// Returns the conditions, which no edge requires yet. `is_met` says whether a call counts for a function that
    /// flows to it on some basis.
    pub fn new(
        conditions: Conditions<'a, 'g>,
        solution: &'a TypeFlow,
        is_met: impl Fn(NodeId, FlowBasis) -> bool,
    ) -> Result<Self> {
        let refs = conditions.refs;
        let nodes = FlowNodes::new(refs, solution);
        let mut this =
            Self { conditions, solution, nodes, is_called: Default::default(), called_implicitly: Default::default() };
        // Calls with the same targets share a condition.
        let mut by_targets: FxHashMap<ValueSet, Condition> = FxHashMap::default();
        let mut implicit_targets = FxHashSet::default();
        for (file, uses) in refs.files_with_uses()? {
            let Some(sites) = solution.sites_in(&refs.graph.file(file.file).path) else { continue };
            let mut has_call = vec![false; sites.len()];
            for call in &uses.calls {
                if let Some(index) = call.site.index().filter(|&index| index < sites.len())
                    && let Some(node) = file.node_at(call.pos())
                {
                    has_call[index] = true;
                    let condition = *by_targets.entry(sites[index].targets).or_insert_with(|| this.conditions.add());
                    this.conditions.meet_at(node, condition);
                }
            }
            implicit_targets
                .extend(sites.iter().zip(has_call).filter(|(_, has_call)| !has_call).map(|(site, _)| site.targets));
        }
        for (targets, reaches_call) in by_targets {
            for (function, _) in this.functions_in(targets).into_iter().filter(|&(node, basis)| is_met(node, basis)) {
                let is_called = this.is_called(function);
                this.conditions.imply(reaches_call, is_called);
            }
        }
        let implicit = implicit_targets.into_iter().flat_map(|targets| this.functions_in(targets));
        this.called_implicitly = implicit.map(|(function, _)| function).collect();
        Ok(this)
    }

    /// Returns the nodes of a set's values. Those that only a client passes are left out, since no client is in a test.
    pub fn functions_in(&self, set: ValueSet) -> Vec<(NodeId, FlowBasis)> {
        functions_in(self.conditions.refs, self.solution, &self.nodes, set)
    }

    /// Returns the condition that a test may call a function dynamically.
    pub fn is_called(&mut self, function: NodeId) -> Condition {
        *self.is_called.entry(function).or_insert_with(|| self.conditions.add())
    }

    /// Returns what dependencies are handed in the graph's files, each with the symbol that takes it.
    pub fn handoffs(&self) -> Result<FxHashSet<(&'g SymbolId, ValueSet)>> {
        let (refs, mut handoffs) = (self.conditions.refs, FxHashSet::default());
        for (file, uses) in refs.files_with_uses()? {
            let path = &refs.graph.file(file.file).path;
            for row in &uses.external_args {
                handoffs.extend(self.solution.site(path, row.site).map(|site| (&uses[row.recipient], site.callbacks)));
            }
        }
        Ok(handoffs)
    }

    /// Puts its condition on each edge that only makes a function available, unless `is_exempt` accepts the edge.
    pub fn require_calls(mut self, is_exempt: impl Fn(&Edge) -> bool) -> Conditions<'a, 'g> {
        let refs = self.conditions.refs;
        for (index, edge) in refs.edges().iter().enumerate() {
            if only_makes_available(refs, edge) && !self.called_implicitly.contains(&edge.to) && !is_exempt(edge) {
                let is_called = self.is_called(edge.to);
                self.conditions.require(index, is_called);
            }
        }
        self.conditions
    }
}

/// Returns the nodes of a set's values, except those that only a client passes.
pub fn functions_in(
    refs: &RefGraph,
    solution: &TypeFlow,
    nodes: &FlowNodes,
    set: ValueSet,
) -> Vec<(NodeId, FlowBasis)> {
    let values = solution.values_up_to(set, FlowBasis::Unread);
    values.filter_map(|(value, basis)| Some((nodes.of(refs, value)?, basis))).collect()
}

/// Reports whether an edge leads from a type to one of its methods.
pub fn leads_to_method_of_type(refs: &RefGraph, edge: &Edge) -> bool {
    edge.site.is_none() && refs.symbol(edge.from).is_some_and(|symbol| symbol.kind.is_type())
}

fn only_makes_available(refs: &RefGraph, edge: &Edge) -> bool {
    match (edge.kind, refs.node(edge.to)) {
        (EdgeKind::Encloses, RefNode::Literal { is_only_made, .. }) => *is_only_made,
        (EdgeKind::Reference | EdgeKind::Signature, RefNode::Symbol(function)) => {
            // The other edges without a site stand for calls from assembly.
            matches!(function.kind, DeclKind::Function | DeclKind::Method)
                && function.file.is_some()
                && (edge.site.is_some() || leads_to_method_of_type(refs, edge))
        }
        _ => false,
    }
}
