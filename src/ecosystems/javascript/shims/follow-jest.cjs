// Follows Jest's cases through the events of jest-circus, and skips those that gapscan does not want.
"use strict";

const { readFileSync } = require("node:fs");
const nodeModule = require("node:module");
const { caseName, skipper } = require("./cases.cjs");
const { TestFile } = require("./ledger.cjs");
const recorder = require("./recorder.cjs");
const { IS_MUTANT } = require("./work.cjs");

/**
 * A group or a case.
 * @typedef {{ name: string, mode?: string, concurrent?: boolean, errors?: unknown[], parent?: Entry, children?: Entry[] }} Entry
 * @typedef {(event: { name: string, test: Entry }, state: { rootDescribeBlock: Entry }) => unknown} Handler
 */

const CIRCUS = /jest-circus[\\/](build[\\/])?runner(\.js)?$/;
const MATCHERS = Symbol.for("$$jest-matchers-object");
const RETRIES = Symbol.for("RETRY_TIMES");

let isInCircus = false;

/** @param {Entry} test */
function nameOf(test) {
  const titles = [];
  for (let it = test; it.parent; it = it.parent) titles.unshift(it.name);
  return caseName(titles.join(" ").trim());
}

/**
 * @param {Entry} group
 * @returns {Entry[]}
 */
function casesOf(group) {
  return (group.children ?? []).flatMap((child) => (child.children ? casesOf(child) : [child]));
}

/**
 * @param {InstanceType<typeof TestFile>} file
 * @param {any} globals Those of its sandbox.
 * @returns {Handler}
 */
function handlerFor(file, globals) {
  // A case that is tried again may yet pass.
  const stopsAtFailure = () => IS_MUTANT && !globals[RETRIES] && !readFileSync(file.path, "utf8").includes("retryTimes");
  let hasFailed = false;
  /** @type {Set<Entry>} Some versions start all concurrent cases at once, beside the others. */
  const concurrent = new Set();
  return ({ name, test }, { rootDescribeBlock }) => {
    if (name === "run_start") {
      const cases = casesOf(rootDescribeBlock);
      const skips = skipper(file.path, cases.map(nameOf));
      for (const it of cases) {
        if (it.mode !== "todo" && skips(nameOf(it))) it.mode = "skip";
        if (it.concurrent && it.mode !== "skip") concurrent.add(it);
      }
    } else if (name === "test_start") {
      if (hasFailed && test.mode !== "todo" && !test.concurrent) test.mode = "skip";
      recorder.enter(file, test.concurrent || concurrent.size > 0 ? "" : nameOf(test));
    } else if (name === "test_done" || name === "test_skip" || name === "test_todo") {
      hasFailed ||= Boolean(test.errors?.length) && stopsAtFailure();
      concurrent.delete(test);
      recorder.enter(file, "");
    }
  };
}

/** @param {(...given: any[]) => Promise<unknown>} runFile What Jest calls to run one test file. */
function watched(runFile) {
  return async (/** @type {any[]} */ ...given) => {
    const [, , environment, , testPath] = given;
    const file = new TestFile(testPath, false);
    // A test that parses its process's arguments must not find gapscan's. In one of Jest's workers it finds none either.
    if (process.env.GAPSCAN_MODE !== "calls-beside") environment.global.process?.argv.splice(2);
    /** @type {Handler | undefined} */
    const theirs = environment.handleTestEvent?.bind(environment);
    const ours = handlerFor(file, environment.global);
    /** @type {Handler} */
    const both = (event, state) => {
      ours(event, state);
      return theirs?.(event, state);
    };
    Object.defineProperty(environment, "handleTestEvent", { value: both, configurable: true, writable: true });
    isInCircus = true;
    recorder.enter(file, "");
    recorder.allowWaiting(true);
    try {
      return await runFile(...given);
    } finally {
      isInCircus = false;
      recorder.enter(recorder.OUTSIDE, "");
      recorder.allowWaiting(false);
    }
  };
}

/**
 * Under any other framework than jest-circus, only the test file is known.
 * @param {any} globals
 */
function adopt(globals) {
  if (isInCircus || globals === globalThis || globals.__vitest_worker__) return;
  const path = globals[MATCHERS]?.state.testPath ?? "";
  if (path === recorder.running().file.path) return;
  recorder.enter(path ? new TestFile(path, false) : recorder.OUTSIDE, "");
}

function follow() {
  const load = new Proxy(Reflect.get(nodeModule, "_load"), {
    apply(original, target, given) {
      /** @type {any} */
      const loaded = Reflect.apply(original, target, given);
      if (!CIRCUS.test(given[0])) return loaded;
      return loaded.default ? { __esModule: true, default: watched(loaded.default) } : watched(loaded);
    },
  });
  Reflect.set(nodeModule, "_load", load);
}

module.exports = { adopt, follow };
