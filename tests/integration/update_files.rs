//! `update`: the files that it edits, and when it edits none.

use std::fs;

use crate::sandbox::Sandbox;
use crate::updating::{project, ran, update, updated};

const ONE_STEP: &str = "steps:\n  - id: first\n    match: {argv: [ship, a]}\n";

#[track_caller]
fn is_refused(sandbox: &Sandbox, flags: &str, words: &[&str]) {
    let before = sandbox.sh("cat *.yaml").stdout;
    update(sandbox, flags).fails(words).printed("");
    assert_eq!(sandbox.sh("cat *.yaml").stdout, before);
    assert_eq!(ran(sandbox), "");
}

#[test]
fn a_run_that_does_not_end_well_changes_nothing() {
    is_refused(
        &project(ONE_STEP, "ship b; echo why >&2; exit 37"),
        "",
        &["code 37", "why"],
    );
    is_refused(
        &project(ONE_STEP, "ship b; sleep 100"),
        "--timeout 1s",
        &["1s"],
    );
    let sandbox = project(ONE_STEP, "ship b; kill -TERM $PPID; sleep 100");
    update(&sandbox, "--unconfined").ends(143, &["interrupted"]);
    assert!(sandbox.read("s.yaml").ends_with(ONE_STEP));
}

#[test]
fn nothing_runs_for_real_unless_the_flag_says_so() {
    let sandbox = project(ONE_STEP, "ship a; ship status").env("CLI_REPLAY_RECORD", "all");
    update(&sandbox, "--diff").fails(&["out of date"]);
    sandbox
        .sh("sed -i.old 's/name: case/&, passthrough: [[ship, status]]/' s.yaml")
        .passes();
    update(&sandbox, "").ends(0, &["up to date", "passthrough"]);
    assert_eq!(ran(&sandbox), "");
    update(&sandbox, "--record new").ends(0, &["up to date"]);
    assert_eq!(ran(&sandbox), "status\n");
}

#[test]
fn a_forbidden_call_is_refused_in_every_mode() {
    let steps = "steps:\n  - {match: {argv: [ship, wipe]}, calls: {max: 0}}\n";
    for mode in ["none", "new", "all"] {
        is_refused(
            &project(steps, "ship wipe; true"),
            &format!("--record {mode}"),
            &["s.yaml:4", "max: 0"],
        );
    }
}

#[test]
fn a_branch_keeps_its_step_and_is_reported_when_it_fails() {
    let test = format!(
        "{ONE_STEP}branches:\n  - {{name: it fails, at: first, respond: {{exit: 1}}, expect: {{exit: 1}}}}\n"
    );
    is_refused(&project(&test, "true"), "", &["ship a", "it fails"]);
    update(&project(&test, "ship a now; true"), "")
        .ends(0, &["the branch \"it fails\" does not pass"]);
}

#[test]
fn a_file_that_changed_meanwhile_is_not_written_over() {
    let sandbox = project(ONE_STEP, "ship b; echo '# mine' >> s.yaml");
    update(&sandbox, "--record new").fails(&["has changed since"]);
    assert!(sandbox.read("s.yaml").ends_with("a]}\n# mine\n"));
}

#[test]
fn what_two_steps_share_is_not_changed_for_one() {
    let alias = "steps:\n  - match: &same {argv: [ship, a]}\n  - match: {argv: [ship, mid]}\n  - match: *same\n";
    for script in [
        "ship a now; ship mid; ship a",
        "ship a; ship mid; ship a now",
    ] {
        is_refused(&project(alias, script), "", &["s.yaml:", "alias"]);
    }
    is_refused(&project(alias, "ship mid; ship a"), "", &["anchor &same"]);
    let both = updated(&project(alias, "ship a now; ship mid; ship a now"), "");
    assert_eq!(both, alias.replace("ship, a]", "ship, a, now]"));

    let merged = "x-base: &base {match: {argv: [ship, a]}}\nsteps:\n  - {<<: *base, id: one}\n  - match: {argv: [ship, mid]}\n  - {<<: *base, id: two}\n";
    is_refused(
        &project(merged, "ship a now; ship mid; ship a"),
        "",
        &["merge key"],
    );
}

