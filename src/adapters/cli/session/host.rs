//! The test runner at the other end of `session`, which runs its test again for a check.

use std::cell::{OnceCell, RefCell};
use std::ffi::OsString;

use anyhow::Result;

use super::replies::{self, Surroundings};
use super::requests::{Request, Requests};
use crate::adapters::cli::wiring::Program;
use crate::adapters::state::{DiskSession, Folder, FolderKind};
use crate::app::runner_session::RunnerSession;
use crate::app::services::Services;
use crate::app::session::verify::verify;
use crate::domain::replay::Verdict;
use crate::domain::scenario::NamedFolder;
use crate::domain::seal::SealRules;
use crate::domain::system::{AdapterError, Exit, FAILURE, SUCCESS};
use crate::ports::{
    BarrierKind, Ended, Launch, ProcessRunner, RunError, SessionEnvironment, TestHost,
};

pub struct Host<'a> {
    program: &'a Program,
    services: &'a Services<'a>,
    rules: SealRules,
    is_sealed: bool,
    requests: RefCell<Requests>,
    recorded: OnceCell<Verdict>,
}

impl<'a> Host<'a> {
    pub fn new(
        program: &'a Program,
        services: &'a Services<'a>,
        session: &RunnerSession,
        requests: Requests,
    ) -> Self {
        Self {
            program,
            services,
            rules: session.rules.clone(),
            is_sealed: session.is_sealed,
            requests: requests.into(),
            recorded: OnceCell::new(),
        }
    }

    pub fn next_request(&self) -> Result<Request> {
        self.requests.borrow_mut().next()
    }

    /// A run that only compares values has no report, so a test that asks for its calls gets these.
    pub fn remember(&self, recorded: Verdict) {
        self.recorded.get_or_init(|| recorded);
    }

    fn verdict(&self, inside: &SessionEnvironment) -> Result<Verdict> {
        match Folder::of_intercepts(&inside.intercepts) {
            Some(folder) if folder.kind != FolderKind::Recording => {
                let session = DiskSession::open(folder, self.program.backends())?;
                Ok(verify(&session, self.services.environment, false))
            }
            _ => Ok(self
                .recorded
                .get()
                .cloned()
                .unwrap_or(Verdict::new(&self.services.file))),
        }
    }

    fn run_test(&self, inside: &SessionEnvironment) -> Result<Ended> {
        let surroundings = Surroundings {
            inside,
            rules: &self.rules,
            is_sealed: self.is_sealed,
            is_recording: false,
        };
        replies::greet(&surroundings)?;
        loop {
            match self.next_request()? {
                Request::Report | Request::Teardown => replies::report(&self.verdict(inside)?)?,
                Request::Resolve(path) => replies::resolution(self.services, &surroundings, &path)?,
                Request::Finish => return Ok(Ended::with(Exit::Code(SUCCESS))),
                Request::Failed => return Ok(Ended::with(Exit::Code(FAILURE))),
                _ => {
                    return Ok(Ended {
                        interrupted_at: Some(self.services.recordings.now()),
                        ..Ended::with(Exit::Code(FAILURE))
                    });
                }
            }
        }
    }
}

impl ProcessRunner for Host<'_> {
    fn probe_seal(&self) -> Result<(), AdapterError> {
        self.services.runner.probe_seal()
    }

    fn probe_barrier(&self) -> Result<BarrierKind, AdapterError> {
        Err(AdapterError::new("the test runner has none"))
    }

    fn supervise(
        &self,
        _: &[OsString],
        inside: &SessionEnvironment,
        _: &Launch,
    ) -> Result<Ended, RunError> {
        Ok(self.run_test(inside).map_err(AdapterError::from)?)
    }
}

impl TestHost for Host<'_> {
    fn begin_run(&self) -> Option<Vec<NamedFolder>> {
        match replies::ask_for_run().and_then(|()| self.next_request()) {
            Ok(Request::Enter(folders)) => Some(folders),
            _ => None,
        }
    }
}
