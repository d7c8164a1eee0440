//! Copies what passes a tool's terminal to the tape.

use std::sync::Arc;

use super::tape::Tape;
use crate::adapters::os::{Traffic, TrafficLog};
use crate::domain::recording::{CallTerminal, Channel, typed_frame};

pub fn traffic_log(terminal: CallTerminal, tape: Arc<Tape>) -> TrafficLog {
    Box::new(move |traffic| match traffic {
        Traffic::Shown(text) => tape.append(terminal.output_channel(), text),
        Traffic::Typed(mode, keys) => tape.append(Channel::Typed, &typed_frame(mode, keys)),
        Traffic::Unread(keys) => tape.append(Channel::Unread, keys),
    })
}
