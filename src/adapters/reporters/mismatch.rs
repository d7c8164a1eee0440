//! What went wrong with one call, and what to do about it.

use super::palette::Palette;
use super::reason::{reason_lines, short, summary};
use super::suggestion::suggested_step;

use crate::domain::replay::{
    Ban, CallRecord, CallResult, Mismatch, Near, Outcome, Reason, Verdict,
};
use crate::domain::text::{Bytes, command_line};

const MOST_ARGUMENTS: usize = 40;
/// Further along, the line has probably wrapped and carets would point at nothing.
const FURTHEST_CARET: usize = 100;
const RECEIVED: &str = "  Received: [";

/// Describes an unexpected call, or one that has a `failure`.
pub fn describe_call(
    scenario: &str,
    file: &str,
    record: &CallRecord,
    failure: Option<&str>,
    palette: Palette,
) -> String {
    if let Outcome::Unexpected(mismatch) = &record.outcome {
        let text = MismatchText {
            file,
            record,
            palette,
            lines: Vec::new(),
        };
        return text.mismatch(scenario, mismatch);
    }
    let call = short(command_line(&record.argv).as_bytes());
    let title = palette.strong(format!("Failed call: {call}"));
    format!("{title}\n  {}", failure.unwrap_or_default())
}

/// All that a caller is told where a report follows, so that an agent cannot learn the right call from it.
pub fn refusal_line(record: &CallRecord) -> String {
    let call = short(command_line(&record.argv).as_bytes());
    format!("cli-replay: unexpected call: {call}")
}

/// The arguments near a position, in quotes, and where that position is among them.
fn quoted(argv: &[Bytes], near: usize) -> (Vec<String>, usize) {
    let end = argv
        .len()
        .min(MOST_ARGUMENTS.max(near + MOST_ARGUMENTS / 2));
    let start = end.saturating_sub(MOST_ARGUMENTS);
    let quote = |argument: &Bytes| format!("\"{}\"", short(argument).replace('"', "\\\""));
    let mut shown = Vec::new();
    if start > 0 {
        shown.push(format!("… {start} more"));
    }
    let position = shown.len() + near.saturating_sub(start);
    shown.extend(argv[start..end].iter().map(quote));
    if end < argv.len() {
        shown.push(format!("… {} more", argv.len() - end));
    }
    (shown, position)
}

struct MismatchText<'a> {
    file: &'a str,
    record: &'a CallRecord,
    palette: Palette,
    lines: Vec<String>,
}

impl MismatchText<'_> {
    fn mismatch(mut self, scenario: &str, mismatch: &Mismatch) -> String {
        if let Some(ban) = &mismatch.ban {
            return self.forbidden(scenario, ban);
        }
        self.title(scenario, mismatch.expected.as_ref());
        if let Some(near) = &mismatch.expected {
            let at_fault = match near.reason {
                Reason::Argument { position, .. } => Some(position),
                _ => None,
            };
            let (expected, _) = quoted(&near.argv, at_fault.unwrap_or(0));
            self.lines
                .push(format!("  Expected: [{}]", expected.join(", ")));
            self.received(at_fault);
            self.lines
                .extend(reason_lines(&near.reason, &near.argv, self.palette));
        } else {
            self.received(None);
        }
        self.others(&mismatch.others);
        let step = suggested_step(self.record, mismatch);
        self.lines.push(format!(
            "\n  If the call is right, change a step or add this one:\n\n{}",
            step.trim_end()
        ));
        self.lines.join("\n")
    }

    fn forbidden(mut self, scenario: &str, ban: &Ban) -> String {
        let rule = match ban {
            Ban::Never(rule) => format!("meta.never has {}", short(command_line(rule).as_bytes())),
            Ban::Step(step) => format!("step {} must never be called (max: 0)", step + 1),
        };
        let title = format!("Forbidden call in {scenario:?} ({}): {rule}", self.file);
        self.lines.push(self.palette.strong(title));
        self.received(None);
        self.lines.join("\n")
    }

    fn title(&mut self, scenario: &str, expected: Option<&Near>) {
        let file = self.file;
        let title = match expected {
            Some(near) => format!(
                "Mismatch at step {} of {scenario:?} ({}):",
                near.step + 1,
                near.location.shown(file)
            ),
            None => format!("Unexpected call in {scenario:?} ({file}): no step is waiting for it:"),
        };
        self.lines.push(self.palette.strong(title));
        self.lines.push(String::new());
    }

    /// Shows the call, with carets under the argument that is at fault.
    fn received(&mut self, at_fault: Option<usize>) {
        let (mut arguments, position) = quoted(&self.record.argv, at_fault.unwrap_or(0));
        let mut carets = None;
        if at_fault.is_some() && position < arguments.len() {
            carets = self.carets(&arguments, position);
            arguments[position] = self.palette.bad(&arguments[position]);
        }
        self.lines
            .push(format!("{RECEIVED}{}]", arguments.join(", ")));
        if let Some(carets) = carets {
            self.lines.push(carets);
        }
    }

    fn carets(&self, arguments: &[String], position: usize) -> Option<String> {
        let width = |argument: &String| argument.chars().count();
        let earlier = arguments[..position].iter();
        let column: usize = earlier.map(|argument| width(argument) + ", ".len()).sum();
        if column >= FURTHEST_CARET {
            return None;
        }
        let carets = self.palette.bad("^".repeat(width(&arguments[position])));
        Some(" ".repeat(RECEIVED.len() + column) + &carets)
    }

    fn others(&mut self, others: &[Near]) {
        if !others.is_empty() {
            self.lines.push("\n  Nearest other steps:".into());
        }
        for near in others {
            let number = near.step + 1;
            let place = near.location.shown(self.file);
            let step = short(command_line(&near.argv).as_bytes());
            let reason = summary(&near.reason);
            self.lines
                .push(format!("    step {number} ({place}): {step} — {reason}"));
        }
    }
}

/// Why one of a verdict's calls was unexpected or failed, as the built-in reports say it. It is `None`
/// for a call that went as the scenario says.
pub fn explain_call(verdict: &Verdict, call: &CallResult) -> Option<String> {
    if !call.is_unexpected() {
        return call.failure.clone();
    }
    let Verdict { scenario, file, .. } = verdict;
    Some(describe_call(
        scenario,
        file,
        &call.record,
        None,
        Palette::PLAIN,
    ))
}
