//! Answers a call of an update, from a step or by the real tool, while a tap records what passes.

use std::time::Duration;

use super::choose::Matched;
use super::context::{CallContext, CallPorts};
use super::error::CallFailure;
use super::look::{is_pipe, look, read_or_digest_stdin};
use super::new_input::take_input;
use super::respond::respond;
use crate::domain::files::input_paths;
use crate::domain::pattern::{Captures, MatchError, escaped};
use crate::domain::redaction::holds_numbered_or_named;
use crate::domain::replay::{
    Call, CallJudge, Entry, EntryId, Fact, FileFacts, Matcher, Need, Progress, Question,
};
use crate::domain::scenario::SECRET_PLACEHOLDER;
use crate::domain::system::{AdapterError, Exit, SUCCESS};
use crate::domain::text::{Bytes, command_line};
use crate::domain::update::{CallMatch, Pick, Picker, Renames, Source, Supply, UpdatePlan};
use crate::ports::CallLog;

pub fn match_note(call: &str) -> String {
    format!("{call}.call_match")
}

pub fn failure_note(call: &str) -> String {
    format!("{call}.failure")
}

struct StandIn<'a> {
    context: CallContext<'a>,
    plan: &'a UpdatePlan,
    call: Call,
}

struct Picked {
    call_match: CallMatch,
    bound: Captures,
    entry: EntryId,
}

/// `id` is that of the call in the recorder's log.
pub fn stand_in(
    ports: CallPorts,
    log: &dyn CallLog,
    plan: &UpdatePlan,
    id: &str,
    supply: Supply,
    call: Call,
) -> Result<Exit, CallFailure> {
    let mut stand_in = StandIn {
        context: CallContext::new(ports),
        plan,
        call,
    };
    let exit = stand_in.pick().and_then(|mut picked| {
        if supply != Supply::Nothing && stand_in.lacks_input_check(&picked.call_match)? {
            let is_read = supply == Supply::Own && take_input(ports.caller)?.is_some();
            picked.call_match.has_unchecked_input = !is_read;
        }
        if picked.call_match.was_real() {
            stand_in.require_no_placeholder(supply)?;
        }
        let note = serde_json::to_vec(&picked.call_match).map_err(AdapterError::new)?;
        log.keep_note(&match_note(id), &note)?;
        stand_in.answer(picked)
    });
    exit.map_err(|error| {
        let StandIn { context, call, .. } = stand_in;
        let line = command_line(&context.redactor.mask_arguments(&call.argv));
        let reason = context.masked(&format!("{line}: {error}"));
        if log.keep_note(&failure_note(id), reason.as_bytes()).is_err() {
            log.note_error(&reason);
        }
        CallFailure(reason)
    })
}

