//! Splits a list of results into pages.
//!
//! Paging keeps no state: each call computes all rows again, and a cursor holds the offset of the next page. The cursor
//! also holds a checksum of the graph, the arguments and the number of rows, so the cursor is rejected if any of the
//! three has changed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::answer::Page;
use super::{Answer, Failure, FailureCode};
use crate::commands::REASON;
use crate::model::{codec, count_with_noun, folder_of};
use crate::render::{Headline, RowLimit, TextWriter};

/// The most folders that are named for the rows that a page lacks.
const MAX_NAMED_FOLDERS: usize = 12;

#[derive(Args)]
pub struct Paging {
    /// Rows a page; 0 for all
    #[arg(long, alias = "top", value_name = "N", default_value_t = 100)]
    pub(super) limit: usize,
    /// Continue after the page that gave this cursor
    #[arg(long)]
    cursor: Option<String>,
    /// Print each file of the whole answer once
    #[arg(long)]
    pub files_only: bool,
}

/// Where a page is in its list, so that a text with fewer rows can still say how to get the others.
pub struct PagedList {
    query_hash: u64,
    start: usize,
    total: usize,
    /// The folder of each row from `start` on, with how many rows in a run have it.
    folders: Vec<(String, usize)>,
    /// How many of the first rows a brief text shows of a long list, if the others say little one by one.
    pub(super) key_rows: Option<usize>,
}

fn cursor_at(query_hash: u64, total: usize, offset: usize) -> String {
    format!("{offset}-{:08x}", codec::quick_hash(&(query_hash, total, offset)) as u32)
}

impl PagedList {
    /// `files` has the file of each row of the whole list, or an empty string.
    fn new(query_hash: u64, start: usize, files: &[&str]) -> Self {
        let folder = |path| match folder_of(path) {
            "" if !path.is_empty() => ".",
            folder => folder,
        };
        let runs = files[start..].chunk_by(|a, b| a == b);
        let folders = runs.map(|run| (folder(run[0]).to_owned(), run.len())).collect();
        Self { query_hash, start, total: files.len(), folders, key_rows: None }
    }

    fn page_until(&self, end: usize) -> Page {
        let (total, truncated) = (self.total, end < self.total);
        let next_cursor = if truncated { cursor_at(self.query_hash, total, end) } else { String::new() };
        Page { count: end - self.start, total, truncated, next_cursor }
    }

    /// Makes the first page of a brief text show only `count` rows, unless the whole list fits.
    pub fn set_key_rows(&mut self, count: usize) {
        if self.start == 0 {
            self.key_rows = Some(count);
        }
    }

    /// Returns the line that says where the rows after the first `shown` are, and how to get them. Returns `None` if
    /// there are none.
    pub fn remainder(&self, shown: usize) -> Option<String> {
        let (total, end) = (self.total, self.start + shown);
        if end >= total {
            return None;
        }
        let (mut counts, mut to_skip) = (BTreeMap::new(), shown);
        for (folder, count) in &self.folders {
            if *count > to_skip && !folder.is_empty() {
                *counts.entry(folder).or_insert(0) += count - to_skip;
            }
            to_skip = to_skip.saturating_sub(*count);
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, count)| Reverse(count));
        let (named, others) = counts.split_at(counts.len().min(MAX_NAMED_FOLDERS));
        let mut places: Vec<_> = named.iter().map(|(folder, count)| format!("{count} in {folder}")).collect();
        if !others.is_empty() {
            let count: usize = others.iter().map(|(_, count)| count).sum();
            places.push(format!("{count} in {}", count_with_noun(others.len(), "other package")));
        }
        let places = if places.is_empty() { String::new() } else { format!(" (the rest: {})", places.join(", ")) };
        let cursor = cursor_at(self.query_hash, total, end);
        Some(format!("more: {shown} of {total} shown{places}; continue with --cursor {cursor}"))
    }
}

