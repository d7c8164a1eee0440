//! Keeps what a script does after each failure as a branch, so that `test` notices when that changes.

use std::mem;

use super::runs::{harmless, run_once, with_failure};
use crate::app::record::again::settings_over;
use crate::app::record::options::RecordOptions;
use crate::app::record::probe::{Probe, Probed};
use crate::app::replay::{Lines, ReplayOptions, start_clock};
use crate::app::run::{RunPlan, with_plan};
use crate::app::services::Services;
use crate::app::session::start::admit;
use crate::app::update::UpdateError;
use crate::domain::faults::{
    AnswerSource, FaultTarget, LaterCall, Rewritten, begin_branch, catch_all, complete_branch,
};
use crate::domain::pattern::{ANY, has_braces};
use crate::domain::recording::{
    Composition, Findings, Invocation, KnownCaptures, Left, Watch, compose,
};
use crate::domain::replay::Verdict;
use crate::domain::scenario::{
    Bounds, Branch, Expect, FileCheck, Origin, ParsedScenario, Run, SLEEP, Scenario, Step,
};
use crate::domain::system::{AdapterError, Streams};
use crate::domain::update::{
    Binding, Lineage, Revision, UpdatePlan, known_captures, patterns_of, renumber_secrets,
};
use crate::ports::ScenarioEditor;

/// A value that no rule names shows itself in one of these replays.
const MOST_TRIES: usize = 8;

/// The verdict's warnings say what was written, and what could not be.
pub fn save(
    services: &Services,
    options: &ReplayOptions,
    editor: &dyn ScenarioEditor,
    targets: &[FaultTarget],
) -> Result<Verdict, UpdateError> {
    let old = services.source.read();
    let mut saver = Saver {
        services,
        options: ReplayOptions {
            lines: Lines::OfFailures,
            ..options.clone()
        },
        parsed: old.clone(),
    };
    let mut verdict = Verdict::new(&services.file);
    let mut written = 0;
    for target in targets {
        let before = saver.parsed.scenario.clone();
        match saver.add_branch(target) {
            Ok(is_new) => written += usize::from(is_new),
            Err(error @ UpdateError::Interrupted(_)) => return Err(error),
            Err(error) => {
                saver.parsed.scenario = before;
                let label = &target.label;
                verdict
                    .warnings
                    .push(format!("no branch was saved for {label}: {error}"));
            }
        }
    }
    if written == 0 {
        return Ok(verdict);
    }
    // The commands of a branch are intercepted in every test of its scenario.
    if let Some(error) = saver.replay(None)?.error() {
        return Err(UpdateError::Call(format!(
            "with the branches, the test would fail: {error}"
        )));
    }
    let revision = Revision {
        lineage: (0..old.scenario.steps.len()).map(Lineage::Stays).collect(),
        scenario: saver.parsed.scenario,
    };
    editor.replace(&editor.patched(&old, &revision)?)?;
    let noun = if written == 1 { "branch" } else { "branches" };
    verdict.warnings.push(format!("saved {written} {noun}"));
    Ok(verdict)
}

struct Saver<'a> {
    services: &'a Services<'a>,
    options: ReplayOptions,
    parsed: ParsedScenario,
}

