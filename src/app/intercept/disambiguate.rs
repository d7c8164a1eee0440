//! Tells apart scripts whose criteria all fit a call, by the input that each awaits.
//!
//! Input is read only while the first of them awaits it, so nothing blocks that otherwise would not.

use std::cell::RefCell;
use std::mem;

use super::context::CallContext;
use super::deliver::deliver;
use super::error::{InputError, ReplyError};
use super::listen::{InputListener, Reach};
use crate::domain::conversation::{Action, Addressed, Dialogue};
use crate::domain::pattern::{Scope, as_template};
use crate::domain::replay::{Call, FittingStep};
use crate::domain::scenario::{Stream, Template, Until};
use crate::domain::text::Bytes;
use crate::domain::validation::{Body, Reply, ValidScript};

/// Where a script has got to with the input so far.
#[derive(PartialEq)]
enum Stop {
    Refuses,
    /// It has this to say before it awaits more.
    Says(Stream, Addressed),
    Other,
}

struct Contender<'a> {
    language: Template,
    dialogue: Dialogue<'a>,
    listener: InputListener<'a>,
    scope: Scope<'a>,
    writes: usize,
}

struct Disambiguation<'a> {
    context: &'a CallContext<'a>,
    heard: RefCell<Vec<u8>>,
    said: RefCell<Vec<(Stream, Bytes)>>,
}

/// Rules out candidates until one is favoured, or is no script.
pub fn disambiguate(context: &CallContext, call: &mut Call, candidates: &[FittingStep]) {
    let disambiguate = Disambiguation {
        context,
        heard: RefCell::new(call.input_so_far().to_vec()),
        said: RefCell::new(mem::take(&mut call.said)),
    };
    for (index, candidate) in candidates.iter().enumerate() {
        // An error is left for the conversation itself to report.
        if disambiguate
            .accepts(candidate, &candidates[index + 1..])
            .unwrap_or(true)
        {
            call.favoured = Some(candidate.step);
            break;
        }
        call.ruled_out.push(candidate.step);
    }
    call.heard = disambiguate.heard.into_inner();
    call.said = disambiguate.said.into_inner();
    call.has_drained_pipe = true;
}

fn script_of(reply: &Reply) -> Option<&ValidScript> {
    match &reply.body {
        Body::Script(script) => Some(script),
        Body::Streams { .. } | Body::Command(_) => None,
    }
}

impl Disambiguation<'_> {
    fn accepts(&self, candidate: &FittingStep, others: &[FittingStep]) -> Result<bool, ReplyError> {
        let state = self.context.ports.session.state();
        let lookup = |name: &str| state.captured(name);
        let enter = |candidate, reach| {
            self.enter(
                candidate,
                reach,
                Scope::new(&self.context.variables, &lookup),
            )
        };
        let Some(mut first) = enter(candidate, Reach::Keeping)? else {
            return Ok(true);
        };
        let mut stop = self.advance(&mut first)?;
        if !matches!(stop, Stop::Says(..)) {
            return Ok(stop != Stop::Refuses);
        }
        let mut contenders = Vec::new();
        for other in others {
            if !self.are_alike(&candidate.reply, &other.reply)? {
                contenders.extend(enter(other, Reach::HeardOnly)?);
            }
        }
        // Output may come before the choice only if nothing of any reply comes before it.
        let begins_with_script = |candidate: &FittingStep| {
            let Reply { files, delay, .. } = &candidate.reply;
            script_of(&candidate.reply).is_some() && files.is_empty() && delay.is_none()
        };
        let may_speak = others.iter().chain([candidate]).all(begins_with_script);
        while may_speak && self.all_agree(&mut contenders, &stop)? {
            let Stop::Says(stream, Addressed { text, breaks }) = stop else {
                break;
            };
            deliver(self.context.ports.caller, stream, &text, &breaks)?;
            self.said.borrow_mut().push((stream, Bytes(text)));
            stop = self.advance(&mut first)?;
        }
        Ok(stop != Stop::Refuses)
    }

    fn enter<'a>(
        &'a self,
        candidate: &'a FittingStep,
        reach: Reach,
        mut scope: Scope<'a>,
    ) -> Result<Option<Contender<'a>>, ReplyError> {
        let Some(script) = script_of(&candidate.reply) else {
            return Ok(None);
        };
        let CallContext {
            ports, redactor, ..
        } = self.context;
        scope.bound = candidate.bound.clone();
        Ok(Some(Contender {
            language: candidate.reply.language,
            dialogue: Dialogue::new(script, script.events.read(ports.fixtures)?, redactor),
            listener: InputListener::new(ports.caller, script, redactor, &self.heard, reach),
            scope,
            writes: 0,
        }))
    }

    /// No input could tell such scripts apart.
    fn are_alike(&self, one: &Reply, other: &Reply) -> Result<bool, ReplyError> {
        let (Some(one), Some(other)) = (script_of(one), script_of(other)) else {
            return Ok(false);
        };
        let fixtures = self.context.ports.fixtures;
        let one = one.events.read(fixtures)?.map_while(Result::ok);
        let other = other.events.read(fixtures)?.map_while(Result::ok);
        Ok(one.map(|next| next.event).eq(other.map(|next| next.event)))
    }

    /// Drops the contenders that refuse the input, and tells whether some are left that all stop here.
    fn all_agree(&self, contenders: &mut Vec<Contender>, stop: &Stop) -> Result<bool, ReplyError> {
        for mut contender in mem::take(contenders) {
            match self.advance(&mut contender)? {
                Stop::Refuses => {}
                own if own == *stop => contenders.push(contender),
                _ => return Ok(false),
            }
        }
        Ok(!contenders.is_empty())
    }

    fn advance(&self, contender: &mut Contender) -> Result<Stop, ReplyError> {
        let Contender {
            language,
            dialogue,
            listener,
            scope,
            writes,
        } = contender;
        while let Some(action) = dialogue.next_action()? {
            let received = match action {
                Action::Receive => listener.receive(dialogue, scope),
                Action::Wait(_, Until::Eof) => listener.wait(Until::Eof).map(drop),
                Action::Write(stream, text)
                    if *language == Template::None || as_template(&text).is_none() =>
                {
                    let output = match stream {
                        Stream::Stdout => dialogue.addressed(text),
                        Stream::Stderr => Addressed::whole(text.0),
                    };
                    *writes += 1;
                    match self.said.borrow().get(*writes - 1) {
                        Some(said) if said.0 == stream && said.1.0 == output.text => continue,
                        Some(_) => return Ok(Stop::Refuses),
                        // The caller may kill us after the last answer, so the choice must come before it.
                        None if dialogue.is_settled() => break,
                        None => return Ok(Stop::Says(stream, output)),
                    }
                }
                _ => break,
            };
            match received {
                Ok(()) => {}
                Err(InputError::Wrong(_) | InputError::Ended | InputError::Extra(_)) => {
                    return Ok(Stop::Refuses);
                }
                Err(_) => break,
            }
        }
        Ok(Stop::Other)
    }
}
