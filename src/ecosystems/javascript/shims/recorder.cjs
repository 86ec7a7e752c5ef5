// Takes the probes that watched.rs puts in, and notes what they stand for in the accounts that rely on it: that of the
// running case, and those of the caches that are being filled. The `follow-*` shims say which case is running.
"use strict";

const { TestFile } = require("./ledger.cjs");
const { emit } = require("./work.cjs");

/** @typedef {import("./ledger.cjs").Account} Account */

const POSITIONS_PER_FILE = 2 ** 24;
const KIND = { code: 0, startOfFile: 1, startOfCache: 2, endOfCache: 3, startOfShared: 4, endOfShared: 5 };
/** A source's table has for each slot its kind, its line or 0, and its function or -1. */
const COLUMNS = 3;
const PROBE = /\bcov_gs(\d+)\((\d+)\)/g;
/** Tells the processes and threads that a test starts which test file they run for. */
const STARTED_BY = "GAPSCAN_STARTED_BY";
// A test may take these away.
const { Int32Array, Map } = globalThis;
const { env } = process;
const { parse, stringify } = JSON;

let lastStamp = 0;

/** Some accounts that are open together. A probe that bears their stamp has told them, and need not call again. */
class Audience {
  stamp = ++lastStamp;
  /** @type {Map<Account, Audience>} */
  wider = new Map();
  /** How many of its last account's functions the others have been given. */
  passedOn = 0;

  /** @param {Account[]} accounts */
  constructor(accounts) {
    this.accounts = accounts;
  }

  /** @param {Account} account */
  with(account) {
    let audience = this.wider.get(account);
    if (!audience) {
      audience = new Audience([...this.accounts, account]);
      this.wider.set(account, audience);
    }
    return audience;
  }
}

class Source {
  present = present;

  /**
   * @param {number} fileNumber
   * @param {number[]} table
   */
  constructor(fileNumber, table) {
    this.firstMark = fileNumber * POSITIONS_PER_FILE;
    this.table = table;
    this.stamps = new Int32Array(table.length / COLUMNS);
  }

  /** @param {number} slot */
  callAt(slot) {
    const place = this.table[COLUMNS * slot + 2] ?? -1;
    return place < 0 ? undefined : this.firstMark + place;
  }

  /** @param {number} slot */
  hit(slot) {
    switch (this.table[COLUMNS * slot]) {
      case KIND.code: {
        this.stamps[slot] = present.stamp;
        const line = this.table[COLUMNS * slot + 1];
        if (line) file.addLine(this.firstMark + line);
        break;
      }
      case KIND.startOfFile:
        file.addLine(this.firstMark);
        // A module that one case loads serves the later ones too.
        startSharing();
        break;
      case KIND.startOfCache:
        startCache(file.account(this.firstMark + slot));
        break;
      case KIND.endOfCache:
        return close(file.account(this.firstMark + slot - 1));
      case KIND.startOfShared:
        startSharing();
        break;
      case KIND.endOfShared:
        return stopSharing();
    }
    note(this.callAt(slot));
  }
}

const inherited = env[STARTED_BY];
/** Whose it is when no runner in this process says otherwise. */
const OUTSIDE = inherited ? new TestFile(parse(inherited).path, parse(inherited).shared) : new TestFile("", true);

/** @type {Map<number, Source>} */
const sources = new Map();
/** @type {Set<number>} */
const takenTexts = new Set();
/** @type {Map<Account, number>} The accounts that are open besides the running case's, and how many times each. */
const opened = new Map();

let file = OUTSIDE;
let runningCase = "";
let latestCase = "";
let nobody = new Audience([]);
let audience = nobody.with(file.account(""));
/** What the sources' counters compare their stamps with. */
const present = { stamp: audience.stamp };
/** A process may be killed at any time, so reports wait only where a runner is sure to call `enter` again. */
let mayWait = false;

/** @param {number | undefined} call */
function note(call) {
  if (call !== undefined) {
    for (const account of audience.accounts) account.add(call);
  }
  if (!mayWait) file.report();
}

/** @param {Audience} next */
function address(next) {
  audience = next;
  present.stamp = next.stamp;
}

function addressAllOpen() {
  let next = nobody.with(file.account(runningCase));
  for (const account of opened.keys()) next = next.with(account);
  address(next);
}

/** @param {Account} account */
function open(account) {
  const times = opened.get(account) ?? 0;
  opened.set(account, times + 1);
  if (times === 0) address(audience.with(account));
}

/** @param {Account} account */
function close(account) {
  const times = opened.get(account) ?? 0;
  if (times > 1) opened.set(account, times - 1);
  else if (opened.delete(account)) addressAllOpen();
}

/**
 * Whoever asks a cache relies on all that has filled it.
 * @param {Account} cache
 */
function startCache(cache) {
  open(cache);
  if (audience.accounts.at(-1) !== cache || audience.passedOn === cache.calls.size) return;
  audience.passedOn = cache.calls.size;
  for (const account of audience.accounts) account.addAll(cache.calls);
}

/** Until it is stopped, what runs is noted for all cases of the file. */
function startSharing() {
  open(file.account(""));
}

function stopSharing() {
  close(file.account(""));
}

/**
 * Says whose code runs from now on.
 * @param {InstanceType<typeof TestFile>} nextFile
 * @param {string} name The case, or "" for what all cases of the file may rely on.
 */
function enter(nextFile, name) {
  if (nextFile === file && name === runningCase) return;
  if (nextFile !== file || (name !== "" && name !== latestCase)) {
    file.report();
    // Not everything says that it has ended: a module may throw while it loads.
    opened.clear();
    nobody = new Audience([]);
    latestCase = name;
  }
  if (nextFile !== file) {
    if (nextFile === OUTSIDE) delete env[STARTED_BY];
    else env[STARTED_BY] = stringify({ path: nextFile.path, shared: nextFile.shared });
  }
  file = nextFile;
  runningCase = name;
  addressAllOpen();
}

/** @param {boolean} allowed */
function allowWaiting(allowed) {
  mayWait = allowed;
  if (!allowed) file.report();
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
  allowWaiting,
  enter,
  isStartedByTest: inherited !== undefined,
  note,
  noteTextTaken,
  present,
  running: () => ({ file, name: runningCase }),
  sourceOf,
  startSharing,
  stopSharing,
};
