//! Writes the `run` and `expect` that make a recording a test.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use super::check::findings::{Findings, Start};
use super::check::left::{LeftFile, LeftKind};
use super::conversation::framing::Framing;
use super::files::content::ContentSource;
use super::step::StepWriter;
use super::values::spelling::Spelling;
use super::values::temporary::temporary_paths;
use crate::domain::pattern::escaped;
use crate::domain::redaction::{CallTexts, Redactor};
use crate::domain::scenario::{
    AT_HOME, ExitCode, Expect, FileCheck, FileCriterion, FileEffect, FileSource, Run, test_path,
    with_home_variable,
};
use crate::domain::system::{AdapterError, KeptStream, Streams};
use crate::domain::text::Bytes;
use crate::domain::workflow::secret_id;

/// A longer stream is nothing that a person would review.
const LARGEST_INLINE_STREAM: usize = 1 << 20;

/// The command of a recording, and how it went.
pub struct Invocation {
    /// Its `command` is as it was typed, and its `stdin` is not filled in.
    pub run: Run,
    pub exit: i32,
    pub streams: Streams,
    pub expects_output: bool,
    /// The content of the files that `expect` is to check, by their paths as it writes them.
    pub files: BTreeMap<Bytes, Bytes>,
}

impl Invocation {
    pub fn learn_secrets(&self, redactor: &mut Redactor) -> io::Result<()> {
        let Streams {
            stdin,
            stdout,
            stderr,
            written,
        } = &self.streams;
        redactor.learn_call(&CallTexts {
            argv: &self.run.command,
            stdin: fitting(stdin).unwrap_or_default(),
            stdout: b"",
        });
        for stream in [stdin, stdout, stderr].into_iter().filter_map(fitting) {
            redactor.learn(stream)?;
        }
        for ((_, name), value) in written {
            redactor.consider_variable(name, value);
        }
        for content in self
            .files
            .values()
            .chain(written.values())
            .chain(self.run.with.values())
        {
            redactor.learn(&content[..])?;
        }
        Ok(())
    }

    /// This must come after the steps, since the output may hold what they bind.
    pub fn write(
        &self,
        writer: &mut StepWriter,
        findings: &Findings,
        warnings: &mut Vec<String>,
    ) -> Result<(Run, Expect), AdapterError> {
        let mut run = self.run.clone();
        write_start(&mut run, &findings.start, writer);
        let (generaliser, redactor) = (&mut writer.generaliser, writer.redactor);
        let mut kept = |name: &str, stream| {
            let text = fitting(stream);
            if text.is_none() {
                warnings.push(format!(
                    "the command's {name} is larger than 1 MiB, so the test leaves it out"
                ));
            }
            text
        };
        for (index, word) in run.command.iter_mut().enumerate() {
            let secrets = redactor.find_in_argument(&self.run.command, index);
            *word = generaliser.given_text(word, &secrets);
        }
        for (expression, value) in &mut run.with {
            *value = match secret_id(expression) {
                Some(id) if !value.is_empty() => format!("{{{{ .secret \"{id}\" }}}}").into(),
                _ => generaliser.given_text(value, &redactor.find(value)),
            };
        }
        if let Some(stdin) = kept("stdin", &self.streams.stdin) {
            if Framing::of(stdin).protocol().is_some() {
                generaliser.spelling = Spelling::Uris;
            }
            run.stdin = generaliser.given_text(stdin, &redactor.find(stdin));
            generaliser.spelling = Spelling::Plain;
        }
        let mut expect = Expect {
            exit: ExitCode::recorded(self.exit),
            ..Expect::default()
        };
        generaliser.begin_block();
        generaliser.leaves_times_untied = true;
        let mut pattern = |text: &[u8]| -> Bytes {
            let text = findings.evidence.as_replayed(text);
            generaliser.pattern(text, &redactor.find(text))
        };
        if self.expects_output {
            expect.stdout = kept("stdout", &self.streams.stdout).map(&mut pattern);
            expect.stderr = kept("stderr", &self.streams.stderr).map(&mut pattern);
            for (path, content) in &self.files {
                if content.len() <= LARGEST_INLINE_STREAM {
                    let check = FileCheck::Content(pattern(content));
                    expect.files.push(FileCriterion::new(path.clone(), check));
                }
            }
        }
        for (key, value) in &self.streams.written {
            expect.written.insert(key.clone(), pattern(value));
        }
        if let Some(left) = &findings.left {
            expect.only_files = left.is_complete;
            expect.files.extend(clean_ups(&left.missing, writer));
            for file in &left.files {
                expect.files.push(left_criterion(file, writer)?);
            }
        }
        Ok((run, expect))
    }
}

