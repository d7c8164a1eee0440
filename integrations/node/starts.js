"use strict";
// Sends the programs that `child_process` starts to the open session.
//
// The hooks sit below that module's functions, so they also see the ones that were imported earlier.
// They belong to the process, which Jest shares between its sandboxes.

const { AsyncLocalStorage } = require("node:async_hooks");
const { ChildProcess } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const vm = require("node:vm");

/**
 * @typedef {object} Greeting
 * @property {Record<string, string>} env
 * @property {string[]} unset
 * @property {string[]} intercepts
 * @property {string[]} commands
 * @property {string[] | null} launcher
 * @property {boolean} recording
 *
 * `base` has the variables of this process when the session began.
 * @typedef {{greeting: Greeting, base: NodeJS.ProcessEnv, strays: string[]}} Target
 * @typedef {{file: string, args: string[], envPairs?: string[], cwd?: string}} Start
 * @typedef {{open: Set<Target>, current: AsyncLocalStorage<Target>, isPaused: boolean}} Routing
 */

const ROUTING = Symbol.for("cli-replay.routing");
/** @type {NodeJS.Process} */
const realProcess = vm.runInThisContext("process");

/** @returns {Routing} */
function routing() {
  const prototype = /** @type {any} */ (ChildProcess.prototype);
  if (prototype[ROUTING]) {
    return prototype[ROUTING];
  }
  /** @type {Routing} */
  const state = { open: new Set(), current: new AsyncLocalStorage(), isPaused: false };
  Object.defineProperty(prototype, ROUTING, { value: state });
  const spawn = prototype.spawn;
  prototype.spawn = function (/** @type {Start} */ start) {
    const result = spawn.call(this, redirected(state, start));
    Object.assign(this, { spawnfile: start.file, spawnargs: start.args });
    return result;
  };
  const binding = /** @type {any} */ (realProcess).binding("spawn_sync");
  const spawnSync = binding.spawn;
  binding.spawn = (/** @type {Start} */ start) => spawnSync.call(binding, redirected(state, start));
  return state;
}

/**
 * Starts a program outside any session.
 * @template T
 * @param {() => T} start
 * @returns {T}
 */
function outside(start) {
  const state = routing();
  state.isPaused = true;
  try {
    return start();
  } finally {
    state.isPaused = false;
  }
}

// Windows has `Path`, which must not stay beside our `PATH`.
const fold = (/** @type {string} */ name) => (process.platform === "win32" ? name.toUpperCase() : name);
const nameOf = (/** @type {string} */ pair) => fold(pair.slice(0, pair.indexOf("=", 1)));

/**
 * @param {Routing} state
 * @param {Start} start
 * @returns {Start}
 */
function redirected(state, start) {
  const current = state.current.getStore();
  if (state.isPaused || (state.open.size === 0 && !current)) {
    return start;
  }
  const pairs = start.envPairs ?? [];
  const given = pairs.find((pair) => nameOf(pair) === "PATH")?.slice("PATH=".length) ?? "/usr/bin:/bin";
  const folders = given.split(path.delimiter);
  const named = [...state.open].find(({ greeting }) => folders.includes(greeting.intercepts[0]));
  const { greeting, base } = named ?? current ?? onlySession(state.open, start);
  if (!named && current && !state.open.has(current)) {
    return refusedIfIntercepted(greeting, start);
  }

  const searchPath = [...greeting.intercepts, ...folders.filter((it) => !greeting.intercepts.includes(it))];
  // A value that the caller has chosen outranks the scenario's, as it would in a script.
  const isChosen = (/** @type {string} */ name) =>
    pairs.some((pair) => nameOf(pair) === fold(name) && pair.slice(name.length + 1) !== base[name]);
  const applies = (/** @type {string} */ name) => !named && !isChosen(name);
  const settings = Object.entries(greeting.env).filter(([name]) => applies(name));
  const changed = { ...Object.fromEntries(settings), PATH: searchPath.join(path.delimiter) };
  const replaced = new Set([...Object.keys(changed), ...greeting.unset.filter(applies)].map(fold));
  const envPairs = pairs.filter((pair) => !replaced.has(nameOf(pair)));
  envPairs.push(...Object.entries(changed).map(([name, value]) => `${name}=${value}`));
  return sealed(greeting, { ...start, envPairs }, searchPath);
}

/**
 * @param {Set<Target>} open
 * @param {Start} start
 * @returns {Target}
 */
function onlySession(open, start) {
  const [first, ...others] = open;
  if (others.length === 0) {
    return first;
  }
  const message = `cli-replay: ${start.file} was started while ${open.size} sessions were open; give it the env of one`;
  // The sessions fail even if the caller hides the error.
  open.forEach((target) => target.strays.push(message));
  throw new Error(message);
}

/**
 * A timer or a promise of `withSession` may outlive its session.
 * @param {Greeting} greeting
 * @param {Start} start
 * @returns {Start}
 */
function refusedIfIntercepted(greeting, start) {
  if (greeting.launcher && !greeting.commands.includes(path.basename(start.file))) {
    const given = start.envPairs?.find((pair) => nameOf(pair) === "PATH") ?? "PATH=";
    return sealed(greeting, start, given.slice("PATH=".length).split(path.delimiter));
  }
  throw new Error(`cli-replay: ${start.file} was started after its session had ended`);
}

/**
 * A program that is missing is left alone, so that the caller gets the usual error.
 * @param {Greeting} greeting
 * @param {Start} start
 * @param {string[]} searchPath
 * @returns {Start}
 */
function sealed({ launcher, commands, intercepts }, start, searchPath) {
  if (!launcher) {
    return start;
  }
  const isPath = start.file.includes("/");
  const files = (isPath ? ["."] : searchPath).map((folder) => path.resolve(start.cwd || ".", folder, start.file));
  const file = isPath && commands.includes(path.basename(start.file)) ? files[0] : files.find(isProgram);
  if (file === undefined || path.dirname(file) === intercepts[0]) {
    return start;
  }
  return { ...start, file: launcher[0], args: [...launcher, file, ...start.args] };
}

/** @param {string} file */
function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

module.exports = { fold, outside, realProcess, routing };
