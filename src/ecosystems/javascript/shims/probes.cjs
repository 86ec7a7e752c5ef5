// What the copies of `gapscan mutate` call: the probes of the baseline, each mutant's canary, and the switches.
"use strict";

const recorder = require("./recorder.cjs");
const { emit, listed } = require("./work.cjs");

/** @type {Set<string | undefined>} */
const escaped = new Set();
/** @type {Map<number, number>} By probe, the stamp of those who last heard of it. */
const stamps = new Map();
/** @type {unknown} Each of Jest's test files has globals of its own. */
let latestGlobals;

/** @param {string} text */
function noteTextTaken(text) {
  for (const [, probe] of text.includes("gapscan") ? text.matchAll(/gapscan[^;]*?(\d+),\s*globalThis\)/g) : []) {
    if (!escaped.has(probe)) emit("escaped", { probe: Number(probe) });
    escaped.add(probe);
  }
}

/**
 * What a copy with switches calls each time that it is loaded. It gets the test of whether a mutant is on.
 * @returns {(mutant: number) => boolean}
 */
function gapscanSwitch() {
  const [name] = listed("switch");
  const on = name === undefined ? -1 : Number(name);
  let isTaken = false;
  return (mutant) => {
    if (mutant !== on) return false;
    // A timer may run what an earlier request loaded, which says nothing of this one.
    if (!isTaken && listed("switch")[0] === name) emit("loaded", { canary: on });
    isTaken = true;
    return true;
  };
}

/** @param {(globals: unknown, noteTextTaken: (text: string) => void) => void} adopt */
function start(adopt) {
  /**
   * What a probe calls; a mutant's canary has a negative number. Jest's sandbox has globals of its own, so the probe passes them.
   * @param {number} probe
   * @param {unknown} globals
   */
  function gapscan(probe, globals) {
    if (probe < 0) return emit("loaded", { canary: -1 - probe });
    if (globals !== latestGlobals) adopt(globals, noteTextTaken);
    latestGlobals = globals;
    if (stamps.get(probe) === recorder.present.stamp) return;
    stamps.set(probe, recorder.present.stamp);
    recorder.note(probe);
  }
  Object.assign(process, { gapscan, gapscanSwitch, gapscanLoading: recorder.startSharing, gapscanLoaded: recorder.stopSharing });
}

module.exports = { start };
