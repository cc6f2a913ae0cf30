// The report's page and the Mermaid output, in headless Chromium. GOSIGHT and CHROMIUM name the programs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const project = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
const scratch = mkdtempSync(join(tmpdir(), "gosight-web-"));
const env = { GOSIGHT_CACHE: join(scratch, "cache"), ...process.env, GOPROXY: "off" };
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

function repository(name, more = {}) {
  const root = mkdtempSync(join(scratch, "repo"));
  const [, ...parts] = readFileSync(join(project, "testdata/cases/survey", name), "utf8").split(/^-- (.*) --\n/m);
  const files = parts.flatMap((part, at) => (at % 2 ? [] : [[part, parts[at + 1]]]));
  for (const [file, text] of [...files, ...Object.entries(more)]) {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  }
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, env, encoding: "utf8", stdio: "pipe" });
  return { root, run, gosight: (...args) => run(process.env.GOSIGHT ?? join(project, "target/debug/gosight"), ...args) };
}

/** Fails the test on any error of the page, and on any request but that for the page itself. */
async function report(t, repo, ...args) {
  repo.gosight("report", ...args);
  const [page, faults] = [await browser.newPage({ offline: true }), []];
  const address = pathToFileURL(join(repo.root, "gosight-report.html")).href;
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url() !== address && faults.push(request.url()));
  t.after(() => assert.deepEqual(faults, []));
  await page.goto(address);
  return page;
}

const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
const tiles = (page, kind = "") => painted(page).then(() => page.locator(`.box${kind} title`).allTextContents()).then((all) => all.sort());
const listed = (page, title) => page.locator("section", { has: page.locator(`h3:text-matches("^${title} \\\\(")`) }).locator("li a").allTextContents();
const tile = (page, folder) => page.locator(".box", { has: page.locator(`title:text-is("${folder}")`) }).locator("rect");

async function choose(page, words, title) {
  await page.fill("#search", words);
  await page.press("#search", "Enter");
  await page.waitForSelector(`h2:text-is("${title}")`);
}

/** Packages in ten folders, each of which imports the four before it. */
function many(count) {
  const folder = (n) => `group${n % 10}/a-package-with-a-long-name-${n}`;
  const imports = (n) => [1, 2, 3, 4].filter((back) => back <= n).map((back) => `import _ "example.com/town/${folder(n - back)}"\n`);
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder(n)}/p.go`, `package p\n${imports(n).join("")}func F${n}() {}\n`]));
}

const ODD = `a "b" <img src=x> [c]|d;#35;%%{init}%% \`e\` --> end`;

test("the map folds and zooms, and has importers above what they import", async (t) => {
  const page = await report(t, repository("town.txtar"));
  assert.deepEqual(await tiles(page), [".", "store", "web", "web/api", "web/assets"]);
  const [top, web, store] = await Promise.all([".", "web", "store"].map((folder) => tile(page, folder).boundingBox()));
  assert.ok(top.y < web.y && web.y < store.y);
  assert.equal(await page.locator(".edge").count(), 3);
  await page.mouse.click(web.x + 20, web.y + 6);
  assert.deepEqual(await tiles(page), [".", "store", "web"]);
  await page.mouse.wheel(0, -100);
  await page.waitForFunction((width) => [...document.querySelectorAll(".box rect")].some((rect) => rect.getBBox().width > width * 1.1), web.width);
  await page.click("#unfold");
  assert.equal((await tiles(page)).length, 5);
  await tile(page, "web/api").click();
  await page.waitForSelector('h2:text-is("web/api")');
  assert.deepEqual([await listed(page, "Imports"), await listed(page, "Imported by")], [["store"], ["."]]);
});

