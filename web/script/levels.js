// The kinds of evidence, and how each is drawn. A level is a position in `LEVELS`.

import { overview } from "./data.js";
import { element } from "./dom.js";
import { count, sum } from "./words.js";

/** @import { SourceFile } from "./data.js" */

/** The shell's kinds of evidence, and one more for a function that is `mentioned` but no gap. */
export const LEVELS = [
  ...overview.levels.map(([name, meaning]) => ({ id: name, name, meaning })),
  { id: "assumed", name: "mentioned", meaning: "a test has its name, and that test's imports cannot be followed" },
];

const levelOf = (/** @type {string} */ id) => LEVELS.findIndex((level) => level.id === id);
export const ASSUMED = levelOf("assumed");
export const GAP_LEVELS = ["mentioned", "unchecked", "never_ran", "none"].map(levelOf);
export const BEST_FIRST = [...["checked", "ran", "reached", "assumed"].map(levelOf), ...GAP_LEVELS];

/** @param {number} level */
function fillOf(level) {
  return `fill ${LEVELS[level].id}${GAP_LEVELS.includes(level) ? " gap" : ""}`;
}

/** @param {number} level */
export function levelName(level) {
  return LEVELS[level].name.replace("_", " ");
}

/** @param {number} level */
export function swatch(level) {
  return element("i", `swatch ${fillOf(level)}`);
}

/** @param {number | string} level An excluded function has its reason. */
export function badge(level) {
  if (typeof level === "string") return element("span", "badge muted", `excluded: ${level}`);
  const name = level === ASSUMED ? `${levelName(level)}, no gap` : levelName(level);
  return element("span", "badge", swatch(level), name);
}

/** @param {number[]} counts By level. */
export function stripes(counts) {
  return BEST_FIRST.filter((level) => counts[level] > 0).map((level) => {
    const stripe = element("span", fillOf(level));
    stripe.style.flexGrow = String(counts[level]);
    return stripe;
  });
}

/** @param {Pick<SourceFile, "counts">[]} parts */
export function countsOf(parts) {
  return LEVELS.map((_, level) => sum(parts.map((part) => part.counts[level])));
}

/** @param {number[]} counts By level. */
export function gapsIn(counts) {
  return sum(GAP_LEVELS.map((level) => counts[level]));
}

/** @param {number[]} counts By level. */
export function gapsAmong(counts) {
  return `${count(gapsIn(counts), "gap")} among ${count(sum(counts), "function")}`;
}
