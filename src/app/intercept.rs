//! Answers one intercepted call. This is the hot path.

use anyhow::{Result, anyhow};

use super::respond::Responder;
use crate::domain::pattern::{Captures, Variables};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{
    Call, CallRecord, Decision, Entry, EntryId, Fact, Matcher, Outcome, diagnose,
};
use crate::domain::scenario::Fixtures;
use crate::domain::system::Exit;
use crate::domain::text::command_line;
use crate::domain::validation::Reply;
use crate::ports::{Caller, Console, OpenSession, Renderers, Workspace};

/// How much of a call's stdin the journal keeps.
const STDIN_KEPT: usize = 64 << 10;

pub struct Intercept<'a> {
    pub session: &'a dyn OpenSession,
    pub caller: &'a dyn Caller,
    pub workspace: &'a dyn Workspace,
    pub fixtures: &'a dyn Fixtures,
    pub renderers: Renderers<'a>,
    pub console: &'a dyn Console,
}

pub enum Answer {
    Given(Exit),
    Unexpected(CallRecord),
}

pub(super) struct Matched {
    pub step: u32,
    pub line: u32,
    pub response: Reply,
    pub captures: Captures,
}

enum Choice {
    Matched(Matched),
    Passthrough,
    Unexpected(CallRecord),
}

impl Intercept<'_> {
    pub fn answer(&self, mut call: Call) -> Result<Answer> {
        let info = self.session.info();
        let variables = Variables::new(&info.meta, &info.places, self.caller);
        let redactor = Redactor::for_replay(&info.meta.redact_env, self.caller);
        let masked = |error: anyhow::Error| anyhow!(redactor.mask_text(&format!("{error:#}")));
        let (id, choice) = self
            .choose(&mut call, &variables, &redactor)
            .map_err(masked)
            .inspect_err(|error| self.session.note_lost_call(&error.to_string()))?;
        let trace =
            |what: &str| format!("{}: {what}", command_line(&redactor.mask_all(&call.argv)));
        let exit = match choice {
            Choice::Unexpected(record) => return Ok(Answer::Unexpected(record)),
            Choice::Passthrough => {
                self.console.trace(&|| vec![trace("passed through")]);
                let exit = self.caller.run_for_real(&call);
                exit.and_then(|exit| {
                    self.append(Entry::of(Fact::Exited {
                        call: id,
                        exit: exit.code(),
                    }))
                    .map(|()| exit)
                })
            }
            Choice::Matched(matched) => {
                let Matched { step, line, .. } = matched;
                self.console.trace(&|| {
                    vec![trace(&format!(
                        "matched step {} ({}:{})",
                        step + 1,
                        info.file,
                        line
                    ))]
                });
                let exit = Responder {
                    intercept: self,
                    variables: &variables,
                    redactor: &redactor,
                    id,
                    matched: &matched,
                }
                .respond(&call);
                self.console.trace(&|| {
                    variables
                        .denied()
                        .iter()
                        .map(|name| format!("denied env var {name}"))
                        .collect()
                });
                exit.map_err(|error| {
                    error.context(format!("{}:{}: step {}", info.file, line, step + 1))
                })
            }
        };
        exit.map(Answer::Given)
            .map_err(masked)
            .inspect_err(|error| {
                // `append` has marked the session if this fails too.
                let _ = self.append(Entry::of(Fact::Failed {
                    call: id,
                    reason: error.to_string(),
                }));
            })
    }

    pub(super) fn append(&self, entry: Entry) -> Result<()> {
        let mut entry = Some(entry);
        self.session
            .state()
            .transact(&mut |_| Ok(entry.take()))
            .map(drop)
            .inspect_err(|error| self.session.note_lost_call(&format!("{error:#}")))
    }

    /// Chooses and counts in one transaction. Stdin is read between two, so that no lock is held meanwhile.
    fn choose(
        &self,
        call: &mut Call,
        variables: &Variables,
        redactor: &Redactor,
    ) -> Result<(EntryId, Choice)> {
        let plan = self.session.plan();
        loop {
            let (argv, cwd) = (redactor.mask_all(&call.argv), redactor.mask(&call.cwd));
            let stdin = call
                .stdin
                .as_ref()
                .map(|stdin| redactor.excerpt(stdin, STDIN_KEPT));
            let record = |outcome| CallRecord {
                argv: argv.clone(),
                cwd: cwd.clone(),
                stdin: stdin.clone(),
                outcome,
            };
            let mut choice = None;
            let id = self.session.state().transact(&mut |progress| {
                let matcher = Matcher {
                    plan,
                    progress,
                    variables,
                    fixtures: self.fixtures,
                    call,
                };
                let (chosen, entry) = match matcher.decide()? {
                    Decision::NeedStdin => return Ok(None),
                    Decision::Passthrough => (
                        Choice::Passthrough,
                        Entry::of(Fact::Call(record(Outcome::Passthrough))),
                    ),
                    Decision::Mismatch => {
                        let record =
                            record(Outcome::Unexpected(diagnose(&matcher, redactor)?.into()));
                        (
                            Choice::Unexpected(record.clone()),
                            Entry::of(Fact::Call(record)),
                        )
                    }
                    Decision::Matched(taken) => {
                        let (step, response) = (taken.step, plan.reply(taken.step)?);
                        let awaits_input = response.awaits_input();
                        let fact = Fact::Call(record(Outcome::Matched {
                            step,
                            exit: response.exit,
                            awaits_input,
                        }));
                        let mut captures = taken.bound;
                        captures.extend(response.capture.clone());
                        let entry = Entry {
                            fact,
                            counters: taken.counters,
                            captures: captures.clone(),
                        };
                        (
                            Choice::Matched(Matched {
                                step,
                                line: taken.line,
                                response,
                                captures,
                            }),
                            entry,
                        )
                    }
                };
                choice = Some(chosen);
                Ok(Some(entry))
            })?;
            match id.zip(choice) {
                Some(chosen) => return Ok(chosen),
                None => call.stdin = Some(self.caller.read_all()?),
            }
        }
    }
}
