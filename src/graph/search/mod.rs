//! Searches the symbols, files and packages of a repository by words.
//!
//! [`search`] returns what has every word. [`super::symbol_choice`] ranks by the same scores, and needs only one word.

pub mod counts; // how often each part of a declaration has each term
pub mod keywords; // splits and stems words
pub mod ranking; // BM25 over those counts

use rustc_hash::{FxHashMap, FxHashSet};

use self::counts::{DeclCounts, Field};
use self::keywords::{Keywords, TermId, runs, split_words};
use self::ranking::{CountedFile, Ranking, ReadSource, is_secondary};
use super::{Symbol, WorkingFolder, lookup};
use crate::model::{Decl, FileId, PackageIndex, base_name};
use crate::store::{Graph, Result};

/// The factor for a file or a package, which has no score of a declaration to add to that of its files.
pub const CONTAINER_FACTOR: f64 = 1.5;

/// A search result.
pub enum SearchHit<'g> {
    Symbol(Symbol<'g>),
    File(FileId),
    Package(PackageIndex),
}

/// The groups of results, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    /// The text, as it was typed, is a name for the result, such as `store.New` or `(*T).M`.
    Named,
    /// The words of the text are the whole name, in another case or with other punctuation.
    SameWords,
    Primary,
    /// Like `Named` or `SameWords`, in a test, a mock or generated code.
    NamedSecondary,
    Secondary,
}

struct Found<'g> {
    tier: Tier,
    score: f64,
    hit: SearchHit<'g>,
}

/// Returns the symbols, files and packages that have every word of `text`, with their scores, best first. If there are
/// none, it takes the text as a question, and leaves out words such as `how` and `the`.
pub fn search<'g>(graph: &'g Graph, text: &str, read: ReadSource) -> Result<Vec<(u32, SearchHit<'g>)>> {
    let (all_words, question) = (Keywords::of_words(text), Keywords::of_question(text));
    if all_words.terms.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = Search::new(graph, text, &all_words, read)?.results()?;
    if found.is_empty() && question.terms.len() < all_words.terms.len() && !question.is_truncated {
        found = Search::new(graph, text, &question, read)?.results()?;
    }
    found.sort_by(|a, b| a.tier.cmp(&b.tier).then(b.score.total_cmp(&a.score)));
    // A result's score is raised to that of any result after it, so that sorting by score keeps the order.
    let mut floor = 1;
    let mut results = Vec::new();
    for Found { score, hit, .. } in found.into_iter().rev() {
        floor = floor.max((10.0 * score) as u32);
        results.push((floor, hit));
    }
    results.reverse();
    Ok(results)
}

struct Search<'r, 'g> {
    graph: &'g Graph,
    text: &'r str,
    /// The words of the text, joined.
    joined: String,
    ranking: Ranking<'r, 'g>,
}

impl<'r, 'g> Search<'r, 'g> {
    fn new(graph: &'g Graph, text: &'r str, keywords: &'r Keywords, read: ReadSource) -> Result<Self> {
        let ranking = Ranking::new(graph, keywords, read)?;
        Ok(Self { graph, text: text.trim(), joined: split_words(text).concat(), ranking })
    }

    /// Reports whether a thing has every word, and not only in `context`, which is its package, receiver or folder. A
    /// word may be any part of the name or the context, or one that `has_term` accepts.
    fn matches(&self, name: &str, context: &str, has_term: impl Fn(TermId, &str) -> bool) -> bool {
        let (name, context) = (name.to_lowercase(), context.to_lowercase());
        let is_own = |(term, word): (TermId, &str)| name.contains(word) || has_term(term, word);
        let words = || self.ranking.keywords.words();
        words().all(|word| context.contains(word.1) || is_own(word)) && words().any(is_own)
    }

    fn matches_decl(&self, file: &CountedFile, decl: &Decl, counts: &DeclCounts) -> bool {
        let owner = decl.name.strip_suffix(decl.identifier()).unwrap_or_default();
        let package = self.graph.package_of(file.id).map_or("", |package| base_name(&package.id));
        self.matches(decl.identifier(), &format!("{package} {owner}"), |term, word| {
            counts.has(term, Field::Name)
                || counts.has(term, Field::Strings)
                || is_in_doc(&decl.doc, counts, term, word)
        })
    }

