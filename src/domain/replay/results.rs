//! How each step and each call of a session fared.

use bstr::ByteSlice;

use super::journal::{CallRecord, Outcome};
use super::mismatch::Ban;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{Expectation, Location};

/// A step, and how often it was called.
#[derive(Clone, Debug)]
pub struct StepResult {
    pub(crate) location: Location,
    pub(crate) expectation: Expectation,
    pub(crate) count: u64,
    /// This many calls were made although the step forbids them.
    pub(crate) forbidden_calls: usize,
}

impl StepResult {
    pub(crate) fn new(location: Location, expectation: Expectation, count: u64) -> Self {
        Self {
            location,
            expectation,
            count,
            forbidden_calls: 0,
        }
    }

    /// The step's `id`, if it has one.
    pub fn id(&self) -> Option<&str> {
        self.expectation.id.as_deref()
    }

    /// The file in which the step is written, if that is one which the scenario includes.
    pub fn included_file(&self) -> Option<&str> {
        self.location.included.as_deref()
    }

    /// The patterns of the step's `argv` joined by spaces, after `[group:NAME] ` if it is in a group.
    pub fn label(&self) -> String {
        self.expectation.label()
    }

    /// The line on which the step is written, from 1.
    pub fn line(&self) -> u32 {
        self.location.line
    }

    /// How many calls the step took.
    pub fn call_count(&self) -> u64 {
        self.count
    }

    /// Whether the step had the calls that it requires, and none that it forbids.
    pub fn passed(&self) -> bool {
        self.is_satisfied() && self.forbidden_calls == 0
    }

    pub(crate) fn is_satisfied(&self) -> bool {
        self.count >= self.expectation.calls.min
    }
}

/// What became of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallOutcome {
    /// A step took it.
    Matched {
        /// The index of that step, from 0.
        step: usize,
    },
    /// No step took it, but a stub did.
    Stubbed {
        /// The index of that stub, from 0.
        stub: usize,
    },
    /// Nothing took it.
    Unexpected,
    /// It ran for real.
    Passthrough,
}

/// An intercepted call, with its secrets masked.
#[derive(Clone, Debug)]
pub struct CallResult {
    pub(crate) record: CallRecord,
    pub(crate) exit: Option<i32>,
    pub(crate) failure: Option<String>,
}

impl CallResult {
    /// The command's name and its arguments. Bytes that are not UTF-8 become U+FFFD.
    pub fn argv(&self) -> Vec<String> {
        let arguments = self.record.argv.iter();
        arguments
            .map(|argument| argument.to_str_lossy().into_owned())
            .collect()
    }

    /// What became of the call.
    pub fn outcome(&self) -> CallOutcome {
        match self.record.outcome {
            Outcome::Matched { step, .. } => CallOutcome::Matched {
                step: step as usize,
            },
            Outcome::Stubbed { stub, .. } => CallOutcome::Stubbed {
                stub: stub as usize,
            },
            Outcome::Unexpected(_) | Outcome::Undecided => CallOutcome::Unexpected,
            Outcome::Passthrough => CallOutcome::Passthrough,
        }
    }

    /// The exit code that the caller got, if the call has ended.
    pub fn exit_code(&self) -> Option<i32> {
        self.exit
    }

    /// Why a call that was taken could not be answered as the scenario says.
    pub fn failure(&self) -> Option<&str> {
        self.failure.as_deref()
    }

    pub(crate) fn is_unexpected(&self) -> bool {
        matches!(self.record.outcome, Outcome::Unexpected(_))
    }

    pub(crate) fn ban(&self) -> Option<&Ban> {
        match &self.record.outcome {
            Outcome::Unexpected(mismatch) => mismatch.ban.as_ref(),
            _ => None,
        }
    }

    /// The step with `max: 0` whose every criterion the matcher found this call to meet.
    pub(crate) fn forbidden_by(&self) -> Option<usize> {
        match self.ban()? {
            Ban::Step(step) => Some(*step as usize),
            Ban::Never(_) => None,
        }
    }

    pub(crate) fn mask(&mut self, redactor: &Redactor) {
        let CallRecord {
            argv,
            cwd,
            stdin,
            outcome,
            ..
        } = &mut self.record;
        let mut texts = vec![cwd];
        texts.extend(argv);
        texts.extend(stdin);
        if let Outcome::Unexpected(mismatch) = outcome {
            texts.extend(mismatch.texts());
        }
        for text in texts {
            *text = redactor.mask(text);
        }
        if let Some(reason) = &mut self.failure {
            *reason = redactor.mask_text(reason);
        }
    }
}
