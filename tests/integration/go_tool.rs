//! Scenarios and flags that the Go tool accepts, with the results that it gives.

use crate::sandbox::Sandbox;

fn responding(fields: &str) -> Sandbox {
    let step = format!("- {{match: {{argv: [ship]}}, respond: {{{fields}}}}}");
    let sandbox = Sandbox::with_scenario("session: {ttl: ''}", &step);
    sandbox.write("f.txt", "file");
    sandbox
}

fn expecting(arguments: &str) -> Sandbox {
    Sandbox::with_steps(&format!("- {{match: {{argv: [ship, {arguments}]}}}}"))
}

#[test]
fn when_loads_with_a_warning_and_has_no_effect() {
    let sandbox = Sandbox::with_steps("- {match: {argv: [ship]}, when: 'false'}");
    sandbox.may_warn("has no effect");
    sandbox.replay("ship").ends(0, &["when: has no effect"]);
    sandbox.replay("true").fails(&["0/1"]);
}

#[test]
fn an_empty_text_counts_as_left_out() {
    for (fields, printed) in [
        ("stdout: '', stdout_file: f.txt", "file"),
        ("stderr: '', stderr_file: f.txt", "file"),
        ("stdout: text, stdout_file: ''", "text"),
        ("stderr_file: '', delay: ''", ""),
    ] {
        responding(fields).replay("ship 2>&1").prints(printed);
    }
    responding("stdout: text, stdout_file: f.txt")
        .replay("ship")
        .fails(&["mutually exclusive"]);
}

#[test]
fn a_number_has_all_of_its_spellings() {
    for spelling in ["0x10", "0o20", "0b10000", "1_6", "16.0", "1.6e1", "+16"] {
        responding(&format!("exit: {spelling}"))
            .replay("ship; echo $?")
            .prints("16\n");
    }
    for wrong in ["1.5", "-1", "0x100", "nan", "1e30"] {
        responding(&format!("exit: {wrong}"))
            .replay("ship")
            .fails(&["expected an exit code", wrong]);
    }
}

#[test]
fn a_value_without_quotes_may_end_in_a_colon() {
    expecting(r#"é:, "b:]", !!str c:, d_, .:/app:"#)
        .replay("ship é: b:] c: d_ .:/app:")
        .passes();
    responding("stdout: Error:").replay("ship").prints("Error:");
    Sandbox::with_steps("- match: {argv: [ship]}\n  respond:\n    stdout: a:, b:] c_")
        .replay("ship")
        .prints("a:, b:] c_");
    responding("capture: {name:}")
        .replay("ship")
        .fails(&["invalid YAML"]);
}

#[test]
fn a_pattern_alone_in_its_argument_is_read_as_go_reads_it() {
    let json = r#"'{{ .regex "^\{"a":\{"b":"c"}}$" }}'"#;
    for (pattern, right, wrong) in [
        (json, r#"'{"a":{"b":"c"}}'"#, r#"'{"a":{"b":"c"}}x'"#),
        (r#""{{ .regex \"^a\" }}\n""#, "ab", "ba"),
        ("' {{ .any }} '", "a", "a b"),
        (r#"'{{ .regex "^[\pL\pN]{1,255}$" }}'"#, "é1", "-"),
        (r#"'{{ .regex "a" }}-{{ .regex "b" }}'"#, "a-b", "xa-b"),
    ] {
        let sandbox = expecting(pattern);
        sandbox.replay(&format!("ship {right}")).passes();
        sandbox.replay(&format!("ship {wrong}")).fails(&["ship"]);
    }
}

#[test]
fn a_capture_that_is_not_set_is_empty_however_it_is_read() {
    let template = r#"[{{ index .capture "other" }}{{ "other" | index .capture }}{{ index . "capture" "other" }}{{ with .capture }}{{ .id }}{{ .other }}{{ end }}]"#;
    responding(&format!("capture: {{id: x}}, stdout: '{template}'"))
        .replay("ship")
        .prints("[x]");
}

#[test]
fn flags_are_spelt_as_freely() {
    let sandbox = responding("");
    for shell in ["pwsh", "ps", "PowerShell"] {
        sandbox
            .sh(&format!(
                "cli-replay run --shell {shell} s.yaml | grep -c 'env:PATH'"
            ))
            .passes();
    }
    sandbox
        .exec("--format junit --format json", "ship")
        .ends(0, &["\"passed\""]);
    sandbox.sh("cli-replay -v | grep cli-replay").passes();
}
