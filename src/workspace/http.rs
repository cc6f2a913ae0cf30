//! Links the HTTP requests in a workspace's members (repositories) to the routes that serve them.
//!
//! A request's host, or the base of a configured client, selects a service of the manifest. Its method and path then
//! select among the routes of the member that owns the service, the most specific first as in a router. A URL may have
//! holes, which are parts that are not constant. A match that depends on a hole is only a possible link.

use std::collections::{BTreeMap, BTreeSet};

use super::deciding_calls::deciding_calls;
use super::links::{Protocol, RemoteCall, ScopeLinks, UnresolvedCall, UnresolvedCode};
use super::service_facts::{HttpRequest, ServedRoute, ServiceFacts};
use super::{Error, WorkspaceMember};
use crate::model::ResolutionRule;
use crate::repo::config::manifest::{Manifest, RepositoryScope, authority};
use crate::services::routes::pattern::{self, PathMatch, UNKNOWN_PART};
use crate::services::routes::{ANY_METHOD, GRPC_METHOD};
use crate::services::{HOLE, LABEL_END, LABEL_START};

/// The member that owns each service and each host in a scope (a named subset of the members). A member is its index in
/// the manifest.
pub struct HostOwners<'a> {
    /// The scope's id.
    scope: &'a str,
    /// For each service's id, its member.
    services: BTreeMap<&'a str, usize>,
    /// For each host, its member and the id of its service.
    authorities: BTreeMap<String, (usize, &'a str)>,
}

impl<'a> HostOwners<'a> {
    /// Collects the services and hosts of a scope. It fails if two members claim the same service or host.
    pub fn new(manifest: &'a Manifest, scope: &'a RepositoryScope) -> Result<Self, Error> {
        let mut hosts = Self { scope: &scope.id, services: BTreeMap::new(), authorities: BTreeMap::new() };
        for member in manifest.members_of(scope) {
            let name = |member: usize| manifest.repositories[member].id.clone();
            let two_owners =
                |what, first| Error::TwoOwners { scope: scope.id.clone(), what, owners: (name(first), name(member)) };
            for service in &manifest.repositories[member].services {
                for host in service.http.authorities.iter().map(|written| authority(written)) {
                    let (first, _) = *hosts.authorities.entry(host.clone()).or_insert((member, &service.id));
                    if first != member {
                        return Err(two_owners(format!("host {host}"), first));
                    }
                }
                let first = *hosts.services.entry(&service.id).or_insert(member);
                if first != member {
                    return Err(two_owners(format!("service `{}`", service.id), first));
                }
            }
        }
        Ok(hosts)
    }
}

/// Why a request cannot be linked to a route.
struct Unmatched {
    code: UnresolvedCode,
    reason: String,
    /// The members that the request may be meant for. `None` means any member.
    servers: Option<Vec<usize>>,
}

/// A route that may serve a request.
struct RouteMatch<'r> {
    route: &'r ServedRoute,
    /// Whether this route definitely serves the request.
    is_certain: bool,
}

/// The member that serves a request, and its routes that may match.
struct RequestTarget<'r> {
    server: usize,
    routes: Vec<RouteMatch<'r>>,
}

/// The routes and requests of each member, by its index in the manifest.
type FactsByMember<'s> = BTreeMap<usize, &'s ServiceFacts>;

/// Where a request goes.
struct ServiceAddress<'a> {
    server: usize,
    service: &'a str,
    path: String,
}

/// Formats a URL for the user, with each named hole as `{name}`.
fn display_url(url: &str) -> String {
    url.replace(LABEL_START, "{").replace(LABEL_END, "}")
}

/// Returns a URL with each hole replaced by [`UNKNOWN_PART`], and without its query and fragment.
fn with_gaps(url: &str) -> String {
    let url = url.replace(HOLE, &UNKNOWN_PART.to_string());
    let mut parts = url.split(LABEL_START);
    let mut gapped = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        gapped.push(UNKNOWN_PART);
        if let Some((_name, rest)) = part.split_once(LABEL_END) {
            gapped.push_str(rest);
        }
    }
    gapped.split(['?', '#']).next().unwrap_or_default().to_owned()
}

