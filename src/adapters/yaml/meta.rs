//! Reads the `meta` of a scenario.

use std::collections::BTreeMap;

use super::criteria::{NULL_CRITERION, read_argv, read_command, read_intercept_entry};
use super::fields::Field;
use super::recorded::read_recorded;
use crate::domain::scenario::{Dirs, EnvSetting, Meta, Origin, REMOTE, check_dir_name};
use crate::domain::text::{Glob, GoDuration};

pub const META: &[&str] = &[
    "name",
    "description",
    "vars",
    "dirs",
    "cwd",
    "env",
    "watch_env",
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
pub const SESSION: &[&str] = &["ttl"];

pub fn read_meta(field: Field, needs_name: bool, origin: &mut Origin) -> Option<Meta> {
    let fields = field.fields(META)?;
    origin.span = Some(field.span());
    fields.note_spans(&["intercept", "cwd"], origin);
    if let Some(cwd) = fields.raw("cwd").filter(|cwd| cwd.is_null()) {
        cwd.warn(NULL_CRITERION);
    }
    let name = if needs_name {
        fields.required("name")
    } else {
        fields.get("name")
    };
    let mut meta = Meta {
        name: name.and_then(read_name).unwrap_or_default(),
        description: fields.get("description").and_then(Field::text),
        vars: fields.dictionary("vars"),
        dirs: fields.get("dirs").and_then(read_dirs).unwrap_or_default(),
        cwd: fields.get("cwd").and_then(Field::bytes),
        env: fields.get("env").and_then(read_env).unwrap_or_default(),
        watch_env: fields.list("watch_env", read_watch_entry),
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

fn read_ttl(session: Field) -> Option<GoDuration> {
    session.fields(SESSION)?.filled("ttl")?.positive_duration()
}

fn read_dirs(field: Field) -> Option<Dirs> {
    let mut dirs = Dirs::new();
    for (name, path) in field.entries()? {
        path.check(check_dir_name(&name));
        if path.is_null() {
            dirs.insert(name, None);
        } else {
            dirs.insert(name, path.bytes());
        }
    }
    Some(dirs)
}

fn read_env(field: Field) -> Option<BTreeMap<String, EnvSetting>> {
    let mut settings = BTreeMap::new();
    for (name, value) in field.entries()? {
        if let Some(setting) = read_setting(value)
            && value.check(setting.check(&name)).is_some()
        {
            settings.insert(name, setting);
        }
    }
    Some(settings)
}

fn read_setting(field: Field) -> Option<EnvSetting> {
    if let Some(default) = field.sole_field("default") {
        default.bytes().map(EnvSetting::Default)
    } else if let Some(unset) = field.sole_field("unset") {
        unset.set_flag().map(|()| EnvSetting::Unset)
    } else {
        field.bytes().map(EnvSetting::Value)
    }
}

fn read_watch_entry(field: Field) -> Option<String> {
    let entry = field.text()?;
    if entry.starts_with('@') && entry != REMOTE {
        return field.fail(format!(
            "there is no set of variables called {entry:?}; the only one is \"@remote\""
        ));
    }
    field.parsed::<Glob>()?;
    Some(entry)
}