impl Paging {
    /// Returns the value of `--limit`.
    pub fn row_limit(&self) -> RowLimit {
        RowLimit(self.limit)
    }

    /// Returns the indexes of the rows that `--cursor` and `--limit` select out of `total`.
    ///
    /// Fails if the cursor was made for another `query_hash` or another total.
    pub(super) fn range(&self, query_hash: u64, total: usize) -> Result<Range<usize>, Failure> {
        let start = match self.cursor.as_deref() {
            None | Some("") => 0,
            Some(cursor) => match cursor.split_once('-').and_then(|(offset, _)| offset.parse().ok()) {
                Some(offset) if offset <= total && cursor_at(query_hash, total, offset) == cursor => offset,
                _ => {
                    return Err(Failure::other(
                        FailureCode::InvalidCursor,
                        "the cursor is of another graph or other arguments",
                        "start again without --cursor",
                    ));
                }
            },
        };
        Ok(start..start + self.row_limit().shown_count(total - start))
    }

    /// Returns the rows that `--cursor` and `--limit` select.
    pub fn page_of<'r, T>(&self, query_hash: u64, rows: &'r [T]) -> Result<&'r [T], Failure> {
        Ok(&rows[self.range(query_hash, rows.len())?])
    }

    /// Returns an answer with one page of `rows`, for results of any type. For `Row`s, use `RowList`.
    ///
    /// `query_hash` identifies the data and the arguments that a cursor is valid for. `file` returns a row's file, or an
    /// empty string, and `write` renders the page as text.
    pub fn paged_answer<T: Serialize + 'static>(
        &self,
        query_hash: u64,
        headline: impl Into<Headline>,
        mut rows: Vec<T>,
        file: impl Fn(&T) -> &str,
        write: impl Fn(&[T], &mut TextWriter) + 'static,
    ) -> Result<Answer, Failure> {
        let files: Vec<_> = rows.iter().map(file).collect();
        if self.files_only {
            return Ok(files_only(&files));
        }
        let range = self.range(query_hash, rows.len())?;
        let list = PagedList::new(query_hash, range.start, &files);
        let answer = Answer::new(rows.drain(range.clone()).collect(), move |rows: &Vec<T>, text| {
            write(text.first_rows(rows), text)
        });
        Ok(Answer { page: list.page_until(range.end), list: Some(list), ..answer }.headline(headline))
    }
}

/// Returns a hash of the arguments that the caller typed, without those that may differ from one page to the next. A
/// cursor is valid only for that hash.
pub fn hash_arguments(matches: &ArgMatches) -> u64 {
    /// The clap ids of the arguments that are not hashed.
    const PRESENTATION: [&str; 8] =
        ["limit", REASON, "cursor", "json", "folder", "no_refresh", "with_source", "mermaid"];
    let mut arguments = Vec::new();
    for id in matches.ids().map(clap::Id::as_str) {
        // clap adds a group for each `Args` struct, under the struct's name. A group only repeats its arguments.
        let is_group = !id.starts_with(char::is_lowercase);
        if is_group || PRESENTATION.contains(&id) || matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        let values: Vec<_> = matches.get_raw(id).into_iter().flatten().map(|value| value.to_string_lossy()).collect();
        arguments.push((id, values));
    }
    arguments.sort();
    codec::quick_hash(&arguments)
}

/// Returns the answer for `--files-only`: each non-empty path once, in order of first appearance.
fn files_only(files: &[&str]) -> Answer {
    #[derive(Serialize)]
    struct FileRow {
        file: String,
    }
    let mut seen = FxHashSet::default();
    let rows: Vec<_> = files
        .iter()
        .filter(|file| !file.is_empty() && seen.insert(**file))
        .map(|&file| FileRow { file: file.to_owned() })
        .collect();
    Answer::unpaged(rows, |rows, text| rows.iter().for_each(|row| text.line(&row.file)))
}
