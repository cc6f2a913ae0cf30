//! The type checker's side: the only code that starts `go` or the helper.
//!
//! A failure here is a value, a sentence that names its cause, and costs
//! precision only for the packages that it touches.

mod cgo;
mod compare;
mod helper;
mod inputs;
mod jobs;
mod listing;
mod plan;
mod process;
mod protocol;
mod schedule;
mod screen;
mod spare;
mod stage;
mod summaries;
mod toolchain;

use std::path::PathBuf;

use rustc_hash::FxHashSet;

use crate::cache::Cache;
use crate::model::{Progress, Target};
use crate::platform::child::timeout;
use crate::repo::{Environment, Root};

pub use compare::compare;
pub use jobs::{Checked, FileFacts, UnitResult};
pub use listing::Invocation;
pub use plan::{CYCLE, Import, Plan, Unit, UnitKind};
pub use schedule::{Interrupted, Previous, Run, check};
pub use screen::Screen;
pub use spare::Spare;
pub use stage::Stage;
pub use summaries::summaries;
pub use toolchain::Toolchain;

/// Soft bounds on memory, which cost time and never precision.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub low_memory: bool,
    pub max_memory: Option<u64>,
}

/// What every step of the oracle works with.
#[derive(Clone, Copy)]
pub struct Oracle<'a> {
    pub root: &'a Root,
    pub cache: &'a Cache,
    pub environment: &'a Environment,
    pub toolchain: &'a Toolchain,
    pub target: &'a Target,
    pub limits: Limits,
    pub spare: Option<&'a Spare>,
    pub progress: &'a dyn Progress,
    /// Holds the root's overlay.
    pub stage: Option<&'a Stage>,
    pub gather: Gather<'a>,
}

#[derive(Clone, Copy)]
pub enum Gather<'a> {
    Facts,
    Errors,
    /// In place of the facts of these units.
    Summaries(&'a FxHashSet<usize>),
}

impl Gather<'_> {
    fn summarizes(self, unit: usize) -> bool {
        matches!(self, Self::Summaries(units) if units.contains(&unit))
    }
}

impl Oracle<'_> {
    /// Where the content of a file of the root is.
    fn readable(&self, path: &str) -> PathBuf {
        let stage = self.stage.filter(|_| self.root.replacement(path).is_some());
        stage.map_or_else(|| self.root.absolute(path), |stage| stage.staged(&self.root.absolute(path)))
    }

    /// How `go` must be told of a folder.
    fn for_go(&self, folder: &str) -> PathBuf {
        self.stage.map_or_else(|| self.root.absolute(folder), |stage| stage.for_go(self.root.absolute(folder)))
    }
}
