// Numbers, paths and commands as the shell writes them.

/** @param {number} number */
export function figure(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} one
 * @param {string} many
 */
export function count(number, one, many = `${one}s`) {
  return `${figure(number)} ${number === 1 ? one : many}`;
}

/** @param {string} path */
export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((total, number) => total + number, 0);
}

/**
 * It never rounds up to 100 or down to 0.
 * @param {number} part
 * @param {number} whole
 */
export function percentage(part, whole) {
  const rounded = Math.round((part / whole) * 1000) / 10;
  const shown = part > 0 && part < whole ? Math.min(Math.max(rounded, 0.1), 99.9) : rounded;
  return `${shown.toFixed(1)}%`;
}

/**
 * A path as one argument of a command that the reader may paste into a shell.
 * @param {string} path
 */
export function shellWord(path) {
  const word = path.startsWith("-") ? `./${path}` : path;
  return /^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/**
 * Spells out control characters, and those that reorder the text around them.
 * @param {string} text
 */
export function printable(text) {
  const spelled = (/** @type {string} */ character) => `\\u{${character.charCodeAt(0).toString(16)}}`;
  return text.replace(/(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, spelled);
}
