// Finds functions, files and lines by what the reader types.

import { files, functions, innermostAt, isWithin } from "./data.js";
import { LEVELS } from "./levels.js";

/** @import { Address } from "./address.js" */
/** @import { Fn, SourceFile } from "./data.js" */

/** @typedef {{ file: SourceFile, fn?: Fn, line?: number }} Hit Without `fn`, a file or a line outside functions. */

/**
 * The best come first, and among equals the riskiest.
 * @param {Address} address
 * @returns {Hit[]}
 */
export function find({ folder = "", search = "", show }) {
  const query = search.trim();
  const here = files.filter((file) => isWithin(folder, file.path));
  const place = /^(.+?):(\d+)(?::\d+)?:?$/.exec(query);
  if (place) {
    const line = Number(place[2]);
    return filesNamed(here, place[1]).map((file) => ({ file, line, fn: innermostAt(file.functions, line) }));
  }
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const paths = new Map(here.map((file) => [file, file.path.toLowerCase()]));
  /** @type {Hit[][]} */
  const byRank = [[], [], [], [], []];
  for (const fn of functions) {
    const path = paths.get(fn.file);
    if (path === undefined || !isShown(fn, show, query)) continue;
    const name = fn.name.toLowerCase();
    if (words.every((word) => name.includes(word) || path.includes(word))) {
      byRank[rankOf(fn.name, query, words)].push({ file: fn.file, fn });
    }
  }
  const namedFiles = query && !show ? filesNamed(here, query).map((file) => ({ file })) : [];
  return [byRank[0], namedFiles, ...byRank.slice(1)].flat();
}

/**
 * The plain list has as many functions as the figures count. An excluded one must be searched or asked for.
 * @param {Fn} fn
 * @param {string | undefined} show
 * @param {string} query
 */
function isShown({ level, risk }, show, query) {
  if (!show) return query !== "" || typeof level === "number";
  if (show === "gaps") return risk !== undefined;
  return show === (typeof level === "string" ? "excluded" : LEVELS[level].name);
}

/**
 * From 0, for the very name that was typed, to 4, for a function of which only the path fits.
 * @param {string} name
 * @param {string} query
 * @param {string[]} words In lower case.
 */
function rankOf(name, query, words) {
  if (!query || name === query) return 0;
  if (name.endsWith(`.${query}`) || name.endsWith(`::${query}`)) return 1;
  const lower = name.toLowerCase();
  if (words.some((word) => lower === word || lower.endsWith(`.${word}`) || lower.endsWith(`::${word}`))) return 2;
  return words.some((word) => lower.includes(word)) ? 3 : 4;
}

/**
 * The files that a path may mean. It may be the end of theirs, as a file's name is, or end in theirs, as a path from a
 * stack trace does.
 * @param {SourceFile[]} candidates
 * @param {string} typed
 */
function filesNamed(candidates, typed) {
  const slashed = typed.replaceAll("\\", "/").replace(/^(\.\.?\/)+/, "");
  const wanted = `/${slashed.toLowerCase()}`;
  const longer = [];
  const shorter = [];
  for (const file of candidates) {
    const path = `/${file.path.toLowerCase()}`;
    if (path.endsWith(wanted)) longer.push(file);
    else if (wanted.endsWith(path)) shorter.push(file);
  }
  if (longer.length > 0) return longer.sort((a, b) => a.path.length - b.path.length);
  return shorter.sort((a, b) => b.path.length - a.path.length).slice(0, 1);
}
