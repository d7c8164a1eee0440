//! Any bytes as a YAML scalar, in the most readable style that keeps them exact.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// YAML 1.1 readers take some of these for line breaks, and the rest are not allowed raw.
fn needs_escape(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        let _ = match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(quoted, "{}", letter.escape_default()),
            '\x1b' => write!(quoted, "\\e"),
            _ if needs_escape(letter) => write!(quoted, "\\u{:04x}", letter as u32),
            _ => write!(quoted, "{letter}"),
        };
    }
    quoted + "\""
}

/// One line that is valid inside `[ ]` and `{ }` too.
pub fn inline(bytes: &[u8]) -> String {
    let Ok(text) = str::from_utf8(bytes) else {
        return format!("!!binary \"{}\"", BASE64_STANDARD.encode(bytes));
    };
    if text.contains(needs_escape) {
        return double_quoted(text);
    }
    let is_word = text
        .chars()
        .all(|letter| letter.is_alphanumeric() || "-_./=+".contains(letter));
    // serde_yaml knows which words other readers would take for a number, a boolean or null.
    if is_word && serde_yaml::to_string(text).is_ok_and(|emitted| emitted.trim_end() == text) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

/// The value of a key that is indented by `indent`, as a literal block if it has several lines.
pub fn block(bytes: &[u8], indent: usize) -> String {
    let text = str::from_utf8(bytes).unwrap_or_default();
    let body = text.strip_suffix('\n').unwrap_or(text);
    let is_blank = |line: &str| line.trim().is_empty();
    // Editors trim trailing spaces, and blank lines at either end are easy to lose.
    let is_fragile = body.split('\n').any(|line| line.ends_with([' ', '\t']))
        || [body.split('\n').next(), body.rsplit('\n').next()]
            .into_iter()
            .flatten()
            .any(is_blank);
    if !text.contains('\n')
        || is_fragile
        || text.contains(|letter| needs_escape(letter) && !"\n\t".contains(letter))
    {
        return inline(bytes);
    }
    let mut literal = format!(
        "|{}{}",
        if body.starts_with([' ', '\t']) {
            "2"
        } else {
            ""
        },
        if body == text { "-" } else { "" }
    );
    for line in body.split('\n') {
        let _ = write!(
            literal,
            "\n{:width$}{line}",
            "",
            width = if line.is_empty() { 0 } else { indent + 2 }
        );
    }
    literal
}

pub fn list<'a>(items: impl IntoIterator<Item = &'a [u8]>) -> String {
    format!(
        "[{}]",
        items.into_iter().map(inline).collect::<Vec<_>>().join(", ")
    )
}

pub fn json(value: &Value) -> String {
    match value {
        Value::String(text) => inline(text.as_bytes()),
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(json).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) => {
            let key = |key: &str| {
                if key == "<<" || key.len() > 200 {
                    format!("? {} ", double_quoted(key))
                } else {
                    inline(key.as_bytes())
                }
            };
            format!(
                "{{{}}}",
                fields
                    .iter()
                    .map(|(name, value)| format!("{}: {}", key(name), json(value)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::yaml::load::parse_scenario;
    use crate::domain::scenario::{Content, ParsedScenario};

    #[test]
    fn any_text_reads_back_the_same_in_either_style() {
        let pieces = [
            "\n", "\n", "\r", "\t", " ", "a", "é", "-", "---", "...", "#", ": ", "'", "\"", "\\",
            "~", "1", "\u{85}", "\u{a0}", "\u{2028}", "\0", "=", "null", "{", "!", ".",
        ];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..5000 {
            let text: String = (0..random.usize(..7))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let (argument, stdout) = (inline(text.as_bytes()), block(text.as_bytes(), 6));
            let yaml = format!(
                "meta: {{name: x}}\nsteps:\n  - match: {{argv: [x, {argument}]}}\n    respond:\n      stdout: {stdout}\n\n"
            );
            let ParsedScenario { scenario, findings } = parse_scenario("s", yaml.as_bytes());
            assert_eq!(findings.errors, [], "{yaml}");
            assert_eq!(
                scenario.steps[0].expectation.argv[1],
                text.as_str().into(),
                "{yaml}"
            );
            assert_eq!(
                scenario.steps[0].response.stdout,
                Some(Content::Inline(text.as_str().into())),
                "{yaml}"
            );
            let other: serde_yaml::Value = serde_yaml::from_str(&yaml).unwrap();
            assert_eq!(
                other["steps"][0]["respond"]["stdout"].as_str(),
                Some(&*text),
                "{yaml}"
            );
        }
    }
}
