// Sets a process up for `gapscan run`: gives the sources' counters what they call, and follows the runner's cases.
"use strict";

const jest = require("./follow-jest.cjs");
const node = require("./follow-node.cjs");
const vitest = require("./follow-vitest.cjs");
const recorder = require("./recorder.cjs");
const { watchTexts } = require("./texts.cjs");
const { watchTimers } = require("./timers.cjs");

/** @param {string | undefined} nodeTest The file that this process runs for `node --test`. */
function start(nodeTest) {
  // A runner that a test starts is part of that test.
  const followsRunners = !nodeTest && !recorder.isStartedByTest;
  if (nodeTest && !recorder.isStartedByTest) node.follow(nodeTest);
  if (followsRunners) {
    vitest.follow();
    jest.follow();
    watchTimers();
  }

  /**
   * @param {number} fileNumber
   * @param {string} table
   * @param {any} globals Jest's sandbox has its own.
   */
  function gapscanWatch(fileNumber, table, globals) {
    watchTexts(globals, recorder.noteTextTaken);
    if (followsRunners) {
      vitest.adopt(globals);
      jest.adopt(globals);
    }
    return recorder.sourceOf(fileNumber, table);
  }
  Object.assign(process, { gapscanWatch });
  process.on("exit", () => recorder.allowWaiting(false));
  return { runningTest: () => recorder.running().file.path };
}

module.exports = { start };
