//! YAML as a tree of text in which every node knows its file and range.
//!
//! serde_yaml has no positions, drops duplicate keys, and copies every alias. Here a scalar keeps
//! its text (`1.10` stays `1.10`), aliases share their node, and their expanded size is counted
//! instead of built.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;

use super::advice::explain_syntax_error;
use super::events::{Parser, Properties, YamlEvent};
use super::padding::Padded;
use crate::domain::limits;
use crate::domain::scenario::{FileId, Span};

/// This bounds memory where a file is all punctuation. The largest allowed scenario has far fewer.
const MOST_NODES: usize = 8_000_000;
const TOO_DEEP: &str = "nesting is deeper than the limit of 64";
const TOO_LARGE: &str = "with its aliases expanded, the scenario is larger than the limit of 64 MiB or 8 million values";

#[derive(Clone)]
pub struct Node {
    /// An alias has its own span, and the nodes inside it have those of the anchored value.
    pub span: Span,
    pub value: Value,
    /// It is a list or a mapping in brackets.
    pub is_flow: bool,
}

#[derive(Clone)]
pub enum Value {
    Null,
    /// A `plain` scalar had no quotes, so it may be a number or a boolean.
    Scalar {
        text: Rc<[u8]>,
        plain: bool,
    },
    List(Rc<[Node]>),
    Map(Rc<[(Node, Node)]>),
}

/// Why a text is no YAML document that we take.
pub struct ParseFailure {
    pub span: Option<Span>,
    pub message: String,
}

fn refuse<T>(span: Span, message: impl Into<String>) -> Result<T, ParseFailure> {
    Err(ParseFailure {
        span: Some(span),
        message: message.into(),
    })
}

pub fn parse(text: &str, file: FileId) -> Result<Node, ParseFailure> {
    let input = Padded::new(text);
    let mut parser = Parser::new(&input, file);
    let mut builder = Builder::default();
    loop {
        match parser.next() {
            Ok(Some((span, event))) => builder.take(span, event)?,
            Ok(None) => break,
            Err(error) => return refuse(error.span, explain_syntax_error(&error, text)),
        }
    }
    builder.root.ok_or_else(|| ParseFailure {
        span: None,
        message: "the scenario is empty; it needs meta and steps".into(),
    })
}

/// What a node amounts to once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Size {
    bytes: usize,
    nodes: usize,
    depth: usize,
}

/// A list or a mapping whose end has not come yet.
struct Open {
    span: Span,
    is_map: bool,
    is_flow: bool,
    anchor: Option<String>,
    items: Vec<Node>,
    total_before: Size,
    depth: usize,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    anchors: HashMap<String, (Node, Size)>,
    total: Size,
    root: Option<Node>,
}

impl Builder {
    fn take(&mut self, span: Span, event: YamlEvent) -> Result<(), ParseFailure> {
        match event {
            YamlEvent::Start {
                is_map,
                is_flow,
                properties,
            } => self.start(span, is_map, is_flow, properties),
            YamlEvent::End => self.end(span),
            YamlEvent::Scalar {
                text,
                plain,
                properties,
            } => {
                let value = scalar(&text, plain, properties.tag.as_deref(), span)?;
                let size = Size {
                    bytes: text.len(),
                    nodes: 1,
                    depth: 0,
                };
                let node = Node {
                    span,
                    value,
                    is_flow: false,
                };
                self.add(node, size, properties.anchor)
            }
            YamlEvent::Alias(anchor) => self.alias(span, &anchor),
        }
    }

    fn start(
        &mut self,
        span: Span,
        is_map: bool,
        is_flow: bool,
        properties: Properties,
    ) -> Result<(), ParseFailure> {
        core_tag(properties.tag.as_deref(), span)?;
        if self.open.len() == limits::NESTING {
            return refuse(span, TOO_DEEP);
        }
        self.open.push(Open {
            span,
            is_map,
            is_flow,
            anchor: properties.anchor,
            items: Vec::new(),
            total_before: self.total,
            depth: 0,
        });
        Ok(())
    }

    fn end(&mut self, closer: Span) -> Result<(), ParseFailure> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        // A block has no closing bracket, and the parser puts its end after the comments that follow.
        let end = match open.items.last() {
            Some(last) if closer.range().is_empty() => last.span.end,
            _ => closer.end,
        };
        let size = Size {
            bytes: self.total.bytes - open.total_before.bytes,
            nodes: self.total.nodes - open.total_before.nodes + 1,
            depth: open.depth + 1,
        };
        self.total = open.total_before;
        let value = if open.is_map {
            map(open.items)?
        } else {
            Value::List(open.items.into())
        };
        let span = Span { end, ..open.span };
        let is_flow = open.is_flow;
        self.add(
            Node {
                span,
                value,
                is_flow,
            },
            size,
            open.anchor,
        )
    }

    fn alias(&mut self, span: Span, anchor: &str) -> Result<(), ParseFailure> {
        if self
            .open
            .iter()
            .any(|open| open.anchor.as_deref() == Some(anchor))
        {
            return refuse(
                span,
                format!("the alias *{anchor} is inside its own anchor, which makes a cycle"),
            );
        }
        let Some((node, size)) = self.anchors.get(anchor).cloned() else {
            return refuse(
                span,
                format!(
                    "no anchor &{anchor} comes before this alias; text that starts with * needs quotes"
                ),
            );
        };
        self.add(Node { span, ..node }, size, None)
    }

    fn add(&mut self, node: Node, size: Size, anchor: Option<String>) -> Result<(), ParseFailure> {
        self.total.bytes += size.bytes;
        self.total.nodes += size.nodes;
        if self.total.bytes > limits::SCENARIO_BYTES || self.total.nodes > MOST_NODES {
            return refuse(node.span, TOO_LARGE);
        }
        if self.open.len() + size.depth > limits::NESTING {
            return refuse(node.span, TOO_DEEP);
        }
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.depth = parent.depth.max(size.depth);
                parent.items.push(node);
            }
            // A stray `---` makes an empty document, which says nothing.
            None if matches!(node.value, Value::Null) => {}
            None if self.root.is_some() => {
                return refuse(
                    node.span,
                    "a second YAML document starts here; a scenario is one document",
                );
            }
            None => self.root = Some(node),
        }
        Ok(())
    }
}

