// How tests get to a function: those that ran it if it was measured, and else the chain that was inferred.

import { addressOf, link } from "./address.js";
import { filesByPath, names } from "./data.js";
import { element, withCommands, wrappable } from "./dom.js";
import { LEVELS } from "./levels.js";
import { count, figure, printable, shellWord, sum } from "./words.js";

/** @import { Fn, StoredStep, StoredTest } from "./data.js" */

/** @param {Fn} fn */
export function drawTrace(fn) {
  const { trace } = fn;
  const place = shellWord(`${fn.file.path}:${fn.line}`);
  if (!trace) {
    const command = element("code", "", `gapscan explain ${place}`);
    return [element("h2", "", "Tests"), element("p", "", "This page has no room for them. Run ", command, ".")];
  }
  if ("chain" in trace) return drawChain(trace.chain);

  const title = element("h2", "", "Tests that ran it");
  const { tests, testCount, caseCount } = trace;
  if (testCount === 0) {
    const neverRan = typeof fn.level === "number" && LEVELS[fn.level].id === "never_ran";
    const unknown = "Not known: it ran on import, or its evidence comes from a report or a mutation run. `gapscan run` records each test.";
    return [title, element("p", "", ...withCommands(neverRan ? "None." : unknown))];
  }
  const inFiles = count(testCount, "test file");
  const total = element("p", "muted", caseCount > 0 ? `${count(caseCount, "case")} in ${inFiles}` : inFiles);
  const parts = [title, total, element("ul", "tests", ...tests.map(drawTest))];
  if (tests.length < testCount || sum(tests.map(([, , cases]) => cases.length)) < caseCount) {
    const others = tests.length < testCount ? `And ${count(testCount - tests.length, "more test file")}. ` : "";
    const command = element("code", "", `gapscan affected ${place} --by case`);
    parts.push(element("p", "muted", others, command, " selects them all."));
  }
  return parts;
}

/** @param {StoredTest} test */
function drawTest([path, caseCount, cases]) {
  const items = cases.map((name) => element("li", "", printable(names[name])));
  if (caseCount === 0) items.push(element("li", "muted", "outside any known case"));
  if (caseCount > cases.length) items.push(element("li", "muted", `and ${figure(caseCount - cases.length)} more`));
  return element("li", "", element("b", "mono", ...wrappable(names[path])), element("ul", "cases", ...items));
}

/** @param {StoredStep[]} chain */
function drawChain(chain) {
  const title = element("h2", "", "Inferred chain from a test");
  if (chain.length === 0) return [title, element("p", "", "No imports and calls lead here from a test.")];
  const note = withCommands("A test could run it this way. `gapscan run` measures whether one does.");
  return [title, element("p", "muted", ...note), element("ol", "chain mono", ...chain.map(drawStep))];
}

/** @param {StoredStep} step */
function drawStep([pathNumber, line, nameNumber]) {
  const path = names[pathNumber];
  const file = filesByPath.get(path);
  if (nameNumber === null) return element("li", "", ...(file ? [link("", { file: path }, path)] : wrappable(path)));
  const name = names[nameNumber];
  const fn = file?.functions.find((other) => other.line === line && other.name === name);
  const place = element("div", "muted", ...wrappable(`${path}:${line}`));
  return element("li", "", fn ? link("", addressOf(fn), name) : name, place);
}
