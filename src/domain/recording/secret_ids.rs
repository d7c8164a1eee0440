//! What stands for a secret in output, and in a criterion.

use std::collections::{BTreeSet, HashMap, HashSet};

use bstr::ByteSlice;

use super::call::RunFacts;
use super::splice::{Fill, touching};
use crate::domain::redaction::{Redactor, SHORTEST_LEARNT, Secret, SecretOrigin, Shape, merged};
use crate::domain::text::{is_identifier, stands_apart};

pub const NOT_BLANK: &str = r#"{{ .regex "(?s)\s*\S.*" }}"#;

#[derive(Default)]
pub struct SecretIds {
    redactor: Redactor,
    /// The ids of the texts that calls were given.
    by_text: HashMap<Vec<u8>, usize>,
    count: usize,
    /// The numbers of the placeholders of the values that tools have printed.
    printed: HashMap<Vec<u8>, usize>,
    /// The printed values that are too short for the redactor to look for.
    short_values: Vec<(Vec<u8>, SecretOrigin)>,
    /// A replay need not have these values as their placeholders: the script had them before any
    /// tool printed them, or they were printed as stars or as a number.
    untied: HashSet<Vec<u8>>,
    /// The variables whose values a call was given.
    pub used: BTreeSet<String>,
}

/// What the output of earlier calls says about a secret that a call was given.
enum Trace {
    /// In a replay the script has this text instead.
    Placeholder(String),
    /// A tool printed it, but in a replay the script may have it from elsewhere.
    PrintedUntied,
    NeverPrinted,
}

impl SecretIds {
    pub fn new(redactor: Redactor) -> Self {
        Self {
            redactor,
            ..Self::default()
        }
    }

    /// Fills for output. `same_length` is for content whose framing counts its bytes.
    pub fn placeholders(&mut self, secrets: &[Secret], same_length: bool) -> Vec<Fill> {
        let fill = |secret: &Secret| Fill {
            span: secret.span.clone(),
            text: self.placeholder(secret, same_length),
        };
        secrets.iter().map(fill).collect()
    }

    fn placeholder(&mut self, secret: &Secret, same_length: bool) -> String {
        let is_numbered = !same_length && secret.shape == Shape::Text;
        let placeholder = self.redactor.placeholder(&secret.text, &mut |value| {
            if !is_numbered && secret.shape != Shape::Remainder {
                self.untied.insert(value.into());
            }
            let next = self.printed.len() + 1;
            let number = *self.printed.entry(value.into()).or_insert(next);
            if number == next && value.len() < SHORTEST_LEARNT && !value.is_empty() {
                self.short_values
                    .push((value.into(), secret.origin.clone()));
            }
            Some(number)
        });
        match placeholder {
            Some(text) if is_numbered => text.to_str_lossy().into(),
            _ => secret.mask(same_length),
        }
    }

    /// A script may pass on a short secret, which in a replay is its placeholder.
    pub fn with_short_values(&self, text: &[u8], secrets: &[Secret]) -> Vec<Secret> {
        let mut all = secrets.to_vec();
        for (value, origin) in &self.short_values {
            for start in text.find_iter(value) {
                let span = start..start + value.len();
                if stands_apart(text, &span, u8::is_ascii_alphanumeric)
                    && touching(secrets, &span).is_empty()
                {
                    all.push(Secret {
                        text: value.clone(),
                        ..Secret::new(span, origin.clone())
                    });
                }
            }
        }
        merged(all)
    }

    /// Fills for a criterion.
    pub fn parts(&mut self, text: &[u8], secrets: &[Secret], run: &RunFacts) -> Vec<Fill> {
        let fill = |secret: &Secret| Fill {
            span: secret.span.clone(),
            text: self.part(text, secret, run),
        };
        secrets.iter().map(fill).collect()
    }

    fn part(&mut self, whole: &[u8], secret: &Secret, run: &RunFacts) -> String {
        let text = &whole[secret.span.clone()];
        if let Some(name) = secret.origin.variable() {
            self.used.insert(name.into());
        }
        let is_printed = match self.trace(text, secret, run) {
            Trace::Placeholder(placeholder) => return placeholder,
            Trace::PrintedUntied => true,
            Trace::NeverPrinted => false,
        };
        // Amid other text `.secret` takes one line, and base64 wraps a long value.
        let has_lines = text.trim_ascii_end().contains(&b'\n');
        if has_lines && text != whole && !text.starts_with(b"-----BEGIN ") {
            return NOT_BLANK.into();
        }
        // A value with two sources may be two values in a replay, so its uses cannot be tied.
        if is_printed || count_sources(text, run) > 1 {
            return self.unrelated();
        }
        if let Some(name) = secret.origin.variable()
            && is_variable_of_machine(name, text, run)
        {
            return format!("{{{{ .secret \"{name}\" }}}}");
        }
        let number = *self.by_text.entry(text.into()).or_insert_with(|| {
            self.count += 1;
            self.count
        });
        part_numbered(number)
    }

    fn trace(&mut self, text: &[u8], secret: &Secret, run: &RunFacts) -> Trace {
        let mut is_printed = false;
        let mut is_tied = secret.shape == Shape::Text && text == secret.text;
        let placeholder = self.redactor.placeholder(&secret.text, &mut |value| {
            let number = self.printed.get(value).copied();
            if number.is_none() {
                self.untied.insert(value.into());
            }
            is_printed |= number.is_some();
            is_tied &= !self.untied.contains(value) && !may_have_other_source(value, run);
            Some(number.unwrap_or_default())
        });
        match placeholder {
            Some(placeholder) if is_tied => Trace::Placeholder(placeholder.to_str_lossy().into()),
            _ if is_printed => Trace::PrintedUntied,
            _ => Trace::NeverPrinted,
        }
    }

    /// A part that takes any text that is not empty.
    pub fn unrelated(&mut self) -> String {
        self.count += 1;
        part_numbered(self.count)
    }
}

/// Each variable that holds the text is one source, and the script is another.
fn count_sources(text: &[u8], run: &RunFacts) -> usize {
    let holders = run.environment.values().filter(|held| ***held == *text);
    holders.count() + usize::from(run.sources.contains_str(text))
}

/// Whether the machine exports the text under this name, and the script leaves that alone.
fn is_variable_of_machine(name: &str, text: &[u8], run: &RunFacts) -> bool {
    let is_held = run
        .environment
        .get(name)
        .is_some_and(|held| **held == *text);
    is_held && is_identifier(name) && !run.sources.contains_str(format!("{name}="))
}

/// Whether the script can have this value from elsewhere than a tool's output.
fn may_have_other_source(value: &[u8], run: &RunFacts) -> bool {
    let is_word = value.len() < SHORTEST_LEARNT && value.iter().all(u8::is_ascii_alphabetic);
    let scripts = [&run.sources, &run.sourced, &run.command_line];
    is_word
        || scripts.iter().any(|script| script.contains_str(value))
        || run
            .environment
            .values()
            .any(|held| held.contains_str(value))
}

fn part_numbered(number: usize) -> String {
    format!("{{{{ .secret \"secret{number}\" }}}}")
}
