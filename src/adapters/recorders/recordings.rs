//! Recordings in the state folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::direct::DirectRecorder;
use super::draft::{ScenarioDraft, check_destination};
use super::facts;
use super::log::Log;
use super::observer::ProcessObserver;
use crate::adapters::environment::now;
use crate::adapters::os;
use crate::adapters::state::{Guard, Scratch, StateFolder};
use crate::domain::recording::{CallSettings, RecordedCall, RecordingStore, RunFacts};
use crate::domain::scenario::DateAnswer;
use crate::domain::system::{AdapterError, Places};
use crate::domain::text::Bytes;
use crate::ports::{CallObserver, Draft, RecorderPorts, Recording, Recordings, SessionName};

pub struct DiskRecordings<'a> {
    pub state: &'a StateFolder,
    /// The scenario file to write.
    pub output: &'a Path,
}

impl Recordings for DiskRecordings<'_> {
    fn survey(&self, argv: &[OsString], places: Places) -> RunFacts {
        facts::survey(argv, places)
    }

    fn now(&self) -> Duration {
        now()
    }

    fn await_next_second(&self, time: Duration) {
        let next = Duration::from_secs(time.as_secs() + 1);
        thread::sleep(next.saturating_sub(now()).min(Duration::from_secs(1)));
    }

    fn begin(
        &self,
        name: SessionName,
        mut settings: CallSettings,
    ) -> Result<Box<dyn Recording>, AdapterError> {
        if settings.pty && !os::HAS_PTYS {
            return Err(AdapterError::new(
                "--pty needs the pseudo-terminals of Unix, which this system does not have",
            ));
        }
        check_destination(self.output)?;
        settings.scenario = Bytes::from_os(std::path::absolute(self.output)?);
        settings.own_outputs = ProcessObserver.outputs();
        let scratch = self.state.scratch(name)?;
        let log = Log::create(scratch.folder.clone(), settings)?;
        Ok(Box::new(DiskRecording {
            direct: DirectRecorder(log.clone()),
            log,
            output: self.output.into(),
            scratch,
            stop_requests: os::stop_requests(),
        }))
    }
}

struct DiskRecording {
    direct: DirectRecorder,
    log: Log,
    output: PathBuf,
    scratch: Scratch,
    stop_requests: usize,
}

impl Recording for DiskRecording {
    fn intercepts(&self) -> PathBuf {
        self.scratch.folder.intercepts()
    }

    fn make_guard(&self, commands: &[String]) -> Option<PathBuf> {
        Guard::create(self.scratch.folder.name, commands).map(|guard| guard.commands())
    }

    fn direct(&self) -> RecorderPorts<'_> {
        RecorderPorts {
            recorder: &self.direct,
            log: &self.log,
            observer: &ProcessObserver,
        }
    }

    fn dates(&self) -> Result<Vec<DateAnswer>, AdapterError> {
        Ok(self.log.dates()?)
    }

    fn calls(&self) -> Result<Vec<RecordedCall>, AdapterError> {
        let calls = self.log.calls()?;
        match self.log.error() {
            Some(reason) => Err(AdapterError::new(reason)),
            None => Ok(calls),
        }
    }

    fn store(&self) -> &dyn RecordingStore {
        &self.log
    }

    fn draft(&self) -> Box<dyn Draft> {
        self.draft_of(&self.output)
    }

    fn draft_of(&self, file: &Path) -> Box<dyn Draft> {
        Box::new(ScenarioDraft {
            output: file.into(),
            scratch: self.scratch.folder.clone(),
            stop_requests: self.stop_requests,
        })
    }
}
