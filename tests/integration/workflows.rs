//! The steps of GitHub workflows as tests, and what a run leaves in a job.

use crate::sandbox::{BINARY, PROJECT, Sandbox, has};

const FILE: &str = ".github/workflows/w.yml";
const WORKFLOW: &str = r#"on: push
env: {AWS_REGION: north, LEVEL: workflow}
defaults: {run: {working-directory: elsewhere}}
jobs:
  publish:
    env: {LEVEL: job}
    defaults: {run: {working-directory: app}}
    steps:
      - {name: Fetch, uses: actions/checkout@v5}
      - name: Push
        env: {KEY: '${{ secrets.PUSH_KEY }}'}
        run: |
          ship login "$KEY" "$LEVEL" "$GITHUB_REF_NAME" "$RUNNER_TEMP/x"
          id=$(ship push "${{ github.ref_name }}" | cat)
          echo "id=$id-$RANDOM$RANDOM$RANDOM" >> "$GITHUB_OUTPUT"
          printf 'NOTES<<END\none\ntwo\nEND\n' >> "$GITHUB_ENV"
          printf '%s\n' "$HOME/bin" "$PWD/tools" "$RUNNER_TEMP/kit" >> "$GITHUB_PATH"
      - {name: Twice, run: 'true'}
      - {name: Twice, run: 'true'}
      - {name: Strange, shell: fancy, run: 'true'}
"#;
const RECORD: &str = "cli-replay record --workflow .github/workflows/w.yml";
const WITH: &str = "--with github.ref_name=v1 --with secrets.PUSH_KEY=plum-tart";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "echo seven")
        .write(FILE, WORKFLOW)
        .write("app/name", "");
    sandbox
}

fn recorded() -> Sandbox {
    let sandbox = project();
    sandbox
        .sh(&format!("{RECORD} --step Push {WITH}"))
        .ends(0, &["checked"]);
    sandbox.moved()
}

#[test]
fn a_recorded_step_replays_elsewhere_and_each_change_of_it_fails() {
    let sandbox = recorded();
    let scenario = sandbox.read("tests/push.yaml");
    assert!(
        !scenario.contains("plum") && scenario.contains("job, v1"),
        "{scenario}"
    );
    assert!(!scenario.contains("RUNNER_") && !scenario.contains("GITHUB_"));
    sandbox.sh("GITHUB_REF_NAME=other cli-replay test").passes();
    for (old, new, cause) in [
        (
            "push \"",
            "push --force \"",
            "w.yml:14: id=$(ship push --force \"${{ github.ref_name }}\"",
        ),
        ("north", "south", "AWS_REGION"),
        ("directory: app", "directory: .", "cwd"),
        ("\"$KEY\"", "\"$KYE\"", "position 2"),
        ("id=$id", "di=$id", "id in GITHUB_OUTPUT was not written"),
        ("two", "three", "NOTES in GITHUB_ENV differs"),
        ("/tools", "/tool", "GITHUB_PATH differs"),
        ("$GITHUB_PATH", "/dev/null", "GITHUB_PATH was not written"),
        ("END\\n'", "'", "GITHUB_ENV has no end"),
    ] {
        sandbox
            .write(FILE, WORKFLOW.replace(old, new))
            .sh("cli-replay test")
            .fails(&[cause]);
    }
}

#[test]
fn faults_coverage_and_update_work_on_the_lines_of_the_file() {
    let sandbox = recorded();
    sandbox
        .sh("cli-replay faults")
        .fails(&["w.yml:14", "pipefail"]);
    let strict = WORKFLOW.replace("        run: |", "        shell: bash\n        run: |");
    sandbox
        .write(FILE, &strict)
        .sh("cli-replay faults --coverage c.info")
        .passes();
    assert!(sandbox.read("c.info").contains("w.yml\nDA:14,"));
    sandbox
        .write(FILE, strict.replace("two", "three"))
        .sh("cli-replay update tests")
        .passes();
    assert!(sandbox.read("tests/push.yaml").contains("three"));
    sandbox
        .sh("cli-replay update --record all tests")
        .fails(&["set the variable PUSH_KEY"]);
    sandbox
        .tool("ship", "echo seven; echo \"$*\" >&2")
        .sh("PUSH_KEY=pear-flan cli-replay update --record all tests")
        .passes();
    assert!(!sandbox.read("tests/push.yaml").contains("pear"));
    sandbox.disarm().sh("cli-replay test").passes();
}

#[test]
fn a_step_that_cannot_be_tested_says_why_and_which_can() {
    let sandbox = project();
    for (step, cause) in [
        ("Fetch", "uses an action"),
        ("Twice", "several steps"),
        ("Strange", "\"fancy\" is unknown"),
        ("Gone", "no step \"Gone\""),
    ] {
        let outcome = sandbox.sh(&format!("{RECORD} --step {step}"));
        outcome.fails(&[cause]);
        assert!(
            outcome
                .stderr
                .ends_with("tested:\n  job publish, step \"Push\"\n")
        );
    }
    sandbox
        .sh(&format!("{RECORD} --step Push"))
        .fails(&["github.ref_name, secrets.PUSH_KEY"]);
}

#[test]
fn a_workflow_saved_on_windows_is_the_same_workflow() {
    let sandbox = recorded();
    let saved = format!("\u{FEFF}{}", WORKFLOW.replace('\n', "\r\n"));
    sandbox.write(FILE, &saved).sh("cli-replay test").passes();
    sandbox
        .write(FILE, saved.replace("ship push", "ship pull"))
        .sh("cli-replay test")
        .fails(&["w.yml:14"]);
}

