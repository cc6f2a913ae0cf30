// The package map. A folder's children lie within its box, so folding moves nothing else.
/* exported packageMap */

const packageMap = (() => {
  const SVG = "http://www.w3.org/2000/svg";
  const MAX_EDGES = 400;
  const [svg, scene] = [byId("map"), byId("scene")];
  const view = { x: 0, y: 0, scale: 1 };
  /** @type {Box[]} */
  const boxes = [];
  /** @type {Map<number, Box>} */
  const leaves = new Map();
  /** @type {Focus} */
  let focus = { packages: [], edges: [] };
  let [isDue, dragged] = [false, 0];

  /** @type {(tile: Tile) => number[]} */
  const packagesOf = (tile) => (tile.package === null ? tile.rows.flat().flatMap(packagesOf) : [tile.package]);
  /** @type {(numbers: number[]) => number} */
  const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
  /** @type {(tile: Tile) => number} */
  const weightOf = (tile) => packagesOf(tile).length ** 0.4;

  /** @type {(tile: Tile, rect: Rect, parent: Box | null) => Box} */
  function place(tile, rect, parent) {
    const hue = parent?.parent ? parent.hue : (215 + (parent?.children.length ?? 0) * 47) % 360;
    /** @type {Box} */
    const box = { ...rect, tile, parent, hue, children: [], packages: packagesOf(tile), open: !parent && tile.package === null };
    boxes.push(box);
    if (tile.package !== null) leaves.set(tile.package, box);
    const [side, top] = parent ? [Math.min(rect.w, rect.h) * 0.03, Math.min(rect.h * 0.16, 18)] : [0, 0];
    const weights = tile.rows.map((row) => row.map(weightOf));
    const [heights, widest] = [weights.map((row) => Math.max(...row)), Math.max(...weights.map(sum))];
    let y = rect.y + top;
    tile.rows.forEach((row, at) => {
      const h = ((rect.h - top - side) * heights[at]) / sum(heights);
      const width = (rect.w - 2 * side) * Math.sqrt(sum(weights[at]) / widest);
      let x = rect.x + (rect.w - width) / 2;
      row.forEach((child, column) => {
        const w = (width * weights[at][column]) / sum(weights[at]);
        const gap = Math.min(w, h) * (child.package === null ? 0.05 : 0.11);
        box.children.push(place(child, { x: x + gap, y: y + gap, w: w - 2 * gap, h: h - 2 * gap }, box));
        x += w;
      });
      y += h;
    });
    return box;
  }

  const root = place(data.map, { x: 0, y: 0, w: Math.max(svg.clientWidth, 300), h: Math.max(svg.clientHeight - 30, 300) }, null);

  /** @type {(box: Box) => Box[]} */
  const around = (box) => (box.parent ? [...around(box.parent), box] : [box]);
  /** @type {(box: Rect) => Rect} */
  const onScreen = ({ x, y, w, h }) => ({ x: x * view.scale + view.x, y: y * view.scale + view.y, w: w * view.scale, h: h * view.scale });
  /** @type {(rect: Rect) => boolean} */
  const isInView = ({ x, y, w, h }) => x < svg.clientWidth && y < svg.clientHeight && x + w > 0 && y + h > 0;
  /** @type {(box: Box) => boolean} */
  const isOpen = (box) => box.open && (box === root || box.h * view.scale > 48);
  /** @type {(own: number) => Box} */
  const shownFor = (own) => around(leaves.get(own) ?? root).find((box) => !isOpen(box)) ?? root;

  /** @type {(name: string, attributes: Record<string, string | number>, text?: string) => Element} */
  function shape(name, attributes, text = "") {
    const made = document.createElementNS(SVG, name);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, String(value));
    made.textContent = text;
    return made;
  }

  /** @type {(symbols: number[]) => Set<number | null>} */
  const holding = (symbols) => new Set(symbols.map(packageOf));
  const changed = holding(data.change?.changed ?? []);
  const reached = holding(data.change?.reached.map(([symbol]) => symbol) ?? []);

  /** @type {(box: Box, tiles: Element[], labels: Element[]) => void} */
  function paint(box, tiles, labels) {
    const [{ x, y, w, h }, open, isFolder] = [onScreen(box), isOpen(box), box.children.length > 0];
    if (!isInView({ x, y, w, h })) return;
    if (box !== root || !open) {
      const marks = Object.entries({ chosen: new Set(focus.packages), changed, reached });
      const classes = open ? ["open"] : marks.filter(([, set]) => box.packages.some((own) => set.has(own))).map(([name]) => name);
      const group = shape("g", { class: ["box", ...classes].join(" "), style: `--hue:${box.hue}`, "data-box": boxes.indexOf(box) });
      group.append(shape("rect", { x, y, width: w, height: h, rx: Math.min(6, h / 4) }), shape("title", {}, box.tile.folder || "."));
      tiles.push(group);
      const [name, room] = [(box.tile.name || ".") + (isFolder ? "/" : ""), Math.floor((w - 4) / 7)];
      const label = name.length > room ? `${name.slice(0, room - 1)}…` : name;
      const hasDetail = !open && h > 40 && w > 80;
      const where = open ? { x: x + 6, y: y + 13, "text-anchor": "start" } : { x: x + w / 2, y: y + h / 2 + (hasDetail ? -2 : 4), "text-anchor": "middle" };
      if (room > 2 && h > 11) labels.push(shape("text", { ...where, class: isFolder ? "folder" : "" }, label));
      const detail = isFolder ? `${box.packages.length} packages` : `${data.packages[box.packages[0]]?.lines ?? 0} lines`;
      if (hasDetail) labels.push(shape("text", { ...where, y: where.y + 14, class: "detail" }, detail));
    }
    if (open) box.children.forEach((child) => paint(child, tiles, labels));
  }

  /** @type {(from: Box, to: Box, kind: string, count: number) => Element} */
  function arrow(from, to, kind, count) {
    const [a, b] = [onScreen(from), onScreen(to)];
    const [exits, enters] = [b.y > a.y + a.h ? 1 : -1, a.y > b.y + b.h ? 1 : -1];
    const lean = Math.max(-0.35, Math.min(0.35, (b.x + b.w / 2 - a.x - a.w / 2) / svg.clientWidth));
    const [x1, y1] = [a.x + a.w * (0.5 + lean), exits > 0 ? a.y + a.h : a.y];
    const [x2, y2] = [b.x + b.w * (0.5 - lean), enters > 0 ? b.y + b.h : b.y];
    const bend = Math.max(18, Math.abs(y2 - y1) * 0.4);
    const d = `M${x1} ${y1}C${x1} ${y1 + exits * bend} ${x2} ${y2 + enters * bend} ${x2} ${y2}`;
    return shape("path", { d, class: `edge ${kind}`, "stroke-width": 1 + Math.log10(count) });
  }

  /** Without a focus, each import is drawn between the two children of the folder that holds both ends. */
  function arrows() {
    /** @type {Focus["edges"]} */
    const all = data.packages.flatMap((own, from) => own.imports.map((to) => /** @type {Focus["edges"][0]} */ ([from, to, ""])));
    /** @type {Map<string, [Box, Box, string, number]>} */
    const merged = new Map();
    for (const [from, to, kind] of focus.packages.length > 0 ? focus.edges : all) {
      const [one, other] = [around(shownFor(from)), around(shownFor(to))];
      const split = one.findIndex((box, depth) => box !== other[depth]);
      if (split < 0) continue;
      const [a, b] = kind ? [one[one.length - 1], other[other.length - 1]] : [one[split], other[split]];
      if (![a, b].some((box) => isInView(onScreen(box)))) continue;
      const key = `${a.x} ${a.y} ${b.x} ${b.y} ${kind}`;
      merged.set(key, [a, b, kind, (merged.get(key)?.[3] ?? 0) + 1]);
    }
    const most = focus.packages.length > 0 ? MAX_EDGES : MAX_EDGES / 8;
    const shown = [...merged.values()].sort((a, b) => b[3] - a[3]).slice(0, most);
    svg.dataset.arrows = shown.length < merged.size ? `The ${shown.length} heaviest of ${merged.size} arrows are drawn. ` : "";
    return shown.map((edge) => arrow(...edge));
  }

  const legend = byId("legend").textContent;
  function draw() {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      const [tiles, labels] = /** @type {Element[][]} */ ([[], []]);
      paint(root, tiles, labels);
      scene.replaceChildren(...tiles, ...arrows(), ...labels);
      byId("legend").textContent = `${svg.dataset.arrows}${legend}`;
    });
  }

  /** @type {(factor: number, x?: number, y?: number) => void} */
  function zoom(factor, x = svg.clientWidth / 2, y = svg.clientHeight / 2) {
    const by = Math.min(Math.max(view.scale * factor, 0.3), 1e4) / view.scale;
    Object.assign(view, { x: x - (x - view.x) * by, y: y - (y - view.y) * by, scale: view.scale * by });
    draw();
  }

  /** @type {(box: Box) => void} */
  function frame(box) {
    const [width, height] = [svg.clientWidth, svg.clientHeight - 30];
    const scale = 0.96 * Math.min(width / box.w, height / box.h);
    Object.assign(view, { scale, x: width / 2 - (box.x + box.w / 2) * scale, y: height / 2 - (box.y + box.h / 2) * scale });
    draw();
  }

  /** @type {(open: boolean) => void} */
  function foldAll(open) {
    for (const box of boxes.slice(1)) box.open = open && box.children.length > 0;
    frame(root);
  }

  /** @type {(event: MouseEvent) => Box | undefined} */
  const boxAt = ({ clientX, clientY }) =>
    boxes[Number(document.elementFromPoint(clientX, clientY)?.closest("[data-box]")?.getAttribute("data-box") ?? -1)];

  /** @type {Box | undefined} */
  let clicked;
  // The shapes are replaced while the pointer is down, so the browser's own click may have no target.
  svg.addEventListener("mouseup", (event) => {
    if (dragged > 4 || event.button !== 0) return;
    if (event.detail !== 2) clicked = boxAt(event);
    if (!clicked) return;
    if (clicked.children.length === 0) {
      location.hash = `package=${clicked.packages[0]}`;
      return;
    }
    clicked.open = event.detail === 2 || !isOpen(clicked);
    if (event.detail === 2 || (clicked.open && !isOpen(clicked))) frame(clicked);
    draw();
  });
  svg.addEventListener("pointerdown", () => (dragged = 0));
  svg.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
    if (buttons !== 1) return;
    dragged += Math.abs(movementX) + Math.abs(movementY);
    Object.assign(view, { x: view.x + movementX, y: view.y + movementY });
    draw();
  });
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    const { left, top } = svg.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), event.clientX - left, event.clientY - top);
  });
  addEventListener("resize", () => frame(root));
  byId("zoom-in").onclick = () => zoom(1.5);
  byId("zoom-out").onclick = () => zoom(1 / 1.5);
  byId("fit").onclick = () => frame(root);
  byId("unfold").onclick = () => foldAll(true);
  byId("fold").onclick = () => foldAll(false);
  foldAll(leaves.size <= 40);
  for (const box of root.children) box.open = box.children.length > 0;

  return {
    /** @type {(wanted: Focus) => void} */
    show(wanted) {
      focus = wanted;
      for (const own of wanted.packages) {
        for (const box of around(leaves.get(own) ?? root).slice(0, -1)) box.open = true;
      }
      draw();
    },
  };
})();
