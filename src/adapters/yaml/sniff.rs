//! Tells scenarios, and those among them that are tests, from all other YAML and JSON.

use std::io;
use std::path::Path;

use super::load::read_bounded;
use super::scenario::ROOT;
use super::tree::{self, Node, Value};
use crate::domain::scenario::Findings;

/// A broken test counts as one, so that it fails instead of being passed over.
pub fn is_test_file(path: &Path) -> io::Result<bool> {
    Ok(is_test(&text_of(path)?))
}

pub fn is_scenario_file(path: &Path) -> io::Result<bool> {
    Ok(is_scenario(&text_of(path)?))
}

fn text_of(path: &Path) -> io::Result<String> {
    let bytes = read_bounded(path)?;
    let (text, _, _) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace('\0', ""))
}

/// Other tools have `meta` and `steps` too, so a step must look like one of ours.
fn is_scenario(text: &str) -> bool {
    if is_test(text) {
        return true;
    }
    let file = Findings::default().sources.add("", "".into());
    let Ok(root) = tree::parse(text, file) else {
        return false;
    };
    let Some(meta) = field(&root, "meta") else {
        return false;
    };
    let is_step = |node: &Node| {
        ["match", "group", "include"]
            .iter()
            .any(|key| field(node, key).is_some())
    };
    match field(&root, "steps").map(|steps| &steps.value) {
        Some(Value::List(steps)) if !steps.is_empty() => steps.iter().any(is_step),
        _ => field(meta, "name").is_some() && has_only_fields(&root, ROOT),
    }
}

fn has_only_fields(node: &Node, names: &[&str]) -> bool {
    let known = names.iter().filter(|name| field(node, name).is_some());
    matches!(&node.value, Value::Map(entries) if entries.len() == known.count())
}

fn is_test(text: &str) -> bool {
    if !text.contains("meta") && !text.contains("steps") {
        return false;
    }
    let file = Findings::default().sources.add("", "".into());
    let Ok(root) = tree::parse(text, file) else {
        return looks_like_a_scenario(text);
    };
    let has = |key| field(&root, key).is_some();
    // One misspelt key must not make a test disappear.
    if has("meta") {
        has("run") || (has("steps") && (has("expect") || has("branches")))
    } else {
        has("steps") && field(&root, "run").is_some_and(|run| field(run, "command").is_some())
    }
}

fn field<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    let Value::Map(entries) = &node.value else {
        return None;
    };
    let is_named =
        |key: &Node| matches!(&key.value, Value::Scalar { text, .. } if **text == *name.as_bytes());
    let (_, value) = entries.iter().find(|(key, _)| is_named(key))?;
    Some(value)
}

/// Judges a text that does not parse by the keys at its left margin, or by all if it is in braces.
fn looks_like_a_scenario(text: &str) -> bool {
    let is_content =
        |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with(['#', '-']);
    let lines = Vec::from_iter(text.lines().filter(is_content));
    let Some(first) = lines.first() else {
        return false;
    };
    let start = first.trim_start();
    if start.starts_with('{') && !start.starts_with("{{") {
        let keys = Vec::from_iter(text.split(['{', ',', '\n']).filter_map(key_of));
        return ["meta", "run", "command"]
            .iter()
            .all(|key| keys.contains(key));
    }
    let indent = |line: &str| line.len() - line.trim_start().len();
    let outermost = lines.iter().filter(|line| indent(line) <= indent(first));
    let keys = Vec::from_iter(outermost.filter_map(|line| key_of(line)));
    keys.contains(&"meta") && (keys.contains(&"run") || keys.contains(&"steps"))
}

fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    Some(key.trim().trim_matches(['"', '\'']))
}

#[cfg(test)]
mod tests {
    use super::is_test;

    #[test]
    fn a_test_is_known_even_when_it_is_broken() {
        for text in [
            "meta: {name: x}\nrun: {command: [x]}",
            "meta: {name: x\nrun: {command: [x]}",
            "# Why.\n---\n  'meta': {name: x}\n  run: [",
            "meta: {}\nrun: {}\n---\nmeta: {}",
            "mtea: {name: x}\nrun: {command: [x]}\nsteps: []",
            "meta: {name: x}\nrnu: {}\nexpect: {}\nsteps: []",
            r#"{"meta": {"name": "x"}, "run": {"command": ["x"]"#,
        ] {
            assert!(is_test(text), "{text}");
        }
    }

    #[test]
    fn other_documents_are_not_tests() {
        for text in [
            "",
            "meta: {name: x}\nsteps: []",
            "run: {timeout: 5m}\nmetadata: {}",
            "jobs:\n  meta:\n    steps:\n      - run: make",
            "{{- if .Values.on }}\nmetadata:\n  meta: [\n  run: x",
            "- meta: 1\n  run: 2",
        ] {
            assert!(!is_test(text), "{text}");
        }
    }
}
