//! What a step answers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::scenario::{Event, FileEffect, NumberedEvent, Protocol, Template};
use crate::domain::text::{Bytes, GoDuration, is_default};
use crate::domain::validation::{Body, Printed, Reply, ValidEvents, ValidScript};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredReply {
    #[serde(skip_serializing_if = "is_default")]
    exit: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout: Option<StoredPrinted>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr: Option<StoredPrinted>,
    /// It is left out where it is the scenario's default.
    #[serde(skip_serializing_if = "is_default")]
    template: Option<Template>,
    #[serde(skip_serializing_if = "is_default")]
    delay: Option<GoDuration>,
    #[serde(skip_serializing_if = "is_default")]
    capture: BTreeMap<String, Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    files: Vec<FileEffect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    script: Option<StoredScript>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run: Option<Bytes>,
}

impl StoredReply {
    pub fn of(reply: Reply, default_language: Template) -> Self {
        let Reply {
            exit,
            language,
            delay,
            capture,
            files,
            body,
        } = reply;
        let template = (language != default_language).then_some(language);
        let mut stored = Self {
            exit,
            template,
            delay,
            capture,
            files,
            ..Self::default()
        };
        match body {
            Body::Streams { stdout, stderr } => {
                stored.stdout = stdout.map(Into::into);
                stored.stderr = stderr.map(Into::into);
            }
            Body::Script(script) => stored.script = Some(script.into()),
            Body::Command(code) => stored.run = Some(code),
        }
        stored
    }

    pub fn into_reply(self, default_language: Template) -> Reply {
        let body = match (self.run, self.script) {
            (Some(code), _) => Body::Command(code),
            (None, Some(script)) => Body::Script(script.into()),
            (None, None) => Body::Streams {
                stdout: self.stdout.map(Into::into),
                stderr: self.stderr.map(Into::into),
            },
        };
        Reply {
            exit: self.exit,
            language: self.template.unwrap_or(default_language),
            delay: self.delay,
            capture: self.capture,
            files: self.files,
            body,
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredPrinted {
    Inline(Bytes),
    File(Bytes),
    TemplateFile(Bytes),
}

impl From<Printed> for StoredPrinted {
    fn from(printed: Printed) -> Self {
        match printed {
            Printed::Inline(text) => Self::Inline(text),
            Printed::File(path) => Self::File(path),
            Printed::TemplateFile(path) => Self::TemplateFile(path),
        }
    }
}

impl From<StoredPrinted> for Printed {
    fn from(stored: StoredPrinted) -> Self {
        match stored {
            StoredPrinted::Inline(text) => Self::Inline(text),
            StoredPrinted::File(path) => Self::File(path),
            StoredPrinted::TemplateFile(path) => Self::TemplateFile(path),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredScript {
    events: StoredEvents,
    jsonrpc: bool,
    /// The messages of `jsonrpc` are in frames.
    #[serde(default, skip_serializing_if = "is_default")]
    lsp: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    ignore_json: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    any_order: bool,
    strict_json: bool,
    timeout: Option<GoDuration>,
    expects: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    answers: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredEvents {
    /// Each event follows its line.
    Inline(Vec<(u32, Event)>),
    File(Bytes),
}

impl From<ValidScript> for StoredScript {
    fn from(script: ValidScript) -> Self {
        let ValidScript {
            events,
            protocol,
            ignore_json,
            any_order,
            strict_json,
            timeout,
            expects,
            answers,
        } = script;
        let events = match events {
            ValidEvents::Inline(events) => {
                let pairs = events.into_iter().map(|next| (next.line, next.event));
                StoredEvents::Inline(pairs.collect())
            }
            ValidEvents::File(path) => StoredEvents::File(path),
        };
        Self {
            events,
            jsonrpc: protocol.is_some(),
            lsp: protocol == Some(Protocol::Lsp),
            ignore_json,
            any_order,
            strict_json,
            timeout,
            expects,
            answers,
        }
    }
}

impl From<StoredScript> for ValidScript {
    fn from(stored: StoredScript) -> Self {
        let StoredScript {
            events,
            jsonrpc,
            lsp,
            ignore_json,
            any_order,
            strict_json,
            timeout,
            expects,
            answers,
        } = stored;
        let events = match events {
            StoredEvents::Inline(pairs) => {
                let events = pairs
                    .into_iter()
                    .map(|(line, event)| NumberedEvent { line, event });
                ValidEvents::Inline(events.collect())
            }
            StoredEvents::File(path) => ValidEvents::File(path),
        };
        Self {
            events,
            protocol: jsonrpc.then_some(if lsp {
                Protocol::Lsp
            } else {
                Protocol::Jsonrpc
            }),
            ignore_json,
            any_order,
            strict_json,
            timeout,
            expects,
            answers,
        }
    }
}
