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
//! - Access paths are cut off after three steps, and a cut path covers everything below it.
//! - Memory is flow-insensitive, so overwriting a variable or a field kills no fact. This over-reports.
//! - Every branch is taken, so a check that guards a use is ignored. This over-reports.
//! - Flows through reflection, through the values of a `context.Context`, or through a second pointer to an object that
//!   was loaded from elsewhere are missed.

mod calls; // passes facts into callees, and returns them

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use self::calls::{CallTables, Exit};
use super::program::{NodeId, is_same_member};
use super::{Libraries, Program};
use crate::model::{Budget, Op, ResolutionRule, SymbolId, TypeClass};

/// The greatest number of states in a trace from a seed. A longer trace loses its beginning.
const MAX_SHOWN_STEPS: usize = 10_000;

// The steps of an access path. The step of a field is `FIRST_FIELD` plus the field's index in `ForwardSolver::fields`.
const NO_STEP: u32 = 0;
const ELEMENT: u32 = 1;
const KEY: u32 = 2;
const FIRST_FIELD: u32 = 3;

/// The fields, elements and map keys that lead from a node to the tracked value. The step nearest to the node comes
/// first, and unused steps are [`NO_STEP`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct AccessPath([u32; 3]);

impl AccessPath {
    /// Reports whether the node itself is the tracked value.
    pub fn is_empty(self) -> bool {
        self.first() == NO_STEP
    }

    /// Reports whether the path selects no field: the tracked value is the node, or an element or key within it.
    pub fn selects_no_field(self) -> bool {
        self.0.iter().all(|&selector| selector < FIRST_FIELD)
    }

    fn first(self) -> u32 {
        self.0[0]
    }

    /// Returns the path with one more step in front. A path that is full loses its last step.
    fn prefixed(self, first: u32) -> Self {
        Self([first, self.0[0], self.0[1]])
    }

    fn without_first(self) -> Self {
        Self([self.0[1], self.0[2], NO_STEP])
    }
}

/// A set of up to eight labels that a tracked value carries. The [`FlowPolicy`] decides what each label means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Labels(u8);

impl Labels {
    pub const NONE: Self = Self(0);
    const ALL: Self = Self(u8::MAX);

    pub fn only(label: u8) -> Self {
        Self(1 << label)
    }

    /// Returns the set of `first` and all higher labels.
    pub fn starting_at(first: u8) -> Self {
        Self(u8::MAX << first)
    }

    pub fn contains(self, label: u8) -> bool {
        self.0 & Self::only(label).0 != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// A node at which a tracked value originates.
pub struct Seed {
    pub node: NodeId,
    /// The value is written through the node, as `json.Unmarshal` writes through its second argument.
    pub is_stored: bool,
    /// The node that a trace shows as the origin, such as the call of `json.Unmarshal`.
    pub cause: NodeId,
}

/// A dataflow fact: `node` holds a tracked value at `path`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fact {
    pub node: NodeId,
    pub path: AccessPath,
    /// The labels that no sanitizer has cleared. A fact without labels is dropped.
    pub labels: Labels,
    /// The value was stored through the node, so the nodes that this node was derived from hold the value too.
    is_stored: bool,
}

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

/// Where a call whose body is not analysed puts a tracked operand.
#[derive(Default)]
pub struct CallEffect {
    /// The nodes that become tracked values. They are usually results of the call.
    pub results: Vec<NodeId>,
    /// The operand that the value is written into.
    pub written_operand: Option<NodeId>,
}

/// The part of the flow functions that depends on what is tracked, such as untrusted data or errors.
pub trait FlowPolicy {
    /// Reports whether a value of this class of type can hold a tracked value.
    fn can_hold(&self, class: TypeClass) -> bool;

    /// Returns the effect of a call whose operand holds a tracked value at `path`, or `None` to analyse the callees.
    fn call_effect(&self, call: NodeId, operand: usize, path: AccessPath) -> Option<CallEffect>;

