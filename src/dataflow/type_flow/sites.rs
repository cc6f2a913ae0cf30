//! Binds each dynamic call to the targets of the labels that get to it: the call's arguments flow to the target's
//! parameters, and the target's results to the call's.

use std::rc::Rc;

use roaring::RoaringBitmap;
use rustc_hash::FxHashMap;

use super::Solver;
use super::filters::Filters;
use super::pools::PoolId;
use super::program::{Function, Label, LabelId, Site};
use super::propagation::{LabelSet, Node};
use crate::model::{SiteKind, SymbolId};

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
        let mut intersections = Intersections::default();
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
                self.dispatch_on(index, intersections.of(&fitting, linked));
            }
            has_new_receivers |= self.sites[index].receivers.len() > receiver_count;
        }
        has_new_receivers
    }

    fn dispatch_on(&mut self, index: usize, labels: LabelSet) {
        let reached = &mut self.sites[index].reached;
        let new_labels = &*labels - &**reached;
        if new_labels.is_empty() {
            return;
        }
        if reached.is_subset(&labels) {
            *reached = labels;
        } else {
            *Rc::make_mut(reached) |= &new_labels;
        }
        if self.program.sites[index].row.kind != SiteKind::Handoff {
            for label in new_labels {
                self.dispatch(index, label);
            }
        }
    }

    /// Binds a call to the target that one label gives it.
    fn dispatch(&mut self, index: usize, label: LabelId) {
        let (program, site) = (self.program, &self.program.sites[index]);
        match (&program.labels[label as usize], site.row.kind) {
            (Label::UnreadValue, _) => self.bind_to_pool(index, PoolId::UNREAD),
            (Label::MadeByReflection(reflection), SiteKind::Call) => {
                self.bind_to_pool(index, self.pools.of_reflection(*reflection));
            }
            (Label::Function { id, .. }, SiteKind::Call) => self.bind_to_declared(index, id),
            (Label::Closure { function, .. }, SiteKind::Call) => self.bind(site, program.functions[*function]),
            (Label::Type(ty), SiteKind::Invoke) => match ty.methods.and_then(|set| set.method(site.method)) {
                Some(method) if method.r#abstract => {
                    let mut forwards = ty.forwards.iter().filter(|forward| forward.method == site.method).peekable();
                    if forwards.peek().is_none() {
                        // The struct is unread, so its field holds what unread code may have put there.
                        self.add_receiver(index, self.pools.supply(PoolId::UNREAD), &method.embedded);
                    }
                    for forward in forwards {
                        self.add_receiver(index, forward.field, forward.filter);
                    }
                }
                Some(method) => self.bind_to_declared(index, &method.declared),
                None => {}
            },
            _ => {}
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

    fn bind_to_declared(&mut self, index: usize, id: &SymbolId) {
        let (program, site) = (self.program, &self.program.sites[index]);
        let flow = program.files[site.file].flow;
        if [site.row.arguments, site.row.results, site.row.parts].iter().all(|&list| flow[list].is_empty()) {
            return;
        }
        let mut bodies = program.bodies_of(id).peekable();
        if bodies.peek().is_none()
            && let Some(pool) = self.pool_behind(id)
        {
            self.bind_to_pool(index, pool);
        }
        for function in bodies {
            self.bind(site, function);
        }
    }

    fn bind(&mut self, site: &Site, function: Function) {
        let (caller, callee) = (&self.program.files[site.file], &self.program.files[function.file]);
        for (argument, parameter) in caller.nodes(site.row.arguments).zip(callee.nodes(function.row.parameters)) {
            self.flow.add_edge(argument, parameter);
        }
        for (returned, result) in callee.nodes(function.row.results).zip(caller.nodes(site.row.results)) {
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
