//! Answers `date` from the scenario's clock, and moves that on for `sleep`.

use std::time::Duration;

use super::context::CallPorts;
use crate::domain::replay::{Call, Counter, Progress};
use crate::domain::scenario::{DATE, SLEEP, Stream, sleep_duration};
use crate::domain::system::{AdapterError, Exit, SUCCESS};

/// A script that retries for ever then waits for its timeout without using the processor.
const MOST_SKIPPED_SLEEPS: usize = 2000;

/// Gives `None` for a call that is not the clock's.
pub fn tell_time(ports: CallPorts, call: &Call) -> Result<Option<Exit>, AdapterError> {
    let meta = &ports.session.info().meta;
    if let Some(failure) = meta.failure
        && !failure.has_own_sleeps
        && call.command() == SLEEP.as_bytes()
    {
        return sleep_without_step(ports, call, failure.step).map(Some);
    }
    let clock = meta.clock.as_ref();
    let Some(clock) = clock.filter(|_| call.command() == DATE.as_bytes()) else {
        return Ok(None);
    };
    let mut answer = None;
    ports.session.update_clock(&mut |progress| {
        progress.advance(ports.caller.now(), Duration::ZERO);
        answer = clock.answer(&call.argv[1..], progress);
    })?;
    let Some(answer) = answer else {
        return ports.caller.run_for_real(call).map(Some);
    };
    ports.caller.write(Stream::Stdout, &answer.stdout)?;
    ports.caller.write(Stream::Stderr, &answer.stderr)?;
    Ok(Some(Exit::Code(answer.exit.into())))
}

/// `waited` is the part of the sleep that has really passed.
pub fn note_sleep(ports: CallPorts, call: &Call, waited: Duration) -> Result<(), AdapterError> {
    let meta = &ports.session.info().meta;
    if (meta.clock.is_none() && meta.failure.is_none()) || call.command() != SLEEP.as_bytes() {
        return Ok(());
    }
    let left = sleep_duration(&call.argv[1..])
        .unwrap_or_default()
        .saturating_sub(waited);
    let mut is_skipped = true;
    ports.session.update_clock(&mut |progress| {
        progress.sleeps += 1;
        is_skipped = meta.failure.is_none() || progress.sleeps <= MOST_SKIPPED_SLEEPS;
        progress.advance(
            ports.caller.now(),
            if is_skipped { left } else { Duration::ZERO },
        );
    })?;
    if !is_skipped {
        ports.caller.pause(left)?;
    }
    Ok(())
}

/// Until the failure, it may be giving a job its time.
fn sleep_without_step(ports: CallPorts, call: &Call, failing: u32) -> Result<Exit, AdapterError> {
    let has_failed = |progress: &dyn Progress| {
        Ok::<_, AdapterError>((progress.counter(Counter::count(failing))? > 0, None))
    };
    let (has_failed, _) = ports.session.state().decide(has_failed)?;
    if !has_failed || sleep_duration(&call.argv[1..]).is_none() {
        return ports.caller.run_for_real(call);
    }
    note_sleep(ports, call, Duration::ZERO)?;
    Ok(Exit::Code(SUCCESS))
}
