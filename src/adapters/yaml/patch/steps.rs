//! Changes, moves, adds and removes steps.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::collection::{Collection, CollectionStyle, NewEntry, Splice, after_comma};
use super::document::{Document, shifted};
use super::merge::Merge;
use super::model::{Flow, Model, items, position_of};
use super::outline::{DocumentShape, Item};
use crate::adapters::yaml::tree::Node;
use crate::domain::scenario::Step;
use crate::domain::update::{Lineage, Revision};

pub struct StepEditor<'a, 'd> {
    pub documents: &'a mut [Document<'d>],
    pub outline: &'a DocumentShape,
    pub old: &'a [Step],
    pub revision: &'a Revision,
}

pub fn change_step(document: &mut Document, written: &Node, old: &Step, new: &Step) -> Result<()> {
    if old == new {
        return Ok(());
    }
    let (before, model) = (Model::of_step(old)?, &Model::of_step(new)?);
    Merge { document, model }.fields(written, &items(&before.node)[0], &items(&model.node)[0])
}

impl StepEditor<'_, '_> {
    pub fn edit(&mut self) -> Result<()> {
        let Revision { scenario, lineage } = self.revision;
        let mut splices = BTreeMap::<usize, Splice>::new();
        let mut previous = None;
        let mut index = 0;
        while index < lineage.len() {
            let step = &scenario.steps[index];
            if let Lineage::Stays(old) = lineage[index] {
                self.change(old, step)?;
                previous = Some(old);
                index += 1;
                continue;
            }
            let next = lineage[index..]
                .iter()
                .find_map(|lineage| lineage.staying());
            let place = self.place_between(previous, next, step);
            let is_alike = |&other: &usize| {
                let other_step = &scenario.steps[other].expectation;
                lineage[other].staying().is_none()
                    && other_step.shares_group_with(&step.expectation)
            };
            let members = (index..lineage.len()).take_while(is_alike).count();
            let (entry, count) =
                if members > 0 && !self.joins(step, previous.into_iter().chain(next)) {
                    (self.new_group(index..index + members, place)?, members)
                } else {
                    (self.entry(index, place)?, 1)
                };
            let added = &mut splices.entry(place.list).or_default().added;
            added.entry(place.index).or_default().push(entry);
            index += count;
        }
        for Item { list, index } in self.removed_items() {
            splices.entry(list).or_default().removed.push(index);
        }
        for (list, splice) in splices {
            self.splice(list, splice)?;
        }
        Ok(())
    }

    fn change(&mut self, old: usize, new: &Step) -> Result<()> {
        let item = self.outline.item_of(old);
        if self.old[old] != *new {
            let document = self.document_to_edit(item.list)?;
            let written = self.outline.node(item);
            change_step(&mut self.documents[document], written, &self.old[old], new)?;
        }
        Ok(())
    }

    fn document_to_edit(&self, list: usize) -> Result<usize> {
        let lists = &self.outline.lists;
        let file = lists.get(list).map_or(0, |list| list.file);
        let uses = lists
            .iter()
            .filter(|list| list.file == file && !list.is_group);
        ensure!(
            uses.count() <= 1,
            "{} is included twice, and a change there would reach both places",
            self.documents[file].name
        );
        Ok(file)
    }

    fn joins(&self, step: &Step, mut neighbours: impl Iterator<Item = usize>) -> bool {
        neighbours.any(|old| {
            self.old[old]
                .expectation
                .shares_group_with(&step.expectation)
        })
    }

    /// The outermost list that will do, so that an included file changes only if it must.
    fn place_between(&self, previous: Option<usize>, next: Option<usize>, step: &Step) -> Item {
        let paths = &self.outline.paths;
        let mut depth = 0;
        if let (Some(previous), Some(next)) = (previous, next) {
            let levels = paths[previous].iter().zip(&paths[next]);
            depth = levels.take_while(|(one, other)| one == other).count();
        }
        let in_group = |neighbour: usize| {
            let is_group = |item: &Item| self.outline.lists[item.list].is_group;
            let level = paths[neighbour].iter().position(is_group)?;
            self.joins(step, [neighbour].into_iter())
                .then(|| paths[neighbour][level.max(depth)])
        };
        let following = |item: Item| Item {
            index: item.index + 1,
            ..item
        };
        let joined = previous.and_then(in_group).map(following);
        let joined = joined.or_else(|| next.and_then(in_group));
        let beside = previous.map(|previous| following(paths[previous][depth]));
        joined.or(beside).unwrap_or(Item { list: 0, index: 0 })
    }

    /// A group or an include whose steps all go is removed as a whole.
    fn removed_items(&self) -> BTreeSet<Item> {
        let paths = &self.outline.paths;
        let staying = self
            .revision
            .lineage
            .iter()
            .filter_map(|lineage| lineage.staying());
        let needed: BTreeSet<&Item> = staying.flat_map(|step| &paths[step]).collect();
        let outermost = |path: &Vec<Item>| path.iter().copied().find(|item| !needed.contains(item));
        paths.iter().filter_map(outermost).collect()
    }

