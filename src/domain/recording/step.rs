//! Turns one call into one step.

use std::io::{ErrorKind, Read};

use serde_json::Value;

use super::conversation::framing::Framing;
use super::conversation::outline::CallOutline;
use super::conversation::script::{Exchange, MessageRules, Written, write_script};
use super::conversation::transcript::Transcript;
use super::environment::{WatchedVariables, cwd_criterion};
use super::error::ComposeError;
use super::files::content::{ContentChecks, ContentSource, LARGEST_GENERALISED};
use super::files::fixtures::{Prepared, store_fixture};
use super::files::inputs::{InputFiles, LARGEST_INPUT_FILE};
use super::files::written::{FileWriter, PreparedFile};
use super::observed::call::{
    CallStart, Channel, FixtureSink, RecordedCall, RecordingStore, RunFacts,
};
use super::secrets::small_stream;
use super::values::evidence::TextPlace;
use super::values::generalise::Generaliser;
use super::values::output::Output;
use super::values::splice::{copy_masked, masked};
use crate::domain::limits;
use crate::domain::pattern::ANY;
use crate::domain::redaction::{Redactor, is_container, read_if_container, rewritten};
use crate::domain::scenario::{
    Bounds, Content, ExitCode, Expectation, FileCheck, FileCriterion, Response, SLEEP, Signal,
    Step, Template, sleep_duration,
};
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::{Bytes, GoDuration, digest_of_stream, is_binary};

const KILLED: Exit = Exit::Signal(9);

pub struct StepWriter<'a, 'g> {
    pub store: &'a dyn RecordingStore,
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
    pub is_compared: bool,
    pub omits_answers: bool,
}

