//! Answers a call of an update, from a step or by the real tool, while a tap records what passes.

use super::choose::Matched;
use super::context::{CallContext, CallPorts};
use super::error::CallFailure;
use super::look::{is_pipe, look};
use super::new_input::take_input;
use super::respond::respond;
use crate::domain::pattern::{Captures, MatchError};
use crate::domain::replay::{Call, Criteria, Entry, EntryId, Fact, Matcher, Need, Progress};
use crate::domain::system::{AdapterError, Exit, SUCCESS};
use crate::domain::text::command_line;
use crate::domain::update::{Guide, Pick, Picker, Sighting, Source, Supply};
use crate::ports::CallRecorder;

pub fn sighting_note(call: &str) -> String {
    format!("{call}.sighting")
}

pub fn failure_note(call: &str) -> String {
    format!("{call}.failure")
}

struct StandIn<'a> {
    context: CallContext<'a>,
    guide: &'a Guide,
    call: Call,
}

struct Picked {
    sighting: Sighting,
    bound: Captures,
    entry: EntryId,
}

/// `id` is that of the call in the recorder's log.
pub fn stand_in(
    ports: CallPorts,
    recorder: &dyn CallRecorder,
    guide: &Guide,
    id: &str,
    supply: Supply,
    call: Call,
) -> Result<Exit, CallFailure> {
    let mut stand_in = StandIn {
        context: CallContext::new(ports),
        guide,
        call,
    };
    let exit = stand_in.pick().and_then(|mut picked| {
        if supply != Supply::Nothing && stand_in.lacks_input_check(&picked.sighting)? {
            let is_read = supply == Supply::Own && take_input(ports.caller)?;
            picked.sighting.has_unchecked_input = !is_read;
        }
        let note = serde_json::to_vec(&picked.sighting).map_err(AdapterError::new)?;
        recorder.keep_note(&sighting_note(id), &note)?;
        stand_in.answer(picked)
    });
    exit.map_err(|error| {
        let StandIn { context, call, .. } = stand_in;
        let line = command_line(&context.redactor.mask_arguments(&call.argv));
        let reason = context.masked(&format!("{line}: {error}"));
        if recorder
            .keep_note(&failure_note(id), reason.as_bytes())
            .is_err()
        {
            recorder.note_fault(&reason);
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
                        sighting, bound, ..
                    },
                    entry,
                ) => {
                    let entry = entry.unwrap_or_default();
                    return Ok(Picked {
                        sighting,
                        bound,
                        entry,
                    });
                }
                (Pick::Needs(Need::Stdin), _) => self.call.stdin = Some(ports.caller.read_all()?),
                (Pick::Needs(Need::File(path, question)), _) => {
                    look(
                        ports.workspace,
                        &mut self.call,
                        path,
                        question,
                        info.baseline.began,
                    );
                }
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
        let criteria = Criteria {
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
                criteria,
            },
            guide: self.guide,
            needs_pipe: &needs_pipe,
        };
        let mut pick = picker.pick()?;
        let Pick::Made {
            sighting,
            bound,
            counters,
        } = &mut pick
        else {
            return Ok((pick, None));
        };
        if let Some(step) = self.step_of(sighting) {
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
    fn lacks_input_check(&self, sighting: &Sighting) -> Result<bool, AdapterError> {
        if self.call.stdin.is_some() || sighting.is_passed_through {
            return Ok(false);
        }
        let session = self.context.ports.session;
        Ok(match (sighting.source, sighting.picked) {
            (Source::Nowhere, _) => true,
            (Source::Step, Some(step)) => {
                let misfit = sighting.misfit(step);
                let reply = session.plan().reply(step as u32)?;
                misfit.is_some_and(|misfit| misfit.arguments.is_some())
                    && self.guide.is_recorded
                    && !reply.awaits_input()
                    && !reply.is_computed()
            }
            _ => false,
        })
    }

    /// The plan has the stubs after the steps.
    fn step_of(&self, sighting: &Sighting) -> Option<u32> {
        let steps = self.context.ports.session.plan().step_count() as usize;
        let step = sighting.stub.map(|stub| steps + stub).or(sighting.picked);
        step.map(|step| step as u32)
    }

    fn answer(
        &self,
        Picked {
            sighting,
            bound,
            entry,
        }: Picked,
    ) -> Result<Exit, AdapterError> {
        let ports = self.context.ports;
        if sighting.source == Source::Tool {
            if self.call.has_drained_pipe {
                return Err(AdapterError::new(
                    "a pipe among its arguments was read to compare it, so the real tool cannot have it; use --record none or all",
                ));
            }
            return ports.caller.run_for_real(&self.call);
        }
        let Some(step) = self.step_of(&sighting) else {
            return Ok(Exit::Code(SUCCESS));
        };
        let plan = ports.session.plan();
        let matched = Matched {
            title: String::new(),
            location: plan.step(step)?.location,
            reply: plan.reply(step)?,
            captures: bound,
            moved_variables: Vec::new(),
        };
        respond(&self.context, &self.call, entry, &matched).map_err(|error| {
            let place = matched.location.shown(&ports.session.info().file);
            AdapterError::new(format!("the answer at {place} no longer suits the call, and --record all would replace it: {error}"))
        })
    }
}
