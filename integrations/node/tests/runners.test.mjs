import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

const BODY = `
let session;
beforeAll(async () => {
  session = await startSession({ meta: { name: "n" }, steps: [{ match: { argv: ["ship"] } }] });
});
test("a call needs no env", () => execFileSync("ship") && undefined);
`;
const RUNNERS = {
  jest: {
    words: [],
    imports: `const { execFileSync } = require("node:child_process");
      const { startSession } = require("cli-replay");`,
  },
  vitest: {
    words: ["run"],
    imports: `import { execFileSync } from "node:child_process";
      import { afterAll, beforeAll, test } from "vitest";
      import { startSession } from "cli-replay";`,
  },
};

for (const [runner, { words, imports }] of Object.entries(RUNNERS)) {
  test(`under ${runner}, a file fails only if it leaves its session open`, (context) => {
    const file = `under-${runner}.spec.js`;
    context.after(() => fs.rmSync(file));
    const run = (ending) => {
      fs.writeFileSync(file, imports + BODY + ending);
      return spawnSync(`node_modules/.bin/${runner}`, [...words, file], { encoding: "utf8" });
    };
    const finished = run("afterAll(() => session.finish());");
    assert.equal(finished.status, 0, finished.stderr);
    const open = run("");
    assert.equal(open.status, 1);
    assert.match(open.stderr, /neither finished nor cancelled/);
  });
}
