//! The earlier states that a graph is compared with.

use super::{Error, Index};
use crate::model::codec::FORMAT_VERSION;
use crate::model::{BlindKind, BlindSpot, Digest};
use crate::repo::git::{BlobIds, Checkout, CommitId, Git};
use crate::store::Graph;

/// The repository as it is in a commit.
pub struct Revision<'a> {
    pub index: Index<'a>,
    /// The submodules that differ, and whose files are not compared.
    pub changed_submodules: Vec<String>,
    /// The paths that differ beside those of the index's overlay.
    pub other_changes: Vec<String>,
    /// The links in the checkout now.
    pub links: Vec<String>,
}

impl Revision<'_> {
    pub fn submodule_spots(&self) -> Vec<BlindSpot> {
        let spot = |path: &String| BlindSpot {
            kind: BlindKind::ExcludedFile,
            file: path.clone(),
            line: 0,
            message: "is a submodule that has changed, and its files are not compared".to_owned(),
        };
        self.changed_submodules.iter().map(spot).collect()
    }
}

impl<'a> Index<'a> {
    pub fn revision(&self, commit: &CommitId) -> Result<Revision<'a>, Error> {
        let key = Digest::of(&("blobs", FORMAT_VERSION, self.cache.seal(self.root.path())));
        let known: BlobIds = self.cache.get(key).unwrap_or_default();
        let (checkout, seen) = Git::open(&self.root)?.checkout(commit, self.files(), &known)?;
        if seen != known {
            self.cache.put(key, &seen);
        }
        let Checkout { overlay, changed_submodules, other_changes, links } = checkout;
        Ok(Revision { index: self.with(overlay)?, changed_submodules, other_changes, links })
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
