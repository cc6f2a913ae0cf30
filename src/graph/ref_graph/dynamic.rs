//! Turns a reference graph (declarations and the names that they use) into a call graph, by adding edges for interface
//! calls and calls of function values. `callbacks.rs` adds those for what dependencies call back.
//!
//! [`DispatchResolver`] gives the declared targets whose types fit a call, and type flow says which of them can get
//! there, and which function literals. Each call site gets an edge to a dispatch node, which has an edge to each target
//! that is followed. Where a package does not type-check, every target that fits is followed.

use rustc_hash::FxHashMap;

use super::callbacks::CallbackLinker;
use super::{Certainty, Edge, EdgeKind, FileNodes, FlowNodes, NodeId, RefGraph, RefNode};
use crate::graph::Result;
use crate::graph::dispatch::layers::{LayeredTargets, address, basis_among};
use crate::graph::dispatch::{DispatchResolver, DispatchTarget, Evidence, FlowView, SiteFlow};
use crate::model::{
    CancelToken, FileId, FileUses, FlowBasis, FlowValue, ResolutionRule, Signature, SolvedSite, SymbolId,
};
use crate::store::Graph;

/// An interface call that is followed to more targets than this gets a dispatch node for each layer of its targets.
const MAX_UNSHARED_TARGETS: usize = 64;

/// A function literal whose value can leave its declaration.
#[derive(Clone, Copy)]
struct EscapingLiteral {
    node: NodeId,
    /// Its package does not type-check, so type flow does not know it.
    is_unread: bool,
}

/// A target that a call is followed to.
struct Target {
    node: NodeId,
    /// `None` if the target only fits.
    basis: Option<FlowBasis>,
    is_converted: bool,
}

/// The address of a list of targets that fit, the called method or signature, and what flows. The address identifies
/// the list, because [`DispatchResolver`] allocates each list once and keeps it.
type DispatchKey<'f, 'g> = (*const (), &'g SymbolId, Option<&'f SolvedSite>);

/// The state of adding the dynamic edges to one graph.
struct Linker<'a, 'f, 'g> {
    refs: &'a mut RefGraph<'g>,
    dispatch: DispatchResolver<'g>,
    flow: FlowView<'f>,
    flow_nodes: &'a FlowNodes,
    literals_by_signature: FxHashMap<Signature<'g>, Vec<EscapingLiteral>>,
    /// The keys of `literals_by_signature` with a type parameter or an unknown type, which can match other signatures.
    open_signatures: Vec<Signature<'g>>,
    /// The nodes that the sites with the same targets share.
    dispatch_nodes: FxHashMap<DispatchKey<'f, 'g>, Vec<NodeId>>,
    /// The node of each layer that has its own, by the address of its targets and its basis.
    layer_nodes: FxHashMap<(*const (), Option<FlowBasis>), Option<NodeId>>,
}

/// Returns a resolver that has already found the targets that fit each call of some files.
pub fn resolve_calls<'g>(
    graph: &'g Graph,
    files: &[(FileId, &'g FileUses)],
    cancel: CancelToken,
) -> Result<DispatchResolver<'g>> {
    let mut dispatch = DispatchResolver::new(graph);
    dispatch.conversions.load_all()?;
    for &(_, uses) in files {
        cancel.check()?;
        for call in &uses.calls {
            dispatch.targets(uses, call)?;
        }
    }
    Ok(dispatch)
}

/// Adds the edges for the dynamic calls and the callbacks of every file.
pub fn add_edges<'g>(
    refs: &mut RefGraph<'g>,
    dispatch: DispatchResolver<'g>,
    flow: FlowView,
    cancel: CancelToken,
) -> Result<()> {
    let (graph, flow_nodes) = (refs.graph, FlowNodes::new(refs, flow.solution));
    // The files are taken out of the graph, so that they can be read while it grows.
    let all_nodes = std::mem::take(&mut refs.files);
    let files = all_nodes.iter().map(|nodes| Ok((nodes, graph.uses(nodes.file)?))).collect::<Result<Vec<_>>>()?;
    let mut linker = Linker {
        refs,
        dispatch,
        flow,
        flow_nodes: &flow_nodes,
        literals_by_signature: FxHashMap::default(),
        open_signatures: Vec::new(),
        dispatch_nodes: FxHashMap::default(),
        layer_nodes: FxHashMap::default(),
    };
    for &(file_nodes, uses) in &files {
        let is_unread = flow.solution.sites_in(&graph.file(file_nodes.file).path).is_none();
        for (literal, node) in uses.closures.iter().zip(file_nodes.first_literal..) {
            if !literal.signature.is_empty() {
                let signature = uses.signature(literal.signature);
                linker.literals_by_signature.entry(signature).or_default().push(EscapingLiteral { node, is_unread });
            }
        }
    }
    linker.open_signatures =
        linker.literals_by_signature.keys().copied().filter(|signature| !signature.is_closed()).collect();
    for &(file_nodes, uses) in &files {
        cancel.check()?;
        linker.link_calls(file_nodes, uses)?;
    }
    CallbackLinker::new(refs, flow, &flow_nodes, &files)?.link(&files);
    refs.files = all_nodes;
    Ok(())
}

