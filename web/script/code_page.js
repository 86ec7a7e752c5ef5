// The view of one file or function.

import { addressOf, crumbs, link } from "./address.js";
import { filesByPath, innermostAt, overview } from "./data.js";
import { byId, element, fragment, withCommands } from "./dom.js";
import { GAP_LEVELS, LEVELS, badge, gapsAmong } from "./levels.js";
import { mutantNote } from "./mutants.js";
import { narrowerReport } from "./omissions.js";
import { SourceView } from "./source.js";
import { drawTrace } from "./trace.js";
import { count, figure, fileName } from "./words.js";

/** @import { Address } from "./address.js" */
/** @import { Fn, SourceFile } from "./data.js" */

/** @type {Fn | SourceFile | undefined} */
let subjectDrawn;

/**
 * @param {string} path
 * @param {Address} address
 */
export function drawCode(path, { function: name, line }) {
  const file = filesByPath.get(path);
  const namesakes = file?.functions.filter((fn) => fn.name === name).sort((a, b) => a.line - b.line) ?? [];
  const fn = innermostAt(namesakes, line ?? 0) ?? namesakes.at(0);
  const folder = path.split("/").slice(0, -1).join("/");
  byId("code-crumbs").replaceChildren(...crumbs(overview.project, folder), link("", { file: path }, fileName(path)));
  byId("code-title").textContent = fn?.name ?? fileName(path);

  // A move to another line leaves open what the reader has opened.
  const subject = fn ?? file;
  if (!subject || subject !== subjectDrawn || (line && !rowAt(line))) {
    byId("code-facts").replaceChildren(...(fn ? factsOfFunction(fn) : file ? factsOfFile(file) : []));
    byId("code-source").replaceChildren(...(file ? sourceOf(file, fn, line) : []));
    byId("code-aside").replaceChildren(...(fn ? drawTrace(fn) : file ? functionsOf(file) : []));
  }
  subjectDrawn = subject;
  byId("code-body").hidden = !file;
  byId("code").querySelector(".target")?.classList.remove("target");
  if (line) rowAt(line)?.classList.add("target");

  let problem = "";
  if (!file) problem = `This report has no file ${path}.`;
  else if (name && !fn) problem = `This report has no function ${name} in this file.`;
  else if (line && file.source && !rowAt(line)) problem = `This file has no line ${line}.`;
  Object.assign(byId("code-problem"), { textContent: problem, hidden: !problem });
}

/** @param {number} line */
function rowAt(line) {
  return byId("code-source").querySelector(`[data-line="${line}"]`);
}

/** @param {Fn} fn */
function factsOfFunction({ level, risk, factors }) {
  const facts = [element("p", "", badge(level))];
  if (typeof level === "number") facts[0].append(`${GAP_LEVELS.includes(level) ? ", a gap" : ""}: ${LEVELS[level].meaning}.`);
  if (risk !== undefined) facts.push(element("p", "muted", `Risk ${risk.toFixed(1)}${factors ? `: ${factors}` : ""}.`));
  return facts;
}

/** @param {SourceFile} file */
function factsOfFile(file) {
  return [element("p", "", `${gapsAmong(file.counts)}.`)];
}

/**
 * @param {SourceFile} file
 * @param {Fn | undefined} fn
 * @param {number | undefined} target
 */
function sourceOf(file, fn, target) {
  const isShown = (/** @type {number} */ line) => !fn || (fn.line <= line && line <= fn.endLine);
  const mutants = file.mutants.filter((mutant) => isShown(mutant.line));
  const title = element("h2", "mono", fn ? `${fileName(file.path)} · ${fn.name}` : fileName(file.path));
  const heading = element("div", "heading", title);
  if (!file.source) {
    const cure = element("p", "", "This page has no room for it. To see it, run ", narrowerReport(file.path), ".");
    const notes = mutants.map((mutant) => element("div", "", `Line ${mutant.line}`, mutantNote(mutant)));
    return [heading, cure, fragment(notes)];
  }
  const ran = file.source.ran.filter(isShown);
  const missed = file.source.missed.filter(isShown);
  const unknown = file.source.unknown.filter(isShown);
  const at = (/** @type {number} */ line) => (fn ? addressOf(fn, line) : { file: file.path, line });
  const key = element("p", "key");
  if (typeof fn?.level === "string") {
    key.append(element("span", "muted", "The lines of an excluded function do not count."));
  } else if (ran.length + missed.length === 0) {
    key.append(element("span", "muted", ...withCommands("No lines are measured; `gapscan run` measures them.")));
  } else {
    key.append(element("span", "key-ran", `✓ ${count(ran.length, "line")} ran`));
    if (missed.length > 0) key.append(link("key-missed", at(missed[0]), `✗ ${figure(missed.length)} missed`));
    if (unknown.length > 0) key.append(link("", at(unknown[0]), `? ${figure(unknown.length)} not measured`));
    if (missed.length + unknown.length === 0) key.append(element("span", "muted", "none missed"));
  }
  if (mutants.length > 0) {
    const first = mutants.reduce((least, mutant) => Math.min(least, mutant.line), Infinity);
    key.append(link("", at(first), `${count(mutants.length, "mutant")} unnoticed`));
  }
  heading.append(key);
  return [heading, new SourceView(file, file.source, fn).draw(target)];
}

/** @param {SourceFile} file */
function functionsOf(file) {
  const inOrder = [...file.functions].sort((a, b) => a.line - b.line);
  const items = inOrder.map((fn) => element("li", "", link("mono", addressOf(fn), fn.name), badge(fn.level)));
  const list = items.length > 0 ? element("ul", "outline", fragment(items)) : element("p", "muted", "None is listed.");
  return [element("h2", "", "Functions"), list];
}
