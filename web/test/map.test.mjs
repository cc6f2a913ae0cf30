// The report's map: its arrows, its keys, and its fit in windows of every width.
import assert from "node:assert/strict";
import { test } from "node:test";
import { arrows, box, boxes, choose, filesOf, isInView, largeRepository, listed, open, painted, repository } from "./support.mjs";

const town = repository(filesOf("town.txtar")).report();
const large = largeRepository().report();
const PHONE = { viewport: { width: 420, height: 800 }, hasTouch: true, isMobile: true };

test("the map folds and zooms, and has importers above what they import", async (t) => {
  const page = await open(t, town);
  assert.deepEqual(await boxes(page), [".", "store", "web/", "web/api", "web/assets"]);
  const [top, web, store] = await Promise.all([".", "web/", "store"].map((key) => box(page, key).boundingBox()));
  assert.ok(top.y < web.y && web.y < store.y);
  assert.deepEqual(await arrows(page), [". > store", ". > web/", "web/ > store"]);
  await box(page, "web/", ".toggle").click();
  assert.deepEqual(await boxes(page), [".", "store", "web/"]);
  await page.mouse.wheel(0, -100);
  await page.waitForURL(/zoom=/);
  assert.ok((await box(page, "store").boundingBox()).width > 1.1 * store.width);
  await box(page, "web/", ".title").dblclick();
  assert.equal((await boxes(page)).length, 5);
  await box(page, "web/api").click();
  assert.deepEqual([await listed(page, "Imports"), await listed(page, "Imported by")], [["store"], ["."]]);
});

test("a repository of one package has a map", async (t) => {
  const page = await open(t, repository({ "go.mod": "module example.com/one\n", "one.go": "package one\n" }).report());
  await box(page, ".").click();
  assert.deepEqual([await boxes(page, ".chosen"), await page.textContent("h2")], [["."], "."]);
});

test("every arrow between the outermost folders is drawn, and no two share an end", async (t) => {
  const page = await open(t, large);
  await page.click("#fold");
  assert.equal((await boxes(page)).length, 13);
  assert.equal((await arrows(page)).length, 10 * 4 + 3);
  const ends = await page.$$eval(".edge", (all) =>
    all.flatMap((path) => [0, path.getTotalLength()].map((length) => path.getPointAtLength(length)).map(({ x, y }) => `${Math.round(x)} ${Math.round(y)}`)));
  assert.equal(new Set(ends).size, ends.length);
});

test("pointing at a folder picks out its arrows, and a click keeps them", async (t) => {
  const page = await open(t, large);
  await page.click("#fold");
  const atRest = await arrows(page);
  const own = [...[1, 2, 3, 4].map((n) => `group5/ > group${n}/`), ...[6, 7, 8, 9].map((n) => `group${n}/ > group5/`)];
  await box(page, "group5/", ".title").hover();
  assert.deepEqual(await arrows(page), own);
  assert.deepEqual([await page.locator(".edge.out").count(), await boxes(page, ".unrelated")], [4, [".", "group0/", "store", "web/"]]);
  await page.hover("h1");
  assert.deepEqual(await arrows(page), atRest);

  await box(page, "group5/", ".title").click();
  await page.hover("h1");
  assert.deepEqual([await arrows(page), await page.textContent("h2")], [own, "group5/"]);
  assert.match(await page.textContent("#panel"), /Imports \(120\).*Imported by \(120\).*Packages \(30\)/);
  // With 240 packages at the other ends, the arrows end at their folders.
  await page.click("#unfold");
  assert.deepEqual(await arrows(page), own);
  await page.click("#map", { position: { x: 2, y: 2 } });
  assert.deepEqual(await arrows(page), atRest);
});

