//! Finds the calls and references that lead directly from one declaration to a symbol, with the evidence for each.

use super::Project;
use crate::dataflow::type_flow::{self, FlowQuestion, FlowStep};
use crate::graph::calls::CallFinder;
use crate::graph::dispatch::Evidence;
use crate::graph::paths::ChainSearch;
use crate::graph::{Result, Symbol, uses};
use crate::model::{FileId, FlowBasis, Pos, RefRole, ResolutionRule, SymbolId};

/// A call or a reference, at its place in the source.
pub struct DirectEdge<'g> {
    pub file: FileId,
    pub pos: Pos,
    /// How the edge was derived.
    pub rule: ResolutionRule,
    /// The interface method that is called or, for a callback, the dependency's symbol that is passed the value.
    pub via: Option<&'g SymbolId>,
    /// For a possible target of a dynamic call, why the target is possible.
    pub evidence: Option<Evidence>,
    /// For a target that flows, what it takes for it to get to the call.
    pub basis: Option<FlowBasis>,
    /// For a target that flows to a dynamic call, how its value gets there.
    pub steps: Vec<FlowStep>,
}

impl DirectEdge<'_> {
    fn new(file: FileId, pos: Pos, rule: ResolutionRule) -> Self {
        Self { file, pos, rule, via: None, evidence: None, basis: None, steps: Vec::new() }
    }
}

impl Project<'_> {
    /// Returns the calls of `to` in the declaration of `from`, and then that declaration's other references to `to`. If
    /// there are none, returns the best direct edge that only the whole call graph has, such as a callback.
    pub fn direct_edges(&self, from: &Symbol, to: &Symbol) -> Result<Vec<DirectEdge<'_>>> {
        let graph = self.graph();
        let mut edges = Vec::new();
        let mut questions = Vec::new();
        for call in CallFinder::with_flow(graph, Some(self)).calls_to(to)? {
            let (file, pos) = (call.file, call.call.pos());
            if Some(file) == from.file && Symbol::enclosing(graph, file, pos)?.id == from.id {
                if call.basis.is_some() {
                    let question = FlowQuestion { path: &graph.file(file).path, site: call.call.site, target: &to.id };
                    questions.push(question);
                }
                let edge = DirectEdge::new(file, pos, call.rule);
                edges.push(DirectEdge {
                    via: call.interface_method(),
                    evidence: call.evidence,
                    basis: call.basis,
                    ..edge
                });
            }
        }
        if !questions.is_empty() {
            let flowing = edges.iter_mut().filter(|edge| edge.basis.is_some());
            for (edge, steps) in flowing.zip(type_flow::explain(graph, &questions, self.cancel_token())?) {
                edge.steps = steps;
            }
        }
        let references =
            uses::references_to(graph, to, |reference| !matches!(reference.role, RefRole::Call | RefRole::Returned))?;
        for used in references.iter().filter(|used| used.owner.id == from.id) {
            edges.push(DirectEdge::new(used.file, used.reference.pos(), used.rule));
        }
        if edges.is_empty() {
            edges.extend(self.call_graph_edge(from, to)?);
        }
        Ok(edges)
    }

    /// Returns the best chain of one call from `from` to `to`, or `None` if there is none with a place in the source.
    fn call_graph_edge(&self, from: &Symbol, to: &Symbol) -> Result<Option<DirectEdge<'_>>> {
        let refs = self.call_graph()?;
        let stops = [from, to].map(|symbol| Vec::from_iter(refs.find(&symbol.id)));
        let other_symbols = refs.symbols().filter(|(_, symbol)| symbol.id != from.id && symbol.id != to.id);
        let avoided = other_symbols.map(|(node, _)| node).collect();
        let chains = ChainSearch::new(refs, avoided, false, self.cancel_token()).chains(&stops, 1)?;
        let Some([hop]) = chains.first().map(|chain| &chain.hops[..]) else { return Ok(None) };
        let edge = hop.edge;
        let Some((file, pos)) = edge.site else { return Ok(None) };
        Ok(Some(DirectEdge {
            via: refs.via_of(&edge),
            evidence: edge.evidence,
            basis: edge.basis,
            ..DirectEdge::new(file, pos, edge.rule)
        }))
    }
}
