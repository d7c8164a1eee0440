//! A response, with all that validation found out about it, so that a call need not look again.

use serde::{Deserialize, Serialize};

use crate::domain::pattern::Captures;
use crate::domain::scenario::{
    Event, FileEffect, Fixtures, NumberedEvent, Protocol, ScriptFile, ScriptFileError, Template,
};
use crate::domain::text::{Bytes, GoDuration, is_default};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub exit: i32,
    /// The call dies of this signal instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<i32>,
    pub language: Template,
    pub delay: Option<GoDuration>,
    pub capture: Captures,
    pub files: Vec<FileEffect>,
    pub body: Body,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_guessed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Streams {
        stdout: Option<ReplyOutput>,
        stderr: Option<ReplyOutput>,
    },
    Script(ValidScript),
    /// Bash code, which is no template.
    Command(Bytes),
}

/// What a reply writes to one stream.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ReplyOutput {
    Inline(Bytes),
    /// This fixture is no template, so it is streamed as it is.
    File(Bytes),
    TemplateFile(Bytes),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValidScript {
    pub events: ValidEvents,
    pub protocol: Option<Protocol>,
    pub strict_json: bool,
    pub ignore_json: Vec<String>,
    /// Requests may come in any order.
    pub any_order: bool,
    /// Its pings are answered at any time, and those among its events are passed over.
    pub is_mcp: bool,
    pub timeout: Option<GoDuration>,
    /// This many of the events await input.
    pub expects: usize,
    /// How many of those await it at the terminal.
    pub answers: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ValidEvents {
    Inline(Vec<NumberedEvent>),
    File(Bytes),
}

pub type EventStream<'a> = Box<dyn Iterator<Item = Result<NumberedEvent, ScriptFileError>> + 'a>;

impl Reply {
    /// The longest that it pauses at once.
    pub fn longest_delay(
        &self,
        fixtures: &dyn Fixtures,
    ) -> Result<Option<GoDuration>, ScriptFileError> {
        let mut longest = self.delay;
        if let Body::Script(script) = &self.body {
            for numbered in script.events.read(fixtures)? {
                if let Event::Sleep(duration) = numbered?.event {
                    longest = longest.max(Some(duration));
                }
            }
        }
        Ok(longest)
    }

    /// The events of a script in a file are not known until they are played.
    pub fn may_change_files(&self) -> bool {
        let changes_files = |numbered: &NumberedEvent| matches!(numbered.event, Event::Files(_));
        let does_in_script = match &self.body {
            Body::Script(script) => match &script.events {
                ValidEvents::Inline(events) => events.iter().any(changes_files),
                ValidEvents::File(_) => true,
            },
            _ => false,
        };
        does_in_script || !self.files.is_empty()
    }

    pub fn is_computed(&self) -> bool {
        matches!(self.body, Body::Command(_))
    }

    /// The exit code, unless only running a command can tell.
    pub fn fixed_exit(&self) -> Option<i32> {
        (!self.is_computed()).then_some(self.exit)
    }

    pub fn awaits_stdin(&self) -> bool {
        matches!(&self.body, Body::Script(script) if script.expects > script.answers)
    }

    pub fn awaits_input(&self) -> bool {
        matches!(&self.body, Body::Script(script) if script.expects > 0)
    }
}

impl ValidEvents {
    /// A file is read as its events are needed.
    pub fn read(&self, fixtures: &dyn Fixtures) -> Result<EventStream<'_>, ScriptFileError> {
        match self {
            Self::Inline(events) => Ok(Box::new(events.iter().cloned().map(Ok))),
            Self::File(path) => Ok(Box::new(ScriptFile::open(path, fixtures)?)),
        }
    }
}
