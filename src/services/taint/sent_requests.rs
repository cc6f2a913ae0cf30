//! Tells whether a request that `http.NewRequest` makes may be sent. One that only goes to local handlers is no sink.

use crate::dataflow::forward::{AccessPath, CallEffect, FlowPolicy, ForwardSolver, Seed};
use crate::dataflow::program::NodeId;
use crate::model::{Budget, Op, TypeClass, has_domain};
use crate::services::Service;
use crate::services::libraries::{DataMove, LibraryRole};

/// Follows an `*http.Request`.
struct RequestPolicy<'s, 'g>(&'s Service<'g>);

impl FlowPolicy for RequestPolicy<'_, '_> {
    fn can_hold(&self, class: TypeClass) -> bool {
        matches!(class, TypeClass::Pointer | TypeClass::Value | TypeClass::List | TypeClass::Untyped)
    }

    fn call_effects(&self, call: NodeId, operand: usize, _: AccessPath) -> Option<Vec<CallEffect>> {
        let service = self.0;
        if !service.targets(call).is_empty() {
            return None;
        }
        let is_returned =
            service.has_role(call, |role| matches!(role, LibraryRole::ReturnsOperand(it) if it.number() == operand));
        Some(if is_returned { vec![CallEffect::Copies(call)] } else { Vec::new() })
    }
}

fn is_request(service: &Service, node: NodeId) -> bool {
    **service.ty(node) == *"net/http::Request" || service.node(node).class == TypeClass::Untyped
}

/// Reports whether a sink may do harm. That is so unless it makes a request which provably is never sent.
pub fn may_be_sent(service: &Service, sink: NodeId) -> bool {
    if service.text(sink).package() != "net/http" || !service.text(sink).identifier().starts_with("NewRequest") {
        return true;
    }
    let requests = service.results(sink).into_iter().filter(|&(_, number)| number == 0);
    let seeds: Vec<_> = requests.map(|(request, _)| Seed::at(request)).collect();
    let policy = RequestPolicy(service);
    let solver = ForwardSolver::run(service, &policy, &seeds);
    let is_cut_short = solver.states.len() >= Budget::FlowStates.limit();
    is_cut_short
        || solver.states.iter().any(|state| {
            let (node, path) = (state.fact.node, state.fact.path);
            // The parts of a request, such as its header, are tracked too, and sending is not done with them.
            let is_request_or_list = path.selects_no_field() && (is_request(service, node) || !path.is_empty());
            is_request_or_list && service.users(node).any(|(user, operand)| may_send(service, user, operand))
        })
}

/// Reports whether a use of a request sends it, or hands it to code that is not read and is no handler.
fn may_send(service: &Service, user: NodeId, operand: usize) -> bool {
    let callee = service.text(user);
    match service.op(user) {
        Op::Return => service.callers(user.body).iter().all(|caller| caller.is_callback()),
        op if !op.is_call() => false,
        _ if service.has_role(user, |role| {
            matches!(role, LibraryRole::SendsRequest | LibraryRole::Carries(DataMove::ForwardsRequest))
        }) =>
        {
            true
        }
        _ if !service.targets(user).is_empty() => false,
        _ if operand == 0 => callee.identifier().starts_with("Write"),
        _ => {
            let is_standard = callee.is_qualified() && !has_domain(callee.package()) && !service.is_in_repo(callee);
            let takes_response_writer =
                service.operands(user).any(|other| **service.ty(other) == *"net/http::ResponseWriter");
            let is_proxy = callee.package() == "net/http/httputil" && callee.identifier() == "ServeHTTP";
            is_proxy || !is_standard && !takes_response_writer
        }
    }
}
