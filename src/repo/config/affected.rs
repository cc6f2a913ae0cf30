//! The `[[affected]]` entries, which say what tests a changed path selects.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;

use super::{Fault, File};
use crate::repo::gitignore::with_literal_braces;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, under [[affected]], with `paths` and `tests`")]
pub(super) struct Written {
    paths: Vec<String>,
    tests: Vec<String>,
}

pub struct AffectedEntry<'a> {
    paths: Gitignore,
    /// Folders, import paths, patterns that end in `/...`, and names of tests.
    pub tests: &'a [String],
}

impl<'a> AffectedEntry<'a> {
    pub(super) fn new(file: &File, written: &'a Written) -> Result<Self, Fault> {
        let fault =
            |pattern: &str, error| file.fault(file.line_of(pattern), format!("`{pattern}` is no pattern: {error}"));
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in &written.paths {
            let plain = pattern.trim().replace('\\', "/");
            let anchored = plain.strip_prefix("./").map_or(plain.clone(), |rest| format!("/{rest}"));
            builder.add_line(None, &with_literal_braces(&anchored)).map_err(|error| fault(pattern, error))?;
        }
        Ok(Self { paths: builder.build().map_err(|error| fault("paths", error))?, tests: &written.tests })
    }

    /// `path` is of a file, from the root.
    pub fn matches(&self, path: &str) -> bool {
        self.paths.matched_path_or_any_parents(path, false).is_ignore()
    }
}
