// Preloaded into every Node.js process of a test run. Runners get gapscan's copy of a source in place of the file:
// one with probes, or a mutant. See src/execution/events.rs for what is reported.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const nodeModule = require("node:module");
const { pathToFileURL } = require("node:url");
const { callers, swapOf } = require("./work.cjs");

/**
 * Only what loads code to run it may see a copy: a build or a formatter would write it into the project.
 * @param {unknown} file
 * @returns {string | undefined}
 */
function swapForLoader(file) {
  const swap = swapOf(file);
  if (!swap) return undefined;
  const [caller = ""] = callers(7);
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
const isMeasuring = process.env.GAPSCAN_MODE?.startsWith("calls");
const { runningTest } = isMeasuring
  ? require("./measure.cjs").start(ownTest)
  : require("./probes.cjs").start(process.env.GAPSCAN_NODE_TEST);

require("./children.cjs").follow();
require("./runners.cjs").watch(ownTest);
redirect(fs, "readFileSync");
redirect(fs.promises, "readFile");
if (process.env.GAPSCAN_MODE !== "mutant") require("./reads.cjs").watch(runningTest);
nodeModule.syncBuiltinESMExports();
// Node's own loader of ES modules needs a hook, which costs a thread. Vitest and Jest do not use that loader.
if (require("node:worker_threads").isMainThread && !/node_modules.(\.bin.)?(vitest|jest|tinypool)|serve\.cjs$/.test(process.argv[1] ?? "")) {
  nodeModule.register?.(pathToFileURL(path.join(__dirname, "hooks.mjs")));
}
