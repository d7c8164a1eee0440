//! The verdict as JUnit XML.

use std::collections::HashSet;

use anyhow::Result;
use junit_report::{Duration, TestCase, TestCaseBuilder, TestSuite};

use super::mismatch::describe_call;
use super::mistakes::{details, sentence, the_rest};
use super::palette::Palette;
use super::reason::describe_result;
use super::xml::{cdata, document, printable};
use crate::domain::replay::{CallResult, Mistake, StepResult, Verdict};
use crate::domain::system::{AdapterError, Stop};
use crate::domain::text::{Bytes, command_line, plural};

pub fn failure(name: &str, kind: &str, message: &str, details: &str) -> TestCase {
    TestCaseBuilder::failure(&printable(name), Duration::ZERO, kind, &printable(message))
        .set_trace(&cdata(details))
        .build()
}

fn step_name(index: usize, step: &StepResult) -> String {
    let expectation = &step.expectation;
    let words = command_line(&expectation.words());
    let name = format!("{}step[{index}]: {words}", expectation.group_prefix());
    match step.id() {
        Some(id) => format!("{name} (id: {})", Bytes::from(id)),
        None => name,
    }
}

fn call_name(word: &str, index: usize, call: &CallResult) -> String {
    format!("{word} call[{index}]: {}", command_line(&call.record.argv))
}

/// A step that lacks calls only because of another failure is skipped.
fn step_case(verdict: &Verdict, index: usize, is_awaited: bool) -> TestCase {
    let step = &verdict.steps[index];
    let name = step_name(index, step);
    let message = if step.forbidden_calls > 0 {
        let calls = plural(step.forbidden_calls, "call");
        format!("{calls}, but the maximum is 0")
    } else if is_awaited {
        let calls = plural(step.count, "call");
        format!("{calls}, but the minimum is {}", step.expectation.calls.min)
    } else if step.count == 0 || !step.passed() {
        return TestCase::skipped(&name);
    } else {
        return TestCase::success(&name, Duration::ZERO);
    };
    let details = format!("{}: {message}", step.location.shown(&verdict.file));
    failure(&name, "VerificationFailure", &message, &details)
}

fn mistake_case(
    verdict: &Verdict,
    mistake: &Mistake,
    rest: Option<&str>,
    name: &str,
    kind: &str,
) -> TestCase {
    let message = sentence(verdict, mistake);
    let mut paragraphs = vec![message.clone()];
    paragraphs.extend(details(verdict, mistake, Palette::PLAIN));
    paragraphs.extend(rest.map(String::from));
    failure(name, kind, &message, &paragraphs.join("\n\n"))
}

fn failed_call_case(verdict: &Verdict, index: usize, call: &CallResult) -> TestCase {
    let details = describe_call(
        &verdict.scenario,
        &verdict.file,
        &call.record,
        call.failure(),
        Palette::PLAIN,
    );
    let message = format!("failed call: {}", command_line(&call.record.argv));
    let name = call_name("failed", index, call);
    failure(&name, "FailedCall", &message, &details)
}

/// Each mistake fails one case: that of its step if the step failed, and otherwise one for its call.
fn step_and_mistake_cases(verdict: &Verdict) -> Vec<TestCase> {
    let alignment = verdict.alignment();
    let awaited: HashSet<_> = alignment.awaited.iter().collect();
    let mut cases = Vec::new();
    for index in 0..verdict.steps.len() {
        cases.push(step_case(verdict, index, awaited.contains(&index)));
    }
    let rest = the_rest(verdict, &alignment);
    let rest = rest.as_deref();
    let mut blamed = HashSet::new();
    for mistake in &alignment.mistakes {
        let mut steps = mistake.steps().iter().copied();
        if let Some(index) = steps.find(|index| !verdict.steps[*index].passed())
            && blamed.insert(index)
        {
            let name = step_name(index, &verdict.steps[index]);
            cases[index] = mistake_case(verdict, mistake, rest, &name, "VerificationFailure");
        } else {
            let name = call_name("unexpected", mistake.call, &verdict.calls[mistake.call]);
            cases.push(mistake_case(
                verdict,
                mistake,
                rest,
                &name,
                "UnexpectedCall",
            ));
        }
    }
    cases
}

fn cases(verdict: &Verdict) -> Vec<TestCase> {
    let mut cases = step_and_mistake_cases(verdict);
    for (index, call) in verdict.calls.iter().enumerate() {
        if call.failure.is_some() {
            cases.push(failed_call_case(verdict, index, call));
        }
    }
    if let Some(message) = verdict.child_failure() {
        cases.push(failure("child process", "ChildFailure", &message, &message));
    }
    if let Some(stop) = verdict.stopped {
        let is_told = stop == Stop::UnexpectedCall && !verdict.alignment().mistakes.is_empty();
        if !is_told {
            let message = stop.to_string();
            cases.push(failure("child process", "ChildStopped", &message, &message));
        }
    }
    for result in &verdict.wrong_results {
        let details = describe_result(result, &verdict.file, Palette::PLAIN);
        cases.push(failure(
            &result.subject,
            "WrongResult",
            &result.summary(),
            &details,
        ));
    }
    if let Some(error) = &verdict.error {
        cases.push(failure("session", "SessionFailure", error, error));
    }
    cases
}

pub fn report(verdict: &Verdict) -> Result<String, AdapterError> {
    let mut suite = TestSuite::new(&printable(&verdict.scenario));
    for mut case in cases(verdict) {
        case.set_classname(&printable(&verdict.file));
        suite.add_testcase(case);
    }
    if !verdict.warnings.is_empty() {
        suite.set_system_err(&cdata(&verdict.warnings.join("\n")));
    }
    document(suite, None)
}
