// Drives a server with the official MCP client. Usage: node client.mjs NUMBER
// @ts-check
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const client = new Client({ name: "cli-replay-test", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command: "mcp-server", args: ["stdio"] }));

const { tools } = await client.listTools();
console.log(`${tools.length} tools`);

// Both stay on the machine, and both are in flight at once.
const results = await Promise.all([
  client.callTool({ name: "echo", arguments: { message: "hello {{ there }}" } }),
  client.callTool({ name: "get-sum", arguments: { a: Number(process.argv[2]), b: 2 } }),
]);
console.log(JSON.stringify(results));
await client.close();
