//! The events of a YAML text, from a safe port of libyaml. Go's parser descends from the same one.

use std::io::BufReader;

use libyaml_safer::{Encoding, EventData, MappingStyle, Mark, ScalarStyle, SequenceStyle};

use super::padding::Padded;
use crate::domain::scenario::{FileId, Span};

pub enum YamlEvent {
    Scalar {
        text: String,
        plain: bool,
        properties: Properties,
    },
    Start {
        is_map: bool,
        is_flow: bool,
        properties: Properties,
    },
    End,
    Alias(String),
}

pub struct Properties {
    pub anchor: Option<String>,
    pub tag: Option<String>,
}

pub struct SyntaxError {
    pub span: Span,
    pub problem: &'static str,
    /// What was being read, and the line on which that began.
    pub context: Option<(&'static str, u32)>,
}

pub struct Parser<'a> {
    inner: libyaml_safer::Parser<BufReader<&'a [u8]>>,
    input: &'a Padded<'a>,
    file: FileId,
}

/// The characters that YAML allows in a file. Others must be written as escapes.
fn is_printable(letter: char) -> bool {
    let is_control = letter.is_control() && !matches!(letter, '\t' | '\n' | '\r' | '\u{85}');
    !is_control && !matches!(letter, '\u{FFFE}' | '\u{FFFF}')
}

impl<'a> Parser<'a> {
    pub fn new(input: &'a Padded<'a>, file: FileId) -> Self {
        let mut inner = libyaml_safer::Parser::new();
        inner.set_encoding(Encoding::Utf8);
        // Given the whole text at once, the parser would hold all of it at four bytes a letter.
        inner.set_input(BufReader::new(input.padded().as_bytes()));
        Self { inner, input, file }
    }

    /// Gives `None` at the end of the text. The bounds of documents are skipped.
    pub fn next(&mut self) -> Result<Option<(Span, YamlEvent)>, SyntaxError> {
        loop {
            let parsed = self.inner.parse().map_err(|error| self.error(&error))?;
            let event = match parsed.data {
                EventData::Scalar {
                    anchor,
                    tag,
                    value,
                    style,
                    ..
                } => YamlEvent::Scalar {
                    text: self.input.scalar(value, parsed.end_mark),
                    plain: style == ScalarStyle::Plain,
                    properties: Properties { anchor, tag },
                },
                EventData::SequenceStart {
                    anchor, tag, style, ..
                } => YamlEvent::Start {
                    is_flow: style == SequenceStyle::Flow,
                    is_map: false,
                    properties: Properties { anchor, tag },
                },
                EventData::MappingStart {
                    anchor, tag, style, ..
                } => YamlEvent::Start {
                    is_flow: style == MappingStyle::Flow,
                    is_map: true,
                    properties: Properties { anchor, tag },
                },
                EventData::SequenceEnd | EventData::MappingEnd => YamlEvent::End,
                EventData::Alias { anchor } => YamlEvent::Alias(anchor),
                EventData::StreamEnd => return Ok(None),
                _ => continue,
            };
            return Ok(Some((self.span(parsed.start_mark, parsed.end_mark), event)));
        }
    }

    fn span(&self, start: Mark, end: Mark) -> Span {
        Span {
            file: self.file,
            line: start.line as u32 + 1,
            start: self.input.offset(start),
            end: self.input.offset(end),
        }
    }

    fn error(&self, error: &libyaml_safer::Error) -> SyntaxError {
        let span = match error.problem_mark() {
            Some(mark) => self.span(mark, mark),
            // Only the refusal of a character comes without its place.
            None => {
                let text = self.input.original();
                let offset = text.find(|letter| !is_printable(letter)).unwrap_or(0);
                Span::at(self.file, text, offset)
            }
        };
        let began = error.context_mark().map(|mark| mark.line as u32 + 1);
        SyntaxError {
            span,
            problem: error.problem(),
            context: error.context().zip(began),
        }
    }
}
