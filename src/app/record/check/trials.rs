//! Writes editions of a recording, and replays them as another machine would.

use std::cell::Cell;
use std::path::PathBuf;
use std::time::Duration;

use crate::app::record::finished::FinishedRun;
use crate::app::record::outcome::NotSaved;
use crate::app::record::probe::{Probe, ProbeError, Probed};
use crate::app::replay::{ReplayOptions, ReplayRefused, Replayed, replay_parsed};
use crate::app::run::{PlanError, RunOptions, with_plan};
use crate::app::services::{Services, Silent};
use crate::app::session::start::admit;
use crate::domain::recording::{Composition, Findings, Hold, RunFacts, Watch, aliases, far_zone};
use crate::domain::scenario::{ParsedScenario, Run, describes_machine};
use crate::domain::system::{AdapterError, StopRules};
use crate::domain::text::{Bytes, GoDuration};
use crate::domain::update::UpdatePlan;
use crate::ports::{Destination, ScriptInput, TestHost};

const PROGRESS_AFTER: Duration = Duration::from_secs(1);
/// A script whose replay takes longer gets fewer of them.
const SLOW: Duration = Duration::from_secs(2);
const SPARE_TIME: Duration = Duration::from_secs(15);
const SPARE_TIME_OF_A_TRY: Duration = Duration::from_secs(5);

pub enum Abandoned {
    Interrupted,
    Impossible(String),
    NotSaved(NotSaved),
}

impl From<NotSaved> for Abandoned {
    fn from(error: NotSaved) -> Self {
        Self::NotSaved(error)
    }
}

impl From<AdapterError> for Abandoned {
    fn from(error: AdapterError) -> Self {
        Self::Impossible(error.to_string())
    }
}

impl From<PlanError> for Abandoned {
    fn from(error: PlanError) -> Self {
        Self::Impossible(error.to_string())
    }
}

impl From<ProbeError> for Abandoned {
    fn from(error: ProbeError) -> Self {
        Self::Impossible(error.to_string())
    }
}

impl From<ReplayRefused> for Abandoned {
    fn from(error: ReplayRefused) -> Self {
        Self::Impossible(error.to_string())
    }
}

/// The recording as some findings make it. Writing the next one takes its fixtures away.
pub struct Edition {
    pub parsed: ParsedScenario,
    pub composition: Composition,
    pub facts: RunFacts,
}

pub struct Trials<'a> {
    pub run: &'a FinishedRun<'a>,
    /// It runs a test in the place of a script.
    pub host: Option<&'a dyn TestHost>,
    options: RunOptions,
    file: PathBuf,
    count: Cell<usize>,
    /// How long the last replay took that got to its end.
    usual_time: Cell<Duration>,
}

impl<'a> Trials<'a> {
    pub fn new(run: &'a FinishedRun<'a>, mut options: RunOptions) -> Self {
        let duration = run.facts.ended.saturating_sub(run.facts.began);
        options.stop = StopRules {
            fail_fast: true,
            timeout: Some(GoDuration(
                Duration::from_secs(2 * duration.as_secs()) + SPARE_TIME,
            )),
        };
        let mut trials = Self {
            run,
            host: None,
            options,
            file: run.recording.intercepts().with_file_name("check.yaml"),
            count: Cell::new(0),
            usual_time: Cell::default(),
        };
        if trials.is_harmless() {
            let users = run
                .facts
                .environment
                .keys()
                .filter(|name| !describes_machine(name));
            trials
                .options
                .variables
                .extend(users.map(|name| (name.clone(), None)));
        }
        trials
    }

    /// Whether nothing can come of a replay that lacks a variable or a file.
    pub fn is_harmless(&self) -> bool {
        let allow = &self.run.options.earlier_run.allow;
        !self.is_unconfined() && allow.write.is_empty() && !allow.network
    }

    pub fn is_unconfined(&self) -> bool {
        self.options.isolation.is_unconfined
    }

    pub fn usual_time(&self) -> Duration {
        self.usual_time.get()
    }

    pub fn is_slow(&self) -> bool {
        self.usual_time() > SLOW
    }

    /// A value that is made from the clock must differ between two runs.
    pub fn await_next_second(&self) {
        let recordings = self.run.services.recordings;
        recordings.await_next_second(recordings.now());
    }

    /// In this edition each call is a step of its own, and they may come in any order.
    pub fn edition(&self, findings: &Findings) -> Result<Edition, Abandoned> {
        self.write(findings, true)
    }

    fn write(&self, findings: &Findings, is_trial: bool) -> Result<Edition, Abandoned> {
        let mut draft = self.run.recording.draft_of(&self.file);
        let composition = self.run.compose(findings, is_trial, &mut *draft)?;
        let mut scenario = composition.scenario.clone();
        // These fixtures are the earlier scenario's, and lie beside that.
        for path in scenario.run.iter_mut().flat_map(Run::fixture_paths) {
            *path = Bytes::from_os(self.run.services.fixtures.resolve(path));
        }
        let published = draft.publish(&scenario, Destination::Replace);
        if published.map_err(NotSaved::Publish)?.was_interrupted {
            return Err(Abandoned::Interrupted);
        }
        Ok(Edition {
            parsed: self.run.services.scenario_files.source(&self.file).read(),
            composition,
            facts: self.run.facts_with(findings),
        })
    }

