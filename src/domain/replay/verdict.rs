//! The verdict on a session, as plain data for reporters.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::alignment::{Alignment, MistakeKind};
use super::mismatch::Reason;
use super::results::{CallResult, StepResult};
use crate::domain::lines::{CallSite, Coverage};
use crate::domain::scenario::TEARDOWN_ID;
use crate::domain::system::{SUCCESS, Stop};
use crate::domain::text::{Bytes, plural};

/// Whether a session passed, and all that it was judged on.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub(crate) scenario: String,
    pub(crate) file: String,
    pub(crate) session: String,
    pub(crate) steps: Vec<StepResult>,
    pub(crate) calls: Vec<CallResult>,
    /// What went wrong with the session itself.
    pub(crate) error: Option<String>,
    pub(crate) child: Option<ChildResult>,
    pub(crate) stopped: Option<Stop>,
    pub(crate) allow_unexpected: bool,
    pub(crate) sealed: bool,
    pub(crate) confined: bool,
    pub(crate) warnings: Vec<String>,
    pub(crate) alignment: Option<Alignment>,
    /// It is there if the output was kept, and has its secrets masked.
    pub(crate) printed: Option<Printed>,
    pub(crate) wrong_results: Vec<WrongResult>,
    pub(crate) refusals: Vec<Refused>,
    /// The keys are the indexes of calls.
    pub(crate) sites: BTreeMap<usize, CallSite>,
    pub(crate) coverage: Coverage,
}

/// Something that the barrier refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Refused {
    pub message: String,
    pub site: Option<CallSite>,
}

/// A part of `expect` that the command did not meet.
#[derive(Clone, Debug)]
pub struct WrongResult {
    /// This is `stdout`, `stderr` or `the file PATH`.
    pub subject: String,
    pub line: u32,
    pub reason: Reason,
    /// It is text that must not occur.
    pub is_ruled_out: bool,
}

impl WrongResult {
    pub fn summary(&self) -> String {
        format!("{} is not as expected", self.subject)
    }
}

#[derive(Clone, Debug)]
pub struct Printed {
    pub stdout: Bytes,
    pub stderr: Bytes,
}

#[derive(Clone, Copy, Debug)]
pub struct ChildResult {
    pub exit: i32,
    pub expected: i32,
}

/// One reason why a session did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// The session could not be started, or its state cannot be trusted. The text says why.
    Session(String),
    /// The step at this index of [`Verdict::steps`] had too few calls.
    UnsatisfiedStep(usize),
    /// Nothing took the call at this index of [`Verdict::calls`].
    UnexpectedCall(usize),
    /// The call at this index of [`Verdict::calls`] could not be answered as the scenario says.
    FailedCall(usize),
    /// The command under test ended with the wrong exit code.
    ExitCode {
        /// The code that it ended with.
        actual: i32,
        /// The code that was expected of it.
        expected: i32,
    },
    /// The command under test was ended by `--timeout` or `--fail-fast`. The text says which.
    Stopped(String),
    /// The output or a file of the command is not as `expect` says. The text says which.
    WrongResult(String),
}

impl Verdict {
    /// A verdict on nothing yet. The scenario goes by the name of its file until its own is known.
    pub(crate) fn new(file: &str) -> Self {
        Self {
            scenario: file.into(),
            file: file.into(),
            session: String::new(),
            steps: Vec::new(),
            calls: Vec::new(),
            error: None,
            child: None,
            stopped: None,
            allow_unexpected: false,
            sealed: false,
            confined: false,
            warnings: Vec::new(),
            alignment: None,
            printed: None,
            wrong_results: Vec::new(),
            refusals: Vec::new(),
            sites: BTreeMap::new(),
            coverage: Coverage::default(),
        }
    }

    /// The verdict on a session that could not be started or found.
    pub(crate) fn of_error(file: &str, error: impl Display) -> Self {
        Self {
            error: Some(error.to_string()),
            ..Self::new(file)
        }
    }

    /// The scenario's name.
    pub fn scenario(&self) -> &str {
        &self.scenario
    }

    /// The scenario's file, as the user named it.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The scenario's steps, in the order in which they are written.
    pub fn steps(&self) -> &[StepResult] {
        &self.steps
    }

    /// The intercepted calls, in the order in which they came.
    pub fn calls(&self) -> &[CallResult] {
        &self.calls
    }

    /// Whether the command ran under the seal, so that calls by path were intercepted too.
    pub fn is_sealed(&self) -> bool {
        self.sealed
    }

    /// Whether the command ran behind the barrier, so that it could not change the machine.
    pub fn is_confined(&self) -> bool {
        self.confined
    }

    /// What did not fail the session, but may make it worth less than it seems.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether there are no [failures](Self::failures).
    pub fn passed(&self) -> bool {
        self.failures().is_empty()
    }

