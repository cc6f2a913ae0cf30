//! The `[[routes]]` entries of gosight.toml. Each demands that the HTTP routes under a prefix pass through a function.

use serde::Deserialize;
use toml::Spanned;

use super::{ConfigError, ConfigFile};
use crate::model::FindingLevel;

/// An entry as it is written in the file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[routes]], with `prefix` and `through`")]
pub(super) struct RawRouteRule {
    name: Option<String>,
    message: Option<String>,
    level: Option<FindingLevel>,
    prefix: String,
    through: Option<String>,
    #[serde(default)]
    through_one_of: Vec<String>,
}

/// A validated entry, with its defaults filled in.
pub struct RouteRule {
    /// The configured name, or else the prefix.
    pub name: String,
    /// The reason for the rule, shown when it is violated.
    pub message: Option<String>,
    /// The severity of a violation. `None` means the level of `routes` in the `[check]` section.
    pub level: Option<FindingLevel>,
    /// The entry's line in gosight.toml.
    pub line: u32,
    pub prefix: String,
    /// The names of the functions of which a route must pass through at least one.
    pub functions: Vec<String>,
}

pub(super) fn resolve(file: &ConfigFile, raw: &Spanned<RawRouteRule>) -> Result<RouteRule, ConfigError> {
    let line = file.line_at(raw.span().start);
    let RawRouteRule { name, message, level, prefix, through, through_one_of } = raw.get_ref().clone();
    if !prefix.starts_with('/') {
        return Err(file.error_at(line, format!("the prefix `{prefix}` must start with `/`")));
    }
    if through.is_some() != through_one_of.is_empty() {
        return Err(file.error_at(line, "give either `through` or `through_one_of`".to_owned()));
    }
    let functions = through.into_iter().chain(through_one_of).collect();
    Ok(RouteRule { name: name.unwrap_or_else(|| prefix.clone()), message, level, line, prefix, functions })
}
