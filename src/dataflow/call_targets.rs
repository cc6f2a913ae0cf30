//! The call graph between function bodies in SSA form: which bodies a call may run, and which calls may run a body.
//!
//! A call through one of the repository's interfaces reaches every implementation that type flow cannot rule out. A
//! call through a dependency's interface, such as `io.Reader`, reaches only the types that are traced to the call, since
//! unread code could give it nearly any other. Calls of function values are resolved by `function_values.rs`.

use std::cell::RefCell;
use std::rc::Rc;

use super::Program;
use super::function_values::FunctionValues;
use super::memo::{CyclicMemo, Memo, Rounds};
use super::program::{BodyId, NodeId};
use crate::graph::calls::{CallEdge, CallFinder};
use crate::graph::dispatch::FlowSource;
use crate::model::{BodyKind, FileId, FlowBasis, Op, Pos, ResolutionRule, SymbolId};
use crate::store::Graph;

/// The parts of the call graph that have been computed so far.
pub struct CallGraphCache<'g> {
    calls: RefCell<CallFinder<'g>>,
    pub(super) function_values: FunctionValues<'g>,
    follows_all_targets: bool,
    /// The likely targets of each file's calls, sorted by position.
    edges: Memo<FileId, LikelyCall>,
    /// The body of each function. The list is empty if the repository has no body for the function.
    bodies: Memo<SymbolId, BodyId>,
    named_callers: Memo<BodyId, Caller>,
    /// A function value can be the result of calling itself, as in `state = state()`, so in code without types `callers`
    /// and `targets` depend on each other.
    callers: CyclicMemo<BodyId, Caller>,
    targets: CyclicMemo<NodeId, (BodyId, ResolutionRule)>,
    rounds: Rounds,
}

/// A call site and one of its likely targets in the repository.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct LikelyCall {
    pub pos: Pos,
    pub target: SymbolId,
    pub rule: ResolutionRule,
}

/// A call node that may run some body, and the evidence that it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Caller {
    pub call: NodeId,
    pub rule: ResolutionRule,
}

impl Caller {
    /// Reports whether the call only passes the function to a dependency, which may call it with any arguments.
    pub fn is_callback(&self) -> bool {
        self.rule == ResolutionRule::Callback
    }
}

impl<'g> CallGraphCache<'g> {
    pub fn new(graph: &'g Graph, flow: &'g dyn FlowSource) -> Self {
        Self {
            calls: CallFinder::with_flow(graph, Some(flow)).into(),
            function_values: FunctionValues::new(flow),
            follows_all_targets: flow.policy().all_targets,
            edges: Memo::new(),
            bodies: Memo::new(),
            named_callers: Memo::new(),
            callers: CyclicMemo::new(),
            targets: CyclicMemo::new(),
            rounds: Rounds::default(),
        }
    }
}

