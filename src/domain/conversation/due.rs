//! Which events of a script are due, and which input may come now.

use std::collections::VecDeque;
use std::iter::Peekable;
use std::mem;

use super::envelope::method_of;
use super::threads::{Task, Thread, threads};
use super::writes::Writes;
use crate::domain::scenario::{Event, NumberedEvent, ScriptFileError};
use crate::domain::validation::{EventStream, ValidScript};

struct Pending {
    event: NumberedEvent,
    thread: Option<usize>,
}

/// A thread that goes on once it has had this many messages.
struct Blocked {
    awaits: usize,
    rest: Thread,
}

pub struct DueEvents<'a> {
    script: &'a ValidScript,
    events: Peekable<EventStream<'a>>,
    /// The events that input may satisfy now. Only JSON-RPC has more than one.
    pending: VecDeque<Pending>,
    blocked: Vec<Blocked>,
    /// What the last message has made due.
    due: Thread,
    /// These threads wait for the handshake.
    held: Vec<Thread>,
    writes: Writes,
}

impl<'a> DueEvents<'a> {
    pub fn new(script: &'a ValidScript, events: EventStream<'a>) -> Self {
        Self {
            script,
            events: events.peekable(),
            pending: VecDeque::new(),
            blocked: Vec::new(),
            due: Thread::new(),
            held: Vec::new(),
            writes: Writes::default(),
        }
    }

    /// Gives `None` when input is awaited, and at the end.
    pub fn next_due(&mut self) -> Result<Option<NumberedEvent>, ScriptFileError> {
        if let Some(event) = self.next_of_thread() {
            return Ok(Some(event));
        }
        if self.awaits_input() {
            return Ok(None);
        }
        match self.events.next().transpose()? {
            Some(first) if first.event.awaits_input() && !first.event.uses_terminal() => {
                self.await_input(first)?
            }
            other => return Ok(other),
        }
        Ok(None)
    }

    /// Goes on with the thread that is due, until it ends or awaits a message.
    fn next_of_thread(&mut self) -> Option<NumberedEvent> {
        loop {
            if self.due.front()?.event().is_some_and(awaits_json) {
                let thread = mem::take(&mut self.due);
                self.block(thread);
            }
            let event = match self.due.pop_front()? {
                Task::Event(event) => Some(event),
                Task::Write(index) => self.writes.take_own(index),
                Task::CatchUp(mut indexes) => {
                    let missing = self.writes.take_missing(&mut indexes);
                    if missing.is_some() {
                        self.due.push_front(Task::CatchUp(indexes));
                    }
                    missing
                }
            };
            if event.is_some() {
                return event;
            }
        }
    }

    pub fn awaits_input(&self) -> bool {
        !self.pending.is_empty()
    }

    /// JSON-RPC messages that follow one another may come in any order, so all become pending.
    fn await_input(&mut self, first: NumberedEvent) -> Result<(), ScriptFileError> {
        let is_message = self.script.protocol.is_some() && awaits_json(&first);
        if is_message && self.script.any_order {
            return self.await_threads(first);
        }
        let mut next = Some(first);
        while let Some(event) = next {
            let thread = None;
            self.pending.push_back(Pending { event, thread });
            next = if is_message {
                self.next_if(awaits_json)?
            } else {
                None
            };
        }
        Ok(())
    }

    /// The threads reach up to the next wait, or the next input that is no message.
    fn await_threads(&mut self, first: NumberedEvent) -> Result<(), ScriptFileError> {
        let is_handshake = match &first.event {
            Event::ExpectJson(message) => method_of(message) == Some("initialize"),
            _ => false,
        };
        let belongs = |next: &NumberedEvent| {
            awaits_json(next)
                || !(next.event.awaits_input() || matches!(next.event, Event::Wait(_)))
        };
        let mut events = vec![first];
        while let Some(next) = self.next_if(belongs)? {
            events.push(next);
        }
        let (mut threads, writes) = threads(events);
        self.writes = writes;
        if is_handshake {
            self.held = threads.split_off(1);
        }
        threads.into_iter().for_each(|thread| self.block(thread));
        Ok(())
    }

    fn next_if(
        &mut self,
        test: impl Fn(&NumberedEvent) -> bool,
    ) -> Result<Option<NumberedEvent>, ScriptFileError> {
        self.events
            .next_if(|next| next.as_ref().is_ok_and(&test))
            .transpose()
    }

    fn block(&mut self, mut rest: Thread) {
        let thread = Some(self.blocked.len());
        let mut awaits = 0;
        while rest.front().and_then(Task::event).is_some_and(awaits_json)
            && let Some(Task::Event(event)) = rest.pop_front()
        {
            self.pending.push_back(Pending { event, thread });
            awaits += 1;
        }
        self.blocked.push(Blocked { awaits, rest });
    }

    pub fn pending(&self) -> impl Iterator<Item = &NumberedEvent> {
        self.pending.iter().map(|pending| &pending.event)
    }

    pub fn first_pending(&self) -> &NumberedEvent {
        &self.pending[0].event
    }

    pub fn put_first(&mut self, index: usize) {
        self.pending.swap(0, index);
    }

    pub fn satisfy(&mut self, index: usize) {
        if let Some(thread) = self.pending.remove(index).and_then(|met| met.thread) {
            let blocked = &mut self.blocked[thread];
            blocked.awaits -= 1;
            if blocked.awaits == 0 {
                self.due = mem::take(&mut blocked.rest);
            }
        }
        for thread in mem::take(&mut self.held) {
            self.block(thread);
        }
    }

    /// The first of the remaining events that awaits input.
    pub fn next_awaited(&mut self) -> Result<Option<NumberedEvent>, ScriptFileError> {
        let known = self
            .due
            .iter()
            .filter_map(Task::event)
            .chain(self.pending());
        if let Some(awaited) = known.into_iter().find(|next| next.event.awaits_input()) {
            return Ok(Some(awaited.clone()));
        }
        for next in &mut self.events {
            let next = next?;
            if next.event.awaits_input() {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }
}

fn awaits_json(numbered: &NumberedEvent) -> bool {
    matches!(numbered.event, Event::ExpectJson(_))
}
