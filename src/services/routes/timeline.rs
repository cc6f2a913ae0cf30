//! Tells whether one call is sure to run before another, as `r.Use(auth)` before `r.GET(path, h)`.
//!
//! Both calls are followed up their call stacks to a function that leads to both. There the order is that of the source.
//! A call is sure to run if no branch on its way down from that function can skip it. Summaries have no control flow, so
//! the branches come from the syntax. `goto`, `break` and `continue` are ignored.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::dataflow::backward::{Derivation, FrameNode};
use crate::dataflow::memo::Memo;
use crate::dataflow::program::{BodyId, NodeId};
use crate::model::{Budget, FileId, Op, Pos};
use crate::services::Service;
use crate::services::libraries::LibraryRole;
use crate::services::service::{BackwardSolver, SourceReader};
use crate::syntax;

/// One execution of a node: the node, followed by as much of its call stack as is known.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Event(Vec<NodeId>);

fn stacks_agree(a: &[NodeId], b: &[NodeId]) -> bool {
    a.iter().zip(b).all(|(a, b)| a == b)
}

impl Event {
    pub fn of(solver: &BackwardSolver, value: FrameNode, derivation: &Derivation) -> Self {
        let callers = solver.call_stack(value, derivation).into_iter();
        Self([value.node].into_iter().chain(callers.take_while(|&call| solver.program.op(call).is_call())).collect())
    }

    /// Reports whether two events are of one node, and their call stacks agree as far as both are known.
    pub fn may_be(&self, other: &Self) -> bool {
        stacks_agree(&self.0, &other.0)
    }
}

/// The code of each file that may be skipped, parsed on first use.
pub struct Branches<'g> {
    read_source: SourceReader<'g>,
    /// `None` stands for the branches of a file that cannot be read.
    by_file: Memo<FileId, Option<Range<Pos>>>,
}

impl<'g> Branches<'g> {
    pub fn new(read_source: SourceReader<'g>) -> Self {
        Self { read_source, by_file: Memo::default() }
    }

    fn of(&self, file: FileId) -> Rc<[Option<Range<Pos>>]> {
        self.by_file.get(&file, || match (self.read_source)(file) {
            Some(text) => syntax::branches(&text).into_iter().map(Some).collect(),
            None => vec![None],
        })
    }
}

/// Reports whether a node runs whenever `other`, of the same body, does. Without `other`, whenever the body does.
fn runs_with(service: &Service, node: NodeId, other: Option<NodeId>) -> bool {
    let (pos, body_start) = (service.node(node).pos(), service.body(node.body).pos());
    let other = other.map(|other| service.node(other).pos());
    service.branches.of(node.body.file).iter().all(|branch| {
        branch.as_ref().is_some_and(|branch| {
            branch.start < body_start || !branch.contains(&pos) || other.is_some_and(|other| branch.contains(&other))
        })
    })
}

/// Reports whether no branch can skip a node and still get to an event.
pub fn is_unconditional_for(service: &Service, node: NodeId, event: &Event) -> bool {
    let call = event.0.iter().copied().find(|call| call.body == node.body);
    let is_own_argument = call.is_some_and(|call| service.operands(call).any(|operand| operand == node));
    is_own_argument || runs_with(service, node, call)
}

/// What is certain about one event, given that another happens.
#[derive(Clone, Copy)]
pub struct Timing {
    pub always_runs: bool,
    pub always_precedes: bool,
    pub never_precedes: bool,
    /// The other event is also reached from a function that does not lead to this event. The fields above leave that
    /// function out.
    has_unrelated_caller: bool,
    /// The greatest [`LeadingCall::level`] at which the two events were compared.
    level: usize,
}

impl Timing {
    const UNKNOWN: Self = Self {
        always_runs: false,
        always_precedes: false,
        never_precedes: false,
        has_unrelated_caller: false,
        level: 0,
    };
    /// The identity of [`Self::and`].
    const NO_CALLERS: Self = Self { always_runs: true, always_precedes: true, never_precedes: true, ..Self::UNKNOWN };

    /// Returns what holds on both of two call stacks.
    fn and(self, other: Self) -> Self {
        Self {
            always_runs: self.always_runs && other.always_runs,
            always_precedes: self.always_precedes && other.always_precedes,
            never_precedes: self.never_precedes && other.never_precedes,
            has_unrelated_caller: self.has_unrelated_caller || other.has_unrelated_caller,
            level: self.level.max(other.level),
        }
    }
}

/// A call that leads to an event.
#[derive(Clone, Copy)]
struct LeadingCall {
    call: NodeId,
    /// The number of calls between this one and the event, which is its index in the event's stack if that is known.
    level: usize,
    /// The event happens whenever the call does.
    is_sure: bool,
}

pub struct Timeline<'s, 'g> {
    pub service: &'s Service<'g>,
    leading_calls: Memo<Event, LeadingCall>,
}

impl<'s, 'g> Timeline<'s, 'g> {
    pub fn new(service: &'s Service<'g>) -> Self {
        Self { service, leading_calls: Memo::default() }
    }

    /// Returns when `event` happens, relative to `other`.
    pub fn timing(&self, event: &Event, other: &Event) -> Timing {
        let timing = self.related_timing(event, other, usize::MAX);
        if timing.has_unrelated_caller { Timing::UNKNOWN } else { timing }
    }

    /// Like [`Self::timing`], for two events on an object that `creation` makes. What the creating function always does
    /// to the object precedes what is done by code that this function does not call.
    pub fn timing_on_object(&self, event: &Event, other: &Event, creation: Option<&Event>) -> Timing {
        let setup = creation.map(|creation| self.timing(event, creation));
        let Some(setup) = setup.filter(|setup| setup.always_runs) else { return self.timing(event, other) };
        let timing = self.related_timing(event, other, setup.level);
        Timing { never_precedes: timing.never_precedes && !timing.has_unrelated_caller, ..timing }
    }

