// The zoom and the position of the map. Until the reader moves it, the map is fitted to its window.
/* exported mapCamera */

const mapCamera = (() => {
  const [MIN_ZOOM, MAX_ZOOM] = [0.05, 6];
  /** The range of zooms at which names are comfortable to read. */
  const [MIN_READABLE_ZOOM, MAX_FITTED_ZOOM] = [0.85, 1.6];
  const MARGIN = 10;
  const svg = byId("map");
  /** The map's window, in pixels. The map updates it after a resize, once it has noted the viewpoint. */
  const size = { w: 0, h: 0 };
  /** A point `p` of the layout is drawn at `p * zoom + (x, y)`. */
  let [x, y, zoom] = [0, 0, 1];
  let isMoved = false;

  /** @type {(value: number, least: number, most: number) => number} */
  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

  function apply() {
    byId("scene").setAttribute("transform", `translate(${x} ${y}) scale(${zoom})`);
    svg.dispatchEvent(new Event("mapchange"));
  }

  /** @type {(rect: Rect) => number} */
  const zoomToFit = ({ w, h }) => Math.min((size.w - 2 * MARGIN) / w, (size.h - 2 * MARGIN) / h, MAX_FITTED_ZOOM);

  /**
   * Centres a rectangle. If it is too large for the window, its top or left edge is shown.
   * @type {(rect: Rect, wantedZoom: number) => void}
   */
  function frame(rect, wantedZoom) {
    zoom = clamp(wantedZoom, MIN_ZOOM, MAX_ZOOM);
    x = Math.max((size.w - rect.w * zoom) / 2, MARGIN) - rect.x * zoom;
    y = Math.max((size.h - rect.h * zoom) / 2, MARGIN) - rect.y * zoom;
    apply();
  }

  /** @type {(dx: number, dy: number) => void} */
  function pan(dx, dy) {
    x += dx;
    y += dy;
    isMoved = true;
    apply();
  }

  /**
   * Zooms, and keeps one point of the window where it is.
   * @type {(factor: number, fixed?: Point) => void}
   */
  function zoomBy(factor, fixed = { x: size.w / 2, y: size.h / 2 }) {
    const ratio = clamp(zoom * factor, MIN_ZOOM, MAX_ZOOM) / zoom;
    zoom *= ratio;
    pan((fixed.x - x) * (1 - ratio), (fixed.y - y) * (1 - ratio));
  }

  /**
   * Returns the least shift that brings a span into a window. If the span is too long, its start is brought in.
   * @type {(start: number, length: number, room: number) => number}
   */
  function shiftInto(start, length, room) {
    if (start >= 0 && start + length <= room) return 0;
    return Math.max(Math.min(0, room - MARGIN - start - length), MARGIN - start);
  }

  return {
    size,
    pan,
    zoomBy,

    /** Returns the size that the layout should fill. */
    room: () => ({ w: size.w - 2 * MARGIN, h: size.h - 2 * MARGIN }),

    /** @type {(box: Point) => Point} */
    onScreen: (box) => ({ x: box.x * zoom + x, y: box.y * zoom + y }),

    /**
     * Zooms to the whole of a box, however small that makes the names.
     * @param {Box} box
     */
    fit(box) {
      isMoved = true;
      frame(box, zoomToFit(box));
    },

    /**
     * Moves no more than is needed to have a box in the window, with a readable name.
     * @param {Rect} box
     */
    reveal(box) {
      if (zoom < MIN_READABLE_ZOOM) zoomBy(1 / zoom, this.onScreen(box));
      const corner = this.onScreen(box);
      const [dx, dy] = [shiftInto(corner.x, box.w * zoom, size.w), shiftInto(corner.y, box.h * zoom, size.h)];
      if (dx !== 0 || dy !== 0) pan(dx, dy);
    },

    /**
     * Describes the view by the box nearest to its middle, which stays meaningful when the boxes are laid out anew.
     * @returns {Viewpoint | null}
     */
    viewpoint() {
      if (!isMoved) return null;
      const middle = { x: (size.w / 2 - x) / zoom, y: (size.h / 2 - y) / zoom };
      /** @param {Box} box */
      const distance = (box) => Math.hypot(box.x + box.w / 2 - middle.x, box.y + box.h / 2 - middle.y);
      const [nearest] = mapLayout.shown().filter((box) => !box.open).sort((a, b) => distance(a) - distance(b));
      if (!nearest) return null;
      return { zoom, key: nearest.key, x: (middle.x - nearest.x) / nearest.w, y: (middle.y - nearest.y) / nearest.h };
    },

    /**
     * Restores a view. With none, it shows as much of the map as can be read.
     * @param {Viewpoint | null} viewpoint
     */
    setViewpoint(viewpoint) {
      isMoved = viewpoint !== null;
      if (!viewpoint) {
        frame(mapLayout.root, Math.max(zoomToFit(mapLayout.root), MIN_READABLE_ZOOM));
        return;
      }
      // A newer report may lack the box. The nearest folder around it then takes the middle.
      const exact = mapLayout.boxes.get(viewpoint.key);
      const around = [...mapLayout.boxes.values()].find(({ key }) => key.endsWith("/") && viewpoint.key.startsWith(key));
      const box = mapLayout.shownFor(exact ?? around ?? mapLayout.root);
      const within = box === exact ? viewpoint : { x: 0.5, y: 0.5 };
      zoom = clamp(viewpoint.zoom, MIN_ZOOM, MAX_ZOOM);
      x = size.w / 2 - (box.x + within.x * box.w) * zoom;
      y = size.h / 2 - (box.y + within.y * box.h) * zoom;
      apply();
    },
  };
})();
