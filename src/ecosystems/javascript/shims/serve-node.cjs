// Starts the process of each test file as `node --test` would, and saves the runner's own process and its reporters.
"use strict";

const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const { namesIn } = require("./cases.cjs");
const { CASES_RUN } = require("./work.cjs");

/**
 * @param {boolean} _isWarm
 * @param {string} program Node, or what stands in for it.
 * @param {string[]} flags
 * @returns {Promise<import("./serve.cjs").Runner>}
 */
async function start(_isWarm, program, flags) {
  /**
   * @param {string} file
   * @param {"listed" | "all"} which
   */
  async function runCases(file, which) {
    fs.writeFileSync(CASES_RUN, "");
    const env = { ...process.env, NODE_TEST_CONTEXT: "child-v8", GAPSCAN_NODE_CASES: which };
    const [status] = await once(spawn(program, [...flags, file], { env, stdio: ["ignore", "ignore", "inherit"] }), "exit");
    /** @type {{ name: string, hasFailed: boolean }[]} */
    const cases = fs.readFileSync(CASES_RUN, "utf8").split("\n").slice(0, -1).map((line) => JSON.parse(line));
    const failed = cases.find((it) => it.hasFailed);
    const failure = failed || status !== 0 ? { file, name: failed?.name ?? "" } : undefined;
    return { failure, names: new Set(cases.map((it) => it.name)) };
  }

  return {
    begin() {},
    async run(file) {
      const { failure, names } = await runCases(file, "listed");
      // Node tells of a case only when it gets to it, so a name is known to be missing only afterwards.
      if (failure || [...namesIn("cases", file)].every((name) => names.has(name))) return failure;
      return (await runCases(file, "all")).failure;
    },
  };
}

module.exports = { start };