    /// Compares two events in the functions that are at most `max_level` calls above `event`.
    fn related_timing(&self, event: &Event, other: &Event, max_level: usize) -> Timing {
        let within =
            |leading: &[LeadingCall]| Vec::from_iter(leading.iter().copied().filter(|it| it.level <= max_level));
        // The known stacks usually meet, and then no caller has to be loaded.
        let mut leading = within(&self.known_leading_calls(event));
        if let Some(timing) = self.timing_on_stack(event, &leading, other) {
            return timing;
        }
        if max_level >= leading.len() {
            leading = within(&self.leading_calls.get(event, || self.all_leading_calls(event)));
        }
        self.timing_on_stack(event, &leading, other).unwrap_or_else(|| match other.0.last() {
            Some(outermost) => self.timing_in_callers(&leading, outermost.body, &mut FxHashSet::default(), 0),
            None => Timing::UNKNOWN,
        })
    }

    /// Returns the timing in the innermost function on the stack of `other` that leads to `event`, if there is one.
    fn timing_on_stack(&self, event: &Event, leading: &[LeadingCall], other: &Event) -> Option<Timing> {
        other.0.iter().enumerate().find_map(|(level, &call)| {
            let is_same_activation = |leading: &&LeadingCall| {
                stacks_agree(event.0.get(leading.level + 1..).unwrap_or_default(), &other.0[level + 1..])
            };
            self.timing_in_body(leading.iter().filter(is_same_activation), call)
        })
    }

    /// Returns the timing that holds for every caller of a body.
    fn timing_in_callers(
        &self,
        leading: &[LeadingCall],
        body: BodyId,
        visited: &mut FxHashSet<BodyId>,
        depth: usize,
    ) -> Timing {
        if !visited.insert(body) {
            return Timing::NO_CALLERS;
        }
        let callers = self.service.callers(body);
        if callers.is_empty() || depth >= Budget::ValueCalls.limit() {
            return Timing { has_unrelated_caller: true, ..Timing::NO_CALLERS };
        }
        callers.iter().fold(Timing::NO_CALLERS, |timing, caller| {
            let here = self.timing_in_body(leading.iter(), caller.call);
            timing.and(here.unwrap_or_else(|| self.timing_in_callers(leading, caller.call.body, visited, depth + 1)))
        })
    }

    /// Returns `None` if no other call of `call`'s body is among `leading`.
    fn timing_in_body<'l>(&self, leading: impl Iterator<Item = &'l LeadingCall>, call: NodeId) -> Option<Timing> {
        let mut found = None;
        for other in leading.filter(|other| other.call.body == call.body && other.call != call) {
            let timing = found.get_or_insert(Timing { never_precedes: true, ..Timing::UNKNOWN });
            let runs = other.is_sure && runs_with(self.service, other.call, Some(call));
            let precedes = self.precedes(other.call, call);
            timing.always_runs |= runs;
            timing.always_precedes |= runs && precedes;
            timing.never_precedes &= !precedes;
            timing.level = timing.level.max(other.level);
        }
        found
    }

    /// Compares two nodes of one body. A call follows its operands, wherever they are written.
    fn precedes(&self, a: NodeId, b: NodeId) -> bool {
        if self.service.node(a).pos() < self.service.node(b).pos() {
            !self.is_operand_of(b, a)
        } else {
            self.is_operand_of(a, b)
        }
    }

    /// Reports whether `inner` is written inside the arguments of the call `outer`.
    fn is_operand_of(&self, inner: NodeId, outer: NodeId) -> bool {
        let service = self.service;
        let (mut pending, mut seen) = (vec![outer], FxHashSet::default());
        while let Some(node) = pending.pop() {
            for operand in service.operands(node).filter(|operand| (inner.index..node.index).contains(&operand.index)) {
                if operand == inner {
                    return true;
                }
                if service.op(operand) != Op::Merge && seen.insert(operand) {
                    pending.push(operand);
                }
            }
        }
        false
    }

    fn known_leading_calls(&self, event: &Event) -> Vec<LeadingCall> {
        let mut found: Vec<LeadingCall> = Vec::new();
        for &call in &event.0 {
            found.push(match found.last() {
                Some(&inner) => self.through(inner, call),
                None => LeadingCall { call, level: 0, is_sure: true },
            });
        }
        found
    }

    /// Returns the calls on an event's stack, and above those the calls of the call graph, breadth first.
    fn all_leading_calls(&self, event: &Event) -> Vec<LeadingCall> {
        let mut found = self.known_leading_calls(event);
        let (mut next, mut visited) = (found.len().saturating_sub(1), FxHashSet::default());
        while let Some(&inner) = found.get(next) {
            next += 1;
            if inner.level < Budget::ValueCalls.limit() && visited.insert(inner.call.body) {
                let callers = self.service.callers(inner.call.body);
                found.extend(callers.iter().map(|caller| self.through(inner, caller.call)));
            }
        }
        found
    }

    /// Returns `call`, which calls the body of `inner`, as a leading call.
    fn through(&self, inner: LeadingCall, call: NodeId) -> LeadingCall {
        let service = self.service;
        // A function such as chi's `Route` always runs its callback.
        let enters_body = matches!(*service.targets(call), [(body, _)] if body == inner.call.body)
            || service.has_role(call, |role| matches!(role, LibraryRole::Group { .. }));
        let is_sure = inner.is_sure && enters_body && runs_with(service, inner.call, None);
        LeadingCall { call, level: inner.level + 1, is_sure }
    }
}
