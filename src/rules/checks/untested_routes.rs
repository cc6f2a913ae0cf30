//! Finds the new or changed routes that no test exercises.
//!
//! A test that builds the router names every handler, and runs none. So a route counts as tested only if a test calls
//! its handler, or makes a request that matches it.

use rustc_hash::FxHashSet;

use super::untested::{blind_spots_of, drop_mentioned_by_other_tests};
use crate::change::Baseline;
use crate::graph::ref_graph::{Edge, NodeId, RefGraph};
use crate::graph::{Located, Symbol, qualified_name, sources};
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, walk};
use crate::project::Project;
use crate::repo::config::Config;
use crate::rules::finding::{Finding, RuleResult};
use crate::rules::violation::Violation;
use crate::rules::{Error, Result};
use crate::services::requests::{self, OutboundRequest};
use crate::services::routes::requested::{self, RequestFit};
use crate::services::routes::{self, GRPC_METHOD, Route};

/// Finds the routes that are new or whose handler has changed, and that no test exercises. It skips a route that
/// a test registers, and a route whose handler is unknown or outside the repository.
pub fn run(project: &Project, baseline: &Baseline, config: &Config) -> Result<RuleResult> {
    let (graph, diff) = (project.graph(), baseline.diff(project)?);
    let changed: FxHashSet<_> = diff.new_and_modified().into_iter().map(|symbol| symbol.id).collect();
    let (mut current, budget_spots) = if changed.is_empty() { Default::default() } else { routes_of(project, config)? };
    let old = if current.is_empty() { Vec::new() } else { routes_of(&baseline.project, config)?.0 };
    current.retain(|route| {
        let is_same =
            |old: &Route| (&old.method, &old.path, &old.handler.id) == (&route.method, &route.path, &route.handler.id);
        let is_edited = route.handler.id.as_ref().is_some_and(|id| changed.contains(id));
        !graph.file(route.place.file).test && (is_edited || !old.iter().any(is_same))
    });

    let mut result = RuleResult::new([], [budget_spots, blind_spots_of(diff)].concat());
    let mut handlers = Vec::new();
    for id in current.iter().filter_map(|route| route.handler.id.as_ref()) {
        handlers.push(Symbol::by_id(graph, id)?);
    }
    handlers.retain(|handler| handler.file.is_some());
    if handlers.is_empty() {
        return Ok(result);
    }
    let imprecise_spots = sources::imprecise_spots(graph);
    if !imprecise_spots.is_empty() {
        result.blind_spots.extend(imprecise_spots);
        return Ok(result);
    }
    drop_mentioned_by_other_tests(graph, &mut handlers)?;

    let refs = project.reach_graph()?;
    let (called, requests) = (called_by_tests(refs), requests_of_tests(project, config)?);
    for route in current.iter().filter(|route| !is_handler_called(refs, &called, route)) {
        let Some(handler) = handlers.iter().find(|handler| Some(&handler.id) == route.handler.id.as_ref()) else {
            continue;
        };
        let fitting = |fit| {
            requests.iter().filter(move |request| route.method != GRPC_METHOD && requested::fit(request, route) == fit)
        };
        if fitting(RequestFit::Yes).next().is_some() {
            continue;
        }
        let name = format!("{} {}", route.method, route.path);
        // What the repository's own clients send to an unknown URL is taken to be for another service.
        if let Some(request) = fitting(RequestFit::Unknown).find(|request| graph.file(request.place.file).test) {
            result.blind_spots.push(BlindSpot {
                kind: BlindSpotKind::UnresolvedCall,
                file: graph.file(request.place.file).path.clone(),
                line: request.place.pos.line,
                message: format!(
                    "requests {} {}, which is not known well enough to tell whether it tests {name}",
                    request.method, request.url
                ),
            });
            continue;
        }
        let located = Located::at(graph, handler, route.place.file, route.place.pos).with_rule(route.place.rule);
        let violation = Violation::UntestedRoute { route: name.clone(), handler: qualified_name(graph, &handler.id) };
        result.findings.push(Finding::new(located, violation, name));
    }
    Ok(result)
}

/// Returns a project's routes, and a blind spot for each search that stopped at its budget (a limit on its work) and so
/// may have missed some.
fn routes_of(project: &Project, config: &Config) -> Result<(Vec<Route>, Vec<BlindSpot>)> {
    let (found, _) = project
        .query_service(config, |service| Ok::<_, Error>((routes::all(service), service.budget_blind_spots())))?;
    Ok(found)
}

/// Returns the code that tests call statically, and the functions that test code itself takes as values.
fn called_by_tests(refs: &RefGraph) -> FxHashSet<NodeId> {
    let is_test_code = |node| refs.enclosing_symbol(node).is_some_and(|symbol| symbol.is_test_code(refs.graph));
    let may_run = |edge: &&Edge| refs.may_run_target(edge) || is_test_code(edge.from);
    let tests = refs.symbols().filter(|(_, symbol)| symbol.is_run_by_go_test(refs.graph)).map(|(node, _)| node);
    walk::reachable(tests, |&node| refs.edges_from(node).filter(may_run).map(|edge| edge.to))
}

fn is_handler_called(refs: &RefGraph, called: &FxHashSet<NodeId>, route: &Route) -> bool {
    let Some(id) = &route.handler.id else { return false };
    if route.method == GRPC_METHOD {
        // A client's stub has the name of the method that serves it.
        let mut callees = called.iter().filter_map(|&node| refs.symbol(node));
        if callees.any(|callee| callee.kind == DeclKind::InterfaceMethod && callee.id.identifier() == id.identifier()) {
            return true;
        }
    }
    match route.handler.literal {
        // A literal has no name to call it by. A test may get it from the function that returns it.
        Some((file, pos)) => {
            let is_called_by_test =
                |edge: &Edge| refs.enclosing_symbol(edge.from).is_some_and(|caller| caller.is_test_code(refs.graph));
            let is_made_elsewhere = refs.find(id)
                != refs.node_at(route.place.file, route.place.pos).map(|node| refs.enclosing_declaration(node));
            refs.node_at(file, pos).is_some_and(|node| called.contains(&node))
                || is_made_elsewhere && refs.find(id).is_some_and(|maker| refs.edges_to(maker).any(is_called_by_test))
        }
        None => refs.find(id).is_some_and(|node| called.contains(&node)),
    }
}

/// Returns the HTTP requests in the code that tests reach.
fn requests_of_tests(project: &Project, config: &Config) -> Result<Vec<OutboundRequest>> {
    let (mut found, _) = project.query_service_with(config, requested::test_request_makers(), |service| {
        Ok::<_, Error>(requests::all(service))
    })?;
    let (refs, tested) = (project.reach_graph()?, project.tested_nodes()?);
    found.retain(|request| refs.node_at(request.place.file, request.place.pos).is_some_and(|node| tested[node]));
    Ok(found)
}
