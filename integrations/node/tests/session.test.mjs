import assert from "node:assert/strict";
import { execFile, execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

import { CliReplayError, startSession, withSession } from "cli-replay";

const INLINE = {
  meta: { name: "n" },
  steps: [{ match: { argv: ["ship", "a"] }, respond: { stdout: "fake" } }],
};

/** A folder with an invented tool, and the options of a session there. */
function project(context) {
  const cwd = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "node-")));
  context.after(() => fs.rmSync(cwd, { recursive: true, maxRetries: 10 }));
  fs.mkdirSync(`${cwd}/tools`);
  const tool = (script) => fs.writeFileSync(`${cwd}/tools/ship`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  tool('echo "real $*"');
  const env = { PATH: `${cwd}/tools:/usr/bin:/bin`, KEPT: "yes" };
  const ship = (session, ...args) => spawnSync("ship", args, { cwd, env: session.env, encoding: "utf8" });
  return { cwd, file: `${cwd}/new/s.yaml`, options: { cwd, env }, tool, ship };
}

test("a missing scenario is recorded, and then replays with another folder", async (context) => {
  const { file, options, tool, ship } = project(context);
  for (const [recording, out] of [[true, "/srv/one"], [false, "/opt/two"]]) {
    const settings = { ...options, record: "missing", commands: ["ship"], dirs: { OUT: out } };
    const session = await startSession(pathToFileURL(file), settings);
    assert.equal(session.recording, recording);
    assert.equal(ship(session, out).stdout, `real ${out}\n`);
    assert.deepEqual((await session.calls())[0].argv, ["ship", out]);
    assert.equal((await session.finish()).passed, true);
    tool("exit 99");
  }
});

test("finish rejects with the diagnostic, although the test hid the failure", async (context) => {
  const { options, ship } = project(context);
  const session = await startSession(INLINE, options);
  ship(session, "other");
  await assert.rejects(session.finish(), (error) => {
    assert.ok(error instanceof CliReplayError);
    assert.match(error.message, /"ship", "other"/);
    assert.equal(error.report.calls[0].outcome, "unexpected");
    return true;
  });
});

test("a cancelled recording saves nothing, and cannot be finished", async (context) => {
  const { file, options, ship } = project(context);
  const session = await startSession(file, { ...options, record: "all", commands: ["ship"] });
  ship(session, "a");
  await session.cancel();
  await assert.rejects(session.finish(), /not finished/);
  assert.equal(fs.existsSync(file), false);
});

test("sessions are apart, and leave the environment of the process alone", async (context) => {
  const { options, ship } = project(context);
  const before = { ...process.env };
  const sessions = await Promise.all([1, 2, 3].map(() => startSession(INLINE, options)));
  assert.deepEqual({ ...process.env }, before);
  for (const session of sessions) {
    assert.equal(session.env.KEPT, "yes");
    assert.equal(ship(session, "a").stdout, "fake");
  }
  await Promise.all(sessions.map((session) => session.finish()));
});

test("a command that starts after the end does not find the real tool", async (context) => {
  const { options, ship } = project(context);
  const session = await startSession(INLINE, options);
  ship(session, "a");
  await session.finish();
  await session.cancel();
  assert.equal(ship(session, "a").error.code, "ENOENT");
});

test("what cannot start names its cause", async (context) => {
  const { file, options } = project(context);
  await assert.rejects(startSession(file, options), /s\.yaml/);
  await assert.rejects(startSession({ ...INLINE, stpes: [] }, options), /stpes/);
  await assert.rejects(startSession(INLINE, { ...options, record: "once" }), /once/);
  await assert.rejects(startSession(INLINE, { command: ["ship"] }), /no option "command"/);
  await assert.rejects(startSession(undefined), /must be a path, a URL or an object, not undefined/);
  await assert.rejects(startSession(INLINE, { dirs: { out: undefined } }), /folder "out" must be a path/);
  await assert.rejects(startSession(INLINE, { cwd: "/no/such/folder" }), /no\/such\/folder/);
});

