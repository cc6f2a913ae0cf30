//! Builds the inverted index that the report's page searches. web/page/search-index.js reads it.
//!
//! [`Ranking`] is linear in the terms of a search, so it is run once with every term of the repository, and the page
//! only sums the weights of the terms that are typed. Declarations and files are numbered as in the report's data: in
//! the order of [`Graph::source_files`], and of each file's outline.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::graph::Symbol;
use crate::graph::search::CONTAINER_FACTOR;
use crate::graph::search::counts::Field;
use crate::graph::search::keywords::{Keywords, STOP_WORDS, runs, split_words};
use crate::graph::search::ranking::{PAIR_WEIGHT, Ranking, ReadSource, SHORTLIST, centrality, is_secondary, prior};
use crate::model::Budget;
use crate::services::mask_credentials;
use crate::store::{Graph, Result};

/// A weight is written as a whole number of these parts of 1. Most then take two characters.
const WEIGHT_SCALE: f64 = 100.0;
/// The parts of 1 for a declaration's prior and centrality, which multiply the whole score and so need more digits.
const FACTOR_SCALE: f64 = 1000.0;
/// A longer word is data, such as a digest or a key, and is left out.
const MAX_WORD_BYTES: usize = 31;

/// Whole numbers as text, in the Base64 VLQ of source maps but with no sign: five bits to a character, lowest first,
/// and a sixth bit that says that more follow.
#[derive(Clone, Default, Serialize)]
struct PackedNumbers(String);

impl PackedNumbers {
    fn push(&mut self, mut number: usize) {
        const DIGITS: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        while number >= 32 {
            self.0.push(DIGITS[32 + number % 32].into());
            number /= 32;
        }
        self.0.push(DIGITS[number].into());
    }
}

/// Ascending indexes of declarations or files. Each is written as its distance from the index before it.
#[derive(Clone, Default, Serialize)]
#[serde(transparent)]
struct Postings {
    packed: PackedNumbers,
    #[serde(skip)]
    last_index: usize,
}

impl Postings {
    fn push(&mut self, index: usize) {
        self.packed.push(index - self.last_index);
        self.last_index = index;
    }

    /// Appends an index and then its weight. The weight's lowest bit says whether the term makes it a match.
    fn push_weighted(&mut self, index: usize, weight: f64, is_match: bool) {
        self.push(index);
        self.packed.push(2 * scaled(weight, WEIGHT_SCALE) + usize::from(is_match));
    }

    fn is_empty(&self) -> bool {
        self.packed.0.is_empty()
    }
}

fn scaled(number: f64, scale: f64) -> usize {
    (number * scale).round() as usize
}

/// The weights of the ranking, and its constants.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchIndex {
    /// For each stem, the declarations and the files that have it, with their weights.
    terms: BTreeMap<String, (Postings, Postings)>,
    /// For each word of a doc comment, unstemmed, the declarations whose comment has it. A search matches its start.
    doc_words: BTreeMap<String, Postings>,
    /// The prior and the centrality of each declaration.
    factors: PackedNumbers,
    weight_scale: f64,
    factor_scale: f64,
    pair_weight: f64,
    container_factor: f64,
    shortlist: usize,
    stop_words: &'static str,
    max_question_words: usize,
}

