// A timer that one case leaves behind fires while another runs. What it runs is then noted for the whole file.
"use strict";

const recorder = require("./recorder.cjs");
const { callers, isProjectFrame } = require("./work.cjs");

const { setImmediate } = globalThis;

/** @param {Function} callback */
function watched(callback) {
  const setBy = recorder.running().name;
  // The runners have timers of their own, which run none of the project's code.
  if (!callers(8).some(isProjectFrame)) return callback;
  /** @this {unknown} */
  return function (/** @type {unknown[]} */ ...given) {
    if (recorder.running().name !== setBy) {
      recorder.startSharing();
      // By then, what waited for the timer in a promise has gone on too.
      setImmediate(recorder.stopSharing);
    }
    return Reflect.apply(callback, this, given);
  };
}

function watchTimers() {
  for (const name of ["setTimeout", "setInterval", "setImmediate"]) {
    const set = new Proxy(Reflect.get(globalThis, name), {
      apply(original, target, given) {
        if (typeof given[0] === "function" && recorder.running().file.path) given[0] = watched(given[0]);
        return Reflect.apply(original, target, given);
      },
    });
    Reflect.set(globalThis, name, set);
  }
}

module.exports = { watchTimers };
