// What the browser tests share: repositories, reports, and headless Chromium. GOSIGHT and CHROMIUM name the programs.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const project = resolve(dirname(fileURLToPath(import.meta.url)), "../..");
const scratch = mkdtempSync(join(tmpdir(), "gosight-web-"));
const env = { GOSIGHT_CACHE: join(scratch, "cache"), ...process.env, GOPROXY: "off" };
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
export const browser = await chromium.launch({ executablePath, args: ["--disable-gpu"] });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export const DESKTOP = { width: 1280, height: 720 };

/** Returns the files of a case in testdata/cases/survey. */
export function filesOf(name) {
  const [, ...parts] = readFileSync(join(project, "testdata/cases/survey", name), "utf8").split(/^-- (.*) --\n/m);
  return Object.fromEntries(parts.flatMap((part, at) => (at % 2 ? [] : [[part, parts[at + 1]]])));
}

/** Writes sets of files, each by path, to a new folder. */
export function repository(...fileSets) {
  const root = mkdtempSync(join(scratch, "repo"));
  function write(files) {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, file)), { recursive: true });
      writeFileSync(join(root, file), text);
    }
  }
  fileSets.forEach(write);
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, env, encoding: "utf8", stdio: "pipe" });
  const gosight = (...args) => run(process.env.GOSIGHT ?? join(project, "target/debug/gosight"), ...args);
  return {
    root,
    write,
    gosight,
    edit: (file, from, to) => write({ [file]: readFileSync(join(root, file), "utf8").replace(from, to) }),
    commit: () => run("sh", "-c", "git init -qb main && git add -A && git -c user.name=case -c user.email=case@example.com commit -qm base"),
    /** Writes the report, and returns its address. */
    report(...args) {
      gosight("report", ...args);
      return pathToFileURL(join(root, "gosight-report.html")).href;
    },
  };
}

/** Opens a report. Fails the test on any error of the page, and on any request but that for the page itself. */
export async function open(t, address, options = {}) {
  const [page, faults] = [await browser.newPage({ offline: true, viewport: DESKTOP, ...options }), []];
  page.setDefaultTimeout(15_000);
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url() !== address.split("#")[0] && faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

export const painted = (page) => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

/** Returns the paths of the boxes that are drawn and fit a selector. A folder's ends in `/`. */
export const boxes = (page, selector = "") => page.$$eval(`.box${selector}`, (all) => all.map((each) => each.dataset.key).sort());
export const box = (page, key, part = ".body") => page.locator(`.box[data-key="${key}"] ${part}`);
export const arrows = (page) => page.$$eval(".edge", (all) => all.map(({ dataset }) => `${dataset.from} > ${dataset.to}`).sort());
export const section = (page, title) => page.locator("section", { has: page.locator(`h3:text-matches("^${title} \\\\(")`) });
export const listed = (page, title) => section(page, title).locator("li a").allTextContents();

export async function isInView(page, key) {
  const [inner, outer] = [await box(page, key).boundingBox(), await page.locator("#map").boundingBox()];
  return inner.x >= outer.x && inner.y >= outer.y && inner.x + inner.width <= outer.x + outer.width && inner.y + inner.height <= outer.y + outer.height;
}

/** Searches, and opens the first result. */
export async function choose(page, words, title) {
  await page.fill("#search", words);
  await page.press("#search", "Enter");
  assert.equal(await page.textContent("h2"), title);
}

/** Packages in ten folders, each of which imports the four before it. */
function many(count) {
  const folder = (n) => `group${n % 10}/a-package-with-a-long-name-${n}`;
  const imports = (n) => [1, 2, 3, 4].filter((back) => back <= n).map((back) => `import _ "example.com/town/${folder(n - back)}"\n`);
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder(n)}/p.go`, `package p\n${imports(n).join("")}func F${n}() {}\n`]));
}

/** Returns the town with 300 more packages, built without the type checker for speed. */
export function largeRepository() {
  const repo = repository(filesOf("town.txtar"), many(300));
  repo.gosight("build", "--ast");
  return repo;
}

/** A folder's name that would be markup in HTML, in Mermaid or in an address. */
export const ODD = `a "b" <img src=x> [c]|d;#35;%%{init}%% \`e\` --> end`;
