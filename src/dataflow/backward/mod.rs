//! Follows a value backward to the nodes (SSA values) that may define it, through calls, fields and containers.
//!
//! This is a demand-driven, context-sensitive value-flow analysis: a depth-first search over SSA def-use edges that
//! matches each return to its call, and stops when a budget (a limit on steps or depth) runs out. It is in the manner
//! of Sridharan, Gopan, Shan and Bodík ("Demand-Driven Points-to Analysis for Java", OOPSLA 2005), but has no
//! refinement loop, caches no results and computes no fixed point.
//!
//! Each result comes with a [`Derivation`], which records the caller and the list element that the search chose. The
//! next query about the same call site starts from those choices. A route's method, path and handler thus come from one
//! row of a table, and its prefix from one caller; independent queries would give their cross product.
//!
//! Approximations:
//!
//! - Memory is flow-insensitive: a read may see every store. `heap.rs` says how objects are distinguished.
//! - Every branch is taken, and cycles and recursive calls are cut.
//! - A node that cannot be followed is returned as its own origin. If the cause is a budget, the call site is also
//!   reported as a blind spot: a place where the answer may be incomplete.

mod heap; // the values that variables, fields and elements may hold
mod lists; // evaluates the elements of a slice in order
mod names; // labels the unknown parts of a string with the names of Go values
mod text; // evaluates the strings that a value may be

use rustc_hash::FxHashMap;

use super::call_targets::Caller;
use super::program::{BodyId, NodeId};
use super::{Libraries, Occurrence, Program};
use crate::model::{Budget, DeclKind, Op, ResolutionRule, SummaryNode, SymbolId, TypeClass};

pub use lists::ListElement;
pub use names::{HoleLabels, LABEL_END, LABEL_START};
pub use text::HOLE;

/// An activation of a body: the body in one calling context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Frame {
    body: BodyId,
    link: FrameLink,
    /// The node that created the closure or the method value that is running, if it is known.
    closure: Option<FrameNode>,
}

/// How the search got to a frame. Frames are numbered by their index in `BackwardSolver::frames`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FrameLink {
    /// The frame contains the node at which the search started.
    Root,
    /// The frame calls the frame with this number, or encloses its function literal.
    CallerOf(u32),
    /// The frame stores to a field or a variable that another frame reads. Its calling context is unknown.
    Detached,
    /// The search entered the frame through this call, to find a returned value.
    CalledBy(FrameNode),
}

/// A node in one activation of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameNode {
    /// An index into `BackwardSolver::frames`.
    frame: u32,
    pub node: NodeId,
}

impl FrameNode {
    /// Returns another node of the same body, in the same frame.
    pub fn with_node(self, node: NodeId) -> Self {
        Self { node, ..self }
    }
}

/// How the search reached a result: the choices that it made, and the strength of the evidence.
#[derive(Clone, Default)]
pub struct Derivation {
    /// The call that was chosen as the caller of each frame, by the frame's number.
    callers: Vec<(u32, FrameNode)>,
    /// Pairs of a container and the entry that was chosen from it.
    elements: Vec<(FrameNode, FrameNode)>,
    /// The outermost call that passed the value as an argument: its distance from the root in frames, and its node.
    reporting_call: Option<(usize, NodeId)>,
    /// How the least certain step was resolved. It decides whether the result is exact.
    pub rule: ResolutionRule,
    /// The string is built at run time, and is not a compile-time constant.
    pub is_computed: bool,
}

impl Derivation {
    fn chosen_entry(&self, container: FrameNode) -> Option<FrameNode> {
        self.elements.iter().find(|(other, _)| *other == container).map(|&(_, entry)| entry)
    }

    /// Returns the derivation after one more step, which is justified by `rule`.
    fn weakened(mut self, rule: ResolutionRule) -> Self {
        self.rule = self.rule.reached_through(rule);
        self
    }
}

/// Why the search stopped at a node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OriginKind {
    /// The node creates the value, or the value cannot be followed any further.
    Definition,
    /// The node calls a dependency, which passes the value to a callback: `r` in `mux.Route("/", func(r Router) {})`.
    CallbackArgument,
    /// The node reads a field that is never set in that object.
    ZeroValue,
}

