// The riskiest gaps, and the table of functions with its search.

import { addressOf, currentAddress, hashOf, link } from "./address.js";
import { functions, isWithin, overview } from "./data.js";
import { byId, element, wrappable } from "./dom.js";
import { ASSUMED, BEST_FIRST, LEVELS, badge, levelName } from "./levels.js";
import { drawPaged } from "./paging.js";
import { find } from "./search.js";
import { count, fileName } from "./words.js";

/** @import { Address } from "./address.js" */
/** @import { Fn } from "./data.js" */
/** @import { Hit } from "./search.js" */

const MAX_RISKIEST = 8;
export const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const filterBox = /** @type {HTMLSelectElement} */ (byId("filter"));

export function setUpSearch() {
  filterBox.append(new Option("All functions", ""), new Option("Gaps", "gaps"));
  for (const level of BEST_FIRST.filter((level) => level !== ASSUMED)) {
    const { name } = LEVELS[level];
    const occurs = LEVELS.some((other, at) => other.name === name && overview.counts[at] > 0);
    if (occurs) filterBox.append(new Option(levelName(level), name));
  }
  filterBox.append(new Option("Excluded", "excluded"));
  filterBox.addEventListener("input", () => {
    location.hash = hashOf({ ...currentAddress(), section: undefined, show: filterBox.value });
  });
  searchBox.addEventListener("input", () => {
    const before = currentAddress();
    const hash = hashOf({ ...before, section: undefined, search: searchBox.value });
    // One search is one step of the history, however many keys it takes.
    if (before.search && searchBox.value) location.replace(hash);
    else location.hash = hash;
  });
  searchBox.addEventListener("keydown", (event) => {
    const best = event.key === "Enter" && searchBox.value ? find(currentAddress()).at(0) : undefined;
    if (best) location.hash = hashOf(addressOfHit(best));
  });
}

/** @param {Hit} hit */
function addressOfHit({ file, fn, line }) {
  return fn ? addressOf(fn, line) : { file: file.path, line };
}

/** @param {Address} address */
export function drawRiskiest({ folder = "" }) {
  const gaps = functions.filter((fn) => fn.risk !== undefined && isWithin(folder, fn.file.path));
  byId("riskiest").replaceChildren(...gaps.slice(0, MAX_RISKIEST).map(riskyEntry));
  if (gaps.length > 0) return;
  const areAllListed = functions.filter((fn) => fn.risk !== undefined).length === overview.gaps;
  byId("riskiest").append(element("li", "muted", areAllListed ? "No gaps here." : "None of the listed gaps is here."));
}

/** @param {Fn} fn */
function riskyEntry(fn) {
  const why = [`${fileName(fn.file.path)}:${fn.line}`, levelName(Number(fn.level)), fn.factors].filter(Boolean).join(" · ");
  const parts = [element("b", "mono", fn.name), element("b", "number", fn.risk?.toFixed(1) ?? "")];
  const entry = link("plain", addressOf(fn), ...parts, element("span", "muted small", why));
  entry.title = `${fn.file.path}:${fn.line}`;
  return element("li", "", entry);
}

/** @param {Address} address */
export function drawTable(address) {
  const { folder, search = "", show = "" } = address;
  if (searchBox.value !== search) searchBox.value = search;
  filterBox.value = show;
  const items = find(address);
  const noun = items.every((hit) => hit.fn) ? "function" : "result";
  drawPaged({ body: byId("rows"), footing: byId("found"), noun, items, draw: tableRow });
  if (folder) {
    const everywhere = link("", { search, show, section: "functions" }, "Look in all folders");
    byId("found").append(element("span", "muted", `in ${folder}`), everywhere);
  }
  const unlisted = overview.totals.functions - functions.length;
  if (unlisted > 0) {
    byId("found").append(link("", { section: "left-out" }, `This page has no room for ${count(unlisted, "function")}`));
  }
}

/** @param {Hit} hit */
function tableRow(hit) {
  const { file, fn, line = fn?.line } = hit;
  const name = fn?.name ?? fileName(file.path);
  const cells = [
    element("td", "name", link("mono", addressOfHit(hit), name)),
    element("td", "place muted mono", ...wrappable(line ? `${file.path}:${line}` : file.path)),
    element("td", "evidence", fn ? badge(fn.level) : element("span", "badge muted", "file")),
    element("td", "risk number", fn?.risk?.toFixed(1) ?? ""),
  ];
  return element("tr", "", ...cells);
}
