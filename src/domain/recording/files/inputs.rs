//! Turns the files that a call was given into criteria.

use std::io::Read;
use std::time::Duration;

use super::content::{ContentChecks, ContentSource};
use crate::domain::files::{FileIdentity, FolderEntry, MadeFolder};
use crate::domain::pattern::{ANY, escaped};
use crate::domain::recording::observed::call::{
    InputFile, RecordedCall, RecordingStore, RunFacts, WrittenFile,
};
use crate::domain::scenario::{FileCheck, FileCriterion};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// A larger input is not copied, and only has to be there.
pub const LARGEST_INPUT_FILE: u64 = 16 << 20;

pub struct InputFiles<'a, 'g> {
    pub calls: &'a [RecordedCall],
    pub run: &'a RunFacts,
    pub store: &'a dyn RecordingStore,
    pub checks: ContentChecks<'a, 'g>,
    /// A replay has shown which of the inputs it has.
    pub is_compared: bool,
}

/// Who wrote a file, as far as its time tells.
#[derive(PartialEq)]
enum Writer {
    Script,
    /// A replay of this tool writes it again.
    Replayed,
    /// A replay may lack it.
    Unknown,
}

impl InputFiles<'_, '_> {
    pub fn criteria(&mut self, call: &RecordedCall) -> Result<Vec<FileCriterion>, AdapterError> {
        let raced = call
            .end
            .as_ref()
            .map_or(&[][..], |end| &end.notes.raced_inputs);
        let evidence = self.checks.generaliser.evidence;
        let mut criteria = Vec::new();
        for (position, input) in call.inputs().enumerate() {
            if raced.contains(&position)
                || evidence.lacks_input(&call.start.id, position)
                || self.has_secret(input.path())
            {
                continue;
            }
            let criterion = match input {
                InputFile::Old { path, .. } => self.old(path, &call.start.cwd),
                InputFile::Written(file) => self.written(file, call)?,
                InputFile::Made(folder) => self.made(folder, call),
                // Even a check that takes anything makes a replay wait for the writer, as the real tool did.
                InputFile::Pipe { path, blob } => Some(FileCriterion::new(
                    path.clone(),
                    match blob {
                        Some(blob) => self.content_check(blob, ContentSource::Named)?,
                        None => FileCheck::Content(ANY.into()),
                    },
                )),
            };
            criteria.extend(criterion);
        }
        Ok(criteria)
    }

    fn has_secret(&self, text: &Bytes) -> bool {
        !self.checks.redactor.find(text).is_empty()
    }

    /// A session looks at the path before any call, so it can depend on none of them.
    fn old(&mut self, path: &Bytes, cwd: &Bytes) -> Option<FileCriterion> {
        // `mkdir -p` leaves no trace on a folder that an earlier run made.
        let ever = Duration::ZERO..Duration::MAX;
        if self
            .run
            .activity
            .as_ref()
            .is_some_and(|script| script.changed(&path.path(), &ever))
        {
            return None;
        }
        let places = &self.run.places;
        let path = match path.path().strip_prefix(cwd.path()) {
            Ok(inner) if places.workdir.contains(cwd) => Bytes(escaped(&Bytes::from_os(inner))),
            _ => self.checks.generaliser.under_place(path)?,
        };
        let check = FileCheck::Unchanged;
        Some(FileCriterion::new(path, check))
    }

    fn made(&mut self, folder: &MadeFolder, call: &RecordedCall) -> Option<FileCriterion> {
        let is_replayed = |entry: &FolderEntry| {
            let path = Bytes::from_os(folder.path.path().join(entry.name.path()));
            self.writer(&path, entry.changed_at, None, call) != Writer::Unknown
        };
        let is_steady = self.is_compared || folder.entries.iter().all(is_replayed);
        if !is_steady || folder.names().any(|name| self.has_secret(name)) {
            return None;
        }
        let generaliser = &mut self.checks.generaliser;
        let path = generaliser.known_path(&folder.path)?;
        let patterns = folder.names().map(|name| generaliser.pattern(name, &[]));
        let check = FileCheck::Names(patterns.collect());
        Some(FileCriterion::new(path, check))
    }

    fn written(
        &mut self,
        file: &WrittenFile,
        call: &RecordedCall,
    ) -> Result<Option<FileCriterion>, AdapterError> {
        let writer = self.writer(&file.path, file.changed_at, file.identity, call);
        if writer == Writer::Unknown && !self.is_compared {
            return Ok(None);
        }
        let Some(path) = self.checks.generaliser.known_path(&file.path) else {
            return Ok(None);
        };
        let role = match writer {
            _ if !file.is_in_folder => ContentSource::Named,
            Writer::Replayed => ContentSource::EntryFromTool,
            _ => ContentSource::Entry,
        };
        let check = match &file.blob {
            Some(blob) => self.content_check(blob, role)?,
            None => FileCheck::Nonempty,
        };
        Ok(Some(FileCriterion::new(path, check)))
    }

    fn writer(
        &self,
        path: &Bytes,
        changed_at: Duration,
        identity: Option<FileIdentity>,
        reader: &RecordedCall,
    ) -> Writer {
        let whole = reader.start.whole_path(path);
        let mut writer = Writer::Script;
        for RecordedCall { start, end } in self.calls {
            let Some(end) = end else { continue };
            if start.id == reader.start.id
                || !(start.file_time..end.file_time).contains(&changed_at)
            {
                continue;
            }
            let is_captured = end
                .files
                .iter()
                .any(|file| start.whole_path(&file.path) == whole);
            if is_captured || (identity.is_some() && end.output_file == identity) {
                // While the writer was still at work, what the reader found was chance.
                return if end.at <= reader.start.at {
                    Writer::Replayed
                } else {
                    Writer::Unknown
                };
            }
            let script = self.run.activity.as_ref();
            if end.at <= reader.start.at && !script.is_some_and(|it| it.written.contains(&whole)) {
                writer = Writer::Unknown;
            }
        }
        writer
    }

    fn content_check(
        &mut self,
        blob: &Bytes,
        role: ContentSource,
    ) -> Result<FileCheck, AdapterError> {
        let mut content = Vec::new();
        self.store.blob(blob)?.read_to_end(&mut content)?;
        self.checks.check(&content, role)
    }
}
