// The run without mutants, in workers that stay up and give each file modules of its own. Whatever does not pass there
// is left to Vitest's own command. Arguments: Vitest's folder, the flags for it, `--`, and the files.
"use strict";

const { spawnSync } = require("node:child_process");
const os = require("node:os");
const path = require("node:path");
const { Hosts, canHost, load, noteNeedsIsolation } = require("./vitest-hosts.cjs");
const { emit, emitAll } = require("./work.cjs");

/** Fewer files do not pay for the start of another worker. */
const FILES_PER_LANE = 8;

const [home = "", ...rest] = process.argv.slice(2);
const flags = rest.slice(0, rest.lastIndexOf("--"));
const files = rest.slice(flags.length + 1).map((file) => path.normalize(file));

/**
 * How many files the project lets run at once.
 * @param {any} config
 * @returns {number}
 */
function lanesOf({ fileParallelism, maxWorkers, poolOptions }) {
  const { forks, threads } = poolOptions ?? {};
  if (fileParallelism === false || forks?.singleFork || threads?.singleThread) return 1;
  return Number(forks?.maxForks ?? threads?.maxThreads ?? maxWorkers) || os.availableParallelism();
}

/** @param {Set<string>} left Loses the files that pass. */
async function runInHosts(left) {
  const { vitest, specificationsOf } = await load(home, flags, {});
  /** @type {any[]} */
  const configs = [vitest, ...vitest.projects].map((it) => it.config);
  for (const file of files) {
    // In a browser no probe reports, so nothing could be said of a mutant there.
    if (specificationsOf(file).length > 0 && specificationsOf(file).every((it) => it.pool === "browser")) {
      emit("left_alone", { file });
      left.delete(file);
    }
  }
  // Files that share modules, or that run in stages, may rely on each other.
  if (configs.some((it) => it.isolate === false || it.sequence?.groupOrder)) return vitest.close();
  const queue = files.filter((file) => specificationsOf(file).length > 0 && specificationsOf(file).every(canHost));
  const lanes = Math.min(...configs.map(lanesOf), Math.ceil(queue.length / FILES_PER_LANE));
  const hosts = new Hosts(vitest, lanes);

  /** @param {number} lane */
  async function work(lane) {
    for (let file; (file = queue.shift()); ) {
      const answers = [];
      for (const specification of specificationsOf(file)) answers.push(await hosts.run(specification, "modules", lane));
      if (answers.some((it) => it.failure !== undefined)) {
        noteNeedsIsolation(file);
        continue;
      }
      emitAll("case", answers.flatMap((it) => it.cases).map((it) => ({ file, ...it })));
      emit("ended", { file, passed: true });
      left.delete(file);
    }
  }
  await Promise.allSettled(Array.from({ length: lanes }, (_, lane) => work(lane)));
  await hosts.close();
}

async function main() {
  const [left, env] = [new Set(files), { ...process.env }];
  emit("started", {});
  await runInHosts(left).catch(console.error);
  emit("finished", {});
  if (left.size === 0) process.exit(0);
  const reporters = ["--reporter=default", `--reporter=${path.join(__dirname, "vitest-reporter.mjs")}`];
  const command = [path.join(home, "vitest.mjs"), "run", "--passWithNoTests", "--coverage.enabled=false", ...reporters];
  const words = [...process.execArgv, ...command, ...left, "--no-cache", ...flags];
  process.exit(spawnSync(process.execPath, words, { env, stdio: "inherit" }).status ?? 1);
}

void main();
