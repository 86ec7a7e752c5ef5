// What a test file and each of its cases have run, and the reports of that.
"use strict";

const { IS_BASELINE, emit, emitAll } = require("./work.cjs");

// A test may take these away.
const { Map, Set } = globalThis;

/** The functions that one case has run, or that have run to fill one cache. In a baseline, they are probes. */
class Account {
  /** @type {Set<number>} */
  calls = new Set();
  /** @type {number[]} */
  unreported = [];

  /**
   * @param {TestFile} file
   * @param {string} [name] That of the case, or "" for all cases of the file. A cache has none, and is not reported.
   */
  constructor(file, name) {
    this.file = file;
    this.name = name;
  }

  /** @param {number} call */
  add(call) {
    if (this.calls.has(call)) return;
    this.calls.add(call);
    if (this.name === undefined) return;
    this.unreported.push(call);
    this.file.unreportedAccounts.add(this);
  }

  /** @param {Iterable<number>} calls */
  addAll(calls) {
    for (const call of calls) this.add(call);
  }
}

class TestFile {
  /** @type {Map<string | number, Account>} Cases by their names, and caches by their marks. */
  accounts = new Map();
  /** @type {Set<Account>} */
  unreportedAccounts = new Set();
  /** @type {Set<number>} Lines are kept for the file as a whole. */
  lines = new Set();
  /** @type {number[]} */
  unreportedLines = [];

  /**
   * @param {string} path Empty if what runs belongs to no test file.
   * @param {boolean} shared Whether other test files may rely on what it runs.
   */
  constructor(path, shared) {
    this.path = path;
    this.shared = shared;
  }

  /** @param {string | number} key */
  account(key) {
    let account = this.accounts.get(key);
    if (!account) {
      account = new Account(this, typeof key === "string" ? key : undefined);
      this.accounts.set(key, account);
    }
    return account;
  }

  /** @param {number} line */
  addLine(line) {
    if (this.lines.has(line)) return;
    this.lines.add(line);
    this.unreportedLines.push(line);
    this.unreportedAccounts.add(this.account(""));
  }

  report() {
    for (const account of this.unreportedAccounts) {
      this.unreportedAccounts.delete(account);
      const [calls, lines] = [account.unreported.splice(0), account.name ? [] : this.unreportedLines.splice(0)];
      const owner = { test: this.path, case: account.name, shared: this.shared };
      if (IS_BASELINE) emitAll("probe", calls.map((probe) => ({ ...owner, probe })));
      else emit("ran", { ...owner, calls, lines });
    }
  }
}

module.exports = { Account, TestFile };
