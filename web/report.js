// Draws the report from the data in the page. Text from the repository only ever goes into text nodes.

/**
 * @typedef {{ project: string, version: string, tested: number, gaps: number, counted: number, functions: number,
 *   sources: number, testFiles: number, basis: string, warning: string | null, levels: [string, string][],
 *   excluded: Record<string, number>, requirements: number, diagnostics: number }} Overview
 * @typedef {[exported: boolean, branches: number, callers: number, commits: number]} Factors
 * @typedef {[file: number, name: string, line: number, level: number | string, risk?: number, factors?: Factors]} Row
 *   Gaps come first, by risk. An excluded function has its reason for a level.
 * @typedef {[file: string, line: number | null, name: string | null]} Link
 * @typedef {[source: string[], cut: number, chain: Link[], survivors: [number, string][]]} Detail
 * @typedef {{ name: string, path: string, isFile: boolean, counts: number[] }} Part
 * @typedef {{ x: number, y: number, width: number, height: number }} Box
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @type {{ overview: [Overview], files: [path: string, counts: number[]][], rows: Row[], details: Detail[],
 *   requirements: [id: string, covered: boolean, total: number, names: string[]][], diagnostics: [string, string][] }}
 */
const data = JSON.parse(byId("data").textContent ?? "");
const { files, rows, details } = data;
const [overview] = data.overview;
const LEVELS = [...overview.levels, ["assumed", "a test has its name, and its imports cannot be followed"]];
/** From the best evidence to the worst. */
const ORDER = ["checked", "ran", "reached", "assumed", "unchecked", "mentioned", "never_ran", "none"].map((name) =>
  LEVELS.findIndex((level) => level[0] === name),
);
const GAPS = ORDER.slice(4);
const PAGE_ROWS = 25;
const MAX_TILES = 80;
const MAX_SHARE = 0.6;
const search = /** @type {HTMLInputElement} */ (byId("search"));
const filter = /** @type {HTMLSelectElement} */ (byId("filter"));
const state = { folder: "", shown: PAGE_ROWS };

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...(Node | string)} children
 */
function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/** @param {number} number */
const figure = (number) => number.toLocaleString("en");
/** @type {(number: number, one: string, many?: string) => string} */
const count = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;
/** @param {number[]} numbers */
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
/** @param {number} level */
const fill = (level) => `fill ${LEVELS[level][0]}${GAPS.includes(level) ? " gap" : ""}`;
/** @param {number} level */
const levelName = (level) => (LEVELS[level][0] === "assumed" ? "mentioned*" : LEVELS[level][0].replace("_", " "));
/** @param {Row} row */
const placeOf = (row) => `${files[row[0]][0]}:${row[2]}`;
/** @param {string} path */
const isInFolder = (path) => !state.folder || path === state.folder || path.startsWith(`${state.folder}/`);

/** @param {number | string} level */
function badge(level) {
  return typeof level === "string"
    ? element("span", "muted", `excluded: ${level}`)
    : element("span", "", element("i", `swatch ${fill(level)}`), levelName(level));
}

/** @param {Factors} factors */
function inWords([exported, branches, callers, commits]) {
  const words = [branches && count(branches, "branch", "branches"), callers && count(callers, "caller")];
  return [exported && "exported", ...words, commits && count(commits, "recent commit")].filter(Boolean).join(", ");
}

/** @param {number[]} counts */
function stripes(counts) {
  return ORDER.filter((level) => counts[level] > 0).map((level) => {
    const stripe = element("span", fill(level));
    stripe.style.flexGrow = String(counts[level]);
    return stripe;
  });
}

/**
 * It never rounds up to 100 or down to 0.
 * @param {number} part
 * @param {number} whole
 */
function percentage(part, whole) {
  const exact = (100 * part) / whole;
  const shown = part > 0 && part < whole ? Math.min(Math.max(exact, 0.1), 99.9) : exact;
  return `${shown.toFixed(1)}%`;
}

