//! The interprocedural half of the forward analysis: passes facts into callees, and returns them to the right calls.
//!
//! Interface calls that have the same many targets go through one [`SharedDispatch`]. So n calls with m targets take
//! n + m steps, and not n * m.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::fact::{Arrival, ELEMENT};
use super::{AccessPath, CallContext, CallEffect, Fact, FlowState, ForwardSolver, Labels, StateId};
use crate::dataflow::call_targets::Caller;
use crate::dataflow::program::{BodyId, NodeId};
use crate::graph::dispatch::WIDE_SITE_THRESHOLD;
use crate::graph::dispatch::layers::address;
use crate::model::{Op, ResolutionRule};

/// How a fact leaves a function.
#[derive(Clone, Copy)]
pub enum Exit {
    /// Through this return node, as the result with this number.
    Result(NodeId, usize),
    /// Through a pointer that is a parameter or a captured variable.
    Pointer,
}

/// A call that passes a fact into a callee.
#[derive(Clone, Copy)]
struct IncomingCall {
    /// The state in the caller.
    state: StateId,
    call: NodeId,
    rule: ResolutionRule,
}

/// All that a caller can tell of a fact that leaves a method.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ExitEffect {
    /// The number of the result, or the index of the parameter's node.
    position: usize,
    arrival: Arrival,
    path: AccessPath,
    labels: Labels,
}

/// What an interface call passes to its many targets.
#[derive(PartialEq, Eq, Hash)]
struct DispatchKey {
    /// The address of the list of targets.
    targets: *const (),
    operand: usize,
    path: AccessPath,
    labels: Labels,
    is_in_test: bool,
}

/// Stands between the interface calls that have one [`DispatchKey`], and their targets.
#[derive(Default)]
struct SharedDispatch {
    incoming: Vec<IncomingCall>,
    /// The first state that leaves any target with each effect.
    exits: Vec<(StateId, Exit)>,
    effects: FxHashSet<ExitEffect>,
}

#[derive(Default)]
pub struct CallTables {
    /// For each `Entry` state, the calls that pass its fact in.
    incoming: FxHashMap<StateId, Vec<IncomingCall>>,
    /// For each `Entry` state, the states derived from it that leave the function.
    end_summaries: FxHashMap<StateId, Vec<(StateId, Exit)>>,
    dispatches: Vec<SharedDispatch>,
    dispatch_indexes: FxHashMap<DispatchKey, usize>,
    /// For each `Entry` state, the indexes of the dispatches that pass its fact in.
    dispatches_by_entry: FxHashMap<StateId, Vec<usize>>,
    /// The effects that each group of interface calls has been given without a calling context, by the group's address.
    returned_to_groups: FxHashSet<(*const (), ExitEffect)>,
}

impl ForwardSolver<'_, '_> {
    /// Applies the flow function of a call, one of whose operands is the node of state `id`.
    pub(super) fn call(&mut self, id: StateId, call: NodeId, operand: usize) {
        let (program, path) = (self.program, self.state(id).fact.path);
        if let Some(effects) = self.policy.call_effects(call, operand, path) {
            return effects.into_iter().for_each(|effect| self.apply(id, call, effect));
        }
        let targets = program.targets(call);
        if program.op(call) == Op::Invoke && targets.len() > WIDE_SITE_THRESHOLD {
            return self.dispatch(id, call, operand, &targets);
        }
        for &(body, rule) in targets.iter().filter(|(body, _)| program.may_affect(body.file, call.body)) {
            if let Some(parameter) = program.parameter_for(call, operand, body) {
                self.enter(id, call, parameter, rule);
            }
        }
    }

    /// Applies one effect of a call whose body is not analysed to the fact of state `id`.
    fn apply(&mut self, id: StateId, call: NodeId, effect: CallEffect) {
        let (path, whole) = (self.state(id).fact.path, AccessPath::default());
        let (node, path, arrival, step) = match effect {
            CallEffect::Computes(node) => (node, whole, Arrival::Computed, None),
            CallEffect::Copies(node) => (node, path, Arrival::Computed, None),
            CallEffect::TakesElement(node) if path.is_empty() || path.first() == ELEMENT => {
                (node, path.without_first(), Arrival::Computed, None)
            }
            CallEffect::TakesElement(_) => return,
            CallEffect::PutsElement(node) => (node, path, Arrival::Stored, Some(ELEMENT)),
            CallEffect::Writes(node, extent) => (node, AccessPath::of(extent), Arrival::Stored, None),
            CallEffect::WritesThroughElements(node) => (node, whole, Arrival::StoredThroughMember, Some(ELEMENT)),
            CallEffect::Publishes(nodes) => return self.propagate_globally(id, nodes, path, ResolutionRule::Reference),
        };
        let mut state = FlowState { through: Some(call), ..self.successor(id, node, path, arrival) };
        state.fact.labels = state.fact.labels.without(self.policy.cleared_labels(self.program.text(call)));
        match step {
            Some(step) => self.add_member(id, state, step),
            None => _ = self.add(state),
        }
    }

