// The modules of a Vitest worker that stays up. Each is fetched and compiled once, and evaluated as often as is asked.
// Vitest 3 loads them with vite-node, and later versions with Vite's module runner.
"use strict";

const path = require("node:path");
const vm = require("node:vm");
const { isProjectFile } = require("./work.cjs");

const MODULE = "'use strict';async (";
const VITESTS_OWN = /\/(vitest|vite-node)\/dist\/|@vitest\/dist/;
const MOCKS = /\b(vi|vitest)\s*\.\s*(mock|doMock|unmock|doUnmock|resetModules|hoisted)\s*\(/;
const HOOKS = ["beforeEach", "afterEach", "beforeAll", "afterAll"];
/** What a helper does for the file that loads it first, and would not do again for the next. */
const SETS_UP = /\b((before|after|around)(Each|All)|stubGlobal|stubEnv|spyOn|useFakeTimers)\)?\s*\(/;
/** A test file that loads a module late may first have set the stage for it. */
const LOADS_LATE = /__vite_ssr_dynamic_import__\(/;

class Modules {
  /** What has been evaluated since the last renewal serves one test file only. */
  areTied = false;
  /** @type {Map<string, Promise<unknown>>} What the main process has said. */
  answers = new Map();

  /**
   * @param {any} runner
   * @param {any} state
   * @param {InstanceType<typeof import("./leftovers.cjs").Leftovers>} leftovers
   */
  constructor(runner, state, leftovers) {
    this.state = state;
    this.loader = runner.moduleRunner ?? runner.__vitest_executor;
    this.compileOnce();
    if (runner.moduleRunner) this.watchPackages(this.loader.evaluator, "runExternalModule", leftovers);
    else this.watchPackages(this.loader, "importExternalModule", leftovers);
  }

  /** A module is compiled to a function, which keeps its optimized code when it is called again. */
  compileOnce() {
    /** @type {Map<string, { code: string, compiled: unknown, mocks: boolean, setsUp: boolean, loadsLate: boolean }>} */
    const known = new Map();
    const { runInThisContext } = vm;
    Reflect.set(vm, "runInThisContext", (/** @type {string} */ code, /** @type {any} */ options) => {
      if (!options?.filename || !code.startsWith?.(MODULE)) return runInThisContext(code, options);
      let module = known.get(options.filename);
      if (module?.code !== code) {
        const compiled = runInThisContext(code, options);
        module = { code, compiled, mocks: MOCKS.test(code), setsUp: SETS_UP.test(code), loadsLate: LOADS_LATE.test(code) };
        known.set(options.filename, module);
      }
      const file = options.filename.replaceAll(path.sep, "/");
      const isTest = file === this.state.filepath;
      const isHelper = !isTest && !this.state.config.setupFiles.includes(file);
      this.areTied ||= module.mocks || (isHelper && module.setsUp) || (isTest && module.loadsLate);
      return module.compiled;
    });
  }

  /**
   * Node evaluates an installed package only once. So the globals that it sets stay, and the hooks that it adds, as
   * Testing Library does, are added again for each file that imports it.
   * @param {any} owner
   * @param {string} name Its method that imports a package.
   * @param {InstanceType<typeof import("./leftovers.cjs").Leftovers>} leftovers
   */
  watchPackages(owner, name, leftovers) {
    /** @type {any} */
    const globals = globalThis;
    /** @type {Map<string, [string, unknown[]][]>} */
    const hooksByPackage = new Map();
    /** @type {[string, unknown[]][] | undefined} */
    let added;
    for (const hook of HOOKS.filter((it) => globals[it])) {
      globals[hook] = new Proxy(globals[hook], {
        apply(original, target, given) {
          added?.push([hook, given]);
          return Reflect.apply(original, target, given);
        },
      });
    }
    leftovers.keepAll();
    const load = owner[name].bind(owner);
    owner[name] = async (/** @type {string} */ id) => {
      const hooks = hooksByPackage.get(id);
      for (const [hook, given] of hooks ?? []) globals[hook](...given);
      if (!hooks) hooksByPackage.set(id, (added = []));
      try {
        return await (hooks ? load(id) : leftovers.keeping(() => load(id)));
      } finally {
        added = undefined;
        this.areTied ||= Boolean(hooksByPackage.get(id)?.length);
      }
    };
  }

  /**
   * Spares the main process the questions that it has answered before.
   * @param {string | symbol} name
   * @param {(...given: unknown[]) => Promise<unknown>} ask
   */
  remembering(name, ask) {
    // Vite's module runner keeps what it has fetched by itself.
    if (name !== "resolve" && name !== "resolveId" && !(name === "fetch" && this.state.moduleCache)) return ask;
    return (/** @type {unknown[]} */ ...given) => {
      const key = `${name}\0${given.join("\0")}`;
      const answer = this.answers.get(key) ?? ask(...given);
      this.answers.set(key, answer);
      return answer;
    };
  }

  /** @param {string[]} files Their text has changed. */
  drop(files) {
    const { evaluatedModules } = this.state;
    for (const file of files) {
      for (const module of evaluatedModules?.fileToModulesMap.get(file) ?? []) evaluatedModules.invalidateModule(module);
      for (const key of this.answers.keys()) {
        if (key.startsWith("fetch") && key.includes(path.basename(file))) this.answers.delete(key);
      }
    }
  }

  /** @param {(id: string) => boolean} isMeant */
  unevaluate(isMeant) {
    const { moduleCache, evaluatedModules } = this.state;
    for (const [id, module] of moduleCache ?? evaluatedModules.idToModuleMap) {
      if (!isMeant(id)) continue;
      if (moduleCache) {
        moduleCache.invalidateModule(module);
      } else if (module.meta?.mockedModule) {
        evaluatedModules.invalidateModule(module);
      } else {
        Object.assign(module, { promise: undefined, exports: undefined, evaluated: false });
        module.importers.clear();
      }
    }
  }

  /** @param {string} file Another test file may have imported it. */
  prepareFor(file) {
    this.unevaluate((id) => id === file);
  }

  renew() {
    this.loader.mocker.reset();
    this.unevaluate((id) => !VITESTS_OWN.test(id));
    for (const file of Object.keys(require.cache)) {
      if (isProjectFile(file) && !file.endsWith(".node")) delete require.cache[file];
    }
    this.areTied = false;
  }
}

module.exports = { Modules };
