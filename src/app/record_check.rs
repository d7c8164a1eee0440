//! Replays a fresh recording in a copy of its folder, and learns from each mismatch what varies.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::recorded::{CheckFailure, NotSaved};
use super::replay::{ReplayOptions, ReplayRefused, Replayed, replay};
use super::services::Services;
use super::start::StartOptions;
use crate::domain::recording::{Lesson, Lessons, RunFacts};
use crate::domain::scenario::{Scenario, SealMode};
use crate::domain::system::{AdapterError, Overlay, REPOSITORY, Relocation, Stop, StopRules};
use crate::domain::text::{Bytes, GoDuration};
use crate::ports::{Ended, FolderCopy, Launch, ScriptInput, ScriptOutput};

/// A replay ends at its first mismatch, so it teaches few values.
const MOST_REPLAYS: usize = 200;
const SPARE_TIME: Duration = Duration::from_secs(30);

/// Writes the recording to a file, with what has been learned so far.
pub type Edition<'a> = &'a mut dyn FnMut(&[Lesson], &Path) -> Result<Scenario, NotSaved>;

pub enum Checked {
    Done(Result<(), CheckFailure>),
    Interrupted,
}

pub struct Rehearsal<'a> {
    services: &'a Services<'a>,
    /// The spellings of the folder that was copied.
    root: Vec<Bytes>,
    /// It stays as the folder was before the recording. Each replay gets a copy of it.
    pristine: Box<dyn FolderCopy>,
    options: ReplayOptions,
    sources: Vec<u8>,
    /// Why the command must not run again.
    obstacle: Option<String>,
    /// When the recorded run ended.
    ended: Duration,
}

impl<'a> Rehearsal<'a> {
    /// A script may reach above its working folder, so the whole repository is copied if it can be.
    pub fn prepare(
        services: &'a Services<'a>,
        argv: &[OsString],
        start: &StartOptions,
        facts: &RunFacts,
    ) -> Result<Self, AdapterError> {
        let copy = |root: &[Bytes]| {
            let folder = root
                .last()
                .ok_or_else(|| AdapterError::new("there is no working folder"))?;
            Ok::<_, AdapterError>((root.to_vec(), services.copier.copy(&folder.path())?))
        };
        let repository = facts.places.named.get(REPOSITORY);
        let (root, pristine) = match repository.and_then(|root| copy(root).ok()) {
            Some(copied) => copied,
            None => copy(&facts.places.workdir)
                .map_err(|error| AdapterError::new(format!("--check: {error}")))?,
        };
        let mut options = ReplayOptions {
            argv: argv.to_vec(),
            start: start.clone(),
            ..ReplayOptions::default()
        };
        // A call by path that the recording missed must not run for real a second time.
        options.start.seal = Some(SealMode::Auto);
        options.start.max_delay = Some(GoDuration(Duration::MAX));
        options.start.also_intercepted.clear();
        Ok(Self {
            services,
            root,
            pristine,
            options,
            sources: facts.sources.clone(),
            obstacle: None,
            ended: Duration::ZERO,
        })
    }

    pub fn note_run(&mut self, ended: &Ended, facts: &RunFacts, ran_unrecorded: Vec<String>) {
        let stdin = &ended.streams.stdin;
        if !ran_unrecorded.is_empty() {
            let names = ran_unrecorded.join(",");
            self.obstacle = Some(format!("{names} would run for real again; add -c {names}"));
        } else if stdin.is_cut {
            self.obstacle =
                Some("the command read more than the limit of 64 MiB from stdin".into());
        }
        self.ended = facts.ended;
        let duration = facts.ended.saturating_sub(facts.began);
        self.options.expect_exit = Some(ended.exit.code());
        self.options.launch = Launch {
            stop: StopRules {
                fail_fast: true,
                timeout: Some(GoDuration(
                    Duration::from_secs(2 * duration.as_secs()) + SPARE_TIME,
                )),
            },
            input: ScriptInput::Given(stdin.bytes.clone()),
            output: ScriptOutput::Hidden,
            ..Launch::default()
        };
    }

