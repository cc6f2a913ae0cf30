// Works the map by pointer, by its buttons, and by the keys of WAI-ARIA's tree pattern.

(() => {
  const svg = byId("map");
  const [ZOOM_STEP, PAN_STEP] = [1.4, 80];
  /** A pointer that moves farther than this while it is down drags the map, and does not click. */
  const DRAG_DISTANCE = 4;
  /** The place of each pointer that is down, in the map's window. @type {Map<number, Point>} */
  const pointers = new Map();
  let dragged = 0;
  /** The box that the keys act on. @type {Box | undefined} */
  let cursor;
  /** The box of a double click's first click, which may have moved the map. @type {Box | undefined} */
  let clicked;

  /** @type {(event: Event) => Box | undefined} */
  function boxOf({ target }) {
    const group = target instanceof Element ? target.closest(".box") : null;
    return mapLayout.boxes.get(group?.getAttribute("data-key") ?? "");
  }

  /** @type {(event: Event, part: string) => boolean} */
  const isOn = ({ target }, part) => target instanceof Element && target.classList.contains(part);

  /** @type {(event: MouseEvent) => Point} */
  function placeOf({ clientX, clientY }) {
    const { left, top } = svg.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {Box} box */
  function choose(box) {
    navigate({ kind: box.children.length > 0 ? "folder" : "package", value: box.key.replace(/\/$/, "") });
  }

  function drawCursor() {
    cursor &&= mapLayout.shownFor(cursor);
    const group = cursor && packageMap.elementOf(cursor);
    svg.querySelector(".cursor")?.classList.remove("cursor");
    group?.classList.add("cursor");
    if (group) svg.setAttribute("aria-activedescendant", group.id);
  }

  /** @param {Box | null | undefined} box */
  function moveCursor(box) {
    if (!box || box === mapLayout.root) return;
    cursor = box;
    drawCursor();
    packageMap.point(box);
    mapCamera.reveal(box);
  }

  svg.addEventListener("mapdraw", drawCursor);
  svg.addEventListener("focus", () => {
    if (!svg.matches(":focus-visible")) return;
    const chosen = mapLayout.boxes.get(svg.querySelector(".chosen")?.getAttribute("data-key") ?? "");
    cursor = chosen ?? cursor ?? mapLayout.shown()[0];
    // Passing through with Tab does not move the map.
    drawCursor();
  });
  svg.addEventListener("blur", () => packageMap.point(null));

  svg.addEventListener("click", (event) => {
    if (dragged > DRAG_DISTANCE) return;
    const box = boxOf(event);
    if (box && isOn(event, "toggle")) {
      clicked = undefined;
      packageMap.setOpen(box, !box.open);
    } else if (event.detail < 2) {
      clicked = box;
      cursor = box ?? cursor;
      if (box) choose(box);
      else if (["package", "folder"].includes(currentPage.kind)) navigate(START_PAGE);
    } else if (clicked && clicked.children.length > 0) {
      packageMap.setOpen(clicked, true);
      mapCamera.fit(clicked);
    }
  });

  svg.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    if (pointers.size === 0) dragged = 0;
    pointers.set(event.pointerId, placeOf(event));
  });
  for (const type of /** @type {const} */ (["pointerup", "pointercancel"])) {
    addEventListener(type, (event) => pointers.delete(event.pointerId));
  }
  svg.addEventListener("pointerleave", () => packageMap.point(null));
  svg.addEventListener("pointermove", (event) => {
    const [before, now] = [pointers.get(event.pointerId), placeOf(event)];
    if (!before) {
      // An unfolded folder is pointed at by its title, or its arrows would flash between its children.
      const box = boxOf(event);
      packageMap.point(box && !(box.open && isOn(event, "body")) ? box : null);
      return;
    }
    pointers.set(event.pointerId, now);
    dragged += Math.hypot(now.x - before.x, now.y - before.y);
    if (dragged <= DRAG_DISTANCE) return;
    svg.setPointerCapture(event.pointerId);
    const otherFinger = [...pointers.values()].find((place) => place !== now);
    if (otherFinger) {
      /** @param {Point} place */
      const span = (place) => Math.max(Math.hypot(place.x - otherFinger.x, place.y - otherFinger.y), 1);
      mapCamera.zoomBy(span(now) / span(before), otherFinger);
    } else {
      mapCamera.pan(now.x - before.x, now.y - before.y);
    }
  });
  svg.addEventListener("wheel", (event) => {
    event.preventDefault();
    mapCamera.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), placeOf(event));
  }, { passive: false });

  /** @type {(box: Box, steps: number) => Box | undefined} */
  function following(box, steps) {
    const shown = mapLayout.shown();
    return shown[shown.indexOf(box) + steps];
  }

  /** @type {(box: Box, steps: number) => Box | undefined} */
  const sibling = (box, steps) => box.parent?.children[box.parent.children.indexOf(box) + steps];

  /** @type {Record<string, (box: Box) => void>} */
  const KEYS = {
    ArrowDown: (box) => moveCursor(following(box, 1)),
    ArrowUp: (box) => moveCursor(following(box, -1)),
    ArrowRight: (box) => (box.open ? moveCursor(box.children[0]) : packageMap.setOpen(box, true)),
    ArrowLeft: (box) => (box.open ? packageMap.setOpen(box, false) : moveCursor(box.parent)),
    PageDown: (box) => moveCursor(sibling(box, 1)),
    PageUp: (box) => moveCursor(sibling(box, -1)),
    Home: () => moveCursor(mapLayout.shown()[0]),
    End: () => moveCursor(mapLayout.shown().at(-1)),
    Enter: choose,
    " ": (box) => packageMap.setOpen(box, !box.open),
    "Shift+ArrowDown": () => mapCamera.pan(0, -PAN_STEP),
    "Shift+ArrowUp": () => mapCamera.pan(0, PAN_STEP),
    "Shift+ArrowRight": () => mapCamera.pan(-PAN_STEP, 0),
    "Shift+ArrowLeft": () => mapCamera.pan(PAN_STEP, 0),
    "+": () => mapCamera.zoomBy(ZOOM_STEP),
    "=": () => mapCamera.zoomBy(ZOOM_STEP),
    "-": () => mapCamera.zoomBy(1 / ZOOM_STEP),
    0: () => mapCamera.fit(mapLayout.root),
    Escape: () => navigate(START_PAGE),
  };
  svg.addEventListener("keydown", (event) => {
    const action = KEYS[event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key];
    cursor ??= mapLayout.shown()[0];
    if (!action || !cursor || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(cursor);
  });

  byId("zoom-in").onclick = () => mapCamera.zoomBy(ZOOM_STEP);
  byId("zoom-out").onclick = () => mapCamera.zoomBy(1 / ZOOM_STEP);
  byId("fit").onclick = () => mapCamera.fit(mapLayout.root);
  byId("unfold").onclick = () => packageMap.unfoldTo(Infinity);
  byId("fold").onclick = () => packageMap.unfoldTo(0);
})();
