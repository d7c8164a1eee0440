//! Calls that may come at any time.

use super::run::{Invocation, Recorded, Run, inline_content, invoke};
use crate::domain::recording::stubs::StubPrefix;
use crate::domain::text::command_line;

fn stubbing_version(calls: impl IntoIterator<Item = Invocation>) -> Recorded {
    let mut run = Run::of(calls);
    run.rules.stubs = vec![StubPrefix(vec!["ship".into(), "version".into()])];
    run.record()
}

fn stub_lines(recorded: &Recorded) -> Vec<String> {
    let stubs = recorded.composition.scenario.stubs.iter();
    stubs
        .map(|stub| command_line(&stub.expectation.argv))
        .collect()
}

#[test]
fn calls_that_start_with_the_words_become_stubs_and_equal_ones_one() {
    let lines = [
        "ship version",
        "ship versions",
        "ship version -s",
        "ship version",
    ];
    let recorded = stubbing_version(lines.map(invoke));
    assert_eq!(stub_lines(&recorded), ["ship version", "ship version -s"]);
    assert_eq!(recorded.command_lines(), ["ship versions"]);
    assert_eq!(recorded.composition.warnings, [""; 0]);
}

#[test]
fn a_stub_keeps_its_first_answer_and_the_others_are_pointed_out() {
    let recorded = stubbing_version(["1", "2"].map(|text| invoke("ship version").stdout(text)));
    let composition = recorded.composition;
    assert_eq!(
        composition.scenario.stubs[0].response.stdout,
        inline_content("1")
    );
    assert!(composition.warnings[0].contains("different answers"));
}

#[test]
fn words_that_start_no_call_are_pointed_out() {
    let warnings = stubbing_version([invoke("ship")]).composition.warnings;
    assert!(warnings[0].contains("no recorded call starts with ship version"));
}

#[test]
fn no_step_depends_on_a_stub_having_been_called() {
    let path = "/tmp/tmp.Ab3dE9xQ";
    let recorded = stubbing_version([
        invoke(&format!("ship version {path}")).stdout(path),
        invoke(&format!("ship {path}")),
    ]);
    assert_eq!(
        stub_lines(&recorded),
        [r#"ship version {{ .bind "stub1" }}"#]
    );
    assert_eq!(
        recorded.only_step().expectation.argv[1],
        r#"{{ .temp "tmp1" }}"#.into()
    );
}
