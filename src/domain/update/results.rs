//! Makes `expect` follow what the command printed and left behind.

use super::captures::renumber_secrets;
use super::reviser::{ReviseError, Reviser};
use crate::domain::pattern::data_difference;
use crate::domain::scenario::{FileCheck, Scenario};
use crate::domain::text::{Bytes, digest_of};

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

    pub fn follow_files(&mut self, scenario: &mut Scenario) {
        for file in scenario.expect.iter_mut().flat_map(|it| &mut it.files) {
            if let Some(check) = self.mended_check(&file.path, &file.check) {
                file.check = check;
            }
        }
    }

    /// Gives `None` if the check still fits, or cannot be made to.
    fn mended_check(&mut self, path: &Bytes, check: &FileCheck) -> Option<FileCheck> {
        let content = self.run.files.get(path)?;
        match check {
            FileCheck::Sha256(_) => Some(FileCheck::Sha256(digest_of(content))),
            FileCheck::Content(old) if !self.mender.fits(old, content) => {
                let fresh = self.fresh_pattern(path)?;
                let mut pattern = self.mender.lines(old, &fresh, content);
                self.binding.complete(&mut pattern);
                Some(FileCheck::Content(pattern))
            }
            FileCheck::Data(old) => {
                let difference =
                    data_difference(&mut self.mender.scope, self.run.yaml, old, content);
                self.mender.scope.bound.clear();
                difference.ok()??;
                let mut fresh = self.fresh_pattern(path)?;
                self.binding.complete(&mut fresh);
                self.mender.data(old, &fresh).map(FileCheck::Data)
            }
            _ => None,
        }
    }

    /// The file's content, generalised and redacted.
    fn fresh_pattern(&self, path: &Bytes) -> Option<Bytes> {
        let files = &self.run.recording.scenario.expect.as_ref()?.files;
        let fresh = files.iter().find(|file| file.path == *path)?;
        let FileCheck::Content(mut pattern) = fresh.check.clone() else {
            return None;
        };
        renumber_secrets(&mut pattern, &self.old.meta, self.run.known);
        Some(pattern)
    }
}
