// Preloaded into every Node.js process of a test run. Runners get gapscan's copy of a source in place of the file:
// one with probes, or a mutant. See src/execution/events.rs for what is reported.
"use strict";

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const nodeModule = require("node:module");
const { pathToFileURL } = require("node:url");
const recorder = require("./recorder.cjs");
const { IS_BASELINE, IS_MUTANT, USERS_TMPDIR, callers, swapOf } = require("./work.cjs");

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
  // ts-jest has TypeScript read what a file imports, and Jest then runs that text.
  const isForJest = /node_modules.(typescript|ts-jest)\W/.test(caller) && callers(12).some((it) => /node_modules.ts-jest\W/.test(it));
  return isLoader.test(caller) || isForJest ? swap : undefined;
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

/**
 * What a source's counter calls when measuring.
 * @param {number} fileNumber
 * @param {string} table
 * @param {unknown} globals
 */
function gapscanWatch(fileNumber, table, globals) {
  adopt(globals, recorder.noteTextTaken);
  return recorder.sourceOf(fileNumber, table);
}

/** Jest keeps transformed files in the temporary folder, and would find none in that of a run. */
function keepJestsCache() {
  const { tmpdir } = os;
  os.tmpdir = () => (/node_modules.jest-config\W/.test(callers(2)[0] ?? "") ? USERS_TMPDIR : tmpdir());
}

const ownTest = process.env.NODE_TEST_CONTEXT && !process.env.GAPSCAN_NODE_TEST ? process.argv[1] : undefined;
// What this test file starts inherits NODE_TEST_CONTEXT, and is no test file.
if (ownTest) process.env.GAPSCAN_NODE_TEST = ownTest;
const adopt = require("./follow.cjs").start(ownTest);
require("./probes.cjs").start(adopt);
Object.assign(process, { gapscanWatch });

if (IS_BASELINE) require("./outside.cjs").watch();
require("./children.cjs").follow();
require("./runners.cjs").watch(ownTest);
redirect(fs, "readFileSync");
redirect(fs.promises, "readFile");
if (!IS_MUTANT) require("./reads.cjs").watch(() => recorder.running().file.path);
if (IS_BASELINE || IS_MUTANT) keepJestsCache();
nodeModule.syncBuiltinESMExports();
// Node's own loader of ES modules needs a hook, which costs a thread. Vitest and Jest do not use that loader.
if (require("node:worker_threads").isMainThread && !/node_modules.(\.bin.)?(vitest|jest|tinypool)|gapscan.(serve|vitest-baseline)\.cjs$/.test(process.argv[1] ?? "")) {
  nodeModule.register?.(pathToFileURL(path.join(__dirname, "hooks.mjs")));
}
