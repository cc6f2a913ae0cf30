//! Resolves a Go value to the routers or groups that it may be.

use super::dialect::Dialect;
use super::middleware::{self, Chain, Middleware, MiddlewareCode};
use super::router::{Creation, Group, GroupKind, Router, RouterIdentity, join};
use super::timeline::Event;
use super::wrappers;
use crate::dataflow::backward::{Derivation, FrameNode, Origin, OriginKind, SearchOptions};
use crate::dataflow::program::NodeId;
use crate::model::{Budget, Op, SymbolId};
use crate::services::Service;
use crate::services::libraries::{Library, LibraryRole, RouterTrait, TableEntry};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

/// A value of one of these types is a whole router and never a group, so it has no hidden prefix.
const TOP_LEVEL_ROUTER_TYPES: [&str; 5] = ["ServeMux", "Engine", "Echo", "App", "Mux"];

/// The options of a search for a router. It stops at the call of a wrapper, which gosight.toml describes.
pub const ROUTER_SEARCH: SearchOptions =
    SearchOptions { enters_described_callees: false, distinguishes_objects: true, ..SearchOptions::FULL };

type Routers = Vec<(Router, Derivation)>;

pub fn has_trait(service: &Service, call: NodeId, wanted: RouterTrait) -> bool {
    service.has_role(call, |role| role == LibraryRole::Routing(wanted))
}

/// Returns the index of the first of a call's arguments that are middleware, if a table row gives one.
pub fn middleware_argument(service: &Service, call: NodeId) -> Option<u8> {
    service.find_role(call, |role| match role {
        LibraryRole::Routing(RouterTrait::TakesMiddleware(from)) => Some(from),
        _ => None,
    })
}

/// Returns the routers that the receiver of the call at the solver's root may be.
pub fn of_receiver(solver: &mut BackwardSolver, site: &LibraryCall, derivation: Derivation) -> Routers {
    let (library, call) = (site.entry.library, solver.root);
    if site.entry.types.is_empty() && site.callee.receiver().is_none() {
        return vec![(Router::default_of(library, site.callee.package()), derivation)];
    }
    let receivers = match solver.node(call).op {
        Op::CallValue => {
            let methods = solver.origins(solver.operand(call, 0), derivation.clone(), SearchOptions::FULL).into_iter();
            methods.map(|method| (solver.operand(method.value, 0), method.derivation)).collect()
        }
        _ => vec![(solver.operand(call, 0), derivation)],
    };
    receivers.into_iter().flat_map(|(value, derivation)| of_value(solver, value, library, derivation)).collect()
}

/// Returns the routers that a call may register on. In gorilla/mux, calls on the result narrow the route further, as in
/// `r.Handle(path, h).Methods("GET")`.
pub fn of_registration(solver: &mut BackwardSolver, site: &LibraryCall, derivation: Derivation) -> Routers {
    let (service, call) = (solver.libraries, solver.root);
    let mut found = of_receiver(solver, site, derivation);
    if Dialect::of(site) != Dialect::Gorilla {
        return found.into_iter().flat_map(|router| derive(solver, call, site.entry, router)).collect();
    }
    let mut pending = vec![call.node];
    while let Some(route) = pending.pop() {
        for next in service.users_with_base(route, Op::Call).filter(|next| next.index > route.index) {
            let entries = service.entries_at(next);
            let narrows =
                |entry: &&TableEntry| matches!(entry.role, LibraryRole::RestrictsMethods | LibraryRole::Group { .. });
            let Some(&entry) = entries.iter().find(narrows) else { continue };
            for (router, derivation) in std::mem::take(&mut found) {
                // The route already has its place among the router's routes, so this call adds no group.
                let groups = router.groups.clone();
                for (narrowed, derivation) in derive(solver, call.with_node(next), entry, (router, derivation)) {
                    found.push((Router { groups: groups.clone(), ..narrowed }, derivation));
                }
            }
            pending.push(next);
        }
    }
    found
}

/// Returns a router limited to each list of methods that a call such as `Methods("GET", "POST")` may be given.
fn restrict_methods(
    solver: &mut BackwardSolver,
    call: FrameNode,
    (router, derivation): (Router, Derivation),
) -> Vec<(Router, Derivation)> {
    let lists = solver.arguments(call, 0, derivation, SearchOptions::FULL).into_iter();
    let alternatives: Vec<_> =
        lists.flat_map(|(list, derivation)| solver.string_tuples(&list, derivation, SearchOptions::FULL)).collect();
    let with_methods = |(names, derivation): (Vec<String>, _)| {
        (Router { methods: names.iter().map(|name| name.to_uppercase()).collect(), ..router.clone() }, derivation)
    };
    alternatives.into_iter().map(with_methods).collect()
}