test("the map is reached, walked, folded, moved and zoomed by keyboard alone", async (t) => {
  const page = await open(t, town);
  async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }
  const cursor = () => page.evaluate(() => document.getElementById(document.activeElement.getAttribute("aria-activedescendant")).dataset.key);
  await press("Tab", "Tab");
  const visited = [await cursor()];
  for (let step = 0; step < 4; step++) {
    await press("ArrowDown");
    visited.push(await cursor());
  }
  assert.deepEqual([...visited].sort(), await boxes(page));
  assert.ok(await page.isVisible("#keys"));

  await press("Home", "PageDown");
  assert.deepEqual([await cursor(), await arrows(page)], ["web/", [". > web/", "web/ > store"]]);
  await press("ArrowLeft");
  assert.deepEqual(await boxes(page, '[aria-expanded="false"]'), ["web/"]);
  await press("ArrowRight", "ArrowRight", "Enter");
  assert.deepEqual([await page.textContent("h2"), await boxes(page, '[aria-selected="true"]')], ["web/api", ["web/api"]]);

  const before = await box(page, "store").boundingBox();
  await press("Shift+ArrowRight", "Shift+ArrowDown");
  const moved = await box(page, "store").boundingBox();
  assert.ok(moved.x < before.x && moved.y < before.y);
  await press("+");
  assert.ok((await box(page, "store").boundingBox()).width > before.width);
  await press("0", "Escape");
  assert.deepEqual([await isInView(page, "store"), await boxes(page, ".chosen")], [true, []]);

  // The keyboard keeps its place when a link replaces the panel.
  await press("/", "o", "p", "e", "n", "ArrowDown", "Enter", "Tab");
  assert.deepEqual([await page.textContent("h2"), await page.textContent(":focus")], ["store.Open", "store"]);
});

test("a chosen package is unfolded and brought into view, however the map was left", async (t) => {
  const page = await open(t, large);
  for (const [button, n] of [["#fold", 123], ["#unfold", 290], ["#zoom-in", 7], ["#fit", 155]]) {
    await page.click(button);
    await choose(page, `p.F${n}`, `p.F${n}`);
    const key = `group${n % 10}/a-package-with-a-long-name-${n}`;
    assert.deepEqual([await boxes(page, ".chosen"), await isInView(page, key)], [[key], true], button);
    assert.ok((await box(page, key).boundingBox()).height > 18, button);
  }
  await page.focus("#map");
  await page.keyboard.press("End");
  assert.ok(await isInView(page, (await boxes(page, ".cursor"))[0]));
});

for (const width of [320, 420, 820, 1440]) {
  test(`at ${width} px nothing overflows or covers the map, and every box has its whole name`, async (t) => {
    const page = await open(t, large, { viewport: { width, height: 800 } });
    const faults = () =>
      page.evaluate(() => {
        const found = [];
        const rectOf = (selector, within = document) => within.querySelector(selector).getBoundingClientRect();
        for (const { id, scrollWidth, clientWidth } of [document.documentElement, ...document.querySelectorAll("#panel, #captions, header, footer")]) {
          if (scrollWidth > clientWidth) found.push(`${id} overflows`);
        }
        if (document.documentElement.scrollHeight > innerHeight) found.push("the page scrolls");
        if (rectOf("#map").height < 250) found.push("the map is too low");
        if (rectOf("#legend").height > rectOf("#captions").height) found.push("the legend is cut");
        for (const selector of ["#legend", "#tools"]) {
          if (rectOf(selector).top < rectOf("#map").bottom) found.push(`${selector} covers the map`);
        }
        const leaves = [...document.querySelectorAll(".box:not(.open) .body")].map((body) => body.getBoundingClientRect());
        const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        if (leaves.some((a) => leaves.some((b) => overlap(a, b)))) found.push("boxes overlap");
        for (const group of document.querySelectorAll(".box")) {
          const [text, body, name] = [rectOf("text", group), rectOf(".body", group), group.querySelector("text").textContent];
          if (!name || !group.dataset.key.endsWith(name) || text.right > body.right || text.height < 10) found.push(group.dataset.key);
        }
        return found;
      });
    assert.deepEqual(await faults(), []);
    await page.click("#unfold");
    assert.deepEqual([(await boxes(page)).length, await faults()], [315, []]);
    await choose(page, "p.F123", "p.F123");
    assert.deepEqual(await faults(), []);
  });
}

test("on a phone a tap picks out a folder, and two fingers zoom", async (t) => {
  const page = await open(t, large, PHONE);
  await box(page, "group5/", ".title").tap();
  assert.deepEqual([(await arrows(page)).length, await page.textContent("h2")], [8, "group5/"]);
  const before = await box(page, "group5/").boundingBox();
  const session = await page.context().newCDPSession(page);
  for (const [type, spread] of [["touchStart", 30], ["touchMove", 45], ["touchMove", 60]]) {
    await session.send("Input.dispatchTouchEvent", { type, touchPoints: [-1, 1].map((side) => ({ x: 210 + side * spread, y: 250 })) });
    await painted(page);
  }
  assert.ok((await box(page, "group5/").boundingBox()).width > 1.8 * before.width);
});
