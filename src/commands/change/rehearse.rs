//! `gosight rehearse`: lists the compile errors that a patch, or the changes since a revision, would add.
//!
//! `verify` type-checks the changed sources in memory and compares their errors with the earlier ones.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::change::base_commit;
use crate::change::data_files::is_irrelevant;
use crate::commands::shared::{Answer, FailureCode, ListArgs, QueryContext, RowList, Since, SourceLines, read_input};
use crate::commands::{Failure, Query};
use crate::model::count_with_noun;
use crate::render::rows::compile_errors::{error_rows, write_errors};
use crate::render::rows::plan::type_check_summary;
use crate::render::{Headline, list_sentence};
use crate::repo::patch::{self, MAX_PATCH_SIZE};
use crate::verify::{CheckReport, rehearse_patch, rehearse_since};

/// List the new compile errors of your edits, or of a diff
///
/// Dependents, tests, other platforms and tag sets are included, and no file is changed. Rows are at the patched lines,
/// and an old error that moved is not new. Without a patch it checks the working tree against HEAD. Exits 0 for no new
/// error, 1 for some, and 2 if it cannot tell.
#[derive(Args)]
pub struct Rehearse {
    /// A unified diff: text, file or `-`
    #[arg(long, value_name = "FILE", allow_hyphen_values = true, conflicts_with_all = ["uncommitted", "since"])]
    patch: Option<PathBuf>,
    #[command(flatten)]
    since: Since,
    #[command(flatten)]
    list: ListArgs,
}

/// Reports whether the value of `--patch` is a diff's text and not a path, going by whether it has a line break.
fn is_inline_patch(patch: &Path) -> bool {
    patch.as_os_str().as_encoded_bytes().contains(&b'\n')
}

/// Returns the diff that `--patch` gives: inline, in a file, or on standard input.
fn read_patch(ctx: &QueryContext, path: &Path) -> Result<Vec<u8>, Failure> {
    let read = if is_inline_patch(path) {
        Ok(path.as_os_str().as_encoded_bytes().to_vec())
    } else {
        read_input(ctx.working_folder, path, ctx.caller, MAX_PATCH_SIZE + 1)
    };
    let problem = match read {
        Ok(bytes) if bytes.len() as u64 > MAX_PATCH_SIZE => format!("it is larger than {} MiB", MAX_PATCH_SIZE >> 20),
        Ok(bytes) => return Ok(bytes),
        Err(error) => error.to_string(),
    };
    let name = if is_inline_patch(path) { Path::new("the patch") } else { path };
    Err(Failure::other(
        FailureCode::PatchInvalid,
        format!("{} cannot be read: {problem}", name.display()),
        "give a unified diff's text, or the path of its file",
    ))
}

impl Query for Rehearse {
    const EXITS_WITH_VERDICT: bool = true;

    fn run(&self, ctx: &QueryContext) -> Result<Answer, Failure> {
        let (project, graph) = (ctx.project, ctx.graph);
        project.require_current()?;
        let (report, name) = match &self.patch {
            Some(path) => {
                let patched = patch::apply(&project.index.root, &read_patch(ctx, path)?)?;
                let name = count_with_noun(patched.paths().count(), "patched file");
                (rehearse_patch(project, patched)?, name)
            }
            None => {
                let (commit, name) = base_commit(project, self.since.since.as_deref())?;
                (rehearse_since(project, &commit)?, name)
            }
        };
        let inconclusive_reason = report.inconclusive_reason();
        let CheckReport { errors, blind_spots, checked_targets, mut data_files, .. } = report;
        data_files.retain(|path| !is_irrelevant(path));
        let data_note = list_sentence("no compiler reads these, and `affected` says which tests may", data_files);
        let rows = error_rows(graph, errors);
        let link = if self.patch.is_some() { "from" } else { "" };
        // The verdict counts every error, including those that the filters of the command line hide.
        let (exit_code, headline) = match (rows.len(), inconclusive_reason) {
            (0, Some(reason)) => {
                (2, Headline::sentence("cannot tell whether there are new errors", link, format!(": {reason}")))
            }
            (0, None) => (0, Headline::sentence("no new compile errors", link, "")),
            (count, _) => (1, Headline::sentence(count_with_noun(count, "new compile error"), link, "")),
        };
        let mut list = RowList::new(ctx, &self.list, rows)?;
        list.headline = headline;
        let query = match &self.patch {
            Some(path) if !is_inline_patch(path) => path.display().to_string(),
            _ => self.since.since.clone().unwrap_or_default(),
        };
        let answer = list.answer_with_writer(SourceLines::Hidden, write_errors)?.with_subject(&query, name);
        Ok(Answer {
            exit_code,
            ..answer
                .with_note(Some(type_check_summary(&checked_targets)))
                .with_note(data_note)
                .with_blind_spots(blind_spots)
        })
    }
}
