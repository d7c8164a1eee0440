//! `update`: the calls that no step stands for.

use crate::updating::{project, update, updated};

const ONE_STEP: &str = "steps:\n  - match: {argv: [ship, a]}\n";

#[cfg(target_os = "linux")]
#[test]
fn a_new_or_changed_call_checks_what_is_piped_into_it() {
    for script in ["ship a; echo right | ship b", "echo right | ship a -"] {
        let sandbox = project(ONE_STEP, "ship a");
        sandbox
            .sh("rm s.yaml; cli-replay record -o s.yaml -c ship -- sh script.sh")
            .passes();
        sandbox.write("script.sh", script);
        updated(&sandbox, "");
        sandbox.write("script.sh", script.replace("right", "wrong"));
        sandbox.sh("cli-replay exec s.yaml").fails(&["stdin"]);
    }
}

#[test]
fn a_new_call_leaves_shared_or_endless_input_unchecked_and_says_so() {
    let script = "ship a; printf 'x\\ny\\n' | while read it; do ship b $it; done; yes | ship c";
    let sandbox = project(ONE_STEP, script);
    sandbox.may_warn("is not checked, since");
    update(&sandbox, "").ends(0, &["input of ship b x", "input of ship c"]);
    let text = sandbox.read("s.yaml");
    assert!(text.contains("ship, c]"), "{text}");
    assert_eq!(text.matches("ship, b").count(), 2, "{text}");
    assert!(
        !text.contains("stdin") && !text.contains("script:"),
        "{text}"
    );
    sandbox.sh("cli-replay exec s.yaml").passes();
}

#[test]
fn a_new_call_with_a_recorded_stub_prefix_becomes_a_stub() {
    for first in ["ship a", "ship log old; ship a"] {
        for mode in ["none", "new", "all"] {
            let sandbox = project(ONE_STEP, first);
            sandbox.may_warn("so it has no stub");
            sandbox.sh("rm s.yaml; cli-replay record -o s.yaml -c ship --stub 'ship log' -- sh script.sh").passes();
            sandbox.write(
                "script.sh",
                format!("{first}; ship log new; ship log new; ship log $(mktemp)"),
            );
            let text = updated(&sandbox, &format!("--record {mode}"));
            let (stubs, steps) = text.split_once("steps:").unwrap();
            assert_eq!(stubs.matches("[ship, log, new]").count(), 1, "{text}");
            assert!(!steps.contains("log"), "{text}");
            sandbox.write("script.sh", "ship log new; ship a");
            let answer = if mode == "none" { "" } else { "real log\n" };
            sandbox
                .sh("cli-replay exec s.yaml")
                .passes()
                .printed(format!("{answer}real a\n"));
        }
    }
}
