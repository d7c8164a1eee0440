//! When a response is a script, and what its events are.

use bstr::ByteSlice;

use super::run::{inline_content, invoke};
use crate::domain::scenario::{Events, Template};

#[test]
fn output_before_the_end_of_the_input_makes_a_script() {
    let recorded = invoke("ship")
        .stdout("port? ")
        .stdin("oslo\n")
        .stdout("ok\n")
        .stdin_ends()
        .record();
    assert_eq!(
        recorded.events(),
        [
            "stdout: port? ",
            "expect: oslo",
            r"stdout: ok\n",
            "wait: eof"
        ]
    );
    assert_eq!(recorded.only_step().expectation.stdin, None);
    assert!(recorded.script().protocol.is_none());
    assert!(!recorded.script().strict_json);
}

#[test]
fn a_tool_that_stops_reading_awaits_only_what_it_took() {
    let recorded = invoke("ship")
        .stdin("one\ntwo\n")
        .stdin_ends()
        .stdout("ok")
        .leaves_unread(4)
        .record();
    assert_eq!(recorded.events(), ["expect: one", "stdout: ok"]);
}

#[test]
fn half_a_line_of_input_waits_for_its_end() {
    let recorded = invoke("ship")
        .stdin("os")
        .stdout("a")
        .stdin("lo\n")
        .stdout("b")
        .record();
    assert_eq!(
        recorded.events(),
        ["stdout: a", "expect: oslo", "stdout: b"]
    );
}

#[test]
fn input_that_is_not_lines_is_awaited_byte_for_byte() {
    let recorded = invoke("ship").stdin("a\r\n").stdout("ok").record();
    assert_eq!(recorded.events(), [r"expect_exact: a\r\n", "stdout: ok"]);
}

#[test]
fn the_order_of_the_streams_is_kept_only_when_they_were_merged() {
    let call = || invoke("ship").stderr("first").stdout("second");
    let merged = call().with(|start| start.merged = true).record();
    assert_eq!(merged.events(), ["stderr: first", "stdout: second"]);

    let apart = call().record();
    assert_eq!(apart.only_step().response.script, None);
    assert_eq!(apart.only_step().response.stderr, inline_content("first"));
}

#[test]
fn a_call_that_was_stopped_waits_for_its_signal() {
    let terminated = invoke("ship")
        .stdout("up")
        .gets_terminated()
        .stdout("bye")
        .record();
    assert_eq!(
        terminated.events(),
        ["stdout: up", "wait: signal", "stdout: bye"]
    );
    assert_eq!(terminated.only_step().response.exit.here(), 143);

    let killed = invoke("ship").stdout("up").gets_killed().record();
    assert_eq!(killed.events(), ["stdout: up", "wait: signal"]);
    assert_eq!(killed.only_step().response.exit.here(), 137);
}

#[test]
fn json_rpc_is_a_script_even_when_all_the_input_came_first() {
    let recorded = invoke("ship serve")
        .stdin("{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"ping\"}\n")
        .stdin_ends()
        .stdout("{\"id\":7}\n{\"method\":\"bye\"}\n")
        .record();
    assert!(recorded.script().protocol.is_some());
    assert!(recorded.script().strict_json);
    assert_eq!(
        recorded.events(),
        [
            r#"expect_json: {"id":7,"jsonrpc":"2.0","method":"ping"}"#,
            "wait: eof",
            r#"send_json: {"id":7}"#,
            r#"send_json: {"method":"bye"}"#
        ]
    );
}

#[test]
fn other_json_is_compared_as_json_but_is_no_json_rpc() {
    let recorded = invoke("ship")
        .stdin("{\"port\": \"oslo\"}\n")
        .stdout("ok")
        .record();
    assert_eq!(
        recorded.events(),
        [r#"expect_json: {"port":"oslo"}"#, "stdout: ok"]
    );
    assert!(recorded.script().protocol.is_none());
}

#[test]
fn half_a_json_rpc_message_waits_for_its_other_half() {
    let recorded = invoke("ship serve")
        .stdin("{\"id\":1,\"method\":\"a\"}\n")
        .stdout("{\"id\"")
        .stderr("log\n")
        .stdout(":1}\n")
        .record();
    assert_eq!(
        recorded.events()[1..],
        [r"stderr: log\n", r#"send_json: {"id":1}"#]
    );
}

#[test]
fn a_request_id_stays_exact_where_a_parameter_is_generalised() {
    let request = "{\"id\":1000000003,\"method\":\"a\",\"params\":[\"/home/ada\"]}\n";
    let recorded = invoke("ship serve").stdin(request).record();
    assert_eq!(
        recorded.events(),
        [r#"expect_json: {"id":1000000003,"method":"a","params":["{{ .CLI_REPLAY_HOME }}"]}"#]
    );
}

#[test]
fn a_script_that_prints_a_varying_value_is_a_template() {
    let recorded = invoke("ship").stdout("/home/ada").gets_killed().record();
    assert_eq!(recorded.events()[0], "stdout: {{ .CLI_REPLAY_HOME }}");
    assert_eq!(recorded.only_step().response.template, Some(Template::Go));
}

#[test]
fn a_script_of_more_than_forty_events_goes_to_a_file() {
    let with_lines = |count| invoke("ship").stdin("a\n".repeat(count)).record();
    assert_eq!(with_lines(40).events().len(), 40);

    let long = with_lines(41);
    assert_eq!(long.script().events, Events::File("1.jsonl".into()));
    assert_eq!(
        long.fixture("1.jsonl").as_bstr(),
        "{\"expect\":\"a\"}\n".repeat(41)
    );
}
