//! Gets the plan for a few folders without running `go list` for each question.
//!
//! A plan lists the units (packages, or their tests) to type-check. `go list` takes about as long for one package of a
//! large module as for all of them, and every question has other folders. So on the targets that are asked about most,
//! the plan of the whole module is cached and narrowed. It serves an edit too, if the edit adds only known imports.

use super::build_state::{PackageStructure, Provenance};
use super::variant::GraphVariant;
use super::{Error, FolderSet, Index};
use crate::model::{BuildTarget, folder_of};
use crate::oracle::{CheckPlan, Toolchain};
use crate::repo::{Header, Platforms, Scan};
use crate::store::Graph;

impl Index<'_> {
    /// Returns the plan for `scope` in this tree, and makes `scan` watch its dependencies. `graph` is the graph of
    /// this tree or of another version of it, and `unedited` is the tree without its overlay.
    pub(super) fn plan_for_check(
        &self,
        unedited: &Index,
        graph: &Graph,
        scan: &mut Scan,
        target: &BuildTarget,
        scope: &FolderSet,
    ) -> Result<CheckPlan, Error> {
        if let Some(plan) = self.plan_of_graph(graph, target)? {
            return Ok(plan.narrowed(scope));
        }
        let toolchain = self.require_toolchain()?;
        if unedited.root.overlay().is_empty()
            && let Some(edits) = self.edited_imports(unedited)
        {
            let whole = match unedited.plan_of_graph(graph, target)? {
                None => unedited.plan_of_modules(toolchain, target, scope),
                own => own,
            };
            if let Some(plan) = whole.and_then(|plan| plan.with_imports(&edits, |folder| scan.has_folder(folder))) {
                scan.watch(&self.root, &plan.watched);
                return Ok(plan.narrowed(scope));
            }
        }
        Ok(self.plan_for_variant(scan, toolchain, &GraphVariant { target, scope: Some(scope), shares_plan: false }))
    }

    /// Returns the graph's plan, if it is for `target` and all that `go list` reads is as it was then.
    fn plan_of_graph(&self, graph: &Graph, target: &BuildTarget) -> Result<Option<CheckPlan>, Error> {
        let Provenance { settings, context_hashes, .. } = graph.meta(Provenance::META_KEY)?;
        if *target != graph.catalog.target || context_hashes != self.environment.context_hashes(&settings) {
            return Ok(None);
        }
        let PackageStructure { listing_hash, toolchain, plan, .. } = PackageStructure::read(graph)?;
        let is_valid = toolchain.is_ok() && !plan.transient && listing_hash == self.files().listing_hash();
        Ok(if is_valid { Some(plan) } else { None })
    }

    /// Returns the plan of the modules that `scope` is in. Returns `None` if it is unlikely to be used again, or if a
    /// package could not be listed, which may be one that `scope` does not need.
    pub(super) fn plan_of_modules(
        &self,
        toolchain: &Toolchain,
        target: &BuildTarget,
        scope: &FolderSet,
    ) -> Option<CheckPlan> {
        if !self.root.overlay().is_empty()
            || !Platforms::is_main_port(&self.environment.target(&self.settings()), target)
        {
            return None;
        }
        let mut scan = self.files().clone();
        let modules = self.modules(&scan);
        let wanted: Vec<_> = scope.iter().map(|folder| modules.containing(folder)).collect();
        let folders = scan.folders().filter(|folder| wanted.contains(&modules.containing(folder)));
        let whole: FolderSet = folders.map(str::to_owned).collect();
        let plan = self.plan_for_variant(
            &mut scan,
            toolchain,
            &GraphVariant { target, scope: Some(&whole), shares_plan: false },
        );
        if plan.transient { None } else { Some(plan) }
    }

    /// Returns the imports of each file of the overlay, or `None` if `go list` would see any other difference from
    /// `unedited`.
    fn edited_imports(&self, unedited: &Index) -> Option<Vec<(&str, Vec<String>)>> {
        let mut edits = Vec::new();
        for (path, content) in self.root.overlay().iter() {
            if !path.ends_with(".go") || !unedited.files().has_folder(folder_of(path)) {
                return None;
            }
            unedited.files().entry(path)?;
            let (old, new) = (Header::parse(&unedited.root.read(path).ok()?), Header::parse(content?));
            let with_old_imports =
                Header { imports: old.imports.clone(), dot_imports: old.dot_imports.clone(), ..new.clone() };
            if with_old_imports != old || new.broken || new.uses_cgo() != old.uses_cgo() {
                return None;
            }
            if new.imports != old.imports {
                edits.push((path, new.imports));
            }
        }
        Some(edits)
    }
}
