//! Makes the revised scenario from the old one and a recording of the run.

use std::collections::BTreeSet;

use super::arrange::{Slot, arrange};
use super::call_match::Source;
use super::captures::{Binding, all_values, bound_by, patterns_of, renumber_secrets};
use super::losses::{require_forks, require_no_loss};
use super::patcher::Patcher;
use super::renames::Renames;
use super::reviser::{Observed, ReviseError, Reviser};
use super::revision::{Lineage, Revision};
use super::settings::complete_meta;
use crate::domain::pattern::{Captures, Scope, escaped};
use crate::domain::scenario::{Bounds, FileId, Scenario, Step, Template};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

pub fn revise(run: &Observed) -> Result<Revision, ReviseError> {
    let old = run.placing.scenario;
    let values = all_values(run.journal, &run.recording.generalised);
    let stored = |name: &str| Ok(values.get(name).cloned());
    let mut reviser = Reviser {
        run,
        old,
        fresh: fresh_steps(run),
        patcher: Patcher {
            scope: Scope::new(run.variables, &stored),
            contents: run.contents,
            yaml: run.yaml,
        },
        binding: Binding::new(&old.meta, run.known, &run.recording.binders),
    };
    let slots = arrange(run.placing, &reviser.fresh);
    let mut scenario = Scenario {
        steps: Vec::new(),
        ..old.clone()
    };
    for slot in &slots {
        scenario.steps.push(reviser.step(slot)?);
    }
    reviser.refresh_stubs(&mut scenario)?;
    reviser.add_stubs(&mut scenario)?;
    reviser.follow_output(&mut scenario)?;
    reviser.follow_files(&mut scenario);
    fill_in_dropped_captures(old, &mut scenario, &values);
    scenario
        .meta
        .clock
        .clone_from(&run.recording.scenario.meta.clock);
    complete_meta(
        old,
        &mut scenario,
        &run.recording.scenario.meta,
        run.contents,
    );
    let lineage = slots.iter().map(|slot| slot.lineage).collect();
    let revision = Revision { scenario, lineage };
    require_forks(old, &revision.scenario)?;
    require_no_loss(run, &revision)?;
    Ok(revision)
}

/// An answer or `expect` may still refer to what no step binds any more.
fn fill_in_dropped_captures(old: &Scenario, new: &mut Scenario, values: &Captures) {
    let bound_in = |scenario: &Scenario| {
        let mut ids = BTreeSet::new();
        for step in scenario.steps.iter().chain(&scenario.stubs) {
            ids.extend(bound_by(&step.expectation, &scenario.meta));
            ids.extend(step.response.capture.keys().cloned());
        }
        ids
    };
    let with_value = |id: String| {
        let value = values.get(&id).map(|value| escaped(value));
        (id, Bytes(value.unwrap_or_default()))
    };
    let dropped = &bound_in(old) - &bound_in(new);
    let renames = Renames::of_captures(dropped.into_iter().map(with_value));
    for step in new.steps.iter_mut().chain(&mut new.stubs) {
        renames.apply_to_response(&mut step.response);
    }
    if let Some(expect) = &mut new.expect {
        for pattern in expect
            .stdout
            .iter_mut()
            .chain(&mut expect.stderr)
            .chain(expect.written.values_mut())
        {
            renames.apply_to_text(pattern);
        }
    }
}

/// The recording's steps, as they must be written in this scenario.
fn fresh_steps(run: &Observed) -> Vec<Step> {
    let (meta, recording) = (&run.placing.scenario.meta, &run.recording.scenario);
    let mut steps = recording.steps.clone();
    for Step { expectation, .. } in &mut steps {
        if meta.cwd.is_some() && meta.cwd != recording.meta.cwd {
            expectation.cwd = expectation.cwd.take().or(recording.meta.cwd.clone());
        }
        for (name, shared) in &meta.match_env {
            if !expectation.env.contains_key(name) {
                expectation.unset_env.insert(name.clone());
            } else if expectation.env.get(name) == Some(shared) {
                expectation.env.remove(name);
            }
        }
        for pattern in patterns_of(expectation) {
            renumber_secrets(pattern, meta, run.known);
        }
    }
    steps
}

