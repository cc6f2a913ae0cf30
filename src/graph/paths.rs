//! Finds the best chains of calls from one set of symbols to another, optionally through intermediate stops.
//!
//! The best chain comes from Dijkstra's algorithm (1959), with a cost that puts the certainty of a path's edges before
//! its length. Further chains come from a simplified form of Yen's k shortest paths algorithm (1971): for each edge of
//! a chain that was found, the search is repeated with that edge banned. Unlike Yen's algorithm, it does not fix the
//! part of the chain before the banned edge, so it can find a chain twice and has to drop duplicates.
//!
//! Two things are approximated. The number of attempts is limited, so fewer chains may be returned than exist. And the
//! legs between stops are chosen greedily, each starting where the previous one ended.

use rustc_hash::FxHashSet;

use super::ref_graph::{Certainty, Edge, EdgeKind, NodeId, RefGraph, RefNode};
use super::{Result, Symbol};
use crate::model::walk::{Arrival, ShortestPaths};
use crate::model::{CancelToken, ResolutionRule};

/// How many candidates, duplicates included, are examined for each chain that is asked for.
const ATTEMPTS_PER_CHAIN: usize = 8;

/// The cost of a path, as counts of its edges. The fields are compared in order, so one uncertain edge outweighs any
/// length.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct PathCost {
    /// Edges from non-test code into test code, which no real program has.
    into_tests: u32,
    /// Edges that lead to one of many targets, with no value traced along them.
    guesses: u32,
    /// Other edges along which no value is traced.
    weak: u32,
    /// Calls and references that are not exact.
    possible: u32,
    /// Edges from a call site with many targets.
    wide: u32,
    /// Calls and references of any kind.
    length: u32,
    /// Edges that end in test code.
    in_tests: u32,
}

/// One call of a chain. If the call goes through a dispatch node (the node between a dynamic call and its possible
/// targets), the edges into and out of that node are merged into one.
#[derive(Clone, Debug)]
pub struct ChainHop<'g> {
    pub edge: Edge,
    /// The symbol that is called or, if a function literal is called, the declaration around it.
    pub symbol: Symbol<'g>,
    /// The callee is a function literal.
    pub to_literal: bool,
    /// The call site is inside a function literal.
    pub from_literal: bool,
}

/// A chain of calls that begins at `start`.
#[derive(Clone)]
pub struct CallChain<'g> {
    pub start: Symbol<'g>,
    pub start_node: NodeId,
    pub hops: Vec<ChainHop<'g>>,
    cost: PathCost,
}

/// A search for call chains in one call graph.
pub struct ChainSearch<'a, 'g> {
    refs: &'a RefGraph<'g>,
    cancel: CancelToken<'a>,
    /// The nodes that no chain may enter.
    avoided: FxHashSet<NodeId>,
    /// Only the edges that the type checker proved are followed.
    exact_only: bool,
}

/// The source and the target of an edge. Banning them bans every edge between the two nodes.
type Endpoints = (NodeId, NodeId);

/// The best chain that uses none of the `banned` edges.
struct ChainCandidate<'g> {
    chain: CallChain<'g>,
    /// The edges of the chain's path, before those at dispatch nodes are merged.
    edges: Vec<Endpoints>,
    banned: Vec<Endpoints>,
}

/// A state of Dijkstra's search. A start may also be a goal, for a chain that comes back to it, so each node has one
/// state for passing through it and another for ending there.
#[derive(Clone, Copy)]
enum SearchState {
    Passing(NodeId),
    Ending(NodeId),
}

impl SearchState {
    /// Returns the state's number, which is less than twice the number of nodes.
    fn index(self) -> usize {
        match self {
            Self::Passing(node) => 2 * node,
            Self::Ending(node) => 2 * node + 1,
        }
    }

    fn from_index(index: usize) -> Self {
        if index.is_multiple_of(2) { Self::Passing(index / 2) } else { Self::Ending(index / 2) }
    }
}

/// Reports whether [`ChainSearch::edge`] has made an edge a possible step into a function literal.
fn enters_argument(edge: &Edge) -> bool {
    edge.kind == EdgeKind::Encloses && edge.rule == ResolutionRule::Reference
}

impl<'a, 'g> ChainSearch<'a, 'g> {
    pub fn new(refs: &'a RefGraph<'g>, avoided: FxHashSet<NodeId>, exact_only: bool, cancel: CancelToken<'a>) -> Self {
        Self { refs, cancel, avoided, exact_only }
    }

