//! Finds the routes that a change adds, removes or strips of middleware, by listing the routes of both versions. Routes
//! that tests register are left out.

use serde::Serialize;

use super::diff::{DeclChange, GraphDiff};
use super::{Baseline, CodeChange};
use crate::graph::Located;
use crate::model::{BlindSpot, ResolutionRule, SymbolId};
use crate::project::{Error, Project, Result};
use crate::repo::config::Config;
use crate::services::routes::{self, Route, RouteHandler};
use crate::services::{HOLE, Service};

/// What happened to a route. The most alarming variant sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RouteChangeKind {
    LostMiddleware,
    Added,
    Removed,
}

pub struct RouteChange {
    pub kind: RouteChangeKind,
    /// The registering call: in the older sources for a removed route, and otherwise in the current ones.
    pub located: Located,
    pub route: Route,
    /// The middleware that the route no longer has, the outermost first.
    pub lost: Vec<SymbolId>,
}

/// How the routes of two versions differ.
#[derive(Default)]
pub struct RouteChanges {
    /// Sorted by kind, then with exact changes first, then by path and method.
    pub changes: Vec<RouteChange>,
    /// The searches in the older sources that stopped at a budget.
    pub blind_spots: Vec<BlindSpot>,
}

/// A route with the position of its registering call.
pub type ServedRoute = (Located, Route);

/// The routes of one version.
pub struct RouteList {
    pub routes: Vec<ServedRoute>,
    budget_spots: Vec<BlindSpot>,
}

impl RouteList {
    /// Lists the routes. Call it before any other search, whose exhausted budgets would be taken for this one's.
    pub fn of(service: &Service) -> Self {
        let served = routes::all(service).into_iter().filter(|route| !service.graph.file(route.place.file).test);
        let routes = served.map(|route| (service.locate(route.place), route)).collect();
        Self { routes, budget_spots: service.budget_blind_spots() }
    }
}

impl RouteChanges {
    /// Compares the older routes with `new`, the current ones. A planned change has no older version, and no changes.
    pub fn of(project: &Project, change: &CodeChange, new: &RouteList) -> Result<Self> {
        let Some(baseline) = change.baseline else { return Ok(Self::default()) };
        if !change.diff.declarations.iter().any(|declaration| is_outside_tests(&change.diff, declaration)) {
            return Ok(Self::default());
        }
        let _span = tracing::debug_span!("route_changes").entered();
        let old = older_routes(project, baseline)?;
        let mut changes = compare(old.routes, new.routes.clone());
        for change in &mut changes {
            // A search that was cut short, or that lacked types, may have missed the route or its middleware.
            let (other_graph, other_spots) = match change.kind {
                RouteChangeKind::Added => (baseline.project.graph(), &old.budget_spots),
                RouteChangeKind::Removed | RouteChangeKind::LostMiddleware => (project.graph(), &new.budget_spots),
            };
            let mut same_file = other_graph.files().filter(|(_, file)| file.path == change.located.file);
            if !other_spots.is_empty() || same_file.any(|(_, file)| !file.is_type_checked) {
                change.located.rule = change.located.rule.weaker(ResolutionRule::Reference);
            }
        }
        changes.sort_by_cached_key(|RouteChange { kind, located, route, .. }| {
            (*kind, !located.rule.is_exact(), route.path.clone(), route.method.clone())
        });
        let in_older =
            |spot: BlindSpot| BlindSpot { message: format!("in the older sources, {}", spot.message), ..spot };
        let is_only_older = |spot: &BlindSpot| new.budget_spots.iter().all(|now| now.message != spot.message);
        Ok(Self { changes, blind_spots: old.budget_spots.into_iter().filter(is_only_older).map(in_older).collect() })
    }
}

fn is_outside_tests(diff: &GraphDiff, change: &DeclChange) -> bool {
    change.old.iter().any(|old| !old.is_test_code(diff.old)) || change.new.iter().any(|new| !new.is_test_code(diff.new))
}

/// Lists the older routes with today's wrappers, so that declaring a wrapper adds no route. If the change has renamed a
/// wrapper, the older gosight.toml is the one that fits.
fn older_routes(project: &Project, baseline: &Baseline) -> Result<RouteList> {
    let list =
        |config: &Config| baseline.project.query_service(config, |service| Ok::<_, Error>(RouteList::of(service)));
    let ((listed, unknown_wrappers), fault) = project.with_config_or_defaults(list)?;
    if unknown_wrappers.is_empty() && fault.is_none() {
        return Ok(listed);
    }
    let ((listed, _), _) = baseline.project.with_config_or_defaults(list)?;
    Ok(listed)
}

/// Pairs the routes that have the same method and path, and reports the rest as added or removed.
fn compare(mut old: Vec<ServedRoute>, mut new: Vec<ServedRoute>) -> Vec<RouteChange> {
    // Several routers may have the same pattern, so the most alike routes are paired first.
    let pairings: [fn(&Route, &Route) -> bool; 3] = [
        |a, b| a.handler.id == b.handler.id && a.handler.middleware == b.handler.middleware,
        |a, b| a.handler.id == b.handler.id,
        |_, _| true,
    ];
    let mut changes = Vec::new();
    for is_alike in pairings {
        new.retain(|served| {
            let route = &served.1;
            let is_same = |(_, known): &ServedRoute| {
                known.path == route.path && known.method == route.method && is_alike(known, route)
            };
            let Some(index) = old.iter().position(is_same) else { return true };
            changes.extend(lost_middleware(&old.remove(index).1, served));
            false
        });
    }
    for served in new {
        // A route that leaves its group may lose the group's prefix along with its middleware.
        let has_moved = |(_, known): &&ServedRoute| {
            let RouteHandler { id, literal, .. } = &served.1.handler;
            known.method == served.1.method && id.is_some() && literal.is_none() && known.handler.id == *id
        };
        let losses: Option<Vec<_>> =
            old.iter().filter(has_moved).map(|(_, known)| lost_middleware(known, &served)).collect();
        changes.extend(losses.into_iter().flatten().next());
        let (located, route) = served;
        changes.push(RouteChange { kind: RouteChangeKind::Added, located, route, lost: Vec::new() });
    }
    for (located, route) in old {
        // The ids of the older graph mean nothing in the current one.
        let located = Located { file_id: None, package: None, ..located };
        changes.push(RouteChange { kind: RouteChangeKind::Removed, located, route, lost: Vec::new() });
    }
    changes
}

/// Returns the change if a route lacks middleware that `old` had. The loss is only possible if unidentified middleware
/// could stand for what is lost.
fn lost_middleware(old: &Route, (located, route): &ServedRoute) -> Option<RouteChange> {
    let is_hole = |id: &&SymbolId| ***id == *HOLE;
    let chain = &route.handler.middleware;
    let mut lost: Vec<_> = old.handler.middleware.iter().filter(|id| !chain.contains(id)).cloned().collect();
    let [old_holes, new_holes] = [&old.handler.middleware, chain].map(|chain| chain.iter().filter(is_hole).count());
    if 0 < new_holes && new_holes < old_holes {
        lost.push(HOLE.into());
    }
    lost.dedup();
    if lost.is_empty() {
        return None;
    }
    let is_unsure = new_holes > old_holes
        || lost.iter().all(|id| is_hole(&id))
        || route.handler.id.is_none()
        || route.has_open_prefix && !old.has_open_prefix;
    let rule = if is_unsure { located.rule.weaker(ResolutionRule::Reference) } else { located.rule };
    let located = located.clone().with_rule(rule);
    Some(RouteChange { kind: RouteChangeKind::LostMiddleware, located, route: route.clone(), lost })
}
