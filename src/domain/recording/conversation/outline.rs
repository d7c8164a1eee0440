//! The course of a call without its content, which decides between a plain response and a script.

use std::time::Duration;

use crate::domain::recording::observed::call::{Channel, RecordedCall, RecordingStore};
use crate::domain::system::AdapterError;

/// A shorter gap is the noise of scheduling.
pub const SHORTEST_PAUSE: Duration = Duration::from_millis(25);

#[derive(Default)]
pub struct CallOutline {
    /// It is `None` for a call that was killed outright.
    pub lasted: Option<Duration>,
    /// How many bytes of input the tool took.
    pub consumed: usize,
    /// The tool took all that it was offered, so the end of the input is part of the exchange.
    pub took_all: bool,
    pub input_ended_before_output: bool,
    /// Both streams went to one place, and not in the order in which a plain response prints them.
    order_matters: bool,
    signalled: bool,
    uses_terminal: bool,
    pauses: bool,
}

impl CallOutline {
    pub fn of(call: &RecordedCall, store: &dyn RecordingStore) -> Result<Self, AdapterError> {
        let mut outline = Self::default();
        let mut offered = 0usize;
        let mut has_output = false;
        let mut has_stderr = false;
        let mut previous_at = Duration::ZERO;
        for frame in store.frames(&call.start.id)? {
            let frame = frame?;
            match frame.channel {
                Channel::Stdin => offered += frame.data.len(),
                Channel::StdinEnd => outline.input_ended_before_output = !has_output,
                Channel::Signal => outline.signalled = true,
                Channel::Stdout => outline.order_matters |= call.start.merged && has_stderr,
                Channel::Stderr => has_stderr = true,
                Channel::Screen | Channel::TerminalEvent => outline.uses_terminal = true,
                Channel::Typed | Channel::Unread => {}
            }
            if is_output(frame.channel) {
                has_output = true;
                outline.pauses |= frame.at.saturating_sub(previous_at) >= SHORTEST_PAUSE;
            }
            previous_at = frame.at;
        }
        let mut unread = 0;
        if let Some(end) = &call.end {
            let lasted = end.at.saturating_sub(call.start.at);
            outline.lasted = Some(lasted);
            outline.pauses |= lasted.saturating_sub(previous_at) >= SHORTEST_PAUSE;
            unread = end.unread;
        }
        outline.consumed = offered.saturating_sub(unread);
        outline.took_all = unread == 0;
        Ok(outline)
    }

    /// Whether the call needs a script whatever its input was.
    pub fn needs_script(&self, timing: bool) -> bool {
        let was_stopped = self.signalled || self.lasted.is_none();
        self.order_matters || self.uses_terminal || was_stopped || (timing && self.pauses)
    }
}

pub fn is_output(channel: Channel) -> bool {
    matches!(channel, Channel::Stdout | Channel::Stderr | Channel::Screen)
}
