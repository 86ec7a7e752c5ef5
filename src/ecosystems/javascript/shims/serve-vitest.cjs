// Runs test files with a Vitest that stays loaded: in workers that stay up too, or with Vitest's own isolation.
"use strict";

const path = require("node:path");
const { failureOf } = require("./follow-vitest.cjs");
const { Hosts, load, needsIsolation } = require("./vitest-hosts.cjs");

/**
 * @param {boolean} isWarm
 * @param {string} home
 * @param {string[]} flags
 * @returns {Promise<import("./serve.cjs").Runner>}
 */
async function start(isWarm, home, flags) {
  const { vitest, specificationsOf } = await load(home, flags, isWarm ? {} : { fileParallelism: false });
  const hosts = isWarm ? new Hosts(vitest) : undefined;

  /**
   * @param {import("./vitest-hosts.cjs").Specification} specification
   * @returns {Promise<string | undefined>} The name of the case that failed, or "" for the file.
   */
  async function firstFailure(specification) {
    if (hosts) return (await hosts.run(specification, needsIsolation(specification.moduleId) ? "process" : "nothing")).failure;
    vitest.state.filesMap.clear();
    const { testModules, unhandledErrors } = await vitest.runTestSpecifications([specification]);
    return (testModules[0] && failureOf(testModules[0].task)) ?? (unhandledErrors.length > 0 ? "" : undefined);
  }

  return {
    begin(changed) {
      const ids = changed.map((file) => file.replaceAll(path.sep, "/"));
      for (const id of ids) vitest.invalidateFile(id);
      hosts?.forget(ids);
    },
    async run(file) {
      const specifications = specificationsOf(file);
      if (specifications.length === 0) throw new Error(`Vitest does not collect ${file}`);
      // The type checker reads the project's own files, and never sees a mutant.
      for (const specification of specifications.filter((it) => it.pool !== "typescript")) {
        const name = await firstFailure(specification);
        if (name !== undefined) return { file, name };
      }
      return undefined;
    },
  };
}

module.exports = { start };