/// A node that a value may come from.
#[derive(Clone)]
pub struct Origin {
    pub value: FrameNode,
    pub kind: OriginKind,
    pub derivation: Derivation,
}

/// A body that a call may run.
struct Callee {
    body: BodyId,
    /// For a call of a function value, the node that created the value.
    closure: Option<FrameNode>,
    derivation: Derivation,
}

/// How far to follow a value, and where to report it.
#[derive(Clone, Copy)]
pub struct SearchOptions {
    /// Follow the result of a call into the repository's functions.
    pub enters_callees: bool,
    /// Follow a parameter to every caller, when no caller has been chosen yet.
    pub visits_callers: bool,
    /// Continue past a value that has a concrete named type of the repository.
    pub passes_concrete_types: bool,
    /// Report the result at the outermost call that passes the value in. See [`BackwardSolver::place`].
    pub reports_at_caller: bool,
    /// With `enters_callees`, also enter a function that a library table or gosight.toml describes.
    pub enters_described_callees: bool,
    /// Find the object of each field that is read, even at the cost of visiting callers, to tell two objects apart.
    pub distinguishes_objects: bool,
    /// Stop at an `append` and at a choice between slices, and return nil as a zero value.
    pub keeps_list_shapes: bool,
}

impl SearchOptions {
    /// Follows a value as far as possible, and reports it at the starting node.
    pub const FULL: Self = Self {
        enters_callees: true,
        visits_callers: true,
        passes_concrete_types: true,
        reports_at_caller: false,
        enters_described_callees: true,
        distinguishes_objects: false,
        keeps_list_shapes: false,
    };
    /// Follows a value as far as possible, and reports it at the caller that supplies it.
    pub const REPORT_AT_CALLER: Self = Self { reports_at_caller: true, ..Self::FULL };
}

/// The state of the backward queries about one node, which is usually a call of a library.
pub struct BackwardSolver<'p, 'g, L> {
    pub program: &'p Program<'g>,
    pub libraries: &'p L,
    frames: Vec<Frame>,
    /// The index of each frame in `frames`.
    frame_ids: FxHashMap<Frame, u32>,
    /// The nodes on the search's current path, for cutting cycles.
    active: Vec<FrameNode>,
    /// The nodes whose strings are being evaluated, for cutting cycles.
    folding: Vec<FrameNode>,
    /// The number of nodes expanded so far, by all queries together.
    steps: usize,
    heap: heap::HeapFacts,
    /// If set, each unknown part of a string is labelled with the name of the value that it stands in for.
    pub hole_labels: Option<HoleLabels<'p>>,
    /// If a part of a string stays unknown, forget how the search followed that part. The part then changes neither
    /// where the result is reported nor whether the result is exact.
    pub ignores_hole_derivations: bool,
    /// Once a caller passes a string of which nothing is known, skip the other callers. This suits a question about the
    /// worst that a string may be.
    pub stops_at_unknown_string: bool,
    /// The node that the queries are about.
    pub root: FrameNode,
}

