//! Makes `expect` follow what the command printed.

use super::captures::renumber_secrets;
use super::revise::{ReviseError, Reviser};
use crate::domain::scenario::Scenario;

impl Reviser<'_> {
    pub fn follow_output(&mut self, scenario: &mut Scenario) -> Result<(), ReviseError> {
        let (Some(expect), Some(streams), Some(fresh)) = (
            &mut scenario.expect,
            self.run.streams,
            &self.run.recording.scenario.expect,
        ) else {
            return Ok(());
        };
        for (name, pattern, fresh, stream) in [
            ("stdout", &mut expect.stdout, &fresh.stdout, &streams.stdout),
            ("stderr", &mut expect.stderr, &fresh.stderr, &streams.stderr),
        ] {
            let Some(pattern) = pattern else { continue };
            if self.mender.fits(pattern, &stream.bytes) {
                continue;
            }
            let mut fresh = fresh.clone().ok_or(ReviseError::OutputTooLarge(name))?;
            renumber_secrets(&mut fresh, &self.old.meta, self.run.known);
            *pattern = self.mender.lines(pattern, &fresh, &stream.bytes);
            self.binding.complete(pattern);
        }
        Ok(())
    }
}
