//! Finds the messages that the repository's own constructors put into errors.
//!
//! A constructor is a function that returns an error, and whose string parameter goes into that error's message: into a
//! library's function such as `errors.New`, into a field of an error type, or into another constructor. Whatever the
//! function does to the text on the way, such as trimming it, the message is the one that the caller wrote.

use rustc_hash::FxHashSet;

use super::{CreationKind, ErrorCreation, has_wrap_verb};
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::model::{Op, SymbolId, TypeClass};
use crate::services::Service;
use crate::services::libraries::{LibraryRole, Operand};
use crate::services::service::BackwardSolver;

/// Parts of the names of fields that hold an error's message, in lower case.
const MESSAGE_WORDS: [&str; 7] = ["msg", "message", "text", "reason", "detail", "desc", "format"];

/// A value that becomes the message of an error.
struct MessageValue {
    value: NodeId,
    /// The type that the function must return to be a constructor, if not `error`.
    error_type: Option<SymbolId>,
    wraps: bool,
}

/// Gives the literals among `creations` their constant messages, and adds the calls of constructors.
pub fn add_messages(service: &Service, creations: &mut Vec<ErrorCreation>) {
    // A message without words of its own, as in `%s: %w`, gets them from the arguments.
    let is_open = |creation: &ErrorCreation| {
        creation.kind == CreationKind::Literal || !creation.message.is_empty() && !has_words(&creation.message)
    };
    service.preload(creations.iter().filter(|creation| is_open(creation)).map(|creation| creation.place.file));
    let mut pending = Vec::new();
    for creation in creations.iter_mut().filter(|creation| is_open(creation)) {
        let (wraps, mut error_type) = (creation.kind == CreationKind::Wrap, None);
        let values = if creation.kind == CreationKind::Literal {
            let fields: Vec<_> =
                creation.nodes(service).into_iter().flat_map(|it| message_fields(service, it)).collect();
            creation.message =
                fields.iter().flat_map(|&field| written_texts(service, field)).next().unwrap_or_default();
            error_type.clone_from(&creation.created_by);
            fields
        } else {
            message_arguments(service, creation)
        };
        pending.extend(values.into_iter().map(|value| MessageValue { value, error_type: error_type.clone(), wraps }));
    }

    let mut seen = FxHashSet::default();
    while let Some(MessageValue { value, error_type, wraps }) = pending.pop() {
        if !returns_error(service, value, error_type.as_ref()) {
            continue;
        }
        for parameter in parameters_behind(service, value).into_iter().filter(|&parameter| seen.insert(parameter)) {
            let body = parameter.body;
            let callers = [service.named_callers(body)].into_iter().chain(service.interface_callers(body));
            for caller in callers.collect::<Vec<_>>().concat() {
                let argument = service.operand(caller.call, parameter.index as usize - 1);
                for message in written_texts(service, argument) {
                    creations.push(ErrorCreation {
                        place: service.occurrence_of(caller.call).weakened(caller.rule),
                        kind: if wraps || has_wrap_verb(&message) { CreationKind::Wrap } else { CreationKind::New },
                        message,
                        created_by: Some(service.function(body).clone()),
                    });
                }
                pending.push(MessageValue { value: argument, error_type: error_type.clone(), wraps });
            }
        }
    }
    creations.sort();
    creations.dedup_by(|a, b| (a.place.file, a.place.pos, &a.message) == (b.place.file, b.place.pos, &b.message));
}

/// Reports whether a message or a format has letters outside its verbs.
fn has_words(message: &str) -> bool {
    let mut is_in_verb = false;
    message.chars().any(|c| {
        let is_word = c.is_alphabetic() && !is_in_verb;
        is_in_verb = c == '%' || is_in_verb && !c.is_alphabetic();
        is_word
    })
}

