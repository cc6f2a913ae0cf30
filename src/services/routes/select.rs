//! Selects the routes that match a user's query: a request, a route pattern or a handler.

use super::dispatch::{self, Request, Way};
use super::pattern::{self, PathMatch, UNKNOWN_PART};
use super::timeline::Timeline;
use super::{ANY_METHOD, Route};
use crate::model::SymbolId;
use crate::services::{HOLE, Service};

/// What a user asks for.
pub enum RouteQuery<'a> {
    /// A path as it is registered, or as a client requests it. `method` is in upper case, or `None` for any method.
    Request {
        method: Option<String>,
        path: &'a str,
    },
    Handler(&'a SymbolId),
}

/// The routes that answer a query.
#[derive(Default)]
pub struct Selection<'r> {
    pub routes: Vec<&'r Route>,
    /// The routes have different handlers, which a more specific query could choose between.
    pub is_ambiguous: bool,
    /// Several routes of one router remain, since the method and the path do not decide between them.
    pub is_undecided: bool,
    /// No route serves the path as it was typed. These serve it with a trailing slash added or removed.
    pub differs_by_slash: bool,
    /// The routes have the path that was typed, but a router on the way does not pass that request on.
    pub is_unreachable: bool,
}

/// How well a route answers a query. It is compared field by field, and the greatest wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RouteScore<S> {
    /// The query spells the route's pattern exactly.
    is_verbatim: bool,
    /// The match does not depend on an unknown part of either path.
    is_sure: bool,
    /// `None` if the patterns were not compared.
    specificity: Option<S>,
    /// The route is registered for the query's method, and not for any method.
    names_method: bool,
}

/// Returns the routes that answer a query. The routes of tests count only if no other route does.
pub fn best_matches<'r>(service: &Service, routes: &'r [Route], query: &RouteQuery) -> Selection<'r> {
    let (in_tests, others): (Vec<_>, Vec<_>) =
        routes.iter().partition(|route| service.graph.file(route.place.file).test);
    let selection = select(service, &others, query);
    if selection.routes.is_empty() { select(service, &in_tests, query) } else { selection }
}

fn select<'r>(service: &Service, routes: &[&'r Route], query: &RouteQuery) -> Selection<'r> {
    let (method, typed) = match query {
        RouteQuery::Request { method, path } => (method.as_deref(), *path),
        RouteQuery::Handler(id) => {
            return Selection::of(
                routes.iter().copied().filter(|route| route.handler.id.as_ref() == Some(id)).collect(),
            );
        }
    };
    let path = typed.split(['?', '#']).next().unwrap_or_default();
    let has_pattern_syntax = typed.contains(['{', '*', ':', '+']);
    let is_pattern = !path.starts_with('/')
        || path.contains("/{")
        || path.contains("/:")
        || has_pattern_syntax && routes.iter().any(|route| route.path == typed);
    let with_method =
        routes.iter().filter(|route| method.is_none_or(|method| route.method == method || route.method == ANY_METHOD));
    if is_pattern {
        let fits = with_method.filter_map(|&route| {
            if route.path == typed { Some((route, None)) } else { Some((route, Some(fit_pattern(route, path)?))) }
        });
        return Selection::of(best_scored(&fits.collect::<Vec<_>>(), method, typed));
    }
    let selection = serving(service, routes, Request { method, path });
    if !selection.routes.is_empty() {
        return selection;
    }
    let verbatim: Vec<_> = with_method.copied().filter(|route| route.path == path).collect();
    if !verbatim.is_empty() || path == "/" {
        return Selection { is_unreachable: true, ..Selection::of(verbatim) };
    }
    let other = path.strip_suffix('/').map_or_else(|| format!("{path}/"), str::to_owned);
    Selection { differs_by_slash: true, ..serving(service, routes, Request { method, path: &other }) }
}

/// Returns the routes that serve a request. Of several separate routers, the one with the most specific route is taken.
fn serving<'r>(service: &Service, routes: &[&'r Route], request: Request) -> Selection<'r> {
    let mut ways: Vec<Way> = Vec::new();
    for (index, route) in routes.iter().enumerate() {
        ways.extend(route.ways.iter().map(|hops| (hops.as_slice(), index)));
    }
    let mut served = dispatch::serving(&Timeline::new(service), &ways, request);
    served.sort_by_key(|(index, _)| *index);
    served.dedup_by_key(|(index, _)| *index);
    let mut fits: Vec<_> = served.into_iter().map(|(index, fit)| (routes[index], Some(fit))).collect();
    // A gRPC method has no router.
    let rpcs =
        routes.iter().filter(|route| route.ways.is_empty() && request.method.is_none_or(|it| it == route.method));
    fits.extend(rpcs.filter_map(|&route| Some((route, Some(fit_pattern(route, request.path)?)))));

    let best = best_scored(&fits, request.method, request.path);
    let Some(&first) = best.first() else { return Selection::default() };
    if request.method.is_none() || first.ways.is_empty() || !best.iter().all(|route| shares_router(route, first)) {
        return Selection::of(best);
    }
    let routes: Vec<_> = fits.iter().map(|(route, _)| *route).filter(|route| shares_router(route, first)).collect();
    Selection { is_undecided: routes.len() > 1, routes, ..Selection::default() }
}

/// Reports whether requests for two routes start at the same router.
fn shares_router(a: &Route, b: &Route) -> bool {
    a.ways.iter().any(|way| b.ways.iter().any(|other| way[0].router == other[0].router))
}

impl<'r> Selection<'r> {
    fn of(routes: Vec<&'r Route>) -> Self {
        // No query can choose between routes with the same method and path.
        let is_ambiguous = routes.iter().any(|route| {
            let first = routes[0];
            let has_other_handler =
                (&route.handler.id, route.handler.literal) != (&first.handler.id, first.handler.literal);
            has_other_handler && (route.method != first.method || route.path != first.path)
        });
        Self { routes, is_ambiguous, ..Self::default() }
    }
}

/// Returns `routes` sorted by the Levenshtein distance of their paths from `path`, nearest first.
pub fn by_similarity<'r>(routes: &'r [Route], path: &str) -> Vec<&'r Route> {
    let mut sorted: Vec<_> = routes.iter().collect();
    sorted.sort_by_key(|route| strsim::levenshtein(&route.path, path));
    sorted
}

/// Returns the routes that share the best score.
fn best_scored<'r>(fits: &[(&'r Route, Option<PathMatch>)], method: Option<&str>, typed: &str) -> Vec<&'r Route> {
    let score = |(route, fit): &(&Route, Option<PathMatch>)| RouteScore {
        is_verbatim: route.path == typed,
        is_sure: fit.as_ref().is_none_or(|fit| fit.is_sure),
        specificity: fit.as_ref().map(PathMatch::shape),
        names_method: method == Some(route.method.as_str()),
    };
    let best = fits.iter().map(score).max();
    fits.iter().filter(|fit| Some(score(fit)) == best).map(|(route, _)| *route).collect()
}

/// Matches a path that the user typed, whose parameters may have other names than the route's.
fn fit_pattern(route: &Route, typed: &str) -> Option<PathMatch> {
    if !typed.starts_with('/') {
        return None;
    }
    let path = pattern::with_parameters_as_unknown(typed);
    let fit = pattern::match_whole_pattern(route.framework, &route.path, &path)?;
    // A parameter that the user typed, such as `{id}`, matches only a parameter of the route, and not a literal
    // segment.
    if !fit.is_sure && path.contains(UNKNOWN_PART) && !route.path.contains(HOLE) {
        return None;
    }
    Some(fit)
}
