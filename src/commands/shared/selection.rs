//! The arguments that say which change a command is about: the named symbols, or everything that differs from a git
//! revision.

use clap::Args;

use super::{Failure, QueryContext};
use crate::change::{Baseline, CodeChange};
use crate::project;

#[derive(Args, Default)]
pub struct Since {
    /// Take what differs from HEAD, untracked files too
    #[arg(long, conflicts_with = "since")]
    pub uncommitted: bool,
    /// Take what differs from the merge base of a revision and HEAD, uncommitted changes too
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,
}

impl Since {
    /// Reports whether `--uncommitted` or `--since` is given.
    pub fn is_given(&self) -> bool {
        self.uncommitted || self.since.is_some()
    }

    /// Returns the revision to compare with: the merge base of `--since` and HEAD, or HEAD if `--since` is not given.
    pub fn baseline<'g>(&self, ctx: &QueryContext<'g>) -> project::Result<Baseline<'g>> {
        Baseline::since(ctx.project, self.since.as_deref())
    }

    /// Returns the revision to compare with, or `None` if neither flag is given.
    pub fn baseline_if_given<'g>(&self, ctx: &QueryContext<'g>) -> project::Result<Option<Baseline<'g>>> {
        if self.is_given() { self.baseline(ctx).map(Some) } else { Ok(None) }
    }
}

#[derive(Args)]
pub struct Selection {
    /// Symbols, files or packages
    #[arg(conflicts_with_all = ["uncommitted", "since"])]
    pub symbol: Vec<String>,
    #[command(flatten)]
    pub since: Since,
}

/// The change that the arguments select.
pub struct SelectedChange<'g> {
    /// The symbol arguments as the user typed them. Empty if the change is a comparison with a revision.
    pub query: String,
    /// The display name of the change: the resolved symbols, or the revision that the working tree is compared with.
    pub name: String,
    pub change: CodeChange<'g>,
}

impl SelectedChange<'_> {
    /// Returns the change as a sentence names it: `a change to store.Get`, or `the change since HEAD`.
    pub fn phrase(&self) -> String {
        format!("{} {}", if self.query.is_empty() { "the change" } else { "a change to" }, self.name)
    }
}

impl Selection {
    /// Returns the revision to compare with, or `None` if symbols are given.
    pub fn baseline<'g>(&self, ctx: &QueryContext<'g>) -> project::Result<Option<Baseline<'g>>> {
        if self.symbol.is_empty() { self.since.baseline(ctx).map(Some) } else { Ok(None) }
    }

    /// Fails if no argument is given. A command calls this unless it takes the uncommitted changes by default.
    pub fn require(&self) -> Result<(), Failure> {
        if self.symbol.is_empty() && !self.since.is_given() {
            return Err(Failure::Usage("give a symbol, --uncommitted or --since REF".to_owned()));
        }
        Ok(())
    }

    /// Returns the selected change. `baseline` must be the result of [`Self::baseline`], which the change borrows from.
    pub fn select<'g>(
        &self,
        ctx: &QueryContext<'g>,
        baseline: Option<&'g Baseline<'g>>,
    ) -> Result<SelectedChange<'g>, Failure> {
        let query = self.symbol.join(" ");
        if let Some(baseline) = baseline {
            return Ok(SelectedChange {
                query,
                name: baseline.name.clone(),
                change: CodeChange::since(ctx.project, baseline)?,
            });
        }
        let (mut symbols, mut names) = (Vec::new(), Vec::new());
        for argument in &self.symbol {
            let (expanded, name) = ctx.resolver.expand(argument)?;
            symbols.extend(expanded);
            names.push(name);
        }
        Ok(SelectedChange { query, name: names.join(", "), change: CodeChange::of_symbols(ctx.project, symbols) })
    }
}
