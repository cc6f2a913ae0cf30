//! The call graph between function bodies in SSA form: which bodies a call may run, and which calls may run a body.
//!
//! A call through one of the repository's interfaces reaches every implementation that type flow cannot rule out. A
//! call through a dependency's interface, such as `io.Reader`, reaches only the types that are traced to the call, since
//! unread code could give it nearly any other. Calls of function values are resolved by `function_values.rs`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Program;
use super::function_values::FunctionValues;
use super::memo::{CyclicMemo, Memo, Rounds};
use super::program::{BodyId, NodeId};
use crate::graph::calls::{CallEdge, CallFinder, CallSite};
use crate::graph::dispatch::FlowSource;
use crate::graph::dispatch::layers::{TargetIndexes, address};
use crate::model::{BodyKind, FileId, FlowBasis, Op, Pos, ResolutionRule, SymbolId};
use crate::store::Graph;

/// A layer of targets, which is kept so that its address stays its own, and the functions in it.
type LayerFunctions = (TargetIndexes, Rc<[SymbolId]>);

/// The parts of the call graph that have been computed so far.
pub struct CallGraphCache<'g> {
    calls: RefCell<CallFinder<'g>>,
    pub(super) function_values: FunctionValues<'g>,
    follows_all_targets: bool,
    /// The likely targets of each file's calls, sorted by position.
    edges: Memo<FileId, LikelyCall>,
    /// The repository's functions in each layer of targets, by the layer's address.
    functions_by_layer: RefCell<FxHashMap<*const (), LayerFunctions>>,
    /// The bodies of each of those lists, by its address.
    bodies_by_targets: Memo<*const (), (BodyId, ResolutionRule)>,
    /// By a method's name, the groups of interface calls that are likely to run each method.
    interface_calls: RefCell<FxHashMap<String, Rc<CallGroups>>>,
    /// The call nodes of each group, by its address and by whether calls in test files count.
    group_callers: Memo<(*const (), bool), Caller>,
    /// The body of each function. The list is empty if the repository has no body for the function.
    bodies: Memo<SymbolId, BodyId>,
    named_callers: Memo<BodyId, Caller>,
    /// A function value can be the result of calling itself, as in `state = state()`, so in code without types `callers`
    /// and `targets` depend on each other.
    callers: CyclicMemo<BodyId, Caller>,
    targets: CyclicMemo<NodeId, (BodyId, ResolutionRule)>,
    rounds: Rounds,
}

/// The positions of interface calls that have the same likely targets.
type CallGroup = Rc<[(FileId, Pos)]>;
/// The groups that have each method among their targets.
type CallGroups = FxHashMap<SymbolId, Vec<CallGroup>>;

/// A call site with its named target, or with its likely dynamic targets, in the repository.
pub struct LikelyCall {
    pub pos: Pos,
    /// Dynamic calls with the same targets share this list.
    pub targets: Rc<[SymbolId]>,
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
            edges: Memo::default(),
            functions_by_layer: RefCell::default(),
            bodies_by_targets: Memo::default(),
            interface_calls: RefCell::default(),
            group_callers: Memo::default(),
            bodies: Memo::default(),
            named_callers: Memo::default(),
            callers: CyclicMemo::new(),
            targets: CyclicMemo::new(),
            rounds: Rounds::default(),
        }
    }
}

impl<'g> Program<'g> {
    /// Returns the repository's functions that a dynamic call has enough evidence for, and the rule by which it runs them.
    fn likely_targets(&self, site: CallSite<'g>) -> Option<(Rc<[SymbolId]>, ResolutionRule)> {
        let found = self.call_graph.calls.borrow_mut().dynamic_targets(site);
        let (layered, rule) = self.ok_or_record(found)??;
        let is_own_interface = rule == ResolutionRule::Interface && self.is_in_repo(&site.uses[site.call().target]);
        let layer = if is_own_interface || self.call_graph.follows_all_targets {
            layered.followed().next_back()?
        } else {
            layered.layers.first().filter(|layer| layer.basis == Some(FlowBasis::Traced))?
        };
        let mut known = self.call_graph.functions_by_layer.borrow_mut();
        let (_, functions) = known.entry(address(&layer.targets)).or_insert_with(|| {
            let ids = layer.targets.iter().map(|&index| layered.target(index).id);
            (layer.targets.clone(), ids.filter(|id| self.is_in_repo(id)).cloned().collect())
        });
        Some((functions.clone(), rule))
    }

