//! Flags, data, files, variables and secrets as criteria.

use crate::sandbox::{BACKENDS, Sandbox};

fn with_list(meta: &str, steps: &str) -> Sandbox {
    Sandbox::with_scenario(meta, &format!("  [{steps}]"))
}

fn matching(criteria: &str) -> Sandbox {
    with_list("", &format!("{{match: {{{criteria}}}}}"))
}

#[test]
fn flags_fit_in_any_order_and_spelling() {
    let sandbox = matching(
        "argv: [ship, apply], flags: [['-n|--namespace', web], [-s], [-f], [-var-file, a=b]]",
    );
    for line in [
        "apply -n web -s -f -var-file a=b",
        "-var-file=a=b --namespace=web -sf apply",
        "-fsnweb apply -var-file a=b",
        "-sn web apply -f -var-file a=b",
    ] {
        sandbox.replay(&format!("ship {line}")).passes();
    }
    for (line, cause) in [
        ("apply -n prod -sf", "prod"),
        ("apply -n web -s", "no such flag"),
        ("apply -n web -sf --all", "--all"),
        ("apply -n web -n prod -sf", "+ -n prod"),
        ("apply -sf -- -n web", "no such flag"),
        ("apply -n web -sfx", "no such flag"),
        ("apply -n web -s --namespace -f", "no such flag"),
    ] {
        sandbox
            .replay(&format!("ship -var-file=a=b {line}"))
            .fails(&[cause]);
    }
}

#[test]
fn a_wildcard_flag_leaves_a_use_to_the_entry_that_needs_it() {
    let steps = r#"{match: {argv: [ship], flags: [[--set, '{{ .bind "other" }}'], [--set, a=1]]},
        respond: {stdout: '{{ .capture.other }}'}}"#;
    with_list("", steps)
        .replay("ship --set a=1 --set b=2")
        .prints("b=2");
}

#[test]
fn flags_are_found_in_a_large_group() {
    let steps: Vec<String> = (0..9)
        .map(|n| format!("{{match: {{argv: [ship], flags: [[-n, '{n}']]}}}}"))
        .collect();
    with_list("order: any", &steps.join(", "))
        .replay("for n in 8 7 6 5 4 3 2 1 0; do ship -n$n; done")
        .passes();
}

#[test]
fn json_is_compared_as_data() {
    let sandbox = matching(
        "argv: [ship, '{{ .rest }}', {json: {a: 1, b: '{{ .any }}'}}, '{{ .rest }}'], stdin_json: {x: [1, 2]}",
    );
    let line = r#"echo '{ "x": [1, 2.0] }' | ship 7 '{"b":"{{ .x }}","a":1}'"#;
    sandbox.replay(line).passes();
    for (right, wrong, cause) in [
        ("[1, 2.0]", "[2, 1]", "stdin differs at .x[0]"),
        ("] }", "], \"y\": 0 }", "stdin differs at .y"),
        ("] }", "]", "not JSON"),
        ("\"a\":1", "\"a\":\"1\"", "Mismatch"),
    ] {
        sandbox.replay(&line.replace(right, wrong)).fails(&[cause]);
    }
}

#[test]
fn yaml_is_compared_with_its_merges_tags_and_documents() {
    let sandbox =
        matching("argv: [ship], stdin_yaml: [{a: {n: 1}, b: {n: 1, 80: {'!Ref': x}}}, [true]]");
    let line = r"printf -- '---\na: &a {n: 1}\nb: {<<: *a, 80: !Ref x}\n---\n- true\n---\n' | ship";
    sandbox.replay(line).passes();
    sandbox
        .replay(&line.replace("!Ref", "!Sub"))
        .fails(&["!Ref"]);
    sandbox
        .replay(&line.replace("- true", "- ["))
        .fails(&["not YAML"]);
}

#[test]
fn each_check_of_a_file_tells_right_from_wrong() {
    let digest = "87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7";
    for (check, right, wrong, cause) in [
        (
            "content: 'n: {{ .regex \"[0-9]+\" }}'",
            "echo n: 3 > f",
            "echo n: x > f",
            "+ n: x",
        ),
        (
            "from: fixture",
            "echo a > f",
            "printf a > f",
            "The file f differs",
        ),
        (
            "json: [1]",
            "echo '[ 1 ]' > f",
            "echo '[2]' > f",
            "differs at [0]",
        ),
        (
            &format!("sha256: {digest}"),
            "echo a > f",
            "echo b > f",
            "has the sha256",
        ),
        ("nonempty: true", "echo > f", ": > f", "is empty"),
        ("nonempty: true", "mkdir -p f/g", "mkdir f", "is empty"),
        ("nonempty: true", "ln -s fixture f", ":", "does not exist"),
        ("absent: true", ":", "mkfifo f", "must be absent"),
        (
            "content: a",
            "mkfifo f; { echo a > f & }",
            "mkdir f",
            "it is a folder",
        ),
    ] {
        let sandbox = matching(&format!("argv: [ship], files: [{{path: f, {check}}}]"));
        sandbox.write("fixture", "a\n");
        sandbox.replay(&format!("rm -rf f; {right}; ship")).passes();
        sandbox
            .replay(&format!("rm -rf f; {wrong}; ship"))
            .fails(&[cause]);
    }
}

