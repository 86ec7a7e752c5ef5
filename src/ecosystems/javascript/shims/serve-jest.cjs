// Runs test files with a Jest that stays loaded. Each still gets a sandbox and modules of its own.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { createRequire } = require("node:module");
const { caseName } = require("./cases.cjs");

/** @typedef {{ success: boolean, numTotalTestSuites: number, testResults: { testResults: { status: string, fullName: string }[] }[] }} Results */

/** Jest keeps a transformed file for as long as its time stays the same. Returns what makes files seem changed. */
function fakeTimes() {
  /** @type {Map<string, number>} */
  const versions = new Map();
  const { statSync } = fs;
  Object.assign(fs, {
    statSync(/** @type {string} */ file, /** @type {any} */ options) {
      const [stats, version] = [statSync(file, options), versions.get(file)];
      if (stats && version) stats.mtime = new Date(stats.mtime.getTime() + version);
      return stats;
    },
  });
  return (/** @type {string[]} */ changed) => changed.forEach((file) => versions.set(file, (versions.get(file) ?? 0) + 1));
}

/**
 * Reads the config and searches the project once, where Jest's own entry would for each run.
 * @param {NodeJS.Require} fromJest
 * @param {object} options
 * @returns {Promise<((file: string) => Promise<Results>) | undefined>} Nothing if each run needs a global set-up.
 */
async function prepare(fromJest, options) {
  const fromCore = createRequire(fromJest.resolve("@jest/core"));
  const { SearchSource, createTestScheduler } = fromJest("@jest/core");
  const { TestWatcher } = fromCore("jest-watcher");
  const { globalConfig, configs } = await fromCore("jest-config").readConfigs(options, [process.cwd()]);
  if ([globalConfig, ...configs].some((it) => it.globalSetup || it.globalTeardown)) return undefined;
  /** @type {{ findTestsByPaths(files: string[]): { tests: unknown[] } }[]} */
  const sources = [];
  for (const config of configs) {
    fs.mkdirSync(config.cacheDirectory, { recursive: true });
    const context = await fromCore("jest-runtime").default.createContext(config, { maxWorkers: 1, watchman: false });
    sources.push(new SearchSource(context));
  }
  return async (file) => {
    const scheduler = await createTestScheduler({ ...globalConfig, reporters: [] }, {}, {});
    const tests = sources.flatMap((source) => source.findTestsByPaths([file]).tests);
    return scheduler.scheduleTests(tests, new TestWatcher({ isWatchMode: false }));
  };
}

/**
 * @param {boolean} _isWarm
 * @param {string} home
 * @param {string[]} flags
 * @returns {Promise<import("./serve.cjs").Runner>}
 */
async function start(_isWarm, home, flags) {
  process.env.NODE_ENV ??= "test";
  const begin = fakeTimes();
  const fromJest = createRequire(path.join(fs.realpathSync(home), "package.json"));
  const { buildArgv, runCLI } = fromJest("./");
  const given = flags.length > 0 ? await buildArgv(flags) : {};
  const options = { ...given, runInBand: true, runTestsByPath: true, ci: true, coverage: false, passWithNoTests: true };
  const runPrepared = await prepare(fromJest, options);
  return {
    begin,
    async run(file) {
      /** @type {Results} */
      const results = runPrepared ? await runPrepared(file) : (await runCLI({ ...options, _: [file] }, [process.cwd()])).results;
      if (results.numTotalTestSuites === 0) throw new Error(`Jest does not collect ${file}`);
      if (results.success) return undefined;
      const failed = results.testResults.flatMap((it) => it.testResults).find((it) => it.status === "failed");
      return { file, name: failed ? caseName(failed.fullName.trim()) : "" };
    },
  };
}

module.exports = { start };
