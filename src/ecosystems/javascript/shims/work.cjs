// The folder through which gapscan and a test run talk.
"use strict";

const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");

const ROOT = (process.env.GAPSCAN_ROOT ?? "") + path.sep;
const WORK = process.env.GAPSCAN_WORK ?? "";
const IS_BASELINE = process.env.GAPSCAN_MODE === "lines";
const IS_MUTANT = process.env.GAPSCAN_MODE === "mutant";
/** A run may have a temporary folder of its own; this is the one in which the user's runs keep their caches. */
const USERS_TMPDIR = process.env.GAPSCAN_USERS_TMPDIR ?? "";
/** Where the process of a `node --test` file tells its server of each case. */
const CASES_RUN = path.join(WORK, "cases_run");
const { stringify } = JSON;

/**
 * @param {string} kind
 * @param {object[]} events The fields of each.
 */
function emitAll(kind, events) {
  appendFileSync(path.join(WORK, "events"), events.map((fields) => stringify({ [kind]: fields }) + "\n").join(""));
}

/**
 * @param {string} kind
 * @param {object} fields
 */
function emit(kind, fields) {
  emitAll(kind, [fields]);
}

/**
 * gapscan's copy of a file, if it has one.
 * @param {unknown} file
 * @returns {string | undefined}
 */
function swapOf(file) {
  const name = file instanceof URL && file.protocol === "file:" ? fileURLToPath(file) : file;
  const whole = typeof name === "string" ? path.normalize(name) : "";
  if (!whole.startsWith(ROOT) || !/\.[cm]?[jt]sx?$/i.test(whole)) return undefined;
  const swap = path.join(WORK, "swap", whole.slice(ROOT.length));
  return existsSync(swap) ? swap : undefined;
}

/**
 * A list that gapscan left in the folder.
 * @param {string} name
 */
function listed(name) {
  const list = path.join(WORK, name);
  return existsSync(list) ? readFileSync(list, "utf8").split("\0").slice(0, -1) : [];
}

/**
 * The lines of the stack, nearest first, without those of the shims.
 * @param {number} depth
 */
function callers(depth) {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: depth, prepareStackTrace: undefined });
  const stack = new Error().stack ?? "";
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return stack.split("\n").slice(1).filter((line) => !line.includes(__dirname));
}

/** @param {string} file */
function isProjectFile(file) {
  return file.startsWith(ROOT) && !file.includes("node_modules", ROOT.length);
}

/** @param {string} frame */
function isProjectFrame(frame) {
  const root = [ROOT, pathToFileURL(ROOT).href].find((spelling) => frame.includes(spelling));
  return root !== undefined && !frame.includes("node_modules", frame.indexOf(root) + root.length);
}

module.exports = {
  CASES_RUN,
  IS_BASELINE,
  IS_MUTANT,
  ROOT,
  USERS_TMPDIR,
  WORK,
  callers,
  emit,
  emitAll,
  isProjectFile,
  isProjectFrame,
  listed,
  swapOf,
};
