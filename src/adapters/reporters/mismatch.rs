//! What went wrong with one call, and what to do about it.

use bstr::ByteSlice;
use similar::{ChangeTag, TextDiff};

use super::palette::Palette;
use crate::adapters::yaml::step_to_paste;
use crate::domain::pattern;
use crate::domain::replay::{CallRecord, Difference, Mismatch, Near, Outcome, Reason};
use crate::domain::text::{Bytes, command_line, plural};

const LONGEST_VALUE: usize = 300;
const LONGEST_PASTED_STDIN: usize = 2000;
const MOST_DIFF_LINES: usize = 20;

/// Describes an unexpected call, or one that has a `failure`.
pub fn describe_call(
    scenario: &str,
    file: &str,
    record: &CallRecord,
    failure: Option<&str>,
    palette: Palette,
) -> String {
    match &record.outcome {
        Outcome::Unexpected(mismatch) => MismatchText {
            file,
            record,
            palette,
            lines: Vec::new(),
        }
        .mismatch(scenario, mismatch),
        _ => format!(
            "{}\n  {}",
            palette.strong(format!(
                "Failed call: {}",
                short(command_line(&record.argv).as_bytes())
            )),
            failure.unwrap_or_default()
        ),
    }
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
    fn mismatch(mut self, scenario: &str, Mismatch { expected, others }: &Mismatch) -> String {
        let (file, mut received) = (self.file, quoted(&self.record.argv));
        let position = expected.as_ref().and_then(|near| match near.reason {
            Reason::Argument { position, .. } => Some(position),
            _ => None,
        });
        let carets = position.and_then(|position| {
            let before: usize = received
                .get(..position)?
                .iter()
                .map(|argument| argument.chars().count() + 2)
                .sum();
            let argument = received.get_mut(position)?;
            let carets = self.palette.bad("^".repeat(argument.chars().count()));
            *argument = self.palette.bad(&argument);
            (before < 100).then(|| {
                format!(
                    "{:width$}{carets}",
                    "",
                    width = "  Received: [".len() + before
                )
            })
        });
        let title = match expected {
            Some(near) => format!(
                "Mismatch at step {} of {scenario:?} ({file}:{}):",
                near.step + 1,
                near.line
            ),
            None => format!("Unexpected call in {scenario:?} ({file}): no step is waiting for it:"),
        };
        self.lines
            .extend([self.palette.strong(title), String::new()]);
        self.lines.extend(
            expected
                .iter()
                .map(|near| format!("  Expected: [{}]", quoted(&near.argv).join(", "))),
        );
        self.lines
            .push(format!("  Received: [{}]", received.join(", ")));
        self.lines.extend(carets);
        expected.iter().for_each(|near| self.reason(near));

        if !others.is_empty() {
            self.lines.push("\n  Nearest other steps:".into());
        }
        for near in others {
            let step = short(command_line(&near.argv).as_bytes());
            self.lines.push(format!(
                "    step {} ({file}:{}): {step} — {}",
                near.step + 1,
                near.line,
                summary(&near.reason)
            ));
        }
        let escaped = |text: &Bytes| {
            Bytes(if text.contains_str("{{ .") {
                pattern::escaped(text)
            } else {
                text.to_vec()
            })
        };
        let stdin = self.record.stdin.as_ref().map(|stdin| {
            if stdin.len() > LONGEST_PASTED_STDIN {
                "{{ .any }}".into()
            } else {
                escaped(stdin)
            }
        });
        let step = step_to_paste(self.record.argv.iter().map(escaped).collect(), stdin);
        self.lines.push(format!(
            "\n  If the call is right, change a step or add this one:\n\n{}",
            step.trim_end()
        ));
        self.lines.join("\n")
    }

    fn reason(&mut self, near: &Near) {
        match &near.reason {
            Reason::Argument {
                position,
                difference,
            } => self.difference(
                &format!("First difference at position {position}"),
                difference,
                "no more arguments",
            ),
            Reason::Cwd(difference) => {
                self.difference("The working directory (cwd) differs", difference, "")
            }
            Reason::Env { name, difference } => self.difference(
                &format!("The variable {name} differs"),
                difference,
                "not set",
            ),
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

    fn difference(
        &mut self,
        title: &str,
        Difference {
            expected,
            is_pattern,
            received,
        }: &Difference,
        absent: &str,
    ) {
        let value = |value: &Option<Bytes>| match value {
            None => format!("({absent})"),
            Some(text) if text.is_empty() || text.trim_ascii().len() < text.len() => {
                format!("\"{}\"", short(text))
            }
            Some(text) => short(text),
        };
        let label = if *is_pattern {
            "expected pattern:"
        } else {
            "expected value:  "
        };
        self.lines.push(format!("  {title}:"));
        self.lines.push(format!(
            "    {label} {}",
            self.palette.good(value(expected))
        ));
        self.lines.push(format!(
            "    received value:   {}",
            self.palette.bad(value(received))
        ));
    }

    fn stdin(&mut self, first_line: usize, expected: &[u8], received: &[u8]) {
        self.lines.push(format!(
            "  stdin differs (- expected, + received), from line {first_line}:"
        ));
        let [expected, received] = [expected, received].map(|text| {
            Vec::from_iter(
                text.split_str("\n")
                    .map(|line| Bytes::from(line).to_string()),
            )
        });
        let [expected, received] =
            [&expected, &received].map(|lines| Vec::from_iter(lines.iter().map(String::as_str)));
        for change in TextDiff::from_slices(&expected, &received)
            .iter_all_changes()
            .take(MOST_DIFF_LINES)
        {
            self.lines.push(match change.tag() {
                ChangeTag::Equal => format!("      {}", change.value()),
                ChangeTag::Delete => {
                    format!("    {}", self.palette.good(format!("- {}", change.value())))
                }
                ChangeTag::Insert => {
                    format!("    {}", self.palette.bad(format!("+ {}", change.value())))
                }
            });
        }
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