/// Returns the words, and the joined pairs of neighbouring words, of the repository's paths and source files. The words
/// of a credential are left out.
fn vocabulary(graph: &Graph, read: ReadSource) -> Result<Vec<String>> {
    let runs_of_file = |id| -> Result<FxHashSet<String>> {
        let mut text = String::from_utf8_lossy(&read(id).unwrap_or_default()).into_owned();
        if text.is_empty() {
            // The file has changed since the build, so only what the graph holds of it is counted.
            text = graph.outline(id)?.decls.iter().map(|decl| format!("{} {}\n", decl.name, decl.doc)).collect();
        }
        let masked = mask_credentials(&text);
        let distinct: FxHashSet<_> = runs(&masked).collect();
        Ok(distinct.into_iter().chain([&*graph.file(id).path]).map(str::to_owned).collect())
    };
    let runs_by_file = graph.source_files().into_par_iter().map(runs_of_file).collect::<Result<Vec<_>>>()?;
    let mut spellings = Vec::new();
    for run in runs_by_file.into_iter().flatten().collect::<FxHashSet<_>>() {
        let words = split_words(&run);
        if words.iter().all(|word| word.len() <= MAX_WORD_BYTES) {
            spellings.extend(words.windows(2).map(<[String]>::concat));
        }
        spellings.extend(words.into_iter().filter(|word| word.len() <= MAX_WORD_BYTES));
    }
    spellings.sort_unstable();
    spellings.dedup();
    Ok(spellings)
}

/// Returns the distinct words of a doc comment, without credentials and data.
pub fn doc_words(doc: &str) -> Vec<String> {
    let masked = mask_credentials(doc);
    let is_data =
        |run: &str| run.len() > MAX_WORD_BYTES && split_words(run).iter().any(|word| word.len() > MAX_WORD_BYTES);
    let mut words: Vec<_> = runs(&masked).filter(|run| !is_data(run)).map(str::to_owned).collect();
    words.sort_unstable();
    words.dedup();
    words
}

impl SearchIndex {
    pub fn of(graph: &Graph, read: ReadSource) -> Result<Self> {
        let keywords = Keywords::of_vocabulary(vocabulary(graph, read)?);
        let ranking = Ranking::new(graph, &keywords, read)?;
        let mut in_decls = vec![Postings::default(); keywords.terms.len()];
        let mut in_files = in_decls.clone();
        let mut in_docs: BTreeMap<String, Postings> = BTreeMap::new();
        let mut factors = PackedNumbers::default();
        let mut decl_index = 0;
        for (file_index, file) in ranking.files.iter().enumerate() {
            // Tests, mocks and generated code come last whatever their scores. Their declarations keep the terms by
            // which they can be found, and lose those that only their code has.
            let keeps_code = !is_secondary(graph.file(file.id));
            for (decl, counts) in file.outline.decls.iter().zip(&file.counts.decls) {
                for (term, weight) in ranking.decl_weights(counts) {
                    let is_match = counts.is_found_by(term);
                    if keeps_code || is_match || counts.has(term, Field::Owner) {
                        in_decls[term].push_weighted(decl_index, weight, is_match);
                    }
                }
                let words: FxHashSet<_> = doc_words(&decl.doc).iter().map(|word| word.to_ascii_lowercase()).collect();
                for word in words {
                    in_docs.entry(word).or_default().push(decl_index);
                }
                let symbol = Symbol::declared(graph, file.id, decl);
                let centrality = if keeps_code { centrality(graph, &symbol)? } else { 1.0 };
                factors.push(scaled(prior(decl), FACTOR_SCALE));
                factors.push(scaled(centrality, FACTOR_SCALE));
                decl_index += 1;
            }
            for (term, weight) in ranking.file_weights(file) {
                in_files[term].push_weighted(file_index, weight, file.counts.name_terms.contains(&term));
            }
        }
        let mut terms = BTreeMap::new();
        for (stem, term) in keywords.stems() {
            if !in_decls[term].is_empty() || !in_files[term].is_empty() {
                let postings = (std::mem::take(&mut in_decls[term]), std::mem::take(&mut in_files[term]));
                terms.insert(stem.to_owned(), postings);
            }
        }
        Ok(Self {
            terms,
            doc_words: in_docs,
            factors,
            weight_scale: WEIGHT_SCALE,
            factor_scale: FACTOR_SCALE,
            pair_weight: PAIR_WEIGHT,
            container_factor: CONTAINER_FACTOR,
            shortlist: SHORTLIST,
            stop_words: STOP_WORDS,
            max_question_words: Budget::QuestionWords.limit(),
        })
    }
}
