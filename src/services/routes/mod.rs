//! Finds the HTTP and gRPC routes that the repository registers.
//!
//! Each registering call is first resolved to its methods, path, handler and router. A route is then listed once under
//! every prefix at which its router is mounted, with the middleware of each router on the way. An
//! unknown part of a path is written `{?}`.

mod dialect; // how routers differ
mod dispatch; // decides which route serves a request
mod grpc; // the methods of registered gRPC services
mod handlers; // resolves a handler argument, through its middleware
mod middleware; // names middleware, and merges chains
mod mounts; // finds the routers and servers above a router
pub mod pattern; // matches a request's path against a route's pattern
mod pattern_syntax; // parses a route's pattern
mod registry; // resolves the calls that register routes
pub mod requested; // whether a test's request gets to a route
mod router; // a router and its groups
mod router_values; // resolves a value to a router
pub mod select; // picks the routes that match a user's query
pub(super) mod timeline; // whether one call runs before another
mod uses; // which routes a call of `Use` covers
mod wrappers; // the routers that gosight.toml declares

use self::dispatch::{Hop, RouterIds, Selector};
pub use self::middleware::{Middleware, MiddlewareCode};
use self::mounts::Placement;
use self::registry::Registry;
use self::router::join;
use self::timeline::Timeline;
use self::uses::{Attachment, Uses};
use super::Service;
use super::libraries::{Join, LibraryRole, MethodSource};
use super::reach::SearchStart;
use super::service::BackwardSolver;
use super::sites::LibraryCall;
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, HOLE, SearchOptions};
use crate::model::{FileId, Pos, SymbolId};

/// The method of a route that accepts every HTTP method.
pub const ANY_METHOD: &str = "ANY";
/// The method of a gRPC route.
pub const GRPC_METHOD: &str = "GRPC";

/// The code that serves a route.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RouteHandler {
    /// The handler function, or the declaration that encloses a function literal. `None` if the handler is unknown.
    pub id: Option<SymbolId>,
    /// The position of the function literal, if the handler is one.
    pub literal: Option<(FileId, Pos)>,
    /// The middleware that every request passes through on its way to the handler, the outermost first. [`HOLE`] stands
    /// for middleware that has no name, and for middleware that may or may not run.
    pub middleware: Vec<SymbolId>,
    /// The same middleware, with what is known about each hole.
    pub chain: Vec<Middleware>,
}

impl RouteHandler {
    /// Returns the starting points for a search of the code that the route may run: the handler, then its middleware.
    pub fn starts<'g>(&self, service: &Service<'g>) -> Vec<SearchStart<'g>> {
        self.starts_with_certainty(service).into_iter().map(|(start, _)| start).collect()
    }

    /// Returns [`Self::starts`], each with whether it is sure to be part of the route.
    pub fn starts_with_certainty<'g>(&self, service: &Service<'g>) -> Vec<(SearchStart<'g>, bool)> {
        let handler =
            self.id.iter().map(|id| (SearchStart { symbol: service.symbol(id), literal: self.literal }, true));
        let middleware = self.chain.iter().filter_map(|member| {
            let start = match member.code {
                MiddlewareCode::Named(ref id) => SearchStart { symbol: service.symbol(id), literal: None },
                MiddlewareCode::Literal(file, pos) => {
                    SearchStart { symbol: service.enclosing_declaration(file, pos), literal: Some((file, pos)) }
                }
                MiddlewareCode::Unknown => return None,
            };
            Some((start, member.is_sure))
        });
        handler.chain(middleware).collect()
    }
}

/// One method and path pattern, and the handler that serves it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Route {
    pub place: Occurrence,
    /// The pattern in the framework's own syntax, with the prefixes of groups and mounts.
    pub path: String,
    /// An HTTP method in upper case, [`ANY_METHOD`], [`GRPC_METHOD`], or `{?}` if the method is unknown.
    pub method: String,
    /// The name of the router's library table, such as `chi`.
    pub framework: &'static str,
    pub handler: RouteHandler,
    /// The route may also be served under a prefix that could not be determined.
    pub has_open_prefix: bool,
    /// Each series of routers through which a request gets to the route. Empty for a gRPC method.
    ways: Vec<Vec<Hop>>,
}

impl Route {
    /// Merges in another way to the same route.
    fn absorb(&mut self, other: &Self) {
        self.handler.chain = middleware::either(&self.handler.chain, &other.handler.chain);
        for way in &other.ways {
            if !self.ways.contains(way) {
                self.ways.push(way.clone());
            }
        }
    }
}

/// Reports whether a role registers a route, a mount or a gRPC service.
pub fn is_registration(role: LibraryRole) -> bool {
    matches!(
        role,
        LibraryRole::Route { .. } | LibraryRole::RouteInStruct | LibraryRole::Mount | LibraryRole::RegistersService
    )
}

