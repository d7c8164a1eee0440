//! Turns one call into one step.

use std::io::{self, Read, Write};
use std::time::Duration;

use bstr::ByteSlice;

use super::call::{Channel, FixtureSink, RecordedCall, Spool};
use super::error::ComposeError;
use super::generalise::{Generaliser, Output};
use super::script::{Backlog, Framing, SHORTEST_PAUSE, ScriptWriter, Written};
use crate::domain::limits;
use crate::domain::pattern::ESCAPED_BRACES;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{
    Content, Event, Events, Expectation, FileEffect, FileSource, Response, Script, Step, Template,
};
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::{Bytes, GoDuration};

const LARGEST_INLINE: usize = 4 << 10;
const LARGEST_INLINE_FILE: usize = 512;
const MOST_INLINE_EVENTS: usize = 40;
/// Larger content is streamed, and so keeps its values exact.
const LARGEST_GENERALISED: usize = 2 << 20;

/// What decides between a plain response and a script.
#[derive(Default)]
struct Shape {
    offered: usize,
    ended_before_output: bool,
    stdout_follows_stderr: bool,
    signalled: bool,
    pauses: bool,
}

enum Stored {
    Small(Output),
    Large(Bytes),
}

pub struct StepWriter<'a, 'g> {
    pub spool: &'a dyn Spool,
    pub sink: &'a mut dyn FixtureSink,
    pub redactor: &'a Redactor,
    /// Finds the same secrets in large content, where it can with less work.
    pub bulk_redactor: &'a Redactor,
    pub generaliser: Generaliser<'g>,
    pub timing: bool,
}

fn is_readable(content: &[u8], most: usize) -> bool {
    let is_printable = |letter: char| !letter.is_control() || "\n\r\t\x1b".contains(letter);
    content.len() <= most
        && content
            .to_str()
            .is_ok_and(|text| text.chars().all(is_printable))
}

impl StepWriter<'_, '_> {
    pub fn step(&mut self, call: &RecordedCall, with_cwd: bool) -> Result<Step, ComposeError> {
        let RecordedCall { start, end } = call;
        start
            .temporary_mentions
            .iter()
            .chain([&start.cwd])
            .for_each(|text| self.generaliser.note_handed_over(text));
        let mut expectation = Expectation {
            argv: start.argv.clone(),
            ..Expectation::default()
        };
        expectation
            .argv
            .iter_mut()
            .skip(1)
            .for_each(|argument| *argument = self.pattern(argument));
        if with_cwd && self.generaliser.is_portable(&start.cwd) {
            expectation.cwd = Some(self.pattern(&start.cwd));
        }

        let lasted = end.as_ref().map(|end| end.at.saturating_sub(start.at));
        let shape = self.shape(&start.id, lasted)?;
        let unread = end.as_ref().map_or(0, |end| end.unread);
        let consumed = shape.offered.saturating_sub(unread);
        if consumed > limits::INPUT_BYTES {
            return Err(ComposeError::InputTooLarge {
                command: start.argv[0].clone(),
            });
        }
        let mut input = Vec::with_capacity(consumed);
        self.spool
            .stream(&start.id, Channel::Stdin)?
            .take(consumed as u64)
            .read_to_end(&mut input)?;
        let input_is_plain = input.is_empty()
            || (unread == 0
                && shape.ended_before_output
                && Framing::of(&input) != Framing::JsonRpc);
        if input_is_plain && !input.is_empty() {
            expectation.stdin = Some(self.stdin(&std::mem::take(&mut input))?);
        }

        let code = end.as_ref().map_or(Exit::Signal(9), |end| end.exit).code();
        let mut response = Response {
            exit: code.try_into().unwrap_or(u8::MAX),
            ..Response::default()
        };
        let order_matters = start.merged && shape.stdout_follows_stderr;
        let is_script = !input_is_plain
            || order_matters
            || shape.signalled
            || end.is_none()
            || (self.timing && shape.pauses);
        let mut is_template = false;
        let mut outputs = Vec::new();
        if is_script {
            let (script, written) = self.script(call, &input, unread == 0, lasted)?;
            (response.script, is_template) = (Some(script), written.is_template);
        } else {
            for (channel, extension) in [(Channel::Stdout, "stdout"), (Channel::Stderr, "stderr")] {
                outputs.push((
                    self.stored(extension, |spool| spool.stream(&start.id, channel))?,
                    extension,
                ));
            }
        }
        let files = end
            .iter()
            .flat_map(|end| &end.files)
            .map(|file| self.file(file))
            .collect::<Result<Vec<_>, _>>()?;

        // One language covers the whole response, and large output has not been escaped for any.
        let has_values =
            |stored: &Stored| matches!(stored, Stored::Small(output) if output.has_values);
        let contents = outputs
            .iter()
            .map(|(stored, _)| stored)
            .chain(files.iter().filter_map(|(_, stored)| stored.as_ref()));
        is_template |= contents.clone().any(has_values)
            && outputs
                .iter()
                .all(|(stored, _)| matches!(stored, Stored::Small(_)));
        response.template = is_template.then_some(Template::Go);
        for ((stored, extension), field) in outputs
            .into_iter()
            .zip([&mut response.stdout, &mut response.stderr])
        {
            *field = match stored {
                Stored::Large(path) => Some(Content::File(path)),
                Stored::Small(output) => match if is_template {
                    output.template
                } else {
                    output.plain
                } {
                    text if text.is_empty() => None,
                    text if is_readable(&text, LARGEST_INLINE) => Some(Content::Inline(text)),
                    text => Some(Content::File(self.store(extension, &text)?)),
                },
            };
        }
        for (mut file, stored) in files {
            file.source = match stored {
                None => file.source,
                Some(Stored::Large(path)) => FileSource::From(path),
                Some(Stored::Small(output))
                    if is_readable(&output.plain, LARGEST_INLINE_FILE)
                        || (is_template && output.has_values) =>
                {
                    FileSource::Content(if is_template {
                        output.template
                    } else {
                        output.plain
                    })
                }
                Some(Stored::Small(output)) => FileSource::From(self.store("file", &output.plain)?),
            };
            response.files.push(file);
        }
        Ok(Step {
            expectation,
            response,
            ..Step::default()
        })
    }

