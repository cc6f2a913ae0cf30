//! Links the gRPC calls in a workspace's members (repositories) to the server methods that are registered under the
//! same path.
//!
//! The address that a client dials is not followed, so a method with several servers is linked to each as a possible
//! target. A path is `/package.Service/Method`, with [`HOLE`] in place of any part that is not known.

use rustc_hash::FxHashMap;

use super::WorkspaceMember;
use super::links::{Protocol, RemoteCall, ScopeLinks, UnresolvedCall, UnresolvedCode};
use super::service_facts::ServiceFacts;
use crate::model::ResolutionRule;
use crate::services::HOLE;
use crate::services::routes::GRPC_METHOD;

/// Returns a name without the differences between `ListOpen`, `listOpen` and `list_open`, which is how the generated code
/// of different languages spells one method.
pub(super) fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// Returns the [`folded`] `Service/Method` part of a path, which is known even if the protobuf package is not.
fn service_and_method(path: &str) -> String {
    folded(path.rsplit_once('.').map_or(path.trim_start_matches('/'), |(_, tail)| tail))
}

/// Adds each member's gRPC calls to `links`, as remote calls or as unresolved calls. A call in a test is dropped if no
/// member serves it.
pub fn join(members: &[(&WorkspaceMember, &ServiceFacts)], links: &mut ScopeLinks) {
    let mut served: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (server, facts) in members {
        for route in facts.routes.iter().filter(|route| route.method == GRPC_METHOD) {
            served.entry(service_and_method(&route.path)).or_default().push((server.manifest_index, route));
        }
    }
    let calls = members.iter().flat_map(|(member, facts)| facts.rpcs.iter().map(move |rpc| (*member, rpc)));
    for (member, (site, path)) in calls {
        let client = member.manifest_index;
        // In a SCIP index, a type may only be named like a stub, and a method like one of a stub's.
        let is_guess = member.scip.is_some() && (path.contains(HOLE) || site.rule == ResolutionRule::SyntaxName);
        let mut routes =
            if path == HOLE { Vec::new() } else { served.get(&service_and_method(path)).cloned().unwrap_or_default() };
        routes.retain(|(_, route)| route.path == *path || route.path.contains(HOLE) || path.contains(HOLE));
        let mut add_unresolved = |code: UnresolvedCode, reason: &str, servers| {
            let (site, call, reason) = (site.clone(), path.clone(), reason.to_owned());
            links.unresolved.push(UnresolvedCall {
                member: client,
                site,
                protocol: Protocol::Grpc,
                call,
                servers,
                code,
                reason,
            });
        };
        match &routes[..] {
            [] if site.is_test || is_guess => {}
            [] if path == HOLE => add_unresolved(UnresolvedCode::PathUnknown, "its method is not known", None),
            [] => add_unresolved(
                UnresolvedCode::ServerMissing,
                "no member of the scope registers a server for it",
                Some(Vec::new()),
            ),
            _ => {}
        }
        let has_one_handler =
            routes.iter().all(|(server, route)| (*server, &route.handler) == (routes[0].0, &routes[0].1.handler));
        for &(server, route) in &routes {
            let Some(handler) = route.handler.clone() else {
                add_unresolved(
                    UnresolvedCode::HandlerUnknown,
                    "the type of its server is not known",
                    Some(vec![server]),
                );
                continue;
            };
            let is_certain = has_one_handler && route.is_exact && route.path == *path && !path.contains(HOLE);
            let rule = if is_certain { site.rule } else { site.rule.weaker(ResolutionRule::Reference) };
            let (site, route) = (site.clone(), format!("{GRPC_METHOD} {}", route.path));
            links.remote_calls.push(RemoteCall {
                client,
                site,
                server,
                handler,
                protocol: Protocol::Grpc,
                route,
                rule,
            });
        }
    }
}
