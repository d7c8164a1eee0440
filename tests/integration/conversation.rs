//! Scripts, written by hand and recorded.

use crate::sandbox::Sandbox;

fn scripted(settings: &str, events: &str) -> Sandbox {
    Sandbox::with_steps(&format!(
        "- match: {{argv: [talk]}}\n  respond: {{{settings} script: [{events}]}}"
    ))
}

#[test]
fn expect_reads_no_further_than_it_needs() {
    let sandbox = scripted(
        "",
        concat!(
            r#"{expect: 'I am {{ .bind "who" }}'}, {expect_exact: OK}, {expect_bytes: 1}, "#,
            r#"{stdout: "hi {{ .capture.who }}, "}"#,
        ),
    );
    sandbox.write("input", "I am A\r\nOK!rest");
    sandbox
        .replay("cat input | { talk; cat; }")
        .prints("hi A, rest");
    sandbox
        .replay("{ talk; cat; } < input")
        .prints("hi A, rest");
}

#[test]
fn every_way_to_leave_an_expect_pending_fails() {
    let sandbox = scripted(
        "timeout: 2s,",
        "{stdout: ready}, {expect_json: {a: 1}}, {wait: eof}",
    );
    let signalled = |signal| {
        format!(
            "rm -f out; talk <> idle > out & until [ -s out ]; do sleep .01; done; \
             kill -{signal} $!; wait"
        )
    };
    sandbox.sh("mkfifo idle").passes();
    sandbox
        .replay(r#"echo '{"a": 1.0, "b": 2}' | talk"#)
        .prints("ready");
    for (script, cause) in [
        ("talk < /dev/null", "ended early"),
        ("echo '{\"a\": ' | talk", "not valid JSON"),
        ("echo '{\"a\": \"1\"}' | talk", "wrong message at $.a"),
        (
            "printf '{\"a\": 1}\\nmore\\n' | talk",
            "unexpected input: more",
        ),
        ("talk <> idle", "timed out after 2s"),
        (&signalled("TERM"), "s.yaml:4: expect_json"),
        (&signalled("KILL"), "killed"),
    ] {
        sandbox
            .exec(
                "--allow-unexpected",
                &format!("exec 2>/dev/null; {script}; true"),
            )
            .fails(&[cause]);
    }
}

#[test]
fn replies_follow_the_callers_ids_and_the_tools_requests_keep_theirs() {
    let sandbox = scripted(
        "protocol: jsonrpc,",
        r#"
        {expect_json: {id: 1, method: a}}, {expect_json: {method: note}},
        {expect_json: {id: 2, method: b}},
        {stdout: "{\"id\":2, \"result\":\"B\"}\n{\"id\":1,\"method\":\"ask\"}\n"},
        {expect_json: {id: 1, result: yes}}, {stdout: "{\"result\":\"A\", \"id\":1}\n"}"#,
    );
    let input = concat!(
        r#"printf '%s\n' '{"id":"x","method":"b"}' '{"method":"note"}' "#,
        r#"'{"id":2,"method":"a"}' '{"id":1,"result":"yes"}' | talk"#,
    );
    sandbox.replay(input).prints(
        "{\"id\":\"x\", \"result\":\"B\"}\n{\"id\":1,\"method\":\"ask\"}\n\
         {\"result\":\"A\", \"id\":2}\n",
    );
    sandbox
        .replay(&input.replace(r#""id":1,"result""#, r#""id":2,"result""#))
        .fails(&["$.id"]);
    sandbox
        .replay(&input.replace(r#""id":"x","#, ""))
        .fails(&["$.id"]);
}

/// Sends `TURNS` requests, each after the last reply, and prints the last reply.
const CLIENT: &str = r#"rm -f in out; mkfifo in out; rpc < in > out & exec 3> in 4< out
    file=$(mktemp)
    for n in $(seq $TURNS); do
        params="{\"file\":\"$file\",\"key\":\"$KEY\"}"
        echo "{\"jsonrpc\":\"2.0\",\"id\":$((n + FIRST)),\"method\":\"m\",\"params\":$params}" >&3
        read -r reply <&4; [[ $reply == *"\"id\":$((n + FIRST)),"*"$file"* ]] || exit 7
    done
    exec 3>&-; wait; echo done"#;

#[test]
fn a_recorded_exchange_is_generalised_redacted_and_strict() {
    for (turns, stored_as) in [("2", "script:"), ("200", "script_file:")] {
        let sandbox = Sandbox::new()
            .env("TURNS", turns)
            .env("KEY", "hunter2-hunter2");
        sandbox.tool(
            "rpc",
            r#"while read -r line; do
                echo "${line%%\"method\"*}\"result\"${line#*\"params\"}"
            done"#,
        );
        sandbox
            .record("-c rpc --redact-json key", CLIENT)
            .prints("done\n");
        assert!(
            sandbox.stored().contains(stored_as) && !sandbox.stored().contains("hunter2"),
            "{}",
            sandbox.stored()
        );
        let sandbox = sandbox.moved().env("FIRST", "500").env("KEY", "other");
        sandbox.replay(CLIENT).prints("done\n");
        sandbox
            .replay(&CLIENT.replace(r#"\"key\""#, r#"\"force\":true,\"key\""#))
            .ends(7, &["$.params.force"]);
    }
}

#[test]
fn framing_that_is_not_lines_replays_byte_for_byte() {
    let sandbox = Sandbox::new().env("PASS", "secret-1");
    sandbox.tool(
        "lsp",
        concat!(
            r"for turn in 1 2; do read -r header; read -r blank; ",
            r"dd bs=1 count=10 >/dev/null 2>&1; printf 'Length: 2\r\n\r\nok'; done",
        ),
    );
    let script = r#"rm -f in out; mkfifo in out; lsp < in > out & exec 3> in 4< out
        for body in "ab$PASS" 0123456789; do
            printf 'Length: 10\r\n\r\n%s' $body >&3; dd bs=1 count=15 <&4 2>/dev/null
        done; wait"#;
    sandbox.round_trip(
        "-c lsp --redact-env PASS --no-check",
        script,
        "Length: 2\r\n\r\nok".repeat(2),
    );
    assert!(!sandbox.stored().contains("secret-1"));
    sandbox
        .replay(&script.replace("0123", "0124"))
        .fails(&["wrong input at byte 17"]);
}

#[test]
fn a_follower_waits_for_its_signal_and_ends_as_it_did() {
    for (tool, signal, ending) in [
        ("exec sleep 60", "TERM", "143"),
        ("exec sleep 60", "KILL", "137"),
        (
            "trap 'echo bye; exit 0' TERM; while :; do sleep .02; done",
            "TERM",
            "0\nbye",
        ),
    ] {
        let sandbox = Sandbox::new();
        let script = format!(
            "rm -f out; logs > out & until [ -s out ]; do sleep .02; done; sleep .2; \
             kill -{signal} $!; wait $!; echo $?; tail -n +2 out"
        );
        sandbox
            .tool("logs", &format!("echo one; {tool}"))
            .round_trip("-c logs", &script, format!("{ending}\n"));
    }
}

#[test]
fn timing_keeps_the_pauses() {
    let sandbox = Sandbox::new();
    sandbox.tool("slow", "echo a; sleep .3; echo b").round_trip(
        "-c slow --timing",
        "slow",
        "a\nb\n",
    );
    sandbox
        .exec("--max-delay 100ms", "slow")
        .fails(&["--max-delay"]);
}

#[test]
fn a_ten_megabyte_message_works() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "message",
        format!(
            "{{\"jsonrpc\":\"2.0\",\"method\":\"m\",\"params\":\"{}\"}}\n",
            "x".repeat(10_000_000)
        ),
    );
    sandbox
        .tool("rpc", "cat")
        .round_trip("-c rpc", "cat message | rpc | cmp - message", "");
}
