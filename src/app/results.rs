//! Judges what a command printed and left behind. Each part of `expect` is put to the matcher as the
//! criterion of a call, so that it has the same patterns and the same diagnosis.

use super::baseline::note_unchanged_files;
use super::intercept::look;
use super::services::Services;
use crate::domain::pattern::{MatchError, Scope, Variables, filled_in};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{
    Call, Criteria, Examiner, MemoryProgress, Need, Progress, Reason, Unmet, Watching, WrongResult,
};
use crate::domain::scenario::{Content, Expect, Expectation};
use crate::domain::system::{KeptStream, Streams};
use crate::domain::text::Bytes;
use crate::ports::OpenSession;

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
                files: vec![criterion.clone()],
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

    pub fn judge(
        &self,
        streams: &Streams,
        redactor: &Redactor,
    ) -> Result<Vec<WrongResult>, MatchError> {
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
        for file in &self.files {
            judge.file(file)?;
        }
        Ok(judge.wrong)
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
            Some(Reason::Fault {
                subject: name.into(),
                fault: "is longer than the limit of 64 MiB".into(),
            })
        } else {
            let expectation = Expectation {
                stdin: Some(Content::Inline(pattern.clone())),
                ..Expectation::default()
            };
            self.fault_of(&expectation, Some(printed.bytes.clone()))?
        };
        self.note(name.into(), name, reason);
        Ok(())
    }

    fn file(&mut self, expectation: &Expectation) -> Result<(), MatchError> {
        let reason = self.fault_of(expectation, None)?;
        let captured = |name: &str| (&self.progress as &dyn Progress).captured(name);
        let path = filled_in(
            &Scope::new(&self.results.variables, &captured),
            &expectation.files[0].path,
        )?;
        self.note(
            format!("the file {}", self.redactor.mask(&path.text)),
            "files",
            reason,
        );
        Ok(())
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
            });
        }
    }

    fn fault_of(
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
            let criteria = Criteria {
                call: &call,
                variables,
                baseline: &info.baseline,
                changed_variables: &[],
                fixtures: services.fixtures,
                yaml: services.yaml,
            };
            let captured = |name: &str| (&self.progress as &dyn Progress).captured(name);
            let mut scope = Scope::new(variables, &captured);
            match criteria.first_unmet(&mut scope, expectation, Watching::Off)? {
                None => {
                    let bound = scope.bound;
                    self.progress.bind(bound);
                    return Ok(None);
                }
                // Opening a named pipe would wait for a writer.
                Some(Unmet::Unread(Need::File(path, _)))
                    if services.workspace.is_special(&path) =>
                {
                    let subject = format!("the file {}", path.display());
                    return Ok(Some(Reason::Fault {
                        subject,
                        fault: "is not a regular file".into(),
                    }));
                }
                Some(Unmet::Unread(Need::File(path, question))) => {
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
                        criteria: &criteria,
                        redactor: self.redactor,
                        scope,
                    };
                    return examiner.reason(expectation);
                }
            }
        }
    }
}
