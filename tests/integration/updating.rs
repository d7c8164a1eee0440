//! `update`: what it changes in a scenario, and what it runs to find that out.

use crate::sandbox::{Outcome, Sandbox, has};

const HEAD: &str = "meta: {name: case}\nrun: {command: [sh, script.sh]}\n";

/// A test with these further fields. Its tool `ship` logs each real call in `ran`.
pub fn project(fields: &str, script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .may_warn("is guessed")
        .tripwire("ship", "echo \"real $1\"")
        .write("s.yaml", format!("{HEAD}{fields}"))
        .write("script.sh", script);
    sandbox
}

pub fn update(sandbox: &Sandbox, flags: &str) -> Outcome {
    sandbox.sh(&format!("cli-replay update s.yaml {flags}"))
}

pub fn ran(sandbox: &Sandbox) -> String {
    std::fs::read_to_string(sandbox.root.join("home/ran")).unwrap_or_default()
}

/// Gives the new text, once it has passed and a second update has left it alone.
#[track_caller]
pub fn updated(sandbox: &Sandbox, flags: &str) -> String {
    update(sandbox, flags).ends(0, &["updated s.yaml"]);
    let text = sandbox.read("s.yaml");
    let before = ran(sandbox);
    let again = sandbox.sh("cli-replay exec s.yaml >/dev/null && cli-replay update --diff s.yaml");
    assert_eq!(again.code, 0, "{text}\n{}", again.stderr);
    assert_eq!(ran(sandbox), before);
    assert_eq!(sandbox.leftovers(), [""; 0]);
    text.replacen(HEAD, "", 1)
}

#[track_caller]
fn becomes(before: &str, script: &str, after: &str) {
    let sandbox = project(before, script);
    assert_eq!(updated(&sandbox, ""), after);
    assert_eq!(ran(&sandbox), "");
}

#[test]
fn a_changed_call_keeps_its_answer_and_the_patterns_that_still_fit() {
    let before = r#"expect: {stdout: "v1\n"}
steps:
  - match:
      argv: [ship, '{{ .regex "^b" }}', "web", --old, "{{ .rest }}"]  # why
      flags: [["-n|--name", one], [--wait], [-q]]
    respond: {stdout: "v1\n"}
"#;
    let after = before
        .replace("--old, ", "")
        .replace("one]", "two]")
        .replace(", [-q]", "")
        .replace(
            "respond: {stdout: \"v1\\n\"",
            "respond: {stdout: \"v1\\n\", guessed: true",
        );
    becomes(before, "ship build web a b --name=two --wait", &after);
}

#[test]
fn only_the_criteria_that_no_longer_fit_change() {
    let before = r#"steps:
  - match:
      argv: [ship, apply, {json: {id: "{{ .any }}", size: 1}}, ../in.json]
      cwd: '{{ .CLI_REPLAY_WORKDIR }}'
      env: {MODE: fast, KEY: '{{ .any }}'}
      files:
        - {path: ../in.json, json: {made: "{{ .any }}", size: 1}}
      stdin: | # the manifest
          made at {{ .any }}
          size: 1
"#;
    let script = r#"echo '{"made": "now", "size": 2}' > in.json; mkdir -p sub; cd sub
        printf 'made at noon\nsize: 2\n' | MODE=slow KEY=k ship apply '{"id":"7","size":2}' ../in.json"#;
    let sandbox = project(before, script);
    let after = updated(&sandbox, "");
    for line in [
        r#"argv: [ship, apply, {json: {id: "{{ .any }}", size: 2}}, ../in.json]"#,
        "cwd: '{{ .CLI_REPLAY_WORKDIR }}/sub'",
        "env: {MODE: slow, KEY: '{{ .any }}'}",
        r#"json: {made: "{{ .any }}", size: 2}}"#,
        "stdin: | # the manifest\n          made at {{ .any }}\n          size: 2\n",
    ] {
        assert!(after.contains(line), "no {line} in {after}");
    }
}

