// Makes throwaway projects and opens their reports in headless Chromium.
// GAPSCAN names the binary; Chromium is found on the PATH, or in CHROMIUM.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const PHONE = { viewport: { width: 380, height: 700 }, hasTouch: true, isMobile: true };

const scratch = mkdtempSync(join(tmpdir(), "gapscan-report-"));
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

export class Project {
  /** @param {Record<string, string>} files Texts by path. */
  constructor(name, files) {
    this.root = join(scratch, name);
    mkdirSync(this.root);
    for (const [path, text] of Object.entries(files)) this.write(path, text);
  }

  write(path, text) {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  /** What a command prints. It must succeed. */
  gapscan(...words) {
    // Under this variable, the project's own `node --test` would take itself for a part of these tests.
    const env = { ...process.env, NODE_TEST_CONTEXT: undefined, GAPSCAN_STORE: undefined };
    const options = { cwd: this.root, env, encoding: "utf8", maxBuffer: Infinity };
    const done = spawnSync(resolve(process.env.GAPSCAN), ["--root", ".", "--no-cache", ...words], options);
    assert.equal(done.status, 0, `${words.join(" ")}: ${done.stdout}${done.stderr}`);
    return done.stdout;
  }

  json(...words) {
    return JSON.parse(this.gapscan("--format", "json", ...words));
  }

  /** Writes a report outside the project, and returns its path. */
  report(...words) {
    const file = join(mkdtempSync(join(scratch, "page-")), "report.html");
    this.gapscan("report", ...words, "-o", file);
    return file;
  }
}

/** Opens a report. The test fails if the page throws, opens a dialog or loads anything. */
export async function open(context, file, hash = "", options = {}) {
  const page = await browser.newPage(options);
  const url = pathToFileURL(file).href;
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => trouble.push(dialog.message()));
  page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
  context.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(url + hash);
  await page.waitForSelector("main:not([hidden])");
  return page;
}

/** Asserts a value that the page shows once it has handled a change of address. `expected` may be a pattern. */
export async function becomes(read, expected) {
  for (let attempt = 1; ; attempt++) {
    const actual = await read();
    try {
      return expected instanceof RegExp ? assert.match(actual, expected) : assert.deepEqual(actual, expected);
    } catch (error) {
      if (attempt === 200) throw error;
    }
    await setTimeout(50);
  }
}

/** A reader, for `becomes`, of the texts of all elements that match. */
export const texts = (page, selector) => () => page.locator(selector).allInnerTexts();
export const text = (page, selector) => () => page.innerText(selector);
export const hash = (page) => () => page.evaluate(() => location.hash);

/** The numbers of the source lines that match. */
export function lineNumbers(page, selector = ".line") {
  return page.locator(selector).evaluateAll((rows) => rows.map((row) => Number(row.dataset.line)));
}

export function isInView(page, selector) {
  return page.locator(selector).evaluate((element) => {
    const { top } = element.getBoundingClientRect();
    return top >= 0 && top < innerHeight;
  });
}
