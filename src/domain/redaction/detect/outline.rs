//! The fields of JSON or YAML, with their places in the text.
//!
//! A parser would refuse a document that is cut short or lies amid other output, and gives no places.

use std::collections::HashMap;
use std::ops::Range;

use bstr::ByteSlice;

use super::values::{span_of, unquoted};

/// The parent of everything at the top.
const ROOT: usize = 0;
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct OutlineNode<'a> {
    pub parent: usize,
    /// An item of a list has an empty name.
    pub name: &'a [u8],
    /// Only a string has a value. The others of JSON's scalars have a `word`.
    pub value: Option<&'a [u8]>,
    word: &'a [u8],
}

pub struct DataOutline<'a> {
    pub nodes: Vec<OutlineNode<'a>>,
    children: HashMap<(usize, &'a [u8]), usize>,
}

impl<'a> DataOutline<'a> {
    fn new() -> Self {
        Self {
            nodes: vec![OutlineNode::default()],
            children: HashMap::new(),
        }
    }

    fn add(&mut self, node: OutlineNode<'a>) -> usize {
        self.children
            .insert((node.parent, node.name), self.nodes.len());
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn child(&self, parent: usize, name: &[u8]) -> Option<usize> {
        self.children.get(&(parent, name)).copied()
    }

    /// The scalar under this name, or nothing.
    pub fn field(&self, parent: usize, name: &str) -> &'a [u8] {
        self.child(parent, name.as_bytes())
            .map_or(b"", |child| self.word(child))
    }

    pub fn word(&self, node: usize) -> &'a [u8] {
        self.nodes[node].word
    }

    /// A node and then its ancestors.
    pub fn lineage(&self, node: usize) -> impl Iterator<Item = &OutlineNode<'a>> {
        let indexes = std::iter::successors(Some(node), |&at| Some(self.nodes[at].parent));
        indexes
            .take_while(|&at| at != ROOT)
            .take(DEEPEST)
            .map(|at| &self.nodes[at])
    }

    pub fn of_json(text: &'a [u8]) -> Self {
        let mut outline = Self::new();
        let (mut parent, mut name, mut at) = (ROOT, &text[..0], 0);
        while let Some(&byte) = text.get(at) {
            let start = at;
            at += 1;
            let mut node = OutlineNode {
                parent,
                name,
                ..OutlineNode::default()
            };
            match byte {
                b'{' | b'[' => parent = outline.add(node),
                b'}' | b']' => parent = outline.nodes[parent].parent,
                b'"' => {
                    let string = &text[at..string_end(text, at)];
                    at = text.len().min(at + string.len() + 1);
                    if text[at..].trim_ascii_start().starts_with(b":") {
                        name = string;
                        continue;
                    }
                    (node.value, node.word) = (Some(string), string);
                    outline.add(node);
                }
                b't' if text[start..].starts_with(b"true") && !name.is_empty() => {
                    node.word = b"true";
                    outline.add(node);
                }
                b'0'..=b'9' if !name.is_empty() => drop(outline.add(node)),
                b',' => {}
                _ => continue,
            }
            name = b"";
        }
        outline
    }

    pub fn of_yaml(text: &'a [u8]) -> Self {
        let mut outline = Self::new();
        // Each open node has the least indentation that its children can have.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut document = outline.add(OutlineNode::default());
        let mut block_end = 0;
        for line in text.lines() {
            let mut rest = line.trim_ascii();
            if span_of(text, line).start < block_end || rest.is_empty() {
                continue;
            }
            if line.starts_with(b"---") {
                open.clear();
                document = outline.add(OutlineNode::default());
            }
            loop {
                let column = span_of(line, rest).start;
                let item = rest.strip_prefix(b"- ");
                // The dashes of a list may stand in the column of the list's name.
                let depth = 2 * column + usize::from(item.is_some());
                open.truncate(open.partition_point(|&(least, _)| least <= depth));
                let parent = open.last().map_or(document, |&(_, node)| node);
                let mut node = OutlineNode {
                    parent,
                    ..OutlineNode::default()
                };
                if let Some(item) = item {
                    open.push((depth + 1, outline.add(node)));
                    rest = item.trim_ascii_start();
                    continue;
                }
                let pair = rest.split_once_str(": ");
                let Some((name, value)) =
                    pair.or_else(|| Some((rest.strip_suffix(b":")?, &rest[rest.len()..])))
                else {
                    break;
                };
                let value = value.trim_ascii_start();
                let block =
                    block_scalar(text, span_of(text, rest).start, span_of(text, value).start);
                block_end = block.as_ref().map_or(0, |block| block.end);
                node.name = unquoted(name);
                node.word = block.map_or(unquoted(value), |block| &text[block]);
                node.value = Some(node.word).filter(|_| !value.is_empty());
                open.push((depth + 1, outline.add(node)));
                break;
            }
        }
        outline
    }
}

/// Where the string that starts here has its closing quote. A stray quote spoils only its line.
fn string_end(text: &[u8], mut at: usize) -> usize {
    while let Some(byte) = text.get(at) {
        match byte {
            b'"' | b'\n' => return at,
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    text.len()
}

/// The lines of the block scalar whose `|` or `>` is at `value`, without the outer white space.
pub fn block_scalar(text: &[u8], name: usize, value: usize) -> Option<Range<usize>> {
    if !b"|>".contains(text.get(value)?) {
        return None;
    }
    let mut lines = text[value..].lines();
    let header = lines.next()?.trim_ascii_end();
    if !header[1..].iter().all(|byte| b"+-123456789".contains(byte)) {
        return None;
    }
    let column = name - text[..name].rfind_byte(b'\n').map_or(0, |end| end + 1);
    let mut inside = lines
        .filter(|line| !line.trim_ascii().is_empty())
        .take_while(|line| line.len() - line.trim_ascii_start().len() > column)
        .map(|line| span_of(text, line.trim_ascii()));
    let first = inside.next()?;
    Some(first.start..inside.last().unwrap_or(first).end)
}
