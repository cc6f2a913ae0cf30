//! Builds graphs in memory that do not replace the repository's stored graph: of an overlay, of the working tree, or of
//! some folders for another platform.
//!
//! A graph is the index of a repository's declarations, references and calls. An overlay replaces the contents of some
//! files in memory, to represent a commit or a patch.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::build_state::{PackageStructure, Provenance};
use super::driver::{self, RefreshJob};
use super::layout::package_ids;
use super::refresh::{Refresh, Refreshed};
use super::{Error, Index, in_own_thread_pool};
use crate::model::codec::FORMAT_VERSION;
use crate::model::{BuildSettings, BuildTarget, Digest};
use crate::oracle::{CheckPlan, OverlayDir, Toolchain};
use crate::repo::{Overlay, Root, Scan, Trust};
use crate::store::Graph;

/// A set of the repository's folders, as paths from its root.
pub type FolderSet = BTreeSet<String>;

/// Describes a temporary graph to build in place of the repository's stored one.
pub(super) struct GraphVariant<'a> {
    /// The platform and build tags.
    pub target: &'a BuildTarget,
    /// The folders to analyse, or `None` for all. The repository's other packages are treated as dependencies.
    pub scope: Option<&'a FolderSet>,
    /// Questions about other scopes are likely to follow, so the plan of the whole module is worth making.
    pub shares_plan: bool,
}

impl<'a> Index<'a> {
    /// Returns an index of the same repository with some files replaced.
    pub fn with_overlay(&self, mut overlay: Overlay) -> Result<Self, Error> {
        // `go` and the type checker follow symbolic links on disk, so a link to a replaced file must be replaced too.
        for link in self.files().links() {
            let replacement = self.root.link_target(&link).and_then(|target| overlay.get(&target));
            if let (Some(bytes), None) = (replacement, overlay.get(&link)) {
                overlay.put(&link, bytes.map(<[u8]>::to_vec));
            }
        }
        let (index, mut files) = (self.with_root(self.root.with_overlay(overlay))?, self.files().clone());
        files.update(&index.root, Trust::Stamps);
        Ok(Self { files: Arc::new(files).into(), ..index })
    }

    /// Returns an index of `root`, whose overlay is written to a temporary folder for `go` and the type checker to
    /// read.
    pub(super) fn with_root(&self, root: Root) -> Result<Self, Error> {
        let overlay_dir = OverlayDir::new(&root, &self.cache).map_err(Error::NoCache)?.map(Arc::new);
        Ok(Self { root, overlay_dir, files: OnceLock::new(), ..self.clone() })
    }

    /// Returns the files if they have been scanned, for the caller to free.
    pub fn into_files(self) -> Option<Arc<Scan>> {
        self.files.into_inner()
    }

    /// Returns the tree's files as they were at the first call.
    pub fn files(&self) -> &Scan {
        self.files.get_or_init(|| self.scan().into())
    }

    /// Returns the Go toolchain, or why there is none. The stored graph's toolchain is preferred, to avoid running
    /// `go`.
    pub fn toolchain(&self) -> &Result<Toolchain, String> {
        self.toolchain.get_or_init(|| match self.published_toolchain() {
            Some(toolchain) => Ok(toolchain),
            None => Toolchain::find(&self.root, &self.environment, &self.modules(self.files())),
        })
    }

    /// Returns the Go toolchain, for work that cannot be done without one.
    pub(super) fn require_toolchain(&self) -> Result<&Toolchain, Error> {
        self.toolchain().as_ref().map_err(|cause| Error::NoChecker(cause.clone()))
    }

    /// Returns the toolchain that built the stored graph, unless the build context has changed since.
    fn published_toolchain(&self) -> Option<Toolchain> {
        let (graph, provenance) = self.stored().ok()??;
        let structure = PackageStructure::read(&graph).ok()?;
        let toolchain = structure.toolchain.ok()?;
        if provenance.context_hashes != self.environment.context_hashes(&provenance.settings) {
            return None;
        }
        Some(toolchain)
    }

