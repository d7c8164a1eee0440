//! What the calls of a stored scenario show about its values.

use std::collections::BTreeSet;
use std::io::Read;

use crate::domain::redaction::{CallTexts, LARGEST_CREDENTIAL, Redactor};
use crate::domain::scenario::{Content, Fixtures, Span, Step};
use crate::domain::text::Bytes;

fn words_of(step: &Step) -> Vec<Bytes> {
    let mut words = step.expectation.argv.clone();
    for flag in &step.expectation.flags {
        for name in &flag.names {
            words.push(name.as_str().into());
            words.extend(flag.values.iter().cloned());
        }
    }
    words
}

/// Teaches a redactor what the calls of a scenario give away, and what in them is public.
pub fn learn_steps(
    redactor: &mut Redactor,
    steps: &[&Step],
    texts: &[(Span, Bytes)],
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
    for (_, text) in texts {
        redactor.learn_public(text);
    }
    for step in steps {
        redactor.learn_public(&bstr::join(" ", words_of(step).iter().map(|it| &**it)));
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