function drawAnswer() {
  const counts = LEVELS.map((_, level) => sum(files.map((file) => file[1][level])));
  byId("tested").append(`${overview.tested.toFixed(1)}% `, element("span", "", "tested"));
  byId("totals").append(
    element("b", "", count(overview.gaps, "gap")),
    ` among ${count(overview.counted, "function")} · ${count(overview.testFiles, "test file")}`,
  );
  byId("basis").append(overview.basis);
  Object.assign(byId("warning"), { textContent: overview.warning, hidden: !overview.warning });
  byId("shares").append(...stripes(counts));
  filter.append(new Option("All functions", "all"), new Option("Gaps", "gaps"));
  for (const level of ORDER.filter((level) => counts[level] > 0)) {
    const share = percentage(counts[level], overview.counted);
    const meaning = `${GAPS.includes(level) ? "Gap: " : ""}${LEVELS[level][1]}`;
    const cells = [element("b", "number", figure(counts[level])), element("span", "number muted", share)];
    byId("legend").append(element("li", "", badge(level), ...cells, element("span", "muted", meaning)));
    filter.append(new Option(levelName(level), String(level)));
  }
  filter.append(new Option("Excluded", "excluded"));
}

/**
 * What lies directly in a folder, largest first.
 * @param {string} folder
 * @returns {Part[]}
 */
function partsOf(folder) {
  /** @type {Map<string, Part>} */
  const parts = new Map();
  const prefix = folder && `${folder}/`;
  for (const [path, counts] of files.filter((file) => file[0].startsWith(prefix) && sum(file[1]) > 0)) {
    const name = path.slice(prefix.length).split("/", 1)[0];
    const part = parts.get(name) ?? { name, path: prefix + name, isFile: prefix + name === path, counts: [] };
    parts.set(name, { ...part, counts: counts.map((number, level) => number + (part.counts[level] ?? 0)) });
  }
  return [...parts.values()].sort((a, b) => sum(b.counts) - sum(a.counts));
}

/**
 * Puts the contents of a folder in its place while it would fill most of the map.
 * @param {Part[]} parts largest first
 * @returns {Part[]}
 */
function unfolded(parts) {
  const [largest, ...rest] = parts;
  const total = sum(parts.map((part) => sum(part.counts)));
  if (!largest || largest.isFile || sum(largest.counts) <= MAX_SHARE * total) return parts;
  return unfolded([...partsOf(largest.path), ...rest].sort((a, b) => sum(b.counts) - sum(a.counts)));
}

/**
 * Lays out areas, largest first, in rows that keep them near to squares.
 * @param {number[]} areas
 * @param {Box} box
 * @returns {Box[]}
 */
function squarify(areas, { x, y, width, height }) {
  if (areas.length === 0) return [];
  const side = Math.min(width, height);
  /** @param {number} length */
  const worst = (length) => {
    const depth = sum(areas.slice(0, length)) / side;
    return Math.max(areas[0] / depth ** 2, depth ** 2 / areas[length - 1]);
  };
  let length = 1;
  while (length < areas.length && worst(length + 1) <= worst(length)) length++;
  const depth = sum(areas.slice(0, length)) / side;
  const isColumn = width >= height;
  const row = areas.slice(0, length).map((area, at) => {
    const [start, extent] = [sum(areas.slice(0, at)) / depth, area / depth];
    return isColumn ? { x, y: y + start, width: depth, height: extent } : { x: x + start, y, width: extent, height: depth };
  });
  const rest = isColumn ? { x: x + depth, y, width: width - depth, height } : { x, y: y + depth, width, height: height - depth };
  return [...row, ...squarify(areas.slice(length), rest)];
}

/**
 * @param {Part} part
 * @param {Box} box
 */
