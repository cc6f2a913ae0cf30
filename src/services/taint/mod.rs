//! Taint analysis: finds where untrusted data reaches SQL text, a command, a file path or a URL.
//!
//! The library tables (`libraries/`) name the sources and sinks, and `dataflow::forward` propagates the data. Numbers,
//! booleans, errors and contexts are never tainted.

mod context_values; // joins `context.WithValue` to the reads of the same key
mod labels; // what a value is still unsafe for, and what confines it
mod policy; // how data passes through dependencies
mod program; // the code outside tests, with the roles of its calls
mod sent_requests; // tells whether a new request is ever sent
mod severity; // rates a flow
mod sinks; // finds the sinks that the data has reached
mod sources; // finds where untrusted data enters
mod steps; // describes the way from a source to a sink

use rustc_hash::FxHashMap;

use self::policy::TaintPolicy;
use self::program::TaintProgram;
use super::Service;
use super::libraries::{DataMove, LibraryRole, SourceKind};
use crate::dataflow::Occurrence;
use crate::dataflow::forward::ForwardSolver;
use crate::model::{Op, ResolutionRule, SinkKind, SymbolId};

pub use severity::Severity;
pub use steps::TaintStep;

/// A flow of untrusted data to a sink. `place` is the sink.
pub struct TaintFlow {
    pub place: Occurrence,
    pub source: SourceKind,
    pub sink: SinkKind,
    pub severity: Severity,
    /// The path from the source to the sink.
    pub steps: Vec<TaintStep>,
}

/// The configured sanitizers: for each function, the kinds of sink that its results are safe for.
pub struct Sanitizers(pub FxHashMap<SymbolId, Vec<SinkKind>>);

pub fn is_source_or_sink(role: LibraryRole) -> bool {
    matches!(
        role,
        LibraryRole::Source(_)
            | LibraryRole::Decodes(..)
            | LibraryRole::SendsRequest
            | LibraryRole::Carries(DataMove::OpensBelowReceiver)
    ) || sinks::sink_operands(role).is_some()
}

/// Returns the flows outside tests from the wanted kinds of source, one for each sink and kind of source.
pub fn flows(service: &Service, sanitizers: &Sanitizers, wanted: impl Fn(SourceKind) -> bool) -> Vec<TaintFlow> {
    let program = TaintProgram::new(service);
    let policy = TaintPolicy::new(&program, sanitizers);
    let mut flows = Vec::new();
    for (source, seeds) in sources::seeds(&program, wanted) {
        let solver = ForwardSolver::run(service, &policy, &seeds);
        for ((place, sink), hit) in sinks::hits(&program, &solver) {
            if !sent_requests::may_be_sent(service, hit.sink) {
                continue;
            }
            let callee_rule = match service.op(hit.sink) {
                Op::Invoke if service.entries_for(service.text(hit.sink)).is_empty() => ResolutionRule::Interface,
                Op::CallValue => ResolutionRule::FuncValue,
                _ => ResolutionRule::Static,
            };
            let steps = steps::to_sink(&program, &solver, hit.state, hit.sink);
            let severity = severity::of(&program, &hit, source, sink, steps.len());
            flows.push(TaintFlow {
                place: place.weakened(hit.rule).weakened(callee_rule),
                source,
                sink,
                severity,
                steps,
            });
        }
    }
    flows
}
