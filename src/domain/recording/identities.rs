//! Finds the names of the user and of the machine.

use std::ops::Range;

use bstr::ByteSlice;

use super::call::RunFacts;
use super::script_text::has_word;
use super::value::{Kind, Varying};
use crate::domain::system::{HOST, USER};
use crate::domain::text::stands_apart;

const ASKS_FOR_USER: [&str; 9] = [
    "USER", "LOGNAME", "USERNAME", "whoami", "logname", "id -un", "id -nu", "getuser", "userInfo",
];
const ASKS_FOR_HOST: [&str; 6] = [
    "HOSTNAME",
    "HOST",
    "COMPUTERNAME",
    "hostname",
    "uname -n",
    "gethostname",
];

/// Such a name is more often a word of the script than the name of this user or machine.
const COMMON_NAMES: [&str; 24] = [
    "admin",
    "administrator",
    "app",
    "build",
    "builder",
    "debian",
    "default",
    "deploy",
    "dev",
    "docker",
    "git",
    "guest",
    "jenkins",
    "localhost",
    "nobody",
    "node",
    "postgres",
    "root",
    "runner",
    "server",
    "test",
    "ubuntu",
    "user",
    "vagrant",
];
const SHORTEST_UNCOMMON: usize = 4;

pub fn find(text: &[u8], run: &RunFacts) -> Vec<Varying> {
    let identities = [
        (USER, &run.places.user, &ASKS_FOR_USER[..]),
        (HOST, &run.places.host, &ASKS_FOR_HOST[..]),
    ];
    let mut found = Vec::new();
    for (variable, names, questions) in identities {
        for name in names {
            let mut spans = whole_words(text, name);
            if spans.is_empty() {
                continue;
            }
            let is_asked_for = questions.iter().any(|question| {
                has_word(&run.sources, question.as_bytes())
                    || has_word(&run.command_line, question.as_bytes())
            });
            if is_asked_for {
                spans.retain(|span| !is_spelled_out(surrounding_word(text, span), &run.sources));
            } else if is_common(name) || has_word(&run.sources, name) || run.project.mentions(name)
            {
                continue;
            }
            let kind = Kind::Identity {
                variable,
                is_asked_for,
            };
            found.extend(spans.into_iter().map(|span| Varying {
                span,
                kind: kind.clone(),
            }));
        }
    }
    found
}

fn whole_words(text: &[u8], word: &[u8]) -> Vec<Range<usize>> {
    let spans = text.find_iter(word).map(|start| start..start + word.len());
    spans
        .filter(|span| stands_apart(text, span, u8::is_ascii_alphanumeric))
        .collect()
}

fn is_common(name: &[u8]) -> bool {
    name.len() < SHORTEST_UNCOMMON
        || COMMON_NAMES
            .iter()
            .any(|common| name.eq_ignore_ascii_case(common.as_bytes()))
}

fn parts_words(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || b"\"';()".contains(byte)
}

fn surrounding_word<'a>(text: &'a [u8], span: &Range<usize>) -> &'a [u8] {
    let start = text[..span.start]
        .iter()
        .rposition(parts_words)
        .map_or(0, |at| at + 1);
    let length = text[span.end..].iter().position(parts_words);
    &text[start..length.map_or(text.len(), |length| span.end + length)]
}

/// A comment or a variable may well be called `root` too, so only a whole word of a command counts.
fn is_spelled_out(word: &[u8], sources: &[u8]) -> bool {
    let mut commands = sources
        .lines()
        .filter(|line| !line.trim_ascii_start().starts_with(b"#"));
    commands.any(|line| line.split(parts_words).any(|other| other == word))
}
