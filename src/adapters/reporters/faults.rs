//! What a script did when each of its calls failed, for the person who must fix it.

use super::lines::{coverage_lines, site_lines};
use super::palette::Palette;
use super::reason::{command, short};
use super::suite::test_lines;
use super::xml::printable;
use crate::domain::faults::{Fault, FaultKind, FaultOutcome, FaultTarget, Spot};
use crate::domain::lines::IgnoredExit;
use crate::domain::report::{Painted, Suite, TestRecord};
use crate::domain::text::{Bytes, plural};

const MOST_LATER_CALLS: usize = 8;
const ALLOWED: &str = "allowed by may_fail";
const INDENT: &str = "           ";

/// The test fails if the script's answer is a bad one, so that it reads well in any format.
pub fn with_fault(mut test: TestRecord, fault: Fault) -> TestRecord {
    test.diagnosis = Painted(details(&fault, &test.name.file, Palette::COLOURED).join("\n"));
    if !fault.is_acceptable() {
        test.report.passed = false;
        test.report.error = Some(format!(
            "when {} fails, the script {}",
            command(&fault.target.argv),
            ending(&fault)
        ));
    }
    test.fault = Some(fault);
    test
}

/// A name for the run that fails this call. It stays the same whatever the outcome.
pub fn target_name(target: &FaultTarget) -> String {
    let Spot {
        step,
        earlier_calls,
    } = target.spot;
    let call = short(target.label.as_bytes());
    match (target.kind, earlier_calls) {
        (FaultKind::Always, _) => format!("step {} keeps failing: {call}", step + 1),
        (FaultKind::Once | FaultKind::Error, 0) => format!("step {} fails: {call}", step + 1),
        (FaultKind::Once | FaultKind::Error, _) => format!(
            "call {} of step {} fails: {call}",
            earlier_calls + 1,
            step + 1
        ),
    }
}

fn word(outcome: FaultOutcome) -> &'static str {
    match outcome {
        FaultOutcome::Stopped => "stopped",
        FaultOutcome::Continued => "continued",
        FaultOutcome::Unknown => "unknown",
        FaultOutcome::Retried => "retried",
        FaultOutcome::Ignored => "ignored",
        FaultOutcome::Hung => "hung",
    }
}

fn ending(fault: &Fault) -> String {
    match fault.exit {
        Some(code) => format!("exits {code}"),
        None => "does not end before the timeout".into(),
    }
}

fn advice(ignored_exit: IgnoredExit) -> &'static str {
    match ignored_exit {
        IgnoredExit::Tested => "The script sees the failure, and goes on.",
        IgnoredExit::Swallowed => "|| true discards the exit code.",
        IgnoredExit::Declaration => {
            "local, export and the like hide the exit code of $(…). Declare on one line, and assign on the next."
        }
        IgnoredExit::ProcessSubstitution => {
            "The exit code of <(…) is lost. Write the output to a variable or a file first."
        }
        IgnoredExit::Argument => {
            "The exit code of $(…) inside a command is lost. Assign it to a variable first."
        }
        IgnoredExit::Pipeline => "Only the last command of a pipeline counts. Add set -o pipefail.",
        IgnoredExit::Background => {
            "A plain wait ignores a job's exit code. Keep its $!, and wait for that."
        }
        IgnoredExit::AndList => {
            "set -e does not apply to the left of &&. Give each command its own line."
        }
        IgnoredExit::NoErrexit => "Nothing looks at the exit code. Add set -e, or || exit.",
    }
}

/// Equal calls in a row take one line.
fn later_calls(then: &[Vec<String>]) -> Vec<String> {
    let runs = Vec::from_iter(then.chunk_by(|a, b| a == b));
    let mut lines = Vec::new();
    for run in runs.iter().take(MOST_LATER_CALLS) {
        lines.push(match run.len() {
            1 => format!("  {}", command(&run[0])),
            count => format!("  {}  ({count} times)", command(&run[0])),
        });
    }
    let rest: usize = runs
        .iter()
        .skip(MOST_LATER_CALLS)
        .map(|run| run.len())
        .sum();
    if rest > 0 {
        lines.push(format!("  … and {}", plural(rest, "more call")));
    }
    lines
}

