//! Resolves each call that registers a route or a mount to its methods, path, handler and router.

use super::dialect::Dialect;
use super::dispatch::Selector;
use super::handlers::{self, HandlerTarget, ResolvedHandler};
use super::mounts::Mount;
use super::router::{Router, join};
use super::router_values;
use super::timeline::Event;
use super::{ANY_METHOD, Route, RouteHandler, methods_of, middleware};
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, Origin, SearchOptions};
use crate::model::Op;
use crate::services::libraries::{HandlerArgument, Join, LibraryRole, MethodSource};
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

const PATH_SEARCH: SearchOptions = SearchOptions { distinguishes_objects: true, ..SearchOptions::REPORT_AT_CALLER };

/// The routes before mounts and `Use` are applied, and the mounts.
#[derive(Default)]
pub struct Registry {
    pub routes: Vec<(Route, Selector)>,
    pub mounts: Vec<Mount>,
}

/// One combination of the values that a registering call may be given, all from the same caller or row of a table.
struct Registration<'a> {
    /// Empty if the call itself names no method.
    methods: &'a [String],
    /// The path without the router's prefix. `None` if the call takes no path.
    path: Option<&'a str>,
    handler: &'a ResolvedHandler,
}

/// Splits a pattern such as `GET /items` into its method, if it has one, and its path.
fn split_pattern(pattern: &str) -> (Option<&str>, &str) {
    match pattern.trim_start().split_once([' ', '\t']) {
        Some((method, path)) if !method.contains('/') => (Some(method), path.trim_start()),
        _ => (None, pattern),
    }
}

impl Registry {
    /// Records the routes or mounts of the call at the solver's root.
    pub fn add(&mut self, solver: &mut BackwardSolver, site: &LibraryCall) {
        let (service, call) = (solver.libraries, solver.root.node);
        // `Router.Add` takes three arguments in echo 4, and a struct in echo 5.
        if service.operands(call).len() == 2 && service.has_role(call, |role| role == LibraryRole::RouteInStruct) {
            return self.add_struct(solver, site);
        }
        match site.entry.role {
            LibraryRole::Route { methods, path, handler } => self.add_arguments(solver, site, methods, path, handler),
            LibraryRole::Mount => {
                self.add_arguments(solver, site, MethodSource::Fixed(""), Some(0), HandlerArgument::At(1));
            }
            _ => {}
        }
    }

    /// Records each consistent combination of the path, the methods and the handler in a call's arguments.
    fn add_arguments(
        &mut self,
        solver: &mut BackwardSolver,
        site: &LibraryCall,
        methods: MethodSource,
        path_argument: Option<u8>,
        handler: HandlerArgument,
    ) {
        let patterns = match path_argument {
            Some(path) => solver.strings(solver.argument(solver.root, path), Derivation::default(), PATH_SEARCH),
            None => vec![Default::default()],
        };
        for (pattern, derivation) in patterns {
            let (method, path) =
                if methods == MethodSource::InPattern { split_pattern(&pattern) } else { (None, &*pattern) };
            let path = path_argument.map(|_| path);
            for (mut methods, derivation) in methods_of(solver, site, methods, derivation) {
                methods.extend(method.map(str::to_owned));
                // A wrapper may take an empty method for any method.
                methods.retain(|method| !method.is_empty());
                for (handler, derivation) in handlers::of_call(solver, site, handler, derivation) {
                    let registration = Registration { methods: &methods, path, handler: &handler };
                    self.add_to_routers(solver, site, &registration, derivation);
                }
            }
        }
    }

    /// Records each `echo.Route` that a call's argument may be.
    fn add_struct(&mut self, solver: &mut BackwardSolver, site: &LibraryCall) {
        let call = solver.root;
        for Origin { value: route, derivation, .. } in
            solver.origins(solver.argument(call, 0), Derivation::default(), PATH_SEARCH)
        {
            let [method, path, handler, list] =
                ["Method", "Path", "Handler", "Middlewares"].map(|name| field_value(solver, route, name));
            // Without types, a call named `Add` is a registration only if its argument looks like one.
            if path.node.is_missing() && !solver.program.is_typed(call.node.body.file) {
                continue;
            }
            for (texts, derivation) in solver.string_tuples(&[method, path], derivation, PATH_SEARCH) {
                for (elements, derivation) in solver.ordered_elements(list, derivation, SearchOptions::FULL) {
                    for (chain, derivation) in middleware::chains_of(solver, call, &elements, derivation) {
                        for (handler, derivation) in handlers::of_value(solver, handler, &chain, derivation) {
                            let registration =
                                Registration { methods: &texts[..1], path: Some(&texts[1]), handler: &handler };
                            self.add_to_routers(solver, site, &registration, derivation);
                        }
                    }
                }
            }
        }
    }

