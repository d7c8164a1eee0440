//! Judges the files that a call would read.

use std::path::{Path, PathBuf};

use super::call::{Call, FileFacts, Need, Question};
use super::names::names_complaint;
use crate::domain::files::{Member, members_of};
use crate::domain::pattern::{MatchError, Scope, YamlReader, data_difference, filled_in};
use crate::domain::scenario::{Access, Expectation, FileCheck, FileCriterion, Fixtures};
use crate::domain::text::{Bytes, digest_of};

pub enum FileJudgement<'a> {
    Fits,
    Needs(Need),
    /// The file has this content, which is not the one expected.
    WrongContent(&'a Bytes),
    /// This file of the archive does not meet its check.
    WrongMember(Member, FileCheck),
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
        if !criterion.access.is_any() {
            let Some(finding) = self.call.files.get(&(path.clone(), Question::Mode)) else {
                return Ok(FileJudgement::Needs(Need::File(path, Question::Mode)));
            };
            if let Some(complaint) = access_complaint(criterion.access, finding) {
                return Ok(FileJudgement::Wrong(complaint));
            }
        }
        let at_start = expectation.files_at_start.get(&start_key(&path));
        let question = match criterion.check {
            FileCheck::Content(_)
            | FileCheck::From(_)
            | FileCheck::Data(_)
            | FileCheck::Members(_) => Question::Content,
            FileCheck::Sha256(_) => Question::Digest,
            FileCheck::Names(_) => Question::Names,
            FileCheck::Link(_) => Question::Target,
            FileCheck::Nonempty => Question::Presence,
            FileCheck::Absent | FileCheck::Exists => Question::Existence,
            FileCheck::Unchanged if at_start.is_some() => Question::TreeDigest,
            FileCheck::Unchanged => Question::Changes,
        };
        let Some(finding) = self.call.files.get(&(path.clone(), question)) else {
            return Ok(FileJudgement::Needs(Need::File(path, question)));
        };
        if let FileFacts::Content(content) = finding {
            return self.judge_content(scope, &criterion.check, content);
        }
        let complaint = match (&criterion.check, finding) {
            (FileCheck::Names(patterns), FileFacts::Names(names)) => {
                names_complaint(scope, patterns, names)?
            }
            (FileCheck::Link(pattern), FileFacts::Target(Some(target))) => {
                let wanted = filled_in(scope, pattern)?.text;
                let fits = scope.matches(pattern, target)?;
                (!fits).then(|| format!("leads to {target}, not {wanted}"))
            }
            (check, _) => complaint(check, finding, at_start),
        };
        Ok(match complaint {
            Some(complaint) => FileJudgement::Wrong(complaint),
            None => FileJudgement::Fits,
        })
    }

    pub fn judge_content<'c>(
        &self,
        scope: &mut Scope,
        check: &FileCheck,
        content: &'c Bytes,
    ) -> Result<FileJudgement<'c>, MatchError> {
        let by_complaint = |facts| match complaint(check, &facts, None) {
            Some(complaint) => FileJudgement::Wrong(complaint),
            None => FileJudgement::Fits,
        };
        let fits = match check {
            FileCheck::Content(pattern) => scope.matches_lines(pattern, content)?,
            FileCheck::From(fixture) => self.fixtures.read(fixture)? == *content,
            FileCheck::Data(data) => data_difference(scope, self.yaml, data, content)?.is_none(),
            FileCheck::Members(wanted) => return self.judge_members(scope, wanted, content),
            FileCheck::Sha256(_) => return Ok(by_complaint(FileFacts::Digest(digest_of(content)))),
            FileCheck::Nonempty => {
                let is_empty = content.is_empty();
                return Ok(by_complaint(FileFacts::Present { is_empty }));
            }
            FileCheck::Exists => true,
            FileCheck::Names(_) | FileCheck::Link(_) | FileCheck::Absent | FileCheck::Unchanged => {
                false
            }
        };
        if fits {
            Ok(FileJudgement::Fits)
        } else {
            Ok(FileJudgement::WrongContent(content))
        }
    }

    fn judge_members(
        &self,
        scope: &mut Scope,
        wanted: &[FileCriterion],
        archive: &[u8],
    ) -> Result<FileJudgement<'static>, MatchError> {
        let mut members = match members_of(archive) {
            Ok(members) => members,
            Err(error) => return Ok(FileJudgement::Wrong(format!("cannot be opened: {error}"))),
        };
        let patterns = Vec::from_iter(wanted.iter().map(|member| member.path.clone()));
        let names = Vec::from_iter(members.iter().map(|member| member.path.clone()));
        if let Some(complaint) = names_complaint(scope, &patterns, &names)? {
            return Ok(FileJudgement::Wrong(complaint));
        }
        for FileCriterion { path, check, .. } in wanted {
            let mut position = 0;
            while position < members.len() && !scope.matches(path, &members[position].path)? {
                position += 1;
            }
            if position == members.len() {
                return Ok(FileJudgement::Wrong(format!("lacks the entry {path}")));
            }
            let member = members.remove(position);
            let judged = self.judge_content(scope, check, &member.content)?;
            if !matches!(judged, FileJudgement::Fits) {
                return Ok(FileJudgement::WrongMember(member, check.clone()));
            }
        }
        Ok(FileJudgement::Fits)
    }
}

fn access_complaint(wanted: Access, finding: &FileFacts) -> Option<String> {
    let FileFacts::Mode(Some(mode)) = *finding else {
        return None;
    };
    let found = Vec::from_iter(Access::of_mode(mode).words());
    let lacking = wanted.words().find(|word| !found.contains(word))?;
    Some(format!("is not {lacking}, since its mode is {mode:04o}"))
}

fn complaint(check: &FileCheck, finding: &FileFacts, at_start: Option<&String>) -> Option<String> {
    const CHANGED: &str = "has changed since the session began";
    match (check, finding) {
        (FileCheck::Absent, FileFacts::Missing) => None,
        (FileCheck::Absent, _) => Some("exists, but must be absent".into()),
        (_, FileFacts::Missing) => Some("does not exist".into()),
        (_, FileFacts::Unreadable(reason)) => Some(format!("cannot be read: {reason}")),
        (_, FileFacts::Present { is_empty }) => is_empty.then(|| "is empty".into()),
        (FileCheck::Sha256(wanted), FileFacts::Digest(digest)) => {
            (wanted != digest).then(|| format!("has the sha256 {digest}, not {wanted}"))
        }
        (_, FileFacts::Digest(digest)) => (at_start != Some(digest)).then(|| CHANGED.into()),
        (_, FileFacts::Changes(changed)) => {
            let entry = Bytes::from_os(changed.as_ref()?);
            Some(format!("{CHANGED}, at {entry}"))
        }
        (_, FileFacts::Target(_)) => Some("is not a link".into()),
        (_, FileFacts::Content(_) | FileFacts::Names(_) | FileFacts::Mode(_)) => {
            Some("has other content".into())
        }
    }
}
