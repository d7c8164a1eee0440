//! Each task in the how-to pages runs, and prints what the page shows.

use std::fs;

use crate::sandbox::{PROJECT, Sandbox, has};

struct Block {
    language: String,
    text: String,
}

/// A block may hold a shorter fence than its own.
fn blocks(section: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut lines = section.lines();
    while let Some(opening) = lines.find(|line| line.starts_with("```")) {
        let language = opening.trim_start_matches('`');
        let fence = opening.strip_suffix(language).unwrap();
        let inside = Vec::from_iter(lines.by_ref().take_while(|line| *line != fence));
        blocks.push(Block {
            language: language.into(),
            text: inside.join("\n"),
        });
    }
    blocks
}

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

/// Runs each task in a folder of its own, after the set-up that opens the page.
fn follow(name: &str) {
    let page = fs::read_to_string(format!("{PROJECT}/docs/{name}")).unwrap();
    let (opening, tasks) = page.split_once("\n## ").unwrap();
    let setup = &blocks(opening)[0].text;
    for task in tasks.split("\n## ") {
        let sandbox = Sandbox::new();
        let mut printed = String::new();
        for Block { language, text } in blocks(task) {
            if language == "text" {
                assert_excerpt(&text, &printed);
                continue;
            }
            let outcome = sandbox.sh(&format!("exec 1>&2; set -e\n{setup}\n{text}"));
            let expected = i32::from(text.ends_with("# fails"));
            assert_eq!(outcome.code, expected, "{text}\n{}", outcome.stderr);
            printed = outcome.stderr;
        }
    }
}

#[test]
fn the_tasks_of_recording_go_as_they_say() {
    if has(&["make", "perl", "python3"]) {
        follow("how-to-record.md");
    }
}

#[test]
fn the_tasks_of_testing_go_as_they_say() {
    if has(&["perl"]) {
        follow("how-to-test.md");
    }
}
