// The map of a folder.

import { crumbs, link } from "./address.js";
import { files, isWithin, overview } from "./data.js";
import { byId, element } from "./dom.js";
import { countsOf, gapsAmong, gapsIn, stripes } from "./levels.js";
import { squarify } from "./squarify.js";
import { count, figure, sum } from "./words.js";

/** @import { Address } from "./address.js" */
/** @import { SourceFile } from "./data.js" */
/** @import { Box } from "./squarify.js" */

/**
 * @typedef {{ path: string, isFile: boolean, counts: number[], size: number }} Part
 * @typedef {{ name: string, title: string, address: Address, counts: number[], size: number }} Tile
 */

const MAX_TILES = 60;
/** A part with a smaller share of the map would be too small to hit, and goes into the tile for the rest. */
const MIN_SHARE = 0.003;
/** The tile for the rest is at least this large, so that its label fits. */
const REST_SHARE = 0.04;
const MAX_SHARE = 0.6;

/** @type {(a: { size: number }, b: { size: number }) => number} */
const largestFirst = (a, b) => b.size - a.size;

/**
 * What lies directly in a folder, largest first.
 * @param {string} folder
 * @returns {Part[]}
 */
function partsOf(folder) {
  /** @type {Map<string, SourceFile[]>} */
  const groups = new Map();
  const prefix = folder && `${folder}/`;
  for (const file of files) {
    if (!file.path.startsWith(prefix) || sum(file.counts) === 0) continue;
    const path = prefix + file.path.slice(prefix.length).split("/", 1)[0];
    const group = groups.get(path) ?? [];
    group.push(file);
    groups.set(path, group);
  }
  const parts = [];
  for (const [path, group] of groups) {
    const counts = countsOf(group);
    parts.push({ path, isFile: group[0].path === path, counts, size: sum(counts) });
  }
  return parts.sort(largestFirst);
}

/**
 * Puts the contents of a folder in its place while it would fill most of the map.
 * @param {Part[]} parts Largest first.
 * @returns {Part[]}
 */
function unfolded(parts) {
  const [largest, ...rest] = parts;
  if (!largest || largest.isFile || largest.size <= MAX_SHARE * sum(parts.map((part) => part.size))) return parts;
  return unfolded([...partsOf(largest.path), ...rest].sort(largestFirst));
}

/**
 * @param {Part[]} parts Largest first.
 * @param {Address} address
 * @returns {Tile[]}
 */
function tilesOf(parts, { folder, skip = 0, search, show }) {
  const total = sum(parts.map((part) => part.size));
  const large = parts.filter((part) => part.size >= MIN_SHARE * total).length;
  // Where nothing is large, the parts are all much alike, and some must still be shown.
  let shown = Math.min(large || MAX_TILES, MAX_TILES);
  if (parts.length === shown + 1) shown++;
  /** @type {Tile[]} */
  const tiles = parts.slice(0, shown).map(({ path, isFile, counts, size }) => {
    const title = isFile ? path : `${path}/`;
    const name = title.slice(path.lastIndexOf("/") + 1);
    return { name, title, counts, size, address: isFile ? { file: path } : { folder: path, search, show } };
  });
  if (parts.length > shown) {
    const counts = countsOf(parts.slice(shown));
    const name = `${figure(parts.length - shown)} more`;
    // Where it stands for most of the folder, it still leaves half of the map to the others.
    const others = total - sum(counts);
    const size = Math.min(Math.max(sum(counts), REST_SHARE * total), others);
    tiles.push({ name, title: name, counts, size, address: { folder, skip: skip + shown, search, show } });
  }
  return tiles.sort(largestFirst);
}

/**
 * @param {Tile} tile
 * @param {Box} box
 */
function drawTile({ name, title, address, counts }, { x, y, width, height }) {
  const made = link("tile", address, ...stripes(counts));
  made.title = `${title}: ${gapsAmong(counts)}`;
  made.setAttribute("aria-label", made.title);
  Object.assign(made.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  if (width > 46 && height > 24) {
    const label = element("span", "label", element("b", "", name));
    if (height > 44) label.append(element("span", "", count(gapsIn(counts), "gap")));
    made.append(label);
  }
  return made;
}

/** @param {Address} address */
export function drawMap(address) {
  const { folder = "", skip = 0 } = address;
  const parts = unfolded(partsOf(folder)).slice(skip);
  const tiles = tilesOf(parts, address);
  const { clientWidth: width, clientHeight: height } = byId("map");
  const scale = (width * height) / sum(tiles.map((tile) => tile.size));
  const areas = tiles.map((tile) => tile.size * scale);
  const boxes = squarify(areas, { x: 0, y: 0, width, height });
  byId("map").replaceChildren(...tiles.map((tile, at) => drawTile(tile, boxes[at])));
  if (tiles.length === 0) byId("map").append(element("p", "muted empty", "This report has no functions here."));

  byId("crumbs").replaceChildren(...crumbs(overview.project, folder));
  if (skip > 0) byId("crumbs").append(element("span", "muted", `${figure(parts.length)} more`));
  const counts = countsOf(skip > 0 ? parts : files.filter((file) => isWithin(folder, file.path)));
  byId("map-note").textContent = `${gapsAmong(counts)}. Area is the number of functions; the hatched part is gaps.`;
}