#[test]
fn a_pipe_serves_every_step_that_asks_and_never_reaches_a_real_tool_empty() {
    let step = |text| {
        format!(
            "{{match: {{argv: [ship, '{{{{ .bind \"f\" }}}}'], files: [{{path: '{{{{ .capture.f }}}}', content: {text}}}]}}}}"
        )
    };
    let meta = "order: any, passthrough: [[ship, '{{ .any }}']]";
    let sandbox = with_list(meta, &[step("a"), step("b")].join(", "));
    sandbox.tool("ship", "echo REAL");
    sandbox.replay("ship <(echo b); ship <(echo a)").prints("");
    sandbox.replay("ship <(echo c)").fails(&["+ c"]).printed("");
}

#[test]
fn unchanged_sees_every_kind_of_change_whether_or_not_the_path_was_known() {
    for path in ["top/site", "{{ .capture.path }}"] {
        let criteria = format!(
            "argv: [ship, '{{{{ .bind \"path\" }}}}'], files: [{{path: '{path}', unchanged: true}}]"
        );
        for change in [
            ":",
            "echo b > top/site/deep/page",
            "echo b > top/site/deep/page; touch -t 200101010000 top/site/deep/page",
            "rm top/site/deep/page",
            "rm -r top/site",
            "touch top/site/new",
            "chmod +x top/site/deep/page",
            "mv top old; mv other top",
            "rm -r top; ln -s other top",
        ] {
            let sandbox = matching(&criteria);
            sandbox
                .write("top/site/deep/page", "a\n")
                .write("other/site/deep/page", "b\n");
            let outcome = sandbox.replay(&format!("echo > top/beside; {change}; ship top/site"));
            if change == ":" {
                outcome.passes();
            } else {
                outcome.fails(&["top/site has changed since the session began"]);
            }
        }
    }
}

#[test]
fn meta_env_is_set_for_the_script_in_exec_and_in_a_shell() {
    let meta = r#"env: {A: "it's $x", B: {default: b}, C: {default: c}, D: {unset: true}}, watch_env: ["?"]"#;
    let sandbox = with_list(meta, "{match: {argv: [ship]}}")
        .env("A", "own")
        .env("C", "own")
        .env("D", "own");
    let script = r#"ship && echo "$A|$B|$C|${D-unset}""#;
    sandbox.replay(script).prints("it's $x|b|own|unset\n");
    sandbox
        .sh(&format!("eval \"$(cli-replay run s.yaml)\"; {script}"))
        .prints("it's $x|b|own|unset\n");
    with_list("env: {Path: /bin}", "{match: {argv: [ship]}}")
        .replay("ship")
        .fails(&["Path cannot be set"]);
    with_list("env: {'a;b': c}", "{match: {argv: [ship]}}")
        .replay("ship")
        .fails(&["must match"]);
}

#[test]
fn a_watched_variable_must_stay_as_it_was_unless_the_step_names_it() {
    let steps = "{match: {argv: [ship], env: {SHIP_A: '1', SHIP_B: {unset: true}}}}";
    let sandbox = with_list("watch_env: ['@remote', 'SHIP_*']", steps)
        .env("AWS_REGION", "own")
        .env("SHIP_B", "own");
    let start = "export SHIP_A=1; unset SHIP_B;";
    sandbox.replay(&format!("{start} OTHER=1 ship")).passes();
    for (change, cause) in [
        ("export AWS_PROFILE=prod", "env: {AWS_PROFILE: prod}"),
        ("export AWS_REGION=far", "had another value"),
        ("unset AWS_REGION", "env: {AWS_REGION: {unset: true}}"),
        ("export SHIP_B=", "SHIP_B differs"),
    ] {
        sandbox
            .replay(&format!("{start} {change}; ship"))
            .fails(&[cause]);
    }
}

