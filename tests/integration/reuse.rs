//! Stubs, includes, step ids and scenarios with no steps.

use crate::sandbox::{BACKENDS, Sandbox};

fn scenario(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", format!("meta: {{name: s}}\n{text}"));
    sandbox
}

#[test]
fn a_stub_answers_what_no_step_takes_but_never_a_forbidden_call() {
    let sandbox = scenario(
        "stubs: [{match: {argv: [ship, '{{ .bind \"word\" }}']}, respond: {stdout: 'stub {{ .capture.word }},'}}]
steps:
  - {match: {argv: [ship, wipe]}, calls: {max: 0}}
  - {match: {argv: [ship, go]}, respond: {stdout: 'step,'}}",
    );
    for backend in BACKENDS {
        let flags = format!("--state-backend {backend}");
        sandbox
            .exec(&flags, "ship a; ship go; ship go")
            .prints("stub a,step,stub go,");
        sandbox
            .exec(&flags, "ship wipe; ship go")
            .fails(&["never be called"]);
        sandbox
            .exec(&flags, "ship a")
            .fails(&["1 unsatisfied step"]);
    }
}

#[test]
fn steps_may_be_missing_only_if_something_is_intercepted() {
    let sandbox = Sandbox::new();
    sandbox.write("s.yaml", "meta: {name: s, intercept: [ship]}");
    for backend in BACKENDS {
        let flags = format!("--state-backend {backend}");
        sandbox.exec(&flags, "true").passes();
        sandbox
            .exec(&flags, "ship || true")
            .fails(&["1 unexpected call"]);
    }
    scenario("stubs: [{match: {argv: [ship]}}]")
        .replay("ship; ship")
        .passes();
    scenario("steps: []")
        .replay("true")
        .fails(&["at least one step"]);
}

#[test]
fn an_included_file_keeps_its_own_folder_language_and_name() {
    let sandbox = scenario(
        "x-note: ignored\ninclude: [lib/all.yaml, lib/deep/stubs.yaml]\nsteps: [{include: lib/all.yaml}, {include: lib/all.yaml}]",
    );
    sandbox
        .write("lib/deep/hello", "{{ hello }}")
        .write("lib/deep/stubs.yaml", "meta: {template: none}\nstubs: [{id: greet, match: {argv: [greet]}, respond: {stdout_file: hello}}]")
        .write(
            "lib/all.yaml",
            "meta: {name: all, vars: {who: me}, intercept: [wipe]}\ninclude: [deep/stubs.yaml]\nsteps:
  - group: {mode: unordered, steps: [{id: a, match: {argv: [ship, '{{ .who }}']}}, {match: {argv: [ship, b]}}]}",
        );
    let right = "greet; ship b; ship me; ship me; ship b";
    sandbox.replay(right).prints("{{ hello }}");
    sandbox
        .replay("ship b; ship b; ship me; ship me")
        .fails(&["lib/all.yaml:4"]);
    sandbox
        .replay(&format!("{right}; wipe"))
        .fails(&["1 unexpected call"]);
}

#[test]
fn a_bad_include_names_its_cause() {
    for (included, cause) in [
        ("include: [s.yaml]", "makes a cycle"),
        ("steps: [{include: other.yaml}]", "makes a cycle"),
        (
            "steps: [{include: missing.yaml}]",
            "other.yaml:1: include: cannot include missing.yaml",
        ),
        ("steps: [{include: .}]", "not a regular file"),
        (
            "steps: [{match: {argv: [ship], stdon: a}}]",
            "other.yaml:1: match: unknown field",
        ),
        (
            "steps: [{id: a, match: {argv: [ship]}}, {id: a, match: {argv: [ship]}}]",
            "called \"a\" too",
        ),
        ("stubs: [{match: {argv: [ship]}}]", "the file has no steps"),
        ("", "other.yaml: the scenario is empty"),
    ] {
        let sandbox = scenario("steps: [{include: other.yaml}]");
        sandbox
            .write("other.yaml", included)
            .replay("true")
            .fails(&[cause]);
    }
}

#[test]
fn a_dry_run_shows_every_new_criterion() {
    let sandbox = scenario(
        "stubs: [{match: {argv: [greet]}}]
steps: [{id: go, match: {argv: [ship, {json: [1]}], flags: [[-n, web]], env: {A: {unset: true}},
  files: [{path: f, nonempty: true}], stdin_yaml: {a: 1}}}]",
    );
    let words = [
        "ship [1] -n web",
        "id: go",
        "A is unset",
        "reads: f (nonempty: true)",
        "stdin_yaml:",
        "stub: greet",
    ];
    sandbox
        .sh("cli-replay exec --dry-run s.yaml 1>&2")
        .ends(0, &words);
}
