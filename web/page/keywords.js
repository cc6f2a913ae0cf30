// Turns text into the terms that a search compares, as src/graph/search/keywords.rs does.
/* exported splitWords, stemsIn, termsOfWords, termsOfQuestion */

/**
 * Splits camelCase, snake_case, acronyms and paths into words in lower case.
 * @param {string} text
 */
function splitWords(text) {
  // A capital starts a word unless it continues an acronym: `HTTPRequest` splits before the `R`.
  const spaced = text.replace(/(?<!\p{Uppercase})(?=\p{Uppercase})|(?=\p{Uppercase}\p{Lowercase})/gu, " ");
  return [...(spaced.match(/[\p{Alphabetic}\p{N}]+/gu) ?? [])].map((word) => word.toLowerCase());
}

/** @type {Map<string, string>} */
const knownStems = new Map();

/** @param {string} word */
function stemOf(word) {
  const found = knownStems.get(word) ?? stem(word);
  knownStems.set(word, found);
  return found;
}

/**
 * Returns the stems of the words of an identifier, and of their neighbouring pairs.
 * @param {string} identifier
 */
function stemsIn(identifier) {
  const words = splitWords(identifier);
  return [...words, ...words.slice(1).map((word, before) => words[before] + word)].map(stemOf);
}

/**
 * Returns a term for each keyword, and for each two that are neighbours. No two terms have the same stem.
 * @type {(words: string[], isKeyword: (word: string) => boolean) => Term[]}
 */
function termsOf(words, isKeyword) {
  /** @type {Map<string, Term>} */
  const byStem = new Map();
  /** @type {(spelling: string, isPair: boolean) => void} */
  function add(spelling, isPair) {
    const term = { spelling, stem: stemOf(spelling), isPair };
    if (!byStem.has(term.stem)) byStem.set(term.stem, term);
  }
  for (const word of words.filter(isKeyword)) add(word, false);
  for (let second = 1; second < words.length; second++) {
    const pair = words.slice(second - 1, second + 1);
    if (pair.every(isKeyword)) add(pair.join(""), true);
  }
  return [...byStem.values()];
}

/** @param {string} text */
function termsOfWords(text) {
  return termsOf(splitWords(text), () => true);
}

/**
 * Returns the terms of a question without its stop words. Those of a question that is too long are of its start.
 * @param {string} text
 */
function termsOfQuestion(text) {
  const [words, stopWords] = [splitWords(text), new Set(data.search.stopWords.split(" "))];
  const hasOnlyStopWords = words.every((word) => stopWords.has(word));
  /** @param {string} word */
  const isKeyword = (word) => hasOnlyStopWords || !stopWords.has(word);
  const firstDropped = [...words.keys()].filter((index) => isKeyword(words[index])).at(data.search.maxQuestionWords);
  return { terms: termsOf(words.slice(0, firstDropped), isKeyword), isTruncated: firstDropped !== undefined };
}
