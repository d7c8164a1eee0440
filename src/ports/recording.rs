//! Watching real calls, and storing the scenario that comes of them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::processes::RunError;
use crate::domain::files::FileIdentity;
use crate::domain::recording::{
    CallEnd, CallStart, Company, FixtureSink, Generation, RecordedCall, RecordingSettings,
    RunFacts, Spool, TurnEnd,
};
use crate::domain::scenario::Scenario;
use crate::domain::system::{AdapterError, Exit, Places};

/// Where recordings are made.
pub trait Recordings {
    /// Notes, before a run, what will later tell its varying values from its constants.
    /// `argv` is empty if another program runs the commands.
    fn survey(&self, argv: &[OsString], places: Places) -> RunFacts;
    /// Returns once the clock shows a later second than `time`, which counts from the Unix epoch.
    fn await_next_second(&self, time: Duration);
    /// Fails before anything has run if the scenario could not be written afterwards.
    fn begin(&self, settings: RecordingSettings) -> Result<Box<dyn Recording>, AdapterError>;
}

/// A recording under way. Dropping it removes all that was not published.
pub trait Recording: Send + Sync {
    /// The folder whose intercepts add their calls to this recording.
    fn intercepts(&self) -> PathBuf;
    /// Makes the guard of these commands. See `SessionEnvironment::guard`.
    fn make_guard(&self, commands: &[String]) -> Option<PathBuf>;
    /// The tools that were only watched for, and ran.
    fn unrecorded(&self) -> Vec<String>;
    /// A recorder for a call that this process makes itself.
    fn recorder(&self) -> &dyn CallRecorder;
    /// The calls in the order in which they began. Fails if one could not be logged.
    fn calls(&self) -> Result<Vec<RecordedCall>, AdapterError>;
    fn spool(&self) -> &dyn Spool;
    fn draft(&self) -> Box<dyn Draft>;
    /// A draft of another file than the one that is being recorded.
    fn draft_of(&self, file: &Path) -> Box<dyn Draft>;
}

/// Stands between a caller and a real tool, and logs what passes.
pub trait CallRecorder {
    fn settings(&self) -> &RecordingSettings;
    /// The folder that holds the log.
    fn state_folder(&self) -> &Path;
    /// The time since the Unix epoch.
    fn now(&self) -> Duration;
    /// Describes a call that begins now: its id, its folder, and where its streams lead.
    fn observe(&self) -> Result<CallStart, AdapterError>;
    /// The processes around a call that is about to end.
    fn family(&self) -> Vec<Generation>;
    /// What else of the run is at work now, if the system tells.
    fn company(&self) -> Option<Company>;
    /// The files that other processes of the run have open for writing, with their links resolved.
    fn files_open_elsewhere(&self) -> BTreeSet<PathBuf>;
    /// A time on the clock that stamps files, which parts the changes so far from those to come.
    fn file_time(&self) -> Duration;
    /// The file that stdout is redirected to.
    fn output_file(&self) -> Option<FileIdentity>;
    /// Whether stdout or stderr is redirected to this file.
    fn is_output(&self, file: FileIdentity) -> bool;
    fn log_start(&self, start: &CallStart) -> Result<(), AdapterError>;
    /// Runs the tool to its end, and logs its streams. If it converses, each change of direction
    /// waits for `on_turn`.
    fn run_tool(
        &self,
        start: &CallStart,
        argv: &[OsString],
        on_turn: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun, RunError>;
    /// Notes that a tool ran, and runs it as if there were no intercept.
    fn run_unrecorded(&self, argv: &[OsString]) -> Result<Exit, RunError>;
    /// Copies the first `length` bytes of a file into the log, under a name for [`Spool::blob`].
    fn keep_file(&self, name: &str, path: &Path, length: u64) -> Result<(), AdapterError>;
    /// Stores a text in the log, under a name for [`Spool::blob`].
    fn keep_note(&self, name: &str, text: &[u8]) -> Result<(), AdapterError>;
    /// If the descriptor is a pipe that the tool will read, copies up to `most` bytes of what passes
    /// into the log, under a name for [`Spool::blob`].
    fn tap_pipe(
        &self,
        descriptor: i32,
        name: &str,
        most: u64,
    ) -> Result<Option<Box<dyn PipeTap>>, AdapterError>;
    fn log_end(&self, end: CallEnd) -> Result<(), AdapterError>;
    /// Marks the recording as incomplete, by a means that works when its log cannot be written.
    fn note_fault(&self, reason: &str);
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
}
