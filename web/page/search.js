// Searches symbols, files and packages. The match rule and the tiers are those of src/graph/search/mod.rs, and a
// browser test compares the results with `gosight query`. Every weight comes from the index.
/* exported search */

const search = (() => {
  /** The groups of results, in their order. */
  const TIER = { named: 0, sameWords: 1, primary: 2, namedSecondary: 3, secondary: 4 };

  /** @typedef {ReturnType<typeof searchIndex.weigh> & { text: string, stems: Set<string>, joined: string }} Query */
  /** @typedef {Query["words"][0]} Word */

  /** @type {{ identifier: string, lowerName: string, context: string }[] | undefined} */
  let declared;

  /** Returns the parts of each declaration's name. Its context is its package and its receiver. */
  function declarations() {
    declared ??= symbols.filter(({ file }) => file !== null).map(({ name, scope }) => {
      const identifier = identifierOf(name);
      const owner = name.endsWith(identifier) ? name.slice(0, -identifier.length) : "";
      return { identifier, lowerName: identifier.toLowerCase(), context: `${baseName(scope.id)} ${owner}`.toLowerCase() };
    });
    return declared;
  }

  /** @type {(text: string, terms: Term[]) => Query} */
  function queryOf(text, terms) {
    return { ...searchIndex.weigh(terms), text, stems: new Set(terms.map((term) => term.stem)), joined: splitWords(text).join("") };
  }

  /**
   * Reports whether a thing has every word, and not only in its context. `name` and `context` are in lower case.
   * @type {(query: Query, name: string, context: string, hasWord: (word: Word) => boolean) => boolean}
   */
  function matches({ words }, name, context, hasWord) {
    /** @param {Word} word */
    const isOwn = (word) => name.includes(word.spelling) || hasWord(word);
    return words.every((word) => context.includes(word.spelling) || isOwn(word)) && words.some(isOwn);
  }

  /**
   * Returns a result's tier, and its score with a bonus for the share of its name that the words cover.
   * @type {(query: Query, found: { name: string, score: number, isNamed: boolean, isLast: boolean }) => { tier: number, score: number }}
   */
  function rank(query, { name, score, isNamed, isLast }) {
    const nameWords = splitWords(name);
    const covered = nameWords.filter((each) => query.stems.has(stemOf(each)) || query.words.some((word) => each.startsWith(word.spelling)));
    const coverage = covered.length / Math.max(nameWords.length, 1);
    let tier = isLast ? TIER.secondary : TIER.primary;
    if (isNamed) tier = isLast ? TIER.namedSecondary : TIER.named;
    else if (nameWords.join("") === query.joined) tier = isLast ? TIER.namedSecondary : TIER.sameWords;
    return { tier, score: (score + coverage) * (1 + coverage) };
  }

  /**
   * Returns the declarations that `isWanted` accepts, with the highest score first, as `Ranking::symbols` does.
   * @param {Query} query
   * @param {(symbol: number) => boolean} isWanted
   */
  function scoredSymbols({ symbolScores, fileScores }, isWanted) {
    const scored = [...declarations().keys()].filter(isWanted).map((symbol) => {
      return { symbol, score: (symbolScores[symbol] + fileScores[symbols[symbol].file ?? 0]) * searchIndex.prior(symbol) };
    });
    scored.sort((a, b) => b.score - a.score);
    for (const candidate of scored.filter(({ symbol }) => !isSecondary(symbol)).slice(0, data.search.shortlist)) {
      candidate.score *= searchIndex.centrality(candidate.symbol);
    }
    return scored.sort((a, b) => b.score - a.score);
  }

  /** @type {(query: Query) => Hit[]} */
  function symbolHits(query) {
    const [all, named] = [declarations(), new Set(symbolsNamed(query.text))];
    /** @param {number} symbol */
    const isWanted = (symbol) =>
      named.has(symbol) || matches(query, all[symbol].lowerName, all[symbol].context, (word) => word.inSymbols.has(symbol));
    return scoredSymbols(query, isWanted).map(({ symbol, score }) => {
      const found = { name: all[symbol].identifier, score, isNamed: named.has(symbol), isLast: isSecondary(symbol) };
      return { kind: "symbol", index: symbol, ...rank(query, found) };
    });
  }

  /** @type {(query: Query) => Hit[]} */
  function fileHits(query) {
    /** @type {Hit[]} */
    const hits = [];
    for (const [index, { path, secondary }] of files.entries()) {
      const name = baseName(path).replace(/\.go$/, "");
      const isNamed = path === query.text || baseName(path) === query.text;
      if (isNamed || matches(query, name.toLowerCase(), folderOf(path).toLowerCase(), (word) => word.inFiles.has(index))) {
        const score = data.search.containerFactor * query.fileScores[index];
        hits.push({ kind: "file", index, ...rank(query, { name, score, isNamed, isLast: secondary }) });
      }
    }
    return hits;
  }

  /** @type {Map<Scope, Set<string>>} */
  const docStems = new Map();

  /** @type {(scope: Scope, word: Word) => boolean} */
  function isInPackageDoc(scope, word) {
    const stems = docStems.get(scope) ?? new Set(scope.docWords.flatMap(stemsIn));
    docStems.set(scope, stems);
    return stems.has(word.stem) || scope.docWords.some((each) => each.toLowerCase().startsWith(word.spelling));
  }

  /** @type {(query: Query) => Hit[]} */
  function scopeHits(query) {
    /** @type {Hit[]} */
    const hits = [];
    const named = scopesNamed(query.text);
    for (const [index, scope] of data.scopes.entries()) {
      const [own, name, isNamed] = [filesInScope(index), baseName(scope.id), named.includes(index)];
      if (own.length === 0) continue;
      if (isNamed || matches(query, name.toLowerCase(), scope.id.toLowerCase(), (word) => isInPackageDoc(scope, word))) {
        const score = data.search.containerFactor * Math.max(...own.map((file) => query.fileScores[file]));
        const isLast = own.every((file) => files[file].secondary);
        hits.push({ kind: "scope", index, ...rank(query, { name, score, isNamed, isLast }) });
      }
    }
    return hits;
  }

  /** @type {(query: Query) => Hit[]} */
  function withEveryWord(query) {
    return [...symbolHits(query), ...fileHits(query), ...scopeHits(query)].sort((a, b) => a.tier - b.tier || b.score - a.score);
  }

  /**
   * Returns the declarations that have any of the words, even if only in their code.
   * @type {(query: Query) => number[]}
   */
  function withAnyWord(query) {
    const found = scoredSymbols(query, (symbol) => query.symbolScores[symbol] > 0).map(({ symbol }) => symbol);
    return found.sort((a, b) => Number(isSecondary(a)) - Number(isSecondary(b)));
  }

  /**
   * Returns the symbols of dependencies whose names have every word: exact names first, and then the most called.
   * @type {(text: string) => number[]}
   */
  function inDependencies(text) {
    const words = splitWords(text);
    const found = [...symbols.keys()].slice(declarations().length).filter((symbol) => {
      const id = symbolId(symbol).toLowerCase();
      return words.every((word) => id.includes(word));
    });
    /** @param {number} symbol */
    const isExact = (symbol) => splitWords(`${symbols[symbol].scope.id} ${shortName(symbol)}`).join("").endsWith(words.join(""));
    const exact = new Set(found.filter(isExact));
    return found.sort((a, b) => Number(exact.has(b)) - Number(exact.has(a)) || callsTo(b).length - callsTo(a).length);
  }

  /**
   * Returns what has every word, best first. If nothing has, it leaves out words such as `how` and `the`. `partial` is
   * the other declarations that have some of the words.
   * @type {(typed: string) => { hits: Hit[], partial: number[], dependencies: number[] }}
   */
  return (typed) => {
    const text = typed.trim();
    const [allWords, question] = [termsOfWords(text), termsOfQuestion(text)];
    if (allWords.length === 0) return { hits: [], partial: [], dependencies: [] };
    let hits = withEveryWord(queryOf(text, allWords));
    const asQuestion = queryOf(text, question.terms);
    if (hits.length === 0 && question.terms.length < allWords.length && !question.isTruncated) {
      hits = withEveryWord(asQuestion);
    }
    let partial = /** @type {number[]} */ ([]);
    if (/\s/.test(text) || hits.length === 0) {
      const listed = new Set(hits.filter(({ kind }) => kind === "symbol").map(({ index }) => index));
      partial = withAnyWord(asQuestion).filter((symbol) => !listed.has(symbol));
    }
    return { hits, partial, dependencies: inDependencies(text) };
  };
})();
