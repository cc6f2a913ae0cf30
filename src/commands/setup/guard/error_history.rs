//! Remembers the errors that one conversation has been told of, so that an agent in the middle of a change to many
//! files reads each error once.
//!
//! A report shows a few errors and counts the rest. Those that were only counted are shown once the agent has fixed all
//! that it was shown. An error that is fixed is forgotten, and is new if it comes back. The history is in the cache,
//! and losing it only repeats a report.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::model::Digest;
use crate::model::codec::FORMAT_VERSION;
use crate::repo::Root;
use crate::verify::NewError;

/// The most errors that one report shows.
const MAX_SHOWN: usize = 5;

/// What the agent has been told of an error.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Told {
    Shown,
    /// It was among the "N more" of a report.
    Counted,
    /// Nothing, since it is older than the agent's edits.
    Withheld,
}

#[derive(Serialize, Deserialize)]
enum Record {
    /// No check has finished yet. These are the files edited so far.
    Unchecked(BTreeSet<String>),
    /// The errors of the last check by [`NewError::identity`], which several errors can share.
    Checked(BTreeMap<Digest, Vec<Told>>),
}

/// The errors to report after one edit.
pub struct ErrorNews {
    /// In the order of files and lines.
    pub shown: Vec<NewError>,
    /// The number of other errors that the agent has not been shown.
    pub unshown_count: usize,
    /// The number of errors that were shown earlier, and remain.
    pub repeated_count: usize,
}

/// The history of one conversation in one repository.
pub struct ErrorHistory<'a> {
    cache: &'a Cache,
    key: Digest,
}

impl<'a> ErrorHistory<'a> {
    pub fn new(cache: &'a Cache, root: &Root, conversation: &str) -> Self {
        Self { cache, key: Digest::of(&("error history", FORMAT_VERSION, cache.seal(root.path()), conversation)) }
    }

    /// Until the first check finishes, records `paths` and returns all files edited so far. Then it returns `None`.
    pub fn add_unchecked_edits(&self, paths: &[String]) -> Option<Vec<String>> {
        let mut edited = match self.cache.get(self.key) {
            Some(Record::Checked(_)) => return None,
            Some(Record::Unchecked(edited)) => edited,
            None => BTreeSet::new(),
        };
        edited.extend(paths.iter().cloned());
        self.cache.put(self.key, &Record::Unchecked(edited.clone()));
        Some(edited.into_iter().collect())
    }

    /// Records the errors of a check, and returns those to report, if any. `unrelated` errors are never reported.
    pub fn update(&self, errors: Vec<NewError>, unrelated: &[NewError], edited_paths: &[String]) -> Option<ErrorNews> {
        let mut earlier = match self.cache.get(self.key) {
            Some(Record::Checked(earlier)) => earlier,
            _ => BTreeMap::new(),
        };
        let mut has_syntax_error = false;
        let mut current: Vec<_> = unrelated.iter().map(|error| (error.identity(), Told::Withheld)).collect();
        let (mut fresh, mut counted, mut repeated_count) = (Vec::new(), Vec::new(), 0);
        for error in errors {
            let identity = error.identity();
            let told = earlier.get_mut(&identity).and_then(Vec::pop);
            has_syntax_error |= error.problem.is_syntax() && told != Some(Told::Withheld);
            match told {
                None => fresh.push(error),
                Some(Told::Counted) => counted.push(error),
                Some(Told::Shown) => {
                    repeated_count += 1;
                    current.push((identity, Told::Shown));
                }
                Some(Told::Withheld) => current.push((identity, Told::Withheld)),
            }
        }

        let mut unshown = in_order_of_interest(fresh, edited_paths);
        let may_show = if repeated_count == 0 { unshown.len() + counted.len() } else { unshown.len() };
        unshown.extend(in_order_of_interest(counted, edited_paths));
        let mut shown: Vec<_> = unshown.drain(..may_show.min(MAX_SHOWN)).collect();
        current.extend(shown.iter().map(|error| (error.identity(), Told::Shown)));
        current.extend(unshown.iter().map(|error| (error.identity(), Told::Counted)));

        // A syntax error hides type errors, so the earlier errors are not known to be fixed.
        let mut record = if has_syntax_error { earlier } else { BTreeMap::new() };
        for (identity, told) in current {
            record.entry(identity).or_default().push(told);
        }
        self.cache.put(self.key, &Record::Checked(record));

        if shown.is_empty() {
            return None;
        }
        shown.sort_by_key(|error| (error.problem.file.clone(), error.problem.pos()));
        Some(ErrorNews { shown, unshown_count: unshown.len(), repeated_count })
    }
}

/// Orders errors so that a few of them show how far an edit reaches: the first of each file, then the second of each,
/// and so on. Within a round, the edited files come first and test files last.
fn in_order_of_interest(mut errors: Vec<NewError>, edited_paths: &[String]) -> Vec<NewError> {
    errors.sort_by_key(|error| error.problem.pos());
    let mut count_by_file: BTreeMap<String, usize> = BTreeMap::new();
    let mut ranked = Vec::new();
    for error in errors {
        let file = error.problem.file.clone();
        let round = count_by_file.entry(file.clone()).or_default();
        *round += 1;
        ranked.push(((*round, !edited_paths.contains(&file), file.ends_with("_test.go"), file), error));
    }
    ranked.sort_by(|(a, _), (b, _)| a.cmp(b));
    ranked.into_iter().map(|(_, error)| error).collect()
}
