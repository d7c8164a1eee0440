//! The course of one call: choose, answer, and journal what went wrong.

use std::fmt::Display;

use super::choose::{Choice, Matched, choose};
use super::clock::tell_time;
use super::context::{CallContext, CallPorts};
use super::error::CallFailure;
use super::respond::respond;
use crate::domain::replay::{Call, CallRecord, Entry, EntryId, Fact};
use crate::domain::scenario::Stream;
use crate::domain::system::{AdapterError, Exit};
use crate::domain::text::{Bytes, command_line};

pub enum Answer {
    Given(Exit),
    Unexpected(CallRecord),
}

struct AnswerError {
    reason: String,
    refusal: Option<Bytes>,
}

impl From<AdapterError> for AnswerError {
    fn from(error: AdapterError) -> Self {
        Self {
            reason: error.to_string(),
            refusal: None,
        }
    }
}

pub fn answer(ports: CallPorts, mut call: Call) -> Result<Answer, CallFailure> {
    match tell_time(ports, &call) {
        Ok(None) => {}
        Ok(Some(exit)) => return Ok(Answer::Given(exit)),
        Err(error) => {
            ports.session.note_lost_call(&error.to_string());
            return Err(CallFailure(error.to_string()));
        }
    }
    let context = CallContext::new(ports);
    let (id, choice) = match choose(&context, &mut call) {
        Ok(chosen) => chosen,
        Err(error) => {
            let reason = context.masked(&error.to_string());
            ports.session.note_lost_call(&reason);
            return Err(CallFailure(reason));
        }
    };
    let exit = match choice {
        Choice::Unexpected(record) => return Ok(Answer::Unexpected(record)),
        Choice::Passthrough => pass_through(&context, &call, id).map_err(AnswerError::from),
        Choice::Matched(matched) => play(&context, &call, id, &matched),
    };
    match exit {
        Ok(exit) => Ok(Answer::Given(exit)),
        Err(AnswerError { reason, refusal }) => {
            let reason = context.masked(&reason);
            // If this fails too, `append` has marked the session.
            let noted = context.append(&Entry::of(Fact::Failed {
                call: id,
                reason: reason.clone(),
            }));
            // The caller may kill us as soon as it has this, and may have left already.
            if let Some(refusal) = refusal {
                let _ = ports.caller.write(Stream::Stdout, &refusal);
            }
            if noted.is_ok() && ports.session.info().has_report {
                let command = &call.argv[0];
                return Err(CallFailure(format!(
                    "{command}: the call failed, and the report says why"
                )));
            }
            Err(CallFailure(reason))
        }
    }
}

fn pass_through(context: &CallContext, call: &Call, id: EntryId) -> Result<Exit, AdapterError> {
    trace(context, call, &"passed through");
    let exit = context.ports.caller.run_for_real(call)?;
    context.append(&Entry::of(Fact::Exited {
        call: id,
        exit: exit.code(),
    }))?;
    Ok(exit)
}

fn play(
    context: &CallContext,
    call: &Call,
    id: EntryId,
    matched: &Matched,
) -> Result<Exit, AnswerError> {
    let place = matched.location.shown(&context.ports.session.info().file);
    let title = &matched.title;
    for name in &matched.moved_variables {
        let warning = format!(
            "the script itself set {name}, and a criterion fitted only with that value; to hold it to meta.vars, add {name} to meta.security.deny_env_vars"
        );
        context.append(&Entry::of(Fact::Warned { warning }))?;
    }
    trace(context, call, &format_args!("matched {title} ({place})"));
    let exit = respond(context, call, id, matched);
    context.ports.console.trace(&|| {
        let denied = context.variables.denied();
        denied
            .iter()
            .map(|name| format!("denied env var {name}"))
            .collect()
    });
    exit.map_err(|error| AnswerError {
        reason: format!("{place}: {title}: {error}"),
        refusal: error.refusal(),
    })
}

fn trace(context: &CallContext, call: &Call, outcome: &dyn Display) {
    context.ports.console.trace(&|| {
        let line = command_line(&context.redactor.mask_arguments(&call.argv));
        vec![context.masked(&format!("{line}: {outcome}"))]
    });
}
