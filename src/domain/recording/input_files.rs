//! Turns the files that a call was given into criteria.

use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;

use super::authorship::{is_from_tool, is_there_in_replay};
use super::call::{FixtureSink, InputFile, RecordedCall, RunFacts, Spool, WrittenFile};
use super::content::{store_fixture, suits_inline_stdin};
use super::generalise::Generaliser;
use super::made_folders::has_steady_names;
use super::script_text::runs_on;
use crate::domain::files::MadeFolder;
use crate::domain::pattern::{ANY, ESCAPED_BRACES, escaped};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{FileCheck, FileCriterion};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, digest_of};

/// A larger input is not copied, and only has to be there.
pub const LARGEST_INPUT_FILE: u64 = 16 << 20;
const LARGEST_STORED: usize = 2 << 20;

/// The bytes of these hold times, or depend on the machine that made them.
const UNREPEATABLE_STARTS: [&[u8]; 13] = [
    b"\x1f\x8b",
    b"PK\x03\x04",
    b"BZh",
    b"\xfd7zXZ\0",
    b"\x28\xb5\x2f\xfd",
    b"\x04\x22\x4d\x18",
    b"7z\xbc\xaf",
    b"!<arch>\n",
    b"\xed\xab\xee\xdb",
    b"%PDF-",
    b"\x7fELF",
    b"\xcf\xfa\xed\xfe",
    b"MZ\x90\0",
];
const TAR_MARK_AT: usize = 257;

/// How a file came to be an input.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Named,
    /// It lies in a named folder.
    Entry,
    /// It lies in a named folder, and a recorded tool wrote it.
    EntryFromTool,
}

pub struct InputFiles<'a, 'g> {
    pub calls: &'a [RecordedCall],
    pub run: &'a RunFacts,
    pub spool: &'a dyn Spool,
    pub sink: &'a mut dyn FixtureSink,
    pub redactor: &'a Redactor,
    pub generaliser: &'a mut Generaliser<'g>,
}

impl InputFiles<'_, '_> {
    pub fn criteria(&mut self, call: &RecordedCall) -> Result<Vec<FileCriterion>, AdapterError> {
        let mut criteria = Vec::new();
        for input in call.inputs() {
            let criterion = match input {
                InputFile::Old { path, is_folder } => self.old(path, *is_folder, &call.start.cwd),
                InputFile::Written(file) => self.written(file, call)?,
                InputFile::Made(folder) => self.made(folder, call),
                InputFile::Pipe { path, blob } => Some(FileCriterion {
                    path: path.clone(),
                    check: self.pipe_check(blob.as_ref())?,
                }),
            };
            criteria.extend(criterion);
        }
        Ok(criteria)
    }

    /// A session looks at the path before any call, so it can depend on none of them.
    fn old(&mut self, path: &Bytes, is_folder: bool, cwd: &Bytes) -> Option<FileCriterion> {
        if self.may_be_made_elsewhere(path, is_folder) || !self.redactor.find(path).is_empty() {
            return None;
        }
        let places = &self.run.places;
        let path = match path.path().strip_prefix(cwd.path()) {
            Ok(inner) if places.workdir.contains(cwd) => Bytes(escaped(&Bytes::from_os(inner))),
            _ => self.generaliser.under_place(path)?,
        };
        let check = FileCheck::Unchanged;
        Some(FileCriterion { path, check })
    }

    /// `mkdir -p` leaves no trace on a folder that an earlier run made, nor `mv` on what it holds.
    fn may_be_made_elsewhere(&self, path: &Bytes, is_folder: bool) -> bool {
        let path = path.path();
        let is_given_to = |program, folder: &Path| {
            let name = Bytes::from_os(folder.file_name().unwrap_or_default());
            runs_on(&self.run.sources, program, &name)
        };
        let is_moved = path.ancestors().skip(1).any(|up| is_given_to("mv", up));
        is_moved || (is_folder && is_given_to("mkdir", &path))
    }

    fn made(&mut self, folder: &MadeFolder, call: &RecordedCall) -> Option<FileCriterion> {
        let has_secret = |text: &Bytes| !self.redactor.find(text).is_empty();
        if has_secret(&folder.path)
            || folder.names().any(has_secret)
            || !has_steady_names(folder, call, self.calls, self.run)
        {
            return None;
        }
        let path = self.generaliser.known_path(&folder.path)?;
        let patterns = folder
            .names()
            .map(|name| self.generaliser.pattern(name, &[]));
        let check = FileCheck::Names(patterns.collect());
        Some(FileCriterion { path, check })
    }

    fn written(
        &mut self,
        file: &WrittenFile,
        call: &RecordedCall,
    ) -> Result<Option<FileCriterion>, AdapterError> {
        if !is_there_in_replay(file, call, self.calls) || !self.redactor.find(&file.path).is_empty()
        {
            return Ok(None);
        }
        let Some(path) = self.generaliser.known_path(&file.path) else {
            return Ok(None);
        };
        let check = match &file.blob {
            Some(blob) if !file.is_in_folder => self.content_check(blob, Role::Named)?,
            Some(blob) if is_from_tool(file, call, self.calls) => {
                self.content_check(blob, Role::EntryFromTool)?
            }
            Some(blob) => self.content_check(blob, Role::Entry)?,
            None => FileCheck::Nonempty,
        };
        Ok(Some(FileCriterion { path, check }))
    }

    /// Even a check that takes anything makes a replay wait for the writer, as the real tool did.
    fn pipe_check(&mut self, blob: Option<&Bytes>) -> Result<FileCheck, AdapterError> {
        match blob {
            Some(blob) => self.content_check(blob, Role::Named),
            None => Ok(FileCheck::Content(ANY.into())),
        }
    }

    fn content_check(&mut self, blob: &Bytes, role: Role) -> Result<FileCheck, AdapterError> {
        let mut content = Vec::new();
        self.spool.blob(blob)?.read_to_end(&mut content)?;
        let is_text = !content.contains(&0) && content.is_utf8();
        // A binary file that no argument singles out is most often the product of a build.
        if is_unrepeatable(&content, is_text) || (role != Role::Named && !is_text) {
            return Ok(FileCheck::Nonempty);
        }
        let secrets = self.redactor.find_in_stream(&*content)?;
        if !is_text || content.len() > LARGEST_STORED {
            // A digest would let a secret be guessed, and would fit no other run's values.
            if !secrets.is_empty() || self.generaliser.has_values(&content) {
                return Ok(FileCheck::Nonempty);
            }
            return Ok(FileCheck::Sha256(digest_of(&content)));
        }
        let pattern = self.generaliser.pattern(&content, &secrets);
        let has_holes = pattern.replace(ESCAPED_BRACES, "{{") != content;
        // A digest keeps the scenario from repeating a folder that it has as a fixture.
        if role == Role::EntryFromTool && !has_holes && secrets.is_empty() {
            return Ok(FileCheck::Sha256(digest_of(&content)));
        }
        if has_holes || suits_inline_stdin(&content) {
            return Ok(FileCheck::Content(pattern));
        }
        Ok(FileCheck::From(store_fixture(
            self.sink, "input", &content,
        )?))
    }
}

fn is_unrepeatable(content: &[u8], is_text: bool) -> bool {
    let from_mark = content.get(TAR_MARK_AT..).unwrap_or_default();
    let has_known_start = UNREPEATABLE_STARTS
        .iter()
        .any(|start| content.starts_with(start));
    has_known_start || (!is_text && from_mark.starts_with(b"ustar"))
}
