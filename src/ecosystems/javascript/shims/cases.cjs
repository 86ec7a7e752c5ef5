// The names of test cases, and which of them gapscan wants run.
"use strict";

const path = require("node:path");
const { IS_MUTANT, ROOT, listed } = require("./work.cjs");

/**
 * The name by which gapscan knows a case. Its lists cannot hold a zero byte, nor its text half a surrogate pair.
 * @param {string} title
 */
function caseName(title) {
  return title.replace(/[\0\p{Surrogate}]/gu, "\uFFFD") || "(no name)";
}

/**
 * The names that a list has for one file. The lists change between requests, so nothing is kept.
 * @param {"cases" | "cases_left_out"} list
 * @param {string} file An absolute path.
 */
function namesIn(list, file) {
  const prefix = `${path.relative(ROOT, file).replaceAll(path.sep, "/")}::`;
  const own = listed(list).filter((it) => it.startsWith(prefix));
  return new Set(own.map((it) => it.slice(prefix.length)));
}

/**
 * Tells which of a file's cases to skip. If one that is asked for is missing, its name may have changed, so all run.
 * @param {string} file
 * @param {string[]} names Those of all its cases.
 * @returns {(name: string) => boolean}
 */
function skipper(file, names) {
  const [leftOut, present] = [namesIn("cases_left_out", file), new Set(names)];
  const wanted = IS_MUTANT ? namesIn("cases", file) : new Set();
  const runsWhole = wanted.size === 0 || [...wanted].some((name) => !present.has(name));
  return (name) => leftOut.has(name) || !(runsWhole || wanted.has(name));
}

module.exports = { caseName, namesIn, skipper };
