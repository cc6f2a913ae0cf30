//! Finds the calls of `Use`, and decides by each router's own rule which routes they cover.
//!
//! | router | `Use` covers |
//! | --- | --- |
//! | gin; the groups of echo; chi's `Group` and `With` | the routes and groups that are added to its receiver later |
//! | gorilla/mux; the top of echo; chi's other routers | all routes of its receiver |
//! | fiber | the routes that are added later under its path, through any group |
//! | a wrapper | what is added to its receiver later, and possibly what was added before |

use super::dialect::Dialect;
use super::middleware::{self, Chain, Middleware};
use super::mounts::Mount;
use super::router::{GroupKind, Router, join};
use super::router_values::{self, ROUTER_SEARCH};
use super::timeline::{Event, Timeline};
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, ListElement, SearchOptions};
use crate::model::TypeClass;
use crate::services::Service;
use crate::services::libraries::{Join, LibraryRole, RouterTrait};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

/// One combination of the values that a call of `Use` may be given.
struct Use {
    event: Event,
    router: Router,
    middleware: Chain,
    /// In fiber, the paths below the receiver that the middleware is limited to. Empty if there is no limit.
    paths: Vec<String>,
    /// The middleware runs before all other middleware of its router, as that of echo's `Pre` does.
    runs_first: bool,
    is_in_test: bool,
}

/// The place in a router at which a route or a mount is added.
pub struct Attachment<'a> {
    pub router: &'a Router,
    pub dialect: Dialect,
    /// The call that adds it.
    pub event: &'a Event,
    /// The prefix under which the router is mounted.
    pub router_prefix: &'a str,
    /// The whole path of the route.
    pub path: &'a str,
    pub is_in_test: bool,
}

/// Whether middleware runs for the requests of a route.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    Never,
    Possibly,
    Always,
}

/// All calls of `Use`, in the order of their positions.
pub struct Uses(Vec<Use>);

impl Uses {
    /// Finds the calls. Those that mount an application, as in fiber 3, are added to `mounts`.
    pub fn find(service: &Service, mounts: &mut Vec<Mount>) -> Self {
        let sites = service.library_calls(|role| role == LibraryRole::UsesMiddleware);
        service.preload(sites.iter().map(|site| site.place.file));
        let mut uses = Self(Vec::new());
        for site in &sites {
            let Some(node) = service.call_node(site) else { continue };
            let mut solver = BackwardSolver::new(service, node);
            for (router, derivation) in router_values::of_receiver(&mut solver, site, Derivation::default()) {
                for (arguments, derivation) in solver.ordered_arguments(solver.root, 0, derivation, SearchOptions::FULL)
                {
                    uses.add(&mut solver, site, &router, &arguments, derivation, mounts);
                }
            }
        }
        uses
    }

    fn add(
        &mut self,
        solver: &mut BackwardSolver,
        site: &LibraryCall,
        router: &Router,
        arguments: &[ListElement],
        derivation: Derivation,
        mounts: &mut Vec<Mount>,
    ) {
        let (service, call, dialect) = (solver.libraries, solver.root, Dialect::of(site));
        let path_lists = match arguments.first() {
            Some(first) if dialect.is_fiber() => paths_in(solver, first.value, &derivation),
            _ => None,
        };
        let arguments = &arguments[usize::from(path_lists.is_some())..];
        for (paths, derivation) in path_lists.unwrap_or_else(|| vec![(Vec::new(), derivation)]) {
            if let [application] = arguments
                && dialect.is_fiber()
                && is_application(solver, application.value, &derivation)
            {
                let path = join(Join::Slash, &router.prefix, paths.first().map_or("", String::as_str));
                for (child, derivation) in
                    router_values::of_value(solver, application.value, router.library, derivation)
                {
                    mounts.push(Mount::routed(solver, site, router, &path, child, &derivation));
                }
                continue;
            }
            for (middleware, derivation) in middleware::chains_of(solver, call, arguments, derivation) {
                self.0.push(Use {
                    event: Event::of(solver, call, &derivation),
                    router: router.clone().with_call_stacks(solver, &derivation),
                    middleware,
                    paths: paths.clone(),
                    runs_first: router_values::has_trait(service, call.node, RouterTrait::RunsFirst),
                    is_in_test: service.graph.file(site.place.file).test,
                });
            }
        }
    }

