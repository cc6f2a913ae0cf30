//! Resolves the handler argument of a route to the function, function literal or router that finally serves it.
//!
//! A call that takes a handler, as in `auth(h)`, is assumed to be middleware, and its argument is followed. A call that
//! takes none, as in `newHandler(db)`, is assumed to be a factory, and its result is followed. A factory that takes
//! another handler, such as a fallback, is therefore mistaken for middleware.

use super::dialect::Dialect;
use super::middleware::{self, Chain, Middleware, MiddlewareCode};
use super::router::Router;
use super::{router_values, wrappers};
use crate::dataflow::backward::{Derivation, FrameNode, Origin, OriginKind, SearchOptions};
use crate::dataflow::program::{BodyId, NodeId};
use crate::graph::implements;
use crate::model::{Budget, FileId, Op, Pos, SymbolId, TypeClass};
use crate::services::libraries::{HandlerArgument, LibraryRole, WRAPPER};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

const SERVE_HTTP: &str = "ServeHTTP";
/// The names that libraries give to their handler types.
const HANDLER_TYPES: [&str; 3] = ["Handler", "HandlerFunc", "Router"];
/// The options of a search for a handler. It stops at calls and at values of the repository's concrete types, which
/// this module interprets itself.
const HANDLER_SEARCH: SearchOptions =
    SearchOptions { enters_callees: false, passes_concrete_types: false, ..SearchOptions::REPORT_AT_CALLER };

/// What finally serves a route.
#[derive(Clone)]
pub enum HandlerTarget {
    /// A function, a method, or a variable that could not be followed. It may also be a factory whose result is
    /// unknown, or a library's function that serves files.
    Function(SymbolId),
    /// The function literal at this position.
    Literal(FileId, Pos),
    Router(Router),
    /// The value wraps itself, as `h` does in `for _, m := range chain { h = m(h) }`.
    Cycle,
    Unknown,
}

/// A handler expression, taken apart into its target and the wrappers around the target.
#[derive(Clone)]
pub struct ResolvedHandler {
    pub target: HandlerTarget,
    /// The functions that wrap the target, the outermost first.
    pub middleware: Chain,
    /// The prefix that `http.StripPrefix` removes from the URL before the target sees it.
    pub stripped_prefix: String,
    /// The target's body, if it is in the repository.
    body: Option<BodyId>,
}

/// The handlers that an expression may be, each with how it was derived.
type Resolutions = Vec<(ResolvedHandler, Derivation)>;

/// A value that may be the handler which some middleware wraps.
struct Candidate {
    value: FrameNode,
    /// The parameter that receives the value is declared with a handler type.
    is_declared_handler: bool,
}

/// Returns a target without middleware as the only resolution.
fn unwrapped(target: HandlerTarget, body: Option<BodyId>, derivation: Derivation) -> Resolutions {
    vec![(ResolvedHandler { target, middleware: Vec::new(), stripped_prefix: String::new(), body }, derivation)]
}

/// Adds middleware around every resolution.
fn with_middleware(mut resolutions: Resolutions, outer: &[Middleware]) -> Resolutions {
    for (resolution, _) in &mut resolutions {
        resolution.middleware.splice(..0, outer.iter().cloned());
    }
    resolutions
}

