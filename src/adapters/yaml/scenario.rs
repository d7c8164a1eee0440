//! Reads the top of a scenario, and its steps and groups.

use std::cell::RefCell;
use std::mem;

use super::criteria::read_criteria;
use super::fields::{Field, Fields};
use super::meta::read_meta;
use super::response::read_response;
use super::test::{read_expect, read_run};
use super::tree::{Node, Value};
use crate::domain::limits;
use crate::domain::scenario::{Bounds, Branch, Group, Meta, Origin, Problems, Scenario, Step};

pub const ROOT: &[&str] = &[
    "meta", "run", "expect", "include", "stubs", "steps", "branches",
];
pub const BRANCH: &[&str] = &[
    "name",
    "at",
    "call",
    "respond",
    "skip_sleeps",
    "steps",
    "resume",
    "expect",
];
pub const STEP: &[&str] = &[
    "id", "match", "respond", "calls", "chain", "may_fail", "group", "include", "when",
];
pub const STUB: &[&str] = &["id", "match", "respond"];
pub const GROUP: &[&str] = &["mode", "name", "steps"];
pub const CALLS: &[&str] = &["min", "max"];

const TOO_MANY: &str = "there are more than the limit of 100,000 steps";

#[derive(Clone, Copy, PartialEq)]
pub enum StepRole {
    Main,
    /// Such a file needs no `meta`, and may hold nothing but settings.
    Included,
}

/// Loads the file that a field names.
type Includer<'a> = &'a dyn Fn(Field) -> Option<Scenario>;

struct Reader<'a> {
    scenario: Scenario,
    include: Includer<'a>,
    groups: u32,
}

pub fn read(
    node: &Node,
    problems: &RefCell<Problems>,
    role: StepRole,
    include: Includer,
) -> Scenario {
    let root = Field {
        name: "scenario",
        node,
        problems,
    };
    let Some(fields) = root.fields_with_extensions(ROOT) else {
        return Scenario::default();
    };
    let mut scenario = Scenario::default();
    let meta = match role {
        StepRole::Main => fields.required("meta"),
        StepRole::Included => fields.get("meta"),
    };
    if let Some(field) = meta {
        scenario.meta =
            read_meta(field, role == StepRole::Main, &mut scenario.origin).unwrap_or_default();
    }
    scenario.stubs = fields.list("stubs", read_stub);
    for field in fields.list("include", Some) {
        if let Some(included) = include(field) {
            warn_of_lost_settings(field, &scenario.meta, &included.meta);
            scenario.take_settings(&included);
        }
    }
    if scenario.stubs.len() > limits::STEPS {
        root.fail::<()>("there are more than the limit of 100,000 stubs");
    }
    let mut reader = Reader {
        scenario,
        include,
        groups: 0,
    };
    let steps = fields.get("steps");
    if let Some(list) = steps {
        reader.steps(list, None);
    }
    let branches = fields.list("branches", |branch| reader.branch(branch));
    let scenario = Scenario {
        run: fields.get("run").and_then(read_run),
        expect: fields.get("expect").and_then(read_expect),
        branches,
        ..reader.scenario
    };
    let is_sound = problems.borrow().errors.is_empty();
    let has_items = steps
        .is_some_and(|list| !matches!(&list.node.value, Value::List(items) if items.is_empty()));
    if role == StepRole::Main && scenario.intercepts_nothing() && (is_sound || !has_items) {
        let advice = "unless meta.intercept, a passthrough rule or a stub names a command";
        match steps {
            Some(list) => list.fail::<()>(format!("must contain at least one step, {advice}")),
            None => root.fail(format!("\"steps\" is required, {advice}")),
        };
    }
    scenario
}

fn warn_of_lost_settings(include: Field, own: &Meta, included: &Meta) {
    let lacks_env = included.env.keys().any(|name| !own.env.contains_key(name));
    let lacks_watch = included
        .watch_env
        .iter()
        .any(|entry| !own.watch_env.contains(entry));
    if lacks_env || lacks_watch {
        include.warn("the included file's meta.env and meta.watch_env do not apply here; repeat them in this file");
    }
}