/// Returns the service and path that a URL requests, by the client's `http_clients` entries or else by the URL's host.
fn resolve_address<'a>(
    hosts: &HostOwners<'a>,
    client: &'a WorkspaceMember,
    all_facts: &FactsByMember,
    url: &str,
) -> Result<ServiceAddress<'a>, Unmatched> {
    let facts = all_facts[&client.manifest_index];
    let (scheme, without_scheme) =
        url.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).unwrap_or(("", url));
    // Returns the rest of the URL if it starts with `base`, either as a named hole or by value.
    let rest_after = |base: &str| {
        let named =
            without_scheme.strip_prefix(LABEL_START).and_then(|rest| rest.strip_prefix(base)?.strip_prefix(LABEL_END));
        let values = facts.constant_bases.iter().filter(|(name, _)| name == base).map(|(_, value)| value.as_str());
        let mut starts = values.chain([base]).filter(|start| start.contains("://"));
        let whole = starts.find_map(|start| url.strip_prefix(start.trim_end_matches('/')));
        named.or(whole.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])))
    };
    let clients =
        client.repository.http_clients.iter().filter_map(|entry| Some((entry, rest_after(entry.base.trim())?)));
    if let Some((client, rest)) = clients.min_by_key(|(_, rest)| rest.len()) {
        let service = client.authority_id.as_str();
        let outside = || Unmatched {
            code: UnresolvedCode::ServiceOutOfScope,
            reason: format!("`{service}` is not in the scope `{}`", hosts.scope),
            servers: Some(Vec::new()),
        };
        let server = *hosts.services.get(service).ok_or_else(outside)?;
        // If the base is only a host, a port may follow it.
        let rest = with_gaps(rest);
        let rest = if rest.starts_with(':') { rest.split_once('/').map_or("", |(_, path)| path) } else { &rest };
        return Ok(ServiceAddress { server, service, path: format!("/{}/{rest}", client.path_prefix) });
    }
    let gapped = with_gaps(without_scheme);
    let (host, path) = gapped.split_once('/').unwrap_or((&gapped, ""));
    if scheme.is_empty() || host.contains(UNKNOWN_PART) {
        let name = without_scheme.strip_prefix(LABEL_START).and_then(|rest| rest.split(LABEL_END).next());
        let reason = name.map(|name| format!("no entry of http_clients has the base `{name}`"));
        let reason = reason.unwrap_or("its host is not known".to_owned());
        return Err(Unmatched { code: UnresolvedCode::BaseUnknown, reason, servers: None });
    }
    let (host, path) = (authority(host), format!("/{path}"));
    let Some(&(server, service)) = hosts.authorities.get(&host) else {
        // The manifest may simply lack the host, so any member with a matching route could be the server.
        let has_path = |facts: &ServiceFacts| facts.routes.iter().any(|route| match_path(route, &path).is_some());
        let servers = all_facts.iter().filter(|(_, facts)| has_path(facts)).map(|(&member, _)| member).collect();
        let reason = format!("no service in the scope has the host {host}");
        return Err(Unmatched { code: UnresolvedCode::HostUnknown, reason, servers: Some(servers) });
    };
    Ok(ServiceAddress { server, service, path })
}

/// Whether a route accepts a request's HTTP method.
#[derive(PartialEq, Eq)]
enum MethodMatch {
    No,
    /// The method of the request or of the route is not known.
    Possible,
    Certain,
}

fn match_method(route: &ServedRoute, method: &str) -> MethodMatch {
    // In net/http, a GET pattern also matches HEAD.
    let is_implied = method == "HEAD" && route.method == "GET" && route.framework == "net/http";
    if route.method == ANY_METHOD || route.method == method && method != HOLE || is_implied {
        MethodMatch::Certain
    } else if method == HOLE || route.method == HOLE {
        MethodMatch::Possible
    } else {
        MethodMatch::No
    }
}

fn match_path(route: &ServedRoute, path: &str) -> Option<PathMatch> {
    pattern::match_below_prefix(&route.framework, &route.path, route.has_open_prefix, path)
}

/// Returns the routes that may serve a request, the most specific first.
fn match_routes<'r>(
    routes: &'r [ServedRoute],
    method: &str,
    address: &ServiceAddress,
) -> Result<Vec<RouteMatch<'r>>, Unmatched> {
    let ServiceAddress { server, service, path } = address;
    let unmatched = |code, reason| Err(Unmatched { code, reason, servers: Some(vec![*server]) });
    if path.contains(UNKNOWN_PART) && path.chars().all(|c| c == UNKNOWN_PART || c == '/') {
        return unmatched(UnresolvedCode::PathUnknown, format!("it goes to `{service}`, by a path that is not known"));
    }
    let http_routes = routes.iter().filter(|route| route.method != GRPC_METHOD);
    let on_path: Vec<_> = http_routes.filter_map(|route| Some((route, match_path(route, path)?))).collect();
    if on_path.is_empty() {
        return unmatched(UnresolvedCode::RouteMissing, format!("`{service}` has no route for its path"));
    }
    let mut ranked = Vec::new();
    for (route, fit) in on_path {
        let method_match = match_method(route, method);
        if method_match != MethodMatch::No {
            let rank = (fit.specificity(), route.method == method);
            ranked.push((rank, RouteMatch { route, is_certain: method_match == MethodMatch::Certain && fit.is_sure }));
        }
    }
    if ranked.is_empty() {
        return unmatched(UnresolvedCode::MethodMissing, format!("`{service}` has its path, but not for {method}"));
    }
    ranked.sort_by(|(a, _), (b, _)| b.cmp(a));
    // A route that certainly matches hides the less specific routes.
    if let Some((best_rank, _)) = ranked.iter().find(|(_, candidate)| candidate.is_certain) {
        let visible = ranked.partition_point(|(rank, _)| rank >= best_rank);
        ranked.truncate(visible);
    }

    let mut matches: Vec<_> = ranked.into_iter().map(|(_, candidate)| candidate).collect();
    let mut certain_handlers = matches.iter().filter(|found| found.is_certain).map(|found| &found.route.handler);
    let best_handler = certain_handlers.next();
    let is_tied = certain_handlers.any(|handler| Some(handler) != best_handler);
    for found in &mut matches {
        found.is_certain &= !is_tied && found.route.is_exact;
    }
    Ok(matches)
}