#[test]
fn a_new_call_does_not_keep_the_answer_of_the_step_after_it() {
    let before = "expect: {stdout: two}\nsteps:\n  - match: {argv: [ship, get, b]}\n    respond: {stdout: two}\n";
    let new = "steps:\n  - match:\n      argv: [ship, get, a]\n    respond:\n      exit: 0\n      guessed: true\n";
    becomes(
        before,
        "ship get a; ship get b",
        &before.replace("steps:\n", new),
    );
}

#[test]
fn a_third_twin_leaves_the_other_two_their_answers() {
    let before = "expect: {stdout: AB}
steps:
  - {match: {argv: [ship, head]}, respond: {stdout: A}}
  - {match: {argv: [ship, commit]}}
  - {match: {argv: [ship, push]}}
  - {match: {argv: [ship, head]}, respond: {stdout: B}}
";
    let new = "commit]}}\n  - match:\n      argv: [ship, head]\n    respond:\n      exit: 0\n      guessed: true\n";
    becomes(
        before,
        "ship head; ship commit; ship head; ship push; ship head",
        &before.replace("commit]}}\n", new),
    );
}

#[test]
fn unused_steps_go_with_their_comments_and_moved_ones_take_theirs_along() {
    let [first, gone, optional, guard, last] = [
        "  # first\n  - match: {argv: [ship, a]}\n    respond: {stdout: A}\n    # under first\n",
        "  # gone\n  - match: {argv: [ship, gone, for, good]} # too\n",
        "  - {match: {argv: [ship, maybe]}, calls: {min: 0}}\n",
        "  - {match: {argv: [ship, never]}, calls: {max: 0}}\n",
        "  - match: {argv: [ship, b]}\n\n  - match: {argv: [ship, c]}\n",
    ];
    let list = |steps: &[&str]| format!("steps:\n{}# the end\n", steps.join("\n"));
    becomes(
        &list(&[first, gone, optional, guard, last]),
        "ship b; ship c; ship a",
        &list(&[optional, guard, last, first]),
    );
}

#[test]
fn counts_follow_the_run() {
    let steps = |exact: &str, range: &str| {
        format!(
            "steps:\n  - match: {{argv: [ship, a]}}\n    calls: {exact}\n  - match: {{argv: [ship, b]}}\n    calls: {range}\n"
        )
    };
    let before = steps("{min: 3, max: 3}", "{min: 1, max: 2} # polls");
    becomes(
        &before,
        "for w in a a b b b; do ship $w; done",
        &steps("{min: 2, max: 2}", "{min: 1, max: 3} # polls"),
    );
}

#[test]
fn groups_and_orders_are_respected() {
    let group = "steps:\n  - group:\n      mode: unordered\n      steps:\n        - match: {argv: [ship, a]}\n        - match: {argv: [ship, b]}\n";
    update(&project(group, "ship b; ship a"), "--diff").prints("");
    let inside =
        "        - match:\n            argv: [ship, c]\n          respond:\n            exit: 0\n";
    becomes(group, "ship b; ship c; ship a", &format!("{group}{inside}"));

    let chained = group.replace("]}\n", "]}\n          chain: x\n");
    assert!(updated(&project(&chained, "ship b; ship a"), "").contains("[ship, a]"));

    let sandbox = project(
        "steps: [{match: {argv: [ship, a]}}, {match: {argv: [dock, b]}}]",
        "dock b; ship a",
    );
    sandbox
        .sh("sed -i.old 's/name: case/&, order: per-command/' s.yaml")
        .passes();
    update(&sandbox, "--diff").prints("");
}

#[test]
fn a_call_that_joins_a_pipeline_makes_a_group() {
    let sandbox = project(
        "steps:\n  # kept\n  - match: {argv: [ship, list]}\n    respond: {stdout: x}\n",
        "ship list | sink",
    );
    sandbox.tool("sink", "input=$(cat); echo got $input");
    let after = updated(&sandbox, "--record new -c sink");
    for part in [
        "mode: unordered",
        "        # kept\n        - match: {argv: [ship, list]}",
        "stdin: x",
    ] {
        assert!(after.contains(part), "{after}");
    }
}

