//! What people read. `INSTA_UPDATE=always cargo test` rewrites the snapshots.

use insta::assert_snapshot;

use crate::sandbox::Sandbox;

const SCENARIO: &str = r#"meta:
  name: deploy
  description: Ships the web service.
  vars: {stage: prod}
  intercept: [wipe]
  passthrough: [[ship, version]]
steps:
  - match:
      argv: [ship, get, -n, '{{ .regex "^prod-" }}']
    calls: {min: 1, max: 2}
    respond: {stdout: "web-0\n", capture: {pod: web-0}}
  - match:
      argv: [ship, apply, "{{ .stage }}"]
      stdin: |
        kind: Pod
        name: {{ .capture.pod }}
        replicas: 3
    respond:
      files: [{path: receipt, content: done, mode: "0600"}]
  - match:
      argv: [ship, rpc]
      env: {MODE: fast}
    respond:
      protocol: jsonrpc
      script:
        - expect_json: {method: scale, params: {to: [3]}}
"#;
const GET: &str = "ship get -n prod-1 >/dev/null";
const APPLY: &str = r"printf 'kind: Pod\nname: web-0\nreplicas: 3\n' | ship apply prod";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", SCENARIO);
    sandbox
}

/// The report of a script that hides its calls' stderr.
fn report(script: &str) -> String {
    sandbox()
        .replay(&format!("exec 2>/dev/null; {script}; true"))
        .fails(&["Scenario \"deploy\" failed"])
        .stderr
        .clone()
}

#[test]
fn a_wrong_argument() {
    assert_snapshot!(report("ship get -n staging"));
}

#[test]
fn wrong_stdin() {
    assert_snapshot!(report(&format!(
        "{GET}; {}",
        APPLY.replace("web-0", "web-1")
    )));
}

#[test]
fn a_call_too_many() {
    assert_snapshot!(report(&format!("{GET}; {GET}; {GET}")));
}

#[test]
fn a_wrong_message() {
    assert_snapshot!(report(&format!(
        r#"{GET}; {APPLY}; echo '{{"method":"scale","params":{{"to":[4]}}}}' | MODE=fast ship rpc"#
    )));
}

#[test]
fn a_dry_run() {
    assert_snapshot!(String::from_utf8_lossy(
        &sandbox().exec("--dry-run", "").passes().stdout
    ));
}

#[test]
fn every_load_problem_at_once() {
    let broken = SCENARIO
        .replace("^prod-", "(")
        .replace("max: 2", "max: 0")
        .replace("stdout:", "stdot:")
        .replace(".stage", ".stag")
        .replace("capture.pod", "capture.pods")
        .replace("content: done", "from: gone");
    let sandbox = sandbox();
    sandbox.may_warn("is matched as plain text");
    let outcome = sandbox
        .write("s.yaml", broken)
        .sh("cli-replay validate s.yaml");
    assert_snapshot!(
        outcome
            .fails(&["s.yaml: invalid"])
            .stderr
            .replace(sandbox.work.to_str().unwrap(), "WORK")
    );
}

#[test]
fn the_step_to_paste_takes_the_call() {
    let sandbox = Sandbox::with_steps("  - {match: {argv: [ship]}, calls: {min: 0}}");
    let call = r"ship '' 1.10 '{{ .any }}' $'a\n\xff' null";
    let outcome = sandbox.replay(call);
    let step = outcome
        .fails(&["added arguments"])
        .stderr
        .rsplit_once("add this one:\n")
        .unwrap()
        .1;
    let (step, _) = step.split_once("If the change is meant").unwrap();
    sandbox
        .write("s.yaml", sandbox.read("s.yaml") + step)
        .replay(call)
        .passes();
    sandbox
        .replay(&call.replace("{{ .any }}", "other"))
        .fails(&["Mismatch at step 2", "received value:   other"]);
}

#[test]
fn colour_follows_the_variables() {
    let has_colour = |sandbox: Sandbox| sandbox.replay("wipe").stderr.contains("\x1b[");
    assert!(!has_colour(sandbox()));
    assert!(has_colour(
        sandbox().env("CLI_REPLAY_COLOR", "1").env("NO_COLOR", "1")
    ));
}
