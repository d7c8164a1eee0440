//! The texts that a step holds, once its YAML has been read.

use crate::domain::scenario::{Content, Event, Events, FileCheck, FileSource, Step};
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
    for file in &expectation.files {
        if let FileCheck::Content(text) = &file.check {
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
