//! What a script did when each of its calls failed, for the person who must mend it.

use serde::{Deserialize, Serialize};

use super::painted::Painted;
use super::palette::Palette;
use super::reason::short;
use super::suite::test_lines;
use super::test_record::TestRecord;
use crate::domain::faults::{Fault, FaultOutcome, Hole, Spot, Target};
use crate::domain::text::{Bytes, plural};

const MOST_LATER_CALLS: usize = 8;
const ALLOWED: &str = "allowed by may_fail";
const INDENT: &str = "           ";

/// One run with a failure, or a run that showed nothing and whose `test` says why.
#[derive(Serialize, Deserialize)]
pub struct FaultRecord {
    pub test: TestRecord,
    pub fault: Option<Fault>,
}

impl FaultRecord {
    /// The test fails if the script's answer is a bad one, so that it reads well in any format.
    pub fn new(mut test: TestRecord, fault: Option<Fault>) -> Self {
        if let Some(fault) = &fault {
            test.diagnosis = Painted(details(fault, &test.name.file, Palette::COLOURED).join("\n"));
            if !fault.is_acceptable() {
                test.report.passed = false;
                test.report.error = Some(format!(
                    "when {} fails, the script {}",
                    command(&fault.target.argv),
                    ending(fault)
                ));
            }
        }
        Self { test, fault }
    }
}

/// A name for the run that fails this call. It stays the same whatever the outcome.
pub fn target_name(target: &Target) -> String {
    let Spot {
        step,
        earlier_calls,
    } = target.spot;
    let call = short(target.label.as_bytes());
    match earlier_calls {
        0 => format!("step {} fails: {call}", step + 1),
        _ => format!(
            "call {} of step {} fails: {call}",
            earlier_calls + 1,
            step + 1
        ),
    }
}

fn word(outcome: FaultOutcome) -> &'static str {
    match outcome {
        FaultOutcome::Stopped => "stopped",
        FaultOutcome::Retried => "retried",
        FaultOutcome::Ignored => "ignored",
        FaultOutcome::Hung => "hung",
    }
}

/// Quotes show an argument that the failure has left empty.
fn command(argv: &[String]) -> String {
    let shown = |argument: &String| {
        if argument.is_empty() || argument.contains(' ') {
            format!("'{argument}'")
        } else {
            argument.clone()
        }
    };
    short(Vec::from_iter(argv.iter().map(shown)).join(" ").as_bytes())
}

fn ending(fault: &Fault) -> String {
    match fault.exit {
        Some(code) => format!("exits {code}"),
        None => "does not end before the timeout".into(),
    }
}

fn advice(hole: Hole) -> &'static str {
    match hole {
        Hole::Swallowed => "|| true discards the exit code.",
        Hole::Declaration => {
            "local, export and the like hide the exit code of $(…). Declare on one line, and assign on the next."
        }
        Hole::ProcessSubstitution => {
            "The exit code of <(…) is lost. Write the output to a variable or a file first."
        }
        Hole::Argument => {
            "The exit code of $(…) inside a command is lost. Assign it to a variable first."
        }
        Hole::Pipeline => "Only the last command of a pipeline counts. Add set -o pipefail.",
        Hole::Background => {
            "A plain wait ignores a job's exit code. Keep its $!, and wait for that."
        }
        Hole::AndList => "set -e does not apply to the left of &&. Give each command its own line.",
        Hole::NoErrexit => "Nothing looks at the exit code. Add set -e, or || exit.",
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
    let suspect = fault.suspect.as_ref().filter(|_| !fault.is_acceptable());
    if let Some(suspect) = suspect {
        let place = palette.strong(format!(
            "{}:{}",
            Bytes::from(suspect.file.as_str()),
            suspect.line
        ));
        lines.push(format!("{place}: {}", short(suspect.text.as_bytes())));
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
    if fault.outcome == FaultOutcome::Ignored && !fault.is_acceptable() {
        let hole = suspect.and_then(|suspect| suspect.hole);
        lines.extend(hole.map(|hole| palette.good(advice(hole))));
        lines.push(format!(
            "If that is meant, add may_fail: true to the step at {}.",
            fault.target.location.shown(file)
        ));
    }
    lines
}

fn record_lines(record: &FaultRecord, palette: Palette) -> String {
    let Some(fault) = &record.fault else {
        return test_lines(&record.test, palette);
    };
    let label = format!("{:>9}", word(fault.outcome));
    let call = command(&fault.target.argv);
    let mut text = if !fault.is_acceptable() {
        format!(
            "{}  {}\n",
            palette.bad(label.to_uppercase()),
            palette.strong(call)
        )
    } else if fault.outcome == FaultOutcome::Ignored {
        format!("{}  {call}  (may_fail)\n", palette.wary(label))
    } else {
        format!("{}  {call}\n", palette.good(label))
    };
    for line in details(fault, &record.test.name.file, palette) {
        text += &format!("{INDENT}{line}\n");
    }
    text
}

/// The records of one scenario must be next to each other.
pub fn faults_text(records: &[FaultRecord], palette: Palette) -> String {
    let mut text = String::new();
    for of_file in records.chunk_by(|a, b| a.test.name.file == b.test.name.file) {
        text += &format!(
            "{}\n",
            palette.strong(Bytes::from(of_file[0].test.name.file.as_str()))
        );
        text.extend(of_file.iter().map(|record| record_lines(record, palette)));
        text += "\n";
    }
    text + &summary(records, palette)
}

fn summary(records: &[FaultRecord], palette: Palette) -> String {
    let faults = Vec::from_iter(records.iter().filter_map(|record| record.fault.as_ref()));
    let kind_of = |fault: &Fault| match fault.outcome {
        FaultOutcome::Ignored if fault.is_acceptable() => ALLOWED,
        outcome => word(outcome),
    };
    let mut counts = Vec::new();
    for kind in ["ignored", "hung", "stopped", "retried", ALLOWED] {
        let count = faults.iter().filter(|fault| kind_of(fault) == kind).count();
        if count > 0 {
            counts.push(format!("{count} {kind}"));
        }
    }
    if records.len() > faults.len() {
        counts.push(format!(
            "{} with no outcome",
            plural(records.len() - faults.len(), "run")
        ));
    }
    let has_passed = records.iter().all(|record| record.test.passed());
    let mark = if has_passed {
        palette.good("✓")
    } else {
        palette.bad("✗")
    };
    let total = format!("{mark} Failed {} in turn", plural(faults.len(), "call"));
    if counts.is_empty() {
        total + "\n"
    } else {
        format!("{total}: {}\n", counts.join(", "))
    }
}
