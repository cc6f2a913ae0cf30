//! Finds the HTTP and gRPC routes that the repository registers.
//!
//! Each registering call is first resolved to its methods, path, handler and router. A route is then listed once under
//! every prefix at which its router is mounted. An unknown part of a path is written `{?}`.

mod grpc; // the methods of registered gRPC services
mod handlers; // resolves a handler argument, through its middleware
pub mod pattern; // matches a request's path against a route's pattern
pub mod requested; // whether a test's request gets to a route
mod routers; // identifies routers, and finds their prefixes
pub mod select; // picks the routes that match a user's query

use self::handlers::HandlerTarget;
use self::routers::{Mount, Router, join};
use super::Service;
use super::libraries::{self, HandlerArgument as HandlerAt, Join, LibraryRole, MethodSource};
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
    /// The functions that wrap the handler in the registering call, the outermost first.
    pub middleware: Vec<SymbolId>,
}

impl RouteHandler {
    /// Returns the starting points for a search of the code that the route runs: the handler, then its middleware.
    pub fn starts<'g>(&self, service: &Service<'g>) -> Vec<SearchStart<'g>> {
        let handler_function =
            self.id.iter().map(|id| SearchStart { symbol: service.symbol(id), literal: self.literal });
        handler_function
            .chain(self.middleware.iter().map(|id| SearchStart { symbol: service.symbol(id), literal: None }))
            .collect()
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
}

/// Reports whether a role registers a route, a mount or a gRPC service.
pub fn is_registration(role: LibraryRole) -> bool {
    matches!(role, LibraryRole::Route { .. } | LibraryRole::Mount | LibraryRole::RegistersService)
}

/// The routes before mounts are applied, each with the router that it is registered on, and the mounts.
#[derive(Default)]
struct Registry {
    routes: Vec<(Route, Router)>,
    mounts: Vec<Mount>,
}

/// One combination of the values that a registering call may be given, all from the same caller or row of a table.
struct Registration<'a> {
    place: Occurrence,
    /// Empty if the call itself names no method.
    methods: &'a [String],
    /// The path without the router's prefix.
    path: &'a str,
    resolution: &'a handlers::ResolvedHandler,
    router: Router,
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
            LibraryRole::Route { methods, path, handler } => registry.add(&mut solver, site, methods, path, handler),
            LibraryRole::Mount => registry.add(&mut solver, site, MethodSource::Fixed(""), Some(0), HandlerAt::At(1)),
            _ => routes.extend(grpc::registered(&mut solver, site)),
        }
    }
    for (route, router) in &registry.routes {
        let is_test = service.graph.file(route.place.file).test;
        let mounts: Vec<_> =
            registry.mounts.iter().filter(|mount| is_test || !service.graph.file(mount.place.file).test).collect();
        for prefix in routers::prefixes(service, router, &mounts) {
            let path = join(Join::Slash, &prefix.routed_prefix, &route.path);
            routes.push(Route {
                path: if path.is_empty() { "/".to_owned() } else { path },
                place: route.place.weakened(prefix.rule),
                has_open_prefix: prefix.has_open_prefix,
                ..route.clone()
            });
        }
    }
    routes.sort();
    routes.dedup_by(|a, b| {
        (a.place.file, a.place.pos, &a.path, &a.method, &a.handler.id)
            == (b.place.file, b.place.pos, &b.path, &b.method, &b.handler.id)
    });
    routes
        .chunk_by(|a, b| (a.place.file, a.place.pos) == (b.place.file, b.place.pos))
        .flat_map(merge_unknown_prefixes)
        .collect()
}