#[test]
fn a_job_gets_annotations_and_a_summary_and_no_command_of_the_script() {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship]}\nrun: {command: [bash, 'a,b.sh']}");
    sandbox.write("a,b.sh", "echo ::add-mask::x\nship '100%|<b>'");
    let outcome = sandbox.sh("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=../summary cli-replay test");
    outcome.fails(&["\n::error file=a%2Cb.sh,line=2,title=s.yaml::", "100%25"]);
    let token = outcome
        .stderr
        .lines()
        .next()
        .unwrap()
        .strip_prefix("::stop-commands::")
        .unwrap();
    let (stopped, live) = outcome
        .stderr
        .split_once(&format!("\n::{token}::\n"))
        .unwrap();
    assert!(stopped.contains("::add-mask::") && live.lines().count() == 1);
    assert!(sandbox.read("../summary").contains("| s.yaml | a,b.sh:2 |"));
}

#[test]
fn junit_names_are_unique_and_classes_have_their_folders_as_packages() {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship]}");
    let run = "cli-replay exec --results r.db ci/v1.2.yaml -- ship";
    let line = format!(
        "mkdir ci; mv s.yaml ci/v1.2.yaml; {run}; {run}; cli-replay report r.db --report-file r.xml"
    );
    sandbox.sh(&line).passes();
    let report = sandbox.read("r.xml");
    assert!(report.contains("name=\"ci/v1.2.yaml (2)\""), "{report}");
    assert_eq!(report.matches("classname=\"ci.v1_2\"").count(), 2);
}

#[test]
fn our_own_release_step_passes_its_test() {
    let copy = format!(
        "mkdir tests .git; cp -r {PROJECT}/.github .; cp -r {PROJECT}/tests/workflows tests"
    );
    Sandbox::new()
        .sh(&format!("{copy}; cli-replay test"))
        .ends(0, &["1 passed"]);
}

#[test]
fn our_action_installs_a_release_with_the_right_digest_and_builds_without_one() {
    if !has(&["curl", "python3"]) {
        return;
    }
    let sandbox = Sandbox::new();
    // The test lets the real curl reach a server of its own, and shows what is installed at the end.
    let action = std::fs::read_to_string(format!("{PROJECT}/action.yml")).unwrap();
    sandbox.write(
        "action.yml",
        action + "        \"$root/bin/cli-replay\" --version\n",
    );
    let scenario = "meta: {name: s, intercept: [cargo], vars: {PORT: '', VERSION: ''}}
run:
  workflow: {file: action.yml, step: install}
  allow: {network: true}
  with: {github.action_path: ., github.server_url: 'http://127.0.0.1:{{ .PORT }}', github.action_repository: o/r,
         inputs.version || github.action_ref: '{{ .VERSION }}', runner.os: Linux, runner.arch: X64}
expect: {stdout: 'cli-replay {{ .any }}'}";
    sandbox
        .write("s.yaml", scenario)
        .sh(&format!(
            "mkdir -p ../site/o/r/releases/download/{{good,bad}}; cd ../site/o/r/releases/download
        ln -s {BINARY} good/cli-replay-linux-amd64; (cd good; sha256sum cli* > SHA256SUMS)
        cp good/SHA256SUMS bad; echo other > bad/cli-replay-linux-amd64"
        ))
        .passes();
    let test = |version: &str| {
        sandbox.sh(&format!(
            "exec 3< <(python3 -u -m http.server 0 -b 127.0.0.1 -d ../site 2>/dev/null)
            read -r _ _ _ _ _ port _ <&3; PORT=$port VERSION={version} cli-replay test"
        ))
    };
    test("good").passes();
    test("bad").fails(&["does not have the digest"]);
    test("none").fails(&["unexpected call: cargo install"]);
}

#[test]
fn record_and_test_take_a_timeout() {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "");
    sandbox
        .record("-c ship --timeout 3s", "ship; exec sleep 60")
        .ends(2, &["timed out"]);
    assert!(sandbox.steps().contains("[ship]"));
    sandbox.write(
        "t.yaml",
        "meta: {name: t, intercept: [ship]}\nrun: {command: [sleep, '60']}",
    );
    sandbox
        .sh("cli-replay test --timeout 200ms t.yaml")
        .fails(&["timed out after 200ms"]);
}

#[test]
fn a_step_fails_if_it_passes_one_secret_for_another() {
    let workflow = r#"on: push
jobs:
  publish:
    steps:
      - name: Push
        env: {GITHUB_TOKEN: '${{ secrets.GITHUB_TOKEN }}', KEY: '${{ secrets.KEY }}'}
        run: |
          ship login "Basic $(printf 'ci:%s' '${{ secrets.KEY }}' | base64)"
"#;
    let with = "--with secrets.GITHUB_TOKEN=plum-tart-1 --with secrets.KEY=apple-pie-22";
    let sandbox = project();
    sandbox
        .write(FILE, workflow)
        .sh(&format!("{RECORD} --step Push {with}"))
        .ends(0, &["checked"]);
    let sandbox = sandbox.moved();
    sandbox.sh("cli-replay test").passes();
    sandbox.may_warn("the step has no expression");
    for (old, new) in [
        ("secrets.GITHUB_TOKEN", "secrets.KEY"),
        ("KEY: '${{ secrets.KEY", "KEY: '${{ secrets.GITHUB_TOKEN"),
        ("' '${{ secrets.KEY", "' '${{ secrets.GITHUB_TOKEN"),
    ] {
        sandbox
            .write(FILE, workflow.replace(old, new))
            .sh("cli-replay test")
            .fails(&["unexpected"]);
    }
}
