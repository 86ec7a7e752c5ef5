// Says what the page leaves out, and how to get at it.

import { link } from "./address.js";
import { files, functions, isWithin, mutants, overview, problems, requirements } from "./data.js";
import { byId, element, withCommands } from "./dom.js";
import { drawPaged } from "./paging.js";
import { count, figure, shellWord, sum } from "./words.js";

/** @type {Record<string, string>} */
const EXCLUSIONS = { ignored: "marked by a comment to be ignored", generated: "generated or minified", stub: "stubs" };

/**
 * The command for a page that has room for a file or folder.
 * @param {string} path
 */
export function narrowerReport(path) {
  return element("code", "", `gapscan report ${shellWord(path)} -o part.html`);
}

/** The folder or file, one step below all that the report holds, that lost the most sources. */
function mostCut() {
  let cut = files.filter((file) => !file.source).map((file) => file.path);
  if (cut.length === 0) cut = files.map((file) => file.path);
  for (let depth = 1; cut.length > 1; depth++) {
    /** @type {Map<string, number>} */
    const losses = new Map();
    for (const path of cut) {
      const part = path.split("/", depth).join("/");
      losses.set(part, (losses.get(part) ?? 0) + 1);
    }
    const [[worst]] = [...losses].sort((a, b) => b[1] - a[1]);
    if (files.some((file) => !isWithin(worst, file.path))) return worst;
  }
  return cut[0] ?? overview.within;
}

export function drawOmissions() {
  const { totals } = overview;
  /** @type {[missing: number, total: number, what: string][]} */
  const cuts = [
    [totals.files - files.length, totals.files, "files are counted, but not on the map"],
    [totals.functions - functions.length, totals.functions, "functions are counted, but not listed"],
    [files.filter((file) => !file.source).length, files.length, "files have no source here"],
    [functions.filter((fn) => !fn.trace).length, functions.length, "listed functions lack their tests or chain"],
    [totals.mutants - mutants.length, totals.mutants, "mutants are not listed"],
    [totals.requirements - requirements.length, totals.requirements, "requirements are not listed"],
    [totals.problems - problems.length, totals.problems, "problems are not listed"],
  ];
  const list = byId("omissions");
  if (sum(cuts.map(([missing]) => missing)) > 0) {
    const losses = element("ul", "");
    for (const [missing, total, what] of cuts) {
      if (missing > 0) losses.append(element("li", "", `${figure(missing)} of ${figure(total)} ${what}.`));
    }
    const cure = ["A report on one folder has room for more of it, as in ", narrowerReport(mostCut()), "."];
    list.append(element("li", "", "To stay under 20 MB, this page leaves out what ranks lowest.", losses, ...cure));
    const notice = "This page is cut to stay under 20 MB. Its figures count everything. ";
    byId("cut").append(notice, link("", { section: "left-out" }, "See what is left out"));
    byId("cut").hidden = false;
  }
  for (const [why, number] of Object.entries(overview.excluded)) {
    const listed = link("", { show: "excluded", section: "functions" }, count(number, "function"));
    list.append(element("li", "", listed, ` not counted: ${EXCLUSIONS[why] ?? why}.`));
  }
  const unread = "Never read: what .gitignore and gapscan.toml exclude, and the folders of tools and dependencies.";
  list.append(element("li", "", ...withCommands(`${unread} \`gapscan doctor\` shows what was looked at.`)));

  byId("problems-list").hidden = problems.length === 0;
  const draw = (/** @type {string[]} */ [file, message]) => element("li", "", element("span", "mono", file), ` ${message}`);
  drawPaged({ body: byId("problems"), footing: byId("problems-found"), noun: "problem", items: problems, draw });
}
