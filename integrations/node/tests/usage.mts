// This must compile against the installed package.
import { spawnSync } from "node:child_process";

import { startSession, type Report } from "cli-replay";

const session = await startSession("s.yaml", { record: "missing", commands: ["ship"], env: process.env });
spawnSync("ship", { env: session.env });
export const report: Report = await session.finish();

// @ts-expect-error There is no such mode.
await startSession("s.yaml", { record: "once" });
