//! Collects what one workspace member (a repository) serves, requests and writes: its routes, HTTP and gRPC calls,
//! topics and SQL writes.
//!
//! None of this depends on another member, so it is cached per member.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::WorkspaceMember;
use crate::dataflow::Occurrence;
use crate::graph::{Symbol, WorkingFolder, lookup};
use crate::model::{BlindSpot, BlindSpotKind, DeclKind, FileId, Pos, ResolutionRule, SymbolId};
use crate::repo::config::Broker;
use crate::services::sql::{self, Access};
use crate::services::topics::{self, TopicAction, TopicUse};
use crate::services::{HoleLabels, Service, mask_credentials, requests, routes, rpcs};
use crate::store::{Graph, Result};

/// A position in one member's code, in a form that can be stored apart from the member's graph.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct MemberSite {
    pub file: String,
    pub pos: Pos,
    /// The enclosing declaration.
    pub enclosing: SymbolId,
    pub is_test: bool,
    /// How certain the fact at this position is.
    pub rule: ResolutionRule,
}

/// A function that serves a route, or gets messages.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RouteHandler {
    pub id: SymbolId,
    /// If the handler is a function literal inside the declaration `id`, the literal's file and position. For a
    /// function that takes messages from a subscription, the place where it takes them.
    pub literal: Option<(String, Pos)>,
}

/// An HTTP route or a gRPC method that a member serves.
#[derive(Clone, Serialize, Deserialize)]
pub struct ServedRoute {
    /// Where the route is registered.
    pub site: MemberSite,
    pub method: String,
    pub path: String,
    /// The router library, such as `net/http`, which determines the syntax of `path`.
    pub framework: String,
    /// `None` if the handler is not known.
    pub handler: Option<RouteHandler>,
    pub middleware: Vec<SymbolId>,
    /// Whether the type checker proved the route's registration.
    pub is_exact: bool,
    /// Whether the route may also be served under a prefix that is not known.
    pub has_open_prefix: bool,
}

/// An HTTP request that a member makes.
#[derive(Clone, Serialize, Deserialize)]
pub struct HttpRequest {
    pub site: MemberSite,
    pub method: String,
    /// The URL, with a placeholder for each part that is not constant. A placeholder has the value's name, if known.
    pub url: String,
    /// The call of the HTTP library, followed by the calls of the wrapper functions that supply this URL and method,
    /// from the innermost wrapper to the outermost.
    pub chain: Vec<MemberSite>,
}

/// A place in a member that publishes or subscribes to a topic.
#[derive(Clone, Serialize, Deserialize)]
pub struct MemberTopic {
    pub site: MemberSite,
    pub broker: Broker,
    pub action: TopicAction,
    pub topic: String,
    /// For a publisher, the call of the library, followed by the calls of the wrapper functions that supply this topic.
    pub chain: Vec<MemberSite>,
    /// For a subscriber, the functions that get its messages, each with how certain that is.
    pub handlers: Vec<(RouteHandler, ResolutionRule)>,
    /// Whether code that is not among `handlers` may get a subscriber's messages.
    pub has_unknown_handler: bool,
}

/// A SQL statement that changes a database.
#[derive(Clone, Serialize, Deserialize)]
pub struct SqlWrite {
    pub site: MemberSite,
    /// The statement's kind, such as `INSERT`.
    pub verb: String,
    /// The tables that the statement changes, without those that it only reads.
    pub tables: Vec<String>,
    /// The statement's text, with credentials masked.
    pub query: String,
}

/// The routes, requests, topics and SQL writes of one member.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ServiceFacts {
    /// The routes that are registered outside tests.
    pub routes: Vec<ServedRoute>,
    pub requests: Vec<HttpRequest>,
    /// The gRPC calls, each with the path of its method.
    pub rpcs: Vec<(MemberSite, String)>,
    /// The name and value of each `base` in the manifest's `http_clients` that is a Go constant. The compiler folds a
    /// constant into the URLs that use it, so such a URL can only be matched by value.
    pub constant_bases: Vec<(String, String)>,
    pub topics: Vec<MemberTopic>,
    pub writes: Vec<SqlWrite>,
    /// The places that were not analysed and may hold more routes, requests or topics.
    pub blind_spots: Vec<BlindSpot>,
}

impl MemberSite {
    pub fn new(graph: &Graph, file: FileId, pos: Pos, rule: ResolutionRule) -> Result<Self> {
        let (enclosing, file) = (Symbol::enclosing(graph, file, pos)?.id, graph.file(file));
        Ok(Self { file: file.path.clone(), pos, enclosing, is_test: file.test, rule })
    }
}

impl ServedRoute {
    fn new(graph: &Graph, route: routes::Route) -> Result<Self> {
        let literal = route.handler.literal.map(|(file, pos)| (graph.file(file).path.clone(), pos));
        Ok(Self {
            site: MemberSite::new(graph, route.place.file, route.place.pos, route.place.rule)?,
            method: route.method,
            path: route.path,
            framework: route.framework.to_owned(),
            handler: route.handler.id.map(|id| RouteHandler { id, literal }),
            middleware: route.handler.middleware.into_iter().filter(|id| id.is_qualified()).collect(),
            is_exact: route.place.rule.is_exact(),
            has_open_prefix: route.has_open_prefix,
        })
    }

