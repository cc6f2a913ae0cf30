//! Finds dead code over all platforms, by running [`orphans`] on the project's graph together with a reduced, cached
//! copy of each other platform's graph.

use super::{Project, Result};
use crate::graph::linkage::Linkage;
use crate::graph::orphans::{self, Orphans, PlatformSummary};
use crate::model::Precision;

impl Project<'_> {
    /// Returns the declarations that no entry point or public API reaches, each marked with whether a test reaches it.
    /// Test code that a test reaches is left out. Other platforms are included only if the graph is up to date and has
    /// type information.
    pub fn dead_code(&self) -> Result<Orphans> {
        self.find_dead_code(None)
    }

    /// Like [`Self::dead_code`], for a repository that no other module imports. Its API is no root, and neither are the
    /// initialisers of a package that no program links.
    pub fn dead_code_of_programs(&self) -> Result<Orphans> {
        self.find_dead_code(Some(&Linkage::new(&self.sources()?)))
    }

    fn find_dead_code(&self, linkage: Option<&Linkage>) -> Result<Orphans> {
        let (graph, cancel) = (self.graph(), self.cancel_token());
        let has_types = matches!(graph.catalog.precision, Precision::Precise | Precision::Partial);
        let mut other_platforms = Vec::new();
        if has_types && self.is_current() {
            let summarize = |other: &_| Ok(PlatformSummary::new(graph, other, cancel)?);
            other_platforms = self.index.map_other_platforms_cached("orphans", graph, summarize)?;
        }
        Ok(orphans::orphans(graph, &other_platforms, linkage, cancel)?)
    }
}