impl<'p, 'g, L: Libraries<'g>> BackwardSolver<'p, 'g, L> {
    pub fn new(libraries: &'p L, site: NodeId) -> Self {
        let frames = vec![Frame { body: site.body, link: FrameLink::Root, closure: None }];
        let root = FrameNode { frame: 0, node: site };
        Self {
            program: libraries.program(),
            libraries,
            frames,
            frame_ids: FxHashMap::default(),
            active: Vec::new(),
            folding: Vec::new(),
            steps: 0,
            heap: Default::default(),
            hole_labels: None,
            ignores_hole_derivations: false,
            stops_at_unknown_string: false,
            root,
        }
    }

    /// Reports whether a search that has used this much of a budget may go on. If the budget is spent, the node that
    /// the queries are about is recorded as a blind spot.
    pub fn is_within_budget(&self, budget: Budget, used: usize) -> bool {
        self.program.is_within_budget(budget, used, self.root.node)
    }

    pub fn node(&self, value: FrameNode) -> &'p SummaryNode {
        self.program.node(value.node)
    }

    /// Returns an operand of a node, or node 0 if the operand is missing. Operand 0 of a call is the receiver.
    pub fn operand(&self, value: FrameNode, number: usize) -> FrameNode {
        value.with_node(self.program.operand(value.node, number))
    }

    /// Returns an argument of a call. Arguments count from 0, without the receiver.
    pub fn argument(&self, call: FrameNode, argument: u8) -> FrameNode {
        self.operand(call, usize::from(argument) + 1)
    }

    /// Returns a node in the frame that has this link and closure, and creates the frame if it is new.
    fn in_frame(&mut self, node: NodeId, link: FrameLink, closure: Option<FrameNode>) -> FrameNode {
        let frame = Frame { body: node.body, link, closure };
        let number = *self.frame_ids.entry(frame).or_insert_with(|| {
            self.frames.push(frame);
            self.frames.len() as u32 - 1
        });
        FrameNode { frame: number, node }
    }

    /// Returns a node in the frame of `near` if both are in the same body, and otherwise in a detached frame.
    pub fn in_frame_of(&mut self, node: NodeId, near: FrameNode) -> FrameNode {
        if node.body == near.node.body { near.with_node(node) } else { self.in_frame(node, FrameLink::Detached, None) }
    }

    /// Returns a frame, followed by the frames that the search passed through to reach it.
    fn frame_chain(&self, frame: u32) -> impl Iterator<Item = &Frame> {
        std::iter::successors(Some(&self.frames[frame as usize]), |frame| match frame.link {
            FrameLink::CallerOf(below) => Some(&self.frames[below as usize]),
            FrameLink::CalledBy(call) => Some(&self.frames[call.frame as usize]),
            FrameLink::Root | FrameLink::Detached => None,
        })
    }

    /// Returns the calls that are known to be on the stack when a node runs, the innermost first.
    pub fn call_stack(&self, value: FrameNode, derivation: &Derivation) -> Vec<NodeId> {
        let caller = |callee: &FrameNode| match self.frames[callee.frame as usize].link {
            FrameLink::CalledBy(call) => Some(call),
            _ => derivation.callers.iter().find(|(frame, _)| *frame == callee.frame).map(|&(_, call)| call),
        };
        std::iter::successors(caller(&value), caller)
            .take(2 * Budget::ValueCalls.limit())
            .map(|call| call.node)
            .collect()
    }

    /// Returns where to report a result: at the call that supplied its value if the derivation has one, or else at
    /// `site`.
    pub fn place(&self, site: Occurrence, derivation: &Derivation) -> Occurrence {
        let place = match derivation.reporting_call {
            Some((_, call)) => self.program.occurrence_of(call).weakened(site.rule),
            None => site,
        };
        place.weakened(derivation.rule)
    }

    /// Returns the named type of a node, or `None` if it has none or is an interface, a function or a list.
    pub fn concrete_type(&self, value: FrameNode) -> Option<&'p SymbolId> {
        let ty = self.program.ty(value.node);
        if ty.is_empty() || matches!(self.node(value).class, TypeClass::Function | TypeClass::List) {
            return None;
        }
        match self.program.symbol(ty).kind {
            DeclKind::Struct | DeclKind::Type => Some(ty),
            _ => None,
        }
    }

    /// Returns the nodes that a value may come from, consistent with the choices that `derivation` has already made.
    /// The list is empty for a missing value, and for a value that is already being followed.
    pub fn origins(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Vec<Origin> {
        if value.node.is_missing() && options.keeps_list_shapes {
            return vec![Origin { value, kind: OriginKind::ZeroValue, derivation }];
        } else if value.node.is_missing() || self.active.contains(&value) {
            return Vec::new();
        }
        let derivation = derivation.weakened(self.program.summary_rule(value.node.body.file));
        let stops_at_type =
            !options.passes_concrete_types && self.concrete_type(value).is_some_and(|ty| self.program.is_in_repo(ty));
        if stops_at_type
            || self.base_at(value).is_some()
            || !self.is_within_budget(Budget::ValueSteps, self.steps.saturating_sub(self.heap.extra_steps.get()))
            || !self.is_within_budget(Budget::ValueDepth, self.active.len())
        {
            return own_origin(value, derivation);
        }
        self.steps += 1;
        self.active.push(value);
        let found = self.expand(value, derivation, options);
        self.active.pop();
        found
    }

    fn origins_of_all(
        &mut self,
        candidates: impl IntoIterator<Item = FrameNode>,
        derivation: &Derivation,
        options: SearchOptions,
    ) -> Vec<Origin> {
        candidates.into_iter().flat_map(|value| self.origins(value, derivation.clone(), options)).collect()
    }

    /// Takes one step backward from a value, according to its op, and returns the origins of the nodes found.
    fn expand(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Vec<Origin> {
        let program = self.program;
        match self.node(value).op {
            Op::Merge if options.keeps_list_shapes => own_origin(value, derivation),
            Op::Merge => self.origins_of_all(
                program.operands(value.node).map(|node| value.with_node(node)),
                &derivation,
                options,
            ),
            Op::Parameter => self.parameter_origins(value, derivation, options),
            Op::FreeVariable => match self.binding(value) {
                Some(binding) => self.origins(binding, derivation, options),
                None => own_origin(value, derivation),
            },
            Op::New | Op::Variable => self.variable(value, derivation, options),
            Op::Field => self.field(value, derivation, options),
            Op::Element | Op::Key => self.element(value, derivation, options),
            _ => {
                let Some((call, number)) = program.producing_call(value.node) else {
                    return own_origin(value, derivation);
                };
                if let Some(operand) = self.libraries.returned_operand(call)
                    && number == 0
                {
                    return self.origins(self.operand(value.with_node(call), operand), derivation, options);
                }
                let enters =
                    options.enters_callees && (options.enters_described_callees || !self.libraries.is_described(call));
                let returned = if enters { self.return_values(value, &derivation) } else { Vec::new() };
                if returned.is_empty() {
                    return own_origin(value, derivation);
                }
                returned.into_iter().flat_map(|(value, derivation)| self.origins(value, derivation, options)).collect()
            }
        }
    }

    /// Returns the variable that a free variable captures, in the frame that created the closure.
    pub fn binding(&mut self, free: FrameNode) -> Option<FrameNode> {
        let binding = self.program.binding_of(free.node)?;
        Some(match self.frames[free.frame as usize].closure {
            Some(closure) => closure.with_node(binding),
            None => self.in_frame(binding, FrameLink::CallerOf(free.frame), None),
        })
    }

    /// Returns the operands of the return statements that may produce a call's result, each in the callee's frame. A
    /// statement such as `return "", err` is left out. The list is empty if `result` is not a result of a call, or if
    /// no callee can be entered.
    pub fn return_values(&mut self, result: FrameNode, derivation: &Derivation) -> Vec<(FrameNode, Derivation)> {
        let program = self.program;
        let Some((call, number)) = program.producing_call(result.node) else { return Vec::new() };
        let call = result.with_node(call);
        let mut found = Vec::new();
        for Callee { body, closure, derivation } in self.callees(call, derivation) {
            let is_recursive = self
                .frame_chain(call.frame)
                .any(|frame| matches!(frame.link, FrameLink::CalledBy(other) if other.node == call.node));
            if is_recursive
                || !program.may_affect(body.file, self.root.node.body)
                || !self.is_within_budget(Budget::ValueCalls, self.frame_chain(call.frame).count() - 1)
            {
                continue;
            }
            for return_node in program.returns(body) {
                let value = program.operand(return_node, number);
                let last = program.operands(return_node).next_back();
                // Skip `return "", err`, since callers do not use the string.
                let is_failure = program.op(value) == Op::Constant
                    && program.text(value).is_empty()
                    && last.is_some_and(|last| last != value && !last.is_missing());
                if !is_failure {
                    found.push((self.in_frame(value, FrameLink::CalledBy(call), closure), derivation.clone()));
                }
            }
        }
        found
    }

    /// Returns the repository's bodies that a call may run. A function value is resolved in the call's context.
    fn callees(&mut self, call: FrameNode, derivation: &Derivation) -> Vec<Callee> {
        let program = self.program;
        let mut callees = Vec::new();
        if self.node(call).op == Op::CallValue {
            for origin in self.origins(self.operand(call, 0), derivation.clone(), SearchOptions::FULL) {
                if let Some(body) = program.body_of_value(origin.value.node) {
                    callees.push(Callee { body, closure: Some(origin.value), derivation: origin.derivation });
                }
            }
        } else {
            for &(body, rule) in program.targets(call.node).iter() {
                callees.push(Callee { body, closure: None, derivation: derivation.clone().weakened(rule) });
            }
        }
        callees
    }

    /// Returns the origins of a parameter: through the frame's caller if it is known. Otherwise, with
    /// `options.visits_callers`, through every caller that the search has not already passed through.
    fn parameter_origins(&mut self, value: FrameNode, derivation: Derivation, options: SearchOptions) -> Vec<Origin> {
        let (program, frame, number) = (self.program, self.frames[value.frame as usize], value.node.index as usize - 1);
        // A method value supplies only the receiver.
        let supplies_parameter = |(callee, call): &&(u32, FrameNode)| {
            *callee == value.frame && (number == 0 || program.op(call.node) != Op::Method)
        };
        if let (0, Some(method)) = (number, frame.closure) {
            return self.origins(self.operand(method, 0), derivation, options);
        } else if let FrameLink::CalledBy(call) = frame.link {
            return self.argument_origins(value, call, derivation, options);
        } else if let Some(&(_, call)) = derivation.callers.iter().find(supplies_parameter) {
            return self.argument_origins(value, call, derivation, options);
        }
        let mut callers = if options.visits_callers { program.callers(frame.body) } else { Vec::new() };
        if number == 0 {
            callers.retain(|caller| program.op(caller.call) != Op::CallValue && !caller.is_callback());
            if options.visits_callers {
                // A method value `x.m` binds the receiver where the value is created.
                let method_values = program.function_values_of(frame.body).into_iter();
                callers.extend(method_values.map(|call| Caller { call, rule: ResolutionRule::Static }));
            }
        }
        callers.retain(|caller| self.frame_chain(value.frame).all(|frame| frame.body != caller.call.body));
        if callers.is_empty() || !self.is_within_budget(Budget::ValueCalls, self.frame_chain(value.frame).count() - 1) {
            return own_origin(value, derivation);
        }
        let mut found = Vec::new();
        for Caller { call, rule } in callers {
            let call = self.in_frame(call, FrameLink::CallerOf(value.frame), None);
            let mut derivation = derivation.clone().weakened(if rule == ResolutionRule::Callback {
                ResolutionRule::Static
            } else {
                rule
            });
            derivation.callers.push((value.frame, call));
            found.extend(self.argument_origins(value, call, derivation, options));
            if self.stops_at_unknown_string && found.last().is_some_and(|origin| self.is_unknown_string(origin)) {
                break;
            }
        }
        found
    }

    /// Returns the origins of the operand that one call, or one method value, supplies for the parameter `formal`.
    fn argument_origins(
        &mut self,
        formal: FrameNode,
        call: FrameNode,
        mut derivation: Derivation,
        options: SearchOptions,
    ) -> Vec<Origin> {
        let (program, number) = (self.program, formal.node.index as usize - 1);
        let is_direct = self.node(call).op.is_call()
            && program.targets(call.node).iter().any(|(body, _)| *body == formal.node.body);
        match (self.node(call).op, number) {
            (Op::Method, 0) => {}
            (Op::CallValue, 0) | (Op::Method | Op::Function, _) => return own_origin(formal, derivation),
            (Op::Call | Op::Invoke, _) if !is_direct => {
                return vec![Origin { value: call, kind: OriginKind::CallbackArgument, derivation }];
            }
            _ => {}
        }
        let distance = self.frame_chain(call.frame).count();
        let is_caller_of_root =
            self.frame_chain(call.frame).all(|frame| matches!(frame.link, FrameLink::CallerOf(_) | FrameLink::Root));
        if options.reports_at_caller
            && is_caller_of_root
            && number > 0
            && distance > derivation.reporting_call.map_or(1, |(distance, _)| distance)
        {
            derivation.reporting_call = Some((distance, call.node));
        }
        self.origins(self.operand(call, number), derivation, options)
    }
}

/// Returns a value as its own, only origin.
fn own_origin(value: FrameNode, derivation: Derivation) -> Vec<Origin> {
    vec![Origin { value, kind: OriginKind::Definition, derivation }]
}