#[test]
fn a_forbidden_call_is_forbidden_in_any_folder_and_environment() {
    let meta = "cwd: '{{ .CLI_REPLAY_WORKDIR }}', watch_env: ['SHIP_*'], passthrough: [[ship, '{{ .rest }}']]";
    let sandbox = with_list(
        meta,
        "{match: {argv: [ship, wipe]}, calls: {max: 0}}, {match: {argv: [make]}}",
    );
    sandbox.tool("ship", "echo REAL");
    sandbox
        .replay("make; cd /; SHIP_X=1 ship wipe")
        .fails(&["never be called"])
        .printed("");
    sandbox.replay("cd /; make").fails(&["cwd"]);
}

#[test]
fn a_script_that_moves_its_own_expectation_gets_a_warning() {
    let sandbox = with_list(
        "vars: {STAGE: test}",
        "{match: {argv: [ship, '{{ .STAGE }}']}}",
    );
    sandbox
        .replay("export STAGE=prod; ship prod")
        .ends(0, &["deny_env_vars"]);
    assert!(
        !sandbox
            .replay("export STAGE=test; ship test")
            .stderr
            .contains("deny_env_vars")
    );
}

#[test]
fn a_secret_must_recur_and_is_never_shown_or_stored() {
    let steps = r#"{match: {argv: [ship, login, '{{ .secret "t" }}']}}, {match: {argv: [ship, get, 'key={{ .secret "t" }}']}}"#;
    let sandbox = with_list("", steps);
    for backend in BACKENDS {
        let flags = format!("--state-backend {backend} --report-file report.json");
        for (script, code) in [
            ("ship login ${a}one; ship get key=${a}one", 0),
            ("ship login ${a}one; ship get key=${a}two", 1),
            ("ship logon ${a}one", 1),
            ("ship login ''; ship get key=", 1),
        ] {
            let copy_state =
                "find .cli-replay -type f ! -path '*/programs/*' -exec cat {} + > state";
            let outcome = sandbox.exec(&flags, &format!("a=hunter; {script}; {copy_state}"));
            outcome.ends(code, &[]);
            let kept = sandbox.read("report.json") + &sandbox.read("state") + &outcome.stderr;
            assert!(!kept.contains("hunter"), "{script}: {kept}");
        }
    }
}

#[test]
fn a_null_criterion_is_warned_of_at_the_start() {
    matching("argv: [ship], cwd: ~")
        .replay("ship")
        .ends(0, &["warning: s.yaml:", "reads this as null"]);
}

#[test]
fn a_mismatch_on_very_many_arguments_shows_only_those_near_the_fault() {
    let numbers: Vec<String> = (1..=20_000).map(|n| n.to_string()).collect();
    let outcome = matching(&format!("argv: [ship, {}]", numbers.join(", ")))
        .replay("ship $(seq 20000 | sed s/^12345$/odd/)");
    outcome.fails(&["position 12345", "\"12344\", \"odd\", \"12346\""]);
    assert!(outcome.stderr.len() < 5000, "{}", outcome.stderr.len());
}

#[test]
fn a_variable_named_like_a_secret_is_not_shown_in_a_mismatch() {
    let sandbox = with_list("watch_env: ['SHIP_*']", "{match: {argv: [ship]}}");
    for script in [
        "SHIP_TOKEN=hunter2 ship",
        "export OTHER_KEY=hunter-two; ship $OTHER_KEY",
    ] {
        let outcome = sandbox.replay(script);
        assert!(
            !outcome.fails(&["Mismatch"]).stderr.contains("hunter"),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn a_recorded_secret_is_tied_to_its_variable_and_hides_nothing_else() {
    let sandbox = Sandbox::new()
        .env("A_TOKEN", "first-of-two")
        .env("B_TOKEN", &"long-one-".repeat(9));
    sandbox.tool("ship", "cat >/dev/null");
    let script = r#"ship login -p $A_TOKEN; ship login -p $B_TOKEN
        echo "key: $(echo $B_TOKEN | base64)" | ship put; ship apply web; ship status web"#;
    sandbox.round_trip("-c ship", script, "");
    for wrong in ["-p $B_TOKEN", "-p A_TOKEN"] {
        sandbox
            .replay(&script.replace("-p $A_TOKEN", wrong))
            .fails(&["Mismatch at step 1"]);
    }
    let outcome = sandbox.replay(&script.replace("apply web", "apply wbe"));
    outcome.fails(&["argv: [ship, apply, wbe]"]);
    assert!(
        !outcome.stderr.contains("status REDACTED"),
        "{}",
        outcome.stderr
    );
}
