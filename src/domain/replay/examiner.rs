//! Says how a call differs from the criteria of one step, with its secrets masked.

use std::collections::BTreeSet;

use super::arguments::{Pairing, Unpaired};
use super::criteria::{CallJudge, Unmet, Watching};
use super::excerpts::Excerpts;
use super::file_criteria::FileJudgement;
use super::mismatch::{Difference, Reason};
use crate::domain::pattern::{
    ANY, DataDifference, MatchError, REST, Scope, data_difference, filled_along, filled_in,
    is_rest, without_line_end_differences,
};
use crate::domain::redaction::{PLACEHOLDER, Redactor, is_named_like_secret};
use crate::domain::scenario::{
    Content, Data, DataFormat, Expectation, FileCheck, FileCriterion, OTHER_VARIABLES,
};
use crate::domain::text::{Bytes, Paired, pair_up};

pub struct Examiner<'a> {
    pub judge: &'a CallJudge<'a>,
    pub redactor: &'a Redactor,
    pub scope: Scope<'a>,
}

const LONGEST_DATA: usize = 300;
const MOST_MOVED: usize = 40;

impl Examiner<'_> {
    /// Gives `None` when the call meets every criterion that can be checked.
    pub fn reason(&mut self, expectation: &Expectation) -> Result<Option<Reason>, MatchError> {
        let judge = self.judge;
        let watching = if expectation.is_forbidden() {
            Watching::Off
        } else {
            Watching::On
        };
        let Some(unmet) = judge.first_unmet(&mut self.scope, expectation, watching)? else {
            return Ok(None);
        };
        let reason = match unmet {
            Unmet::Unread(..) => return Ok(None),
            Unmet::Argv => self.arguments(expectation)?,
            Unmet::Cwd => {
                Reason::Cwd(self.difference(expectation.cwd.as_ref(), Some(&judge.call.cwd))?)
            }
            Unmet::Env(name) => {
                let received = self.shown_variable(&name);
                let difference = self.difference(expectation.env.get(&name), received.as_ref())?;
                Reason::Env { name, difference }
            }
            Unmet::Watched(name) if expectation.unset_env.contains(OTHER_VARIABLES) => {
                let difference = self.difference(None, self.shown_variable(&name).as_ref())?;
                Reason::Env { name, difference }
            }
            Unmet::Watched(name) => Reason::Watched {
                was_set: judge.baseline.had(&name),
                received: self.shown_variable(&name),
                name,
            },
            Unmet::File(index) => self.file(expectation, &expectation.files[index])?,
            Unmet::Stdin => self.stdin(expectation)?,
        };
        Ok(Some(reason))
    }

    fn shown_variable(&self, name: &str) -> Option<Bytes> {
        let value = self.judge.variables.environment.var(name)?;
        if is_named_like_secret(name, &value) {
            return Some(PLACEHOLDER.into());
        }
        Some(self.redactor.mask(&value))
    }

    fn arguments(&mut self, expectation: &Expectation) -> Result<Reason, MatchError> {
        let mut pairing = Pairing::new(&mut self.scope, expectation, &self.judge.call.argv);
        if let Some(Unpaired { flag, nearest }) = pairing.first_unpaired()? {
            return Ok(Reason::Flag {
                expected: self.redactor.mask_all(&flag.words()),
                received: nearest.map(|values| self.redactor.mask_all(&values)),
            });
        }
        let argv = pairing.remaining();
        let bound_by_flags = self.scope.bound.clone();
        let mut patterns = expectation.argv.clone();
        for &position in expectation.json_arguments.keys() {
            patterns[position] = ANY.into();
        }
        if self.scope.matches_argv(&patterns, &argv)?
            && let Some(reason) = self.json_argument(expectation, &argv)?
        {
            return Ok(reason);
        }
        if let Some(reason) = self.rearranged(&patterns, &argv) {
            return Ok(reason);
        }
        let mut begins_with = |patterns: &[Bytes]| {
            let open_ended = [patterns, &[REST.into()]].concat();
            self.scope.bound = bound_by_flags.clone();
            self.scope.matches_argv(&open_ended, &argv).unwrap_or(false)
        };
        let lengths: Vec<usize> = (1..=patterns.len()).collect();
        let position = lengths.partition_point(|&length| begins_with(&patterns[..length]));
        let fitting = &patterns[..position];
        // This match leaves the captures of the fitting elements in scope.
        begins_with(fitting);
        if fitting.iter().any(|pattern| is_rest(pattern)) {
            let position = position.min(patterns.len() - 1);
            return Ok(Reason::AfterRest { position });
        }
        let difference = self.difference(expectation.argv.get(position), argv.get(position))?;
        if expectation.flags.is_empty() {
            Ok(Reason::Argument {
                position,
                difference,
            })
        } else {
            Ok(Reason::BesideFlags(difference))
        }
    }

    /// Gives `None` if an argument has changed, which its position tells better.
    fn rearranged(&mut self, patterns: &[Bytes], argv: &[Bytes]) -> Option<Reason> {
        let bound = self.scope.bound.clone();
        let mut fits = |pattern: usize, index: usize| {
            let fits = self.scope.matches(&patterns[pattern], &argv[index]);
            self.scope.bound = bound.clone();
            fits.unwrap_or(false)
        };
        let is_wildcard = |pattern: usize| is_rest(&patterns[pattern]);
        let (mut removed, mut added) = (BTreeSet::from_iter(0..patterns.len()), Vec::new());
        for paired in pair_up(patterns.len(), argv.len(), is_wildcard, &mut fits) {
            match paired {
                Paired::Both(pattern, _) | Paired::Wildcard(pattern) => {
                    removed.remove(&pattern);
                }
                Paired::OnlyText(index) => added.push(index),
            }
        }
        let shown = |words: &[Bytes], indexes: Vec<usize>| {
            let masked = self.redactor.mask_arguments(words);
            indexes
                .into_iter()
                .map(|index| masked[index].clone())
                .collect()
        };
        match (removed.len(), added.len()) {
            _ if removed.contains(&0) => None,
            (0, 0) => None,
            (0, _) => Some(Reason::Added(shown(argv, added))),
            (_, 0) => Some(Reason::Removed(shown(patterns, Vec::from_iter(removed)))),
            (gone, come) if gone == come && come <= MOST_MOVED => {
                for pattern in removed {
                    let partner = added.iter().position(|&index| fits(pattern, index))?;
                    added.remove(partner);
                }
                Some(Reason::Reordered)
            }
            _ => None,
        }
    }

    fn json_argument(
        &mut self,
        expectation: &Expectation,
        argv: &[Bytes],
    ) -> Result<Option<Reason>, MatchError> {
        for (&position, value) in &expectation.json_arguments {
            let follows_rest = expectation.argv[..position]
                .iter()
                .any(|pattern| is_rest(pattern));
            let from_end = expectation.argv.len() - position;
            let index = if follows_rest {
                argv.len().saturating_sub(from_end)
            } else {
                position
            };
            let Some(argument) = argv.get(index) else {
                continue;
            };
            let data = Data {
                format: DataFormat::Json,
                value: value.clone(),
            };
            if let Some(reason) =
                self.data(format!("the argument at position {index}"), &data, argument)?
            {
                return Ok(Some(reason));
            }
        }
        Ok(None)
    }

    fn data(
        &mut self,
        subject: String,
        data: &Data,
        text: &[u8],
    ) -> Result<Option<Reason>, MatchError> {
        let redactor = self.redactor;
        let shown =
            |text: Option<String>| text.map(|text| redactor.excerpt(text.as_bytes(), LONGEST_DATA));
        let Some(difference) = data_difference(&mut self.scope, self.judge.yaml, data, text)?
        else {
            return Ok(None);
        };
        Ok(Some(match difference {
            DataDifference::Unreadable(reason) => {
                self.complaint(subject, &format!("does not fit: {reason}"))
            }
            DataDifference::Value(difference) => Reason::Data {
                subject,
                path: redactor.mask_text(&difference.path.to_string()),
                difference: Difference {
                    expected: shown(difference.expected),
                    is_pattern: false,
                    received: shown(difference.received),
                },
            },
        }))
    }

    fn complaint(&self, subject: String, complaint: &str) -> Reason {
        Reason::Complaint {
            subject,
            complaint: self.redactor.mask(complaint.as_bytes()),
        }
    }

    fn file(
        &mut self,
        expectation: &Expectation,
        criterion: &FileCriterion,
    ) -> Result<Reason, MatchError> {
        let path = self
            .redactor
            .mask(&filled_in(&self.scope, &criterion.path)?.text);
        let files = self.judge.files();
        let judged = files.judge(&mut self.scope, expectation, criterion)?;
        self.content(path, &criterion.check, judged)
    }

    fn content(
        &mut self,
        path: Bytes,
        check: &FileCheck,
        judged: FileJudgement,
    ) -> Result<Reason, MatchError> {
        let subject = format!("the file {path}");
        let content = match judged {
            FileJudgement::WrongContent(content) => content,
            FileJudgement::WrongMember(member, check) => {
                let files = self.judge.files();
                let judged = files.judge_content(&mut self.scope, &check, &member.content)?;
                let name = self.redactor.mask(&member.path);
                return self.content(format!("{name} in {path}").into(), &check, judged);
            }
            FileJudgement::Wrong(complaint) => return Ok(self.complaint(subject, &complaint)),
            FileJudgement::Fits | FileJudgement::Needs(_) => {
                return Ok(self.complaint(subject, "differs"));
            }
        };
        let wanted = match check {
            FileCheck::Content(pattern) => Content::Inline(pattern.clone()),
            FileCheck::From(fixture) => Content::File(fixture.clone()),
            FileCheck::Data(data) => return self.data_or_complaint(subject, data, content),
            _ => return Ok(self.complaint(subject, "differs")),
        };
        Ok(Reason::FileContent {
            path,
            excerpts: self.excerpts(&wanted, content)?,
        })
    }

    fn data_or_complaint(
        &mut self,
        subject: String,
        data: &Data,
        text: &[u8],
    ) -> Result<Reason, MatchError> {
        let reason = self.data(subject.clone(), data, text)?;
        Ok(reason.unwrap_or_else(|| self.complaint(subject, "differs")))
    }

    fn difference(
        &self,
        pattern: Option<&Bytes>,
        received: Option<&Bytes>,
    ) -> Result<Difference, MatchError> {
        let mut difference = Difference {
            expected: None,
            is_pattern: false,
            received: received.map(|text| self.redactor.mask(text)),
        };
        if let Some(pattern) = pattern {
            let filled = filled_in(&self.scope, pattern)?;
            difference.expected = Some(self.redactor.mask(&filled.text));
            difference.is_pattern = filled.varies;
        }
        Ok(difference)
    }

    fn stdin(&mut self, expectation: &Expectation) -> Result<Reason, MatchError> {
        let call = self.judge.call;
        if let (Some(check), Some(stdin)) = (&expectation.stdin_check, &call.stdin) {
            let files = self.judge.files();
            let judged = files.judge_content(&mut self.scope, check, stdin)?;
            return self.content("on stdin".into(), check, judged);
        }
        let received = call.stdin.as_deref().unwrap_or_default();
        match (&expectation.stdin, &expectation.stdin_data) {
            (Some(wanted), _) => Ok(Reason::Stdin(self.excerpts(wanted, received)?)),
            (None, Some(data)) => self.data_or_complaint("stdin".into(), data, received),
            (None, None) => Ok(self.complaint("stdin".into(), "differs")),
        }
    }

    fn excerpts(&mut self, wanted: &Content, received: &[u8]) -> Result<Excerpts, MatchError> {
        match wanted {
            Content::File(path) => {
                let expected = self.judge.fixtures.read(path)?;
                Ok(Excerpts::of(&expected, received, self.redactor))
            }
            Content::Inline(pattern) => {
                let pattern = without_line_end_differences(pattern);
                let received = without_line_end_differences(received);
                let expected = filled_along(&mut self.scope, &pattern, &received)?;
                Ok(Excerpts::of(&expected, &received, self.redactor))
            }
        }
    }
}
