// Notes the data that the project's own code opens through `node:fs`. What loaders read is known from imports.
"use strict";

const fs = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const { callers, emit, isProjectFile, isProjectFrame } = require("./work.cjs");

/** The shims' own three frames, and a few more for a library through which the project reads. */
const FRAMES = 6;

/** @type {Set<string>} */
const reported = new Set();

/** @param {unknown} file */
function nameOf(file) {
  if (typeof file === "string") return file;
  if (file instanceof URL) return file.protocol === "file:" ? fileURLToPath(file) : undefined;
  return Buffer.isBuffer(file) ? file.toString() : undefined;
}

/**
 * @param {unknown} file
 * @param {() => string | undefined} runningTest
 */
function noteRead(file, runningTest) {
  const name = nameOf(file);
  if (name === undefined || /\.[cm]?[jt]sx?$/i.test(name)) return;
  const whole = path.resolve(name);
  if (!isProjectFile(whole)) return;
  const test = runningTest();
  const key = `${test}\0${whole}`;
  // Taking the stack is the costly part, so it comes last.
  if (reported.has(key) || !callers(FRAMES).some(isProjectFrame)) return;
  reported.add(key);
  emit("read", { file: whole, test });
}

/** @param {() => string | undefined} runningTest */
function watch(runningTest) {
  /**
   * @param {any} owner
   * @param {string[]} names Functions whose first argument is a file that they read.
   */
  function wrap(owner, names) {
    for (const name of names) {
      const original = owner[name];
      if (!original) continue;
      owner[name] = (/** @type {unknown[]} */ ...given) => {
        const isOnlyWritten = name.startsWith("open") && typeof given[1] === "string" && /^[wa]/.test(given[1]);
        if (!isOnlyWritten) noteRead(given[0], runningTest);
        return original.apply(owner, given);
      };
    }
  }
  wrap(fs, ["readFile", "readFileSync", "createReadStream", "open", "openSync", "openAsBlob", "copyFile", "copyFileSync"]);
  wrap(fs.promises, ["readFile", "open", "copyFile"]);
}

module.exports = { nameOf, watch };
