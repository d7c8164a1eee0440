//! Reports as JSON. Field names are public: they may be added to, but never changed.

use std::borrow::Cow;

use anyhow::Result;
use bstr::ByteSlice;
use serde::Serialize;

use super::Palette;
use super::mismatch::describe_call;
use crate::domain::replay::{CallResult, Outcome, Verdict};
use crate::ports::Reporter;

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
    steps: Vec<Step<'a>>,
    calls: Vec<Call<'a>>,
}

#[derive(Serialize)]
struct Step<'a> {
    index: usize,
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
    exit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stdin: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

fn call<'a>(verdict: &Verdict, call: &'a CallResult) -> Call<'a> {
    let record = &call.record;
    let (outcome, step) = match record.outcome {
        Outcome::Matched { step, .. } => ("matched", Some(step)),
        Outcome::Unexpected(_) => ("unexpected", None),
        Outcome::Passthrough => ("passthrough", None),
    };
    let mismatch = call.is_unexpected().then(|| {
        describe_call(
            &verdict.scenario,
            &verdict.file,
            record,
            None,
            Palette::PLAIN,
        )
    });
    Call {
        argv: record
            .argv
            .iter()
            .map(|argument| argument.to_str_lossy())
            .collect(),
        cwd: record.cwd.to_str_lossy(),
        outcome,
        step,
        exit: call.exit,
        stdin: record.stdin.as_ref().map(|stdin| stdin.to_str_lossy()),
        error: mismatch.or(call.failure.clone()),
    }
}

pub struct JsonReporter;

impl Reporter for JsonReporter {
    fn report(&self, verdict: &Verdict) -> Result<String> {
        let steps = verdict.steps.iter().enumerate().map(|(index, step)| {
            let expectation = &step.expectation;
            Step {
                index,
                label: expectation.group_prefix()
                    + &bstr::join(" ", expectation.argv.iter().map(|argument| &**argument))
                        .to_str_lossy(),
                group: expectation.group.as_ref().map(|group| &*group.name),
                call_count: step.count,
                min: expectation.calls.min,
                max: expectation.calls.max,
                passed: step.passed(),
            }
        });
        let report = Report {
            scenario: &verdict.scenario,
            session: &verdict.session,
            passed: verdict.passed(),
            total_steps: verdict.steps.len(),
            consumed_steps: verdict.consumed_steps(),
            error: verdict.error(),
            child_exit: verdict.child.map(|child| child.exit),
            steps: steps.collect(),
            calls: verdict
                .calls
                .iter()
                .map(|result| call(verdict, result))
                .collect(),
        };
        Ok(serde_json::to_string_pretty(&report)? + "\n")
    }
}
