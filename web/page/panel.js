// The panel's pages. Text from the repository only ever becomes text nodes.
/* exported pageAt, searchPage */

/** @typedef {{ nodes: (Node | string)[], focus?: Focus }} Page */

const PAGE_SIZE = 25;

/** @type {(name: string, ...children: (Node | string)[]) => HTMLElement} */
function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

/** @type {(hash: string, text: string) => HTMLElement} */
function link(hash, text) {
  return Object.assign(element("a", text), { href: `#${hash}` });
}

/** @type {(symbol: number, line?: number) => string} */
function placeOf(symbol, line = data.symbols[symbol][3]) {
  const file = fileOf(symbol);
  return file ? `${file[0]}:${line}` : "a dependency";
}

/** @type {(symbol: number, remark?: string) => (Node | string)[]} */
function symbolRow(symbol, remark = placeOf(symbol)) {
  return [link(`symbol=${symbol}`, data.symbols[symbol][0]), element("small", remark)];
}

/** @type {(own: number) => (Node | string)[]} */
function packageRow(own) {
  return [link(`package=${own}`, data.packages[own].folder), element("small", `${importers(own).length} importers`)];
}

/**
 * A list that shows its rows a page at a time. An empty one is left out, unless there are words for that.
 * @template T
 * @param {string} title
 * @param {T[]} items
 * @param {(item: T) => (Node | string)[]} row
 */
function section(title, items, row, none = "") {
  if (items.length === 0) return none ? element("section", element("h3", title), element("p", none)) : "";
  const [list, more] = [element("ul"), element("button", "Show more")];
  const extend = () => {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, 2 * shown + PAGE_SIZE).map((item) => element("li", ...row(item))));
    more.hidden = list.childElementCount === items.length;
  };
  more.onclick = extend;
  extend();
  return element("section", element("h3", `${title} (${items.length})`), list, more);
}

/** @type {(from: number | null, to: number | null, kind: string) => Focus["edges"]} */
function edge(from, to, kind) {
  return from === null || to === null ? [] : [[from, to, kind]];
}

/** @type {(symbol: number) => Page} */
function symbolPage(symbol) {
  const [[name, kind, , , complexity, signature, synopsis], own] = [data.symbols[symbol], packageOf(symbol)];
  /** @type {(calls: Call[]) => Call[]} */
  const productFirst = (calls) => [...calls].sort((a, b) => Number(isTest(a[0])) - Number(isTest(b[0])));
  const [callers, callees] = [productFirst(callsTo(symbol)), callsFrom(symbol)];
  const indirect = productFirst(served(symbol).flatMap(([, wanted]) => callsTo(wanted)));
  const isCalled = ["function", "method", "interface_method", "unknown"].includes(kind);
  /** @type {(call: Call) => string} */
  const site = ([from, , line, isExact]) => placeOf(from, line) + (isExact ? "" : ", possible");
  const nodes = [
    element("h2", name),
    element("small", [kind.replace("_", " "), placeOf(symbol), ...(complexity ? [`complexity ${complexity}`] : [])].join(" · ")),
    signature && element("pre", signature),
    element("p", synopsis),
    own === null ? "" : element("p", "In ", link(`package=${own}`, data.packages[own].folder)),
    section("Callers", callers, (call) => symbolRow(call[0], site(call)), isCalled ? "No call names it in this graph." : ""),
    section("Possible callers, through an interface", indirect, (call) => symbolRow(call[0], `via ${data.symbols[call[1]][0]}`)),
    section("Callees", callees, (call) => symbolRow(call[1], `line ${call[2]}${call[3] ? "" : ", possible"}`)),
    section("Implements", served(symbol), ([, wanted]) => symbolRow(wanted)),
    section("Implemented by", servedBy(symbol), ([other]) => symbolRow(other)),
    element("p", element("small", `Calls of function values, and other uses, are not here: ask gosight usages ${name}.`)),
  ];
  const edges = [
    ...callers.filter(([from]) => !isTest(from)).flatMap(([from]) => edge(packageOf(from), own, "in")),
    ...callees.flatMap(([, to]) => edge(own, packageOf(to), "out")),
  ];
  return { nodes, focus: { packages: own === null ? [] : [own], edges } };
}

