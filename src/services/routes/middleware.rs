//! Chains of middleware: how their members are named, and how the chains of two ways to one route are merged.

use super::timeline::{self, Event};
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, ListElement, OriginKind, SearchOptions};
use crate::model::{Budget, FileId, Op, Pos, SymbolId, TypeClass};
use crate::services::service::BackwardSolver;

/// The options of a search for middleware. It stops at a call, since middleware is named after its factory.
const MIDDLEWARE_SEARCH: SearchOptions = SearchOptions { enters_callees: false, ..SearchOptions::FULL };

/// The code of one middleware.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MiddlewareCode {
    /// A function, a method or a variable, or the function whose call makes the middleware.
    Named(SymbolId),
    Literal(FileId, Pos),
    Unknown,
}

/// A member of a route's chain.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Middleware {
    pub code: MiddlewareCode,
    /// It is in the chain however the program is configured, and whichever path of the route is requested.
    pub is_sure: bool,
}

/// Middleware in the order in which a request passes through it.
pub type Chain = Vec<Middleware>;

impl Middleware {
    /// Stands for any middleware, or for none.
    pub const UNSEEN: Self = Self { code: MiddlewareCode::Unknown, is_sure: false };

    pub fn sure(code: MiddlewareCode) -> Self {
        Self { code, is_sure: true }
    }

    pub fn into_possible(self) -> Self {
        Self { is_sure: false, ..self }
    }
}

/// Returns the id of each member, with [`HOLE`] for one that has no name, and for each run of members that may not run.
pub fn ids(chain: &[Middleware]) -> Vec<SymbolId> {
    let id = |run: &[Middleware]| match &run[0] {
        Middleware { code: MiddlewareCode::Named(id), is_sure: true } => id.clone(),
        _ => HOLE.into(),
    };
    chain.chunk_by(|a, b| !a.is_sure && !b.is_sure).map(id).collect()
}

/// Returns a chain without the members that repeat within a run of members that may not run.
pub fn without_repeats(chain: &[Middleware]) -> Chain {
    let mut kept = Chain::new();
    for member in chain {
        let mut run = kept.iter().rev().take_while(|earlier| !earlier.is_sure);
        if !run.any(|earlier| earlier == member) {
            kept.push(member.clone());
        }
    }
    kept
}

/// Returns the chain of a route that has either of two chains. Only what both have, in the same order, stays sure.
pub fn either(a: &[Middleware], mut b: &[Middleware]) -> Chain {
    let possible = |members: &[Middleware]| members.iter().cloned().map(Middleware::into_possible).collect::<Chain>();
    let mut merged = Chain::new();
    for member in a {
        match b.iter().position(|other| other.code == member.code) {
            Some(index) => {
                merged.extend(possible(&b[..index]));
                merged.push(Middleware { is_sure: member.is_sure && b[index].is_sure, ..member.clone() });
                b = &b[index + 1..];
            }
            None => merged.push(member.clone().into_possible()),
        }
    }
    merged.extend(possible(b));
    merged
}

/// Returns the code that a middleware value may be. There is at least one result.
pub fn code_of(
    solver: &mut BackwardSolver,
    value: FrameNode,
    derivation: Derivation,
) -> Vec<(MiddlewareCode, Derivation)> {
    code_within(solver, value, derivation, &mut Vec::new())
}

