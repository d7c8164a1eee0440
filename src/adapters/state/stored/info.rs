//! The details of a session, and the `meta` of its scenario.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::replay::Baseline;
use crate::domain::scenario::{Dirs, EnvSetting, Meta, Order, SealMode, Template};
use crate::domain::system::Places;
use crate::domain::text::{Bytes, Glob, GoDuration};
use crate::ports::{SessionInfo, SessionKey};

#[derive(Serialize, Deserialize)]
pub struct StoredInfo {
    key: SessionKey,
    file: String,
    backend: String,
    meta: StoredMeta,
    places: Places,
    #[serde(default)]
    baseline: Baseline,
    #[serde(default)]
    pub stubs: u32,
}

impl StoredInfo {
    pub fn of(info: SessionInfo, stubs: u32) -> Self {
        Self {
            key: info.key,
            file: info.file,
            backend: info.backend,
            meta: info.meta.into(),
            places: info.places,
            baseline: info.baseline,
            stubs,
        }
    }
}

impl From<StoredInfo> for SessionInfo {
    fn from(stored: StoredInfo) -> Self {
        Self {
            key: stored.key,
            file: stored.file,
            backend: stored.backend,
            meta: stored.meta.into(),
            places: stored.places,
            baseline: stored.baseline,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredMeta {
    name: String,
    description: Option<String>,
    vars: BTreeMap<String, Bytes>,
    #[serde(default)]
    dirs: Dirs,
    #[serde(default)]
    env: BTreeMap<String, EnvSetting>,
    #[serde(default)]
    watch_env: Vec<String>,
    order: Order,
    template: Template,
    intercept: Vec<String>,
    #[serde(default)]
    absent: Vec<String>,
    seal: Option<SealMode>,
    passthrough: Vec<StoredRule>,
    allowed_commands: Option<Vec<String>>,
    deny_env_vars: Vec<Glob>,
    redact_env: Vec<Glob>,
    ttl: Option<GoDuration>,
}

#[derive(Serialize, Deserialize)]
struct StoredRule {
    argv: Vec<Bytes>,
}

impl From<Meta> for StoredMeta {
    fn from(meta: Meta) -> Self {
        Self {
            name: meta.name,
            description: meta.description,
            vars: meta.vars,
            dirs: meta.dirs,
            env: meta.env,
            watch_env: meta.watch_env,
            order: meta.order,
            template: meta.template,
            intercept: meta.intercept,
            absent: meta.absent,
            seal: meta.seal,
            passthrough: meta
                .passthrough
                .into_iter()
                .map(|argv| StoredRule { argv })
                .collect(),
            allowed_commands: meta.allowed_commands,
            deny_env_vars: meta.deny_env_vars,
            redact_env: meta.redact_env,
            ttl: meta.ttl,
        }
    }
}

impl From<StoredMeta> for Meta {
    fn from(stored: StoredMeta) -> Self {
        Self {
            name: stored.name,
            description: stored.description,
            vars: stored.vars,
            dirs: stored.dirs,
            env: stored.env,
            watch_env: stored.watch_env,
            order: stored.order,
            template: stored.template,
            intercept: stored.intercept,
            absent: stored.absent,
            seal: stored.seal,
            // Only the process that starts a session has a use for these.
            cwd: None,
            seal_except: Vec::new(),
            recorded: None,
            passthrough: stored
                .passthrough
                .into_iter()
                .map(|rule| rule.argv)
                .collect(),
            allowed_commands: stored.allowed_commands,
            deny_env_vars: stored.deny_env_vars,
            redact_env: stored.redact_env,
            ttl: stored.ttl,
        }
    }
}
