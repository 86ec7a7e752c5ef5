// Reports the outcomes of `node --test`.
"use strict";

const { Transform } = require("node:stream");
const { emit } = require("./work.cjs");

module.exports = new Transform({
  writableObjectMode: true,
  transform({ type, data }, _encoding, done) {
    if ((type === "test:pass" || type === "test:fail") && data.details.type !== "suite") {
      const outcome = data.skip || data.todo ? "skipped" : type === "test:pass" ? "passed" : "failed";
      emit("case", { file: data.file ?? data.name, name: data.name, outcome, seconds: data.details.duration_ms / 1000 });
    }
    done();
  },
});
