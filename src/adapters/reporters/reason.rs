//! Says how what came differs from a criterion.

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::palette::Palette;
use crate::domain::pattern::has_braces;
use crate::domain::replay::{Difference, Excerpts, Reason, WrongResult};
use crate::domain::scenario::Location;
use crate::domain::text::{Bytes, command_line, plural};

pub const LONGEST_VALUE: usize = 300;
const MOST_DIFF_LINES: usize = 20;

struct ReasonText {
    palette: Palette,
    lines: Vec<String>,
}

/// `argv` is that of the step.
pub fn reason_lines(reason: &Reason, argv: &[Bytes], palette: Palette) -> Vec<String> {
    let mut text = ReasonText {
        palette,
        lines: Vec::new(),
    };
    text.reason(reason, argv);
    text.lines
}

pub fn describe_result(result: &WrongResult, file: &str, palette: Palette) -> String {
    let place = Location {
        line: result.line,
        included: None,
    };
    let title = palette.strong(format!("Wrong result ({}):", place.shown(file)));
    let mut text = ReasonText {
        palette,
        lines: vec![title],
    };
    match &result.reason {
        Reason::Stdin(excerpts) => text.diff(&result.subject, excerpts),
        complaint @ Reason::Complaint { .. } => {
            text.lines.push(format!("  {}", summary(complaint)))
        }
        other => text.reason(other, &[]),
    }
    text.lines.join("\n")
}

impl ReasonText {
    fn reason(&mut self, reason: &Reason, argv: &[Bytes]) {
        match reason {
            Reason::Argument {
                position,
                difference,
            } => {
                let title = format!("First difference at position {position}");
                self.difference(&title, difference, "no more arguments");
            }
            Reason::Added(arguments) => {
                let added = self.palette.bad(format!("+ {}", words(arguments)));
                self.lines.push(format!("  The call has added arguments:\n    {added}"));
            }
            Reason::Removed(arguments) => {
                let removed = self.palette.good(format!("- {}", words(arguments)));
                self.lines.push(format!("  The call lacks arguments:\n    {removed}"));
            }
            Reason::Reordered => self.lines.push(
                "  The arguments are the same, in another order. Flags under match.flags may come in any.".into(),
            ),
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
                let element = argv
                    .get(*position)
                    .map(|element| short(element))
                    .unwrap_or_default();
                self.lines.push(format!(
                    "  The arguments stop fitting at position {position} of the step: {element}"
                ));
            }
            Reason::Complaint { subject, complaint } => {
                self.lines
                    .push(format!("  The input is wrong: {subject} {}", short(complaint)));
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

pub fn short(text: &[u8]) -> String {
    Bytes::shortened(text, LONGEST_VALUE).to_string()
}

/// Quotes show an argument that is empty or has a space.
pub fn command(argv: &[String]) -> String {
    let shown = |argument: &String| {
        if argument.is_empty() || argument.contains(' ') {
            format!("'{argument}'")
        } else {
            argument.clone()
        }
    };
    short(Vec::from_iter(argv.iter().map(shown)).join(" ").as_bytes())
}

fn words(arguments: &[Bytes]) -> String {
    command(&Vec::from_iter(arguments.iter().map(Bytes::to_string)))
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

pub fn summary(reason: &Reason) -> String {
    match reason {
        Reason::Argument { position, .. } | Reason::AfterRest { position } => {
            format!("differs at position {position}")
        }
        Reason::Added(arguments) => format!("the call adds {}", words(arguments)),
        Reason::Removed(arguments) => format!("the call lacks {}", words(arguments)),
        Reason::Reordered => "the arguments have another order".into(),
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
        Reason::Complaint { subject, complaint } => format!("{subject} {}", short(complaint)),
        Reason::UsedUp { max: 0 } => "fits, but must never be called (max: 0)".into(),
        Reason::UsedUp { max } => format!("fits, but has had its {}", plural(*max, "call")),
        Reason::TooEarly => "fits, but an earlier step must come first".into(),
        Reason::AlreadyPassed => "fits, but the scenario has moved past it".into(),
    }
}
