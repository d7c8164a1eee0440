//! Any bytes as a YAML scalar, in the most readable style that keeps them exact.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::domain::text::JsonText;

/// YAML 1.1 readers take some of these for line breaks, and the rest are not allowed raw.
fn needs_escape(letter: char) -> bool {
    letter.is_control()
        || matches!(
            letter,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

pub fn double_quoted(text: &str) -> String {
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
    if is_word
        && !is_typed_in_yaml_1_1(text)
        && serde_yaml::to_string(text).is_ok_and(|emitted| emitted.trim_end() == text)
    {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}

/// PyYAML and Ruby read YAML 1.1, which has more booleans and numbers, dates, and `=`.
fn is_typed_in_yaml_1_1(word: &str) -> bool {
    const WORDS: [&str; 12] = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", "=", ".inf", ".nan",
    ];
    let lower = word.to_ascii_lowercase();
    let unsigned = lower.strip_prefix(['+', '-']).unwrap_or(&lower);
    let is_made_of = |text: &str, others: &str| {
        text.chars()
            .all(|letter| letter.is_ascii_digit() || others.contains(letter))
    };
    let is_decimal = unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && is_made_of(unsigned, "_.e+-")
        && !matches!(unsigned, "." | "..");
    let has_base = ["0x", "0b", "0o"].iter().any(|base| {
        unsigned
            .strip_prefix(base)
            .is_some_and(|digits| is_made_of(digits, "_abcdef"))
    });
    WORDS.contains(&&*lower) || unsigned == ".inf" || is_decimal || has_base
}

/// The value of a key that is indented by `indent`, as a literal block if it has several lines.
pub fn block(bytes: &[u8], indent: usize) -> String {
    let text = str::from_utf8(bytes).unwrap_or_default();
    let body = text.strip_suffix('\n').unwrap_or(text);
    let has_escapes = text.contains(|letter| needs_escape(letter) && !"\n\t".contains(letter));
    if !text.contains('\n') || has_escapes || is_fragile(body) {
        return inline(bytes);
    }
    let mut literal = String::from('|');
    // A reader would take the space that the first line begins with for indentation.
    if body.starts_with([' ', '\t']) {
        literal.push('2');
    }
    if !text.ends_with('\n') {
        literal.push('-');
    }
    let margin = " ".repeat(indent + 2);
    for line in body.split('\n') {
        literal.push('\n');
        if !line.is_empty() {
            literal += &margin;
            literal += line;
        }
    }
    literal
}

/// Editors trim trailing spaces, and blank lines at either end are easy to lose.
fn is_fragile(body: &str) -> bool {
    let is_blank = |line: &str| line.trim().is_empty();
    body.split('\n').any(|line| line.ends_with([' ', '\t']))
        || body.split('\n').next().is_some_and(is_blank)
        || body.rsplit('\n').next().is_some_and(is_blank)
}

pub fn list<'a>(items: impl IntoIterator<Item = &'a [u8]>) -> String {
    let items: Vec<_> = items.into_iter().map(inline).collect();
    format!("[{}]", items.join(", "))
}

pub fn json(value: &Value) -> String {
    match value {
        Value::String(text) => inline(text.as_bytes()),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(json).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(fields) => {
            let mut pairs = Vec::new();
            for (name, value) in fields {
                pairs.push(format!("{}: {}", json_key(name), json(value)));
            }
            format!("{{{}}}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}

/// Like [`json`], with the fields in their order and the numbers as they are spelled.
pub fn json_text(value: &JsonText) -> String {
    let mut flow = String::new();
    let mut runs = value.runs().peekable();
    while let Some(run) = runs.next() {
        let is_key = runs.peek().is_some_and(|next| next.starts_with(':'));
        flow += &match serde_json::from_str::<String>(run) {
            Ok(name) if is_key => json_key(&name),
            Ok(text) => inline(text.as_bytes()),
            Err(_) => run.replace(':', ": ").replace(',', ", "),
        };
    }
    flow
}

/// A bare `<<` would merge, and YAML limits the length of a key that has no `?` before it.
fn json_key(name: &str) -> String {
    if name == "<<" || name.len() > 200 {
        format!("? {} ", double_quoted(name))
    } else {
        inline(name.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::adapters::yaml::load::parse_scenario;
    use crate::domain::scenario::{Content, ParsedScenario};

    #[test]
    fn words_that_yaml_1_1_would_retype_are_quoted() {
        for word in "yes No OFF y = 1_000 2024-01-01 0b1_0 0x_f 017 1_0.5 +1_ ._ -.INF".split(' ') {
            assert_eq!(inline(word.as_bytes()), format!("'{word}'"));
        }
        for word in "yesterday -n -y . .. v1.2 2x a=b".split(' ') {
            assert_eq!(inline(word.as_bytes()), word);
        }
    }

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
            let argument = inline(text.as_bytes());
            let stdout = block(text.as_bytes(), 6);
            let yaml = format!(
                "meta: {{name: x}}\nsteps:\n  - match: {{argv: [x, {argument}]}}\n    respond:\n      stdout: {stdout}\n\n"
            );
            let ParsedScenario { scenario, problems } = parse_scenario("s", yaml.as_bytes());
            assert_eq!(problems.errors, [], "{yaml}");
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
