//! What a recording says of variables, and what it keeps to itself.

use super::run::{Invocation, Recorded, Run, invoke};
use crate::domain::scenario::EnvSetting;

fn setting(call: Invocation, name: &str, value: Option<&str>) -> Invocation {
    call.with(|start| {
        let value = value.map(Into::into);
        start.changed_variables.insert(name.into(), value);
    })
}

fn record(machine: &[(&str, &str)], call: Invocation) -> Recorded {
    let mut run = Run::of([call]);
    for &(name, value) in machine {
        run.facts.environment.insert(name.into(), value.into());
    }
    run.record()
}

fn criteria(recorded: &Recorded) -> Vec<String> {
    let variables = recorded.only_step().expectation.env.iter();
    variables
        .map(|(name, value)| format!("{name}={value}"))
        .collect()
}

fn settings(recorded: &Recorded) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, setting) in &recorded.composition.scenario.meta.env {
        lines.push(match setting {
            EnvSetting::Value(value) => format!("{name}={value}"),
            EnvSetting::Default(_) => format!("default {name}"),
            EnvSetting::Unset => format!("unset {name}"),
        });
    }
    lines
}

#[test]
fn the_variables_of_remote_tools_and_of_each_command_are_watched() {
    let mut run = Run::of([invoke("ship-it")]);
    run.rules.meta.intercept = vec!["dock".into(), "@remote".into()];
    run.rules.meta.watch_env = vec!["STAGE".into()];
    assert_eq!(
        run.record().composition.scenario.meta.watch_env,
        ["@remote", "DOCK_*", "SHIP_IT_*", "STAGE"]
    );
}

#[test]
fn a_step_names_the_variables_that_the_script_changed() {
    let call = setting(invoke("ship"), "SHIP_CONFIG", Some("/srv/project/a"));
    let call = setting(setting(call, "SHIP_OLD", None), "OTHER", Some("x"));
    let recorded = record(&[("SHIP_OLD", "x")], call);
    assert_eq!(
        criteria(&recorded),
        ["OTHER=x", "SHIP_CONFIG={{ .CLI_REPLAY_WORKDIR }}/a"]
    );
    let unset = &recorded.only_step().expectation.unset_env;
    assert_eq!(Vec::from_iter(unset), ["SHIP_OLD"]);
    assert_eq!(settings(&recorded), ["unset SHIP_CONFIG"]);
}

#[test]
fn of_the_machine_only_targets_and_placeholders_for_used_secrets_are_kept() {
    let machine = [
        ("AWS_PROFILE", "staging"),
        ("SHIP_USER", "ada"),
        ("SHIP_TOKEN", "correct-horse"),
        ("DOCK_TOKEN", "battery-staple"),
    ];
    let recorded = record(&machine, invoke("ship correct-horse"));
    assert_eq!(
        settings(&recorded),
        ["AWS_PROFILE=staging", "default SHIP_TOKEN"]
    );
}

#[test]
fn what_a_variable_inherited_from_the_machine_is_left_open() {
    let call = setting(invoke("ship"), "SHIP_FLAGS", Some("--mine -v"));
    let recorded = record(&[("SHIP_FLAGS", "--mine")], call);
    assert_eq!(criteria(&recorded), ["SHIP_FLAGS={{ .any }} -v"]);
}

#[test]
fn even_a_short_password_is_not_stored_under_its_name() {
    let recorded = record(&[], setting(invoke("ship"), "PGPASSWORD", Some("abc")));
    assert_eq!(
        criteria(&recorded),
        [r#"PGPASSWORD={{ .secret "secret1" }}"#]
    );
}