/// Returns the handlers that a registering call may be given. `handler` says which argument to read.
pub fn of_call(
    solver: &mut BackwardSolver,
    site: &LibraryCall,
    handler: HandlerArgument,
    derivation: Derivation,
) -> Resolutions {
    let (service, call) = (solver.libraries, solver.root);
    let (HandlerArgument::At(from) | HandlerArgument::LastFrom(from)) = handler else {
        let target = if site.callee.is_qualified() {
            HandlerTarget::Function(site.callee.clone())
        } else {
            HandlerTarget::Unknown
        };
        let Some(from) = router_values::middleware_argument(service, call.node) else {
            return unwrapped(target, None, derivation);
        };
        let chains = middleware::of_arguments(solver, call, from, derivation).into_iter();
        return chains
            .flat_map(|(chain, derivation)| with_middleware(unwrapped(target.clone(), None, derivation), &chain))
            .collect();
    };
    let mut found = Vec::new();
    for (mut arguments, derivation) in solver.ordered_arguments(call, from, derivation, HANDLER_SEARCH) {
        let handler_argument = if matches!(handler, HandlerArgument::At(_)) && !arguments.is_empty() {
            Some(arguments.remove(0))
        } else {
            arguments.pop()
        };
        if Dialect::of(site) == Dialect::Other {
            arguments.retain(|argument| middleware::may_be_middleware(solver, argument.value));
        }
        let value = handler_argument.map_or(call.with_node(call.node.body.at(0)), |argument| argument.value);
        for (chain, derivation) in middleware::chains_of(solver, call, &arguments, derivation) {
            found.extend(of_value(solver, value, &chain, derivation));
        }
    }
    found
}

/// Returns the handlers that a value may be, behind some middleware.
pub fn of_value(
    solver: &mut BackwardSolver,
    value: FrameNode,
    chain: &[Middleware],
    derivation: Derivation,
) -> Resolutions {
    with_middleware(resolve_value(solver, value, derivation, &[]), chain)
}

/// Returns the handlers that a server may be given. A nil handler stands for `http.DefaultServeMux`.
pub fn of_server(solver: &mut BackwardSolver, handler: FrameNode) -> Resolutions {
    if handler.node.is_missing()
        && let Some(library) = router_values::serve_mux_library(solver.libraries)
    {
        return unwrapped(HandlerTarget::Router(Router::default_of(library, "net/http")), None, Derivation::default());
    }
    resolve_value(solver, handler, Derivation::default(), &[])
}

/// Returns the handlers that a value may be. There is always at least one, which may be `Unknown`. `outer` holds the
/// values that are being resolved around this one.
fn resolve_value(
    solver: &mut BackwardSolver,
    value: FrameNode,
    derivation: Derivation,
    outer: &[FrameNode],
) -> Resolutions {
    if outer.contains(&value) {
        return unwrapped(HandlerTarget::Cycle, None, derivation);
    }
    let (mut found, enclosing) = (Resolutions::new(), [outer, &[value]].concat());
    if solver.is_within_budget(Budget::HandlerDepth, outer.len()) {
        for origin in solver.origins(value, derivation.clone(), HANDLER_SEARCH) {
            if origin.kind != OriginKind::ZeroValue {
                found.extend(resolve_origin(solver, origin, &enclosing));
            }
        }
    }
    if found.is_empty() {
        return unwrapped(HandlerTarget::Unknown, None, derivation);
    }
    let is_merge = solver.node(value).op == Op::Merge;
    let (dropped, kept): (Resolutions, Resolutions) =
        found.into_iter().partition(|(resolution, _)| match resolution.target {
            HandlerTarget::Cycle => true,
            HandlerTarget::Unknown => is_merge,
            _ => false,
        });
    if kept.is_empty() {
        return dropped;
    }
    // What a loop wraps around the value may be there any number of times.
    let mut repeated = Chain::new();
    for (resolution, _) in dropped.iter().filter(|(resolution, _)| matches!(resolution.target, HandlerTarget::Cycle)) {
        repeated = middleware::either(&repeated, &resolution.middleware);
    }
    with_middleware(kept, &repeated)
}

