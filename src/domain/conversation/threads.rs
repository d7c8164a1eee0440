//! `order: any`: divides events into threads, each a message of the caller and what follows from it.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;

use bstr::ByteSlice;
use serde_json::Value;

use super::envelope::{
    Name, TOKEN_PLACES, cancellation, envelopes, key_of, messages, method_of, param, reference,
};
use super::frames::header;
use super::writes::Writes;
use crate::domain::scenario::{Event, NumberedEvent};

pub type Thread = VecDeque<Task>;

/// The numbers are indexes into [`Writes`].
pub enum Task {
    Event(NumberedEvent),
    Write(usize),
    /// These came while the thread's request was open, so its caller may count on them.
    CatchUp(Range<usize>),
}

impl Task {
    pub fn event(&self) -> Option<&NumberedEvent> {
        match self {
            Self::Event(event) => Some(event),
            Self::Write(_) | Self::CatchUp(_) => None,
        }
    }
}

#[derive(Default)]
struct Sorter {
    threads: Vec<Vec<(usize, Task)>>,
    writes: Writes,
    /// The thread of each id and token of the caller.
    named: HashMap<(Name, String), usize>,
    /// For the id of each request from the tool, the place of its event.
    asked: HashMap<String, usize>,
    /// For the place of each event, its thread, once that is known.
    owners: Vec<Option<usize>>,
    /// Events that name no request, each with its place and the thread of the input before it.
    undecided: Vec<(usize, usize, Task)>,
    latest: usize,
    latest_is_request: bool,
}

/// The first event must await a message.
pub fn threads(events: Vec<NumberedEvent>) -> (Vec<Thread>, Writes) {
    let mut sorter = Sorter::default();
    for event in events.into_iter().flat_map(single_messages) {
        sorter.add(event);
    }
    sorter.decide(None);
    let in_order = |mut thread: Vec<(usize, Task)>| {
        thread.sort_by_key(|(place, _)| *place);
        thread.into_iter().map(|(_, task)| task).collect()
    };
    let threads = sorter.threads.into_iter().map(in_order).collect();
    (threads, sorter.writes)
}

impl Sorter {
    fn add(&mut self, numbered: NumberedEvent) {
        let place = self.owners.len();
        self.owners.push(None);
        let owner = match &numbered.event {
            Event::ExpectJson(expected) => Some(self.thread_of_input(expected)),
            Event::SendJson(message) => self.thread_of_output(message.as_str().as_bytes(), place),
            Event::Stdout(text) => self.thread_of_output(&message_in(text), place),
            _ => None,
        };
        let task = match numbered.event {
            Event::Files(_) => Task::Write(self.writes.add(place, numbered)),
            _ => Task::Event(numbered),
        };
        match owner {
            Some(thread) => self.assign(place, thread, task),
            None if self.latest_is_request => self.undecided.push((place, self.latest, task)),
            None => self.assign(place, self.latest, task),
        }
    }

    fn assign(&mut self, place: usize, thread: usize, task: Task) {
        // Where two events write one file, the later must still win.
        if matches!(task, Task::Write(_)) {
            self.catch_up(place, thread);
        }
        self.owners[place] = Some(thread);
        self.threads[thread].push((place, task));
    }

    fn catch_up(&mut self, place: usize, thread: usize) {
        let tasks = &mut self.threads[thread];
        let missed = self.writes.between(tasks[0].0..place);
        if !missed.is_empty() {
            tasks.push((place, Task::CatchUp(missed)));
        }
    }

    /// Output that names no request goes with the next reply, if that request had come by then.
    /// Otherwise it goes with the input before it.
    fn decide(&mut self, replied: Option<usize>) {
        for (place, latest, task) in std::mem::take(&mut self.undecided) {
            let had_come = |thread: &usize| self.threads[*thread][0].0 < place;
            let thread = replied.filter(had_come).unwrap_or(latest);
            self.assign(place, thread, task);
        }
    }

    fn thread_of_input(&mut self, expected: &Value) -> usize {
        let thread = self.continued_by(expected).unwrap_or(self.threads.len());
        if thread == self.threads.len() {
            self.threads.push(Vec::new());
        }
        self.latest = thread;
        self.latest_is_request = false;
        for message in messages(expected) {
            let (Some(id), Some(_)) = (message.get("id"), message.get("method")) else {
                continue;
            };
            self.latest_is_request = true;
            self.named.insert((Name::Id, id.to_string()), thread);
            for token in TOKEN_PLACES.iter().filter_map(|at| param(message, at)) {
                self.named.insert((Name::Token, token.to_string()), thread);
            }
        }
        thread
    }

    /// A cancellation continues the thread of its request, and an answer that of its question.
    fn continued_by(&mut self, message: &Value) -> Option<usize> {
        if let Some(method) = method_of(message) {
            let (name, place) = cancellation(method)?;
            let key = (name, param(message, place)?.to_string());
            return self.named.get(&key).copied();
        }
        let question = self.asked.remove(&message.get("id")?.to_string())?;
        if self.owners[question].is_none() {
            self.decide(None);
        }
        self.owners[question]
    }

    fn thread_of_output(&mut self, text: &[u8], place: usize) -> Option<usize> {
        let message = envelopes(text).into_iter().next()?;
        let Some(method) = message.method() else {
            let thread = *self.named.get(&(Name::Id, key_of(message.id?)))?;
            self.decide(Some(thread));
            self.catch_up(place, thread);
            return Some(thread);
        };
        if let Some(id) = message.id {
            self.asked.insert(key_of(id), place);
        }
        let (name, at) = reference(&method)?;
        self.named.get(&(name, key_of(message.param(at)?))).copied()
    }
}

/// Each message of an event may belong to another thread.
fn single_messages(numbered: NumberedEvent) -> Vec<NumberedEvent> {
    let is_message = |line| !envelopes(&message_in(line)).is_empty();
    match &numbered.event {
        Event::Stdout(text) if text.lines().count() > 1 && text.lines().all(is_message) => {
            let event_of = |line: &[u8]| NumberedEvent {
                line: numbered.line,
                event: Event::Stdout(line.into()),
            };
            text.lines_with_terminator().map(event_of).collect()
        }
        _ => vec![numbered],
    }
}

/// The JSON of a template, without its header and with a digit for each action.
fn message_in(template: &[u8]) -> Vec<u8> {
    let mut rest = match header(template) {
        Ok(Some(header)) => &template[header.body.start..],
        _ => template,
    };
    if !envelopes(rest).is_empty() {
        return rest.into();
    }
    let mut message = Vec::new();
    while let Some((text, action)) = rest.split_once_str("{{")
        && let Some((_, later)) = action.split_once_str("}}")
    {
        message.extend(text);
        message.push(b'0');
        rest = later;
    }
    message.extend(rest);
    message
}
