// Shows what the address names, and keeps the address up to date, so that links and the browser's history work.
/* exported navigate */

/** Browsers limit how often a page may rewrite its address, so it is written after a pause of this many milliseconds. */
const ADDRESS_DELAY = 150;
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const panel = byId("panel");
let currentPage = START_PAGE;
let addressTimer = 0;

/**
 * Replaces the position in `#symbol=12` or `#package=3`, as older addresses have it, with a name.
 * @type {(page: PageName) => PageName}
 */
function withName({ kind, value }) {
  const position = /^\d+$/.test(value) ? Number(value) : -1;
  if (kind === "symbol" && position in symbols) return { kind, value: symbolId(position) };
  if (kind === "package" && position in data.packages && !packageByFolder.has(value)) return { kind, value: data.packages[position].folder };
  return { kind, value };
}

/**
 * Returns the symbol with an id, or -1. A method is found even if its receiver has gained or lost a `*`.
 * @param {string} id
 */
function findSymbol(id) {
  const wanted = id.replace("(*", "(");
  return symbols.findIndex((_, symbol) => symbolId(symbol).replace("(*", "(") === wanted);
}

/** @type {(name: PageName) => Page} */
function missingPage({ kind, value }) {
  const similar = searchPage(kind === "symbol" ? value.slice(value.lastIndexOf(":") + 1) : baseName(value));
  return { nodes: [element("h2", "Not in this report"), element("p", `There is no ${kind} ${value}.`), ...similar.nodes] };
}

/** @type {(name: PageName) => Page} */
function pageAt(name) {
  const { kind, value } = name;
  switch (kind) {
    case "symbol": {
      const symbol = findSymbol(value);
      return symbol < 0 ? missingPage(name) : symbolPage(symbol);
    }
    case "file": {
      const file = files.findIndex(({ path }) => path === value);
      return file < 0 ? missingPage(name) : filePage(file);
    }
    case "package":
    case "folder": {
      const [index, folder] = [packageByFolder.get(value), mapLayout.boxes.get(`${value}/`)];
      // A folder that is left with one package is drawn as that package.
      if (folder?.parent && (kind === "folder" || index === undefined)) return folderPage(folder);
      return index === undefined ? missingPage(name) : packagePage(index);
    }
    case "search":
      return searchPage(value);
    case "hotspots":
      return hotspotsPage();
    case "layers":
      return layersPage();
    case "change":
      return data.change ? changePage(data.change) : overviewPage();
    default:
      return overviewPage();
  }
}

/**
 * Fills the panel, and returns what the page picks out on the map.
 * @param {PageName} name
 */
function showPanel(name) {
  currentPage = withName(name);
  const { nodes, focus } = pageAt(currentPage);
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren(...nodes);
  panel.scrollTop = 0;
  if (hadFocus) panel.focus();
  const words = name.kind === "search" ? name.value : "";
  if (searchBox.value.trim() !== words.trim()) searchBox.value = words;
  document.body.classList.toggle("searching", name.kind === "search");
  for (const tab of byId("tabs").querySelectorAll("a")) tab.setAttribute("aria-current", String(tab.hash === `#${name.kind}`));
  return focus ?? null;
}

/** Writes the address, and keeps with it how far the panel's lists are extended and scrolled. */
function saveAddress() {
  clearTimeout(addressTimer);
  const lengths = [...panel.querySelectorAll("ul")].map((list) => list.childElementCount);
  history.replaceState({ lengths, scrollTop: panel.scrollTop }, "", formatAddress(currentPage, packageMap.state()));
}

function saveAddressSoon() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(saveAddress, ADDRESS_DELAY);
}

/** @param {{ lengths: number[], scrollTop: number }} saved */
function restorePanel({ lengths, scrollTop }) {
  for (const [index, list] of panel.querySelectorAll("ul").entries()) {
    const more = /** @type {HTMLButtonElement} */ (list.nextElementSibling);
    while (!more.hidden && list.childElementCount < lengths[index]) more.click();
  }
  panel.scrollTop = scrollTop;
}

/**
 * Shows a page as a new entry of the browser's history.
 * @param {PageName} name
 */
function navigate(name) {
  saveAddress();
  if (formatAddress(name) !== formatAddress(currentPage)) history.pushState(null, "", formatAddress(name));
  packageMap.choose(showPanel(name));
  saveAddress();
}

function showAddress() {
  const { page, map } = parseAddress(location.hash);
  const focus = showPanel(page);
  if (history.state) restorePanel(history.state);
  if (map) packageMap.restore(map, focus);
  else packageMap.choose(focus);
  saveAddress();
}

document.title = `${data.title} · gosight`;
byId("title").textContent = data.title;
byId("totals").textContent = `${data.totals}  ${data.state}`;
byId("tabs").append(
  link("overview", "", "Overview"),
  link("hotspots", "", "Hotspots"),
  link("layers", "", data.violations?.length ? `Layers (${data.violations.length})` : "Layers"),
  data.change ? link("change", "", "Change") : "",
);

/** The page that was shown before the search, to which clearing the search returns. */
let pageBeforeSearch = START_PAGE;

function showSearch() {
  const name = { kind: "search", value: searchBox.value };
  if (name.value.trim() === "") {
    if (currentPage.kind === "search") navigate(pageBeforeSearch);
  } else if (currentPage.kind === "search") {
    // All the keystrokes of one search share an entry of the history.
    showPanel(name);
    saveAddressSoon();
  } else {
    pageBeforeSearch = currentPage;
    navigate(name);
  }
}

searchBox.addEventListener("input", showSearch);
searchBox.addEventListener("keydown", (event) => {
  const first = panel.querySelector("a");
  if (currentPage.kind !== "search" || event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  first?.focus();
  if (event.key === "Enter") first?.click();
});
panel.addEventListener("keydown", (event) => {
  /** @type {HTMLElement[]} */
  const stops = [...panel.querySelectorAll(/** @type {"a"} */ ("a, button:not([hidden])"))];
  const index = stops.findIndex((stop) => stop === event.target);
  if (index < 0 || !["ArrowDown", "ArrowUp"].includes(event.key)) return;
  event.preventDefault();
  stops[index + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== searchBox && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  }
});
addEventListener("click", (event) => {
  const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (event.target instanceof HTMLAnchorElement && !opensElsewhere) {
    event.preventDefault();
    navigate(parseAddress(event.target.hash).page);
  }
});
byId("map").addEventListener("mapchange", saveAddressSoon);
panel.addEventListener("scroll", saveAddressSoon);
addEventListener("popstate", showAddress);

packageMap.start();
showAddress();
