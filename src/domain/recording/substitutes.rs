//! What a recording stores in the place of an omitted answer, and of a tool that the script downloads.

use std::collections::HashSet;
use std::io::{Cursor, Read};
use std::time::Duration;

use super::observed::call::{Channel, Frame, Frames, RecordedCall, RecordingStore, RunFacts};
use super::stubs::StubPrefix;
use crate::domain::scenario::FileSource;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

const OMITTED: &str = "cli-replay omitted this output\n";

/// Without the seal, a replay would otherwise run the real tool.
const DOWNLOADED_TOOL: &str = r#"#!/bin/sh
# This stands for a tool that the script downloads, and starts its intercept.
IFS=:
for folder in $PATH; do
  case $folder in */session-*/bin | */recording-*/bin) exec "$folder/${0##*/}" "$@" ;; esac
done
exit 127
"#;

pub struct Substitutes<'a> {
    store: &'a dyn RecordingStore,
    omitted_calls: HashSet<String>,
    downloads: HashSet<Bytes>,
}

/// The blobs of the files that a tool wrote, and that the script then started as tools.
fn downloads(calls: &[RecordedCall], run: &RunFacts) -> HashSet<Bytes> {
    let mut blobs = HashSet::new();
    let Some(activity) = &run.activity else {
        return blobs;
    };
    for file in calls
        .iter()
        .flat_map(|call| &call.end)
        .flat_map(|end| &end.files)
    {
        let name = file
            .path
            .path()
            .file_name()
            .unwrap_or_default()
            .display()
            .to_string();
        if let FileSource::From(blob) = &file.source
            && activity.adopted.contains(&name)
        {
            blobs.insert(blob.clone());
        }
    }
    blobs
}

pub fn has_downloads(calls: &[RecordedCall], run: &RunFacts) -> bool {
    !downloads(calls, run).is_empty()
}

impl<'a> Substitutes<'a> {
    pub fn new(
        store: &'a dyn RecordingStore,
        calls: &[RecordedCall],
        omit: &[StubPrefix],
        run: &RunFacts,
        keeps_downloads: bool,
    ) -> Self {
        let omitted = calls
            .iter()
            .filter(|call| omit.iter().any(|prefix| prefix.takes(call)));
        let mut downloads = downloads(calls, run);
        downloads.retain(|_| !keeps_downloads);
        Self {
            store,
            omitted_calls: omitted.map(|call| call.start.id.clone()).collect(),
            downloads,
        }
    }

    pub fn omits_any(&self) -> bool {
        !self.omitted_calls.is_empty()
    }

    pub fn has_any(&self) -> bool {
        self.omits_any() || !self.downloads.is_empty()
    }
}

impl RecordingStore for Substitutes<'_> {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let frames = self.store.frames(call)?;
        if !self.omitted_calls.contains(call) {
            return Ok(frames);
        }
        let others =
            frames.filter(|frame| !frame.as_ref().is_ok_and(|it| it.channel == Channel::Stdout));
        let stand_in = Frame {
            channel: Channel::Stdout,
            at: Duration::ZERO,
            data: OMITTED.into(),
        };
        Ok(Box::new(others.chain([Ok(stand_in)])))
    }

    fn stream(&self, call: &str, channel: Channel) -> Result<Box<dyn Read>, AdapterError> {
        if channel == Channel::Stdout && self.omitted_calls.contains(call) {
            return Ok(Box::new(Cursor::new(OMITTED)));
        }
        self.store.stream(call, channel)
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        if self.downloads.contains(name) {
            return Ok(Box::new(Cursor::new(DOWNLOADED_TOOL)));
        }
        self.store.blob(name)
    }
}
