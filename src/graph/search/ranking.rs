//! Scores the declarations and files of a repository for the terms of a search.
//!
//! A declaration's score is its BM25F (Robertson, Zaragoza and Taylor, 2004) over the [`Field`]s, plus the BM25 of its
//! whole file and the file's path, times a prior that favours long and much-used functions. The weights were chosen
//! with the benchmark `search`. Nothing here knows synonyms, so a question without the code's own words finds little.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::counts::{Counter, DeclCounts, Field, FileCounts};
use super::keywords::{Keywords, TermId};
use crate::graph::{Symbol, is_mock_file};
use crate::model::{Decl, DeclKind, File, FileId, Outline, Posting};
use crate::store::{Graph, Result};

/// Returns the text of a file, or `None` if it is no longer what the graph was built from.
pub type ReadSource<'a> = &'a (dyn Fn(FileId) -> Option<Vec<u8>> + Sync);

/// BM25's constants: `k1` is the frequency at which a term earns half its weight, and `b` how much length counts.
#[derive(Clone, Copy)]
struct Bm25 {
    k1: f64,
    b: f64,
}

const OF_DECLARATION: Bm25 = Bm25 { k1: 1.5, b: 0.6 };
const OF_FILE: Bm25 = Bm25 { k1: 2.0, b: 0.4 };
/// The weights of a term in a file's own name, and of a term that is two words, beside 1 for a word in a folder's path.
const FILE_NAME_WEIGHT: f64 = 0.7;
pub const PAIR_WEIGHT: f64 = 0.5;
/// What a term earns for being in a name, on top of a weight that repeating it in the body could saturate.
const NAME_BONUS: f64 = 0.3;
/// How many of the best declarations get a bonus for being widely used.
pub const SHORTLIST: usize = 100;

impl Bm25 {
    fn normalize(self, count: f64, length: f64, average_length: f64) -> f64 {
        count / (1.0 - self.b + self.b * length / average_length)
    }

    fn saturate(self, frequency: f64) -> f64 {
        frequency / (frequency + self.k1)
    }
}

/// Returns how many occurrences in the code one occurrence in a field is worth.
fn field_weight(field: Field) -> f64 {
    match field {
        Field::Name => 4.0,
        Field::Doc => 1.5,
        Field::Owner | Field::Strings | Field::Code => 1.0,
        Field::Comments => 0.5,
    }
}

/// Returns the factor by which a declaration is likely to be wanted, whatever the search.
pub fn prior(decl: &Decl) -> f64 {
    let of_kind = match decl.kind {
        DeclKind::Function | DeclKind::Method => 1.0,
        DeclKind::Field | DeclKind::Variable | DeclKind::Constant => 0.65,
        _ => 0.85,
    };
    of_kind * (1.0 + 0.1 * f64::from(decl.lines()).ln())
}

/// Returns the number of files that the graph's inverted index lists as referring to a symbol.
pub fn referring_file_count(graph: &Graph, symbol: &Symbol) -> Result<usize> {
    Ok(graph.lookup([Posting::Refers(&symbol.id)])?.len())
}

/// Returns the factor that a symbol earns by its degree centrality.
pub fn centrality(graph: &Graph, symbol: &Symbol) -> Result<f64> {
    Ok(1.0 + 0.04 * (referring_file_count(graph, symbol)? as f64).ln_1p())
}

/// Reports whether a file is a test, a mock or generated, and so comes after the others.
pub fn is_secondary(file: &File) -> bool {
    file.generated || is_mock_file(&file.path, file.test)
}

/// A source file, with its words.
pub struct CountedFile<'g> {
    pub id: FileId,
    pub outline: &'g Outline,
    pub counts: FileCounts,
    /// How often the file's top-level declarations have each term, and their number of words.
    frequencies: FxHashMap<TermId, f64>,
    length: f64,
}

impl<'g> CountedFile<'g> {
    fn new(id: FileId, outline: &'g Outline, counts: FileCounts) -> Self {
        let (mut frequencies, mut length) = (FxHashMap::default(), 0.0);
        for (_, decl) in outline.decls.iter().zip(&counts.decls).filter(|(decl, _)| decl.parent.is_none()) {
            length += f64::from(decl.lengths.iter().sum::<u32>());
            for (&term, per_field) in &decl.terms {
                *frequencies.entry(term).or_default() += f64::from(per_field.iter().sum::<u32>());
            }
        }
        for &term in counts.folder_terms.iter().chain(&counts.name_terms) {
            frequencies.entry(term).or_default();
        }
        Self { id, outline, counts, frequencies, length }
    }

    pub fn has_in_path(&self, term: TermId) -> bool {
        self.counts.folder_terms.contains(&term) || self.counts.name_terms.contains(&term)
    }
}

/// How rare a term is, as its inverse document frequency among declarations, files and paths.
struct Rarity {
    in_decls: f64,
    in_files: f64,
    in_paths: f64,
}

/// A declaration that has a term of the search.
pub struct RankedSymbol<'r, 'g> {
    pub symbol: Symbol<'g>,
    /// Higher is more relevant.
    pub score: f64,
    pub file: &'r CountedFile<'g>,
    pub counts: &'r DeclCounts,
}

/// The occurrences of the terms of one search in a repository.
pub struct Ranking<'r, 'g> {
    graph: &'g Graph,
    pub keywords: &'r Keywords,
    pub files: Vec<CountedFile<'g>>,
    /// Parallel to the terms.
    rarities: Vec<Rarity>,
    /// The average number of words in a file, and in each field of the declarations that have that field.
    file_length: f64,
    field_lengths: [f64; Field::ALL.len()],
}

