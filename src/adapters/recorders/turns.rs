//! Holds a conversation back each time it changes direction, until the files have been looked at.

use std::future::pending;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc as blocking};
use std::time::Duration;

use tokio::sync::mpsc;

use crate::adapters::environment::now;
use crate::domain::recording::{Channel, TurnEnd};

/// Dropping the sender lets the conversation go on.
type Request = (TurnEnd, blocking::Sender<()>);

pub struct TurnGate {
    state: Mutex<State>,
    requests: mpsc::UnboundedSender<Request>,
}

#[derive(Default)]
struct State {
    output: u64,
    /// It is there from the tool's first output until more input comes.
    answer: Option<Answer>,
    has_answered: bool,
    /// The input ended before any output, so there is no conversation.
    is_one_way: bool,
}

#[derive(Clone, Copy)]
struct Answer {
    place: u64,
    at: Duration,
}

pub struct Turns(mpsc::UnboundedReceiver<Request>);

impl TurnGate {
    pub fn new() -> (Self, Turns) {
        let (requests, receiver) = mpsc::unbounded_channel();
        (
            Self {
                state: Mutex::default(),
                requests,
            },
            Turns(receiver),
        )
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// This must be called before a frame is passed on, and not by the thread that serves the turns.
    pub fn pass(&self, channel: Channel, length: usize) {
        let is_output = match channel {
            Channel::Stdout | Channel::Stderr => true,
            Channel::Stdin | Channel::StdinEnd => false,
            _ => return,
        };
        let mut state = self.state();
        state.is_one_way |= channel == Channel::StdinEnd && !state.has_answered;
        if state.is_one_way {
            return;
        }
        let turn = if is_output {
            state.answer_with(length)
        } else {
            state.end_answer()
        };
        if let Some(turn) = turn {
            let (done, wait) = blocking::channel();
            if self.requests.send((turn, done)).is_ok() {
                let _ = wait.recv();
            }
        }
    }

    /// The turn that the end of the tool ends, if there was a conversation.
    pub fn last_turn(&self) -> Option<TurnEnd> {
        let state = self.state();
        let place = state.answer.map_or(state.output, |answer| answer.place);
        state.has_answered.then_some(TurnEnd {
            place,
            answered_at: None,
            at: now(),
        })
    }
}

impl State {
    fn answer_with(&mut self, length: usize) -> Option<TurnEnd> {
        let place = self.output;
        self.output += length as u64;
        self.has_answered = true;
        if self.answer.is_some() {
            return None;
        }
        self.answer = Some(Answer { place, at: now() });
        Some(TurnEnd {
            place,
            answered_at: None,
            at: now(),
        })
    }

    fn end_answer(&mut self) -> Option<TurnEnd> {
        let answer = self.answer.take()?;
        Some(TurnEnd {
            place: answer.place,
            answered_at: Some(answer.at),
            at: now(),
        })
    }
}

impl Turns {
    /// It never ends. Once it is dropped, the gate holds nothing back.
    pub async fn serve<T>(mut self, on_turn: &mut dyn FnMut(TurnEnd)) -> T {
        while let Some((turn, _done)) = self.0.recv().await {
            on_turn(turn);
        }
        pending().await
    }
}
