//! Builders that let a test read like a transcript of a run.

use std::rc::Rc;
use std::time::Duration;

use super::fakes::{Blob, KeptFrame, MemoryRecordingStore, MemorySink};
use crate::domain::recording::compose::{ComposeRules, Composition, compose};
use crate::domain::recording::error::ComposeError;
use crate::domain::recording::observed::call::{
    CallEnd, CallStart, Channel, InputFile, RecordedCall, RunFacts, WrittenFile,
};
use crate::domain::recording::{Capture, EffectNotes, Findings};
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Content, Event, Events, FileEffect, FileSource, Meta, Script, Step};
use crate::domain::system::{Exit, Places};
use crate::domain::text::{Bytes, command_line};

/// Every run begins at 2001-09-09T01:46:40Z, and lasts an hour.
const BEGAN: Duration = Duration::from_secs(1_000_000_000);
const PROJECT: &str = "/srv/project";

/// One call. Unless it is told otherwise, it starts after the one before and succeeds at once.
pub struct Invocation {
    start: CallStart,
    starts_at: Option<Duration>,
    elapsed: Duration,
    frames: Vec<KeptFrame>,
    /// `None` for a call that was killed outright.
    exit: Option<Exit>,
    unread: usize,
    files: Vec<FileEffect>,
    blobs: Vec<(Bytes, Blob)>,
}

/// A call whose arguments are the words of `line`.
pub fn invoke(line: &str) -> Invocation {
    Invocation {
        start: CallStart {
            argv: line.split(' ').map(Bytes::from).collect(),
            cwd: PROJECT.into(),
            ..CallStart::default()
        },
        starts_at: None,
        elapsed: Duration::ZERO,
        frames: Vec::new(),
        exit: Some(Exit::Code(0)),
        unread: 0,
        files: Vec::new(),
        blobs: Vec::new(),
    }
}

impl Invocation {
    pub fn frame(mut self, channel: Channel, data: impl Into<Rc<[u8]>>) -> Self {
        self.frames.push(KeptFrame {
            channel,
            at: self.elapsed,
            data: data.into(),
        });
        self
    }

    pub fn stdin(self, data: impl AsRef<[u8]>) -> Self {
        self.frame(Channel::Stdin, data.as_ref())
    }

    pub fn stdin_ends(self) -> Self {
        self.frame(Channel::StdinEnd, [])
    }

    pub fn leaves_unread(mut self, length: usize) -> Self {
        self.unread = length;
        self
    }

    pub fn stdout(self, data: impl AsRef<[u8]>) -> Self {
        self.frame(Channel::Stdout, data.as_ref())
    }

    pub fn stderr(self, data: impl AsRef<[u8]>) -> Self {
        self.frame(Channel::Stderr, data.as_ref())
    }

    pub fn waits_ms(mut self, millis: u64) -> Self {
        self.elapsed += Duration::from_millis(millis);
        self
    }

    /// Counts from the beginning of the run.
    pub fn starts_at_ms(mut self, millis: u64) -> Self {
        self.starts_at = Some(BEGAN + Duration::from_millis(millis));
        self
    }

    pub fn exits(mut self, code: i32) -> Self {
        self.exit = Some(Exit::Code(code));
        self
    }

    pub fn gets_terminated(mut self) -> Self {
        self.exit = Some(Exit::Signal(15));
        self.frame(Channel::Signal, [])
    }

    pub fn gets_killed(mut self) -> Self {
        self.exit = None;
        self
    }

    /// Changes what the recorder saw when the call started.
    pub fn with(mut self, change: impl FnOnce(&mut CallStart)) -> Self {
        change(&mut self.start);
        self
    }

    pub fn makes(mut self, path: &str, source: FileSource, mode: Option<u32>) -> Self {
        let path = path.into();
        self.files.push(FileEffect { path, source, mode });
        self
    }

    pub fn writes(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.writes_blob(path, Blob::Kept(content.as_ref().into()))
    }

    pub fn writes_blob(mut self, path: &str, blob: Blob) -> Self {
        self.blobs.push((path.into(), blob));
        self.makes(path, FileSource::From(path.into()), None)
    }

    /// The file was written this many milliseconds into the run.
    pub fn given(mut self, path: &str, content: impl AsRef<[u8]>, written_ms: u64) -> Self {
        let blob = Bytes::from(format!("given {path}"));
        self.start.inputs.push(InputFile::Written(WrittenFile {
            path: path.into(),
            blob: Some(blob.clone()),
            changed_at: BEGAN + Duration::from_millis(written_ms),
            identity: None,
            is_in_folder: false,
        }));
        self.blobs.push((blob, Blob::Kept(content.as_ref().into())));
        self
    }

