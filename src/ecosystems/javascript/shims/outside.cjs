// Reports the tests that use something for which two runs at the same time could fight: a port, a file, a database.
"use strict";

const childProcess = require("node:child_process");
const dgram = require("node:dgram");
const fs = require("node:fs");
const net = require("node:net");
const os = require("node:os");
const path = require("node:path");
const { nameOf } = require("./reads.cjs");
const recorder = require("./recorder.cjs");
const { ROOT, callers, emit, isProjectFrame } = require("./work.cjs");

const DATABASE = /sqlite|libsql|duckdb|level|rocksdb|lmdb|realm|oracledb|odbc|ibm_db|libpq|pg-native|query_engine|couchbase/i;
/** The programs that load the shims too, and the compilers that the runners start. */
const HARMLESS_PROGRAM = /(^|[\\/])(node|tsx|esbuild)(\.exe)?$/;
const CACHE = /[\\/]node_modules[\\/]\.(cache|vite|vite-temp|vitest)([\\/]|$)/;
/** The functions of `node:fs` that change files, each with the places of those files among its arguments. */
const WRITERS = {
  appendFile: [0], copyFile: [1], cp: [1], createWriteStream: [0], link: [1], mkdir: [0], open: [0], rename: [0, 1],
  rm: [0], rmdir: [0], symlink: [1], truncate: [0], unlink: [0], writeFile: [0],
};

const ownFolders = [os.tmpdir(), path.join(__dirname, "..", ".."), "/dev"].map((it) => path.resolve(it) + path.sep);
/** @type {Set<string>} */
const reported = new Set();
/** @type {Set<net.Server>} */
const servers = new Set();
/** @type {Set<string>} The ports and paths on which this process has listened. */
const ownAddresses = new Set();

/** @param {string} what */
function note(what) {
  const { file, name } = recorder.running();
  const key = `${file.path}\0${name}`;
  // Outside the test files it is mostly the runner that acts.
  if (reported.has(key) || (!file.path && !callers(40).some(isProjectFrame))) return;
  reported.add(key);
  emit("outside", { test: file.path, case: name, what });
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(given: any[], target: any) => void} look Sees each call before it is made.
 */
function before(owner, name, look) {
  if (!owner[name]) return;
  owner[name] = new Proxy(owner[name], {
    apply(original, target, given) {
      look(given, target);
      return Reflect.apply(original, target, given);
    },
  });
}

/** @param {string} file */
function isOwn(file) {
  if (CACHE.test(file)) return true;
  // The project itself may lie in the temporary folder.
  return !file.startsWith(ROOT) && ownFolders.some((folder) => (file + path.sep).startsWith(folder));
}

/** Jest transforms a module when a test requires it, and keeps the result wherever the project says. */
function isJestCaching() {
  return callers(16).some((frame) => /node_modules.(@jest.transform|ts-jest)\W/.test(frame));
}

/**
 * The port or path among the arguments of `listen`, `bind` or `connect`; empty if the system is to choose one.
 * @param {any[]} given
 */
function addressIn(given) {
  const [first] = given.flat();
  const address = typeof first === "object" ? (first?.path ?? first?.port) : first;
  return typeof address === "function" || !address || address === "0" ? "" : String(address);
}

function watchNetwork() {
  before(net.Server.prototype, "listen", (given, server) => {
    const address = addressIn(given);
    servers.add(server);
    server.once("close", () => servers.delete(server));
    if (address && (Number(address) || !isOwn(path.resolve(address)))) note(`listens on ${address}`);
  });
  before(net.Socket.prototype, "connect", (given) => {
    for (const server of servers) ownAddresses.add(addressIn([server.address()]));
    const address = addressIn(given);
    if (!ownAddresses.has(address)) note(`connects to ${address}`);
  });
  before(dgram.Socket.prototype, "bind", (given) => {
    if (addressIn(given)) note(`listens on ${addressIn(given)}`);
  });
}

function watchFiles() {
  const { O_RDWR, O_WRONLY } = fs.constants;
  for (const [name, places] of Object.entries(WRITERS)) {
    /** @param {any[]} given */
    const look = (given) => {
      const flags = given[1];
      const onlyReads = typeof flags === "number" ? !(flags & (O_RDWR | O_WRONLY)) : typeof flags !== "string" || !/[wa+]/.test(flags);
      if (name === "open" && onlyReads) return;
      for (const file of places.map((place) => nameOf(given[place]))) {
        const whole = file && path.resolve(file);
        if (whole && !isOwn(whole) && !isJestCaching()) note(`writes ${whole.startsWith(ROOT) ? whole.slice(ROOT.length) : whole}`);
      }
    };
    before(fs, name, look);
    before(fs, `${name}Sync`, look);
    before(fs.promises, name, look);
  }
}

function watchPrograms() {
  for (const name of ["exec", "execFile", "execFileSync", "execSync", "spawn", "spawnSync"]) {
    before(childProcess, name, ([command]) => {
      const program = name === "exec" || name === "execSync" ? String(command).split(" ")[0] ?? "" : String(command);
      if (!HARMLESS_PROGRAM.test(program.replaceAll('"', ""))) note(`starts ${path.basename(program)}`);
    });
  }
  before(process, "dlopen", ([, file]) => {
    if (DATABASE.test(String(file).replace(ROOT, ""))) note(`loads ${path.basename(file)}`);
  });
}

function watch() {
  watchNetwork();
  watchFiles();
  watchPrograms();
}

module.exports = { watch };