/// Bounds that were exact stay exact, and a range only widens.
fn bounds_for(old: Bounds, count: u64) -> Bounds {
    if old.max == Some(old.min) {
        return Bounds {
            min: count,
            max: Some(count),
        };
    }
    Bounds {
        min: old.min.min(count),
        max: old.max.map(|max| max.max(count)),
    }
}

impl Reviser<'_> {
    fn step(&mut self, slot: &Slot) -> Result<Step, AdapterError> {
        let old = slot
            .lineage
            .old()
            .map(|index| (index, &self.old.steps[index]));
        let mut step = old.map(|(_, step)| step.clone()).unwrap_or_default();
        if let Some(&call) = slot.calls.first() {
            let matches = self.run.placing.matches;
            let mut fresh = self.fresh[call].clone();
            self.binding.refer(&mut fresh.expectation.argv);
            let differences = old.and_then(|(index, _)| matches[call].differences(index));
            if let Some(differences) = differences {
                let (words, meta) = (&fresh.expectation.argv, &self.old.meta);
                Renames::of(&step.expectation, differences, words, meta)
                    .apply_to_response(&mut step.response);
                step.response.is_guessed |= step.response.has_fixed_output();
                step.expectation =
                    self.patcher
                        .criteria(&step.expectation, differences, &fresh.expectation)?;
            } else if old.is_none() {
                step.expectation = fresh.expectation.clone();
            }
            // What the old script awaited, a fresh answer may leave to the criteria.
            let loses_script = matches[call].was_real()
                && step.response.script.is_some()
                && fresh.response.script.is_none();
            let gains_input = differences
                .is_some_and(|differences| differences.arguments.is_some())
                && self.old.meta.recorded.is_some()
                && step.response.script.is_none()
                && step.response.run.is_none();
            if (loses_script || gains_input) && !step.expectation.reads_stdin() {
                step.expectation.stdin = fresh.expectation.stdin;
                step.expectation.stdin_check = fresh.expectation.stdin_check;
            }
            if old.is_none() || differences.is_some() || loses_script {
                for pattern in patterns_of(&mut step.expectation) {
                    self.binding.complete(pattern);
                }
            }
            if old.is_none() || matches[call].was_real() {
                step.response = self.patcher.answer(
                    &step.response,
                    &fresh.response,
                    self.inherited_language(slot),
                )?;
            }
            step.response.is_guessed |= old.is_none() && matches[call].source == Source::Nowhere;
            step.expectation.calls = self.bounds(slot, step.expectation.calls);
        }
        step.expectation.group = slot.group.clone();
        step.expectation.chains = slot.chains.clone();
        self.binding.pass(&step);
        Ok(step)
    }

    /// A new step may land in an included file, which has a language of its own.
    fn inherited_language(&self, slot: &Slot) -> Option<Template> {
        let is_included = |step: &Step| {
            step.origin
                .span
                .is_some_and(|span| span.file != FileId::default())
        };
        let is_unsure = slot.lineage == Lineage::New && self.old.steps.iter().any(is_included);
        (!is_unsure).then_some(self.old.meta.template)
    }

    /// A step must not have room for the calls that got steps of their own for their other answers.
    fn bounds(&self, slot: &Slot, old: Bounds) -> Bounds {
        let count = slot.calls.len() as u64;
        let mut bounds = bounds_for(old, count);
        if bounds.has_room(count) {
            let places = self.run.placing.places.iter().flatten();
            if places
                .filter(|place| Some(place.step) == slot.lineage.old())
                .count()
                > slot.calls.len()
            {
                bounds.max = Some(count);
            }
        }
        bounds
    }
}