function tile(part, { x, y, width, height }) {
  const [total, gaps] = [sum(part.counts), sum(GAPS.map((level) => part.counts[level]))];
  const name = part.isFile ? part.name : `${part.name}/`;
  const made = button("tile", () => open(part.path), ...stripes(part.counts));
  made.title = `${part.path}${part.isFile ? "" : "/"}: ${count(gaps, "gap")} among ${count(total, "function")}`;
  made.setAttribute("aria-label", made.title);
  Object.assign(made.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  if (width > 48 && height > 26) {
    const second = height > 44 ? [element("span", "", count(gaps, "gap"))] : [];
    made.append(element("span", "label", element("b", "", name), ...second));
  }
  return made;
}

function drawMap() {
  const isFile = files.some((file) => file[0] === state.folder);
  let folder = isFile ? state.folder.split("/").slice(0, -1).join("/") : state.folder;
  let parts = partsOf(folder);
  while (parts.length === 1 && !parts[0].isFile) parts = partsOf((folder = parts[0].path));
  parts = unfolded(parts);
  const rest = parts.splice(MAX_TILES);
  const counts = LEVELS.map((_, level) => sum(rest.map((part) => part.counts[level])));
  if (rest.length > 0) parts.push({ name: `${figure(rest.length)} more`, path: folder, isFile: true, counts });
  parts.sort((a, b) => sum(b.counts) - sum(a.counts));
  const { clientWidth: width, clientHeight: height } = byId("map");
  const scale = (width * height) / sum(parts.map((part) => sum(part.counts)));
  const areas = parts.map((part) => sum(part.counts) * scale);
  byId("map").replaceChildren(...squarify(areas, { x: 0, y: 0, width, height }).map((box, at) => tile(parts[at], box)));
  const names = (isFile ? state.folder : folder).split("/").filter(Boolean);
  const crumbs = names.map((name, at) => button("link", () => open(names.slice(0, at + 1).join("/")), name));
  byId("crumbs").replaceChildren(button("link", () => open(""), overview.project), ...crumbs);
}

/** @param {string} path */
function open(path) {
  Object.assign(state, { folder: path, shown: PAGE_ROWS });
  drawMap();
  drawLists();
  /** @type {HTMLElement} */ (byId("crumbs").lastElementChild).focus({ preventScroll: true });
}

/** @param {Row} row */
function passesFilter([, , , level, risk]) {
  if (filter.value === "gaps") return risk !== undefined;
  if (filter.value === "excluded") return typeof level === "string";
  return filter.value === "all" || filter.value === String(level);
}

function drawLists() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const paths = files.map(([path]) => (isInFolder(path) ? path.toLowerCase() : undefined));
  const here = [...rows.keys()].filter((at) => paths[rows[at][0]] !== undefined);
  const riskiest = here.slice(0, 8).filter((at) => rows[at][4] !== undefined);
  const entry = (/** @type {number} */ at) => {
    const [, name, , level, risk, factors] = rows[at];
    const why = [levelName(Number(level)), factors && inWords(factors), placeOf(rows[at])].filter(Boolean).join(" · ");
    const lines = [element("b", "mono", name), element("b", "number", risk?.toFixed(1) ?? ""), element("span", "muted small", why)];
    return element("li", "", button("", () => showDetail(at), ...lines));
  };
  byId("riskiest").replaceChildren(...(riskiest.length > 0 ? riskiest.map(entry) : [element("li", "muted", "No gaps here.")]));

  const matches = (/** @type {Row} */ row) =>
    passesFilter(row) && words.every((word) => paths[row[0]]?.includes(word) || row[1].toLowerCase().includes(word));
  const found = here.filter((at) => matches(rows[at]));
  const line = (/** @type {number} */ at) => {
    const cells = [
      element("td", "", button("link mono", () => showDetail(at), rows[at][1])),
      element("td", "muted mono", placeOf(rows[at])),
      element("td", "", badge(rows[at][3])),
      element("td", "number", rows[at][4]?.toFixed(1) ?? ""),
    ];
    return element("tr", "", ...cells);
  };
  byId("rows").replaceChildren(...found.slice(0, state.shown).map(line));
  const where = state.folder && ` in ${state.folder}`;
  byId("found").textContent = `${figure(Math.min(state.shown, found.length))} of ${count(found.length, "function")}${where}`;
  byId("more").hidden = found.length <= state.shown;
}

/**
 * @param {Detail} detail
 * @param {number} firstLine
 */
