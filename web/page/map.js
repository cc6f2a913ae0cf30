// Draws the package map, and keeps what is picked out on it. Its element sends `mapdraw` when the boxes are drawn
// anew, and `mapchange` when the folds, the zoom or the position may have changed.
/* exported packageMap */

const packageMap = (() => {
  const { LINE_HEIGHT, TOGGLE_WIDTH, TEXT_PADDING } = mapLayout;
  /** In a narrower window, a large repository starts with its outermost folders folded. */
  const MIN_WIDTH_TO_UNFOLD = 700;
  const svg = byId("map");
  /** @type {Map<Box, Element>} */
  const drawn = new Map();
  /** What the panel's page picks out. @type {Focus | null} */
  let chosen = null;
  /** The box under the pointer or the keyboard's cursor, whose arrows are shown for the moment. @type {Box | null} */
  let pointed = null;

  const changedPackages = new Set([
    ...(data.change?.changed.map(packageOf) ?? []),
    ...[...(data.change?.removed ?? []), ...(data.change?.unchecked ?? [])].map(({ file }) => packageOfPath(file)),
  ]);
  const reachedPackages = new Set(data.change?.reached.filter(([symbol]) => !isTest(symbol)).map(([symbol]) => packageOf(symbol)));

  /** @type {(name: string, attributes: Record<string, string | number>, text?: string) => Element} */
  function shape(name, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
    made.textContent = text;
    return made;
  }

  /** @param {Box} box */
  function changeMark(box) {
    if (box.open) return "";
    if (box.packages.some((index) => changedPackages.has(index))) return "changed";
    return box.packages.some((index) => reachedPackages.has(index)) ? "reached" : "";
  }

  /** @type {(box: Box, index: number) => Element} */
  function drawBox(box, index) {
    const [isFolder, mark] = [box.children.length > 0, changeMark(box)];
    const size = isFolder ? `${box.packages.length} packages` : `${data.packages[box.packages[0]].lines} lines`;
    const description = [box.key, size, mark].filter(Boolean).join(", ");
    const group = shape("g", {
      id: `box-${index}`,
      class: ["box", isFolder && "folder", box.open && "open", mark].filter(Boolean).join(" "),
      style: `--hue:${box.hue}`,
      transform: `translate(${box.x} ${box.y})`,
      "data-key": box.key,
      role: "treeitem",
      "aria-level": box.depth,
      "aria-label": description,
    });
    group.append(
      shape("title", {}, description),
      shape("rect", { class: "ring", x: -3, y: -3, width: box.w + 6, height: box.h + 6, rx: 8 }),
      shape("rect", { class: "body", width: box.w, height: box.h, rx: 5 }),
      shape("text", { x: isFolder ? TOGGLE_WIDTH : TEXT_PADDING, y: 15 }, box.label),
    );
    if (isFolder) {
      group.setAttribute("aria-expanded", String(box.open));
      group.append(
        shape("rect", { class: "title", width: box.w, height: LINE_HEIGHT }),
        shape("path", { class: "chevron", d: box.open ? "M5 9l4 4l4 -4" : "M7 7l4 4l-4 4" }),
        shape("rect", { class: "toggle", width: TOGGLE_WIDTH, height: LINE_HEIGHT }),
      );
    }
    drawn.set(box, group);
    return group;
  }

  /** @type {(focus: Focus | null, arrows: Arrow[]) => Content} */
  function legendOf(focus, arrows) {
    if (!focus) {
      const which = mapLayout.isSpacious ? "" : " between the outermost boxes";
      return [`Arrows are the imports${which}. Point at a box or choose it to pick out its own.`];
    }
    if (arrows.some(({ kind }) => kind === "broken")) return [keyTo("broken", focus.caption)];
    /** @param {Edge[2]} wanted */
    const count = (wanted) => {
      const others = focus.edges.filter(([from, to, kind]) => kind === wanted && from !== to).map(([from, to]) => (wanted === "out" ? to : from));
      return counted(new Set(others).size, "package");
    };
    return [`${focus.caption} `, keyTo("out", `to ${count("out")}`), " ", keyTo("in", `from ${count("in")}`)];
  }

  /** @type {(kind: string, text: string) => HTMLElement} */
  const keyTo = (kind, text) => Object.assign(element("span", text), { className: `key ${kind}` });

  /** Draws the arrows, and marks the boxes that are chosen or at an end of an edge. */
  function drawFocus() {
    const isPointing = pointed && !(chosen?.boxes.length === 1 && chosen.boxes[0] === pointed);
    const focus = pointed && isPointing ? mapArrows.focusOn(pointed) : chosen;
    const arrows = focus ? mapArrows.inFocus(focus) : mapArrows.atRest();
    const paths = mapArrows.curves(arrows).map((d, index) => {
      const { from, to, kind, count } = arrows[index];
      return shape("path", { d, class: `edge ${kind}`, "stroke-width": 1 + Math.log10(count) / 2, "data-from": from.key, "data-to": to.key });
    });
    // Arrows at rest pass behind every box, and picked ones only behind those that have no children drawn.
    const isBehind = !focus && !mapLayout.isSpacious;
    byId("arrows-behind").replaceChildren(...(isBehind ? paths : []));
    byId("arrows").replaceChildren(...(isBehind ? [] : paths));
    byId("legend").replaceChildren(...legendOf(focus, arrows));

    const involved = [...(focus?.edges.flatMap(([from, to]) => [from, to]) ?? []), ...(focus?.boxes.flatMap((box) => box.packages) ?? [])];
    const related = new Set([...new Set(involved)].map((index) => mapLayout.shownFor(mapLayout.boxOfPackage(index))));
    const marked = new Set(chosen?.boxes.map(mapLayout.shownFor));
    for (const [box, group] of drawn) {
      group.classList.toggle("chosen", marked.has(box));
      group.classList.toggle("unrelated", focus !== null && !box.open && !related.has(box));
      group.setAttribute("aria-selected", String(marked.has(box)));
    }
  }

  /**
   * Lays the boxes out and draws them.
   * @param {Viewpoint | null} viewpoint
   */
  function draw(viewpoint) {
    mapLayout.place(mapCamera.room());
    drawn.clear();
    const shown = mapLayout.shown();
    const groups = shown.map(drawBox);
    byId("folders").replaceChildren(...groups.filter((_, index) => shown[index].open));
    byId("leaves").replaceChildren(...groups.filter((_, index) => !shown[index].open));
    // The layers are not in the tree's order, which a screen reader takes from here.
    svg.setAttribute("aria-owns", groups.map(({ id }) => id).join(" "));
    if (pointed && !drawn.has(pointed)) pointed = null;
    drawFocus();
    mapCamera.setViewpoint(viewpoint);
    svg.dispatchEvent(new Event("mapdraw"));
  }

  /** @type {(depth: number) => void} */
  function unfoldTo(depth) {
    mapLayout.setFolds({ depth, folded: [], unfolded: [] });
    draw(null);
  }

  function measureWindow() {
    Object.assign(mapCamera.size, { w: svg.clientWidth, h: svg.clientHeight });
  }

  new ResizeObserver(() => {
    if (svg.clientWidth === mapCamera.size.w && svg.clientHeight === mapCamera.size.h) return;
    const viewpoint = mapCamera.viewpoint();
    measureWindow();
    draw(viewpoint);
  }).observe(byId("map-window"));

  return {
    unfoldTo,

    /** @param {Box} box */
    elementOf: (box) => drawn.get(box),

    /** Draws the map for an address that does not describe it. */
    start() {
      measureWindow();
      if (mapLayout.isSpacious) unfoldTo(Infinity);
      else unfoldTo(mapCamera.size.w < MIN_WIDTH_TO_UNFOLD ? 0 : 1);
    },

    /** @returns {MapState} */
    state: () => ({ folds: mapLayout.folds(), viewpoint: mapCamera.viewpoint() }),

    /** @type {(state: MapState, focus: Focus | null) => void} */
    restore({ folds, viewpoint }, focus) {
      [chosen, pointed] = [focus, null];
      mapLayout.setFolds(folds);
      draw(viewpoint);
    },

    /**
     * Picks out some boxes, unfolds the folders around them, and brings the first into view.
     * @param {Focus | null} focus
     */
    choose(focus) {
      [chosen, pointed] = [focus, null];
      const folded = (focus?.boxes ?? []).flatMap((box) => mapLayout.pathTo(box).slice(0, -1)).filter((box) => !box.open);
      if (folded.length > 0) {
        const viewpoint = mapCamera.viewpoint();
        for (const box of folded) box.open = true;
        draw(viewpoint);
      } else {
        drawFocus();
      }
      if (focus) mapCamera.reveal(focus.boxes[0]);
    },

    /** @param {Box | null} box */
    point(box) {
      if (box === pointed) return;
      pointed = box;
      drawFocus();
    },

    /**
     * Folds or unfolds a folder. If the reader has moved the map, the folder's corner stays where it is.
     * @type {(box: Box, open: boolean) => void}
     */
    setOpen(box, open) {
      if (box.children.length === 0 || box.open === open) return;
      const [before, viewpoint] = [mapCamera.onScreen(box), mapCamera.viewpoint()];
      box.open = open;
      draw(viewpoint);
      if (viewpoint) {
        const after = mapCamera.onScreen(box);
        mapCamera.pan(before.x - after.x, before.y - after.y);
      }
      mapCamera.reveal(box);
    },
  };
})();