    /// Passes the fact of state `id` to the many targets of an interface call, and applies their known exits.
    fn dispatch(&mut self, id: StateId, call: NodeId, operand: usize, targets: &Rc<[(BodyId, ResolutionRule)]>) {
        let (program, Fact { path, labels, .. }) = (self.program, self.state(id).fact);
        let is_in_test = program.graph.file(call.body.file).test;
        let (key, new_index) =
            (DispatchKey { targets: address(targets), operand, path, labels, is_in_test }, self.calls.dispatches.len());
        let index = *self.calls.dispatch_indexes.entry(key).or_insert(new_index);
        if index == new_index {
            self.calls.dispatches.push(SharedDispatch::default());
            for &(body, rule) in targets.iter().filter(|(body, _)| program.may_affect(body.file, call.body)) {
                let Some(parameter) = program.parameter_for(call, operand, body) else { continue };
                let Some(entry) = self.add_entry(id, call, parameter, rule) else { continue };
                self.calls.dispatches_by_entry.entry(entry).or_default().push(index);
                for (exit_state, exit) in self.calls.end_summaries.get(&entry).cloned().unwrap_or_default() {
                    self.exit_to_dispatch(index, exit_state, exit);
                }
            }
        }
        let rule = ResolutionRule::Interface;
        self.calls.dispatches[index].incoming.push(IncomingCall { state: id, call, rule });
        for (exit_state, exit) in self.calls.dispatches[index].exits.clone() {
            self.return_to(exit_state, exit, Some(id), call, rule);
        }
    }

    /// Returns the fact of state `id` to the calls of a dispatch, unless another target has had the same effect.
    fn exit_to_dispatch(&mut self, index: usize, id: StateId, exit: Exit) {
        let effect = self.effect_of(id, exit);
        let dispatch = &mut self.calls.dispatches[index];
        if dispatch.effects.insert(effect) {
            dispatch.exits.push((id, exit));
            for IncomingCall { state, call, rule } in dispatch.incoming.clone() {
                self.return_to(id, exit, Some(state), call, rule);
            }
        }
    }

    fn effect_of(&self, id: StateId, exit: Exit) -> ExitEffect {
        let Fact { node, path, labels, arrival } = self.state(id).fact;
        match exit {
            Exit::Result(_, position) => {
                let labels = labels.without(self.policy.cleared_labels(self.program.function(node.body)));
                ExitEffect { position, arrival: Arrival::Computed, path, labels }
            }
            Exit::Pointer => ExitEffect { position: node.index as usize, arrival, path, labels },
        }
    }

    /// Adds the state in which a call has passed the fact of state `id` to a parameter or a free variable.
    fn add_entry(&mut self, id: StateId, call: NodeId, parameter: NodeId, rule: ResolutionRule) -> Option<StateId> {
        let state = self.successor(id, parameter, self.state(id).fact.path, Arrival::Computed);
        let rule = state.rule.reached_through(rule);
        self.add(FlowState { context: CallContext::Entry, through: Some(call), rule, ..state })
    }

    /// Passes the fact of state `id` to a callee's parameter or free variable, and applies the callee's known exits.
    pub(super) fn enter(&mut self, id: StateId, call: NodeId, parameter: NodeId, rule: ResolutionRule) {
        let Some(entry) = self.add_entry(id, call, parameter, rule) else { return };
        self.calls.incoming.entry(entry).or_default().push(IncomingCall { state: id, call, rule });
        for (exit_state, exit) in self.calls.end_summaries.get(&entry).cloned().unwrap_or_default() {
            self.return_to(exit_state, exit, Some(id), call, rule);
        }
    }

    /// Records that state `id` leaves its function, and returns its fact to the calls that its context allows.
    pub(super) fn exit(&mut self, id: StateId, exit: Exit) {
        let (program, state) = (self.program, self.state(id));
        let entry = match state.context {
            CallContext::Within(entry) => entry,
            CallContext::Entry => id,
            CallContext::Unbalanced => return self.return_to_all_callers(id, exit, None),
        };
        self.calls.end_summaries.entry(entry).or_default().push((id, exit));
        for IncomingCall { state: call_state, call, rule } in
            self.calls.incoming.get(&entry).cloned().unwrap_or_default()
        {
            self.return_to(id, exit, Some(call_state), call, rule);
        }
        for index in self.calls.dispatches_by_entry.get(&entry).cloned().unwrap_or_default() {
            self.exit_to_dispatch(index, id, exit);
        }
        // A store to a captured variable is visible in the enclosing function, no matter which function calls the
        // literal.
        if let (Exit::Pointer, Op::FreeVariable, Some(closure)) =
            (exit, program.op(state.fact.node), program.closure_of(state.fact.node.body))
            && program.op(self.state(entry).fact.node) != Op::FreeVariable
        {
            self.return_to(id, exit, None, closure, ResolutionRule::Static);
        }
    }

