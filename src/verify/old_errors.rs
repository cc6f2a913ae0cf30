//! Tells which compile errors of an edited tree it had before the edit.
//!
//! Positions cannot be compared, since an edit moves lines. So an error is old if an earlier one has the same message,
//! and the same enclosing declaration or line of text. Each earlier error matches at most once, and the strictest
//! matches are made first.

use std::collections::BTreeMap;

use super::NewError;
use crate::model::{Digest, folder_of};

/// An identifier before and after a rename.
#[derive(Clone, Copy)]
pub struct NameChange<'a> {
    pub old: &'a str,
    pub new: &'a str,
}

/// What an edit may have done to the words of an old error.
#[derive(Clone, Copy, Default)]
pub struct OldErrorMatcher<'a> {
    /// Set if the edit is a rename, so that an old error is still recognised when it mentions the new name.
    pub renamed: Option<NameChange<'a>>,
    /// The edit is a finished refactoring, which may move code to another package and export its names.
    pub is_for_refactoring: bool,
}

/// The errors of the later tree, split by whether the earlier tree has them too.
pub struct ErrorDiff {
    pub new: Vec<NewError>,
    pub preexisting: Vec<NewError>,
}

/// What two errors must share, besides their message, to count as the same error.
#[derive(Clone, Copy)]
enum MatchBy {
    DeclarationAndLineText,
    Declaration,
    LineText,
    /// The declaration's name in any package. Only the first line of the message counts, without qualifiers and case.
    NameInAnyPackage,
}

/// The identity of an error under one [`MatchBy`]. A field that is not compared is `None`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ErrorKey {
    message: String,
    declaration: Option<String>,
    folder_and_line_text: Option<(String, String)>,
}

/// Returns `text` in lower case and with only the last name of each selector: `use store.Item` gives `use item`.
fn without_qualifiers(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
    words.map(|word| word.rsplit('.').next().unwrap_or(word).to_lowercase()).collect::<Vec<_>>().join(" ")
}

impl NewError {
    /// Returns a digest of the error's file, declaration and message, which an edit that only moves lines leaves alone.
    pub fn identity(&self) -> Digest {
        let ErrorKey { message, declaration, .. } = OldErrorMatcher::default().key(self, MatchBy::Declaration);
        Digest::of(&(&self.problem.file, declaration, message))
    }
}

impl OldErrorMatcher<'_> {
    /// Splits the later tree's `errors` into new ones and those that match one of `old_errors`.
    pub(super) fn split(self, mut errors: Vec<NewError>, mut old_errors: Vec<NewError>) -> ErrorDiff {
        let mut rounds = vec![MatchBy::DeclarationAndLineText, MatchBy::Declaration, MatchBy::LineText];
        if self.is_for_refactoring {
            rounds.push(MatchBy::NameInAnyPackage);
        }
        let mut preexisting = Vec::new();
        for match_by in rounds {
            let mut unmatched: BTreeMap<ErrorKey, Vec<NewError>> = BTreeMap::new();
            for error in old_errors {
                unmatched.entry(self.key(&error, match_by)).or_default().push(error);
            }
            let take_old_match =
                |error: &mut NewError| unmatched.get_mut(&self.key(error, match_by)).and_then(Vec::pop).is_some();
            preexisting.extend(errors.extract_if(.., take_old_match));
            old_errors = unmatched.into_values().flatten().collect();
        }
        ErrorDiff { new: errors, preexisting }
    }

    fn key(self, NewError { problem, context, .. }: &NewError, match_by: MatchBy) -> ErrorKey {
        let full_message = self.undo_rename(&problem.message);
        // A message may quote a position, such as `a.go:3:6`, which an edit moves.
        let words: Vec<_> = full_message.split(' ').filter(|word| !word.contains(".go:")).collect();
        let message = words.join(" ");
        let declaration = Some(self.undo_rename(&context.owner));
        let folder_and_line_text = Some((folder_of(&problem.file).to_owned(), self.undo_rename(&context.line_text)));
        match match_by {
            MatchBy::DeclarationAndLineText => ErrorKey { message, declaration, folder_and_line_text },
            MatchBy::Declaration => ErrorKey { message, declaration, folder_and_line_text: None },
            MatchBy::LineText => ErrorKey { message, declaration: None, folder_and_line_text },
            MatchBy::NameInAnyPackage => ErrorKey {
                message: without_qualifiers(message.lines().next().unwrap_or_default()),
                declaration: Some(self.undo_rename(context.owner.name()).to_lowercase()),
                folder_and_line_text: None,
            },
        }
    }

    /// Returns `text` with the new name replaced by the old one, if the edit is a rename.
    fn undo_rename(self, text: &str) -> String {
        match self.renamed {
            Some(NameChange { old, new }) => text.replace(new, old),
            None => text.to_owned(),
        }
    }
}
