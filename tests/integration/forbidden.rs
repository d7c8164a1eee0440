//! Callers that choose their own commands: what rules a call out, and what they are told.

use crate::sandbox::Sandbox;

const ANYTHING: &str = "- {match: {argv: [ship, '{{ .rest }}']}, calls: {max: unlimited}}";

#[test]
fn a_rule_of_never_outranks_steps_stubs_and_real_tools() {
    let never = "never: [[ship, '{{ .rest }}', delete]]";
    for (meta, steps) in [
        ("", ANYTHING),
        ("", "  []\nstubs: [{match: {argv: [ship, '{{ .rest }}']}}]"),
        ("passthrough: [[ship, '{{ .rest }}']]", "  []"),
    ] {
        let sandbox = Sandbox::with_scenario(&format!("{never}, {meta}"), steps);
        sandbox.tool("ship", "[ $1 = list ] || echo REAL");
        sandbox.replay("ship list").passes();
        sandbox
            .exec("--allow-unexpected", "ship list; ship -f delete; true")
            .fails(&["Forbidden call", "meta.never"]);
    }
}

#[test]
fn a_step_with_no_calls_outranks_later_ones_until_it_is_passed() {
    let steps = format!("- {{match: {{argv: [ship, delete]}}, calls: {{max: 0}}}}\n{ANYTHING}");
    let sandbox = Sandbox::with_steps(&steps);
    sandbox
        .exec("--allow-unexpected", "ship delete; true")
        .fails(&["max: 0"]);
    sandbox.replay("ship list; ship delete").passes();
}

#[test]
fn a_refused_caller_hears_one_line_and_the_report_has_the_rest() {
    let sandbox = Sandbox::with_steps("- match: {argv: [ship, walnut]}");
    sandbox.replay("ship guess 2> heard").fails(&["walnut"]);
    assert_eq!(
        sandbox.read("heard"),
        "cli-replay: unexpected call: ship guess\n"
    );
}

#[test]
fn a_new_recording_keeps_the_rules_and_names_a_command_with_no_call() {
    let sandbox = Sandbox::with_scenario("never: [[ship, delete]]", "  []");
    sandbox.tool("ship", "").tool("dock", "");
    sandbox
        .record("-c ship,dock", "ship")
        .ends(0, &["dock got no call"]);
    assert!(sandbox.read("s.yaml").contains("- [ship, delete]"));
}
