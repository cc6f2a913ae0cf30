//! Starts the helper for a refactoring, and gets the export data that it type-checks packages against.

use std::path::PathBuf;

use super::build_state::{BuildState, PackageStructure};
use super::{Error, FolderSet, Index};
use crate::model::{BuildTarget, join_path};
use crate::oracle::{CheckedPlan, Editor};
use crate::repo::Overlay;
use crate::store::Graph;

/// The name of a folder that exists only in an overlay, and whose one file imports a wanted package.
const PROBE_FOLDER: &str = "gosight_probe";

impl<'a> Index<'a> {
    /// Starts a helper that makes one refactoring.
    pub fn start_editor(&self, target: &BuildTarget) -> Result<Editor<'a>, Error> {
        Editor::start(&self.oracle(self.require_toolchain()?, target), self.progress).map_err(Error::NoChecker)
    }

    pub fn goroot(&self) -> Result<PathBuf, Error> {
        Ok(self.require_toolchain()?.goroot.clone())
    }

    /// Returns the plan that `graph` was built from, with its results.
    pub fn checked_plan_of(graph: &Graph) -> Result<CheckedPlan, Error> {
        let (plan, results) = (PackageStructure::read_plan(graph)?, BuildState::UNITS.read(&graph.rows)?);
        Ok(CheckedPlan { target: graph.catalog.target.clone(), plan, results })
    }

    /// Plans and type-checks the folders in `scope` for `target`. `graph` supplies the results that can be reused.
    pub fn checked_plan(&self, graph: &Graph, target: &BuildTarget, scope: &FolderSet) -> Result<CheckedPlan, Error> {
        let (plan, run) = self.check_for_errors(self, graph, target, scope, &FolderSet::new())?;
        Ok(CheckedPlan { target: target.clone(), plan, results: run.results })
    }

    /// Returns a plan with a package that the module in `module_folder` could import, whether or not it does.
    pub fn plan_that_imports(
        &self,
        graph: &Graph,
        target: &BuildTarget,
        module_folder: &str,
        import_path: &str,
    ) -> Result<CheckedPlan, Error> {
        let folder = join_path(module_folder, PROBE_FOLDER);
        let mut overlay = Overlay::default();
        let source = format!("package probe\n\nimport _ {import_path:?}\n");
        overlay.put(&join_path(&folder, "probe.go"), Some(source.into_bytes()));
        self.with_overlay(overlay)?.checked_plan(graph, target, &FolderSet::from([folder]))
    }

    /// Returns the path at which the helper can read a file of this tree.
    pub fn content_path(&self, target: &BuildTarget, path: &str) -> Result<PathBuf, Error> {
        Ok(self.oracle(self.require_toolchain()?, target).content_path(path))
    }
}
