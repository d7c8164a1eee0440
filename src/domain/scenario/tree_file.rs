//! A folder in one file of JSON Lines, which keeps what git would lose: modes, empty folders and a
//! nested `.git`.
//!
//! Each entry is a line. A file's content follows it in pieces, one for each line of text, so that
//! a change shows in a diff as it would in the file itself.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Write};
use std::path::Component;

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::domain::limits;
use crate::domain::text::{Bytes, is_default};

const PIECE: u64 = 48 << 10;

#[derive(Debug, PartialEq)]
pub struct TreeEntry {
    /// A template for a path within the folder.
    pub path: Bytes,
    pub kind: TreeKind,
    pub mode: Option<u32>,
}

#[derive(Debug, PartialEq)]
pub enum TreeKind {
    File,
    /// A file whose content is a template.
    Template,
    Folder,
    Link(Bytes),
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Heading {
    path: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    folder: bool,
    #[serde(skip_serializing_if = "is_default")]
    link: Option<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    template: bool,
    #[serde(skip_serializing_if = "is_default")]
    mode: Option<String>,
}

/// Reads `0644`, `644` or `0o644`.
pub fn parse_mode(text: &str) -> Result<u32, &'static str> {
    match u32::from_str_radix(text.trim_start_matches("0o"), 8) {
        Ok(mode) if mode <= 0o777 => Ok(mode),
        _ => Err("expected octal permissions from \"0000\" to \"0777\""),
    }
}

impl Heading {
    fn into_entry(self) -> Result<TreeEntry, &'static str> {
        let is_name = |part| matches!(part, Component::Normal(_));
        if self.path.is_empty() || !self.path.path().components().all(is_name) {
            return Err("an entry needs a path within the folder");
        }
        let kind = match (self.folder, self.link, self.template) {
            (false, None, false) => TreeKind::File,
            (false, None, true) => TreeKind::Template,
            (true, None, false) => TreeKind::Folder,
            (false, Some(_), false) if self.mode.is_some() => return Err("a link has no mode"),
            (false, Some(target), false) => TreeKind::Link(target),
            _ => return Err("only one of folder, link and template is allowed"),
        };
        let mode = self.mode.as_deref().map(parse_mode).transpose()?;
        Ok(TreeEntry {
            path: self.path,
            kind,
            mode,
        })
    }
}

impl TreeEntry {
    pub fn write(self, content: impl Read, out: &mut dyn Write) -> io::Result<()> {
        let mut heading = Heading {
            path: self.path,
            mode: self.mode.map(|mode| format!("{mode:04o}")),
            ..Heading::default()
        };
        match self.kind {
            TreeKind::File => {}
            TreeKind::Template => heading.template = true,
            TreeKind::Folder => heading.folder = true,
            TreeKind::Link(target) => heading.link = Some(target),
        }
        writeln!(out, "{}", serde_json::to_string(&heading)?)?;
        write_pieces(BufReader::new(content), out)
    }
}

fn write_pieces(mut content: impl BufRead, out: &mut dyn Write) -> io::Result<()> {
    loop {
        let mut piece = Vec::new();
        content.by_ref().take(PIECE).read_to_end(&mut piece)?;
        content.by_ref().take(PIECE).read_until(b'\n', &mut piece)?;
        match piece.to_str() {
            Ok("") => return Ok(()),
            Ok(text) if !text.contains('\0') => {
                for line in text.split_inclusive('\n') {
                    writeln!(out, "  {}", serde_json::to_string(line)?)?;
                }
            }
            _ => writeln!(out, r#"  {{"base64":"{}"}}"#, BASE64_STANDARD.encode(piece))?,
        }
    }
}

enum Line {
    Entry(TreeEntry),
    Piece(Bytes),
}

/// As a reader it gives the content of the entry that it returned last.
pub struct TreeFile {
    path: Bytes,
    reader: Box<dyn BufRead>,
    line: u32,
    takes_content: bool,
    piece: Cursor<Vec<u8>>,
    /// This entry was met while content was being read.
    upcoming: Option<TreeEntry>,
}

impl TreeFile {
    /// `path` names the file in errors.
    pub fn new(path: &Bytes, reader: Box<dyn BufRead>) -> Self {
        Self {
            path: path.clone(),
            reader,
            line: 0,
            takes_content: false,
            piece: Cursor::default(),
            upcoming: None,
        }
    }

    pub fn next_entry(&mut self) -> io::Result<Option<TreeEntry>> {
        io::copy(self, &mut io::sink())?;
        let entry = self.upcoming.take();
        let kind = entry.as_ref().map(|entry| &entry.kind);
        self.takes_content = matches!(kind, Some(TreeKind::File | TreeKind::Template));
        Ok(entry)
    }

    pub fn content(&mut self) -> io::Result<Vec<u8>> {
        let mut content = Vec::new();
        self.read_to_end(&mut content)?;
        Ok(content)
    }

    fn next_line(&mut self) -> io::Result<Option<Line>> {
        let mut text = Vec::new();
        while text.trim_ascii().is_empty() {
            self.line += 1;
            let mut bounded = self.reader.by_ref().take(limits::INPUT_BYTES as u64);
            if bounded.read_until(b'\n', &mut text)? == 0 {
                return Ok(None);
            }
        }
        if let Ok(piece) = serde_json::from_slice(&text) {
            return Ok(Some(Line::Piece(piece)));
        }
        let heading: Heading = serde_json::from_slice(text.trim_ascii()).map_err(|error| {
            let reason = error.to_string().replace(" at line 1 column", " at column");
            self.error(&format!("neither an entry nor content: {reason}"))
        })?;
        let entry = heading.into_entry().map_err(|reason| self.error(reason))?;
        Ok(Some(Line::Entry(entry)))
    }

    fn error(&self, reason: &str) -> io::Error {
        let message = format!("{}:{}: {reason}", self.path, self.line);
        io::Error::new(ErrorKind::InvalidData, message)
    }
}

impl Read for TreeFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.upcoming.is_none() && self.piece.fill_buf()?.is_empty() {
            match self.next_line()? {
                Some(Line::Piece(piece)) if self.takes_content => self.piece = Cursor::new(piece.0),
                Some(Line::Piece(_)) => return Err(self.error("content must follow a file")),
                Some(Line::Entry(entry)) => self.upcoming = Some(entry),
                None => break,
            }
        }
        self.piece.read(buffer)
    }
}
