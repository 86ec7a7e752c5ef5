// Vitest's `runner` setting names this file in the workers that are to stay up.
import { createRequire } from "node:module";

export default await createRequire(import.meta.url)("./vitest-host.cjs").runnerClass();
