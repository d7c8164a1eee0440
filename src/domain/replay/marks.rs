//! Gives steps a *mark*: a few bytes that every call that fits the step has in one of its arguments,
//! or in its stdin. The index has such a step under its mark, so a call finds it without trying the
//! thousands beside it.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use bstr::ByteSlice;
use serde_json::Value;

use crate::domain::pattern::{
    Part, YamlReader, is_rest, parse, read_data, unpadded, without_line_end_differences,
};
use crate::domain::scenario::{Content, DataFormat, Expectation};
use crate::domain::text::{Bytes, go_regex};
use crate::domain::validation::ValidScenario;

pub const LONGEST_MARK: usize = 8;
/// So few steps are cheaper to try than to look up.
pub const SMALL_FAMILY: usize = 8;
/// This bounds the memory that choosing takes for a step with very long arguments.
const MOST_CONSIDERED: usize = 1000;

/// Texts that every fitting call has.
pub type Literals = Vec<Vec<u8>>;

/// The texts of a call in which marks are sought.
pub type Searched<'a> = Vec<Cow<'a, [u8]>>;

/// Chooses for each step the mark that the fewest others could have. A step may have none.
pub fn choose_marks(literals: &[Literals]) -> Vec<Option<&[u8]>> {
    if literals.len() <= SMALL_FAMILY {
        return vec![None; literals.len()];
    }
    let mut uses: HashMap<&[u8], u32> = HashMap::new();
    for mark in literals.iter().flat_map(|own| possible_marks(own)) {
        *uses.entry(mark).or_default() += 1;
    }
    let rarest = |own| possible_marks(own).min_by_key(|mark| (uses[mark], Reverse(mark.len())));
    literals.iter().map(|own| rarest(own)).collect()
}

/// A pattern also matches its own text, in which a regex's literals may be spelt differently.
pub fn may_lack_marks(text: &[u8]) -> bool {
    text.contains_str("{{") && (text.contains_str(".regex") || text.contains_str(".vary"))
}

pub fn searched_in_arguments(argv: &[Bytes]) -> Searched<'_> {
    let mut texts = Searched::new();
    for argument in &argv[1..] {
        texts.push(Cow::Borrowed(argument));
        if let Ok(value) = serde_json::from_slice(argument) {
            add_data(&value, &mut texts);
        }
    }
    texts
}

pub fn searched_in_stdin<'a>(stdin: &'a [u8], yaml: &dyn YamlReader) -> Searched<'a> {
    let mut texts = vec![without_line_end_differences(stdin)];
    let readings = [DataFormat::Json, DataFormat::Yaml].map(|it| read_data(it, yaml, stdin));
    for value in readings.iter().flatten() {
        add_data(value, &mut texts);
    }
    texts
}

/// A pattern may stand for any part of the data, which it then sees as JSON text.
fn add_data(value: &Value, texts: &mut Searched) {
    texts.push(value.to_string().into_bytes().into());
    for_each_scalar(value, &mut |text| texts.push(text.to_vec().into()));
}

/// Keys count too. Equal numbers give one text, however they are spelt.
fn for_each_scalar(value: &Value, visit: &mut dyn FnMut(&[u8])) {
    match value {
        Value::String(text) => visit(text.as_bytes()),
        Value::Number(number) => {
            // The sum turns a negative zero into zero.
            let number = number.as_f64().unwrap_or_default() + 0.0;
            visit(format!("<{number}>").as_bytes());
        }
        Value::Array(items) => items.iter().for_each(|item| for_each_scalar(item, visit)),
        Value::Object(fields) => {
            for (key, field) in fields {
                visit(key.as_bytes());
                for_each_scalar(field, visit);
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

fn possible_marks(literals: &[Vec<u8>]) -> impl Iterator<Item = &[u8]> {
    literals
        .iter()
        .filter(|literal| !literal.is_empty())
        .flat_map(|literal| literal.windows(literal.len().min(LONGEST_MARK)))
        .filter(|mark| !mark.contains(&0))
        .take(MOST_CONSIDERED)
}

pub fn literals_of_arguments(step: &Expectation, scenario: &ValidScenario) -> Literals {
    let mut literals = Vec::new();
    for (position, pattern) in step.argv.iter().enumerate().skip(1) {
        if !is_rest(pattern) && !step.json_arguments.contains_key(&position) {
            literals.extend(literals_in(unpadded(pattern), scenario));
        }
    }
    if !step.flags.is_empty() {
        // A call may have `-b` only as part of the bundle `-ab`.
        for literal in &mut literals {
            if literal.starts_with(b"-") {
                literal.remove(0);
            }
        }
    }
    for pattern in step.flags.iter().flat_map(|flag| &flag.values) {
        literals.extend(literals_in(pattern, scenario));
    }
    for value in step.json_arguments.values() {
        literals.extend(literals_in_data(value, scenario));
    }
    literals
}

pub fn literals_of_stdin(step: &Expectation, scenario: &ValidScenario) -> Literals {
    match (&step.stdin_check, &step.stdin, &step.stdin_data) {
        (None, Some(Content::Inline(pattern)), _) => {
            literals_in(&without_line_end_differences(pattern), scenario)
        }
        (None, None, Some(data)) => literals_in_data(&data.value, scenario),
        _ => Literals::new(),
    }
}

fn literals_in_data(value: &Value, scenario: &ValidScenario) -> Literals {
    let mut literals = Literals::new();
    for_each_scalar(value, &mut |text| {
        literals.extend(literals_in(text, scenario))
    });
    literals
}

fn literals_in(pattern: &[u8], scenario: &ValidScenario) -> Literals {
    let mut literals = Vec::new();
    for part in parse(pattern, scenario.meta()) {
        match part {
            Part::Text(text) => literals.push(text.to_vec()),
            Part::Regex(regex) => literals.extend(go_regex::required_literals(regex)),
            // A capture that something else has set need not fit the regex.
            Part::Vary { id, regex } if scenario.has_one_regex(id) => {
                literals.extend(go_regex::required_literals(regex));
            }
            _ => {}
        }
    }
    literals
}
