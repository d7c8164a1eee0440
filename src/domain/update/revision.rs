//! A scenario as it should become, and where each of its steps comes from.

use std::mem;

use crate::domain::scenario::{Meta, Scenario, Step};
use crate::domain::text::command_line;

/// The numbers are indexes of the old steps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lineage {
    Stays(usize),
    Moved(usize),
    New,
}

impl Lineage {
    pub fn staying(self) -> Option<usize> {
        match self {
            Self::Stays(old) => Some(old),
            _ => None,
        }
    }

    pub fn old(self) -> Option<usize> {
        match self {
            Self::Stays(old) | Self::Moved(old) => Some(old),
            Self::New => None,
        }
    }
}

#[derive(Clone)]
pub struct Revision {
    pub scenario: Scenario,
    /// There is one for each step.
    pub lineage: Vec<Lineage>,
}

impl Revision {
    /// Keeps only what it changes in `run.files` and `expect.files`.
    pub fn of_files_only(self, old: &Scenario) -> Self {
        let mut scenario = Scenario {
            run: self.scenario.run,
            ..old.clone()
        };
        if let (Some(own), Some(revised)) = (&mut scenario.expect, self.scenario.expect) {
            own.files = revised.files;
        }
        let lineage = (0..old.steps.len()).map(Lineage::Stays).collect();
        Self { scenario, lineage }
    }
}

impl Scenario {
    /// Names the first part that another scenario does not have as this one means it.
    pub fn difference_from(&self, read: &Self) -> Option<String> {
        let (mut wanted, mut read) = (
            self.clone().without_origins(),
            read.clone().without_origins(),
        );
        let mut lists = vec![(&mut wanted.steps, &mut read.steps)];
        let branches = wanted.branches.iter_mut().zip(&mut read.branches);
        lists.extend(branches.map(|(wanted, read)| (&mut wanted.steps, &mut read.steps)));
        for (wanted, read) in lists {
            let difference = difference_of_steps(mem::take(wanted), mem::take(read), &self.meta);
            if difference.is_some() {
                return difference;
            }
        }
        for meta in [&mut wanted.meta, &mut read.meta] {
            meta.intercept.sort();
        }
        if wanted.meta != read.meta {
            return Some("meta, or what an include brings to it,".into());
        }
        (wanted != read).then(|| "expect, a stub or a branch".into())
    }
}

fn difference_of_steps(wanted: Vec<Step>, read: Vec<Step>, meta: &Meta) -> Option<String> {
    if wanted.len() != read.len() || groups(&wanted) != groups(&read) {
        return Some("the steps and their groups".into());
    }
    for (number, (mut wanted, mut found)) in (1..).zip(wanted.into_iter().zip(read)) {
        for step in [&mut wanted, &mut found] {
            step.expectation.group = None;
            step.expectation.take_shared_criteria(meta);
            show_data_alike(step);
        }
        // An included file gives its language to a step whose text needs none.
        if wanted.response.template.is_none() {
            found.response.template = None;
        }
        if wanted != found {
            let call = command_line(&wanted.expectation.argv);
            return Some(format!("step {number} ({call})"));
        }
    }
    None
}

/// For each step, whether it is in a group, and whether that is the group of the step before.
fn groups(steps: &[Step]) -> Vec<(bool, bool)> {
    let mut before: Option<&Step> = None;
    let mut groups = Vec::new();
    for step in steps {
        let goes_on = before.is_some_and(|it| it.expectation.shares_group_with(&step.expectation));
        groups.push((step.expectation.group.is_some(), goes_on));
        before = Some(step);
    }
    groups
}

/// The text of an argument that is compared as data is only for show.
fn show_data_alike(step: &mut Step) {
    for &position in step.expectation.json_arguments.keys() {
        step.expectation.argv[position].0.clear();
    }
}
