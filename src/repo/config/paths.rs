//! The patterns by which gosight.toml names files, which are those of `.gitignore`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::{ConfigError, ConfigFile};
use crate::repo::gitignore::with_literal_braces;

/// Compiled patterns of paths from the root.
pub struct PathPatterns(Gitignore);

impl PathPatterns {
    pub(super) fn new(file: &ConfigFile, patterns: &[String]) -> Result<Self, ConfigError> {
        let bad_pattern =
            |pattern: &str, error| file.error_at(file.line_of(pattern), format!("`{pattern}` is no pattern: {error}"));
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let slashed = pattern.trim().replace('\\', "/");
            let anchored = slashed.strip_prefix("./").map_or(slashed.clone(), |rest| format!("/{rest}"));
            builder.add_line(None, &with_literal_braces(&anchored)).map_err(|error| bad_pattern(pattern, error))?;
        }
        Ok(Self(builder.build().map_err(|error| bad_pattern("paths", error))?))
    }

    /// Reports whether a pattern matches a file or one of its parent folders. `path` is relative to the root.
    pub fn matches(&self, path: &str) -> bool {
        self.0.matched_path_or_any_parents(path, false).is_ignore()
    }
}
