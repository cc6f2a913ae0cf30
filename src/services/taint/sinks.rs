//! Finds the sinks among the uses of tainted values.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::labels;
use super::program::TaintProgram;
use crate::dataflow::Occurrence;
use crate::dataflow::forward::{Fact, FlowState, ForwardSolver, StateId};
use crate::dataflow::program::{BodyId, NodeId};
use crate::model::{Op, ResolutionRule, SinkKind, TypeClass};
use crate::services::Service;
use crate::services::libraries::{DataMove, LibraryRole, Operand};

const REQUEST_URL: &str = "net/http::Request.URL";
const URL_HOST: &str = "net/url::URL.Host";
/// The fields that hold a function which decides where a reverse proxy sends a request.
const PROXY_HOOKS: [&str; 2] = ["net/http/httputil::ReverseProxy.Director", "net/http/httputil::ReverseProxy.Rewrite"];

/// Evidence that untrusted data reaches a sink. Of two hits, the lesser is the one to report.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SinkHit {
    /// On its way the data lost the power to choose a host or a folder.
    pub is_confined: bool,
    pub rule: ResolutionRule,
    pub state: StateId,
    /// The call, or the store to a field, that is the sink.
    pub sink: NodeId,
}

/// Returns the kind of sink that a role makes of some operands, and those operands. Operand 0 is the receiver.
pub fn sink_operands(role: LibraryRole) -> Option<(SinkKind, RangeInclusive<usize>)> {
    let (kind, first, last) = match role {
        LibraryRole::Sql { text, .. } | LibraryRole::SqlClause(text) => (SinkKind::SqlQuery, text, text),
        LibraryRole::Request { url, .. } => (SinkKind::OutboundHttp, url, url),
        LibraryRole::Sink { kind, first, last } => (kind, first, last),
        _ => return None,
    };
    Some((kind, Operand::Argument(first).number()..=Operand::Argument(last).number()))
}

/// Returns the best hit for each sink that the solver's states reach.
pub fn hits(program: &TaintProgram, solver: &ForwardSolver) -> BTreeMap<(Occurrence, SinkKind), SinkHit> {
    let service = program.service;
    let mut hits = BTreeMap::new();
    for (id, state) in (0..).zip(&solver.states) {
        for (user, operand) in service.users(state.fact.node) {
            if !service.op(user).is_call() && service.op(user) != Op::StoreField {
                continue;
            }
            if let Some(kind) = sink_kind(program, solver, state, user, operand)
                && state.fact.labels.intersects(labels::unsafe_for(kind))
            {
                let is_confined = !state.fact.labels.intersects(labels::unconfined_at(kind));
                let hit = SinkHit { is_confined, rule: state.rule, state: id, sink: user };
                let best = hits.entry((service.occurrence_of(user), kind)).or_insert(hit);
                *best = hit.min(*best);
            }
        }
    }
    hits
}

/// Returns the kind of sink that a call or a store is for the tainted value in one of its operands.
fn sink_kind(
    program: &TaintProgram,
    solver: &ForwardSolver,
    state: &FlowState,
    user: NodeId,
    operand: usize,
) -> Option<SinkKind> {
    let (service, Fact { node, path, .. }) = (program.service, state.fact);
    let class = service.node(node).class;
    if service.op(user) == Op::StoreField
        && operand == 1
        && [REQUEST_URL, URL_HOST].contains(&&**service.text(user))
        && is_proxy_hook(service, user.body)
    {
        return Some(SinkKind::OutboundHttp);
    }
    let is_in_url = || solver.first_field(path).is_some_and(|field| **field == *REQUEST_URL || **field == *"URL");
    program.find_role(user, |role| match role {
        LibraryRole::SendsRequest | LibraryRole::Carries(DataMove::ForwardsRequest) if operand == 1 && is_in_url() => {
            Some(SinkKind::OutboundHttp)
        }
        LibraryRole::Carries(DataMove::OpensBelowReceiver) if operand == 0 && class == TypeClass::Text => {
            Some(SinkKind::Filesystem)
        }
        LibraryRole::SqlClause(_) if !is_clause_text(service, state) => None,
        _ => {
            let (kind, operands) = sink_operands(role)?;
            // A `*url.URL` is a sink in any of its fields.
            let is_whole_operand = path.selects_no_field() || **service.ty(node) == *"net/url::URL";
            if is_whole_operand && operands.contains(&operand) { Some(kind) } else { None }
        }
    })
}

/// Reports whether a function is the `Director` or the `Rewrite` of a reverse proxy.
fn is_proxy_hook(service: &Service, body: BodyId) -> bool {
    let values = service.function_values_of(body).into_iter();
    values.flat_map(|value| service.users(value)).any(|(user, _)| PROXY_HOOKS.contains(&&**service.text(user)))
}

/// Reports whether the tainted argument of a clause such as `db.Where(...)` becomes SQL text. Only a leading string
/// does. A struct, a map and all later arguments are bound as parameters.
fn is_clause_text(service: &Service, state: &FlowState) -> bool {
    let Fact { node, path, .. } = state.fact;
    match service.node(node).class {
        TypeClass::Text | TypeClass::Untyped => path.is_empty(),
        TypeClass::List => state.through.is_some_and(|put| {
            service.op(put) == Op::StoreElement
                && service.operand(put, 0) == node
                && service.node(put).number == 1
                && service.node(service.operand(put, 1)).class == TypeClass::Text
        }),
        _ => false,
    }
}
