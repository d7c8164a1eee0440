//! Chooses the step for a call and counts it, in one transaction.

use super::context::CallContext;
use super::disambiguate::disambiguate;
use super::look::{look, read_or_digest_stdin};
use crate::domain::lines::STACK_VARIABLE;
use crate::domain::pattern::{Captures, MatchError};
use crate::domain::redaction::{CallTexts, Redactor};
use crate::domain::replay::{
    Call, CallJudge, CallRecord, Decision, Entry, EntryId, Fact, FittingStep, Matcher, Need,
    Outcome, Plan, Progress, diagnose,
};
use crate::domain::scenario::Location;
use crate::domain::system::AdapterError;
use crate::domain::validation::Reply;

/// The journal keeps this much of a call's stdin.
const STDIN_KEPT: usize = 64 << 10;

pub enum Choice {
    Matched(Box<Matched>),
    Passthrough,
    Unexpected(CallRecord),
}

pub struct Matched {
    /// This is `step N` or `stub N`.
    pub title: String,
    pub location: Location,
    pub reply: Reply,
    /// What matching bound, and what the reply itself captures.
    pub captures: Captures,
    pub moved_variables: Vec<String>,
}

enum Attempt {
    Chosen(Choice),
    Needs(Need),
    /// Only the input that they await can tell which of these is meant.
    Disambiguation(Vec<FittingStep>),
}

/// Stdin and files are read between two transactions, so that no lock is held meanwhile.
pub fn choose(context: &CallContext, call: &mut Call) -> Result<(EntryId, Choice), MatchError> {
    let session = context.ports.session;
    let mut reading = None;
    // Masking is done outside the transactions, to keep them short.
    let mut record = masked_record(call, &context.redactor);
    loop {
        let (attempt, id) = session
            .state()
            .decide(|progress| decide(context, call, record.clone(), reading, progress))?;
        reading = id.or(reading);
        let id = reading.ok_or_else(|| AdapterError::new("the state store committed no entry"))?;
        match attempt {
            Attempt::Chosen(choice) => return Ok((id, choice)),
            Attempt::Needs(Need::Stdin) => {
                let mut stdin = context.ports.caller.read_all()?;
                stdin.0.splice(..0, call.heard.drain(..));
                call.stdin = Some(stdin);
                record = masked_record(call, &context.redactor);
            }
            Attempt::Needs(Need::StdinDigest) => read_or_digest_stdin(context.ports.caller, call)?,
            Attempt::Disambiguation(candidates) => disambiguate(context, call, &candidates),
            Attempt::Needs(Need::File(path, question)) => {
                let began = session.info().baseline.began;
                look(context.ports.workspace, call, path, question, began);
            }
        }
    }
}

fn masked_record(call: &Call, redactor: &Redactor) -> CallRecord {
    CallRecord {
        argv: redactor.mask_arguments(&call.argv),
        cwd: redactor.mask(&call.cwd),
        stdin: call
            .stdin
            .as_ref()
            .map(|stdin| redactor.excerpt(stdin, STDIN_KEPT)),
        outcome: Outcome::Undecided,
        at: None,
        stack: None,
        output: None,
    }
}

fn decide(
    context: &CallContext,
    call: &Call,
    mut record: CallRecord,
    reading: Option<EntryId>,
    progress: &dyn Progress,
) -> Result<(Attempt, Option<Entry>), MatchError> {
    let ports = context.ports;
    let plan = ports.session.plan();
    let matcher = Matcher {
        plan,
        progress,
        judge: CallJudge {
            call,
            variables: &context.variables,
            baseline: &ports.session.info().baseline,
            changed_variables: &context.changed_variables,
            fixtures: ports.fixtures,
            yaml: ports.yaml,
        },
    };
    let decision = matcher.decide()?;
    if let Decision::Mismatch = decision {
        record.outcome = Outcome::Unexpected(diagnose(&matcher, &context.redactor)?.into());
    }
    // What `.secret` stands for is known only once the patterns have been tried.
    let has_failed = matches!(decision, Decision::Mismatch);
    if let Some(mut redactor) = context.redactor_with_secrets(has_failed) {
        if has_failed {
            redactor.pin_arguments(&call.argv);
            redactor.learn_call(&CallTexts {
                argv: &call.argv,
                stdin: call
                    .stdin
                    .as_deref()
                    .filter(|stdin| stdin.len() <= STDIN_KEPT)
                    .unwrap_or_default(),
                stdout: b"",
            });
        }
        record = masked_record(call, &redactor);
        if has_failed {
            record.outcome = Outcome::Unexpected(diagnose(&matcher, &redactor)?.into());
        }
    }
    record.at = ports.caller.now().as_micros().try_into().ok();
    record.stack = ports.caller.var(STACK_VARIABLE);
    if ports.session.info().meta.failure.is_some() {
        record.output = ports.caller.output();
    }
    let fact = |record| match reading {
        Some(reading) => Fact::Decided { reading, record },
        None => Fact::Call(record),
    };
    let undecided = |record| reading.is_none().then(|| Entry::of(Fact::Reading(record)));
    let (choice, entry) = match decision {
        Decision::Needs(need) => return Ok((Attempt::Needs(need), undecided(record))),
        Decision::Passthrough => {
            record.outcome = Outcome::Passthrough;
            (Choice::Passthrough, Entry::of(fact(record)))
        }
        Decision::Mismatch => (Choice::Unexpected(record.clone()), Entry::of(fact(record))),
        Decision::Matched(taken) => {
            let reply = plan.reply(taken.step)?;
            let was_tried =
                call.favoured == Some(taken.step) || call.ruled_out.contains(&taken.step);
            if reply.awaits_input() && !was_tried {
                let candidates = matcher.candidates()?;
                if candidates.len() > 1 {
                    return Ok((Attempt::Disambiguation(candidates), undecided(record)));
                }
            }
            let (outcome, title) = outcome_of(plan, taken.step, &reply);
            record.outcome = outcome;
            let mut captures = taken.bound;
            captures.extend(reply.capture.clone());
            let entry = Entry {
                fact: fact(record),
                counters: taken.counters,
                captures: captures.clone(),
            };
            let matched = Matched {
                title,
                location: taken.location,
                reply,
                captures,
                moved_variables: taken.moved_variables,
            };
            (Choice::Matched(Box::new(matched)), entry)
        }
    };
    Ok((Attempt::Chosen(choice), Some(entry)))
}

fn outcome_of(plan: &dyn Plan, step: u32, reply: &Reply) -> (Outcome, String) {
    let exit = reply.fixed_exit();
    let awaits_input = reply.awaits_input();
    match step.checked_sub(plan.step_count()) {
        Some(stub) => (
            Outcome::Stubbed {
                stub,
                exit,
                awaits_input,
            },
            format!("stub {}", stub + 1),
        ),
        None => (
            Outcome::Matched {
                step,
                exit,
                awaits_input,
            },
            format!("step {}", step + 1),
        ),
    }
}
