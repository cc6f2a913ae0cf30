//! The sections of gosight.toml that analyses read.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `layers`")]
pub struct Boundaries {
    /// Every layer may import any package of another repository.
    #[serde(default)]
    pub any_dependency: bool,
    #[serde(default, deserialize_with = "list")]
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a layer, with `name`, `packages` and `may_import`")]
pub struct Layer {
    pub name: String,
    pub packages: Vec<String>,
    #[serde(default, deserialize_with = "list")]
    pub may_import: Vec<String>,
    #[serde(default)]
    pub tests_may_import: Vec<String>,
}

/// Go programs write an empty list as null.
pub fn list<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Vec<T>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SinkKind {
    SqlQuery,
    ProcessExecution,
    Filesystem,
    OutboundHttp,
}

impl SinkKind {
    pub const ALL: [Self; 4] = [Self::SqlQuery, Self::ProcessExecution, Self::Filesystem, Self::OutboundHttp];
}
