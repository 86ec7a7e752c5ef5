// Sets a process up for `gapscan mutate`: reports the probes of the baseline, and each mutant's canary.
"use strict";

const { watchTexts } = require("./texts.cjs");
const { emit } = require("./work.cjs");

const JEST = Symbol.for("$$jest-matchers-object");
/** @type {Set<number>} */
const seen = new Set();
/** @type {Set<string | undefined>} */
const escaped = new Set();
/** @type {string | undefined} */
let current;
/** @type {unknown} The globals of the Jest test file that is running. Looking into them is slow, and they serve no other. */
let sandbox;

/** @param {string} text */
function noteTextTaken(text) {
  for (const [, probe] of text.includes("gapscan") ? text.matchAll(/gapscan[^;]*?(\d+),\s*globalThis\)/g) : []) {
    if (!escaped.has(probe)) emit("escaped", { probe: Number(probe) });
    escaped.add(probe);
  }
}

/** @param {string | undefined} nodeTest The test file of `node --test` that is this process, or that started it. */
function start(nodeTest) {
  /**
   * What a probe calls; a mutant's canary has a negative number. Jest's sandbox has globals of its own, so the probe passes them.
   * @param {number} probe
   * @param {any} globals
   */
  function hit(probe, globals) {
    if (globals === sandbox && seen.has(probe)) return;
    if (probe < 0) return emit("loaded", { canary: -1 - probe });
    watchTexts(globals, noteTextTaken);
    const vitest = globals.__vitest_worker__;
    const test = vitest?.filepath ?? globals[JEST]?.state.testPath ?? nodeTest;
    if (test !== current) seen.clear();
    current = test;
    sandbox = globals[JEST]?.state.testPath && !vitest ? globals : undefined;
    if (seen.has(probe)) return;
    seen.add(probe);
    // Without isolation, a module that one test file loaded serves the next ones too.
    emit("probe", { probe, test: test ?? "", shared: !test || vitest?.config?.isolate === false });
  }
  Object.assign(process, { gapscan: hit });
  return { runningTest: () => /** @type {any} */ (globalThis).__vitest_worker__?.filepath ?? nodeTest ?? current ?? "" };
}

module.exports = { start };
