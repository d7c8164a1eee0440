//! YAML as a tree of text with line numbers, built from the events of libyaml, whose dialect Go reads too.
//!
//! serde_yaml has no positions, drops duplicate keys, and copies every alias. Here a scalar keeps its text
//! (`1.10` stays `1.10`), aliases share their node, and their expanded size is counted instead of built.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use libyaml_safer::{Error, EventData, Parser, ScalarStyle};

use crate::domain::limits;
use crate::domain::scenario::Line;

/// Bounds memory where a file is all punctuation. The largest allowed scenario has far fewer.
const MOST_NODES: usize = 8_000_000;
const TOO_DEEP: &str = "nesting is deeper than the limit of 64";

#[derive(Clone)]
pub struct Node {
    pub line: Line,
    pub value: Value,
}

#[derive(Clone)]
pub enum Value {
    Null,
    /// `plain` says that it had no quotes, so that it may be a number or a boolean.
    Scalar {
        text: Rc<[u8]>,
        plain: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

type Refusal = (Line, String);

/// What a node amounts to once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    nodes: usize,
    depth: usize,
}

struct Open {
    line: Line,
    is_map: bool,
    anchor: Option<String>,
    items: Vec<Node>,
    before: Size,
    depth: usize,
}

pub fn parse(text: &str) -> Result<Node, Refusal> {
    let (mut open, mut anchors) = (Vec::<Open>::new(), HashMap::<String, (Node, Size)>::new());
    let (mut root, mut total) = (None, Size::default());
    let mut parser = Parser::new();
    parser.set_input(text.as_bytes());
    for event in parser {
        let event = event.map_err(|error| syntax_error(&error, text))?;
        let (line, is_map) =
            (Line(event.start_mark.line as u32 + 1), matches!(event.data, EventData::MappingStart { .. }));
        let (node, size, anchor) = match event.data {
            EventData::SequenceStart { anchor, tag, .. } | EventData::MappingStart { anchor, tag, .. } => {
                core_tag(tag.as_deref(), line)?;
                open.push(Open { line, is_map, anchor, items: Vec::new(), before: total, depth: 0 });
                if open.len() > limits::NESTING {
                    return Err((line, TOO_DEEP.into()));
                }
                continue;
            }
            EventData::SequenceEnd | EventData::MappingEnd => {
                let Some(Open { line, is_map, anchor, items, before, depth }) = open.pop() else { continue };
                let size =
                    Size { bytes: total.bytes - before.bytes, nodes: total.nodes - before.nodes + 1, depth: depth + 1 };
                total = before;
                (Node { line, value: if is_map { map(items)? } else { Value::List(items.into()) } }, size, anchor)
            }
            EventData::Scalar { value: text, style, anchor, tag, .. } => {
                let value = scalar(&text, style, tag.as_deref(), line)?;
                (Node { line, value }, Size { bytes: text.len(), nodes: 1, depth: 0 }, anchor)
            }
            EventData::Alias { anchor } => {
                if open.iter().any(|enclosing| enclosing.anchor.as_ref() == Some(&anchor)) {
                    return Err((line, format!("the alias *{anchor} is inside its own anchor, which makes a cycle")));
                }
                let unknown = || {
                    (line, format!("no anchor &{anchor} comes before this alias; text that starts with * needs quotes"))
                };
                let (node, size) = anchors.get(&anchor).ok_or_else(unknown)?;
                (Node { line, value: node.value.clone() }, *size, None)
            }
            _ => continue,
        };
        total = Size { bytes: total.bytes + size.bytes, nodes: total.nodes + size.nodes, depth: 0 };
        if total.bytes > limits::SCENARIO_BYTES || total.nodes > MOST_NODES {
            return Err((
                line,
                "with its aliases expanded, the scenario is larger than the limit of 64 MiB or 8 million values".into(),
            ));
        }
        if open.len() + size.depth > limits::NESTING {
            return Err((line, TOO_DEEP.into()));
        }
        if let Some(anchor) = anchor {
            anchors.insert(anchor, (node.clone(), size));
        }
        match open.last_mut() {
            Some(parent) => {
                parent.depth = parent.depth.max(size.depth);
                parent.items.push(node);
            }
            // A stray `---` makes an empty document, which says nothing.
            None if matches!(node.value, Value::Null) => {}
            None if root.is_some() => {
                return Err((node.line, "a second YAML document starts here; a scenario is one document".into()));
            }
            None => root = Some(node),
        }
    }
    root.ok_or((Line(0), "the scenario is empty; it needs meta and steps".into()))
}

fn syntax_error(error: &Error, text: &str) -> Refusal {
    let problem = error.problem();
    let number = match text.find(|letter: char| letter.is_control() && !"\t\r\n\u{85}".contains(letter)) {
        // The reader runs ahead of the parser, and knows no lines.
        Some(at) if problem.contains("control characters") => text[..at].matches('\n').count(),
        _ => error.problem_mark().map_or(0, |mark| mark.line as usize),
    };
    let source = text.lines().nth(number).unwrap_or_default();
    let advice = match problem {
        _ if source.trim_start_matches(' ').starts_with('\t') => "; a tab cannot indent, so use spaces",
        _ if problem.contains("unknown escape") => "; in single quotes a backslash is plain text",
        _ if problem.contains("control characters") => "; write them as escapes, such as \\e, in double quotes",
        _ if source.contains("{{") => "; text with {{ }} in it needs quotes",
        _ => "",
    };
    let began = error.context_mark().filter(|mark| mark.line as usize != number).zip(error.context());
    let context = began.map_or(String::new(), |(mark, context)| format!(" {context} from line {}", mark.line + 1));
    (Line(number as u32 + 1), format!("invalid YAML: {problem}{context}{advice}"))
}

/// The short name of a standard tag. Any other tag is refused, since dropping it would lose text.
fn core_tag(tag: Option<&str>, line: Line) -> Result<Option<&str>, Refusal> {
    let known = ["binary", "bool", "float", "int", "map", "merge", "null", "seq", "str", "timestamp"];
    let names = tag.map(|tag| {
        let name = tag.strip_prefix("tag:yaml.org,2002:").filter(|name| known.contains(name));
        name.ok_or_else(|| (line, format!("unknown YAML tag {tag}; text that starts with ! needs quotes")))
    });
    names.transpose()
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&str>, line: Line) -> Result<Value, Refusal> {
    let tag = core_tag(tag, line)?;
    let plain = style == ScalarStyle::Plain && tag != Some("str");
    Ok(match text {
        _ if tag == Some("binary") => {
            let bytes = BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
            Value::Scalar {
                text: bytes.map_err(|error| (line, format!("!!binary is not base64: {error}")))?.into(),
                plain: false,
            }
        }
        "" | "~" | "null" | "Null" | "NULL" if plain => Value::Null,
        _ => Value::Scalar { text: text.as_bytes().into(), plain },
    })
}

/// Pairs up the items, refuses duplicate keys, and applies `<<` merges.
fn map(items: Vec<Node>) -> Result<Value, Refusal> {
    let (mut pairs, mut merged, mut seen) = (Vec::with_capacity(items.len() / 2), Vec::new(), HashSet::new());
    for [key, value] in items.as_chunks().0 {
        match (&key.value, &value.value) {
            (Value::Scalar { text, plain: true }, Value::List(sources)) if **text == *b"<<" => {
                merged.extend(sources.iter())
            }
            (Value::Scalar { text, plain: true }, _) if **text == *b"<<" => merged.push(value),
            (Value::Scalar { text, .. }, _) if !seen.insert(&**text) => {
                return Err((key.line, format!("duplicate key {:?}", text.as_bstr())));
            }
            _ => pairs.push((key.clone(), value.clone())),
        }
    }
    for source in merged {
        let Value::Map(inherited) = &source.value else { return Err((source.line, "<< merges only mappings".into())) };
        for pair in inherited.iter() {
            if matches!(&pair.0.value, Value::Scalar { text, .. } if seen.insert(&**text)) {
                pairs.push(pair.clone());
            }
        }
    }
    Ok(Value::Map(pairs.into()))
}
