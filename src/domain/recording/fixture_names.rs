//! Names fixtures after their step and role, so that a name outlasts a change of content.

use std::collections::{BTreeMap, HashMap};

use bstr::ByteSlice;

use crate::domain::scenario::{FileCheck, Scenario, Step};
use crate::domain::text::Bytes;

const LONGEST_CALL: usize = 48;
const LONGEST_FILE: usize = 32;
/// A longer word with a digit in it is most often an id, which the next recording will not have.
const LONGEST_NUMBERED_WORD: usize = 4;

/// Gives each fixture its lasting name, and returns those names with the ones that they replace.
///
/// The names so far must be equal for equal content, and end in the fixture's role.
pub fn name_fixtures(scenario: &mut Scenario) -> BTreeMap<String, String> {
    let mut contents_by_name = HashMap::<String, HashMap<String, usize>>::new();
    let mut renamed = BTreeMap::new();
    for step in scenario.steps.iter_mut().chain(&mut scenario.stubs) {
        let call = label(
            step.expectation.argv.iter().map(|word| &**word),
            LONGEST_CALL,
        );
        let files = file_labels(step);
        for path in step.fixture_paths() {
            let staged = path.to_string();
            let role = staged.rsplit('.').next().unwrap_or_default();
            let stem = match files.get(path) {
                Some(file) => format!("{call}.{file}"),
                None => call.clone(),
            };
            // Only namesakes are numbered, so one more call does not rename the others.
            let contents = contents_by_name
                .entry(format!("{stem}.{role}"))
                .or_default();
            let next = contents.len() + 1;
            let name = match *contents.entry(staged.clone()).or_insert(next) {
                1 => format!("{stem}.{role}"),
                number => format!("{stem}_{number}.{role}"),
            };
            *path = name.clone().into();
            renamed.insert(name, staged);
        }
    }
    renamed
}

/// For each fixture that stands for a file, the words of that file's own name.
fn file_labels(step: &Step) -> HashMap<Bytes, String> {
    let mut labels = HashMap::new();
    let mut note = |fixture: &Bytes, path: &Bytes| {
        let name = path.rsplit_str("/").take(1);
        labels.insert(fixture.clone(), label(name, LONGEST_FILE));
    };
    for file in &step.expectation.files {
        if let FileCheck::From(fixture) = &file.check {
            note(fixture, &file.path);
        }
    }
    for file in &step.response.files {
        if let Some(fixture) = file.source.fixture() {
            note(fixture, &file.path);
        }
    }
    labels
}

/// The texts are patterns, so they hold no secret. Lower case suits every file system.
fn label<'a>(texts: impl Iterator<Item = &'a [u8]>, longest: usize) -> String {
    let words = texts
        .filter(|text| !text.contains_str("{{"))
        .flat_map(|text| text.split(|byte| !byte.is_ascii_alphanumeric()))
        .filter(|word| is_steady(word));
    let mut label = String::new();
    for word in words {
        if label.len() + word.len() >= longest {
            break;
        }
        if !label.is_empty() {
            label.push('-');
        }
        label += &word.to_str_lossy().to_lowercase();
    }
    if label.is_empty() {
        return "unnamed".into();
    }
    label
}

fn is_steady(word: &[u8]) -> bool {
    let is_id = word.len() > LONGEST_NUMBERED_WORD && word.iter().any(u8::is_ascii_digit);
    !word.is_empty() && !is_id
}
