// Checks the report in the file that is named against the published schema of Stryker's viewers.

import { readFileSync } from "node:fs";

import Ajv from "ajv";
import { schema } from "mutation-testing-report-schema";

const validate = new Ajv({ allErrors: true, formats: { uri: URL.canParse } }).compile(schema);
if (!validate(JSON.parse(readFileSync(process.argv[2], "utf8")))) {
  console.error(validate.errors);
  process.exitCode = 1;
}
