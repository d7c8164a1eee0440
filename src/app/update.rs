//! Runs a scenario's script, and changes the scenario where it no longer fits.

use super::record_again::settings_over;
use super::record_options::RecordOptions;
use super::services::Services;
use super::stage::{Isolation, Stage};
use super::start::admit;
use super::update_options::{UpdateError, UpdateOptions};
use super::update_run::{Trial, Tried};
use super::validate::require_valid_branches;
use crate::domain::pattern::Variables;
use crate::domain::recording::{Composition, FixtureSink, Invocation, KnownCaptures, compose};
use crate::domain::scenario::{
    Meta, OTHER_VARIABLES, ParsedScenario, Run, Scenario, add_new, repository_above,
};
use crate::domain::system::{AdapterError, Overlay};
use crate::domain::text::Bytes;
use crate::domain::update::{
    Contents, FixtureChanges, Guide, Observed, Placing, RealCalls, Revision, known_captures, revise,
};
use crate::domain::validation::ValidScenario;
use crate::ports::{ScenarioEditor, ScriptOutput};

/// After this many runs, each call stays with the step that answered it.
const MOST_RUNS: usize = 6;
const SHOWN_STDERR: usize = 2000;

struct Update<'a> {
    services: &'a Services<'a>,
    editor: &'a dyn ScenarioEditor,
    options: &'a UpdateOptions,
    parsed: &'a ParsedScenario,
    valid: ValidScenario,
    settings: RecordOptions,
}

/// Gives a unified diff, which is empty if the scenario is up to date.
pub fn update(
    services: &Services,
    editor: &dyn ScenarioEditor,
    options: &UpdateOptions,
) -> Result<String, UpdateError> {
    let parsed = services.source.read();
    require_valid_branches(parsed.clone(), services.fixtures, services.renderers)?;
    let test = ParsedScenario {
        scenario: parsed.scenario.for_test(None),
        findings: parsed.findings.clone(),
    };
    let asked = RecordOptions {
        redact: options.redact.clone(),
        ..RecordOptions::default()
    };
    let update = Update {
        services,
        editor,
        options,
        parsed: &parsed,
        valid: admit(services, &options.start, test)?,
        settings: settings_over(&parsed, &services.file, &asked, "")?,
    };
    // A bad rule is refused before anything runs for real.
    update
        .settings
        .rules(Meta::default(), services.environment)?;

    let mut guide = Guide {
        real_calls: options.real_calls,
        ..Guide::default()
    };
    let mut runs = 0;
    loop {
        runs += 1;
        let stage = update.stage()?;
        let may_run_again = options.real_calls == RealCalls::None && runs < MOST_RUNS;
        match stage.enter(services, |there| {
            update.attempt(there, &stage, &guide, may_run_again)
        })? {
            Attempt::Done(diff) => return Ok(diff),
            Attempt::Again(better) => guide = better,
        }
    }
}

enum Attempt {
    Done(String),
    /// A call got the answer of a step that a later call has shown to be its own.
    Again(Guide),
}

