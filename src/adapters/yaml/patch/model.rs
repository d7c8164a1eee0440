//! A part of a scenario as the emitter writes it. Two of these show what has changed, and the
//! second supplies the new text.

use anyhow::{Context, Result, anyhow};

use super::collection::{Collection, CollectionStyle};
use super::document::{Document, shifted};
use crate::adapters::yaml::emit::emit;
use crate::adapters::yaml::scalar::{double_quoted, inline};
use crate::adapters::yaml::tree::{self, Node, Value};
use crate::domain::scenario::{FileId, Scenario, Step};

pub struct Model {
    text: String,
    pub node: Node,
}

impl Model {
    /// The node is the whole file, without steps, and with these stubs.
    pub fn of_settings(scenario: &Scenario, stubs: Vec<Step>) -> Result<Self> {
        Self::of(&Scenario {
            stubs,
            meta: scenario.meta.clone(),
            run: scenario.run.clone(),
            expect: scenario.expect.clone(),
            branches: scenario.branches.clone(),
            ..Scenario::default()
        })
    }

    /// The node is a list whose only item is the step.
    pub fn of_step(step: &Step) -> Result<Self> {
        let mut step = step.clone();
        step.expectation.group = None;
        let whole = Self::of(&Scenario {
            steps: vec![step],
            ..Scenario::default()
        })?;
        let steps = field(&whole.node, "steps").context("the step was not written")?;
        Ok(Self {
            node: steps.clone(),
            text: whole.text,
        })
    }

    fn of(scenario: &Scenario) -> Result<Self> {
        let text = emit(scenario);
        let node = tree::parse(&text, FileId::default());
        let node = node.map_err(|refusal| anyhow!(refusal.message))?;
        Ok(Self { text, node })
    }

    /// One entry of a collection in this model, for the left margin of a collection with that layout.
    pub fn entry(
        &self,
        parent: &Node,
        index: usize,
        layout: CollectionStyle,
        is_json: bool,
    ) -> String {
        if layout == CollectionStyle::Block {
            let document = Document::new("", &self.text);
            let range = Collection::of(&document, parent).entries[index].clone();
            let text = shifted(&self.text[range.clone()], document.column(range.start), 0);
            let lacks_dash = parent.is_flow && matches!(parent.value, Value::List(_));
            return if lacks_dash {
                format!("- {text}")
            } else {
                text
            };
        }
        let style = Flow {
            is_json,
            has_lines: is_json && layout == CollectionStyle::FlowLines,
        };
        match &parent.value {
            Value::Map(pairs) => style.pair(&pairs[index]),
            _ => style.value(&items(parent)[index]),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Flow {
    pub is_json: bool,
    pub has_lines: bool,
}

impl Flow {
    pub fn value(self, node: &Node) -> String {
        match &node.value {
            Value::Null => "null".into(),
            Value::Scalar { text, plain } => self.scalar(text, *plain),
            Value::List(items) => {
                let has_maps = items.iter().any(|item| matches!(item.value, Value::Map(_)));
                let items = items.iter().map(|item| self.value(item)).collect();
                bracketed('[', items, ']', self.has_lines && has_maps)
            }
            Value::Map(pairs) => {
                let pairs = pairs.iter().map(|pair| self.pair(pair)).collect();
                bracketed('{', pairs, '}', self.has_lines)
            }
        }
    }

    fn pair(self, (key, value): &(Node, Node)) -> String {
        format!("{}: {}", self.value(key), self.value(value))
    }

    /// The emitter leaves a number or a boolean bare only where it means one.
    pub fn scalar(self, bytes: &[u8], plain: bool) -> String {
        let Ok(text) = str::from_utf8(bytes) else {
            return inline(bytes);
        };
        if plain && serde_json::from_str::<serde_json::Value>(text).is_ok() {
            text.into()
        } else if self.is_json {
            as_json(text)
        } else {
            inline(bytes)
        }
    }
}

/// JSON lacks one escape of YAML's, and allows some characters raw that YAML does not.
fn as_json(text: &str) -> String {
    let quoted = text.split('\x1b').map(double_quoted);
    let pieces: Vec<String> = quoted
        .map(|piece| piece[1..piece.len() - 1].into())
        .collect();
    format!("\"{}\"", pieces.join("\\u001b"))
}

fn bracketed(open: char, entries: Vec<String>, close: char, has_lines: bool) -> String {
    if !has_lines || entries.is_empty() {
        return format!("{open}{}{close}", entries.join(", "));
    }
    let inside = shifted(&format!("\n{}", entries.join(",\n")), 0, 2);
    format!("{open}{inside}\n{close}")
}

pub fn items(node: &Node) -> &[Node] {
    match &node.value {
        Value::List(items) => items,
        _ => &[],
    }
}

pub fn pairs(node: &Node) -> &[(Node, Node)] {
    match &node.value {
        Value::Map(pairs) => pairs,
        _ => &[],
    }
}

pub fn text_of(node: &Node) -> &[u8] {
    match &node.value {
        Value::Scalar { text, .. } => text,
        _ => &[],
    }
}

pub fn position_of(node: &Node, name: &[u8]) -> Option<usize> {
    pairs(node).iter().position(|(key, _)| text_of(key) == name)
}

pub fn field<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    position_of(node, name.as_bytes()).map(|index| &pairs(node)[index].1)
}
