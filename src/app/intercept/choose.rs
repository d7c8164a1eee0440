//! Chooses the step for a call and counts it, in one transaction.

use super::context::CallContext;
use crate::domain::pattern::{Captures, MatchError};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{
    Call, CallRecord, Decision, Entry, EntryId, Fact, Matcher, Outcome, Progress, diagnose,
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
    pub step: u32,
    pub location: Location,
    pub reply: Reply,
    /// What matching bound, and what the reply itself captures.
    pub captures: Captures,
}

/// Stdin is read between two transactions, so that no lock is held meanwhile.
pub fn choose(context: &CallContext, call: &mut Call) -> Result<(EntryId, Choice), MatchError> {
    let state = context.ports.session.state();
    let mut reading = None;
    loop {
        // Masking is done first, to keep the transaction short.
        let record = masked_record(call, &context.redactor);
        let (choice, id) =
            state.decide(|progress| decide(context, call, record.clone(), reading, progress))?;
        let id = id.ok_or_else(|| AdapterError::new("the state store committed no entry"))?;
        if let Some(choice) = choice {
            return Ok((id, choice));
        }
        reading = Some(id);
        call.stdin = Some(context.ports.caller.read_all()?);
    }
}

fn masked_record(call: &Call, redactor: &Redactor) -> CallRecord {
    CallRecord {
        argv: redactor.mask_all(&call.argv),
        cwd: redactor.mask(&call.cwd),
        stdin: call
            .stdin
            .as_ref()
            .map(|stdin| redactor.excerpt(stdin, STDIN_KEPT)),
        outcome: Outcome::Undecided,
    }
}

/// Gives no choice when stdin must be read first.
fn decide(
    context: &CallContext,
    call: &Call,
    mut record: CallRecord,
    reading: Option<EntryId>,
    progress: &dyn Progress,
) -> Result<(Option<Choice>, Option<Entry>), MatchError> {
    let plan = context.ports.session.plan();
    let matcher = Matcher {
        plan,
        progress,
        variables: &context.variables,
        fixtures: context.ports.fixtures,
        call,
    };
    let fact = |record| match reading {
        Some(reading) => Fact::Decided { reading, record },
        None => Fact::Call(record),
    };
    let (choice, entry) = match matcher.decide()? {
        Decision::NeedStdin => return Ok((None, Some(Entry::of(Fact::Reading(record))))),
        Decision::Passthrough => {
            record.outcome = Outcome::Passthrough;
            (Choice::Passthrough, Entry::of(fact(record)))
        }
        Decision::Mismatch => {
            record.outcome = Outcome::Unexpected(diagnose(&matcher, &context.redactor)?.into());
            (Choice::Unexpected(record.clone()), Entry::of(fact(record)))
        }
        Decision::Matched(taken) => {
            let reply = plan.reply(taken.step)?;
            record.outcome = Outcome::Matched {
                step: taken.step,
                exit: reply.exit,
                awaits_input: reply.awaits_input(),
            };
            let mut captures = taken.bound;
            captures.extend(reply.capture.clone());
            let entry = Entry {
                fact: fact(record),
                counters: taken.counters,
                captures: captures.clone(),
            };
            let matched = Matched {
                step: taken.step,
                location: taken.location,
                reply,
                captures,
            };
            (Choice::Matched(Box::new(matched)), entry)
        }
    };
    Ok((Some(choice), Some(entry)))
}
