//! What is wrong or doubtful in a scenario file.

use std::fmt::{self, Display};

use super::source::{Sources, Span};
use crate::domain::redaction::Redactor;
use crate::domain::text::Bytes;

/// A long line, such as a whole scenario in JSON, is shown only this far to each side of the fault.
const SHOWN_AROUND: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Problem {
    pub file: String,
    /// A problem of the whole file has no line.
    pub line: Option<u32>,
    pub message: String,
    /// Most warnings are left to `validate`, but this one is shown whenever the scenario starts.
    pub is_urgent: bool,
    source_line: Option<String>,
}

impl Problem {
    /// A problem whose line must not be shown.
    pub(crate) fn unquoted(file: &str, line: Option<u32>, message: String) -> Self {
        Self {
            file: file.into(),
            line,
            message,
            is_urgent: false,
            source_line: None,
        }
    }

    /// The problem, and under it the line that it is about.
    pub fn with_source(&self, indent: &str) -> String {
        match self.line.zip(self.source_line.as_ref()) {
            Some((number, text)) => format!("{self}\n{indent}{number:>5} | {text}"),
            None => self.to_string(),
        }
    }
}

impl Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let file = Bytes::from(self.file.as_str());
        match self.line {
            Some(line) => write!(out, "{file}:{line}: {}", self.message),
            None => write!(out, "{file}: {}", self.message),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Problems {
    pub sources: Sources,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Problems {
    pub fn error(&mut self, at: Option<Span>, message: impl Display) {
        self.errors.push(self.problem(at, message));
    }

    pub fn warn(&mut self, at: Option<Span>, message: impl Display) {
        self.warnings.push(self.problem(at, message));
    }

    pub fn warn_urgently(&mut self, at: Option<Span>, message: impl Display) {
        let problem = Problem {
            is_urgent: true,
            ..self.problem(at, message)
        };
        self.warnings.push(problem);
    }

    fn problem(&self, at: Option<Span>, message: impl Display) -> Problem {
        let source = self
            .sources
            .get(at.map(|span| span.file).unwrap_or_default());
        Problem {
            file: source.map(|source| source.name.clone()).unwrap_or_default(),
            line: at.map(|span| span.line),
            message: format!("{message:#}"),
            is_urgent: false,
            source_line: source
                .zip(at)
                .and_then(|(source, span)| line_around(&source.text, span)),
        }
    }

    /// Puts the problems in file order, each once.
    pub fn tidy(&mut self) {
        for problems in [&mut self.errors, &mut self.warnings] {
            problems.sort();
            problems
                .dedup_by(|a, b| (&a.file, a.line, &a.message) == (&b.file, b.line, &b.message));
        }
    }
}

/// The line on which a span starts, safe for a terminal and with credentials masked.
fn line_around(text: &str, span: Span) -> Option<String> {
    let (before, after) = text.split_at_checked(span.range().start)?;
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(SHOWN_AROUND))..];
    let after = &after[..after.floor_char_boundary(2 * SHOWN_AROUND)];
    let start = before.rsplit('\n').next().unwrap_or(before);
    let end = after.lines().next().unwrap_or(after);
    let line = format!("{start}{end}");
    if line.trim().is_empty() {
        return None;
    }
    Some(
        Redactor::for_credentials()
            .mask(line.as_bytes())
            .to_string(),
    )
}
