//! Follows values forward through the whole program, with each return matched to its call.
//!
//! This is the IFDS tabulation algorithm (Reps, Horwitz and Sagiv, "Precise Interprocedural Dataflow Analysis via Graph
//! Reachability", POPL 1995). The exploded supergraph is built on demand, with the `Incoming` and `EndSummary` tables
//! of Naeem, Lhoták and Rodriguez ("Practical Extensions to the IFDS Algorithm", CC 2010). It runs over SSA def-use
//! edges, and not over a control-flow graph.
//!
//! A fact says that a node holds a tracked value at an access path, such as `x.f[i].g`. A fact that enters a function
//! is propagated there once, and returns only to the calls that passed it in. A fact that arises inside a function
//! returns to every caller. After a store, aliases are found by following the base pointer backward, in the spirit of
//! FlowDroid (Arzt et al., PLDI 2014).
//!
//! Approximations:
//!
//! - Access paths have at most four steps. Past that, all objects with the outermost field are taken for one.
//! - Memory is flow-insensitive, so overwriting a variable or a field kills no fact. This over-reports.
//! - Every branch is taken, so a check that guards a use is ignored. This over-reports.
//! - Flows through reflection, or through a second pointer to an object that was loaded from elsewhere, are missed.

mod calls; // passes facts into callees, and returns them
mod fact; // access paths and labels
mod memory; // fields, elements and pointers
mod policy; // what each analysis decides for itself

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use self::calls::{CallTables, Exit};
use self::fact::{Arrival, ELEMENT, KEY, Step};
use super::program::NodeId;
use super::{Libraries, Program};
use crate::model::{Budget, Op, ResolutionRule, SymbolId, TypeClass};

pub use fact::{AccessPath, Extent, Fact, Labels};
pub use policy::{CallEffect, FlowPolicy, Seed};

/// The greatest number of states in a trace from a seed. A longer trace loses its beginning.
const MAX_SHOWN_STEPS: usize = 10_000;

/// An index into [`ForwardSolver::states`].
pub type StateId = u32;

/// How a fact came into its function, which decides where the fact may return to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum CallContext {
    /// No call passed the fact in: it arose in this function or in a callee. It returns to every caller.
    Unbalanced,
    /// A call passed in this very fact, at a parameter or a free variable.
    Entry,
    /// The fact was derived from this `Entry` state.
    Within(StateId),
}

/// A fact in a calling context (a path edge, in IFDS terms), and how it was first derived.
#[derive(Clone, Copy)]
pub struct FlowState {
    pub fact: Fact,
    context: CallContext,
    /// The preceding state, or `None` for a seed.
    from: Option<StateId>,
    /// For a state that returned from a callee: the caller's state that entered the callee, and the call node.
    call_state: Option<(StateId, NodeId)>,
    /// The call, store, return or other node that produced this state, if a trace should show it.
    pub through: Option<NodeId>,
    /// The weakest rule of inference on the way from the seed.
    pub rule: ResolutionRule,
}

