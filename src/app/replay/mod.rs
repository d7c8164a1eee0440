//! Runs a command or a scenario's test in a session of its own, and judges it.
//!
//! `request` has the options and the result. A second run adds the script's `lines`.

mod lines;
mod request;

pub use request::{Lines, ReplayOptions, ReplayRefused, Replayed, Trace};

use self::lines::{SecondRun, read_markers};
use super::expect::Results;
use super::run::{Intercepted, Purpose, RunOptions, RunPlan, with_plan};
use super::services::Services;
use super::session::start::{self, admit};
use super::session::verify::verify;
use crate::domain::files::LeftEntry;
use crate::domain::pattern::Captures;
use crate::domain::recording::LeftFile;
use crate::domain::redaction::Redactor;
use crate::domain::replay::{ChildResult, Printed, Refused, Verdict};
use crate::domain::scenario::{Clock, DATE, Expect, LocalTime, ParsedScenario, Scenario};
use crate::domain::system::{AdapterError, Exit, Places};
use crate::domain::text::Bytes;
use crate::domain::validation::{ValidScenario, check_branches};
use crate::ports::{Ended, OpenSession, RunError, ScriptOutput};

pub fn replay(services: &Services, options: &ReplayOptions) -> Result<Replayed, ReplayRefused> {
    let mut parsed = services.source.read();
    if options.run.purpose == Purpose::Command {
        return replay_parsed(services, options, parsed);
    }
    let whole = &parsed.scenario;
    // The problems of the file as a whole are found in it, and not in one of its branches.
    check_branches(whole, &mut parsed.problems);
    let mut branch = None;
    if let Some(name) = &options.branch
        && parsed.problems.errors.is_empty()
    {
        let found = whole.branches.iter().find(|branch| branch.name == *name);
        let missing = || ReplayRefused::NoBranch(services.file.clone(), name.clone());
        branch = Some(found.ok_or_else(missing)?);
    }
    if options.run.purpose == Purpose::Test && branch.is_none() {
        for step in whole
            .steps
            .iter()
            .chain(&whole.stubs)
            .filter(|it| it.response.is_guessed)
        {
            let place = parsed.problems.sources.location(step.origin.span);
            services.console.note(&format!(
                "warning: the answer at {} is guessed; cli-replay update --record new {} gets the real one",
                place.shown(&services.file),
                services.file
            ));
        }
    }
    parsed.scenario = whole.for_test(branch);
    replay_parsed(services, options, parsed)
}

/// Like [`replay`], for a scenario that has been read. Its branches play no part.
pub fn replay_parsed(
    services: &Services,
    options: &ReplayOptions,
    mut parsed: ParsedScenario,
) -> Result<Replayed, ReplayRefused> {
    start_clock(services, &mut parsed.scenario);
    let run = parsed.scenario.run.clone();
    let expect = expect_that_counts(&options.run, parsed.scenario.expect.clone());
    let scenario = admit(services, &options.run.start, parsed)?;
    let meta = scenario.meta();
    let once = |services: &Services, options: &ReplayOptions| {
        with_plan(services, &options.run, meta, run.as_ref(), |there, plan| {
            let replay = Replay {
                services: there,
                options,
                plan,
                expect: &expect,
            };
            Ok(replay.in_new_session(&scenario)?)
        })
    };
    let began = services.recordings.now();
    let mut replayed = once(services, options)?;
    let second = SecondRun {
        services,
        options,
        run: &run.clone().unwrap_or_default(),
        has_real_tools: !meta.passthrough.is_empty(),
        first_took: services.recordings.now().saturating_sub(began),
        once: &once,
    };
    second.add_lines(&mut replayed);
    Ok(replayed)
}

/// A script that waits for a deadline gets there only if `date` knows of the sleeps that were skipped.
pub fn start_clock(services: &Services, scenario: &mut Scenario) {
    let meta = &scenario.meta;
    if meta.failure.is_none() || meta.clock.is_some() || scenario.names_command(DATE) {
        return;
    }
    let now = services.recordings.survey(&[], Places::default());
    scenario.meta.clock = Some(Clock {
        time: LocalTime {
            seconds: now.began.as_secs() as i64,
            utc_offset: now.utc_offset as i32,
        },
        zone: now.zone,
        answers: Vec::new(),
    });
}

/// The output and the files that a scenario expects are those of its own command.
fn expect_that_counts(options: &RunOptions, written: Option<Expect>) -> Expect {
    let written = written.unwrap_or_default();
    match (options.purpose, &options.command) {
        (Purpose::Command, _) => Expect::default(),
        (_, None) => written,
        (_, Some(_)) => Expect {
            exit: written.exit,
            ..Expect::default()
        },
    }
}

struct Replay<'a> {
    services: &'a Services<'a>,
    options: &'a ReplayOptions,
    plan: &'a RunPlan<'a>,
    expect: &'a Expect,
}

