// The report of a project that was only scanned: addresses, search, the map, long sources, and small screens.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, Project, becomes, hash, isInView, lineNumbers, open, text, texts } from "./harness.mjs";

const HOSTILE = "<img src=x onerror=alert(1)> #&%é'.js";
const DEEP = "src/a/rather/deeply/nested/folder/of/the/project/with_a_long_file_name.js";
const numbered = (length, make) => Array.from({ length }, (_, at) => make(at));

const project = new Project("shop", {
  "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
  "src/cart.js": [
    'import { round } from "./money.js";',
    "export function total(items) {",
    "  function priceOf(item) {",
    "    return item.price;",
    "  }",
    "  return round(items.map(priceOf).length);",
    "}",
    "export function subtotals(a, b) {",
    "  return a ? (b ? 1 : 2) : 3;",
    "}",
  ].join("\n"),
  "src/money.js": "export function round(a) {\r\n  return a;\r\n}\r\n",
  "src/twins.js": "if (a) {\n  function twin() { return 1 }\n} else {\n  function twin() { return 2 }\n}\n",
  "src/long.js": `export function long(a) {\n${"  a++;\n".repeat(2500)}  return "${"x ".repeat(250)}end";\n}\n`,
  "src/cart.test.js": 'import { total } from "./cart.js";\ntotal([]);\n',
  [DEEP]: "export function aFunctionWithANameThatIsMuchTooLongForThePhoneScreen(a) {\n  return a;\n}\n",
  [HOSTILE]: "function risky(a) {\n  return a ? '</script><!--\u202e' : a && a.b\n}\n",
  ...Object.fromEntries(numbered(70, (at) => [`many/m${at + 10}.js`, `export function m${at}() { return 1 }\n`])),
});
const report = project.report();

test("Back and Forward step through a folder, a search, a function and a line", async (context) => {
  const page = await open(context, report);
  await page.getByRole("link", { name: /^src\/:/ }).click();
  await becomes(texts(page, "#crumbs a"), ["shop", "src"]);
  await page.keyboard.press("/");
  await page.keyboard.type("total");
  await becomes(hash(page), "#folder=src&search=total");
  await page.getByRole("link", { name: "total", exact: true }).click();
  await becomes(hash(page), "#file=src/cart.js&function=total");
  await page.click('[data-line="6"] a');
  await becomes(hash(page), "#file=src/cart.js&function=total&line=6");
  await becomes(() => lineNumbers(page, ".target"), [6]);

  await page.goBack();
  await becomes(() => lineNumbers(page, ".target"), []);
  await page.goBack();
  await becomes(() => page.isVisible("#search"), true);
  assert.equal(await page.inputValue("#search"), "total");
  await page.goBack();
  await becomes(() => page.inputValue("#search"), "");
  assert.equal(await hash(page)(), "#folder=src");
  await page.goBack();
  await becomes(texts(page, "#crumbs a"), ["shop"]);
  await page.goForward();
  await becomes(texts(page, "#crumbs a"), ["shop", "src"]);
});

test("Back returns to the same row of a list that was made longer", async (context) => {
  const page = await open(context, report);
  await page.click("#found button");
  const row = page.locator("#rows a").nth(60);
  await row.focus();
  const [name, top] = [await row.innerText(), await page.evaluate(() => scrollY)];
  await page.keyboard.press("Enter");
  await becomes(text(page, "#code-title"), name);
  await page.goBack();
  await becomes(() => page.evaluate(() => [document.activeElement.textContent, scrollY]), [name, top]);
});

test("a link opens on its search, file, line or namesake", async (context) => {
  const search = await open(context, report, "#folder=src&search=total&show=gaps");
  assert.deepEqual(await texts(search, "#rows .name")(), ["subtotals"]);
  assert.ok(await isInView(search, "#rows tr"));
  const file = await open(context, report, "#file=src/money.js");
  assert.deepEqual(await texts(file, ".line code")(), ["export function round(a) {", "  return a;", "}"]);
  const line = await open(context, report, "#file=src/long.js&line=2400");
  assert.deepEqual(await lineNumbers(line, ".target"), [2400]);
  assert.ok(await isInView(line, ".target"));
  const twin = await open(context, report, "#search=twin");
  await twin.locator("#rows a").nth(1).click();
  await becomes(() => lineNumbers(twin), [4]);
});

test("a link that no longer holds says so", async (context) => {
  for (const [address, selector, words] of [
    ["#file=gone.js", "#code-problem", /no file gone\.js/],
    ["#file=src/cart.js&function=gone", "#code-problem", /no function gone/],
    ["#file=src/cart.js&line=99", "#code-problem", /no line 99/],
    ["#folder=gone&skip=%zz&section=data", "#map", /no functions here/],
  ]) {
    assert.match(await (await open(context, report, address)).innerText(selector), words);
  }
});

test("an exact name comes before riskier functions that only contain it", async (context) => {
  const page = await open(context, report, "#search=total");
  assert.deepEqual(await texts(page, "#rows .name")(), ["total", "subtotals", "total.priceOf"]);
  await page.fill("#search", "money.js");
  await becomes(texts(page, "#rows .name"), ["money.js", "round"]);
});

