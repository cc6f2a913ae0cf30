//! Type-checks some folders only to get their compile errors. It gathers no references or calls, and makes no graph
//! (index).
//!
//! The type checker works through a plan, which lists units (a package, or its tests) in dependency order.

use super::build_state::BuildState;
use super::variant::FolderSet;
use super::{Error, Index};
use crate::model::BuildTarget;
use crate::oracle::{self, CheckPlan, CheckRun, Gather, Oracle, PreviousResults, UnitKind};
use crate::repo::Scan;
use crate::store::Graph;

impl Index<'_> {
    /// Type-checks the folders in `scope` for `target`, along with the dependencies that an edit of the folders
    /// `edited` can break.
    ///
    /// `graph` was built from this tree or from another version of it. The graph's type-checking results are reused for
    /// the units that are unchanged. `unedited` is this tree without its overlay, whose plan may be reused.
    pub fn check_for_errors(
        &self,
        unedited: &Index,
        graph: &Graph,
        target: &BuildTarget,
        scope: &FolderSet,
        edited: &FolderSet,
    ) -> Result<(CheckPlan, CheckRun), Error> {
        let toolchain = self.require_toolchain()?;
        let oracle = Oracle { gather: Gather::Errors, ..self.oracle(toolchain, target) };
        let mut scan = self.files().clone();
        let mut plan = self.plan_for_check(unedited, graph, &mut scan, target, scope)?;
        check_importing_dependencies(&mut plan, &scan, edited);
        let units = BuildState::UNITS.read(&graph.rows)?;
        let run =
            oracle::check(&oracle, &plan, &scan, PreviousResults { results: &units, ..PreviousResults::default() })?;
        Ok((plan, run))
    }
}

/// Changes the plan to check the function bodies of each dependency that an edit can break: a dependency that is
/// edited, or that imports the repository or an edited dependency.
fn check_importing_dependencies(plan: &mut CheckPlan, scan: &Scan, edited: &FolderSet) {
    let can_break = plan.units_importing(|unit| scan.has_folder(&unit.folder) || edited.contains(&unit.folder));
    for (unit, can_break) in plan.units.iter_mut().zip(can_break) {
        if can_break && unit.kind == UnitKind::Dependency && !scan.has_folder(&unit.folder) {
            unit.kind = UnitKind::Package;
        }
    }
}
