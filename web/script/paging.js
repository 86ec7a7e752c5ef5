// Long lists are drawn a part at a time.

import { button, element, fragment } from "./dom.js";
import { count, figure } from "./words.js";

const FIRST_ROWS = 25;
const MORE_ROWS = 200;

/**
 * How far the reader has opened each list, so that it is as long again after Back.
 * @type {Map<string, number>}
 */
const opened = new Map();

/**
 * @template T
 * @param {object} list
 * @param {HTMLElement} list.body Gets the rows.
 * @param {HTMLElement} list.footing Gets their number, and the button for more.
 * @param {string} list.noun
 * @param {T[]} list.items
 * @param {(item: T) => HTMLElement} list.draw
 */
export function drawPaged({ body, footing, noun, items, draw }) {
  const key = `${noun} ${location.hash}`;
  const status = element("span", "muted");
  const more = button("", showMore, "Show more");

  /** @param {number} length */
  function growTo(length) {
    body.append(fragment(items.slice(body.childElementCount, length).map(draw)));
    status.textContent = `${figure(body.childElementCount)} of ${count(items.length, noun)}`;
    more.hidden = body.childElementCount === items.length;
  }

  function showMore() {
    const before = body.childElementCount;
    opened.set(key, before + MORE_ROWS);
    growTo(before + MORE_ROWS);
    body.children[before].querySelector("a")?.focus({ preventScroll: true });
  }

  body.replaceChildren();
  footing.replaceChildren(status, more);
  growTo(opened.get(key) ?? FIRST_ROWS);
}
