//! Reads the top of a scenario, and its steps and groups.

use std::cell::RefCell;

use super::criteria::read_criteria;
use super::fields::{Field, Fields};
use super::meta::read_meta;
use super::response::read_response;
use super::tree::Node;
use crate::domain::limits;
use crate::domain::scenario::{Bounds, Findings, Group, Scenario, Step};

pub const ROOT: &[&str] = &["meta", "steps"];
pub const STEP: &[&str] = &["match", "respond", "calls", "chain", "group"];
pub const GROUP: &[&str] = &["mode", "name", "steps"];
pub const CALLS: &[&str] = &["min", "max"];

pub fn read(node: &Node, findings: &RefCell<Findings>) -> Scenario {
    let mut scenario = Scenario::default();
    let root = Field {
        name: "scenario",
        node,
        findings,
    };
    let Some(fields) = root.fields(ROOT) else {
        return scenario;
    };
    if let Some(field) = fields.required("meta") {
        scenario.meta = read_meta(field, &mut scenario.origin).unwrap_or_default();
    }
    read_steps(&fields, None, &mut scenario.steps);
    scenario
}

fn read_steps(parent: &Fields, group: Option<&Group>, steps: &mut Vec<Step>) -> Option<()> {
    let list = parent.required("steps")?;
    let items = list.items()?;
    if items.len() == 0 {
        return list.fail("must contain at least one step");
    }
    let mut groups = 0;
    for item in items {
        if steps.len() == limits::STEPS {
            return list.fail("there are more than the limit of 100,000 steps");
        }
        let item = Field {
            name: "step",
            ..item
        };
        let Some(fields) = item.fields(STEP) else {
            continue;
        };
        let Some(nested) = fields.get("group") else {
            steps.push(read_step(&fields, group));
            continue;
        };
        for other in ["match", "respond", "calls", "chain"] {
            fields.one_of(&["group", other]);
        }
        groups += 1;
        if group.is_some() {
            nested.fail::<()>("groups cannot be nested");
        } else if let Some(nested) = nested.fields(GROUP) {
            read_steps(&nested, Some(&read_group(&nested, groups)), steps);
        }
    }
    Some(())
}

fn read_group(fields: &Fields, number: u32) -> Group {
    if let Some(mode) = fields.required("mode")
        && mode.text().is_some_and(|mode| mode != "unordered")
    {
        mode.fail::<()>("the only mode is \"unordered\"");
    }
    match fields.get("name").and_then(Field::text) {
        Some(name) if !name.is_empty() => Group { number, name },
        _ => Group::unnamed(number),
    }
}

fn read_step(fields: &Fields, group: Option<&Group>) -> Step {
    let mut step = Step::default();
    step.origin.span = Some(fields.owner.span());
    if let Some(field) = fields.required("match") {
        step.expectation = read_criteria(field, &mut step.origin).unwrap_or_default();
    }
    if let Some(field) = fields.get("respond") {
        step.response = read_response(field, &mut step.origin).unwrap_or_default();
    }
    step.expectation.calls = fields
        .get("calls")
        .and_then(read_bounds)
        .unwrap_or_default();
    step.expectation.group = group.cloned();
    step.expectation.chain = match fields.get("chain") {
        Some(chain) if group.is_none() => chain.fail("applies only inside a group"),
        Some(chain) => chain.text(),
        None => None,
    };
    step
}

fn read_bounds(field: Field) -> Option<Bounds> {
    let fields = field.fields(CALLS)?;
    let min: Option<u64> = fields
        .get("min")
        .and_then(|min| min.number("a whole number of 0 or more"));
    let Some(max) = fields.get("max") else {
        return min.map(|min| Bounds {
            min,
            max: Some(min.max(1)),
        });
    };
    let max = match &*max.text()? {
        "unlimited" => None,
        _ => Some(max.number("a whole number of 0 or more, or \"unlimited\"")?),
    };
    let min = min.unwrap_or(0);
    match max {
        Some(max) if min > max => field.fail(format!("min ({min}) must not be above max ({max})")),
        _ => Some(Bounds { min, max }),
    }
}
