//! Secrets stay out of every part of a recording.

use super::run::{Invocation, Run, inline_content, invoke};

const PASSWORD: &str = "tr0ub4dor";

fn with_password(call: Invocation) -> Invocation {
    call.with(|start| start.secret_variables = vec![("PASSWORD".into(), PASSWORD.into())])
}

#[test]
fn a_credential_has_an_id_in_criteria_and_a_placeholder_in_output() {
    let token = format!("ghp_{}", "a1".repeat(18));
    let recorded = invoke(&format!("ship --token={token}"))
        .stdin(&token)
        .stdin_ends()
        .stdout(format!("using {token}"))
        .record();
    assert_eq!(
        recorded.command_lines(),
        [r#"ship --token={{ .secret "secret1" }}"#]
    );
    assert_eq!(
        recorded.only_step().expectation.stdin,
        inline_content(r#"{{ .secret "secret1" }}"#)
    );
    assert_eq!(
        recorded.only_step().response.stdout,
        inline_content("using REDACTED0001")
    );
    assert_eq!(recorded.redacted(), ["a GitHub token"]);
}

#[test]
fn a_secret_that_a_later_call_gives_away_is_left_out_of_earlier_steps() {
    let value = "a1".repeat(8);
    let recorded = Run::of([
        invoke(&format!("ship login {value}")).stdout(&value),
        invoke("ship show").stdout(format!("Bearer {value}")),
    ])
    .record();
    assert_eq!(
        recorded.command_lines()[0],
        r#"ship login {{ .secret "secret1" }}"#
    );
    assert_eq!(
        recorded.steps()[0].response.stdout,
        inline_content("REDACTED0001")
    );
    assert_eq!(recorded.redacted(), ["a bearer token"]);
}

#[test]
fn a_variable_of_a_later_call_is_left_out_of_earlier_steps_and_of_meta() {
    let mut run = Run::of([
        invoke("ship").stdout(PASSWORD),
        with_password(invoke("dock")),
    ]);
    run.rules.meta.description = Some(format!("run with {PASSWORD}"));
    let recorded = run.record();
    assert_eq!(
        recorded.steps()[0].response.stdout,
        inline_content("REDACTED0001")
    );
    assert_eq!(
        recorded.composition.scenario.meta.description.as_deref(),
        Some("run with REDACTED")
    );
    assert_eq!(recorded.redacted(), ["$PASSWORD"]);
}

#[test]
fn a_short_value_of_a_named_json_field_is_left_out_elsewhere() {
    let mut run = Run::of([
        invoke("ship ab12"),
        invoke("dock").stdout(r#"{"pin": "ab12"}"#),
    ]);
    run.rules.redactor.json_fields = vec!["pin".into()];
    let recorded = run.record();
    assert_eq!(
        recorded.command_lines()[0],
        r#"ship {{ .secret "secret1" }}"#
    );
    assert_eq!(recorded.redacted(), ["the JSON field pin"]);
}

#[test]
fn a_named_field_of_an_awaited_message_must_not_be_empty() {
    let mut run = Run::of([invoke("ship").stdin("{\"pin\": [1], \"port\": 2}\n")]);
    run.rules.redactor.json_fields = vec!["pin".into()];
    assert_eq!(
        run.record().events(),
        [r#"expect_json: {"pin":"{{ .secret \"secret1\" }}","port":2}"#]
    );
}

#[test]
fn a_secret_that_two_events_split_is_left_out_of_both() {
    let (head, tail) = PASSWORD.split_at(4);
    let call = invoke("ship").stdout(head).stdin("go\n").stdout(tail);
    assert_eq!(
        with_password(call).record().events(),
        ["stdout: REDACTED0001", "expect: go"]
    );
}

#[test]
fn a_secret_keeps_its_length_where_bytes_are_counted() {
    let call = invoke("ship")
        .stdin(format!("\0{PASSWORD}\0"))
        .stdout(PASSWORD);
    assert_eq!(
        with_password(call).record().events(),
        [
            r"expect_exact: \x00",
            "expect_bytes: 9",
            r"expect_exact: \x00",
            "stdout: *********"
        ]
    );

    let archive = with_password(invoke("ship").stdout(format!("\0\0{PASSWORD}"))).record();
    assert_eq!(archive.fixture("1.stdout"), b"\0\0*********");
}

#[test]
fn a_secret_is_left_out_of_output_that_is_streamed() {
    let padding = " ".repeat(2 << 20);
    let mut run = Run::of([with_password(
        invoke("ship").stdout(format!("{padding}{PASSWORD}.")),
    )]);
    run.rules.redactor.detectors = false;
    let recorded = run.record();
    assert_eq!(
        &recorded.fixture("1.stdout")[padding.len()..],
        b"REDACTED0001."
    );
    assert_eq!(recorded.redacted(), ["$PASSWORD"]);
}

fn on_machine_with_tokens(calls: impl IntoIterator<Item = Invocation>) -> Run {
    let mut run = Run::of(calls);
    for (name, value) in [("SHIP_TOKEN", PASSWORD), ("DOCK_KEY", "correct-horse")] {
        run.facts.environment.insert(name.into(), value.into());
    }
    run
}

#[test]
fn each_variable_named_like_a_secret_gets_an_id_of_its_own() {
    let line = format!("ship {PASSWORD} correct-horse --again={PASSWORD}");
    let recorded = on_machine_with_tokens([invoke(&line)]).record();
    assert_eq!(
        recorded.only_step().expectation.argv[1..],
        [
            r#"{{ .secret "SHIP_TOKEN" }}"#.into(),
            r#"{{ .secret "DOCK_KEY" }}"#.into(),
            r#"--again={{ .secret "SHIP_TOKEN" }}"#.into(),
        ]
    );
    assert_eq!(recorded.redacted(), ["$DOCK_KEY", "$SHIP_TOKEN"]);
}

#[test]
fn a_secret_that_a_tool_printed_is_not_tied_to_its_earlier_use() {
    let call = || invoke(&format!("ship {PASSWORD}"));
    let recorded = on_machine_with_tokens([call().stdout(PASSWORD), call()]).record();
    let argument = |step: usize| recorded.steps()[step].expectation.argv[1].to_string();
    assert_eq!(argument(0), r#"{{ .secret "SHIP_TOKEN" }}"#);
    assert_eq!(argument(1), r#"{{ .secret "secret1" }}"#);
}

#[test]
fn without_default_redaction_the_name_of_a_variable_means_nothing() {
    let mut run = on_machine_with_tokens([invoke("ship correct-horse")]);
    run.rules.redactor.detectors = false;
    assert_eq!(run.record().command_lines(), ["ship correct-horse"]);
}