test("a session that is never finished fails the run, and does not hang", (context) => {
  const { options } = project(context);
  const main = createRequire(import.meta.url).resolve("cli-replay");
  for (const argument of ["a", "other"]) {
    const script = `require(${JSON.stringify(main)}).startSession(${JSON.stringify(INLINE)})
      .then(({env}) => require("node:child_process").spawnSync("ship", ["${argument}"], {env}))`;
    const done = spawnSync(process.execPath, ["-e", script], { ...options, encoding: "utf8" });
    assert.equal(done.status, 1, done.stderr);
    assert.match(done.stderr, /neither finished nor cancelled/);
  }
});

test("a session in another folder and environment adds its verdict to the process's database", (context) => {
  const { cwd, options } = project(context);
  const main = createRequire(import.meta.url).resolve("cli-replay");
  const elsewhere = { env: options.env, cwd: `${cwd}/tools` };
  const script = `require(${JSON.stringify(main)}).startSession(${JSON.stringify(INLINE)}, ${JSON.stringify(elsewhere)})
    .then((session) => session.finish()).catch(() => {})`;
  execFileSync(process.execPath, ["-e", script], { cwd, env: { ...options.env, CLI_REPLAY_RESULTS: "results.db" } });
  const report = spawnSync("node_modules/.bin/cli-replay", ["report", `${cwd}/results.db`], { encoding: "utf8" });
  assert.match(report.stdout + report.stderr, /1 failed/);
});

test("the package installs the program", () => {
  assert.match(execFileSync("node_modules/.bin/cli-replay", ["--version"], { encoding: "utf8" }), /^cli-replay \d/);
});

test("a call needs no env, and on Linux no path gets past the intercept", async (context) => {
  const { cwd, options, tool } = project(context);
  tool("exit 99");
  const starts = [() => execFileSync("ship", ["a"]), async () => (await promisify(execFile)("ship", ["a"])).stdout];
  if (process.platform === "linux") {
    starts.push(() => execFileSync("timeout", ["9", `${cwd}/tools/ship`, "a"], { env: {} }));
    starts.push(() => execFileSync("/no/such/ship", ["a"]));
  }
  for (const start of starts) {
    assert.equal(`${await withSession(INLINE, options, start)}`, "fake");
  }
});

test("a sealed program keeps its exit code, its signals and its errors", async (context) => {
  await withSession({ meta: { name: "n", intercept: ["ship"] } }, project(context).options, () => {
    assert.equal(spawnSync("sh", ["-c", "exit 7"]).status, 7);
    assert.equal(spawnSync("sh", ["-c", "kill -USR1 $$"]).signal, "SIGUSR1");
    assert.equal(spawnSync("sleep", ["600"], { timeout: 200, killSignal: "SIGKILL" }).signal, "SIGKILL");
    assert.equal(spawnSync("no-such-program").error.code, "ENOENT");
  });
});

test("with several sessions open, a call that names none fails them", async (context) => {
  const { options, ship } = project(context);
  const sessions = await Promise.all([1, 2].map(() => startSession(INLINE, options)));
  assert.throws(() => spawnSync("ship", ["a"]), /2 sessions were open/);
  for (const session of sessions) {
    ship(session, "a");
    await assert.rejects(session.finish(), /2 sessions were open/);
  }
});

test("withSession tells calls apart, and names the call behind a failure", async (context) => {
  const { options } = project(context);
  await Promise.all([1, 2].map(() => withSession(INLINE, options, () => promisify(execFile)("ship", ["a"]))));
  await assert.rejects(withSession(INLINE, options, () => execFileSync("ship", ["b"], { stdio: "pipe" })), /"ship", "a"/);
});

test("a variable that the caller chooses outranks the scenario's", async (context) => {
  const { options } = project(context);
  const scenario = {
    meta: { name: "n", env: { SHIP_USER: { unset: true }, SHIP_ZONE: "north" } },
    steps: [{ match: { argv: ["ship"], env: { SHIP_USER: "ada", SHIP_ZONE: "north" } }, calls: 2 }],
  };
  await withSession(scenario, options, (session) => {
    execFileSync("ship", { env: { SHIP_USER: "ada" } });
    execFileSync("ship", { env: { ...session.env, SHIP_USER: "ada" } });
  });
});
