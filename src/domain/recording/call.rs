//! What a recorder saw of one call.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::effects::EffectNotes;
use super::family::{Generation, ProcessId};
use super::lessons::Lesson;
use super::project_words::ProjectWords;
use crate::domain::files::{FileIdentity, MadeFolder};
use crate::domain::scenario::FileEffect;
use crate::domain::system::{AdapterError, Exit, Places};
use crate::domain::text::{Bytes, Glob};

pub type Variables = BTreeMap<String, Bytes>;

/// What a recorder looks out for besides the streams.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Watch {
    pub named_files: bool,
    pub input_files: bool,
    pub file_globs: Vec<Glob>,
    pub redact_env: Vec<Glob>,
    /// The results database, which is not watched.
    pub results: Option<Bytes>,
}

/// What every call of a recording needs to know.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RecordingSettings {
    pub watch: Watch,
    pub places: Places,
    /// The variables as the run began.
    pub environment: Variables,
    /// These tools are not recorded. It is only noted that they ran.
    pub unrecorded: BTreeSet<String>,
    /// The file that the recording will be written to. Whoever begins the recording fills it in.
    pub scenario: Bytes,
    /// The number of the process that makes the recording.
    pub recorder: u32,
    /// When the run began, by the clock that stamps files.
    pub file_time: Duration,
    /// In an update, each tool has a stand-in, which follows this guide.
    pub guide: Option<serde_json::Value>,
    /// A tool that is called at a terminal gets one of its own.
    pub pty: bool,
}

/// The facts about a run that tell a varying value from a constant. Times count from the Unix epoch.
#[derive(Default)]
pub struct RunFacts {
    pub places: Places,
    /// The variables as the run began.
    pub environment: Variables,
    pub temporary: TemporaryFacts,
    pub project: ProjectWords,
    pub lessons: Vec<Lesson>,
    /// The text of the scripts that the command line names.
    pub sources: Vec<u8>,
    /// The text of the files that those scripts read variables from.
    pub sourced: Vec<u8>,
    /// The arguments, which may be a script too. An outer shell may have put values into them.
    pub command_line: Vec<u8>,
    /// A test runner starts the commands, so there is neither a script nor a command line.
    pub is_hosted: bool,
    pub began: Duration,
    pub ended: Duration,
    /// When the test was over and its teardown began, if the runner told.
    pub teardown: Option<Duration>,
    /// Seconds east of UTC.
    pub utc_offset: i64,
    /// The number of the process that makes the recording.
    pub recorder: u32,
    /// When the run began, by the clock that stamps files.
    pub file_time: Duration,
}

/// What the calls of a run have shown of the temporary folders.
#[derive(Default)]
pub struct TemporaryFacts {
    /// The names directly in them before the run.
    pub old_names: BTreeSet<Bytes>,
    /// For each entry that a call saw, whether it was made during the run.
    pub is_new: BTreeMap<PathBuf, bool>,
    /// A recorded tool wrote these, so a replay gives what is under them the same names.
    pub replayed: BTreeSet<PathBuf>,
    /// The made-up names that also occur without their folder.
    pub lone_names: Option<Regex>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallStart {
    pub id: String,
    pub at: Duration,
    pub argv: Vec<Bytes>,
    pub cwd: Bytes,
    pub stdin_pipe: Option<u64>,
    pub output_pipes: Vec<u64>,
    /// Its own process, and then its ancestors within the run.
    pub lineage: Vec<ProcessId>,
    /// Stdout and stderr went to one place, so their order matters.
    pub merged: bool,
    pub terminal: Option<CallTerminal>,
    pub secret_variables: Vec<(String, Bytes)>,
    /// The variables that differ from when the run began. `None` is one that was unset.
    pub changed_variables: BTreeMap<String, Option<Bytes>>,
    /// Values in the environment that mention a temporary folder.
    pub temporary_mentions: Vec<Bytes>,
    /// The temporary entries that it mentions, each with whether the run made it.
    pub temporary_entries: Vec<(Bytes, bool)>,
    pub inputs: Vec<InputFile>,
    /// When the tool began, by the clock that stamps files.
    pub file_time: Duration,
}

impl CallStart {
    pub fn whole_path(&self, path: &Bytes) -> PathBuf {
        self.cwd.path().join(path.path())
    }
}

/// The terminal that a call was made at.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct CallTerminal {
    pub is_stdout: bool,
    pub is_stderr: bool,
    /// The recording itself runs at it, so the script did not make it.
    pub is_recorders: bool,
}

