// Preloaded into every Node.js process of a test run. Runners get gapscan's copy of a source in place of the file:
// one with probes, or a mutant. See src/runner/events.rs for what is reported.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const nodeModule = require("node:module");
const { pathToFileURL } = require("node:url");
const { emit, swapOf } = require("./work.cjs");

/**
 * Only what loads code to run it may see a copy: a build or a formatter would write it into the project.
 * @param {unknown} file
 * @returns {string | undefined}
 */
function swapForLoader(file) {
  const swap = swapOf(file);
  if (!swap) return undefined;
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: 5, prepareStackTrace: undefined });
  const callers = new Error().stack ?? "";
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  const caller = callers.split("\n").slice(1).find((line) => !line.includes(__dirname)) ?? "";
  const isLoader = /loadAndTransform|node:internal\/modules|node_modules.(jest-runtime|@jest.transform|tsx|pirates)\W/;
  return isLoader.test(caller) ? swap : undefined;
}

/**
 * @param {any} owner
 * @param {string} name
 */
function redirect(owner, name) {
  const original = owner[name];
  owner[name] = (/** @type {unknown} */ file, /** @type {unknown[]} */ ...rest) =>
    original(swapForLoader(file) ?? file, ...rest);
}

const ownTest = process.env.NODE_TEST_CONTEXT && !process.env.GAPSCAN_NODE_TEST ? process.argv[1] : undefined;
// What this test file starts inherits NODE_TEST_CONTEXT, and is no test file.
if (ownTest) process.env.GAPSCAN_NODE_TEST = ownTest;
const nodeTest = process.env.GAPSCAN_NODE_TEST;
const JEST = Symbol.for("$$jest-matchers-object");
/** @type {Set<number>} */
const seen = new Set();
/** @type {string | undefined} */
let current;

/**
 * What a probe calls. Jest's sandbox has globals of its own, so the probe passes them.
 * @param {number} probe
 * @param {any} globals
 */
function hit(probe, globals) {
  if (probe < 0) return emit("loaded", { canary: probe });
  const vitest = globals.__vitest_worker__;
  const test = vitest?.filepath ?? globals[JEST]?.state.testPath ?? nodeTest;
  if (test !== current) seen.clear();
  current = test;
  if (seen.has(probe)) return;
  seen.add(probe);
  // Without isolation, a module that one test file loaded serves the next ones too.
  emit("probe", { probe, test: test ?? "", shared: !test || vitest?.config?.isolate === false });
}

Object.assign(process, { gapscan: hit });
redirect(fs, "readFileSync");
redirect(fs.promises, "readFile");
nodeModule.syncBuiltinESMExports();
// Node's own loader of ES modules needs a hook, which costs a thread. Vitest and Jest do not use that loader.
if (require("node:worker_threads").isMainThread && !/node_modules.(\.bin.)?(vitest|jest|tinypool)|serve\.cjs$/.test(process.argv[1] ?? "")) {
  nodeModule.register?.(pathToFileURL(path.join(__dirname, "hooks.mjs")));
}
