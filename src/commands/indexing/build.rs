//! `gosight build`: builds or refreshes the stored graph, through the `index` module.
//!
//! The flags for build tags and memory are defined here, and shared with `gosight mcp`. `gosight watch` shares the
//! flags for memory.

use std::path::{Path, PathBuf};
use std::time::Instant;

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use serde::Serialize;

use super::stats::{GraphTotals, write_degraded};
use crate::commands::shared::Answer;
use crate::commands::{Action, CallContext, Failure, ROOT_PATH};
use crate::index::{GraphRequest, Index, Snapshot};
use crate::model::{AnalysisMode, BuildSettings, Completeness, Precision, Progress, count_with_noun};
use crate::oracle::MemoryLimits;
use crate::project::Project;

/// Build the graph, or bring it up to date
///
/// Queries do this by themselves, keeping the mode, the tags and --deps of the last build. Exits 0 once a graph of any precision is published.
#[derive(Args)]
pub struct Build {
    /// A folder in the repository
    #[arg(id = ROOT_PATH, value_name = "PATH")]
    path: Option<PathBuf>,
    /// Type-check every package (the default)
    #[arg(long, conflicts_with = "ast")]
    precise: bool,
    /// Use syntax alone, which needs no Go and proves nothing
    #[arg(long)]
    ast: bool,
    /// Also read the bodies of dependencies and the standard library, once for all repositories
    #[arg(long, conflicts_with = "ast")]
    deps: bool,
    /// Exit 1 unless the graph is precise and complete
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    tags: TagArgs,
    #[command(flatten)]
    memory: MemoryArgs,
}

#[derive(Args, Clone)]
pub struct TagArgs {
    /// Build tags, in place of those in GOFLAGS
    #[arg(long, value_name = "A,B")]
    tags: Option<Vec<String>>,
}

impl TagArgs {
    /// Returns the tags, split at commas and spaces, or `None` if `--tags` was not given.
    pub fn parsed(&self) -> Option<Vec<String>> {
        Some(self.tags.as_ref()?.iter().flat_map(|list| list.split([',', ' '])).map(str::to_owned).collect())
    }
}

#[derive(Args, Clone)]
pub struct MemoryArgs {
    /// With `low`, check one package at a time and collect garbage early
    #[arg(long, value_name = "MODE", default_value = "normal")]
    memory_mode: MemoryMode,
    /// A soft limit such as 1GiB, which costs time and never precision
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<ByteSize>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum MemoryMode {
    Normal,
    Low,
}

impl MemoryArgs {
    /// Opens the index of the repository that contains `path`, with these memory limits. `path` is relative to the
    /// command's working folder, and `None` means that folder.
    pub fn open_index<'a>(&self, path: Option<&PathBuf>, context: &CallContext<'a>) -> Result<Index<'a>, Failure> {
        self.open_index_at(
            &path.map_or_else(|| context.working_folder.clone(), |path| context.working_folder.join(path)),
            context.progress,
        )
    }

    /// Opens the index of the repository that contains `folder`, with these memory limits.
    pub fn open_index_at<'a>(&self, folder: &Path, progress: &'a dyn Progress) -> Result<Index<'a>, Failure> {
        let mut index = Index::open(folder, progress)?;
        index.limits = MemoryLimits {
            low_memory: self.memory_mode == MemoryMode::Low,
            max_memory: self.max_memory.map(|size| size.as_u64()),
        };
        Ok(index)
    }
}

/// The size of the graph, and the work that a build or refresh did.
#[derive(Serialize)]
struct BuildReport {
    #[serde(flatten)]
    totals: GraphTotals,
    /// The number of source files whose data was kept from the previous graph.
    reused_files: usize,
    /// The number of folders in which some source file was indexed again.
    rebuilt_packages: usize,
    /// The length of `checked_folders`.
    checked_packages: usize,
    /// The repository's folders that were type-checked.
    checked_folders: Vec<String>,
    duration_ms: u128,
}

/// Returns the answer that reports a build or refresh which began at `started`.
pub fn build_answer(Snapshot { graph, state, stats, .. }: Snapshot, started: Instant) -> Answer {
    let (totals, elapsed) = (GraphTotals::of(&graph), started.elapsed());
    let headline = format!(
        "{totals}; {} type-checked in {:.2} s",
        count_with_noun(stats.checked_folders.len(), "package"),
        elapsed.as_secs_f64()
    );
    let report = BuildReport {
        totals,
        reused_files: stats.reused_files,
        rebuilt_packages: stats.rebuilt_packages,
        checked_packages: stats.checked_folders.len(),
        checked_folders: stats.checked_folders,
        duration_ms: elapsed.as_millis(),
    };
    let text_state = state.clone();
    Answer::new(report, move |_, text| write_degraded(&text_state, text)).headline(headline).state(state)
}

impl Action for Build {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let started = Instant::now();
        let settings = BuildSettings {
            mode: if self.ast { AnalysisMode::Ast } else { AnalysisMode::Precise },
            tags: self.tags.parsed(),
            deps: self.deps,
        };
        let index = self.memory.open_index(self.path.as_ref(), context)?;
        let snapshot = index.snapshot(&GraphRequest::Build(settings))?;
        let unread =
            if self.deps { Project::new(index, snapshot.clone()).read_all_dependencies()? } else { Vec::new() };
        let is_precise_and_complete =
            snapshot.state.precision == Precision::Precise && snapshot.state.completeness == Completeness::Complete;
        let mut answer = build_answer(snapshot, started).with_blind_spots(unread);
        if self.strict && !is_precise_and_complete {
            answer.exit_code = 1;
            answer.notes.push("the graph is published, but --strict wants it precise and complete".to_owned());
        }
        Ok(answer)
    }
}
