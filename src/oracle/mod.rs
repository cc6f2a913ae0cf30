//! The type checker's side: the only code that starts `go` or the helper.
//!
//! A failure here is a value, a sentence that names its cause, and costs
//! precision only for the packages that it touches.

mod cgo;
mod helper;
mod jobs;
mod listing;
mod plan;
mod process;
mod protocol;
mod schedule;
mod toolchain;

use std::time::Duration;

use crate::cache::Cache;
use crate::model::{Progress, Target};
use crate::repo::{Environment, Root};

pub use jobs::{Checked, FileFacts, UnitResult};
pub use listing::Invocation;
pub use plan::{Plan, Unit, UnitKind};
pub use schedule::{Previous, Run, SourceChanged, check};
pub use toolchain::Toolchain;

/// How long one package, or one run of `go`, may take.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);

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
    pub progress: &'a dyn Progress,
}

fn timeout() -> Duration {
    let seconds = std::env::var("GOSIGHT_TIMEOUT").ok().and_then(|seconds| seconds.parse().ok());
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(DEFAULT_TIMEOUT)
}