/// Returns the handlers that one origin of a handler value denotes.
fn resolve_origin(solver: &mut BackwardSolver, origin: Origin, outer: &[FrameNode]) -> Resolutions {
    if let Some(routers) = router_values::routers_from_origin(solver, &origin, 0) {
        return routers
            .into_iter()
            .flat_map(|(router, derivation)| unwrapped(HandlerTarget::Router(router), None, derivation))
            .collect();
    }
    let (service, Origin { value, kind, derivation }) = (solver.libraries, origin);
    if wrappers::is_router_type(service, service.ty(value.node)) {
        let routers = router_values::of_value(solver, value, &WRAPPER, derivation).into_iter();
        return routers
            .flat_map(|(router, derivation)| unwrapped(HandlerTarget::Router(router), None, derivation))
            .collect();
    }
    let (id, body) = (service.text(value.node), service.body_of_value(value.node));
    match service.op(value.node) {
        _ if kind == OriginKind::CallbackArgument => unwrapped(HandlerTarget::Unknown, None, derivation),
        Op::Method if id.identifier() == SERVE_HTTP && body.is_none() => {
            resolve_value(solver, solver.operand(value, 0), derivation, outer)
        }
        Op::Function | Op::Method => unwrapped(HandlerTarget::Function(id.clone()), body, derivation),
        Op::Closure => captured_handler(solver, value, &derivation, outer).unwrap_or_else(|| {
            unwrapped(HandlerTarget::Literal(value.node.body.file, solver.node(value).pos()), body, derivation)
        }),
        _ => {
            match (solver.concrete_type(value).filter(|ty| service.is_in_repo(ty)), service.producing_call(value.node))
            {
                (Some(ty), _) => resolve_typed_value(solver, value, ty, derivation, outer),
                (_, Some((call, _))) => resolve_call_result(solver, value, value.with_node(call), derivation, outer),
                _ if service.op(value.node) == Op::Variable => {
                    unwrapped(HandlerTarget::Function(id.clone()), None, derivation)
                }
                _ => unwrapped(HandlerTarget::Unknown, None, derivation),
            }
        }
    }
}

/// Reports whether a node has a dependency's handler type, such as `http.Handler`.
fn has_handler_type(solver: &BackwardSolver, node: NodeId) -> bool {
    let ty = solver.libraries.ty(node);
    HANDLER_TYPES.contains(&ty.name()) && !solver.libraries.is_in_repo(ty)
}

/// Reports whether a dependency's function declares an operand as `http.Handler`, going by its signature's text.
fn takes_handler(solver: &BackwardSolver, call: FrameNode, operand: usize) -> bool {
    let function = solver.libraries.symbol(solver.libraries.text(call.node));
    let list = function.decl.and_then(|decl| decl.signature.split_once(&format!("{}(", decl.identifier())));
    let parameter = list.and_then(|(_, rest)| rest.split(['(', ')']).next()?.split(',').nth(operand - 1));
    let ty = parameter.and_then(|parameter| parameter.split_whitespace().next_back());
    ty.is_some_and(|ty| ty == "http.Handler" || ty == "Handler" && function.id.package() == "net/http")
}

/// Resolves the candidate that is most likely a handler, or returns `None` if none looks like one.
///
/// The first choice is a candidate that is declared as a handler, is a router, or has a parameter such as
/// `*http.Request`. The second choice is a function whose first parameter is a context, which an adapter may wrap.
fn handlers_among(
    solver: &mut BackwardSolver,
    candidates: Vec<Candidate>,
    derivation: &Derivation,
    outer: &[FrameNode],
) -> Option<Resolutions> {
    let service = solver.libraries;
    let parameters = |body: BodyId| service.parameters(body).skip(1);
    let is_request = |parameter: NodeId| {
        service.entries_for(service.ty(parameter)).iter().any(|entry| entry.role == LibraryRole::HandlerParameter)
    };
    let takes_request = |body| parameters(body).any(is_request);
    let takes_context =
        |body| parameters(body).next().is_some_and(|first| service.node(first).class == TypeClass::Context);
    let is_handler = |(resolution, _): &(ResolvedHandler, Derivation)| {
        matches!(resolution.target, HandlerTarget::Router(_) | HandlerTarget::Cycle)
            || resolution.body.is_some_and(takes_request)
    };
    let is_adapted = |(resolution, _): &(ResolvedHandler, Derivation)| resolution.body.is_some_and(takes_context);

    let mut resolved = Vec::new();
    for Candidate { value, is_declared_handler } in candidates {
        resolved.push((resolve_value(solver, value, derivation.clone(), outer), is_declared_handler));
    }
    let best = resolved
        .iter()
        .find(|(resolutions, is_declared_handler)| *is_declared_handler || resolutions.iter().any(is_handler));
    best.or_else(|| resolved.iter().find(|(resolutions, _)| resolutions.iter().any(is_adapted)))
        .map(|(resolutions, _)| resolutions.clone())
}

