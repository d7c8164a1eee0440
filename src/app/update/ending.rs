//! Refuses a run that did not end as the test expects.

use super::options::{Update, UpdateError};
use crate::app::record::probe::Probed;
use crate::app::services::Services;
use crate::domain::scenario::Meta;
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::update::{Placing, RealCalls};

const SHOWN_STDERR: usize = 2000;

impl Update<'_> {
    pub(super) fn require_clean_end(
        &self,
        there: &Services,
        tried: &Probed,
        placing: &Placing,
    ) -> Result<(), UpdateError> {
        if let Some(failure) = &tried.failure {
            return Err(UpdateError::Call(failure.clone()));
        }
        if let Some(stop) = tried.ended.stopped {
            return Err(UpdateError::Stopped(stop));
        }
        let expect = self.parsed.scenario.expect.as_ref();
        let expected = self
            .options
            .expect_exit
            .unwrap_or(expect.map_or(0, |expect| expect.exit.here()));
        let actual = tried.ended.exit.code();
        if actual == expected {
            return Ok(());
        }
        let mut redactor = self
            .settings
            .rules(Meta::default(), there.environment)?
            .redactor;
        let stderr = tried.ended.streams.stderr.bytes.trim_ascii_end();
        redactor.learn(stderr).map_err(AdapterError::from)?;
        let stderr = redactor.mask(stderr);
        let tail = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(SHOWN_STDERR)..]);
        let mut details: String = tail
            .lines()
            .map(|line| format!("\n  {}", Bytes::from(line)))
            .collect();
        if self.options.real_calls == RealCalls::None && placing.has_new_calls() {
            details += "\n  a new call got an empty answer; --record new would get the real one";
        }
        Err(UpdateError::Exit {
            actual,
            expected,
            details,
        })
    }
}
