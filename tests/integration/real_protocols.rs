//! The official MCP client and a real language server.

use crate::sandbox::{PROJECT, Sandbox};

fn with_server(name: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new().env("MCP", &format!("{PROJECT}/tests/mcp"));
    let body = format!("exec node '{PROJECT}/tests/mcp/node_modules/{script}' \"$@\"");
    sandbox.tool(name, &body);
    sandbox
}

const EVERYTHING: &str = "@modelcontextprotocol/server-everything/dist/index.js";

#[test]
#[ignore = "needs Node, and `npm install` in tests/mcp"]
fn mcp_replays_with_progress_in_another_order_for_a_newer_traced_client() {
    let client = |calls: &str| format!("node \"$MCP/busy-client.mjs\" {calls} mcp-server stdio");
    let sandbox = with_server("mcp-server", EVERYTHING);
    sandbox
        .record("-c mcp-server --order any", &client("slow,echo,sum"))
        .passes();
    let sandbox = sandbox.moved().env("CLIENT_VERSION", "2.5.0").env(
        "TRACEPARENT",
        "00-11112222333344445555666677778888-1111222233334444-01",
    );
    for calls in ["sum,echo,slow", "echo,slow,sum", "slow,sum,echo"] {
        let replayed = sandbox.replay(&client(calls));
        let stdout = String::from_utf8_lossy(&replayed.passes().stdout);
        for line in ["slow: progress 3", "hello {{ there }}", "is 42"] {
            assert!(stdout.contains(line), "{stdout}");
        }
    }
    sandbox
        .replay(&client("echo,sum"))
        .fails(&["trigger-long-running-operation"]);
    sandbox
        .replay(&client("echo,slow,sum,sum"))
        .fails(&["unexpected input"]);
}

#[test]
#[ignore = "needs Node, and `npm install` in tests/mcp"]
fn the_verdict_of_a_server_command_is_in_its_report() {
    let sandbox = with_server("mcp-server", EVERYTHING);
    let run = |calls: &str, command: &str| {
        let client = format!("node \"$MCP/busy-client.mjs\" {calls}");
        let outcome = sandbox.sh(&format!(
            "{client} cli-replay {command} -- mcp-server stdio"
        ));
        String::from_utf8_lossy(&outcome.passes().stdout).into_owned()
    };
    let has_passed = || sandbox.sh("cat report.json").json()["passed"] == true;
    run("sum", "record -o s.yaml");
    sandbox.disarm();

    let replay = "exec --report-file report.json s.yaml";
    assert!(run("sum", replay).contains("is 42"));
    assert!(has_passed());
    assert!(run("wrong", replay).contains("received: 41"));
    assert!(!has_passed());
}

#[test]
#[ignore = "needs Node, and `npm install` in tests/mcp"]
fn a_language_server_replays_from_a_folder_whose_uri_is_encoded() {
    let server = "vscode-json-languageserver/bin/vscode-json-languageserver";
    let sandbox = with_server("json-server", server);
    let script = r#"node "$MCP/editor.mjs" '{"größe": 1, "b": }'"#;
    let stdout = "true Value expected\ntrue größe\n";
    sandbox.record("-c json-server", script).prints(stdout);
    assert!(sandbox.read("s.yaml").contains("protocol: lsp"));
    let sandbox = sandbox.moved().env("CLIENT_VERSION", "2.5.0");
    sandbox.replay(script).prints(stdout);
    sandbox
        .replay(&format!("{}; true", script.replace('1', "2")))
        .fails(&["$.params.textDocument.text"]);
}