/// Returns the routers that a value may be, given that it is a router of `library`. There is always at least one.
pub fn of_value(
    solver: &mut BackwardSolver,
    value: FrameNode,
    library: &'static Library,
    derivation: Derivation,
) -> Routers {
    routers_of_value(solver, value, library, derivation, 0)
}

fn routers_of_value(
    solver: &mut BackwardSolver,
    value: FrameNode,
    library: &'static Library,
    derivation: Derivation,
    depth: usize,
) -> Routers {
    let mut origins = Vec::new();
    if solver.is_within_budget(Budget::RouterDepth, depth) {
        origins = solver.origins(value, derivation.clone(), ROUTER_SEARCH);
        origins.retain(|origin| origin.kind != OriginKind::ZeroValue);
    }
    let choices = choices_among(solver, &origins);
    let mut found = Vec::new();
    for (origin, choice) in origins.into_iter().zip(choices) {
        let mut routers = routers_from_origin(solver, &origin, depth)
            .unwrap_or_else(|| routers_behind(solver, origin, library, depth));
        for (router, _) in &mut routers {
            router.choices.extend(choice.clone());
        }
        found.extend(routers);
    }
    if found.is_empty() {
        let identity = RouterIdentity::Created(Creation::at(solver, value, &derivation));
        found.push((Router::unseen(library, identity, true), derivation));
    }
    found
}

/// Returns for each origin the nodes of all origins that the value may have on the same call stack, if there are several.
fn choices_among(solver: &BackwardSolver, origins: &[Origin]) -> Vec<Option<Vec<NodeId>>> {
    let event = |value, origin: &Origin| Event::of(solver, value, &origin.derivation);
    let events: Vec<_> =
        origins.iter().map(|it| (event(solver.root, it), event(it.value, it), it.value.node)).collect();
    let choice = |(root, creation, _): &(Event, Event, NodeId)| {
        let rivals = events.iter().filter(|(other_root, ..)| other_root.may_be(root));
        if rivals.clone().all(|(_, other, _)| other.may_be(creation)) {
            return None;
        }
        let mut nodes: Vec<_> = rivals.map(|(.., node)| *node).collect();
        nodes.sort();
        nodes.dedup();
        Some(nodes)
    };
    events.iter().map(choice).collect()
}

/// Returns the routers for an origin that no table describes.
fn routers_behind(solver: &mut BackwardSolver, origin: Origin, library: &'static Library, depth: usize) -> Routers {
    let (service, node) = (solver.libraries, origin.value.node);
    let is_wrapper = Dialect::named(library.name) == Dialect::Other;
    let is_embedded = |field: &SymbolId| service.symbol(field).decl.is_some_and(|decl| decl.embedded);
    let (op, id) = (service.op(node), service.text(node));
    // The field is a group that the library's router embeds, such as `Engine.RouterGroup` in gin.
    if op == Op::Field && (library.has_package(id.package()) || is_wrapper && is_embedded(id)) {
        return routers_of_value(solver, solver.operand(origin.value, 0), library, origin.derivation, depth + 1);
    }
    // In a file that does not type-check, the receiver of a promoted method is the outer struct, and not the router
    // that the struct embeds.
    if op == Op::New && !is_wrapper && service.is_in_repo(service.ty(node)) {
        let embedded = solver.initial_field_origins(origin.value, is_embedded, &origin.derivation, SearchOptions::FULL);
        let routers = |field: Origin| routers_of_value(solver, field.value, library, field.derivation, depth + 1);
        return embedded.into_iter().flat_map(routers).collect();
    }
    let identity = match op {
        Op::Field | Op::Variable => RouterIdentity::Named(id.clone()),
        _ => RouterIdentity::Created(Creation::at(solver, origin.value, &origin.derivation)),
    };
    let is_seen = if is_wrapper { wrappers::is_whole_router(solver, &origin) } else { op == Op::New };
    let is_top_level = !is_wrapper && TOP_LEVEL_ROUTER_TYPES.contains(&service.ty(node).name())
        || Dialect::named(library.name) == Dialect::ServeMux;
    let router =
        if is_seen { Router::new(library, identity) } else { Router::unseen(library, identity, !is_top_level) };
    vec![(router, origin.derivation)]
}

