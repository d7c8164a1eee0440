//! Recordings in the state folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use super::draft::{ScenarioDraft, check_destination};
use super::facts;
use super::log::Log;
use super::tap::Tap;
use crate::adapters::os;
use crate::adapters::process::now;
use crate::adapters::state::{Guard, Scratch, StateFolder};
use crate::domain::recording::{RecordedCall, RecordingSettings, RunFacts, Spool};
use crate::domain::system::{AdapterError, Places};
use crate::domain::text::Bytes;
use crate::ports::{CallRecorder, Draft, Recording, Recordings, SessionName};

pub struct DiskRecordings<'a> {
    pub state: &'a StateFolder,
    pub name: SessionName,
    /// The scenario file to write.
    pub output: &'a Path,
}

impl Recordings for DiskRecordings<'_> {
    fn survey(&self, argv: &[OsString], places: Places) -> RunFacts {
        facts::survey(argv, places)
    }

    fn await_next_second(&self, time: Duration) {
        let next = Duration::from_secs(time.as_secs() + 1);
        thread::sleep(next.saturating_sub(now()).min(Duration::from_secs(1)));
    }

    fn begin(&self, mut settings: RecordingSettings) -> Result<Box<dyn Recording>, AdapterError> {
        if settings.pty && !os::HAS_PTYS {
            return Err(AdapterError::new(
                "--pty needs the pseudo-terminals of Unix, which this system does not have",
            ));
        }
        check_destination(self.output)?;
        settings.scenario = Bytes::from_os(std::path::absolute(self.output)?);
        let scratch = self.state.scratch(self.name)?;
        let log = Log(scratch.folder.clone());
        log.create(&settings)?;
        Ok(Box::new(DiskRecording {
            tap: Tap::direct(log.clone(), settings),
            log,
            output: self.output.into(),
            scratch,
            stop_requests: os::stop_requests(),
        }))
    }
}

struct DiskRecording {
    tap: Tap,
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

    fn unrecorded(&self) -> Vec<String> {
        self.log.unrecorded()
    }

    fn recorder(&self) -> &dyn CallRecorder {
        &self.tap
    }

    fn calls(&self) -> Result<Vec<RecordedCall>, AdapterError> {
        let calls = self.log.calls()?;
        match self.log.fault() {
            Some(reason) => Err(AdapterError::new(reason)),
            None => Ok(calls),
        }
    }

    fn spool(&self) -> &dyn Spool {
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
