// The report of a JavaScript project after `gapscan run` and `gapscan mutate`, held against what the shell says.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Project, becomes, isInView, lineNumbers, open, text, texts } from "./harness.mjs";

const HEAD = 'import assert from "node:assert";\nimport { test } from "node:test";\n';
const FEES = `// PAY-1
export const LIMIT = 100;

export function fee(amount) {
  if (amount < 0) {
    return amount * 2;
  }
  return amount + 1;
}

export function refund(amount) {
  return amount - 1;
}

export function label(amount) {
  return amount > 5;
}
`;
const project = new Project("fees", {
  "package.json": '{"type": "module", "scripts": {"test": "node --test"}}',
  "src/fees.js": FEES,
  "src/sum.js": "// PAY-2\nexport function sum(a, b) {\n  return a + b;\n}\n",
  "src/rates.js": "export const RATE = 2 + 3;\n",
  "src/made.js": "// @generated\nexport function made() { return 1 }\n",
  // It comes first, and could reach `fee` and `refund`, but runs neither.
  "test/a.test.js": `${HEAD}import { fee, label, refund } from "../src/fees.js";
import "../src/rates.js";
test("labels", () => assert.ok(label(9) || fee(1) || refund(1)));`,
  "test/fee.test.js": `${HEAD}import { fee } from "../src/fees.js";
test("adds <b>one</b>", () => assert.equal(fee(1), 2));
test("is positive", () => assert.ok(fee(5) > 0));
test("is a function", () => assert.ok(fee));`,
  "test/sum.test.js": `${HEAD}import { sum } from "../src/sum.js";
for (let at = 0; at < 150; at++) test("sums " + at, () => assert.equal(sum(at, 2), at + 2));`,
});
project.gapscan("run");
const { mutants } = project.json("mutate", "src");
const report = project.report();

test("its figures are the shell's", async (context) => {
  const page = await open(context, report);
  const scan = project.json("scan");
  const [, tested, among] = /^(.+ tested): (.+)/.exec(project.gapscan("scan"));
  assert.equal(await page.innerText("#tested"), tested);
  assert.equal(await page.innerText("#totals"), `${among} · 3 test files`);
  const legend = (await texts(page, "#legend li")()).map((row) => row.split("\n"));
  const shown = Object.fromEntries(legend.map(([name, number]) => [name.replace(" ", "_"), Number(number)]));
  assert.deepEqual(shown, Object.fromEntries(Object.entries(scan.evidence).filter(([, number]) => number > 0)));
  assert.equal(await page.locator("#riskiest li").count(), scan.gaps);
  assert.equal(await page.innerText("#found"), "4 of 4 functions");
  await page.click("#omissions a");
  await becomes(texts(page, "#rows .name"), ["made"]);
});

test("a measured function shows the tests and cases that ran it, and no chain", async (context) => {
  const page = await open(context, report, "#file=src/fees.js&function=fee");
  assert.deepEqual(await texts(page, ".tests b")(), ["test/fee.test.js"]);
  assert.deepEqual((await texts(page, ".cases li")()).sort(), ["adds <b>one</b>", "is positive"]);
  assert.equal(await page.locator(".chain").count(), 0);
  const never = await open(context, report, "#file=src/fees.js&function=refund");
  assert.match(await never.innerText("#code-aside"), /^Tests that ran it\s+None\.$/);
});

test("of many cases it shows some, gives their number, and a command for all", async (context) => {
  const page = await open(context, report, "#file=src/sum.js&function=sum");
  const cases = await texts(page, ".cases li")();
  assert.match(await page.innerText("#code-aside"), /150 cases in 1 test file/);
  assert.equal(cases.pop(), `and ${150 - cases.length} more`);
  const [, ...words] = (await page.innerText("#code-aside code")).split(" ");
  assert.deepEqual(project.json(...words).tests, ["test/sum.test.js"]);
});

