// A file's source, with what ran, its functions and its mutants. What is not open is folded, and opens on demand.

import { addressOf, link } from "./address.js";
import { button, element, fragment } from "./dom.js";
import { badge } from "./levels.js";
import { mutantNote } from "./mutants.js";
import { count, figure, printable } from "./words.js";

/** @import { Fn, SourceFile } from "./data.js" */

/** How many lines are open at first, of a function and of a file. */
const FUNCTION_LINES = 120;
const FILE_LINES = 2000;
const LINES_PER_CLICK = 2000;
/** How many lines are open on each side of a mutant, or of the line in the address. */
const CONTEXT_LINES = 3;
const MAX_LINE_CHARACTERS = 400;

/**
 * @template {{ line: number }} T
 * @param {T[]} items
 */
function byLine(items) {
  /** @type {Map<number, T[]>} */
  const groups = new Map();
  for (const item of items) groups.set(item.line, [...(groups.get(item.line) ?? []), item]);
  return groups;
}

export class SourceView {
  /**
   * @param {SourceFile} file
   * @param {NonNullable<SourceFile["source"]>} source
   * @param {Fn | undefined} fn The function to open, if not the file.
   */
  constructor(file, { text, ran, missed, unknown }, fn) {
    this.file = file;
    this.fn = fn;
    this.lines = text.replace(/(\r\n|\r|\n)$/, "").split(/\r\n|\r|\n/);
    this.missed = missed;
    /** @type {Map<number, string>} */
    this.states = new Map();
    for (const [state, lines] of Object.entries({ ran, missed, unknown })) {
      for (const line of lines) this.states.set(line, state);
    }
    this.mutants = byLine(file.mutants);
    this.starts = byLine(file.functions);
  }

  /** @param {number | undefined} target A line that must be open. */
  draw(target) {
    const isOpen = this.openLines(target);
    const rows = [];
    for (let first = 1, last = 1; first <= this.lines.length; first = last + 1) {
      last = first;
      while (last < this.lines.length && isOpen[last + 1] === isOpen[first]) last++;
      rows.push(isOpen[first] ? this.rows(first, last) : this.fold(first, last));
    }
    const made = element("div", "source", element("div", "lines", fragment(rows)));
    made.tabIndex = 0;
    made.setAttribute("role", "group");
    made.setAttribute("aria-label", "Source");
    return made;
  }

  /**
   * By line, whether it is open at first.
   * @param {number | undefined} target
   */
  openLines(target) {
    const first = this.fn?.line ?? 1;
    const last = this.fn?.endLine ?? this.lines.length;
    const isOpen = new Uint8Array(this.lines.length + 1);
    isOpen.fill(1, first, Math.min(first + (this.fn ? FUNCTION_LINES : FILE_LINES), last + 1));
    for (const line of this.mutants.keys()) {
      if (line < first || line > last) continue;
      isOpen.fill(1, Math.max(line - CONTEXT_LINES, first), Math.min(line + CONTEXT_LINES, last) + 1);
    }
    if (target && !isOpen[target]) isOpen.fill(1, Math.max(target - CONTEXT_LINES, 1), target + CONTEXT_LINES + 1);
    return isOpen;
  }

  /**
   * A button in place of some lines. It opens those nearest to the function, and its own lines before any others.
   * @param {number} first
   * @param {number} last
   * @returns {HTMLElement}
   */
  fold(first, last) {
    const { fn } = this;
    const isOwn = fn !== undefined && fn.line <= first && first <= fn.endLine;
    const isAbove = fn !== undefined && last < fn.line;
    let from = first;
    let to = Math.min(last, first + LINES_PER_CLICK - 1, isOwn ? fn.endLine : last);
    if (isAbove) [from, to] = [Math.max(first, last - LINES_PER_CLICK + 1), last];

    const open = () => {
      const rows = this.rows(from, to);
      const nearest = isAbove ? rows.lastElementChild : rows.firstElementChild;
      if (from > first) made.before(this.fold(first, from - 1));
      if (to < last) made.after(this.fold(to + 1, last));
      made.replaceWith(rows);
      nearest?.querySelector("a")?.focus();
    };
    const missed = this.missed.filter((line) => from <= line && line <= to).length;
    let label = `Show ${count(to - from + 1, "more line")}${isOwn ? " of this function" : ""}`;
    if (missed > 0) label += `, ${figure(missed)} missed`;
    const made = element("div", "fold", button("", open, label));
    return made;
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  rows(first, last) {
    const rows = document.createDocumentFragment();
    for (let line = first; line <= last; line++) {
      for (const fn of this.starts.get(line) ?? []) {
        if (fn !== this.fn) rows.append(element("div", "start", link("mono", addressOf(fn), fn.name), badge(fn.level)));
      }
      rows.append(this.row(line));
      for (const mutant of this.mutants.get(line) ?? []) rows.append(mutantNote(mutant));
    }
    return rows;
  }

  /** @param {number} line */
  row(line) {
    const { fn } = this;
    const isOwn = fn !== undefined && fn.line <= line && line <= fn.endLine;
    const address = isOwn ? { file: this.file.path, function: fn.name, line } : { file: this.file.path, line };
    const number = link("gutter", address, String(line));
    // Thousands of stops would make the Tab key useless.
    number.tabIndex = -1;
    const made = element("div", "line", number, this.code(this.lines[line - 1]));
    made.dataset.line = String(line);
    const state = this.states.get(line);
    if (state) {
      made.dataset.state = state;
      number.setAttribute("aria-label", `${line}, ${state}`);
    }
    return made;
  }

  /** @param {string} text */
  code(text) {
    const made = element("code", "", printable(text.slice(0, MAX_LINE_CHARACTERS)));
    if (text.length > MAX_LINE_CHARACTERS) {
      const open = () => made.replaceChildren(element("span", "long", printable(text)));
      made.append(button("", open, `Show ${count(text.length - MAX_LINE_CHARACTERS, "more character")}`));
    }
    return made;
  }
}
