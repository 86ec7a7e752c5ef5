// Makes elements. Text from the repository only ever goes into text nodes and attributes.

/** @typedef {Node | string} Child */

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {...Child} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * A list that may be too long to pass as arguments.
 * @param {Child[]} children
 */
export function fragment(children) {
  const made = document.createDocumentFragment();
  for (const child of children) made.append(child);
  return made;
}

/**
 * @param {string} className
 * @param {() => void} action
 * @param {...Child} children
 */
export function button(className, action, ...children) {
  const made = element("button", className, ...children);
  made.addEventListener("click", action);
  return made;
}

/**
 * A sentence in which what stands between backticks is a command. It is for gapscan's own sentences.
 * @param {string} sentence
 * @returns {Child[]}
 */
export function withCommands(sentence) {
  return sentence.split("`").map((part, at) => (at % 2 === 1 ? element("code", "", part) : part));
}

/**
 * A path that wraps after its slashes, rather than within a name.
 * @param {string} path
 * @returns {Child[]}
 */
export function wrappable(path) {
  const parts = path.split("/");
  return parts.flatMap((part, at) => (at + 1 < parts.length ? [`${part}/`, element("wbr", "")] : [part]));
}
