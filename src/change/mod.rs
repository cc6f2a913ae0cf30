//! Analyses a change to the code: which declarations differ, what depends on them, which tests to run, how the exported
//! API, routes, SQL tables and settings are affected, and how risky the change is.

pub mod affected; // selects the tests to run
pub mod api; // changes to the exported API
pub mod assessment; // gathers the analyses for `plan`, `review` and `risk`
mod baseline; // the git revision to compare with
mod changed_files; // changed files as build inputs and as data
pub mod cochange; // files that change in the same commits
pub mod complexity; // functions that have become more complex
pub mod data_files; // the declarations that embed or open a file
pub mod dependencies; // what a changed go.mod or vendor folder changes
pub mod diff; // the declarations that differ between two graphs
pub mod go_test; // `go test` command lines
pub mod impact; // the declarations that depend on a change
mod init_order; // initialisers whose order has changed
pub mod left_unused; // declarations that nothing reaches any more
pub mod risk; // the score from 0 to 100
pub mod routes; // routes that are added, removed or have lost middleware
#[cfg(test)]
mod tests;
pub mod touched; // the routes, SQL tables and settings that a change affects
pub mod upgrade; // another version of a dependency, in memory

pub use baseline::{Baseline, base_commit};

use std::sync::OnceLock;

use self::dependencies::DependencyChanges;
use self::diff::GraphDiff;
use crate::graph::Symbol;
use crate::project::{self, Project};

/// A change to analyse: either the difference from an earlier revision, or symbols that the user is about to edit.
pub struct CodeChange<'g> {
    pub diff: GraphDiff<'g>,
    /// The revision that `diff` compares with. `None` if the user named symbols that are about to change.
    pub baseline: Option<&'g Baseline<'g>>,
    dependencies: OnceLock<DependencyChanges>,
}

impl<'g> CodeChange<'g> {
    /// Returns the change from `baseline` to the current project.
    pub fn since(project: &'g Project, baseline: &'g Baseline<'g>) -> project::Result<Self> {
        Ok(Self { diff: baseline.diff(project)?, baseline: Some(baseline), dependencies: OnceLock::new() })
    }

    /// Returns a planned change, in which each of `symbols` counts as modified.
    pub fn of_symbols(project: &'g Project, symbols: Vec<Symbol<'g>>) -> Self {
        Self { diff: GraphDiff::of_symbols(project.graph(), symbols), baseline: None, dependencies: OnceLock::new() }
    }

    /// Returns how the dependencies have changed, and compares them on first use. `project` is the newer side.
    pub fn dependencies(&self, project: &Project) -> project::Result<&DependencyChanges> {
        if let Some(known) = self.dependencies.get() {
            return Ok(known);
        }
        let compared = self.baseline.map(|baseline| DependencyChanges::between(baseline, project)).transpose()?;
        Ok(self.dependencies.get_or_init(|| compared.unwrap_or_default()))
    }
}
