//! What the type checker says of code that is not the graph's.

use serde::{Deserialize, Serialize};

use super::Pos;

/// A compile error.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Problem {
    /// Empty if it is of the whole package, as line 0 is of the whole file.
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub message: String,
}

impl Problem {
    /// The errors of one package that are kept. One more stands for the rest.
    pub const MAX: usize = 10_000;

    /// How the message of an import that `go` refuses starts.
    pub const IMPORT: &str = "cannot import";
    /// What `go` says of a package that a platform lacks.
    pub const NO_FILES: &str = "build constraints exclude all Go files";

    /// The name of the import that it calls unused, in `"path" imported and not used` or `"path" imported as name and not used`.
    pub fn unused_import(&self) -> Option<&str> {
        let (path, named) = self.message.strip_suffix(" and not used")?.split_once(" imported")?;
        Some(named.strip_prefix(" as ").unwrap_or_else(|| super::base_name(path.trim_matches('"'))))
    }

    pub fn is_syntax(&self) -> bool {
        self.message.starts_with("syntax error")
    }

    pub fn is_missing_dependency(&self) -> bool {
        self.message.starts_with(Self::IMPORT)
            && !self.message.contains(Self::NO_FILES)
            && !self.message.contains("not allowed")
    }

    pub fn pos(&self) -> Pos {
        Pos { line: self.line, column: self.column }
    }
}

/// A difference between two versions of a package's exported API.
#[derive(Clone, Debug, Deserialize)]
pub struct ApiChange {
    /// `Name`, `Type.Member` or `(*Type).Method`.
    pub subject: String,
    pub message: String,
    pub breaking: bool,
}
