//! The texts that a step holds, once its YAML has been read.

use std::collections::BTreeSet;
use std::io::Read;

use crate::domain::redaction::{CallTexts, LARGEST_CREDENTIAL, Redactor};
use crate::domain::scenario::{Content, Event, Events, FileCheck, FileSource, Fixtures, Step};
use crate::domain::text::Bytes;

pub fn words_of(step: &Step) -> Vec<Bytes> {
    let mut words = step.expectation.argv.clone();
    for flag in &step.expectation.flags {
        for name in &flag.names {
            words.push(name.as_str().into());
            words.extend(flag.values.iter().cloned());
        }
    }
    words
}

pub fn texts_of(step: &Step) -> Vec<Bytes> {
    let Step {
        expectation,
        response,
        ..
    } = step;
    let mut texts = words_of(step);
    for content in [&expectation.stdin, &response.stdout, &response.stderr] {
        if let Some(Content::Inline(text)) = content {
            texts.push(text.clone());
        }
    }
    texts.extend(response.run.clone());
    texts.extend(expectation.env.values().cloned());
    for file in &expectation.files {
        if let FileCheck::Content(text) | FileCheck::Link(text) = &file.check {
            texts.push(text.clone());
        }
    }
    for file in &response.files {
        if let FileSource::Content(text) = &file.source {
            texts.push(text.clone());
        }
    }
    if let Some(Events::Inline(events)) = response.script.as_ref().map(|script| &script.events) {
        for event in events {
            if let Event::SendJson(message) = event {
                texts.push(message.as_str().into());
            }
            if let Event::Stdout(text)
            | Event::Stderr(text)
            | Event::Expect(text)
            | Event::Tty(text)
            | Event::ExpectTty(text)
            | Event::ExpectKeys(text)
            | Event::ExpectExact(text) = event
            {
                texts.push(text.clone());
            }
        }
    }
    texts
}

/// Teaches a redactor what the calls of a scenario give away, and what in them is public.
pub fn learn_steps(
    redactor: &mut Redactor,
    steps: &[&Step],
    fixture_files: &BTreeSet<Bytes>,
    fixtures: &dyn Fixtures,
) {
    // A fixture that cannot be read is reported when it is searched.
    let head = |path: &Bytes, most: usize| {
        let mut text = Vec::new();
        if let Ok(file) = fixtures.open(path) {
            let _ = file.take(most as u64).read_to_end(&mut text);
        }
        text
    };
    let small = |content: Option<&Content>| {
        let text = match content {
            Some(Content::Inline(inline)) => inline.to_vec(),
            Some(Content::File(path)) => head(path, LARGEST_CREDENTIAL + 1),
            None => Vec::new(),
        };
        Some(text)
            .filter(|text| text.len() <= LARGEST_CREDENTIAL)
            .unwrap_or_default()
    };
    for path in fixture_files {
        redactor.learn_public(&head(path, 2 * Redactor::WINDOW));
    }
    for step in steps {
        redactor.learn_public(&bstr::join(" ", texts_of(step).iter().map(|it| &**it)));
    }
    for step in steps {
        let (argv, response) = (words_of(step), &step.response);
        redactor.pin_arguments(&argv);
        redactor.learn_call(&CallTexts {
            argv: &argv,
            stdin: &small(step.expectation.stdin.as_ref()),
            stdout: &small(
                response
                    .stdout
                    .as_ref()
                    .filter(|_| response.exit.is_success()),
            ),
        });
    }
}
