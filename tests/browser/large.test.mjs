// The reports of generated projects that come near to the limit of 20 MB, or go over it.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { Project, becomes, isInView, open, text, texts } from "./harness.mjs";

const LIMIT = 20_000_000;
const PADDING = `// ${"x".repeat(96)}\n`.repeat(1000);

/** Each file is 100 kB. The one in `late` is the riskiest, though it comes last by path. */
function padded(folders) {
  const files = { "late/risky.js": `export function risky(a, b) {\n  return a ? 1 : b ? 2 : 3;\n}\n${PADDING}` };
  for (const [folder, length] of Object.entries(folders)) {
    for (let at = 100; at < 100 + length; at++) {
      files[`${folder}/f${at}.js`] = `export function ${folder}${at}() {\n  return 1;\n}\n${PADDING}`;
    }
  }
  return files;
}

function assertIsFull(report) {
  const { size } = statSync(report);
  assert.ok(size <= LIMIT && size > 0.99 * LIMIT, `${size} bytes`);
}

test("nothing is left out of a project that just fits", async (context) => {
  const report = new Project("fits", padded({ a: 190 })).report();
  const page = await open(context, report);
  assert.ok(await page.isHidden("#cut"));
  assert.doesNotMatch(await page.innerText("#omissions"), /20 MB/);
  await page.goto(`${page.url()}#file=a/f289.js`);
  await becomes(text(page, '[data-line="1"] code'), "export function a289() {");
});

test("sources are cut only from a full page, which says so and gives a cure that works", async (context) => {
  const project = new Project("cut", padded({ a: 150, b: 100 }));
  const report = project.report();
  assertIsFull(report);
  const page = await open(context, report);
  assert.match(await page.innerText("#totals"), /^251 gaps among 251 functions/);
  await page.click("#cut a");
  await becomes(() => isInView(page, "#left-out"), true);
  assert.match(await page.innerText("#omissions"), /5\d of 251 files have no source here/);
  assert.doesNotMatch(await page.innerText("#omissions"), /not listed/);
  assert.equal((await texts(page, "#omissions code")())[0], "gapscan report b -o part.html");

  const risky = await open(context, report, "#file=late/risky.js&function=risky");
  assert.equal(await risky.locator(".line").count(), 3);
  const last = "#file=b/f199.js&function=b199";
  const lost = await open(context, report, last);
  assert.match(await lost.innerText("#code-source"), /no room.*gapscan report b\/f199\.js -o part\.html/);
  for (const path of ["b", "b/f199.js"]) {
    const cured = await open(context, project.report(path), last);
    assert.equal(await cured.locator(".line").count(), 3);
  }
});

test("functions that have no room are still counted, and the riskiest are listed", async (context) => {
  const files = { "z/risky.js": "export function risky(a) {\n  return a ? 1 : 2;\n}\n" };
  // A method's qualified name repeats its class's, so these small files make long rows.
  const methods = Array.from({ length: 100 }, (_, at) => `  m${at}() { return 1 }\n`).join("");
  for (let at = 0; at < 250; at++) files[`a/f${at}.js`] = `class C${"c".repeat(900)} {\n${methods}}\n`;
  const project = new Project("rows", files);
  const report = project.report();
  assertIsFull(report);
  const page = await open(context, report);
  assert.match(await page.innerText("#totals"), /^25,001 gaps among 25,001 functions/);
  assert.match(await page.innerText("#map-note"), /^25,001 gaps among 25,001 functions/);
  assert.equal(await page.locator("#riskiest b").first().innerText(), "risky");
  const number = (words, pattern) => Number(pattern.exec(words)[1].replace(",", ""));
  const listed = number(await page.innerText("#found"), /of ([\d,]+) functions/);
  const unlisted = number(await page.innerText("#omissions"), /([\d,]+) of 25,001 functions are counted, but not listed/);
  assert.ok(unlisted > 0);
  assert.equal(listed + unlisted, 25_001);
});