    /// Returns the middleware that a router and its groups put in front of a route or a mount.
    pub fn chain(&self, timeline: &Timeline, target: &Attachment) -> Chain {
        let router = target.router;
        let on_router = self.0.iter().filter(|call| target.is_in_test || !call.is_in_test);
        let on_router: Vec<_> = on_router.filter(|call| call.router.is_same_router(router)).collect();
        let mut chain = router.initial_middleware.clone();
        if target.dialect.is_fiber() {
            chain.extend(covering(timeline, &on_router, |call| coverage_by_path(timeline, call, target)));
            return chain;
        }
        for depth in 0..=router.groups.len() {
            let mut calls = on_router.clone();
            calls.retain(|call| call.router.groups.len() == depth && call.router.encloses(router));
            chain.extend(covering(timeline, &calls, |call| coverage_by_group(timeline, call, target)));
            chain.extend(router.groups.get(depth).into_iter().flat_map(|group| group.middleware.clone()));
        }
        chain
    }

    /// Returns the prefixes of the groups around a route, from the first one that is given middleware.
    pub fn prefixes_with_middleware<'r>(&self, router: &'r Router) -> Vec<&'r str> {
        let has_use = |depth: usize| {
            let mut calls = self.0.iter().map(|call| &call.router);
            calls.any(|other| other.groups.len() == depth && other.is_same_router(router) && other.encloses(router))
        };
        let groups = router.groups.iter().zip(1..);
        let with_middleware = groups.skip_while(|(group, depth)| group.middleware.is_empty() && !has_use(*depth));
        with_middleware.map(|(group, _)| group.prefix.as_str()).collect()
    }
}

/// Returns each list of paths that the first argument of fiber's `Use` may be, or `None` if it is no path.
fn paths_in(
    solver: &mut BackwardSolver,
    argument: FrameNode,
    derivation: &Derivation,
) -> Option<Vec<(Vec<String>, Derivation)>> {
    let mut found = Vec::new();
    for (elements, derivation) in solver.ordered_elements(argument, derivation.clone(), SearchOptions::FULL) {
        let values: Vec<_> = elements.iter().map(|element| element.value).collect();
        found.extend(solver.string_tuples(&values, derivation, SearchOptions::FULL));
    }
    let is_path = match solver.node(argument).class {
        TypeClass::Text | TypeClass::List => true,
        TypeClass::Function => false,
        _ => found.iter().any(|(paths, _)| paths.iter().any(|path| path.starts_with('/'))),
    };
    if is_path { Some(found) } else { None }
}

/// Reports whether a value is a `*fiber.App`.
fn is_application(solver: &mut BackwardSolver, value: FrameNode, derivation: &Derivation) -> bool {
    let service = solver.libraries;
    if solver.node(value).class != TypeClass::Untyped {
        return service.ty(value.node).name() == "App";
    }
    let origins = solver.origins(value, derivation.clone(), ROUTER_SEARCH);
    origins.iter().any(|origin| service.has_role(origin.value.node, |role| role == LibraryRole::NewRouter))
}

/// Returns the middleware of the calls that cover a route, in the order in which the calls run.
fn covering(timeline: &Timeline, calls: &[&Use], coverage: impl Fn(&Use) -> Coverage) -> Chain {
    let mut ordered: Vec<(&Use, Chain)> = Vec::new();
    for &call in calls {
        let chain = match coverage(call) {
            Coverage::Never => Chain::new(),
            Coverage::Possibly => call.middleware.iter().cloned().map(Middleware::into_possible).collect(),
            Coverage::Always => call.middleware.clone(),
        };
        // The same call with other values is an alternative, and not a further call.
        if let Some((_, known)) = ordered.iter_mut().find(|(other, _)| other.event.may_be(&call.event)) {
            *known = middleware::either(known, &chain);
            continue;
        }
        let follows = |(other, _): &(&Use, Chain)| {
            timeline.timing_on_object(&call.event, &other.event, call.router.creation()).always_precedes
                || timeline.timing(&other.event, &call.event).never_precedes
        };
        let index = if chain.is_empty() { None } else { ordered.iter().position(follows) };
        ordered.insert(index.unwrap_or(ordered.len()), (call, chain));
    }
    ordered.sort_by_key(|(call, _)| !call.runs_first);
    ordered.into_iter().flat_map(|(_, chain)| chain).collect()
}