/// `active` holds the function values whose results are being named, to cut a cycle such as `f = f(x)`.
fn code_within(
    solver: &mut BackwardSolver,
    value: FrameNode,
    derivation: Derivation,
    active: &mut Vec<FrameNode>,
) -> Vec<(MiddlewareCode, Derivation)> {
    let service = solver.libraries;
    if solver.node(value).class == TypeClass::List || active.contains(&value) {
        return vec![(MiddlewareCode::Unknown, derivation)];
    }
    active.push(value);
    let mut found = Vec::new();
    for origin in solver.origins(value, derivation.clone(), MIDDLEWARE_SEARCH) {
        let node = service.producing_call(origin.value.node).map_or(origin.value.node, |(call, _)| call);
        let code = match (origin.kind, service.op(node)) {
            (OriginKind::ZeroValue, _) => continue,
            (OriginKind::CallbackArgument, _) => MiddlewareCode::Unknown,
            (_, Op::CallValue) => {
                let function = solver.operand(origin.value.with_node(node), 0);
                found.extend(code_within(solver, function, origin.derivation, active));
                continue;
            }
            (_, Op::Closure) => MiddlewareCode::Literal(node.body.file, service.node(node).pos()),
            (_, Op::Function | Op::Method | Op::Variable | Op::Call | Op::Invoke)
                if service.text(node).is_qualified() =>
            {
                MiddlewareCode::Named(service.text(node).clone())
            }
            _ => MiddlewareCode::Unknown,
        };
        found.push((code, origin.derivation));
    }
    active.pop();
    match found.as_mut_slice() {
        [] => return vec![(MiddlewareCode::Unknown, derivation)],
        // `var auth = func(…) {…}` has the name of its variable.
        [(code @ MiddlewareCode::Literal(..), _)] if service.op(value.node) == Op::Variable => {
            *code = MiddlewareCode::Named(service.text(value.node).clone());
        }
        _ => {}
    }
    found
}

/// Returns each chain that some arguments of a call may be. Strings and numbers among them are left out.
pub fn chains_of(
    solver: &mut BackwardSolver,
    call: FrameNode,
    elements: &[ListElement],
    derivation: Derivation,
) -> Vec<(Chain, Derivation)> {
    let event = Event::of(solver, call, &derivation);
    let mut chains = vec![(Chain::new(), derivation)];
    for element in elements {
        if element.value.node.is_missing() || solver.node(element.value).class == TypeClass::Text {
            continue;
        }
        let is_sure = element.is_sure
            && element.literal.is_none_or(|literal| timeline::is_unconditional_for(solver.libraries, literal, &event));
        let count = chains.len();
        for (chain, derivation) in std::mem::take(&mut chains) {
            let mut codes = code_of(solver, element.value, derivation.clone());
            if count > 1 && codes.len() > 1 && !solver.is_within_budget(Budget::StringWays, count * codes.len() - 1) {
                codes = vec![(MiddlewareCode::Unknown, derivation)];
            }
            for (code, derivation) in codes {
                chains.push(([&chain[..], &[Middleware { code, is_sure }]].concat(), derivation));
            }
        }
    }
    chains
}

/// Returns each chain that a call's arguments from index `from` on may be.
pub fn of_arguments(
    solver: &mut BackwardSolver,
    call: FrameNode,
    from: u8,
    derivation: Derivation,
) -> Vec<(Chain, Derivation)> {
    let lists = solver.ordered_arguments(call, from, derivation, SearchOptions::FULL);
    lists.into_iter().flat_map(|(elements, derivation)| chains_of(solver, call, &elements, derivation)).collect()
}

/// Returns the middleware in the lists that a call such as `chain(h, auth, log)` or `alice.New(auth).Then(h)` is given.
/// None is sure, since what the callee does with a list is not read.
pub fn listed_in(solver: &mut BackwardSolver, call: FrameNode, derivation: &Derivation) -> Chain {
    let service = solver.libraries;
    let mut found = Chain::new();
    for (number, operand) in service.operands(call.node).enumerate() {
        let value = call.with_node(operand);
        if number == 0 && service.op(operand) == Op::Call && operand.index < call.node.index {
            found.extend(listed_in(solver, value, derivation));
        } else if service.node(operand).class == TypeClass::List {
            for (mut elements, derivation) in solver.list_elements(value, derivation.clone(), SearchOptions::FULL) {
                elements.retain(|&element| may_be_middleware(solver, element));
                for element in elements {
                    for (code, _) in code_of(solver, element, derivation.clone()) {
                        let member = Middleware { code, is_sure: false };
                        if !found.contains(&member) {
                            found.push(member);
                        }
                    }
                }
            }
        }
    }
    found
}

/// Reports whether a value is a function, or has a type whose name says that it is middleware.
pub fn may_be_middleware(solver: &BackwardSolver, value: FrameNode) -> bool {
    let ty = solver.libraries.ty(value.node).name();
    matches!(solver.node(value).class, TypeClass::Function | TypeClass::Untyped)
        || ty.contains("Middleware")
        || ty.contains("Handler")
}
