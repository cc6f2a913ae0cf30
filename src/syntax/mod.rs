//! The syntax tier: one file's bytes to facts, with tree-sitter.
//!
//! [`outline`] runs on every file and skips function bodies. The resolver parses
//! them too, and runs only where the type checker cannot vouch for a file.

mod digest;
mod doc_links;
mod edits;
mod names;
mod outline;
mod padding;
mod parameters;
mod parse;
mod repair;
mod resolve;
mod source;
mod summary;
mod templates;

use rustc_hash::FxHashMap;

use crate::model::Mentions;
use crate::repo::Header;
use crate::repo::tokens::TokenKind;

pub use doc_links::doc_links;
pub use edits::{Declaration, Edit};
pub use names::{Qualifier, bare, faces, is_use, local_before, names, names_own_type, opening_line, paths, uses_of};
pub use outline::{Outlined, outline};
pub use parameters::parameters;
pub use resolve::{PackageInput, Resolved, Universe, resolve};
pub use source::{line, line_with};
pub use summary::summary;
pub use templates::template_names;

/// Trees nested deeper than this are not looked into.
const MAX_DEPTH: usize = 500;

/// The identifiers of a Go or assembly file.
pub fn mentions(text: &[u8]) -> Mentions {
    let source = source::Source::new(text);
    let mut first = FxHashMap::default();
    for (at, token) in source.tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Word) {
        first.entry((token.text(text), "")).or_insert(token.start);
        if source.word(at.wrapping_sub(1)) == b"." || source.word(at + 1) == b":" && source.word(at + 2) != b"=" {
            first.entry((token.text(text), ".")).or_insert(token.start);
        }
    }
    let mut names: Vec<_> = Header::parse(text).imports.iter().map(|path| (format!("\"{path}\""), 1)).collect();
    for ((word, mark), start) in first {
        let (word, line) = (String::from_utf8_lossy(word), source.pos(start as usize).line);
        match assembly_symbol(&word) {
            Some((package, name)) => names.extend([(name.to_owned(), line), (format!("{package}·{name}"), line)]),
            None => names.push(([mark, &word].concat(), line)),
        }
    }
    names.sort();
    names.dedup_by(|a, b| a.0 == b.0);
    Mentions(names)
}

/// The import path and the name in a word of assembly such as `example·com∕m·F`. The path is empty for `·F`.
pub fn assembly_symbol(word: &str) -> Option<(String, &str)> {
    let (package, name) = word.rsplit_once('·')?;
    Some((package.replace('·', ".").replace('∕', "/"), name))
}
