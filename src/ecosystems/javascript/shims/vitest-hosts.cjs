// Starting a worker costs Vitest far more than most test files do. A *host* is a worker that Vitest has started as for
// any file, and that then stays to run whichever files it is sent. This is the main process's side; see vitest-host.cjs.
"use strict";

const { randomUUID } = require("node:crypto");
const { once } = require("node:events");
const fs = require("node:fs");
const net = require("node:net");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { Channel } = require("./channel.cjs");

/**
 * @typedef {{ moduleId: string, pool: string, project: { name: string, config: any } }} Specification
 * @typedef {{ channel: InstanceType<typeof Channel>, changed: Set<string>, isStale: boolean }} Host
 * @typedef {"nothing" | "modules" | "process"} Renewal What a file does not share with those before it.
 */

const MAX_HOSTS = 4;
const RUNNER = path.join(__dirname, "vitest-runner.mjs");
/** What a file may say about the worker that it needs. */
const PRAGMA = /@(?:(?:vitest|jest)-environment|module-tag).*/g;
/** The files that the baseline has seen pass only in a worker of their own. All runs share this folder. */
const ISOLATED = path.join(__dirname, "isolated");

/** @param {string} file */
function noteNeedsIsolation(file) {
  fs.appendFileSync(ISOLATED, `${path.normalize(file)}\0`);
}

/** @param {string} file */
function needsIsolation(file) {
  return fs.existsSync(ISOLATED) && fs.readFileSync(ISOLATED, "utf8").split("\0").includes(path.normalize(file));
}

/**
 * @param {string} home Vitest's folder.
 * @param {string[]} flags
 * @param {object} options
 */
async function load(home, flags, options) {
  const GAPSCAN_VITEST = fs.realpathSync(home);
  Object.assign(process.env, { TEST: "true", VITEST: "true", NODE_ENV: process.env.NODE_ENV ?? "test", GAPSCAN_VITEST });
  const { createVitest, parseCLI } = await import(pathToFileURL(path.join(GAPSCAN_VITEST, "dist", "node.js")).href);
  const given = flags.length > 0 ? parseCLI(["vitest", "run", ...flags]).options : {};
  const quiet = { watch: false, cache: false, coverage: { enabled: false }, reporters: [{}] };
  const vitest = await createVitest("test", { ...given, ...quiet, ...options });
  /** @type {Map<string, Specification[]>} A file has one for each project that it is in. */
  const byFile = new Map();
  for (const specification of await vitest.globTestSpecifications()) {
    const file = path.normalize(specification.moduleId);
    byFile.set(file, [...(byFile.get(file) ?? []), specification]);
  }
  return { vitest, specificationsOf: (/** @type {string} */ file) => byFile.get(file) ?? [] };
}

/** @param {Specification} specification */
function canHost({ pool, project: { config } }) {
  const hasOwnLoader = (config.runner && config.runner !== RUNNER) || config.experimental?.viteModuleRunner === false;
  return (pool === "forks" || pool === "threads") && !hasOwnLoader && !config.environmentMatchGlobs?.length;
}

/** Nothing is left on disk where the system has names for sockets. */
function newAddress() {
  const name = `gapscan-${randomUUID()}`;
  if (process.platform === "win32") return `\\\\.\\pipe\\${name}`;
  return process.platform === "linux" ? `\0${name}` : `/tmp/${name}`;
}

class Hosts {
  /** @type {Map<string, Host>} By what they can run, the one that was used last at the end. */
  hosts = new Map();
  /** @type {Promise<unknown>} Hosts start one at a time, so that each is known when it calls. */
  starting = Promise.resolve();
  /** @type {Promise<unknown>[]} */
  runs = [];

  /**
   * @param {any} vitest
   * @param {number} lanes How many files may run at once.
   */
  constructor(vitest, lanes = 1) {
    this.vitest = vitest;
    const address = newAddress();
    this.server = net.createServer().listen(address).unref();
    process.env.GAPSCAN_HOSTS = JSON.stringify(address);
    // A host never gives its place in the pool back.
    const room = 2 * MAX_HOSTS * lanes;
    for (const { config } of [vitest, ...vitest.projects]) {
      Object.assign(config, { fileParallelism: true, maxWorkers: room, minWorkers: 1, isolate: true });
      if (!config.poolOptions) continue;
      const { forks, threads } = config.poolOptions;
      config.poolOptions.forks = { ...forks, singleFork: false, isolate: true, minForks: 1, maxForks: room };
      config.poolOptions.threads = { ...threads, singleThread: false, isolate: true, minThreads: 1, maxThreads: room };
    }
  }

  /**
   * @param {Specification} specification
   * @returns {Promise<Host>}
   */
  async start(specification) {
    specification.project.config.runner = RUNNER;
    // Vitest would wait for the runs of the other hosts, which do not end.
    this.vitest.runningPromise = undefined;
    const run = this.vitest.runTestSpecifications([specification]);
    this.runs.push(run);
    const [socket] = await Promise.race([once(this.server, "connection"), run.then(() => [])]);
    if (!socket) throw new Error(`no worker came up for ${specification.moduleId}`, { cause: this.vitest.state.getUnhandledErrors() });
    return { channel: new Channel(socket), changed: new Set(), isStale: false };
  }

  /** @param {string} key */
  retire(key) {
    this.hosts.get(key)?.channel.socket.end();
    this.hosts.delete(key);
  }

  /**
   * Has the project's modules evaluated afresh from now on, and these transformed again.
   * @param {string[]} changed
   */
  forget(changed) {
    for (const host of this.hosts.values()) {
      host.isStale = true;
      for (const file of changed) host.changed.add(file);
    }
  }

  /**
   * @param {Specification} specification
   * @param {Renewal} renewal
   * @returns {Promise<import("./vitest-host.cjs").Answer>}
   */
  async run(specification, renewal, lane = 0) {
    const { moduleId: file, project, pool } = specification;
    if (!canHost(specification)) throw new Error(`${file} cannot run in a worker that stays up`);
    const key = JSON.stringify([lane, project.name, pool, fs.readFileSync(file, "utf8").match(PRAGMA)]);
    if (renewal === "process") this.retire(key);
    let host = this.hosts.get(key);
    if (!host) {
      const own = [...this.hosts.keys()].filter((it) => it.startsWith(`[${lane},`));
      if (own[0] && own.length >= MAX_HOSTS) this.retire(own[0]);
      const started = this.starting.then(() => this.start(specification));
      this.starting = started.catch(() => {});
      host = await started;
    }
    this.hosts.delete(key);
    this.hosts.set(key, host);
    host.channel.send({ file, changed: [...host.changed], renews: host.isStale || renewal !== "nothing" });
    Object.assign(host, { changed: new Set(), isStale: false });
    const answer = await host.channel.receive();
    if (!answer || answer.isSpent || renewal === "process") this.retire(key);
    return answer ?? { failure: "", cases: [], isSpent: true };
  }

  /** Ends the hosts, and runs the project's global teardown. */
  async close() {
    for (const key of this.hosts.keys()) this.retire(key);
    await Promise.allSettled(this.runs);
    await this.vitest.close();
  }
}

module.exports = { Hosts, canHost, load, needsIsolation, noteNeedsIsolation };
