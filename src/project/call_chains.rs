//! Finds chains of calls between a project's symbols, within the limits that a query sets. [`ChainSearch`] does the
//! search itself.
//!
//! If there is no chain, the result lists the blind spots: the places that the analysis could not see, where a chain
//! may still exist.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::Project;
use crate::graph::paths::{CallChain, ChainSearch};
use crate::graph::ref_graph::{NodeId, RefGraph};
use crate::graph::{Result, Symbol, blind};
use crate::model::{BlindSpot, PackageIndex, SymbolId};

/// The symbols that one argument names. A chain visits the stop if it visits any of them.
pub struct ChainStop {
    /// Empty for a dependency whose API is not known. The stop then covers the used symbols of the package `name`.
    pub ids: Vec<SymbolId>,
    /// The name of the symbol, file or package.
    pub name: String,
}

impl ChainStop {
    fn nodes(&self, refs: &RefGraph) -> Vec<NodeId> {
        if self.ids.is_empty() {
            // A dependency whose API is not known has no declarations, but each of its symbols that is used has a node.
            let in_package = refs.symbols().filter(|(_, symbol)| symbol.id.package() == self.name);
            return in_package.map(|(node, _)| node).collect();
        }
        self.ids.iter().filter_map(|id| refs.find(id)).collect()
    }
}

/// A request for chains of calls.
pub struct ChainQuery<'q> {
    /// The start, the intermediate stops in order, and the end.
    pub stops: Vec<ChainStop>,
    /// Every symbol that the last stop covers, callable or not.
    pub goals: Vec<Symbol<'q>>,
    /// Every symbol that the intermediate stops cover, callable or not.
    pub intermediate_symbols: Vec<Symbol<'q>>,
    /// The declarations that no chain may enter.
    pub avoided: Vec<ChainStop>,
    /// The repository's packages that a chain may enter, or `None` for all. Dependencies are always allowed.
    pub packages: Option<FxHashSet<PackageIndex>>,
    /// No chain may enter a test file.
    pub no_tests: bool,
    /// Only the edges that the type checker proved are followed.
    pub exact_only: bool,
    pub max_chains: usize,
}

impl ChainQuery<'_> {
    /// Returns the nodes that no chain may enter. A function literal is excluded with the declaration around it.
    fn excluded_nodes(&self, refs: &RefGraph) -> FxHashSet<NodeId> {
        let avoided: FxHashSet<_> = self.avoided.iter().flat_map(|stop| stop.nodes(refs)).collect();
        let is_excluded = |symbol: &Symbol| {
            if let Some(file) = symbol.file.map(|file| refs.graph.file(file)) {
                let is_in_scope = match &self.packages {
                    Some(packages) => file.package.is_some_and(|package| packages.contains(&package)),
                    None => true,
                };
                if !is_in_scope || self.no_tests && file.test {
                    return true;
                }
            }
            refs.find(&symbol.id).is_some_and(|declaration| avoided.contains(&declaration))
        };
        (0..refs.node_count()).filter(|&node| refs.enclosing_symbol(node).is_some_and(is_excluded)).collect()
    }
}

/// The answer to a [`ChainQuery`].
pub struct FoundChains<'g> {
    /// The graph whose nodes the chains refer to. It may have more nodes and edges than the project's call graph.
    pub call_graph: Cow<'g, RefGraph<'g>>,
    /// The chains, best first.
    pub chains: Vec<CallChain<'g>>,
    /// The places that may hide a chain. Empty if a chain was found, since unseen code cannot disprove it.
    pub blind_spots: Vec<BlindSpot>,
}

impl Project<'_> {
    /// Returns the best chains of calls that visit the query's stops in order.
    pub fn call_chains(&self, query: &ChainQuery) -> Result<FoundChains<'_>> {
        let mut call_graph = Cow::Borrowed(self.call_graph()?);
        if query.goals.len() == 1 {
            RefGraph::include_subjects(&mut call_graph, &query.goals, Some(self))?;
        }
        let stops: Vec<_> = query.stops.iter().map(|stop| stop.nodes(&call_graph)).collect();
        let excluded = query.excluded_nodes(&call_graph);
        let search = ChainSearch::new(&call_graph, excluded.clone(), query.exact_only, self.cancel_token());
        let chains = search.chains(&stops, query.max_chains)?;

        let mut blind_spots = Vec::new();
        if chains.is_empty() {
            // A leg of a chain runs from one stop to the next.
            let leg_starts = stops[..stops.len() - 1].concat();
            let leg_ends = [&query.goals[..], &query.intermediate_symbols[..]].concat();
            blind_spots.extend(blind::all_degraded(self.graph()));
            blind_spots.extend(self.possible_unchecked_users(&query.goals)?);
            blind_spots.extend(blind::inside_dependencies(&call_graph, &leg_starts, &leg_ends, &excluded));
            if !query.exact_only {
                let goals = stops[1..].concat();
                blind_spots.extend(blind::hidden_callbacks(
                    &call_graph,
                    self.type_flow()?,
                    &leg_starts,
                    &goals,
                    &excluded,
                ));
            }
        }
        Ok(FoundChains { call_graph, chains, blind_spots })
    }
}
