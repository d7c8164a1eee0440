//! Copies what passes a tool's terminal to the call's log.

use std::sync::Arc;

use super::frame_log::FrameLog;
use crate::adapters::os::{Traffic, TrafficLog};
use crate::domain::recording::{CallTerminal, Channel, typed_frame};

pub fn traffic_log(terminal: CallTerminal, frame_log: Arc<FrameLog>) -> TrafficLog {
    Box::new(move |traffic| match traffic {
        Traffic::Shown(text) => frame_log.append(terminal.output_channel(), text),
        Traffic::Typed(mode, keys) => frame_log.append(Channel::Typed, &typed_frame(mode, keys)),
        Traffic::Unread(keys) => frame_log.append(Channel::Unread, keys),
    })
}
