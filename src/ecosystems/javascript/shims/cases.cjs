// The names of test cases, and which of them gapscan does not want run.
"use strict";

const path = require("node:path");
const { ROOT, listed } = require("./work.cjs");

/** @type {Set<string> | undefined} */
let leftOut;

/**
 * The name by which gapscan knows a case. Its lists cannot hold a zero byte, nor its text half a surrogate pair.
 * @param {string} title
 */
function caseName(title) {
  return title.replace(/[\0\p{Surrogate}]/gu, "\uFFFD") || "(no name)";
}

/**
 * @param {string} file An absolute path.
 * @param {string} name
 */
function isLeftOut(file, name) {
  leftOut ??= new Set(listed("cases_left_out"));
  return leftOut.size > 0 && leftOut.has(`${path.relative(ROOT, file).replaceAll(path.sep, "/")}::${name}`);
}

module.exports = { caseName, isLeftOut };
