//! The `[wrappers]` and `[flow]` sections of gosight.toml: functions, of the project or of its dependencies, that wrap
//! a library or sanitize input.
//!
//! A `function` field names a function in any way that a command accepts, such as `web.Server.Add`. A `u8` field is the
//! index of an argument, counted from 0 and without the receiver.

use serde::{Deserialize, Serialize};

use crate::model::{SinkKind, null_as_empty};

/// The HTTP method of a wrapper: the index of the argument that gives it, or a fixed name such as `GET`.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected the number of an argument, or an HTTP method")]
pub enum Method {
    Argument(u8),
    Named(String),
}

/// A function that registers an HTTP route. Without `method`, the path may start with the method, as in `GET /users`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.routes]]")]
pub struct RouteWrapper {
    pub function: String,
    pub method: Option<Method>,
    pub path: u8,
    pub handler: u8,
}

/// A function that returns a group of routes, whose prefix is its receiver's followed by the argument `path`.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.groups]]")]
pub struct GroupWrapper {
    pub function: String,
    pub path: u8,
}

/// A function that adds middleware to the router or group that is its receiver.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.middleware]]")]
pub struct MiddlewareWrapper {
    pub function: String,
}

/// A function that runs an SQL query.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.sql]]")]
pub struct SqlWrapper {
    pub function: String,
    pub query: u8,
}

/// A function that reads an environment variable.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.envs]]")]
pub struct SettingWrapper {
    pub function: String,
    pub key: u8,
}

/// A function that sends an HTTP request. Without `method`, the request is a GET.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.httpcalls]]")]
pub struct RequestWrapper {
    pub function: String,
    pub method: Option<Method>,
    pub url: u8,
}

/// A kind of message broker. Messages pass only between the users of one kind, and by its rules for wildcards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Broker {
    Nats,
    Kafka,
    Other,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TopicDirection {
    Publish,
    Subscribe,
}

/// A function that publishes or subscribes to a topic. Without `handler`, the messages of a subscription are taken to
/// arrive in the function's caller.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.topics]]")]
pub struct TopicWrapper {
    pub function: String,
    pub action: TopicDirection,
    pub broker: Broker,
    pub topic: u8,
    pub group: Option<u8>,
    pub handler: Option<u8>,
}

/// The `[wrappers]` section.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "tables such as [[wrappers.routes]]")]
pub struct Wrappers {
    /// The import paths of dependencies that look like a router, run SQL or use a queue, but should not be reported as
    /// blind spots (places that the analysis could not see into).
    pub ignore: Vec<String>,
    pub routes: Vec<RouteWrapper>,
    pub groups: Vec<GroupWrapper>,
    pub middleware: Vec<MiddlewareWrapper>,
    pub sql: Vec<SqlWrapper>,
    pub envs: Vec<SettingWrapper>,
    pub httpcalls: Vec<RequestWrapper>,
    pub topics: Vec<TopicWrapper>,
}

/// A function that makes untrusted input safe, for the taint analysis.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a sanitizer, with `function` and `for`")]
pub struct Sanitizer {
    pub function: String,
    /// The kinds of sink for which the result is safe. An empty list means every kind.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub r#for: Vec<SinkKind>,
}

/// The `[flow]` section.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `sanitizers`")]
pub struct Flow {
    #[serde(default, deserialize_with = "null_as_empty")]
    pub sanitizers: Vec<Sanitizer>,
}