test("FILE:LINE finds the innermost function, however the path is written", async (context) => {
  const page = await open(context, report);
  for (const [typed, name] of [
    ["src/cart.js:4", "total.priceOf"],
    ["cart.js:6", "total"],
    ["./src/cart.js:1", "cart.js"],
    ["C:\\checkout\\src\\cart.js:9:12", "subtotals"],
  ]) {
    await page.fill("#search", typed);
    await becomes(texts(page, "#rows .name"), [name]);
  }
  await page.keyboard.press("Enter");
  await becomes(hash(page), "#file=src/cart.js&function=subtotals&line=9");
});

test("the tile for the rest of a folder opens them", async (context) => {
  const page = await open(context, report, "#folder=many");
  const titles = () => page.locator(".tile").evaluateAll((tiles) => tiles.map((tile) => tile.title.split(":")[0]));
  const first = await titles();
  await page.getByText("10 more").click();
  await becomes(async () => (await titles()).length, 10);
  const all = [...first.filter((title) => title !== "10 more"), ...(await titles())];
  assert.deepEqual(all.sort(), numbered(70, (at) => `many/m${at + 10}.js`));
  await page.locator(".tile").first().click();
  await becomes(text(page, "#code-title"), /^m\d+\.js$/);
});

test("a function that was not measured shows its chain, whose steps are links", async (context) => {
  const page = await open(context, report, "#file=src/money.js&function=round");
  assert.equal(await page.innerText("#code-aside h2"), "Inferred chain from a test");
  assert.deepEqual(await texts(page, ".chain li")(), ["src/cart.test.js", "total\nsrc/cart.js:2", "round\nsrc/money.js:1"]);
  await page.click(".chain a");
  await becomes(text(page, "#code-title"), "total");
});

test("a long function and a long line open to their ends", async (context) => {
  const page = await open(context, report, "#file=src/long.js&function=long");
  assert.equal((await lineNumbers(page)).length, 120);
  await page.getByRole("button", { name: "Show 2,000 more lines of this function" }).click();
  await page.getByRole("button", { name: "Show 383 more lines of this function" }).click();
  assert.deepEqual(await lineNumbers(page), numbered(2503, (at) => at + 1));
  await page.getByRole("button", { name: /more characters/ }).click();
  assert.match(await page.innerText('[data-line="2502"]'), /x end";$/);
});

test("the lines around a function open, and stay open when a line is chosen", async (context) => {
  const page = await open(context, report, "#file=src/cart.js&function=subtotals");
  await page.getByRole("button", { name: "Show 7 more lines" }).click();
  await page.click('[data-line="9"] a');
  await becomes(() => lineNumbers(page, ".target"), [9]);
  assert.deepEqual(await lineNumbers(page), numbered(10, (at) => at + 1));
});

test("names and code stay text, in the page and in its address", async (context) => {
  const page = await open(context, report, "#search=ONERROR+risk");
  await page.keyboard.press("Enter");
  await becomes(text(page, "#code-title"), "risky");
  await page.reload();
  assert.deepEqual(await texts(page, "#code-crumbs a")(), ["shop", HOSTILE]);
  assert.ok((await page.innerText(".source")).includes("'</script><!--\\u{202e}'"));
  assert.equal(await page.locator("img").count(), 0);
});

test("on a phone a row's name, place and evidence stand one under another", async (context) => {
  const page = await open(context, report, "#search=TooLong", PHONE);
  const boxes = [];
  for (const cell of ["name", "place", "evidence"]) boxes.push(await page.locator(`#rows .${cell}`).boundingBox());
  const [name, place, evidence] = boxes;
  assert.ok(name.width > 300 && place.width > 300);
  assert.ok(name.y + name.height <= place.y && place.y + place.height <= evidence.y);
  const width = () => page.evaluate(() => document.documentElement.scrollWidth);
  assert.equal(await width(), 380);
  await page.tap("#rows a");
  await page.waitForSelector(".source");
  assert.equal(await width(), 380);
});

test("it is dark where the system is, and can be switched", async (context) => {
  const page = await open(context, report, "", { colorScheme: "dark" });
  const red = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  assert.ok((await red()) < 50);
  await page.click("#theme");
  assert.ok((await red()) > 200);
});

test("a project with no functions to count gets no percentage", async (context) => {
  const empty = new Project("empty", { "a.js": "export const a = 1;\n" });
  const page = await open(context, empty.report());
  assert.match(await page.innerText("#answer"), /^No functions\s+No functions found\. gapscan doctor/);
  assert.doesNotMatch(await page.innerText("body"), /%|NaN/);
  empty.write("b.js", "// @generated\nexport function made() { return 1 }\n");
  const excluded = await open(context, empty.report());
  assert.match(await excluded.innerText("#answer"), /all are excluded \(1 generated\)/);
  assert.doesNotMatch(await excluded.innerText("body"), /%|NaN/);
});

test("a store that cannot be read is named beside the figures", async (context) => {
  const damaged = new Project("damaged", { "a.js": "function f() { return 1 }\n", ".gapscan/evidence.db": "no database" });
  const page = await open(context, damaged.report());
  assert.match(await page.innerText("#answer"), /The evidence store is not used: /);
});
