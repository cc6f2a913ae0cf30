//! Counts how often each part of each declaration has the terms of a search.
//!
//! The source is read for each search, so there is no index to store or to refresh after an edit.

use rustc_hash::FxHashMap;

use super::keywords::{Keywords, TermId, runs, split_words};
use crate::model::{Decl, File, Outline, base_name};
use crate::repo::tokens::{TokenKind, tokens};

/// A part of a declaration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Name,
    /// The name of a method's receiver, or of the type that has a field.
    Owner,
    Doc,
    /// The comments inside the declaration.
    Comments,
    Strings,
    /// The identifiers of the signature and the body.
    Code,
}

impl Field {
    pub const ALL: [Self; 6] = [Self::Name, Self::Owner, Self::Doc, Self::Comments, Self::Strings, Self::Code];
}

/// A number for each [`Field`].
pub type PerField = [u32; Field::ALL.len()];

/// The words of one declaration.
#[derive(Default)]
pub struct DeclCounts {
    /// The number of all words.
    pub lengths: PerField,
    /// The number of occurrences of each term that the declaration has.
    pub terms: FxHashMap<TermId, PerField>,
}

impl DeclCounts {
    pub fn has(&self, term: TermId, field: Field) -> bool {
        self.terms.get(&term).is_some_and(|counts| counts[field as usize] > 0)
    }

    /// Reports whether a term is where `query` looks for a match: in the name, the doc comment or a string.
    pub fn is_found_by(&self, term: TermId) -> bool {
        [Field::Name, Field::Doc, Field::Strings].into_iter().any(|field| self.has(term, field))
    }
}

/// The words of one file.
pub struct FileCounts {
    /// Parallel to the declarations of the file's outline.
    pub decls: Vec<DeclCounts>,
    pub package_doc: DeclCounts,
    /// The terms in the path of the file's folder, and in the file's own name.
    pub folder_terms: Vec<TermId>,
    pub name_terms: Vec<TermId>,
}

/// A run of letters and digits, such as an identifier.
struct Run {
    word_count: u32,
    terms: Vec<TermId>,
}

/// Counts terms, and remembers each run that it has split.
pub struct Counter<'a> {
    keywords: &'a Keywords,
    known_runs: FxHashMap<String, Run>,
}

impl<'a> Counter<'a> {
    pub fn new(keywords: &'a Keywords) -> Self {
        Self { keywords, known_runs: FxHashMap::default() }
    }

    /// Counts the words of a file. If `source` is empty, only its path, names and doc comments count.
    pub fn count_file(&mut self, file: &File, outline: &Outline, source: &[u8]) -> FileCounts {
        let mut package_doc = DeclCounts::default();
        self.add(&mut package_doc, Field::Doc, &outline.doc);
        FileCounts {
            decls: outline.decls.iter().map(|decl| self.count_decl(decl, source)).collect(),
            package_doc,
            folder_terms: self.keywords.terms_in(&split_words(file.folder())),
            name_terms: self.keywords.terms_in(&split_words(base_name(&file.path).trim_end_matches(".go"))),
        }
    }

    fn count_decl(&mut self, decl: &Decl, source: &[u8]) -> DeclCounts {
        let mut counts = DeclCounts::default();
        self.add(&mut counts, Field::Name, decl.identifier());
        self.add(&mut counts, Field::Owner, decl.name.strip_suffix(decl.identifier()).unwrap_or_default());
        self.add(&mut counts, Field::Doc, &decl.doc);
        if decl.shares_value_with.is_some() {
            return counts;
        }
        let text = source.get(decl.bytes.start as usize..decl.bytes.end as usize).unwrap_or_default();
        for token in tokens(text) {
            let field = match token.kind {
                TokenKind::Word => Field::Code,
                TokenKind::Quoted => Field::Strings,
                TokenKind::Comment => Field::Comments,
                TokenKind::Number | TokenKind::Open | TokenKind::Close | TokenKind::Punctuation => continue,
            };
            self.add(&mut counts, field, &String::from_utf8_lossy(token.text(text)));
        }
        counts
    }

    fn add(&mut self, counts: &mut DeclCounts, field: Field, text: &str) {
        let mut add_run = |run: &Run| {
            counts.lengths[field as usize] += run.word_count;
            for &term in &run.terms {
                counts.terms.entry(term).or_default()[field as usize] += 1;
            }
        };
        for spelling in runs(text) {
            if let Some(run) = self.known_runs.get(spelling) {
                add_run(run);
                continue;
            }
            let words = split_words(spelling);
            let run = Run { word_count: words.len() as u32, terms: self.keywords.terms_in(&words) };
            add_run(&run);
            self.known_runs.insert(spelling.to_owned(), run);
        }
    }
}