impl StandIn<'_> {
    /// Stdin and files are read between two transactions, so that no lock is held meanwhile.
    fn pick(&mut self) -> Result<Picked, AdapterError> {
        let ports = self.context.ports;
        let info = ports.session.info();
        loop {
            let decided = ports
                .session
                .state()
                .decide(|progress| self.decide(progress));
            match decided.map_err(AdapterError::new)? {
                (
                    Pick::Made {
                        call_match, bound, ..
                    },
                    entry,
                ) => {
                    let entry = entry.unwrap_or_default();
                    return Ok(Picked {
                        call_match,
                        bound,
                        entry,
                    });
                }
                (Pick::Needs(Need::Stdin), _) => self.call.stdin = Some(ports.caller.read_all()?),
                (Pick::Needs(Need::StdinDigest), _) => {
                    read_or_digest_stdin(ports.caller, &mut self.call)?
                }
                (Pick::Needs(Need::File(path, question)), _) => {
                    look(
                        ports.workspace,
                        &mut self.call,
                        path,
                        question,
                        info.baseline.began,
                    );
                }
                (Pick::Never, _) => return Err(AdapterError::new("meta.never forbids this call")),
                (Pick::Forbidden(location), _) => {
                    let place = location.shown(&info.file);
                    return Err(AdapterError::new(format!(
                        "the step at {place} forbids this call with max: 0"
                    )));
                }
            }
        }
    }

    fn decide(&self, progress: &dyn Progress) -> Result<(Pick, Option<Entry>), MatchError> {
        let context = &self.context;
        let (ports, plan) = (context.ports, context.ports.session.plan());
        let judge = CallJudge {
            call: &self.call,
            variables: &context.variables,
            baseline: &ports.session.info().baseline,
            changed_variables: &context.changed_variables,
            fixtures: ports.fixtures,
            yaml: ports.yaml,
        };
        let needs_pipe =
            |need: &Need| matches!(need, Need::File(path, _) if is_pipe(ports.workspace, path));
        let picker = Picker {
            matcher: Matcher {
                plan,
                progress,
                judge,
            },
            plan: self.plan,
            needs_pipe: &needs_pipe,
        };
        let mut pick = picker.pick()?;
        let Pick::Made {
            call_match,
            bound,
            counters,
        } = &mut pick
        else {
            return Ok((pick, None));
        };
        if let Some(step) = call_match.answering_step(plan) {
            bound.extend(plan.reply(step)?.capture);
        }
        let entry = Entry {
            fact: Fact::Bound,
            counters: counters.clone(),
            captures: bound.clone(),
        };
        Ok((pick, Some(entry)))
    }

    /// Whether this is a new or changed call whose input no step and no real tool will read.
    fn lacks_input_check(&self, call_match: &CallMatch) -> Result<bool, AdapterError> {
        if self.call.stdin.is_some() || call_match.is_passed_through {
            return Ok(false);
        }
        let session = self.context.ports.session;
        Ok(match (call_match.source, call_match.picked) {
            (Source::Nowhere, _) => true,
            (Source::Step, Some(step)) => {
                let differences = call_match.differences(step);
                let reply = session.plan().reply(step as u32)?;
                differences.is_some_and(|differences| differences.arguments.is_some())
                    && self.plan.is_recorded
                    && !reply.awaits_input()
                    && !reply.is_computed()
            }
            _ => false,
        })
    }

    /// A real tool would take a placeholder for the secret, and might store it.
    fn require_no_placeholder(&mut self, supply: Supply) -> Result<(), AdapterError> {
        let ports = self.context.ports;
        let variables = ports.caller.vars();
        let is_unset = |(name, value): &&(String, Bytes)| {
            value.strip_prefix(SECRET_PLACEHOLDER.as_bytes()) == Some(name.as_bytes())
        };
        if let Some((name, _)) = variables.iter().find(is_unset) {
            return Err(AdapterError::new(format!(
                "the real tool would get a placeholder for {name}; set that variable"
            )));
        }
        if !self.plan.has_placeholders {
            return Ok(());
        }
        let mut texts = self.call.argv.clone();
        texts.extend(variables.into_iter().map(|(_, value)| value));
        if supply == Supply::Own && self.call.stdin.is_none() {
            let reason = "its input does not end, and so may hold a placeholder; use --record all";
            self.call.stdin =
                Some(take_input(ports.caller)?.ok_or_else(|| AdapterError::new(reason))?);
        }
        texts.extend(self.call.stdin.clone());
        let mut named = Call::default();
        for path in input_paths(&self.call.argv) {
            let path = self.call.cwd.path().join(path.path());
            if !ports.workspace.is_special(&path) {
                look(
                    ports.workspace,
                    &mut named,
                    path,
                    Question::Content,
                    Duration::ZERO,
                );
            }
        }
        for facts in named.files.into_values() {
            if let FileFacts::Content(content) = facts {
                texts.push(content);
            }
        }
        if texts.iter().any(|text| holds_numbered_or_named(text)) {
            return Err(AdapterError::new(
                "the real tool would get the placeholder of a secret that a step has answered with; use --record all",
            ));
        }
        Ok(())
    }

    fn answer(
        &self,
        Picked {
            call_match,
            bound,
            entry,
        }: Picked,
    ) -> Result<Exit, AdapterError> {
        let ports = self.context.ports;
        if call_match.source == Source::Tool {
            if self.call.has_drained_pipe {
                return Err(AdapterError::new(
                    "a pipe among its arguments was read to compare it, so the real tool cannot have it; use --record none or all",
                ));
            }
            return ports.caller.run_for_real(&self.call);
        }
        let plan = ports.session.plan();
        let Some(step) = call_match.answering_step(plan) else {
            return Ok(Exit::Code(SUCCESS));
        };
        let (planned, mut reply) = (plan.step(step)?, plan.reply(step)?);
        if let Some(differences) = call_match.differences(step as usize) {
            let words = Vec::from_iter(self.call.argv.iter().map(|word| Bytes(escaped(word))));
            let meta = &ports.session.info().meta;
            Renames::of(&planned.expectation, differences, &words, meta).apply_to_reply(&mut reply);
        }
        let matched = Matched {
            title: String::new(),
            location: planned.location,
            reply,
            captures: bound,
            moved_variables: Vec::new(),
        };
        respond(&self.context, &self.call, entry, &matched).map_err(|error| {
            let place = matched.location.shown(&ports.session.info().file);
            AdapterError::new(format!("the answer at {place} no longer suits the call, and --record all would replace it: {error}"))
        })
    }
}
