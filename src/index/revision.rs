//! The earlier states that a graph is compared with.

use super::{Error, Index};
use crate::model::Digest;
use crate::model::codec::FORMAT_VERSION;
use crate::repo::git::{BlobIds, Checkout, CommitId, Git};
use crate::store::Graph;

/// The repository as it is in a commit.
pub struct Revision<'a> {
    pub index: Index<'a>,
    /// The submodules that are at another commit now, and are not compared.
    pub moved_submodules: Vec<String>,
    pub changed_links: Vec<String>,
}

impl<'a> Index<'a> {
    pub fn revision(&self, commit: &CommitId) -> Result<Revision<'a>, Error> {
        let key = Digest::of(&("blobs", FORMAT_VERSION, self.cache.seal(self.root.path())));
        let known: BlobIds = self.cache.get(key).unwrap_or_default();
        let outside: Vec<_> = self.files().folders().filter(|folder| folder.starts_with("..")).collect();
        let (checkout, seen) = Git::open(&self.root)?.checkout(commit, &outside, &known)?;
        if seen != known {
            self.cache.put(key, &seen);
        }
        let Checkout { overlay, moved_submodules, changed_links } = checkout;
        Ok(Revision { index: self.with(overlay)?, moved_submodules, changed_links })
    }

    /// The graph that the last explicit build left, unless it is gone or of another format.
    pub fn last_build(&self) -> Option<Graph> {
        self.folder.baseline()
    }

    /// That of the last explicit build of other sources than `graph`'s.
    pub fn build_before(&self, graph: &Graph) -> Option<Graph> {
        let differs = |other: &Graph| other.catalog.source_fingerprint != graph.catalog.source_fingerprint;
        self.folder.baseline().filter(differs).or_else(|| self.folder.earlier_baseline().filter(differs))
    }
}
