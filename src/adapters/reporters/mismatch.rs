//! What went wrong with one call, and what to do about it.

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::palette::Palette;
use super::suggestion::suggested_step;
use crate::domain::pattern::has_braces;
use crate::domain::replay::{CallRecord, Difference, Excerpts, Mismatch, Near, Outcome, Reason};
use crate::domain::text::{Bytes, command_line, plural};

const LONGEST_VALUE: usize = 300;
const MOST_ARGUMENTS: usize = 40;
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
            self.reason(near);
        } else {
            self.received(None);
        }
        self.others(&mismatch.others);
        let step = suggested_step(self.record, mismatch.expected.as_ref());
        self.lines.push(format!(
            "\n  If the call is right, change a step or add this one:\n\n{}",
            step.trim_end()
        ));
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
            Reason::Stdin(excerpts) => self.diff("stdin", excerpts),
            Reason::FileContent { path, excerpts } => {
                self.diff(&format!("The file {}", short(path)), excerpts)
            }
            Reason::BesideFlags(difference) => {
                self.difference(
                    "The flags fit, but the other arguments differ",
                    difference,
                    "no more arguments",
                );
            }
            Reason::Data {
                subject,
                path,
                difference,
            } => {
                let place = if path.is_empty() { "the top" } else { path };
                self.difference(
                    &format!("The data of {subject} differs at {place}"),
                    difference,
                    "no such field",
                );
            }
            Reason::Flag { expected, received } => {
                let difference = Difference {
                    expected: Some(command_line(expected).into()),
                    is_pattern: expected.iter().any(|word| has_braces(word)),
                    received: received.as_ref().map(|values| command_line(values).into()),
                };
                self.difference("A flag differs", &difference, "no such flag");
            }
            Reason::Watched {
                name,
                was_set,
                received,
            } => {
                let before = if *was_set {
                    "had another value"
                } else {
                    "was not set"
                };
                self.lines.push(format!(
                    "  The variable {name} is watched, and {before} when the session began:"
                ));
                let received = self.palette.bad(shown(received, "not set"));
                self.lines.push(format!("    received value:   {received}"));
            }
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
            Reason::Fault { subject, fault } => {
                self.lines
                    .push(format!("  The input is wrong: {subject} {}", short(fault)));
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

    fn diff(&mut self, subject: &str, excerpts: &Excerpts) {
        let Excerpts {
            first_line,
            expected,
            received,
            ..
        } = excerpts;
        self.lines.push(format!(
            "  {subject} differs (- expected, + received), from line {first_line}:"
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

fn summary(reason: &Reason) -> String {
    match reason {
        Reason::Argument { position, .. } | Reason::AfterRest { position } => {
            format!("differs at position {position}")
        }
        Reason::Cwd(_) => "cwd differs".into(),
        Reason::Env { name, .. } => format!("the variable {name} differs"),
        Reason::Watched { name, .. } => format!("the watched variable {name} has changed"),
        Reason::Flag { expected, .. } => {
            format!("no flag fits {}", short(command_line(expected).as_bytes()))
        }
        Reason::BesideFlags(_) => "the arguments beside the flags differ".into(),
        Reason::Stdin(_) => "stdin differs".into(),
        Reason::FileContent { path, .. } => format!("the file {} differs", short(path)),
        Reason::Data { subject, .. } => format!("the data of {subject} differs"),
        Reason::Fault { subject, fault } => format!("{subject} {}", short(fault)),
        Reason::UsedUp { max: 0 } => "fits, but must never be called (max: 0)".into(),
        Reason::UsedUp { max } => format!("fits, but has had its {}", plural(*max, "call")),
        Reason::TooEarly => "fits, but an earlier step must come first".into(),
        Reason::AlreadyPassed => "fits, but the scenario has moved past it".into(),
    }
}
