//! YAML as a tree of text with line numbers, built from parser events.
//!
//! serde_yaml has no positions, drops duplicate keys, and copies every alias. Here a scalar keeps its text
//! (`1.10` stays `1.10`), aliases share their node, and their expanded size is counted instead of built.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;

use super::events::{Event, Parser, Properties, SyntaxError};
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
    let mut parser = Parser::new(text);
    while let Some((line, event)) = parser.next().map_err(|error| explained(error, text))? {
        let (node, size, anchor) = match event {
            Event::Start {
                is_map,
                properties: Properties { anchor, tag },
            } => {
                core_tag(tag.as_deref(), line)?;
                open.push(Open {
                    line,
                    is_map,
                    anchor,
                    items: Vec::new(),
                    before: total,
                    depth: 0,
                });
                if open.len() > limits::NESTING {
                    return Err((line, TOO_DEEP.into()));
                }
                continue;
            }
            Event::End => {
                let Some(Open {
                    line,
                    is_map,
                    anchor,
                    items,
                    before,
                    depth,
                }) = open.pop()
                else {
                    continue;
                };
                let size = Size {
                    bytes: total.bytes - before.bytes,
                    nodes: total.nodes - before.nodes + 1,
                    depth: depth + 1,
                };
                total = before;
                (
                    Node {
                        line,
                        value: if is_map {
                            map(items)?
                        } else {
                            Value::List(items.into())
                        },
                    },
                    size,
                    anchor,
                )
            }
            Event::Scalar {
                text,
                plain,
                properties: Properties { anchor, tag },
            } => {
                let value = scalar(&text, plain, tag.as_deref(), line)?;
                (
                    Node { line, value },
                    Size {
                        bytes: text.len(),
                        nodes: 1,
                        depth: 0,
                    },
                    anchor,
                )
            }
            Event::Alias(anchor) => {
                if open
                    .iter()
                    .any(|enclosing| enclosing.anchor.as_ref() == Some(&anchor))
                {
                    return Err((
                        line,
                        format!(
                            "the alias *{anchor} is inside its own anchor, which makes a cycle"
                        ),
                    ));
                }
                let unknown = || {
                    (
                        line,
                        format!(
                            "no anchor &{anchor} comes before this alias; text that starts with * needs quotes"
                        ),
                    )
                };
                let (node, size) = anchors.get(&anchor).ok_or_else(unknown)?;
                (
                    Node {
                        line,
                        value: node.value.clone(),
                    },
                    *size,
                    None,
                )
            }
        };
        total = Size {
            bytes: total.bytes + size.bytes,
            nodes: total.nodes + size.nodes,
            depth: 0,
        };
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
                return Err((
                    node.line,
                    "a second YAML document starts here; a scenario is one document".into(),
                ));
            }
            None => root = Some(node),
        }
    }
    root.ok_or((
        Line(0),
        "the scenario is empty; it needs meta and steps".into(),
    ))
}

fn explained(
    SyntaxError {
        line,
        problem,
        context,
    }: SyntaxError,
    text: &str,
) -> Refusal {
    let source = text.lines().nth(line.0 as usize - 1).unwrap_or_default();
    let advice = match &problem {
        _ if source.trim_start_matches(' ').starts_with('\t') => {
            "; a tab cannot indent, so use spaces"
        }
        _ if source.starts_with("```") => "; remove the Markdown fence",
        _ if text
            .lines()
            .take(line.0 as usize)
            .any(|earlier| earlier.contains(":\u{a0}") || earlier.starts_with('\u{a0}')) =>
        {
            "; on or above this line, a no-break space stands where YAML needs a plain one"
        }
        _ if problem.contains("unknown escape") => "; in single quotes a backslash is plain text",
        _ if problem.contains("control characters") => {
            "; write them as escapes, such as \\e, in double quotes"
        }
        _ if source.contains("{{") => "; text with {{ }} in it needs quotes",
        _ => "",
    };
    let context = context.filter(|(_, began)| began.0 != line.0);
    let context = context.map_or(String::new(), |(context, began)| {
        format!(" {context} from line {}", began.0)
    });
    (line, format!("invalid YAML: {problem}{context}{advice}"))
}

/// The short name of a standard tag. Any other tag is refused, since dropping it would lose text.
fn core_tag(tag: Option<&str>, line: Line) -> Result<Option<&str>, Refusal> {
    let known = [
        "binary",
        "bool",
        "float",
        "int",
        "map",
        "merge",
        "null",
        "seq",
        "str",
        "timestamp",
    ];
    let names = tag.map(|tag| {
        let name = tag
            .strip_prefix("tag:yaml.org,2002:")
            .filter(|name| known.contains(name));
        name.ok_or_else(|| {
            (
                line,
                format!("unknown YAML tag {tag}; text that starts with ! needs quotes"),
            )
        })
    });
    names.transpose()
}

fn scalar(text: &[u8], plain: bool, tag: Option<&str>, line: Line) -> Result<Value, Refusal> {
    let tag = core_tag(tag, line)?;
    let plain = plain && tag != Some("str");
    Ok(match text {
        _ if tag == Some("binary") => {
            let bytes = BASE64_STANDARD.decode(bstr::concat(text.fields_with(char::is_whitespace)));
            Value::Scalar {
                text: bytes
                    .map_err(|error| (line, format!("!!binary is not base64: {error}")))?
                    .into(),
                plain: false,
            }
        }
        b"" | b"~" | b"null" | b"Null" | b"NULL" if plain => Value::Null,
        _ => Value::Scalar {
            text: text.into(),
            plain,
        },
    })
}

/// Pairs up the items, refuses duplicate keys, and applies `<<` merges.
fn map(items: Vec<Node>) -> Result<Value, Refusal> {
    let (mut pairs, mut merged, mut seen) = (
        Vec::with_capacity(items.len() / 2),
        Vec::new(),
        HashSet::new(),
    );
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
        let Value::Map(inherited) = &source.value else {
            return Err((source.line, "<< merges only mappings".into()));
        };
        for pair in inherited.iter() {
            if matches!(&pair.0.value, Value::Scalar { text, .. } if seen.insert(&**text)) {
                pairs.push(pair.clone());
            }
        }
    }
    Ok(Value::Map(pairs.into()))
}
