//! Which folders one git checkout ignores.

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashSet;

use super::git;
use super::root::read_regular_file;
use super::text::unmarked;

/// Makes braces literal in a glob. They are so for git and for Go, while globset reads an alternation.
pub fn with_literal_braces(glob: &str) -> String {
    let (mut escaped, mut follows_backslash) = (String::new(), false);
    for c in glob.chars() {
        if matches!(c, '{' | '}') && !follows_backslash {
            escaped.push('\\');
        }
        escaped.push(c);
        follows_backslash = c == '\\' && !follows_backslash;
    }
    escaped
}

/// The ignore patterns in force at some folder of a checkout, and what its index tracks.
pub struct IgnoreRules {
    pub top: PathBuf,
    /// Outermost first.
    pub patterns: Vec<Gitignore>,
    /// The folders around tracked Go and module files, or why git cannot tell. Asked for once something is ignored.
    tracked: Option<Result<FxHashSet<PathBuf>, String>>,
}

impl IgnoreRules {
    pub fn new(top: &Path) -> Self {
        Self { top: top.to_owned(), patterns: Vec::new(), tracked: None }
    }

    /// Adds the patterns of a file, which apply below `folder`.
    pub fn add(&mut self, folder: &Path, file: &Path) {
        let Ok(bytes) = read_regular_file(file) else { return };
        let mut builder = GitignoreBuilder::new(folder);
        for line in String::from_utf8_lossy(unmarked(&bytes)).lines() {
            // For git too, a malformed pattern matches nothing.
            let _ = builder.add_line(None, &with_literal_braces(line));
        }
        self.patterns.extend(builder.build());
    }

    pub fn matches(&self, folder: &Path) -> bool {
        let mut verdicts = self.patterns.iter().rev().map(|patterns| patterns.matched(folder, true));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    /// Whether git tracks a Go or module file below a folder, which no pattern then applies to.
    pub fn tracks(&mut self, folder: &Path) -> Result<bool, String> {
        let tracked = self.tracked.get_or_insert_with(|| {
            let mut folders = FxHashSet::default();
            for entry in git::index_entries(&self.top).map_err(|error| error.to_string())? {
                if entry.path.ends_with(".go") || entry.path.ends_with("go.mod") || entry.is_submodule() {
                    folders.extend(self.top.join(entry.path).ancestors().map(Path::to_owned));
                }
            }
            Ok(folders)
        });
        tracked.as_ref().map(|folders| folders.contains(folder)).map_err(String::clone)
    }
}
