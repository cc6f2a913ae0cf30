//! The `[[affected]]` entries of gosight.toml, which say which tests to run when a path changes.

use serde::Deserialize;

use super::paths::PathPatterns;
use super::{ConfigError, ConfigFile};

/// An entry as it is written in the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[affected]], with `paths` and `tests`")]
pub(super) struct RawAffectedEntry {
    paths: Vec<String>,
    tests: Vec<String>,
}

/// An entry with its path patterns compiled.
pub struct AffectedEntry<'a> {
    paths: PathPatterns,
    /// The tests to run: folders, import paths, patterns that end in `/...`, and names of tests.
    pub tests: &'a [String],
}

impl<'a> AffectedEntry<'a> {
    pub(super) fn new(file: &ConfigFile, raw: &'a RawAffectedEntry) -> Result<Self, ConfigError> {
        Ok(Self { paths: PathPatterns::new(file, &raw.paths)?, tests: &raw.tests })
    }

    /// Reports whether a pattern matches a file or one of its parent folders. `path` is relative to the root.
    pub fn matches(&self, path: &str) -> bool {
        self.paths.matches(path)
    }
}
