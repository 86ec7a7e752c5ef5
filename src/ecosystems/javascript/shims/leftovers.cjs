// Takes away what test files have left in a worker that stays up: globals, variables, listeners and a page's content.
"use strict";

const { isMainThread } = require("node:worker_threads");

/** @typedef {Map<string | symbol, PropertyDescriptor | undefined>} Properties */

/** Vitest makes these when it first needs them. */
const RUNNERS_OWN = /^__vi(test)?_|matchers-object|expect-global|vitest/;
/** With a listener for one of these, Vitest takes the error for handled. */
const ERRORS = ["uncaughtException", "unhandledRejection"];
const HELD = ["TCPServerWrap", "UDPWrap"];
/** @type {NodeJS.EventEmitter & NodeJS.Process} */
const ownProcess = process;
/** @type {any} */
const globals = globalThis;

/**
 * @param {object} owner
 * @returns {Properties}
 */
function propertiesOf(owner) {
  return new Map(Reflect.ownKeys(owner).map((key) => [key, Reflect.getOwnPropertyDescriptor(owner, key)]));
}

/**
 * @param {Properties} one
 * @param {Properties} other
 */
function differences(one, other) {
  return [...new Set([...one.keys(), ...other.keys()])].filter((key) => {
    const [a, b] = [one.get(key), other.get(key)];
    return !a || !b || !Object.is(a.value, b.value) || a.get !== b.get;
  });
}

class Leftovers {
  hasCustomElements = false;
  /** @type {{ owner: object, kept: Properties }[]} */
  owners = [];
  folder = ownProcess.cwd();
  listeners = new Set(ERRORS.flatMap((event) => ownProcess.listeners(event)));
  page = globals.document?.documentElement?.innerHTML;
  address = globals.location?.href;

  constructor() {
    const registry = globals.customElements;
    if (!registry) return;
    const { define } = registry;
    registry.define = (/** @type {unknown[]} */ ...given) => {
      this.hasCustomElements = true;
      return define.apply(registry, given);
    };
  }

  /** Whether something was left that only the worker's end takes away, as a server that still holds its port. */
  get areLasting() {
    return this.hasCustomElements || ownProcess.getActiveResourcesInfo().some((it) => HELD.includes(it));
  }

  /** What there is now is no leftover. */
  keepAll() {
    this.owners = [globalThis, ownProcess.env, console].map((owner) => ({ owner, kept: propertiesOf(owner) }));
  }

  /**
   * What `act` sets is no leftover.
   * @template T
   * @param {() => Promise<T>} act
   */
  async keeping(act) {
    const before = this.owners.map((it) => ({ ...it, earlier: propertiesOf(it.owner) }));
    const result = await act();
    for (const { owner, kept, earlier } of before) {
      const now = propertiesOf(owner);
      for (const key of differences(earlier, now)) kept.set(key, now.get(key));
    }
    return result;
  }

  remove() {
    for (const { owner, kept } of this.owners) {
      for (const key of differences(kept, propertiesOf(owner))) {
        const descriptor = kept.get(key);
        if (RUNNERS_OWN.test(String(key))) continue;
        if (descriptor) Reflect.defineProperty(owner, key, descriptor);
        else Reflect.deleteProperty(owner, key);
      }
    }
    for (const event of ERRORS) {
      for (const listener of ownProcess.listeners(event)) {
        if (!this.listeners.has(listener)) ownProcess.off(event, /** @type {any} */ (listener));
      }
    }
    if (isMainThread && ownProcess.cwd() !== this.folder) ownProcess.chdir(this.folder);
    if (this.page !== undefined) this.clearPage();
  }

  /** Packages hold on to the head and the body, so those stay. */
  clearPage() {
    const { documentElement, head, body } = globals.document;
    const blank = globals.document.createElement("html");
    blank.innerHTML = this.page;
    for (const [part, name] of [[head, "head"], [body, "body"]]) {
      if (part) part.innerHTML = blank.querySelector(name)?.innerHTML ?? "";
    }
    for (const element of [documentElement, head, body]) {
      for (const name of element?.getAttributeNames() ?? []) element.removeAttribute(name);
    }
    try {
      if (globals.location.href !== this.address) globals.history.replaceState(null, "", this.address);
      globals.localStorage?.clear?.();
      globals.sessionStorage?.clear?.();
    } catch {
      // A page without an origin has neither a history nor a storage.
    }
  }
}

module.exports = { Leftovers };