#[test]
fn expected_output_keeps_the_patterns_of_lines_that_still_fit() {
    let before = "expect:\n  stdout: |\n    took {{ .any }}s\n    old\n    done\nsteps: [{match: {argv: [ship]}}]\n";
    let after = before.replace("old", "in {{ .CLI_REPLAY_WORKDIR }}");
    becomes(
        before,
        "ship; echo took 3s; echo in $PWD; echo done",
        &after,
    );
}

#[test]
fn a_command_that_loses_its_last_step_stays_intercepted() {
    let sandbox = project("steps:\n  - match: {argv: [ship]}\n", "true");
    assert!(updated(&sandbox, "").ends_with("steps: []\n"));
    sandbox
        .write("script.sh", "ship")
        .sh("cli-replay exec s.yaml")
        .fails(&["ship"]);
}

#[test]
fn new_steps_refer_to_the_paths_that_others_bind_and_take_no_id_twice() {
    let before = "steps:\n  - match: {argv: [ship, put, '{{ .temp \"tmp1\" }}']}\n";
    let script = "a=$(mktemp) b=$(mktemp); ship new $b; ship put $a; ship show $a $b";
    let after = updated(&project(before, script), "");
    assert!(
        after.contains("[ship, new, '{{ .temp \"tmp2\" }}']"),
        "{after}"
    );
    assert!(
        after.contains("show, '{{ .capture.tmp1 }}', '{{ .capture.tmp2 }}']"),
        "{after}"
    );

    let sandbox = project(before, script);
    updated(&sandbox, "--record new");
    assert!(!ran(&sandbox).contains("put"));

    let later = format!("{before}  - match: {{argv: [ship, show, '{{{{ .capture.tmp1 }}}}']}}\n");
    becomes(
        &later,
        "ship show $(mktemp)",
        &before.replace("put", "show"),
    );
}

#[test]
fn only_the_calls_that_nothing_takes_run_for_real() {
    let sandbox = project(
        "steps:\n  - {match: {argv: [ship, a]}, respond: {stdout: old}}\n  - {id: b, match: {argv: [ship, b]}, respond: {stdout: old}}\n",
        "ship new; ship a; ship b now",
    );
    let after = updated(&sandbox, "--record new");
    assert_eq!(ran(&sandbox), "new\nb now\n");
    assert!(
        after.contains("{id: b, match: {argv: [ship, b, now]}"),
        "{after}"
    );
    sandbox
        .sh("cli-replay exec s.yaml")
        .prints("real new\noldreal b\n");
}

#[test]
fn fresh_answers_split_a_step_and_keep_a_template_that_still_holds() {
    let before = "steps:
  - match: {argv: [ship, '{{ .bind \"word\" }}']}
    respond: {stdout: \"real {{ .capture.word }}\\n\", delay: 1ms}
  - match: {argv: [ship, '{{ .any }}']}
    calls: {min: 1, max: 5}
";
    let sandbox = project(before, "ship a; ship b; ship c");
    let after = updated(&sandbox, "--record all");
    assert!(
        after.starts_with(&before[..before.find("    calls").unwrap()]),
        "{after}"
    );
    sandbox
        .sh("cli-replay exec s.yaml")
        .prints("real a\nreal b\nreal c\n");
    update(&sandbox, "--record all --diff").prints("");
}

#[test]
fn input_that_a_script_awaited_is_still_checked_after_a_refresh() {
    let before = "steps:\n  - match: {argv: [sink]}\n    respond: {script: [{expect: hello}, {stdout: old}]}\n";
    let sandbox = project(before, "echo hello > in; sink < in");
    sandbox.tool("sink", "input=$(cat); echo new");
    assert!(updated(&sandbox, "--record all").contains("hello"));
    sandbox
        .write("script.sh", "echo other | sink")
        .sh("cli-replay exec s.yaml")
        .fails(&["other"]);
}

#[test]
fn an_unlike_call_is_not_tried_with_an_answer_that_could_end_the_script() {
    let before = "steps:\n  - {match: {argv: [ship, check]}, respond: {exit: 3}}\n";
    let after = updated(
        &project(before, "set -e; ship hello; ship check || true"),
        "",
    );
    assert!(after.contains("hello") && after.ends_with("check]}, respond: {exit: 3}}\n"));
    becomes(before, "! ship probe", &before.replace("check", "probe"));
}

#[test]
fn fixtures_are_refreshed_added_and_removed_but_not_by_a_diff() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "seq $(cat $HOME/$1)");
    sandbox.sh("echo 30000 | tee ~/a ~/b ~/c").passes();
    sandbox.record("-c ship", "ship a; ship b").passes();
    sandbox
        .write("script.sh", "ship c x y; ship a")
        .sh("echo 30001 > ~/a")
        .passes();
    let before = sandbox.stored();
    let diff = update(&sandbox, "--record all --diff");
    assert!(String::from_utf8_lossy(&diff.ends(1, &["out of date"]).stdout).contains("\n+30001\n"));
    assert_eq!(sandbox.stored(), before);
    updated(&sandbox, "--record all");
    sandbox
        .sh("ls s.yaml.fixtures; tail -1 s.yaml.fixtures/ship-a.stdout")
        .prints("ship-a.stdout\nship-c-x-y.stdout\n30001\n");
}

