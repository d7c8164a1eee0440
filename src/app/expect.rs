//! Judges what a command printed and left behind. Each part of `expect` is put to the matcher as the
//! criterion of a call, so that it has the same patterns and the same diagnosis.

use std::path::PathBuf;

use bstr::ByteSlice;

use super::intercept::{is_pipe, look};
use super::services::Services;
use super::session::baseline::note_unchanged_files;
use crate::domain::files::{LeftEntry, resolve_parent, way_between};
use crate::domain::pattern::{ANY, MatchError, Part, Scope, Variables, escaped, filled_in, parse};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{
    Call, CallJudge, Examiner, MemoryProgress, Need, Progress, Reason, Unmet, Watching, WrongResult,
};
use crate::domain::scenario::{
    Content, Data, DataFormat, Expect, Expectation, FileCriterion, test_path, with_home_variable,
};
use crate::domain::system::{JobFile, KeptStream, Streams};
use crate::domain::text::Bytes;
use crate::ports::OpenSession;

const MOST_UNLISTED: usize = 10;
const LONGEST_QUOTE: usize = 200;

pub struct Results<'a> {
    services: &'a Services<'a>,
    session: &'a dyn OpenSession,
    expect: &'a Expect,
    variables: Variables<'a>,
    /// Each has one of the files as its only criterion.
    files: Vec<Expectation>,
}

impl<'a> Results<'a> {
    /// This must come before the command runs, for the files that it is to leave unchanged.
    pub fn await_from(
        services: &'a Services<'a>,
        session: &'a dyn OpenSession,
        expect: &'a Expect,
    ) -> Self {
        let info = session.info();
        let variables = Variables::new(&info.meta, &info.places, services.environment);
        let mut files = Vec::new();
        for criterion in &expect.files {
            files.push(Expectation {
                files: vec![FileCriterion {
                    path: with_home_variable(&criterion.path),
                    ..criterion.clone()
                }],
                ..Expectation::default()
            });
        }
        note_unchanged_files(files.iter_mut(), &variables, services.files);
        Self {
            services,
            session,
            expect,
            variables,
            files,
        }
    }

    /// Whether the judgement needs to know all that the command has changed.
    pub fn needs_left_files(&self) -> bool {
        let unbound = |_: &str| Ok(None);
        let scope = Scope::new(&self.variables, &unbound);
        let varies = |file: &Expectation| {
            filled_in(&scope, &file.files[0].path).is_ok_and(|path| path.varies)
        };
        self.expect.only_files || self.files.iter().any(varies)
    }

    fn workdir(&self) -> PathBuf {
        let spellings = &self.session.info().places.workdir;
        spellings.first().cloned().unwrap_or_default().path().into()
    }

    pub fn judge(
        &self,
        streams: &Streams,
        left: &[LeftEntry],
        redactor: &Redactor,
    ) -> Result<Vec<WrongResult>, MatchError> {
        let only_exit = Expect {
            exit: self.expect.exit,
            only_files: self.expect.only_files,
            origin: self.expect.origin.clone(),
            ..Expect::default()
        };
        if *self.expect == only_exit && left.is_empty() {
            return Ok(Vec::new());
        }
        let mut progress = MemoryProgress::default();
        for (_, entry) in self.session.state().journal()? {
            progress.apply(&entry);
        }
        let mut judge = Judge {
            results: self,
            redactor,
            progress,
            wrong: Vec::new(),
        };
        judge.stream("stdout", self.expect.stdout.as_ref(), &streams.stdout)?;
        judge.stream("stderr", self.expect.stderr.as_ref(), &streams.stderr)?;
        if let Some(value) = &self.expect.stdout_json {
            judge.json(value, &streams.stdout)?;
        }
        for (key, pattern) in &self.expect.written {
            judge.written(key, pattern, streams.written.get(key))?;
        }
        let printed = [&streams.stdout, &streams.stderr];
        for ((field, patterns), stream) in self.expect.unwanted().into_iter().zip(printed) {
            for pattern in patterns {
                judge.unwanted(field, pattern, stream)?;
            }
        }
        let mut unlisted = Vec::from_iter(left);
        for file in &self.files {
            let path = judge.file(file, &unlisted)?;
            unlisted.retain(|entry| !entry.path.starts_with(&path));
        }
        if self.expect.only_files {
            for entry in unlisted.into_iter().take(MOST_UNLISTED) {
                judge.unlisted(entry);
            }
        }
        Ok(judge.wrong)
    }
}

