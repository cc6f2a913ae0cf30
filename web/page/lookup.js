// Finds what a name such as `pkg/path.Name` or `(*T).M` denotes, as src/graph/lookup.rs does within the repository.
/* exported identifierOf, symbolsNamed, scopesNamed */

/**
 * Returns the Go identifier in a symbol's name: `M` for `(*T).M`, `T` for `F/T#2` and `init` for `init@a.go`.
 * @param {string} name
 */
function identifierOf(name) {
  const last = baseName(name);
  const member = last.includes("@") && !last.includes(").") ? last.split("@")[0] : last.slice(last.lastIndexOf(".") + 1);
  return member.split("#")[0];
}

const declaredAs = grouped(
  [...symbols.keys()].filter((symbol) => symbols[symbol].file !== null),
  (symbol) => identifierOf(symbols[symbol].name),
);

/**
 * Reports whether `spelled` is a package's name, or the last elements of its import path.
 * @type {(scope: Scope, spelled: string) => boolean}
 */
function isScopeSpelled({ id, name }, spelled) {
  return name === spelled || [id, id.split("@")[0]].some((path) => `/${path}`.endsWith(`/${spelled}`));
}

/**
 * Returns every reading of a name: `a.b` may be member `b` of type `a`, or the name `b` in package `a`.
 * @type {(text: string) => { name: string, acceptsScope: (scope: Scope) => boolean }[]}
 */
function readingsOf(text) {
  /** @param {string} name */
  const plain = (name) => name.replace(/\[.*\]/, "").replace(/[()*]/g, "");
  if (text.includes("::")) {
    const [id, name] = text.split("::");
    return [{ name: plain(name), acceptsScope: (scope) => scope.id === id }];
  }
  // `(*pkg.Type).Method` is how Go's own tools print a method.
  const trimmed = text.replace(/^[(*]+/, "");
  const qualified = [...trimmed.matchAll(/\./g)].map(({ index }) => ({
    name: plain(trimmed.slice(index + 1)),
    acceptsScope: (/** @type {Scope} */ scope) => isScopeSpelled(scope, trimmed.slice(0, index)),
  }));
  return [{ name: plain(trimmed), acceptsScope: () => true }, ...qualified];
}

/**
 * Returns the symbols whose whole name is `text`. If there are none, returns those whose name ends in it, as the
 * method `T.Get` does in `Get`.
 * @param {string} text
 */
function symbolsNamed(text) {
  const [whole, partial] = /** @type {number[][]} */ ([[], []]);
  for (const { name, acceptsScope } of readingsOf(text)) {
    const identifier = identifierOf(name);
    for (const symbol of declaredAs(identifier).filter((each) => acceptsScope(symbols[each].scope))) {
      if (shortName(symbol) === name || (name === "init" && symbols[symbol].kind === "function")) {
        whole.push(symbol);
      } else if (!text.includes("::") && (name === identifier || shortName(symbol).endsWith(`/${name}`))) {
        partial.push(symbol);
      }
    }
  }
  return whole.length > 0 ? whole : partial;
}

/**
 * Returns the repository's packages that `text` names: by id, or else by folder, or else by name or last elements.
 * @param {string} text
 */
function scopesNamed(text) {
  const own = [...data.scopes.keys()].filter((scope) => filesInScope(scope).length > 0);
  const folder = text.split("/").filter((part) => part !== "" && part !== ".").join("/");
  /** @param {number} scope */
  const isInFolder = (scope) => folderOf(files[filesInScope(scope)[0]].path) === folder && !data.scopes[scope].id.endsWith("_test");
  const candidates = [
    own.filter((scope) => data.scopes[scope].id === text),
    own.filter(isInFolder),
    own.filter((scope) => isScopeSpelled(data.scopes[scope], text)),
  ];
  return candidates.find((found) => found.length > 0) ?? [];
}
