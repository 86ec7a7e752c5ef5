// Keeps Vitest or Jest loaded between mutants. Each line on stdin asks for a run of the listed files, and gets its
// exit status as a line on stdout; the first line says "ready". Arguments: `collected` or `fresh`, the runner's folder,
// and the flags for it. With `collected`, Vitest runs all files of a request in one process.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");
const { emit, listed } = require("./work.cjs");

const [mode, home = "", ...flags] = process.argv.slice(2);
const fromRunner = createRequire(path.join(fs.realpathSync(home), "package.json"));
const targets = listed("targets").map((file) => path.join(process.env.GAPSCAN_ROOT ?? "", file));
const reply = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
// The mutant cannot be run this way, and needs a process of its own.
const UNFIT = 77;

/** @typedef {{ forget(): void, firstFailure(files: string[]): Promise<string | undefined> }} Runner */

/** @returns {Promise<Runner>} */
async function vitest() {
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const { createVitest, parseCLI } = await import(pathToFileURL(path.join(fs.realpathSync(home), "dist", "node.js")).href);
  /** @typedef {{ moduleId: string, state(): string }} TestModule */
  /** @param {TestModule[]} files */
  const asGiven = async (files) => files;
  const sequencer = class {
    sort = asGiven;
    shard = asGiven;
  };
  const inOneProcess =
    parseInt(fromRunner("./package.json").version) < 4
      ? { poolOptions: { forks: { singleFork: true }, threads: { singleThread: true } } }
      : { isolate: false };
  const quiet = { watch: false, cache: false, coverage: { enabled: false }, reporters: [{}] };
  const given = flags.length > 0 ? parseCLI(["vitest", "run", ...flags]).options : {};
  const options = { ...given, ...quiet, fileParallelism: false, sequence: { sequencer } };
  const vitest = await createVitest("test", { ...options, ...(mode === "collected" && inOneProcess) });
  await (vitest.standalone ?? vitest.init).call(vitest);
  /** @type {TestModule[]} */
  const specifications = await vitest.globTestSpecifications();
  return {
    forget: () => targets.forEach((file) => vitest.invalidateFile(file.replaceAll(path.sep, "/"))),
    async firstFailure(files) {
      const own = files.flatMap((file) => specifications.filter((it) => path.normalize(it.moduleId) === file));
      if (own.length === 0) throw new Error("Vitest does not collect these files");
      vitest.state.filesMap.clear();
      /** @type {{ testModules: TestModule[], unhandledErrors: unknown[] }} */
      const { testModules, unhandledErrors } = await vitest.runTestSpecifications(own);
      return testModules.find((it) => it.state() === "failed")?.moduleId ?? (unhandledErrors.length > 0 ? "" : undefined);
    },
  };
}

/** @returns {Promise<Runner>} */
async function jest() {
  process.env.NODE_ENV ??= "test";
  // Jest keeps a transformed file for as long as its time stays the same.
  let version = 0;
  const { statSync } = fs;
  Object.assign(fs, {
    statSync(/** @type {string} */ file, /** @type {any} */ options) {
      const stats = statSync(file, options);
      if (stats && targets.includes(file)) stats.mtime = new Date(stats.mtime.getTime() + version);
      return stats;
    },
  });
  const { buildArgv, runCLI } = fromRunner("./");
  const given = flags.length > 0 ? await buildArgv(flags) : {};
  const options = { ...given, runInBand: true, runTestsByPath: true, ci: true, coverage: false, passWithNoTests: true };
  return {
    forget: () => void version++,
    async firstFailure([file]) {
      return (await runCLI({ ...options, _: [file] }, [process.cwd()])).results.success ? undefined : file;
    },
  };
}

/**
 * Stops at the first failure by running a few files at a time. Vitest's own `bail` waits seconds for its workers.
 * @param {Runner} runner
 */
async function run(runner) {
  runner.forget();
  const files = listed("files").map((file) => path.resolve(file));
  for (let size = 1; files.length > 0; size *= mode === "collected" ? 8 : 1) {
    const file = await runner.firstFailure(files.splice(0, size));
    if (file === undefined) continue;
    emit("case", { file, name: "", outcome: "failed", seconds: 0 });
    return 1;
  }
  return 0;
}

async function main() {
  const runner = await (path.basename(home) === "vitest" ? vitest() : jest());
  reply("ready\n");
  const requests = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  while (!(await requests.next()).done) reply(`${await run(runner).catch(() => UNFIT)}\n`);
  process.exit(0);
}

void main();