/// The tables of one forward analysis.
pub struct ForwardSolver<'p, 'g> {
    program: &'p Program<'g>,
    libraries: &'p dyn Libraries<'g>,
    policy: &'p dyn FlowPolicy,
    /// Every state that was reached, in the order of discovery.
    pub states: Vec<FlowState>,
    state_ids: FxHashMap<(CallContext, Fact), StateId>,
    /// The pending states whose every step the type checker proved. They are processed before `inexact_worklist`,
    /// because a state keeps the first derivation that reaches it.
    exact_worklist: VecDeque<StateId>,
    inexact_worklist: VecDeque<StateId>,
    calls: CallTables,
    /// The fields that occur in access paths. `field_steps` is the inverse mapping.
    fields: Vec<&'p SymbolId>,
    field_steps: FxHashMap<&'p SymbolId, Step>,
    /// By the address of a type's id and a field's step, whether the type cannot have the field.
    contradictions: FxHashMap<(*const SymbolId, Step), bool>,
    /// What has been propagated to every read of a field, and whether it came from a test.
    shared_fields: FxHashSet<(&'p SymbolId, AccessPath, Labels, bool)>,
}

impl<'p, 'g> ForwardSolver<'p, 'g> {
    /// Propagates the seeds to a fixed point, or until the budget of states runs out.
    pub fn run(libraries: &'p dyn Libraries<'g>, policy: &'p dyn FlowPolicy, seeds: &[Seed]) -> Self {
        let _span = tracing::info_span!("forward_flow", starts = seeds.len()).entered();
        let program = libraries.program();
        let mut solver = Self {
            program,
            libraries,
            policy,
            states: Vec::new(),
            state_ids: FxHashMap::default(),
            exact_worklist: VecDeque::new(),
            inexact_worklist: VecDeque::new(),
            calls: CallTables::default(),
            fields: Vec::new(),
            field_steps: FxHashMap::default(),
            contradictions: FxHashMap::default(),
            shared_fields: FxHashSet::default(),
        };
        for &Seed { node, stored, cause } in seeds {
            let arrival = if stored.is_some() { Arrival::Stored } else { Arrival::Computed };
            solver.add(FlowState {
                fact: Fact {
                    node,
                    path: AccessPath::of(stored.unwrap_or_default()),
                    labels: policy.all_labels(),
                    arrival,
                },
                context: CallContext::Unbalanced,
                from: None,
                call_state: None,
                through: Some(cause),
                rule: ResolutionRule::Static,
            });
        }
        while let Some(id) = solver.exact_worklist.pop_front().or_else(|| solver.inexact_worklist.pop_front()) {
            // The budget bounds memory: a state takes about 100 bytes.
            if !program.is_within_budget(Budget::FlowStates, solver.states.len(), solver.state(id).fact.node) {
                break;
            }
            solver.follow_uses(id);
            if solver.state(id).fact.arrival != Arrival::Computed {
                solver.follow_aliases(id);
            }
        }
        solver
    }

    fn state(&self, id: StateId) -> FlowState {
        self.states[id as usize]
    }

    /// Returns the states that lead from a seed to `last`, in that order.
    pub fn trace_to(&self, last: StateId) -> Vec<FlowState> {
        let mut trace = Vec::new();
        // The calls whose return the walk has passed, and whose entry it has not reached yet.
        let mut open_calls = Vec::new();
        let mut next = Some(last);
        while let Some(id) = next
            && trace.len() < MAX_SHOWN_STEPS
        {
            let mut state = self.state(id);
            open_calls.extend(state.call_state);
            next = state.from;
            // All calls that pass the same fact share one entry state, so leave by the call that matches the return.
            if state.context == CallContext::Entry
                && let Some((caller_state, call)) = open_calls.pop()
            {
                state.through = Some(call);
                next = Some(caller_state);
            }
            trace.push(state);
        }
        trace.reverse();
        trace
    }

    /// Returns, for each state, how many states of its [trace](Self::trace_to) `is_counted` accepts.
    pub fn count_on_traces(&self, is_counted: impl Fn(&FlowState) -> bool) -> Vec<u32> {
        let mut counts: Vec<u32> = Vec::with_capacity(self.states.len());
        for (id, state) in (0..).zip(&self.states) {
            counts.push(match state.from {
                // Unless the state returns from a call, its trace is that of the state before it, and one more.
                Some(from) if state.call_state.is_none() => counts[from as usize] + u32::from(is_counted(state)),
                _ => self.trace_to(id).iter().filter(|state| is_counted(state)).count() as u32,
            });
        }
        counts
    }

