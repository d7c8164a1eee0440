//! Writes a script's output so that a client sees progress before the reply that ends it.

use std::time::Duration;

use crate::domain::scenario::Stream;
use crate::domain::system::AdapterError;
use crate::ports::{Caller, Delivery};

/// A caller that is not reading yet holds up a reply for this long.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(1);
/// A client needs a moment between reading a notification and calling back.
const MOMENT: Duration = Duration::from_millis(10);

/// At each of the `breaks`, the caller first gets to read what came before. MCP clients drop
/// progress that comes in one read with its result.
pub fn deliver(
    caller: &dyn Caller,
    stream: Stream,
    text: &[u8],
    breaks: &[usize],
) -> Result<Delivery, AdapterError> {
    let mut written = 0;
    for &end in breaks {
        let delivery = caller.write(stream, &text[written..end])?;
        if delivery != Delivery::Done {
            return Ok(delivery);
        }
        if let Some(signal) = let_caller_read(caller)? {
            return Ok(Delivery::Signal(signal));
        }
        written = end;
    }
    caller.write(stream, &text[written..])
}

/// Gives the signal that cut the wait short.
fn let_caller_read(caller: &dyn Caller) -> Result<Option<i32>, AdapterError> {
    let mut waited = Duration::ZERO;
    while waited < LONGEST_WAIT && caller.has_unread_output() {
        if let Some(signal) = caller.pause(POLL)? {
            return Ok(Some(signal));
        }
        waited += POLL;
    }
    caller.pause(MOMENT)
}
