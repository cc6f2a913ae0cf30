//! Follows an error from where it is created to the code that wraps, returns, inspects and reports it.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Service;
use super::errors::{CreationKind, ErrorCreation, creates_error};
use super::libraries::LibraryRole;
use super::reach::{self, SearchStart};
use super::routes::Route;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::HOLE;
use crate::dataflow::forward::{AccessPath, CallEffect, FlowPolicy, ForwardSolver, Seed};
use crate::dataflow::program::NodeId;
use crate::graph::Symbol;
use crate::model::{DeclKind, FileId, Op, Pos, ResolutionRule, SymbolId, TypeClass};

/// What a piece of code does with the error.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Handling {
    Makes,
    Wraps,
    /// Passes the error to a function such as `fmt.Errorf` with a constant format that has no `%w`. `errors.Is` will
    /// not find the original in the new error.
    Quotes,
    Returns,
    /// Inspects the error, as `errors.Is` does.
    Checks,
    /// Passes the error to any other callee that has no known body in the repository, such as a dependency's logger.
    Reports,
    /// Gets the error from a call, and does nothing else with it that the analysis follows.
    Receives,
}

/// A place that handles the error.
pub struct HandlingSite {
    pub place: Occurrence,
    pub handling: Handling,
    /// The number of returns between the error's creation and this place.
    pub depth: u32,
    /// The message that the error is created or wrapped with here, if any.
    pub message: String,
    /// The function that the error is received from, or passed to.
    pub other_function: Option<SymbolId>,
}

/// A way in which control enters the repository's code, and so a place where an error's path ends.
pub enum EntryPoint<'r> {
    /// The code is this route's handler.
    Route(&'r Route),
    /// The code is in a function that the repository never calls directly.
    Function(EntryPointKind),
}

/// Why a function is an entry point.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EntryPointKind {
    /// The function is named `main`.
    Main,
    /// No caller is known.
    Uncalled,
    /// The function is only called back, by a dependency that it was passed to.
    Callback,
}

/// Follows error values.
struct ErrorPolicy<'s, 'g>(&'s Service<'g>);

impl FlowPolicy for ErrorPolicy<'_, '_> {
    fn can_hold(&self, class: TypeClass) -> bool {
        !matches!(
            class,
            TypeClass::None | TypeClass::Text | TypeClass::Context | TypeClass::Function | TypeClass::Results
        )
    }

    /// Assumes that a dependency which takes an error and returns an error wraps it.
    fn call_effects(&self, call: NodeId, operand: usize, path: AccessPath) -> Option<Vec<CallEffect>> {
        let service = self.0;
        let is_on_error = operand == 0 && path.is_empty();
        if !is_on_error && !service.targets(call).is_empty() {
            return None;
        }
        let wraps = service.has_role(call, creates_error);
        let results = service.results(call).into_iter().map(|(result, _)| result);
        let is_error =
            |&result: &NodeId| wraps || path.selects_no_field() && service.node(result).class == TypeClass::Error;
        Some(results.filter(is_error).map(CallEffect::Computes).collect())
    }
}

/// Reports whether a user's `term`, which names `symbol`, should be taken as that error and not as words of a message.
///
/// A variable is taken as a sentinel error if its name contains "err" in any case, or if no message matches `term`. A
/// type is taken as an error type if it is the type of one of `creations`, which is every creation in the repository.
pub fn is_error_symbol(symbol: &Symbol, term: &str, creations: &[ErrorCreation]) -> bool {
    if symbol.kind == DeclKind::Variable {
        return symbol.id.identifier().to_lowercase().contains("err")
            || !creations.iter().any(|creation| creation.matches(term));
    }
    symbol.kind.is_type() && creations.iter().any(|creation| creation.created_by.as_ref() == Some(&symbol.id))
}

/// Returns the `creations` to follow. If the user named a `symbol`, they are the values of that error type or the
/// initializer of that sentinel. Otherwise they are the creations whose message matches `term`.
pub fn origins<'c>(
    service: &Service,
    symbol: Option<&Symbol>,
    term: &str,
    creations: &'c [ErrorCreation],
) -> Vec<&'c ErrorCreation> {
    let is_origin = |creation: &&ErrorCreation| match symbol {
        Some(symbol) => {
            creation.created_by.as_ref() == Some(&symbol.id)
                || service.enclosing_declaration(creation.place.file, creation.place.pos).id == symbol.id
        }
        None => creation.matches(term),
    };
    creations.iter().filter(is_origin).collect()
}

