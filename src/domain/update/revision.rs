//! A scenario as it should become, and where each of its steps comes from.

use crate::domain::scenario::{Scenario, Step};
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

pub struct Revision {
    pub scenario: Scenario,
    /// There is one for each step.
    pub lineage: Vec<Lineage>,
}

impl Scenario {
    /// Names the first part that another scenario does not have as this one means it.
    pub fn difference_from(&self, read: &Self) -> Option<String> {
        let (mut wanted, mut read) = (
            self.clone().without_origins(),
            read.clone().without_origins(),
        );
        if wanted.steps.len() != read.steps.len() || groups(&wanted) != groups(&read) {
            return Some("the steps and their groups".into());
        }
        let steps = wanted.steps.drain(..).zip(read.steps.drain(..));
        for (number, (mut wanted, mut found)) in (1..).zip(steps) {
            for step in [&mut wanted, &mut found] {
                step.expectation.group = None;
                step.expectation.default_cwd(&self.meta);
                show_data_alike(step);
            }
            // An included file gives its language to a step whose text needs none.
            if wanted.response.template.is_none() {
                found.response.template = None;
            }
            if wanted != found {
                return Some(format!(
                    "step {number} ({})",
                    command_line(&wanted.expectation.argv)
                ));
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

/// For each step, whether it is in a group, and whether that is the group of the step before.
fn groups(scenario: &Scenario) -> Vec<(bool, bool)> {
    let mut before: Option<&Step> = None;
    let mut groups = Vec::new();
    for step in &scenario.steps {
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
