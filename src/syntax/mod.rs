//! The syntax tier, one of the index's two sources: extracts facts (declarations, references, calls) from the bytes of
//! one Go file, with a lexer and tree-sitter, and without the `go` command or the type checker.
//!
//! [`outline()`] lists a file's declarations. It runs on every compiled file, and skips the function bodies that
//! declare no types. [`resolve()`] also parses the bodies to find references and calls, and runs only on files that did
//! not pass the type checker or were not given to it.

mod branches; // finds the code that a function may skip
mod digest; // hashes code, ignoring formatting and comments
mod directives; // parses `//export`, `//go:linkname` and `//go:embed`
mod doc_links; // finds `[Name]` links in comments
mod edits; // builds text edits that change one declaration
mod names; // answers questions about identifiers from tokens alone
mod outline; // lists a file's imports and declarations
mod parameters; // counts the parameters of a signature
mod parse; // runs tree-sitter, and maps its offsets back to the file
mod redundant_tokens; // finds the parentheses and semicolons that gofmt removes
mod repair; // edits the text so that it parses, or parses faster
mod resolve; // finds references and calls without the type checker
mod source; // a file's tokens, lines and doc comments
mod summary; // builds the value-flow graphs of a file's functions
mod templates; // finds the names that `{{.Name}}` actions select

use rustc_hash::FxHashMap;

use crate::model::Mentions;
use crate::repo::Header;
use crate::repo::tokens::TokenKind;

pub use branches::branches;
pub use doc_links::doc_links;
pub use edits::{DeclarationEditor, TextEdit};
pub use names::{
    ApiDigest, NameOccurrence, Qualifier, api_digests, is_use, mentions_own_exported_type, name_occurrences,
    non_key_occurrences, opening_line, path_literals, shadowing_local, unqualified_occurrences,
};
pub use outline::{ParsedOutline, outline};
pub use parameters::{count_parameters, lacks_results};
pub use resolve::{PackageInput, Resolved, Universe, resolve};
pub use source::{LineStarts, display_line, display_line_with};
pub use summary::summary;
pub use templates::template_names;

/// The recursion limit for walks over a syntax tree. Nodes nested deeper are ignored.
const MAX_DEPTH: usize = 500;

/// Returns the identifiers and imports of a Go or assembly file, each with the line where it first occurs.
///
/// A selected name (`x.name`) or a key (`name: v`) is listed a second time as `.name`. An import path is listed in
/// quotes, at line 1.
pub fn mentions(text: &[u8]) -> Mentions {
    let source = source::Source::new(text);
    let mut first_offsets = FxHashMap::default();
    for (index, token) in source.tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Word) {
        first_offsets.entry((token.text(text), "")).or_insert(token.start);
        let is_selected = source.token_text(index.wrapping_sub(1)) == b".";
        let is_key = source.token_text(index + 1) == b":" && source.token_text(index + 2) != b"=";
        if is_selected || is_key {
            first_offsets.entry((token.text(text), ".")).or_insert(token.start);
        }
    }
    let mut names: Vec<_> = Header::parse(text).imports.iter().map(|path| (format!("\"{path}\""), 1)).collect();
    for ((word, prefix), start) in first_offsets {
        let (word, line) = (String::from_utf8_lossy(word), source.pos(start as usize).line);
        match assembly_symbol(&word) {
            Some((package, name)) => names.extend([(name.to_owned(), line), (format!("{package}·{name}"), line)]),
            None => names.push(([prefix, &word].concat(), line)),
        }
    }
    names.sort();
    names.dedup_by(|a, b| a.0 == b.0);
    Mentions(names)
}

/// Splits a Go assembly symbol such as `example·com∕m·F` into its import path and name. The path is empty for `·F`.
/// Returns `None` if the word has no middle dot.
pub fn assembly_symbol(word: &str) -> Option<(String, &str)> {
    let (package, name) = word.rsplit_once('·')?;
    Some((package.replace('·', ".").replace('∕', "/"), name))
}
