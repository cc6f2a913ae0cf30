//! Evaluates the names that a call of a queue library is given: in an argument, or in a field of one of the library's
//! structs, which the backward solver does not follow by itself.

use std::collections::{BTreeMap, BTreeSet};

use super::{producing_operation, streams};
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, Origin, OriginKind, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::model::{Op, ResolutionRule, SymbolId};
use crate::services::Service;
use crate::services::libraries::{NameSource, QueueOperation};
use crate::services::service::BackwardSolver;

/// The names that a value may be, each with how it was derived. A name that is not set is the empty string.
pub type Names = Vec<(String, Derivation)>;

const SEARCH: SearchOptions = SearchOptions::REPORT_AT_CALLER;

/// Returns the names as ones that are only possible.
pub fn as_possible(mut names: Names) -> Names {
    for (_, derivation) in &mut names {
        derivation.rule = derivation.rule.weaker(ResolutionRule::Reference);
    }
    names
}

/// Returns the names that are set. If none is, the topic comes from somewhere that was not seen, and is unknown.
pub fn set_or_unknown(mut names: Names) -> Names {
    if names.iter().all(|(name, _)| name.is_empty()) {
        return names.into_iter().map(|(_, derivation)| (HOLE.to_owned(), derivation)).collect();
    }
    names.retain(|(name, _)| !name.is_empty());
    names
}

/// Returns the names that a call is given. There are none if the name is that of an inbox.
pub fn of_call(solver: &mut BackwardSolver, call: FrameNode, source: NameSource, derivation: Derivation) -> Names {
    match source {
        NameSource::Argument(argument) => of_value(solver, solver.argument(call, argument), derivation),
        NameSource::Fields(argument, fields) => in_fields(solver, solver.argument(call, argument), fields, derivation),
        NameSource::Consumer { stream, config } => streams::consumed_subjects(solver, call, stream, config, derivation),
    }
}

/// Returns the names that a string, or a list of strings, may hold.
pub fn of_value(solver: &mut BackwardSolver, value: FrameNode, derivation: Derivation) -> Names {
    let service = solver.libraries;
    let mut names = Names::new();
    for (elements, derivation) in solver.list_elements(value, derivation, SEARCH) {
        if elements.is_empty() {
            names.push((String::new(), derivation.clone()));
        }
        for element in elements {
            let mut texts = solver.strings(element, derivation.clone(), SEARCH);
            if texts.iter().any(|(text, _)| text == HOLE) {
                let origins = solver.origins(element, derivation.clone(), SEARCH);
                let is_inbox = |origin: &Origin| {
                    matches!(producing_operation(service, origin.value.node), Some((_, QueueOperation::Inbox)))
                };
                let is_accounted_for =
                    |origin: &Origin| is_inbox(origin) || service.op(origin.value.node) == Op::Constant;
                if origins.iter().any(is_inbox) && origins.iter().all(is_accounted_for) {
                    texts.retain(|(text, _)| text != HOLE);
                }
            }
            names.extend(texts);
        }
    }
    names
}

/// Returns the stores into some fields of an object that go through this very node.
fn stores_through(service: &Service, object: NodeId, fields: &str) -> Vec<NodeId> {
    let is_wanted = |store: &NodeId| fields.split(' ').any(|field| field == service.text(*store).identifier());
    service.users_with_base(object, Op::StoreField).filter(is_wanted).collect()
}

fn stored_names(solver: &mut BackwardSolver, stores: &[NodeId], near: FrameNode, derivation: &Derivation) -> Names {
    let mut names = Names::new();
    for &store in stores {
        let value = solver.in_frame_of(solver.libraries.operand(store, 1), near);
        names.extend(of_value(solver, value, derivation.clone()));
    }
    names
}

/// Returns the names in some fields of a library's struct. `fields` are separated by spaces.
///
/// The order of stores is not known. A store through the value itself, as in `cfg.Topic = t; NewReader(cfg)`, is taken
/// to be the last, and what it may replace is only possible. So is all that is stored through another pointer.
pub fn in_fields(solver: &mut BackwardSolver, object: FrameNode, fields: &str, derivation: Derivation) -> Names {
    let own_stores = stores_through(solver.libraries, object.node, fields);
    let mut names = stored_names(solver, &own_stores, object, &derivation);
    let mut origins = solver.origins(object, derivation.clone(), SEARCH);
    origins.retain(|origin| origin.kind != OriginKind::ZeroValue);
    if origins.is_empty() && own_stores.is_empty() {
        return vec![(String::new(), derivation)];
    }
    for origin in origins {
        if own_stores.is_empty() {
            let initial = initial_names(solver, &origin, fields);
            let later = names_stored_elsewhere(solver, &origin, fields);
            names.extend(if later.is_empty() { initial } else { as_possible([initial, later].concat()) });
        } else if origin.value != object {
            let mut replaced = initial_names(solver, &origin, fields);
            replaced.retain(|(name, _)| !name.is_empty() && name != HOLE);
            names.extend(as_possible(replaced));
        }
    }
    names
}

