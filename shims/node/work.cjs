// The folder through which gapscan and a test run talk.
"use strict";

const { appendFileSync, existsSync, readFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const ROOT = (process.env.GAPSCAN_ROOT ?? "") + path.sep;
const WORK = process.env.GAPSCAN_WORK ?? "";
const { stringify } = JSON;

/**
 * @param {string} kind
 * @param {object} fields
 */
function emit(kind, fields) {
  appendFileSync(path.join(WORK, "events"), stringify({ [kind]: fields }) + "\n");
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
  return readFileSync(path.join(WORK, name), "utf8").split("\0").slice(0, -1);
}

module.exports = { emit, listed, swapOf };
