//! Finds chains of calls and requests across the members (repositories) of a workspace.
//!
//! It runs the [`ChainSearch`] of a single repository on one graph, merged from the members that the chain's start can
//! reach. A member is identified by its index in the manifest.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::merged_graph::SearchDirection;
use super::{Error, JoinedScope, MemberGraphs, MergedGraph, ServedRoute, SqlWrite, UnresolvedCall, UnresolvedCode};
use crate::graph::paths::{CallChain, ChainSearch};
use crate::graph::ref_graph::{Edge, EdgeKind, NodeId, RefNode};
use crate::graph::{Symbol, blind};
use crate::model::{BlindSpot, CancelToken, File, ResolutionRule, SymbolId};

/// A place that a chain must start at, pass through, end at or avoid. Any one of its symbols or statements counts.
pub enum PathStop<'a> {
    Symbols {
        member: usize,
        ids: Vec<SymbolId>,
    },
    /// The handlers and middleware of these routes, each given with its member.
    Routes(Vec<(usize, &'a ServedRoute)>),
    /// The functions that contain these SQL statements, each given with its member.
    SqlWrites(Vec<&'a (usize, SqlWrite)>),
}

impl PathStop<'_> {
    fn members(&self) -> Vec<usize> {
        match self {
            Self::Symbols { member, .. } => vec![*member],
            Self::Routes(routes) => routes.iter().map(|(member, _)| *member).collect(),
            Self::SqlWrites(writes) => writes.iter().map(|(member, _)| *member).collect(),
        }
    }

    fn nodes(&self, graphs: &MemberGraphs) -> Vec<NodeId> {
        match self {
            Self::Symbols { member, ids } => ids.iter().filter_map(|id| graphs.find(*member, id)).collect(),
            Self::Routes(routes) => routes
                .iter()
                .flat_map(|(member, route)| {
                    route.handler_chain().filter_map(|handler| graphs.handler(*member, &handler))
                })
                .collect(),
            Self::SqlWrites(writes) => writes
                .iter()
                .filter_map(|(member, write)| graphs.node_at(*member, &write.site.file, write.site.pos))
                .collect(),
        }
    }
}

impl<'a> JoinedScope<'a> {
    /// Returns the routes of one member, or of every member for `None`, with their member.
    pub fn routes_in(self, member: Option<usize>) -> Vec<(usize, &'a [ServedRoute])> {
        let all = self.links.routes.iter().map(|(&server, routes)| (server, &routes[..]));
        all.filter(|(server, _)| member.is_none_or(|member| member == *server)).collect()
    }

    /// Returns the SQL writes of one member, or of every member for `None`.
    fn writes_in(self, member: Option<usize>) -> impl Iterator<Item = &'a (usize, SqlWrite)> {
        self.links.writes.iter().filter(move |(writer, _)| member.is_none_or(|member| member == *writer))
    }

    /// Returns the statements that write a table, in one member or in all. Case is ignored, and `orders` also matches
    /// `shop.orders`.
    pub fn writes_to_table(self, member: Option<usize>, table: &str) -> Vec<&'a (usize, SqlWrite)> {
        let is_table = |written: &String| {
            let unqualified = written.rsplit('.').next().unwrap_or(written);
            written.eq_ignore_ascii_case(table) || unqualified.eq_ignore_ascii_case(table)
        };
        self.writes_in(member).filter(|(_, write)| write.tables.iter().any(is_table)).collect()
    }

    /// Returns the names of the tables that one member writes, or that any member writes for `None`.
    pub fn written_tables(self, member: Option<usize>) -> BTreeSet<&'a str> {
        self.writes_in(member).flat_map(|(_, write)| &write.tables).map(String::as_str).collect()
    }

    /// Loads the graphs of the members that calls and requests from `start` can reach.
    pub fn load_reachable(self, start: &PathStop, cancel: CancelToken) -> Result<MemberGraphs<'a>, Error> {
        MergedGraph::load_members(self.members, self.links, start.members(), SearchDirection::ToCallees, cancel)
    }
}

