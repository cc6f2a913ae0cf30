// The data, and the indexes that the map and the panel share.
/* exported callsFrom, callsTo, served, servedBy, importers, declaredIn, packageOf, isTest, search */
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number | null} key
 * @returns {(key: number) => T[]}
 */
function grouped(items, key) {
  /** @type {Map<number | null, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const own = key(item);
    (groups.get(own) ?? groups.set(own, []).get(own))?.push(item);
  }
  return (wanted) => groups.get(wanted) ?? [];
}

/** @param {number} symbol */
function fileOf(symbol) {
  const file = data.symbols[symbol][2];
  return file === null ? null : data.files[file];
}

/** @param {number} symbol */
function packageOf(symbol) {
  return fileOf(symbol)?.[1] ?? null;
}

/** @param {number} symbol */
function isTest(symbol) {
  return fileOf(symbol)?.[2] ?? false;
}

const callsFrom = grouped(data.calls, (call) => call[0]);
const callsTo = grouped(data.calls, (call) => call[1]);
const served = grouped(data.implements, (pair) => pair[0]);
const servedBy = grouped(data.implements, (pair) => pair[1]);
const declaredIn = grouped([...data.symbols.keys()], packageOf);
const importers = grouped(
  data.packages.flatMap((own, from) => own.imports.map((to) => [from, to])),
  (pair) => pair[1],
);
const lowerNames = data.symbols.map(([name]) => name.toLowerCase());

/**
 * What holds every word: whole names first, then the product's own, then the most called.
 * @param {string} query
 */
function search(query) {
  const words = query.toLowerCase().trim().split(/\s+/);
  /** @param {string} text */
  const fits = (text) => words.every((word) => text.includes(word));
  /** @param {number} symbol */
  const rank = (symbol) =>
    (`.${lowerNames[symbol]}`.endsWith(`.${words.at(-1)}`) ? 2e6 : 0) +
    (fileOf(symbol) && !isTest(symbol) ? 1e6 : 0) +
    callsTo(symbol).length;
  const ranked = [...lowerNames.keys()].filter((at) => fits(lowerNames[at])).map((at) => [at, rank(at)]);
  return {
    packages: [...data.packages.keys()].filter((at) => fits(data.packages[at].folder.toLowerCase())),
    symbols: ranked.sort((a, b) => b[1] - a[1]).map(([at]) => at),
  };
}
