//! The `sh` blocks of each page of the manual run, and print what its `text` blocks show.

use std::fs;

use crate::sandbox::{PROJECT, Sandbox, has};

/// The lines must come in this order. In a line, `…` stands for any text.
fn assert_excerpt(excerpt: &str, printed: &str) {
    let mut lines = printed.lines();
    for shown in excerpt.lines() {
        let pieces = Vec::from_iter(shown.split('…').map(regex::escape));
        let pattern = regex::Regex::new(&format!("^{}$", pieces.join(".*"))).unwrap();
        assert!(
            lines.any(|line| pattern.is_match(line)),
            "no {shown:?} in:\n{printed}"
        );
    }
}

/// Each block is its language and its text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(format!("{PROJECT}/{page}")).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let split = fenced.map(|block| block.split_once('\n').unwrap());
    Vec::from_iter(split.map(|(language, text)| (language.into(), text.into())))
}

/// Runs the blocks one after another in one shell's folder, and those that use the examples in a copy of those.
fn follow(page: &str) {
    let own = Sandbox::new().env("PROJECT", PROJECT);
    let mut printed = None;
    let mut has_run = false;
    for (language, text) in blocks(page) {
        if let Some(printed) = printed.take().filter(|_| language == "text") {
            assert_excerpt(&text, &String::from_utf8(printed).unwrap());
        }
        if language != "sh" {
            continue;
        }
        let examples = text.contains("examples/").then(crate::docs::sandbox);
        let outcome = examples.as_ref().unwrap_or(&own).sh(&format!(
            "exec 2>&1; set -e; PATH=$PATH:$PROJECT/examples/bin; [ ! -d shop ] || cd shop\n{text}"
        ));
        let expected = i32::from(text.ends_with("# fails\n"));
        let shown = String::from_utf8_lossy(&outcome.stdout);
        assert_eq!(outcome.code, expected, "{text}\n{shown}");
        printed = Some(outcome.stdout);
        has_run = true;
    }
    assert!(has_run);
}

#[test]
fn the_readme_goes_as_it_says() {
    let script = "#!/bin/sh\nset -eu\nkubectl apply -f web.yaml\nkubectl rollout status deploy/web -n staging\n";
    let readme = blocks("README.md");
    let block = |wanted: &str| {
        &readme
            .iter()
            .find(|(language, _)| language == wanted)
            .unwrap()
            .1
    };
    let sandbox = Sandbox::new();
    sandbox
        .tool("kubectl", "echo done")
        .write("deploy.sh", script)
        .sh(&format!("set -e; chmod +x deploy.sh\n{}", block("sh")))
        .ends(0, &["saved 2 branches"]);
    let outcome = sandbox
        .write("deploy.sh", script.replace("staging", "prod"))
        .sh("cli-replay test");
    assert_excerpt(block("text"), &outcome.fails(&["failed"]).stderr);
}

#[test]
fn the_tutorial_goes_as_it_says() {
    if has(&["git", "perl"]) {
        follow("docs/tutorial.md");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_pages_on_isolation_and_recording_go_as_they_say() {
    follow("docs/isolation.md");
    if has(&["make"]) {
        follow("docs/recording.md");
    }
}

#[test]
fn the_other_pages_go_as_they_say() {
    for page in ["keeping-tests", "test-runners", "conversations", "ci"] {
        follow(&format!("docs/{page}.md"));
    }
}
