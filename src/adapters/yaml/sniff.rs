//! Tells scenarios, and those among them that are tests, from all other YAML and JSON.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::events::{Parser, YamlEvent};
use super::load::read_bounded;
use super::padding::Padded;
use super::scenario::ROOT;
use super::tree::{self, Node, Value};
use crate::domain::scenario::{FileId, Problems};

/// A longer file is loaded only if this much of it looks like a scenario.
const HEAD: u64 = 256 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum YamlKind {
    /// A broken test counts as one, so that it fails instead of being passed over.
    Test,
    /// It has no `run`.
    Scenario,
    Other,
}

pub fn kind_of_file(path: &Path) -> io::Result<YamlKind> {
    let mut bytes = Vec::new();
    File::open(path)?.take(HEAD).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == HEAD {
        if !may_begin_a_scenario(&text_of(&bytes)) {
            return Ok(YamlKind::Other);
        }
        bytes = read_bounded(path)?;
    }
    let text = text_of(&bytes);
    Ok(if is_test(&text) {
        YamlKind::Test
    } else if is_scenario(&text) {
        YamlKind::Scenario
    } else {
        YamlKind::Other
    })
}

fn text_of(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace('\0', "")
}

/// It must name a command, and most of the keys at its top must be ours.
fn may_begin_a_scenario(head: &str) -> bool {
    if !head.contains("argv") && !head.contains("command") {
        return false;
    }
    let input = Padded::new(head);
    let mut parser = Parser::new(&input, FileId::default());
    let (mut depth, mut nodes_at_top, mut own, mut foreign) = (0, 0, 0, 0);
    while let Ok(Some((_, event))) = parser.next() {
        let is_at_top = depth == 1 && !matches!(event, YamlEvent::End);
        match event {
            YamlEvent::Start { is_map: false, .. } if depth == 0 => return false,
            YamlEvent::Start { .. } => depth += 1,
            YamlEvent::End => depth -= 1,
            YamlEvent::Scalar { text, .. } if is_at_top && nodes_at_top % 2 == 0 => {
                if ROOT.contains(&&*text) || text.starts_with("x-") {
                    own += 1;
                } else {
                    foreign += 1;
                }
            }
            _ => {}
        }
        nodes_at_top += usize::from(is_at_top);
    }
    own > foreign
}

/// Other tools have `meta` and `steps` too, so a step must look like one of ours.
fn is_scenario(text: &str) -> bool {
    if !text.contains("meta") {
        return false;
    }
    let file = Problems::default().sources.add("", "".into());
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
    let file = Problems::default().sources.add("", "".into());
    let Ok(root) = tree::parse(text, file) else {
        return looks_like_a_scenario(text);
    };
    let has = |key| field(&root, key).is_some();
    // One misspelt key must not make a test disappear.
    if has("meta") {
        has("run") || (has("steps") && (has("expect") || has("branches")))
    } else {
        has("steps")
            && field(&root, "run").is_some_and(|run| {
                ["command", "workflow"]
                    .iter()
                    .any(|key| field(run, key).is_some())
            })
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