/// Returns every route, sorted by position.
pub fn all(service: &Service) -> Vec<Route> {
    let sites = service.library_calls(is_registration);
    service.preload(sites.iter().map(|site| site.place.file));
    let (mut registry, mut routes) = (Registry::default(), grpc::of_dependencies(service));
    for site in &sites {
        let Some(node) = service.call_node(site) else { continue };
        let mut solver = BackwardSolver::new(service, node);
        match site.entry.role {
            LibraryRole::RegistersService => routes.extend(grpc::registered(&mut solver, site)),
            _ => registry.add(&mut solver, site),
        }
    }
    routes.extend(placed_routes(service, registry));

    let key = |route: &Route| {
        (route.place.file, route.place.pos, route.path.clone(), route.method.clone(), route.handler.id.clone())
    };
    routes.sort_by_cached_key(|route| (key(route), route.place.rule));
    routes.dedup_by(|route, kept| {
        let is_same = key(route) == key(kept);
        if is_same {
            kept.absorb(route);
        }
        is_same
    });
    let by_call = routes.chunk_by(|a, b| (a.place.file, a.place.pos) == (b.place.file, b.place.pos));
    let mut routes: Vec<_> = by_call.flat_map(merge_unknown_prefixes).collect();
    for route in &mut routes {
        route.handler.chain = middleware::without_repeats(&route.handler.chain);
        route.handler.middleware = middleware::ids(&route.handler.chain);
    }
    routes
}

/// Returns each registered route once for every chain of mounts above it, with its whole path and middleware.
fn placed_routes(service: &Service, Registry { routes, mut mounts }: Registry) -> Vec<Route> {
    if routes.is_empty() {
        return Vec::new();
    }
    let (uses, timeline) = (Uses::find(service, &mut mounts), Timeline::new(service));
    mounts.extend(mounts::of_servers(service));
    let (mut placed, mut router_ids) = (Vec::new(), RouterIds::default());
    for (row, (route, selector)) in routes.iter().enumerate() {
        let is_in_test = service.graph.file(route.place.file).test;
        let mounts: Vec<_> =
            mounts.iter().filter(|mount| is_in_test || !service.graph.file(mount.place.file).test).collect();
        for placement in mounts::placements(service, &selector.router, &mounts) {
            let path = join(Join::Slash, &placement.routed_prefix, &route.path);
            let path = if path.is_empty() { "/".to_owned() } else { path };
            let in_router = |Selector { router, dialect, event, .. }: &Selector, router_prefix: &str| {
                let dialect = *dialect;
                uses.chain(&timeline, &Attachment { router, dialect, event, router_prefix, path: &path, is_in_test })
            };
            let chain = [outer_chain(&placement, selector, in_router), route.handler.chain.clone()].concat();
            let mut reserved = Vec::new();
            if selector.dialect.is_echo() {
                reserved = uses.prefixes_with_middleware(&selector.router);
            }
            placed.push(Route {
                place: route.place.weakened(placement.rule),
                handler: RouteHandler { chain, ..route.handler.clone() },
                has_open_prefix: placement.has_open_prefix,
                ways: vec![router_ids.hops(&placement, selector, row, &reserved)],
                method: route.method.clone(),
                framework: route.framework,
                path,
            });
        }
    }
    placed
}

/// Returns the middleware of the mounts above a route and of its own router. `in_router` gives that of one router.
fn outer_chain(
    placement: &Placement,
    route: &Selector,
    in_router: impl Fn(&Selector, &str) -> Vec<Middleware>,
) -> Vec<Middleware> {
    let mut chain = Vec::new();
    for (mount, prefix) in &placement.mounts {
        chain.extend(mount.parent.iter().flat_map(|parent| in_router(parent, prefix)));
        chain.extend(mount.middleware.iter().cloned());
    }
    chain.extend(in_router(route, &placement.routed_prefix));
    chain
}

/// Merges the routes of one call: `/a` and `{?}/a` become the single route `/a`, with `has_open_prefix` set.
fn merge_unknown_prefixes(routes: &[Route]) -> Vec<Route> {
    let (unknown, known): (Vec<_>, Vec<_>) = routes.iter().partition(|route| route.path.starts_with(HOLE));
    let mut merged: Vec<Route> = known.into_iter().cloned().collect();
    for outer in unknown {
        let is_under = |inner: &&mut Route| {
            outer.path.strip_prefix(HOLE) == Some(&inner.path)
                && (&outer.method, &outer.handler.id) == (&inner.method, &inner.handler.id)
        };
        match merged.iter_mut().find(is_under) {
            Some(inner) => {
                inner.has_open_prefix = true;
                inner.absorb(outer);
            }
            None => merged.push(outer.clone()),
        }
    }
    merged
}

/// Returns each list of HTTP methods, in upper case, that a call may specify. A list is empty if the call accepts any
/// method, or if the method is part of the pattern.
pub(super) fn methods_of(
    solver: &mut BackwardSolver,
    site: &LibraryCall,
    methods: MethodSource,
    derivation: Derivation,
) -> Vec<(Vec<String>, Derivation)> {
    match methods {
        MethodSource::Named => vec![(vec![site.callee.identifier().to_uppercase()], derivation)],
        MethodSource::Fixed(method_names) => {
            vec![(method_names.split_whitespace().map(str::to_owned).collect(), derivation)]
        }
        MethodSource::InPattern => vec![(Vec::new(), derivation)],
        MethodSource::Argument(argument) => {
            let lists = solver
                .list_elements(solver.argument(solver.root, argument), derivation, SearchOptions::REPORT_AT_CALLER)
                .into_iter();
            let alternatives: Vec<_> = lists
                .flat_map(|(list, derivation)| solver.string_tuples(&list, derivation, SearchOptions::REPORT_AT_CALLER))
                .collect();
            alternatives
                .into_iter()
                .map(|(method_names, derivation)| {
                    (method_names.iter().map(|name| name.to_uppercase()).collect(), derivation)
                })
                .collect()
        }
    }
}
