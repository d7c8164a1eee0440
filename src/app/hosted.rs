//! A session whose commands another program runs: a test runner, which is its host.

use std::path::{Path, PathBuf};

use super::clean::Target;
use super::exec::RecordMode;
use super::record_again::take_up_settings;
use super::record_options::RecordOptions;
use super::recorded::Recorded;
use super::recorder::{Ran, RecordError, Recorder};
use super::services::Services;
use super::start::{self, StartError, StartOptions};
use super::verify::verify;
use crate::domain::files::resolve_parent;
use crate::domain::recording::RecordedCall;
use crate::domain::replay::{CallRecord, CallResult, Outcome, Verdict};
use crate::domain::scenario::SealMode;
use crate::domain::seal::SealRules;
use crate::domain::system::{Exit, SUCCESS};
use crate::ports::{Ended, OpenSession, Recording, SessionEnvironment};

#[derive(Default)]
pub struct HostedOptions {
    pub start: StartOptions,
    pub mode: RecordMode,
    pub recording: RecordOptions,
    pub allow_unexpected: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum HostedError {
    #[error(transparent)]
    Start(#[from] StartError),
    #[error(transparent)]
    Record(#[from] RecordError),
    #[error("to record {0}, name the commands to intercept")]
    NoCommands(String),
    #[error("{0}\nTo record it, name the commands to intercept, and set CLI_REPLAY_RECORD=missing")]
    NotRecorded(StartError),
}

pub struct Hosted {
    /// What the host gives to its commands.
    pub inside: SessionEnvironment,
    /// The host is not sealed, but may apply these to the programs that it starts itself.
    pub rules: SealRules,
    work: Work,
}

enum Work {
    Replay {
        session: Box<dyn OpenSession>,
        allow_unexpected: bool,
    },
    Record {
        recorder: Box<Recorder>,
        recording: Box<dyn Recording>,
    },
}

pub struct Finished {
    pub verdict: Verdict,
    pub recorded: Option<Recorded>,
}

impl Hosted {
    pub fn begin(services: &Services, options: &HostedOptions) -> Result<Self, HostedError> {
        if options.mode.records(services.source) {
            return Self::record(services, options);
        }
        Self::replay(services, options).map_err(|error| {
            if services.source.is_blank() {
                HostedError::NotRecorded(error)
            } else {
                error.into()
            }
        })
    }

    fn replay(services: &Services, options: &HostedOptions) -> Result<Self, StartError> {
        let scenario = start::load(services, &options.start)?;
        start::refuse_required_seal(&options.start, scenario.meta())?;
        let commands = start::commands_of(services, &options.start, &scenario, None);
        services.warn_of_shadows(&commands, None, None);
        let rules = SealRules::new(scenario.meta(), &commands, &services.scenario_folder);
        let session = start::start(services, &options.start, scenario, &commands, true)?;
        Ok(Self {
            inside: services.inside(&*session)?,
            rules,
            work: Work::Replay {
                session,
                allow_unexpected: options.allow_unexpected,
            },
        })
    }

    fn record(services: &Services, options: &HostedOptions) -> Result<Self, HostedError> {
        let earlier =
            take_up_settings(services, &options.recording, "").map_err(RecordError::from)?;
        if earlier.commands.is_empty() {
            return Err(HostedError::NoCommands(services.file.clone()));
        }
        if earlier.seal == Some(SealMode::Required) {
            return Err(StartError::SealRequired.into());
        }
        let settings = RecordOptions {
            allow_empty: true,
            // The earlier recording may have had a command of its own, which these two are about.
            check: false,
            expect_output: false,
            ..earlier
        };
        Ok(Self::intercept(services, settings, &options.start)?)
    }

    fn intercept(
        services: &Services,
        settings: RecordOptions,
        start: &StartOptions,
    ) -> Result<Self, RecordError> {
        let mut recorder = Recorder::prepare(services, &[], settings, start)?;
        let watched = recorder.choose_commands(services, None)?;
        services.warn_of_shadows(&watched.all, None, None);
        let (recording, inside) = recorder.intercept(services, &watched)?;
        Ok(Self {
            inside,
            rules: SealRules::new(&recorder.meta, &watched.all, &services.scenario_folder),
            work: Work::Record {
                recorder: Box::new(recorder),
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
                Err(error) => Verdict::of_fault(&services.file, error),
            },
        }
    }

    /// The test is over, and the calls that follow clean up after it. Gives the verdict on the test alone.
    pub fn begin_teardown(&mut self, services: &Services) -> Verdict {
        if let Work::Record {
            recorder,
            recording,
        } = &mut self.work
        {
            recorder
                .facts
                .teardown
                .get_or_insert(recording.recorder().now());
        }
        self.verdict(services).before_teardown()
    }

    /// Judges a replay, or saves a recording.
    pub fn finish(self, services: &Services) -> Finished {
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
                recording,
            } => {
                recorder.note_unrecorded(services, &*recording);
                let ran = Ran {
                    recording,
                    ended: Ended::with(Exit::Code(SUCCESS)),
                    sealed: false,
                };
                let recorded = recorder.save(services, ran, None);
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
            self.finish(services).verdict
        };
        verdict.fault.get_or_insert(reason.into());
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
            outcome: Outcome::Passthrough,
        },
        exit: call.end.map(|end| end.exit.code()),
        failure: None,
        wrong_input: None,
    }
}

/// The processes that the host left running are not ours to end, so the intercepts stay for them.
fn remove_unless_occupied(services: &Services) -> Vec<String> {
    let target = Target::Session(services.key.name());
    let swept = match services.sessions.sweep(&|session| target.fate_of(session)) {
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
