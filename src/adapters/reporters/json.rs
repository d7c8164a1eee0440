//! Makes the report of a session, which is also its JSON, from its verdict.

use bstr::ByteSlice;

use super::mismatch::explain_call;
use super::mistakes::{kind_word, sentence};
use super::palette::Palette;
use super::reason::describe_result;
use crate::domain::lines::CallSite;
use crate::domain::replay::{CallResult, Outcome, Refused, StepResult, Verdict};
use crate::domain::report::{
    CallReport, MistakeReport, RefusalReport, Report, SiteReport, StepReport,
};

impl SiteReport {
    pub fn of(site: Option<&CallSite>) -> Self {
        site.map_or_else(Self::default, |site| Self {
            at: Some(site.at.to_string()),
            called_from: site.callers.iter().map(ToString::to_string).collect(),
            source: site.source.clone(),
        })
    }
}

impl RefusalReport {
    pub fn of(refused: &Refused) -> Self {
        Self {
            message: refused.message.clone(),
            site: SiteReport::of(refused.site.as_ref()),
        }
    }
}

impl StepReport {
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

impl CallReport {
    fn of(verdict: &Verdict, index: usize, call: &CallResult) -> Self {
        let record = &call.record;
        let (outcome, step, stub) = match record.outcome {
            Outcome::Matched { step, .. } => ("matched", Some(step), None),
            Outcome::Unexpected(_) | Outcome::Undecided => ("unexpected", None, None),
            Outcome::Stubbed { stub, .. } => ("matched", None, Some(stub)),
            Outcome::Passthrough => ("passthrough", None, None),
        };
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
            error: explain_call(verdict, call),
            seconds: None,
            site: SiteReport::of(verdict.sites.get(&index)),
        }
    }
}

impl Report {
    pub fn of(verdict: &Verdict) -> Self {
        let steps = verdict.steps.iter().enumerate();
        let mut mistakes = Vec::new();
        for mistake in &verdict.alignment().mistakes {
            mistakes.push(MistakeReport {
                kind: kind_word(mistake).into(),
                call: mistake.call,
                steps: mistake.steps().into(),
                message: sentence(verdict, mistake),
                site: SiteReport::of(verdict.sites.get(&mistake.call)),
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
            confined: verdict.confined,
            warnings: verdict.warnings.clone(),
            mistakes,
            out_of_date: verdict.is_out_of_date(),
            refusals: verdict.refusals.iter().map(RefusalReport::of).collect(),
            wrong_results: verdict
                .wrong_results
                .iter()
                .map(|result| describe_result(result, &verdict.file, Palette::PLAIN))
                .collect(),
            steps: steps
                .map(|(index, step)| StepReport::of(index, step))
                .collect(),
            calls: verdict
                .calls
                .iter()
                .enumerate()
                .map(|(index, call)| CallReport::of(verdict, index, call))
                .collect(),
        }
    }
}
