// Messages between two of gapscan's shims, each a line of JSON on a socket.
"use strict";

const readline = require("node:readline");

// A test may take these away.
const { parse, stringify } = JSON;

class Channel {
  /** @param {import("node:net").Socket} socket */
  constructor(socket) {
    this.socket = socket;
    const lines = readline.createInterface({ input: socket });
    this.lines = lines[Symbol.asyncIterator]();
    socket.on("error", () => {}).on("close", () => lines.close());
  }

  /** @param {object} message */
  send(message) {
    this.socket.write(stringify(message) + "\n");
  }

  /** @returns {Promise<any>} Nothing if the other side has gone. */
  async receive() {
    const line = await this.lines.next().catch(() => undefined);
    return line?.value ? parse(line.value) : undefined;
  }
}

module.exports = { Channel };
