// Preloaded into every Node.js process of a test run. Runners get gapscan's copy of a source in place of the file:
// one with probes, or a mutant. See src/execution/events.rs for what is reported.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const nodeModule = require("node:module");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { callers, emit, isProjectFile, isProjectFrame, swapOf } = require("./work.cjs");

/**
 * Only what loads code to run it may see a copy: a build or a formatter would write it into the project.
 * @param {unknown} file
 * @returns {string | undefined}
 */
function swapForLoader(file) {
  const swap = swapOf(file);
  if (!swap) return undefined;
  const [caller = ""] = callers(6);
  const isLoader = /loadAndTransform|node:internal\/modules|node_modules.(jest-runtime|@jest.transform|tsx|pirates)\W/;
  return isLoader.test(caller) ? swap : undefined;
}

/**
 * @param {any} owner
 * @param {string} name
 */
function redirect(owner, name) {
  const original = owner[name];
  owner[name] = (/** @type {unknown} */ file, /** @type {unknown[]} */ ...rest) => {
    noteRead(file);
    return original(swapForLoader(file) ?? file, ...rest);
  };
}

/**
 * Notes the data that the project's own code reads. What loaders read is known from imports.
 * @param {unknown} file
 */
function noteRead(file) {
  const name = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
  if (typeof name !== "string" || /\.[cm]?[jt]sx?$/i.test(name) || process.env.GAPSCAN_MODE === "mutant") return;
  const whole = path.resolve(name);
  if (!isProjectFile(whole) || !callers(6).some(isProjectFrame)) return;
  const test = /** @type {any} */ (globalThis).__vitest_worker__?.filepath ?? nodeTest ?? current;
  emit("read", { file: whole, test: test ?? "" });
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
/** @type {unknown} The globals of the Jest test file that is running. Looking into them is slow, and they serve no other. */
let sandbox;
const realms = new WeakSet();
/** @type {Set<string | undefined>} */
const escaped = new Set();

/**
 * What a probe calls; a mutant's canary has a negative number. Jest's sandbox has globals of its own, so the probe passes them.
 * @param {number} probe
 * @param {any} globals
 */
function hit(probe, globals) {
  if (globals === sandbox && seen.has(probe)) return;
  if (probe < 0) return emit("loaded", { canary: -1 - probe });
  if (!realms.has(globals)) watchTexts(globals);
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

/**
 * A function's text may be run in a browser or a `vm`, where its probes do nothing. So taking the text is reported.
 * @param {any} globals
 */
function watchTexts(globals) {
  realms.add(globals);
  const { prototype } = globals.Function;
  const toString = new Proxy(prototype.toString, {
    apply(original, target, given) {
      const text = String(Reflect.apply(original, target, given));
      for (const [, probe] of text.includes("gapscan") ? text.matchAll(/gapscan[^;]*?(\d+),\s*globalThis\)/g) : []) {
        if (!escaped.has(probe)) emit("escaped", { probe: Number(probe) });
        escaped.add(probe);
      }
      return text;
    },
  });
  Reflect.set(prototype, "toString", toString);
}

Object.assign(process, { gapscan: hit });
require("./children.cjs").follow();
require("./runners.cjs").watch(ownTest);
redirect(fs, "readFileSync");
redirect(fs.promises, "readFile");
nodeModule.syncBuiltinESMExports();
// Node's own loader of ES modules needs a hook, which costs a thread. Vitest and Jest do not use that loader.
if (require("node:worker_threads").isMainThread && !/node_modules.(\.bin.)?(vitest|jest|tinypool)|serve\.cjs$/.test(process.argv[1] ?? "")) {
  nodeModule.register?.(pathToFileURL(path.join(__dirname, "hooks.mjs")));
}