impl<'f, 'g> Linker<'_, 'f, 'g> {
    /// Adds the edges for the interface calls and the calls of function values in a file.
    fn link_calls(&mut self, file_nodes: &FileNodes<'g>, uses: &'g FileUses) -> Result<()> {
        for call in &uses.calls {
            let Some((fitting, rule)) = self.dispatch.targets(uses, call)? else { continue };
            let Some(from) = file_nodes.node_at(call.pos()) else { continue };
            let (called, site) = (&uses[call.target], self.flow.site(self.refs.graph, file_nodes.file, call.site));
            let key = (address(&fitting), called, site.map(|site| site.solved));
            if !self.dispatch_nodes.contains_key(&key) {
                let layered = self.dispatch.layered(fitting, site);
                let nodes = self.nodes_for(&layered, uses.called_signature(call), site, rule);
                self.dispatch_nodes.insert(key, nodes);
            }
            let via = if rule == ResolutionRule::Interface { Some(self.refs.intern(called)) } else { None };
            for &to in &self.dispatch_nodes[&key] {
                let site = Some((file_nodes.file, call.pos()));
                self.refs.edges.push(Edge { site, via, ..Edge::new(from, to, EdgeKind::Call, rule) });
            }
        }
        Ok(())
    }

    /// Reports whether a target that fits a call, and is not known to flow there, is followed.
    fn follows_all(&self, site: Option<SiteFlow>) -> bool {
        self.flow.policy.all_targets || site.is_none()
    }

    /// Returns the dispatch nodes for a call. `signature` is set for the call of a function value.
    fn nodes_for(
        &mut self,
        layered: &LayeredTargets<'g>,
        signature: Option<Signature<'g>>,
        site: Option<SiteFlow>,
        rule: ResolutionRule,
    ) -> Vec<NodeId> {
        let widest = layered.followed().next_back().map_or(&[][..], |layer| &layer.targets);
        if signature.is_some() || widest.len() <= MAX_UNSHARED_TARGETS {
            let mut targets = self.declared_targets(layered, widest, |index| basis_among(&layered.layers, index));
            targets.extend(signature.into_iter().flat_map(|called| self.literal_targets(called, site)));
            return Vec::from_iter(self.add_dispatch_node(&targets, rule));
        }
        let mut nodes = Vec::new();
        for layer in layered.followed() {
            let key = (address(&layer.targets), layer.basis);
            if !self.layer_nodes.contains_key(&key) {
                let targets = self.declared_targets(layered, &layer.targets, |_| layer.basis);
                let node = self.add_dispatch_node(&targets, rule);
                self.layer_nodes.insert(key, node);
            }
            nodes.extend(self.layer_nodes[&key]);
        }
        nodes
    }

    fn declared_targets(
        &mut self,
        layered: &LayeredTargets<'g>,
        indexes: &[u32],
        basis_of: impl Fn(u32) -> Option<FlowBasis>,
    ) -> Vec<Target> {
        let target = |&index: &u32| {
            let DispatchTarget { id, is_converted, .. } = *layered.target(index);
            Target { node: self.refs.intern(id), basis: basis_of(index), is_converted }
        };
        indexes.iter().map(target).collect()
    }

    /// Returns the function literals that the call of a function value with this signature is followed to.
    fn literal_targets(&self, signature: Signature<'g>, site: Option<SiteFlow>) -> Vec<Target> {
        let mut bases = FxHashMap::default();
        for (value, basis) in site.into_iter().flat_map(|site| self.flow.values_in(site.solved.targets)) {
            if let FlowValue::Literal { file, index } = *value {
                bases.extend(self.flow_nodes.literal(file, index).map(|node| (node, Some(basis))));
            }
        }
        let unread_value =
            if self.flow.solution.has_unchecked_code { site.and_then(SiteFlow::unread_value) } else { None };
        if self.follows_all(site) || unread_value.is_some() {
            for EscapingLiteral { node, is_unread } in self.literals_matching(signature, site) {
                if is_unread && unread_value.is_some() {
                    bases.insert(node, unread_value);
                } else if self.follows_all(site) {
                    bases.entry(node).or_insert(None);
                }
            }
        }
        let mut targets: Vec<_> =
            bases.into_iter().map(|(node, basis)| Target { node, basis, is_converted: false }).collect();
        targets.sort_by_key(|target| target.node);
        targets
    }

    /// Returns the escaping function literals that fit a call of a function value with this signature.
    fn literals_matching(&self, signature: Signature<'g>, site: Option<SiteFlow>) -> Vec<EscapingLiteral> {
        let mut candidates: Vec<Signature<'g>> = if signature.is_closed() {
            self.open_signatures.iter().copied().chain([signature]).collect()
        } else {
            self.literals_by_signature.keys().copied().collect()
        };
        candidates.retain(|&own| own.matches(signature) && site.is_none_or(|site| site.may_have_signature(own)));
        candidates.iter().filter_map(|own| self.literals_by_signature.get(own)).flatten().copied().collect()
    }

    /// Adds a node with an edge to each target. Returns `None` if there are no targets.
    fn add_dispatch_node(&mut self, targets: &[Target], rule: ResolutionRule) -> Option<NodeId> {
        if targets.is_empty() {
            return None;
        }
        let node = self.refs.add_node(RefNode::Dispatch);
        let traced_count = targets.iter().filter(|target| target.basis == Some(FlowBasis::Traced)).count();
        let flowing_count = targets.iter().filter(|target| target.basis.is_some()).count();
        for &Target { node: to, basis, is_converted } in targets {
            let certainty = match basis {
                Some(FlowBasis::Traced) => Certainty::Likely.unless_wide(traced_count),
                Some(_) => Certainty::Weak.unless_wide(flowing_count),
                None => Certainty::Weak.unless_wide(targets.len()),
            };
            let edge = Edge::new(node, to, EdgeKind::Dispatch, rule);
            self.refs.edges.push(Edge { certainty, evidence: Some(Evidence::of(basis, is_converted)), basis, ..edge });
        }
        Some(node)
    }
}
