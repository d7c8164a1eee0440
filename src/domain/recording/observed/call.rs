//! What a recorder saw of one call.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::activity::ScriptActivity;
use super::effects::EffectNotes;
use crate::domain::files::{FileIdentity, MadeFolder};
use crate::domain::scenario::{DateAnswer, FileEffect};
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
pub struct CallSettings {
    pub watch: Watch,
    pub places: Places,
    /// The variables as the run began.
    pub environment: Variables,
    /// `date` is no step, and its answers go to the scenario's clock.
    pub keeps_clock: bool,
    /// In a check these are no steps, and print the second name of each alias for the first.
    pub aliased_programs: Vec<String>,
    pub aliases: Vec<(Bytes, Bytes)>,
    /// What the recorder's own stdout and stderr are. Whoever begins the recording fills it in.
    pub own_outputs: [Option<FileIdentity>; 2],
    /// The file that the recording will be written to. Whoever begins the recording fills it in.
    pub scenario: Bytes,
    /// The number of the process that makes the recording.
    pub recorder: u32,
    /// When the run began, by the clock that stamps files.
    pub file_time: Duration,
    /// In an update, each tool has a stand-in, which follows this plan.
    pub update_plan: Option<serde_json::Value>,
    /// A tool that is called at a terminal gets one of its own.
    pub pty: bool,
}

/// The facts about a run that tell a varying value from a constant. Times count from the Unix epoch.
#[derive(Clone, Default)]
pub struct RunFacts {
    pub places: Places,
    /// The variables as the run began.
    pub environment: Variables,
    pub temporary: TemporaryFacts,
    /// A check has these named folders in its own home. It leaves the others where they are.
    pub moved: BTreeSet<String>,
    /// There is one if the run was sealed.
    pub activity: Option<ScriptActivity>,
    /// The text of the scripts that the command line names, and of the files that they read variables
    /// from. It is searched only for secrets, which an unexported variable shows nowhere else.
    pub script_texts: Vec<u8>,
    /// The text of the scripts alone. Whoever has the scenario has this too.
    pub own_scripts: Vec<u8>,
    /// The arguments, which may be a script too. An outer shell may have put values into them.
    pub command_line: Vec<u8>,
    /// A test runner starts the commands, so there is neither a script nor a command line.
    pub is_for_runner: bool,
    /// The ids of the secrets that a workflow's step is given.
    pub step_secrets: BTreeSet<String>,
    pub began: Duration,
    pub ended: Duration,
    /// When the test was over and its teardown began, if the runner told.
    pub teardown: Option<Duration>,
    /// Seconds east of UTC.
    pub utc_offset: i64,
    /// The abbreviation of the time zone.
    pub zone: String,
    /// What `date` answered. Each `after` counts from the Unix epoch.
    pub dates: Vec<DateAnswer>,
    /// The umask lets others read a new file, so a private one is the script's doing.
    pub makes_readable_files: bool,
    /// The number of the process that makes the recording.
    pub recorder: u32,
    /// When the run began, by the clock that stamps files.
    pub file_time: Duration,
}

/// What the calls of a run have shown of the temporary folders.
#[derive(Clone, Default)]
pub struct TemporaryFacts {
    /// The names directly in them before the run.
    pub old_names: BTreeSet<Bytes>,
    /// The entries that a call saw.
    pub ages: BTreeMap<PathBuf, Age>,
    /// A recorded tool wrote these, so a replay gives what is under them the same names.
    pub replayed: BTreeSet<PathBuf>,
    /// The made-up names that also occur without their folder.
    pub lone_names: Option<Regex>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Age {
    Old,
    /// It was made during the run.
    New,
    /// It is new, and closed to other users, as what `mktemp` and its like make is.
    NewAndPrivate,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct CallStart {
    pub id: String,
    pub at: Duration,
    pub argv: Vec<Bytes>,
    pub cwd: Bytes,
    pub stdin_pipe: Option<u64>,
    pub output_pipes: Vec<u64>,
    /// The pipe or the file that its stdout is.
    pub output: Option<FileIdentity>,
    /// The process that made the call.
    pub parent: u32,
    /// It is a `sleep`, and may be giving an unrecorded job its time.
    pub has_job_beside: bool,
    /// The script sent stdout and stderr to one place, so their order matters.
    pub merged: bool,
    pub terminal: Option<CallTerminal>,
    pub secret_variables: Vec<(String, Bytes)>,
    /// The variables that differ from when the run began. `None` is one that was unset.
    pub changed_variables: BTreeMap<String, Option<Bytes>>,
    /// Values in the environment that mention a temporary folder.
    pub temporary_mentions: Vec<Bytes>,
    /// The temporary entries that it mentions.
    pub temporary_entries: Vec<(Bytes, Age)>,
    pub inputs: Vec<InputFile>,
    /// When the tool began, by the clock that stamps files.
    pub file_time: Duration,
}

impl CallStart {
    pub fn whole_path(&self, path: &Bytes) -> PathBuf {
        PathBuf::from_iter(self.cwd.path().join(path.path()).components())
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

/// Something that an argument gives a call to read. A `blob` is in the store, if the content was kept.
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
    pub fn path(&self) -> &Bytes {
        match self {
            Self::Old { path, .. } | Self::Pipe { path, .. } => path,
            Self::Written(file) => &file.path,
            Self::Made(folder) => &folder.path,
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
    /// A `From` here names a blob in the store.
    pub files: Vec<FileEffect>,
    pub notes: EffectNotes,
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
    pub fn is_to(&self, command: &str) -> bool {
        *self.start.argv[0] == *command.as_bytes()
    }

    /// Whether the script ended it, or ended before it.
    pub fn was_killed(&self) -> bool {
        self.end.as_ref().is_none_or(|end| end.signalled)
    }

    pub fn inputs(&self) -> impl Iterator<Item = &InputFile> {
        let pipes = self.end.iter().flat_map(|end| &end.pipes);
        self.start.inputs.iter().chain(pipes)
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
    TerminalEvent,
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
pub trait RecordingStore {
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