/// Resolves the handler that a closure captures from a parameter of the enclosing function, as the closure that
/// `func auth(next http.Handler) http.Handler` returns does. Returns `None` if it captures no handler.
fn captured_handler(
    solver: &mut BackwardSolver,
    closure: FrameNode,
    derivation: &Derivation,
    outer: &[FrameNode],
) -> Option<Resolutions> {
    let service = solver.libraries;
    let holds_parameter = |variable: NodeId| {
        let assigned = service.assignments(variable).into_iter().map(|assign| service.operand(assign, 1));
        assigned.chain([variable]).any(|source| service.op(source) == Op::Parameter)
    };
    let mut candidates = Vec::new();
    for variable in service.operands(closure.node) {
        if holds_parameter(variable)
            && (service.node(variable).class == TypeClass::Function || has_handler_type(solver, variable))
        {
            candidates.push(Candidate { value: closure.with_node(variable), is_declared_handler: false });
        }
    }
    let literal = MiddlewareCode::Literal(closure.node.body.file, solver.node(closure).pos());
    Some(with_middleware(handlers_among(solver, candidates, derivation, outer)?, &[Middleware::sure(literal)]))
}

/// Returns the arguments of a call that may be a handler which the call wraps.
fn handler_candidates(solver: &BackwardSolver, call: FrameNode) -> Vec<Candidate> {
    let service = solver.libraries;
    let callee = if service.op(call.node) == Op::Call { service.body_of(service.text(call.node)) } else { None };
    let mut candidates = Vec::new();
    for (number, argument) in service.operands(call.node).enumerate().skip(1) {
        // Go by the parameter's type if it is known. A factory that takes a server by its concrete type does not use
        // the server as a handler, even if that type has a `ServeHTTP` method.
        let parameter = callee.and_then(|body| service.parameter_for(call.node, number, body)).unwrap_or(argument);
        let class = service.node(parameter).class;
        let is_declared_handler = class != TypeClass::List
            && (has_handler_type(solver, parameter) || callee.is_none() && takes_handler(solver, call, number));
        let may_be_handler = matches!(class, TypeClass::Function | TypeClass::Untyped)
            || callee.is_none() && matches!(class, TypeClass::Pointer | TypeClass::Value);
        if !argument.is_missing() && (is_declared_handler || may_be_handler) {
            candidates.push(Candidate { value: call.with_node(argument), is_declared_handler });
        }
    }
    candidates
}