    /// Returns the id of a state, and queues the state if it is new. Returns `None` if the fact has no labels left, or
    /// its node is missing or cannot hold the tracked value.
    fn add(&mut self, mut state: FlowState) -> Option<StateId> {
        let (node, new_id) = (state.fact.node, self.states.len() as StateId);
        let class = self.program.node(node).class;
        if node.is_missing() || state.fact.labels == Labels::NONE || !self.policy.can_hold(class) {
            return None;
        }
        if self.contradicts_type(node, state.fact.path) {
            return None;
        }
        // A string has no parts that an extent could leave out.
        if class == TypeClass::Text && state.fact.path.is_empty() {
            state.fact.path.extent = Extent::Whole;
        }
        let id = *self.state_ids.entry((state.context, state.fact)).or_insert(new_id);
        if id == new_id {
            state.rule = state.rule.reached_through(self.program.summary_rule(node.body.file));
            if state.rule.is_exact() {
                self.exact_worklist.push_back(id);
            } else {
                self.inexact_worklist.push_back(id);
            }
            self.states.push(state);
        }
        Some(id)
    }

    /// Returns a successor of state `id` in the same function and calling context, without adding it.
    fn successor(&self, id: StateId, node: NodeId, path: AccessPath, arrival: Arrival) -> FlowState {
        let FlowState { fact, context, rule, .. } = self.state(id);
        let context = if context == CallContext::Entry { CallContext::Within(id) } else { context };
        FlowState {
            fact: Fact { node, path, arrival, ..fact },
            context,
            from: Some(id),
            call_state: None,
            through: None,
            rule,
        }
    }

    /// Adds a successor of state `id` in the same function.
    fn propagate(&mut self, id: StateId, node: NodeId, path: AccessPath, arrival: Arrival, through: Option<NodeId>) {
        self.add(FlowState { through, ..self.successor(id, node, path, arrival) });
    }

    /// Returns the state in which `user`, a concatenation or a store, has put its operand `number` into `destination`.
    fn after_use(&self, id: StateId, user: NodeId, number: usize, destination: NodeId) -> FlowState {
        let (path, arrival) = match self.program.op(user) {
            Op::Concat | Op::Derive => (AccessPath::default(), Arrival::Computed),
            _ => (self.state(id).fact.path, Arrival::Stored),
        };
        let mut state = FlowState { through: Some(user), ..self.successor(id, destination, path, arrival) };
        state.fact.labels = state.fact.labels.without(self.policy.labels_cleared_by_use(user, number));
        state
    }

    /// Applies the flow function of every node that uses the node of state `id`.
    fn follow_uses(&mut self, id: StateId) {
        let (program, Fact { node, path, .. }) = (self.program, self.state(id).fact);
        for (user, number) in program.users(node) {
            let base = program.operand(user, 0);
            match (program.op(user), number) {
                (Op::Merge, _) if self.is_impossible_assertion(user, path) => {}
                (Op::Merge, _) => self.propagate(id, user, path, Arrival::Computed, None),
                (Op::Concat | Op::Derive, _) => _ = self.add(self.after_use(id, user, number, user)),
                (Op::Field | Op::Element | Op::Key, 0) => self.load(id, user),
                (Op::StoreField, 1) => {
                    let step = self.field_step(user);
                    self.add_member(id, self.after_use(id, user, number, base), step);
                }
                (Op::StoreElement, 1) => self.add_member(id, self.after_use(id, user, number, base), ELEMENT),
                (Op::StoreElement, 2) => self.add_member(id, self.after_use(id, user, number, base), KEY),
                (Op::Assign, 1) => self.propagate(id, base, path, Arrival::Stored, Some(user)),
                (Op::Return, _) => self.exit(id, Exit::Result(user, number)),
                (Op::Closure | Op::Method, _) => match program.bound_to(user, number) {
                    Some(inner) => self.enter(id, user, inner, ResolutionRule::Static),
                    // As with a call of a dependency's method, a receiver that is tracked only in a field counts for nothing.
                    None if path.selects_no_field() => {
                        self.propagate(id, user, AccessPath::default(), Arrival::Computed, None)
                    }
                    None => {}
                },
                (op, _) if op.is_call() => self.call(id, user, number),
                _ => {}
            }
        }
    }
}