/// Returns the places that handle some errors, sorted by depth and position.
///
/// `origins` are the creations to follow, and `sentinels` are variables whose every read is followed. `creations` is
/// every creation in the repository, sorted by position.
pub fn handling_sites(
    service: &Service,
    origins: &[&ErrorCreation],
    sentinels: &[Symbol],
    creations: &[ErrorCreation],
) -> Vec<HandlingSite> {
    service.preload(origins.iter().map(|creation| creation.place.file));
    let mut starts: Vec<_> = origins
        .iter()
        .filter(|creation| creation.kind != CreationKind::Panic)
        .flat_map(|creation| creation.nodes(service))
        .collect();
    starts.extend(
        sentinels
            .iter()
            .filter(|sentinel| sentinel.kind == DeclKind::Variable)
            .flat_map(|sentinel| service.references_to(&sentinel.id).to_vec()),
    );
    let policy = ErrorPolicy(service);
    let seeds: Vec<_> = starts.into_iter().map(Seed::at).collect();
    let solver = ForwardSolver::run(service, &policy, &seeds);
    let creation_at = |place| {
        let index = creations.binary_search_by_key(&place_key(place), |creation| place_key(creation.place)).ok()?;
        Some(&creations[index])
    };
    let new_site = |place, handling, depth, other: Option<&SymbolId>| HandlingSite {
        message: creation_at(place).map(|creation| creation.message.clone()).unwrap_or_default(),
        other_function: other.filter(|id| !id.is_empty()).cloned(),
        place,
        handling,
        depth,
    };
    let mut sites: Vec<_> = origins
        .iter()
        .map(|creation| {
            new_site(
                creation.place,
                if creation.kind == CreationKind::Wrap { Handling::Wraps } else { Handling::Makes },
                0,
                None,
            )
        })
        .collect();
    let is_return = |node: &NodeId| service.op(*node) == Op::Return;
    let depths = solver.count_on_traces(|state| state.through.as_ref().is_some_and(is_return));
    for (state, depth) in solver.states.iter().zip(depths).filter(|(state, _)| state.fact.path.selects_no_field()) {
        let mut add = |node: NodeId, handling, other| {
            let place = service.occurrence_of(node).weakened(if handling == Handling::Makes {
                ResolutionRule::Static
            } else {
                state.rule
            });
            if place.pos.line > 0 {
                sites.push(new_site(place, handling, depth, other));
            }
        };
        if let Some(return_node) = state.through.filter(is_return) {
            add(state.fact.node, Handling::Receives, Some(service.function(return_node.body)));
        }
        for (user, _) in service.users(state.fact.node) {
            match service.op(user) {
                Op::Return => add(user, Handling::Returns, None),
                op if op.is_call() && service.targets(user).is_empty() => {
                    let handling = service.find_role(user, |role| match role {
                        LibraryRole::Error { .. } => Some(match creation_at(service.occurrence_of(user)) {
                            Some(ErrorCreation { kind: CreationKind::New, message, .. }) if !message.contains(HOLE) => {
                                Handling::Quotes
                            }
                            _ => Handling::Wraps,
                        }),
                        LibraryRole::InspectsError => Some(Handling::Checks),
                        _ => None,
                    });
                    add(user, handling.unwrap_or(Handling::Reports), Some(service.text(user)));
                }
                _ => {}
            }
        }
    }
    // Keep one site for each line, and drop `Receives` in a function that does anything else with the error.
    sites.sort_by_key(|site| (site.depth, site.handling, site.place));
    let owner = |site: &HandlingSite| service.enclosing_declaration(site.place.file, site.place.pos).id;
    let handling_functions: FxHashSet<_> =
        sites.iter().filter(|site| site.handling != Handling::Receives).map(owner).collect();
    let mut lines = FxHashSet::default();
    sites.retain(|site| {
        (site.handling != Handling::Receives || !handling_functions.contains(&owner(site)))
            && lines.insert((site.place.file, site.place.pos.line))
    });
    sites.sort_by_key(|site| (site.depth, site.place));
    sites
}

fn place_key(place: Occurrence) -> (FileId, Pos) {
    (place.file, place.pos)
}

/// Returns the routes whose handler contains `place`. If there is none, returns the enclosing function's kind of entry
/// point, if it has one and is not test code.
pub fn entry_points<'r>(service: &Service, routes: &'r [Route], place: Occurrence) -> Vec<EntryPoint<'r>> {
    let owner = service.enclosing_declaration(place.file, place.pos);
    let handler_contains_place = |route: &&Route| {
        if route.handler.id.as_ref() != Some(&owner.id) {
            return false;
        }
        let handler = SearchStart { symbol: owner.clone(), literal: route.handler.literal };
        reach::span_of(service, &handler).is_some_and(|span| span.contains(&place.pos))
    };
    let mut served: Vec<_> = routes.iter().filter(handler_contains_place).collect();
    served.dedup_by(|a, b| a.method == b.method && a.path == b.path);
    if served.is_empty()
        && owner.kind.is_callable()
        && !owner.is_test_code(service.graph)
        && let Some(kind) = entry_point_kind(service, &owner.id)
    {
        return vec![EntryPoint::Function(kind)];
    }
    served.into_iter().map(EntryPoint::Route).collect()
}

/// Returns the kind of entry point that a function is, or `None` if the repository calls it or has no body for it.
fn entry_point_kind(service: &Service, function: &SymbolId) -> Option<EntryPointKind> {
    let body = service.body_of(function)?;
    let callers = service.own_callers(body);
    if !callers.iter().all(|caller| caller.is_callback())
        || service.interface_callers(body).iter().any(|calls| !calls.is_empty())
    {
        None
    } else if function.name() == "main" {
        Some(EntryPointKind::Main)
    } else if callers.is_empty() {
        Some(EntryPointKind::Uncalled)
    } else {
        Some(EntryPointKind::Callback)
    }
}
