//! Loads an earlier git revision of a project, to compare the current sources with.

use std::collections::BTreeSet;

use super::diff::GraphDiff;
use crate::index::{Revision, Snapshot};
use crate::model::Freshness;
use crate::project::{Project, Result};
use crate::repo::EntryKind;
use crate::repo::git::CommitId;

/// The older side of a comparison.
pub struct Baseline<'a> {
    /// How answers name the comparison, such as `since main`.
    pub name: String,
    /// The repository at that revision. If no input of the build differs, it shares the current project's graph.
    pub project: Project<'a>,
    /// The files of the revision, as an overlay (in-memory contents that replace the working tree's), and the other
    /// paths that git reports as changed.
    pub(super) revision: Revision<'a>,
}

/// Returns the merge base of `revision` and HEAD, or HEAD itself if `revision` is `None`. The string names the
/// comparison, such as `since main`.
pub fn base_commit(project: &Project, revision: Option<&str>) -> Result<(CommitId, String)> {
    let git = project.git()?;
    Ok(match revision {
        Some(revision) => (git.merge_base(revision)?, format!("since {revision}")),
        None => (git.commit("HEAD")?, "since HEAD".to_owned()),
    })
}

impl<'a> Baseline<'a> {
    /// Returns the baseline at the [`base_commit`] of a revision.
    pub fn since(current: &Project<'a>, revision: Option<&str>) -> Result<Self> {
        let (commit, name) = base_commit(current, revision)?;
        Self::at(current, &commit, name)
    }

    /// Returns the baseline at `commit`. Its graph is built in memory, unless the current graph can be reused.
    pub fn at(current: &Project<'a>, commit: &CommitId, name: String) -> Result<Self> {
        let revision = current.index.revision(commit)?;
        let index = revision.index.clone();
        let project = if !current.is_current() || index.root.overlay().paths().any(EntryKind::is_build_input) {
            let snapshot = Snapshot::of(index.build_graph_like(current.graph())?, Freshness::Current);
            Project::new(index, snapshot).with_policy(current.target_policy())
        } else {
            current.with_files(index)
        };
        Ok(Self { name, project, revision })
    }

    /// Returns the working tree as the baseline of `proposed`, which has some of its files replaced in memory.
    pub fn before_proposal(current: &Project<'a>, proposed: &Project, name: String) -> Self {
        let other_changes = proposed.index.root.overlay().paths().map(str::to_owned).collect();
        let index = current.index.clone();
        let revision =
            Revision { index: index.clone(), changed_submodules: Vec::new(), other_changes, links: Vec::new() };
        Self { name, project: current.with_files(index), revision }
    }

    /// Returns the path of every file that differs from the baseline.
    pub(super) fn changed_paths(&self) -> BTreeSet<&str> {
        let other_changes = self.revision.other_changes.iter().map(String::as_str);
        self.revision.index.root.overlay().paths().chain(other_changes).collect()
    }

    /// Returns the declarations that differ between the baseline and the current project.
    pub fn diff<'g>(&'g self, current: &'g Project) -> Result<GraphDiff<'g>> {
        let mut diff = GraphDiff::between(self.project.graph(), current.graph())?;
        diff.is_complete &= self.revision.changed_submodules.is_empty();
        diff.blind_spots.extend(self.revision.submodule_blind_spots());
        Ok(diff)
    }
}
