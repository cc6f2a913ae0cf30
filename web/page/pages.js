// The panel's pages about a symbol, a file, a package, a folder, and the whole repository.
/* exported symbolPage, filePage, packagePage, folderPage, overviewPage, hotspotsPage, layersPage */

const MAX_MOST_COMPLEX = 50;

/** @type {(from: number | null, to: number | null, kind: Edge[2]) => Edge[]} */
function edge(from, to, kind) {
  return from === null || to === null ? [] : [[from, to, kind]];
}

/**
 * Orders handwritten code before mocks and generated code, and those before tests.
 * @type {(a: number, b: number) => number}
 */
function handwrittenFirst(a, b) {
  return Number(isTest(a)) - Number(isTest(b)) || Number(isSecondary(a)) - Number(isSecondary(b));
}

/** @type {(index: number | null) => Node | string} */
function inPackage(index) {
  return index === null ? "" : element("p", "In ", packageRow(index)[0]);
}

/** @type {(symbol: number) => Content} */
function declarationRow(symbol) {
  return symbolRow(symbol, symbols[symbol].kind.replace("_", " ") + (isGenerated(symbol) ? ", generated" : ""));
}

/** @type {(symbol: number) => Page} */
function symbolPage(symbol) {
  const [{ kind, complexity, signature, synopsis }, own] = [symbols[symbol], packageOf(symbol)];
  /** @type {(calls: Call[]) => Call[]} */
  const sorted = (calls) => [...calls].sort(([a], [b]) => handwrittenFirst(a, b));
  const [callers, callees] = [sorted(callsTo(symbol)), callsFrom(symbol)];
  const indirect = sorted(served(symbol).flatMap(([, wanted]) => callsTo(wanted)));
  const implementers = servedBy(symbol).map(([other]) => other).sort(handwrittenFirst);
  const isCalled = ["function", "method", "interface_method", "unknown"].includes(kind);
  /** @type {(call: Call) => Content} */
  const callerRow = ([from, , line, isExact]) => symbolRow(from, placeOf(from, line) + (isExact ? "" : ", possible"));
  const nodes = [
    element("h2", displayName(symbol)),
    element("small", [kind.replace("_", " "), placeOf(symbol), ...(complexity ? [`complexity ${complexity}`] : [])].join(" · ")),
    signature && element("pre", signature),
    element("p", synopsis),
    inPackage(own),
    section("Callers", callers, callerRow, isCalled ? "No call names it in this graph." : ""),
    section("Possible callers, through an interface", indirect, ([from, to]) => symbolRow(from, `via ${displayName(to)}`)),
    section("Callees", callees, ([, to, line, isExact]) => symbolRow(to, `line ${line}${isExact ? "" : ", possible"}`)),
    section("Implements", served(symbol), ([, wanted]) => symbolRow(wanted)),
    section("Implemented by", implementers, (other) => symbolRow(other)),
    element("p", element("small", `Calls of function values, and other uses, are not here: ask gosight usages ${displayName(symbol)}.`)),
  ];
  if (own === null) return { nodes };
  const edges = [
    ...callers.filter(([from]) => !isTest(from)).flatMap(([from]) => edge(packageOf(from), own, "in")),
    ...callees.flatMap(([, to]) => edge(own, packageOf(to), "out")),
  ];
  return { nodes, focus: { caption: `Calls of ${displayName(symbol)}`, boxes: [mapLayout.boxOfPackage(own)], edges } };
}

/** @type {(index: number) => Page} */
function filePage(index) {
  const file = files[index];
  const declared = declaredInFile(index).filter((symbol) => symbols[symbol].kind !== "field");
  const nodes = [
    element("h2", file.path),
    element("small", file.generated ? "generated file" : "file"),
    inPackage(file.package),
    section("Declarations", declared, declarationRow, "It declares nothing."),
  ];
  return file.package === null ? { nodes } : { nodes, focus: mapArrows.focusOn(mapLayout.boxOfPackage(file.package)) };
}

