//! The text of one file, and the edits that are to be made to it.

use std::ops::Range;

use anyhow::{Result, bail};

use crate::adapters::yaml::tree::{Node, Value};

struct Edit {
    range: Range<usize>,
    text: String,
}

pub struct Document<'a> {
    pub name: &'a str,
    pub text: &'a str,
    /// New text must then be JSON too.
    pub is_json: bool,
    /// An edit reaches into an anchor, an alias or a merged mapping on this line.
    pub shared_line: Option<u32>,
    edits: Vec<Edit>,
}

impl<'a> Document<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        Self {
            name,
            text,
            is_json: serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok(),
            shared_line: None,
            edits: Vec::new(),
        }
    }

    pub fn edit_count(&self) -> usize {
        self.edits.len()
    }

    /// The line ends of `text` become those of the file.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        let mut text = text.replace("\r\n", "\n");
        if self.text[..self.next_line(0)].ends_with("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        self.edits.push(Edit { range, text });
    }

    /// Puts whole lines before the line that starts at `at`, or at the end of the file.
    pub fn insert_lines(&mut self, at: usize, lines: &str) {
        if at == self.line_start(at) {
            return self.replace(at..at, lines);
        }
        let unended = lines.strip_suffix('\n').unwrap_or(lines);
        self.replace(at..at, &format!("\n{unended}"));
    }

    /// Gives a part of the text as the edits from `first_edit` on leave it, and forgets them.
    pub fn take_edited(&mut self, part: Range<usize>, first_edit: usize) -> Result<String> {
        let own = self.edits.split_off(first_edit);
        let (inside, outside): (Vec<_>, Vec<_>) = own
            .into_iter()
            .partition(|edit| part.start <= edit.range.start && edit.range.end <= part.end);
        self.edits.extend(outside);
        self.apply(part, inside)
    }

    pub fn finish(&mut self) -> Result<String> {
        let edits = std::mem::take(&mut self.edits);
        self.apply(0..self.text.len(), edits)
    }

    fn apply(&self, part: Range<usize>, mut edits: Vec<Edit>) -> Result<String> {
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        // Steps that share an anchor may all need the same change of it.
        edits.dedup_by(|later, earlier| {
            self.shared_line.is_some() && later.range == earlier.range && later.text == earlier.text
        });
        let mut result = String::new();
        let mut copied = part.start;
        for Edit { range, text } in edits {
            if range.start < copied {
                let line = self.text[..range.start].matches('\n').count() + 1;
                bail!("{}:{line} would have to change in two ways", self.name);
            }
            result += &self.text[copied..range.start];
            result += &text;
            copied = range.end;
        }
        Ok(result + &self.text[copied..part.end])
    }

    pub fn line_start(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    pub fn next_line(&self, at: usize) -> usize {
        let newline = self.text[at..].find('\n');
        newline.map_or(self.text.len(), |offset| at + offset + 1)
    }

    pub fn column(&self, at: usize) -> usize {
        self.text[self.line_start(at)..at].chars().count()
    }

    pub fn starts_line(&self, at: usize) -> bool {
        self.text[self.line_start(at)..at].trim().is_empty()
    }

    pub fn rest_of_line(&self, at: usize) -> &'a str {
        self.text[at..self.next_line(at)].trim_end_matches(['\r', '\n'])
    }

    pub fn is_alias(&self, node: &Node) -> bool {
        self.text[node.span.range()].starts_with('*')
    }

    /// Where a node's own text starts, after its anchor.
    pub fn start_of(&self, node: &Node) -> usize {
        let source = &self.text[node.span.range()];
        if !source.starts_with('&') {
            return node.span.start as usize;
        }
        let after_name = source.trim_start_matches(|letter: char| !letter.is_whitespace());
        node.span.end as usize - after_name.trim_start().len()
    }

    /// Where a node's text ends. The span of a block of text takes in the blank lines after it.
    pub fn end_of(&self, node: &Node) -> usize {
        let is_open = !node.is_flow && !self.is_alias(node);
        let last = match &node.value {
            Value::List(items) if is_open => items.last(),
            Value::Map(pairs) if is_open => {
                let mut values = pairs.iter().map(|(_, value)| value);
                values.find(|value| value.span.end == node.span.end)
            }
            _ => None,
        };
        if let Some(last) = last {
            return self.end_of(last);
        }
        let source = &self.text[self.start_of(node)..node.span.end as usize];
        let kept = if source.starts_with("|+") || source.starts_with(">+") {
            let unended = source.strip_suffix('\n').unwrap_or(source);
            unended.strip_suffix('\r').unwrap_or(unended)
        } else {
            source.trim_end_matches([' ', '\r', '\n'])
        };
        self.start_of(node) + kept.len()
    }
}

/// Moves every line but the first from one margin to another.
pub fn shifted(text: &str, from: usize, to: usize) -> String {
    let mut lines = text.split_inclusive('\n');
    let mut result = String::from(lines.next().unwrap_or_default());
    for line in lines {
        if line.trim_end_matches(['\r', '\n']).is_empty() {
            result += line;
            continue;
        }
        let margin = line.len() - line.trim_start_matches(' ').len();
        result += &" ".repeat(to);
        result += &line[margin.min(from)..];
    }
    result
}
