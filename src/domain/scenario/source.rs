//! Where things stand in the files that a scenario was read from.

use std::ops::Range;
use std::rc::Rc;

/// A file among the [`Sources`] of a scenario.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId(u32);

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

#[derive(Debug)]
pub struct SourceFile {
    /// The path as the user wrote it.
    pub name: String,
    pub text: Rc<str>,
}

/// The files of one scenario. The first, whose id is the default, is the scenario file itself.
#[derive(Debug, Default)]
pub struct Sources(Vec<SourceFile>);

impl Sources {
    pub fn add(&mut self, name: &str, text: Rc<str>) -> FileId {
        self.0.push(SourceFile {
            name: name.into(),
            text,
        });
        FileId(self.0.len() as u32 - 1)
    }

    pub fn get(&self, file: FileId) -> Option<&SourceFile> {
        self.0.get(file.0 as usize)
    }
}