/** @type {(index: number) => Page} */
function packagePage(index) {
  const { folder, synopsis, lines, imports } = data.packages[index];
  const declared = declaredIn(index).filter((symbol) => !isTest(symbol) && symbols[symbol].kind !== "field");
  declared.sort((a, b) => handwrittenFirst(a, b) || callsTo(b).length - callsTo(a).length);
  const nodes = [
    element("h2", folder),
    element("small", `package · ${counted(lines, "line")}`),
    element("p", synopsis),
    ...changeSections(index),
    section("Declarations", declared, declarationRow),
    section("Imports", imports, packageRow),
    section("Imported by", importers(index), ([from]) => packageRow(from)),
  ];
  return { nodes, focus: mapArrows.focusOn(mapLayout.boxOfPackage(index)) };
}

/** @type {(box: Box) => Page} */
function folderPage(box) {
  const focus = mapArrows.focusOn(box);
  /**
   * Lists the packages outside the folder at one end of its imports, with the most imports first.
   * @type {(title: string, wanted: Edge[2], remark: (count: number) => string) => Node | string}
   */
  function outside(title, wanted, remark) {
    const ends = focus.edges.filter(([, , kind]) => kind === wanted).map(([from, to]) => (wanted === "out" ? to : from));
    const occurrences = grouped(ends, (index) => index);
    const distinct = [...new Set(ends)].sort((a, b) => occurrences(b).length - occurrences(a).length);
    return section(title, distinct, (index) => packageRow(index, remark(occurrences(index).length)));
  }
  const lines = sum(box.packages.map((index) => data.packages[index].lines));
  const nodes = [
    element("h2", box.key),
    element("small", `folder · ${counted(box.packages.length, "package")} · ${counted(lines, "line")}`),
    outside("Imports", "out", (count) => `from ${count} here`),
    outside("Imported by", "in", (count) => `imports ${count} here`),
    section("Packages", [...box.packages].sort((a, b) => a - b), packageRow),
  ];
  return { nodes, focus };
}

/** @type {() => Page} */
function overviewPage() {
  const all = [...data.packages.keys()].sort((a, b) => importers(b).length - importers(a).length);
  const programs = all.filter((index) => data.packages[index].main);
  programs.sort((a, b) => data.packages[b].imports.length - data.packages[a].imports.length);
  const nodes = [
    section("Entry points", programs, (index) => packageRow(index, counted(data.packages[index].imports.length, "import"))),
    section("Packages", all.filter((index) => !data.packages[index].main), packageRow),
    section("Not checked", data.doubts, (doubt) => [doubt]),
  ];
  return { nodes };
}

/** @type {() => Page} */
function hotspotsPage() {
  const complex = [...symbols.keys()].filter((symbol) => symbols[symbol].complexity > 1 && !isTest(symbol) && !isGenerated(symbol));
  complex.sort((a, b) => symbols[b].complexity - symbols[a].complexity);
  const nodes = [
    element("p", element("small", "Tests and generated code are left out.")),
    section("Most called", data.hotspots, ([symbol, callers]) => symbolRow(symbol, counted(callers, "caller")), "No function has a caller."),
    section("Most complex", complex.slice(0, MAX_MOST_COMPLEX), (symbol) => symbolRow(symbol, `complexity ${symbols[symbol].complexity}`)),
  ];
  return { nodes };
}

/** @type {() => Page} */
function layersPage() {
  const none = data.violations ? "No import breaks the layers." : "No layers are set. gosight boundaries --create drafts them.";
  const broken = data.violations ?? [];
  const nodes = [section("Layer violations", broken, ({ message, place }) => [message, element("small", place)], none)];
  const boxes = broken.flatMap(({ from }) => (from === null ? [] : [mapLayout.boxOfPackage(from)]));
  if (boxes.length === 0) return { nodes };
  return { nodes, focus: { caption: "Imports that break the layers", boxes, edges: broken.flatMap(({ from, to }) => edge(from, to, "broken")) } };
}
