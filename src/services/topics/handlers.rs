//! Finds the functions that get a subscription's messages: its callback, or the code that receives from its handle or
//! its channel.
//!
//! A function that only adapts another, as in `func(m *nats.Msg) { handle(m.Data) }`, is listed with the function that
//! it was given. All subscriptions through one helper would otherwise have the same handler.

use rustc_hash::FxHashSet;

use crate::dataflow::backward::{Derivation, FrameNode, Origin, OriginKind, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::model::{BodyKind, Budget, FileId, Op, Pos, ResolutionRule, SymbolId, TypeClass};
use crate::services::Service;
use crate::services::service::BackwardSolver;

/// Follows a value only through the callers that have been chosen, which are those that supply the topic.
const IN_CONTEXT: SearchOptions = SearchOptions { visits_callers: false, ..SearchOptions::FULL };

/// A function that gets messages.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct MessageHandler {
    /// The function, or the declaration around a function literal.
    pub id: SymbolId,
    /// The position of the function literal, or of the call or operation that receives.
    pub position: Option<(FileId, Pos)>,
    pub is_literal: bool,
    pub rule: ResolutionRule,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MessageHandlers {
    pub known: Vec<MessageHandler>,
    has_unknown: bool,
}

impl MessageHandlers {
    /// Reports whether some code gets the messages that is not among [`Self::known`].
    pub fn is_incomplete(&self) -> bool {
        self.has_unknown || self.known.is_empty()
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.has_unknown |= other.has_unknown;
        for handler in other.known {
            if !self.known.contains(&handler) {
                self.known.push(handler);
            }
        }
    }

    pub(super) fn weaken(&mut self, rule: ResolutionRule) {
        for handler in &mut self.known {
            handler.rule = handler.rule.reached_through(rule);
        }
    }

    fn add_function(&mut self, id: &SymbolId, rule: ResolutionRule) {
        self.known.push(MessageHandler { id: id.clone(), position: None, is_literal: false, rule });
    }

    /// Adds the function around a node, or the literal that the node creates.
    fn add_code_at(&mut self, service: &Service, node: NodeId, rule: ResolutionRule) {
        let (file, body) = (node.body.file, service.body(node.body));
        let pos = if service.node(node).line == 0 { body.pos() } else { service.node(node).pos() };
        self.known.push(MessageHandler {
            id: service.enclosing_declaration(file, pos).id,
            position: Some((file, pos)),
            is_literal: body.kind == BodyKind::Literal || service.op(node) == Op::Closure,
            rule,
        });
    }
}

/// Returns the functions that a callback may be.
pub fn of_callback(solver: &mut BackwardSolver, callback: FrameNode, derivation: &Derivation) -> MessageHandlers {
    resolve(solver, callback, derivation, SearchOptions::FULL, 0)
}

fn resolve(
    solver: &mut BackwardSolver,
    value: FrameNode,
    derivation: &Derivation,
    options: SearchOptions,
    depth: usize,
) -> MessageHandlers {
    let (service, mut found) = (solver.libraries, MessageHandlers::default());
    if !solver.is_within_budget(Budget::HandlerDepth, depth) {
        return MessageHandlers { has_unknown: true, ..found };
    }
    for Origin { value, kind, derivation } in solver.origins(value, derivation.clone(), options) {
        let id = service.text(value.node);
        match (kind, service.op(value.node)) {
            (OriginKind::ZeroValue, _) => {}
            (OriginKind::CallbackArgument, _) => found.has_unknown = true,
            (_, Op::Method) if service.is_in_repo(id) && service.body_of(id).is_none() => {
                found.merge(implementations(solver, value, &derivation))
            }
            (_, Op::Function | Op::Method) if id.is_qualified() => found.add_function(id, derivation.rule),
            (_, Op::Closure) => {
                found.merge(captured_and_called(solver, value, &derivation, depth));
                found.add_code_at(service, value.node, derivation.rule);
            }
            _ => {
                // A dependency's function that takes a function and returns one is probably middleware.
                let call = service.producing_call(value.node).map(|(call, _)| call);
                let arguments = call.into_iter().flat_map(|call| service.operands(call).skip(1));
                let mut wrapped = MessageHandlers::default();
                for argument in arguments.filter(|&argument| service.node(argument).class == TypeClass::Function) {
                    wrapped.merge(resolve(solver, value.with_node(argument), &derivation, options, depth + 1));
                }
                wrapped.weaken(ResolutionRule::Callback);
                wrapped.has_unknown = wrapped.is_incomplete();
                found.merge(wrapped);
            }
        }
    }
    found
}

/// Returns the methods that a method value of an interface may be.
fn implementations(solver: &mut BackwardSolver, method: FrameNode, derivation: &Derivation) -> MessageHandlers {
    let (service, mut found) = (solver.libraries, MessageHandlers::default());
    let name = service.text(method.node).identifier();
    let options = SearchOptions { passes_concrete_types: false, ..SearchOptions::FULL };
    for origin in solver.origins(solver.operand(method, 0), derivation.clone(), options) {
        let ids = solver.concrete_type(origin.value).into_iter().flat_map(|ty| {
            ["", "*"].map(|pointer| SymbolId::new(ty.package(), &format!("({pointer}{}).{name}", ty.name())))
        });
        match ids.into_iter().find(|id| service.body_of(id).is_some()) {
            Some(id) => found.add_function(&id, origin.derivation.rule),
            None => found.has_unknown = true,
        }
    }
    found
}

/// Reports whether a function value is called with an argument that could be a message or a part of one.
fn is_called_with_data(service: &Service, function: NodeId) -> bool {
    let passes_data = |call| service.operands(call).skip(1).any(|argument| !argument.is_missing());
    service.users_with_base(function, Op::CallValue).any(passes_data)
}

/// Returns the known functions among some values that a handler calls. The call graph has the others as possible.
fn called_functions(
    solver: &mut BackwardSolver,
    values: Vec<FrameNode>,
    derivation: &Derivation,
    depth: usize,
) -> MessageHandlers {
    let mut found = MessageHandlers::default();
    for value in values {
        found.merge(resolve(solver, value, derivation, IN_CONTEXT, depth + 1));
    }
    MessageHandlers { has_unknown: false, ..found }
}

/// Returns the functions that a function literal captures and calls.
fn captured_and_called(
    solver: &mut BackwardSolver,
    closure: FrameNode,
    derivation: &Derivation,
    depth: usize,
) -> MessageHandlers {
    let service = solver.libraries;
    let mut captured = Vec::new();
    for (number, variable) in service.operands(closure.node).enumerate() {
        if service.bound_to(closure.node, number).is_some_and(|free| is_called_with_data(service, free)) {
            captured.push(closure.with_node(variable));
        }
    }
    called_functions(solver, captured, derivation, depth)
}

/// Returns the function around the solver's root, and the functions that it is given and calls.
pub fn of_receiving_call(solver: &mut BackwardSolver, derivation: &Derivation) -> MessageHandlers {
    let (service, call) = (solver.libraries, solver.root);
    let is_given = |node: &NodeId| matches!(service.op(*node), Op::Parameter | Op::FreeVariable);
    let given = service.nodes(call.node.body).filter(is_given).filter(|&node| is_called_with_data(service, node));
    let mut found = called_functions(solver, given.map(|node| call.with_node(node)).collect(), derivation, 0);
    found.add_code_at(service, call.node, ResolutionRule::Static);
    found
}

/// Returns the functions that receive from a channel. The channel is followed back to where it is made, and forward from
/// there through variables, fields, calls and returns.
pub fn of_channel(solver: &mut BackwardSolver, channel: FrameNode, derivation: &Derivation) -> MessageHandlers {
    let (service, mut found) = (solver.libraries, MessageHandlers::default());
    let origins = solver.origins(channel, derivation.clone(), SearchOptions::FULL);
    let mut pending: Vec<_> = origins.iter().map(|origin| (origin.value.node, origin.derivation.rule)).collect();
    let mut seen = FxHashSet::default();
    while let Some((node, rule)) = pending.pop() {
        if !service.may_affect(node.body.file, solver.root.node.body) || !seen.insert(node) {
            continue;
        }
        if !solver.is_within_budget(Budget::ValueSteps, seen.len()) {
            found.has_unknown = true;
            break;
        }
        for (user, operand) in service.users(node) {
            if service.op(user) != Op::Element || operand != 0 {
                let holders = next_holders(service, user, operand).into_iter();
                pending.extend(holders.map(|(holder, step)| (holder, rule.reached_through(step))));
                continue;
            }
            if let Some(closure) = service.closure_of(user.body)
                && closure.body == channel.node.body
            {
                found.merge(captured_and_called(solver, channel.with_node(closure), derivation, 0));
            }
            found.add_code_at(service, user, rule);
        }
    }
    found
}

/// Returns the nodes that hold a value after `user` has taken it as an operand, each with how certain that is.
fn next_holders(service: &Service, user: NodeId, operand: usize) -> Vec<(NodeId, ResolutionRule)> {
    let with_rule = |nodes: Vec<NodeId>, rule| nodes.into_iter().map(|node| (node, rule)).collect();
    match (service.op(user), operand) {
        (Op::Merge, _) => vec![(user, ResolutionRule::Static)],
        (Op::Closure, _) => with_rule(Vec::from_iter(service.bound_to(user, operand)), ResolutionRule::Static),
        (Op::Assign, 1) => with_rule(service.aliases(service.operand(user, 0)), ResolutionRule::Static),
        (Op::StoreField, 1) => with_rule(service.nodes_with_same_symbol(user, Op::Field), ResolutionRule::Static),
        (Op::Return, _) => {
            let callers = service.callers(user.body);
            // Each call may get a channel of its own, with another subject.
            let rule = if callers.len() > 1 { ResolutionRule::Reference } else { ResolutionRule::Static };
            let results = callers.iter().flat_map(|caller| service.results(caller.call));
            with_rule(results.filter(|(_, number)| *number == operand).map(|(result, _)| result).collect(), rule)
        }
        (op, _) if op.is_call() => {
            let parameter = |&(body, rule): &(_, _)| Some((service.parameter_for(user, operand, body)?, rule));
            service.targets(user).iter().filter_map(parameter).collect()
        }
        _ => Vec::new(),
    }
}