fn write_start(run: &mut Run, start: &Start, writer: &mut StepWriter) {
    if start.is_fresh {
        (run.env, run.files) = Default::default();
    }
    for (name, value) in &start.variables {
        let given = match start.moved.get(name) {
            Some(path) => with_home_variable(&Bytes(escaped(path))),
            None => writer.variables.given(name, value, &mut writer.generaliser),
        };
        run.env.insert(name.clone(), given);
    }
    let has_secret = |text: &Bytes| !writer.redactor.find(text).is_empty();
    for file in &start.files {
        if has_secret(&file.path)
            || matches!(&file.source, FileSource::Content(text) if has_secret(text))
        {
            continue;
        }
        let path = Bytes(escaped(&file.path));
        let is_written =
            |known: &FileEffect| known.path == path && known.source != FileSource::Remove;
        // A file that a person has written for the home is worth more than our empty one.
        if path.starts_with(AT_HOME.as_bytes()) && run.files.iter().any(is_written) {
            continue;
        }
        run.files.retain(|known| known.path != path);
        run.files.push(FileEffect {
            path,
            ..file.clone()
        });
    }
    run.allow.home |= start.needs_home;
    run.timeout = run.timeout.max(start.timeout);
}

/// Any program may leave things in the temporary folder, so only the entries that calls were given count.
fn clean_ups(missing: &[Bytes], writer: &mut StepWriter) -> Vec<FileCriterion> {
    let mut checks = Vec::new();
    for path in BTreeSet::from_iter(missing) {
        let is_bound = writer.generaliser.generalised.values().any(|it| it == path);
        if is_bound && !temporary_paths(path, &writer.run.places).is_empty() {
            checks.push(FileCriterion::new(
                writer.generaliser.pattern(path, &[]),
                FileCheck::Absent,
            ));
        }
    }
    checks.retain(FileCriterion::is_clean_up);
    checks.sort_by(|one, other| one.path.cmp(&other.path));
    checks
}

fn left_criterion(file: &LeftFile, writer: &mut StepWriter) -> Result<FileCriterion, AdapterError> {
    let path = writer
        .generaliser
        .pattern(&file.path, &writer.redactor.find(&file.path));
    let check = match &file.kind {
        LeftKind::Removed => FileCheck::Absent,
        LeftKind::EmptyFolder => FileCheck::Names(Vec::new()),
        LeftKind::Entry => FileCheck::Exists,
        LeftKind::Link(target) => {
            let secrets = writer.redactor.find(target);
            FileCheck::Link(writer.generaliser.pattern(target, &secrets))
        }
        LeftKind::File(None) => FileCheck::Nonempty,
        LeftKind::File(Some(content)) => {
            let role = if is_as_a_tool_left_it(file, writer) {
                ContentSource::EntryFromTool
            } else {
                ContentSource::Left
            };
            writer.content_checks().check(content, role)?
        }
    };
    Ok(FileCriterion {
        path,
        check,
        access: file.access,
    })
}

fn is_as_a_tool_left_it(file: &LeftFile, writer: &StepWriter) -> bool {
    let run = writer.run;
    writer.calls.iter().flat_map(|call| &call.end).any(|end| {
        let mut paths = end.notes.captures.iter().map(|capture| capture.real.path());
        let Some(path) = paths.find(|path| test_path(path, &run.places) == file.path) else {
            return false;
        };
        let afterwards = end.at..Duration::MAX;
        !run.activity
            .as_ref()
            .is_some_and(|script| script.changed(&path, &afterwards))
    })
}

fn fitting(stream: &KeptStream) -> Option<&[u8]> {
    (stream.bytes.len() <= LARGEST_INLINE_STREAM).then_some(&stream.bytes)
}
