// The tree of boxes on the map, which folders are unfolded, and where each box lies. A box is as wide as its name, so
// no name is cut, and the rows wrap to the width of the window. Lengths are in pixels at a zoom of 1.
/* exported mapLayout */

const mapLayout = (() => {
  /** The height of a package, of a folded folder, and of the title of an unfolded folder. */
  const LINE_HEIGHT = 22;
  /** The width of the button that folds a folder, and the space beside a name. */
  const [TOGGLE_WIDTH, TEXT_PADDING] = [18, 6];
  /** The space inside an unfolded folder, around its children. */
  const PADDING = 6;
  /** The outermost boxes are farther apart, to leave room for their arrows. */
  const [OUTER_GAP, INNER_GAP] = [{ x: 18, y: 38 }, { x: 4, y: 6 }];
  /** The most that spare height adds between two lines of the outermost boxes, and the room for arcs around them. */
  const [MAX_EXTRA_GAP, ARC_ROOM] = [50, 18];
  /** A repository with no more packages than this has room for arrows everywhere, and starts unfolded. */
  const MAX_SPACIOUS_PACKAGES = 40;
  const isSpacious = data.packages.length <= MAX_SPACIOUS_PACKAGES;

  /** @type {Map<string, Box>} */
  const boxes = new Map();
  const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
  const fontFamily = getComputedStyle(document.body).fontFamily;
  /** @type {Map<Box, number>} */
  const titleWidths = new Map();

  /** @type {(tile: Tile, parent: Box | null) => Box} */
  function build(tile, parent) {
    const slash = tile.package === null ? "/" : "";
    /** @type {Box} */
    const box = {
      ...{ x: 0, y: 0, w: 0, h: 0, rows: [], children: [], packages: tile.package === null ? [] : [tile.package] },
      key: (tile.folder || ".") + slash,
      label: (tile.name || ".") + slash,
      parent,
      depth: parent ? parent.depth + 1 : 0,
      open: false,
      hue: parent?.parent ? parent.hue : (215 + (parent?.children.length ?? 0) * 47) % 360,
    };
    parent?.children.push(box);
    box.rows = tile.rows.map((row) => row.map((child) => build(child, box)));
    box.packages.push(...box.children.flatMap((child) => child.packages));
    boxes.set(box.key, box);
    return box;
  }

  // The root is never drawn, so a repository of one package needs a folder around it.
  const root = build(data.map.package === null ? data.map : { name: "", folder: "", package: null, rows: [[data.map]] }, null);
  root.open = true;
  const folders = [...boxes.values()].filter((box) => box !== root && box.children.length > 0);

  /** @param {Box} box */
  function titleWidth(box) {
    if (!titleWidths.has(box)) {
      const isFolder = box.children.length > 0;
      ruler.font = `${isFolder ? 600 : 400} 12px ${fontFamily}`;
      titleWidths.set(box, Math.ceil(ruler.measureText(box.label).width) + TEXT_PADDING + (isFolder ? TOGGLE_WIDTH : TEXT_PADDING));
    }
    return titleWidths.get(box) ?? 0;
  }

  /**
   * Returns the least width in which a box fits, with one child to a line.
   * @type {(box: Box) => number}
   */
  const leastWidth = (box) => Math.max(titleWidth(box), ...(box.open ? box.children.map((child) => leastWidth(child) + 2 * PADDING) : []));

  /** @type {(box: Box) => number} */
  const areaOf = (box) => (titleWidth(box) + INNER_GAP.x) * (LINE_HEIGHT + INNER_GAP.y) + (box.open ? sum(box.children.map(areaOf)) : 0);

  /**
   * Returns the width that makes a box about square.
   * @type {(box: Box) => number}
   */
  const wantedWidth = (box) => (box.open ? Math.max(leastWidth(box), Math.sqrt(areaOf(box))) : titleWidth(box));

  /** @type {(line: Box[], widthOf: (box: Box) => number, gap: number) => number} */
  const lineWidth = (line, widthOf, gap) => sum(line.map(widthOf)) + gap * (line.length - 1);

  /**
   * Breaks a row into lines that fit a width.
   * @type {(row: Box[], width: number, gap: number) => Box[][]}
   */
  function wrap(row, width, gap) {
    /** @type {Box[][]} */
    const lines = [];
    let used = Infinity;
    for (const box of row) {
      const wanted = wantedWidth(box);
      if (used + wanted > width) {
        lines.push([]);
        used = 0;
      }
      lines[lines.length - 1].push(box);
      used += wanted + gap;
    }
    return lines;
  }

  /**
   * Sizes a box to fit a width, if it can, and places its children relative to its corner. If it is lower than
   * `height`, its lines move apart.
   * @type {(box: Box, width: number, height?: number) => void}
   */
  function arrange(box, width, height = 0) {
    if (!box.open) {
      box.w = titleWidth(box);
      box.h = LINE_HEIGHT;
      return;
    }
    const gap = box === root || isSpacious ? OUTER_GAP : INNER_GAP;
    const inner = width - 2 * PADDING;
    let lines = box.rows.flatMap((row) => wrap(row, inner, gap.x));
    if (box !== root && lines.length > box.rows.length) {
      // Wrapping each row would leave many short lines. The rows run on instead, still with importers first.
      lines = wrap(box.children, inner, gap.x);
    }
    for (const line of lines) {
      // The unfolded folders of a line share its spare width by their areas, which evens out their heights.
      const spare = Math.max(inner - lineWidth(line, wantedWidth, gap.x), 0);
      const openArea = sum(line.filter((child) => child.open).map(areaOf));
      for (const child of line) {
        arrange(child, child.open ? Math.max(Math.min(wantedWidth(child), inner) + (spare * areaOf(child)) / openArea, leastWidth(child)) : 0);
      }
    }
    const widths = lines.map((line) => lineWidth(line, (child) => child.w, gap.x));
    box.w = Math.max(titleWidth(box), ...widths.map((each) => each + 2 * PADDING));
    const heights = lines.map((line) => Math.max(...line.map((child) => child.h)));
    const [top, bottom] = box === root ? [ARC_ROOM, ARC_ROOM] : [LINE_HEIGHT, PADDING];
    const gapCount = Math.max(lines.length - 1, 1);
    const spareHeight = height - top - bottom - sum(heights) - gapCount * gap.y;
    const lineGap = gap.y + Math.min(Math.max(spareHeight / gapCount, 0), MAX_EXTRA_GAP);
    let y = top;
    for (const [index, line] of lines.entries()) {
      let x = (box.w - widths[index]) / 2;
      for (const child of line) {
        child.x = x;
        child.y = y + (heights[index] - child.h) / 2;
        x += child.w + gap.x;
      }
      y += heights[index] + lineGap;
    }
    box.h = Math.max(y - lineGap, top) + bottom;
  }

  /**
   * Returns the boxes that are drawn inside a box, each folder before its children.
   * @type {(box: Box) => Box[]}
   */
  const shownIn = (box) => (box.open ? box.children.flatMap((child) => [child, ...shownIn(child)]) : []);

  /**
   * Returns the boxes from the root down to a box.
   * @type {(box: Box) => Box[]}
   */
  const pathTo = (box) => (box.parent ? [...pathTo(box.parent), box] : [box]);

  /** @type {(depth: number) => Folds} */
  function foldsAt(depth) {
    const exceptions = folders.filter((box) => box.open !== box.depth <= depth);
    /** @param {boolean} open */
    const keys = (open) => exceptions.filter((box) => box.open === open).map((box) => box.key);
    return { depth, folded: keys(false), unfolded: keys(true) };
  }

  return {
    LINE_HEIGHT,
    TOGGLE_WIDTH,
    TEXT_PADDING,
    isSpacious,
    root,
    boxes,
    pathTo,
    shown: () => shownIn(root),

    /** @param {number} index */
    boxOfPackage: (index) => boxes.get(data.packages[index].folder) ?? root,

    /**
     * Returns a box if it is drawn, or else the folded folder that hides it.
     * @param {Box} box
     */
    shownFor: (box) => pathTo(box).find((each) => !each.open) ?? box,

    /**
     * Places every box that is drawn.
     * @param {{ w: number, h: number }} room
     */
    place({ w, h }) {
      arrange(root, w, h);
      for (const box of shownIn(root)) {
        box.x += box.parent?.x ?? 0;
        box.y += box.parent?.y ?? 0;
      }
    },

    /** Describes the folds with the fewest exceptions. */
    folds() {
      const candidates = [0, 1, Infinity].map(foldsAt);
      return candidates.sort((a, b) => a.folded.length + a.unfolded.length - b.folded.length - b.unfolded.length)[0];
    },

    /** @param {Folds} folds */
    setFolds({ depth, folded, unfolded }) {
      for (const box of folders) box.open = unfolded.includes(box.key) || (box.depth <= depth && !folded.includes(box.key));
    },
  };
})();
