//! Chooses the symbols that a name, or a question in plain English, is most likely about.
//!
//! A word that names a symbol decides the choice if it is the only word, or if it is marked as code, such as `store.New`
//! or `load()`. A word in camel case may be a proper noun, such as `GraphQL`, so its symbols only get a bonus in the
//! [`Ranking`] of all the words.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::search::counts::Field;
use super::search::keywords::Keywords;
use super::search::ranking::{RankedSymbol, Ranking, ReadSource, is_secondary, referring_file_count};
use super::{Symbol, WorkingFolder, blind, lookup};
use crate::model::{BlindSpot, DeclKind};
use crate::store::{Graph, Result};

/// The factor for a symbol whose name the question has in camel case, or as separate words.
const NAMED_FACTOR: f64 = 1.5;
/// The factor for a symbol of the kind that the question asks for, as in "which setting limits uploads".
const ASKED_KIND_FACTOR: f64 = 2.0;
/// The factor for a test, a mock or generated code. It decides only whether such code is a candidate, since it is last.
const SECONDARY_FACTOR: f64 = 0.5;
/// Each candidate of a file counts this much less than the one before, so that the first few are of several files.
const SAME_FILE_FACTOR: f64 = 0.85;
/// The shares of the best score from which a symbol is a candidate, and from which it is about as likely as the best.
const CANDIDATE_SHARE: f64 = 0.35;
const RIVAL_SHARE: f64 = 0.85;

/// The symbols that a text may be about.
pub struct SymbolChoice<'g> {
    pub basis: ChoiceBasis,
    /// The candidates, best first. Never empty.
    pub candidates: Vec<Symbol<'g>>,
    /// How many of the candidates after the first are about as likely as it is.
    pub rivals: usize,
}

/// How the best candidate was found.
pub enum ChoiceBasis {
    /// This word of the text names it, and each of its rivals.
    Name(String),
    /// No word was taken as its name, so the declarations were ranked by the text's keywords.
    Words {
        /// Each keyword, with the part of the best candidate in which it was found.
        keywords: Vec<(String, WordLocation)>,
        /// The text had more keywords than the limit, and the rest were dropped.
        is_truncated: bool,
    },
}

/// Where a declaration has a word of the question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordLocation {
    Name,
    /// In the name of its receiver or owning type, or in its file's path.
    InContext,
    Doc,
    /// In its signature or body, with the strings and comments there.
    Code,
    Nowhere,
}

/// Returns the symbols that `text` may be about, or `None` if no declaration matches any word.
pub fn choose<'g>(
    graph: &'g Graph,
    working_folder: &WorkingFolder,
    text: &str,
    read: ReadSource,
) -> Result<Option<SymbolChoice<'g>>> {
    let words: Vec<_> = text.split_whitespace().collect();
    let names = match words[..] {
        [word] => vec![as_code(word).map_or(word, |code| code.name)],
        _ => {
            words.iter().filter_map(|word| as_code(word)).filter(|code| code.is_marked).map(|code| code.name).collect()
        }
    };
    let mut by_name = None;
    for name in names {
        let candidates = namesakes(graph, working_folder, name)?;
        if !candidates.is_empty() {
            by_name = Some(SymbolChoice {
                basis: ChoiceBasis::Name(name.to_owned()),
                rivals: candidates.len() - 1,
                candidates,
            });
            break;
        }
    }
    if words.len() == 1 && by_name.is_some() {
        return Ok(by_name);
    }
    let by_words = choose_by_words(graph, text, read)?;
    let Some(mut choice) = by_name else { return Ok(by_words) };
    let mut others = by_words.map(|choice| choice.candidates).unwrap_or_default();
    others.retain(|other| choice.candidates.iter().all(|named| named.id != other.id));
    choice.candidates.extend(others);
    Ok(Some(choice))
}

