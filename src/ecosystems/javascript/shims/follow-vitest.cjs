// Follows Vitest's cases in its workers, and skips those that gapscan does not want.
"use strict";

const vm = require("node:vm");
const { caseName, skipper } = require("./cases.cjs");
const { TestFile } = require("./ledger.cjs");
const recorder = require("./recorder.cjs");
const { IS_MUTANT } = require("./work.cjs");

/**
 * A file, a group or a case.
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {boolean} [concurrent]
 * @property {Task} [suite]
 * @property {Task[]} [tasks]
 * @property {string} [filepath] Only a file has it.
 * @property {Task} [file]
 * @property {{ state: string, duration?: number }} [result]
 * @typedef {{ current?: Task, filepath?: string, config?: { isolate?: boolean } }} WorkerState
 */

/** Such a fixture is set up within the first case that uses it, and Vitest does not tell when. */
const LASTING_FIXTURE = /\bscope["']?\s*:\s*["'`](file|worker)["'`]/;

/** @type {WeakSet<WorkerState>} */
const followed = new WeakSet();
let hasLastingFixtures = false;

/**
 * The case and the groups around it, the outermost first.
 * @param {Task} task
 */
function pathOf(task) {
  const tasks = [];
  for (let /** @type {Task | undefined} */ it = task; it && !it.filepath; it = it.suite) tasks.unshift(it);
  return tasks;
}

/** @param {Task} task */
function nameOf(task) {
  return caseName(pathOf(task).reduce((prefix, it) => `${prefix} ${it.name}`.trim(), ""));
}

/**
 * @param {Task} group
 * @returns {Task[]}
 */
function casesOf(group) {
  return (group.tasks ?? []).flatMap((task) => (task.tasks ? casesOf(task) : [task]));
}

/**
 * The name of the first case that has failed, or "" if the file has failed outside its cases.
 * @param {Task} file
 */
function failureOf(file) {
  const failed = casesOf(file).find((it) => it.result?.state === "fail");
  if (failed) return nameOf(failed);
  return file.result?.state === "fail" ? "" : undefined;
}

/**
 * Skips some of the cases that have not begun, and the hooks of the groups that have none left.
 * @param {Task} group
 * @param {(task: Task) => boolean} skips
 */
function skip(group, skips) {
  let hasSkipped = false;
  for (const task of group.tasks ?? []) {
    const isUnwanted = task.tasks ? skip(task, skips) && IS_MUTANT && task.tasks.every((it) => it.mode !== "run") : skips(task);
    if (!isUnwanted || task.mode !== "run" || task.result) continue;
    task.mode = "skip";
    // The main process has been told of the case already, and hears only of its result from now on.
    task.result = { state: "skip" };
    hasSkipped = true;
  }
  return hasSkipped;
}

/**
 * @param {WorkerState} state
 * @param {Task | undefined} task
 */
function enter(state, task) {
  const path = task?.filepath ?? task?.file?.filepath ?? state.filepath ?? "";
  let { file } = recorder.running();
  // Without isolation, a module that one test file loaded serves the next ones too.
  if (file.path !== path) file = new TestFile(path, !path || state.config?.isolate === false);
  const isToldApart = task && !task.tasks && !hasLastingFixtures && !pathOf(task).some((it) => it.concurrent);
  recorder.enter(file, isToldApart ? nameOf(task) : "");
  // Between two files, and after the last, the worker may be ended.
  recorder.allowWaiting(task !== undefined);
  if (task?.filepath && task.tasks?.length && !task.result) {
    const skips = skipper(path, casesOf(task).map(nameOf));
    skip(task, (it) => skips(nameOf(it)));
  }
}

/**
 * Vitest sets `current` to each file, group and case before it runs, and to its group afterwards.
 * @param {any} globals
 */
function adopt(globals) {
  /** @type {WorkerState | undefined} */
  const state = globals.__vitest_worker__;
  if (!state || followed.has(state)) return;
  followed.add(state);
  let { current } = state;
  Object.defineProperty(state, "current", {
    configurable: true,
    enumerable: true,
    get: () => current,
    set(/** @type {Task | undefined} */ task) {
      // A case that skips itself stays current while its group's last hooks run.
      const { file, name } = recorder.running();
      if (current?.mode === "skip") file.account("").addAll(file.account(name).calls);
      if (IS_MUTANT && current?.file && current.result?.state === "fail") skip(current.file, () => true);
      current = task;
      enter(state, task);
    },
  });
  enter(state, current);
}

/** Vitest hands every test file to `vm`, and has made its worker's state by then. */
function follow() {
  for (const name of ["runInThisContext", "runInContext"]) {
    const watched = new Proxy(Reflect.get(vm, name), {
      apply(original, target, given) {
        const globals = name === "runInContext" ? given[1] : globalThis;
        if (globals?.__vitest_worker__) {
          hasLastingFixtures ||= LASTING_FIXTURE.test(given[0]);
          adopt(globals);
        }
        return Reflect.apply(original, target, given);
      },
    });
    Reflect.set(vm, name, watched);
  }
}

module.exports = { adopt, casesOf, failureOf, follow, nameOf };
