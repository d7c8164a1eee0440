//! Puts placeholders in the place of the secrets that a stored scenario and its fixtures hold.
//!
//! It changes the text of the files, so that comments and included files lose their secrets too.

use std::collections::HashMap;
use std::io::Read;

use bstr::ByteSlice;

use super::calls::learn_steps;
use super::fixtures::fixture_files;
use crate::app::services::Services;
use crate::domain::redaction::{
    PLACEHOLDER, Redactor, Secret, Shape, holds_numbered_or_named, is_container, rewritten,
};
use crate::domain::scenario::{ParsedScenario, Scenario, Step};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, is_binary};
use crate::ports::FileChanges;

/// The new content of each file that holds a secret.
pub fn scrub(
    services: &Services,
    parsed: &ParsedScenario,
    mut redactor: Redactor,
) -> Result<FileChanges, AdapterError> {
    let scenario = &parsed.scenario;
    let sources = parsed.problems.sources.files();
    let paths = fixture_files(scenario, services.fixtures, services.files);
    let steps = steps_of(scenario);
    let texts = services.source.texts(&parsed.problems.sources);
    learn_steps(
        &mut redactor,
        &Vec::from_iter(&steps),
        &texts,
        &paths,
        services.fixtures,
    );
    // In the text of a file, a match could reach over YAML's own quotes and brackets.
    for (_, text) in &texts {
        redactor.learn(&**text)?;
        for Secret { text, origin, .. } in redactor.find(text) {
            redactor.known.add_exactly(&text, &origin);
        }
    }
    let mut highest = sources
        .iter()
        .map(|it| highest_number(it.text.as_bytes()))
        .max();
    for path in &paths {
        let content = read(services, path)?;
        redactor.learn(&*content)?;
        highest = highest.max(Some(highest_number(&content)));
    }

    let mut scrubber = Scrubber {
        redactor: &redactor,
        numbers: HashMap::new(),
        highest: highest.unwrap_or(0),
    };
    let mut changes = FileChanges::default();
    let values_only = redactor.known_values_only();
    for file in sources {
        let text = file.text.as_bytes();
        if let Some(new) = scrubber.hidden(text, &values_only.find(text)) {
            let texts = (file.text.to_string(), new.to_str_lossy().into());
            changes.sources.insert(file.name.clone(), texts);
        }
    }
    for path in &paths {
        let content = read(services, path)?;
        let new = if is_container(&content) {
            rewritten(&content, &mut |text| {
                scrubber.hidden(text, &redactor.find_in_member(text))
            })
            .map_err(|error| AdapterError::new(format!("{path} cannot be searched: {error}")))?
        } else {
            scrubber.hidden(&content, &redactor.find_in_stream(&*content)?)
        };
        let file = services.fixtures.resolve(path);
        changes.fixtures.extend(new.map(|new| (file, new)));
    }
    Ok(changes)
}

/// Whether a replay of the scenario can hand the script a placeholder.
pub fn has_placeholders(services: &Services, parsed: &ParsedScenario) -> bool {
    let sources = parsed.problems.sources.files();
    let paths = fixture_files(&parsed.scenario, services.fixtures, services.files);
    let mut contents = paths.iter().flat_map(|path| read(services, path));
    sources
        .iter()
        .any(|it| holds_numbered_or_named(it.text.as_bytes()))
        || contents.any(|content| holds_numbered_or_named(&content))
}

fn read(services: &Services, path: &Bytes) -> Result<Vec<u8>, AdapterError> {
    let mut content = Vec::new();
    services.fixtures.open(path)?.read_to_end(&mut content)?;
    Ok(content)
}

fn steps_of(scenario: &Scenario) -> Vec<Step> {
    let mut steps = Vec::new();
    for branch in [None].into_iter().chain(scenario.branches.iter().map(Some)) {
        let test = scenario.for_test(branch);
        steps.extend(test.steps.into_iter().chain(test.stubs));
    }
    steps
}

fn highest_number(text: &[u8]) -> usize {
    let number = |after: &[u8]| after.get(..4)?.to_str().ok()?.parse().ok();
    let numbers = text.split_str(PLACEHOLDER).skip(1).filter_map(number);
    numbers.max().unwrap_or(0)
}

struct Scrubber<'a> {
    redactor: &'a Redactor,
    numbers: HashMap<Vec<u8>, usize>,
    /// The files have placeholders up to this number already.
    highest: usize,
}

impl Scrubber<'_> {
    /// Gives `None` if there are no secrets.
    fn hidden(&mut self, text: &[u8], secrets: &[Secret]) -> Option<Vec<u8>> {
        secrets.first()?;
        let same_length = is_binary(text);
        let (mut hidden, mut copied) = (Vec::new(), 0);
        for secret in secrets {
            hidden.extend(&text[copied..secret.span.start]);
            copied = secret.span.end;
            if same_length || secret.shape != Shape::Text {
                hidden.extend(secret.mask(same_length).bytes());
                continue;
            }
            hidden.extend(self.redactor.placeholder(&secret.text, &mut |value| {
                let next = self.highest + self.numbers.len() + 1;
                Some(*self.numbers.entry(value.into()).or_insert(next))
            })?);
        }
        hidden.extend(&text[copied..]);
        Some(hidden)
    }
}