    fn add_to_routers(
        &mut self,
        solver: &mut BackwardSolver,
        site: &LibraryCall,
        registration: &Registration,
        derivation: Derivation,
    ) {
        // Fix the position before resolving the router. A caller that supplies only the router must not become the
        // route's position.
        let place = solver.place(site.place, &derivation);
        let is_typed = solver.program.is_typed(site.place.file);
        for (router, derivation) in router_values::of_registration(solver, site, derivation) {
            // Without types, fiber's `c.Get(header)` looks like `app.RouteChain(path).Get(handler)`.
            let is_mistaken =
                !is_typed && registration.path.is_none() && Dialect::of(site).is_fiber() && router.groups.is_empty();
            if !is_mistaken && !router.never_matches {
                let router = router.with_call_stacks(solver, &derivation);
                self.register(solver, site, place.weakened(derivation.rule), registration, router, &derivation);
            }
        }
    }

    /// Records a mount if the handler is another router, and otherwise one route for each method.
    fn register(
        &mut self,
        solver: &BackwardSolver,
        site: &LibraryCall,
        place: Occurrence,
        Registration { methods, path: own_path, handler }: &Registration,
        router: Router,
        derivation: &Derivation,
    ) {
        let (library, dialect, is_mount) =
            (site.entry.library, Dialect::of(site), site.entry.role == LibraryRole::Mount);
        let path = join(library.join, &router.prefix, own_path.unwrap_or_default());
        let methods = if methods.is_empty() { router.methods.clone() } else { methods.to_vec() };
        let framework = if dialect == Dialect::Other { library.name } else { router.library.name };
        let event = Event::of(solver, solver.root, derivation);
        let selector = |path: &str| {
            let (router, event) = (router.clone(), event.clone());
            let selector = if is_mount {
                Selector::subtree(router, dialect, event, path.trim_end_matches("/*"))
            } else {
                Selector::pattern(router, dialect, event, path, own_path.is_some())
            };
            Selector { methods: methods.clone(), ..selector }
        };
        let (id, literal) = match &handler.target {
            HandlerTarget::Router(child) => {
                let is_routed = is_mount && child.library.name == library.name;
                return self.mounts.push(Mount {
                    place,
                    parent: Some(selector(&path)),
                    child: child.clone().with_call_stacks(solver, derivation),
                    routed_prefix: if is_routed { Some(path) } else { None },
                    stripped_prefix: handler.stripped_prefix.clone(),
                    middleware: handler.middleware.clone(),
                });
            }
            HandlerTarget::Function(id) => (Some(id.clone()), None),
            HandlerTarget::Literal(file, pos) => {
                (Some(solver.libraries.enclosing_declaration(*file, *pos).id), Some((*file, *pos)))
            }
            HandlerTarget::Unknown | HandlerTarget::Cycle => (None, None),
        };
        let handler = RouteHandler { id, literal, middleware: Vec::new(), chain: handler.middleware.clone() };
        let any = [ANY_METHOD.to_owned()];
        for path in served_paths(site, path) {
            for method in if methods.is_empty() { &any[..] } else { &methods } {
                let route = Route {
                    place,
                    path: path.clone(),
                    method: method.clone(),
                    framework,
                    handler: handler.clone(),
                    has_open_prefix: false,
                    ways: Vec::new(),
                };
                let methods = if method == ANY_METHOD { Vec::new() } else { vec![method.clone()] };
                self.routes.push((route, Selector { methods, ..selector(&path) }));
            }
        }
    }
}

/// Returns the value that a composite literal puts in a field, or the missing value.
fn field_value(solver: &BackwardSolver, object: FrameNode, name: &str) -> FrameNode {
    let program = solver.program;
    let mut stores = program.users_with_base(object.node, Op::StoreField);
    let store = stores.find(|&store| program.text(store).identifier() == name);
    object.with_node(store.map_or(object.node.body.at(0), |store| program.operand(store, 1)))
}

/// Returns the patterns that a call registers for a path. They have a wildcard if the call serves a tree of files.
fn served_paths(site: &LibraryCall, path: String) -> Vec<String> {
    let is_bare = !path.is_empty() && !path.ends_with('/');
    let mut paths = match site.entry.role {
        LibraryRole::Route { handler: HandlerArgument::Files("*"), .. } => {
            if Dialect::of(site) == Dialect::Echo5 && is_bare {
                vec![format!("{path}/*"), path]
            } else {
                vec![format!("{path}*")]
            }
        }
        LibraryRole::Route { handler: HandlerArgument::Files(suffix), .. } => vec![join(Join::Slash, &path, suffix)],
        LibraryRole::Mount => vec![join(Join::Slash, &path, "/*")],
        _ => vec![path],
    };
    for path in &mut paths {
        let is_rooted = path.starts_with('/') || path.starts_with(HOLE);
        if !is_rooted && (site.entry.library.join != Join::Slash || Dialect::of(site).is_fiber()) {
            path.insert(0, '/');
        }
    }
    paths
}
