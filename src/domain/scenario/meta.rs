//! The settings that hold for a whole scenario.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::text::{Bytes, Glob, GoDuration, Keyword};

/// The entry of `meta.intercept` that stands for every program on `PATH`.
pub const EVERY_PROGRAM: &str = "*";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Meta {
    pub name: String,
    pub description: Option<String>,
    pub vars: BTreeMap<String, Bytes>,
    pub order: Order,
    pub template: Template,
    pub intercept: Vec<String>,
    /// Each rule is an `argv` of patterns.
    pub passthrough: Vec<Vec<Bytes>>,
    pub allowed_commands: Option<Vec<String>>,
    pub deny_env_vars: Vec<Glob>,
    pub redact_env: Vec<Glob>,
    pub ttl: Option<GoDuration>,
}

impl Meta {
    pub fn intercepts_every_program(&self) -> bool {
        self.intercept.iter().any(|name| name == EVERY_PROGRAM)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    #[default]
    Strict,
    PerCommand,
    Any,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Template {
    #[default]
    Go,
    Handlebars,
    None,
}

impl Keyword for Order {
    const WORDS: &[(&str, Self)] = &[
        ("strict", Self::Strict),
        ("per-command", Self::PerCommand),
        ("any", Self::Any),
    ];
}

impl Keyword for Template {
    const WORDS: &[(&str, Self)] = &[
        ("go", Self::Go),
        ("handlebars", Self::Handlebars),
        ("none", Self::None),
    ];
}

impl Template {
    /// The language of `files[].path`, which needs its captures even where content is not a template.
    pub fn for_paths(self) -> Self {
        if self == Self::None { Self::Go } else { self }
    }
}
