//! Describes the way from a source to a sink, in words.

use super::program::TaintProgram;
use crate::dataflow::Occurrence;
use crate::dataflow::forward::{FlowState, ForwardSolver, StateId};
use crate::dataflow::program::NodeId;
use crate::model::{Op, TypeClass};

/// One step on the path from a source to a sink.
pub struct TaintStep {
    pub place: Occurrence,
    /// A verb phrase about the data, such as "is passed to f".
    pub description: String,
}

/// Describes the step that produced a state. Returns `None` if the step has no position or is not worth showing.
fn describe(program: &TaintProgram, state: &FlowState, is_start: bool) -> Option<TaintStep> {
    let service = program.service;
    let (through, into) = (state.through?, state.fact.node);
    let name = |node: NodeId| Some(program.name_at(node).short_name()).filter(|name| !name.is_empty());
    let description = match service.op(through) {
        Op::Parameter => "comes from the message of a gRPC request".to_owned(),
        _ if is_start => format!("comes from {}", name(through)?),
        Op::Return => "is returned".to_owned(),
        Op::StoreField => format!("is stored in {}", name(through)?),
        Op::Concat => "is joined to other text".to_owned(),
        Op::Assign if service.op(service.operand(through, 0)) == Op::Variable => {
            format!("is stored in {}", name(into)?)
        }
        Op::StoreElement if service.node(into).class == TypeClass::Pointer => "is put in a map or a channel".to_owned(),
        Op::Closure => "is captured".to_owned(),
        op if op.is_call() && through.body != into.body => {
            let callee = service.function(into.body).short_name();
            format!("is passed to {}", if callee.is_empty() { "a function literal" } else { &callee })
        }
        op if op.is_call() => format!("goes through {}", name(through).unwrap_or("a function value".to_owned())),
        _ => return None,
    };
    if service.node(through).line == 0 {
        return None;
    }
    Some(TaintStep { place: service.occurrence_of(through), description })
}

/// Returns the steps from a source to a sink, with consecutive steps on one line merged. The source is always shown.
pub fn to_sink(program: &TaintProgram, solver: &ForwardSolver, last: StateId, sink: NodeId) -> Vec<TaintStep> {
    let trace = solver.trace_to(last).into_iter().enumerate();
    let mut steps: Vec<_> = trace.filter_map(|(index, state)| describe(program, &state, index == 0)).collect();
    let end = TaintStep {
        place: program.service.occurrence_of(sink),
        description: format!("reaches {}", program.name_at(sink).short_name()),
    };
    steps.dedup_by_key(|step| (step.place.file, step.place.pos.line));
    let is_alone = steps.len() == 1;
    steps.pop_if(|step| !is_alone && (step.place.file, step.place.pos.line) == (end.place.file, end.place.pos.line));
    steps.into_iter().chain([end]).collect()
}