impl Update<'_> {
    fn stage(&self) -> Result<Stage, UpdateError> {
        let (services, start) = (self.services, &self.options.start);
        let mut stage = match (&self.options.command, &self.parsed.scenario.run) {
            (Some(argv), _) => Stage::of_command(services, argv, start, Isolation::AsWritten)?,
            (None, Some(run)) => Stage::of_run(
                services,
                run,
                self.valid.meta(),
                start,
                Isolation::AsWritten,
            )?,
            (None, None) => return Err(UpdateError::NoCommand),
        };
        // A test's timeout is made for replays, and could end a real tool halfway through its work.
        let own = stage
            .launch
            .stop
            .timeout
            .filter(|_| self.options.real_calls == RealCalls::None);
        stage.launch.stop.timeout = self.options.timeout.or(own);
        stage.launch.output = ScriptOutput::Hidden;
        Ok(stage)
    }

    fn attempt(
        &self,
        there: &Services,
        stage: &Stage,
        guide: &Guide,
        may_run_again: bool,
    ) -> Result<Attempt, UpdateError> {
        let trial = Trial {
            services: there,
            scenario: &self.valid,
            argv: &stage.argv,
            start: stage.start.clone(),
            launch: stage.launch.clone(),
            watch: self.settings.watch(),
        };
        let tried = trial.run(guide.clone())?;
        if tried.ended.interrupted_at.is_some() {
            return Err(UpdateError::Interrupted(tried.ended.exit.code()));
        }
        let old = &self.parsed.scenario;
        let mut placing = Placing::of(
            old,
            &tried.calls,
            &tried.sightings,
            guide.real_calls != RealCalls::None,
        );
        if guide.real_calls == RealCalls::None
            && let Some(hints) = placing.hints()
        {
            if may_run_again && hints != guide.hints {
                return Ok(Attempt::Again(Guide {
                    hints,
                    ..guide.clone()
                }));
            }
            placing = Placing::of(old, &tried.calls, &tried.sightings, true);
        }
        for warning in &tried.warnings {
            there.console.note(&format!("warning: {warning}"));
        }
        self.require_clean_end(there, &tried, &placing)?;

        let changes = Vec::from_iter(tried.facts.environment.clone());
        let environment = &Overlay {
            base: there.environment,
            changes: &changes,
        };
        let as_script = Services {
            environment,
            ..there.clone()
        };
        let texts = self
            .parsed
            .findings
            .sources
            .files()
            .iter()
            .map(|file| &*file.text);
        let known = known_captures(texts, &tried.journal);
        let mut draft = tried.recording.draft();
        let recording = self.compose(&as_script, &tried, &known, &mut *draft)?;
        let mut meta = self.valid.meta().clone();
        meta.dirs.extend(recording.scenario.meta.dirs.clone());
        let revision = revise(&Observed {
            placing: &placing,
            recording: &recording,
            known: &known,
            journal: &tried.journal,
            streams: self
                .options
                .command
                .is_none()
                .then_some(&tried.ended.streams),
            variables: &Variables::new(&meta, &tried.facts.places, environment),
            contents: Contents {
                old: there.fixtures,
                fresh: &*draft,
            },
            yaml: there.yaml,
        })?;
        let diff = self.write(revision, &*draft)?;
        if !diff.is_empty() && guide.real_calls != RealCalls::None {
            for warning in &recording.warnings {
                there.console.note(&format!("warning: {warning}"));
            }
        }
        Ok(Attempt::Done(diff))
    }

    fn require_clean_end(
        &self,
        there: &Services,
        tried: &Tried,
        placing: &Placing,
    ) -> Result<(), UpdateError> {
        if let Some(failure) = &tried.failure {
            return Err(UpdateError::Call(failure.clone()));
        }
        if let Some(stop) = tried.ended.stopped {
            return Err(UpdateError::Stopped(stop));
        }
        let expect = self.parsed.scenario.expect.as_ref();
        let expected = self
            .options
            .expect_exit
            .unwrap_or(expect.map_or(0, |expect| expect.exit.into()));
        let actual = tried.ended.exit.code();
        if actual == expected {
            return Ok(());
        }
        let mut redactor = self
            .settings
            .rules(Meta::default(), there.environment)?
            .redactor;
        let stderr = tried.ended.streams.stderr.bytes.trim_ascii_end();
        redactor.learn(stderr).map_err(AdapterError::from)?;
        let stderr = redactor.mask(stderr);
        let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(SHOWN_STDERR)..]);
        let mut details: String = tail
            .lines()
            .map(|line| format!("\n  {}", Bytes::from(line)))
            .collect();
        if self.options.real_calls == RealCalls::None && placing.has_new_calls() {
            details += "\n  a new call got an empty answer; --record new would get the real one";
        }
        Err(UpdateError::Exit {
            actual,
            expected,
            details,
        })
    }

    /// What a recording of the run would say, with one step for each call.
    fn compose(
        &self,
        there: &Services,
        tried: &Tried,
        known: &KnownCaptures,
        sink: &mut dyn FixtureSink,
    ) -> Result<Composition, UpdateError> {
        let mut meta = self.valid.meta().clone();
        if let Some(folder) = repository_above(&there.places, there.files) {
            meta.dirs
                .entry(folder.name.clone())
                .or_insert(folder.portable_path());
        }
        for step in self.valid.steps() {
            let names = step
                .expectation
                .env
                .keys()
                .chain(&step.expectation.unset_env);
            let names = names.filter(|name| *name != OTHER_VARIABLES).cloned();
            add_new(&mut meta.watch_env, &Vec::from_iter(names));
        }
        let mut rules = self.settings.rules(meta, there.environment)?;
        rules.stubs.clear();
        rules.known = Some(known.clone());
        rules.invocation = Some(Invocation {
            run: Run::default(),
            exit: tried.ended.exit.code(),
            streams: tried.ended.streams.clone(),
            expects_output: true,
        });
        Ok(compose(
            &tried.calls,
            tried.recording.spool(),
            &tried.facts,
            rules,
            sink,
        )?)
    }

    fn write(
        &self,
        mut revision: Revision,
        staged: &dyn FixtureSink,
    ) -> Result<String, UpdateError> {
        let (services, old) = (self.services, &self.parsed.scenario);
        if revision.scenario == *old {
            return Ok(String::new());
        }
        self.count_patterns(&mut revision.scenario);
        let folder = self.editor.fixture_folder();
        let fixtures =
            FixtureChanges::settle(old, &mut revision.scenario, &folder, services.fixtures);
        let (edit, patched) = self
            .editor
            .prepare(self.parsed, &revision, fixtures, staged)?;
        require_valid_branches(patched, edit.fixtures(), services.renderers)
            .map_err(UpdateError::InvalidResult)?;
        let diff = edit.diff()?;
        if self.options.writes {
            edit.commit()?;
        }
        Ok(diff)
    }

    /// The next update must be given the `--redact` patterns too.
    fn count_patterns(&self, scenario: &mut Scenario) {
        let count = self.options.redact.len();
        if count > 0 {
            scenario
                .meta
                .recorded
                .get_or_insert_default()
                .redact_patterns = count;
        }
    }
}
