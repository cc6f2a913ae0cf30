//! The fields that describe an edge in the rows of `workspace path`, `impact` and `query`.

use serde::Serialize;

use crate::model::json_name;
use crate::workspace::{Protocol, RemoteCall};

/// How one symbol reaches another.
#[derive(Default, Serialize)]
pub struct EdgeFields {
    /// `None` in the first row of a chain.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edge: Option<Protocol>,
    /// The route of an HTTP or gRPC edge, or the route at which a chain starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// The published topic, for an edge through a queue.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// The manifest's reason for a declared link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl EdgeFields {
    /// Returns the fields of a link between members, or those of a Go call for `None`.
    pub fn new(remote: Option<&RemoteCall>) -> Self {
        let protocol = remote.map_or(Protocol::Go, |remote| remote.protocol);
        let mut fields = Self { edge: Some(protocol), ..Self::default() };
        let text = remote.map(|remote| remote.route.clone()).filter(|text| !text.is_empty());
        match protocol {
            Protocol::Go | Protocol::Http | Protocol::Grpc => fields.route = text,
            Protocol::Nats | Protocol::Kafka | Protocol::Queue => fields.topic = text,
            Protocol::Declared => fields.reason = text,
        }
        fields
    }

    /// Returns what the text shows of the edge, or `None` for a Go call.
    pub fn remark(&self) -> Option<String> {
        match (self.edge, &self.topic, &self.reason) {
            (Some(Protocol::Declared), _, Some(reason)) => Some(format!("declared: {reason}")),
            (Some(Protocol::Declared), ..) => Some("declared".to_owned()),
            (Some(protocol), Some(topic), _) => Some(format!("{} {topic}", json_name(&protocol))),
            _ => self.route.clone(),
        }
    }
}
