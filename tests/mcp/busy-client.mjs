// The official MCP client, with concurrent calls and progress.
// Usage: node busy-client.mjs CALLS SERVER_COMMAND..., where CALLS is such as "echo,slow,sum"
// @ts-check
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [names, command, ...args] = process.argv.slice(2);
const { CLIENT_VERSION = "1.0.0", TRACEPARENT } = process.env;

/** @type {Record<string, {name: string, arguments: Record<string, unknown>}>} */
const calls = {
  echo: { name: "echo", arguments: { message: "hello {{ there }}" } },
  sum: { name: "get-sum", arguments: { a: 40, b: 2 } },
  wrong: { name: "get-sum", arguments: { a: 41, b: 2 } },
  slow: { name: "trigger-long-running-operation", arguments: { duration: 0.3, steps: 3 } },
};

const client = new Client({ name: "cli-replay-test", version: CLIENT_VERSION });
await client.connect(new StdioClientTransport({ command, args }));

/** @param {string} name @returns {Promise<string>} */
async function call(name) {
  let reports = 0;
  const tracing = TRACEPARENT ? { _meta: { traceparent: TRACEPARENT } } : {};
  const options = name === "slow" ? { onprogress: () => void reports++ } : {};
  try {
    const result = await client.callTool({ ...calls[name], ...tracing }, undefined, options);
    return `${name}: progress ${reports}, ${JSON.stringify(result.content)}`;
  } catch (error) {
    return `${name}: ${error}`;
  }
}

const lines = await Promise.all(names.split(",").map(call));
console.log(lines.sort().join("\n"));
await client.close();
