//! Adds entries to a list or a mapping and removes others, in the layout that it has.

use std::collections::BTreeMap;
use std::ops::Range;

use super::document::{Document, shifted};
use crate::adapters::yaml::tree::{Node, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum CollectionStyle {
    Block,
    /// It is in brackets, and each entry has lines of its own.
    FlowLines,
    Inline,
}

/// An entry to add, as it would be written at the left margin.
#[derive(Default)]
pub struct NewEntry {
    /// Whole lines of comment.
    pub above: String,
    pub body: String,
    /// A comment that comes after the comma.
    pub beside: String,
}

impl From<String> for NewEntry {
    fn from(body: String) -> Self {
        Self {
            body,
            ..Self::default()
        }
    }
}

#[derive(Default)]
pub struct Splice {
    pub removed: Vec<usize>,
    /// The key is the index of the entry that these go before.
    pub added: BTreeMap<usize, Vec<NewEntry>>,
}

pub struct Collection {
    pub layout: CollectionStyle,
    /// An item of a block list starts at its dash, and a field at its key.
    pub entries: Vec<Range<usize>>,
}

impl Collection {
    /// Fields that a `<<` brings in are written elsewhere, and are not among the entries.
    pub fn of(document: &Document, node: &Node) -> Self {
        let mut entries = Vec::new();
        match &node.value {
            Value::List(items) => {
                for item in items.iter() {
                    let mut start = item.span.start as usize;
                    if !node.is_flow {
                        start = dash_before(document, start);
                    }
                    entries.push(start..document.end_of(item));
                }
            }
            Value::Map(pairs) => {
                for (key, value) in pairs.iter() {
                    if document.is_alias(node) || is_written_in(key, node) {
                        entries.push(key.span.start as usize..document.end_of(value));
                    }
                }
            }
            _ => {}
        }
        let has_own_lines = |entry: &Range<usize>| {
            let rest = after_comma(document.rest_of_line(entry.end)).trim();
            document.starts_line(entry.start) && (rest.is_empty() || rest.starts_with('#'))
        };
        let layout = if !node.is_flow {
            CollectionStyle::Block
        } else if !entries.is_empty() && entries.iter().all(has_own_lines) {
            CollectionStyle::FlowLines
        } else {
            CollectionStyle::Inline
        };
        Self { layout, entries }
    }

    /// The lines of an entry, with the comments just above it and those indented below it.
    pub fn lines_of(&self, document: &Document, index: usize) -> Range<usize> {
        let entry = &self.entries[index];
        let column = document.column(entry.start);
        let comment_column = |at: usize| {
            let line = document.rest_of_line(at);
            line.find('#')
                .filter(|&mark| line[..mark].trim().is_empty())
        };
        let floor = match index {
            0 => 0,
            _ => document.next_line(self.entries[index - 1].end),
        };
        let mut start = document.line_start(entry.start);
        while start > floor {
            let above = document.line_start(start - 1);
            if comment_column(above).is_none_or(|mark| mark > column) {
                break;
            }
            start = above;
        }
        let mut end = document.next_line(entry.end);
        while self.layout == CollectionStyle::Block
            && comment_column(end).is_some_and(|mark| mark > column)
        {
            end = document.next_line(end);
        }
        start..end
    }

    /// It must have an entry both before and after.
    pub fn splice(&self, document: &mut Document, splice: Splice) {
        let Splice { removed, added } = splice;
        let kept: Vec<usize> = (0..self.entries.len())
            .filter(|index| !removed.contains(index))
            .collect();
        // New entries follow the last kept one before them, if there is one.
        let mut after = BTreeMap::<Option<usize>, Vec<NewEntry>>::new();
        for (before, entries) in added {
            let leader = kept.iter().copied().rfind(|&index| index < before);
            after.entry(leader).or_default().extend(entries);
        }
        if self.layout == CollectionStyle::Inline {
            self.splice_inline(document, &kept, &removed, &after);
        } else {
            self.add_lines(document, &kept, &after);
            self.remove_lines(document, &kept, &removed);
        }
    }

    fn splice_inline(
        &self,
        document: &mut Document,
        kept: &[usize],
        removed: &[usize],
        after: &BTreeMap<Option<usize>, Vec<NewEntry>>,
    ) {
        let entries = &self.entries;
        let separator = match &entries[..] {
            [first, second, ..] if &document.text[first.end..second.start] == "," => ",",
            _ => ", ",
        };
        let joined = |new: &[NewEntry]| {
            let bodies: Vec<&str> = new.iter().map(|entry| &*entry.body).collect();
            bodies.join(separator)
        };
        let Some(&first_kept) = kept.first() else {
            let all = entries[0].start..entries[entries.len() - 1].end;
            let new = after.get(&None).map(|new| joined(new));
            return document.replace(all, &new.unwrap_or_default());
        };
        for (leader, new) in after {
            let (at, text) = match *leader {
                Some(index) => (entries[index].end, separator.to_owned() + &joined(new)),
                None => (entries[first_kept].start, joined(new) + separator),
            };
            document.replace(at..at, &text);
        }
        for &index in removed {
            if index < first_kept {
                document.replace(entries[index].start..entries[index + 1].start, "");
            } else {
                document.replace(entries[index - 1].end..entries[index].end, "");
            }
        }
    }

    fn add_lines(
        &self,
        document: &mut Document,
        kept: &[usize],
        after: &BTreeMap<Option<usize>, Vec<NewEntry>>,
    ) {
        let is_flow = self.layout == CollectionStyle::FlowLines;
        let last = self.entries.len() - 1;
        let ends_in_comma = is_flow && self.comma_after(document, last).is_some();
        let last_kept = kept.last().copied();
        if let Some(index) = last_kept.filter(|_| is_flow && !ends_in_comma) {
            let end = self.entries[index].end;
            match (self.comma_after(document, index), after.get(&last_kept)) {
                (Some(comma), None) => document.replace(comma..comma + 1, ""),
                (None, Some(_)) => document.replace(end..end, ","),
                _ => {}
            }
        }
        let column = document.column(self.entries[0].start);
        let gap = if self.is_spaced(document) { "\n" } else { "" };
        for (&leader, new) in after {
            let mut blocks = Vec::new();
            for (number, entry) in (1..).zip(new) {
                let is_last = leader == last_kept && number == new.len();
                let has_comma = is_flow && (!is_last || ends_in_comma);
                let comma = if has_comma { "," } else { "" };
                let text = format!("\n{}{}{comma}{}\n", entry.above, entry.body, entry.beside);
                blocks.push(shifted(&text, 0, column).split_off(1));
            }
            let lines = blocks.join(gap);
            let (at, lines) = match (leader, kept.first()) {
                (Some(index), _) => (self.lines_of(document, index).end, format!("{gap}{lines}")),
                (None, Some(&first)) => (self.lines_of(document, first).start, lines + gap),
                (None, None) => (self.lines_of(document, 0).start, lines),
            };
            document.insert_lines(at, &lines);
        }
    }

    /// An entry takes with it the blank lines that part it from those that stay.
    fn remove_lines(&self, document: &mut Document, kept: &[usize], removed: &[usize]) {
        for &index in removed {
            let entry = &self.entries[index];
            if !document.starts_line(entry.start)
                && let Some(next) = self.entries.get(index + 1)
            {
                document.replace(entry.start..next.start, "");
                continue;
            }
            let mut lines = self.lines_of(document, index);
            if kept.first().is_some_and(|&first| first < index) {
                lines.start = self
                    .blank_gap(document, index)
                    .unwrap_or(lines.clone())
                    .start;
            } else if let Some(gap) = self.blank_gap(document, index + 1) {
                lines.end = gap.end;
            }
            document.replace(lines, "");
        }
    }

    /// What lies between an entry and the one before, if that is only blank lines.
    fn blank_gap(&self, document: &Document, index: usize) -> Option<Range<usize>> {
        if index == 0 || index >= self.entries.len() {
            return None;
        }
        let gap = self.lines_of(document, index - 1).end..self.lines_of(document, index).start;
        let is_blank = !gap.is_empty() && document.text[gap.clone()].trim().is_empty();
        is_blank.then_some(gap)
    }

    fn is_spaced(&self, document: &Document) -> bool {
        let mut later = 1..self.entries.len();
        !later.is_empty() && later.all(|index| self.blank_gap(document, index).is_some())
    }

    fn comma_after(&self, document: &Document, index: usize) -> Option<usize> {
        let end = self.entries[index].end;
        let rest = document.rest_of_line(end);
        let offset = rest.len() - rest.trim_start().len();
        rest[offset..].starts_with(',').then_some(end + offset)
    }
}

pub fn is_written_in(inner: &Node, outer: &Node) -> bool {
    outer.span.range().contains(&(inner.span.start as usize))
}

pub fn after_comma(rest: &str) -> &str {
    rest.trim_start().strip_prefix(',').unwrap_or(rest)
}

/// A comment may stand between an item and its dash.
fn dash_before(document: &Document, item: usize) -> usize {
    let mut start = document.line_start(item);
    if let Some(dash) = document.text[start..item].rfind('-') {
        return start + dash;
    }
    while start > 0 {
        start = document.line_start(start - 1);
        let line = document.rest_of_line(start);
        if line.trim_start().starts_with('-') {
            return start + line.len() - line.trim_start().len();
        }
    }
    item
}