/// The short name of a standard tag. Any other tag is refused, since dropping it would lose text.
fn core_tag(tag: Option<&str>, span: Span) -> Result<Option<&str>, ParseFailure> {
    const KNOWN: [&str; 10] = [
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
    let Some(tag) = tag else { return Ok(None) };
    match tag.strip_prefix("tag:yaml.org,2002:") {
        Some(name) if KNOWN.contains(&name) => Ok(Some(name)),
        _ => refuse(
            span,
            format!("unknown YAML tag {tag}; text that starts with ! needs quotes"),
        ),
    }
}

fn scalar(text: &str, plain: bool, tag: Option<&str>, span: Span) -> Result<Value, ParseFailure> {
    let tag = core_tag(tag, span)?;
    if tag == Some("binary") {
        let digits: String = text.split_whitespace().collect();
        return match BASE64_STANDARD.decode(digits) {
            Ok(bytes) => Ok(Value::Scalar {
                text: bytes.into(),
                plain: false,
            }),
            Err(error) => refuse(span, format!("!!binary is not base64: {error}")),
        };
    }
    let plain = plain && tag != Some("str");
    if plain && matches!(text, "" | "~" | "null" | "Null" | "NULL") {
        return Ok(Value::Null);
    }
    Ok(Value::Scalar {
        text: text.as_bytes().into(),
        plain,
    })
}

/// Pairs up the items, refuses duplicate keys, and applies `<<` merges.
fn map(items: Vec<Node>) -> Result<Value, ParseFailure> {
    let mut pairs = Vec::with_capacity(items.len() / 2);
    let mut merged = Vec::new();
    let mut seen = HashSet::new();
    for [key, value] in items.as_chunks().0 {
        match &key.value {
            Value::Scalar { text, plain: true } if **text == *b"<<" => match &value.value {
                Value::List(sources) => merged.extend(sources.iter()),
                _ => merged.push(value),
            },
            Value::Scalar { text, .. } if !seen.insert(&**text) => {
                return refuse(key.span, format!("duplicate key {:?}", text.as_bstr()));
            }
            _ => pairs.push((key.clone(), value.clone())),
        }
    }
    for source in merged {
        let Value::Map(inherited) = &source.value else {
            return refuse(source.span, "<< merges only mappings");
        };
        for (key, value) in inherited.iter() {
            if let Value::Scalar { text, .. } = &key.value
                && seen.insert(&**text)
            {
                pairs.push((key.clone(), value.clone()));
            }
        }
    }
    Ok(Value::Map(pairs.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(text: &str) -> Node {
        parse(text, FileId::default()).unwrap_or_else(|refusal| panic!("{}", refusal.message))
    }

    /// The source text of every node, parents first.
    fn ranges<'a>(node: &Node, text: &'a str) -> Vec<&'a str> {
        let children: Vec<&Node> = match &node.value {
            Value::List(items) => items.iter().collect(),
            Value::Map(pairs) => pairs.iter().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        };
        let mut found = vec![&text[node.span.range()]];
        found.extend(children.iter().flat_map(|child| ranges(child, text)));
        found
    }

    fn scalars(text: &str) -> Vec<String> {
        let Value::List(items) = tree(text).value else {
            panic!("no list")
        };
        let text_of = |node: &Node| match &node.value {
            Value::Scalar { text, .. } => text.to_str_lossy().into_owned(),
            _ => panic!("no scalar"),
        };
        items.iter().map(text_of).collect()
    }

    #[test]
    fn every_node_knows_its_range_in_bytes() {
        let text = "# é\r\nà: [!!str, &x 'ü']  # note\r\nb:\r\n  - *x\r\n# end\r\n";
        let whole = "à: [!!str, &x 'ü']  # note\r\nb:\r\n  - *x";
        assert_eq!(
            ranges(&tree(text), text),
            [whole, "[!!str, &x 'ü']", "!!str", "&x 'ü'", "- *x", "*x"]
        );
    }

    #[test]
    fn a_block_of_text_may_end_the_file_without_a_line_break() {
        assert_eq!(scalars("- |\n  a\n  b"), ["a\nb"]);
        assert_eq!(scalars("- |+\n  a\n  "), ["a\n"]);
        assert_eq!(scalars("- >\n  a\n  b"), ["a b"]);
        assert_eq!(scalars("- |\n  a\n"), ["a\n"]);
    }

    #[test]
    fn a_comma_may_follow_a_tag_and_text_that_only_looks_like_one() {
        assert_eq!(
            scalars("[!!str, 'hi!, you', a!, b]"),
            ["", "hi!, you", "a!", "b"]
        );
        assert_eq!(scalars("- a!:, b"), ["a!:, b"]);
        let refusal = parse("[test, !, -f]", FileId::default()).err().unwrap();
        assert!(refusal.message.contains("needs quotes"));
    }
}
