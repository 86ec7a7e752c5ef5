// Reads the data that src/frontends/report/html/ put into the page. Rows are stored as lists, to save room, and get
// their fields' names here. A file, function or name is referred to by its position in its table.

import { byId } from "./dom.js";

/**
 * @typedef {object} Overview
 * @property {string} project
 * @property {string} within The folder or file to which the report was narrowed.
 * @property {number} tested
 * @property {number} gaps
 * @property {number} counted
 * @property {number} testFiles
 * @property {string} basis
 * @property {string | null} nothingToCount
 * @property {string | null} warning
 * @property {string | null} storeProblem Why the measured evidence cannot be read. It follows the store's name.
 * @property {[name: string, meaning: string][]} levels
 * @property {number[]} counts The counted functions, by level.
 * @property {Record<string, number>} excluded
 * @property {string} requirementRule
 * @property {number} survivors
 * @property {number} uncovered
 * @property {number} lapsedSurvivors
 * @property {Record<"files" | "functions" | "mutants" | "requirements" | "problems", number>} totals
 *   How long each table would be if the page had room for all.
 */

/**
 * @typedef {[test: number, caseCount: number, cases: number[]]} StoredTest
 * @typedef {[file: number, line: number | null, name: number | null]} StoredStep
 * @typedef {{ chain: StoredStep[] } | { tests: StoredTest[], testCount: number, caseCount: number }} Trace
 *   The way from a test if the function's evidence is inferred, or some of the tests that ran it if it is measured.
 */

/**
 * @typedef {object} Stored
 * @property {Overview} overview
 * @property {[path: string, counts: number[]][]} files
 * @property {[file: number, name: string, line: number, endLine: number, level: number | string, risk?: number,
 *   factors?: number][]} functions Gaps come first, by risk. An excluded function has its reason for a level.
 * @property {[file: number, line: number, survived: boolean, operator: string, change: string, owner: string, tests: string, reproduce: string][]} mutants
 * @property {[file: number, text: string, ran: number[], missed: number[], unknown: number[]][]} sources
 * @property {[fn: number, trace: Trace][]} traces
 * @property {string[]} names
 * @property {[id: string, covered: boolean, files: number[]][]} requirements
 * @property {[file: string, message: string][]} problems
 */

/**
 * @typedef {object} SourceFile
 * @property {string} path
 * @property {number[]} counts Its counted functions, by level.
 * @property {Fn[]} functions
 * @property {Mutant[]} mutants
 * @property {{ text: string, ran: number[], missed: number[], unknown: number[] }} [source]
 *   Absent if the page had no room for it.
 */

/**
 * @typedef {object} Fn
 * @property {SourceFile} file
 * @property {string} name
 * @property {number} line
 * @property {number} endLine
 * @property {number | string} level
 * @property {number} [risk] Only a gap has one.
 * @property {string} [factors] What its risk comes from.
 * @property {Trace} [trace] Absent if the page had no room for it.
 */

/**
 * @typedef {object} Mutant
 * @property {SourceFile} file
 * @property {number} line
 * @property {boolean} survived If not, no test ran it.
 * @property {string} operator
 * @property {string} change
 * @property {string} owner The name of its function.
 * @property {string} tests Some of those that ran it without noticing.
 * @property {string} reproduce The command that judges a survivor again.
 */

/** @type {Stored} */
const stored = JSON.parse(byId("data").textContent ?? "");

export const { overview, names, problems } = stored;

/** @type {SourceFile[]} */
export const files = stored.files.map(([path, counts]) => ({ path, counts, functions: [], mutants: [] }));

export const filesByPath = new Map(files.map((file) => [file.path, file]));

/** @type {Fn[]} */
export const functions = stored.functions.map(([file, name, line, endLine, level, risk, factors]) => {
  return { file: files[file], name, line, endLine, level, risk, factors: factors === undefined ? "" : names[factors] };
});

/** @type {Mutant[]} */
export const mutants = stored.mutants.map(([file, line, survived, operator, change, owner, tests, reproduce]) => {
  return { file: files[file], line, survived, operator, change, owner, tests, reproduce };
});

export const requirements = stored.requirements.map(([id, covered, places]) => {
  return { id, covered, files: places.map((file) => files[file]) };
});

for (const fn of functions) fn.file.functions.push(fn);
for (const mutant of mutants) mutant.file.mutants.push(mutant);
for (const [file, text, ran, missed, unknown] of stored.sources) files[file].source = { text, ran, missed, unknown };
for (const [fn, trace] of stored.traces) functions[fn].trace = trace;

/**
 * @param {string} folder
 * @param {string} path
 */
export function isWithin(folder, path) {
  return !folder || path === folder || path.startsWith(`${folder}/`);
}

/**
 * The innermost of some functions that holds a line.
 * @param {Fn[]} candidates
 * @param {number} line
 */
export function innermostAt(candidates, line) {
  const around = candidates.filter((fn) => fn.line <= line && line <= fn.endLine);
  return around.sort((a, b) => b.line - a.line || a.endLine - b.endLine).at(0);
}