/// Returns the handlers that a call's result may be. The call is `http.StripPrefix`, middleware or a factory.
fn resolve_call_result(
    solver: &mut BackwardSolver,
    result: FrameNode,
    call: FrameNode,
    derivation: Derivation,
    outer: &[FrameNode],
) -> Resolutions {
    let mut found = Resolutions::new();
    if solver.libraries.has_role(call.node, |role| role == LibraryRole::StripsPrefix) {
        for (prefix, derivation) in solver.strings(solver.argument(call, 0), derivation, SearchOptions::FULL) {
            for (mut resolution, derivation) in resolve_value(solver, solver.argument(call, 1), derivation, outer) {
                resolution.stripped_prefix.insert_str(0, prefix.trim_end_matches('/'));
                found.push((resolution, derivation));
            }
        }
        return found;
    }
    let candidates = handler_candidates(solver, call);
    if let Some(inner) = handlers_among(solver, candidates, &derivation, outer) {
        // The inner derivation has chosen the callers, which may decide what the middleware is.
        for (resolution, derivation) in inner {
            let listed = middleware::listed_in(solver, call, &derivation);
            for (code, derivation) in middleware::code_of(solver, call, derivation) {
                let chain = [&[Middleware::sure(code)], &listed[..], &resolution.middleware].concat();
                found.push((ResolvedHandler { middleware: chain, ..resolution.clone() }, derivation));
            }
        }
        return found;
    }
    for (returned, derivation) in solver.return_values(result, &derivation) {
        if !returned.node.is_missing() {
            found.extend(resolve_value(solver, returned, derivation, outer));
        }
    }
    // If the factory's result cannot be followed, the factory itself is shown as the handler.
    if !found.is_empty() {
        let service = solver.libraries;
        let takes_middleware =
            service.operands(call.node).any(|operand| service.ty(operand).name().contains("Middleware"));
        let listed = if takes_middleware { middleware::listed_in(solver, call, &derivation) } else { Chain::new() };
        return with_middleware(found, &listed);
    }
    match middleware::code_of(solver, call, derivation.clone()).pop() {
        Some((MiddlewareCode::Named(factory), _)) => unwrapped(HandlerTarget::Function(factory), None, derivation),
        _ => unwrapped(HandlerTarget::Unknown, None, derivation),
    }
}

/// Resolves a value of one of the repository's types to its `ServeHTTP` method, or to the handler that the method
/// delegates to: a router in a field, or an embedded handler.
fn resolve_typed_value(
    solver: &mut BackwardSolver,
    value: FrameNode,
    ty: &SymbolId,
    derivation: Derivation,
    outer: &[FrameNode],
) -> Resolutions {
    let (service, symbol) = (solver.libraries, solver.libraries.symbol(ty));
    let sets = service.ok_or_record(implements::method_sets_of(service.graph, &symbol)).unwrap_or_default();
    let method = sets.iter().find_map(|set| set.method(SERVE_HTTP)).map(|method| method.declared.clone());
    let body = method.as_ref().and_then(|method| service.body_of(method));
    let inner: Vec<NodeId> = match body {
        Some(body) => {
            let calls = service
                .nodes(body)
                .filter(|&node| service.op(node).is_call() && service.text(node).identifier() == SERVE_HTTP);
            calls.map(|call| service.operand(call, 0)).filter(|&node| service.op(node) == Op::Field).collect()
        }
        None => {
            let members = service.ok_or_record(symbol.members(service.graph)).unwrap_or_default();
            let embedded = members.iter().filter(|field| field.decl.is_some_and(|decl| decl.embedded));
            let stores = embedded.flat_map(|field| service.references_to(&field.id).to_vec());
            let stores = stores.filter(|&node| {
                service.op(node) == Op::StoreField && service.may_affect(node.body.file, value.node.body)
            });
            stores.map(|store| service.operand(store, 1)).collect()
        }
    };
    let inner: Vec<_> = inner.into_iter().map(|node| solver.in_frame_of(node, value)).collect();
    let mut found: Resolutions =
        inner.into_iter().flat_map(|value| resolve_value(solver, value, derivation.clone(), outer)).collect();
    found.retain(|(resolution, _)| body.is_none() || matches!(resolution.target, HandlerTarget::Router(_)));
    if found.is_empty() {
        return unwrapped(method.map_or(HandlerTarget::Unknown, HandlerTarget::Function), body, derivation);
    }
    // A method that does more than pass the request on is middleware.
    let does_more = body.is_some_and(|body| service.nodes(body).filter(|&node| service.op(node).is_call()).count() > 1);
    match method {
        Some(method) if does_more => with_middleware(found, &[Middleware::sure(MiddlewareCode::Named(method))]),
        _ => found,
    }
}
