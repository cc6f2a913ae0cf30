//! Rates a flow by how easily an attacker controls its source, and by what limits the harm at its sink.

use serde::Serialize;

use super::program::TaintProgram;
use super::sinks::{SinkHit, sink_operands};
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::model::{SinkKind, base_name};
use crate::services::libraries::{LibraryRole, SourceKind};
use crate::services::service::BackwardSolver;

/// The programs that run their arguments.
const INTERPRETERS: &str =
    "sh bash zsh dash ash ksh fish cmd powershell pwsh env sudo xargs ssh python python3 perl ruby node php";

/// A flow that is only possible, and has more steps than this, usually joins two uses of one cache, store or callback.
const MAX_LIKELY_STEPS: usize = 30;

/// How dangerous a flow is. The most severe variant sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    High,
    Medium,
    Low,
}

/// Returns the severity of a flow. It is one level lower if the flow is confined, or is a long guess.
pub fn of(program: &TaintProgram, hit: &SinkHit, source: SourceKind, sink: SinkKind, step_count: usize) -> Severity {
    let unconfined = match (source, sink) {
        (SourceKind::HttpRequest, _) => Severity::High,
        (SourceKind::Environment, SinkKind::Filesystem | SinkKind::OutboundHttp) => Severity::Low,
        (SourceKind::DecodedJson | SourceKind::Environment, _) => Severity::Medium,
    };
    let is_long_guess = !hit.rule.is_exact() && step_count > MAX_LIKELY_STEPS;
    if !is_long_guess && !hit.is_confined && !is_confined_by_constants(program, hit.sink, sink) {
        return unconfined;
    }
    match unconfined {
        Severity::High => Severity::Medium,
        Severity::Medium | Severity::Low => Severity::Low,
    }
}

/// Reports whether constants fix a program that is no interpreter, or the host of a URL.
fn is_confined_by_constants(program: &TaintProgram, call: NodeId, sink: SinkKind) -> bool {
    let is_fixed: fn(&str) -> bool = match sink {
        SinkKind::ProcessExecution => is_plain_program,
        SinkKind::OutboundHttp => has_fixed_host,
        _ => return false,
    };
    let first_operand = |role: LibraryRole| sink_operands(role).map(|(_, operands)| *operands.start());
    let Some(first) = program.find_role(call, first_operand) else { return false };
    let mut solver = BackwardSolver::new(program.service, call);
    solver.stops_at_unknown_string = true;
    let texts = solver.strings(solver.operand(solver.root, first), Derivation::default(), SearchOptions::FULL);
    texts.iter().all(|(text, _)| is_fixed(text))
}

fn is_plain_program(path: &str) -> bool {
    let name = base_name(path).trim_end_matches(".exe");
    !path.contains(HOLE) && INTERPRETERS.split(' ').all(|interpreter| interpreter != name)
}

fn has_fixed_host(url: &str) -> bool {
    let known_start = url.split(HOLE).next().unwrap_or_default();
    known_start.split_once("://").is_some_and(|(_, rest)| rest.contains(['/', '?']))
}
