//! What stands for a secret in output, and in a criterion.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use std::ops::Range;

use bstr::ByteSlice;

use super::splice::Fill;
use crate::domain::pattern::escaped;
use crate::domain::recording::observed::call::RunFacts;
use crate::domain::redaction::{Redactor, SHORTEST_LEARNT, Secret, SecretOrigin, Shape};
use crate::domain::scenario::{ANY_SECRET, DIGEST_START, SECRET_PLACEHOLDER};
use crate::domain::text::{Bytes, digest_of, is_identifier};

const DIGEST_LENGTH: usize = 16;
pub const NOT_BLANK: &str = r#"{{ .regex "(?s)\s*\S.*" }}"#;

#[derive(Default)]
pub struct SecretIds {
    pub redactor: Redactor,
    /// The ids of the texts that calls were given.
    by_text: HashMap<Vec<u8>, usize>,
    count: usize,
    /// The numbers of the placeholders of the values that tools have printed.
    printed: HashMap<Vec<u8>, usize>,
    /// A replay need not have these values as their placeholders: the script had them before any
    /// tool printed them, or they were printed as stars or as a number.
    untied: HashSet<Vec<u8>>,
    /// The variables whose values a call was given.
    pub used: BTreeSet<String>,
    /// A call was given something that the script made of these variables.
    pub derived: BTreeSet<String>,
    /// The ids for `meta.security.secrets`.
    pub distinct: BTreeMap<String, Bytes>,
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
            Some(*self.printed.entry(value.into()).or_insert(next))
        });
        match placeholder {
            Some(text) if is_numbered => text.to_str_lossy().into(),
            _ => secret.mask(same_length),
        }
    }

    /// Whether a short secret is likely to be meant, where no replay has shown it.
    pub fn may_be_meant(&self, short: &Secret, text: &[u8]) -> bool {
        let is_whole_variable =
            short.origin.variable().is_some() && short.text == text.trim_ascii();
        is_whole_variable || self.printed.contains_key(&short.text)
    }

    /// Fills for a criterion. `stand_ins` are what replays have had in the places of the secrets.
    pub fn parts(
        &mut self,
        text: &[u8],
        secrets: &[Secret],
        stand_ins: &[(Range<usize>, Option<&Bytes>)],
        run: &RunFacts,
    ) -> Vec<Fill> {
        let fill = |secret: &Secret| {
            let stand_in = stand_ins.iter().find(|(span, _)| *span == secret.span);
            let seen = stand_in.and_then(|(_, text)| self.as_in_replay(secret, (*text)?, run));
            Fill {
                span: secret.span.clone(),
                text: seen.unwrap_or_else(|| self.part(text, secret, run)),
            }
        };
        secrets.iter().map(fill).collect()
    }

    fn as_in_replay(
        &mut self,
        secret: &Secret,
        stand_in: &Bytes,
        run: &RunFacts,
    ) -> Option<String> {
        let is_of_step = |id: &&str| run.step_secrets.contains(*id);
        let id = stand_in.text()?.strip_prefix("REDACTED-");
        if let Some(id) = id.filter(is_of_step) {
            return Some(self.step_secret(id));
        }
        let name = stand_in.text()?.strip_prefix(SECRET_PLACEHOLDER);
        let name = name.filter(|name| is_identifier(name) && run.environment.contains_key(*name));
        let source = name.or(secret.origin.variable());
        // The stand-ins of `run.command` have the numbers of their ids, which are not yet settled.
        let is_settled = match source {
            Some(source) => run.environment.contains_key(source) || is_of_step(&source),
            None => !self.printed.is_empty(),
        };
        if !is_settled
            || stand_in.contains_str("REDACTED-")
            || run.command_line.contains_str(&secret.text)
        {
            return None;
        }
        if let Some(source) = source {
            self.used.insert(source.into());
            if name.is_none() || run.environment[source].trim_ascii() != secret.text.trim_ascii() {
                self.derived.insert(source.into());
            }
        }
        Some(match name {
            Some(name) => format!("{{{{ .secret \"{name}\" }}}}"),
            None => escaped(stand_in).to_str_lossy().into(),
        })
    }

    fn part(&mut self, whole: &[u8], secret: &Secret, run: &RunFacts) -> String {
        let text = &whole[secret.span.clone()];
        if let Some(name) = secret.origin.variable() {
            self.used.insert(name.into());
            if run.step_secrets.contains(name) && text == secret.text {
                return self.step_secret(name);
            }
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
        let is_short = self.redactor.short.contains_key(text);
        if is_printed || is_short || count_sources(text, run) > 1 {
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
        if self.is_own_value(secret, run) {
            // A generated value cannot be guessed from its digest, and the script has it anyway.
            let is_constant = secret.origin == SecretOrigin::Generated
                && run.own_scripts.contains_str(text)
                && !run.command_line.contains_str(text);
            let check = if is_constant {
                format!("{DIGEST_START}{}", &digest_of(text)[..DIGEST_LENGTH])
            } else {
                ANY_SECRET.into()
            };
            self.distinct
                .insert(format!("secret{number}"), check.into());
        }
        part_numbered(number)
    }

    fn step_secret(&mut self, id: &str) -> String {
        self.used.insert(id.into());
        format!("{{{{ .secret \"{id}\" }}}}")
    }

    /// Whether the script has the value from its own text or command line, and not by way of another secret.
    fn is_own_value(&self, secret: &Secret, run: &RunFacts) -> bool {
        let texts = [&run.script_texts, &run.command_line];
        texts.iter().any(|text| text.contains_str(&secret.text))
            && !run
                .environment
                .values()
                .any(|it| it.contains_str(&secret.text))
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
    holders.count() + usize::from(run.script_texts.contains_str(text))
}

/// Whether the machine exports the text under this name, and the script leaves that alone.
fn is_variable_of_machine(name: &str, text: &[u8], run: &RunFacts) -> bool {
    let is_held = run
        .environment
        .get(name)
        .is_some_and(|held| **held == *text);
    is_held && is_identifier(name) && !run.script_texts.contains_str(format!("{name}="))
}

/// Whether the script can have this value from elsewhere than a tool's output.
fn may_have_other_source(value: &[u8], run: &RunFacts) -> bool {
    let is_word = value.len() < SHORTEST_LEARNT && value.iter().all(u8::is_ascii_alphabetic);
    let scripts = [&run.script_texts, &run.command_line];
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
