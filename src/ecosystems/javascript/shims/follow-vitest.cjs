// Follows Vitest's cases in its workers, and skips those that gapscan leaves out.
"use strict";

const vm = require("node:vm");
const { caseName, isLeftOut } = require("./cases.cjs");
const { TestFile } = require("./ledger.cjs");
const recorder = require("./recorder.cjs");

/**
 * A file, a group or a case.
 * @typedef {object} Task
 * @property {string} name
 * @property {string} mode
 * @property {boolean} [concurrent]
 * @property {Task} [suite]
 * @property {Task[]} [tasks]
 * @property {string} [filepath] Only a file has it.
 * @property {{ filepath: string }} [file]
 * @property {{ state: string }} [result]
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
 * @param {string} file
 * @param {Task} group
 */
function skipLeftOut(file, group) {
  for (const task of group.tasks ?? []) {
    if (task.tasks) {
      skipLeftOut(file, task);
    } else if (task.mode === "run" && !task.result && isLeftOut(file, nameOf(task))) {
      task.mode = "skip";
      // The main process has been told of the case already, and hears only of its result from now on.
      task.result = { state: "skip" };
    }
  }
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
  if (task?.filepath) skipLeftOut(path, task);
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

module.exports = { adopt, follow };
