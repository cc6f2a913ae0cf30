//! Binds each dynamic call to the targets of the labels that get to it: the call's arguments flow to the target's
//! parameters, and the target's results to the call's.
//!
//! Calls that get the same large set of labels share one *port* for each argument and result. So n calls with m targets
//! take n + m edges, and not n * m.

use std::rc::Rc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

use super::Solver;
use super::filters::Filters;
use super::pools::PoolId;
use super::program::{Function, Label, Site};
use super::propagation::{LabelSet, Node};
use crate::model::{SiteKind, SymbolId};

/// The least number of labels for which calls share ports.
const MIN_SHARED_LABELS: u64 = 16;

/// What one label makes of a call.
#[derive(Clone, Copy)]
enum Binding<'g> {
    Body(Function<'g>),
    /// The call runs a function whose body is not known.
    Pool(PoolId),
    /// The call is forwarded to the values of a node that fit a filter.
    Forward(Node, &'g str),
}

/// The bindings of a set of labels, for all the calls that get it.
#[derive(Default)]
struct SharedTargets<'g> {
    /// The ports that lead to the parameters of all the bodies, and those that their results lead to.
    arguments: Vec<Node>,
    results: Vec<Node>,
    /// The bindings other than bodies.
    others: Vec<Binding<'g>>,
    /// The sets whose addresses are in the key, which must stay in use.
    _keyed_sets: Vec<LabelSet>,
}

/// By the called method, the address of the labels, and that of the labels among them which are bound already, if any.
type SharedTargetsByLabels<'g> =
    FxHashMap<(&'g str, *const RoaringBitmap, Option<*const RoaringBitmap>), Rc<SharedTargets<'g>>>;

/// A node whose labels a call is dispatched on.
pub struct Receiver {
    pub node: Node,
    /// The labels that fit the node's static type, or `None` for all.
    fitting: Option<LabelSet>,
    /// How many labels the node had when they were last looked at.
    seen_count: u64,
}

pub struct SiteState {
    /// The call's own operand, and then the embedded fields to which its receivers forward it.
    pub receivers: Vec<Receiver>,
    /// The labels that the call has been dispatched on.
    pub reached: LabelSet,
    /// The pools that the call's arguments and results are joined to.
    pools: Vec<PoolId>,
}

impl SiteState {
    pub fn new<'g>(site: &Site<'g>, filters: &mut Filters<'_, 'g>) -> Self {
        let receiver = Receiver { node: site.value, fitting: filters.labels_fitting(site.filter), seen_count: 0 };
        Self { receivers: vec![receiver], reached: LabelSet::default(), pools: Vec::new() }
    }

    /// Makes the next [`Solver::bind_sites`] look at all the labels of the receivers again.
    pub fn forget_seen_labels(&mut self) {
        for receiver in &mut self.receivers {
            receiver.seen_count = 0;
        }
    }

    /// Reports whether the call may run a function whose body is not known.
    pub fn runs_unread_code(&self) -> bool {
        !self.pools.is_empty()
    }
}

/// Intersects sets of labels once for all the sites that have the same two. The sets must outlive this value.
#[derive(Default)]
struct Intersections(FxHashMap<(*const RoaringBitmap, *const RoaringBitmap), LabelSet>);

impl Intersections {
    fn of(&mut self, labels: &LabelSet, allowed: &LabelSet) -> LabelSet {
        let intersect = || if labels.is_subset(allowed) { labels.clone() } else { Rc::new(&**labels & &**allowed) };
        self.0.entry((Rc::as_ptr(labels), Rc::as_ptr(allowed))).or_insert_with(intersect).clone()
    }
}

