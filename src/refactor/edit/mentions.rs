//! Finds the strings, tags, comments and other files that still spell an old name or path after an edit.
//!
//! This is a text search, so it weighs how likely a match is. A qualified name, such as `store.Open`, counts anywhere.
//! So does a *distinctive* name, which has a capital or an underscore after its first letter. A plain word such as
//! `Open` counts only in a Go string: if it is the whole string or a word of a tag, or if it is exported and the string
//! is in its own package.

use rayon::prelude::*;
use regex::bytes::Regex;

use super::{Edit, EditRequest, Remark, TodoKind};
use crate::model::{SymbolId, base_name, folder_of, is_exported};
use crate::refactor::context::RefactorContext;
use crate::repo::FileChange;
use crate::repo::tokens::{TokenKind, tokens};

/// Files that record the past, and rightly keep old names.
const HISTORY_FILES: [&str; 4] = ["changelog", "changes", "history", "release"];

/// The patterns of an edit's old names and paths. Each is `None` if it has no alternative.
struct OldNames {
    anywhere: Option<Regex>,
    /// A whole string, or a word in a struct tag.
    in_any_string: Option<Regex>,
    /// For a folder, the words that count in its strings.
    in_own_strings: Vec<(String, Regex)>,
}

fn any_of(alternatives: &[String]) -> Option<Regex> {
    if alternatives.is_empty() { None } else { Regex::new(&alternatives.join("|")).ok() }
}

fn word(text: &str) -> String {
    format!(r"(?-u:\b{{start-half}}){}(?-u:\b{{end-half}})", regex::escape(text))
}

impl OldNames {
    /// `keeps_names` is true for a move, which changes only the qualifiers.
    fn new(context: &RefactorContext, symbols: &[SymbolId], keeps_names: bool, folders: &[String]) -> Self {
        let (mut anywhere, mut in_any_string, mut in_own_strings) = (Vec::new(), Vec::new(), Vec::new());
        for id in symbols.iter().filter(|id| !id.is_init_or_blank()) {
            let name = id.identifier();
            anywhere.push(word(&context.display_name(id)));
            if keeps_names {
                continue;
            }
            let is_distinctive = name.chars().skip(1).any(|c| c.is_uppercase() || c == '_') && name.len() > 4;
            if is_distinctive {
                anywhere.push(word(name));
            } else if id.is_member_name() {
                anywhere.push(word(&id.short_name()));
            }
            in_any_string.push(format!(r#"^.{}.$|^`.*:"[^"]*{}"#, regex::escape(name), word(name)));
            if is_exported(name)
                && let Some(folder) = context.source_set.package_folder(id.package())
            {
                in_own_strings.extend(any_of(&[word(name)]).map(|pattern| (folder.to_owned(), pattern)));
            }
        }
        for folder in folders {
            anywhere.push(word(&context.source_set.import_path(folder)));
            let spellings = if folder.contains('/') { vec![word(folder)] } else { path_spellings(folder) };
            anywhere.extend(spellings);
        }
        Self { anywhere: any_of(&anywhere), in_any_string: any_of(&in_any_string), in_own_strings }
    }

    /// Returns the mentions in one file: the first of each string and comment, or outside Go the first of all.
    fn find(&self, path: &str, text: &[u8]) -> Vec<Remark> {
        let remark = |offset: usize, place: &str, found: &[u8]| {
            let line = memchr::memchr_iter(b'\n', &text[..offset]).count() as u32 + 1;
            let found = String::from_utf8_lossy(found);
            Remark::at_line(path, line, format!("{place} spells {}", found.trim_matches(['"', '`'])))
        };
        if !path.ends_with(".go") {
            let first = self.anywhere.as_ref().and_then(|pattern| pattern.find(text));
            return first.map(|found| remark(found.start(), "this file", found.as_bytes())).into_iter().collect();
        }
        let own =
            self.in_own_strings.iter().filter(|(folder, _)| folder == folder_of(path)).map(|(_, pattern)| pattern);
        let in_strings: Vec<_> = self.anywhere.iter().chain(&self.in_any_string).chain(own).collect();
        let mut remarks = Vec::new();
        for token in tokens(text) {
            let (place, patterns) = match token.kind {
                TokenKind::Quoted => ("a string", &in_strings[..]),
                TokenKind::Comment => ("a comment", &in_strings[..usize::from(self.anywhere.is_some())]),
                _ => continue,
            };
            if let Some(found) = patterns.iter().find_map(|pattern| pattern.find(token.text(text))) {
                remarks.push(remark(token.start as usize + found.start(), place, found.as_bytes()));
            }
        }
        remarks
    }
}

/// Returns the patterns under which a folder at the root is a path and not just a word: `./name` and `name/`.
fn path_spellings(folder: &str) -> Vec<String> {
    let name = regex::escape(folder);
    vec![format!(r"\./{name}(?-u:\b)"), format!(r#"(?m:^|[ \t"'`(=]){name}/"#)]
}

/// Adds a todo for each mention of the edit's changed symbols, or of `vanished_folders`.
pub fn add_todos(context: &RefactorContext, edit: &mut Edit, request: EditRequest, vanished_folders: &[String]) {
    let keeps_names = match request {
        EditRequest::Rename { .. } | EditRequest::Remove { .. } => false,
        EditRequest::Move { .. } => true,
        EditRequest::Signature(_) | EditRequest::AddMethod { .. } | EditRequest::Rewrite { .. } => return,
    };
    let _span = tracing::debug_span!("mentions").entered();
    let names = OldNames::new(context, &edit.changed_symbols, keeps_names, vanished_folders);
    let root = context.project.index.root.with_overlay(FileChange::overlay(&edit.changes));
    let mut paths = context.project.checkout_files().to_vec();
    paths.extend(edit.changes.iter().map(|change| change.path().to_owned()));
    paths.sort();
    paths.dedup();
    paths.retain(|path| {
        let name = base_name(path).to_lowercase();
        path.ends_with(".go")
            || !HISTORY_FILES.iter().any(|prefix| name.starts_with(prefix) || path.starts_with(prefix))
    });
    let in_file = |path: &String| match root.read(path) {
        Ok(text) if memchr::memchr(0, &text).is_none() => names.find(path, &text),
        _ => Vec::new(),
    };
    for remark in paths.par_iter().flat_map_iter(in_file).collect::<Vec<_>>() {
        let is_listed = edit.todo.iter().any(|todo| todo.remark.file == remark.file && todo.remark.line == remark.line);
        if !is_listed {
            edit.add_todo(TodoKind::Mention, remark);
        }
    }
}
