"use strict";

const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { Connection } = require("./protocol.js");
const { fold, outside, routing } = require("./starts.js");
const { unwatch, watch } = require("./unfinished.js");

/** @import {Environment, Options, Report, Scenario, Session} from "./index.js" */
/** @import {Target} from "./starts.js" */

// A test that changes folder, or has its own `env`, must still add its verdict to this database.
const RESULTS = process.env.CLI_REPLAY_RESULTS && path.resolve(process.env.CLI_REPLAY_RESULTS);

class CliReplayError extends Error {
  name = "CliReplayError";

  /**
   * @param {string} message
   * @param {Report} [report]
   */
  constructor(message, report) {
    super(message.trim());
    // Node prints an error's other fields after its message, and these would bury it.
    Object.defineProperty(this, "report", { value: report });
  }
}

/** @type {WeakMap<Session, Target>} */
const targets = new WeakMap();

/**
 * @template T
 * @param {Scenario} scenario
 * @param {Options} options
 * @param {(session: Session) => T} test
 * @returns {Promise<Awaited<T>>}
 */
async function withSession(scenario, options, test) {
  if (typeof test !== "function") {
    throw new TypeError("withSession takes a scenario, options and a function");
  }
  const session = await startSession(scenario, options);
  let result;
  try {
    result = await routing().current.run(/** @type {Target} */ (targets.get(session)), test, session);
  } catch (error) {
    const calls = session.recording ? [] : await session.calls().catch(() => []);
    const wrong = calls.find((call) => call.error);
    await session.cancel();
    // The wrong call is most likely why the test threw.
    throw wrong ? Object.assign(new CliReplayError(`${wrong.error}`), { cause: error }) : error;
  }
  await session.finish();
  return result;
}

/**
 * @param {Scenario} scenario
 * @param {Options} [options]
 * @returns {Promise<Session>}
 */
async function startSession(scenario, options = {}) {
  const { cwd, env: base = process.env, ...settings } = options;
  const file = fileOf(scenario);
  const place = { cwd, env: RESULTS ? { ...base, CLI_REPLAY_RESULTS: RESULTS } : base };
  const connection = outside(() => new Connection([...flagsOf(settings), "--", file ?? "-"], place));

  /** @param {string} [request] */
  async function ask(request) {
    const reply = await connection.ask(request);
    if (reply === undefined) {
      throw new CliReplayError(connection.notes || "cli-replay ended unexpectedly");
    }
    return reply;
  }

  const greeting = await ask(file === undefined ? JSON.stringify(scenario) : undefined);
  const env = withChanges(base, greeting.env, greeting.unset);
  /** @type {Target} */
  const target = { greeting, base: { ...process.env }, strays: [] };
  routing().open.add(target);
  watch(cancel);

  /** @type {Promise<Report> | undefined} */
  let lastReport;

  /**
   * @param {string} request
   * @returns {Promise<Report>}
   */
  async function end(request) {
    routing().open.delete(target);
    unwatch(cancel);
    // A command that is started too late must not find the real tools.
    env.PATH = greeting.intercepts.join(path.delimiter);
    const report = await ask(request);
    await connection.closed();
    if (request === "finish") {
      announce(report, greeting.recording, connection.notes);
    }
    return report;
  }

  async function cancel() {
    await (lastReport ??= end("cancel")).catch(() => {});
  }

  /** @type {Session} */
  const session = {
    env,
    cancel,
    recording: greeting.recording,
    async calls() {
      const report = await (lastReport ?? ask("report"));
      return report.calls;
    },
    async finish() {
      if (target.strays.length > 0) {
        await cancel();
        throw new CliReplayError(target.strays.join("\n"));
      }
      const report = await (lastReport ??= end("finish"));
      if (!report.passed) {
        throw new CliReplayError(report.text, report);
      }
      return report;
    },
  };
  targets.set(session, target);
  return session;
}

/**
 * @param {Scenario} scenario
 * @returns {string | undefined}
 */
function fileOf(scenario) {
  if (typeof scenario === "string") {
    return path.resolve(scenario);
  }
  // `instanceof` fails for the URLs of another realm, which is where Jest runs its tests.
  if (typeof scenario?.href === "string") {
    return fileURLToPath(scenario.href);
  }
  if (typeof scenario !== "object" || scenario === null) {
    throw new TypeError(`the scenario must be a path, a URL or an object, not ${scenario}`);
  }
  return undefined;
}

/**
 * @param {Options} settings
 * @returns {string[]}
 */
function flagsOf({ record, commands = [], dirs = {}, flags = [], ...unknown }) {
  for (const name of Object.keys(unknown)) {
    throw new TypeError(`startSession has no option "${name}"; other flags go in "flags"`);
  }
  if (!Array.isArray(commands) || !Array.isArray(flags)) {
    throw new TypeError('"commands" and "flags" must be arrays');
  }
  for (const [name, folder] of Object.entries(dirs)) {
    if (typeof folder !== "string") {
      throw new TypeError(`the folder "${name}" must be a path, not ${folder}`);
    }
  }
  return [
    ...(record === undefined ? [] : [`--record=${record}`]),
    ...commands.map((command) => `--command=${command}`),
    ...Object.entries(dirs).map(([name, folder]) => `--dir=${name}=${folder}`),
    ...flags,
  ];
}

/**
 * @param {Environment} base
 * @param {Record<string, string>} changed
 * @param {string[]} unset
 * @returns {Environment}
 */
function withChanges(base, changed, unset) {
  const replaced = new Set([...Object.keys(changed), ...unset].map(fold));
  const kept = Object.entries(base).filter(([name]) => !replaced.has(fold(name)));
  return { ...Object.fromEntries(kept), ...changed };
}

/**
 * @param {Report} report
 * @param {boolean} recording
 * @param {string} notes
 */
function announce(report, recording, notes) {
  if (recording) {
    process.stderr.write(notes);
    return;
  }
  for (const warning of report.warnings ?? []) {
    process.emitWarning(warning, "CliReplayWarning");
  }
}

module.exports = { CliReplayError, startSession, withSession };
