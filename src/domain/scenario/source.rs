//! Where things stand in the files that a scenario was read from.

use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::domain::text::Bytes;

/// A file among the [`Sources`] of a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(u32);

impl FileId {
    /// Its place in [`Sources::files`].
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A stretch of one file. The offsets count bytes of its text as UTF-8, and lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub file: FileId,
    pub line: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The empty span at an offset in a file's text.
    pub fn at(file: FileId, text: &str, offset: usize) -> Self {
        let line = text[..offset].matches('\n').count() as u32 + 1;
        Self {
            file,
            line,
            start: offset as u32,
            end: offset as u32,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Where a part of a scenario and its fields were written. What was made in code has no spans.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub span: Option<Span>,
    /// A field that holds a list appears once for each item.
    pub fields: Vec<(&'static str, Span)>,
}

impl Origin {
    /// The place of a field, or failing that of the whole.
    pub fn field(&self, name: &str) -> Option<Span> {
        self.items(name).next().or(self.span)
    }

    /// The places of the items of a list.
    pub fn items(&self, name: &str) -> impl Iterator<Item = Span> {
        let named = self.fields.iter().filter(move |(field, _)| *field == name);
        named.map(|(_, span)| *span)
    }
}

/// Where a step is written, in the form that a session keeps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    /// The line is 0 for a step that was made in code.
    pub line: u32,
    /// This names the file, if it is not the scenario's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub included: Option<String>,
}

impl Location {
    pub fn file<'a>(&'a self, scenario_file: &'a str) -> &'a str {
        self.included.as_deref().unwrap_or(scenario_file)
    }

    /// `FILE:LINE`, or the file alone where there is no line.
    pub fn shown(&self, scenario_file: &str) -> String {
        let file = Bytes::from(self.file(scenario_file));
        match self.line {
            0 => file.to_string(),
            line => format!("{file}:{line}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// The path as the user wrote it.
    pub name: String,
    pub text: Rc<str>,
}

/// The files of one scenario. The first, whose id is the default, is the scenario file itself.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<SourceFile>);

impl Sources {
    pub fn add(&mut self, name: &str, text: Rc<str>) -> FileId {
        self.0.push(SourceFile {
            name: name.into(),
            text,
        });
        FileId(self.0.len() as u32 - 1)
    }

    pub fn location(&self, span: Option<Span>) -> Location {
        let Some(span) = span else {
            return Location::default();
        };
        let included = self
            .get(span.file)
            .filter(|_| span.file != FileId::default());
        Location {
            line: span.line,
            included: included.map(|source| source.name.clone()),
        }
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.0
    }

    pub fn with_ids(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        (0..).map(FileId).zip(&self.0)
    }

    pub fn get(&self, file: FileId) -> Option<&SourceFile> {
        self.0.get(file.0 as usize)
    }
}
