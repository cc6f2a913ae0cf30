//! Finds the places that create errors or panic, with their messages.

mod constructors; // follows messages back through the repository's own constructors

use serde::Serialize;

use super::Service;
use super::concurrency::operations;
use super::libraries::LibraryRole;
use super::service::BackwardSolver;
use super::sites::LibraryCall;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::graph::{implements, uses};
use crate::model::{ConcurrencyOp, DeclKind, Op, Ref, RefRole, SymbolId};

/// How an error is created.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CreationKind {
    /// A sentinel: an error that a package-level variable's initializer creates, on the same line as the variable's
    /// name, as in `var ErrClosed = errors.New("closed")`. An initializer that holds a function literal makes none.
    Sentinel,
    /// A call that creates an error without wrapping another.
    New,
    /// A call that wraps another error.
    Wrap,
    /// A composite literal of a type that has an `Error` method.
    Literal,
    Panic,
}

/// A place that creates an error or panics.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ErrorCreation {
    pub place: Occurrence,
    pub kind: CreationKind,
    /// The message, or the format string with its verbs. A call's message is `{?}` if it is not constant. It is empty
    /// for a literal without a constant message, for a call that takes no message, and for a panic without a constant message.
    pub message: String,
    /// The function that creates the error, or the type of the literal. `None` for a panic.
    pub created_by: Option<SymbolId>,
}

pub fn creates_error(role: LibraryRole) -> bool {
    matches!(role, LibraryRole::Error { .. })
}

/// Returns the constant in a call's message argument, or `None` if there is none. In a file that does not type-check,
/// the argument is evaluated instead, and may have `{?}` for its unknown parts.
fn message_at(service: &Service, site: &LibraryCall, argument: u8) -> Option<String> {
    if let Some(constant) = site.constant(argument) {
        return Some(constant.to_owned());
    }
    // The type checker records every constant. Only in a file that failed to check is the value followed through the
    // function's body, which is cheap because that body comes from syntax alone.
    if service.graph.file(site.place.file).is_type_checked {
        return None;
    }
    let mut solver = BackwardSolver::new(service, service.call_node(site)?);
    let message = solver.argument(solver.root, argument);
    solver
        .strings(message, Derivation::default(), SearchOptions { visits_callers: false, ..SearchOptions::FULL })
        .pop()
        .map(|(text, _)| text)
}

/// Reports whether a format has the verb `w`, as in `%w` and `%[1]w`, but not in `%%w`.
fn has_wrap_verb(format: &str) -> bool {
    let format = format.replace("%%", "");
    format
        .split('%')
        .skip(1)
        .any(|rest| rest.trim_start_matches(|c: char| "+-#0123456789.*[] ".contains(c)).starts_with('w'))
}

/// Returns the calls of error constructors, both the libraries' and the repository's own, the composite literals of error types and the panics, sorted by
/// position.
pub fn all(service: &Service) -> Vec<ErrorCreation> {
    let (graph, mut found) = (service.graph, Vec::new());
    for site in service.library_calls(creates_error) {
        let LibraryRole::Error { message, wraps } = site.entry.role else { continue };

        let text = |argument| message_at(service, &site, argument);
        let message = message.map(|argument| text(argument).unwrap_or_else(|| HOLE.to_owned())).unwrap_or_default();
        let kind = if wraps || has_wrap_verb(&message) { CreationKind::Wrap } else { CreationKind::New };
        found.push(ErrorCreation { place: site.place, kind, message, created_by: Some(site.callee) });
    }
    for pairing in
        service.ok_or_record(implements::implementers(graph, &implements::error_interface())).unwrap_or_default()
    {
        let is_literal = |row: &Ref| matches!(row.role, RefRole::Literal | RefRole::ImpliedLiteral);
        let literals = service
            .ok_or_record(uses::references_to(graph, &service.symbol(&pairing.method_set.id), is_literal))
            .unwrap_or_default();
        found.extend(literals.iter().filter(|literal| !literal.owner.id.is_in_blank()).map(|literal| ErrorCreation {
            place: service.place(literal.file, literal.reference.pos(), literal.rule),
            kind: CreationKind::Literal,
            message: String::new(),
            created_by: Some(pairing.method_set.id.clone()),
        }));
    }
    constructors::add_messages(service, &mut found);
    for creation in &mut found {
        let owner = service.enclosing_declaration(creation.place.file, creation.place.pos);
        // An error that a function literal in the variable creates is new on each call, and so is not a sentinel.
        if owner.kind == DeclKind::Variable
            && owner.decl.is_some_and(|decl| decl.complexity == 0 && decl.pos.line == creation.place.pos.line)
        {
            creation.kind = CreationKind::Sentinel;
        }
    }
    for panic in operations(service).into_iter().filter(|operation| operation.op == ConcurrencyOp::Panic) {
        found.push(ErrorCreation {
            place: panic.place,
            kind: CreationKind::Panic,
            message: panic.constant.to_owned(),
            created_by: None,
        });
    }
    found.sort();
    found
}

impl ErrorCreation {
    /// Returns the nodes that hold the new error: the results of the call, or the literals of its type on that line.
    pub(super) fn nodes(&self, service: &Service) -> Vec<NodeId> {
        let Occurrence { file, pos, .. } = self.place;
        if let Some(call) = service.call_at(file, pos) {
            return service.results(call).into_iter().map(|(result, _)| result).collect();
        }
        let is_literal = |&node: &NodeId| {
            service.node(node).line == pos.line
                && service.op(node) == Op::New
                && Some(service.ty(node)) == self.created_by.as_ref()
        };
        service.bodies(file).flat_map(|body| service.nodes(body)).filter(is_literal).collect()
    }

    /// Reports whether the message contains `words`, or whether `words` is a log line that the message could have
    /// produced. Case is ignored.
    pub fn matches(&self, words: &str) -> bool {
        // A format string with fewer letters than this outside its verbs would match nearly any log line.
        const MIN_LITERAL_LETTERS: usize = 6;
        let (message, words) = (self.message.to_lowercase().replace(HOLE, "%v"), words.to_lowercase());
        let after_verb = |part: &str| {
            part.trim_start_matches(|c: char| !c.is_alphabetic() && c != '%').chars().skip(1).collect::<String>()
        };
        let mut parts = message.split('%');
        let literal_parts: Vec<_> = parts.next().map(str::to_owned).into_iter().chain(parts.map(after_verb)).collect();
        let in_order =
            literal_parts.iter().try_fold(words.as_str(), |rest, part| Some(rest.split_once(part.as_str())?.1));
        message.contains(&words)
            || in_order.is_some()
                && literal_parts.concat().chars().filter(|c| c.is_alphabetic()).count() >= MIN_LITERAL_LETTERS
    }
}
