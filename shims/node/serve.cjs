// Keeps Vitest or Jest loaded between mutants. Each line on stdin asks for a run of the listed files, and gets its
// exit status as a line on stdout; the first line says "ready". Arguments: the runner's folder, and perhaps its config.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { createRequire } = require("node:module");
const { pathToFileURL } = require("node:url");
const { emit, listed } = require("./work.cjs");

const [home = "", config] = process.argv.slice(2);
const fromRunner = createRequire(path.join(fs.realpathSync(home), "package.json"));
const targets = listed("targets").map((file) => path.join(process.env.GAPSCAN_ROOT ?? "", file));
const reply = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
// The mutant cannot be run this way, and needs a process of its own.
const UNFIT = 77;

/** @typedef {{ forget(): void, passes(file: string): Promise<boolean> }} Runner */

/** @returns {Promise<Runner>} */
async function vitest() {
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test" });
  const { createVitest } = await import(pathToFileURL(path.join(fs.realpathSync(home), "dist", "node.js")).href);
  const options = { watch: false, cache: false, coverage: { enabled: false }, reporters: [{}], fileParallelism: false };
  const vitest = await createVitest("test", { ...options, ...(config && { config }) });
  await (vitest.standalone ?? vitest.init).call(vitest);
  /** @type {{ moduleId: string }[]} */
  const specifications = await vitest.globTestSpecifications();
  return {
    forget: () => targets.forEach((file) => vitest.invalidateFile(file.replaceAll(path.sep, "/"))),
    async passes(file) {
      const own = specifications.filter((it) => path.normalize(it.moduleId) === file);
      if (own.length === 0) return true;
      const { testModules, unhandledErrors } = await vitest.runTestSpecifications(own);
      /** @param {{ moduleId: string, ok(): boolean }} it */
      const hasFailed = (it) => path.normalize(it.moduleId) === file && !it.ok();
      return unhandledErrors.length === 0 && !testModules.some(hasFailed);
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
  const { runCLI } = fromRunner("./");
  const options = { runInBand: true, runTestsByPath: true, ci: true, coverage: false, passWithNoTests: true, config };
  return {
    forget: () => void version++,
    passes: async (file) => (await runCLI({ ...options, _: [file] }, [process.cwd()])).results.success,
  };
}

/** @param {Runner} runner */
async function run(runner) {
  runner.forget();
  for (const file of listed("files").map((file) => path.resolve(file))) {
    if (!(await runner.passes(file))) {
      emit("case", { file, name: "", outcome: "failed", seconds: 0 });
      return 1;
    }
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
