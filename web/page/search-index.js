// Reads the weights that src/export/report/search_index.rs computed. A list is unpacked only when it is searched for.
/* exported searchIndex */

const searchIndex = (() => {
  const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const { terms, docWords, weightScale, factorScale, pairWeight } = data.search;
  /** @type {number[] | undefined} */
  let factors;
  /** @type {string[] | undefined} */
  let docSpellings;

  /**
   * Decodes Base64 VLQ with no sign.
   * @param {string} packed
   */
  function unpack(packed) {
    const numbers = [];
    let [number, place] = [0, 1];
    for (const character of packed) {
      const digit = DIGITS.indexOf(character);
      number += (digit % 32) * place;
      place *= 32;
      if (digit < 32) {
        numbers.push(number);
        [number, place] = [0, 1];
      }
    }
    return numbers;
  }

  /**
   * Adds a term's weights to `scores`, and returns the indexes for which the term counts as a match.
   * @type {(packed: string, factor: number, scores: Float64Array) => Set<number>}
   */
  function addWeights(packed, factor, scores) {
    const [numbers, matches] = [unpack(packed), new Set()];
    let index = 0;
    for (let at = 0; at < numbers.length; at += 2) {
      index += numbers[at];
      scores[index] += (factor * (numbers[at + 1] >> 1)) / weightScale;
      if (numbers[at + 1] % 2 === 1) matches.add(index);
    }
    return matches;
  }

  /**
   * Adds to `found` the symbols whose doc comment has a word that starts with `prefix`.
   * @type {(prefix: string, found: Set<number>) => void}
   */
  function addDocMatches(prefix, found) {
    docSpellings ??= Object.keys(docWords);
    for (const spelling of docSpellings.filter((each) => each.startsWith(prefix))) {
      let symbol = 0;
      for (const distance of unpack(docWords[spelling])) {
        symbol += distance;
        found.add(symbol);
      }
    }
  }

  /** @param {number} index */
  function factorAt(index) {
    factors ??= unpack(data.search.factors);
    return factors[index] / factorScale;
  }

  return {
    /**
     * Sums the weights of some terms for each symbol and each file. For each term that is one word, it also returns
     * the symbols that have it in their name, doc comment or strings, and the files that have it in their name.
     * @param {Term[]} wanted
     */
    weigh(wanted) {
      const [symbolScores, fileScores] = [new Float64Array(symbols.length), new Float64Array(files.length)];
      const words = [];
      for (const term of wanted) {
        const [ofSymbols, ofFiles] = Object.hasOwn(terms, term.stem) ? terms[term.stem] : ["", ""];
        const factor = term.isPair ? pairWeight : 1;
        const inSymbols = addWeights(ofSymbols, factor, symbolScores);
        const inFiles = addWeights(ofFiles, factor, fileScores);
        if (!term.isPair) {
          addDocMatches(term.spelling, inSymbols);
          words.push({ ...term, inSymbols, inFiles });
        }
      }
      return { symbolScores, fileScores, words };
    },
    /** @param {number} symbol */
    prior: (symbol) => factorAt(2 * symbol),
    /** @param {number} symbol */
    centrality: (symbol) => factorAt(2 * symbol + 1),
  };
})();