fn choose_by_words<'g>(graph: &'g Graph, text: &str, read: ReadSource) -> Result<Option<SymbolChoice<'g>>> {
    let keywords = Keywords::of_question(text);
    let ranking = Ranking::new(graph, &keywords, read)?;
    let mut ranked = ranking.symbols(|_, _, counts| !counts.terms.is_empty())?;
    let names: Vec<_> = text.split_whitespace().filter_map(as_code).map(|code| code.name).collect();
    let is_named = |candidate: &RankedSymbol| names.contains(&candidate.symbol.id.identifier());
    let has_primary_name = ranked.iter().any(|other| is_named(other) && !is_secondary(graph.file(other.file.id)));
    // A test that the question names is what it asks about.
    let is_last = |candidate: &RankedSymbol| {
        is_secondary(graph.file(candidate.file.id)) && (has_primary_name || !is_named(candidate))
    };
    let asked_kinds = asked_kinds(text);
    for candidate in &mut ranked {
        if asked_kinds.contains(&candidate.symbol.kind) {
            candidate.score *= ASKED_KIND_FACTOR;
        }
        if is_named(candidate) || is_spelled_out(candidate, &keywords) {
            candidate.score *= NAMED_FACTOR;
        }
        if is_last(candidate) {
            candidate.score *= SECONDARY_FACTOR;
        }
    }
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    let Some(top_score) = ranked.first().map(|best| best.score) else { return Ok(None) };
    ranked.retain(|candidate| candidate.score >= CANDIDATE_SHARE * top_score);
    let rivals = ranked.iter().filter(|candidate| candidate.score >= RIVAL_SHARE * top_score).count() - 1;
    let mut file_factors = FxHashMap::default();
    for candidate in &mut ranked {
        let factor = file_factors.entry(candidate.file.id).or_insert(1.0);
        candidate.score *= *factor;
        *factor *= SAME_FILE_FACTOR;
    }
    ranked.sort_by(|a, b| is_last(a).cmp(&is_last(b)).then(b.score.total_cmp(&a.score)));

    let best = &ranked[0];
    let locate = |term| {
        if best.counts.has(term, Field::Name) {
            WordLocation::Name
        } else if best.counts.has(term, Field::Owner) || best.file.has_in_path(term) {
            WordLocation::InContext
        } else if best.counts.has(term, Field::Doc) {
            WordLocation::Doc
        } else if best.counts.terms.contains_key(&term) {
            WordLocation::Code
        } else {
            WordLocation::Nowhere
        }
    };
    let basis = if is_named(best) && ranked.iter().filter(|other| is_named(other)).count() == 1 && rivals == 0 {
        ChoiceBasis::Name(best.symbol.id.identifier().to_owned())
    } else {
        let located = keywords.words().map(|(term, word)| (word.to_owned(), locate(term)));
        ChoiceBasis::Words { keywords: located.collect(), is_truncated: keywords.is_truncated }
    };
    let candidates = ranked.into_iter().map(|candidate| candidate.symbol).collect();
    Ok(Some(SymbolChoice { basis, candidates, rivals }))
}

/// Reports whether a name of several words has exactly the question's keywords, as `ParseConfig` for "parse the config".
fn is_spelled_out(candidate: &RankedSymbol, keywords: &Keywords) -> bool {
    let word_count = keywords.words().count();
    word_count > 1
        && candidate.counts.lengths[Field::Name as usize] as usize == word_count
        && keywords.words().all(|(term, _)| candidate.counts.has(term, Field::Name))
}

/// Returns the kinds of declaration that a question asks for by the noun after its "which" or "what".
fn asked_kinds(question: &str) -> &'static [DeclKind] {
    let question = question.to_lowercase();
    let mut words = question.split_whitespace().skip_while(|word| !matches!(*word, "which" | "what"));
    match words.nth(1).unwrap_or_default().trim_end_matches('s') {
        "setting" | "option" | "config" | "configuration" => {
            &[DeclKind::Field, DeclKind::Struct, DeclKind::Variable, DeclKind::Constant]
        }
        "field" => &[DeclKind::Field],
        "constant" | "variable" => &[DeclKind::Variable, DeclKind::Constant],
        "type" | "struct" | "interface" => &[DeclKind::Struct, DeclKind::Interface, DeclKind::Type],
        _ => &[],
    }
}

/// Returns the files that were not type-checked and that mention a word which `text` writes as code. If the word names
/// no symbol of this build, such a file may declare the symbol that was meant.
pub fn unchecked_mentions(graph: &Graph, text: &str) -> Result<Vec<BlindSpot>> {
    let mut spots = Vec::new();
    for CodeWord { name, .. } in text.split_whitespace().filter_map(as_code) {
        spots.extend(blind::of_name(graph, lookup::trailing_identifier(name))?);
    }
    Ok(spots)
}

/// Returns the symbols that a word names: tests, mocks and generated code last, and otherwise the most used first.
fn namesakes<'g>(graph: &'g Graph, working_folder: &WorkingFolder, name: &str) -> Result<Vec<Symbol<'g>>> {
    let mut ranked = Vec::new();
    for symbol in lookup::symbols(graph, working_folder, name)? {
        // A plain word is more likely a topic than the name of a dependency's symbol.
        if symbol.file.is_some() || as_code(name).is_some() {
            let is_last = symbol.file.is_some_and(|file| is_secondary(graph.file(file)));
            ranked.push(((is_last, Reverse(referring_file_count(graph, &symbol)?)), symbol));
        }
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    Ok(ranked.into_iter().map(|(_, symbol)| symbol).collect())
}

/// A word of a question that is written as code.
struct CodeWord<'a> {
    /// The word without its punctuation.
    name: &'a str,
    /// It is in backquotes, ends in `()`, or has `.`, `_` or `:` inside. Otherwise it is only in camel case.
    is_marked: bool,
}

fn as_code(word: &str) -> Option<CodeWord<'_>> {
    let bare = word.trim_end_matches(['?', '!', ',', '.', ';', ':']);
    let name = bare.trim_matches(['`', '"', '\'']).trim_end_matches("()").trim_end_matches("'s");
    let is_marked = bare.starts_with('`') || bare.ends_with("()") || name.contains(['.', '_', ':']);
    let is_camel_case = name.chars().skip(1).any(char::is_uppercase) && name.chars().any(char::is_lowercase);
    if is_marked || is_camel_case { Some(CodeWord { name, is_marked }) } else { None }
}