#[test]
fn an_included_file_changes_only_if_the_change_lies_there() {
    let part = "steps:\n- match: {argv: [ship, a]}\n- match: {argv: [ship, b]}\n";
    let including = |steps: &str, script: &str| {
        let sandbox = project(steps, script);
        sandbox.write("part.yaml", part);
        sandbox
    };
    let once = "steps:\n  - include: part.yaml\n";
    let sandbox = including(once, "ship a; ship b; ship c");
    assert!(updated(&sandbox, "").contains("[ship, c]"));
    assert_eq!(sandbox.read("part.yaml"), part);

    let sandbox = including(once, "ship a; ship between; ship b now");
    assert_eq!(updated(&sandbox, ""), once);
    assert!(
        sandbox
            .read("part.yaml")
            .ends_with("guessed: true\n- match: {argv: [ship, b, now]}\n")
    );

    let twice = format!("{once}  - include: part.yaml\n");
    is_refused(
        &including(&twice, "ship a; ship b; ship a; ship b now"),
        "",
        &["part.yaml is included twice"],
    );
}

#[test]
fn the_encoding_the_mode_and_a_link_stay() {
    let sandbox = project(ONE_STEP, "ship a é");
    let utf16 = |text: &str| {
        Vec::from_iter(
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes),
        )
    };
    let text = sandbox.read("s.yaml");
    sandbox.write("real.yaml", utf16(&text));
    sandbox
        .sh("chmod 640 real.yaml; ln -sf real.yaml s.yaml")
        .passes();
    update(&sandbox, "").passes();
    assert_eq!(
        fs::read(sandbox.work.join("real.yaml")).unwrap(),
        utf16(&text.replace("a]", "a, é]"))
    );
    sandbox
        .sh("test -L s.yaml && ls -l real.yaml | cut -c-10")
        .prints("-rw-r-----\n");
}

#[test]
fn a_command_may_be_given_and_each_scenario_has_its_turn() {
    let sandbox = Sandbox::with_steps("  - match: {argv: [ship, a]}");
    is_refused(&sandbox, "", &["has no run"]);
    sandbox
        .sh("cli-replay update missing.yaml s.yaml -- sh -c 'ship a b'")
        .ends(1, &["missing.yaml was not updated", "updated s.yaml"]);
    assert!(sandbox.read("s.yaml").contains("[ship, a, b]"));
}

#[test]
fn what_a_passthrough_call_would_have_printed_is_not_lost_offline() {
    let before = "meta: {name: case, passthrough: [[ship, status]]}
run: {command: [sh, script.sh]}
expect: {stdout: real status}
steps:
  - match: {argv: [ship, a, 'v=real status']}
  - match: {argv: [ship, b]}
";
    let sandbox = project("", r#"ship a "v=$(ship status)"; ship b"#);
    sandbox.may_warn("got an empty success");
    sandbox.write("s.yaml", before);
    is_refused(&sandbox, "", &["would lose a value", "--record new"]);
    sandbox.write(
        "script.sh",
        "ship a 'v=real status'; for it in $(ship status); do ship b; done",
    );
    is_refused(&sandbox, "", &["ship b would go"]);

    sandbox.write(
        "script.sh",
        "ship a 'v=real status'; ship status; ship b --wait",
    );
    update(&sandbox, "").ends(0, &["updated"]);
    assert_eq!(sandbox.read("s.yaml"), before.replace("b]", "b, --wait]"));
    assert_eq!(ran(&sandbox), "");
}

#[test]
fn a_folder_stands_for_its_tests_and_none_is_taken_twice() {
    let sandbox = project(ONE_STEP, "set -e; ship a -v");
    sandbox.write("other.yaml", "no: test\n");
    let outcome = sandbox.sh("cli-replay update . s.yaml");
    outcome.ends(0, &["updated s.yaml"]);
    assert!(!outcome.stderr.contains("up to date"), "{}", outcome.stderr);
    sandbox
        .sh("cli-replay faults . s.yaml")
        .ends(0, &["1 stopped"]);
    sandbox
        .sh("mkdir empty; cli-replay update empty")
        .fails(&["no test was found"]);
}