impl<'r, 'g> Ranking<'r, 'g> {
    pub fn new(graph: &'g Graph, keywords: &'r Keywords, read: ReadSource) -> Result<Self> {
        let count = |counter: &mut Counter, id: FileId| {
            let outline = graph.outline(id)?;
            let counts = counter.count_file(graph.file(id), outline, &read(id).unwrap_or_default());
            Ok(CountedFile::new(id, outline, counts))
        };
        // A counter gets faster with each file, so each thread keeps its own for many files.
        let sources = graph.source_files();
        let share = sources.len() / (4 * rayon::current_num_threads()) + 1;
        let files = sources.into_par_iter().with_min_len(share).map_init(|| Counter::new(keywords), count);
        let files = files.collect::<Result<Vec<_>>>()?;

        // Tests repeat the words of what they test, which would make those words seem common.
        let usual: Vec<_> = files.iter().filter(|file| !graph.file(file.id).test).collect();
        let decls = || usual.iter().flat_map(|file| &file.counts.decls);
        let [mut in_decls, mut in_files, mut in_paths] = [(); 3].map(|()| vec![0; keywords.terms.len()]);
        for &term in decls().flat_map(|decl| decl.terms.keys()) {
            in_decls[term] += 1;
        }
        for file in &usual {
            for &term in file.frequencies.keys() {
                in_files[term] += 1;
                in_paths[term] += usize::from(file.has_in_path(term));
            }
        }
        let (decl_count, file_count) = (decls().count(), usual.len());
        let rarity = |term: TermId| Rarity {
            in_decls: inverse_frequency(in_decls[term], decl_count),
            in_files: inverse_frequency(in_files[term], file_count),
            in_paths: inverse_frequency(in_paths[term], file_count),
        };
        let rarities = (0..keywords.terms.len()).map(rarity).collect();
        let field_lengths = Field::ALL.map(|field| average(decls().map(|decl| decl.lengths[field as usize].into())));
        let file_length = average(usual.iter().map(|file| file.length));
        Ok(Self { graph, keywords, files, rarities, file_length, field_lengths })
    }

    /// Returns what each term of a declaration adds to the declaration's score.
    pub fn decl_weights<'a>(&'a self, decl: &'a DeclCounts) -> impl Iterator<Item = (TermId, f64)> + 'a {
        decl.terms.iter().map(|(&term, counts)| {
            let in_field = |field: Field| {
                let (count, length) = (counts[field as usize].into(), decl.lengths[field as usize].into());
                field_weight(field) * OF_DECLARATION.normalize(count, length, self.field_lengths[field as usize])
            };
            let in_name = if decl.has(term, Field::Name) { NAME_BONUS } else { 0.0 };
            let in_fields = OF_DECLARATION.saturate(Field::ALL.map(in_field).iter().sum());
            (term, self.rarities[term].in_decls * (in_fields + in_name))
        })
    }

    /// Returns what each term of a file adds to the score of each of its declarations.
    pub fn file_weights<'a>(&'a self, file: &'a CountedFile) -> impl Iterator<Item = (TermId, f64)> + 'a {
        file.frequencies.iter().map(|(&term, &count)| {
            let Rarity { in_files, in_paths, .. } = self.rarities[term];
            let mut weight = in_files * OF_FILE.saturate(OF_FILE.normalize(count, file.length, self.file_length));
            if file.counts.folder_terms.contains(&term) {
                weight += in_paths;
            } else if file.counts.name_terms.contains(&term) {
                weight += in_paths * FILE_NAME_WEIGHT;
            }
            (term, weight)
        })
    }

    fn sum(&self, weights: impl Iterator<Item = (TermId, f64)>) -> f64 {
        weights
            .map(|(term, weight)| if self.keywords.terms[term].is_pair { weight * PAIR_WEIGHT } else { weight })
            .sum()
    }

    pub fn file_score(&self, file: &CountedFile) -> f64 {
        self.sum(self.file_weights(file))
    }

    /// Returns the declarations that `is_wanted` accepts, with the highest score first.
    pub fn symbols(
        &self,
        is_wanted: impl Fn(&CountedFile, &Decl, &DeclCounts) -> bool,
    ) -> Result<Vec<RankedSymbol<'_, 'g>>> {
        let mut ranked = Vec::new();
        for file in &self.files {
            let of_file = self.file_score(file);
            for (decl, counts) in file.outline.decls.iter().zip(&file.counts.decls) {
                if is_wanted(file, decl, counts) {
                    let score = (self.sum(self.decl_weights(counts)) + of_file) * prior(decl);
                    ranked.push(RankedSymbol {
                        symbol: Symbol::declared(self.graph, file.id, decl),
                        score,
                        file,
                        counts,
                    });
                }
            }
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        let primary = ranked.iter_mut().filter(|candidate| !is_secondary(self.graph.file(candidate.file.id)));
        for candidate in primary.take(SHORTLIST) {
            candidate.score *= centrality(self.graph, &candidate.symbol)?;
        }
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(ranked)
    }
}

fn inverse_frequency(having: usize, total: usize) -> f64 {
    (((total - having) as f64 + 0.5) / (having as f64 + 0.5)).ln_1p()
}

/// Returns the average of the lengths that are not zero, or 1 if there are none.
fn average(lengths: impl Iterator<Item = f64>) -> f64 {
    let (count, sum) =
        lengths.filter(|&length| length > 0.0).fold((0.0, 0.0), |(n, sum), length| (n + 1.0, sum + length));
    if count == 0.0 { 1.0 } else { sum / count }
}
