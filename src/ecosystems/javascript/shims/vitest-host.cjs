// A Vitest worker that stays up, and runs the files that vitest-hosts.cjs sends it.
"use strict";

const { createRequire } = require("node:module");
const net = require("node:net");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { Channel } = require("./channel.cjs");
const { casesOf, failureOf, nameOf } = require("./follow-vitest.cjs");
const { Leftovers } = require("./leftovers.cjs");
const recorder = require("./recorder.cjs");
const { Modules } = require("./vitest-modules.cjs");

/**
 * @typedef {object} Answer
 * @property {string} [failure] The name of the first case that failed, or "" for the file.
 * @property {{ name: string, outcome: string, seconds: number }[]} cases
 * @property {boolean} isSpent The worker cannot be made ready for another file.
 */

const HOME = process.env.GAPSCAN_VITEST ?? "";
const MAX_HEAP_BYTES = 2 ** 30;
/** What a worker tells the main process for the sake of reporters. */
const REPORTS = /^(on[A-Z]|snapshotSaved|sendLog)/;
const { setTimeout } = globalThis;
const { memoryUsage } = process;

/** @param {string} file */
const importFile = (file) => import(pathToFileURL(file).href);

/** @param {import("./follow-vitest.cjs").Task} task */
function describe(task) {
  const outcome = { pass: "passed", fail: "failed" }[task.result?.state ?? ""] ?? "skipped";
  return { name: nameOf(task), outcome, seconds: (task.result?.duration ?? 0) / 1000 };
}

/**
 * @param {any} runner
 * @param {any} vi
 */
async function serve(runner, vi) {
  const { startTests } = await importFile(createRequire(path.join(HOME, "package.json")).resolve("@vitest/runner"));
  const state = Reflect.get(globalThis, "__vitest_worker__");
  const leftovers = new Leftovers();
  const modules = new Modules(runner, state, leftovers);
  /** @type {Set<string>} The files that do not get along with the modules of others. */
  const loners = new Set();
  let unhandledErrors = 0;
  let isUsed = false;
  const { rpc } = state;
  state.rpc = new Proxy(rpc, {
    get(_, name) {
      if (name === "onUnhandledError") return async () => void unhandledErrors++;
      return REPORTS.test(String(name)) ? async () => {} : modules.remembering(name, rpc[name]);
    },
  });

  /**
   * @param {string} file
   * @param {boolean} renews
   * @returns {Promise<Answer>}
   */
  async function runOnce(file, renews) {
    if (renews && isUsed) {
      modules.renew();
      leftovers.remove();
    }
    isUsed = true;
    unhandledErrors = 0;
    modules.prepareFor(file);
    state.filepath = file;
    const [task] = await startTests([{ ...state.ctx.files[0], filepath: file }], runner);
    vi.useRealTimers();
    // A rejection that nothing handles is known only after a turn of the event loop.
    await new Promise((resolve) => setTimeout(resolve));
    for (const undo of ["resetConfig", "restoreAllMocks", "unstubAllGlobals", "unstubAllEnvs"]) vi[undo]();
    recorder.enter(recorder.OUTSIDE, "");
    const failure = failureOf(task) ?? (unhandledErrors > 0 ? "" : undefined);
    const isSpent = leftovers.areLasting || memoryUsage().heapUsed > MAX_HEAP_BYTES;
    return { failure, cases: casesOf(task).map(describe), isSpent };
  }

  /**
   * Files share the project's modules, unless that shows: then the file runs again with its own.
   * @param {{ file: string, changed: string[], renews: boolean }} request
   */
  async function run({ file, changed, renews }) {
    modules.drop(changed);
    const shares = isUsed && !renews && !modules.areTied && !loners.has(file);
    const first = await runOnce(file, !shares);
    if (!shares || (first.failure === undefined && !modules.areTied)) return first;
    const second = await runOnce(file, true);
    if (second.failure === undefined || modules.areTied) loners.add(file);
    return second;
  }

  const channel = new Channel(net.connect(JSON.parse(process.env.GAPSCAN_HOSTS ?? "")));
  for (let request; (request = await channel.receive()); ) channel.send(await run(request));
}

async function runnerClass() {
  const { TestRunner, vi } = await importFile(path.join(HOME, "dist", "index.js"));
  const Runner = TestRunner ?? (await importFile(path.join(HOME, "dist", "runners.js"))).VitestTestRunner;
  let isServing = false;
  return class extends Runner {
    async onBeforeCollect() {
      if (isServing) return;
      isServing = true;
      await serve(this, vi);
      // Vitest would now run the file for which it started the worker.
      throw new Error("gapscan is done with this worker");
    }
  };
}

module.exports = { runnerClass };
