// The Mermaid output, in Mermaid itself.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { ODD, browser, filesOf, largeRepository, project, repository } from "./support.mjs";

test("Mermaid parses every diagram, and shows the labels as they are", async () => {
  const page = await browser.newPage({ offline: true });
  await page.addScriptTag({ path: join(project, "web/node_modules/mermaid/dist/mermaid.min.js") });
  const source = (fenced) => fenced.replace(/^```mermaid\n|```\n$/g, "");
  // It drops the spaces at which it wraps a label.
  const labels = (fenced) =>
    page.evaluate(async (text) => {
      document.body.innerHTML = (await mermaid.render(`d${document.body.innerHTML.length}`, text)).svg;
      return [...document.querySelectorAll(".node")].map((node) => node.textContent.replace(/\s/g, "")).sort();
    }, source(fenced));
  const [town, odd] = [repository(filesOf("town.txtar")), repository(filesOf("hostile.txtar"), { [`${ODD}/odd.go`]: "package odd\n" })];
  assert.deepEqual(await labels(odd.gosight("diagram")), [".", ODD.replace(/\s/g, ""), "lib"]);
  assert.deepEqual(await labels(town.gosight("diagram", "--by", "folder")), [".", "store", "web"]);
  assert.deepEqual(await labels(town.gosight("diagram", "--by", "module")), ["example.com/town"]);
  assert.deepEqual(await labels(town.gosight("callers", "Store.Get", "--mermaid")), ["api.get", "store.Store.Get"]);

  const large = largeRepository();
  const parse = (...args) => page.evaluate((text) => mermaid.parse(text), source(large.gosight("diagram", ...args)));
  assert.ok((await parse()) && (await parse("--by", "folder")));
  const edges = (...args) => large.gosight("diagram", ...args).split("-->").length - 1;
  assert.ok(edges() <= 500 && edges() > 400);
  assert.equal(edges("--all"), 3 + 4 * 300 - 10);
});