    /// Records a run of this call alone.
    pub fn record(self) -> Recorded {
        Run::of([self]).record()
    }
}

/// A run with the defaults of `record`. A test changes the fields that it is about.
pub struct Run {
    calls: Vec<RecordedCall>,
    store: MemoryRecordingStore,
    pub facts: RunFacts,
    pub rules: ComposeRules,
}

impl Run {
    pub fn of(invocations: impl IntoIterator<Item = Invocation>) -> Self {
        let mut run = Self {
            calls: Vec::new(),
            store: MemoryRecordingStore::default(),
            facts: RunFacts {
                places: Places {
                    workdir: vec![PROJECT.into()],
                    home: vec!["/home/ada".into()],
                    tmpdir: vec!["/tmp".into()],
                    ..Places::default()
                },
                began: BEGAN,
                ended: BEGAN + Duration::from_secs(3600),
                ..RunFacts::default()
            },
            rules: ComposeRules {
                meta: Meta::default(),
                redactor: Redactor::for_credentials(),
                vary: Some(Vec::new()),
                timing: false,
                ignore_json: Vec::new(),
                stubs: Vec::new(),
                omit: Vec::new(),
                is_trial: false,
                invocation: None,
                known: None,
            },
        };
        let mut now = BEGAN;
        for mut invocation in invocations {
            invocation.start.id = run.calls.len().to_string();
            invocation.start.at = invocation.starts_at.unwrap_or(now);
            invocation.start.file_time = invocation.start.at;
            now = invocation.start.at + invocation.elapsed + Duration::from_millis(1);
            run.add(invocation);
        }
        run
    }

    fn add(&mut self, invocation: Invocation) {
        let start = invocation.start;
        let end = invocation.exit.map(|exit| CallEnd {
            id: start.id.clone(),
            at: start.at + invocation.elapsed,
            exit,
            signalled: matches!(exit, Exit::Signal(_)),
            unread: invocation.unread,
            notes: EffectNotes {
                captures: invocation.files.iter().map(capture_of).collect(),
                ..EffectNotes::default()
            },
            files: invocation.files,
            pipes: Vec::new(),
            output_file: None,
            file_time: start.at + invocation.elapsed,
        });
        self.store
            .frames
            .insert(start.id.clone(), invocation.frames);
        self.store.blobs.extend(invocation.blobs);
        self.calls.push(RecordedCall { start, end });
    }

    pub fn try_record(self) -> Result<Recorded, ComposeError> {
        let mut sink = MemorySink::default();
        let composition = compose(
            &self.calls,
            &self.store,
            &self.facts,
            self.rules,
            &Findings::default(),
            &mut sink,
        )?;
        Ok(Recorded { composition, sink })
    }

    pub fn record(self) -> Recorded {
        self.try_record().unwrap()
    }
}

fn capture_of(file: &FileEffect) -> Capture {
    Capture {
        real: file.path.clone(),
        sought: Default::default(),
        changed_at: None,
    }
}

pub struct Recorded {
    pub composition: Composition,
    sink: MemorySink,
}

impl Recorded {
    pub fn steps(&self) -> &[Step] {
        &self.composition.scenario.steps
    }

    pub fn only_step(&self) -> &Step {
        assert_eq!(self.steps().len(), 1);
        &self.steps()[0]
    }

    /// The `argv` of each step, joined by spaces.
    pub fn command_lines(&self) -> Vec<String> {
        let steps = self.steps().iter();
        steps
            .map(|step| command_line(&step.expectation.argv))
            .collect()
    }

    pub fn script(&self) -> &Script {
        self.only_step().response.script.as_ref().unwrap()
    }

    /// The inline events of the only step, as diagnostics show them.
    pub fn events(&self) -> Vec<String> {
        match &self.script().events {
            Events::Inline(events) => events.iter().map(Event::to_string).collect(),
            Events::File(path) => panic!("the events went to {path}"),
        }
    }

    pub fn redacted(&self) -> Vec<&str> {
        self.composition
            .redacted
            .iter()
            .map(String::as_str)
            .collect()
    }

    pub fn fixture(&self, path: &str) -> &[u8] {
        &self.sink.fixtures[&Bytes::from(path)]
    }
}

pub fn inline_content(text: &str) -> Option<Content> {
    Some(Content::Inline(text.into()))
}

pub fn file_content(path: &str) -> Option<Content> {
    Some(Content::File(path.into()))
}