test("a symbol is found, with its callers and callees, and hotspots are ranked", async (t) => {
  const page = await report(t, repository("town.txtar"));
  await choose(page, "open", "store.Open");
  assert.deepEqual(await listed(page, "Callers"), ["town.main", "api.Show", "api.List", "store.TestOpen"]);
  assert.deepEqual(await tiles(page, ".chosen"), ["store"]);
  await page.click("a:text-is('api.List')");
  await page.waitForSelector('h2:text-is("api.List")');
  assert.deepEqual(await listed(page, "Callees"), ["store.Open", "store.Walk"]);
  await choose(page, "store.store.get", "store.Store.Get");
  assert.deepEqual(await listed(page, "Possible callers, through an interface"), ["api.get"]);
  await page.click("nav a:text-is('Hotspots')");
  await page.waitForSelector("text=Most called");
  assert.deepEqual([(await listed(page, "Most called"))[0], await listed(page, "Most complex")], ["store.Open", ["store.Walk"]]);
});

test("a change's reach is listed and marked", async (t) => {
  const repo = repository("town.txtar");
  repo.run("sh", "-c", "git init -qb main && git add -A && git -c user.name=case -c user.email=case@example.com commit -qm base");
  const file = join(repo.root, "web/api/api.go");
  writeFileSync(file, readFileSync(file, "utf8").replace("Walk(1)", "Walk(2)"));
  appendFileSync(file, "\n// A comment changes nothing.\n");
  const page = await report(t, repo, "--since", "main");
  assert.deepEqual([await listed(page, "Changed"), await listed(page, "Reached")], [["api.List"], ["town.main"]]);
  assert.deepEqual([await tiles(page, ".changed"), await tiles(page, ".reached")], [["web/api"], ["."]]);
});

test("the repository's text stays text, and a broken layer is shown", async (t) => {
  const page = await report(t, repository("hostile.txtar", { [`${ODD}/odd.go`]: "package odd\n" }));
  assert.deepEqual(await tiles(page), [".", ODD, "lib"]);
  await choose(page, "errodd", "m.ErrOdd");
  assert.match(await page.textContent("#panel"), /<img src=x onerror="document.title = 'taken'">/);
  await page.click("#panel a:text-is('.')");
  await page.waitForSelector('#panel :text("</script><script>document.title")');
  await page.click("nav a:text-is('Layers (1)')");
  await page.waitForSelector('#panel :text("</script><b>top may not import example.com/m/lib")');
  await page.waitForSelector(".edge.broken", { state: "attached" });
  assert.deepEqual([await page.title(), await page.locator("img, b").count()], ["example.com/m · gosight", 0]);
});

test("a large repository folds to its top folders, and a search unfolds one", async (t) => {
  const repo = repository("town.txtar", many(300));
  repo.gosight("build", "--ast");
  const page = await report(t, repo);
  await page.click("#fold");
  assert.equal((await tiles(page)).length, 13);
  await choose(page, "p.f123", "p.F123");
  assert.deepEqual(await tiles(page, ".chosen"), ["group3/a-package-with-a-long-name-123"]);
});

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
  const [town, odd] = [repository("town.txtar"), repository("hostile.txtar", { [`${ODD}/odd.go`]: "package odd\n" })];
  assert.deepEqual(await labels(odd.gosight("diagram")), [".", ODD.replace(/\s/g, ""), "lib"]);
  assert.deepEqual(await labels(town.gosight("diagram", "--by", "folder")), [".", "store", "web"]);
  assert.deepEqual(await labels(town.gosight("diagram", "--by", "module")), ["example.com/town"]);
  assert.deepEqual(await labels(town.gosight("callers", "Store.Get", "--mermaid")), ["api.get", "store.Store.Get"]);

  const large = repository("town.txtar", many(300));
  large.gosight("build", "--ast");
  const parse = (...args) => page.evaluate((text) => mermaid.parse(text), source(large.gosight("diagram", ...args)));
  assert.ok((await parse()) && (await parse("--by", "folder")));
  const edges = (...args) => large.gosight("diagram", ...args).split("-->").length - 1;
  assert.ok(edges() <= 500 && edges() > 400);
  assert.equal(edges("--all"), 3 + 4 * 300 - 10);
});