    fn pattern(&mut self, text: &[u8]) -> Bytes {
        self.generaliser.pattern(text, &self.redactor.find(text))
    }

    fn path(&mut self, text: &[u8]) -> Bytes {
        self.generaliser
            .output(text, &self.redactor.find(text), false)
            .template
    }

    fn store(&mut self, extension: &str, content: &[u8]) -> Result<Bytes, AdapterError> {
        self.sink
            .store(extension, &mut |file| Ok(file.write_all(content)?))
    }

    fn shape(&self, call: &str, lasted: Option<Duration>) -> Result<Shape, AdapterError> {
        let mut shape = Shape::default();
        let (mut has_output, mut has_stderr, mut previous) = (false, false, Duration::ZERO);
        for frame in self.spool.frames(call)? {
            let frame = frame?;
            match frame.channel {
                Channel::Stdin => shape.offered += frame.data.len(),
                Channel::StdinEnd => shape.ended_before_output = !has_output,
                Channel::Signal => shape.signalled = true,
                Channel::Stdout | Channel::Stderr => {
                    shape.stdout_follows_stderr |= has_stderr && frame.channel == Channel::Stdout;
                    shape.pauses |= frame.at.saturating_sub(previous) >= SHORTEST_PAUSE;
                    (has_output, has_stderr) =
                        (true, has_stderr || frame.channel == Channel::Stderr);
                }
            }
            previous = frame.at;
        }
        shape.pauses |=
            lasted.is_some_and(|lasted| lasted.saturating_sub(previous) >= SHORTEST_PAUSE);
        Ok(shape)
    }

    /// Inline stdin forgives line ends, so input whose line ends are unusual goes to a file unless it needs patterns.
    fn stdin(&mut self, input: &[u8]) -> Result<Content, AdapterError> {
        let secrets = self.redactor.find_in_stream(input)?;
        if !secrets.is_empty() || input.len() <= LARGEST_GENERALISED {
            let pattern = self.generaliser.pattern(input, &secrets);
            let has_holes = pattern.replace(ESCAPED_BRACES, "{{") != input;
            if has_holes
                || (is_readable(input, LARGEST_INLINE)
                    && !input.contains(&b'\r')
                    && !input.ends_with(b"\n\n"))
            {
                return Ok(Content::Inline(pattern));
            }
        }
        self.store("stdin", input).map(Content::File)
    }