/// Merges the routes of one call: `/a` and `{?}/a` become the single route `/a`, with `has_open_prefix` set.
fn merge_unknown_prefixes(routes: &[Route]) -> Vec<Route> {
    let is_under = |outer: &Route, inner: &Route| {
        outer.path.strip_prefix(HOLE) == Some(&inner.path)
            && (&outer.method, &outer.handler) == (&inner.method, &inner.handler)
    };
    let kept = routes.iter().filter(|outer| !routes.iter().any(|inner| is_under(outer, inner)));
    kept.map(|route| Route {
        has_open_prefix: route.has_open_prefix || routes.iter().any(|outer| is_under(outer, route)),
        ..route.clone()
    })
    .collect()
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

/// Splits a pattern such as `GET /items` into its method, if it has one, and its path.
fn split_pattern(pattern: &str) -> (Option<&str>, &str) {
    match pattern.trim_start().split_once([' ', '\t']) {
        Some((method, path)) if !method.contains('/') => (Some(method), path.trim_start()),
        _ => (None, pattern),
    }
}

impl Registry {
    /// Records the routes or mounts of one call, for each consistent combination of path, methods, handler and router.
    fn add(
        &mut self,
        solver: &mut BackwardSolver,
        site: &LibraryCall,
        methods: MethodSource,
        path: Option<u8>,
        handler: HandlerAt,
    ) {
        let paths = match path {
            Some(path) => solver.strings(
                solver.argument(solver.root, path),
                Derivation::default(),
                SearchOptions::REPORT_AT_CALLER,
            ),
            None => vec![Default::default()],
        };
        for (pattern, derivation) in paths {
            let (method, path) =
                if methods == MethodSource::InPattern { split_pattern(&pattern) } else { (None, &*pattern) };
            for (mut method_names, derivation) in methods_of(solver, site, methods, derivation) {
                method_names.extend(method.map(str::to_owned));
                for (resolution, derivation) in handlers::of_call(solver, site, handler, derivation) {
                    // Fix the position before resolving the router. A caller that supplies only the router must not
                    // become the route's position.
                    let place = solver.place(site.place, &derivation);
                    for (router, derivation) in routers::of_registration(solver, site, derivation) {
                        let place = place.weakened(derivation.rule);
                        let router = router.with_call_stack(solver, &derivation);
                        let registration =
                            Registration { place, methods: &method_names, path, resolution: &resolution, router };
                        self.register(solver, site, registration, &derivation);
                    }
                }
            }
        }
    }

    /// Records a mount if the handler is another router, and otherwise one route for each method.
    fn register(
        &mut self,
        solver: &BackwardSolver,
        site: &LibraryCall,
        registration: Registration,
        derivation: &Derivation,
    ) {
        let Registration { place, methods, path, resolution, router } = registration;
        let (library, is_mount) = (site.entry.library, site.entry.role == LibraryRole::Mount);
        let mut path = join(library.join, &router.prefix, path);
        let (id, literal) = match &resolution.target {
            HandlerTarget::Router(child) => {
                let routed_prefix = if is_mount && child.library.name == library.name { Some(path) } else { None };
                let (child, stripped_prefix) =
                    (child.clone().with_call_stack(solver, derivation), resolution.stripped_prefix.clone());
                self.mounts.push(Mount { place, parent: router, child, routed_prefix, stripped_prefix });
                return;
            }
            HandlerTarget::Function(id) => (Some(id.clone()), None),
            HandlerTarget::Literal(file, pos) => {
                (Some(solver.libraries.enclosing_declaration(*file, *pos).id), Some((*file, *pos)))
            }
            HandlerTarget::Unknown => (None, None),
        };
        match site.entry.role {
            LibraryRole::Route { handler: HandlerAt::Files("*"), .. } => path.push('*'),
            LibraryRole::Route { handler: HandlerAt::Files(suffix), .. } => path = join(Join::Slash, &path, suffix),
            LibraryRole::Mount => path = join(Join::Slash, &path, "/*"),
            _ => {}
        }
        if library.join != Join::Slash && !path.starts_with('/') && !path.starts_with(HOLE) {
            path.insert(0, '/');
        }
        let (any, handler) =
            ([ANY_METHOD.to_owned()], RouteHandler { id, literal, middleware: resolution.middleware.clone() });
        let framework = if std::ptr::eq(library, &libraries::WRAPPER) { library.name } else { router.library.name };
        let methods = match (methods, router.methods.as_slice()) {
            ([], []) => &any,
            ([], of_router) => of_router,
            (of_call, _) => of_call,
        };
        for method in methods {
            let (path, method, handler) = (path.clone(), method.clone(), handler.clone());
            self.routes
                .push((Route { place, path, method, framework, handler, has_open_prefix: false }, router.clone()));
        }
    }
}
