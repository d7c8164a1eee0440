//! Refreshes an answer, and keeps each part of it that gives what the real tool gave.

use std::io::Read;

use super::patcher::Patcher;
use crate::domain::pattern::has_braces;
use crate::domain::scenario::{
    Content, Events, FileEffect, FileSource, Response, Script, Template,
};
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, digest_of, digest_of_stream};

/// Longer content is compared as it is stored, and taken to hold braces.
const LARGEST_TEMPLATE: usize = 2 << 20;

/// What a part of an answer comes to.
#[derive(PartialEq)]
struct Outcome {
    digest: String,
    has_braces: bool,
}

/// One of the two answers, as far as reading it goes.
#[derive(Clone, Copy)]
struct Side {
    is_fresh: bool,
    language: Template,
}

impl Patcher<'_> {
    /// `inherited` is the language of an answer that names none, where that is known.
    pub fn answer(
        &self,
        old: &Response,
        fresh: &Response,
        inherited: Option<Template>,
    ) -> Result<Response, AdapterError> {
        // One run of the real tool cannot stand in for a command that answers any call.
        if old.run.is_some() {
            return Ok(old.clone());
        }
        let old_side = Side {
            is_fresh: false,
            language: old.template.or(inherited).unwrap_or(Template::None),
        };
        let fresh_side = Side {
            is_fresh: true,
            language: fresh.template.unwrap_or(Template::None),
        };
        let old_parts = self.outcomes(old, old_side)?;
        let fresh_parts = self.outcomes(fresh, fresh_side)?;
        // For each fresh part, the old one that comes to the same.
        let mut twins = Vec::new();
        for (role, outcome) in &fresh_parts {
            let is_twin = |(old_role, old): &(Bytes, Outcome)| {
                old_role == role && old.digest == outcome.digest
            };
            twins.push(old_parts.iter().position(is_twin));
        }
        let needs_language = |(twin, (_, part)): (&Option<usize>, &(Bytes, Outcome))| {
            twin.is_none() && part.has_braces
        };
        let has_new_paths =
            old_side.language == Template::Handlebars && twins[STREAMS..].contains(&None);
        let mut answer = Response {
            template: old.template,
            delay: old.delay.or(fresh
                .delay
                .filter(|_| old.is_guessed || *old == Response::default())),
            capture: old.capture.clone(),
            ..fresh.clone()
        };
        if (has_new_paths || twins.iter().zip(&fresh_parts).any(needs_language))
            && old.template.or(inherited) != Some(fresh_side.language)
        {
            answer.template = Some(fresh_side.language);
            for twin in &mut twins {
                *twin = twin.filter(|&twin| !old_parts[twin].1.has_braces);
            }
        }
        // What the old answer says of other systems still holds.
        if old.exit.here() == fresh.exit.here() {
            answer.exit = old.exit;
        }
        if twins[0].is_some() {
            answer.stdout = old.stdout.clone();
        }
        if twins[1].is_some() {
            answer.stderr = old.stderr.clone();
        }
        match (&mut answer.script, &old.script) {
            (script, Some(_)) if twins[2].is_some() => *script = old.script.clone(),
            (Some(script), Some(old)) => script.timeout = old.timeout.or(script.timeout),
            _ => {}
        }
        for (file, twin) in answer.files.iter_mut().zip(&twins[STREAMS..]) {
            if let Some(twin) = twin {
                let old = &old.files[twin - STREAMS];
                *file = FileEffect {
                    mode: old.mode.and(file.mode),
                    ..old.clone()
                };
            }
        }
        // The old stream may be an empty text, which cannot stand beside a script.
        if answer.script.is_some() {
            (answer.stdout, answer.stderr) = (None, None);
        }
        Ok(answer)
    }

    /// Stdout, stderr, the script and then the files, each with a name for its role.
    fn outcomes(
        &self,
        response: &Response,
        side: Side,
    ) -> Result<Vec<(Bytes, Outcome)>, AdapterError> {
        let nothing = Content::Inline(Bytes::default());
        let script = match &response.script {
            Some(Script {
                events: Events::File(path),
                ..
            }) => Content::File(path.clone()),
            Some(Script { events, .. }) => Content::Inline(format!("{events:?}").into()),
            None => nothing.clone(),
        };
        let mut parts = vec![
            (
                "stdout".into(),
                self.outcome(response.stdout.as_ref().unwrap_or(&nothing), side)?,
            ),
            (
                "stderr".into(),
                self.outcome(response.stderr.as_ref().unwrap_or(&nothing), side)?,
            ),
            ("script".into(), self.outcome(&script, side)?),
        ];
        for file in &response.files {
            let (kind, content) = match &file.source {
                FileSource::Content(text) => ("file", Content::Inline(text.clone())),
                // Such a fixture may be a folder, and is never a template.
                FileSource::From(path)
                    if !side.is_fresh && self.contents.old.open(path).is_err() =>
                {
                    ("copy", nothing.clone())
                }
                FileSource::From(path) => ("file", Content::File(path.clone())),
                FileSource::Tree(path) => ("tree", Content::File(path.clone())),
                FileSource::Link(target) => ("link", Content::Inline(target.clone())),
                FileSource::Folder => ("folder", nothing.clone()),
                FileSource::Remove => ("remove", nothing.clone()),
            };
            let language = match file.source {
                FileSource::Content(_) => side.language,
                FileSource::Link(_) => side.language.for_paths(),
                _ => Template::None,
            };
            let mut outcome = self.outcome(&content, Side { language, ..side })?;
            outcome.has_braces &= matches!(file.source, FileSource::Content(_));
            let role = [kind.as_bytes(), b" ", &self.filled(&file.path)].concat();
            parts.push((Bytes(role), outcome));
        }
        Ok(parts)
    }

    fn outcome(&self, content: &Content, side: Side) -> Result<Outcome, AdapterError> {
        let mut source: Box<dyn Read> = match content {
            Content::Inline(text) => Box::new(&**text),
            Content::File(path) if side.is_fresh => self.contents.fresh.reopen(path)?,
            Content::File(path) => self.contents.old.open(path)?,
        };
        let mut head = Vec::new();
        source
            .by_ref()
            .take(LARGEST_TEMPLATE as u64)
            .read_to_end(&mut head)?;
        if head.len() == LARGEST_TEMPLATE {
            let digest = digest_of_stream(head.chain(source))?;
            return Ok(Outcome {
                digest,
                has_braces: true,
            });
        }
        let has_braces = has_braces(&head);
        if side.language != Template::None {
            head = self.filled(&head).0;
        }
        Ok(Outcome {
            digest: digest_of(&head),
            has_braces,
        })
    }
}

/// This many parts come before the files.
const STREAMS: usize = 3;
