//! Gives the results database one verdict on a session, however its test ends.

use std::sync::{Mutex, PoisonError};
use std::thread;

use crate::adapters::cli::results_flag::AwaitedVerdict;
use crate::domain::replay::Verdict;

/// A test may verify many times, so only the verdict that it saw last is stored, when this is dropped.
pub struct LastVerdict {
    awaited: Option<AwaitedVerdict>,
    verified: Mutex<Option<Verdict>>,
}

impl LastVerdict {
    pub fn new(awaited: AwaitedVerdict) -> Self {
        Self {
            awaited: Some(awaited),
            verified: Mutex::default(),
        }
    }

    pub fn remember(&self, verdict: Verdict) {
        *self.verified.lock().unwrap_or_else(PoisonError::into_inner) = Some(verdict);
    }

    /// See [`AwaitedVerdict::finish`].
    pub fn finish(mut self, verdict: &mut Verdict) {
        if let Some(awaited) = self.awaited.take() {
            awaited.finish(verdict);
        }
    }
}

impl Drop for LastVerdict {
    fn drop(&mut self) {
        let Some(awaited) = &self.awaited else { return };
        let verified = self.verified.get_mut();
        let Some(verdict) = verified.unwrap_or_else(PoisonError::into_inner) else {
            return awaited.fail("the session was neither verified nor finished");
        };
        if thread::panicking() {
            verdict.error.get_or_insert("the test panicked".into());
        }
        awaited.finish(verdict);
    }
}
