//! The links (imports, calls, requests and messages) between the members (repositories) of a workspace, as plain data
//! that can be stored.
//!
//! A member is identified by its index in the manifest. The command line and JSON call the stored links the "overlay".

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::PinnedVersion;
use super::declared::BrokenLink;
use super::service_facts::{MemberSite, MemberTopic, RouteHandler, ServedRoute, SqlWrite};
use crate::model::{BlindSpot, Digest, PackageId, ResolutionRule, SymbolId};

/// The links of every scope (a named subset of the members), by the scope's id.
#[derive(Default, Serialize, Deserialize)]
pub struct WorkspaceLinks(pub BTreeMap<String, ScopeLinks>);

/// The links between the members of one scope.
#[derive(Default, Serialize, Deserialize)]
pub struct ScopeLinks {
    /// The value of [`inputs_digest`](super::Workspace::inputs_digest) when the links were computed.
    pub inputs: Digest,
    /// The Go dependencies between members, grouped by the importing member.
    pub imports: Vec<MemberImport>,
    /// The interface calls that may reach another member.
    pub dispatches: Vec<MemberDispatch>,
    /// The HTTP and gRPC requests that were matched with a route, the messages that were matched with a
    /// subscription, and the declared links.
    pub remote_calls: Vec<RemoteCall>,
    /// The calls, references and requests whose targets were not found.
    pub unresolved: Vec<UnresolvedCall>,
    pub broken_links: Vec<BrokenLink>,
    /// The requirements on a member's module at a version other than the one checked out.
    pub pins: Vec<PinnedVersion>,
    /// The routes of each member.
    pub routes: BTreeMap<usize, Vec<ServedRoute>>,
    /// The publishers and subscribers, each with its member.
    pub topics: Vec<(usize, MemberTopic)>,
    /// The handlers and middleware of all routes, each with its member. An unresolved request may reach any of them.
    pub handlers: BTreeSet<(usize, SymbolId)>,
    /// The SQL statements that change a database, each with its member.
    pub writes: Vec<(usize, SqlWrite)>,
    /// The places that were not analysed and may hold more routes, requests or topics, each with its member.
    pub blind_spots: Vec<(usize, BlindSpot)>,
}

/// The Go code that the member `importer` imports from the member `owner`.
#[derive(Default, Serialize, Deserialize)]
pub struct MemberImport {
    pub importer: usize,
    pub owner: usize,
    pub packages: BTreeSet<PackageId>,
    /// The symbols that `importer` refers to. The value is true if `importer` compiles the same declaration as `owner`
    /// has checked out, and false if it may compile a different version.
    pub symbols: BTreeMap<SymbolId, bool>,
}

/// The methods in other members that one member's calls of an interface method may reach.
#[derive(Serialize, Deserialize)]
pub struct MemberDispatch {
    /// The member that makes the calls.
    pub member: usize,
    /// A hash of the method set of the receiver's interface type.
    pub interface_hash: u64,
    /// The interface method that is called.
    pub method: SymbolId,
    /// The concrete methods, each with its member.
    pub targets: BTreeSet<(usize, SymbolId)>,
}

/// How one member calls another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    Go,
    Http,
    Grpc,
    Nats,
    Kafka,
    /// A message through another broker, which only declared wrappers use.
    Queue,
    /// A link that the manifest declares.
    Declared,
}

impl Protocol {
    pub fn is_queue(self) -> bool {
        matches!(self, Self::Nats | Self::Kafka | Self::Queue)
    }
}

/// A request or a message from the member `client`, and a handler in the member `server` that may serve it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RemoteCall {
    pub client: usize,
    pub site: MemberSite,
    pub server: usize,
    pub handler: RouteHandler,
    pub protocol: Protocol,
    /// The route's method and path, the published topic, or the reason of a declared link.
    pub route: String,
    /// How certain the link is.
    pub rule: ResolutionRule,
}

/// A call, reference or request that could not be linked to a target.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct UnresolvedCall {
    /// The member that makes the call.
    pub member: usize,
    pub site: MemberSite,
    pub protocol: Protocol,
    /// Why there is no link, as a sentence for the user.
    pub reason: String,
    /// The target as the caller names it: a symbol id, a gRPC path, an HTTP method and URL, or an action and its topic.
    pub call: String,
    /// The members that the call may be meant for. `None` means any member.
    pub servers: Option<Vec<usize>>,
    pub code: UnresolvedCode,
}