fn details(fault: &Fault, file: &str, palette: Palette) -> Vec<String> {
    let mut lines = Vec::new();
    let site = fault.target.site.as_ref();
    // Saving branches moves the lines of the file, so the step is named as well.
    let step = format!(
        "`{}` near {}",
        short(fault.target.label.as_bytes()),
        fault.target.location.shown(file)
    );
    let needs_a_look = !fault.is_acceptable() || fault.outcome == FaultOutcome::Continued;
    if let Some(site) = site.filter(|_| needs_a_look) {
        lines.extend(site_lines(site, palette));
    }
    if !fault.then.is_empty() {
        lines.push(format!("The script {}, and goes on to run:", ending(fault)));
        lines.extend(later_calls(&fault.then));
    } else if !fault.is_acceptable() {
        lines.push(format!(
            "The script {}, and makes no further call.",
            ending(fault)
        ));
    }
    for refused in &fault.refusals {
        lines.extend(
            refused
                .site
                .iter()
                .flat_map(|site| site_lines(site, palette)),
        );
        lines.push(palette.bad(printable(&refused.message)));
    }
    if fault.is_acceptable() {
        return lines;
    }
    if fault.outcome == FaultOutcome::Ignored && !fault.target.may_fail {
        let ignored_exit = site.and_then(|site| site.ignored_exit);
        lines.extend(ignored_exit.map(|it| palette.good(advice(it))));
        lines.push(format!(
            "If that is meant, add may_fail: true to the step {step}."
        ));
    } else if let (FaultOutcome::Unknown, Some(call)) = (fault.outcome, &fault.invented) {
        lines.push(format!(
            "The script read the answer to {}, which the scenario lacks.",
            command(call)
        ));
        lines.push(format!(
            "Give that answer in a branch of the step {step}, or add may_fail: true there."
        ));
    }
    lines
}

fn record_lines(record: &TestRecord, palette: Palette) -> String {
    let Some(fault) = &record.fault else {
        return test_lines(record, palette);
    };
    let label = format!("{:>9}", word(fault.outcome));
    let mut call = command(&fault.target.argv);
    if fault.target.kind == FaultKind::Always {
        call += "  (each time)";
    }
    let mut text = match fault.outcome {
        _ if fault.target.kind == FaultKind::Error => return format!("{label}  {call}\n"),
        _ if !fault.is_acceptable() => {
            format!(
                "{}  {}\n",
                palette.bad(label.to_uppercase()),
                palette.strong(call)
            )
        }
        FaultOutcome::Ignored => format!("{}  {call}  (may_fail)\n", palette.wary(label)),
        FaultOutcome::Unknown | FaultOutcome::Continued => {
            format!("{}  {call}\n", palette.wary(label))
        }
        _ => format!("{}  {call}\n", palette.good(label)),
    };
    for line in details(fault, &record.name.file, palette) {
        text += &format!("{INDENT}{line}\n");
    }
    text
}

/// Writes records one after the other, each under the name of its scenario.
#[derive(Default)]
pub struct FaultLines {
    heading: Option<String>,
}

impl FaultLines {
    pub fn next(&mut self, record: &TestRecord, palette: Palette) -> String {
        let mut heading = palette.strong(Bytes::from(record.name.file.as_str()));
        if record
            .fault
            .as_ref()
            .is_some_and(|it| it.target.kind == FaultKind::Error)
        {
            heading += ", with another exit code for the calls that fail in the test";
        }
        let lines = record_lines(record, palette);
        match self.heading.replace(heading.clone()) {
            Some(before) if before == heading => lines,
            Some(_) => format!("\n{heading}\n{lines}"),
            None => format!("{heading}\n{lines}"),
        }
    }
}

pub fn faults_text(suite: &Suite, palette: Palette) -> String {
    let mut lines = FaultLines::default();
    let records = suite.tests.iter().map(|record| lines.next(record, palette));
    String::from_iter(records) + &faults_ending(suite, palette)
}

pub fn faults_ending(suite: &Suite, palette: Palette) -> String {
    let mut text = String::from(if suite.tests.is_empty() { "" } else { "\n" });
    text.extend(suite.warnings.iter().map(|it| printable(it) + "\n"));
    text + &coverage_lines(&suite.coverage, palette) + &summary(&suite.tests, palette)
}

fn summary(records: &[TestRecord], palette: Palette) -> String {
    let mut faults = Vec::from_iter(records.iter().filter_map(|record| record.fault.as_ref()));
    let without_outcome = records.len() - faults.len();
    faults.retain(|fault| fault.target.kind != FaultKind::Error);
    let kind_of = |fault: &Fault| match fault.outcome {
        FaultOutcome::Ignored if fault.is_acceptable() => ALLOWED,
        outcome => word(outcome),
    };
    let mut counts = Vec::new();
    for kind in [
        "ignored",
        "hung",
        "unknown",
        "continued",
        "stopped",
        "retried",
        ALLOWED,
    ] {
        let count = faults.iter().filter(|fault| kind_of(fault) == kind).count();
        if count > 0 {
            counts.push(format!("{count} {kind}"));
        }
    }
    if without_outcome > 0 {
        counts.push(format!(
            "{} with no outcome",
            plural(without_outcome, "run")
        ));
    }
    let has_passed = records.iter().all(|record| record.passed());
    let mark = if has_passed {
        palette.good("✓")
    } else {
        palette.bad("✗")
    };
    let total = format!("{mark} Tried {}", plural(faults.len(), "failure"));
    if counts.is_empty() {
        total + "\n"
    } else {
        format!("{total}: {}\n", counts.join(", "))
    }
}
