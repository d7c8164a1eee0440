//! What a scenario file says. Patterns and templates stay as written, for diagnostics to quote.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::bytes::{Bytes, command_line};
use super::conversation::Event;
use super::duration::GoDuration;
use super::glob::Glob;

/// The entry of `meta.intercept` that stands for every program on `PATH`.
pub const EVERY_PROGRAM: &str = "*";

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A line of the scenario file. It is no part of what a scenario means, so all lines compare equal.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Line(pub u32);

impl PartialEq for Line {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scenario {
    pub meta: Meta,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meta {
    pub name: String,
    pub description: Option<String>,
    pub vars: BTreeMap<String, Bytes>,
    pub order: Order,
    pub template: Template,
    pub intercept: Vec<String>,
    pub passthrough: Vec<Passthrough>,
    pub allowed_commands: Option<Vec<String>>,
    pub deny_env_vars: Vec<Glob>,
    pub redact_env: Vec<Glob>,
    pub ttl: Option<GoDuration>,
    pub line: Line,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passthrough {
    pub argv: Vec<Bytes>,
    pub line: Line,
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

/// A setting that is one of a few words.
pub trait Keyword: Copy + PartialEq + 'static {
    const WORDS: &[(&str, Self)];

    fn word(self) -> &'static str {
        Self::WORDS
            .iter()
            .find(|(_, value)| *value == self)
            .map_or("", |(word, _)| word)
    }

    fn from_word(word: &str) -> Result<Self, String> {
        Self::WORDS
            .iter()
            .find(|(known, _)| *known == word)
            .map(|(_, value)| *value)
            .ok_or_else(|| {
                let known: Vec<_> = Self::WORDS.iter().map(|(known, _)| *known).collect();
                format!("{word:?} is not one of: {}", known.join(", "))
            })
    }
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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Step {
    pub expectation: Expectation,
    pub response: Response,
    /// Where each field that is present stands, for load errors.
    pub lines: FieldLines,
}

/// Like [`Line`], no part of what a scenario means.
#[derive(Clone, Debug, Default)]
pub struct FieldLines(pub Vec<(&'static str, Line)>);

impl PartialEq for FieldLines {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// The half of a step that decides whether a call is its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Expectation {
    pub line: Line,
    pub argv: Vec<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub stdin: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub cwd: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub env: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub calls: Bounds,
    #[serde(skip_serializing_if = "is_default")]
    pub group: Option<Group>,
    /// Within a group, the steps of one chain keep their order.
    #[serde(skip_serializing_if = "is_default")]
    pub chain: Option<String>,
}

impl Expectation {
    pub fn command(&self) -> &[u8] {
        self.argv.first().map_or(&[], |name| name)
    }

    /// `[group:NAME] `, or nothing.
    pub fn group_prefix(&self) -> String {
        self.group.as_ref().map_or(String::new(), |group| {
            format!("[group:{}] ", Bytes::from(&*group.name))
        })
    }

    pub fn label(&self) -> String {
        self.group_prefix() + &command_line(&self.argv)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// Counts groups from 1; names need not be unique.
    pub number: u32,
    pub name: String,
}

impl Group {
    pub fn unnamed(number: u32) -> Self {
        Self {
            number,
            name: format!("group-{number}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    pub min: u64,
    /// `None` is unlimited.
    pub max: Option<u64>,
}

impl Default for Bounds {
    fn default() -> Self {
        Self {
            min: 1,
            max: Some(1),
        }
    }
}

impl Bounds {
    pub fn has_room(self, count: u64) -> bool {
        self.max.is_none_or(|max| count < max)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.max {
            Some(max) => write!(out, "min: {}, max: {max}", self.min),
            None => write!(out, "min: {}, max: unlimited", self.min),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Inline(Bytes),
    /// A path relative to the scenario file, whose bytes are used as they are.
    File(Bytes),
    /// A `File` that loading found to be a template, so that calls need not look.
    TemplateFile(Bytes),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Response {
    #[serde(skip_serializing_if = "is_default")]
    pub exit: u8,
    #[serde(skip_serializing_if = "is_default")]
    pub stdout: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub stderr: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    pub template: Option<Template>,
    #[serde(skip_serializing_if = "is_default")]
    pub delay: Option<GoDuration>,
    #[serde(skip_serializing_if = "is_default")]
    pub capture: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub files: Vec<FileEffect>,
    #[serde(skip_serializing_if = "is_default")]
    pub script: Option<Script>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileEffect {
    pub path: Bytes,
    pub source: FileSource,
    pub mode: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileSource {
    Content(Bytes),
    From(Bytes),
    Link(Bytes),
    Folder,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub events: Events,
    pub jsonrpc: bool,
    pub strict_json: bool,
    pub timeout: Option<GoDuration>,
    /// How many events await input, found by loading.
    pub expects: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Events {
    Inline(Vec<(Line, Event)>),
    File(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Something wrong or doubtful in a scenario file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub line: u32,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct Findings {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Findings {
    pub fn error(&mut self, line: Line, message: impl fmt::Display) {
        self.errors.push(Problem {
            line: line.0,
            message: format!("{message:#}"),
        });
    }

    pub fn warn(&mut self, line: Line, message: impl fmt::Display) {
        self.warnings.push(Problem {
            line: line.0,
            message: message.to_string(),
        });
    }

    /// Puts the findings in file order, each once.
    pub fn tidy(&mut self) {
        for problems in [&mut self.errors, &mut self.warnings] {
            problems.sort();
            problems.dedup();
        }
    }
}
