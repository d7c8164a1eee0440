//! The clock that stamps files. It moves in ticks, and lags behind the system's.

use std::io::{self, Write};
use std::thread;
use std::time::{Duration, Instant};

use crate::adapters::{environment, os};

const LONGEST_TICK: Duration = Duration::from_millis(20);

/// A time that is later than every change so far, and no later than any to come.
pub fn next_tick() -> Duration {
    match await_tick() {
        Ok(Some(time)) => time,
        Ok(None) | Err(_) => {
            let now = environment::now();
            thread::sleep(LONGEST_TICK);
            now
        }
    }
}

/// A time that is earlier than every change to come, found without waiting.
pub fn before_this_tick() -> Duration {
    environment::now().saturating_sub(LONGEST_TICK)
}

fn await_tick() -> io::Result<Option<Duration>> {
    let mut probe = tempfile::tempfile()?;
    let mut stamp = || {
        probe.write_all(b".")?;
        io::Result::Ok(os::changed_at(&probe.metadata()?))
    };
    let first = stamp()?;
    let began = Instant::now();
    while began.elapsed() < LONGEST_TICK {
        let time = stamp()?;
        if time > first {
            return Ok(time);
        }
        thread::sleep(Duration::from_micros(200));
    }
    Ok(None)
}
