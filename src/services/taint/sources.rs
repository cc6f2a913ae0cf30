//! Finds where untrusted data enters: the functions and fields that the tables name, and the messages of gRPC methods.

use std::collections::{BTreeMap, BTreeSet};

use super::program::TaintProgram;
use crate::dataflow::forward::{Extent, Seed};
use crate::dataflow::program::NodeId;
use crate::graph::{WorkingFolder, lookup};
use crate::model::{DeclKind, Op, SymbolId, TypeClass};
use crate::services::Service;
use crate::services::libraries::{LibraryRole, Operand, SourceKind, grpc};
use crate::services::requests::outbound_by_origin;
use crate::services::routes::{self, GRPC_METHOD};

/// Returns the sources of the wanted kinds outside tests, grouped by kind.
pub fn seeds(program: &TaintProgram, wanted: impl Fn(SourceKind) -> bool) -> BTreeMap<SourceKind, Vec<Seed>> {
    let service = program.service;
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for node in program.nodes(|op| op.is_call() || op == Op::Field) {
        for entry in program.entries_at(node).iter() {
            match entry.role {
                LibraryRole::Source(kind) if wanted(kind) => {
                    if entry.is_declared_by("Request") && reads_outbound_request(service, node) {
                        continue;
                    }
                    let results = service.results(node).into_iter();
                    found
                        .entry(kind)
                        .or_default()
                        .extend(results.map(|(result, _)| Seed { cause: node, ..Seed::at(result) }));
                }
                LibraryRole::Decodes(kind, into) if wanted(kind) => {
                    let destination = service.operand(node, Operand::Argument(into).number());
                    let seed = Seed { node: destination, stored: Some(Extent::Decoded), cause: node };
                    found.entry(kind).or_default().push(seed);
                }
                _ => {}
            }
        }
    }
    if wanted(SourceKind::HttpRequest) && service.graph.find_package(grpc::PACKAGE).is_some() {
        found.entry(SourceKind::HttpRequest).or_default().extend(grpc_messages(service).into_iter().map(Seed::at));
    }
    found
}

/// Reports whether a node reads from an `*http.Request` that the repository sends, as opposed to one that it receives.
/// Every read in a function named `RoundTrip` counts.
fn reads_outbound_request(service: &Service, read: NodeId) -> bool {
    let outbound = outbound_by_origin(service, service.operand(read, 0));
    service.function(read.body).identifier() == "RoundTrip" || !outbound.is_empty() && !outbound.contains(&false)
}

/// Returns the parameters through which the handlers of gRPC methods get their request messages. The messages of a
/// stream come from its `Recv`, which the table has.
fn grpc_messages(service: &Service) -> Vec<NodeId> {
    let is_in_test = |file| service.graph.file(file).test;
    let mut handlers: BTreeSet<SymbolId> = BTreeSet::new();
    for route in routes::all(service) {
        if route.method != GRPC_METHOD || is_in_test(route.place.file) {
            continue;
        }
        match route.handler.id {
            Some(handler) => _ = handlers.insert(handler),
            None => handlers.extend(methods_shaped_like_handler(service, &route.path)),
        }
    }
    let bodies = handlers.iter().flat_map(|handler| implementations(service, handler));
    let parameters = bodies.filter_map(|id| service.body_of(&id)).filter(|body| !is_in_test(body.file));
    let is_message = |&parameter: &NodeId| {
        matches!(service.node(parameter).class, TypeClass::Pointer | TypeClass::Untyped)
            && service.symbol(service.ty(parameter)).kind != DeclKind::Interface
    };
    let first_data_parameter = |body| {
        let is_context = |&parameter: &NodeId| {
            service.node(parameter).class == TypeClass::Context || **service.text(parameter) == *"ctx"
        };
        service.parameters(body).skip(1).find(|parameter| !is_context(parameter))
    };
    parameters.filter_map(first_data_parameter).filter(is_message).collect()
}

/// Returns a handler itself. If it is promoted from an embedded interface, returns the methods that may lie behind it.
fn implementations(service: &Service, handler: &SymbolId) -> Vec<SymbolId> {
    if service.symbol(handler).kind == DeclKind::InterfaceMethod {
        return methods_shaped_like_handler(service, handler.identifier());
    }
    vec![handler.clone()]
}

/// Returns the handwritten methods that have the name at the end of a gRPC path, and two parameters of which one is
/// a pointer. They stand in for a server whose type is not known.
fn methods_shaped_like_handler(service: &Service, path: &str) -> Vec<SymbolId> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut methods =
        service.ok_or_record(lookup::symbols(service.graph, WorkingFolder::ROOT, name)).unwrap_or_default();
    methods.retain(|method| {
        let takes_message = |signature: &str| {
            let parameters = signature.split_once(name).map_or("", |(_, rest)| rest);
            parameters.split_once(')').is_some_and(|(parameters, _)| parameters.contains('*'))
        };
        method.kind == DeclKind::Method
            && method.is_handwritten_production(service.graph)
            && method.decl.is_some_and(|decl| decl.parameters.count == 2 && takes_message(&decl.signature))
    });
    methods.into_iter().map(|method| method.id).collect()
}