    pub fn replay_as_saved(&self, findings: &Findings) -> Result<Replayed, Abandoned> {
        let edition = self.write(findings, false)?;
        self.replay(edition.parsed, self.in_far_zone(), false)
    }

    /// This replay is in the recording's own zone, so that its texts can stand for the recorded ones.
    pub fn trace(&self, parsed: ParsedScenario, hold: Option<Hold>) -> Result<Replayed, Abandoned> {
        self.replay(
            parsed,
            RunOptions {
                hold,
                ..self.options.clone()
            },
            true,
        )
    }

    /// A script that lacks something may wait for it for ever, so this replay has little time.
    pub fn passes(&self, parsed: ParsedScenario) -> Result<bool, Abandoned> {
        let mut options = self.in_far_zone();
        options.stop.timeout = Some(GoDuration(3 * self.usual_time() + SPARE_TIME_OF_A_TRY));
        Ok(self.replay(parsed, options, false)?.verdict.passed())
    }

    fn in_far_zone(&self) -> RunOptions {
        let mut options = self.options.clone();
        if self.host.is_some() {
            return options;
        }
        options.variables.insert(
            "TZ".into(),
            Some(far_zone(self.run.facts.utc_offset).into()),
        );
        options
    }

    fn replay(
        &self,
        parsed: ParsedScenario,
        run: RunOptions,
        is_traced: bool,
    ) -> Result<Replayed, Abandoned> {
        let is_timed = run.hold.is_none();
        let options = ReplayOptions {
            run: self.for_next_run(run, &parsed)?,
            is_traced,
            ..ReplayOptions::default()
        };
        let (replayed, took) = self.timed(|services| replay_parsed(&services, &options, parsed));
        let replayed = replayed?;
        if replayed.was_interrupted {
            return Err(Abandoned::Interrupted);
        }
        if is_timed && replayed.verdict.passed() {
            self.usual_time.set(took);
        }
        Ok(replayed)
    }

    /// Runs the script with another user, machine and zone, and shows all that it gives to its calls
    /// and leaves behind.
    pub fn probe<T>(
        &self,
        edition: &Edition,
        read: impl Fn(Probed) -> Result<T, Abandoned>,
    ) -> Result<T, Abandoned> {
        let mut options = self.for_next_run(self.in_far_zone(), &edition.parsed)?;
        options.stop.fail_fast = false;
        let (result, took) = self.timed(|mut services| {
            let aliases = match self.host {
                Some(_) => Vec::new(),
                None => aliases(&mut services.places, &mut options.variables),
            };
            let scenario = admit(&services, &options.start, edition.parsed.clone())
                .map_err(ReplayRefused::from)?;
            let run = edition.parsed.scenario.run.as_ref();
            with_plan(&services, &options, scenario.meta(), run, |there, plan| {
                let probe = Probe {
                    services: there,
                    scenario: &scenario,
                    plan,
                    watch: Watch {
                        named_files: false,
                        file_globs: Vec::new(),
                        ..self.run.options.watch()
                    },
                    aliases: aliases.clone(),
                    finds_left_files: self.host.is_none(),
                };
                let probed = probe.run(UpdatePlan {
                    is_recorded: true,
                    answers_by_position: true,
                    ..UpdatePlan::default()
                })?;
                if probed.ended.interrupted_at.is_some() {
                    return Err(Abandoned::Interrupted);
                }
                read(probed)
            })
        });
        self.usual_time.set(took);
        result
    }

    fn for_next_run(
        &self,
        mut options: RunOptions,
        parsed: &ParsedScenario,
    ) -> Result<RunOptions, Abandoned> {
        if let Some(host) = self.host {
            options
                .start
                .dirs
                .extend(host.begin_run().ok_or(Abandoned::Interrupted)?);
        }
        // The scenario leaves out an input that is too large for it.
        if parsed
            .scenario
            .run
            .as_ref()
            .is_some_and(|run| run.stdin.is_empty())
        {
            options.input = Some(ScriptInput::Given(
                self.run.ended.streams.stdin.bytes.clone(),
            ));
        }
        Ok(options)
    }

    /// The scenario's folder stays what it will be, since `run.cwd` and `seal_except` count from there.
    fn timed<T>(&self, work: impl FnOnce(Services) -> T) -> (T, Duration) {
        let outside = self.run.services;
        let began = outside.recordings.now();
        self.count.update(|count| count + 1);
        if began.saturating_sub(self.run.facts.began) > PROGRESS_AFTER {
            outside.console.progress(&format!(
                "checking the recording: replay {}",
                self.count.get()
            ));
        }
        let source = outside.scenario_files.source(&self.file);
        let fixtures = outside.scenario_files.fixtures(&self.file);
        let mut services = Services {
            source: &*source,
            fixtures: &*fixtures,
            console: &Silent,
            ..outside.clone()
        };
        if let Some(host) = self.host {
            services.runner = host;
        }
        services.key.scenario = Bytes::from_os(&self.file);
        let result = work(services);
        (result, outside.recordings.now().saturating_sub(began))
    }
}
