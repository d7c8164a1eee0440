//! Files that are written in the course of a conversation.

use crate::sandbox::Sandbox;

const ASK_TWICE: &str = r#"coproc serve out; ask() { echo $1 >&${COPROC[1]}; read -u ${COPROC[0]}; ls out 2>&1; }
ask list; ask one; cat out/one; ask clear"#;

#[test]
fn a_files_event_writes_at_its_point_from_the_scenario_or_a_script_file() {
    let events = [
        r#"{"files": [{"path": "out", "folder": true}]}"#,
        r#"{"expect": "list"}"#,
        r#"{"stdout": "ok\n"}"#,
        r#"{"expect": "{{ .bind \"name\" }}"}"#,
        r#"{"files": [{"path": "out/{{ .capture.name }}", "from": "made", "mode": "0600"}]}"#,
        r#"{"stdout": "ok\n"}"#,
        r#"{"expect": "clear"}"#,
        r#"{"files": [{"path": "out/one", "remove": true}]}"#,
        r#"{"stdout": "ok\n"}"#,
        r#"{"wait": "signal"}"#,
    ];
    for script in [
        format!("script: [{}]", events.join(", ")),
        "script_file: events".into(),
    ] {
        Sandbox::with_steps(&format!(
            "- {{match: {{argv: [serve, out]}}, respond: {{{script}}}}}"
        ))
        .write("events", events.join("\n"))
        .write("made", "text\n")
        .replay(ASK_TWICE)
        .prints("one\ntext\n");
    }
}

#[test]
fn a_files_event_is_confined_and_checked_like_other_files() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [serve]}, respond: {script_file: events}}");
    for (entry, cause) in [
        (r#"{"path": "../outside", "content": ""}"#, "outside"),
        (r#"{"path": "a", "from": "gone"}"#, "gone"),
        (r#"{"path": "a"}"#, "exactly one of"),
    ] {
        sandbox
            .write("events", format!(r#"{{"files": [{entry}]}}"#))
            .replay("serve")
            .fails(&[cause]);
    }
    assert!(!sandbox.root.join("outside").exists());
}

/// A client of a server that keeps its files in `out`, and then the lines that use `ask`.
fn client(lines: &str) -> String {
    format!(
        r#"set -e; rm -rf out; mkdir out; coproc serve out; server=$COPROC_PID
        ask() {{ echo "$*" >&${{COPROC[1]}}; read -u ${{COPROC[0]}} reply; }}
        {lines}
        exec {{COPROC[1]}}>&-; wait $server"#
    )
}

fn with_server() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool(
        "serve",
        r#"while read verb text; do
            case $verb in put) echo "$text" > $1/f;; drop) rm $1/f;; esac
            echo "did $verb"
            if [ $verb = late ]; then echo "$text" > $1/late; fi
        done; echo bye > $1/log"#,
    );
    sandbox
}

#[test]
fn each_file_of_a_server_appears_with_the_answer_that_made_it() {
    let script = client(
        "ask list; ls out; ask put one; cat out/f; ask put two; cat out/f; ask drop; ls out",
    ) + "; cat out/log";
    let sandbox = with_server();
    sandbox
        .record("-c serve", &script)
        .prints("one\ntwo\nbye\n");
    sandbox.moved().replay(&script).prints("one\ntwo\nbye\n");
}

#[test]
fn a_secret_in_an_earlier_state_of_a_file_is_left_out() {
    let script =
        client("ask put password=$(echo cGx1bS10YXJ0LTc3 | base64 -d); ask put none; cat out/f");
    let sandbox = with_server();
    sandbox.round_trip("-c serve", &script, "none\n");
    assert!(!sandbox.stored().contains("plum"), "{}", sandbox.stored());
}

#[cfg(target_os = "linux")]
#[test]
fn what_the_client_writes_is_not_the_servers_but_what_the_server_writes_late_is() {
    let late = "ask late text; until [ -s out/late ]; do sleep 0.01; done; ask list";
    let script = client(&format!(
        r#"{late}; f=out/report; echo "$reply" | dd of=$f 2>/dev/null"#
    )) + "; cat out/late out/report";
    let sandbox = with_server();
    let printed = "text\ndid list\n";
    sandbox.record("-c serve", &script).prints(printed);
    sandbox.disarm().replay(&script).prints(printed);
    sandbox
        .replay(&script.replace("of=$f", "of=/dev/null"))
        .fails(&["out/report"]);
}

#[test]
fn in_any_order_files_come_before_the_reply_to_each_request_that_was_open() {
    let sandbox = Sandbox::with_steps(
        "- match: {argv: [serve]}
  respond:
    protocol: jsonrpc
    order: any
    script:
      - expect_json: {id: 1, method: a}
      - expect_json: {id: 2, method: b}
      - files: [{path: f, content: one}]
      - send_json: {id: 2, result: 0}
      - expect_json: {id: 3, method: c}
      - files: [{path: f, content: two}]
      - send_json: {id: 3, result: 0}
      - expect_json: {id: 4, method: d}
      - send_json: {id: 4, result: 0}
      - send_json: {id: 1, result: 0}
      - wait: signal",
    );
    sandbox.may_warn("the answers replaced");
    for (order, seen) in [
        ("d a b c", "none two one two "),
        ("b c a d", "one two two two "),
        ("c d b a", "two two one one "),
    ] {
        let client = format!(
            r#"printf none > f; coproc serve
            for method in {order}; do
                echo '{{"id":9,"method":"'$method'"}}' >&${{COPROC[1]}}; read -u ${{COPROC[0]}}
                printf '%s ' "$(< f)"
            done"#
        );
        sandbox.replay(&client).prints(seen);
    }
}
