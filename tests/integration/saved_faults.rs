//! `faults --save`: the branches that it writes, and the changes that they catch.

use crate::sandbox::Sandbox;

const SCRIPT: &str = r#"set -e
work=$(mktemp -d)
trap 'ship unlock; rm -r "$work"' EXIT
for try in 1 2 3; do
  ship build && break
  [ $try != 3 ] || exit 5
  sleep 60
done
if ! ship push; then
  ship undo "$work" "$(date +%s)" $RANDOM$RANDOM
  exit 4
fi
"#;

fn saved() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.tool("ship", "").record("-c ship", SCRIPT).passes();
    let by_hand = format!("# Mine.\n{}", sandbox.read("s.yaml"));
    sandbox.disarm().write("s.yaml", by_hand);
    let outcome = sandbox.sh("cli-replay faults --save");
    outcome.ends(0, &["s.yaml: saved "]);
    sandbox
}

#[test]
fn saving_again_changes_nothing_and_the_branches_pass_elsewhere() {
    let sandbox = saved();
    let first = sandbox.read("s.yaml");
    assert!(first.starts_with("# Mine.\n"));
    sandbox.sh("cli-replay faults --save").passes();
    assert_eq!(sandbox.read("s.yaml"), first);
    sandbox.moved().sh("cli-replay test").passes();
}

#[test]
fn a_change_to_an_error_path_fails_the_test() {
    let sandbox = saved();
    for (old, new, cause) in [
        ("ship undo", ": undo", "ship-push fails"),
        ("exit 4", "exit 3", "not 4"),
        ("|| exit 5", "|| true", "ship-build keeps failing"),
        ("in 1 2 3", "in 1 3", "ship-build keeps failing"),
    ] {
        sandbox.write("script.sh", SCRIPT.replace(old, new));
        sandbox.sh("cli-replay test").fails(&[cause]);
    }
}

#[test]
fn a_fault_that_fails_is_not_saved() {
    let steps = "- match: {argv: [ship]}\nrun: {command: [sh, -c, 'ship; true']}";
    let sandbox = Sandbox::with_steps(steps);
    let before = sandbox.read("s.yaml");
    sandbox.sh("cli-replay faults --save").fails(&["IGNORED"]);
    assert_eq!(sandbox.read("s.yaml"), before);
}