    /// Returns the plan of packages to type-check for a variant, and sets `scan` to watch the plan's dependencies. The
    /// plan comes from the cache if nothing that `go list` reads has changed.
    pub(super) fn plan_for_variant(&self, scan: &mut Scan, toolchain: &Toolchain, variant: &GraphVariant) -> CheckPlan {
        if variant.shares_plan
            && let Some(scope) = variant.scope
            && let Some(plan) = self.plan_of_modules(toolchain, variant.target, scope)
        {
            scan.watch(&self.root, &plan.watched);
            return plan.narrowed(scope);
        }
        let context =
            (self.cache.seal(self.root.path()), toolchain, self.environment.context_hashes(&BuildSettings::default()));
        let key = Digest::of(&("plan", FORMAT_VERSION, context, variant.target, variant.scope, scan.listing_hash()));
        if let Some((plan, listing_hash)) = self.cache.get::<(CheckPlan, u64)>(key) {
            scan.watch(&self.root, &plan.watched);
            if listing_hash == scan.listing_hash() {
                return plan;
            }
        }
        let modules = self.modules(scan);
        let ids = package_ids(scan, &modules);
        let plan = CheckPlan::new(&self.oracle(toolchain, variant.target), scan, &modules, &ids, variant.scope);
        scan.watch(&self.root, &plan.watched);
        if !plan.transient {
            self.cache.put(key, &(&plan, scan.listing_hash()));
        }
        plan
    }

    /// Builds a graph in memory, reusing the facts of `base` where their inputs are unchanged.
    fn build_variant(
        &self,
        settings: &BuildSettings,
        variant: &GraphVariant,
        base: Option<&Graph>,
    ) -> Result<Graph, Error> {
        driver::drive(&mut VariantBuild { index: self, settings, variant, base })
    }

    /// Builds the graph of this tree with the settings and target of `template`, whose facts are reused.
    pub fn build_graph_like(&self, template: &Graph) -> Result<Graph, Error> {
        let Provenance { settings, .. } = template.meta(Provenance::META_KEY)?;
        self.build_variant(
            &settings,
            &GraphVariant { target: &template.catalog.target, scope: None, shares_plan: false },
            Some(template),
        )
    }

    /// Builds the graph of this tree with the settings of the last build, reusing the facts of the stored graph.
    pub(super) fn build_with_last_settings(&self) -> Result<Graph, Error> {
        let (settings, published) = (self.settings(), self.folder.graph().ok().flatten());
        self.build_variant(
            &settings,
            &GraphVariant { target: &self.environment.target(&settings), scope: None, shares_plan: false },
            published.as_ref(),
        )
    }

    /// Builds a graph for each entry of `scopes`, in parallel. An entry is an index into `targets` and the folders to
    /// analyse for that target.
    pub fn build_scoped_graphs(
        &self,
        targets: &[BuildTarget],
        scopes: &[(usize, FolderSet)],
    ) -> Result<Vec<Graph>, Error> {
        in_own_thread_pool(|| {
            scopes
                .par_iter()
                .with_max_len(1)
                .map(|(target_index, scope)| {
                    let variant =
                        GraphVariant { target: &targets[*target_index], scope: Some(scope), shares_plan: true };
                    self.build_variant(&self.settings(), &variant, None)
                })
                .collect()
        })
    }

    /// Builds the graph of some folders for a target. The repository's other packages are treated as dependencies.
    pub(super) fn graph_for(&self, target: &BuildTarget, scope: &FolderSet) -> Result<Graph, Error> {
        self.build_variant(&self.settings(), &GraphVariant { target, scope: Some(scope), shares_plan: false }, None)
    }
}

/// A refresh whose graph serves only the current query.
struct VariantBuild<'a> {
    index: &'a Index<'a>,
    settings: &'a BuildSettings,
    variant: &'a GraphVariant<'a>,
    /// The previous graph, whose facts are reused. `None` to build from nothing.
    base: Option<&'a Graph>,
}

impl RefreshJob for VariantBuild<'_> {
    type Output = Graph;

    fn run_pass(&mut self) -> Result<Graph, Error> {
        let Self { index, settings, variant, base } = *self;
        let provenance: Option<Provenance> = base.map(|graph| graph.meta(Provenance::META_KEY)).transpose()?;
        let refresh = Refresh {
            index,
            settings,
            context_hashes: &index.environment.context_hashes(settings),
            is_explicit: false,
            lock: None,
            base: base.zip(provenance.as_ref()),
            variant: Some(variant),
        };
        match refresh.run(&mut index.files().clone())? {
            Refreshed::Built(graph, _) => Ok(*graph),
            Refreshed::Patched(patch, _) => Ok(patch.apply_to_copy(base.ok_or(Error::CacheMiss)?)),
            // The base (the previous graph) is borrowed, so it cannot be returned. This error makes the driver retry
            // without a base.
            Refreshed::Kept(_) => Err(Error::CacheMiss),
        }
    }

    /// Never retries. The query is about the files as they were when it began, so the whole query must start again.
    fn rescan(&mut self, _: &str, _: usize) -> bool {
        false
    }

    fn drop_base(&mut self, _: &Error) -> bool {
        self.base.take().is_some()
    }
}
