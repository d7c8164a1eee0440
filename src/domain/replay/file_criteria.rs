//! Judges the files that a call would read.

use std::path::{Path, PathBuf};

use super::call::{Call, Finding, Need, Question};
use super::names::names_fault;
use crate::domain::pattern::{MatchError, Scope, YamlReader, data_difference, filled_in};
use crate::domain::scenario::{Expectation, FileCheck, FileCriterion, Fixtures};
use crate::domain::text::Bytes;

pub enum FileJudgement<'a> {
    Fits,
    Needs(Need),
    /// The file has this content, which is not the one expected.
    WrongContent(&'a Bytes),
    /// The text says what is wrong, as the rest of a sentence about the file.
    Wrong(String),
}

/// The key of a path among an expectation's `files_at_start`.
pub fn start_key(path: &Path) -> String {
    Bytes::from_os(PathBuf::from_iter(path.components())).to_string()
}

pub struct FileJudge<'a> {
    pub call: &'a Call,
    pub fixtures: &'a dyn Fixtures,
    pub yaml: &'a dyn YamlReader,
}

impl<'a> FileJudge<'a> {
    pub fn judge(
        &self,
        scope: &mut Scope,
        expectation: &Expectation,
        criterion: &FileCriterion,
    ) -> Result<FileJudgement<'a>, MatchError> {
        let named = filled_in(scope, &criterion.path)?;
        if named.varies || named.text.is_empty() {
            return Ok(FileJudgement::Wrong("has no known path".into()));
        }
        let path = self.call.cwd.path().join(named.text.path());
        let at_start = expectation.files_at_start.get(&start_key(&path));
        let question = match criterion.check {
            FileCheck::Content(_) | FileCheck::From(_) | FileCheck::Data(_) => Question::Content,
            FileCheck::Sha256(_) => Question::Digest,
            FileCheck::Names(_) => Question::Names,
            FileCheck::Nonempty => Question::Presence,
            FileCheck::Absent => Question::Existence,
            FileCheck::Unchanged if at_start.is_some() => Question::TreeDigest,
            FileCheck::Unchanged => Question::Changes,
        };
        let Some(finding) = self.call.files.get(&(path.clone(), question)) else {
            return Ok(FileJudgement::Needs(Need::File(path, question)));
        };
        if let Finding::Content(content) = finding {
            if self.content_fits(scope, &criterion.check, content)? {
                return Ok(FileJudgement::Fits);
            }
            return Ok(FileJudgement::WrongContent(content));
        }
        let fault = match (&criterion.check, finding) {
            (FileCheck::Names(patterns), Finding::Names(names)) => {
                names_fault(scope, patterns, names)?
            }
            (check, _) => fault(check, finding, at_start),
        };
        Ok(match fault {
            Some(fault) => FileJudgement::Wrong(fault),
            None => FileJudgement::Fits,
        })
    }

    fn content_fits(
        &self,
        scope: &mut Scope,
        check: &FileCheck,
        content: &Bytes,
    ) -> Result<bool, MatchError> {
        match check {
            FileCheck::Content(pattern) => scope.matches_lines(pattern, content),
            FileCheck::From(fixture) => Ok(self.fixtures.read(fixture)? == *content),
            FileCheck::Data(data) => {
                Ok(data_difference(scope, self.yaml, data, content)?.is_none())
            }
            _ => Ok(false),
        }
    }
}

fn fault(check: &FileCheck, finding: &Finding, at_start: Option<&String>) -> Option<String> {
    const CHANGED: &str = "has changed since the session began";
    match (check, finding) {
        (FileCheck::Absent, Finding::Missing) => None,
        (FileCheck::Absent, _) => Some("exists, but must be absent".into()),
        (_, Finding::Missing) => Some("does not exist".into()),
        (_, Finding::Unreadable(reason)) => Some(format!("cannot be read: {reason}")),
        (_, Finding::Present { is_empty }) => is_empty.then(|| "is empty".into()),
        (FileCheck::Sha256(wanted), Finding::Digest(digest)) => {
            (wanted != digest).then(|| format!("has the sha256 {digest}, not {wanted}"))
        }
        (_, Finding::Digest(digest)) => (at_start != Some(digest)).then(|| CHANGED.into()),
        (_, Finding::Changes(changed)) => {
            let entry = Bytes::from_os(changed.as_ref()?);
            Some(format!("{CHANGED}, at {entry}"))
        }
        (_, Finding::Content(_) | Finding::Names(_)) => Some("has other content".into()),
    }
}