    /// Returns the fact of state `id` to every caller of its function that can receive the fact through `exit`.
    ///
    /// `creator` is a state in the function that created the closure or method value. Calls in that function keep the
    /// calling context of `creator`.
    fn return_to_all_callers(&mut self, id: StateId, exit: Exit, creator: Option<StateId>) {
        let (program, Fact { node, path, .. }) = (self.program, self.state(id).fact);
        let is_by_pointer = matches!(exit, Exit::Pointer);
        let is_captured = program.op(node) == Op::FreeVariable;
        let is_receiver = node.index == 1;
        // A captured variable or a receiver may be bound where the function value is created, and not at its call.
        let is_bound = is_by_pointer && (is_captured || is_receiver);
        let (mut callers, groups) = (program.own_callers(node.body).to_vec(), program.interface_callers(node.body));
        for group in &groups {
            let key = (address(group), self.effect_of(id, exit));
            if creator.is_some() || self.calls.returned_to_groups.insert(key) {
                callers.extend(group.iter());
            }
        }
        callers.retain(|caller| match exit {
            Exit::Pointer if caller.is_callback() || is_captured => false,
            Exit::Pointer => !is_bound || program.op(caller.call) != Op::CallValue,
            Exit::Result(..) => !caller.is_callback() || !self.libraries.is_described(caller.call),
        });
        if is_bound {
            callers.extend(
                program
                    .function_values_of(node.body)
                    .into_iter()
                    .map(|call| Caller { call, rule: ResolutionRule::Static }),
            );
        }
        if is_by_pointer
            && callers.is_empty()
            && groups.iter().all(|group| group.is_empty())
            && let Some(field) = self.first_field(path)
            && program.is_in_repo(field)
        {
            // A caller outside the repository may pass the object on to any function that reads the field.
            self.propagate_to_field(id, field, path.without_first());
        }
        for Caller { call, rule } in callers {
            let call_state = creator.filter(|&creator| self.state(creator).fact.node.body == call.body);
            self.return_to(id, exit, call_state, call, rule);
        }
    }

    /// Returns the fact of state `id` to one call. `call` may also be the node that creates a closure or a method
    /// value.
    ///
    /// `call_state` is the caller's state whose calling context the fact resumes, if there is one.
    fn return_to(&mut self, id: StateId, exit: Exit, call_state: Option<StateId>, call: NodeId, rule: ResolutionRule) {
        let (program, FlowState { fact, rule: callee_rule, .. }) = (self.program, self.state(id));
        let (destinations, through, cleared) = match (exit, program.op(call)) {
            (Exit::Result(..), Op::Closure | Op::Method) => return self.return_to_all_callers(id, exit, call_state),
            // What a functional option has captured, it writes through a parameter that only its calls supply.
            (Exit::Pointer, Op::Closure | Op::Method)
                if program.op(fact.node) == Op::Parameter && fact.node.index > 1 =>
            {
                return self.return_to_all_callers(id, exit, call_state);
            }
            (Exit::Result(return_node, returned), _) => {
                // A dependency may return the result of a callback as any of its own results.
                let results = program
                    .results(call)
                    .into_iter()
                    .filter(|(_, number)| *number == returned || rule == ResolutionRule::Callback);
                let cleared_by_body = self.policy.cleared_labels(program.function(fact.node.body));
                let cleared = cleared_by_body.union(self.policy.cleared_labels(program.text(call)));
                (results.map(|(result, _)| result).collect(), return_node, cleared)
            }
            (Exit::Pointer, _) => (Vec::from_iter(self.operand_passed_for(fact.node, call)), call, Labels::NONE),
        };
        let arrival = if matches!(exit, Exit::Pointer) { fact.arrival } else { Arrival::Computed };
        for destination in destinations {
            let mut state = self.successor(call_state.unwrap_or(id), destination, fact.path, arrival);
            state.fact.labels = fact.labels.without(cleared);
            let context = if call_state.is_some() { state.context } else { CallContext::Unbalanced };
            let rule = state.rule.reached_through(callee_rule).reached_through(rule);
            let call_state = call_state.map(|before| (before, call));
            self.add(FlowState { context, from: Some(id), call_state, through: Some(through), rule, ..state });
        }
    }

    /// Returns the operand that a call, a closure or a method value supplies for a parameter or a free variable, or
    /// `None` if that kind of node does not supply it.
    fn operand_passed_for(&self, formal: NodeId, call: NodeId) -> Option<NodeId> {
        let program = self.program;
        let is_captured = program.op(formal) == Op::FreeVariable;
        let first_index = if is_captured { program.body(formal.body).parameters + 1 } else { 1 };
        let number = formal.index - first_index;
        let is_supplied = match program.op(call) {
            Op::Closure => is_captured,
            _ if is_captured => false,
            Op::Call | Op::Invoke => true,
            // A method value supplies only the receiver, and a call of a function value only the arguments.
            Op::Method => number == 0,
            _ => number != 0,
        };
        if is_supplied { Some(program.operand(call, number as usize)) } else { None }
    }
}