    /// Every reason why the session did not pass.
    pub fn failures(&self) -> Vec<Failure> {
        let mut failures = Vec::from_iter(self.error.clone().map(Failure::Session));
        for (index, step) in self.steps.iter().enumerate() {
            if !step.is_satisfied() {
                failures.push(Failure::UnsatisfiedStep(index));
            }
        }
        for (index, call) in self.calls.iter().enumerate() {
            if !self.call_fails(call) {
                continue;
            }
            if call.is_unexpected() {
                failures.push(Failure::UnexpectedCall(index));
            } else {
                failures.push(Failure::FailedCall(index));
            }
        }
        if let Some(ChildResult { exit, expected }) = self.child
            && exit != expected
        {
            failures.push(Failure::ExitCode {
                actual: exit,
                expected,
            });
        }
        if let Some(stop) = self.stopped {
            failures.push(Failure::Stopped(stop.to_string()));
        }
        let wrong_results = self.wrong_results.iter().map(WrongResult::summary);
        failures.extend(wrong_results.map(Failure::WrongResult));
        failures
    }

    /// The failures summed up in one line, or `None` for a pass.
    pub fn error(&self) -> Option<String> {
        let failures = self.failures();
        let count = |is_kind: fn(&&Failure) -> bool| failures.iter().filter(is_kind).count();
        let counts = [
            (
                count(|failure| matches!(failure, Failure::UnsatisfiedStep(_))),
                "unsatisfied step",
            ),
            (
                count(|failure| matches!(failure, Failure::UnexpectedCall(_))),
                "unexpected call",
            ),
            (
                count(|failure| matches!(failure, Failure::FailedCall(_))),
                "failed call",
            ),
        ];
        let mut reasons = Vec::from_iter(self.error.clone());
        for (count, noun) in counts {
            if count > 0 {
                reasons.push(plural(count, noun));
            }
        }
        reasons.extend(self.child_failure());
        reasons.extend(self.stopped.map(|stop| stop.to_string()));
        reasons.extend(self.wrong_results.iter().map(WrongResult::summary));
        (!reasons.is_empty()).then(|| reasons.join("; "))
    }

    /// The verdict on a test that has not cleaned up yet, so that the steps of its teardown may lack calls.
    pub(crate) fn before_teardown(self) -> Self {
        let mut lenient = self.clone();
        let is_of_test = |step: &&mut StepResult| step.id() != Some(TEARDOWN_ID);
        for step in lenient.steps.iter_mut().skip_while(is_of_test) {
            step.expectation.calls.min = 0;
        }
        lenient.alignment = None;
        // A failure is best explained by the steps as they are written.
        if lenient.passed() { lenient } else { self }
    }

    /// Whether the order or the number of the calls is among the failures.
    pub(crate) fn needs_alignment(&self) -> bool {
        let is_wrong = self.calls.iter().any(CallResult::is_unexpected)
            || !self.steps.iter().all(StepResult::is_satisfied);
        is_wrong && !self.allow_unexpected
    }

    /// Keeps the alignment, and fails each step whose forbidden call was made.
    pub(crate) fn set_alignment(&mut self, alignment: Alignment) {
        for mistake in &alignment.mistakes {
            if let MistakeKind::Forbidden { step } = mistake.kind {
                self.steps[step].forbidden_calls += 1 + mistake.repeats;
            }
        }
        let unexpected = self.calls.iter().filter(|call| call.is_unexpected());
        for call in unexpected.rev().take(alignment.unexamined) {
            if let Some(step) = call.forbidden_by() {
                self.steps[step].forbidden_calls += 1;
            }
        }
        self.alignment = Some(alignment);
    }

    /// The mistakes behind the unsatisfied steps and the unexpected calls.
    pub(crate) fn alignment(&self) -> Cow<'_, Alignment> {
        if let Some(alignment) = &self.alignment {
            return Cow::Borrowed(alignment);
        }
        let mut calls = Vec::new();
        let mut steps = Vec::new();
        for failure in self.failures() {
            match failure {
                Failure::UnexpectedCall(call) => calls.push(call),
                Failure::UnsatisfiedStep(step) => steps.push(step),
                _ => {}
            }
        }
        Cow::Owned(Alignment::of_each(calls, steps))
    }

    /// Whether the script does something else than the scenario says, and nothing that it rules out.
    pub(crate) fn is_out_of_date(&self) -> bool {
        let is_ruled_out = self.calls.iter().any(|call| call.ban().is_some());
        let has_other_results = self.wrong_results.iter().any(|it| !it.is_ruled_out);
        (self.needs_alignment() || has_other_results) && !is_ruled_out && self.error.is_none()
    }

    pub(crate) fn consumed_steps(&self) -> usize {
        self.steps.iter().filter(|step| step.count > 0).count()
    }

    pub(crate) fn call_fails(&self, call: &CallResult) -> bool {
        let is_excused = self.allow_unexpected && call.ban().is_none();
        call.failure.is_some() || (call.is_unexpected() && !is_excused)
    }

    pub(crate) fn child_failure(&self) -> Option<String> {
        let ChildResult { exit, expected } = self.child?;
        if exit == expected {
            None
        } else if expected == SUCCESS {
            Some(format!("the command exited with code {exit}"))
        } else {
            Some(format!(
                "the command exited with code {exit}, not {expected}"
            ))
        }
    }
}