    /// Returns the method and the path, as in `GET /items`.
    pub fn name(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    /// Returns the functions that serve the route: its handler, and then its middleware.
    pub fn handler_chain(&self) -> impl Iterator<Item = RouteHandler> {
        let middleware = self.middleware.iter().map(|id| RouteHandler { id: id.clone(), literal: None });
        self.handler.iter().cloned().chain(middleware)
    }
}

impl MemberTopic {
    fn new(graph: &Graph, usage: TopicUse) -> Result<Self> {
        let site = |place: Occurrence| MemberSite::new(graph, place.file, place.pos, place.rule);
        let has_unknown_handler = usage.handlers.is_incomplete();
        let handlers = usage.handlers.known.into_iter().map(|handler| {
            let literal = handler.position.map(|(file, pos)| (graph.file(file).path.clone(), pos));
            (RouteHandler { id: handler.id, literal }, handler.rule)
        });
        Ok(Self {
            site: site(usage.place)?,
            broker: usage.broker,
            action: usage.action,
            topic: usage.topic,
            chain: usage.chain.into_iter().map(site).collect::<Result<_>>()?,
            handlers: handlers.collect(),
            has_unknown_handler,
        })
    }
}

/// Returns the name and value of each non-empty string constant that one of `bases` names.
fn constant_bases(graph: &Graph, bases: &[&str]) -> Result<Vec<(String, String)>> {
    let mut found = Vec::new();
    for &base in bases {
        let named = lookup::symbols(graph, WorkingFolder::ROOT, base)?
            .into_iter()
            .filter(|symbol| symbol.kind == DeclKind::Constant);
        let values = named.filter_map(|symbol| symbol.decl?.signature.split(['"', '`']).nth(1));
        found.extend(values.filter(|value| !value.is_empty()).map(|value| (base.to_owned(), value.to_owned())));
    }
    Ok(found)
}

impl ServiceFacts {
    pub fn of(member: &WorkspaceMember, service: &Service) -> Result<Self> {
        let (graph, texts) = (service.graph, RefCell::new(FxHashMap::default()));
        let text_before = |file: FileId, pos: Pos| {
            let mut texts = texts.borrow_mut();
            let text = texts
                .entry(file)
                .or_insert_with(|| member.project.index.root.read(&graph.file(file).path).unwrap_or_default());
            let line = text.split(|&byte| byte == b'\n').nth((pos.line as usize).saturating_sub(1)).unwrap_or_default();
            String::from_utf8_lossy(line.get(..(pos.column as usize).saturating_sub(1)).unwrap_or_default())
                .into_owned()
        };
        let bases: Vec<_> = member.repository.http_clients.iter().map(|client| client.base.trim()).collect();
        let site = |place: Occurrence| MemberSite::new(graph, place.file, place.pos, place.rule);
        let request = |request: requests::OutboundRequest| {
            let chain = request.chain.into_iter().map(site).collect::<Result<_>>()?;
            Ok(HttpRequest { site: site(request.place)?, method: request.method, url: request.url, chain })
        };
        let write = |sql::SqlStatement { place, effect, text, .. }| {
            let tables = effect.tables.into_iter().filter(|(_, access)| *access != Access::Read);
            let tables = tables.map(|(name, _)| name).collect();
            Ok(SqlWrite { site: site(place)?, verb: effect.verb, tables, query: mask_credentials(&text) })
        };
        let served = routes::all(service).into_iter().filter(|route| !graph.file(route.place.file).test);
        let statements = sql::all(service).into_iter();
        let writes =
            statements.filter(|statement| statement.effect.access.is_some_and(|access| access != Access::Read));
        let requests =
            requests::with_call_chains(service, Some(HoleLabels { bases: &bases, source_before: &text_before }));
        let rpcs = rpcs::all(service);
        let topics = topics::with_call_chains(service);
        let mut blind_spots = service.blind_spots(|role| {
            routes::is_registration(role) || requests::makes_request(role) || topics::uses_topic(role)
        });
        blind_spots.retain(|spot| spot.kind != BlindSpotKind::DegradedPackage);
        Ok(Self {
            routes: served.map(|route| ServedRoute::new(graph, route)).collect::<Result<_>>()?,
            requests: requests.into_iter().map(request).collect::<Result<_>>()?,
            rpcs: rpcs.into_iter().map(|rpc| Ok((site(rpc.place)?, rpc.path))).collect::<Result<_>>()?,
            constant_bases: constant_bases(graph, &bases)?,
            topics: topics.into_iter().map(|usage| MemberTopic::new(graph, usage)).collect::<Result<_>>()?,
            writes: writes.map(write).collect::<Result<_>>()?,
            blind_spots,
        })
    }

    /// Returns the ids of the handlers and middleware of all routes.
    pub fn handlers(&self) -> impl Iterator<Item = &SymbolId> {
        self.routes.iter().flat_map(|route| route.handler.iter().map(|handler| &handler.id).chain(&route.middleware))
    }
}
