// The address after `#` says all that is shown, so that any view can be linked to, and Back and Forward work.

import { element } from "./dom.js";

/** @import { Fn } from "./data.js" */
/** @import { Child } from "./dom.js" */

/**
 * With `file` it is the address of some code, and without it of the overview.
 * @typedef {object} Address
 * @property {string} [folder]
 * @property {number} [skip] How many of the folder's largest parts the map leaves out.
 * @property {string} [search]
 * @property {string} [show] The kind of function that the table lists.
 * @property {string} [section] The part of the overview to scroll to.
 * @property {string} [file]
 * @property {string} [function]
 * @property {number} [line]
 */

/** @returns {Address} */
export function currentAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const text = (/** @type {string} */ name) => fields.get(name) || undefined;
  const number = (/** @type {string} */ name) => (/^\d+$/.test(text(name) ?? "") ? Number(text(name)) : undefined);
  return {
    folder: text("folder")?.replace(/\/+$/, ""),
    skip: number("skip"),
    search: text("search"),
    show: text("show"),
    section: text("section"),
    file: text("file"),
    function: text("function"),
    line: number("line"),
  };
}

/** @param {Address} address */
export function hashOf(address) {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(address)) {
    if (value) fields.set(name, String(value));
  }
  // Paths stay readable. A bare `#` would make the browser scroll before the place that is left has been noted.
  return `#${fields.toString().replaceAll("%2F", "/").replaceAll("%3A", ":") || "home"}`;
}

/**
 * It names the function, and so still holds in a later report in which the function has moved.
 * @param {Fn} fn
 * @param {number} [line]
 * @returns {Address}
 */
export function addressOf(fn, line) {
  const hasNamesake = fn.file.functions.some((other) => other !== fn && other.name === fn.name);
  return { file: fn.file.path, function: fn.name, line: line ?? (hasNamesake ? fn.line : undefined) };
}

/**
 * @param {string} className
 * @param {Address} address
 * @param {...Child} children
 */
export function link(className, address, ...children) {
  const made = element("a", className, ...children);
  made.setAttribute("href", hashOf(address));
  return made;
}

/**
 * A link to the project, and to each folder on the way to this one.
 * @param {string} project
 * @param {string} folder
 */
export function crumbs(project, folder) {
  const parts = folder.split("/").filter(Boolean);
  const links = parts.map((part, at) => link("", { folder: parts.slice(0, at + 1).join("/") }, part));
  return [link("", {}, project), ...links];
}
