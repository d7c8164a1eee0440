//! Which step takes a call, and what it answers.

use crate::sandbox::Sandbox;

#[test]
fn steps_come_in_order_and_a_swallowed_mistake_still_fails() {
    let sandbox = Sandbox::with_steps(
        "
        - {match: {argv: [ship, a]}, respond: {stdout: A, stderr: note, exit: 4}}
        - {match: {argv: [ship, b]}, respond: {stdout: B}}",
    );
    sandbox
        .replay("ship a; echo $?; ship b")
        .ends(0, &["note", "2/2 steps"])
        .printed("A4\nB");
    sandbox
        .replay("ship b; ship a; true")
        .fails(&["an earlier step must come first"]);
    sandbox
        .replay("ship a; true")
        .fails(&["1 unsatisfied step"]);
    let swallowed = "ship a; ship wipe 2>/dev/null; ship b";
    sandbox.replay(swallowed).fails(&["wipe"]).printed("AB");
    sandbox.exec("--allow-unexpected", swallowed).prints("AB");
}

#[test]
fn call_bounds_have_their_documented_defaults() {
    for (calls, fewest, most) in [
        ("{min: 2}", 2, 2),
        ("{min: 0}", 0, 1),
        ("{max: 3}", 0, 3),
        ("{max: 0}", 0, 0),
        ("{}", 1, 1),
        ("{min: 1, max: unlimited}", 1, 4),
    ] {
        let sandbox =
            Sandbox::with_steps(&format!("- {{match: {{argv: [ship]}}, calls: {calls}}}"));
        for count in 0..=4 {
            assert_eq!(
                sandbox.replay(&("ship;".repeat(count) + "true")).code == 0,
                (fewest..=most).contains(&count),
                "{count} for {calls}"
            );
        }
    }
}

