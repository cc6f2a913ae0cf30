//! Finds the routes of the gRPC services that the repository registers: one route for each method.

use super::{GRPC_METHOD, Route, RouteHandler};
use crate::dataflow::Occurrence;
use crate::dataflow::backward::{Derivation, FrameNode, HOLE, SearchOptions};
use crate::graph::uses::references_to;
use crate::graph::{Symbol, implements};
use crate::model::{DeclKind, Op, PackageIndex, SymbolId, is_exported};
use crate::services::Service;
use crate::services::libraries::grpc::{LIBRARY, PACKAGE};
use crate::services::rpcs::full_name;
use crate::services::service::BackwardSolver;
use crate::services::sites::LibraryCall;

/// A method of a gRPC service.
struct RpcMethod {
    /// The name in the service descriptor or in the generated Go interface.
    name: String,
    /// `/package.Service/Method`, with `{?}` for each unknown part.
    path: String,
}

/// Returns a route for each method of a service, and for each type that the implementation `server` may have.
fn routes_of_server(
    solver: &mut BackwardSolver,
    place: Occurrence,
    server: FrameNode,
    rpc_methods: &[RpcMethod],
) -> Vec<Route> {
    let service = solver.libraries;
    let mut routes = Vec::new();
    for origin in solver.origins(
        server,
        Derivation::default(),
        SearchOptions { passes_concrete_types: false, ..SearchOptions::REPORT_AT_CALLER },
    ) {
        // A generated `RegisterXServer` function that has no callers registers nothing.
        if origin.value == server
            && service.op(server.node) == Op::Parameter
            && service.graph.file(place.file).generated
        {
            continue;
        }
        let ty = solver.concrete_type(origin.value).map(|ty| service.symbol(ty));
        let sets =
            ty.and_then(|ty| service.ok_or_record(implements::method_sets_of(service.graph, &ty))).unwrap_or_default();
        // A protobuf method `get_user` is `GetUser` in Go.
        let normalized = |name: &str| name.replace('_', "").to_lowercase();
        for RpcMethod { name, path } in rpc_methods {
            let method =
                sets.iter().flat_map(|set| &set.methods).find(|method| normalized(&method.key) == normalized(name));
            routes.push(Route {
                place: solver.place(place, &origin.derivation),
                path: path.clone(),
                method: GRPC_METHOD.to_owned(),
                framework: LIBRARY.name,
                handler: RouteHandler { id: method.map(|method| method.declared.clone()), ..RouteHandler::default() },
                has_open_prefix: false,
                ways: Vec::new(),
            });
        }
    }
    routes
}

/// Returns the strings that a composite literal may put in a field.
fn field_strings(solver: &mut BackwardSolver, object: FrameNode, field: &str) -> Vec<String> {
    let origins = solver.initial_field_origins(
        object,
        |id| id.identifier() == field,
        &Derivation::default(),
        SearchOptions::FULL,
    );
    origins
        .into_iter()
        .flat_map(|origin| solver.strings_of_origin(origin, SearchOptions::FULL))
        .map(|(text, _)| text)
        .collect()
}

/// Returns the routes of a call of `RegisterService`, by reading the `grpc.ServiceDesc` that it is given.
pub fn registered(solver: &mut BackwardSolver, site: &LibraryCall) -> Vec<Route> {
    let (call, no_choices, mut rpc_methods) = (solver.root, Derivation::default(), Vec::new());
    for descriptor in solver.origins(solver.argument(call, 0), no_choices.clone(), SearchOptions::FULL) {
        let rpc_service =
            field_strings(solver, descriptor.value, "ServiceName").pop().unwrap_or_else(|| HOLE.to_owned());
        for (list, field) in [("Methods", "MethodName"), ("Streams", "StreamName")] {
            let lists = solver
                .initial_field_origins(descriptor.value, |id| id.identifier() == list, &no_choices, SearchOptions::FULL)
                .into_iter();
            let entries: Vec<_> = lists
                .flat_map(|list| solver.list_elements(list.value, no_choices.clone(), SearchOptions::FULL))
                .collect();
            for entry in entries.into_iter().flat_map(|(entries, _)| entries) {
                for name in field_strings(solver, entry, field) {
                    rpc_methods.push(RpcMethod { path: format!("/{rpc_service}/{name}"), name });
                }
            }
        }
    }
    if rpc_methods.is_empty() {
        rpc_methods.push(RpcMethod { name: HOLE.to_owned(), path: format!("/{HOLE}") });
    }
    routes_of_server(solver, site.place, solver.argument(call, 1), &rpc_methods)
}

/// Returns the methods of the service that a generated `RegisterXServer` function registers, or `None` for any other
/// function.
fn methods_registered_by(service: &Service, function: &Symbol) -> Option<Vec<RpcMethod>> {
    let (package, signature) = (function.id.package(), &function.decl?.signature);
    let rpc_service = function.id.name().strip_prefix("Register")?.strip_suffix("Server")?;
    if !signature.contains("grpc.ServiceRegistrar,") && !signature.contains("*grpc.Server,") {
        return None;
    }
    let interface = service.symbol(&SymbolId::new(package, &format!("{rpc_service}Server")));
    let sets = service.ok_or_record(implements::method_sets_of(service.graph, &interface))?;
    let rpc_method = |name: &String| {
        let path = full_name(service, package, rpc_service, name);
        RpcMethod { name: name.clone(), path: path.unwrap_or_else(|| format!("/{HOLE}.{rpc_service}/{name}")) }
    };
    let names = sets.first()?.methods.iter().map(|method| &method.key);
    Some(names.filter(|name| is_exported(name)).map(rpc_method).collect())
}

/// Returns the routes of the services whose generated code is in a dependency. The bodies of a dependency are not read,
/// so the methods come from the generated server interface.
pub fn of_dependencies(service: &Service) -> Vec<Route> {
    let (graph, mut routes) = (service.graph, Vec::new());
    let Some(grpc) = graph.find_package(PACKAGE) else { return routes };
    let generated = PackageIndex::all()
        .zip(&graph.catalog.packages)
        .filter(|(_, package)| package.is_external() && package.imports.contains(&grpc));
    let functions =
        generated.flat_map(|(index, _)| service.ok_or_record(Symbol::in_package(graph, index)).unwrap_or_default());
    for function in functions.filter(|symbol| symbol.kind == DeclKind::Function) {
        let Some(rpc_methods) = methods_registered_by(service, &function) else { continue };
        let calls = service.ok_or_record(references_to(graph, &function, |_| true)).unwrap_or_default();
        for node in calls.iter().filter_map(|call| service.call_at(call.file, call.reference.pos())) {
            let mut solver = BackwardSolver::new(service, node);
            let server = solver.argument(solver.root, 1);
            routes.extend(routes_of_server(&mut solver, service.occurrence_of(node), server, &rpc_methods));
        }
    }
    routes
}