    /// Returns the likely targets of a file's calls, sorted by position. It reads only the stored graph, and loads no
    /// function body.
    pub fn likely_calls(&self, file: FileId) -> Rc<[LikelyCall]> {
        self.call_graph.edges.get(&file, || {
            if self.cancel.is_cancelled() {
                return Vec::new();
            }
            let Some(uses) = self.ok_or_record(self.graph.uses(file)) else { return Vec::new() };
            let named = self.call_graph.calls.borrow_mut().calls_from(file, None, false);
            let mut calls = Vec::new();
            for edge in self.ok_or_record(named).unwrap_or_default() {
                if edge.rule != ResolutionRule::SyntaxName && self.is_in_repo(&edge.target) {
                    calls.push(LikelyCall { pos: edge.call.pos(), targets: [edge.target].into(), rule: edge.rule });
                }
            }
            for site in CallSite::all_in(file, uses) {
                let (pos, proved) = (site.call().pos(), &uses[site.call().devirtualized]);
                if let Some((targets, rule)) = self.likely_targets(site) {
                    calls.push(LikelyCall { pos, targets, rule });
                } else if !proved.is_empty() && self.is_in_repo(proved) {
                    calls.push(LikelyCall {
                        pos,
                        targets: [proved.clone()].into(),
                        rule: ResolutionRule::Devirtualized,
                    });
                }
            }
            calls.sort_by_key(|call| call.pos);
            calls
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
    /// Interface calls with the same targets share one list.
    pub fn targets(&self, call: NodeId) -> Rc<[(BodyId, ResolutionRule)]> {
        if self.op(call) == Op::Invoke {
            return self.bodies_invoked_by(call);
        }
        self.call_graph.targets.get(&self.call_graph.rounds, &call, || match self.op(call) {
            Op::Call => self.body_of(self.text(call)).map(|body| (body, ResolutionRule::Static)).into_iter().collect(),
            _ => self.bodies_called_by(call),
        })
    }

    fn bodies_invoked_by(&self, call: NodeId) -> Rc<[(BodyId, ResolutionRule)]> {
        let (calls, pos) = (self.likely_calls(call.body.file), self.node(call).pos());
        let at_call =
            calls[calls.partition_point(|other| other.pos < pos)..].iter().take_while(|other| other.pos == pos);
        // The interface method is listed as a target too, but has no body.
        let is_concrete = |likely: &&LikelyCall| likely.targets.first() != Some(self.text(call));
        let Some(likely) = at_call.filter(is_concrete).last() else { return [].into() };
        self.call_graph.bodies_by_targets.get(&address(&likely.targets), || {
            self.preload(likely.targets.iter().filter_map(|target| self.symbol(target).file));
            likely.targets.iter().filter_map(|target| Some((self.body_of(target)?, likely.rule))).collect()
        })
    }

    /// Returns the calls that name a body's function, and the interface calls that are proved to reach the function.
    pub fn named_callers(&self, body: BodyId) -> Rc<[Caller]> {
        self.call_graph.named_callers.get(&body, || {
            if self.body(body).kind != BodyKind::Declared || self.cancel.is_cancelled() {
                return Vec::new();
            }
            let edges = self.call_graph.calls.borrow_mut().direct_calls_to(self.function(body));
            let mut edges = self.ok_or_record(edges).unwrap_or_default();
            edges.retain(|edge| edge.rule != ResolutionRule::SyntaxName && self.may_affect(edge.file, body));
            self.preload(edges.iter().map(|edge| edge.file));
            let caller =
                |edge: &CallEdge| Some(Caller { call: self.call_at(edge.file, edge.call.pos())?, rule: edge.rule });
            edges.iter().filter_map(caller).collect()
        })
    }

    /// Returns the interface calls that are likely to run a body, in groups. The methods that the same calls may run share
    /// one list.
    pub fn interface_callers(&self, body: BodyId) -> Vec<Rc<[Caller]>> {
        let method = self.function(body);
        if method.receiver().is_none() || self.cancel.is_cancelled() {
            return Vec::new();
        }
        let callers_in = |group: &CallGroup| {
            self.call_graph.group_callers.get(&(address(group), self.graph.file(body.file).test), || {
                let calls = group.iter().filter(|&&(file, _)| self.may_affect(file, body));
                self.preload(calls.clone().map(|&(file, _)| file));
                let nodes = calls.filter_map(|&(file, pos)| self.call_at(file, pos));
                nodes.map(|call| Caller { call, rule: ResolutionRule::Interface }).collect()
            })
        };
        self.call_groups(method.identifier()).get(method).into_iter().flatten().map(callers_in).collect()
    }

    fn call_groups(&self, name: &str) -> Rc<CallGroups> {
        if let Some(known) = self.call_graph.interface_calls.borrow().get(name) {
            return known.clone();
        }
        let sites = self.call_graph.calls.borrow().interface_calls_named(name);
        // The groups stay in the order of their first calls, so that no result depends on addresses.
        let (mut lists, mut indexes) = (Vec::new(), FxHashMap::default());
        for site in self.ok_or_record(sites).unwrap_or_default() {
            let Some((targets, _)) = self.likely_targets(site) else { continue };
            let index = *indexes.entry(address(&targets)).or_insert(lists.len());
            if index == lists.len() {
                lists.push((targets, Vec::new()));
            }
            lists[index].1.push((site.file, site.call().pos()));
        }
        let mut groups = CallGroups::default();
        for (targets, calls) in lists {
            let group: CallGroup = calls.into();
            targets.iter().for_each(|target| groups.entry(target.clone()).or_default().push(group.clone()));
        }
        self.call_graph.interface_calls.borrow_mut().entry(name.to_owned()).or_insert(groups.into()).clone()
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

    /// Returns [`Self::own_callers`] and [`Self::interface_callers`].
    pub fn callers(&self, body: BodyId) -> Vec<Caller> {
        [self.own_callers(body)].into_iter().chain(self.interface_callers(body)).collect::<Vec<_>>().concat()
    }

    /// Returns the calls that are likely to run a body, by name or through a function value, and the calls that pass it
    /// to a dependency as a callback. Calls in test files count only for a body in a test file.
    pub fn own_callers(&self, body: BodyId) -> Rc<[Caller]> {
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
