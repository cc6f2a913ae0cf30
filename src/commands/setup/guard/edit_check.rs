//! After an edit: type-checks the repository on every platform, and reports the errors that the agent does not know of.
//!
//! The errors are those of `gosight rehearse`, which compares the working tree with HEAD. The stored graph would be the
//! wrong baseline: any query may refresh it, and it has only one platform. Without a commit, every error counts, and
//! `error_history` alone tells the old from the new.

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use super::edited_files::{EditedFiles, edited_files};
use super::error_history::ErrorHistory;
use super::error_summary::{Baseline, ErrorSummary};
use super::event::HookEvent;
use crate::cache::Cache;
use crate::commands::Failure;
use crate::index::{self, GraphRequest, Index, STACK_BYTES};
use crate::model::{AnalysisMode, BuildTarget, NoProgress};
use crate::project::Project;
use crate::repo::git::{self, Git};
use crate::store;
use crate::verify::{AllErrors, NewError, rehearse_since};

/// The most attempts at a check while files change, as they do when another hook formats the edited file.
const MAX_TRIES: usize = 3;

/// The compile errors of a repository after an edit.
struct Findings {
    baseline: Baseline,
    /// The platform and build tags of the graph.
    own_target: BuildTarget,
    errors: Vec<NewError>,
    /// The errors that the edit cannot have caused, which are only remembered.
    unrelated: Vec<NewError>,
}

/// Returns the text for the agent, or `None` if there is no new error, or the check fails or takes too long.
pub fn report(event: &HookEvent, time_limit: Duration) -> Option<String> {
    let started = Instant::now();
    let mut reports = Vec::new();
    for edited in edited_files(event) {
        let Some(time_left) = time_limit.checked_sub(started.elapsed()) else { break };
        reports.extend(report_repository(edited, &event.conversation(), &event.working_folder, time_left));
    }
    if reports.is_empty() { None } else { Some(reports.join("\n")) }
}

fn report_repository(
    EditedFiles { root, paths }: EditedFiles,
    conversation: &str,
    working_folder: &Path,
    time_limit: Duration,
) -> Option<String> {
    let index = Index::new(root.clone(), Cache::open().ok()?, &NoProgress);
    // After `build --ast`, gosight must not start `go`.
    if index.settings().mode == AnalysisMode::Ast {
        return None;
    }
    let cache = index.cache.clone();
    let history = ErrorHistory::new(&cache, &root, conversation);
    let unchecked_edits = history.add_unchecked_edits(&paths);
    let Findings { baseline, own_target, errors, unrelated } =
        run_with_time_limit(time_limit, move || check_with_retries(&index, unchecked_edits.as_deref()))?
            .inspect_err(|failure| tracing::debug!(%failure, "the edit was not checked"))
            .ok()?;
    // The history changes only here, so a check that ran out of time leaves its errors for the next one to report.
    let news = history.update(errors, &unrelated, &paths)?;
    Some(ErrorSummary { news, baseline, own_target, root: &root, working_folder }.text())
}

/// Runs `work` on another thread, and abandons it after `time_limit`.
///
/// Abandoned work ends with the process, as it would on `kill -9`: the programs that it started are killed, the stored
/// graph is replaced only by a whole one, and the packages checked so far stay in the cache. Cancelling the work would
/// not do, since it may be waiting for the lock of another gosight.
fn run_with_time_limit<T: Send + 'static>(
    time_limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || sender.send(work()).is_ok()).ok()?;
    receiver.recv_timeout(time_limit).ok()
}

/// Runs [`check`], again if files change meanwhile or the stored graph turns out to be damaged.
fn check_with_retries(index: &Index, first_edits: Option<&[String]>) -> Result<Findings, Failure> {
    let mut outcome = check(index, &GraphRequest::Current, first_edits);
    for _ in 1..MAX_TRIES {
        let request = match &outcome {
            Err(Failure::Index(index::Error::Store(store::Error::Damaged(_)))) => GraphRequest::Rebuild,
            Err(failure) if failure.is_caused_by_file_change() => GraphRequest::Current,
            _ => break,
        };
        outcome = check(index, &request, first_edits);
    }
    outcome
}

/// Refreshes the graph and finds the errors. `first_edits` has the files edited so far, if no check has finished yet in
/// this conversation.
fn check(index: &Index, request: &GraphRequest, first_edits: Option<&[String]>) -> Result<Findings, Failure> {
    // An index keeps its first list of files, so each attempt needs a copy.
    let index = index.clone();
    let snapshot = index.snapshot(request)?;
    let project = Project::new(index.with_files_of(&snapshot), snapshot);
    let own_target = project.graph().catalog.target.clone();
    match Git::open(&project.index.root).and_then(|git| git.commit("HEAD")) {
        Ok(head) => {
            let errors = rehearse_since(&project, &head)?.errors;
            Ok(Findings { baseline: Baseline::Head, own_target, errors, unrelated: Vec::new() })
        }
        Err(git::Error::NoRepository(_) | git::Error::NoProgram | git::Error::UnknownRevision(_)) => {
            let AllErrors { near_edits: mut errors, elsewhere } =
                AllErrors::of(&project, first_edits.unwrap_or_default())?;
            if first_edits.is_some() {
                return Ok(Findings { baseline: Baseline::None, own_target, errors, unrelated: elsewhere });
            }
            errors.extend(elsewhere);
            Ok(Findings { baseline: Baseline::LastCheck, own_target, errors, unrelated: Vec::new() })
        }
        Err(error) => Err(error.into()),
    }
}