impl<'g> StepWriter<'_, 'g> {
    pub fn step(&mut self, call: &RecordedCall) -> Result<Step, ComposeError> {
        let start = &call.start;
        let mut expectation = self.expectation(start);
        let generaliser = &mut self.generaliser;
        expectation.cwd = cwd_criterion(&start.cwd, self.run, self.redactor, generaliser);
        self.variables
            .add_criteria(start, generaliser, &mut expectation);
        expectation.files = self.input_files(call)?;
        let mut step = self.complete(call, expectation)?;
        if *start.argv[0] == *SLEEP.as_bytes() {
            if call.was_killed() {
                // A replay is so quick that the script may kill it before it has started.
                step.expectation.calls.min = 0;
            } else if start.has_job_beside {
                step.response.delay = sleep_duration(&start.argv[1..]).map(GoDuration);
            }
        }
        Ok(step)
    }

    pub fn content_checks(&mut self) -> ContentChecks<'_, 'g> {
        ContentChecks {
            sink: self.sink,
            redactor: self.redactor,
            generaliser: &mut self.generaliser,
            is_unknown: self.omits_answers && !self.is_compared,
        }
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
            let stdin = small_stream(self.store, &start.id, Channel::Stdin)?;
            let has_secret = |text: &Bytes| !self.redactor.find(text).is_empty();
            // A call that was given something may only be repeating it.
            if !stdin.is_empty()
                || call.inputs().next().is_some()
                || start.argv.iter().any(has_secret)
                || start.changed_variables.values().flatten().any(has_secret)
            {
                continue;
            }
            let stdout = small_stream(self.store, &start.id, Channel::Stdout)?;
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
        let transcript = Transcript::of(call, self.store)?;
        let store = transcript
            .as_ref()
            .map_or(self.store, |transcript| transcript);
        let outline = CallOutline::of(call, store)?;
        let read_at_once = outline.took_all && outline.input_ended_before_output;
        let mut input = Vec::new();
        let may_hold_omitted = self.omits_answers && outline.consumed as u64 > LARGEST_INPUT_FILE;
        if outline.took_all && may_hold_omitted {
            expectation.stdin_check = Some(FileCheck::Nonempty);
        } else if outline.took_all && outline.consumed > limits::INPUT_BYTES {
            let stdin = self.store.stream(&call.start.id, Channel::Stdin)?;
            expectation.stdin_check = Some(FileCheck::Sha256(digest_of_stream(stdin)?));
        } else {
            input = self.consumed_input(&call.start, outline.consumed)?;
        }
        if !input.is_empty() && read_at_once && Framing::of(&input).protocol().is_none() {
            match self.content_checks().check(&input, ContentSource::Stdin)? {
                FileCheck::Content(pattern) => expectation.stdin = Some(Content::Inline(pattern)),
                FileCheck::From(fixture) => expectation.stdin = Some(Content::File(fixture)),
                FileCheck::Data(data) => expectation.stdin_data = Some(data),
                FileCheck::Exists => expectation.stdin = Some(Content::Inline(ANY.into())),
                other => expectation.stdin_check = Some(other),
            }
            input = Vec::new();
        }
        // Any input that is left must be awaited by a script.
        let mut response = if !input.is_empty()
            || (expectation.stdin_check.is_none() && outline.needs_script(self.timing))
        {
            self.script_response(call, store, &outline, &input)?
        } else {
            self.plain_response(call)?
        };
        let exit = call.end.as_ref().map_or(KILLED, |end| end.exit);
        response.exit = ExitCode::recorded(exit.code());
        response.signal = Signal::of(exit).filter(|_| !call.was_killed());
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
        let evidence = self.generaliser.evidence;
        let argv = Vec::from_iter(start.argv.iter().map(|it| evidence.as_replayed(it).into()));
        let places = TextPlace::of_arguments(&argv);
        for (position, text) in argv.iter().enumerate().skip(1) {
            let secrets = self.redactor.find_in_argument(&argv, position);
            self.generaliser.place = Some(places(position));
            let (pattern, data) = self.generaliser.pattern_or_data(text, &secrets);
            expectation.argv[position] = pattern;
            if let Some(value) = data.filter(Value::is_object) {
                expectation.argv[position] = value.to_string().into();
                expectation.json_arguments.insert(position, value);
            }
        }
        self.generaliser.place = None;
        expectation
    }

    fn input_files(&mut self, call: &RecordedCall) -> Result<Vec<FileCriterion>, AdapterError> {
        let mut files = InputFiles {
            calls: self.calls,
            run: self.run,
            store: self.store,
            is_compared: self.is_compared,
            checks: self.content_checks(),
        };
        files.criteria(call)
    }

    fn consumed_input(&self, start: &CallStart, length: usize) -> Result<Vec<u8>, ComposeError> {
        if length > limits::INPUT_BYTES {
            let command = start.argv[0].clone();
            return Err(ComposeError::InputTooLarge { command });
        }
        let mut input = Vec::with_capacity(length);
        let offered = self.store.stream(&start.id, Channel::Stdin)?;
        offered.take(length as u64).read_to_end(&mut input)?;
        Ok(input)
    }

    fn plain_response(&mut self, call: &RecordedCall) -> Result<Response, AdapterError> {
        let id = &call.start.id;
        let stdout = self.prepare("stdout", |store| store.stream(id, Channel::Stdout))?;
        let stderr = self.prepare("stderr", |store| store.stream(id, Channel::Stderr))?;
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
        store: &dyn RecordingStore,
        outline: &CallOutline,
        input: &[u8],
    ) -> Result<Response, AdapterError> {
        let exchange = Exchange {
            store,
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
        open: impl Fn(&dyn RecordingStore) -> Result<Box<dyn Read>, AdapterError>,
    ) -> Result<Prepared, AdapterError> {
        let mut head = Vec::new();
        open(self.store)?
            .take(LARGEST_GENERALISED as u64 + 1)
            .read_to_end(&mut head)?;
        if is_container(&head)
            && !self.redactor.looks_for_nothing()
            && let Some(prepared) = self.prepare_container(extension, open(self.store)?)?
        {
            return Ok(prepared);
        }
        let same_length = is_binary(&head);
        if head.len() <= LARGEST_GENERALISED {
            let secrets = self.redactor.find(&head);
            let output = self.generaliser.output(&head, &secrets, same_length);
            return Ok(Prepared::Small(output));
        }
        drop(head);
        let secrets = self.bulk_redactor.find_in_stream(open(self.store)?)?;
        self.generaliser.note_redacted(&secrets);
        let fills = self
            .generaliser
            .secret_ids
            .placeholders(&secrets, same_length);
        let mut source = open(self.store)?;
        let path = self.sink.store(extension, &mut |file| {
            Ok(copy_masked(&mut source, file, &fills)?)
        })?;
        Ok(Prepared::Large(path))
    }

    /// Gives `None` if it cannot be opened, and so is mere bytes.
    fn prepare_container(
        &mut self,
        extension: &str,
        mut source: impl Read,
    ) -> Result<Option<Prepared>, AdapterError> {
        let (container, _) = read_if_container(&mut source)?;
        let hidden = rewritten(&container, &mut |text| {
            let secrets = self.redactor.find_in_member(text);
            self.generaliser.note_redacted(&secrets);
            let ids = &mut self.generaliser.secret_ids;
            (!secrets.is_empty())
                .then(|| masked(text, &ids.placeholders(&secrets, is_binary(text))).0)
        });
        let content = match hidden {
            Ok(hidden) => Bytes(hidden.unwrap_or(container)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => {
                return Err(AdapterError::new(format!(
                    "an archive that a tool wrote cannot be searched for secrets, since {error}; leave it out with --omit or --no-files, or store it with --no-default-redaction"
                )));
            }
            Err(_) => return Ok(None),
        };
        if content.len() > LARGEST_GENERALISED {
            let path = store_fixture(self.sink, extension, &content)?;
            return Ok(Some(Prepared::Large(path)));
        }
        Ok(Some(Prepared::Small(Output {
            template: content.clone(),
            plain: content,
            has_values: false,
        })))
    }
}

impl FileWriter for StepWriter<'_, '_> {
    fn file_content(&mut self, blob: &Bytes) -> Result<Prepared, AdapterError> {
        self.prepare("file", |store| store.blob(blob))
    }

    fn sink(&mut self) -> &mut dyn FixtureSink {
        self.sink
    }

    fn path(&mut self, text: &[u8]) -> Bytes {
        let secrets = self.redactor.find(text);
        self.generaliser.output(text, &secrets, false).template
    }
}