impl<'g> Solver<'_, 'g> {
    /// Dispatches every call on the labels that are new to it. Reports whether a call has gained a receiver, whose
    /// labels it has not seen yet.
    pub(super) fn bind_sites(&mut self) -> bool {
        let mut has_new_receivers = false;
        let (mut intersections, mut shared) = (Intersections::default(), SharedTargetsByLabels::default());
        for index in 0..self.sites.len() {
            let receiver_count = self.sites[index].receivers.len();
            for position in 0..receiver_count {
                let receiver = &mut self.sites[index].receivers[position];
                let labels = self.flow.labels(receiver.node);
                if std::mem::replace(&mut receiver.seen_count, labels.len()) == labels.len() {
                    continue;
                }
                let fitting = match &receiver.fitting {
                    Some(fitting) => intersections.of(labels, fitting),
                    None => labels.clone(),
                };
                let linked = self.binaries.labels_linked_with(self.program.sites[index].file);
                self.dispatch_on(index, intersections.of(&fitting, linked), &mut shared);
            }
            has_new_receivers |= self.sites[index].receivers.len() > receiver_count;
        }
        has_new_receivers
    }

    fn dispatch_on(&mut self, index: usize, labels: LabelSet, shared: &mut SharedTargetsByLabels<'g>) {
        let (site, before) = (&self.program.sites[index], self.sites[index].reached.clone());
        if labels.len() <= before.len() && labels.is_subset(&before) {
            return;
        }
        self.sites[index].reached =
            if before.is_subset(&labels) { labels.clone() } else { Rc::new(&*before | &*labels) };
        if site.row.kind == SiteKind::Handoff {
            return;
        }
        if labels.len() < MIN_SHARED_LABELS {
            for binding in self.bindings(site, &(&*labels - &*before)) {
                self.bind(index, binding);
            }
            return;
        }
        // Binding a few labels again lets calls with different pasts share ports.
        let bound = if before.len() * 2 < labels.len() { None } else { Some(before) };
        let key = (site.method, Rc::as_ptr(&labels), bound.as_ref().map(Rc::as_ptr));
        let targets = shared.entry(key).or_insert_with(|| self.share(site, labels, bound).into()).clone();
        self.join_call(site, targets.arguments.iter().copied(), targets.results.iter().copied());
        for &binding in &targets.others {
            self.bind(index, binding);
        }
    }

    /// Makes the ports for the calls like `site` that get `labels`, without those that are `bound` already.
    fn share(&mut self, site: &Site, labels: LabelSet, bound: Option<LabelSet>) -> SharedTargets<'g> {
        let new_labels = bound.as_ref().map_or_else(|| (*labels).clone(), |bound| &*labels - &**bound);
        let mut shared =
            SharedTargets { _keyed_sets: [labels].into_iter().chain(bound).collect(), ..Default::default() };
        for binding in self.bindings(site, &new_labels) {
            match binding {
                Binding::Body(function) => {
                    let file = &self.program.files[function.file];
                    for (position, parameter) in file.nodes(function.row.parameters).enumerate() {
                        let port = self.port(&mut shared.arguments, position);
                        self.flow.add_edge(port, parameter);
                    }
                    for (position, returned) in file.nodes(function.row.results).enumerate() {
                        let port = self.port(&mut shared.results, position);
                        self.flow.add_edge(returned, port);
                    }
                }
                Binding::Pool(pool)
                    if shared.others.iter().any(|other| matches!(other, Binding::Pool(known) if *known == pool)) => {}
                other => shared.others.push(other),
            }
        }
        shared
    }

    /// Returns the port at a position, which is at most one past the last, and adds it if it is new.
    fn port(&mut self, ports: &mut Vec<Node>, position: usize) -> Node {
        if position == ports.len() {
            ports.push(self.flow.add_node(LabelSet::default(), None));
        }
        ports[position]
    }

    /// Returns what some labels make of a call.
    fn bindings(&self, site: &Site, labels: &RoaringBitmap) -> Vec<Binding<'g>> {
        let (program, mut bindings) = (self.program, Vec::new());
        for label in labels {
            match (&program.labels[label as usize], site.row.kind) {
                (Label::UnreadValue, _) => bindings.push(Binding::Pool(PoolId::UNREAD)),
                (Label::MadeByReflection(reflection), SiteKind::Call) => {
                    bindings.push(Binding::Pool(self.pools.of_reflection(*reflection)));
                }
                (Label::Function { id, .. }, SiteKind::Call) => self.add_declared(&mut bindings, id),
                (Label::Closure { function, .. }, SiteKind::Call) => {
                    bindings.push(Binding::Body(program.functions[*function]))
                }
                (Label::Type(ty), SiteKind::Invoke) => match ty.methods.and_then(|set| set.method(site.method)) {
                    Some(method) if method.r#abstract => {
                        let mut forwards =
                            ty.forwards.iter().filter(|forward| forward.method == site.method).peekable();
                        if forwards.peek().is_none() {
                            // The struct is unread, so its field holds what unread code may have put there.
                            bindings.push(Binding::Forward(self.pools.supply(PoolId::UNREAD), &method.embedded));
                        }
                        bindings.extend(forwards.map(|forward| Binding::Forward(forward.field, forward.filter)));
                    }
                    Some(method) => self.add_declared(&mut bindings, &method.declared),
                    None => {}
                },
                _ => {}
            }
        }
        bindings
    }

    fn add_declared(&self, bindings: &mut Vec<Binding<'g>>, id: &SymbolId) {
        let count = bindings.len();
        bindings.extend(self.program.bodies_of(id).map(Binding::Body));
        if bindings.len() == count {
            bindings.extend(self.pool_behind(id).map(Binding::Pool));
        }
    }

    fn bind(&mut self, index: usize, binding: Binding<'g>) {
        let program = self.program;
        match binding {
            Binding::Body(Function { file, row }) => {
                let file = &program.files[file];
                self.join_call(&program.sites[index], file.nodes(row.parameters), file.nodes(row.results));
            }
            Binding::Pool(pool) => self.bind_to_pool(index, pool),
            Binding::Forward(node, filter) => self.add_receiver(index, node, filter),
        }
    }

    fn add_receiver(&mut self, index: usize, node: Node, filter: &'g str) {
        let fitting = self.filters.labels_fitting(filter);
        let is_same = |other: &Receiver| {
            other.node == node && other.fitting.as_ref().map(Rc::as_ptr) == fitting.as_ref().map(Rc::as_ptr)
        };
        if !self.sites[index].receivers.iter().any(is_same) {
            self.sites[index].receivers.push(Receiver { node, fitting, seen_count: 0 });
        }
    }

    /// Joins a call's arguments to `parameters`, and the nodes of what is `returned` to its results.
    fn join_call(&mut self, site: &Site, parameters: impl Iterator<Item = Node>, returned: impl Iterator<Item = Node>) {
        let caller = &self.program.files[site.file];
        for (argument, parameter) in caller.nodes(site.row.arguments).zip(parameters) {
            self.flow.add_edge(argument, parameter);
        }
        for (returned, result) in returned.zip(caller.nodes(site.row.results)) {
            self.flow.add_edge(returned, result);
        }
    }

    /// Binds a call to a function whose body is not known.
    fn bind_to_pool(&mut self, index: usize, pool: PoolId) {
        if self.sites[index].pools.contains(&pool) {
            return;
        }
        self.sites[index].pools.push(pool);
        let site = &self.program.sites[index];
        let file = &self.program.files[site.file];
        for argument in file.nodes(site.row.arguments) {
            self.give_to_pool(pool, argument);
        }
        for result in file.nodes(site.row.results) {
            self.fill_from_pool(pool, result);
        }
        for part in file.nodes(site.row.parts) {
            self.expose(pool, part);
        }
    }
}
