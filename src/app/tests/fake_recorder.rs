//! A recorder whose tools are make-believe. Each prints its arguments, and takes one second.
//!
//! The argument `fail` makes it exit 5, `stopped` has it signalled, and `unloggable` fills the log.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::iter;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use crate::domain::files::FileIdentity;
use crate::domain::recording::{
    CallEnd, CallSettings, CallStart, Channel, FixtureSink, Frame, Frames, OpenFiles, RecordedCall,
    RecordingStore, RunFacts, TurnEnd,
};
use crate::domain::scenario::{DateAnswer, Scenario};
use crate::domain::system::{AdapterError, Exit, Places};
use crate::domain::text::{Bytes, command_line};
use crate::ports::{
    self, CallLog, CallObserver, CallRecorder, Destination, Draft, PipeTap, RecorderPorts,
    Recording, Recordings, RunError, SessionName, ToolRun,
};

/// Its clones share one recording.
#[derive(Clone, Default)]
pub struct FakeRecorder {
    settings: Arc<OnceLock<CallSettings>>,
    log: Arc<Mutex<FakeLog>>,
}

#[derive(Default)]
pub struct FakeLog {
    seconds: u64,
    starts: Vec<CallStart>,
    ends: Vec<CallEnd>,
    error: Option<String>,
    published: Option<Published>,
}

#[derive(Clone)]
pub struct Published {
    pub scenario: Scenario,
    pub replaced: bool,
}

impl FakeRecorder {
    fn log(&self) -> MutexGuard<'_, FakeLog> {
        self.log.lock().unwrap()
    }

    pub fn published(&self) -> Option<Published> {
        self.log().published.clone()
    }
}

fn has(start: &CallStart, word: &str) -> bool {
    start.argv.contains(&word.into())
}

impl Recordings for FakeRecorder {
    fn survey(&self, _: &[OsString], _: Places) -> RunFacts {
        let places = Places {
            workdir: vec!["/work".into()],
            ..Places::default()
        };
        RunFacts {
            places,
            ..RunFacts::default()
        }
    }

    fn now(&self) -> Duration {
        Duration::from_secs(self.log().seconds)
    }

    fn await_next_second(&self, _: Duration) {}

    fn begin(
        &self,
        _: SessionName,
        settings: CallSettings,
    ) -> Result<Box<dyn Recording>, AdapterError> {
        self.settings.get_or_init(|| settings);
        Ok(Box::new(self.clone()))
    }
}

impl Recording for FakeRecorder {
    fn intercepts(&self) -> PathBuf {
        "recording".into()
    }

    fn make_guard(&self, _: &[String]) -> Option<PathBuf> {
        None
    }

    fn direct(&self) -> RecorderPorts<'_> {
        RecorderPorts {
            recorder: self,
            log: self,
            observer: self,
        }
    }

    fn dates(&self) -> Result<Vec<DateAnswer>, AdapterError> {
        Ok(Vec::new())
    }

    fn calls(&self) -> Result<Vec<RecordedCall>, AdapterError> {
        let log = self.log();
        if let Some(error) = &log.error {
            return Err(AdapterError::new(error));
        }
        let pairs = log.starts.iter().cloned().zip(log.ends.iter().cloned());
        Ok(pairs
            .map(|(start, end)| RecordedCall {
                start,
                end: Some(end),
            })
            .collect())
    }

    fn store(&self) -> &dyn RecordingStore {
        self
    }

    fn draft_of(&self, _: &Path) -> Box<dyn Draft> {
        self.draft()
    }

    fn draft(&self) -> Box<dyn Draft> {
        Box::new(self.clone())
    }
}

impl CallRecorder for FakeRecorder {
    fn run_tool(
        &self,
        start: &CallStart,
        _: &[OsString],
        _: &mut dyn FnMut(TurnEnd),
    ) -> Result<ToolRun, RunError> {
        self.log().seconds += 1;
        Ok(ToolRun {
            exit: Exit::Code(if has(start, "fail") { 5 } else { 0 }),
            signalled: has(start, "stopped"),
            unread: 0,
        })
    }
}

impl CallObserver for FakeRecorder {
    fn now(&self) -> Duration {
        Recordings::now(self)
    }

    fn file_time(&self) -> Duration {
        Recordings::now(self)
    }

    fn observe(&self, _: u32) -> Result<CallStart, AdapterError> {
        // The log must be unlocked again before the clock is read.
        let id = self.log().starts.len().to_string();
        Ok(CallStart {
            id,
            at: Recordings::now(self),
            cwd: "/work".into(),
            ..CallStart::default()
        })
    }

    fn outputs(&self) -> [Option<FileIdentity>; 2] {
        [None, None]
    }

    fn open_files(&self, _: u32) -> OpenFiles {
        OpenFiles::default()
    }

    fn has_unrecorded_job(&self, _: u32) -> bool {
        false
    }
}

impl CallLog for FakeRecorder {
    fn settings(&self) -> &CallSettings {
        self.settings.get().unwrap()
    }

    fn state_folder(&self) -> &Path {
        Path::new("/state")
    }

    fn has_other_recording(&self) -> bool {
        false
    }

    fn log_start(&self, start: &CallStart) -> Result<(), AdapterError> {
        if has(start, "unloggable") {
            return Err(AdapterError::new("the disk is full"));
        }
        self.log().starts.push(start.clone());
        Ok(())
    }

    fn keep_file(&self, _: &str, path: &Path, _: u64) -> Result<(), AdapterError> {
        Err(AdapterError::new(format!(
            "no tool here writes {}",
            path.display()
        )))
    }

    fn keep_note(&self, name: &str, _: &[u8]) -> Result<(), AdapterError> {
        Err(AdapterError::new(format!("no call here notes {name}")))
    }

    fn tap_pipe(&self, _: i32, _: &str, _: u64) -> Result<Option<Box<dyn PipeTap>>, AdapterError> {
        Ok(None)
    }

    fn log_end(&self, end: CallEnd) -> Result<(), AdapterError> {
        self.log().ends.push(end);
        Ok(())
    }

    fn note_error(&self, reason: &str) {
        self.log().error = Some(reason.into());
    }
}

impl RecordingStore for FakeRecorder {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let start = &self.log().starts[call.parse::<usize>().unwrap()];
        let frame = Frame {
            channel: Channel::Stdout,
            at: Duration::ZERO,
            data: command_line(&start.argv[1..]).into(),
        };
        Ok(Box::new(iter::once(Ok(frame))))
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        Err(AdapterError::new(format!("there is no blob {name}")))
    }
}

impl FixtureSink for FakeRecorder {
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<Bytes, AdapterError> {
        fill(&mut io::sink())?;
        Ok(extension.into())
    }

    fn reopen(&self, path: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        self.blob(path)
    }
}

impl Draft for FakeRecorder {
    fn publish(
        &mut self,
        scenario: &Scenario,
        destination: Destination,
    ) -> Result<ports::Published, AdapterError> {
        self.log().published = Some(Published {
            scenario: scenario.clone(),
            replaced: destination == Destination::Replace,
        });
        Ok(ports::Published {
            path: "s.yaml".into(),
            was_interrupted: false,
            fixtures: Vec::new(),
        })
    }
}
