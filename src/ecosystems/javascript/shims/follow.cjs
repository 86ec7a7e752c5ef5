// Follows the cases of whichever runner this process belongs to.
"use strict";

const jest = require("./follow-jest.cjs");
const node = require("./follow-node.cjs");
const vitest = require("./follow-vitest.cjs");
const recorder = require("./recorder.cjs");
const { watchTexts } = require("./texts.cjs");
const { watchTimers } = require("./timers.cjs");
const { IS_MUTANT } = require("./work.cjs");

/**
 * Returns what a copy of a source must call with its globals. Jest's sandbox has its own.
 * @param {string | undefined} nodeTest The file that this process runs for `node --test`.
 * @returns {(globals: unknown, noteTextTaken: (text: string) => void) => void}
 */
function start(nodeTest) {
  // A runner that a test starts is part of that test.
  const followsRunners = !nodeTest && !recorder.isStartedByTest;
  if (nodeTest && !recorder.isStartedByTest) node.follow(nodeTest);
  if (followsRunners) {
    vitest.follow();
    jest.follow();
    if (!IS_MUTANT) watchTimers();
  }
  process.on("exit", () => recorder.allowWaiting(false));
  return (globals, noteTextTaken) => {
    watchTexts(globals, noteTextTaken);
    if (followsRunners) {
      vitest.adopt(globals);
      jest.adopt(globals);
    }
  };
}

module.exports = { start };