    /// The layout that steps get in a list. An empty one has none of its own.
    fn layout_of(&self, list: usize) -> CollectionStyle {
        match self.outline.lists.get(list) {
            Some(list) if !list.collection.entries.is_empty() => list.collection.layout,
            _ if self.outline.roots[0].is_flow => CollectionStyle::Inline,
            _ => CollectionStyle::Block,
        }
    }

    fn is_json(&self, list: usize) -> bool {
        let file = self.outline.lists.get(list).map_or(0, |list| list.file);
        self.documents[file].is_json
    }

    fn entry(&mut self, index: usize, place: Item) -> Result<NewEntry> {
        let step = &self.revision.scenario.steps[index];
        let layout = self.layout_of(place.list);
        if let Lineage::Moved(old) = self.revision.lineage[index] {
            let item = self.outline.item_of(old);
            let was_block = self.layout_of(item.list) == CollectionStyle::Block;
            if was_block == (layout == CollectionStyle::Block) {
                return self.moved(old, step);
            }
        }
        let model = Model::of_step(step)?;
        Ok(model
            .entry(&model.node, 0, layout, self.is_json(place.list))
            .into())
    }

    /// The text of a step with its comments, and with whatever else changes in it.
    fn moved(&mut self, old: usize, step: &Step) -> Result<NewEntry> {
        let item = self.outline.item_of(old);
        let list = &self.outline.lists[item.list];
        let first_edit = self.documents[list.file].edit_count();
        self.change(old, step)?;
        let document = &mut self.documents[list.file];
        let mut body = list.collection.entries[item.index].clone();
        let column = document.column(body.start);
        let mut entry = NewEntry::default();
        let layout = list.collection.layout;
        if layout != CollectionStyle::Inline {
            let lines = list.collection.lines_of(document, item.index);
            let above = &document.text[lines.start..document.line_start(body.start)];
            entry.above = shifted(&format!("\n{above}"), column, 0).split_off(1);
            if layout == CollectionStyle::Block {
                body.end = lines.end;
            } else {
                entry.beside = after_comma(document.rest_of_line(body.end)).into();
            }
        }
        let text = document
            .take_edited(body, first_edit)?
            .replace("\r\n", "\n");
        let text = text.strip_suffix('\n').unwrap_or(&text);
        let margin = if layout == CollectionStyle::Inline {
            0
        } else {
            column
        };
        entry.body = shifted(text, margin, 0);
        Ok(entry)
    }

    fn new_group(&mut self, members: std::ops::Range<usize>, place: Item) -> Result<NewEntry> {
        let mut entries = Vec::new();
        for index in members {
            entries.push(self.entry(index, place)?);
        }
        if self.layout_of(place.list) == CollectionStyle::Block {
            let steps = shifted(&as_block(&entries), 0, 6);
            return Ok(format!("- group:\n    mode: unordered\n    steps:{steps}").into());
        }
        let style = Flow {
            is_json: self.is_json(place.list),
            has_lines: false,
        };
        let [group, mode, unordered, steps] = ["group", "mode", "unordered", "steps"]
            .map(|word| style.scalar(word.as_bytes(), false));
        let list = as_flow(&entries);
        let above = entries.into_iter().map(|entry| entry.above).collect();
        Ok(NewEntry {
            above,
            ..format!("{{{group}: {{{mode}: {unordered}, {steps}: {list}}}}}").into()
        })
    }

    fn splice(&mut self, list: usize, splice: Splice) -> Result<()> {
        let file = self.document_to_edit(list)?;
        let is_block = self.layout_of(list) == CollectionStyle::Block;
        let document = &mut self.documents[file];
        if let Some(list) = self.outline.lists.get(list) {
            let count = list.collection.entries.len();
            let is_emptied = splice.added.is_empty() && splice.removed.len() == count;
            if count > 0 && !(is_emptied && is_block) {
                list.collection.splice(document, splice);
                return Ok(());
            }
        }
        // Only the scenario's own list can be empty, before or after.
        let entries: Vec<NewEntry> = splice.added.into_values().flatten().collect();
        let value = if is_block && !entries.is_empty() {
            shifted(&as_block(&entries), 0, 2)
        } else {
            format!(" {}", as_flow(&entries))
        };
        let key = if document.is_json {
            "\"steps\""
        } else {
            "steps"
        };
        let root = &self.outline.roots[file];
        let fields = Collection::of(document, root);
        let count = fields.entries.len();
        match position_of(root, b"steps").and_then(|index| fields.entries.get(index)) {
            Some(range) => document.replace(range.clone(), &format!("{key}:{value}")),
            None => {
                let mut splice = Splice::default();
                splice
                    .added
                    .insert(count, vec![format!("{key}:{value}").into()]);
                fields.splice(document, splice);
            }
        }
        Ok(())
    }
}

fn as_block(entries: &[NewEntry]) -> String {
    let lines = |entry: &NewEntry| format!("\n{}{}", entry.above, entry.body);
    entries.iter().map(lines).collect()
}

fn as_flow(entries: &[NewEntry]) -> String {
    let bodies: Vec<&str> = entries.iter().map(|entry| &*entry.body).collect();
    format!("[{}]", bodies.join(", "))
}
