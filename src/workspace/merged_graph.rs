//! Merges the reference graphs (declarations and their uses) of a workspace's members (repositories) into one graph,
//! and adds the calls and requests between the members as edges.
//!
//! The members' nodes are numbered consecutively, one member after another. Last come the dispatch nodes, each of which
//! stands between the calls of an interface method and its targets in other members. A member is identified by its
//! index in the manifest.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::dispatch::interface_call;
use super::links::{MemberImport, RemoteCall, ScopeLinks};
use super::service_facts::RouteHandler;
use super::{Error, Members, WorkspaceMember};
use crate::graph::dispatch::{Evidence, FlowSource, WIDE_SITE_THRESHOLD};
use crate::graph::ref_graph::{Certainty, Edge, EdgeKind, NodeId, RefGraph, RefNode};
use crate::model::{CancelToken, Pos, ResolutionRule, SymbolId, codec, walk};
use crate::store;

/// The direction in which a query walks call edges, which determines the members that it needs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SearchDirection {
    ToCallers,
    ToCallees,
}

/// The members' separate reference graphs, before they are merged. Its methods return node ids of the merged graph.
pub struct MemberGraphs<'g> {
    /// Each member's graph, with the id that its first node has in the merged graph.
    graphs: BTreeMap<usize, (NodeId, RefGraph<'g>)>,
    members: &'g Members<'g, 'g>,
    links: &'g ScopeLinks,
    /// For an importing member and an import path, the import from the member that owns the package.
    owners: FxHashMap<(usize, &'g str), &'g MemberImport>,
}

/// One reference graph of several members.
pub struct MergedGraph<'g> {
    pub refs: RefGraph<'g>,
    /// Each member with the id of its first node, in ascending order.
    first_nodes: Vec<(NodeId, &'g WorkspaceMember<'g>)>,
    /// The most certain request behind each edge, by the client's node and the handler's node.
    remote_calls: FxHashMap<(NodeId, NodeId), &'g RemoteCall>,
}

impl<'g> MergedGraph<'g> {
    /// Loads the graphs of the members that a walk from the members `starts` can reach.
    pub fn load_members(
        members: &'g Members<'g, 'g>,
        links: &'g ScopeLinks,
        starts: impl IntoIterator<Item = usize>,
        direction: SearchDirection,
        cancel: CancelToken,
    ) -> Result<MemberGraphs<'g>, Error> {
        let mut neighbours: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for (from, to) in links.dependencies() {
            let (from, to) = if direction == SearchDirection::ToCallees { (from, to) } else { (to, from) };
            neighbours.entry(from).or_default().insert(to);
        }
        let reached = walk::reachable(starts, |member| neighbours.get(member).into_iter().flatten().copied());
        let read = reached.into_par_iter().map(|member| {
            let WorkspaceMember { project, scip, .. } = members.get(member);
            let refs = match scip {
                Some(_) => RefGraph::of_references(project.graph(), cancel)?,
                None => RefGraph::of_calls(project.graph(), project.flow()?, cancel)?,
            };
            Ok((member, (0, refs)))
        });
        let mut graphs = read.collect::<Result<BTreeMap<_, _>, Error>>()?;
        let mut node_count = 0;
        for (first, refs) in graphs.values_mut() {
            *first = node_count;
            node_count += refs.node_count();
        }
        let owned = links
            .imports
            .iter()
            .flat_map(|import| import.packages.iter().map(move |package| ((import.importer, &**package), import)));
        Ok(MemberGraphs { graphs, members, links, owners: owned.collect() })
    }

    /// Returns the member that a node belongs to. A dispatch node between members counts as the last member's.
    pub fn member(&self, node: NodeId) -> &'g WorkspaceMember<'g> {
        self.first_nodes[self.first_nodes.partition_point(|(first, _)| *first <= node) - 1].1
    }

    pub fn members(&self) -> impl Iterator<Item = &'g WorkspaceMember<'g>> {
        self.first_nodes.iter().map(|(_, member)| *member)
    }

    /// Returns the request that links `from`, or a function literal inside `from`, to the handler `to`.
    pub fn remote_call(&self, from: NodeId, to: NodeId) -> Option<&'g RemoteCall> {
        self.remote_calls.get(&(from, to)).copied()
    }
}

impl<'g> MemberGraphs<'g> {
    /// Returns the node for `id` in the graph of `member` itself.
    fn declared(&self, member: usize, id: &SymbolId) -> Option<NodeId> {
        let (first, refs) = self.graphs.get(&member)?;
        Some(first + refs.find(id)?)
    }

    /// Returns the owner's node for a symbol that `member` imports from another member, and whether `member` compiles
    /// that same declaration.
    fn imported(&self, member: usize, id: &SymbolId) -> Option<(NodeId, bool)> {
        let import = self.owners.get(&(member, id.package()))?;
        Some((self.declared(import.owner, id)?, import.symbols.get(id) == Some(&true)))
    }

    /// Returns the node that `id` means in `member`: the owner's node if another member declares the symbol.
    pub fn find(&self, member: usize, id: &SymbolId) -> Option<NodeId> {
        self.imported(member, id).map(|(node, _)| node).or_else(|| self.declared(member, id))
    }

