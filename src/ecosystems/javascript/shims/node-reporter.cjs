// Reports the outcomes of `node --test`.
"use strict";

const path = require("node:path");
const { Transform } = require("node:stream");
const { caseName } = require("./cases.cjs");
const { emit } = require("./work.cjs");

module.exports = new Transform({
  writableObjectMode: true,
  transform({ type, data }, _encoding, done) {
    if ((type === "test:pass" || type === "test:fail") && data.details.type !== "suite") {
      const outcome = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
      // A file that fails outside its cases is reported as a case with the file's name.
      const isWholeFile = outcome === "failed" && path.resolve(data.name) === (data.file ?? data.name);
      const name = isWholeFile ? "" : caseName(data.name);
      emit("case", { file: data.file ?? data.name, name, outcome, seconds: data.details.duration_ms / 1000 });
    }
    done();
  },
});