    /// Returns a result, with a bonus for the share of its name that the words cover.
    fn found(&self, hit: SearchHit<'g>, name: &str, score: f64, is_named: bool, is_secondary: bool) -> Found<'g> {
        let name_words = split_words(name);
        let is_covered = |name_word: &&String| {
            let keywords = self.ranking.keywords;
            keywords.term_of(name_word).is_some() || keywords.words().any(|(_, word)| name_word.starts_with(word))
        };
        let coverage = name_words.iter().filter(is_covered).count() as f64 / name_words.len().max(1) as f64;
        let tier = match (is_named, name_words.concat() == self.joined, is_secondary) {
            (true, _, false) => Tier::Named,
            (false, true, false) => Tier::SameWords,
            (false, false, false) => Tier::Primary,
            (false, false, true) => Tier::Secondary,
            (_, _, true) => Tier::NamedSecondary,
        };
        Found { tier, score: (score + coverage) * (1.0 + coverage), hit }
    }

    fn results(&self) -> Result<Vec<Found<'g>>> {
        let graph = self.graph;
        let mut named = FxHashSet::default();
        for symbol in lookup::symbols(graph, WorkingFolder::ROOT, self.text)? {
            named.extend(symbol.decl.map(std::ptr::from_ref));
        }
        let is_named = |decl: &Decl| named.contains(&std::ptr::from_ref(decl));
        let mut found = Vec::new();
        for ranked in
            self.ranking.symbols(|file, decl, counts| is_named(decl) || self.matches_decl(file, decl, counts))?
        {
            let Some(decl) = ranked.symbol.decl else { continue };
            let (hit, file) = (SearchHit::Symbol(ranked.symbol), graph.file(ranked.file.id));
            found.push(self.found(hit, decl.identifier(), ranked.score, is_named(decl), is_secondary(file)));
        }
        let mut files_by_package: FxHashMap<PackageIndex, Vec<&CountedFile>> = FxHashMap::default();
        for counted in &self.ranking.files {
            let file = graph.file(counted.id);
            let name = base_name(&file.path).trim_end_matches(".go");
            let is_named = file.path == self.text || base_name(&file.path) == self.text;
            if is_named || self.matches(name, file.folder(), |term, _| counted.counts.name_terms.contains(&term)) {
                let score = CONTAINER_FACTOR * self.ranking.file_score(counted);
                found.push(self.found(SearchHit::File(counted.id), name, score, is_named, is_secondary(file)));
            }
            if let Some(package) = file.package {
                files_by_package.entry(package).or_default().push(counted);
            }
        }
        let named_packages = lookup::packages(graph, WorkingFolder::ROOT, self.text);
        for (package, index) in graph.catalog.packages.iter().zip(PackageIndex::all()) {
            let Some(files) = files_by_package.get(&index) else { continue };
            let has_term = |term, word: &str| {
                files.iter().any(|file| is_in_doc(&file.outline.doc, &file.counts.package_doc, term, word))
            };
            let (name, is_named) = (base_name(&package.id), named_packages.contains(&index));
            if is_named || self.matches(name, &package.id, has_term) {
                let best_file = files.iter().map(|file| self.ranking.file_score(file)).fold(0.0, f64::max);
                let is_secondary = files.iter().all(|file| is_secondary(graph.file(file.id)));
                found.push(self.found(
                    SearchHit::Package(index),
                    name,
                    CONTAINER_FACTOR * best_file,
                    is_named,
                    is_secondary,
                ));
            }
        }
        Ok(found)
    }
}

/// Reports whether a doc comment has a term, or a word that starts with the term's spelling.
fn is_in_doc(doc: &str, counts: &DeclCounts, term: TermId, spelling: &str) -> bool {
    let starts_with_it =
        |run: &str| run.get(..spelling.len()).is_some_and(|start| start.eq_ignore_ascii_case(spelling));
    counts.has(term, Field::Doc) || runs(doc).any(starts_with_it)
}