/// Returns whether a call on a route's router, or on a group around the route, covers the route.
fn coverage_by_group(timeline: &Timeline, call: &Use, target: &Attachment) -> Coverage {
    let depth = call.router.groups.len();
    let next = target.router.groups.get(depth).map_or(target.event, |group| &group.creation.event);
    let timing = timeline.timing_on_object(&call.event, next, call.router.creation());
    let covers_earlier_routes = match (target.dialect, call.router.groups.last().map(|group| group.kind)) {
        (Dialect::Gorilla, _) | (_, Some(GroupKind::Subrouter | GroupKind::Route)) => true,
        (dialect, None) => dialect == Dialect::Chi || dialect.is_echo(),
        _ => false,
    };
    if timing.always_precedes || covers_earlier_routes && timing.always_runs {
        coverage_of_receiver(call, target)
    } else if timing.never_precedes && !covers_earlier_routes && target.dialect != Dialect::Other {
        Coverage::Never
    } else {
        Coverage::Possibly
    }
}

/// A call whose receiver is one of several routers is sure to cover only the routes that are added to the same choice.
fn coverage_of_receiver(call: &Use, target: &Attachment) -> Coverage {
    let is_same_choice = call.router.choices.iter().all(|choice| target.router.choices.contains(choice));
    if is_same_choice { Coverage::Always } else { Coverage::Possibly }
}

/// Returns whether a call of fiber's `Use`, or of its `Group` with handlers, covers a route.
fn coverage_by_path(timeline: &Timeline, call: &Use, target: &Attachment) -> Coverage {
    let prefix = join(Join::Slash, target.router_prefix, &call.router.prefix);
    let below = |path: &String| prefix_coverage(target.dialect, &join(Join::Slash, &prefix, path), target.path);
    let mut by_path = call.paths.iter().map(below).max().unwrap_or_else(|| below(&String::new()));
    // The routes of a group are under its prefix, even if that is not known.
    let makes_group = target.router.groups.iter().any(|group| group.creation.event.may_be(&call.event));
    if makes_group || call.paths.is_empty() && call.router.encloses(target.router) {
        by_path = Coverage::Always;
    }
    if by_path == Coverage::Never {
        return by_path;
    }
    let timing = timeline.timing_on_object(&call.event, target.event, call.router.creation());
    if timing.always_precedes {
        by_path.min(coverage_of_receiver(call, target))
    } else if timing.never_precedes {
        Coverage::Never
    } else {
        Coverage::Possibly
    }
}

/// Returns whether the paths that match a fiber route start with a prefix. In fiber 2, `/api` is a prefix of `/apiary`.
fn prefix_coverage(dialect: Dialect, prefix: &str, route: &str) -> Coverage {
    let (prefix, route) = (prefix.to_lowercase(), route.to_lowercase());
    let mut wanted = prefix.split('/').filter(|segment| !segment.is_empty()).peekable();
    let mut segments = route.split('/').filter(|segment| !segment.is_empty());
    let mut coverage = Coverage::Always;
    while let Some(expected) = wanted.next() {
        if expected == "*" {
            break;
        } else if expected.contains(HOLE) {
            return Coverage::Possibly;
        }
        let Some(segment) = segments.next() else { return Coverage::Never };
        let is_continued = dialect == Dialect::Fiber2 && wanted.peek().is_none() && segment.starts_with(expected);
        let accepts_any = expected.strip_prefix(':').is_some_and(|name| name.chars().all(char::is_alphanumeric));
        if segment == expected || is_continued {
            continue;
        } else if segment.contains(['*', '+', '?']) {
            return Coverage::Possibly;
        } else if accepts_any {
            continue;
        } else if !segment.contains(':') && !expected.contains([':', '*', '+']) {
            return Coverage::Never;
        }
        coverage = Coverage::Possibly;
    }
    coverage
}
