//! Reads the `meta` of a scenario.

use std::collections::BTreeMap;

use super::clock::read_clock;
use super::criteria::{NULL_CRITERION, read_argv, read_command, read_intercept_entry};
use super::fields::Field;
use super::recorded::read_recorded;
use crate::domain::scenario::{
    ANY_SECRET, DIGEST_START, Dirs, EnvSetting, FileLooks, Meta, Origin, REMOTE, check_dir_name,
};
use crate::domain::seal::check_standard_path;
use crate::domain::text::{Bytes, Glob, GoDuration};

pub const META: &[&str] = &[
    "name",
    "description",
    "vars",
    "dirs",
    "cwd",
    "env",
    "match_env",
    "clock",
    "watch_env",
    "order",
    "template",
    "intercept",
    "intercept_missing",
    "absent",
    "installed",
    "passthrough",
    "never",
    "seal",
    "seal_except",
    "recorded",
    "security",
    "session",
];
pub const SECURITY: &[&str] = &["allowed_commands", "deny_env_vars", "redact_env", "secrets"];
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
        match_env: fields.dictionary("match_env"),
        clock: fields.get("clock").and_then(read_clock),
        intercept_missing: fields.get("intercept_missing").and_then(Field::flag) == Some(true),
        absent: fields.list("absent", read_command),
        installed: fields
            .get("installed")
            .and_then(read_installed)
            .unwrap_or_default(),
        seal: fields.get("seal").and_then(Field::keyword),
        seal_except: fields.list("seal_except", Field::parsed),
        recorded: fields.get("recorded").and_then(read_recorded),
        ttl: fields.get("session").and_then(read_ttl),
        ..Meta::default()
    };
    for (key, rules) in [
        ("passthrough", &mut meta.passthrough),
        ("never", &mut meta.never),
    ] {
        *rules = fields.list(key, |rule| {
            let argv = read_argv(rule)?;
            origin.fields.push((key, rule.span()));
            Some(argv)
        });
    }
    if let Some(security) = fields
        .get("security")
        .and_then(|field| field.fields(SECURITY))
    {
        meta.allowed_commands = security
            .get("allowed_commands")
            .and_then(|field| field.list(read_command));
        meta.deny_env_vars = security.list("deny_env_vars", Field::parsed);
        meta.redact_env = security.list("redact_env", Field::parsed);
        let secrets = security.get("secrets").and_then(Field::entries);
        for (id, field) in secrets.unwrap_or_default() {
            meta.secrets
                .extend(read_secret_check(field).map(|check| (id, check)));
        }
    }
    Some(meta)
}

fn read_secret_check(field: Field) -> Option<Bytes> {
    let check = field.bytes()?;
    let is_digit = |byte: &u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
    let digits = check
        .strip_prefix(DIGEST_START.as_bytes())
        .unwrap_or_default();
    let is_digest = (16..=64).contains(&digits.len()) && digits.iter().all(is_digit);
    if !is_digest && *check != *ANY_SECRET.as_bytes() {
        return field.fail("expected any, or sha256: and the first 16 or more digits of a digest");
    }
    Some(check)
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

fn read_installed(field: Field) -> Option<FileLooks> {
    let mut looks = FileLooks::new();
    for (path, answers) in field.entries()? {
        answers.check(check_standard_path(&path));
        if answers.items()?.len() == 0 {
            return answers.fail("must not be empty");
        }
        looks.insert(path, answers.list(Field::flag)?);
    }
    Some(looks)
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