/// Returns the routers that an origin creates or derives, or `None` if the origin is not a library's router.
pub fn routers_from_origin(solver: &mut BackwardSolver, origin: &Origin, depth: usize) -> Option<Routers> {
    let (service, derivation) = (solver.libraries, origin.derivation.clone());
    let call = origin.value;
    let created = RouterIdentity::Created(Creation::at(solver, call, &derivation));
    if matches!(service.op(call.node), Op::New | Op::Variable) {
        let root = match (&**service.ty(call.node), service.op(call.node)) {
            ("net/http::ServeMux", Op::New) => created,
            ("net/http::ServeMux", _) => RouterIdentity::Named(service.text(call.node).clone()),
            _ => return None,
        };
        return Some(vec![(Router::new(serve_mux_library(service)?, root), derivation)]);
    }
    let returns_router = |role| {
        matches!(
            role,
            LibraryRole::NewRouter
                | LibraryRole::Group { .. }
                | LibraryRole::RestrictsMethods
                | LibraryRole::UsesMiddleware
                | LibraryRole::Route { .. }
                | LibraryRole::Mount
        )
    };
    let entry = *service
        .entries_at(call.node)
        .iter()
        .find(|entry| returns_router(entry.role) && service.op(call.node).is_call())?;
    if origin.kind == OriginKind::CallbackArgument && !matches!(entry.role, LibraryRole::Group { .. }) {
        return None;
    } else if entry.role == LibraryRole::NewRouter {
        let names = service.find_role(call.node, |role| match role {
            LibraryRole::Routing(RouterTrait::StartsWith(names)) => Some(names),
            _ => None,
        });
        let named = |name| MiddlewareCode::Named(SymbolId::new(service.text(call.node).package(), name));
        let initial_middleware =
            names.unwrap_or_default().split_whitespace().map(named).map(Middleware::sure).collect();
        return Some(vec![(Router { initial_middleware, ..Router::new(entry.library, created) }, derivation)]);
    }
    let receivers = routers_of_value(solver, solver.operand(call, 0), entry.library, derivation, depth + 1);
    Some(receivers.into_iter().flat_map(|receiver| derive(solver, call, entry, receiver)).collect())
}

/// Returns the table of net/http's router.
pub fn serve_mux_library(service: &Service) -> Option<&'static Library> {
    Some(service.entries_for(&SymbolId::new("net/http", "NewServeMux")).first()?.library)
}

/// Returns what a call with the role of `entry` returns, given its receiver.
fn derive(
    solver: &mut BackwardSolver,
    call: FrameNode,
    entry: TableEntry,
    (mut router, derivation): (Router, Derivation),
) -> Routers {
    let service = solver.libraries;
    let has = |wanted| has_trait(service, call.node, wanted);
    let creation = Creation::at(solver, call, &derivation);
    let (paths, kind) = match entry.role {
        LibraryRole::RestrictsMethods => {
            let prefix = router.prefix.clone();
            router.groups.push(Group { creation, kind: GroupKind::Inline, prefix, middleware: Chain::new() });
            return restrict_methods(solver, call, (router, derivation));
        }
        LibraryRole::Group { path: Some(path) } => {
            router.has_whole_path = !has(RouterTrait::MatchesPrefix);
            let kind = if has(RouterTrait::MakesSubrouter) { GroupKind::Subrouter } else { GroupKind::Inline };
            (solver.strings(solver.argument(call, path), derivation, SearchOptions::FULL), kind)
        }
        LibraryRole::Group { path: None } => (vec![(String::new(), derivation)], GroupKind::Inline),
        // A wrapper returns either its receiver or the new route.
        LibraryRole::Route { .. }
            if Dialect::named(entry.library.name) == Dialect::Other
                && service.ty(call.node) != service.ty(service.operand(call.node, 0)) =>
        {
            (vec![(String::new(), derivation)], GroupKind::Route)
        }
        _ => return vec![(router, derivation)],
    };
    router.is_conditional |= has(RouterTrait::AddsCondition);
    router.never_matches |= has(RouterTrait::NeverMatches);
    let mut found = Vec::new();
    for (path, derivation) in paths {
        let prefix = join(entry.library.join, &router.prefix, &path);
        let chains = match middleware_argument(service, call.node) {
            Some(from) => middleware::of_arguments(solver, call, from, derivation),
            None => vec![(Chain::new(), derivation)],
        };
        for (middleware, derivation) in chains {
            let mut group = Router { prefix: prefix.clone(), ..router.clone() };
            group.groups.push(Group { creation: creation.clone(), kind, prefix: prefix.clone(), middleware });
            found.push((group, derivation));
        }
    }
    found
}
