//! Puts the steps in their new order, and in their groups.

use std::collections::BTreeMap;

use super::align::Placing;
use super::revision::Lineage;
use crate::domain::scenario::{Expectation, Group, Order, Step};

/// A step of the revised scenario.
pub struct Slot {
    pub lineage: Lineage,
    pub calls: Vec<usize>,
    pub group: Option<Group>,
    pub chains: Vec<String>,
}

struct Arranger<'a> {
    placing: &'a Placing<'a>,
    /// For each call, the step that a recording would have.
    fresh: &'a [Step],
    /// They are in the order of their first calls.
    slots: Vec<Slot>,
}

pub fn arrange(placing: &Placing, fresh: &[Step]) -> Vec<Slot> {
    let mut arranger = Arranger {
        placing,
        fresh,
        slots: Vec::new(),
    };
    arranger.gather();
    arranger.reorder_chains();
    arranger.group_concurrent_calls();
    arranger.into_order()
}

impl Arranger<'_> {
    fn old(&self, step: usize) -> &Expectation {
        &self.placing.scenario.steps[step].expectation
    }

    fn lane(&self, slot: &Slot) -> &[u8] {
        self.placing.lanes[slot.calls[0]]
    }

    /// One step has one answer, so a call that a real tool answered otherwise gets a step of its own,
    /// and so do those after it. A computed answer serves them all.
    fn gather(&mut self) {
        let mut slots_of_steps = BTreeMap::<usize, Option<usize>>::new();
        let mut previous: Option<usize> = None;
        for (call, call_match) in self.placing.matches.iter().enumerate() {
            if !call_match.needs_step() {
                continue;
            }
            let fresh = &self.fresh[call];
            let mut lineage = Lineage::New;
            let mut slot = None;
            if let Some(place) = self.placing.places[call] {
                match slots_of_steps.get_mut(&place.step) {
                    None if place.is_in_order => lineage = Lineage::Stays(place.step),
                    None => lineage = Lineage::Moved(place.step),
                    Some(own) => {
                        let is_alike = |&own: &usize| {
                            self.fresh[self.slots[own].calls[0]].response == fresh.response
                        };
                        let is_computed = self.placing.scenario.steps[place.step]
                            .response
                            .run
                            .is_some();
                        *own = own
                            .filter(|own| is_computed || !call_match.was_real() || is_alike(own));
                        slot = *own;
                    }
                }
            }
            let repeats = |&previous: &usize| {
                let previous = &self.slots[previous];
                previous.lineage == Lineage::New && self.fresh[previous.calls[0]] == *fresh
            };
            let slot =
                slot.or(previous.filter(|previous| lineage == Lineage::New && repeats(previous)));
            let slot = slot.unwrap_or_else(|| self.add(lineage));
            if let Some(step) = lineage.old() {
                slots_of_steps.insert(step, Some(slot));
            }
            self.slots[slot].calls.push(call);
            previous = Some(slot);
        }
    }

    fn add(&mut self, lineage: Lineage) -> usize {
        let mut slot = Slot {
            lineage,
            calls: Vec::new(),
            group: None,
            chains: Vec::new(),
        };
        if let Lineage::Stays(step) = lineage {
            slot.group = self.old(step).group.clone();
            slot.chains = self.old(step).chains.clone();
        }
        self.slots.push(slot);
        self.slots.len() - 1
    }

    /// A step that its chain would now hold too early moves to the end of its group, and so do those
    /// that must follow it.
    fn reorder_chains(&mut self) {
        let mut furthest = BTreeMap::new();
        for slot in &mut self.slots {
            let (Lineage::Stays(step), Some(group)) = (slot.lineage, &slot.group) else {
                continue;
            };
            let keys = slot
                .chains
                .iter()
                .map(|chain| (group.number, chain.clone()));
            let is_late = keys
                .clone()
                .any(|key| furthest.get(&key).is_some_and(|&other| other > step));
            furthest.extend(keys.map(|key| (key, if is_late { usize::MAX } else { step })));
            if is_late {
                slot.lineage = Lineage::Moved(step);
            }
        }
    }

    /// A step that comes to a new place joins a group with the calls that ran beside it.
    fn group_concurrent_calls(&mut self) {
        let mut together = BTreeMap::<(u32, Vec<u8>), Vec<usize>>::new();
        for (index, slot) in self.slots.iter().enumerate() {
            let last = slot.calls[slot.calls.len() - 1];
            if let Some(group) = [slot.calls[0], last]
                .iter()
                .find_map(|&call| self.fresh[call].expectation.group.as_ref())
            {
                together
                    .entry((group.number, self.lane(slot).into()))
                    .or_default()
                    .push(index);
            }
        }
        let groups = self
            .placing
            .scenario
            .steps
            .iter()
            .flat_map(|step| &step.expectation.group);
        let mut number = groups.map(|group| group.number).max().unwrap_or(0);
        for members in together.into_values() {
            let is_settled = |&member: &usize| self.slots[member].lineage.staying().is_some();
            if members.len() < 2 || members.iter().all(is_settled) {
                continue;
            }
            let existing = members
                .iter()
                .find_map(|&member| self.slots[member].group.clone());
            number += 1;
            for member in members {
                let slot = &mut self.slots[member];
                if slot.group.is_some() {
                    continue;
                }
                slot.lineage = slot.lineage.old().map_or(Lineage::New, Lineage::Moved);
                slot.group = existing.clone().or(Some(Group::unnamed(number)));
                if existing.is_none() {
                    slot.chains = self.fresh[slot.calls[0]].expectation.chains.clone();
                }
            }
        }
    }

    fn end_of(&self, group: &Group) -> Option<usize> {
        let mut steps = self.placing.scenario.steps.iter();
        let last = steps.rposition(|step| step.expectation.group.as_ref() == Some(group));
        last.map(|last| last + 1)
    }

    /// For each call, the first step of its lane that stays and has a later call.
    fn next_staying(&self) -> Vec<Option<usize>> {
        let mut next = vec![None; self.fresh.len()];
        for slot in &self.slots {
            next[slot.calls[slot.calls.len() - 1]] = slot.lineage.staying();
        }
        let mut first_of_lanes = BTreeMap::<&[u8], Option<usize>>::new();
        for (step, lane) in next.iter_mut().zip(&self.placing.lanes).rev() {
            let first = first_of_lanes.entry(lane).or_default();
            let ending_here = std::mem::replace(step, *first);
            *first = first.iter().copied().chain(ending_here).min();
        }
        next
    }

    /// How many of the old steps come before a slot that does not stay.
    fn settle(&mut self, index: usize, furthest: Option<usize>, next: Option<usize>) -> usize {
        let slot = &self.slots[index];
        if let Some(end) = slot.group.as_ref().and_then(|group| self.end_of(group)) {
            return end;
        }
        let is_free = self.placing.scenario.meta.order == Order::Any;
        let mut before = furthest.map_or(0, |step| step + 1);
        if let Some(group) = furthest.and_then(|step| self.old(step).group.clone()) {
            let end = self.end_of(&group).unwrap_or(before);
            if !is_free && next.is_some_and(|next| self.old(next).group.as_ref() == Some(&group)) {
                self.slots[index].group = Some(group);
                self.slots[index].chains.clear();
                return end;
            }
            before = end;
        }
        match next {
            Some(next) if !is_free => before.min(self.placing.blocks[next]),
            _ => before,
        }
    }

    fn into_order(mut self) -> Vec<Slot> {
        let mut keys = Vec::new();
        let mut furthest = None;
        let next_staying = self.next_staying();
        let mut places_of_groups = BTreeMap::new();
        let mut is_used = vec![false; self.placing.blocks.len()];
        for index in 0..self.slots.len() {
            let lineage = self.slots[index].lineage;
            if let Some(step) = lineage.old() {
                is_used[step] = true;
            }
            if let Lineage::Stays(step) = lineage {
                furthest = furthest.max(Some(step));
                keys.push((step, Rank::Old, 0));
                continue;
            }
            let before = self.settle(index, furthest, next_staying[self.slots[index].calls[0]]);
            keys.push(match &self.slots[index].group {
                Some(group) if self.end_of(group).is_some() => (before, Rank::EndOfGroup, index),
                Some(group) => {
                    *places_of_groups
                        .entry(group.number)
                        .or_insert((before, Rank::Between, index))
                }
                None => (before, Rank::Between, index),
            });
        }
        for step in (0..is_used.len()).filter(|&step| !is_used[step]) {
            if self.old(step).calls.min == 0 {
                self.add(Lineage::Stays(step));
                keys.push((step, Rank::Old, 0));
            }
        }
        let mut keyed = Vec::from_iter(keys.into_iter().zip(self.slots));
        keyed.sort_by_key(|(key, _)| *key);
        keyed.into_iter().map(|(_, slot)| slot).collect()
    }
}

/// The order of what comes after the same number of old steps.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    EndOfGroup,
    Between,
    Old,
}
