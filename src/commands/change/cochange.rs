//! `gosight cochange`: ranks the files that change in the same commits as a given file. `change::cochange` counts them.

use clap::Args;
use serde::Serialize;

use super::recent::{FileArg, SECONDS_PER_DAY, shallow_clone_note};
use crate::change::cochange::{CochangedFile, Cochanges};
use crate::commands::shared::{Answer, Paging};
use crate::commands::{Action, CallContext, Failure};
use crate::model::{codec, count_with_noun};
use crate::render::{Headline, TextWriter, amount};
use crate::repo::git::Git;

/// Rank the files that change in the same commits as a file
///
/// By Jaccard's index: the commits that change both, out of those that change either. Merges, and commits of over 100
/// files, do not count.
#[derive(Args)]
pub struct Cochange {
    #[command(flatten)]
    file: FileArg,
    /// How far back to look
    #[arg(long, value_name = "N", default_value_t = 90)]
    days: u32,
    #[command(flatten)]
    paging: Paging,
}

/// A file that shares commits with the file that the user named.
#[derive(Serialize)]
struct CochangeRow {
    file: String,
    /// The commits that change both files, as a fraction of the commits that change either.
    jaccard: f64,
    /// The number of commits that change both files.
    together: usize,
    /// The number of commits in the period that change this row's file, not counting very large commits.
    commits: usize,
}

impl From<CochangedFile> for CochangeRow {
    fn from(CochangedFile { path, jaccard, shared_commits, commits }: CochangedFile) -> Self {
        Self { file: path, jaccard, together: shared_commits, commits }
    }
}

impl Action for Cochange {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let root = context.index()?.root;
        let git = Git::open(&root)?;
        let path = self.file.resolve(context, &root, git)?;
        let since = jiff::Timestamp::now().as_second() - i64::from(self.days) * SECONDS_PER_DAY;
        let commits = git.commits(Some(since), None)?;
        let cochanges = Cochanges::of(&root, git, &path, &commits)?;
        let rows: Vec<_> = cochanges.files.into_iter().map(CochangeRow::from).collect();
        let own_commits = count_with_noun(cochanges.target_commits, "commit");
        let period = format!(" in its {own_commits} of the last {}", count_with_noun(self.days as usize, "day"));
        let headline = Headline::sentence(amount(rows.len(), "file"), "changed with", period);
        let write = |rows: &[CochangeRow], text: &mut TextWriter| {
            text.table(rows.iter().map(|row| {
                vec![
                    format!("{:.2}", row.jaccard),
                    row.file.clone(),
                    format!("{} of its {}", row.together, count_with_noun(row.commits, "commit")),
                ]
            }))
        };
        // A paging cursor is valid only for this file, period and newest commit.
        let cursor_key = codec::quick_hash(&(&path, self.days, commits.first().map(|commit| &commit.id)));
        let answer = self.paging.paged_answer(cursor_key, headline, rows, |row| &row.file, write)?;
        Ok(answer
            .with_subject(&self.file.file, path)
            .with_note(shallow_clone_note(git))
            .with_blind_spots(cochanges.blind_spots))
    }
}
