// Writes and reads the address after `#`, such as `#package=core/images&depth=1&fold=cmd/&zoom=1.4&at=0.5,0.5,client`.
// Its first part names the panel's page, and the rest describes the map. It has names and no positions in any list, so
// it means the same in a newer report.
/* exported START_PAGE, formatAddress, parseAddress */

/** @type {PageName} */
const START_PAGE = { kind: data.change ? "change" : "overview", value: "" };

/** @type {(page: PageName, map?: MapState) => string} */
function formatAddress({ kind, value }, map) {
  const parts = [[kind, value]];
  if (map) {
    const { folds, viewpoint } = map;
    parts.push(["depth", folds.depth === Infinity ? "all" : String(folds.depth)]);
    parts.push(...folds.folded.map((key) => ["fold", key]), ...folds.unfolded.map((key) => ["unfold", key]));
    if (viewpoint) {
      const [zoom, x, y] = [viewpoint.zoom, viewpoint.x, viewpoint.y].map((number) => String(Number(number.toFixed(4))));
      parts.push(["zoom", zoom], ["at", [x, y, viewpoint.key].join(",")]);
    }
  }
  // The punctuation of paths and ids is allowed after `#`, and is easier to read unescaped.
  /** @param {string} text */
  const escaped = (text) => new URLSearchParams({ "": text }).toString().slice(1).replace(/%(2F|3A|2C|40|28|29)/g, decodeURIComponent);
  return `#${parts.map(([name, text]) => (text ? `${name}=${escaped(text)}` : name)).join("&")}`;
}

/**
 * Parts that cannot be understood are ignored. `map` is null if the address does not describe the map.
 * @type {(hash: string) => { page: PageName, map: MapState | null }}
 */
function parseAddress(hash) {
  const parts = new URLSearchParams(hash.slice(1));
  const [first] = parts;
  const page = first ? { kind: first[0], value: first[1] } : START_PAGE;
  const depth = parts.get("depth") === "all" ? Infinity : parseInt(parts.get("depth") ?? "");
  if (Number.isNaN(depth)) return { page, map: null };

  const folds = { depth, folded: parts.getAll("fold"), unfolded: parts.getAll("unfold") };
  const at = (parts.get("at") ?? "").split(",");
  const [zoom, x, y] = [parts.get("zoom"), at[0], at[1]].map((text) => parseFloat(text ?? ""));
  const viewpoint = [zoom, x, y].every(Number.isFinite) ? { zoom, x, y, key: at.slice(2).join(",") } : null;
  return { page, map: { folds, viewpoint } };
}
