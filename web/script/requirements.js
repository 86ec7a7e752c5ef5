// The requirements matrix.

import { addressOf, link } from "./address.js";
import { overview, requirements } from "./data.js";
import { byId, element, wrappable } from "./dom.js";
import { countsOf, gapsAmong, gapsIn } from "./levels.js";
import { drawPaged } from "./paging.js";
import { count, figure } from "./words.js";

const MAX_LINKS = 6;

export function drawRequirements() {
  const total = count(overview.totals.requirements, "requirement");
  byId("requirements-note").textContent = `${total}. ${overview.requirementRule}`;
  byId("requirements-list").hidden = requirements.length === 0;
  const footing = byId("requirements-found");
  drawPaged({ body: byId("matrix"), footing, noun: "requirement", items: requirements, draw: requirementRow });
}

/**
 * It links to the gaps that keep it from being covered, or else to its files.
 * @param {(typeof requirements)[number]} requirement
 */
function requirementRow({ id, covered, files }) {
  const counts = countsOf(files);
  const gaps = files.flatMap((file) => file.functions).filter((fn) => fn.risk !== undefined);
  const links =
    gaps.length > 0
      ? gaps.slice(0, MAX_LINKS).map((fn) => link("mono", addressOf(fn), fn.name))
      : files.slice(0, MAX_LINKS).map(({ path }) => link("mono", { file: path }, ...wrappable(path)));
  const more = (gaps.length > 0 ? gapsIn(counts) : files.length) - links.length;
  const about = element("td", "place muted", gapsAmong(counts));
  for (const [at, made] of links.entries()) about.append(at === 0 ? ": " : ", ", made);
  if (more > 0) about.append(` and ${figure(more)} more`);
  const state = element("td", "evidence", element("span", "badge", covered ? "✓ covered" : "✗ not covered"));
  return element("tr", "", element("td", "name id mono", id), state, about);
}