    pub fn note_need_of_person(&mut self) {
        self.obstacle =
            Some("a call used this terminal, and nobody would answer it in the replay".into());
    }

    pub fn check(&self, edition: Edition) -> Result<Checked, NotSaved> {
        let impossible = |reason: String| Ok(Checked::Done(Err(CheckFailure::Impossible(reason))));
        if let Some(obstacle) = &self.obstacle {
            return impossible(obstacle.clone());
        }
        // An id that is made from the clock must differ between the two runs.
        self.services.recordings.await_next_second(self.ended);
        let mut lessons = Lessons::default();
        let mut last_failure = None;
        for _ in 0..MOST_REPLAYS {
            let copy = match self.services.copier.copy(&self.pristine.path()) {
                Ok(copy) => copy,
                Err(error) => return impossible(error.to_string()),
            };
            let relocation = Relocation {
                from: self.root.clone(),
                to: Bytes::from_os(copy.path()),
            };
            let file = self.file_in(&relocation);
            let scenario = edition(lessons.all(), &file)?;
            if last_failure
                .as_ref()
                .is_some_and(|(tried, _)| *tried == scenario)
            {
                break;
            }
            let Replayed {
                mut verdict,
                was_interrupted,
            } = match self.replay_in(&relocation, &file, &scenario) {
                Ok(replayed) => replayed,
                Err(refusal) => return impossible(refusal.to_string()),
            };
            if was_interrupted {
                return Ok(Checked::Interrupted);
            } else if verdict.passed() {
                return Ok(Checked::Done(Ok(())));
            }
            let has_learned = lessons.learn_from(&verdict, &scenario.stubs, &self.sources);
            // Nobody asked for the stop at the first mismatch, so it is no part of the report.
            verdict
                .stopped
                .take_if(|stop| *stop == Stop::UnexpectedCall);
            last_failure = Some((scenario, verdict));
            if !has_learned {
                break;
            }
        }
        let failure = last_failure.map(|(_, verdict)| CheckFailure::Replay(Box::new(verdict)));
        Ok(Checked::Done(failure.map_or(Ok(()), Err)))
    }

    /// The scenario keeps its place in the project, since `seal_except` counts from there.
    fn file_in(&self, relocation: &Relocation) -> PathBuf {
        let original = &self.services.key.scenario;
        let moved = relocation.apply(original);
        if moved != *original {
            return moved.path().into();
        }
        relocation.to.path().with_extension("scenario.yaml")
    }

    fn replay_in(
        &self,
        relocation: &Relocation,
        file: &Path,
        scenario: &Scenario,
    ) -> Result<Replayed, ReplayRefused> {
        let original = self.services;
        let workdir = relocation.apply(original.places.workdir.last().unwrap_or(&relocation.to));
        let mut options = self.options.clone();
        options.expect = scenario.expect.clone();
        for argument in &mut options.argv {
            *argument = relocation
                .apply(argument.as_encoded_bytes())
                .path()
                .as_os_str()
                .into();
        }
        for folder in &mut options.start.dirs {
            folder.path = relocation.apply(&folder.path);
        }
        options.launch.folder = Some(workdir.path().into());
        options.launch.variables = relocation.variables(original.environment);
        options
            .launch
            .variables
            .push(("PWD".into(), workdir.clone()));

        let source = original.scenario_files.source(file);
        let fixtures = original.scenario_files.fixtures(file);
        let environment = Overlay {
            base: original.environment,
            changes: &options.launch.variables,
        };
        let mut services = Services {
            source: &*source,
            fixtures: &*fixtures,
            environment: &environment,
            ..original.clone()
        };
        services.key.scenario = Bytes::from_os(file);
        services.scenario_folder = file.parent().unwrap_or(file).into();
        services.places.workdir = vec![workdir];
        replay(&services, &options)
    }
}
