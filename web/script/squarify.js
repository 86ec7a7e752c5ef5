// The layout of a treemap.

import { sum } from "./words.js";

/** @typedef {{ x: number, y: number, width: number, height: number }} Box */

/**
 * Lays out areas, largest first, in rows that keep them near to squares.
 * @param {number[]} areas They add up to the area of the box.
 * @param {Box} box
 * @returns {Box[]}
 */
export function squarify(areas, { x, y, width, height }) {
  if (areas.length === 0) return [];
  const side = Math.min(width, height);
  const depthOf = (/** @type {number} */ length) => sum(areas.slice(0, length)) / side;
  const worstRatio = (/** @type {number} */ length) =>
    Math.max(areas[0] / depthOf(length) ** 2, depthOf(length) ** 2 / areas[length - 1]);
  let length = 1;
  while (length < areas.length && worstRatio(length + 1) <= worstRatio(length)) length++;

  const depth = depthOf(length);
  const isColumn = width >= height;
  const row = [];
  let start = 0;
  for (const area of areas.slice(0, length)) {
    const extent = area / depth;
    if (isColumn) row.push({ x, y: y + start, width: depth, height: extent });
    else row.push({ x: x + start, y, width: extent, height: depth });
    start += extent;
  }
  const rest = isColumn
    ? { x: x + depth, y, width: width - depth, height }
    : { x, y: y + depth, width, height: height - depth };
  return [...row, ...squarify(areas.slice(length), rest)];
}
