//! Reads the input of a call that an update has no answer for, so that its step can check it.

use std::time::Duration;

use crate::domain::system::AdapterError;
use crate::ports::{Caller, Input, Want};

/// A writer may never close its pipe, or never stop, as `yes` does.
const PATIENCE: Duration = Duration::from_secs(5);
const MOST_BYTES: usize = 1 << 20;

/// Tells whether the input has ended. The tap records what is read.
pub fn take_input(caller: &dyn Caller) -> Result<bool, AdapterError> {
    let deadline = caller.now() + PATIENCE;
    let mut taken = 0;
    while taken <= MOST_BYTES {
        let time_left = deadline.saturating_sub(caller.now());
        match caller.read(Want::UpTo(MOST_BYTES), time_left)? {
            Input::End => return Ok(true),
            Input::Data(data) if !time_left.is_zero() => taken += data.len(),
            _ => break,
        }
    }
    Ok(false)
}