    fn stored(
        &mut self,
        extension: &str,
        open: impl Fn(&dyn Spool) -> Result<Box<dyn Read>, AdapterError>,
    ) -> Result<Stored, AdapterError> {
        let mut head = Vec::new();
        open(self.spool)?
            .take(LARGEST_GENERALISED as u64 + 1)
            .read_to_end(&mut head)?;
        // Masking in place keeps the offsets of an archive valid. A list of names ended by NULs is mere text.
        let same_length = head.contains(&0) && (head.contains_str("\0\0") || !head.is_utf8());
        if head.len() <= LARGEST_GENERALISED {
            return Ok(Stored::Small(self.generaliser.output(
                &head,
                &self.redactor.find(&head),
                same_length,
            )));
        }
        drop(head);
        let secrets = self.bulk_redactor.find_in_stream(open(self.spool)?)?;
        self.generaliser
            .redacted
            .extend(secrets.iter().map(|secret| secret.origin.to_string()));
        let mut source = open(self.spool)?;
        let path = self.sink.store(extension, &mut |file| {
            let mut copied = 0;
            for secret in &secrets {
                io::copy(
                    &mut source.by_ref().take((secret.span.start - copied) as u64),
                    file,
                )?;
                io::copy(
                    &mut source.by_ref().take(secret.span.len() as u64),
                    &mut io::sink(),
                )?;
                file.write_all(secret.mask(same_length).as_bytes())?;
                copied = secret.span.end;
            }
            Ok(io::copy(&mut source, file).map(drop)?)
        })?;
        Ok(Stored::Large(path))
    }

    fn file(&mut self, file: &FileEffect) -> Result<(FileEffect, Option<Stored>), AdapterError> {
        let (source, stored) = match &file.source {
            FileSource::From(blob) => (
                file.source.clone(),
                Some(self.stored("file", |spool| spool.blob(blob))?),
            ),
            FileSource::Link(target) => (FileSource::Link(self.path(target)), None),
            other => (other.clone(), None),
        };
        Ok((
            FileEffect {
                path: self.path(&file.path),
                source,
                mode: file.mode,
            },
            stored,
        ))
    }

    fn script(
        &mut self,
        call: &RecordedCall,
        input: &[u8],
        took_all: bool,
        lasted: Option<Duration>,
    ) -> Result<(Script, Written), AdapterError> {
        let Self {
            spool,
            sink,
            redactor,
            generaliser,
            timing,
            ..
        } = self;
        let (id, framing) = (&call.start.id, Framing::of(input));
        let mut write = |emit: &mut dyn FnMut(Event) -> Result<(), AdapterError>| {
            let backlog = |channel| {
                Ok::<_, AdapterError>(Backlog::new(
                    redactor.find_in_stream(spool.stream(id, channel)?)?,
                ))
            };
            let (stdout, stderr) = (backlog(Channel::Stdout)?, backlog(Channel::Stderr)?);
            let input_secrets = redactor.find_in_stream(input)?;
            ScriptWriter {
                generaliser,
                redactor,
                framing,
                timing: *timing,
                input,
                input_secrets,
                took_all,
                stdout,
                stderr,
                emit,
            }
            .write(spool.frames(id)?, lasted)
        };
        let (mut inline, mut size, mut has_json, mut written) =
            (Some(Vec::new()), 0, false, Written::default());
        let path = sink.store("jsonl", &mut |file: &mut dyn Write| {
            written = write(&mut |event| {
                let line = serde_json::to_vec(&event).map_err(AdapterError::new)?;
                size += line.len();
                has_json |= matches!(event, Event::ExpectJson(_));
                inline
                    .take_if(|events| events.len() == MOST_INLINE_EVENTS || size > LARGEST_INLINE);
                if let Some(events) = &mut inline {
                    events.push(event);
                }
                Ok(file.write_all(&line).and_then(|()| file.write_all(b"\n"))?)
            })?;
            Ok(())
        })?;
        let timeout = GoDuration(Duration::from_secs(2 * written.longest_wait.as_secs()));
        let script = Script {
            events: inline.map_or(Events::File(path), Events::Inline),
            jsonrpc: framing == Framing::JsonRpc,
            strict_json: has_json,
            timeout: (timeout.0.as_secs() > 30).then_some(timeout),
        };
        Ok((script, written))
    }
}
