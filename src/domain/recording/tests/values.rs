//! Values that would differ in another run, and values that only look so.

use regex::bytes::Regex;

use super::run::{Run, inline_content, invoke};
use crate::domain::scenario::Template;

#[test]
fn a_fresh_temporary_path_is_bound_once_and_then_required() {
    let recorded = Run::of([
        invoke("ship pack /tmp/tmp.k7Qx91/box"),
        invoke("ship send /tmp/tmp.k7Qx91 /tmp/tmp.Zp44ab"),
    ])
    .record();
    assert_eq!(
        recorded.command_lines(),
        [
            r#"ship pack {{ .temp "tmp1" }}/box"#,
            r#"ship send {{ .capture.tmp1 }} {{ .temp "tmp2" }}"#
        ]
    );
    assert_eq!(
        recorded.composition.generalised["tmp1"],
        "/tmp/tmp.k7Qx91".into()
    );
}

#[test]
fn every_step_of_a_group_can_bind_a_path() {
    let recorded = Run::of([
        invoke("ship /tmp/tmp.k7Qx91").waits_ms(50),
        invoke("dock /tmp/tmp.k7Qx91").starts_at_ms(10),
    ])
    .record();
    assert_eq!(
        recorded.command_lines(),
        [r#"ship {{ .temp "tmp1" }}"#, r#"dock {{ .temp "tmp1" }}"#]
    );
}

#[test]
fn a_temporary_path_that_is_old_or_plain_stays_exact() {
    let line = "ship /tmp/tmp.k7Qx91 /tmp/cargo";
    let mut run = Run::of([invoke(line)]);
    run.facts.temporary.old_names.insert("tmp.k7Qx91".into());
    assert_eq!(run.record().command_lines(), [line]);
}

#[test]
fn output_that_repeats_a_bound_value_becomes_a_template() {
    let recorded = invoke("ship /tmp/tmp.k7Qx91")
        .stdout("{{ /tmp/tmp.k7Qx91")
        .record();
    let response = &recorded.only_step().response;
    assert_eq!(response.template, Some(Template::Go));
    assert_eq!(
        response.stdout,
        inline_content(r#"{{ "{{" }} {{ .capture.tmp1 }}"#)
    );
}

#[test]
fn the_working_and_home_folders_become_variables() {
    let recorded = invoke("ship /srv/project/a --key=/home/ada/.key /srv/projects").record();
    assert_eq!(
        recorded.command_lines(),
        ["ship {{ .CLI_REPLAY_WORKDIR }}/a --key={{ .CLI_REPLAY_HOME }}/.key /srv/projects"]
    );
}

#[test]
fn a_step_outside_the_working_folder_names_all_of_its_own() {
    let from = |folder: &str| invoke("ship").with(|start| start.cwd = folder.into());
    for vary in [Some(Vec::new()), None] {
        let mut run = Run::of(["/srv/project", "/srv/project/a", "/srv/live", "/srv"].map(from));
        run.rules.vary = vary;
        let scenario = run.record().composition.scenario;
        assert_eq!(scenario.meta.cwd, Some("{{ .CLI_REPLAY_WORKDIR }}".into()));
        let steps = scenario.steps.into_iter();
        assert_eq!(
            Vec::from_iter(steps.map(|step| step.expectation.cwd)),
            [
                None,
                Some("{{ .CLI_REPLAY_WORKDIR }}/a".into()),
                Some("/srv/live".into()),
                Some("/srv".into()),
            ]
        );
    }
}

#[test]
fn only_a_timestamp_inside_the_run_becomes_a_capture() {
    let recorded = invoke("ship v20010909-014641 v19990909-014641").record();
    assert_eq!(
        recorded.command_lines(),
        [r#"ship v{{ .vary "time1" "\d{8}-\d{6}" }} v19990909-014641"#]
    );
}

#[test]
fn a_value_that_a_tool_printed_stays_constant() {
    for value in ["/tmp/tmp.k7Qx91", "1000000003", "1000000003123"] {
        let line = format!("ship use {value}");
        let recorded = Run::of([invoke("ship new").stdout(value), invoke(&line)]).record();
        assert_eq!(recorded.steps()[0].response.stdout, inline_content(value));
        assert_eq!(recorded.command_lines()[1], line);
    }
}

#[test]
fn a_second_that_a_log_also_showed_still_varies() {
    let recorded = Run::of([
        invoke("ship log").stdout("1000000003 sailed"),
        invoke("ship 1000000003"),
    ])
    .record();
    assert_eq!(
        recorded.command_lines()[1],
        r#"ship {{ .vary "time1" "\d{10}" }}"#
    );
}

#[test]
fn a_path_that_the_script_handed_over_varies_though_a_tool_printed_it() {
    let path = "/tmp/tmp.k7Qx91";
    let first = invoke("ship")
        .with(|start| start.temporary_mentions = vec![path.into()])
        .stdout(path);
    let recorded = Run::of([first, invoke(&format!("dock {path}"))]).record();
    assert_eq!(recorded.command_lines()[1], r#"dock {{ .temp "tmp1" }}"#);
}

#[test]
fn a_match_of_a_vary_regex_becomes_a_capture() {
    let mut run = Run::of([invoke("ship job-41"), invoke("dock job-41")]);
    let source = r"job-\d+";
    run.rules.vary = Some(vec![(source.into(), Regex::new(source).unwrap())]);
    assert_eq!(
        run.record().command_lines(),
        [
            r#"ship {{ .vary "value1" "job-\d+" }}"#,
            "dock {{ .capture.value1 }}"
        ]
    );
}

#[test]
fn an_exact_recording_generalises_nothing() {
    let line = "ship /tmp/tmp.k7Qx91 /home/ada 1000000003";
    let mut run = Run::of([invoke(line)]);
    run.rules.vary = None;
    let recorded = run.record();
    assert_eq!(recorded.command_lines(), [line]);
    assert!(recorded.composition.generalised.is_empty());
}
