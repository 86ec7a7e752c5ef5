// Shows what the address names, and brings the reader back to where they were after Back or Forward.

import { currentAddress, hashOf } from "./address.js";
import { drawCode } from "./code_page.js";
import { overview } from "./data.js";
import { byId } from "./dom.js";
import { drawRiskiest, drawTable } from "./function_lists.js";
import { drawMutants } from "./mutants.js";
import { drawMap } from "./treemap.js";

/** @import { Address } from "./address.js" */

/**
 * By address, where the reader was on leaving it: how far down, and on which link of which part of the page.
 * @type {Map<string, { top: number, part?: string, href?: string | null }>}
 */
const places = new Map();
/** @type {{ hash: string, address: Address } | undefined} */
let shownNow;
/** The folder for which the overview's parts are drawn. A key typed into the search need not draw them again. */
let folderDrawn = /** @type {string | undefined} */ (undefined);

export function startNavigation() {
  history.scrollRestoration = "manual";
  addEventListener("hashchange", showAddress);
  // A link to the address that is already shown changes nothing, but should still lead to its place.
  addEventListener("click", ({ target }) => {
    const href = target instanceof Element ? target.closest("a")?.getAttribute("href") : undefined;
    if (href === location.hash) reveal(currentAddress(), shownNow?.address);
  });
  showAddress();
  let width = byId("map").clientWidth;
  new ResizeObserver(() => {
    if (byId("map").clientWidth === 0 || byId("map").clientWidth === width) return;
    width = byId("map").clientWidth;
    drawMap(currentAddress());
  }).observe(byId("map"));
}

function showAddress() {
  const before = shownNow;
  if (before) {
    const focused = document.activeElement;
    places.set(before.hash, { top: scrollY, part: focused?.closest("[id]")?.id, href: focused?.getAttribute("href") });
  }
  const address = currentAddress();
  shownNow = { hash: location.hash, address };
  draw(address);

  // Only an entry of the history that has been shown before has a state.
  const place = history.state ? places.get(location.hash) : undefined;
  history.replaceState({ wasShown: true }, "");
  if (!place) return reveal(address, before?.address);
  scrollTo(0, place.top);
  const links = (place.part && document.getElementById(place.part)?.querySelectorAll("a")) || [];
  [...links].find((made) => made.getAttribute("href") === place.href)?.focus({ preventScroll: true });
}

/** @param {Address} address */
function draw(address) {
  const { file, folder = "" } = address;
  byId("overview").hidden = file !== undefined;
  byId("code").hidden = file === undefined;
  document.title = [address.function, file ?? folder, overview.project, "gapscan"].filter(Boolean).join(" · ");
  for (const made of byId("sections").querySelectorAll("a")) {
    made.href = hashOf({ ...(file ? {} : address), section: made.dataset.section });
  }
  if (file !== undefined) return drawCode(file, address);
  drawMap(address);
  drawTable(address);
  if (folder !== folderDrawn) {
    drawRiskiest(address);
    drawMutants(address);
    folderDrawn = folder;
  }
}

/**
 * Scrolls to what a new address is about, and puts the focus there.
 * @param {Address} address
 * @param {Address | undefined} before
 */
function reveal(address, before) {
  if (address.file === undefined) revealInOverview(address, before);
  else revealInCode(address, before);
}

/**
 * @param {Address} address
 * @param {Address | undefined} before
 */
function revealInCode(address, before) {
  const isSameCode = before?.file === address.file && before?.function === address.function;
  const target = byId("code").querySelector(".target");
  if (!isSameCode || !target) {
    scrollTo(0, 0);
    byId("code-title").focus({ preventScroll: true });
  }
  if (!target) return;
  const { top, bottom } = target.getBoundingClientRect();
  const covered = byId("code-source").querySelector(".heading")?.getBoundingClientRect().bottom ?? 0;
  // The notes on its mutants follow the line.
  if (top < covered || bottom + 2 * (bottom - top) > innerHeight) scrollBy(0, top - innerHeight / 3);
}

/**
 * A step within the overview, such as a key typed or a tile chosen, leaves the page where it is.
 * @param {Address} address
 * @param {Address | undefined} before
 */
function revealInOverview(address, before) {
  const isArriving = !before || before.file !== undefined;
  const wanted = address.section ?? (isArriving && (address.search || address.show) ? "functions" : undefined);
  const section = [...byId("overview").querySelectorAll("section")].find(({ id }) => id === wanted);
  if (section) {
    section.scrollIntoView();
    // On a touch screen, a focus in the search box would bring up the keyboard.
    const box = matchMedia("(pointer: coarse)").matches ? null : section.querySelector("input");
    (box ?? section).focus({ preventScroll: true });
    return;
  }
  if (isArriving) scrollTo(0, 0);
  // The tile or crumb that had the focus is gone.
  if (before && document.activeElement === document.body) byId("crumbs").focus({ preventScroll: true });
}
