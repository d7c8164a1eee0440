"use strict";
// Fails the run if a session is neither finished nor cancelled, since its calls were never verified.

const { realProcess } = require("./starts.js");

const MESSAGE = "cli-replay: a session was neither finished nor cancelled";

/** @type {Set<() => unknown>} The functions that cancel the open sessions. */
const unfinished = new Set();

function onExit() {
  realProcess.stderr.write(`${MESSAGE}\n`);
  realProcess.exitCode ||= 1;
}

/** @param {() => unknown} cancel */
function watch(cancel) {
  if (unfinished.size === 0) {
    realProcess.on("exit", onExit);
  }
  unfinished.add(cancel);
}

/** @param {() => unknown} cancel */
function unwatch(cancel) {
  unfinished.delete(cancel);
  if (unfinished.size === 0) {
    realProcess.off("exit", onExit);
  }
}

async function afterFile() {
  if (unfinished.size > 0) {
    await Promise.all([...unfinished].map((cancel) => cancel()));
    throw new Error(MESSAGE);
  }
}

// Jest and Vitest ignore the exit codes of their workers, so there a hook fails the test file.
// It must run after the file's own hooks, and Vitest runs the first one last.
const runner = /** @type {any} */ (globalThis);
const vitest = runner.__vitest_index__ ?? (runner.__vitest_worker__ && runner);
if (vitest?.afterAll && !vitest.expect?.getState?.().currentTestName) {
  vitest.afterAll(afterFile);
} else {
  addLastHookOfJest();
}

// Jest runs hooks in the order of its list, and has no public way to add one at the end.
function addLastHookOfJest() {
  const key = Object.getOwnPropertySymbols(runner).find((it) => it.description === "JEST_STATE_SYMBOL");
  const state = key && runner[key];
  if (!state || state.hasStarted) {
    return;
  }
  const ours = { type: "afterAll", fn: afterFile, parent: state.rootDescribeBlock, asyncError: new Error(MESSAGE) };
  const { hooks } = state.rootDescribeBlock;
  hooks.push(ours);
  hooks.push = (/** @type {unknown} */ hook) => hooks.splice(-1, 0, hook);
}

module.exports = { unwatch, watch };
