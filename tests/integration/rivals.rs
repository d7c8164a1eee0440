//! Parallel calls with the same arguments, which only their input tells apart.

use crate::sandbox::Sandbox;

/// Steps for `talk`, which may be called in any order.
fn rivals(steps: &[&str]) -> Sandbox {
    let steps: Vec<_> = steps
        .iter()
        .map(|step| format!("- {{match: {{argv: [talk]{step}}}"))
        .collect();
    Sandbox::with_scenario("order: any", &steps.join("\n"))
}

const A: &str = r#"}, respond: {script: [{expect: a}, {stdout: "A\n"}, {wait: eof}]}"#;
const B: &str = r#"}, respond: {script: [{expect: b}, {stdout: "B\n"}, {expect: b}]}"#;
const WHOLE: &str = r#", stdin: "c\nc"}, respond: {stdout: "C\n"}"#;

#[test]
fn a_call_gets_the_step_that_awaits_its_input_in_every_order() {
    let script = r"printf 'c\nc\n' | talk; printf 'b\nb\n' | talk; echo a | talk";
    for steps in [[A, B, WHOLE], [WHOLE, A, B], [B, WHOLE, A], [A, WHOLE, B]] {
        rivals(&steps).replay(script).prints("C\nB\nA\n");
    }
}

#[test]
fn input_that_no_script_awaits_fails_with_the_first_of_them() {
    rivals(&[A, B])
        .replay("echo z | talk")
        .fails(&["expect: a"]);
}

#[test]
fn conversations_that_begin_alike_are_told_apart_where_they_part() {
    let step = |word: &str| {
        format!(
            r#"}}, respond: {{script: [{{stdout: "hi\n"}}, {{expect: hello}}, {{stdout: "name?\n"}}, {{expect: {word}}}, {{stdout: "bye {word}\n"}}]}}"#
        )
    };
    let script = "mkfifo pipe
        for name in c a b; do
            talk < pipe | { read a; echo hello; read b; echo $name; read c; echo $a $b $c >&3; } > pipe
        done 3>&1";
    rivals(&[&step("a"), &step("b"), &step("c")])
        .replay(script)
        .prints("hi name? bye c\nhi name? bye a\nhi name? bye b\n");
}

#[cfg(target_os = "linux")]
#[test]
fn jobs_that_begin_with_the_same_call_may_start_in_either_order() {
    if !crate::isolation::has_barrier() {
        return;
    }
    let script = |first: &str, calls: &str| {
        format!("job() {{ [ $1 = {first} ] || sleep 0.2; {calls}; }}; job a & job b & wait")
    };
    let sandbox = Sandbox::new();
    sandbox
        .tool("ship", "true")
        .record("-c ship", &script("a", "ship login; ship $1"))
        .passes();
    sandbox
        .disarm()
        .replay(&script("b", "ship login; ship $1"))
        .passes();
    sandbox
        .replay(&script("b", "ship $1; ship login"))
        .fails(&["must come first"]);
}
