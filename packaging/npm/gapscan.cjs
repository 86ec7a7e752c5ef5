#!/usr/bin/env node
// Starts the gapscan binary, which npm installs as the one optional dependency that fits this machine.
"use strict";

const { spawn } = require("node:child_process");

const platform = `gapscan-${process.platform}-${process.arch}`;

/** @returns {string} */
function binary() {
  try {
    return require.resolve(`${platform}/gapscan${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(`error: ${platform} is not installed; reinstall with optional dependencies, or use cargo install`);
    process.exit(1);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
child.on("exit", (status) => process.exit(status ?? 1));