fn too_long(stream: &str) -> Reason {
    Reason::Complaint {
        subject: stream.into(),
        complaint: "is longer than the limit of 64 MiB".into(),
    }
}

struct Judge<'a> {
    results: &'a Results<'a>,
    redactor: &'a Redactor,
    /// It has the captures of the session, and those that earlier parts of `expect` have bound.
    progress: MemoryProgress,
    wrong: Vec<WrongResult>,
}

impl Judge<'_> {
    fn stream(
        &mut self,
        name: &str,
        pattern: Option<&Bytes>,
        printed: &KeptStream,
    ) -> Result<(), MatchError> {
        let Some(pattern) = pattern else {
            return Ok(());
        };
        let reason = if printed.is_cut {
            Some(too_long(name))
        } else {
            let expectation = Expectation {
                stdin: Some(Content::Inline(pattern.clone())),
                ..Expectation::default()
            };
            let mut text = printed.bytes.clone();
            if self.results.expect.any_order {
                text = self.in_order_of(pattern, &text)?;
            }
            self.reason_against(&expectation, Some(text))?
        };
        self.note(name.into(), name, reason);
        Ok(())
    }

    fn written(
        &mut self,
        (file, name): &(JobFile, String),
        pattern: &Bytes,
        value: Option<&Bytes>,
    ) -> Result<(), MatchError> {
        let subject = match file {
            JobFile::Path => file.variable().into(),
            _ => format!("{} in {}", Bytes::from(name.as_str()), file.variable()),
        };
        let expectation = Expectation {
            stdin: Some(Content::Inline(pattern.clone())),
            ..Expectation::default()
        };
        let reason = match value {
            Some(value) => self.reason_against(&expectation, Some(value.clone()))?,
            None => Some(Reason::Complaint {
                subject: subject.clone(),
                complaint: "was not written".into(),
            }),
        };
        self.note(subject, file.field(), reason);
        Ok(())
    }

    fn json(&mut self, value: &serde_json::Value, printed: &KeptStream) -> Result<(), MatchError> {
        let expectation = Expectation {
            stdin_data: Some(Data {
                format: DataFormat::Json,
                value: value.clone(),
            }),
            ..Expectation::default()
        };
        let mut reason = self.reason_against(&expectation, Some(printed.bytes.clone()))?;
        if let Some(Reason::Data { subject, .. } | Reason::Complaint { subject, .. }) = &mut reason
        {
            *subject = "stdout".into();
        }
        self.note("stdout".into(), "stdout_json", reason);
        Ok(())
    }

    fn unwanted(
        &mut self,
        field: &str,
        pattern: &Bytes,
        printed: &KeptStream,
    ) -> Result<(), MatchError> {
        let name = field.trim_end_matches("_not");
        let captured = |name: &str| (&self.progress as &dyn Progress).captured(name);
        let mut scope = Scope::new(&self.results.variables, &captured);
        let pattern = pattern.trim_end_with(|letter| letter == '\n');
        let within = match parse(pattern, self.results.variables.meta)[..] {
            // A regex that stands alone is searched for as it is.
            [Part::Regex(_)] => pattern.to_vec(),
            _ => [ANY.as_bytes(), pattern, ANY.as_bytes()].concat(),
        };
        let mut found = None;
        // A line is tried alone as well, so that a regex can have anchors.
        for text in printed.bytes.lines().chain([&*printed.bytes]) {
            if scope.matches(&within, text)? {
                found = Some(self.redactor.excerpt(text, LONGEST_QUOTE));
                break;
            }
        }
        let has_it = found.map(|text| Reason::Complaint {
            subject: name.into(),
            complaint: Bytes([format!("has what {field} rules out: ").as_bytes(), &text].concat()),
        });
        let reason = has_it.or(printed.is_cut.then(|| too_long(name)));
        self.note(name.into(), field, reason);
        Ok(())
    }

    /// The lines of the text, each in the place of the pattern's line that it fits.
    fn in_order_of(&self, pattern: &Bytes, text: &Bytes) -> Result<Bytes, MatchError> {
        let captured = |name: &str| (&self.progress as &dyn Progress).captured(name);
        let mut scope = Scope::new(&self.results.variables, &captured);
        let mut free = Vec::from_iter(text.lines());
        let mut places = Vec::from_iter(pattern.lines().map(|wanted| (wanted, None)));
        // A wildcard must not take the line of a pattern that has none.
        for is_literal_turn in [true, false] {
            for (wanted, taken) in places.iter_mut().filter(|(_, taken)| taken.is_none()) {
                for position in 0..free.len() {
                    let line = free[position];
                    if line == *wanted || (!is_literal_turn && scope.matches(wanted, line)?) {
                        *taken = Some(free.remove(position));
                        break;
                    }
                }
            }
        }
        let placed = places.into_iter().filter_map(|(_, taken)| taken);
        Ok(Bytes(bstr::join("\n", placed.chain(free))))
    }

    /// Gives the path that was judged. One with a wildcard means the first of `left` that fits it.
    fn file(
        &mut self,
        expectation: &Expectation,
        left: &[&LeftEntry],
    ) -> Result<PathBuf, MatchError> {
        let workdir = self.results.workdir();
        let mut expectation = expectation.clone();
        let pattern = &mut expectation.files[0].path;
        let captured = |name: &str| (&self.progress as &dyn Progress).captured(name);
        let mut scope = Scope::new(&self.results.variables, &captured);
        let mut path = filled_in(&scope, pattern)?;
        let spellings = left.iter().flat_map(|entry| {
            let relative = way_between(&workdir, &entry.path);
            relative.into_iter().chain([Bytes::from_os(&entry.path)])
        });
        for spelling in spellings {
            if path.varies && scope.matches(pattern, &spelling)? {
                *pattern = Bytes(escaped(&spelling));
                path = filled_in(&scope, pattern)?;
            }
        }
        let bound = scope.bound;
        self.progress.bind(bound);
        let subject = format!("the file {}", self.redactor.mask(&path.text));
        let reason = if path.varies {
            let complaint = "was not written".into();
            let subject = subject.clone();
            Some(Reason::Complaint { subject, complaint })
        } else {
            self.reason_against(&expectation, None)?
        };
        self.note(subject, "files", reason);
        let whole = workdir.join(path.text.path());
        Ok(resolve_parent(self.results.services.files, &whole).unwrap_or(whole))
    }

    fn unlisted(&mut self, entry: &LeftEntry) {
        let places = &self.results.session.info().places;
        let path = test_path(&entry.path, places);
        let subject = format!("the file {}", self.redactor.mask(&path));
        let verb = match entry.state {
            None => "removed",
            Some(_) if entry.is_new => "made",
            Some(_) => "changed",
        };
        let reason = Reason::Complaint {
            subject: subject.clone(),
            complaint: format!("was {verb}, and expect.files does not list it").into(),
        };
        self.note(subject, "only_files", Some(reason));
    }

    fn note(&mut self, subject: String, field: &str, reason: Option<Reason>) {
        if let Some(reason) = reason {
            let line = self
                .results
                .expect
                .origin
                .field(field)
                .map_or(0, |span| span.line);
            self.wrong.push(WrongResult {
                subject,
                line,
                reason,
                is_ruled_out: field.ends_with("_not"),
            });
        }
    }

    fn reason_against(
        &mut self,
        expectation: &Expectation,
        stdin: Option<Bytes>,
    ) -> Result<Option<Reason>, MatchError> {
        let Results {
            services,
            session,
            variables,
            ..
        } = self.results;
        let info = session.info();
        let cwd = info.places.workdir.first().cloned().unwrap_or_default();
        let mut call = Call {
            cwd,
            stdin,
            ..Call::default()
        };
        loop {
            let judge = CallJudge {
                call: &call,
                variables,
                baseline: &info.baseline,
                changed_variables: &[],
                fixtures: services.fixtures,
                yaml: services.yaml,
            };
            let captured = |name: &str| (&self.progress as &dyn Progress).captured(name);
            let mut scope = Scope::new(variables, &captured);
            match judge.first_unmet(&mut scope, expectation, Watching::Off)? {
                None => {
                    let bound = scope.bound;
                    self.progress.bind(bound);
                    return Ok(None);
                }
                // Opening a named pipe would wait for a writer.
                Some(Unmet::Unread(Need::File(path, _), _))
                    if is_pipe(services.workspace, &path) =>
                {
                    let subject = format!("the file {}", path.display());
                    return Ok(Some(Reason::Complaint {
                        subject,
                        complaint: "is not a regular file".into(),
                    }));
                }
                Some(Unmet::Unread(Need::File(path, question), _)) => {
                    look(
                        services.workspace,
                        &mut call,
                        path,
                        question,
                        info.baseline.began,
                    );
                }
                Some(_) => {
                    let mut examiner = Examiner {
                        judge: &judge,
                        redactor: self.redactor,
                        scope,
                    };
                    return examiner.reason(expectation);
                }
            }
        }
    }
}
