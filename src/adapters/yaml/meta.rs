//! Reads the `meta` of a scenario.

use super::criteria::{read_argv, read_command};
use super::fields::Field;
use crate::domain::scenario::{Meta, Origin, RecordedWith, commands};
use crate::domain::text::GoDuration;

pub const META: &[&str] = &[
    "name",
    "description",
    "vars",
    "order",
    "template",
    "intercept",
    "absent",
    "passthrough",
    "seal",
    "seal_except",
    "recorded",
    "security",
    "session",
];
pub const SECURITY: &[&str] = &["allowed_commands", "deny_env_vars", "redact_env"];
pub const RECORDED: &[&str] = &["seal"];
pub const SESSION: &[&str] = &["ttl"];

pub fn read_meta(field: Field, origin: &mut Origin) -> Option<Meta> {
    let fields = field.fields(META)?;
    origin.span = Some(field.span());
    fields.note_spans(&["intercept"], origin);
    let mut meta = Meta {
        name: fields
            .required("name")
            .and_then(read_name)
            .unwrap_or_default(),
        description: fields.get("description").and_then(Field::text),
        vars: fields.dictionary("vars"),
        order: fields
            .get("order")
            .and_then(Field::keyword)
            .unwrap_or_default(),
        template: fields
            .get("template")
            .and_then(Field::keyword)
            .unwrap_or_default(),
        intercept: fields.list("intercept", read_intercept_entry),
        absent: fields.list("absent", read_command),
        seal: fields.get("seal").and_then(Field::keyword),
        seal_except: fields.list("seal_except", Field::parsed),
        recorded: fields.get("recorded").and_then(read_recorded),
        ttl: fields.get("session").and_then(read_ttl),
        ..Meta::default()
    };
    meta.passthrough = fields.list("passthrough", |rule| {
        let argv = read_argv(rule)?;
        origin.fields.push(("passthrough", rule.span()));
        Some(argv)
    });
    if let Some(security) = fields
        .get("security")
        .and_then(|field| field.fields(SECURITY))
    {
        meta.allowed_commands = security
            .get("allowed_commands")
            .and_then(|field| field.list(read_command));
        meta.deny_env_vars = security.list("deny_env_vars", Field::parsed);
        meta.redact_env = security.list("redact_env", Field::parsed);
    }
    Some(meta)
}

fn read_name(field: Field) -> Option<String> {
    let name = field.text()?;
    if name.trim().is_empty() {
        return field.fail("meta.name must not be empty");
    }
    Some(name)
}

fn read_intercept_entry(field: Field) -> Option<String> {
    field.check(commands::check_entry(&field.text()?))?;
    read_command(field)
}

fn read_ttl(session: Field) -> Option<GoDuration> {
    session.fields(SESSION)?.get("ttl")?.positive_duration()
}

fn read_recorded(field: Field) -> Option<RecordedWith> {
    let fields = field.fields(RECORDED)?;
    Some(RecordedWith {
        seal: fields.get("seal").and_then(Field::keyword),
    })
}