/// Returns the message argument of a library's constructor. If that is a constant, returns the arguments after it.
fn message_arguments(service: &Service, creation: &ErrorCreation) -> Vec<NodeId> {
    let Some(call) = service.call_at(creation.place.file, creation.place.pos) else { return Vec::new() };
    let argument = |role| if let LibraryRole::Error { message, .. } = role { message } else { None };
    let Some(message) = service.find_role(call, argument) else { return Vec::new() };
    let arguments = service.operands(call).skip(Operand::Argument(message).number());
    if creation.message == HOLE { arguments.take(1).collect() } else { arguments.skip(1).collect() }
}

/// Returns what a literal stores in the fields that are named like a message, or else in its only string field.
fn message_fields(service: &Service, literal: NodeId) -> Vec<NodeId> {
    let mut stores: Vec<_> = service.users_with_base(literal, Op::StoreField).collect();
    stores
        .retain(|&store| matches!(service.node(service.operand(store, 1)).class, TypeClass::Text | TypeClass::Untyped));
    let is_named_message = |store: NodeId| {
        let name = service.text(store).identifier().to_lowercase();
        name == "s" || name == "err" || MESSAGE_WORDS.iter().any(|word| name.contains(word))
    };
    if stores.iter().any(|&store| is_named_message(store)) {
        stores.retain(|&store| is_named_message(store));
    } else if stores.len() > 1 {
        stores.clear();
    }
    stores.into_iter().map(|store| service.operand(store, 1)).collect()
}

/// Reports whether the function that has a node returns an `error` or a value of `error_type`.
fn returns_error(service: &Service, node: NodeId, error_type: Option<&SymbolId>) -> bool {
    let is_error = |result: NodeId| {
        matches!(service.node(result).class, TypeClass::Error | TypeClass::Untyped)
            || Some(service.ty(result)) == error_type
    };
    service.returns(node.body).any(|statement| service.operands(statement).any(is_error))
}

/// Returns the string parameters of its own function that a value is made from.
fn parameters_behind(service: &Service, value: NodeId) -> Vec<NodeId> {
    let (mut parameters, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![value]);
    while let Some(node) = pending.pop() {
        let class = service.node(node).class;
        let is_text = matches!(class, TypeClass::Text | TypeClass::Untyped);
        if node.is_missing() || !is_text && class != TypeClass::List || !seen.insert(node) {
            continue;
        }
        match service.op(node) {
            Op::Parameter if is_text && node.index > 1 => parameters.push(node),
            // Beside words of the function's own, as in `"no user " + name`, a parameter is a detail.
            Op::Concat | Op::Call if service.operands(node).any(|part| is_wording(service, part)) => {}
            Op::Merge | Op::Concat | Op::Derive | Op::Call => pending.extend(service.operands(node)),
            Op::New => {
                let stores =
                    service.users_with_base(node, Op::Assign).chain(service.users_with_base(node, Op::StoreElement));
                pending.extend(stores.map(|store| service.operand(store, 1)));
            }
            _ => {}
        }
    }
    parameters
}

/// Reports whether a node is a constant with words, other than a prefix such as `store: `.
fn is_wording(service: &Service, node: NodeId) -> bool {
    let text = service.text(node);
    let after_prefix = text.split_once(": ").filter(|(prefix, _)| !prefix.contains(' ')).map(|(_, rest)| rest);
    service.op(node) == Op::Constant && has_words(after_prefix.unwrap_or(text))
}

/// Returns the texts with words that a value may be within its own function, with `{?}` for each unknown part.
fn written_texts(service: &Service, value: NodeId) -> Vec<String> {
    let mut texts = match service.op(value) {
        Op::Constant => vec![service.text(value).to_string()],
        Op::Concat | Op::Merge | Op::Call => {
            let mut solver = BackwardSolver::new(service, value);
            let options = SearchOptions { visits_callers: false, enters_callees: false, ..SearchOptions::FULL };
            solver.strings(solver.root, Derivation::default(), options).into_iter().map(|(text, _)| text).collect()
        }
        _ => Vec::new(),
    };
    texts.retain(|text| has_words(text));
    texts
}
