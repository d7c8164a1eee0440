//! Reads the top of a scenario, its groups and what its steps match.

use std::cell::RefCell;

use bstr::ByteSlice;

use super::fields::{Field, Fields};
use super::response::{RESPOND, content, response};
use super::tree::Node;
use crate::adapters::os;
use crate::domain::limits;
use crate::domain::scenario::{
    Bounds, Expectation, FieldLines, Findings, Group, Meta, Passthrough, Scenario, Step, commands,
};
use crate::domain::text::{Bytes, GoDuration};

pub const ROOT: &[&str] = &["meta", "steps"];
pub const META: &[&str] = &[
    "name",
    "description",
    "vars",
    "order",
    "template",
    "intercept",
    "passthrough",
    "security",
    "session",
];
pub const SECURITY: &[&str] = &["allowed_commands", "deny_env_vars", "redact_env"];
pub const SESSION: &[&str] = &["ttl"];
pub const STEP: &[&str] = &["match", "respond", "calls", "chain", "group"];
pub const GROUP: &[&str] = &["mode", "name", "steps"];
pub const MATCH: &[&str] = &["argv", "stdin", "stdin_file", "cwd", "env"];
pub const CALLS: &[&str] = &["min", "max"];

pub fn read(root: &Node) -> (Scenario, Findings) {
    let findings = RefCell::default();
    let mut scenario = Scenario::default();
    if let Some(root) = (Field {
        name: "scenario",
        node: root,
        findings: &findings,
    })
    .fields(ROOT)
    {
        scenario.meta = root.required("meta").and_then(meta).unwrap_or_default();
        steps(&root, None, &mut scenario.steps);
    }
    (scenario, findings.into_inner())
}

fn meta(field: Field) -> Option<Meta> {
    let meta = field.fields(META)?;
    let name = meta.required("name").and_then(|field| match field.text()? {
        name if name.trim().is_empty() => field.fail("meta.name must not be empty"),
        name => Some(name),
    });
    let security = meta
        .get("security")
        .and_then(|field| field.fields(SECURITY));
    let globs = |name| {
        security
            .as_ref()
            .map(|security| security.list(name, Field::parsed))
            .unwrap_or_default()
    };
    let allowed_commands = security
        .as_ref()
        .and_then(|security| security.get("allowed_commands")?.list(command));
    Some(Meta {
        name: name.unwrap_or_default(),
        description: meta.get("description").and_then(Field::text),
        vars: meta.dictionary("vars"),
        order: meta
            .get("order")
            .and_then(Field::keyword)
            .unwrap_or_default(),
        template: meta
            .get("template")
            .and_then(Field::keyword)
            .unwrap_or_default(),
        intercept: meta.list("intercept", |field| {
            field.check(commands::check_entry(&field.text()?))?;
            command(field)
        }),
        passthrough: meta.list("passthrough", |field| {
            Some(Passthrough {
                argv: argv(field)?,
                line: field.line(),
            })
        }),
        allowed_commands,
        deny_env_vars: globs("deny_env_vars"),
        redact_env: globs("redact_env"),
        ttl: meta
            .get("session")
            .and_then(|field| positive_duration(field.fields(SESSION)?.get("ttl")?)),
        line: meta.get("intercept").unwrap_or(field).line(),
    })
}

pub fn positive_duration(field: Field) -> Option<GoDuration> {
    field.parsed().and_then(|duration: GoDuration| {
        if duration.0.is_zero() {
            field.fail("must be positive")
        } else {
            Some(duration)
        }
    })
}

fn command(field: Field) -> Option<String> {
    let name = field.bytes()?;
    field
        .check(commands::check_name(&name))
        .map(|()| os::command_name(&name.to_os_str_lossy()))
}

fn argv(field: Field) -> Option<Vec<Bytes>> {
    let mut items = field.items()?;
    let name = items
        .next()
        .map_or_else(|| field.fail("must not be empty"), command);
    let arguments: Vec<_> = items.filter_map(Field::bytes).collect();
    Some([name?.into()].into_iter().chain(arguments).collect())
}

fn steps(parent: &Fields, group: Option<&Group>, steps: &mut Vec<Step>) -> Option<()> {
    let list = parent.required("steps")?;
    if list.items()?.len() == 0 {
        return list.fail("must contain at least one step");
    }
    let mut groups = 0;
    for item in list.items()? {
        if steps.len() == limits::STEPS {
            return list.fail("there are more than the limit of 100,000 steps");
        }
        let Some(fields) = (Field {
            name: "step",
            ..item
        })
        .fields(STEP) else {
            continue;
        };
        let Some(nested) = fields.get("group") else {
            steps.push(step(&fields, group));
            continue;
        };
        for other in ["match", "respond", "calls", "chain"] {
            fields.one_of(&["group", other]);
        }
        groups += 1;
        if group.is_some() {
            nested.fail::<()>("groups cannot be nested");
        } else if let Some(nested) = nested.fields(GROUP) {
            self::steps(&nested, Some(&self::group(&nested, groups)), steps);
        }
    }
    Some(())
}

fn group(fields: &Fields, number: u32) -> Group {
    if let Some(mode) = fields
        .required("mode")
        .filter(|mode| mode.text().is_some_and(|mode| mode != "unordered"))
    {
        mode.fail::<()>("the only mode is \"unordered\"");
    }
    let name = fields
        .get("name")
        .and_then(Field::text)
        .filter(|name| !name.is_empty());
    name.map_or_else(|| Group::unnamed(number), |name| Group { number, name })
}

fn step(fields: &Fields, group: Option<&Group>) -> Step {
    let mut expectation = Expectation {
        line: fields.owner.line(),
        calls: fields.get("calls").and_then(bounds).unwrap_or_default(),
        group: group.cloned(),
        chain: fields.get("chain").and_then(|field| {
            if group.is_some() {
                field.text()
            } else {
                field.fail("applies only inside a group")
            }
        }),
        ..Expectation::default()
    };
    let mut lines = FieldLines::default();
    if let Some(criteria) = fields
        .required("match")
        .and_then(|field| field.fields(MATCH))
    {
        lines.0.extend(criteria.lines(MATCH));
        expectation.argv = criteria.required("argv").and_then(argv).unwrap_or_default();
        expectation.stdin = content(&criteria, "stdin", "stdin_file");
        expectation.cwd = criteria.get("cwd").and_then(Field::bytes);
        expectation.env = criteria.dictionary("env");
    }
    let respond = fields
        .get("respond")
        .and_then(|field| field.fields(RESPOND));
    lines
        .0
        .extend(respond.iter().flat_map(|respond| respond.lines(RESPOND)));
    Step {
        expectation,
        response: respond.as_ref().map(response).unwrap_or_default(),
        lines,
    }
}

fn bounds(field: Field) -> Option<Bounds> {
    let fields = field.fields(CALLS)?;
    let min: Option<u64> = fields
        .get("min")
        .and_then(|field| field.number("a whole number of 0 or more"));
    let max = fields.get("max").and_then(|field| match &*field.text()? {
        "unlimited" => Some(None),
        _ => field
            .number("a whole number of 0 or more, or \"unlimited\"")
            .map(Some),
    });
    match (min, max) {
        (None, None) => None,
        (Some(min), None) => Some(Bounds {
            min,
            max: Some(min.max(1)),
        }),
        (Some(min), Some(Some(max))) if min > max => {
            field.fail(format!("min ({min}) must not be above max ({max})"))
        }
        (min, Some(max)) => Some(Bounds {
            min: min.unwrap_or(0),
            max,
        }),
    }
}
