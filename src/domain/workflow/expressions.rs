//! Gives each `${{ … }}` the value that a test has for its text.

use std::collections::{BTreeMap, BTreeSet};

use super::file::WorkflowError;

const OPENING: &str = "${{";
const CLOSING: &str = "}}";

/// Spacing does not tell two expressions apart, and neither do braces around one.
pub fn normalised(expression: &str) -> String {
    let inner = expression
        .trim()
        .strip_prefix(OPENING)
        .and_then(|it| it.strip_suffix(CLOSING));
    Vec::from_iter(inner.unwrap_or(expression).split_whitespace()).join(" ")
}

/// The name under which the value of a secret expression is left out.
pub fn secret_id(expression: &str) -> Option<String> {
    let lower = expression.to_ascii_lowercase();
    let Some(start) = lower.find("secrets.").or(lower.find("secrets[")) else {
        return lower
            .contains("github.token")
            .then(|| "GITHUB_TOKEN".into());
    };
    let rest = &expression[start + "secrets.".len()..];
    let names = rest.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    Some(Vec::from_iter(names.filter(|it| !it.is_empty())).join("_"))
}

pub struct Filler<'a> {
    values: &'a BTreeMap<String, String>,
    missing: BTreeSet<String>,
    pub used: BTreeSet<String>,
}

impl<'a> Filler<'a> {
    pub fn new(values: &'a BTreeMap<String, String>) -> Self {
        Self {
            values,
            missing: BTreeSet::new(),
            used: BTreeSet::new(),
        }
    }

    pub fn filled(&mut self, text: &str) -> Result<String, WorkflowError> {
        Ok(self.filled_with_lines(text)?.0)
    }

    /// Also gives, for each line of the result, the index of the line that it comes from.
    pub fn filled_with_lines(&mut self, text: &str) -> Result<(String, Vec<usize>), WorkflowError> {
        let (mut filled, mut origins, mut line) = (String::new(), vec![0], 0);
        let mut rest = text;
        loop {
            let (plain, opened) = rest.split_at(rest.find(OPENING).unwrap_or(rest.len()));
            filled += plain;
            for _ in plain.matches('\n') {
                line += 1;
                origins.push(line);
            }
            if opened.is_empty() {
                return Ok((filled, origins));
            }
            let unclosed = || WorkflowError::Unclosed(opened.lines().take(1).collect());
            let expression;
            (expression, rest) = opened.split_at(length_of(opened).ok_or_else(unclosed)?);
            let value = self.value_of(normalised(expression));
            filled += value;
            origins.extend(value.matches('\n').map(|_| line));
            line += expression.matches('\n').count();
        }
    }

    fn value_of(&mut self, expression: String) -> &'a str {
        let value = self.values.get(&expression);
        match value {
            Some(_) => self.used.insert(expression),
            None => self.missing.insert(expression),
        };
        value.map_or("", String::as_str)
    }

    pub fn require_all(&self) -> Result<(), WorkflowError> {
        if self.missing.is_empty() {
            return Ok(());
        }
        Err(WorkflowError::Missing(
            self.missing.iter().cloned().collect(),
        ))
    }
}

/// Braces in a quoted string do not close an expression.
fn length_of(opened: &str) -> Option<usize> {
    let mut is_quoted = false;
    let (end, _) = opened.char_indices().find(|&(at, letter)| {
        is_quoted ^= letter == '\'';
        !is_quoted && opened[at..].starts_with(CLOSING)
    })?;
    Some(end + CLOSING.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_never_read_as_an_expression_and_moves_no_line() {
        let values = [("format('{0}}}', a)", "x\n${{ y }}"), ("b || c", "z")];
        let values = values.map(|(key, value)| (key.into(), value.into())).into();
        let text = "1 ${{format('{0}}}',  a)}}\n2 ${{ b\n|| c }}\n3";
        let (filled, origins) = Filler::new(&values).filled_with_lines(text).unwrap();
        assert_eq!(filled, "1 x\n${{ y }}\n2 z\n3");
        assert_eq!(origins, [0, 0, 1, 3]);
    }
}
