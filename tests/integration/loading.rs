//! Scenario files as people save them, and as they get them wrong.

use crate::sandbox::Sandbox;

const CLEAN: &str = "\
meta:
  name: café
steps:
  - match:
      argv: [ship, 1.10, 007, no, http://h/?a=b, -]
    respond:
      stdout: |
        naïve
";

#[test]
fn every_ordinary_way_to_save_a_file_reads_the_same() {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        Vec::from_iter(format!("\u{FEFF}{CLEAN}").encode_utf16().flat_map(order))
    };
    let texts = [
        CLEAN.into(),
        format!("\u{FEFF}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        format!("%YAML 1.2\n---\n{CLEAN}...\n"),
        format!("{CLEAN}---\n# end"),
    ];
    for content in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        Sandbox::new()
            .write("s.yaml", content)
            .replay("ship 1.10 007 no 'http://h/?a=b' -")
            .prints("naïve\n");
    }
}

#[test]
fn a_block_may_end_with_the_file() {
    Sandbox::new()
        .write("s.yaml", CLEAN.trim_end())
        .replay("ship 1.10 007 no 'http://h/?a=b' -")
        .prints("naïve");
}

#[test]
fn anchors_merges_and_binary_work() {
    let sandbox = Sandbox::with_steps(
        "
        - {match: {argv: [ship]}, respond: &base {exit: 0, stdout: !!binary /wA=}}
        - {match: {argv: [ship]}, respond: {stdout: own, <<: [*base, {exit: 3}]}}",
    );
    sandbox.replay("ship && ship").prints(b"\xff\0own");
}

#[test]
fn a_mistake_names_its_line_and_cause() {
    for (step, cause) in [
        ("{match: {argv: [ship, null]}}", "found null"),
        ("{match: {argv: [ship, {{ .any }}]}}", "needs quotes"),
        ("{match: {argv: [ship, !x y]}}", "tag"),
        ("{match: {argv: [ship, *nowhere]}}", "anchor"),
        (
            "{match: {argv: [ship], argv: [b]}}",
            "duplicate key \"argv\"",
        ),
        ("{match: {argv: [bin/ship]}}", "path separator"),
        ("{match: {argv: ['{{ .any }}']}}", "cannot be a pattern"),
        ("{match: {argv: [cli-replay]}}", "own name"),
        (
            "{match: {argv: [ship, '{{ .bind \"a b\" }}']}}",
            "capture name",
        ),
        (
            "{match: {argv: [ship, '{{ .capture.x }}']}, respond: {capture: {x: 1}}}",
            "forward reference",
        ),
        (
            "{match: {argv: [ship]}, respond: {stdout: '{{ upper .x }}'}}",
            "invalid template",
        ),
        (
            "{match: {argv: [ship]}, respond: {stdout_file: /dev/zero}}",
            "not a regular file",
        ),
        (
            "{match: {argv: [ship]}, respond: {script_file: s.yaml}}",
            "s.yaml:1: not an event",
        ),
        (
            "{match: {argv: [ship], stdin: a}, respond: {script: [{expect: b}]}}",
            "takes all the input",
        ),
        ("&g {group: {mode: unordered, steps: [*g]}}", "cycle"),
        ("{match: {argv: [ship, \"\x1b\"]}}", "control characters"),
        ("\0", "not valid UTF-8"),
        (&"[".repeat(100_000), "limit of 64"),
    ] {
        Sandbox::with_steps(&format!("- {step}"))
            .sh("cli-replay validate s.yaml")
            .fails(&["s.yaml:3:", cause]);
    }
    for (content, cause) in [
        (CLEAN.replace("  name", "\tname"), "tab"),
        (format!("{CLEAN}---\n{CLEAN}"), "second YAML document"),
        (
            CLEAN.replace("name: ", "name:\u{a0}x\n  description: "),
            "no-break space",
        ),
        (format!("```yaml\n{CLEAN}```"), "Markdown fence"),
        (String::new(), "empty"),
    ] {
        Sandbox::new()
            .write("s.yaml", content)
            .sh("cli-replay validate s.yaml")
            .fails(&[cause]);
    }
}

#[test]
fn expansion_is_refused_under_a_memory_cap() {
    let wide = format!(
        "- match: {{argv: [ship, &a {}{}]}}",
        "x".repeat(100_000),
        ", *a".repeat(20_000)
    );
    let levels = (1..40).map(|level| format!("- &n{level} [*n{0}, *n{0}]\n", level - 1));
    let many = format!(
        "- &s {{match: {{argv: [ship]}}}}\n{}",
        "- *s\n".repeat(100_000)
    );
    for (steps, limit) in [
        (wide, "64 MiB"),
        (
            format!("- &n0 []\n{}", levels.collect::<String>()),
            "64 MiB",
        ),
        (many, "100,000 steps"),
    ] {
        Sandbox::with_steps(&steps)
            .sh("ulimit -v 1000000 2>/dev/null; cli-replay validate s.yaml")
            .fails(&[limit]);
    }
}

#[test]
fn deeply_nested_templates_and_regexes_are_refused() {
    let nested = |open: &str, close: &str| open.repeat(20_000) + &close.repeat(20_000);
    for response in [
        format!("stdout: '{}'", nested("{{ if 1 }}", "{{ end }}")),
        format!("stdout: '{{{{ {} }}}}'", nested("(", ")")),
        format!(
            "template: handlebars, stdout: '{}'",
            nested("{{#if a}}", "{{/if}}")
        ),
        format!(
            "script: [{{expect: '{{{{ .regex \"{}\" }}}}'}}]",
            nested("(", ")")
        ),
    ] {
        Sandbox::with_steps(&format!(
            "- {{match: {{argv: [ship]}}, respond: {{{response}}}}}"
        ))
        .sh("cli-replay validate s.yaml")
        .fails(&["s.yaml:3"]);
    }
}