impl Reader<'_> {
    fn branch(&mut self, item: Field) -> Option<Branch> {
        let fields = Field {
            name: "branch",
            ..item
        }
        .fields(BRANCH)?;
        let mut origin = Origin {
            span: Some(item.span()),
            ..Origin::default()
        };
        fields.note_spans(&["name", "at", "call", "resume"], &mut origin);
        let mut steps = Vec::new();
        if let Some(list) = fields.get("steps") {
            let main_steps = mem::take(&mut self.scenario.steps);
            self.steps(list, None);
            steps = mem::replace(&mut self.scenario.steps, main_steps);
        }
        let name = fields.required("name").and_then(Field::text);
        let at = fields.required("at").and_then(Field::text);
        Some(Branch {
            response: fields
                .get("respond")
                .and_then(|field| read_response(field, &mut origin)),
            expect: fields.get("expect").and_then(read_expect),
            call: fields
                .get("call")
                .and_then(|it| it.number("a whole number of 1 or more")),
            skips_sleeps: fields.get("skip_sleeps").and_then(Field::flag) == Some(true),
            resume: fields.get("resume").and_then(Field::text),
            name: name?,
            at: at?,
            steps,
            origin,
        })
    }

    fn steps(&mut self, list: Field, group: Option<&Group>) -> Option<()> {
        for item in list.items()? {
            let item = Field {
                name: "step",
                ..item
            };
            if let Some(fields) = item.fields(STEP) {
                self.item(&fields, group);
            }
            if self.scenario.steps.len() > limits::STEPS {
                self.scenario.steps.truncate(limits::STEPS);
                return list.fail(TOO_MANY);
            }
        }
        Some(())
    }

    fn item(&mut self, fields: &Fields, group: Option<&Group>) -> Option<()> {
        let Some(special) = fields.one_of(&["group", "include"]) else {
            self.scenario.steps.push(read_step(fields, group));
            return Some(());
        };
        for other in [
            "id", "match", "respond", "calls", "chain", "may_fail", "when",
        ] {
            fields.one_of(&[special.name, other]);
        }
        if special.name == "include" {
            return self.included_steps(special, group);
        }
        if group.is_some() {
            return special.fail("groups cannot be nested");
        }
        let nested = special.fields(GROUP)?;
        self.groups += 1;
        let group = read_group(&nested, self.groups);
        let list = nested.required("steps")?;
        if list.items()?.len() == 0 {
            return list.fail("must contain at least one step");
        }
        self.steps(list, Some(&group))
    }

    fn included_steps(&mut self, field: Field, group: Option<&Group>) -> Option<()> {
        let included = (self.include)(field)?;
        if included.steps.is_empty() && field.problems.borrow().errors.is_empty() {
            return field.fail("the file has no steps; its stubs come with a top-level include");
        }
        warn_of_lost_settings(field, &self.scenario.meta, &included.meta);
        self.scenario.take_variables(&included.meta);
        let groups_before = self.groups;
        for mut step in included.steps {
            match (&mut step.expectation.group, group) {
                (Some(_), Some(_)) => {
                    return field.fail("the file has a group, and groups cannot be nested");
                }
                (Some(own), None) => {
                    own.renumber(groups_before + own.number);
                    self.groups = own.number;
                }
                (none, outer) => *none = outer.cloned(),
            }
            self.scenario.steps.push(step);
        }
        Some(())
    }
}

fn read_stub(item: Field) -> Option<Step> {
    let fields = Field {
        name: "stub",
        ..item
    }
    .fields(STUB)?;
    let mut stub = read_step(&fields, None);
    stub.expectation.calls = Bounds { min: 0, max: None };
    Some(stub)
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
    step.expectation.id = fields.get("id").and_then(Field::text);
    step.may_fail = fields
        .get("may_fail")
        .and_then(Field::flag)
        .unwrap_or(false);
    if let Some(when) = fields.filled("when") {
        when.warn("has no effect, here or in the Go tool; the step applies whatever it says");
    }
    fields.note_spans(&["id"], &mut step.origin);
    step.expectation.group = group.cloned();
    if let Some(chain) = fields.get("chain") {
        step.expectation.chains = read_chains(chain, group).unwrap_or_default();
    }
    step
}

fn read_chains(field: Field, group: Option<&Group>) -> Option<Vec<String>> {
    if group.is_none() {
        return field.fail("applies only inside a group");
    }
    match field.node.value {
        Value::List(_) => field.list(Field::text),
        _ => Some(vec![field.text()?]),
    }
}

fn read_bounds(field: Field) -> Option<Bounds> {
    if matches!(field.node.value, Value::Scalar { .. }) {
        let count = field.number("a whole number of 0 or more, or min and max")?;
        return Some(Bounds::exactly(count));
    }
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