/// A search for the chains that visit some stops in order.
pub struct PathSearch<'g> {
    pub graph: MergedGraph<'g>,
    /// The nodes of each stop.
    stops: Vec<Vec<NodeId>>,
    /// The declarations that no chain may enter.
    avoided: FxHashSet<NodeId>,
}

impl<'g> PathSearch<'g> {
    /// Merges the graphs and finds the stops in them. Returns `None` if there are no graphs.
    pub fn new(graphs: MemberGraphs<'g>, stops: &[PathStop], avoided: &[PathStop]) -> Result<Option<Self>, Error> {
        let avoided = avoided.iter().flat_map(|stop| stop.nodes(&graphs)).collect();
        let needs_no_call = matches!(stops, [PathStop::Routes(_), _] | [_, PathStop::SqlWrites(_)]);
        let stops = stops.iter().map(|stop| stop.nodes(&graphs)).collect();
        let Some(graph) = graphs.merge()? else { return Ok(None) };
        let mut search = Self { graph, stops, avoided };
        if needs_no_call {
            search.allow_chain_without_calls();
        }
        Ok(Some(search))
    }

    /// Lets a start that is a goal too, such as a handler that writes the table itself, be a whole chain. A chain needs
    /// an edge, so the start gets one to a goal that no chain shows.
    fn allow_chain_without_calls(&mut self) {
        let [starts, goals] = &mut self.stops[..] else { return };
        let hidden_goal = self.graph.refs.add_node(RefNode::Dispatch);
        let both = starts.iter().filter(|start| goals.contains(start) && !self.avoided.contains(start));
        self.graph
            .refs
            .add_edges(both.map(|&start| Edge::new(start, hidden_goal, EdgeKind::Dispatch, ResolutionRule::Static)));
        goals.push(hidden_goal);
    }

    /// Returns up to `count` chains, best first. No chain enters a file for which `is_excluded(member, file)` is true.
    pub fn chains(
        &self,
        count: usize,
        exact_only: bool,
        is_excluded: impl Fn(usize, &File) -> bool,
        cancel: CancelToken,
    ) -> Result<Vec<CallChain<'g>>, Error> {
        let refs = &self.graph.refs;
        let is_blocked = |&node: &NodeId| {
            if self.avoided.contains(&refs.enclosing_declaration(node)) {
                return true;
            }
            let Some(file) = refs.enclosing_symbol(node).and_then(|symbol| symbol.file) else { return false };
            is_excluded(self.graph.member(node).manifest_index, refs.stored_graph_of(node).file(file))
        };
        let blocked = (0..refs.node_count()).filter(is_blocked).collect();
        Ok(ChainSearch::new(refs, blocked, exact_only, cancel).chains(&self.stops, count)?)
    }

    /// Returns the blind spots (places that were not analysed) that could hide a chain, for a search that found none.
    pub fn blind_spots(&self, scope: JoinedScope) -> Result<Vec<BlindSpot>, Error> {
        let may_continue_chain = |call: &UnresolvedCall| {
            if call.code == UnresolvedCode::SubscriptionUnknown {
                return self.graph.members().any(|member| scope.publishes(member.manifest_index, call.protocol));
            }
            let may_have_server = call.servers.as_ref().is_none_or(|servers| !servers.is_empty());
            may_have_server && self.graph.members().any(|member| member.manifest_index == call.member)
        };
        let mut spots = scope.missing_link_spots(may_continue_chain);
        let goal_nodes = self.stops.last().into_iter().flatten();
        let goals = goal_nodes.filter_map(|&node| self.graph.refs.enclosing_symbol(node));
        // A file id is valid only in its own member's graph, and the goals are looked up in every member.
        let goals: Vec<_> = goals.map(|goal| Symbol { file: None, ..goal.clone() }).collect();
        for member in self.graph.members() {
            spots.extend(member.rebase_spots(blind::of_users(member.graph(), &goals)?));
        }
        Ok(spots)
    }
}
