//! Turns one call into one step.

use std::io::Read;

use bstr::ByteSlice;

use super::call::{CallStart, Channel, FixtureSink, RecordedCall, RunFacts, Spool};
use super::content::{Prepared, is_binary, store_fixture, suits_inline_stdin};
use super::environment::WatchedVariables;
use super::error::ComposeError;
use super::folders::cwd_criterion;
use super::framing::Framing;
use super::generalise::Generaliser;
use super::input_files::InputFiles;
use super::learn::small_stream;
use super::outline::Outline;
use super::script::{Exchange, MessageRules, write_script};
use super::script_settings::Written;
use super::splice::copy_masked;
use super::transcript::Transcript;
use super::written_files::{FileWriter, PreparedFile};
use crate::domain::limits;
use crate::domain::pattern::ESCAPED_BRACES;
use crate::domain::redaction::Redactor;
use crate::domain::scenario::{
    Bounds, Content, ExitCode, Expectation, FileCriterion, Response, Step, Template,
};
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::Bytes;

/// Larger content is streamed, and so keeps its values exact.
pub const LARGEST_GENERALISED: usize = 2 << 20;
const KILLED: Exit = Exit::Signal(9);

pub struct StepWriter<'a, 'g> {
    pub spool: &'a dyn Spool,
    pub sink: &'a mut dyn FixtureSink,
    pub redactor: &'a Redactor,
    /// It finds the same secrets in large content, where it can with less work.
    pub bulk_redactor: &'a Redactor,
    pub generaliser: Generaliser<'g>,
    pub timing: bool,
    pub message_rules: MessageRules,
    pub calls: &'a [RecordedCall],
    pub run: &'a RunFacts,
    pub variables: &'a WatchedVariables<'a>,
}

impl StepWriter<'_, '_> {
    pub fn step(&mut self, call: &RecordedCall) -> Result<Step, ComposeError> {
        let start = &call.start;
        let mut expectation = self.expectation(start);
        let generaliser = &mut self.generaliser;
        expectation.cwd = cwd_criterion(&start.cwd, self.run, self.redactor, generaliser);
        self.variables
            .add_criteria(start, generaliser, &mut expectation);
        expectation.files = self.input_files(call)?;
        self.complete(call, expectation)
    }

    /// The end of a pipeline may start before the call that prints a secret into it.
    pub fn note_piped_secrets(&mut self, calls: &[RecordedCall]) -> Result<(), ComposeError> {
        if calls.len() < 2 {
            return Ok(());
        }
        for call in calls
            .iter()
            .filter(|call| !call.start.output_pipes.is_empty())
        {
            let start = &call.start;
            let stdin = small_stream(self.spool, &start.id, Channel::Stdin)?;
            let has_secret = |text: &Bytes| !self.redactor.find(text).is_empty();
            // A call that was given something may only be repeating it.
            if !stdin.is_empty()
                || call.inputs().next().is_some()
                || start.argv.iter().any(has_secret)
                || start.changed_variables.values().flatten().any(has_secret)
            {
                continue;
            }
            let stdout = small_stream(self.spool, &start.id, Channel::Stdout)?;
            let secrets = self.redactor.find(&stdout);
            self.generaliser
                .secret_ids
                .placeholders(&secrets, is_binary(&stdout));
        }
        Ok(())
    }

    /// A stub asks only for its arguments and its stdin.
    pub fn stub(&mut self, call: &RecordedCall) -> Result<Step, ComposeError> {
        self.generaliser.begin_stub();
        let mut expectation = self.expectation(&call.start);
        expectation.calls = Bounds { min: 0, max: None };
        let stub = self.complete(call, expectation);
        self.generaliser.end_stub();
        stub
    }

    /// The criteria are written first, since the response may refer to what they bind.
    fn complete(
        &mut self,
        call: &RecordedCall,
        mut expectation: Expectation,
    ) -> Result<Step, ComposeError> {
        let transcript = Transcript::of(call, self.spool)?;
        let spool = transcript
            .as_ref()
            .map_or(self.spool, |transcript| transcript);
        let outline = Outline::of(call, spool)?;
        let mut input = self.consumed_input(&call.start, outline.consumed)?;
        let read_at_once = outline.took_all && outline.input_ended_before_output;
        if !input.is_empty() && read_at_once && Framing::of(&input).protocol().is_none() {
            expectation.stdin = Some(self.stdin(&input)?);
            input = Vec::new();
        }
        // Any input that is left must be awaited by a script.
        let mut response = if !input.is_empty() || outline.needs_script(self.timing) {
            self.script_response(call, spool, &outline, &input)?
        } else {
            self.plain_response(call)?
        };
        let exit = call.end.as_ref().map_or(KILLED, |end| end.exit);
        response.exit = ExitCode::recorded(exit.code());
        Ok(Step {
            expectation,
            response,
            ..Step::default()
        })
    }

    fn expectation(&mut self, start: &CallStart) -> Expectation {
        for mention in &start.temporary_mentions {
            self.generaliser.note_handed_over(mention);
        }
        self.generaliser.note_handed_over(&start.cwd);
        let mut expectation = Expectation {
            argv: start.argv.clone(),
            ..Expectation::default()
        };
        for argument in expectation.argv.iter_mut().skip(1) {
            *argument = self.pattern(argument);
        }
        expectation
    }