impl Saver<'_> {
    /// Tells whether the scenario has changed. A saved branch that still passes stays as it is.
    fn add_branch(&mut self, target: &FaultTarget) -> Result<bool, UpdateError> {
        let mut branch = begin_branch(&mut self.parsed.scenario, target);
        let branches = &self.parsed.scenario.branches;
        let place = branches.iter().position(|it| it.name == branch.name);
        if let Some(index) = place
            && self
                .replay(Some(&branches[index]))
                .is_ok_and(|it| it.passed())
        {
            return Ok(false);
        }
        let (later, expect) = self.observe(target)?;
        complete_branch(&mut self.parsed.scenario, &mut branch, target, later);
        branch.expect = Some(expect);
        self.settle(&mut branch)?;
        let branches = &mut self.parsed.scenario.branches;
        match place {
            Some(index) => branches[index] = branch,
            None => branches.push(branch),
        }
        Ok(true)
    }

    fn replay(&self, branch: Option<&Branch>) -> Result<Verdict, UpdateError> {
        let (test, _) = harmless(self.services, &self.options, &self.parsed, branch);
        let replayed = run_once(self.services, &self.options, test).map_err(AdapterError::new)?;
        if replayed.was_interrupted {
            return Err(UpdateError::Interrupted(1));
        }
        Ok(replayed.verdict)
    }

    /// Loosens what differs from one run to the next, until the branch passes.
    fn settle(&self, branch: &mut Branch) -> Result<(), UpdateError> {
        let mut verdict = self.replay(Some(branch))?;
        for _ in 0..MOST_TRIES {
            if verdict.passed() || !loosen(branch, &verdict) {
                break;
            }
            verdict = self.replay(Some(branch))?;
        }
        let differs =
            |error| UpdateError::Call(format!("it goes another way in each run: {error}"));
        verdict.error().map(differs).map_or(Ok(()), Err)
    }

    /// Makes the run again under a recorder, which can write the calls that no step has.
    fn observe(&self, target: &FaultTarget) -> Result<(Vec<LaterCall>, Expect), UpdateError> {
        let (services, options) = (self.services, &self.options.run);
        let (mut test, mut rewritten) = with_failure(services, &self.options, &self.parsed, target);
        start_clock(services, &mut test.scenario);
        let scenario = &mut test.scenario;
        if !scenario.names_command(SLEEP) && options.start.allowlist(&scenario.meta).allows(SLEEP) {
            scenario.stubs.push(catch_all(SLEEP));
            rewritten.stubs.push(AnswerSource::Stub);
        }
        let scenario = scenario.clone();
        let valid = admit(services, &options.start, test)?;
        let observe = |there: &Services, plan: &RunPlan| {
            let probe = Probe {
                services: there,
                scenario: &valid,
                plan,
                watch: Watch::default(),
                aliases: Vec::new(),
                finds_left_files: true,
            };
            let probed = probe.run(UpdatePlan::default())?;
            if probed.ended.interrupted_at.is_some() {
                return Err(UpdateError::Interrupted(1));
            } else if let Some(failure) = &probed.failure {
                return Err(UpdateError::Call(failure.clone()));
            }
            let sources = self.parsed.problems.sources.files().iter();
            let known = known_captures(sources.map(|file| &*file.text), &probed.journal);
            let mut recording = self.compose(there, &scenario, &probed, &known)?;
            let later = later_calls(&scenario, &rewritten, &probed, &recording, &known);
            Ok((later, only_presence(recording.scenario.expect.take())))
        };
        with_plan(
            services,
            options,
            valid.meta(),
            scenario.run.as_ref(),
            observe,
        )
    }

    fn compose(
        &self,
        there: &Services,
        scenario: &Scenario,
        probed: &Probed,
        known: &KnownCaptures,
    ) -> Result<Composition, UpdateError> {
        let mut asked = RecordOptions::default();
        // The run had placeholders for what the patterns of the recording hid.
        let recorded = self.parsed.scenario.meta.recorded.as_ref();
        asked.redact = vec![MATCHES_NOTHING.into(); recorded.map_or(0, |it| it.redact_patterns)];
        let settings = settings_over(&self.parsed, &there.file, &asked, "")?;
        let mut rules = settings.rules(scenario.meta.clone(), there.environment)?;
        (rules.stubs, rules.omit) = Default::default();
        rules.known = Some(known.clone());
        rules.invocation = Some(Invocation {
            run: Run::default(),
            exit: probed.ended.exit.code(),
            streams: Streams::default(),
            expects_output: false,
            files: Default::default(),
        });
        let given = probed
            .calls
            .iter()
            .flat_map(|it| &it.start.temporary_entries);
        let mut missing = Vec::from_iter(given.map(|(path, _)| path.clone()));
        missing.retain(|path| there.files.state(&path.path()).is_none());
        let findings = Findings {
            left: Some(Left {
                missing,
                files: probed.left.clone().unwrap_or_default(),
                is_complete: true,
                at: probed.facts.ended,
            }),
            ..Findings::default()
        };
        let mut facts = probed.facts.clone();
        facts
            .places
            .named
            .retain(|name, _| scenario.meta.dirs.contains_key(name));
        let (store, mut draft) = (probed.recording.store(), probed.recording.draft());
        Ok(compose(
            &probed.calls,
            store,
            &facts,
            rules,
            &findings,
            &mut *draft,
        )?)
    }
}

