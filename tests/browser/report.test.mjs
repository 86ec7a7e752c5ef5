// Drives the HTML report in headless Chromium. GAPSCAN names the binary; Chromium is found on the PATH, or in CHROMIUM.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = mkdtempSync(join(tmpdir(), "gapscan-report-"));
cpSync(new URL("../../fixtures/shop", import.meta.url), root, { recursive: true });
const HOSTILE = "<img src=x onerror=alert(1)>";
writeFileSync(join(root, `${HOSTILE}.js`), "// REQ-9\nfunction risky(a) {\n  return a ? '</script><!--' : a && a.b\n}\n");
const gapscan = (...words) => execFileSync(process.env.GAPSCAN, [...words, "--root", root, "--no-cache"]).toString();
gapscan("report", "-o", join(root, "report.html"));
const summary = JSON.parse(gapscan("scan", "--format", "json"));

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close().then(() => rmSync(root, { recursive: true })));

async function open(context, options = {}) {
  const page = await browser.newPage(options);
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(dialog.message()));
  page.on("request", (request) => request.url().endsWith("report.html") || trouble.push(request.url()));
  context.after(() => assert.deepEqual(trouble, []));
  await page.goto(pathToFileURL(join(root, "report.html")).href);
  await page.waitForSelector(".tile");
  return page;
}

test("it opens on the answer", async (context) => {
  const page = await open(context);
  assert.equal(await page.innerText("h1"), `${summary.tested.toFixed(1)}% tested`);
  assert.equal(await page.locator("#riskiest li").count(), summary.gaps);
  assert.match(await page.innerText("#matrix"), /REQ-9\s+✗ not covered\s+risky/);
});

test("search, a function's source and the way back work by keyboard, and names stay text", async (context) => {
  const page = await open(context);
  await page.keyboard.press("/");
  await page.keyboard.type("ONERROR risk");
  assert.equal(await page.innerText("#found"), "1 of 1 function");
  while (!(await page.evaluate(() => document.activeElement.closest("#rows")))) await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  const text = await page.innerText("dialog");
  assert.ok(text.includes(`${HOSTILE}.js:2`) && text.includes("'</script><!--'"), text);
  assert.equal(await page.locator("img").count(), 0);
  await page.keyboard.press("Escape");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "risky");
});

test("a tile and the filter narrow the list, and a reached function shows its chain", async (context) => {
  const page = await open(context);
  await page.getByRole("button", { name: /^src\/(shop\/(cart\.py)?)?:/ }).click();
  await page.selectOption("#filter", { label: "reached" });
  const places = await page.locator("#rows td:nth-child(2)").allInnerTexts();
  assert.ok(places.length > 0 && places.every((place) => place.startsWith("src/shop/cart.py:")), places.join());
  await page.locator("#rows button").first().click();
  assert.match(await page.innerText("dialog ol"), /^tests\/test_cart\.py/);
});

test("it is dark where the system is, can be switched, and fits a phone", async (context) => {
  const page = await open(context, { colorScheme: "dark", viewport: { width: 380, height: 700 } });
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  assert.ok((await red()) < 50);
  await page.click("#theme");
  assert.ok((await red()) > 200);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 380);
});
