// The data, and the indexes that the map, the search and the panel share.
/* exported callsFrom, callsTo, served, servedBy, importers, declaredIn, declaredInFile, filesInScope, packageOf */
/* exported packageOfPath, isTest, isGenerated, isSecondary, displayName, symbolId, baseName, sum */
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

const symbols = data.symbols.map(([scope, name, kind, file, line, complexity, signature, synopsis]) => {
  return { scope: data.scopes[scope], name, kind, file, line, complexity, signature, synopsis };
});

const files = data.files.map(([path, ownPackage, test, generated, secondary, scope]) => {
  return { path, package: ownPackage, test, generated, secondary, scope };
});

/** @type {(numbers: number[]) => number} */
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/**
 * Returns a function that finds the items with a key. The index is built by its first call.
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {(key: K) => T[]}
 */
function grouped(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  return (wanted) => {
    if (groups.size === 0) {
      for (const item of items) {
        const group = groups.get(keyOf(item));
        if (group) group.push(item);
        else groups.set(keyOf(item), [item]);
      }
    }
    return groups.get(wanted) ?? [];
  };
}

/** @type {(path: string) => string} */
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

/** @type {(path: string) => string} */
const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/** @param {number} symbol */
function fileOf(symbol) {
  const { file } = symbols[symbol];
  return file === null ? null : files[file];
}

/** @type {(symbol: number) => number | null} */
const packageOf = (symbol) => fileOf(symbol)?.package ?? null;

/** @type {(symbol: number) => boolean} */
const isTest = (symbol) => fileOf(symbol)?.test ?? false;

/** @type {(symbol: number) => boolean} */
const isGenerated = (symbol) => fileOf(symbol)?.generated ?? false;

/**
 * Reports whether a symbol is in a test, a mock or generated code.
 * @type {(symbol: number) => boolean}
 */
const isSecondary = (symbol) => fileOf(symbol)?.secondary ?? false;

/**
 * Returns `T.M` for the method `(*T).M`.
 * @type {(symbol: number) => string}
 */
const shortName = (symbol) => symbols[symbol].name.replace(/[()*]/g, "");

/** @type {(symbol: number) => string} */
const displayName = (symbol) => symbols[symbol].scope.qualifier + shortName(symbol);

/**
 * Returns the id that the commands print as `stable_id`.
 * @param {number} symbol
 */
function symbolId(symbol) {
  const { scope, name } = symbols[symbol];
  return scope.id ? `${scope.id}::${name}` : name;
}

const packageByFolder = new Map(data.packages.map(({ folder }, index) => [folder, index]));

/**
 * Returns the package in a file's folder.
 * @type {(path: string) => number | null}
 */
const packageOfPath = (path) => packageByFolder.get(folderOf(path) || ".") ?? null;

const callsFrom = grouped(data.calls, ([caller]) => caller);
const callsTo = grouped(data.calls, ([, callee]) => callee);
const served = grouped(data.implements, ([concrete]) => concrete);
const servedBy = grouped(data.implements, ([, wanted]) => wanted);
const declaredIn = grouped([...symbols.keys()], packageOf);
const declaredInFile = grouped([...symbols.keys()], (symbol) => symbols[symbol].file);
const filesInScope = grouped([...files.keys()], (file) => files[file].scope);

/** @type {Edge[]} */
const allImports = data.packages.flatMap(({ imports }, from) => imports.map((to) => /** @type {Edge} */ ([from, to, ""])));
const importers = grouped(allImports, ([, to]) => to);
