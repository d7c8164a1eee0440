//! Plain steps, and where their input and output are kept.

use super::run::{Run, file_content, inline_content, invoke};
use crate::domain::scenario::{Expectation, Response, Template};

#[test]
fn a_plain_call_becomes_its_arguments_output_and_exit_code() {
    let recorded = invoke("ship status")
        .stdout("at ")
        .stdout("sea\n")
        .stderr("late\n")
        .exits(3)
        .record();
    let expectation = Expectation {
        argv: vec!["ship".into(), "status".into()],
        ..Expectation::default()
    };
    let response = Response {
        exit: 3.into(),
        stdout: inline_content("at sea\n"),
        stderr: inline_content("late\n"),
        ..Response::default()
    };
    assert_eq!(recorded.only_step().expectation, expectation);
    assert_eq!(recorded.only_step().response, response);
}

#[test]
fn a_silent_call_has_an_empty_response() {
    assert_eq!(
        invoke("ship").record().only_step().response,
        Response::default()
    );
}

#[test]
fn an_exit_code_that_fits_no_byte_is_kept_and_stays_a_failure() {
    let exit = invoke("ship").exits(256).record().only_step().response.exit;
    assert_eq!((exit.portable(), exit.windows()), (255, Some(256)));
}

#[test]
fn only_the_commands_without_a_step_stay_in_intercept() {
    let mut run = Run::of([invoke("ship")]);
    run.rules.meta.intercept = vec!["ship".into(), "dock".into()];
    assert_eq!(run.record().composition.scenario.meta.intercept, ["dock"]);
}

#[test]
fn braces_in_output_stay_as_they_are_since_nothing_is_a_template() {
    let recorded = invoke("ship").stdout("{{ .name }}").record();
    assert_eq!(recorded.composition.scenario.meta.template, Template::None);
    assert_eq!(recorded.only_step().response.template, None);
    assert_eq!(
        recorded.only_step().response.stdout,
        inline_content("{{ .name }}")
    );
}

#[test]
fn an_argument_is_escaped_only_if_it_would_read_as_a_pattern() {
    let recorded = invoke("ship {{.Id}} {{.any}} {{.rest}}").record();
    assert_eq!(
        recorded.command_lines(),
        [r#"ship {{.Id}} {{ "{{" }}.any}} {{ "{{" }}.rest}}"#]
    );
}

#[test]
fn short_input_that_ends_before_the_output_is_inline() {
    let recorded = invoke("ship load")
        .stdin("tea\n")
        .stdin_ends()
        .stdout("ok\n")
        .record();
    assert_eq!(
        recorded.only_step().expectation.stdin,
        inline_content("tea\n")
    );
    assert_eq!(recorded.only_step().response.script, None);
}

#[test]
fn input_that_inline_text_would_not_keep_exact_is_a_fixture() {
    let long = "a".repeat(4097);
    for input in [b"a\r\n", b"a\n\n", b"\xff\x00\x01", long.as_bytes()] {
        let recorded = invoke("ship load").stdin(input).stdin_ends().record();
        assert_eq!(
            recorded.only_step().expectation.stdin,
            file_content("1.stdin")
        );
        assert_eq!(recorded.fixture("1.stdin"), input);
    }
}

#[test]
fn input_that_needs_a_pattern_is_inline_whatever_its_line_ends() {
    let recorded = invoke("ship load")
        .stdin("/home/ada\r\n")
        .stdin_ends()
        .record();
    assert_eq!(
        recorded.only_step().expectation.stdin,
        inline_content("{{ .CLI_REPLAY_HOME }}\r\n")
    );
}

#[test]
fn input_that_the_tool_never_read_is_not_expected() {
    let recorded = invoke("ship").stdin("tea\n").leaves_unread(4).record();
    assert_eq!(recorded.only_step().expectation.stdin, None);
    assert_eq!(recorded.only_step().response.script, None);
}

#[test]
fn output_is_inline_up_to_four_kibibytes() {
    let fits = "a".repeat(4096);
    let too_long = "a".repeat(4097);
    let recorded = invoke("ship").stdout(&fits).stderr(&too_long).record();
    assert_eq!(recorded.only_step().response.stdout, inline_content(&fits));
    assert_eq!(
        recorded.only_step().response.stderr,
        file_content("1.stderr")
    );
    assert_eq!(recorded.fixture("1.stderr"), too_long.as_bytes());
}

#[test]
fn binary_output_is_a_fixture_but_colour_is_inline() {
    let recorded = invoke("ship")
        .stdout(b"\xff\x00")
        .stderr("\x1b[1mred")
        .record();
    assert_eq!(
        recorded.only_step().response.stdout,
        file_content("1.stdout")
    );
    assert_eq!(recorded.fixture("1.stdout"), b"\xff\x00");
    assert_eq!(
        recorded.only_step().response.stderr,
        inline_content("\x1b[1mred")
    );
}

#[test]
fn very_large_output_is_kept_exact_and_makes_the_response_no_template() {
    let large = format!("/home/ada {}", "a".repeat(2 << 20));
    let mut run = Run::of([invoke("ship").stdout(&large).stderr("/home/ada")]);
    run.rules.redactor.detectors = false;
    let recorded = run.record();
    let response = &recorded.only_step().response;
    assert_eq!(response.template, None);
    assert_eq!(response.stdout, file_content("1.stdout"));
    assert_eq!(response.stderr, inline_content("/home/ada"));
    assert!(recorded.fixture("1.stdout") == large.as_bytes());
}
