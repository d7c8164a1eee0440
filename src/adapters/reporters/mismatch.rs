//! What went wrong with one call, and what to do about it.

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::palette::Palette;
use crate::adapters::yaml::step_to_paste;
use crate::domain::pattern;
use crate::domain::replay::{CallRecord, Difference, Mismatch, Near, Outcome, Reason};
use crate::domain::scenario::{Content, Expectation};
use crate::domain::text::{Bytes, command_line, plural};

const LONGEST_VALUE: usize = 300;
const LONGEST_PASTED_STDIN: usize = 2000;
const MOST_DIFF_LINES: usize = 20;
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

fn short(text: &[u8]) -> String {
    Bytes::shortened(text, LONGEST_VALUE).to_string()
}

fn quoted(argv: &[Bytes]) -> Vec<String> {
    argv.iter()
        .map(|argument| format!("\"{}\"", short(argument).replace('"', "\\\"")))
        .collect()
}

struct MismatchText<'a> {
    file: &'a str,
    record: &'a CallRecord,
    palette: Palette,
    lines: Vec<String>,
}

impl MismatchText<'_> {
    fn mismatch(mut self, scenario: &str, mismatch: &Mismatch) -> String {
        self.title(scenario, mismatch.expected.as_ref());
        if let Some(near) = &mismatch.expected {
            let expected = quoted(&near.argv).join(", ");
            self.lines.push(format!("  Expected: [{expected}]"));
            match near.reason {
                Reason::Argument { position, .. } => self.received(Some(position)),
                _ => self.received(None),
            }
            self.reason(near);
        } else {
            self.received(None);
        }
        self.others(&mismatch.others);
        self.suggestion();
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
        let mut arguments = quoted(&self.record.argv);
        let mut carets = None;
        if let Some(position) = at_fault
            && position < arguments.len()
        {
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

    fn suggestion(&mut self) {
        let argv = self.record.argv.iter().map(as_pattern).collect();
        let stdin = match &self.record.stdin {
            Some(stdin) if stdin.len() > LONGEST_PASTED_STDIN => Some("{{ .any }}".into()),
            Some(stdin) => Some(as_pattern(stdin)),
            None => None,
        };
        let step = step_to_paste(Expectation {
            argv,
            stdin: stdin.map(Content::Inline),
            ..Expectation::default()
        });
        self.lines.push(format!(
            "\n  If the call is right, change a step or add this one:\n\n{}",
            step.trim_end()
        ));
    }

    fn reason(&mut self, near: &Near) {
        match &near.reason {
            Reason::Argument {
                position,
                difference,
            } => {
                let title = format!("First difference at position {position}");
                self.difference(&title, difference, "no more arguments");
            }
            Reason::Cwd(difference) => {
                self.difference("The working directory (cwd) differs", difference, "");
            }
            Reason::Env { name, difference } => {
                let title = format!("The variable {name} differs");
                self.difference(&title, difference, "not set");
            }
            Reason::Stdin {
                first_line,
                expected,
                received,
            } => self.stdin(*first_line, expected, received),
            Reason::AfterRest { position } => {
                let element = near
                    .argv
                    .get(*position)
                    .map(|element| short(element))
                    .unwrap_or_default();
                self.lines.push(format!(
                    "  The arguments stop fitting at position {position} of the step: {element}"
                ));
            }
            other => self.lines.push(format!("  {}", summary(other))),
        }
    }

    /// `absent` says what a missing value means.
    fn difference(&mut self, title: &str, difference: &Difference, absent: &str) {
        let label = if difference.is_pattern {
            "expected pattern:"
        } else {
            "expected value:  "
        };
        let expected = self.palette.good(shown(&difference.expected, absent));
        let received = self.palette.bad(shown(&difference.received, absent));
        self.lines.push(format!("  {title}:"));
        self.lines.push(format!("    {label} {expected}"));
        self.lines.push(format!("    received value:   {received}"));
    }

    fn stdin(&mut self, first_line: usize, expected: &[u8], received: &[u8]) {
        self.lines.push(format!(
            "  stdin differs (- expected, + received), from line {first_line}:"
        ));
        let expected = printable_lines(expected);
        let received = printable_lines(received);
        let expected: Vec<&str> = expected.iter().map(String::as_str).collect();
        let received: Vec<&str> = received.iter().map(String::as_str).collect();
        let diff = TextDiff::from_slices(&expected, &received);
        for change in diff.iter_all_changes().take(MOST_DIFF_LINES) {
            let line = change.value();
            let marked = match change.tag() {
                ChangeTag::Equal => format!("  {line}"),
                ChangeTag::Delete => self.palette.good(format!("- {line}")),
                ChangeTag::Insert => self.palette.bad(format!("+ {line}")),
            };
            self.lines.push(format!("    {marked}"));
        }
    }
}

fn printable_lines(text: &[u8]) -> Vec<String> {
    let lines = text.split_str("\n");
    lines.map(|line| Bytes::from(line).to_string()).collect()
}

/// Quotes show a value that is empty or has space at either end.
fn shown(value: &Option<Bytes>, absent: &str) -> String {
    let Some(text) = value else {
        return format!("({absent})");
    };
    if text.is_empty() || text.trim_ascii().len() < text.len() {
        format!("\"{}\"", short(text))
    } else {
        short(text)
    }
}

/// Braces are escaped only where they look like a pattern, so that a tool's `{{.Id}}` stays
/// readable.
fn as_pattern(text: &Bytes) -> Bytes {
    if text.contains_str("{{ .") {
        Bytes(pattern::escaped(text))
    } else {
        text.clone()
    }
}

fn summary(reason: &Reason) -> String {
    match reason {
        Reason::Argument { position, .. } | Reason::AfterRest { position } => {
            format!("differs at position {position}")
        }
        Reason::Cwd(_) => "cwd differs".into(),
        Reason::Env { name, .. } => format!("the variable {name} differs"),
        Reason::Stdin { .. } => "stdin differs".into(),
        Reason::UsedUp { max: 0 } => "fits, but must never be called (max: 0)".into(),
        Reason::UsedUp { max } => format!("fits, but has had its {}", plural(*max, "call")),
        Reason::TooEarly => "fits, but an earlier step must come first".into(),
        Reason::AlreadyPassed => "fits, but the scenario has moved past it".into(),
    }
}
