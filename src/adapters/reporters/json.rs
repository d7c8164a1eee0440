//! Reports as JSON. Field names are public: they may be added to, but never changed.

use std::borrow::Cow;

use anyhow::Result;
use bstr::ByteSlice;
use serde::Serialize;

use super::mismatch::describe_call;
use super::mistakes::{kind_word, sentence};
use super::palette::Palette;
use super::reason::describe_result;
use crate::domain::replay::{CallResult, Outcome, StepResult, Verdict};
use crate::domain::system::AdapterError;
use crate::ports::{Reporter, Style};

#[derive(Serialize)]
struct Report<'a> {
    scenario: &'a str,
    session: &'a str,
    passed: bool,
    total_steps: usize,
    consumed_steps: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    child_exit: Option<i32>,
    sealed: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    mistakes: Vec<Mistake>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    wrong_results: Vec<String>,
    steps: Vec<Step<'a>>,
    calls: Vec<Call<'a>>,
}

#[derive(Serialize)]
struct Mistake {
    kind: &'static str,
    call: usize,
    steps: Vec<usize>,
    message: String,
}

#[derive(Serialize)]
struct Step<'a> {
    index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    group: Option<&'a str>,
    call_count: u64,
    min: u64,
    max: Option<u64>,
    passed: bool,
}

#[derive(Serialize)]
struct Call<'a> {
    argv: Vec<Cow<'a, str>>,
    cwd: Cow<'a, str>,
    outcome: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stub: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stdin: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl<'a> Step<'a> {
    fn of(index: usize, step: &'a StepResult) -> Self {
        let expectation = &step.expectation;
        let argv = bstr::join(" ", expectation.words().iter().map(|argument| &**argument));
        Self {
            index,
            id: step.id(),
            file: step.included_file(),
            label: expectation.group_prefix() + &argv.to_str_lossy(),
            group: expectation.group.as_ref().map(|group| group.name.as_str()),
            call_count: step.count,
            min: expectation.calls.min,
            max: expectation.calls.max,
            passed: step.passed(),
        }
    }
}

impl<'a> Call<'a> {
    fn of(verdict: &Verdict, call: &'a CallResult) -> Self {
        let record = &call.record;
        let (outcome, step, stub) = match record.outcome {
            Outcome::Matched { step, .. } => ("matched", Some(step), None),
            Outcome::Unexpected(_) | Outcome::Undecided => ("unexpected", None, None),
            Outcome::Stubbed { stub, .. } => ("matched", None, Some(stub)),
            Outcome::Passthrough => ("passthrough", None, None),
        };
        let mut error = call.failure.clone();
        if call.is_unexpected() {
            error = Some(describe_call(
                &verdict.scenario,
                &verdict.file,
                record,
                None,
                Palette::PLAIN,
            ));
        }
        Self {
            argv: record
                .argv
                .iter()
                .map(|argument| argument.to_str_lossy())
                .collect(),
            cwd: record.cwd.to_str_lossy(),
            outcome,
            step,
            stub,
            exit: call.exit,
            stdin: record.stdin.as_ref().map(|stdin| stdin.to_str_lossy()),
            error,
        }
    }
}

impl<'a> Report<'a> {
    fn of(verdict: &'a Verdict) -> Self {
        let steps = verdict.steps.iter().enumerate();
        let mut mistakes = Vec::new();
        for mistake in &verdict.alignment().mistakes {
            mistakes.push(Mistake {
                kind: kind_word(mistake),
                call: mistake.call,
                steps: mistake.steps().into(),
                message: sentence(verdict, mistake),
            });
        }
        Self {
            scenario: &verdict.scenario,
            session: &verdict.session,
            passed: verdict.passed(),
            total_steps: verdict.steps.len(),
            consumed_steps: verdict.consumed_steps(),
            error: verdict.error(),
            child_exit: verdict.child.map(|child| child.exit),
            sealed: verdict.sealed,
            warnings: &verdict.warnings,
            mistakes,
            wrong_results: verdict
                .wrong_results
                .iter()
                .map(|result| describe_result(result, &verdict.file, Palette::PLAIN))
                .collect(),
            steps: steps.map(|(index, step)| Step::of(index, step)).collect(),
            calls: verdict
                .calls
                .iter()
                .map(|call| Call::of(verdict, call))
                .collect(),
        }
    }
}

pub struct JsonReporter;

impl Reporter for JsonReporter {
    fn name(&self) -> &'static str {
        "json"
    }

    fn extension(&self) -> Option<&'static str> {
        Some("json")
    }

    fn report(&self, verdict: &Verdict, _: Style) -> Result<String, AdapterError> {
        let json = serde_json::to_string_pretty(&Report::of(verdict)).map_err(AdapterError::new)?;
        Ok(json + "\n")
    }
}
