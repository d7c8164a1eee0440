//! A recording checks the variables and the folder of its calls, and still replays on another machine.

use crate::sandbox::Sandbox;

const DEPLOY: &str = r#"set -e
export AWS_PROFILE=staging SHIP_MODE=fast
unset SHIP_DEBUG
STAGE=test ship plan
ship login "$SHIP_TOKEN" "$DOCK_KEY"
cd site
SHIP_CONFIG="$PWD/config" ship sync
"#;

fn invented_secret(word: &str) -> String {
    [word, "q7"].join("-").repeat(2)
}

fn recorded_with(variables: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "true")
        .write("site/config", "")
        .write("script.sh", DEPLOY);
    let token = invented_secret("ship");
    let key = invented_secret("dock");
    sandbox
        .sh(&format!(
            "SHIP_TOKEN={token} DOCK_KEY={key} SHIP_USER=private {variables} \
             cli-replay record -o s.yaml -c ship --watch-env STAGE -- bash script.sh"
        ))
        .passes();
    sandbox.moved()
}

#[test]
fn the_right_script_passes_whichever_machine_had_its_variables_already() {
    let machines = [
        "",
        "AWS_PROFILE=staging SHIP_MODE=fast STAGE=test",
        "AWS_PROFILE=mine SHIP_MODE=slow SHIP_OTHER=1",
    ];
    for recording_machine in machines {
        let sandbox = recorded_with(recording_machine);
        for machine in machines {
            let command = format!("{machine} cli-replay exec s.yaml -- bash script.sh");
            sandbox.sh(&command).passes();
        }
    }
}

#[test]
fn a_script_with_another_target_folder_or_secret_fails() {
    let sandbox = recorded_with("");
    for (right, wrong, cause) in [
        ("=staging", "=live", "AWS_PROFILE"),
        ("export AWS", "AWS", "AWS_PROFILE"),
        ("STAGE=test", "STAGE=live", "STAGE"),
        ("ship plan", "KUBECONFIG=live ship plan", "KUBECONFIG"),
        ("ship plan", "SHIP_FORCE=1 ship plan", "SHIP_FORCE"),
        ("ship login", "cd site; ship login", "site"),
        ("$SHIP_TOKEN", "$TYPO", "login"),
    ] {
        sandbox
            .replay(&DEPLOY.replace(right, wrong))
            .fails(&[cause]);
    }
}

#[test]
fn the_secrets_and_settings_of_the_machine_are_not_stored() {
    let stored = recorded_with("").stored();
    for private in [
        &invented_secret("ship"),
        &invented_secret("dock"),
        "private",
    ] {
        assert!(!stored.contains(private), "{stored}");
    }
}

#[test]
fn a_secret_that_passes_through_a_tool_replays() {
    let sandbox = Sandbox::new();
    let session = invented_secret("session");
    sandbox.tool("ship", &format!("[ $1 != login ] || echo {session}"));
    let script = r#"export SHIP_TOKEN=$(ship login); ship use "$SHIP_TOKEN""#;
    sandbox.round_trip("-c ship", script, "");
    assert!(!sandbox.stored().contains(&session));
}

#[test]
fn a_cleared_environment_replays_on_a_machine_with_more_variables() {
    let script = r#"env -i PATH="$PATH" SHIP_STAGE=prod ship"#;
    let sandbox = Sandbox::new().env("SHIP_USER", "here");
    sandbox
        .tool("ship", "true")
        .record("-c ship", script)
        .passes();
    let sandbox = sandbox.moved().env("AWS_PROFILE", "there");
    sandbox.replay(script).passes();
    sandbox
        .replay("SHIP_STAGE=prod ship")
        .fails(&["AWS_PROFILE"]);
}