#[test]
fn stdin_chooses_between_steps_and_is_otherwise_left_alone() {
    let sandbox = Sandbox::with_steps(
        "
        - {match: {argv: [ship, '{{ .any }}']}, calls: {min: 2, max: 2}, respond: {stdout: .}}
        - group:
            mode: unordered
            steps:
              - {match: {argv: [load], stdin: \"a\\nb\"}, respond: {stdout: text}}
              - {match: {argv: [load], stdin_file: in.bin}, respond: {stdout: file}}",
    );
    sandbox.write("in.bin", [b"\xff".repeat(2 << 20), b"\n".into()].concat());
    let start = "seq 2 | while read n; do ship $n; done;";
    sandbox
        .replay(&format!(
            r"{start} load < in.bin; printf 'a\r\nb\n\n' | load"
        ))
        .prints("..filetext");
    sandbox
        .replay(&format!("{start} cat in.bin - <<< '' | load"))
        .fails(&["stdin differs"]);
}

#[test]
fn arguments_and_captures_are_bytes() {
    let sandbox = Sandbox::with_steps(concat!(
        r#"- {match: {argv: [ship, !!binary /w==, 'x{{ .bind "v" }}']}, "#,
        r#"respond: {stdout: "<{{ .capture.v }}>"}}"#,
    ));
    sandbox.replay(r"ship $'\xff' $'x\xfe'").prints(b"<\xfe>");
    sandbox.replay(r"ship $'\xfe' x").fails(&[r"\xfe"]);
}

#[test]
fn names_resolve_to_the_environment_then_vars_then_nothing() {
    let sandbox = Sandbox::with_scenario(
        "vars: {a: A, b: B, KEY_1: safe}, security: {deny_env_vars: ['KEY_*']}",
        "- {match: {argv: [ship, '{{ .a }}']}, \
         respond: {stdout: '{{ .a }} {{ .b }} {{ .c }} [{{ .d }}] {{ .KEY_1 }} [{{ .KEY_2 }}]'}}",
    );
    sandbox.may_warn("the script itself set");
    let script = "a=1 b= c=3 KEY_1=x KEY_2=y CLI_REPLAY_TRACE=1 ship 1";
    sandbox
        .replay(script)
        .ends(
            0,
            &[
                "denied env var KEY_1",
                "denied env var KEY_2",
                "matched step 1",
            ],
        )
        .printed("1 B 3 [] safe []");
}

#[test]
fn templates_apply_to_text_fixtures_in_the_chosen_language() {
    let sandbox = Sandbox::with_scenario(
        "vars: {a: '<b>'}",
        r#"
        - {match: {argv: [ship]}, respond: {capture: {x: "1", y: "2"}, stdout_file: go.txt}}
        - match: {argv: [ship]}
          respond: {template: handlebars, stdout: '{{#if a}}{{a}}{{capture.x}}{{/if}}'}
        - {match: {argv: [ship]}, respond: {template: none, stdout_file: go.txt}}
        - {match: {argv: [ship]}, respond: {stdout_file: blob}}"#,
    );
    let go = "{{ range $k, $v := .capture }}{{ $k }}={{ $v }} {{ end }}{{ .a | printf \"%q\" }}";
    sandbox.write("go.txt", go).write("blob", b"{{\xff");
    sandbox
        .replay("cd /; ship; ship; ship; ship")
        .prints([format!("x=1 y=2 \"<b>\"<b>1{go}").as_bytes(), b"{{\xff"].concat());
}

#[test]
fn cwd_and_env_are_criteria() {
    let sandbox = Sandbox::with_steps(
        "- {match: {argv: [ship], cwd: '{{ .CLI_REPLAY_WORKDIR }}/link', \
         env: {STAGE: '{{ .any }}'}}}",
    );
    sandbox
        .replay("mkdir real; ln -s real link; cd link; STAGE= ship")
        .passes();
    sandbox.replay("STAGE= ship").fails(&["cwd"]);
    sandbox.replay("cd link; ship").fails(&["STAGE", "not set"]);
}

#[test]
fn passthrough_runs_the_real_tool_uncounted_with_its_streams() {
    let sandbox = Sandbox::with_scenario(
        "passthrough: [[vcs, '{{ .rest }}']]",
        "
        - {match: {argv: [vcs, load], stdin: fake}, calls: {min: 0}}
        - {match: {argv: [vcs, wipe]}, calls: {max: 0}}
        - {match: {argv: [helper]}, calls: {max: 0}}",
    );
    sandbox
        .tool("vcs", "cat; helper; exit 3")
        .tool("helper", "echo helped");
    sandbox
        .exec("--report-file r.json", "echo data | vcs load; echo $?")
        .prints("data\nhelped\n3\n");
    let calls = &sandbox.sh("cat r.json").json()["calls"];
    assert_eq!(calls.as_array().unwrap().len(), 1);
    assert_eq!(calls[0]["outcome"], "passthrough");
    assert_eq!(calls[0]["exit"], 3);
    sandbox
        .disarm()
        .replay("vcs wipe; true")
        .fails(&["must never be called"]);
}

#[test]
fn an_inner_passthrough_does_not_get_past_an_outer_session() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [vcs]}, respond: {stdout: outer}}");
    sandbox.tool("vcs", "echo REAL").write(
        "inner.yaml",
        "meta: {name: i, passthrough: [[vcs]]}\nsteps: [{match: {argv: [x]}, calls: {min: 0}}]",
    );
    sandbox
        .replay("cli-replay exec inner.yaml -- vcs")
        .prints("outer");
}

#[test]
fn a_star_intercepts_all_but_the_standard_utilities_and_the_child() {
    let sandbox = Sandbox::with_scenario(
        "intercept: ['*']",
        "- {match: {argv: [ship]}, respond: {stdout: \"b\\na\\n\"}}",
    );
    sandbox
        .tool("wipe", "echo REAL")
        .tool("runner", "ship | sort");
    sandbox
        .sh("cli-replay exec s.yaml -- runner")
        .prints("a\nb\n");
    sandbox.replay("ship; wipe; true").fails(&["wipe"]);
}

#[test]
fn the_allowlists_bound_steps_intercepts_and_passthrough() {
    for meta in ["intercept: [wipe]", "passthrough: [[wipe]]"] {
        let sandbox = Sandbox::with_scenario(meta, "- {match: {argv: [ship]}}");
        sandbox
            .exec("--allowed-commands ship,wipe", "ship")
            .passes();
        sandbox
            .exec("--allowed-commands ship", "ship")
            .fails(&["wipe", "allowlist"]);
        sandbox
            .exec("--allowed-commands ''", "ship")
            .fails(&["allows nothing"]);
        assert_eq!(sandbox.leftovers(), [""; 0]);
    }
}
