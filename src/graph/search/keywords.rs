//! Turns text into the terms that a search compares.
//!
//! A *term* is a word, or two neighbouring words joined, reduced by the Snowball English stemmer. Through the joined
//! words, `reverse proxy` finds the folder `reverseproxy`, and prefers `ReverseProxy` to code that has the words apart.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::Budget;

/// The words that are dropped from a question, unless it has no others.
pub const STOP_WORDS: &str = "a an and any are as at be been by can code could did do does done for from function get \
    gets got happen happens has have how i if implemented in into is it its logic me method my of on or our responsible \
    should show so that the their them then there these this to us was we what when where whether which who why will \
    with work works would you";

/// Splits camelCase, snake_case, acronyms and paths into words in lower case.
pub fn split_words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in runs(text) {
        let letters: Vec<char> = run.chars().collect();
        // A capital starts a word unless it continues an acronym: `HTTPRequest` splits before the `R`.
        let starts_word = |index: usize| {
            letters[index].is_uppercase()
                && (!letters[index - 1].is_uppercase()
                    || letters.get(index + 1).is_some_and(|next| next.is_lowercase()))
        };
        let mut start = 0;
        for end in (1..=letters.len()).filter(|&index| index == letters.len() || starts_word(index)) {
            words.push(letters[start..end].iter().collect::<String>().to_lowercase());
            start = end;
        }
    }
    words
}

/// Returns the unbroken runs of letters and digits in a text.
pub fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty())
}

/// An index into [`Keywords::terms`].
pub type TermId = usize;

/// One term of a search.
pub struct Term {
    /// The word in lower case, or the two words joined, before stemming.
    pub spelling: String,
    pub is_pair: bool,
}

/// The terms to search for.
pub struct Keywords {
    pub terms: Vec<Term>,
    /// The text had more words than the limit, and the rest were dropped.
    pub is_truncated: bool,
    by_stem: FxHashMap<String, TermId>,
    /// The first two bytes of each term. Most words of the code start otherwise, and need not be stemmed.
    starts: FxHashSet<[u8; 2]>,
    stemmer: Stemmer,
}

fn start_of(word: &str) -> [u8; 2] {
    [0, 1].map(|index| word.as_bytes().get(index).copied().unwrap_or_default())
}

impl Keywords {
    /// Returns the terms of every word of a text.
    pub fn of_words(text: &str) -> Self {
        Self::new(&split_words(text), |_| true, usize::MAX)
    }

    /// Returns the terms of a question in plain English, without its stop words.
    pub fn of_question(text: &str) -> Self {
        let words = split_words(text);
        let is_stop_word = |word: &str| STOP_WORDS.split(' ').any(|stop_word| stop_word == word);
        let has_only_stop_words = words.iter().all(|word| is_stop_word(word));
        Self::new(&words, |word| has_only_stop_words || !is_stop_word(word), Budget::QuestionWords.limit())
    }

    /// Returns a term for each of some words in lower case, and none for their pairs.
    pub fn of_vocabulary(words: Vec<String>) -> Self {
        let mut keywords = Self::of_words("");
        for spelling in words {
            keywords.add(Term { spelling, is_pair: false });
        }
        keywords
    }

    /// Returns the stem of each term, in no order.
    pub fn stems(&self) -> impl Iterator<Item = (&str, TermId)> {
        self.by_stem.iter().map(|(stem, &term)| (stem.as_str(), term))
    }

    fn new(words: &[String], is_keyword: impl Fn(&str) -> bool, max_words: usize) -> Self {
        let mut kept: Vec<_> = (0..words.len()).filter(|&index| is_keyword(&words[index])).collect();
        let mut keywords = Self {
            terms: Vec::new(),
            is_truncated: kept.len() > max_words,
            by_stem: FxHashMap::default(),
            starts: FxHashSet::default(),
            stemmer: Stemmer::create(Algorithm::English),
        };
        kept.truncate(max_words);
        for &index in &kept {
            keywords.add(Term { spelling: words[index].clone(), is_pair: false });
        }
        for pair in kept.windows(2).filter(|pair| pair[0] + 1 == pair[1]) {
            keywords.add(Term { spelling: words[pair[0]..=pair[1]].concat(), is_pair: true });
        }
        keywords
    }

    /// Adds a term, unless there is one with the same stem.
    fn add(&mut self, term: Term) {
        let stem = self.stemmer.stem(&term.spelling).into_owned();
        self.starts.extend([start_of(&term.spelling), start_of(&stem)]);
        if *self.by_stem.entry(stem).or_insert(self.terms.len()) == self.terms.len() {
            self.terms.push(term);
        }
    }

    /// Returns the terms that are single words.
    pub fn words(&self) -> impl Iterator<Item = (TermId, &str)> {
        self.terms.iter().enumerate().filter(|(_, term)| !term.is_pair).map(|(id, term)| (id, term.spelling.as_str()))
    }

    /// Returns the term that has the stem of a word in lower case.
    pub fn term_of(&self, word: &str) -> Option<TermId> {
        if !self.starts.contains(&start_of(word)) {
            return None;
        }
        self.by_stem.get(&*self.stemmer.stem(word)).copied()
    }

    /// Returns the terms among some words, and among their neighbouring pairs.
    pub fn terms_in(&self, words: &[String]) -> Vec<TermId> {
        let pairs = words.windows(2).filter_map(|pair| self.term_of(&pair.concat()));
        words.iter().filter_map(|word| self.term_of(word)).chain(pairs).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_names_into_words() {
        assert_eq!(split_words("parseHTTPRequest_v2 Größe"), ["parse", "http", "request", "v2", "größe"]);
    }

    #[test]
    fn a_question_finds_other_forms_of_its_words_and_their_compounds() {
        let keywords = Keywords::of_question("where is the reverse proxy retried?");
        let found_in = |name| {
            Vec::from_iter(keywords.terms_in(&split_words(name)).into_iter().map(|id| &*keywords.terms[id].spelling))
        };
        assert_eq!(found_in("reverseproxy"), ["reverseproxy"]);
        assert_eq!(found_in("isRetryingProxies"), ["retried", "proxy"]);
    }
}
