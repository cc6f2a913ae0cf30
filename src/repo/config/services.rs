//! The project's own wrappers of libraries, and its sanitizers. Arguments count from 0, without the receiver.

use serde::Deserialize;

use crate::model::{SinkKind, list};

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected the number of an argument, or an HTTP method")]
pub enum Method {
    Argument(u8),
    Named(String),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.routes]]")]
pub struct RouteWrapper {
    pub function: String,
    pub method: Option<Method>,
    pub path: u8,
    pub handler: u8,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.sql]]")]
pub struct SqlWrapper {
    pub function: String,
    pub query: u8,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.envs]]")]
pub struct SettingWrapper {
    pub function: String,
    pub key: u8,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[wrappers.httpcalls]]")]
pub struct RequestWrapper {
    pub function: String,
    pub method: Option<Method>,
    pub url: u8,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "tables such as [[wrappers.routes]]")]
pub struct Wrappers {
    /// The import paths of dependencies that are no blind spot, though they look like a router or run SQL.
    pub ignore: Vec<String>,
    pub routes: Vec<RouteWrapper>,
    pub sql: Vec<SqlWrapper>,
    pub envs: Vec<SettingWrapper>,
    pub httpcalls: Vec<RequestWrapper>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a sanitizer, with `function` and `for`")]
pub struct Sanitizer {
    pub function: String,
    /// None is all.
    #[serde(default, deserialize_with = "list")]
    pub r#for: Vec<SinkKind>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `sanitizers`")]
pub struct Flow {
    #[serde(default, deserialize_with = "list")]
    pub sanitizers: Vec<Sanitizer>,
}
