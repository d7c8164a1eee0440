//! Reports as JSON. Field names are public: they may be added to, but never changed.

use anyhow::Result;
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::mismatch::describe_call;
use super::mistakes::{kind_word, sentence};
use super::palette::Palette;
use super::reason::describe_result;
use crate::domain::replay::{CallResult, Outcome, StepResult, Verdict};
use crate::domain::system::AdapterError;
use crate::ports::{Reporter, Style};

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub scenario: String,
    pub session: String,
    pub passed: bool,
    pub total_steps: usize,
    pub consumed_steps: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_exit: Option<i32>,
    pub sealed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mistakes: Vec<Mistake>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrong_results: Vec<String>,
    pub steps: Vec<Step>,
    pub calls: Vec<Call>,
}

#[derive(Serialize, Deserialize)]
pub struct Mistake {
    pub kind: String,
    pub call: usize,
    pub steps: Vec<usize>,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
pub struct Step {
    pub index: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    pub call_count: u64,
    pub min: u64,
    pub max: Option<u64>,
    pub passed: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    pub argv: Vec<String>,
    pub cwd: String,
    pub outcome: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stub: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// How long after the start of its test the call came. Only the record of a test has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

impl Step {
    fn of(index: usize, step: &StepResult) -> Self {
        let expectation = &step.expectation;
        let argv = bstr::join(" ", expectation.words().iter().map(|argument| &**argument));
        Self {
            index,
            id: step.id().map(String::from),
            file: step.included_file().map(String::from),
            label: expectation.group_prefix() + &argv.to_str_lossy(),
            group: expectation.group.as_ref().map(|group| group.name.clone()),
            call_count: step.count,
            min: expectation.calls.min,
            max: expectation.calls.max,
            passed: step.passed(),
        }
    }
}

impl Call {
    fn of(verdict: &Verdict, call: &CallResult) -> Self {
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
                .map(|argument| argument.to_str_lossy().into())
                .collect(),
            cwd: record.cwd.to_str_lossy().into(),
            outcome: outcome.into(),
            step,
            stub,
            exit: call.exit,
            stdin: record
                .stdin
                .as_ref()
                .map(|stdin| stdin.to_str_lossy().into()),
            error,
            seconds: None,
        }
    }
}

impl Report {
    pub fn of(verdict: &Verdict) -> Self {
        let steps = verdict.steps.iter().enumerate();
        let mut mistakes = Vec::new();
        for mistake in &verdict.alignment().mistakes {
            mistakes.push(Mistake {
                kind: kind_word(mistake).into(),
                call: mistake.call,
                steps: mistake.steps().into(),
                message: sentence(verdict, mistake),
            });
        }
        Self {
            scenario: verdict.scenario.clone(),
            session: verdict.session.clone(),
            passed: verdict.passed(),
            total_steps: verdict.steps.len(),
            consumed_steps: verdict.consumed_steps(),
            error: verdict.error(),
            child_exit: verdict.child.map(|child| child.exit),
            sealed: verdict.sealed,
            warnings: verdict.warnings.clone(),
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
