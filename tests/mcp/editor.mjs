// Asks a JSON language server about one document, as an editor does. Usage: node editor.mjs TEXT
// @ts-check
import { spawn } from "node:child_process";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import rpc from "vscode-jsonrpc/node.js";

const server = spawn("json-server", ["--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
const connection = rpc.createMessageConnection(server.stdout, server.stdin);
const root = pathToFileURL(process.cwd()).href;
const uri = `${root}/my%20settings.json`;

/** @type {Promise<{uri: string, diagnostics: {message: string}[]}>} */
const published = new Promise((resolve) => {
  connection.onNotification("textDocument/publishDiagnostics", resolve);
});
connection.listen();

await connection.sendRequest("initialize", {
  processId: process.pid,
  clientInfo: { name: "cli-replay-test", version: process.env.CLIENT_VERSION ?? "1.0.0" },
  rootUri: root,
  workspaceFolders: [{ uri: root, name: basename(process.cwd()) }],
  capabilities: {},
});
await connection.sendNotification("initialized", {});
await connection.sendNotification("textDocument/didOpen", {
  textDocument: { uri, languageId: "json", version: 1, text: process.argv[2] },
});
const report = await published;
console.log(report.uri === uri, report.diagnostics[0].message);

/** @type {{name: string, location: {uri: string}}[]} */
const symbols = await connection.sendRequest("textDocument/documentSymbol", { textDocument: { uri } });
console.log(symbols[0].location.uri === uri, symbols[0].name);

await connection.sendRequest("shutdown");
await connection.sendNotification("exit");