    fn input_files(&mut self, call: &RecordedCall) -> Result<Vec<FileCriterion>, AdapterError> {
        let mut files = InputFiles {
            calls: self.calls,
            run: self.run,
            spool: self.spool,
            sink: self.sink,
            redactor: self.redactor,
            generaliser: &mut self.generaliser,
        };
        files.criteria(call)
    }

    fn consumed_input(&self, start: &CallStart, length: usize) -> Result<Vec<u8>, ComposeError> {
        if length > limits::INPUT_BYTES {
            let command = start.argv[0].clone();
            return Err(ComposeError::InputTooLarge { command });
        }
        let mut input = Vec::with_capacity(length);
        let offered = self.spool.stream(&start.id, Channel::Stdin)?;
        offered.take(length as u64).read_to_end(&mut input)?;
        Ok(input)
    }

    /// Input that needs a pattern is always inline, since a fixture is compared as it is.
    fn stdin(&mut self, input: &[u8]) -> Result<Content, AdapterError> {
        let secrets = self.redactor.find_in_stream(input)?;
        if !secrets.is_empty() || input.len() <= LARGEST_GENERALISED {
            let pattern = self.generaliser.pattern(input, &secrets);
            let has_holes = pattern.replace(ESCAPED_BRACES, "{{") != input;
            if has_holes || suits_inline_stdin(input) {
                return Ok(Content::Inline(pattern));
            }
        }
        Ok(Content::File(store_fixture(self.sink, "stdin", input)?))
    }

    fn plain_response(&mut self, call: &RecordedCall) -> Result<Response, AdapterError> {
        let id = &call.start.id;
        let stdout = self.prepare("stdout", |spool| spool.stream(id, Channel::Stdout))?;
        let stderr = self.prepare("stderr", |spool| spool.stream(id, Channel::Stderr))?;
        let files = self.prepare_files(call)?;
        // One language covers the whole response, and large output has not been escaped for any.
        let has_values = stdout.has_values()
            || stderr.has_values()
            || files.iter().any(PreparedFile::has_values);
        let is_template = has_values && !stdout.is_large() && !stderr.is_large();
        Ok(Response {
            template: is_template.then_some(Template::Go),
            stdout: stdout.into_stream(is_template, "stdout", self.sink)?,
            stderr: stderr.into_stream(is_template, "stderr", self.sink)?,
            files: self.finish_files(files, is_template)?,
            ..Response::default()
        })
    }

    fn script_response(
        &mut self,
        call: &RecordedCall,
        spool: &dyn Spool,
        outline: &Outline,
        input: &[u8],
    ) -> Result<Response, AdapterError> {
        let exchange = Exchange {
            spool,
            call: &call.start.id,
            outline,
            input,
            redactor: self.redactor,
            timing: self.timing,
            rules: &self.message_rules,
            timed_files: call.end.as_ref().map_or(&[], |end| &end.notes.timed),
        };
        let mut written = Written::default();
        let path = self.sink.store("jsonl", &mut |file| {
            written = write_script(&exchange, &mut self.generaliser, file)?;
            Ok(())
        })?;
        let mut untimed = call.clone();
        if let Some(end) = &mut untimed.end {
            let timed = &end.notes.timed;
            end.files
                .retain(|file| timed.iter().all(|other| other.effect.path != file.path));
        }
        let files = self.prepare_files(&untimed)?;
        let is_template = written.is_template || files.iter().any(PreparedFile::has_values);
        Ok(Response {
            template: is_template.then_some(Template::Go),
            script: Some(written.into_script(path)),
            files: self.finish_files(files, is_template)?,
            ..Response::default()
        })
    }

    fn prepare(
        &mut self,
        extension: &str,
        open: impl Fn(&dyn Spool) -> Result<Box<dyn Read>, AdapterError>,
    ) -> Result<Prepared, AdapterError> {
        let mut head = Vec::new();
        open(self.spool)?
            .take(LARGEST_GENERALISED as u64 + 1)
            .read_to_end(&mut head)?;
        let same_length = is_binary(&head);
        if head.len() <= LARGEST_GENERALISED {
            let secrets = self.redactor.find(&head);
            let output = self.generaliser.output(&head, &secrets, same_length);
            return Ok(Prepared::Small(output));
        }
        drop(head);
        let secrets = self.bulk_redactor.find_in_stream(open(self.spool)?)?;
        self.generaliser.note_redacted(&secrets);
        let fills = self
            .generaliser
            .secret_ids
            .placeholders(&secrets, same_length);
        let mut source = open(self.spool)?;
        let path = self.sink.store(extension, &mut |file| {
            Ok(copy_masked(&mut source, file, &fills)?)
        })?;
        Ok(Prepared::Large(path))
    }

    fn pattern(&mut self, text: &[u8]) -> Bytes {
        self.generaliser.pattern(text, &self.redactor.find(text))
    }
}

impl FileWriter for StepWriter<'_, '_> {
    fn file_content(&mut self, blob: &Bytes) -> Result<Prepared, AdapterError> {
        self.prepare("file", |spool| spool.blob(blob))
    }

    fn sink(&mut self) -> &mut dyn FixtureSink {
        self.sink
    }

    fn path(&mut self, text: &[u8]) -> Bytes {
        let secrets = self.redactor.find(text);
        self.generaliser.output(text, &secrets, false).template
    }
}
