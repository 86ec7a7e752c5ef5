// Keeps a runner loaded between mutants. Each line on stdin asks for a run of the listed files, and gets its exit
// status as a line on stdout; the first line says "ready". Arguments: `collected` or `fresh`, the runner's name, its
// folder or program, and the flags for it.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");
const { ROOT, WORK, emit, listed } = require("./work.cjs");

/**
 * @typedef {{ file: string, name: string }} Failure The name is empty if the file fails as a whole.
 * @typedef {object} Runner
 * @property {(changed: string[]) => void} begin Starts a request, for which these sources have another text.
 * @property {(file: string) => Promise<Failure | undefined>} run Throws if it cannot run the file.
 */

const [mode, name, home = "", ...flags] = process.argv.slice(2);
const reply = process.stdout.write.bind(process.stdout);
process.stdout.write = process.stderr.write.bind(process.stderr);
// The mutant cannot be run this way, and needs a process of its own.
const UNFIT = 77;

/** @type {Map<string, string>} The text of each source's copy in the last request. */
let copies = new Map();

/**
 * @param {string} folder From the project's root.
 * @returns {[string, string][]}
 */
function copiesIn(folder) {
  const swaps = path.join(WORK, "swap", folder);
  return (fs.existsSync(swaps) ? fs.readdirSync(swaps, { withFileTypes: true }) : []).flatMap((entry) =>
    entry.isDirectory()
      ? copiesIn(path.join(folder, entry.name))
      : [[path.join(ROOT, folder, entry.name), fs.readFileSync(path.join(swaps, entry.name), "utf8")]],
  );
}

function takeChanged() {
  const earlier = copies;
  copies = new Map(copiesIn(""));
  return [...new Set([...earlier.keys(), ...copies.keys()])].filter((file) => earlier.get(file) !== copies.get(file));
}

/** @param {Runner} runner */
async function answer(runner) {
  runner.begin(takeChanged());
  for (const file of listed("files")) {
    const failure = await runner.run(path.resolve(file));
    if (!failure) continue;
    emit("case", { ...failure, outcome: "failed", seconds: 0 });
    return 1;
  }
  return 0;
}

/** @param {unknown} error */
function refuse(error) {
  console.error(error);
  return UNFIT;
}

async function main() {
  /** @type {Runner} */
  const runner = await require(`./serve-${name}.cjs`).start(mode === "collected", home, flags);
  reply("ready\n");
  const requests = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();
  while (!(await requests.next()).done) reply(`${await answer(runner).catch(refuse)}\n`);
  process.exit(0);
}

void main();
