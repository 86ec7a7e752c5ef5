// A function's text may be run in a browser or a `vm`, where its probes do nothing. So taking the text is watched.
"use strict";

const realms = new WeakSet();

/**
 * @param {any} globals
 * @param {(text: string) => void} note
 */
function watchTexts(globals, note) {
  if (realms.has(globals)) return;
  realms.add(globals);
  const { prototype } = globals.Function;
  const toString = new Proxy(prototype.toString, {
    apply(original, target, given) {
      const text = String(Reflect.apply(original, target, given));
      note(text);
      return text;
    },
  });
  Reflect.set(prototype, "toString", toString);
}

module.exports = { watchTexts };