const MATCHES_NOTHING: &str = r"\b\B";

fn later_calls(
    scenario: &Scenario,
    rewritten: &Rewritten,
    probed: &Probed,
    recording: &Composition,
    known: &KnownCaptures,
) -> Vec<LaterCall> {
    let mut binding = Binding::new(&scenario.meta, known, &recording.binders);
    let (mut later, mut has_failed) = (Vec::new(), false);
    for (call, fresh) in probed.matches.iter().zip(&recording.scenario.steps) {
        let (source, mut step) = match (call.stub, call.picked) {
            (Some(stub), _) => (rewritten.stubs[stub], scenario.stubs[stub].clone()),
            (_, Some(step)) => (rewritten.steps[step], scenario.steps[step].clone()),
            _ => continue,
        };
        if source == AnswerSource::Invented {
            step = Step {
                expectation: fresh.expectation.clone(),
                ..Step::default()
            };
            binding.refer(&mut step.expectation.argv);
            for pattern in patterns_of(&mut step.expectation) {
                renumber_secrets(pattern, &scenario.meta, known);
            }
        }
        for pattern in patterns_of(&mut step.expectation) {
            binding.complete(pattern);
        }
        binding.pass(&step);
        if has_failed && source != AnswerSource::Stub {
            let expectation = &mut step.expectation;
            (expectation.id, expectation.group, expectation.chains) = Default::default();
            (expectation.calls, step.may_fail, step.origin) =
                (Bounds::default(), false, Origin::default());
            later.push(LaterCall { step, source });
        }
        has_failed |= call.stub.is_none() && call.picked == Some(rewritten.failing_step);
    }
    later
}

/// What a script leaves after a failure, such as a log, is worth checking only by its name.
fn only_presence(expect: Option<Expect>) -> Expect {
    let mut expect = expect.unwrap_or_default();
    for file in &mut expect.files {
        if file.check != FileCheck::Absent {
            file.check = FileCheck::Exists;
        }
    }
    expect
}

/// Tells whether there was anything to loosen.
fn loosen(branch: &mut Branch, verdict: &Verdict) -> bool {
    let Some(call) = verdict.calls.iter().find(|call| call.is_unexpected()) else {
        let expect = branch.expect.get_or_insert_default();
        expect.files.clear();
        return mem::take(&mut expect.only_files);
    };
    let argv = &call.record.argv;
    let differences = |step: &Step| {
        let patterns = &step.expectation.argv;
        let differs = |&at: &usize| !has_braces(&patterns[at]) && patterns[at] != argv[at];
        let is_alike = patterns.len() == argv.len() && patterns[0] == argv[0];
        Some(Vec::from_iter(
            (1..argv.len()).filter(|_| is_alike).filter(differs),
        ))
        .filter(|it| !it.is_empty())
    };
    let steps = branch.steps.iter_mut();
    let alike = steps.filter_map(|step| Some((differences(step)?, step)));
    let Some((positions, step)) = alike.min_by_key(|(positions, _)| positions.len()) else {
        return false;
    };
    for position in positions {
        step.expectation.argv[position] = ANY.into();
    }
    true
}
