// Follows the cases of `node --test` in the process of one test file, and skips those that gapscan does not want.
// The file's own code may go on while a case runs, so each callback is traced to the case or hook that started it.
"use strict";

const { createHook, executionAsyncResource } = require("node:async_hooks");
const { appendFileSync } = require("node:fs");
const { caseName, namesIn } = require("./cases.cjs");
const { TestFile } = require("./ledger.cjs");
const recorder = require("./recorder.cjs");
const { CASES_RUN, emit } = require("./work.cjs");

/**
 * Node's own object for the root, a suite, a case or a hook. It has no public interface for them, so if they change
 * their shape, no case is told apart or skipped.
 * @typedef {object} Test
 * @property {string} name
 * @property {Test | null} parent
 * @property {string} [hookType]
 * @property {boolean} [skipped]
 * @property {boolean} [isTodo]
 * @property {boolean} [passed]
 * @property {() => number} [duration] In milliseconds.
 * @property {Function} fn
 * @property {() => void} skip
 */

// A test may take this away.
const { stringify } = JSON;
const ORIGIN = Symbol("gapscan.origin");
/** The user's own command cannot be given gapscan's reporter. */
const LACKS_REPORTER = process.env.GAPSCAN_MODE === "calls-beside";
/** Whether the "listed" cases or "all" are wanted, if serve-node.cjs has started this process. */
const WANTED = process.env.GAPSCAN_NODE_CASES;

/** @type {Test[]} The cases that have begun and not ended. */
const running = [];
/** @type {(Test | undefined)[]} What started each of the callbacks that are on the stack. */
const origins = [];

/**
 * @param {Test} inner
 * @param {Test} outer
 * @returns {boolean}
 */
function isWithin(inner, outer) {
  return inner === outer || (Boolean(inner.parent) && isWithin(/** @type {Test} */ (inner.parent), outer));
}

/** The case that the running code belongs to, unless that cannot be told. */
function runningCase() {
  const [origin, last] = [origins.at(-1), running.at(-1)];
  if (!origin || !last || !running.every((it) => isWithin(last, it))) return undefined;
  if (origin.hookType === "beforeEach" || origin.hookType === "afterEach") return last;
  return running.includes(origin) ? origin : undefined;
}

/**
 * @param {string} file
 * @param {Test} test
 */
function report(file, test) {
  const outcome = test.skipped || test.isTodo ? "skipped" : test.passed ? "passed" : "failed";
  emit("case", { file, name: caseName(test.name), outcome, seconds: (test.duration?.() ?? 0) / 1000 });
}

/** @param {string} path */
function follow(path) {
  const file = new TestFile(path, false);
  /** @type {WeakMap<Test, string>} */
  const names = new WeakMap();
  /** @type {WeakMap<Test, string[]>} The names of each case's subtests, however deep. */
  const subtests = new WeakMap();
  const leftOut = namesIn("cases_left_out", path);
  const wanted = WANTED === "listed" ? namesIn("cases", path) : new Set();
  let hasFailed = false;

  /**
   * @param {Test} test
   * @returns {boolean}
   */
  function isSubtest(test) {
    return Boolean(test.parent && (names.has(test.parent) || isSubtest(test.parent)));
  }

  /**
   * A subtest cannot run without its parent, which fails with it and is named in its place.
   * @param {Test} test
   */
  function tellServer(test) {
    const isFailure = !test.passed && !test.skipped && !test.isTodo && !isSubtest(test);
    hasFailed ||= isFailure;
    appendFileSync(CASES_RUN, stringify({ name: caseName(test.name), hasFailed: isFailure }) + "\n");
  }

  function update() {
    const test = runningCase();
    recorder.enter(file, (test && names.get(test)) ?? "");
  }

  /** @param {Test} test */
  function begin(test) {
    const name = caseName(test.name);
    names.set(test, name);
    subtests.set(test, []);
    for (let outer = test.parent; outer; outer = outer.parent) subtests.get(outer)?.push(name);
    running.push(test);
    if (hasFailed || leftOut.has(name) || (wanted.size > 0 && !wanted.has(name) && !isSubtest(test))) {
      test.fn = () => {};
      test.skip();
    }
  }

  /**
   * A subtest relies on what its parent ran. The parent fails with it, and must run for it to run.
   * @param {Test} test
   */
  function end(test) {
    running.splice(running.indexOf(test), 1);
    const account = file.account(names.get(test) ?? "");
    const inner = (subtests.get(test) ?? []).map((name) => file.account(name));
    const own = [...account.calls];
    for (const subtest of inner) account.addAll(subtest.calls);
    for (const subtest of inner) subtest.addAll(own);
  }

  /** @param {any} prototype That of cases. Suites run in a way of their own, and hooks have no parent. */
  function watchCases(prototype) {
    const { run, postRun } = prototype;
    if (!run || !postRun || !prototype.skip) return;
    prototype.run = function (/** @type {unknown[]} */ ...given) {
      if (this.parent) begin(this);
      update();
      return run.apply(this, given);
    };
    prototype.postRun = function (/** @type {unknown[]} */ ...given) {
      const isCase = running.includes(this);
      if (isCase) end(this);
      update();
      const result = postRun.apply(this, given);
      if (isCase && LACKS_REPORTER) report(path, this);
      if (isCase && WANTED) tellServer(this);
      return result;
    };
  }

  let isWatching = false;
  createHook({
    init(_id, type, _trigger, /** @type {any} */ resource) {
      const origin = type === "Test" ? resource : origins.at(-1);
      if (origin) Object.defineProperty(resource, ORIGIN, { value: origin, configurable: true });
      if (type === "Test" && !isWatching) {
        isWatching = true;
        watchCases(Object.getPrototypeOf(resource));
      }
    },
    before() {
      origins.push(/** @type {any} */ (executionAsyncResource())[ORIGIN]);
      update();
    },
    after() {
      origins.pop();
      update();
    },
  }).enable();
  update();
  recorder.allowWaiting(true);
}

module.exports = { follow };
