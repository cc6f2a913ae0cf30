// The Snowball English stemmer (Porter2), in the version of the crate rust-stemmers, which stemmed the index.
// The steps have the names that they have at https://snowballstem.org/algorithms/english/stemmer.html.
/* exported stem */

const stem = (() => {
  /** @type {(text: string) => Map<string, string>} */
  const table = (text) => new Map(text.split(" ").map((entry) => [entry.split(">")[0], entry.split(">")[1] ?? ""]));

  const IRREGULAR = table(
    "skis>ski skies>sky dying>die lying>lie tying>tie idly>idl gently>gentl ugly>ugli early>earli only>onli " +
      "singly>singl sky>sky news>news howe>howe atlas>atlas cosmos>cosmos bias>bias andes>andes",
  );
  const FINAL_AFTER_STEP_1A = ["inning", "outing", "canning", "herring", "earring", "proceed", "exceed", "succeed"];
  const STEP_2 = table(
    "tional>tion enci>ence anci>ance abli>able entli>ent izer>ize ization>ize ational>ate ation>ate ator>ate " +
      "alism>al aliti>al alli>al fulness>ful ousli>ous ousness>ous iveness>ive iviti>ive biliti>ble bli>ble ogi>og " +
      "fulli>ful lessli>less li",
  );
  const STEP_3 = table("tional>tion ational>ate alize>al icate>ic iciti>ic ical>ic ful ness ative");
  const STEP_4 = table("al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize ion");
  /** The suffixes that are replaced only after certain letters. */
  const PRECEDED_BY = new Map([["ogi", /l$/], ["li", /[cdeghkmnrt]$/], ["ion", /[st]$/]]);
  const VOWEL = /[aeiouy]/;
  const SHORT_SYLLABLE = /[^aeiouy][aeiouy][^aeiouywxY]$|^[aeiouy][^aeiouy]$/;

  /**
   * Returns the offset after the first consonant that follows a vowel, searching from `start`.
   * @type {(word: string, start: number) => number}
   */
  function regionAfter(word, start) {
    const offset = word.slice(start).search(/[aeiouy][^aeiouy]/);
    return offset < 0 ? word.length : start + offset + 2;
  }

  /** @param {string} word */
  function step1a(word) {
    if (word.endsWith("sses")) return word.slice(0, -2);
    if (/ie[ds]$/.test(word)) return word.slice(0, word.length > 4 ? -2 : -1);
    if (/[^us]s$/.test(word) && VOWEL.test(word.slice(0, -2))) return word.slice(0, -1);
    return word;
  }

  /** @type {(word: string, r1: number) => string} */
  function step1b(word, r1) {
    const suffix = /(eed|ed|ing)(ly)?$/.exec(word);
    if (!suffix) return word;
    const rest = word.slice(0, suffix.index);
    if (suffix[1] === "eed") return rest.length >= r1 ? `${rest}ee` : word;
    if (!VOWEL.test(rest)) return word;
    if (/(at|bl|iz)$/.test(rest)) return `${rest}e`;
    if (/([bdfgmnprt])\1$/.test(rest)) return rest.slice(0, -1);
    return rest.length === r1 && SHORT_SYLLABLE.test(rest) ? `${rest}e` : rest;
  }

  /**
   * Replaces the longest suffix that a step lists, if it starts at or after `region`.
   * @type {(word: string, step: Map<string, string>, region: number) => string}
   */
  function replaceSuffix(word, step, region) {
    const [suffix] = [...step.keys()].filter((each) => word.endsWith(each)).sort((a, b) => b.length - a.length);
    if (!suffix) return word;
    const rest = word.slice(0, -suffix.length);
    if (rest.length < region || PRECEDED_BY.get(suffix)?.test(rest) === false) return word;
    return rest + step.get(suffix);
  }

  /** @type {(word: string, r1: number, r2: number) => string} */
  function step5(word, r1, r2) {
    const rest = word.slice(0, -1);
    if (word.endsWith("e") && (rest.length >= r2 || (rest.length >= r1 && !SHORT_SYLLABLE.test(rest)))) return rest;
    return word.endsWith("ll") && rest.length >= r2 ? rest : word;
  }

  /** @param {string} spelling A word of letters and digits, in lower case. */
  return (spelling) => {
    const irregular = IRREGULAR.get(spelling);
    if (irregular) return irregular;
    if (spelling.length < 3) return spelling;
    // `Y` stands for a `y` that is a consonant.
    let word = spelling.replace(/(^|[aeiouy])y/g, "$1Y");
    const r1 = /^(gener|commun|arsen)/.exec(word)?.[0].length ?? regionAfter(word, 0);
    const r2 = regionAfter(word, r1);
    word = step1a(word);
    if (FINAL_AFTER_STEP_1A.includes(word)) return word;
    word = step1b(word, r1).replace(/(.[^aeiouy])[yY]$/, "$1i");
    word = replaceSuffix(word, STEP_2, r1);
    word = replaceSuffix(word, STEP_3, word.endsWith("ative") ? r2 : r1);
    word = replaceSuffix(word, STEP_4, r2);
    return step5(word, r1, r2).replaceAll("Y", "y");
  };
})();
