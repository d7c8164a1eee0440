//! Why `unstub` failed, in terms of the plan's lines.

use bstr::ByteSlice;

use crate::domain::bats::Deviation;
use crate::domain::redaction::Redactor;
use crate::domain::text::{Bytes, command_line};

pub fn explain_plan(name: &str, deviations: &[Deviation], redactor: &Redactor) -> String {
    let explainer = Explainer { name, redactor };
    let mut lines = vec![format!("{name} did not follow its plan")];
    for deviation in deviations {
        lines.extend(explainer.explain(deviation));
    }
    lines.join("\n")
}

pub fn refused_call(name: &str, arguments: &[Bytes], redactor: &Redactor) -> String {
    let call = Explainer { name, redactor }.call_text(arguments);
    format!("cli-replay: a stub refused the call: {call}\n")
}

struct Explainer<'a> {
    name: &'a str,
    redactor: &'a Redactor,
}

impl Explainer<'_> {
    fn explain(&self, deviation: &Deviation) -> Vec<String> {
        match deviation {
            Deviation::Wrong {
                line,
                text,
                words,
                arguments,
                at,
            } => vec![
                self.line(*line, text),
                self.call(arguments),
                self.difference(words, arguments, *at),
            ],
            Deviation::Failed {
                line,
                text,
                arguments,
                reason,
            } => vec![
                self.line(*line, text),
                self.call(arguments),
                format!("    {}", self.redactor.mask(reason.as_bytes())),
            ],
            Deviation::Missing { line, text } => {
                vec![self.line(*line, text), "    never called".into()]
            }
            Deviation::Extra { arguments } => {
                vec!["  no line was left".into(), self.call(arguments)]
            }
        }
    }

    fn line(&self, index: usize, text: &[u8]) -> String {
        // Some secrets are known only by the flag before them, so the pieces are masked as arguments.
        let text = self.redactor.mask(text);
        let pieces: Vec<_> = text.split_str(" ").map(Bytes::from).collect();
        let masked = command_line(&self.masked(&pieces));
        format!("  line {}: {masked}", index + 1)
    }

    fn call(&self, arguments: &[Bytes]) -> String {
        format!("    called as: {}", self.call_text(arguments))
    }

    fn call_text(&self, arguments: &[Bytes]) -> String {
        let mut words = vec![self.name.to_owned()];
        words.extend(self.masked(arguments).iter().map(shown));
        words.join(" ")
    }

    fn difference(&self, words: &[Bytes], arguments: &[Bytes], at: usize) -> String {
        let given = self.masked(arguments).get(at).map(shown);
        let wanted = self.masked(words).get(at).map(shown);
        format!(
            "    argument {} is {}, but the line has {}",
            at + 1,
            given.as_deref().unwrap_or("missing"),
            wanted.as_deref().unwrap_or("no more")
        )
    }

    fn masked(&self, arguments: &[Bytes]) -> Vec<Bytes> {
        let argv = [&[self.name.into()], arguments].concat();
        self.redactor.mask_arguments(&argv).split_off(1)
    }
}

/// Quotes show where an argument begins and ends.
fn shown(argument: &Bytes) -> String {
    if argument.is_empty() || argument.contains(&b' ') {
        format!("'{argument}'")
    } else {
        argument.to_string()
    }
}
