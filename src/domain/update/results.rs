//! Makes `expect` follow what the command printed and left behind.

use super::captures::renumber_secrets;
use super::criteria::with_loose_members;
use super::reviser::{ReviseError, Reviser};
use crate::domain::pattern::data_difference;
use crate::domain::recording::{LeftFile, LeftKind};
use crate::domain::scenario::{
    AT_HOME, Data, DataFormat, FileCheck, FileCriterion, FileEffect, FileSource, Scenario,
};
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
            if self.patcher.fits(pattern, &stream.bytes) {
                continue;
            }
            let mut fresh = fresh.clone().ok_or(ReviseError::OutputTooLarge(name))?;
            renumber_secrets(&mut fresh, &self.old.meta, self.run.known);
            *pattern = self.patcher.lines(pattern, &fresh, &stream.bytes);
            self.binding.complete(pattern);
        }
        // A scenario that was written by hand may leave a value unchecked on purpose.
        let is_recorded = self.old.meta.recorded.is_some();
        expect
            .written
            .retain(|key, _| streams.written.contains_key(key));
        for (key, fresh) in &fresh.written {
            let fits = expect
                .written
                .get(key)
                .map(|old| self.patcher.fits(old, &streams.written[key]));
            if fits == Some(false) || (fits.is_none() && is_recorded) {
                let mut pattern = fresh.clone();
                renumber_secrets(&mut pattern, &self.old.meta, self.run.known);
                self.binding.complete(&mut pattern);
                expect.written.insert(key.clone(), pattern);
            }
        }
        if let Some(value) = &mut expect.stdout_json {
            let old = Data {
                format: DataFormat::Json,
                value: value.clone(),
            };
            let mut fresh = fresh
                .stdout
                .clone()
                .ok_or(ReviseError::OutputTooLarge("stdout"))?;
            renumber_secrets(&mut fresh, &self.old.meta, self.run.known);
            if let Some(patched) = self.patcher.data(&old, &fresh) {
                *value = patched.value;
            }
        }
        Ok(())
    }

    pub fn follow_files(&mut self, scenario: &mut Scenario) {
        if let Some(expect) = &mut scenario.expect {
            let is_left = |file: &FileCriterion| self.run.files.contains_key(&file.path);
            expect
                .files
                .retain(|file| !(file.is_clean_up() && is_left(file)));
        }
        for file in scenario.expect.iter_mut().flat_map(|it| &mut it.files) {
            if let Some(check) = self.patched_check(&file.path, &file.check) {
                file.check = check;
            }
        }
        if let (Some(expect), Some(left)) = (&mut scenario.expect, self.run.left) {
            let before = expect.files.clone();
            self.follow_list(&mut expect.files, left);
            if let Some(run) = &mut scenario.run {
                follow_start(&mut run.files, &before, &expect.files, left);
            }
        }
    }

    /// Makes the list name the files that the command now leaves.
    fn follow_list(&mut self, files: &mut Vec<FileCriterion>, left: &[LeftFile]) {
        let recorded = self
            .run
            .recording
            .scenario
            .expect
            .iter()
            .flat_map(|it| &it.files);
        let recorded = Vec::from_iter(recorded);
        let mut unlisted =
            Vec::from_iter(left.iter().zip(&recorded[recorded.len() - left.len()..]));
        files.retain_mut(|file| {
            let mut is_left = false;
            unlisted.retain(|(entry, fresh)| {
                let path = entry.path.path();
                let is_same = self.patcher.fits(&file.path, &entry.path);
                let is_inside = path.starts_with(file.path.path()) && !wants_empty(&file.check);
                let is_listed = is_same || is_inside;
                let has_other_kind =
                    (entry.kind == LeftKind::Removed) != (file.check == FileCheck::Absent);
                if is_same && (has_other_kind || matches!(file.check, FileCheck::Members(_))) {
                    file.check = with_loose_members(&file.check, fresh.check.clone());
                }
                if is_same && matches!(entry.kind, LeftKind::File(_) | LeftKind::Removed) {
                    file.access = file.access.shared_with(entry.access);
                }
                if is_same && self.is_other_entry(&file.check, &entry.kind) {
                    file.check = self.completed(fresh).check;
                }
                is_left |= is_listed;
                !is_listed
            });
            // These hold without the command's doing.
            is_left || matches!(file.check, FileCheck::Absent | FileCheck::Unchanged)
        });
        for (_, &fresh) in unlisted {
            files.push(self.completed(fresh));
        }
    }

    fn is_other_entry(&mut self, check: &FileCheck, left: &LeftKind) -> bool {
        match (check, left) {
            (FileCheck::Link(pattern), LeftKind::Link(target)) => {
                !self.patcher.fits(pattern, target)
            }
            (FileCheck::Link(_), LeftKind::File(_)) => true,
            _ => wants_empty(check) && *left != LeftKind::EmptyFolder,
        }
    }

    /// An entry of the fresh recording, with the scenario's own captures and secrets.
    fn completed(&mut self, fresh: &FileCriterion) -> FileCriterion {
        let mut file = fresh.clone();
        self.binding.complete(&mut file.path);
        if let FileCheck::Content(pattern) | FileCheck::Link(pattern) = &mut file.check {
            renumber_secrets(pattern, &self.old.meta, self.run.known);
            self.binding.complete(pattern);
        }
        file
    }

    /// Gives `None` if the check still fits, or cannot be made to.
    fn patched_check(&mut self, path: &Bytes, check: &FileCheck) -> Option<FileCheck> {
        let content = self.run.files.get(path)?;
        match check {
            FileCheck::Sha256(_) => Some(FileCheck::Sha256(digest_of(content))),
            FileCheck::Content(old) if !self.patcher.fits(old, content) => {
                let fresh = self.fresh_pattern(path)?;
                let mut pattern = self.patcher.lines(old, &fresh, content);
                self.binding.complete(&mut pattern);
                Some(FileCheck::Content(pattern))
            }
            FileCheck::Data(old) => {
                let difference =
                    data_difference(&mut self.patcher.scope, self.run.yaml, old, content);
                self.patcher.scope.bound.clear();
                difference.ok()??;
                let mut fresh = self.fresh_pattern(path)?;
                self.binding.complete(&mut fresh);
                self.patcher.data(old, &fresh).map(FileCheck::Data)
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

fn wants_empty(check: &FileCheck) -> bool {
    matches!(check, FileCheck::Names(names) if names.is_empty())
}

/// A test starts without the files that its command makes, since a real run leaves them in the project.
fn follow_start(
    start: &mut Vec<FileEffect>,
    before: &[FileCriterion],
    after: &[FileCriterion],
    left: &[LeftFile],
) {
    let lists = |files: &[FileCriterion], path: &Bytes| files.iter().any(|file| file.path == *path);
    start.retain(|file| {
        let is_no_longer_made = lists(before, &file.path) && !lists(after, &file.path);
        !(file.source == FileSource::Remove && is_no_longer_made)
    });
    for LeftFile { path, .. } in left.iter().filter(|file| file.is_new) {
        let is_covered = start
            .iter()
            .any(|file| path.path().starts_with(file.path.path()));
        let is_at_home = path.starts_with(AT_HOME.as_bytes());
        if lists(after, path) && !lists(before, path) && !is_covered && !is_at_home {
            start.push(FileEffect {
                path: path.clone(),
                source: FileSource::Remove,
                mode: None,
            });
        }
    }
}