impl CallTerminal {
    /// A terminal cannot tell through which stream it was written to. A stream is the better guess,
    /// since it replays without a terminal too.
    pub fn output_channel(self) -> Channel {
        if self.is_stdout {
            Channel::Stdout
        } else if self.is_stderr {
            Channel::Stderr
        } else {
            Channel::Screen
        }
    }
}

/// Something that an argument gives a call to read. A `blob` is in the spool, if the content was kept.
#[derive(Clone, Serialize, Deserialize)]
pub enum InputFile {
    /// It has not changed since the run began. Its path is absolute.
    Old {
        path: Bytes,
        is_folder: bool,
    },
    Written(WrittenFile),
    Made(MadeFolder),
    Pipe {
        path: Bytes,
        blob: Option<Bytes>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct WrittenFile {
    pub path: Bytes,
    pub blob: Option<Bytes>,
    pub changed_at: Duration,
    pub identity: Option<FileIdentity>,
    /// The argument names a folder that holds it.
    pub is_in_folder: bool,
}

impl InputFile {
    /// Its path on disk, and whether that is a folder.
    pub fn place(&self) -> Option<(&Bytes, bool)> {
        match self {
            Self::Old { path, is_folder } => Some((path, *is_folder)),
            Self::Written(file) => Some((&file.path, false)),
            Self::Made(folder) => Some((&folder.path, true)),
            Self::Pipe { .. } => None,
        }
    }

    pub fn blob(&self) -> Option<&Bytes> {
        match self {
            Self::Old { .. } | Self::Made(_) => None,
            Self::Written(WrittenFile { blob, .. }) | Self::Pipe { blob, .. } => blob.as_ref(),
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct CallEnd {
    pub id: String,
    pub at: Duration,
    pub exit: Exit,
    pub signalled: bool,
    /// How many bytes at the end of the stdin frames the tool was offered but left.
    pub unread: usize,
    /// A `From` here names a blob in the spool.
    pub files: Vec<FileEffect>,
    pub notes: EffectNotes,
    pub family: Vec<Generation>,
    /// The pipes among the arguments that reached their end.
    pub pipes: Vec<InputFile>,
    /// The file that stdout is redirected to.
    pub output_file: Option<FileIdentity>,
    /// When the tool ended, by the clock that stamps files.
    pub file_time: Duration,
}

#[derive(Clone)]
pub struct RecordedCall {
    pub start: CallStart,
    /// `None` when the call was killed outright.
    pub end: Option<CallEnd>,
}

impl RecordedCall {
    pub fn inputs(&self) -> impl Iterator<Item = &InputFile> {
        let pipes = self.end.iter().flat_map(|end| &end.pipes);
        self.start.inputs.iter().chain(pipes)
    }

    pub fn family(&self) -> &[Generation] {
        self.end.as_ref().map_or(&[], |end| &end.family)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Channel {
    Stdin,
    Stdout,
    Stderr,
    StdinEnd,
    Signal,
    /// Output to a terminal that is neither stdout nor stderr.
    Screen,
    /// What the tool was given of the keys that were typed at its terminal.
    Typed,
    /// The end of the last `Typed` frame, which the tool left.
    Unread,
    /// An event that a transcript has made of typed keys. No recorder writes it.
    Cue,
}

/// Input is framed when it is offered to the tool, so it always precedes the output that it causes.
pub struct Frame {
    pub channel: Channel,
    /// Since the start of the call.
    pub at: Duration,
    pub data: Vec<u8>,
}

pub type Frames = Box<dyn Iterator<Item = io::Result<Frame>>>;

/// The bulk data of a recording, which may be larger than memory.
pub trait Spool {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError>;
    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError>;

    /// The bytes of one channel.
    fn stream(&self, call: &str, channel: Channel) -> Result<Box<dyn Read>, AdapterError> {
        Ok(Box::new(ChannelReader {
            frames: self.frames(call)?,
            channel,
            current: Cursor::default(),
        }))
    }
}

struct ChannelReader {
    frames: Frames,
    channel: Channel,
    current: Cursor<Vec<u8>>,
}

impl Read for ChannelReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.current.position() == self.current.get_ref().len() as u64 {
            match self.frames.next().transpose()? {
                Some(frame) if frame.channel == self.channel => {
                    self.current = Cursor::new(frame.data)
                }
                Some(_) => {}
                None => break,
            }
        }
        self.current.read(buffer)
    }
}

/// Where content goes that is too large or too odd for the scenario file.
pub trait FixtureSink {
    /// Stores what `fill` writes, and returns the path by which the scenario refers to it.
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<Bytes, AdapterError>;

    /// Reads what was stored under this path.
    fn reopen(&self, path: &Bytes) -> Result<Box<dyn Read>, AdapterError>;
}