    /// Returns the labels that a function removes from the values that it returns.
    fn cleared_labels(&self, _function: &SymbolId) -> Labels {
        Labels::NONE
    }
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
    field_steps: FxHashMap<&'p SymbolId, u32>,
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
        };
        for &Seed { node, is_stored, cause } in seeds {
            solver.add(FlowState {
                fact: Fact { node, path: AccessPath::default(), labels: Labels::ALL, is_stored },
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
            if solver.state(id).fact.is_stored {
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
    /// its node is missing or cannot hold a tracked value.
    fn add(&mut self, mut state: FlowState) -> Option<StateId> {
        let (node, new_id) = (state.fact.node, self.states.len() as StateId);
        if node.is_missing()
            || state.fact.labels == Labels::NONE
            || !self.policy.can_hold(self.program.node(node).class)
        {
            return None;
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
    fn successor(&self, id: StateId, node: NodeId, path: AccessPath, is_stored: bool) -> FlowState {
        let FlowState { fact, context, rule, .. } = self.state(id);
        let context = if context == CallContext::Entry { CallContext::Within(id) } else { context };
        FlowState {
            fact: Fact { node, path, is_stored, ..fact },
            context,
            from: Some(id),
            call_state: None,
            through: None,
            rule,
        }
    }

    /// Adds a successor of state `id` in the same function.
    fn propagate(&mut self, id: StateId, node: NodeId, path: AccessPath, is_stored: bool, through: Option<NodeId>) {
        self.add(FlowState { through, ..self.successor(id, node, path, is_stored) });
    }

    /// Propagates state `id` to the reads of a package-level variable or a field, and drops its calling context.
    fn propagate_globally(&mut self, id: StateId, reads: Vec<NodeId>, path: AccessPath, rule: ResolutionRule) {
        let body = self.state(id).fact.node.body;
        for read in reads {
            if self.program.may_affect(read.body.file, body) {
                let state = self.successor(id, read, path, false);
                self.add(FlowState {
                    context: CallContext::Unbalanced,
                    rule: state.rule.reached_through(rule),
                    ..state
                });
            }
        }
    }

    /// Returns the access-path step for the field that a node reads or stores.
    fn field_step(&mut self, node: NodeId) -> u32 {
        let field = self.program.text(node);
        *self.field_steps.entry(field).or_insert_with(|| {
            self.fields.push(field);
            FIRST_FIELD + self.fields.len() as u32 - 1
        })
    }

    /// Returns the field that a path starts with, or `None` if the path is empty or starts with an element or a key.
    fn first_field(&self, path: AccessPath) -> Option<&'p SymbolId> {
        path.first().checked_sub(FIRST_FIELD).map(|index| self.fields[index as usize])
    }

    /// Applies the flow function of every node that uses the node of state `id`.
    fn follow_uses(&mut self, id: StateId) {
        let (program, Fact { node, path, .. }) = (self.program, self.state(id).fact);
        for (user, number) in program.users(node) {
            let (base, through) = (program.operand(user, 0), Some(user));
            match (program.op(user), number) {
                (Op::Merge, _) => self.propagate(id, user, path, false, None),
                (Op::Concat | Op::Derive, _) => self.propagate(id, user, AccessPath::default(), false, through),
                (Op::Field | Op::Element | Op::Key, 0) => {
                    let is_read = match program.op(user) {
                        Op::Field => {
                            self.first_field(path).is_some_and(|field| is_same_member(field, program.text(user)))
                        }
                        Op::Key => path.first() == KEY,
                        _ => path.first() == ELEMENT,
                    };
                    if is_read || path.is_empty() {
                        self.propagate(id, user, path.without_first(), false, None);
                    }
                }
                (Op::StoreField, 1) => {
                    let field_step = self.field_step(user);
                    self.propagate(id, base, path.prefixed(field_step), true, through);
                }
                (Op::StoreElement, 1) => self.propagate(id, base, path.prefixed(ELEMENT), true, through),
                (Op::StoreElement, 2) => self.propagate(id, base, path.prefixed(KEY), true, through),
                (Op::Assign, 1) => self.propagate(id, base, path, true, through),
                (Op::Return, _) => self.exit(id, Exit::Result(user, number)),
                (Op::Closure | Op::Method, _) => match program.bound_to(user, number) {
                    Some(inner) => self.enter(id, user, inner, ResolutionRule::Static),
                    None => self.propagate(id, user, AccessPath::default(), false, None),
                },
                (op, _) if op.is_call() => self.call(id, user, number),
                _ => {}
            }
        }
    }

    /// Propagates a stored value to the nodes that the pointer came from: after `p := x.f; p.g = v`, `x.f.g` holds `v`.
    fn follow_aliases(&mut self, id: StateId) {
        let (program, Fact { node, path, .. }) = (self.program, self.state(id).fact);
        let may_alias = |node: NodeId| {
            matches!(program.node(node).class, TypeClass::Pointer | TypeClass::List | TypeClass::Untyped)
        };
        match program.op(node) {
            Op::Field => {
                let field_step = self.field_step(node);
                self.propagate(id, program.operand(node, 0), path.prefixed(field_step), true, None);
            }
            Op::Element => self.propagate(id, program.operand(node, 0), path.prefixed(ELEMENT), true, None),
            Op::Merge => program.operands(node).for_each(|other| self.propagate(id, other, path, true, None)),
            Op::Variable if program.is_in_repo(program.text(node)) => {
                self.propagate_globally(id, program.aliases(node), path, ResolutionRule::Static)
            }
            Op::Parameter if may_alias(node) => self.exit(id, Exit::Pointer),
            Op::FreeVariable => self.exit(id, Exit::Pointer),
            // A field or element stored through a pointer variable is also in every object assigned to the variable.
            Op::New
                if !path.is_empty()
                    && self.state(id).through.is_none_or(|through| program.op(through) != Op::Assign) =>
            {
                let assigned = program.users_with_base(node, Op::Assign).map(|assign| program.operand(assign, 1));
                assigned
                    .filter(|&value| may_alias(value))
                    .for_each(|value| self.propagate(id, value, path, true, None));
            }
            _ => {}
        }
    }
}
