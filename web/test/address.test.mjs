// The address after `#`, and the browser's history.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ODD, box, boxes, choose, filesOf, isInView, largeRepository, listed, open, painted, repository, section } from "./support.mjs";

const CHOSEN = "group3/a-package-with-a-long-name-123";

/** Returns the address once the page has had the time to write it. */
async function settledAddress(page) {
  await page.evaluate(() => new Promise((done) => setTimeout(done, 300)));
  return page.evaluate(() => location.href);
}

async function viewOf(page) {
  const place = await box(page, CHOSEN).boundingBox();
  return { title: await page.textContent("h2"), unfolded: await boxes(page, ".open"), chosen: await boxes(page, ".chosen"), place };
}

function assertSameView({ place, ...rest }, { place: wantedPlace, ...wanted }) {
  assert.deepEqual(rest, wanted);
  for (const side of Object.keys(place)) assert.ok(Math.abs(place[side] - wantedPlace[side]) < 1, `${side}: ${place[side]}, not ${wantedPlace[side]}`);
}

test("an address brings back the page, the folds and the zoom, also in a newer report and after a resize", async (t) => {
  const repo = largeRepository();
  const page = await open(t, repo.report());
  await page.click("#fold");
  await box(page, "web/", ".toggle").click();
  await page.click("#zoom-in");
  await choose(page, "p.F123", "p.F123");
  const [address, view] = [await settledAddress(page), await viewOf(page)];
  assert.deepEqual(view.unfolded, ["group3/", "web/"]);
  assertSameView(await viewOf(await open(t, address)), view);

  await page.click("#fold");
  await settledAddress(page);
  await page.evaluate((hash) => (location.hash = hash), new URL(address).hash);
  await page.waitForSelector(".box.open");
  assertSameView(await viewOf(page), view);

  await page.setViewportSize({ width: 1100, height: 800 });
  await painted(page);
  assert.ok(Math.abs((await viewOf(page)).place.width - view.place.width) < 1);

  // These come first in every list, so each symbol, file and package gets another position.
  repo.write({ "aaa/a.go": "package aaa\n\nfunc A() {}\nfunc B() {}\n", "group0/aaa/a.go": "package aaa\n" });
  repo.report();
  const newer = await open(t, address);
  const { place, ...rest } = await viewOf(newer);
  assert.deepEqual(rest, { title: view.title, unfolded: view.unfolded, chosen: view.chosen });
  assert.ok(Math.abs(place.width - view.place.width) < 1);
  assert.ok(await isInView(newer, CHOSEN));
});

test("Back returns to the results as they were left, and then to the page before the search", async (t) => {
  const page = await open(t, `${largeRepository().report()}#hotspots`);
  await page.locator("#search").pressSequentially("long name");
  await section(page, "Results").getByText("Show more").click();
  const results = await listed(page, "Results");
  assert.equal(results.length, 75);
  assert.deepEqual(await listed(await open(t, await settledAddress(page)), "Results"), results.slice(0, 25));

  await section(page, "Results").locator("a").nth(60).click();
  assert.equal(await page.textContent("h2"), results[60]);
  await page.goBack();
  assert.deepEqual([await page.inputValue("#search"), await listed(page, "Results")], ["long name", results]);
  assert.ok(await page.$eval("#panel", (panel) => panel.scrollTop > 0));
  await page.goBack();
  assert.deepEqual([await page.inputValue("#search"), await page.textContent('nav [aria-current="true"]')], ["", "Hotspots"]);
});

test("an address never opens another symbol, and one that is old, odd or broken still opens", async (t) => {
  const repo = repository(filesOf("town.txtar"), { [`${ODD}&x=+/odd.go`]: "package odd\n" });
  const report = repo.report();
  const page = await open(t, report);
  const titleAt = async (address) => (await open(t, address)).textContent("h2");
  await choose(page, "Walk", "store.Walk");
  const walk = await settledAddress(page);
  await choose(page, "Store.Put", "store.Store.Put");
  const put = await settledAddress(page);
  await page.click('.box[data-key*="img"]');
  assert.equal(await titleAt(await settledAddress(page)), `${ODD}&x=+`);

  const byPosition = await open(t, `${report}#symbol=0`);
  assert.match(await settledAddress(byPosition), /#symbol=example\.com\/town/);
  for (const hash of ["%", "package=%E0&depth=x", "overview&depth=1&zoom=0&at=1,2,gone/too", "depth=-1&zoom=1e999&at=,,", "search=constructor"]) {
    assert.ok((await boxes(await open(t, `${report}#${hash}`))).includes("store"), hash);
  }

  for (const file of ["store/store.go", "web/api/api.go"]) repo.edit(file, /Walk/g, "WalkAll");
  repo.edit("store/store.go", "(s *Store) Put", "(s Store) Put");
  repo.report();
  const renamed = await open(t, walk);
  assert.deepEqual([await renamed.textContent("h2"), await listed(renamed, "Results")], ["Not in this report", ["store.WalkAll"]]);
  assert.equal(await titleAt(put), "store.Store.Put");
});
