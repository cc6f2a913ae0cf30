//! `gosight recent`: lists the commits that changed a file. `repo::git` reads the history.

use std::path::Path;

use clap::Args;
use serde::Serialize;

use crate::commands::shared::{Answer, Paging};
use crate::commands::{Action, CallContext, Failure};
use crate::graph::root_relative_path;
use crate::model::{codec, count_with_noun};
use crate::render::TextWriter;
use crate::repo::Root;
use crate::repo::git::{Commit, CommitId, Git};

pub const SECONDS_PER_DAY: i64 = 24 * 3600;

/// List the commits that changed a file, newest first, with its age
///
/// Merges do not count, and renames are not followed.
#[derive(Args)]
pub struct Recent {
    #[command(flatten)]
    file: FileArg,
    #[command(flatten)]
    paging: Paging,
}

// The file argument of `recent` and `cochange`. Not a doc comment, which clap would show as help.
#[derive(Args)]
pub struct FileArg {
    /// Any file that git knows, from this folder or the root
    pub file: String,
}

impl FileArg {
    /// Returns the file's path from the root. A relative argument is tried from the working folder and then from the
    /// root, and a file that exists is preferred to a file that is only in the history.
    pub fn resolve(&self, context: &CallContext, root: &Root, git: Git) -> Result<String, Failure> {
        let mut candidates = if Path::new(&self.file).is_absolute() {
            vec![root.relative(&root.absolute(&self.file))]
        } else {
            vec![context.working_folder_in(root).resolve(&self.file), root_relative_path("", &self.file)]
        };
        candidates.retain(|path| !root.git_path(path).starts_with("..") && !root.absolute(path).is_dir());
        if let Some(path) = candidates.iter().find(|path| root.is_file(path)) {
            return Ok(path.clone());
        }
        for path in candidates {
            if !git.commits(None, Some(&path))?.is_empty() {
                return Ok(path);
            }
        }
        Err(Failure::NotFound { query: self.file.clone(), suggestions: Vec::new(), blind_spots: Vec::new() })
    }
}

/// Returns a warning that the history is incomplete, or `None` if the clone is not shallow.
pub fn shallow_clone_note(git: Git) -> Option<String> {
    if git.is_shallow() { Some("this clone is shallow, so older commits are missing".to_owned()) } else { None }
}

/// A commit that changed the file.
#[derive(Serialize)]
struct CommitRow {
    commit: CommitId,
    file: String,
    /// The commit's time, in RFC 3339 format.
    date: String,
    /// The number of whole days from the commit until now.
    age_days: usize,
    author: String,
    /// The first line of the commit message.
    subject: String,
}

impl Action for Recent {
    fn run(&self, context: &CallContext) -> Result<Answer, Failure> {
        let root = context.index()?.root;
        let (git, now) = (Git::open(&root)?, jiff::Timestamp::now().as_second());
        let path = self.file.resolve(context, &root, git)?;
        let to_row = |Commit { id, time, author, subject }| CommitRow {
            date: jiff::Timestamp::from_second(time).unwrap_or_default().to_string(),
            age_days: (now.saturating_sub(time) / SECONDS_PER_DAY).max(0) as usize,
            file: path.clone(),
            commit: id,
            author,
            subject,
        };
        let rows: Vec<_> = git.commits(None, Some(&path))?.into_iter().map(to_row).collect();
        let headline = match (rows.first(), rows.last()) {
            (Some(newest), Some(oldest)) => format!(
                "{}, the last {} ago and the first {} ago",
                count_with_noun(rows.len(), "commit"),
                count_with_noun(newest.age_days, "day"),
                count_with_noun(oldest.age_days, "day")
            ),
            _ => "no commit".to_owned(),
        };
        let write = |rows: &[CommitRow], text: &mut TextWriter| {
            let day = |row: &CommitRow| row.date.split('T').next().unwrap_or_default().to_owned();
            text.table(
                rows.iter()
                    .map(|row| vec![row.commit.short().to_owned(), day(row), row.author.clone(), row.subject.clone()]),
            )
        };
        // A paging cursor is valid only for this file and its newest commit.
        let cursor_key = codec::quick_hash(&(&path, rows.first().map(|row| &row.commit)));
        let answer = self.paging.paged_answer(cursor_key, headline, rows, |row| &row.file, write)?;
        Ok(answer.with_subject(&self.file.file, path).with_note(shallow_clone_note(git)))
    }
}
