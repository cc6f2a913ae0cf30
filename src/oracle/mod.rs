//! The oracle: Go's own tools, asked for what only they know. This is the only code that starts `go`, or the
//! helper, which is the Go program in `go-helper` that runs go/types.
//!
//! Work is divided into units: a package, its in-package test files, or its external tests. [`CheckPlan::new`] finds
//! the units with `go list`, and [`check`] type-checks them.
//!
//! A failure of `go` or the helper is returned as a sentence that names its cause. The packages that it affects get
//! less precise results, and the other packages keep theirs.

mod added_imports; // adds imports to a plan without `go list`
mod cgo; // translates the files that import "C"
mod compare; // asks the helper how a package's API changed
mod dependency_bodies; // type-checks dependencies with their function bodies
mod editor; // runs the helper to make a refactoring
mod editor_plans; // describes packages for a refactoring to type-check
mod helper; // compiles, starts and talks to the helper
mod idle_helper; // keeps a helper process alive between runs
mod inputs; // finds the inputs of `go list` outside the repository's source files
mod jobs; // a unit's cache key, its files for the helper, and its cached result
mod known_units; // tells the helper where the export data of imports is
mod listing; // runs `go list` and `go doc`
mod overlay_dir; // writes files that are replaced in memory to a temporary folder
mod plan; // the units to type-check
mod plan_builder; // turns the output of `go list` into units, in dependency order
mod portable_plan; // keeps a plan in the cache for any worktree with the same headers
mod process; // runs a `go` command, and describes its failure
mod protocol; // the messages to and from the helper
mod replan; // follows added files and imports without `go list`
mod reuse; // decides whether a unit keeps its previous result
mod safe_overlay; // hides unsafe links and irregular files from `go`
mod schedule; // gets a result for each unit: reused, cached or from the helper
mod summaries; // gets value-flow graphs of functions, on demand
mod toolchain; // finds the Go toolchain
mod upgrade; // runs `go get` on copies of the module files

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::cache::Cache;
use crate::model::{BuildTarget, Progress};
use crate::platform::child::timeout;
use crate::repo::{Environment, Root};

pub use compare::compare;
pub use dependency_bodies::dependency_bodies;
pub use editor::Editor;
pub use editor_plans::{EditorPlans, ExportSpec, UnitSpec};
pub use idle_helper::IdleHelper;
pub use jobs::{CheckedUnit, FileFacts, UnitResult};
pub use listing::Invocation;
pub use overlay_dir::OverlayDir;
pub use plan::{CYCLE, CheckPlan, Unit, UnitImport, UnitKind};
pub use portable_plan::PortablePlan;
pub use replan::{EditedFile, EditedFolder};
pub use reuse::PreviousResults;
pub use safe_overlay::SafeOverlay;
pub use schedule::{CheckRun, Interrupted, check};
pub use summaries::summaries;
pub use toolchain::Toolchain;
pub use upgrade::ModuleStatus;

/// A plan for one target, with the result of each of its units.
pub struct CheckedPlan {
    pub target: BuildTarget,
    pub plan: CheckPlan,
    pub results: Vec<UnitResult>,
}

/// Soft bounds on memory. They can slow a build, but never change its results.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryLimits {
    /// Check one unit at a time, and make the helper collect garbage more often.
    pub low_memory: bool,
    /// In bytes, for gosight and the helper together.
    pub max_memory: Option<u64>,
}

/// The context for running `go` and the helper on one source tree, for one target (a GOOS, a GOARCH and build tags).
#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub root: &'a Root,
    pub cache: &'a Cache,
    pub environment: &'a Environment,
    pub toolchain: &'a Toolchain,
    pub target: &'a BuildTarget,
    pub limits: MemoryLimits,
    /// Where a helper process waits between runs. With `None`, every run starts its own.
    pub idle_helper: Option<&'a IdleHelper>,
    pub progress: &'a dyn Progress,
    /// Copies on disk of the files that `root` replaces in memory, if there are any.
    pub overlay_dir: Option<&'a OverlayDir>,
    pub gather: Gather<'a>,
}

/// What the helper reports about the repository's files.
#[derive(Clone, Copy)]
pub enum Gather<'a> {
    /// References, calls and method sets, as well as errors.
    Facts,
    /// Errors only.
    Errors,
    /// Value-flow summaries for these indexes into [`CheckPlan::units`], and facts for the other units.
    Summaries(&'a FxHashSet<usize>),
}

impl Gather<'_> {
    fn wants_summary_of(self, unit: usize) -> bool {
        matches!(self, Self::Summaries(units) if units.contains(&unit))
    }
}

impl Oracle<'_> {
    /// Returns the path at which another process can read a file of the root: the file's temporary copy if the root
    /// replaces it in memory, and otherwise the file itself.
    pub fn content_path(&self, path: &str) -> PathBuf {
        let absolute = self.root.absolute(path);
        match self.overlay_dir {
            Some(overlay_dir) if self.root.replacement(path).is_some() => overlay_dir.temporary_path(&absolute),
            _ => absolute,
        }
    }

    /// Returns the absolute path to give `go` for a path relative to the root.
    fn path_for_go(&self, path: &str) -> PathBuf {
        let absolute = self.root.absolute(path);
        match self.overlay_dir {
            Some(overlay_dir) => overlay_dir.path_for_go(absolute),
            None => absolute,
        }
    }
}