#[test]
fn the_scenarios_rules_redact_new_text() {
    let sandbox = Sandbox::new().env("DEPLOY_WORD", "swordfish-42");
    sandbox.tool("ship", "echo \"$2\"");
    sandbox
        .record(
            "-c ship --expect-output --redact-env DEPLOY_WORD --redact 'acct-[0-9]+'",
            "ship a",
        )
        .passes();
    sandbox.write(
        "script.sh",
        "ship a; ship login $DEPLOY_WORD; ship use acct-123456",
    );
    update(&sandbox, "").fails(&["1 --redact pattern"]);
    let diff = update(&sandbox, "--record new --redact 'acct-[0-9]+'");
    let all = sandbox.stored() + &String::from_utf8_lossy(&diff.passes().stdout);
    assert!(
        !all.contains("swordfish") && !all.contains("123456"),
        "{all}"
    );
    assert!(all.contains("redact_env: [DEPLOY_WORD]") && all.contains("redact_patterns: 1"));
    sandbox.disarm().sh("cli-replay exec s.yaml").passes();
}

#[test]
fn a_recording_of_real_git_follows_its_script() {
    if !has(&["git"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q . && git -c user.name=a -c user.email=a@a.test commit -qm one --allow-empty").passes();
    sandbox
        .record(
            "-c git --expect-output",
            "set -e; git log --format=%s; git tag v1",
        )
        .passes();
    sandbox.write("script.sh", "set -e; git log -1 --format=%s; git tag v2");
    assert!(updated(&sandbox, "").contains("[git, tag, v2]"));
    sandbox.write(
        "script.sh",
        "set -e; git log -1 --format=%s; git tag v2; git tag --list",
    );
    updated(&sandbox, "--record new");
    sandbox
        .sh("rm -rf .git; cli-replay exec s.yaml")
        .prints("one\nv1\n");
}

#[test]
fn expected_files_follow_the_run_without_its_secrets() {
    let before = r#"expect:
  files:
    - {path: a, content: "at {{ .any }}\nsize 1"}  # why
    - {path: b, json: {id: "{{ .any }}", size: 1}}
    - {path: c, absent: true}
steps:
  - match: {argv: [ship]}
"#;
    let script = r#"ship; printf 'at noon\nsize 2\n' > a; echo '{"id": "x", "size": 2}' > b"#;
    becomes(before, script, &before.replace('1', "2"));

    let token = format!("ghp_{}", "a1B2".repeat(9));
    let sandbox = project(before, &format!("{script}; echo {token} >> a; touch c"));
    update(&sandbox, "").ends(0, &["updated", "does not pass"]);
    let text = sandbox.read("s.yaml");
    assert!(
        text.contains("size 2") && text.contains("absent: true"),
        "{text}"
    );
    assert!(!text.contains(&token), "{text}");
}