/** @type {(own: number) => Page} */
function packagePage(own) {
  const [{ folder, synopsis, lines, imports }, users] = [data.packages[own], importers(own).map(([from]) => from)];
  const symbols = declaredIn(own).filter((symbol) => !isTest(symbol) && data.symbols[symbol][1] !== "field");
  symbols.sort((a, b) => callsTo(b).length - callsTo(a).length);
  const nodes = [
    element("h2", folder),
    element("small", `package · ${lines} lines`),
    element("p", synopsis),
    section("Declarations", symbols, (symbol) => symbolRow(symbol, data.symbols[symbol][1].replace("_", " "))),
    section("Imports", imports, packageRow),
    section("Imported by", users, packageRow),
  ];
  const edges = [...imports.flatMap((to) => edge(own, to, "out")), ...users.flatMap((from) => edge(from, own, "in"))];
  return { nodes, focus: { packages: [own], edges } };
}

/** @type {() => Page} */
function overviewPage() {
  const all = [...data.packages.keys()].sort((a, b) => importers(b).length - importers(a).length);
  const programs = all.filter((own) => data.packages[own].main);
  programs.sort((a, b) => data.packages[b].imports.length - data.packages[a].imports.length);
  const nodes = [
    section("Entry points", programs, (own) => [packageRow(own)[0], element("small", `${data.packages[own].imports.length} imports`)]),
    section("Packages", all.filter((own) => !data.packages[own].main), packageRow),
    section("Not checked", data.doubts, (doubt) => [doubt]),
  ];
  return { nodes };
}

/** @type {() => Page} */
function hotspotsPage() {
  const tangled = [...data.symbols.keys()].filter((symbol) => data.symbols[symbol][4] > 1 && !isTest(symbol));
  tangled.sort((a, b) => data.symbols[b][4] - data.symbols[a][4]);
  const nodes = [
    section("Most called", data.hotspots, ([symbol, callers]) => symbolRow(symbol, `${callers} callers`), "No function has a caller."),
    section("Most complex", tangled.slice(0, 50), (symbol) => symbolRow(symbol, `complexity ${data.symbols[symbol][4]}`)),
  ];
  return { nodes };
}

/** @type {() => Page} */
function layersPage() {
  const none = data.violations ? "No import breaks the layers." : "No layers are set. gosight boundaries --create drafts them.";
  const broken = data.violations ?? [];
  const edges = broken.flatMap(({ from, to }) => edge(from, to, "broken"));
  return {
    nodes: [section("Layer violations", broken, ({ message, place }) => [message, element("small", place)], none)],
    focus: { packages: broken.flatMap(({ from }) => (from === null ? [] : [from])), edges },
  };
}

/** @type {() => Page} */
function changePage() {
  if (!data.change) return overviewPage();
  const { name, changed, removed, reached } = data.change;
  /** @type {(title: string, inTests: boolean) => Node | string} */
  const reach = (title, inTests) =>
    section(title, reached.filter(([symbol]) => isTest(symbol) === inTests), ([symbol, depth, isExact]) =>
      symbolRow(symbol, `depth ${depth}${isExact ? "" : ", possible"}`));
  const nodes = [
    element("h2", `The change ${name}`),
    element("small", "On the map, a solid orange line marks what changed, and a dashed one what that reaches."),
    section("Changed", changed, (symbol) => symbolRow(symbol), "No declaration is new or changed."),
    section("Removed", removed, (gone) => [gone]),
    reach("Reached", false),
    reach("Reached in tests", true),
  ];
  return { nodes };
}

/** @type {(query: string) => Page} */
function searchPage(query) {
  const { packages, symbols } = search(query);
  return { nodes: [section("Packages", packages, packageRow), section("Symbols", symbols, (symbol) => symbolRow(symbol), "No name holds that.")] };
}

/** @type {(name: string, number: number) => Page} */
function pageAt(name, number) {
  if (name === "symbol" && number in data.symbols) return symbolPage(number);
  if (name === "package" && number in data.packages) return packagePage(number);
  return (new Map([["hotspots", hotspotsPage], ["layers", layersPage], ["change", changePage]]).get(name) ?? overviewPage)();
}
