// The address after `#` says what is shown, so that the browser's history and links work.

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {(page: Page, tab: string) => void} */
function showPage({ nodes, focus = { packages: [], edges: [] } }, tab) {
  byId("panel").replaceChildren(...nodes);
  byId("panel").scrollTop = 0;
  for (const each of byId("tabs").querySelectorAll("a")) each.setAttribute("aria-current", String(each.hash === `#${tab}`));
  packageMap.show(focus);
}

function showAddress() {
  const [name, number] = (location.hash.slice(1) || (data.change ? "change" : "overview")).split("=");
  showPage(pageAt(name, Number(number)), name);
}

document.title = `${data.title} · gosight`;
byId("title").textContent = data.title;
byId("totals").textContent = `${data.totals}  ${data.state}`;
byId("tabs").append(
  link("overview", "Overview"),
  link("hotspots", "Hotspots"),
  link("layers", data.violations?.length ? `Layers (${data.violations.length})` : "Layers"),
  data.change ? link("change", "Change") : "",
);
searchBox.addEventListener("input", () => (searchBox.value.trim() ? showPage(searchPage(searchBox.value), "") : showAddress()));
addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target === searchBox) {
    byId("panel").querySelector("a")?.click();
  } else if (event.key === "/" && event.target !== searchBox) {
    event.preventDefault();
    searchBox.select();
  }
});
// A search leaves the address as it is, so a link to that address must be followed too.
addEventListener("click", ({ target }) => {
  if (target instanceof HTMLAnchorElement && target.hash === location.hash) showAddress();
});
addEventListener("hashchange", showAddress);
showAddress();
