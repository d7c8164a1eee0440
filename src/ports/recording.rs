//! Watching real calls, and storing the scenario that comes of them.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::processes::RunError;
use super::sessions::SessionName;
use crate::domain::files::FileIdentity;
use crate::domain::recording::{
    CallEnd, CallSettings, CallStart, FixtureSink, OpenFiles, RecordedCall, RecordingStore,
    RunFacts, TurnEnd,
};
use crate::domain::scenario::{DateAnswer, Scenario};
use crate::domain::system::{AdapterError, Exit, Places};

/// Where recordings are made.
pub trait Recordings {
    /// Notes, before a run, what will later tell its varying values from its constants.
    /// `argv` is empty if another program runs the commands.
    fn survey(&self, argv: &[OsString], places: Places) -> RunFacts;
    /// The time since the Unix epoch.
    fn now(&self) -> Duration;
    /// Returns once the clock shows a later second than `time`.
    fn await_next_second(&self, time: Duration);
    /// Fails before anything has run if the scenario could not be written afterwards.
    fn begin(
        &self,
        name: SessionName,
        settings: CallSettings,
    ) -> Result<Box<dyn Recording>, AdapterError>;
}

/// A recording under way. Dropping it removes all that was not published.
pub trait Recording: Send + Sync {
    /// The folder whose intercepts add their calls to this recording.
    fn intercepts(&self) -> PathBuf;
    /// Makes the guard of these commands. See `SessionEnvironment::guard`.
    fn make_guard(&self, commands: &[String]) -> Option<PathBuf>;
    /// The ports for a call that this process makes itself.
    fn direct(&self) -> RecorderPorts<'_>;
    /// The calls in the order in which they began. Fails if one could not be logged.
    fn calls(&self) -> Result<Vec<RecordedCall>, AdapterError>;
    fn dates(&self) -> Result<Vec<DateAnswer>, AdapterError>;
    fn store(&self) -> &dyn RecordingStore;
    fn draft(&self) -> Box<dyn Draft>;
    /// A draft of another file than the one that is being recorded.
    fn draft_of(&self, file: &Path) -> Box<dyn Draft>;
}

/// What records one call.
#[derive(Clone, Copy)]
pub struct RecorderPorts<'a> {
    pub recorder: &'a dyn CallRecorder,
    pub log: &'a dyn CallLog,
    pub observer: &'a dyn CallObserver,
}

/// Stands between a caller and a real tool.
pub trait CallRecorder {
    /// Runs the tool to its end, and logs its streams. If it converses, each change of direction
    /// waits for `on_turn`.
    fn run_tool(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun, RunError>;
}

/// The private log that the calls of a recording add to.
pub trait CallLog {
    fn settings(&self) -> &CallSettings;
    /// The folder that holds the log.
    fn state_folder(&self) -> &Path;
    /// Whether another recording is under way there, whose run may share our working folder.
    fn has_other_recording(&self) -> bool;
    fn log_start(&self, start: &CallStart) -> Result<(), AdapterError>;
    fn log_end(&self, end: CallEnd) -> Result<(), AdapterError>;
    /// Copies the first `length` bytes of a file into the log, under a name for [`RecordingStore::blob`].
    fn keep_file(&self, name: &str, path: &Path, length: u64) -> Result<(), AdapterError>;
    /// Stores a text in the log, under a name for [`RecordingStore::blob`].
    fn keep_note(&self, name: &str, text: &[u8]) -> Result<(), AdapterError>;
    /// If the descriptor is a pipe that the tool will read, copies up to `most` bytes of what passes
    /// into the log, under a name for [`RecordingStore::blob`].
    fn tap_pipe(
        &self,
        descriptor: i32,
        name: &str,
        most: u64,
    ) -> Result<Option<Box<dyn PipeTap>>, AdapterError>;
    /// Marks the recording as incomplete, by a means that works when its log cannot be written.
    fn note_error(&self, reason: &str);
}

/// What the system shows of the call that this process stands for. `recorder` is the number of the
/// process that makes the recording.
pub trait CallObserver {
    /// The time since the Unix epoch.
    fn now(&self) -> Duration;
    /// A time on the clock that stamps files, which parts the changes so far from those to come.
    fn file_time(&self) -> Duration;
    /// Describes a call that begins now: its id, its folder, and where its streams lead.
    fn observe(&self, recorder: u32) -> Result<CallStart, AdapterError>;
    /// What stdout and stderr lead to.
    fn outputs(&self) -> [Option<FileIdentity>; 2];
    fn open_files(&self, recorder: u32) -> OpenFiles;
    /// Whether the script has a job that is not at a recorded call.
    fn has_unrecorded_job(&self, recorder: u32) -> bool;
}

pub trait PipeTap {
    /// How many bytes passed, if the writer has finished.
    fn length_at_end(&self) -> Option<u64>;
}

#[derive(Clone, Copy)]
pub struct ToolRun {
    pub exit: Exit,
    /// The caller asked the tool to stop.
    pub signalled: bool,
    /// This many bytes of input were offered to the tool, but it left them.
    pub unread: usize,
}

/// A scenario file in the making. Dropping it leaves what was there before.
pub trait Draft: FixtureSink {
    /// Checks that the stored form reads back the same, then puts it in place.
    fn publish(
        &mut self,
        scenario: &Scenario,
        destination: Destination,
    ) -> Result<Published, AdapterError>;
}

/// What becomes of a file that is already there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Destination {
    Replace,
    /// It stays, and the new one becomes `NAME.SUFFIX-N.yaml`.
    Beside(&'static str),
}

impl Destination {
    pub const INTERRUPTED: Self = Self::Beside("interrupted");
}

pub struct Published {
    pub path: PathBuf,
    /// A signal came in time to turn `Replace` into [`Destination::INTERRUPTED`].
    pub was_interrupted: bool,
    /// Each of its fixtures, with its length.
    pub fixtures: Vec<(PathBuf, u64)>,
}
