//! Holds a conversation back each time it changes direction, until the files have been looked at.

use std::future::pending;
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc as blocking};

use tokio::sync::mpsc;

use crate::adapters::os;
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
    /// What the tool had written anywhere, and what had passed of its output, as the answer began.
    written: Option<u64>,
    output: u64,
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
            is_callers: false,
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
        self.answer = Some(Answer {
            place,
            written: os::written_by_descendants(),
            output: self.output,
        });
        Some(TurnEnd {
            place,
            is_callers: false,
        })
    }

    /// A tool may write a file after it has answered, and then it has written more than its output.
    fn end_answer(&mut self) -> Option<TurnEnd> {
        let answer = self.answer.take()?;
        let written = os::written_by_descendants().zip(answer.written);
        let since = written.and_then(|(now, then)| now.checked_sub(then));
        let is_callers = since == Some(0) || since == Some(self.output - answer.output);
        Some(TurnEnd {
            place: answer.place,
            is_callers,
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
