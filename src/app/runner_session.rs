//! A session whose commands another program runs: a test runner, which is its host.

use std::path::{Path, PathBuf};

use super::exec::RecordMode;
use super::record::again::take_up_settings;
use super::record::check::Check;
use super::record::options::RecordOptions;
use super::record::outcome::Recorded;
use super::record::recorder::{Ran, RecordError, RecordingRun};
use super::record::tools::Tools;
use super::run::PlanError;
use super::services::Services;
use super::session::clean::CleanTarget;
use super::session::start::{self, StartError, StartOptions};
use super::session::verify::verify;
use crate::domain::files::resolve_parent;
use crate::domain::recording::RecordedCall;
use crate::domain::replay::{CallRecord, CallResult, Outcome, Verdict};
use crate::domain::scenario::SealMode;
use crate::domain::seal::SealRules;
use crate::domain::system::{Exit, SUCCESS};
use crate::ports::{Ended, OpenSession, Recording, SessionEnvironment};

#[derive(Default)]
pub struct RunnerSessionOptions {
    pub start: StartOptions,
    pub mode: RecordMode,
    pub recording: RecordOptions,
    pub allow_unexpected: bool,
    /// The host can start its programs under the seal.
    pub can_seal: bool,
}

impl RunnerSessionOptions {
    fn is_sealed(
        &self,
        services: &Services,
        mode: Option<SealMode>,
    ) -> Result<bool, RunnerSessionError> {
        match mode.unwrap_or(SealMode::Auto) {
            SealMode::Off => Ok(false),
            SealMode::Auto => Ok(self.can_seal && services.runner.probe_seal().is_ok()),
            SealMode::Required if !self.can_seal => Err(StartError::SealRequired.into()),
            SealMode::Required => {
                services.runner.probe_seal().map_err(PlanError::NoSeal)?;
                Ok(true)
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RunnerSessionError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error(transparent)]
    Plan(#[from] PlanError),
    #[error("to record {0}, name the commands to intercept")]
    NoCommands(String),
    #[error("{0}\nTo record it, name the commands to intercept, and set CLI_REPLAY_RECORD=missing")]
    NotRecorded(StartError),
}

pub struct RunnerSession {
    /// What the host gives to its commands.
    pub inside: SessionEnvironment,
    /// The host applies these to the programs that it starts.
    pub rules: SealRules,
    /// It starts them under the seal.
    pub is_sealed: bool,
    work: Work,
}

enum Work {
    Replay {
        session: Box<dyn OpenSession>,
        allow_unexpected: bool,
    },
    Record {
        recorder: Box<RecordingRun>,
        tools: Tools,
        recording: Box<dyn Recording>,
    },
}

pub struct Finished {
    pub verdict: Verdict,
    pub recorded: Option<Recorded>,
}

impl RunnerSession {
    pub fn begin(
        services: &Services,
        options: &RunnerSessionOptions,
    ) -> Result<Self, RunnerSessionError> {
        if options.mode.records(services.source) {
            return Self::record(services, options);
        }
        Self::replay(services, options).map_err(|error| match error {
            RunnerSessionError::Start(error) if services.source.is_blank() => {
                RunnerSessionError::NotRecorded(error)
            }
            other => other,
        })
    }

    fn replay(
        services: &Services,
        options: &RunnerSessionOptions,
    ) -> Result<Self, RunnerSessionError> {
        let scenario = start::load(services, &options.start).map_err(StartError::from)?;
        let is_sealed = options.is_sealed(services, options.start.seal.or(scenario.meta().seal))?;
        let commands = start::commands_of(services, &options.start, &scenario, None);
        services.warn_of_shadows(&commands, None, None);
        let rules = SealRules::new(scenario.meta(), &commands, &services.scenario_folder);
        let session = start::start(services, &options.start, scenario, &commands, true)
            .map_err(StartError::from)?;
        Ok(Self {
            inside: services.inside(&*session).map_err(StartError::from)?,
            rules,
            is_sealed,
            work: Work::Replay {
                session,
                allow_unexpected: options.allow_unexpected,
            },
        })
    }

    fn record(
        services: &Services,
        options: &RunnerSessionOptions,
    ) -> Result<Self, RunnerSessionError> {
        let mut recording =
            take_up_settings(services, &options.recording, "").map_err(RecordError::from)?;
        if recording.commands().is_empty() {
            return Err(RunnerSessionError::NoCommands(services.file.clone()));
        }
        let is_sealed = options.is_sealed(services, recording.settings.seal)?;
        let settings = &mut recording.settings;
        settings.allow_empty = true;
        // The earlier recording may have had a command of its own, which these are about.
        (settings.check, settings.expect_output) = (None, false);
        settings.env.clear();
        Ok(Self::intercept(
            services,
            recording,
            &options.start,
            is_sealed,
        )?)
    }

    fn intercept(
        services: &Services,
        settings: RecordOptions,
        start: &StartOptions,
        is_sealed: bool,
    ) -> Result<Self, RecordError> {
        let mut recorder = RecordingRun::prepare(services, &[], settings, start)?;
        let tools = recorder.choose_tools(services, None)?;
        services.warn_of_shadows(&tools.all, None, None);
        let (recording, inside) = recorder.intercept(services, &tools)?;
        Ok(Self {
            inside,
            is_sealed,
            rules: SealRules::new(&recorder.meta, &tools.all, &services.scenario_folder),
            work: Work::Record {
                recorder: Box::new(recorder),
                tools,
                recording,
            },
        })
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.work, Work::Record { .. })
    }

    /// A program's path in the form that `rules` judge: with its folder resolved, and its bare name.
    pub fn judged_path(services: &Services, program: &Path) -> PathBuf {
        let resolved = resolve_parent(services.files, program).unwrap_or(program.into());
        resolved.with_file_name(services.programs.bare_name(program.as_os_str()))
    }

    /// How the session stands. A recording has calls, and no steps yet.
    pub fn verdict(&self, services: &Services) -> Verdict {
        match &self.work {
            Work::Replay {
                session,
                allow_unexpected,
            } => verify(&**session, services.environment, *allow_unexpected),
            Work::Record { recording, .. } => match recording.calls() {
                Ok(calls) => Verdict {
                    calls: calls.into_iter().map(real_call).collect(),
                    ..Verdict::new(&services.file)
                },
                Err(error) => Verdict::of_error(&services.file, error),
            },
        }
    }

    /// The test is over, and the calls that follow clean up after it. Gives the verdict on the test alone.
    pub fn begin_teardown(&mut self, services: &Services) -> Verdict {
        if let Work::Record { recorder, .. } = &mut self.work {
            recorder
                .facts
                .teardown
                .get_or_insert(services.recordings.now());
        }
        self.verdict(services).before_teardown()
    }

    /// Judges a replay, or saves a recording after its check.
    pub fn finish(self, services: &Services, check: Option<&Check>) -> Finished {
        match self.work {
            Work::Replay {
                session,
                allow_unexpected,
            } => {
                let mut verdict = verify(&*session, services.environment, allow_unexpected);
                drop(session);
                verdict.warnings.extend(remove_unless_occupied(services));
                Finished {
                    verdict,
                    recorded: None,
                }
            }
            Work::Record {
                mut recorder,
                tools,
                recording,
            } => {
                let warnings = tools.settle(services, &mut recorder.meta, None);
                recorder.warnings.extend(warnings);
                let ran = Ran {
                    recording,
                    ended: Ended::with(Exit::Code(SUCCESS)),
                    sealed: false,
                };
                let recorded = recorder.save(services, ran, check);
                let verdict = Verdict {
                    child: None,
                    ..recorded.verdict(&services.file, SUCCESS)
                };
                Finished {
                    verdict,
                    recorded: Some(recorded),
                }
            }
        }
    }

    /// Saves nothing, and gives a verdict that fails for this reason.
    pub fn cancel(self, services: &Services, reason: &str) -> Verdict {
        let mut verdict = if self.is_recording() {
            // The calls of a recording have not had their secrets masked yet.
            Verdict::new(&services.file)
        } else {
            self.finish(services, None).verdict
        };
        verdict.error.get_or_insert(reason.into());
        verdict
    }
}

fn real_call(call: RecordedCall) -> CallResult {
    CallResult {
        record: CallRecord {
            argv: call.start.argv,
            cwd: call.start.cwd,
            stdin: None,
            at: None,
            stack: None,
            output: None,
            outcome: Outcome::Passthrough,
        },
        exit: call.end.map(|end| end.exit.code()),
        failure: None,
    }
}

/// The processes that the host left running are not ours to end, so the intercepts stay for them.
fn remove_unless_occupied(services: &Services) -> Vec<String> {
    let target = CleanTarget::Session(services.key.name());
    let swept = match services
        .sessions
        .sweep(&|session| target.action_for(session))
    {
        Ok(swept) => swept,
        Err(error) => return vec![error.to_string()],
    };
    let mut warnings = swept.warnings;
    if !swept.occupants.is_empty() {
        warnings.push(format!(
            "processes are still running in the session, and their later calls are not verified: {}",
            Vec::from_iter(swept.occupants).join(", ")
        ));
    } else if let Err(error) = services.sessions.remove(&services.key) {
        // The commands may have deleted the state folder, which leaves the guard to remove.
        warnings.push(error.to_string());
    }
    warnings
}
