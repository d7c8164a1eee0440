//! Turns a finished run into a scenario file.

use std::ffi::OsString;
use std::time::Duration;

use super::record_check::{Checked, Rehearsal};
use super::record_inputs::note_leftovers;
use super::record_options::RecordOptions;
use super::recorded::{NotSaved, Saved};
use super::services::Services;
use crate::domain::files::way_between;
use crate::domain::recording::{
    Composition, Invocation, RecordedCall, RunFacts, compose, needs_person, note_temporary_entries,
};
use crate::domain::scenario::{Expect, Meta, Run};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Destination, Draft, Ended, Recording};

const LARGEST_REPEATED_INPUT: usize = 200;

/// A run that has ended, and all that its scenario is made from.
pub struct FinishedRun<'a> {
    pub services: &'a Services<'a>,
    pub options: &'a RecordOptions,
    pub recording: &'a dyn Recording,
    pub argv: &'a [OsString],
    pub ended: &'a Ended,
    pub meta: Meta,
    pub facts: RunFacts,
}

impl FinishedRun<'_> {
    pub fn save(mut self, rehearsal: Option<Rehearsal>) -> Result<Saved, NotSaved> {
        let calls = self.calls()?;
        let mut is_interrupted = self.ended.interrupted_at.is_some();
        let mut check = None;
        if let Some(mut rehearsal) = rehearsal.filter(|_| !is_interrupted) {
            if needs_person(&calls, self.recording.spool())? {
                rehearsal.note_need_of_person();
            }
            let mut edition = |lessons: &[_], file: &_| {
                self.facts.lessons = lessons.to_vec();
                let mut draft = self.recording.draft_of(file);
                let scenario = self.compose(&calls, &mut *draft)?.scenario;
                draft.publish(&scenario, Destination::Replace)?;
                Ok(scenario)
            };
            match rehearsal.check(&mut edition)? {
                Checked::Interrupted => is_interrupted = true,
                Checked::Done(result) => check = Some(result),
            }
        }

        let exit = self.ended.exit.code();
        let has_wrong_exit = self
            .options
            .required_exit
            .is_some_and(|required| required != exit);
        let destination = if is_interrupted {
            Destination::INTERRUPTED
        } else if (has_wrong_exit || matches!(check, Some(Err(_))))
            && !self.services.source.is_blank()
        {
            Destination::Beside("failed")
        } else {
            Destination::Replace
        };
        let mut draft = self.recording.draft();
        let composition = self.compose(&calls, &mut *draft)?;
        let published = draft.publish(&composition.scenario, destination)?;
        Ok(Saved {
            path: published.path,
            composition,
            was_interrupted: is_interrupted || published.was_interrupted,
            check,
        })
    }

    fn calls(&mut self) -> Result<Vec<RecordedCall>, NotSaved> {
        if let Some(reason) = &self.ended.refused {
            return Err(NotSaved::Incomplete(AdapterError::new(reason)));
        }
        let mut calls = self.recording.calls().map_err(NotSaved::Incomplete)?;
        // A tool that is recorded directly may be meant to run until it is interrupted.
        if let Some(interrupted_at) = self.ended.interrupted_at
            && !self.options.commands.is_empty()
        {
            calls.retain(|call| had_finished(call, interrupted_at));
        }
        let may_be_empty = self.options.allow_empty && self.ended.interrupted_at.is_none();
        if calls.is_empty() && !may_be_empty {
            return Err(NotSaved::NoCalls);
        }
        note_leftovers(self.services.files, &mut calls);
        note_temporary_entries(&calls, self.recording.spool(), &mut self.facts)
            .map_err(NotSaved::Incomplete)?;
        Ok(calls)
    }

    /// A run that was cut short, or had no command, is no test. Nor is a direct recording with more than a line or two of
    /// input, which would stand in the file twice.
    fn invocation(&self) -> Option<Invocation> {
        let streams = self.ended.streams.clone();
        let is_direct = self.options.commands.is_empty();
        if self.argv.is_empty()
            || self.ended.interrupted_at.is_some()
            || (is_direct && streams.stdin.bytes.len() > LARGEST_REPEATED_INPUT)
        {
            return None;
        }
        let mut command = Vec::from_iter(self.argv.iter().map(Bytes::from_os));
        if is_direct {
            command[0] = self.services.programs.bare_name(&self.argv[0]).into();
        }
        let workdir = self.facts.places.workdir.last()?;
        let Run {
            timeout, isolate, ..
        } = self.options.earlier_run;
        Some(Invocation {
            run: Run {
                command,
                cwd: way_between(&self.services.scenario_folder, &workdir.path()),
                timeout,
                isolate,
                ..Run::default()
            },
            exit: self.ended.exit.code(),
            streams,
            files: Default::default(),
            expects_output: self.options.expect_output,
        })
    }

    fn compose(
        &self,
        calls: &[RecordedCall],
        draft: &mut dyn Draft,
    ) -> Result<Composition, NotSaved> {
        let mut rules = self
            .options
            .rules(self.meta.clone(), self.services.environment)
            .map_err(AdapterError::new)?;
        rules.invocation = self.invocation();
        let mut composition = compose(calls, self.recording.spool(), &self.facts, rules, draft)?;
        let warning = composition
            .constant_paths
            .warning(&self.facts, self.services.files);
        composition.warnings.extend(warning);
        self.note_terminals(calls, &mut composition)?;
        Ok(composition)
    }

    fn note_terminals(
        &self,
        calls: &[RecordedCall],
        composition: &mut Composition,
    ) -> Result<(), NotSaved> {
        let had_terminal = calls.iter().any(|call| call.start.terminal.is_some());
        composition.missed_terminal = had_terminal && !self.options.pty;
        let scenario = &mut composition.scenario;
        if scenario.run.is_none() || !needs_person(calls, self.recording.spool())? {
            return Ok(());
        }
        // An `expect` cannot stand without its `run`.
        let mut outcome = "so that test will fail";
        if scenario
            .expect
            .as_ref()
            .is_none_or(|expect| *expect == Expect::default())
        {
            (scenario.run, scenario.expect) = (None, None);
            outcome = "so the scenario has no `run`";
        }
        composition.warnings.push(format!(
            "a call needs this terminal, and `cli-replay test` gives a script none, {outcome}"
        ));
        Ok(())
    }
}

/// A call that the script itself had signalled before the interruption is part of the recording.
fn had_finished(call: &RecordedCall, interrupted_at: Duration) -> bool {
    call.end
        .as_ref()
        .is_some_and(|end| !end.signalled || end.at < interrupted_at)
}