test("lines are marked by what ran, with a sign as well as a colour", async (context) => {
  const page = await open(context, report, "#file=src/fees.js");
  assert.deepEqual(await lineNumbers(page, '[data-state="missed"]'), [6, 12]);
  const ran = await lineNumbers(page, '[data-state="ran"]');
  assert.ok([5, 8, 16].every((line) => ran.includes(line)) && !ran.includes(1), ran.join());
  const sign = (line) => page.locator(`[data-line="${line}"] a`).evaluate((it) => getComputedStyle(it, "::after").content);
  assert.deepEqual([await sign(5), await sign(6), await sign(7)], ['"✓"', '"✗"', '""']);
  await page.getByRole("link", { name: "✗ 2 missed" }).click();
  await becomes(() => lineNumbers(page, ".target"), [6]);
});

test("every survivor and uncovered mutant is listed, and stands under its line", async (context) => {
  const unnoticed = mutants.filter(({ status }) => status === "survived" || status === "uncovered");
  const expected = unnoticed.map((it) => `${it.file}:${it.line} ${it.status} ${it.before} → ${it.after}`).sort();
  for (const kind of ["src/fees.js:2 survived", "src/fees.js:16 survived", "src/fees.js:6 uncovered", "src/rates.js:1"]) {
    assert.ok(expected.some((mutant) => mutant.startsWith(kind)), `${kind} is not in ${expected}`);
  }
  const inSource = [];
  for (const file of new Set(unnoticed.map((mutant) => mutant.file))) {
    const page = await open(context, report, `#file=${file}`);
    const notes = await page.locator(".lines .mutant").evaluateAll((all) =>
      all.map((note) => {
        let row = note;
        while (!row.dataset.line) row = row.previousElementSibling;
        return `${row.dataset.line} ${note.children[0].textContent} ${note.children[1].textContent}`;
      }),
    );
    const commands = await page.locator(".lines .mutant code").allTextContents();
    const survivors = unnoticed.filter((mutant) => mutant.file === file && mutant.status === "survived");
    assert.deepEqual(commands.sort(), survivors.map((mutant) => mutant.reproduce).sort());
    inSource.push(...notes.map((note) => `${file}:${note}`));
  }
  assert.deepEqual(inSource.sort(), expected);

  const page = await open(context, report, "#section=mutants");
  assert.equal(await page.innerText("#mutants-found"), `${expected.length} of ${expected.length} mutants`);
  await page.locator("#mutant-rows tr", { hasText: "rates.js" }).first().locator("a").click();
  await becomes(text(page, ".target code"), "export const RATE = 2 + 3;");
  assert.ok(await isInView(page, ".target"));
});

test("a requirement with a gap is not covered, and leads to the gap", async (context) => {
  const page = await open(context, report);
  assert.deepEqual(await texts(page, "#matrix .id")(), ["PAY-1", "PAY-2"]);
  assert.deepEqual(await texts(page, "#matrix .evidence")(), ["✗ not covered", "✓ covered"]);
  await page.locator("#matrix").getByRole("link", { name: "refund" }).click();
  await becomes(text(page, "#code-facts"), /^never ran, a gap/);
});

test("after an edit, lines move with their function, and the edited one is inferred again", async (context) => {
  project.write("src/fees.js", `\n\n${FEES.replace("amount > 5", "amount > 6")}`);
  context.after(() => project.write("src/fees.js", FEES));
  const edited = project.report();
  const moved = await open(context, edited, "#file=src/fees.js&function=fee");
  assert.deepEqual(await lineNumbers(moved, '[data-state="missed"]'), [8]);
  const page = await open(context, edited, "#file=src/fees.js&function=label");
  assert.equal(await page.innerText("#code-aside h2"), "Inferred chain from a test");
  assert.equal(await page.getAttribute('[data-line="18"]', "data-state"), "unknown");
  assert.doesNotMatch(await page.innerText(".key"), /none missed/);
  assert.equal(await page.locator(".mutant").count(), 0);
});
