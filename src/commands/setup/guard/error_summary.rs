//! Words the report of new compile errors: a headline, a line for each error shown, and a count of the rest.
//!
//! The text states facts and gives no orders, since agents distrust instructions that arrive with a tool's result.

use std::path::Path;

use super::error_history::ErrorNews;
use crate::model::{BuildTarget, count_with_noun};
use crate::platform::shell_quote;
use crate::repo::Root;
use crate::verify::NewError;

/// The most characters of one error's message.
const MAX_MESSAGE_CHARS: usize = 300;

/// The state of the repository whose errors are not reported.
#[derive(Clone, Copy)]
pub enum Baseline {
    Head,
    /// There is no commit, but an earlier edit was checked.
    LastCheck,
    /// There is no commit, and this is the first check.
    None,
}

pub struct ErrorSummary<'a> {
    pub news: ErrorNews,
    pub baseline: Baseline,
    /// The graph's platform and build tags. Only an error on another target names its target.
    pub own_target: BuildTarget,
    pub root: &'a Root,
    /// The agent's working folder, which the paths in the text are relative to.
    pub working_folder: &'a Path,
}

impl ErrorSummary<'_> {
    pub fn text(&self) -> String {
        let ErrorNews { shown, unshown_count, repeated_count } = &self.news;
        let total = shown.len() + unshown_count;
        let headline = match self.baseline {
            Baseline::Head => format!("{} since HEAD", count_with_noun(total, "new compile error")),
            Baseline::LastCheck => count_with_noun(total, "new compile error"),
            Baseline::None => format!("{}, perhaps older than this edit", count_with_noun(total, "compile error")),
        };
        let mut lines = vec![format!("gosight: {headline}")];
        lines.extend(shown.iter().map(|error| self.error_line(error)));
        let mut rest = Vec::new();
        if *unshown_count > 0 {
            rest.push(format!("{unshown_count} more"));
        }
        if *repeated_count > 0 {
            rest.push(format!("{repeated_count} reported earlier"));
        }
        if !rest.is_empty() {
            lines.push(format!("and {}; {}", rest.join(", and "), self.where_to_find_the_rest()));
        }
        lines.join("\n")
    }

    fn error_line(&self, NewError { problem, target, .. }: &NewError) -> String {
        let mut line = self.display_path(&self.root.absolute(&problem.file));
        if problem.line > 0 {
            line += &format!(":{}", problem.line);
        }
        // go/types puts details, such as `have` and `want`, on further lines.
        let message = problem.message.lines().map(str::trim).collect::<Vec<_>>().join("; ");
        line += ": ";
        line.extend(message.chars().take(MAX_MESSAGE_CHARS));
        if message.chars().count() > MAX_MESSAGE_CHARS {
            line.push('…');
        }
        if *target != self.own_target {
            line += &format!(" [{target}]");
        }
        line
    }

    fn where_to_find_the_rest(&self) -> String {
        if !matches!(self.baseline, Baseline::Head) {
            // `rehearse` needs a commit.
            return "more are shown once these are fixed, and `go vet ./...` checks this platform".to_owned();
        }
        if Root::find(self.working_folder).is_ok_and(|root| root.path() == self.root.path()) {
            return "`gosight rehearse` lists all".to_owned();
        }
        let folder = self.display_path(self.root.path());
        format!("`gosight -C {} rehearse` lists all", shell_quote(&folder))
    }

    /// Returns an absolute path as the agent would write it.
    fn display_path(&self, path: &Path) -> String {
        match dunce::canonicalize(self.working_folder) {
            Ok(folder) => Root::at(&folder).relative(path),
            Err(_) => path.display().to_string(),
        }
    }
}
