//! Finds the code in a workspace that transitively calls, requests or refers to some symbols.
//!
//! It runs the [`impact`] search of a single repository on one graph, merged from the members (repositories) that can
//! reach the symbols. A member is identified by its index in the manifest.

use std::collections::{BTreeMap, BTreeSet};

use super::merged_graph::SearchDirection;
use super::{Error, JoinedScope, MergedGraph, Protocol, RemoteCall, UnresolvedCall, WorkspaceMember};
use crate::graph::impact::{Impacted, impact};
use crate::graph::ref_graph::NodeId;
use crate::graph::{Symbol, blind};
use crate::model::{BlindSpot, BlindSpotKind, CancelToken};
use crate::services::topics::TopicAction;

/// A search for the dependents of some changed symbols.
pub struct ImpactSearch<'g> {
    scope: JoinedScope<'g>,
    /// `None` if there are no changed symbols, so that no member was loaded.
    graph: Option<MergedGraph<'g>>,
    changed: Vec<NodeId>,
}

/// A symbol that depends on a changed symbol.
pub struct Dependent<'g> {
    pub member: &'g WorkspaceMember<'g>,
    pub impacted: Impacted<'g>,
    /// The member of the next symbol on the path to the change.
    pub next_member: &'g WorkspaceMember<'g>,
    /// The request, message or declared link by which this symbol reaches the next symbol. `None` for Go code.
    pub remote: Option<&'g RemoteCall>,
    /// True if the type checker proved every edge of the path, or if the search was asked to follow possible edges too.
    /// If false, the dependent is returned only to be counted.
    pub is_followed: bool,
}

/// The result of an [`ImpactSearch`].
#[derive(Default)]
pub struct WorkspaceImpact<'g> {
    pub dependents: Vec<Dependent<'g>>,
    /// The places that may hold more dependents.
    pub blind_spots: Vec<BlindSpot>,
}

/// The symbols for which blind spots (places that were not analysed) are sought, by member: the changed symbols, and
/// each dependent that is followed (see [`Dependent::is_followed`]) and whose path crosses no call with very many
/// possible targets.
type ReachedSymbols<'g> = BTreeMap<usize, Vec<Symbol<'g>>>;

impl<'g> ImpactSearch<'g> {
    /// Loads and merges the members that can reach the `changed` symbols, each of which is given with its member.
    pub fn new(scope: JoinedScope<'g>, changed: &[(usize, Symbol)], cancel: CancelToken) -> Result<Self, Error> {
        let starts = changed.iter().flat_map(|(member, symbol)| [*member, scope.declaring_member(*member, symbol)]);
        let graphs = MergedGraph::load_members(scope.members, scope.links, starts, SearchDirection::ToCallers, cancel)?;
        let changed = changed.iter().filter_map(|(member, symbol)| graphs.find(*member, &symbol.id)).collect();
        Ok(Self { scope, graph: graphs.merge()?, changed })
    }

    /// Returns the members whose graphs are searched.
    pub fn members(&self) -> impl Iterator<Item = &'g WorkspaceMember<'g>> {
        self.graph.iter().flat_map(MergedGraph::members)
    }

    /// Returns the dependents up to `max_depth` edges away. Without `include_possible`, a dependent that only possible
    /// edges reach is still returned, so that it can be counted, but it adds no blind spots.
    pub fn run(
        &self,
        max_depth: u32,
        include_possible: bool,
        cancel: CancelToken,
    ) -> Result<WorkspaceImpact<'g>, Error> {
        let Some(graph) = &self.graph else { return Ok(WorkspaceImpact::default()) };
        let mut reached = ReachedSymbols::new();
        for &node in &self.changed {
            if let Some(symbol) = graph.refs.symbol(node) {
                reached.entry(graph.member(node).manifest_index).or_default().push(symbol.clone());
            }
        }
        let mut dependents = Vec::new();
        for impacted in impact(&graph.refs, &self.changed, max_depth, cancel)? {
            let member = graph.member(impacted.node);
            let is_followed = impacted.rule.is_exact() || include_possible;
            if is_followed && !impacted.crosses_wide_site {
                reached.entry(member.manifest_index).or_default().push(impacted.symbol.clone());
            }
            dependents.push(Dependent {
                member,
                next_member: graph.member(impacted.next_node),
                remote: graph.remote_call(impacted.node, impacted.next_node),
                is_followed,
                impacted,
            });
        }
        Ok(WorkspaceImpact { dependents, blind_spots: self.blind_spots(&reached)? })
    }

    /// Returns the places that may use a reached symbol without an edge in the graph: in the symbol's own member, in
    /// the members that import it, and over the network.
    fn blind_spots(&self, reached: &ReachedSymbols) -> Result<Vec<BlindSpot>, Error> {
        let JoinedScope { members, links, .. } = self.scope;
        let reached_in = |member: usize| reached.get(&member).into_iter().flatten();
        let mut spots = Vec::new();
        for member in members.iter() {
            let mut symbols: Vec<_> = reached_in(member.manifest_index).cloned().collect();
            for import in links.imports.iter().filter(|import| import.importer == member.manifest_index) {
                // A file id is valid only in its own member's graph.
                symbols.extend(reached_in(import.owner).map(|symbol| Symbol { file: None, ..symbol.clone() }));
            }
            if !symbols.is_empty() {
                spots.extend(member.rebase_spots(blind::of_users(member.graph(), &symbols)?));
            }
        }

        // The members in which a handler is reached, each with a protocol by which that handler can be called.
        let mut reached_servers = BTreeSet::new();
        for (&member, symbols) in reached {
            if symbols.iter().any(|symbol| links.handlers.contains(&(member, symbol.id.clone()))) {
                reached_servers.extend([(member, Protocol::Http), (member, Protocol::Grpc)]);
            }
        }
        for (member, usage) in links.topics.iter().filter(|(_, usage)| usage.action == TopicAction::Subscribe) {
            let is_handler = |symbol: &Symbol| usage.handlers.iter().any(|(handler, _)| handler.id == symbol.id);
            if reached_in(*member).any(|symbol| usage.has_unknown_handler || is_handler(symbol)) {
                reached_servers.insert((*member, usage.broker.into()));
            }
        }
        if reached_servers.is_empty() {
            // A library without a table may make any reached function a handler, and so may code in another language.
            for (member, spot) in &links.blind_spots {
                if matches!(spot.kind, BlindSpotKind::UnknownLibrary | BlindSpotKind::ScipIndex)
                    && reached.contains_key(member)
                {
                    spots.extend(members.get(*member).rebase_spots(vec![spot.clone()]));
                }
            }
        } else {
            let may_request_handler = |call: &UnresolvedCall| {
                reached_servers.iter().any(|(server, protocol)| {
                    *protocol == call.protocol && call.servers.as_ref().is_none_or(|servers| servers.contains(server))
                })
            };
            spots.extend(self.scope.missing_link_spots(may_request_handler));
        }
        Ok(spots)
    }
}
