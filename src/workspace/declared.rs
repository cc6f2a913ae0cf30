//! Adds the links that the manifest declares, which no analysis can see: an outbox table, a cron job, a proxy.
//!
//! An end that names nothing makes no edge, and is reported. It is no error, since a member may be in the middle of an
//! edit.

use serde::{Deserialize, Serialize};

use super::links::{Protocol, RemoteCall, ScopeLinks};
use super::named_routes::{self, RouteName};
use super::service_facts::{MemberSite, RouteHandler, ServiceFacts};
use super::{Error, Workspace, WorkspaceMember};
use crate::graph::{Symbol, WorkingFolder, lookup};
use crate::model::{BlindSpot, BlindSpotKind, ResolutionRule};
use crate::repo::config::manifest::{LinkEnd, Manifest};

/// A declared link with an end that names no function or route, or more than one.
#[derive(Serialize, Deserialize)]
pub struct BrokenLink {
    /// The link's index in the manifest.
    link: usize,
    /// What is wrong with its ends, as sentences.
    faults: Vec<String>,
}

/// What an end names, or a sentence that says why it names nothing.
type Resolved<T> = Result<T, String>;

fn function<'m>(member: &'m WorkspaceMember, end: &LinkEnd) -> Result<Resolved<Symbol<'m>>, Error> {
    let graph = member.graph();
    let is_own_function = |symbol: &Symbol| symbol.kind.is_callable() && symbol.is_own(graph);
    let mut found = lookup::symbols(graph, WorkingFolder::ROOT, &end.name)?;
    found.retain(is_own_function);
    Ok(match &found[..] {
        [only] => Ok(only.clone()),
        [] => {
            let nearest = lookup::similar_symbols(graph, &end.name)?.into_iter().find(is_own_function);
            let hint = nearest.map(|symbol| format!("; the nearest is `{}`", symbol.id)).unwrap_or_default();
            Err(format!("`{end}` is no function of `{}`{hint}", member.id()))
        }
        _ => {
            let ids: Vec<_> = found.iter().map(|symbol| symbol.id.to_string()).collect();
            Err(format!("`{end}` may be any of {}", ids.join(", ")))
        }
    })
}

/// Returns the function that the end of a link names, or the handlers of the route that it names.
fn handlers(
    member: &WorkspaceMember,
    facts: &ServiceFacts,
    end: &LinkEnd,
) -> Result<Resolved<Vec<RouteHandler>>, Error> {
    let Some(name) = RouteName::parse(&end.name) else {
        return Ok(function(member, end)?.map(|symbol| vec![RouteHandler { id: symbol.id, literal: None }]));
    };
    let routes = name.select(&[(member.manifest_index, &facts.routes)]);
    Ok(if routes.is_empty() {
        Err(format!("`{end}` is no route of `{}`", member.id()))
    } else if named_routes::is_ambiguous(&routes) {
        let names: Vec<_> = routes.iter().map(|(_, route)| route.name()).collect();
        Err(format!("`{end}` may be any of {}", names.join(", ")))
    } else if routes.iter().any(|(_, route)| route.handler.is_none()) {
        Err(format!("the handler of `{end}` is not known"))
    } else {
        Ok(routes.iter().flat_map(|(_, route)| route.handler_chain()).collect())
    })
}

/// Adds the declared links between `members` to `links`, as remote calls or as broken links.
pub fn join(
    manifest: &Manifest,
    members: &[(&WorkspaceMember, &ServiceFacts)],
    links: &mut ScopeLinks,
) -> Result<(), Error> {
    let member_of = |end: &LinkEnd| members.iter().find(|(member, _)| member.id() == end.repository);
    for (index, link) in manifest.links.iter().enumerate() {
        let Some(((client, _), (server, facts))) = member_of(&link.from).zip(member_of(&link.to)) else { continue };
        let (caller, handlers) = match (function(client, &link.from)?, handlers(server, facts, &link.to)?) {
            (Ok(caller), Ok(handlers)) => (caller, handlers),
            (caller, handlers) => {
                let faults = caller.err().into_iter().chain(handlers.err()).collect();
                links.broken_links.push(BrokenLink { link: index, faults });
                continue;
            }
        };
        let Some((file, decl)) = caller.file.zip(caller.decl) else { continue };
        let site = MemberSite::new(client.graph(), file, decl.pos, ResolutionRule::Static)?;
        links.remote_calls.extend(handlers.into_iter().map(|handler| RemoteCall {
            client: client.manifest_index,
            site: site.clone(),
            server: server.manifest_index,
            handler,
            protocol: Protocol::Declared,
            route: link.reason.clone(),
            rule: ResolutionRule::Static,
        }));
    }
    Ok(())
}

impl Workspace {
    /// Returns a blind spot in the manifest for each broken link. `links` must be those of the present manifest.
    pub fn broken_link_spots(&self, links: &ScopeLinks) -> Vec<BlindSpot> {
        let spot = |broken: &BrokenLink| BlindSpot {
            kind: BlindSpotKind::UnresolvedCall,
            file: self.manifest_name.clone(),
            line: self.manifest.links[broken.link].line,
            message: format!("declares a link that is no edge: {}", broken.faults.join(", and ")),
        };
        links.broken_links.iter().map(spot).collect()
    }
}