/// Why a call could not be linked to a target. It is stored as its text, so the variants' order is not part of the
/// format. They are in alphabetical order, so that codes sort as their texts do.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "&'static str", try_from = "String")]
pub enum UnresolvedCode {
    /// The URL does not start with a known host, nor with the base of a configured HTTP client.
    BaseUnknown,
    /// The route or the subscription exists, but its handler is not known.
    HandlerUnknown,
    /// No service in the scope has the URL's host.
    HostUnknown,
    /// The service has a route for the path, but not for the HTTP method.
    MethodMissing,
    /// The path of the request is not known.
    PathUnknown,
    /// No member publishes to the topic of a subscription.
    PublisherMissing,
    /// The service has no route for the path.
    RouteMissing,
    /// No member registers a gRPC server for the method.
    ServerMissing,
    /// The HTTP client is configured for a service outside the scope.
    ServiceOutOfScope,
    /// No member subscribes to a published topic.
    SubscriberMissing,
    /// Nothing is known of the topic of a subscription.
    SubscriptionUnknown,
    /// The member that owns the package does not declare the symbol.
    SymbolMissing,
    /// Nothing is known of a published topic.
    TopicUnknown,
}

impl UnresolvedCode {
    const ALL: [Self; 13] = [
        Self::BaseUnknown,
        Self::HandlerUnknown,
        Self::HostUnknown,
        Self::MethodMissing,
        Self::PathUnknown,
        Self::PublisherMissing,
        Self::RouteMissing,
        Self::ServerMissing,
        Self::ServiceOutOfScope,
        Self::SubscriberMissing,
        Self::SubscriptionUnknown,
        Self::SymbolMissing,
        Self::TopicUnknown,
    ];

    /// Returns the code as it is stored, and as it appears in JSON. A new code must be added to [`Self::ALL`] too.
    fn as_str(self) -> &'static str {
        match self {
            Self::BaseUnknown => "base_unknown",
            Self::HandlerUnknown => "handler_unknown",
            Self::HostUnknown => "host_unknown",
            Self::MethodMissing => "method_missing",
            Self::PathUnknown => "path_unknown",
            Self::PublisherMissing => "publisher_missing",
            Self::RouteMissing => "route_missing",
            Self::ServerMissing => "server_missing",
            Self::ServiceOutOfScope => "service_out_of_scope",
            Self::SubscriberMissing => "subscriber_missing",
            Self::SubscriptionUnknown => "subscription_unknown",
            Self::SymbolMissing => "symbol_missing",
            Self::TopicUnknown => "topic_unknown",
        }
    }
}

impl From<UnresolvedCode> for &'static str {
    fn from(code: UnresolvedCode) -> Self {
        code.as_str()
    }
}

impl TryFrom<String> for UnresolvedCode {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::ALL.into_iter().find(|code| code.as_str() == text).ok_or("unknown code of an unresolved call")
    }
}

impl ScopeLinks {
    /// Returns the pairs of members `(from, to)` that have a link. A pair may repeat.
    pub fn dependencies(&self) -> impl Iterator<Item = (usize, usize)> {
        let imports = self.imports.iter().map(|import| (import.importer, import.owner));
        let dynamic =
            self.dispatches.iter().flat_map(|call| call.targets.iter().map(|(owner, _)| (call.member, *owner)));
        let remote = self.remote_calls.iter().map(|request| (request.client, request.server));
        imports.chain(dynamic).chain(remote)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::codec;

    #[test]
    fn unresolved_codes_are_stored_and_sorted_as_their_texts() {
        for code in UnresolvedCode::ALL {
            assert_eq!(codec::encode(&code), codec::encode(&code.as_str()));
            assert_eq!(serde_json::json!(code), code.as_str());
            assert!(codec::unpack(&codec::pack(&code.as_str()).0) == Some(code));
        }
        assert!(UnresolvedCode::ALL.is_sorted() && UnresolvedCode::ALL.map(UnresolvedCode::as_str).is_sorted());
    }
}
