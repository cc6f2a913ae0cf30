// The Change tab, and the part of a package's page that is about the change. Tests are always listed apart.
/* exported changePage, changeSections */

/**
 * Returns the part of a change that is in one package, or all of it.
 * @param {Change} change
 * @param {number} [index]
 */
function partOfChange(change, index) {
  /** @param {number | null} other */
  const isWanted = (other) => index === undefined || other === index;
  const changed = change.changed.filter((symbol) => isWanted(packageOf(symbol))).sort((a, b) => handwrittenFirst(a, b) || a - b);
  const removed = change.removed.filter(({ file }) => isWanted(packageOfPath(file)));
  const reached = change.reached.filter(([symbol]) => isWanted(packageOf(symbol)));
  reached.sort(([a, depthOfA], [b, depthOfB]) => handwrittenFirst(a, b) || depthOfA - depthOfB);
  /** @param {boolean} inTests */
  const among = (inTests) => ({
    changed: changed.filter((symbol) => isTest(symbol) === inTests),
    removed: removed.filter(({ test }) => test === inTests),
    reached: reached.filter(([symbol]) => isTest(symbol) === inTests),
  });
  return { code: among(false), tests: among(true), unchecked: change.unchecked.filter(({ file }) => isWanted(packageOfPath(file))) };
}

/** @typedef {ReturnType<typeof partOfChange>} ChangePart */

/** @type {(lists: ChangePart["code"], suffix: string) => Content} */
function declarationSections({ changed, removed, reached }, suffix) {
  return [
    section(`Changed${suffix}`, changed, symbolRow),
    section(`Removed${suffix}`, removed, ({ name, file }) => [name, element("small", file)]),
    section(`Reached${suffix}`, reached, ([symbol, depth, isExact]) => symbolRow(symbol, `depth ${depth}${isExact ? "" : ", possible"}`)),
  ];
}

/** @type {(part: ChangePart) => Node | string} */
function uncheckedSection({ unchecked }) {
  const list = section("Not checked", unchecked, ({ file, message }) => [file, element("small", message)]);
  if (list) list.className = "warning";
  return list;
}

/**
 * Returns the lists of what changed, or is reached, in a package.
 * @type {(index: number) => Content}
 */
function changeSections(index) {
  if (!data.change) return [];
  const part = partOfChange(data.change, index);
  return [uncheckedSection(part), ...declarationSections(part.code, ""), ...declarationSections({ ...part.tests, reached: [] }, " in tests")];
}

/**
 * Lists the packages that changed, and then the other packages that the change reaches.
 * @type {(part: ChangePart) => Content}
 */
function packageSections({ code, tests, unchecked }) {
  /** @type {(packages: (number | null)[]) => (index: number) => number} */
  function counter(packages) {
    const occurrences = grouped(packages, (index) => index);
    return (index) => occurrences(index).length;
  }
  /** @param {{ file: string }} entry */
  const packageOfEntry = ({ file }) => packageOfPath(file);
  const changes = Object.entries({
    changed: counter(code.changed.map(packageOf)),
    removed: counter(code.removed.map(packageOfEntry)),
    "in tests": counter([...tests.changed.map(packageOf), ...tests.removed.map(packageOfEntry)]),
    "not checked": counter(unchecked.map(packageOfEntry)),
  });
  const reachedIn = counter(code.reached.map(([symbol]) => packageOf(symbol)));
  /** @param {number} index */
  const changedIn = (index) => sum(changes.map(([, count]) => count(index)));
  /** @param {number} index */
  const summary = (index) => changes.filter(([, count]) => count(index) > 0).map(([label, count]) => `${count(index)} ${label}`).join(", ");
  const all = [...data.packages.keys()];
  const changed = all.filter((index) => changedIn(index) > 0).sort((a, b) => changedIn(b) - changedIn(a));
  const reached = all.filter((index) => reachedIn(index) > 0 && changedIn(index) === 0).sort((a, b) => reachedIn(b) - reachedIn(a));
  return [
    section("Changed packages", changed, (index) => packageRow(index, summary(index))),
    section("Reached packages", reached, (index) => packageRow(index, counted(reachedIn(index), "declaration"))),
  ];
}

/** @type {(change: Change) => Page} */
function changePage(change) {
  const part = partOfChange(change);
  const nodes = [
    element("h2", `The change ${change.name}`),
    element("small", "On the map, an orange box has changed, and one with a dashed line is reached outside tests."),
    uncheckedSection(part),
    change.changed.length + change.removed.length === 0 ? element("p", "No declaration that was compared has changed.") : "",
    ...packageSections(part),
    ...declarationSections(part.code, ""),
    ...declarationSections(part.tests, " in tests"),
  ];
  return { nodes };
}
