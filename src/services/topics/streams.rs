//! Finds the subjects that a JetStream consumer gets: its filters, or else the subjects of its stream.

use super::names::{self, Names};
use super::producing_operation;
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, SearchOptions};
use crate::services::libraries::{LibraryRole, Operand, QueueCall, QueueOperation};
use crate::services::service::BackwardSolver;

/// The filter that lets all of a stream's subjects pass.
const EVERYTHING: &str = ">";

/// Returns the subjects of the consumer that a call creates or, without `config`, looks up.
pub fn consumed_subjects(
    solver: &mut BackwardSolver,
    call: FrameNode,
    stream: Operand,
    config: Option<u8>,
    derivation: Derivation,
) -> Names {
    let Some(config) = config else {
        // The consumer was made elsewhere, and may have filters.
        return names::as_possible(stream_subjects(solver, call, stream, derivation));
    };
    let mut subjects = Names::new();
    let config = solver.argument(call, config);
    for (filter, derivation) in names::in_fields(solver, config, "FilterSubject FilterSubjects", derivation) {
        if filter.is_empty() || filter == EVERYTHING {
            subjects.extend(stream_subjects(solver, call, stream, derivation));
        } else {
            subjects.push((filter, derivation));
        }
    }
    subjects
}

/// Returns the subjects of the stream that is a call's receiver, or that one of its arguments names.
fn stream_subjects(solver: &mut BackwardSolver, call: FrameNode, stream: Operand, derivation: Derivation) -> Names {
    let operand = solver.operand(call, stream.number());
    if stream != Operand::Receiver {
        return subjects_by_name(solver, operand, derivation);
    }
    let mut subjects = Names::new();
    for origin in solver.origins(operand, derivation.clone(), SearchOptions::FULL) {
        match producing_operation(solver.libraries, origin.value.node) {
            Some((call, QueueOperation::DefinesStream(config))) => {
                let config = solver.argument(origin.value.with_node(call), config);
                subjects.extend(names::in_fields(solver, config, "Subjects", origin.derivation));
            }
            Some((call, QueueOperation::FindsStream(name))) => {
                let name = solver.argument(origin.value.with_node(call), name);
                subjects.extend(subjects_by_name(solver, name, origin.derivation));
            }
            _ => subjects.push((HOLE.to_owned(), origin.derivation)),
        }
    }
    if subjects.is_empty() { vec![(HOLE.to_owned(), derivation)] } else { subjects }
}

/// Returns the subjects that the repository gives to the stream of a name. They are unknown if it creates no such
/// stream.
fn subjects_by_name(solver: &mut BackwardSolver, name: FrameNode, derivation: Derivation) -> Names {
    let mut subjects = Names::new();
    for (name, derivation) in solver.strings(name, derivation, SearchOptions::FULL) {
        let defined = if name.contains(HOLE) { Names::new() } else { defined_subjects(solver, &name) };
        if defined.is_empty() {
            subjects.push((HOLE.to_owned(), derivation.clone()));
        }
        for (subject, definition) in defined {
            let mut derivation = derivation.clone();
            derivation.rule = derivation.rule.reached_through(definition.rule);
            subjects.push((subject, derivation));
        }
    }
    subjects
}

/// Returns which argument configures the stream, for a call that creates one.
fn config_argument(role: LibraryRole) -> Option<u8> {
    match role {
        LibraryRole::Queue(QueueCall { operation: QueueOperation::DefinesStream(config), .. }) => Some(config),
        _ => None,
    }
}

/// Returns the subjects from each call that creates a stream of a name. Their derivations are those of other solvers.
fn defined_subjects(asking: &BackwardSolver, stream: &str) -> Names {
    let service = asking.libraries;
    let mut subjects = Names::new();
    for site in service.library_calls(|role| config_argument(role).is_some()) {
        if !service.may_affect(site.place.file, asking.root.node.body) {
            continue;
        }
        let Some((node, config)) = service.call_node(&site).zip(config_argument(site.entry.role)) else { continue };
        let solver = &mut BackwardSolver::new(service, node);
        let config = solver.argument(solver.root, config);
        for (name, derivation) in names::in_fields(solver, config, "Name", Derivation::default()) {
            if name == stream {
                subjects.extend(names::in_fields(solver, config, "Subjects", derivation));
            }
        }
    }
    subjects
}
