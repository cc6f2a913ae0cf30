//! Checks that the HTTP routes under a prefix pass through a given function, as `[[routes]]` in gosight.toml demands.
//!
//! A route that has the function in its chain satisfies the rule wherever it is served. One that lacks it is a finding
//! only if its path and its whole chain are known, and is otherwise a blind spot.

use super::service_gaps::add_service_gaps;
use crate::graph::{Located, qualified_name};
use crate::model::{BlindSpot, BlindSpotKind, SymbolId};
use crate::project::{Project, configured_function};
use crate::repo::config::{Config, RouteRule, nearest};
use crate::rules::finding::{Finding, LocalBlindSpot, RuleResult, settings_blind_spot, settings_blind_spots};
use crate::rules::violation::Violation;
use crate::rules::{Error, Result};
use crate::services::reach::{self, SearchStart};
use crate::services::routes::{self, GRPC_METHOD, Route};
use crate::services::{HOLE, Service};

/// Where a route's pattern lies, compared with a prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    Under,
    Outside,
    /// An unknown part of the pattern decides.
    Unknown,
}

/// Compares a pattern with a prefix, segment by segment. Any two parameters, such as `{id}` and `:user`, are equal.
fn placement(pattern: &str, prefix: &str) -> Placement {
    // A pattern of net/http may start with a host.
    let (host, path) = pattern.split_once('/').unwrap_or((pattern, ""));
    let is_parameter = |segment: &str| segment.starts_with(['{', ':']);
    let mut segments = path.split('/').filter(|segment| !segment.is_empty());
    // People also write a prefix as `/api/*`, `/api/**` or `/api/...`.
    let wanted_segments = prefix.trim_end_matches(['*', '.']).split('/').filter(|segment| !segment.is_empty());
    for wanted in wanted_segments {
        if host.contains(HOLE) {
            return Placement::Unknown;
        }
        let Some(segment) = segments.next() else { return Placement::Outside };
        if let Some((known_start, _)) = segment.split_once(HOLE) {
            return if wanted.starts_with(known_start) { Placement::Unknown } else { Placement::Outside };
        }
        if segment != wanted && !(is_parameter(segment) && is_parameter(wanted)) {
            return Placement::Outside;
        }
    }
    Placement::Under
}

/// Returns why a route whose chain does not name any of `functions` may yet satisfy the rule, or `None` if it cannot.
fn doubt(service: &Service, route: &Route, placement: Placement, functions: &[SymbolId]) -> Option<String> {
    let chain = &route.handler.middleware;
    let uses_function = |id: &&SymbolId| {
        let start = SearchStart { symbol: service.symbol(id), literal: None };
        reach::direct_references(service, &start).iter().any(|used| functions.contains(used))
    };
    if route.has_open_prefix || route.path.starts_with(HOLE) {
        Some("it is not known where its router is mounted".to_owned())
    } else if placement == Placement::Unknown {
        Some("its path is not constant".to_owned())
    } else if chain.iter().any(|id| **id == *HOLE) {
        Some("some of its middleware is not known".to_owned())
    } else if route.handler.id.is_none() {
        Some("its handler is not known".to_owned())
    } else {
        let name = qualified_name(service.graph, chain.iter().find(uses_function)?);
        Some(format!("its middleware {name} uses that function; if it always does, list it in `through_one_of`"))
    }
}

/// Applies one entry to the routes that are served outside tests. `functions` are the ones that the entry names.
fn check_routes(service: &Service, rule: &RouteRule, functions: &[SymbolId], served: &[Route]) -> RuleResult {
    let graph = service.graph;
    let required = functions.iter().map(|id| qualified_name(graph, id)).collect::<Vec<_>>().join(" or ");
    let mut result = RuleResult::default();
    for route in served {
        let placement = placement(&route.path, &rule.prefix);
        let passes = route.handler.middleware.iter().chain(&route.handler.id).any(|id| functions.contains(id));
        if passes || placement == Placement::Outside && !route.has_open_prefix {
            continue;
        }
        let (name, label) = (rule.name.clone(), format!("{} {}", route.method, route.path));
        let (file, pos) = (route.place.file, route.place.pos);
        match (doubt(service, route, placement, functions), &route.handler.id) {
            (None, Some(handler)) => {
                let located = Located::at(graph, &service.symbol(handler), file, pos).with_rule(route.place.rule);
                let key = format!("{name} {label}");
                let (required, advice) = (required.clone(), rule.message.clone());
                let violation = Violation::UnguardedRoute { name, route: label, required, advice };
                result.findings.push(Finding { level_override: rule.level, ..Finding::new(located, violation, key) });
            }
            (cause, _) => {
                let cause = cause.unwrap_or_default();
                let message = format!("{name}: {label} is not seen to pass through {required}, but {cause}");
                let file = graph.file(file).path.clone();
                let spot = BlindSpot { kind: BlindSpotKind::UnresolvedCall, file, line: pos.line, message };
                result.local_blind_spots.push(LocalBlindSpot { spot, name: Some(name), route: Some(label) });
            }
        }
    }
    result
}

/// Checks one entry of `[[routes]]`. It cannot pass if it names no function, or if no route lies under its prefix.
pub fn check(project: &Project, rule: &RouteRule, config: &Config) -> Result<RuleResult> {
    let (mut functions, mut unknown_functions) = (Vec::new(), Vec::new());
    for name in &rule.functions {
        let found = configured_function(project.graph(), &config.file, name, &mut unknown_functions)?;
        functions.extend(found.map(|function| function.id));
    }
    let (mut result, unknown_wrappers) = project.query_service(config, |service| {
        let mut served = routes::all(service);
        served.retain(|route| route.method != GRPC_METHOD && !service.graph.file(route.place.file).test);
        let mut result =
            if functions.is_empty() { RuleResult::default() } else { check_routes(service, rule, &functions, &served) };
        if served.iter().all(|route| placement(&route.path, &rule.prefix) != Placement::Under) {
            let near = nearest(&rule.prefix, served.iter().map(|route| route.path.as_str()));
            let near = near.map(|path| format!("; the nearest is `{path}`")).unwrap_or_default();
            let message = format!("{}: no route is known to lie under `{}`{near}", rule.name, rule.prefix);
            result.config_faults.push(settings_blind_spot(&config.file.name, rule.line, message));
        }
        add_service_gaps(&mut result, service, service.blind_spots(routes::is_registration));
        Ok::<_, Error>(result)
    })?;
    result.config_faults.extend(settings_blind_spots([unknown_functions, unknown_wrappers].concat()));
    Ok(result)
}
