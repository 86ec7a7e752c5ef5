// Reports each of Jest's test files as it ends.
"use strict";

const { caseName } = require("./cases.cjs");
const { emit } = require("./work.cjs");

/** @typedef {{ fullName: string, status: string, duration?: number }} Case */

module.exports = class {
  onRunStart() {
    emit("started", {});
  }

  /**
   * @param {unknown} _test
   * @param {{ testFilePath: string, testResults: Case[], testExecError?: unknown }} result
   */
  onTestResult(_test, { testFilePath: file, testResults, testExecError }) {
    for (const { fullName, status, duration } of testResults) {
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      emit("case", { file, name: caseName(fullName.trim()), outcome, seconds: (duration ?? 0) / 1000 });
    }
    if (testExecError) emit("case", { file, name: "", outcome: "failed", seconds: 0 });
    emit("ended", { file, passed: true });
  }

  onRunComplete() {
    emit("finished", {});
  }
};