/// Returns the names that the function which creates an object gives to its fields.
fn initial_names(solver: &mut BackwardSolver, origin: &Origin, fields: &str) -> Names {
    let (service, Origin { value, kind, derivation }) = (solver.libraries, origin);
    if *kind != OriginKind::Definition {
        return vec![(HOLE.to_owned(), derivation.clone())];
    }
    let stores = stores_through(service, value.node, fields);
    let stored = stored_names(solver, &stores, *value, derivation);
    if let Some((call, QueueOperation::Binds(source))) = producing_operation(service, value.node) {
        let mut bound = of_call(solver, value.with_node(call), source, derivation.clone());
        if stores.is_empty() {
            return bound;
        }
        bound.retain(|(name, _)| !name.is_empty());
        return [stored, as_possible(bound)].concat();
    }
    if !stores.is_empty() {
        return stored;
    }
    let is_filled_in_place = service.users_with_base(value.node, Op::StoreField).next().is_some();
    let is_literal = match service.op(value.node) {
        Op::New => true,
        Op::Element | Op::Field | Op::Variable => is_filled_in_place,
        _ => false,
    };
    vec![(if is_literal { String::new() } else { HOLE.to_owned() }, derivation.clone())]
}

/// Returns the names that other code stores into an object's fields, through a pointer or a copy.
fn names_stored_elsewhere(solver: &mut BackwardSolver, origin: &Origin, fields: &str) -> Names {
    let (service, object) = (solver.libraries, origin.value.node);
    let ty = service.ty(object);
    if !ty.is_qualified() {
        return Names::new();
    }
    let is_same_object = |other: NodeId| {
        other == object
            || matches!(service.op(other), Op::Field | Op::Variable) && service.text(other) == service.text(object)
    };
    let mut stores = Vec::new();
    for field in fields.split(' ') {
        let id = SymbolId::new(ty.package(), &format!("{}.{field}", ty.name()));
        for &store in service.references_to(&id).iter() {
            let base = service.operand(store, 0);
            let is_candidate = service.op(store) == Op::StoreField
                && base != object
                && service.may_affect(store.body.file, solver.root.node.body);
            if !is_candidate {
                continue;
            }
            let base = solver.in_frame_of(base, origin.value);
            let bases = solver.origins(base, Derivation::default(), SearchOptions::FULL);
            if bases.iter().any(|base| is_same_object(base.value.node)) {
                stores.push(store);
            }
        }
    }
    stored_names(solver, &stores, origin.value, &origin.derivation)
}

/// Returns the callers that a derivation has chosen, the innermost first. For a function literal without a chosen
/// caller, they are those of the function around it.
pub fn chosen_callers(solver: &mut BackwardSolver, derivation: &Derivation) -> Vec<NodeId> {
    let (service, mut value) = (solver.libraries, solver.root);
    loop {
        let callers = solver.call_stack(value, derivation);
        if !callers.is_empty() {
            return callers;
        }
        let free = service.nodes(value.node.body).find(|&node| service.op(node) == Op::FreeVariable);
        match free.and_then(|free| solver.binding(value.with_node(free))) {
            Some(outer) => value = outer,
            None => return callers,
        }
    }
}

/// Returns the distinct names that are set, for each chain of callers.
pub fn by_callers(solver: &mut BackwardSolver, names: &Names) -> BTreeMap<Vec<NodeId>, BTreeSet<String>> {
    let mut grouped: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (name, derivation) in names.iter().filter(|(name, _)| !name.is_empty()) {
        grouped.entry(chosen_callers(solver, derivation)).or_default().insert(name.clone());
    }
    grouped
}

/// Runs `evaluate`, and again for each caller of the solver's root if that tells the names apart.
///
/// After `NewProducer("a")` and `NewProducer("b")`, the solver gives a method of the producer both topics, since one
/// statement stores them. Choosing the method's caller first leaves the topic of that caller's object.
pub fn by_object(solver: &mut BackwardSolver, evaluate: impl Fn(&mut BackwardSolver, Derivation) -> Names) -> Names {
    let (service, root) = (solver.libraries, solver.root);
    let most_for_one_chain = |solver: &mut BackwardSolver, names: &Names| {
        by_callers(solver, names).values().map(BTreeSet::len).max().unwrap_or(0)
    };
    let merged = evaluate(solver, Derivation::default());
    let merged_count = most_for_one_chain(solver, &merged);
    let has_fields_read = |parameter: &NodeId| service.users_with_base(*parameter, Op::Field).next().is_some();
    let Some(object) = service.parameters(root.node.body).find(has_fields_read) else { return merged };
    if merged_count < 2 {
        return merged;
    }
    let mut separate = Names::new();
    for origin in solver.origins(root.with_node(object), Derivation::default(), SearchOptions::FULL) {
        separate.extend(evaluate(solver, origin.derivation));
    }
    if (1..merged_count).contains(&most_for_one_chain(solver, &separate)) { separate } else { merged }
}
