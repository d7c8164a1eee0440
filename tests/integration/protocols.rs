//! JSON-RPC scripts that are written by hand: ids, frames, order and refusals.

use crate::sandbox::Sandbox;

fn served(settings: &str, events: &str) -> Sandbox {
    Sandbox::with_steps(&format!(
        "- match: {{argv: [serve]}}\n  respond: {{{settings}, script: [{events}]}}"
    ))
}

fn lines(messages: &[&str]) -> String {
    messages.join("\n") + "\n"
}

pub fn frame(body: &str) -> String {
    format!("Content-Length: {}\r\n\r\n{body}", body.len())
}

const SERVE: &str = "serve < input";

#[test]
fn tokens_and_ids_are_followed_apart_and_with_their_types() {
    let sandbox = served(
        "protocol: jsonrpc",
        r#"
        {expect_json: {id: 1, method: a, params: {workDoneToken: 2, partialResultToken: p}}},
        {expect_json: {id: 2, method: subscriptions/listen}},
        {send_json: {method: $/progress, params: {token: 2, value: 2}}},
        {send_json: {method: $/progress, params: {token: p}}},
        {send_json: {id: 1, method: elicitation/create, params: {requestId: 1}}},
        {send_json: {method: notifications/cancelled, params: {requestId: 1}}},
        {send_json: {method: notifications/cancelled, params: {requestId: 2}}},
        {send_json: {id: 2, result: {_meta: {io.modelcontextprotocol/subscriptionId: 2}}}},
        {expect_json: {method: window/workDoneProgress/cancel, params: {token: 2}}},
        {expect_json: {method: $/cancelRequest, params: {id: 1}}}"#,
    );
    let input = lines(&[
        r#"{"id":"A","method":"a","params":{"workDoneToken":"w","partialResultToken":7}}"#,
        r#"{"id":9,"method":"subscriptions/listen"}"#,
        r#"{"method":"window/workDoneProgress/cancel","params":{"token":"w"}}"#,
        r#"{"method":"$/cancelRequest","params":{"id":"A"}}"#,
    ]);
    sandbox.write("input", &input).replay(SERVE).prints(lines(&[
        r#"{"method":"$/progress","params":{"token":"w","value":2}}"#,
        r#"{"method":"$/progress","params":{"token":7}}"#,
        r#"{"id":1,"method":"elicitation/create","params":{"requestId":"A"}}"#,
        r#"{"method":"notifications/cancelled","params":{"requestId":1}}"#,
        r#"{"method":"notifications/cancelled","params":{"requestId":9}}"#,
        r#"{"id":9,"result":{"_meta":{"io.modelcontextprotocol/subscriptionId":9}}}"#,
    ]));
    sandbox
        .write("input", input.replace(r#"{"id":"A"}"#, r#"{"id":1}"#))
        .replay(SERVE)
        .fails(&["$.params.id"]);
}

#[test]
fn in_any_order_each_request_has_its_own_output_and_none_may_lack() {
    let sandbox = served(
        "protocol: jsonrpc, order: any",
        r#"
        {expect_json: {id: 0, method: initialize}}, {send_json: {id: 0, result: hi}},
        {expect_json: {id: 1, method: a}}, {expect_json: {id: 2, method: b}},
        {send_json: {method: log-a}}, {send_json: {id: 1, result: A}},
        {send_json: {id: 1, method: ask}}, {expect_json: {id: 1, result: sure}},
        {send_json: {id: 2, result: B}}, {wait: eof}"#,
    );
    let hello = r#"{"id":5,"method":"initialize"}"#;
    let (a, b) = (r#"{"id":7,"method":"a"}"#, r#"{"id":6,"method":"b"}"#);
    let answer = r#"{"id":1,"result":"sure"}"#;
    let replay = |input: &[&str]| sandbox.write("input", lines(input)).replay(SERVE);
    replay(&[hello, b, a, answer]).prints(lines(&[
        r#"{"id":5,"result":"hi"}"#,
        r#"{"id":1,"method":"ask"}"#,
        r#"{"method":"log-a"}"#,
        r#"{"id":7,"result":"A"}"#,
        r#"{"id":6,"result":"B"}"#,
    ]));
    replay(&[hello, b, answer]).fails(&["ended early"]);
    replay(&[a, hello, b, answer]).fails(&["$.method"]);
    replay(&[hello, a, answer, b]).fails(&["wrong message"]);
    let extra = replay(&[hello, a, b, answer, a]);
    let stdout = String::from_utf8_lossy(&extra.fails(&["unexpected input"]).stdout);
    assert!(stdout.contains(r#""id":7,"error""#), "{stdout}");
}

#[test]
fn an_ignored_field_may_bring_its_parents_and_a_refusal_hides_secrets() {
    let sandbox = served(
        "protocol: jsonrpc, strict_json: true, ignore_json: [params._meta.a.b/c.version]",
        "{expect_json: {id: 1, method: m}}, {send_json: {id: 1, result: 1.50}}",
    );
    let input = r#"{"id":2,"method":"m","params":{"_meta":{"a.b/c":{"version":3}}}}"#;
    sandbox
        .write("input", input)
        .replay(SERVE)
        .prints("{\"id\":2,\"result\":1.50}\n");
    let token = format!("ghp_{}", "Zq3x9Lm2".repeat(5));
    let wrong = input.replace("3}", &format!("3,\"x\":\"{token}\"}}"));
    let reply = sandbox.write("input", wrong).replay(SERVE);
    let reply = reply.fails(&["$.params"]).json();
    let reason = reply["error"]["message"].as_str().unwrap();
    assert!(reply["id"] == 2 && reason.contains("$.params") && !reason.contains(&token));
}

#[test]
fn frames_get_new_lengths_and_filled_values_stay_json() {
    let sandbox = served(
        "protocol: lsp",
        r#"
        {expect_json: {id: 1, method: m, params: '{{ .bind "text" }}'}},
        {stdout: "content-length: 0\r\nX-Kept: 1\r\n\r\n{\"params\": \"{{ .capture.text }}\"}"},
        {send_json: {id: 1, result: '{{ .capture.text }}'}}"#,
    );
    let request = frame(r#"{"id":100,"method":"m","params":"é\"\n"}"#);
    let reply = frame(r#"{"id":100,"result":"é\"\n"}"#);
    sandbox
        .write("input", format!("Content-Type: x\r\n{request}rest"))
        .replay("{ serve; cat; } < input")
        .prints(format!(
            "content-length: 20\r\nX-Kept: 1\r\n\r\n{}{reply}rest",
            r#"{"params": "é\"\n"}"#
        ));
    for (input, cause) in [
        ("{\"id\":1}\n", "no header"),
        ("X: 1\r\n\r\n", "no Content-Length"),
        ("Content-Length: -1\r\n\r\n", "no whole number"),
        ("Content-Length: 99999999999999999999\r\n\r\n", "256 MiB"),
        ("Content-Length: 9\r\n\r\n{}", "ended early"),
        ("Content-Length: 0\r\n\r\n", "not valid JSON"),
        (&"X: 1\r\n".repeat(2000), "8 KiB"),
    ] {
        sandbox.write("input", input).replay(SERVE).fails(&[cause]);
    }
}

#[test]
fn a_killed_server_command_leaves_no_old_verdict() {
    let sandbox = served(
        "protocol: jsonrpc",
        "{send_json: {method: up}}, {wait: signal}",
    );
    let stopped_by = |signal: &str| {
        sandbox.sh(&format!(
            "rm -f out; cli-replay exec --report-file report.json s.yaml -- serve > out &
             until [ -s out ]; do sleep .01; done; kill -{signal} $!; wait; cat report.json"
        ))
    };
    assert_eq!(stopped_by("TERM").passes().json()["passed"], true);
    stopped_by("KILL").fails(&["No such file"]);
}

#[test]
fn a_difference_hides_a_value_that_only_its_context_shows_to_be_secret() {
    let sandbox = served(
        "protocol: jsonrpc, strict_json: true",
        "{expect_json: {id: 1, method: m, params: {a: 1, env: {name: DB_PASSWORD, value: x}}}}",
    );
    let reason = |params: &str| {
        let input = format!(r#"{{"id":1,"method":"m","params":{{{params}}}}}"#);
        let reply = sandbox.write("input", input).replay(SERVE);
        reply.fails(&["$.params"]).json()["error"]["message"].to_string()
    };
    let pair = r#""a":1,"env":{"name":"DB_PASSWORD","value":"x"}"#;
    for params in [
        format!(r#"{pair},"password":"x7Kp2mQ9vL4z""#),
        pair.replace('x', "x7Kp2mQ9vL4z"),
    ] {
        let reason = reason(&params);
        assert!(!reason.contains("x7Kp2mQ9vL4z"), "{reason}");
    }
    let reason = reason(r#""a":25,"password":"x7Kp2mQ9vL4z""#);
    assert!(reason.contains("received: 25"), "{reason}");
}
