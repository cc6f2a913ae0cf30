// The parts that the panel's pages are made of. Text from the repository only ever becomes text nodes.
/* exported counted, symbolRow, packageRow, fileRow, section */

/** The number of rows that a list shows at first. */
const PAGE_SIZE = 25;

/** @type {(name: string, ...children: Content) => HTMLElement} */
function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

/** @type {(count: number, noun: string) => string} */
function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @type {(kind: string, value: string, text: string) => HTMLElement} */
function link(kind, value, text) {
  // A long name wraps after a dot or a slash, and not in the middle of a word.
  const parts = text.split(/(?<=[./])/).flatMap((part, index) => (index > 0 ? [element("wbr"), part] : [part]));
  return Object.assign(element("a", ...parts), { href: formatAddress({ kind, value }) });
}

/** @type {(symbol: number, line?: number) => string} */
function placeOf(symbol, line = symbols[symbol].line) {
  const file = fileOf(symbol);
  if (!file) return "a dependency";
  return `${file.path}:${line}${file.generated ? ", generated" : ""}`;
}

/** @type {(symbol: number, remark?: string) => Content} */
function symbolRow(symbol, remark = placeOf(symbol)) {
  return [link("symbol", symbolId(symbol), displayName(symbol)), element("small", remark)];
}

/** @type {(index: number, remark?: string) => Content} */
function packageRow(index, remark = counted(importers(index).length, "importer")) {
  const { folder } = data.packages[index];
  return [link("package", folder, folder), element("small", remark)];
}

/** @type {(index: number, remark?: string) => Content} */
function fileRow(index, remark = "file") {
  return [link("file", files[index].path, files[index].path), element("small", remark)];
}

/**
 * Returns a list that shows its rows a page at a time. An empty list is left out, unless `none` has words for it.
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => Content} row
 */
function section(title, items, row, none = "") {
  if (items.length === 0) return none ? element("section", element("h3", title), element("p", none)) : "";
  const [list, more] = [element("ul"), element("button", "Show more")];
  function extend() {
    const shown = list.childElementCount;
    const added = items.slice(shown, 2 * shown + PAGE_SIZE).map((item) => element("li", ...row(item)));
    list.append(...added);
    // The button may go, and the keyboard would lose its place with it.
    if (document.activeElement === more) added[0]?.querySelector("a")?.focus();
    more.hidden = list.childElementCount === items.length;
  }
  more.onclick = extend;
  extend();
  return element("section", element("h3", `${title} (${items.length})`), list, more);
}
