//! Makes the changes between two models in what a person wrote, and no others.

use anyhow::{Result, ensure};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::collection::{Collection, CollectionStyle, Splice, is_written_in};
use super::document::{Document, shifted};
use super::model::{Flow, Model, items, pairs, position_of, text_of};
use crate::adapters::yaml::scalar::{block, double_quoted, inline};
use crate::adapters::yaml::tree::{Node, Value};

pub struct Merge<'a, 'd> {
    pub document: &'a mut Document<'d>,
    /// The model of what is wanted.
    pub model: &'a Model,
}

fn meaning(node: &Node) -> String {
    Flow::default().value(node)
}

impl Merge<'_, '_> {
    /// All three are mappings.
    pub fn fields(&mut self, written: &Node, old: &Node, new: &Node) -> Result<()> {
        self.note_sharing(written);
        let collection = Collection::of(self.document, written);
        let own = collection.entries.len();
        let mut splice = Splice::default();
        let mut next = own.min(1);
        for (index, (key, wanted)) in pairs(new).iter().enumerate() {
            let name = text_of(key);
            let before = position_of(old, name).map(|index| &pairs(old)[index].1);
            let position = position_of(written, name);
            let is_changed = before.is_none_or(|before| meaning(before) != meaning(wanted));
            let mut is_done = !is_changed;
            if let Some(position) = position {
                let (key, value) = &pairs(written)[position];
                if position < own {
                    next = position + 1;
                }
                if is_changed {
                    self.note_merged(key, written);
                    let column = self.document.column(key.span.start as usize);
                    let column = (!written.is_flow).then_some(column);
                    is_done = self.value(value, before, wanted, column)?;
                }
                if !is_done && position < own {
                    splice.removed.push(position);
                }
            }
            if !is_done {
                let text = self.entry(new, index, &collection);
                splice.added.entry(next).or_default().push(text.into());
            }
        }
        for (key, _) in pairs(old) {
            if position_of(new, text_of(key)).is_none()
                && let Some(position) = position_of(written, text_of(key))
            {
                self.note_merged(&pairs(written)[position].0, written);
                splice.removed.extend((position < own).then_some(position));
            }
        }
        self.splice(written, &collection, splice)
    }

    fn items(&mut self, written: &Node, old: &Node, new: &Node) -> Result<()> {
        self.note_sharing(written);
        let collection = Collection::of(self.document, written);
        let meanings = |list| Vec::from_iter(items(list).iter().map(meaning));
        let mut splice = Splice::default();
        for change in capture_diff_slices(Algorithm::Myers, &meanings(old), &meanings(new)) {
            let (tag, mut gone, come) = change.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            for index in come {
                if let Some(position) = gone.next() {
                    let column = self.document.column(collection.entries[position].start);
                    let column = (!written.is_flow).then_some(column);
                    let (item, before) = (&items(written)[position], &items(old)[position]);
                    if self.value(item, Some(before), &items(new)[index], column)? {
                        continue;
                    }
                    splice.removed.push(position);
                }
                let text = self.entry(new, index, &collection);
                let added = splice.added.entry(gone.start).or_default();
                added.push(text.into());
            }
            splice.removed.extend(gone);
        }
        self.splice(written, &collection, splice)
    }

    /// Returns false if the value has another shape now, so that its whole entry must be replaced.
    /// `column` is that of its key or its dash, and `None` inside brackets.
    fn value(
        &mut self,
        written: &Node,
        old: Option<&Node>,
        new: &Node,
        column: Option<usize>,
    ) -> Result<bool> {
        match (&written.value, old, &new.value) {
            (Value::Map(own), Some(old), Value::Map(wanted))
                if !own.is_empty() && !wanted.is_empty() =>
            {
                self.fields(written, old, new)?;
            }
            (Value::List(own), Some(old), Value::List(wanted))
                if !own.is_empty() && own.len() == items(old).len() && !wanted.is_empty() =>
            {
                self.items(written, old, new)?;
            }
            (Value::Scalar { .. }, _, Value::Scalar { text, plain }) => {
                self.scalar(written, text, *plain, column);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A scalar keeps its anchor, and its kind of quotes where they can hold the new text.
    fn scalar(&mut self, written: &Node, bytes: &[u8], plain: bool, column: Option<usize>) {
        let document = &*self.document;
        let range = document.start_of(written)..document.end_of(written);
        let source = &document.text[range.clone()];
        let style = Flow {
            is_json: document.is_json,
            has_lines: false,
        };
        let bare = style.scalar(bytes, plain);
        let is_typed = bare != inline(bytes);
        let ends_line = document.rest_of_line(range.end).trim().is_empty();
        let text = match (source.chars().next(), str::from_utf8(bytes), column) {
            _ if is_typed || document.is_json => bare,
            (Some('|' | '>'), _, Some(column)) => like_block(source, bytes, column),
            (Some('"'), Ok(text), _) => double_quoted(text),
            (Some('\''), Ok(text), _) if bare == text => format!("'{text}'"),
            (_, _, Some(column)) if ends_line => block(bytes, column),
            _ => bare,
        };
        if range.start != written.span.start as usize {
            self.document.shared_line = Some(written.span.line);
        }
        self.document.replace(range, &text);
    }

    fn entry(&self, parent: &Node, index: usize, into: &Collection) -> String {
        let is_json = self.document.is_json;
        self.model.entry(parent, index, into.layout, is_json)
    }

    fn splice(&mut self, written: &Node, collection: &Collection, splice: Splice) -> Result<()> {
        if splice.removed.is_empty() && splice.added.is_empty() {
            return Ok(());
        }
        let is_emptied =
            splice.added.is_empty() && splice.removed.len() == collection.entries.len();
        ensure!(
            !collection.entries.is_empty()
                && (!is_emptied || collection.layout != CollectionStyle::Block),
            "{}:{}: this has no field of its own to write beside",
            self.document.name,
            written.span.line
        );
        collection.splice(self.document, splice);
        Ok(())
    }

    fn note_sharing(&mut self, node: &Node) {
        if self.document.text[node.span.range()].starts_with(['*', '&']) {
            self.document.shared_line = Some(node.span.line);
        }
    }

    fn note_merged(&mut self, key: &Node, map: &Node) {
        if !is_written_in(key, map) {
            self.document.shared_line = Some(map.span.line);
        }
    }
}

/// A block with the margin of the old one, and the comment that followed its `|`.
fn like_block(old: &str, bytes: &[u8], column: usize) -> String {
    let (header, body) = old.split_once('\n').unwrap_or((old, ""));
    let comment = header.trim_start_matches(|letter: char| !letter.is_whitespace());
    let comment = comment.trim_end();
    let mut new = block(bytes, column);
    let first = body.lines().find(|line| !line.trim().is_empty());
    let margin = first.map_or(0, |line| line.len() - line.trim_start_matches(' ').len());
    if margin > column && !new.starts_with("|2") {
        new = shifted(&new, column + 2, margin);
    }
    let header_end = new.find('\n').unwrap_or(new.len());
    new.insert_str(header_end, comment);
    new
}