    /// Returns the node that encloses a position in one of a member's files.
    pub fn node_at(&self, member: usize, file: &str, pos: Pos) -> Option<NodeId> {
        let (first, refs) = self.graphs.get(&member)?;
        Some(first + refs.node_at(self.members.get(member).file(file)?, pos)?)
    }

    pub(super) fn handler(&self, member: usize, handler: &RouteHandler) -> Option<NodeId> {
        let literal = handler.literal.as_ref().and_then(|(file, pos)| self.node_at(member, file, *pos));
        literal.or_else(|| self.find(member, &handler.id))
    }

    /// Returns the edges from each interface call to a dispatch node, and from that node to the call's targets in other
    /// members. The dispatch nodes are numbered from `first_dispatch_node`.
    fn dispatch_edges(&self, first_dispatch_node: NodeId) -> store::Result<Vec<Edge>> {
        let (mut edges, mut dispatch_nodes) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for (dispatch, dispatch_node) in self.links.dispatches.iter().zip(first_dispatch_node..) {
            dispatch_nodes
                .entry((dispatch.member, &dispatch.method))
                .or_default()
                .push((dispatch.interface_hash, dispatch_node));
            let certainty =
                if dispatch.targets.len() > WIDE_SITE_THRESHOLD { Certainty::Wide } else { Certainty::Weak };
            edges.extend(dispatch.targets.iter().filter_map(|(owner, id)| self.declared(*owner, id)).map(|to| Edge {
                certainty,
                evidence: Some(Evidence::Matches),
                ..Edge::new(dispatch_node, to, EdgeKind::Dispatch, ResolutionRule::Interface)
            }));
        }
        for (&member, (first, refs)) in &self.graphs {
            for (file_nodes, uses) in refs.files_with_uses()? {
                for call in &uses.calls {
                    let Some((interface, method)) = interface_call(uses, call) else { continue };
                    let Some(candidates) = dispatch_nodes.get(&(member, method)) else { continue };
                    let interface_hash = codec::quick_hash(interface);
                    let Some(&(_, dispatch_node)) = candidates.iter().find(|(hash, _)| *hash == interface_hash) else {
                        continue;
                    };
                    let Some(from) = file_nodes.node_at(call.pos()) else { continue };
                    edges.push(Edge {
                        site: Some((file_nodes.file, call.pos())),
                        via: refs.find(method).map(|node| first + node),
                        ..Edge::new(first + from, dispatch_node, EdgeKind::Call, ResolutionRule::Interface)
                    });
                }
            }
        }
        Ok(edges)
    }

    /// Merges the graphs and adds the edges between members. Returns `None` if there are no members.
    pub fn merge(self) -> store::Result<Option<MergedGraph<'g>>> {
        let first_dispatch_node = self.graphs.values().map(|(_, refs)| refs.node_count()).sum();
        let (mut edges, mut remote_calls, mut redirects) =
            (self.dispatch_edges(first_dispatch_node)?, FxHashMap::default(), FxHashMap::default());
        for remote in &self.links.remote_calls {
            let RemoteCall { client, site, server, handler, rule, .. } = remote;
            let ends = self.node_at(*client, &site.file, site.pos).zip(self.handler(*server, handler));
            let Some((from, to)) = ends else { continue };
            let (first, refs) = &self.graphs[client];
            for from in [from, first + refs.enclosing_declaration(from - first)] {
                let known: &mut &RemoteCall = remote_calls.entry((from, to)).or_insert(remote);
                if *rule < known.rule {
                    *known = remote;
                }
            }
            let site = self.members.get(*client).file(&site.file).map(|file| (file, site.pos));
            edges.push(Edge { site, ..Edge::new(from, to, EdgeKind::Call, *rule) });
        }
        // An edge to a symbol of another member is redirected from the importer's node for it to the owner's node.
        for (&member, (first, refs)) in &self.graphs {
            let external = refs.symbols().filter(|(_, symbol)| symbol.file.is_none());
            redirects
                .extend(external.filter_map(|(node, symbol)| Some((first + node, self.imported(member, &symbol.id)?))));
        }
        let first_nodes = self.graphs.iter().map(|(&member, (first, _))| (*first, self.members.get(member))).collect();
        let Some(mut refs) = self.graphs.into_values().map(|(_, refs)| refs).reduce(RefGraph::append) else {
            return Ok(None);
        };
        for edge in refs.edges_mut() {
            let Some(&(to, is_same_declaration)) = redirects.get(&edge.to) else { continue };
            edge.to = to;
            if !is_same_declaration {
                (edge.rule, edge.certainty) =
                    (edge.rule.weaker(ResolutionRule::Reference), edge.certainty.max(Certainty::Likely));
            }
        }
        for _ in &self.links.dispatches {
            refs.add_node(RefNode::Dispatch);
        }
        refs.add_edges(edges);
        Ok(Some(MergedGraph { refs, first_nodes, remote_calls }))
    }
}
