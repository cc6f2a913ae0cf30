//! The `[[waivers]]` entries of gosight.toml, which accept some findings of a rule and say why.

use serde::Deserialize;
use toml::Spanned;

use super::paths::PathPatterns;
use super::{ConfigError, ConfigFile};

/// An entry as it is written in the file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[waivers]], with `rule` and `reason`")]
pub(super) struct RawWaiver {
    rule: String,
    #[serde(default)]
    reason: String,
    path: Option<String>,
    symbol: Option<String>,
    name: Option<String>,
    import: Option<String>,
    route: Option<String>,
}

/// A validated entry.
pub struct SavedWaiver {
    /// The rule's name as it is written.
    pub rule: String,
    /// Empty if the entry gives none.
    pub reason: String,
    /// The entry's line in gosight.toml.
    pub line: u32,
    pub selector: WaiverSelector,
}

/// The findings that an entry is about. A finding must match every field that is set, and at least one is.
pub struct WaiverSelector {
    pub path: Option<PathPatterns>,
    /// The id or the qualified name of the finding's declaration.
    pub symbol: Option<String>,
    /// The name of a layer, or of an entry of `[[bindings]]`, `[[datalog]]` or `[[routes]]`.
    pub name: Option<String>,
    pub import: Option<String>,
    /// A route's path, with or without its method.
    pub route: Option<String>,
}

pub(super) fn resolve(file: &ConfigFile, raw: &Spanned<RawWaiver>) -> Result<SavedWaiver, ConfigError> {
    let line = file.line_at(raw.span().start);
    let RawWaiver { rule, reason, path, symbol, name, import, route } = raw.get_ref().clone();
    if [&path, &symbol, &name, &import, &route].iter().all(|field| field.is_none()) {
        let message = "a waiver needs `path`, `symbol`, `name`, `import` or `route`, to say which findings it is for";
        return Err(file.error_at(line, message.to_owned()));
    }
    let path = path.map(|pattern| PathPatterns::new(file, &[pattern])).transpose()?;
    Ok(SavedWaiver { rule, reason, line, selector: WaiverSelector { path, symbol, name, import, route } })
}