/// Returns the routes that may serve a request whose path a user has typed, with or without parameters such as `{id}`.
pub fn routes_serving<'r>(routes: &'r [ServedRoute], method: &str, path: &str) -> Vec<&'r ServedRoute> {
    let path = pattern::with_parameters_as_unknown(path.split('?').next().unwrap_or_default());
    let mut matches =
        match_routes(routes, method, &ServiceAddress { server: 0, service: "", path }).unwrap_or_default();
    if matches.iter().any(|found| found.is_certain) {
        matches.retain(|found| found.is_certain);
    }
    matches.into_iter().map(|found| found.route).collect()
}

/// Returns what identifies the routes that a request goes to, or `None` if it goes to none.
fn destination(target: &Result<RequestTarget, Unmatched>) -> Option<Vec<*const ServedRoute>> {
    Some(target.as_ref().ok()?.routes.iter().map(|found| std::ptr::from_ref(found.route)).collect())
}

/// Adds each member's HTTP requests to `links`, as remote calls or as unresolved calls. A request in a test is dropped
/// if its host is not known or belongs to no service.
pub fn join(hosts: &HostOwners, members: &[(&WorkspaceMember, &ServiceFacts)], links: &mut ScopeLinks) {
    let all_facts: FactsByMember = members.iter().map(|(member, facts)| (member.manifest_index, *facts)).collect();
    let mut remotes = BTreeSet::new();
    for &(client, facts) in members {
        let resolve = |HttpRequest { method, url, .. }: &HttpRequest| {
            let address = resolve_address(hosts, client, &all_facts, url)?;
            let routes = match_routes(&all_facts[&address.server].routes, method, &address)?;
            Ok(RequestTarget { server: address.server, routes })
        };
        let targets: Vec<_> = facts.requests.iter().map(resolve).collect();
        let chains = facts.requests.iter().map(|request| &request.chain[..]);
        let deciding = deciding_calls(&chains.zip(targets.iter().map(destination)).collect::<Vec<_>>());
        for ((request, target), deciding_call) in facts.requests.iter().zip(targets).zip(deciding) {
            let HttpRequest { site, method, url, chain } = request;
            let mut add_unresolved = |Unmatched { code, reason, servers }| {
                // Most tests send their requests to a server that they start themselves.
                if site.is_test && matches!(code, UnresolvedCode::BaseUnknown | UnresolvedCode::HostUnknown) {
                    return;
                }
                links.unresolved.push(UnresolvedCall {
                    member: client.manifest_index,
                    site: site.clone(),
                    protocol: Protocol::Http,
                    call: format!("{method} {}", display_url(url)),
                    servers,
                    code,
                    reason,
                });
            };
            let RequestTarget { server, routes } = match target {
                Ok(target) => target,
                Err(unmatched) => {
                    add_unresolved(unmatched);
                    continue;
                }
            };
            for RouteMatch { route, is_certain } in routes {
                let name = route.name();
                if route.handler.is_none() {
                    let reason = format!("the handler of {name} is not known");
                    add_unresolved(Unmatched {
                        code: UnresolvedCode::HandlerUnknown,
                        reason,
                        servers: Some(vec![server]),
                    });
                }
                for (index, call) in chain.iter().enumerate().take(deciding_call + 1) {
                    let rule = if is_certain && index == deciding_call {
                        site.rule
                    } else {
                        site.rule.weaker(ResolutionRule::Reference)
                    };
                    remotes.extend(route.handler_chain().map(|handler| RemoteCall {
                        client: client.manifest_index,
                        site: call.clone(),
                        server,
                        handler,
                        protocol: Protocol::Http,
                        route: name.clone(),
                        rule,
                    }));
                }
            }
        }
    }
    links.remote_calls.extend(remotes);
}
