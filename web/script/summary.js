// The answer at the top: how well the project is tested, in the shell's figures.

import { link } from "./address.js";
import { overview } from "./data.js";
import { byId, element, withCommands } from "./dom.js";
import { ASSUMED, BEST_FIRST, GAP_LEVELS, LEVELS, badge, stripes, swatch } from "./levels.js";
import { count, figure, percentage } from "./words.js";

export function drawSummary() {
  if (overview.within) byId("within").append(` / ${overview.within}`);
  if (overview.warning) byId("warning").append(...withCommands(overview.warning));
  if (overview.storeProblem) byId("warning").append(element("div", "", `The evidence store ${overview.storeProblem}`));
  byId("warning").hidden = !overview.warning && !overview.storeProblem;
  if (overview.nothingToCount) {
    byId("tested").append("No functions");
    byId("totals").append(...withCommands(overview.nothingToCount));
    byId("breakdown").hidden = byId("places").hidden = true;
    return;
  }
  byId("tested").append(`${overview.tested.toFixed(1)}% `, element("span", "", "tested"));
  byId("totals").append(
    link("strong", { show: "gaps", section: "functions" }, count(overview.gaps, "gap")),
    ` among ${count(overview.counted, "function")} · ${count(overview.testFiles, "test file")}`,
  );
  byId("basis").append(...withCommands(overview.basis));
  byId("shares").append(...stripes(overview.counts));
  for (const level of BEST_FIRST) {
    if (level !== ASSUMED) byId("legend").append(...legendRow(level));
  }
}

/**
 * As in the shell, `mentioned` is one row, whether or not the functions are gaps.
 * @param {number} level
 */
function legendRow(level) {
  const { name, meaning } = LEVELS[level];
  const assumed = name === LEVELS[ASSUMED].name ? overview.counts[ASSUMED] : 0;
  const total = overview.counts[level] + assumed;
  if (total === 0) return [];
  const note = element("span", "muted", GAP_LEVELS.includes(level) ? `Gap: ${meaning}` : meaning);
  if (assumed > 0) {
    note.append(element("div", "", swatch(ASSUMED), `No gap for ${figure(assumed)}: that test's imports cannot be followed`));
  }
  const cells = [
    link("plain", { show: name, section: "functions" }, badge(level)),
    element("b", "number", figure(total)),
    element("span", "number muted", percentage(total, overview.counted)),
    note,
  ];
  return [element("li", "", ...cells)];
}