function describe([source, cut, chain, survivors], firstLine) {
  const parts = [];
  if (survivors.length > 0) {
    const items = survivors.map(([line, change]) => element("li", "mono", `line ${line}: ${change}`));
    parts.push(element("h3", "", "Changes that no test noticed"), element("ul", "", ...items));
  }
  const steps = chain.map(([file, line, name]) =>
    element("li", "mono", name ? `${name} ` : "", element("span", name ? "muted" : "", line ? `${file}:${line}` : file)),
  );
  const way = steps.length > 0 ? element("ol", "", ...steps) : element("p", "", "No imports and calls lead here from a test.");
  const lines = source.map((text, at) => {
    const line = element("span", survivors.some(([line]) => line === firstLine + at) ? "hit" : "", text);
    line.dataset.line = String(firstLine + at);
    return line;
  });
  const code = Object.assign(element("pre", "mono", ...lines), { tabIndex: 0 });
  const rest = cut > 0 ? [element("p", "muted small", `${count(cut, "more line")} left out`)] : [];
  return [...parts, element("h3", "", "Chain from a test"), way, element("h3", "", "Source"), code, ...rest];
}

/** @param {number} at */
function showDetail(at) {
  const [, name, line, level, risk, factors] = rows[at];
  const meaning = typeof level === "number" ? `: ${LEVELS[level][1]}` : "";
  const why = factors ? ` · risk ${risk?.toFixed(1)} (${inWords(factors) || "no factors"})` : "";
  const missing = `Its source was left out to keep this page small. Run: gapscan explain ${placeOf(rows[at])}`;
  byId("detail-title").textContent = name;
  byId("detail-body").replaceChildren(
    element("p", "muted mono", placeOf(rows[at])),
    element("p", "", badge(level), meaning, why),
    ...(details[at] ? describe(details[at], line) : [element("h3", "", "Source"), element("p", "", missing)]),
  );
  /** @type {HTMLDialogElement} */ (byId("detail")).showModal();
}

function drawRequirements() {
  const rule = "An id like ABC-12 in a comment is covered when tests name every function of the files that have it.";
  byId("requirements-note").append(`${count(overview.requirements, "requirement")}. ${rule}`);
  for (const [id, covered, total, names] of data.requirements) {
    const functions = names.join(", ") + (total > names.length ? ` and ${figure(total - names.length)} more` : "");
    const cells = [element("td", "mono", id), element("td", "", covered ? "✓ covered" : "✗ not covered")];
    byId("matrix").append(element("tr", "", ...cells, element("td", "muted mono", functions)));
  }
  /** @type {HTMLElement} */ (byId("matrix").closest("div")).hidden = overview.requirements === 0;
}

function drawOmissions() {
  /** @type {Record<string, string>} */
  const reasons = { ignored: "marked by a comment to be ignored", generated: "generated or minified", stub: "stubs" };
  const forSize = "for the size of this page; gaps come first, and gapscan report FOLDER has room for more";
  /** @type {[number, string][]} */
  const cuts = [
    [overview.functions - rows.length, `functions are counted but not listed, ${forSize}.`],
    [rows.length - details.length, `functions have no source or chain here, ${forSize}.`],
    [overview.requirements - data.requirements.length, "requirements are not listed; see gapscan requirements."],
    [overview.diagnostics - data.diagnostics.length, "problems are not listed; see gapscan doctor."],
  ];
  const sentences = [
    ...Object.entries(overview.excluded).map(([why, number]) => `${count(number, "function")} not counted: ${reasons[why]}.`),
    ...cuts.filter(([number]) => number > 0).map(([number, words]) => `${figure(number)} ${words}`),
    "Never read: what .gitignore and gapscan.toml exclude, node_modules, dist, dot-folders and virtual environments.",
    ...data.diagnostics.map(([file, message]) => `${file} ${message}`),
  ];
  byId("omissions").append(...sentences.map((sentence) => element("li", "", sentence)));
}

for (const control of [search, filter]) {
  control.addEventListener("input", () => {
    state.shown = PAGE_ROWS;
    drawLists();
  });
}
byId("more").addEventListener("click", () => {
  state.shown += 8 * PAGE_ROWS;
  drawLists();
});
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === search) return;
  event.preventDefault();
  search.focus();
});
drawAnswer();
drawLists();
drawRequirements();
drawOmissions();
new ResizeObserver(drawMap).observe(byId("map"));