impl Replay<'_> {
    fn in_new_session(&self, scenario: &ValidScenario) -> Result<Replayed, AdapterError> {
        let Self { services, plan, .. } = *self;
        let name = services.programs.bare_name(&plan.argv[0]);
        let commands = start::commands_of(services, &plan.start, scenario, Some(&name));
        let session = start::start(services, &plan.start, scenario.clone(), &commands, true)?;
        let replayed = services.inside(&*session).and_then(|inside| {
            let intercepted = Intercepted {
                meta: scenario.meta(),
                commands: &commands,
                named: scenario.commands(),
                awaited: &[],
                only_command: scenario.only_command(),
                inside,
            };
            self.run_and_judge(&*session, intercepted)
        });
        // Windows removes no file that is open.
        drop(session);
        if let Err(error) = services.sessions.remove_owned(&services.key) {
            services.console.note(&format!("warning: {error}"));
        }
        replayed
    }

    fn run_and_judge(
        &self,
        session: &dyn OpenSession,
        intercepted: Intercepted,
    ) -> Result<Replayed, AdapterError> {
        let (services, options, plan) = (self.services, self.options, self.plan);
        let results = Results::await_from(services, session, self.expect);
        let watches_files = options.is_traced || results.needs_left_files();
        let at_start = watches_files.then(|| plan.entries_at_start(services));
        let ended = match plan.run(services, intercepted) {
            Ok(ended) => ended,
            Err(RunError::NotStarted(refusal)) => {
                services.console.note(&refusal.message);
                Ended::with(Exit::Code(refusal.code))
            }
            Err(RunError::Adapter(error)) => return Err(error),
        };
        let mut verdict = verify(session, services.environment, options.allow_unexpected);
        verdict.stopped = ended.stopped;
        if ended.stopped.is_none() {
            verdict.child = Some(ChildResult {
                exit: ended.exit.code(),
                expected: options.expect_exit.unwrap_or(self.expect.exit.here()),
            });
        }
        let redactor = Redactor::for_replay(&session.info().meta.redact_env, services.environment);
        let left = at_start.map(|at_start| plan.left_behind(services, &at_start, &ended));
        let left = left.unwrap_or_default();
        if options.run.output != ScriptOutput::Ours {
            judge_output(&mut verdict, &results, &ended, &left, &redactor);
        }
        verdict.sealed = plan.start.is_sealed;
        verdict.confined = plan.is_confined();
        verdict.warnings.extend(plan.warnings(&ended));
        verdict.error = ended.seal.refused.clone().or(verdict.error);
        let met_barrier = note_barrier(&mut verdict, &ended, &redactor);
        if options.run.isolation.keeps_failures
            && !verdict.passed()
            && let Some(folder) = plan.keep_sandbox()
        {
            let note = format!("the test's copy is kept at {}", folder.display());
            verdict.warnings.push(note);
        }
        let wants_coverage = options.lines == Lines::WithCoverage;
        let started = read_markers(
            services,
            plan,
            &ended,
            &redactor,
            &mut verdict,
            wants_coverage,
        );
        Ok(Replayed {
            started,
            outputs: [ended.streams.stdout.pipe, ended.streams.stderr.pipe],
            verdict,
            was_interrupted: ended.interrupted_at.is_some(),
            met_barrier,
            trace: options
                .is_traced
                .then(|| self.trace(session, ended, &left))
                .transpose()?,
        })
    }

    fn trace(
        &self,
        session: &dyn OpenSession,
        ended: Ended,
        left: &[LeftEntry],
    ) -> Result<Trace, AdapterError> {
        let mut captures = Captures::new();
        for (_, entry) in session.state().journal()? {
            captures.extend(entry.captures);
        }
        let places = session.info().places.clone();
        let read = |entry| LeftFile::of(entry, &places, self.services.files);
        let is_missing = |path: &Bytes| self.services.files.state(&path.path()).is_none();
        let missing = captures.iter().filter(|(_, value)| is_missing(value));
        Ok(Trace {
            missing: missing.map(|(id, _)| id.clone()).collect(),
            left: left.iter().map(read).collect(),
            places,
            captures,
            held: ended.held,
        })
    }
}

fn judge_output(
    verdict: &mut Verdict,
    results: &Results,
    ended: &Ended,
    left: &[LeftEntry],
    redactor: &Redactor,
) {
    // After a call that went wrong, the output would only tell of that again.
    let has_wrong_call = verdict.calls.iter().any(|call| verdict.call_fails(call));
    if ended.stopped.is_none() && !has_wrong_call {
        match results.judge(&ended.streams, left, redactor) {
            Ok(wrong) => verdict.wrong_results = wrong,
            Err(error) => verdict.error = Some(format!("expect: {error}")),
        }
    }
    verdict.printed = Some(Printed {
        stdout: redactor.mask(&ended.streams.stdout.bytes),
        stderr: redactor.mask(&ended.streams.stderr.bytes),
    });
}

/// The first refusal is the error, since the rest may follow from it. Tells whether there was one.
fn note_barrier(verdict: &mut Verdict, ended: &Ended, redactor: &Redactor) -> bool {
    let Some(log) = &ended.barrier else {
        return false;
    };
    let refusals = log.refusals.iter();
    let mut refusals = refusals.map(|refusal| redactor.mask_text(&refusal.to_string()));
    verdict.refusals = refusals
        .clone()
        .map(|message| Refused {
            message,
            site: None,
        })
        .collect();
    if let Some(first) = refusals.next() {
        verdict.warnings.extend(refusals);
        verdict.warnings.extend(verdict.error.replace(first));
    }
    if log.has_asked_name_server && !verdict.passed() {
        let hint = "a program tried to look a name up, which takes run.allow.network: true";
        verdict.warnings.push(hint.into());
    }
    !log.refusals.is_empty()
}
