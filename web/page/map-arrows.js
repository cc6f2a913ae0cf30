// Merges the edges between packages into arrows between the boxes that are drawn, and finds each arrow's curve.
/* exported mapArrows */

const mapArrows = (() => {
  /** More arrows than this cannot be told apart, so they are merged into arrows between the folders around them. */
  const MAX_DETAILED_ARROWS = 40;
  /** The gap between two neighbours that has room for an arrow, and none for another box. */
  const [MIN_SIDE_GAP, MAX_SIDE_GAP] = [10, 30];

  /** @typedef {(from: Box, to: Box) => [Box, Box] | null} EndRule Chooses an arrow's ends, or leaves it out. */

  /** @type {(edges: Edge[], chooseEnds: EndRule, picked?: Box) => Arrow[]} */
  function merge(edges, chooseEnds, picked) {
    /** @param {number} index */
    function endOf(index) {
      const box = mapLayout.boxOfPackage(index);
      return mapLayout.shownFor(picked && mapLayout.pathTo(box).includes(picked) ? picked : box);
    }
    /** @type {Map<string, Arrow>} */
    const merged = new Map();
    for (const [fromPackage, toPackage, kind] of edges) {
      const [source, target] = [endOf(fromPackage), endOf(toPackage)];
      const ends = source === target ? null : chooseEnds(source, target);
      if (!ends) continue;
      const key = JSON.stringify([ends[0].key, ends[1].key, kind]);
      const arrow = merged.get(key) ?? { from: ends[0], to: ends[1], kind, count: 0 };
      arrow.count++;
      merged.set(key, arrow);
    }
    return [...merged.values()];
  }

  /**
   * Returns the outermost box around `box` that does not also hold `other`.
   * @type {(box: Box, other: Box) => Box}
   */
  function apartFrom(box, other) {
    const shared = mapLayout.pathTo(other);
    return mapLayout.pathTo(box).find((each) => !shared.includes(each)) ?? box;
  }

  /** @type {(box: Rect) => Point} */
  const centreOf = ({ x, y, w, h }) => ({ x: x + w / 2, y: y + h / 2 });

  /**
   * Returns the side of a box on which an arrow to or from `other` ends, as a vector that points outwards. Boxes side
   * by side are joined across the gap if it is narrow, and otherwise by an arc over or under the boxes between them.
   * @type {(box: Box, other: Box, isSource: boolean) => Point}
   */
  function sideOf(box, other, isSource) {
    if (other.y >= box.y + box.h) return { x: 0, y: 1 };
    if (box.y >= other.y + other.h) return { x: 0, y: -1 };
    const direction = other.x > box.x ? 1 : -1;
    const distance = Math.max(other.x - box.x - box.w, box.x - other.x - other.w);
    if (distance > MIN_SIDE_GAP && distance < MAX_SIDE_GAP) return { x: direction, y: 0 };
    return { x: 0, y: isSource ? -direction : direction };
  }

  return {
    /** Returns the arrows for a map with nothing picked out: every import between the outermost boxes, or more if few. */
    atRest() {
      const amongSiblings = merge(allImports, (from, to) => [apartFrom(from, to), apartFrom(to, from)]);
      const outermost = amongSiblings.filter(({ from }) => from.depth === 1);
      return mapLayout.isSpacious ? amongSiblings : outermost;
    },

    /**
     * Returns the imports that cross a box's border.
     * @type {(box: Box) => Focus}
     */
    focusOn(box) {
      const inside = new Set(box.packages);
      const crossing = allImports.filter(([from, to]) => inside.has(from) !== inside.has(to));
      return { caption: `Imports of ${box.key}`, boxes: [box], edges: crossing.map(([from, to]) => [from, to, inside.has(from) ? "out" : "in"]) };
    },

    /**
     * Returns the arrows for a focus. Every edge between two boxes is part of one.
     * @param {Focus} focus
     */
    inFocus({ boxes, edges }) {
      const picked = boxes.length === 1 ? boxes[0] : undefined;
      const detailed = merge(edges, (from, to) => [from, to], picked);
      if (!picked || detailed.length <= MAX_DETAILED_ARROWS) return detailed;
      const own = mapLayout.shownFor(picked);
      return merge(edges, (from, to) => (from === own ? [from, apartFrom(to, from)] : [apartFrom(from, to), to]), picked);
    },

    /**
     * Returns the SVG path of each arrow. The arrows on one side of a box are spread along it, in the order of their
     * other ends, so that they do not merge into a band.
     * @param {Arrow[]} arrows
     */
    curves(arrows) {
      /** @type {(box: Box, other: Box, isSource: boolean) => Point & { box: Box, other: Box, side: Point }} */
      const portAt = (box, other, isSource) => ({ ...centreOf(box), box, other, side: sideOf(box, other, isSource) });
      const ports = arrows.map(({ from, to }) => [portAt(from, to, true), portAt(to, from, false)]);
      /** @param {(typeof ports)[0][0]} port */
      const sideKey = ({ box, side }) => `${side.x} ${side.y} ${box.key}`;
      const sorted = ports.flat().sort((a, b) => centreOf(a.other).x - centreOf(b.other).x);
      const onSide = grouped(sorted, sideKey);
      for (const port of sorted) {
        const neighbours = onSide(sideKey(port));
        const offset = (neighbours.indexOf(port) + 1) / (neighbours.length + 1) - 0.5;
        port.x += port.box.w * (port.side.x / 2 || offset);
        // Neighbours are centred on one line, so the shorter of the two has the height that they share.
        port.y += port.side.y === 0 ? Math.min(port.box.h, port.other.h) * offset : (port.box.h * port.side.y) / 2;
      }
      return ports.map(([start, end]) => {
        const bend = start.side.x === 0 ? Math.max(24, Math.min(Math.abs(end.y - start.y) * 0.4, 120)) : 0;
        /** @param {typeof start} port */
        const control = ({ x, y, side }) => `${x + side.x * 5} ${y + side.y * bend}`;
        return `M${start.x} ${start.y}C${control(start)} ${control(end)} ${end.x} ${end.y}`;
      });
    },
  };
})();