impl Program<'_> {
    /// Reports whether a call edge has enough evidence for values to be followed along it.
    fn is_likely(&self, edge: &CallEdge) -> bool {
        match edge.rule {
            ResolutionRule::SyntaxName => false,
            ResolutionRule::Interface if edge.interface_method().is_some_and(|method| self.is_in_repo(method)) => {
                edge.is_followed
            }
            ResolutionRule::Interface | ResolutionRule::FuncValue => {
                edge.basis == Some(FlowBasis::Traced) || self.call_graph.follows_all_targets
            }
            _ => true,
        }
    }

    /// Returns the likely targets of a file's calls, sorted by position. It reads only the stored graph, and loads no
    /// function body.
    pub fn likely_calls(&self, file: FileId) -> Rc<[LikelyCall]> {
        self.call_graph.edges.get(&file, || {
            if self.cancel.is_cancelled() {
                return Vec::new();
            }
            let edges =
                self.ok_or_record(self.call_graph.calls.borrow_mut().calls_from(file, None, true)).unwrap_or_default();
            let likely = edges.into_iter().filter(|edge| self.is_likely(edge) && self.is_in_repo(&edge.target));
            let mut edges: Vec<_> =
                likely.map(|edge| LikelyCall { pos: edge.call.pos(), target: edge.target, rule: edge.rule }).collect();
            edges.sort();
            edges
        })
    }

    /// Returns the body of a function, or `None` if the repository has no body for it.
    pub fn body_of(&self, id: &SymbolId) -> Option<BodyId> {
        let find = || {
            if !self.is_in_repo(id) {
                return None;
            }
            self.declared_in(self.symbol(id).file?, id)
        };
        self.call_graph.bodies.get(id, || find().into_iter().collect()).first().copied()
    }

    /// Returns the body that a `Closure`, `Function` or `Method` node denotes, if the body is in the repository.
    pub fn body_of_value(&self, value: NodeId) -> Option<BodyId> {
        match self.op(value) {
            Op::Closure => Some(BodyId { index: self.node(value).number, ..value.body }),
            Op::Function | Op::Method => self.body_of(self.text(value)),
            _ => None,
        }
    }

    /// Returns the repository's bodies that a call may run, each with the evidence for that.
    pub fn targets(&self, call: NodeId) -> Rc<[(BodyId, ResolutionRule)]> {
        self.call_graph.targets.get(&self.call_graph.rounds, &call, || match self.op(call) {
            Op::Call => self.body_of(self.text(call)).map(|body| (body, ResolutionRule::Static)).into_iter().collect(),
            Op::Invoke => {
                let (edges, pos) = (self.likely_calls(call.body.file), self.node(call).pos());
                let first = edges.partition_point(|edge| edge.pos < pos);
                let at_call = edges[first..].iter().take_while(|edge| edge.pos == pos);
                // The interface method is listed as a target too, but has no body.
                let concrete: Vec<_> = at_call.filter(|edge| edge.target != *self.text(call)).collect();
                self.preload(concrete.iter().filter_map(|edge| self.symbol(&edge.target).file));
                concrete.into_iter().filter_map(|edge| Some((self.body_of(&edge.target)?, edge.rule))).collect()
            }
            _ => self.bodies_called_by(call),
        })
    }

    /// Returns the calls that name a body's function, and the interface calls that are likely to reach the function.
    pub fn named_callers(&self, body: BodyId) -> Rc<[Caller]> {
        self.call_graph.named_callers.get(&body, || {
            if self.body(body).kind != BodyKind::Declared || self.cancel.is_cancelled() {
                return Vec::new();
            }
            let symbol = self.symbol(self.function(body));
            let mut edges = self.ok_or_record(self.call_graph.calls.borrow_mut().calls_to(&symbol)).unwrap_or_default();
            edges.retain(|edge| {
                edge.rule != ResolutionRule::FuncValue && self.is_likely(edge) && self.may_affect(edge.file, body)
            });
            self.preload(edges.iter().map(|edge| edge.file));
            let caller =
                |edge: &CallEdge| Some(Caller { call: self.call_at(edge.file, edge.call.pos())?, rule: edge.rule });
            edges.iter().filter_map(caller).collect()
        })
    }

    /// Reports whether the code in a file counts when analysing a body. Test files count only for test code.
    pub fn may_affect(&self, file: FileId, body: BodyId) -> bool {
        !self.graph.file(file).test || self.graph.file(body.file).test
    }

    /// Returns the nodes that create a function value for a body: its closure, or `f` and `x.m` used as values.
    pub fn function_values_of(&self, body: BodyId) -> Vec<NodeId> {
        match self.body(body).kind {
            BodyKind::Literal => self.closure_of(body).into_iter().collect(),
            BodyKind::Initializer => Vec::new(),
            BodyKind::Declared => {
                let references = self.references_to(self.function(body));
                let is_value = |node: &NodeId| matches!(self.op(*node), Op::Function | Op::Method);
                references
                    .iter()
                    .copied()
                    .filter(is_value)
                    .filter(|node| self.may_affect(node.body.file, body))
                    .collect()
            }
        }
    }

    /// Returns the calls that are likely to run a body, by name or through a function value, and the calls that pass it
    /// to a dependency as a callback. Calls in test files count only for a body in a test file.
    pub fn callers(&self, body: BodyId) -> Rc<[Caller]> {
        self.call_graph.callers.get(&self.call_graph.rounds, &body, || {
            let mut callers = self.value_calls_of_body(body);
            callers.retain(|caller| self.may_affect(caller.call.body.file, body));
            self.named_callers(body).iter().copied().chain(callers).collect()
        })
    }

    /// Returns the parameter of `callee` that receives an operand of a call. Returns `None` for the function value of a
    /// dynamic call.
    ///
    /// In a file that does not type-check, variadic arguments are not packed into a slice, so extra operands go to the
    /// last parameter.
    pub fn parameter_for(&self, call: NodeId, operand: usize, callee: BodyId) -> Option<NodeId> {
        let last = self.body(callee).parameters;
        if last == 0 || operand == 0 && self.op(call) == Op::CallValue {
            return None;
        }
        Some(callee.at(last.min(operand as u32 + 1)))
    }

    /// Returns the node that an operand of a closure or a method value is bound to: a free variable of the function
    /// literal, or the method's receiver.
    pub fn bound_to(&self, value: NodeId, operand: usize) -> Option<NodeId> {
        let body = self.body_of_value(value)?;
        let index = if self.op(value) == Op::Method { 1 } else { self.body(body).parameters + 1 + operand as u32 };
        if index as usize >= self.body(body).nodes.len() {
            return None;
        }
        Some(body.at(index))
    }

    /// Returns the variable of the enclosing body that a function literal's free variable captures.
    pub fn binding_of(&self, free: NodeId) -> Option<NodeId> {
        let number = free.index.checked_sub(self.body(free.body).parameters + 1)?;
        Some(self.operand(self.closure_of(free.body)?, number as usize))
    }

    /// Returns the nodes that denote the same location as a node: every read of a field or a package-level variable, or
    /// a free variable and the variable that it captures. For any other node, returns just that node.
    pub fn aliases(&self, node: NodeId) -> Vec<NodeId> {
        match self.op(node) {
            op @ (Op::Field | Op::Variable) => self.nodes_with_same_symbol(node, op),
            Op::FreeVariable => [node].into_iter().chain(self.binding_of(node)).collect(),
            _ => vec![node],
        }
    }

    /// Returns the assignments to a variable in memory, in its own body and in the literals that capture it.
    pub fn assignments(&self, variable: NodeId) -> Vec<NodeId> {
        let mut found: Vec<_> = self.users_with_base(variable, Op::Assign).collect();
        for (closure, number) in self.users(variable).filter(|(user, _)| self.op(*user) == Op::Closure) {
            found.extend(self.bound_to(closure, number).into_iter().flat_map(|free| self.assignments(free)));
        }
        found
    }
}
