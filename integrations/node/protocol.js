"use strict";
// Talks to `cli-replay session`.

const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const { findProgram } = require("./program.js");

/** @typedef {import("node:net").Socket} Socket */

class Connection {
  /** What the program has printed on stderr. */
  notes = "";
  #child;
  #replies;
  #closed;
  #waiting = 0;

  /**
   * @param {string[]} args
   * @param {{cwd?: string, env: NodeJS.ProcessEnv}} place
   */
  constructor(args, place) {
    const child = spawn(findProgram(), ["session", ...args], { ...place, windowsHide: true });
    child.on("error", (error) => (this.notes += `cannot start cli-replay in ${place.cwd ?? "."}: ${error.message}`));
    // A write fails only if the program has ended, which the missing reply reports.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text) => (this.notes += text));
    this.#child = child;
    this.#replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    this.#closed = new Promise((resolve) => child.on("close", resolve));
  }

  /**
   * Gives the next reply, or `undefined` if the program has ended.
   * @param {string} [request]
   * @returns {Promise<any>}
   */
  async ask(request) {
    if (request !== undefined) {
      this.#child.stdin.write(`${request}\n`);
    }
    const line = await this.#wait(this.#replies.next());
    if (line.done) {
      await this.closed();
      return undefined;
    }
    return JSON.parse(line.value);
  }

  /** @returns {Promise<unknown>} */
  closed() {
    return this.#wait(this.#closed);
  }

  /**
   * Only a wait keeps Node running, so that a test which throws before `finish` does not hang.
   * @template T
   * @param {Promise<T>} event
   * @returns {Promise<T>}
   */
  async #wait(event) {
    const child = this.#child;
    const handles = [child, .../** @type {Socket[]} */ ([child.stdin, child.stdout, child.stderr])];
    this.#waiting += 1;
    handles.forEach((handle) => handle.ref());
    try {
      return await event;
    } finally {
      this.#waiting -= 1;
      if (this.#waiting === 0) {
        handles.forEach((handle) => handle.unref());
      }
    }
  }
}

module.exports = { Connection };
