// Notes the functions and lines that run while measuring, and reports them for the test case that ran them.
// The probes are put in by watched.rs. The `follow-*` shims say which case is running.
"use strict";

const { emit } = require("./work.cjs");

const POSITIONS_PER_FILE = 2 ** 24;
const START_OF_FILE = 0;
const END_OF_FILE = 1;
const PROBE = /\bcov_gs(\d+)\((\d+)\)/g;
/** Tells the processes and threads that a test starts which test file they run for. */
const STARTED_BY = "GAPSCAN_STARTED_BY";
const { env } = process;
const { parse, stringify } = JSON;

/** A test file, and what has been reported for it. */
class TestFile {
  /** @type {Set<number>} Each line is reported once, for the first case that runs it. */
  lines = new Set();
  /** @type {Map<string, Set<number>>} */
  callsByCase = new Map();

  /**
   * @param {string} path Empty if what runs belongs to no test file.
   * @param {boolean} shared Whether other test files may rely on what it runs.
   */
  constructor(path, shared) {
    this.path = path;
    this.shared = shared;
  }

  /** @param {string} name */
  callsOf(name) {
    const calls = this.callsByCase.get(name) ?? new Set();
    this.callsByCase.set(name, calls);
    return calls;
  }

  /**
   * @param {string} name
   * @param {number[]} calls
   * @param {number[]} lines
   */
  report(name, calls, lines) {
    emit("ran", { test: this.path, case: name, shared: this.shared, calls, lines });
  }
}

/** A source with probes. Only a probe that is not yet `seen` calls `hit`, so that most cost next to nothing. */
class Source {
  /**
   * @param {number} fileNumber
   * @param {number[]} table For each slot its line or 0, and then its function or -1.
   */
  constructor(fileNumber, table) {
    this.firstMark = fileNumber * POSITIONS_PER_FILE;
    this.table = table;
    this.seen = new Uint8Array(table.length / 2);
  }

  /** @param {number} slot */
  callAt(slot) {
    const place = this.table[2 * slot + 1] ?? -1;
    return place < 0 ? undefined : this.firstMark + place;
  }

  /** @param {number} slot */
  hit(slot) {
    if (slot === END_OF_FILE) return release(this);
    if (slot === START_OF_FILE) {
      // A module that one case loads serves the later ones too.
      share(this);
      noteLine(this.firstMark);
    } else {
      this.seen[slot] = 1;
      touched.add(this);
      const line = this.table[2 * slot];
      if (line) noteLine(this.firstMark + line);
      noteCall(this.callAt(slot));
    }
    if (!mayWait) flush();
  }
}

const inherited = env[STARTED_BY];
/** Whose it is when no runner in this process says otherwise. */
const OUTSIDE = inherited ? new TestFile(parse(inherited).path, parse(inherited).shared) : new TestFile("", true);

/** @type {Map<number, Source>} */
const sources = new Map();
/** @type {Set<Source>} Those in which some probe is `seen`. */
const touched = new Set();
/** @type {Set<unknown>} While there is any, what runs is noted for the whole file and not for the running case. */
const reasonsToShare = new Set();
/** @type {Set<number>} */
const takenTexts = new Set();

let file = OUTSIDE;
let runningCase = "";
/** The case for which things are being noted, and its functions so far. */
let owner = { name: "", calls: file.callsOf("") };
/** @type {{ calls: number[], lines: number[] }} */
let unreported = { calls: [], lines: [] };
/** A process may be killed at any time, so reports wait only where a runner is sure to call `enter` again. */
let mayWait = false;

/** @param {number} line */
function noteLine(line) {
  if (file.lines.has(line)) return;
  file.lines.add(line);
  unreported.lines.push(line);
}

/** @param {number | undefined} call */
function noteCall(call) {
  if (call === undefined || owner.calls.has(call)) return;
  owner.calls.add(call);
  unreported.calls.push(call);
}

function flush() {
  const { calls, lines } = unreported;
  if (calls.length === 0 && lines.length === 0) return;
  unreported = { calls: [], lines: [] };
  file.report(owner.name, calls, lines);
}

/** @param {TestFile} nextFile */
function changeOwner(nextFile) {
  const name = reasonsToShare.size > 0 ? "" : runningCase;
  if (nextFile === file && name === owner.name) return;
  flush();
  for (const source of touched) source.seen.fill(0);
  touched.clear();
  file = nextFile;
  owner = { name, calls: file.callsOf(name) };
}

/**
 * Says whose code runs from now on.
 * @param {TestFile} nextFile
 * @param {string} name The case, or "" for what all cases of the file may rely on.
 */
function enter(nextFile, name) {
  if (nextFile !== file) {
    // A module that throws or returns while it loads never says that it has ended.
    reasonsToShare.clear();
    if (nextFile === OUTSIDE) delete env[STARTED_BY];
    else env[STARTED_BY] = stringify({ path: nextFile.path, shared: nextFile.shared });
  }
  runningCase = name;
  changeOwner(nextFile);
}

/**
 * Until it is released, what runs is noted for the whole file.
 * @param {unknown} reason
 */
function share(reason) {
  reasonsToShare.add(reason);
  changeOwner(file);
}

/** @param {unknown} reason */
function release(reason) {
  reasonsToShare.delete(reason);
  changeOwner(file);
}

/**
 * Says that a case of the present file relies on functions that another ran.
 * @param {string} name
 * @param {Iterable<number>} others
 */
function credit(name, others) {
  const known = file.callsOf(name);
  const calls = [...others].filter((call) => !known.has(call));
  for (const call of calls) known.add(call);
  if (calls.length > 0) file.report(name, calls, []);
}

/** @param {boolean} allowed */
function allowWaiting(allowed) {
  mayWait = allowed;
  if (!allowed) flush();
}

/**
 * What a source's counter calls once, each time that the source is loaded.
 * @param {number} fileNumber
 * @param {string} table
 */
function sourceOf(fileNumber, table) {
  const source = sources.get(fileNumber) ?? new Source(fileNumber, parse(table));
  sources.set(fileNumber, source);
  return source;
}

/** @param {string} text The text of a function. */
function noteTextTaken(text) {
  if (!text.includes("cov_gs")) return;
  const calls = [];
  for (const [, fileNumber, slot] of text.matchAll(PROBE)) {
    const call = sources.get(Number(fileNumber))?.callAt(Number(slot));
    if (call === undefined || takenTexts.has(call)) continue;
    takenTexts.add(call);
    calls.push(call);
  }
  if (calls.length > 0) emit("text_taken", { calls });
}

module.exports = {
  OUTSIDE,
  TestFile,
  allowWaiting,
  credit,
  enter,
  isStartedByTest: inherited !== undefined,
  noteTextTaken,
  release,
  running: () => ({ file, name: runningCase }),
  share,
  sourceOf,
};
