// What gapscan does inside a runner's own process, whatever command started it.
"use strict";

const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const { ROOT, callers, emit, isProjectFrame, listed } = require("./work.cjs");

const PROGRAM = /node_modules.(?:\.bin.|jest(?:-cli)?.bin.|vitest.|mocha.bin.)(jest|vitest|_?mocha)(?:\.m?js)?$/;

/**
 * A test that calls `process.exit(0)` would otherwise pass for all the tests that come after it.
 * @param {string | undefined} file The test file, where each has a process of its own.
 */
function reportEarlyExit(file) {
  process.on("exit", (status) => {
    if (callers(30).some(isProjectFrame)) emit("left_early", { file: file ?? "" });
    else if (file) emit("ended", { file, passed: status === 0 });
  });
}

/**
 * Keeps a command that runs all tests to those that gapscan wants, and makes it report them.
 * @param {string} runner
 */
function narrow(runner) {
  const files = listed("wanted").map((file) => path.join(ROOT, file));
  if (runner === "jest") {
    const patterns = files.map((file) => file.replace(/[^\w/]/g, "\\$&") + "$");
    process.argv.splice(2, 0, ...patterns);
    process.argv.push("--passWithNoTests", "--reporters=default", `--reporters=${path.join(__dirname, "jest-reporter.cjs")}`);
  } else if (runner === "vitest") {
    process.argv.push("--passWithNoTests", ...files);
    process.argv.push("--reporter=default", `--reporter=${path.join(__dirname, "vitest-reporter.mjs")}`);
  }
}

/** @param {string | undefined} nodeTest The file that this process runs for `node --test`. */
function watch(nodeTest) {
  const runner = isMainThread ? PROGRAM.exec(process.argv[1] ?? "")?.[1] : undefined;
  if (nodeTest ? isMainThread : runner && runner !== "vitest") reportEarlyExit(nodeTest);
  if (runner && process.env.GAPSCAN_NARROW) {
    // A runner that one of the tests starts is left alone.
    delete process.env.GAPSCAN_NARROW;
    narrow(runner);
  }
}

module.exports = { watch };
