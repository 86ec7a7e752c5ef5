// Follows tests into the children to which they give an environment of their own.
"use strict";

const childProcess = require("node:child_process");
const path = require("node:path");

const PRELOAD = `--require ${JSON.stringify(path.join(__dirname, "preload.cjs"))}`;

/**
 * Other programs get the environment exactly as the test wrote it.
 * @param {string} name The function that starts the child.
 * @param {unknown} program
 * @param {any} options
 */
function mayRunNode(name, program, options) {
  const isCommandLine = name === "exec" || name === "execSync" || Boolean(options.shell);
  return name === "fork" || isCommandLine || /(^|\W)(node|npm|npx|pnpm|yarn|tsx|sh|bash)(\.exe)?$|\.[cm]?js$|\.bin\W/.test(String(program));
}

/**
 * @param {NodeJS.ProcessEnv} given
 * @param {NodeJS.ProcessEnv} ours
 */
function withTracing(given, ours) {
  const options = given.NODE_OPTIONS ?? "";
  // Jest's tests have a copy of the environment, which is older than this variable.
  const { GAPSCAN_STARTED_BY } = process.env;
  return { ...ours, ...given, GAPSCAN_STARTED_BY, NODE_OPTIONS: options.includes("preload.cjs") ? options : `${PRELOAD} ${options}` };
}

function follow() {
  const ours = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("GAPSCAN_")));
  for (const name of ["exec", "execFile", "execFileSync", "execSync", "fork", "spawn", "spawnSync"]) {
    /** @param {unknown[]} given */
    const traced = (given) =>
      given.map((/** @type {any} */ it) =>
        it?.env && mayRunNode(name, given[0], it) ? { ...it, env: withTracing(it.env, ours) } : it,
      );
    /** @type {any} */
    const original = Reflect.get(childProcess, name);
    /** @param {unknown[]} given */
    const start = (...given) => original(...traced(given));
    // `util.promisify` takes a function's own promise version, if it has one.
    const PROMISE = Symbol.for("nodejs.util.promisify.custom");
    /** @param {unknown[]} given */
    const promised = (...given) => original[PROMISE](...traced(given));
    Reflect.set(childProcess, name, Object.assign(start, original[PROMISE] && { [PROMISE]: promised }));
  }
}

module.exports = { follow };