    /// Returns up to `count` distinct chains, best first. A chain visits one node of each of the `stops`, in order.
    pub fn chains(&self, stops: &[Vec<NodeId>], count: usize) -> Result<Vec<CallChain<'g>>> {
        let mut found: Vec<CallChain> = Vec::new();
        let mut candidates = Vec::from_iter(self.best_chain(stops, Vec::new())?);
        let callee_ids = |chain: &CallChain| chain.hops.iter().map(|hop| hop.symbol.id.clone()).collect::<Vec<_>>();
        for _ in 0..count * ATTEMPTS_PER_CHAIN {
            let Some(best) = (0..candidates.len()).min_by_key(|&index| candidates[index].chain.cost) else { break };
            let ChainCandidate { chain, edges, banned } = candidates.swap_remove(best);
            if !found.iter().any(|other| other.start.id == chain.start.id && callee_ids(other) == callee_ids(&chain)) {
                found.push(chain);
            }
            if found.len() == count {
                break;
            }
            for edge in edges {
                candidates.extend(self.best_chain(stops, [&banned[..], &[edge]].concat())?);
            }
        }
        Ok(found)
    }

    /// Returns a chain through all the stops that uses no banned edge, taking the cheapest path for each leg in turn.
    /// Returns `None` if a leg has no path from the node where the previous leg ended.
    fn best_chain(&self, stops: &[Vec<NodeId>], banned: Vec<Endpoints>) -> Result<Option<ChainCandidate<'g>>> {
        let (mut starts, mut cost, mut path) = (stops[0].clone(), PathCost::default(), Vec::new());
        for goals in &stops[1..] {
            let Some((leg, total_cost)) =
                self.cheapest_path(&starts, &goals.iter().copied().collect(), &banned, cost)?
            else {
                return Ok(None);
            };
            starts = leg.last().map(|edge| edge.to).into_iter().collect();
            cost = total_cost;
            path.extend(leg);
        }
        let Some(chain) = self.chain_of(&path, cost) else { return Ok(None) };
        Ok(Some(ChainCandidate { chain, edges: path.iter().map(|edge| (edge.from, edge.to)).collect(), banned }))
    }

    /// Turns the edges of a path into calls, joining the two edges on either side of a dispatch node.
    fn chain_of(&self, edges: &[Edge], cost: PathCost) -> Option<CallChain<'g>> {
        let refs = self.refs;
        let mut hops: Vec<ChainHop> = Vec::new();
        // The edge into a dispatch node, until the edge that leaves the node is reached.
        let mut into_dispatch: Option<Edge> = None;
        let mut is_in_argument = false;
        for mut edge in edges.iter().copied() {
            if edge.kind == EdgeKind::Encloses {
                is_in_argument |= enters_argument(&edge);
                continue;
            }
            if std::mem::take(&mut is_in_argument) {
                edge.rule = edge.rule.weaker(ResolutionRule::Reference);
                edge.certainty = edge.certainty.max(Certainty::Likely);
            }
            let joined = match into_dispatch.take() {
                Some(call) => Edge {
                    to: edge.to,
                    certainty: call.certainty.max(edge.certainty),
                    evidence: edge.evidence,
                    basis: edge.basis,
                    ..call
                },
                None => edge,
            };
            let is_literal = |node| matches!(refs.node(node), RefNode::Literal { .. });
            match refs.enclosing_symbol(edge.to) {
                Some(symbol) => hops.push(ChainHop {
                    edge: joined,
                    symbol: symbol.clone(),
                    to_literal: is_literal(edge.to),
                    from_literal: is_literal(joined.from),
                }),
                None => into_dispatch = Some(joined),
            }
        }
        let start_node = edges.first()?.from;
        let start = refs.enclosing_symbol(start_node)?.clone();
        Some(CallChain { start, start_node, hops, cost })
    }

    /// Returns the cheapest path of at least one edge from any start to any goal, and `cost` plus the cost of that
    /// path.
    fn cheapest_path(
        &self,
        starts: &[NodeId],
        goals: &FxHashSet<NodeId>,
        banned: &[Endpoints],
        cost: PathCost,
    ) -> Result<Option<(Vec<Edge>, PathCost)>> {
        let refs = self.refs;
        let start_set: FxHashSet<_> = starts.iter().copied().collect();
        let starts_in_tests = starts.iter().any(|&start| self.is_test_code(start));
        let mut search = ShortestPaths::new(2 * refs.node_count(), self.cancel);
        for &start in starts {
            search.offer(SearchState::Passing(start).index(), cost, None);
        }
        // For each settled node, the index of the last edge on the cheapest path to it.
        let mut last_edge: Vec<Option<usize>> = vec![None; refs.node_count()];
        while let Some(Arrival { cost, node: settled, via }) = search.settle_next()? {
            let SearchState::Passing(node) = SearchState::from_index(settled) else {
                let backwards = std::iter::successors(via, |&index: &usize| last_edge[refs.edges()[index].from]);
                let mut edges: Vec<_> = backwards.map(|index| self.edge(index, &start_set)).collect();
                edges.reverse();
                return Ok(Some((edges, cost)));
            };
            last_edge[node] = via;
            for index in refs.edge_indexes_from(node) {
                let edge = &self.edge(index, &start_set);
                let is_goal = goals.contains(&edge.to);
                let next_state = if is_goal { SearchState::Ending(edge.to) } else { SearchState::Passing(edge.to) };
                let next = next_state.index();
                if !search.is_settled(next)
                    && self.may_follow(edge, is_goal, &start_set)
                    && !banned.contains(&(edge.from, edge.to))
                {
                    search.offer(next, self.cost_after(cost, edge, starts_in_tests), Some(index));
                }
            }
        }
        Ok(None)
    }

    /// Returns an edge of the graph, as a chain from `starts` takes it.
    ///
    /// A function literal that is passed to a call probably runs during that call, if anything calls it at all. So a
    /// chain may go straight into it, as a possible step. That spares it the way through a dispatcher, such as an event
    /// hook, from which the literals of all its other users would seem to be called too.
    fn edge(&self, index: usize, starts: &FxHashSet<NodeId>) -> Edge {
        let (refs, edge) = (self.refs, self.refs.edges()[index]);
        let is_passed = matches!(refs.node(edge.to), RefNode::Literal { is_passed: true, is_only_made: true, .. });
        let is_called = || refs.edges_to(edge.to).any(|other| other.kind != EdgeKind::Encloses);
        if edge.kind == EdgeKind::Encloses
            && is_passed
            && !starts.contains(&refs.enclosing_declaration(edge.to))
            && is_called()
        {
            return Edge { rule: ResolutionRule::Reference, certainty: Certainty::Likely, ..edge };
        }
        edge
    }

    fn may_follow(&self, edge: &Edge, leads_to_goal: bool, starts: &FxHashSet<NodeId>) -> bool {
        if self.exact_only && edge.certainty != Certainty::Exact || self.avoided.contains(&edge.to) {
            return false;
        }
        match edge.kind {
            EdgeKind::Call | EdgeKind::Dispatch => true,
            // Making a function literal is not calling it. A chain may still start inside one, since a literal has no
            // name but that of its declaration.
            EdgeKind::Encloses => {
                self.refs.may_run_target(edge)
                    || enters_argument(edge)
                    || starts.contains(&self.refs.enclosing_declaration(edge.to))
            }
            // A goal that cannot be called, such as a variable, is reached by naming it.
            EdgeKind::Reference | EdgeKind::Signature => {
                leads_to_goal && self.refs.symbol(edge.to).is_some_and(|goal| !goal.kind.is_callable())
            }
        }
    }

    /// Returns `cost` plus the cost of one edge. Entering test code has no penalty if the path starts in test code.
    fn cost_after(&self, cost: PathCost, edge: &Edge, starts_in_tests: bool) -> PathCost {
        let ends_in_tests = self.is_test_code(edge.to);
        let enters_tests = !starts_in_tests && ends_in_tests && !self.is_test_code(edge.from);
        PathCost {
            into_tests: cost.into_tests + u32::from(enters_tests),
            guesses: cost.guesses + u32::from(edge.is_guess()),
            // A chain that shows the very call of a literal is better, unless that call has many targets.
            wide: cost.wide + u32::from(edge.certainty == Certainty::Wide || enters_argument(edge)),
            weak: cost.weak + u32::from(edge.certainty == Certainty::Weak),
            possible: cost.possible + u32::from(edge.certainty != Certainty::Exact && edge.kind != EdgeKind::Dispatch),
            length: cost.length + edge.length(),
            in_tests: cost.in_tests + u32::from(ends_in_tests),
        }
    }

    fn is_test_code(&self, node: NodeId) -> bool {
        self.refs.enclosing_symbol(node).is_some_and(|symbol| symbol.is_test_code(self.refs.stored_graph_of(node)))
    }
}
