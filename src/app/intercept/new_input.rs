//! Reads the input of a call that an update has no answer for, so that its step can check it.

use std::time::Duration;

use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Caller, Input, Want};

/// A writer may never close its pipe, or never stop, as `yes` does.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_BYTES: usize = 1 << 20;

/// Gives the input, if it has ended. The tap records what is read.
pub fn take_input(caller: &dyn Caller) -> Result<Option<Bytes>, AdapterError> {
    let deadline = caller.now() + PATIENCE;
    let mut taken = Vec::new();
    while taken.len() <= MOST_BYTES {
        let time_left = deadline.saturating_sub(caller.now());
        match caller.read(Want::UpTo(MOST_BYTES), time_left)? {
            Input::End => return Ok(Some(Bytes(taken))),
            Input::Data(data) if !time_left.is_zero() => taken.extend(data),
            _ => break,
        }
    }
    Ok(None)
}
