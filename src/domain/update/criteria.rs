//! Changes the criteria that a call does not meet, and no others.

use std::collections::BTreeMap;

use bstr::ByteSlice;

use super::call_match::{Arguments, Differences, RevisedWord};
use super::patcher::Patcher;
use crate::domain::scenario::{
    Content, Data, DataFormat, Expectation, FileCheck, FileCriterion, Flag, OTHER_VARIABLES,
};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

impl Patcher<'_> {
    pub fn criteria(
        &mut self,
        old: &Expectation,
        differences: &Differences,
        fresh: &Expectation,
    ) -> Result<Expectation, AdapterError> {
        let mut step = old.clone();
        if let Some(arguments) = &differences.arguments {
            self.arguments(&mut step, arguments, &fresh.argv);
        }
        if differences.cwd {
            step.cwd = fresh.cwd.clone();
        }
        let others = (!differences.env.is_empty()).then_some(OTHER_VARIABLES);
        for name in differences.env.iter().map(String::as_str).chain(others) {
            step.env.remove(name);
            step.unset_env.remove(name);
            step.env.extend(
                fresh
                    .env
                    .get(name)
                    .map(|pattern| (name.into(), pattern.clone())),
            );
            step.unset_env.extend(fresh.unset_env.get(name).cloned());
        }
        step.files = self.files(old, differences, fresh, &step.argv)?;
        if differences.stdin {
            self.stdin(&mut step, fresh.stdin.as_ref())?;
            let loosened = |fresh| {
                with_loose_members(
                    old.stdin_check.as_ref().unwrap_or(&FileCheck::Exists),
                    fresh,
                )
            };
            step.stdin_check = fresh.stdin_check.clone().map(loosened);
        }
        Ok(step)
    }

    fn arguments(&mut self, step: &mut Expectation, arguments: &Arguments, fresh: &[Bytes]) {
        let text = |word: &RevisedWord, own: &[Bytes]| match *word {
            RevisedWord::Kept(index) => own[index].clone(),
            RevisedWord::Given { index, skip } => {
                fresh[index].get(skip..).unwrap_or_default().into()
            }
        };
        let argv = Vec::from_iter(arguments.argv.iter().map(|word| text(word, &step.argv)));
        let mut data = BTreeMap::new();
        let mut next = 0;
        for (position, word) in arguments.argv.iter().enumerate() {
            if let RevisedWord::Kept(index) = *word {
                data.extend(
                    step.json_arguments
                        .get(&index)
                        .map(|value| (position, value.clone())),
                );
                next = index + 1;
            } else if !arguments.argv.contains(&RevisedWord::Kept(next))
                && let Some(value) = step.json_arguments.get(&next).cloned()
                && let Some(patched) = self.data(
                    &Data {
                        format: DataFormat::Json,
                        value,
                    },
                    &argv[position],
                )
            {
                data.insert(position, patched.value);
                next += 1;
            }
        }
        let flag = |(index, values): &(usize, Vec<RevisedWord>)| Flag {
            names: step.flags[*index].names.clone(),
            values: values
                .iter()
                .map(|word| text(word, &step.flags[*index].values))
                .collect(),
        };
        step.flags = arguments.flags.iter().map(flag).collect();
        step.argv = argv;
        step.json_arguments = data;
    }

    fn stdin(
        &mut self,
        step: &mut Expectation,
        fresh: Option<&Content>,
    ) -> Result<(), AdapterError> {
        let (old, data) = (step.stdin.take(), step.stdin_data.take());
        let Some(fresh) = fresh else { return Ok(()) };
        let pattern = self.contents.read_fresh(fresh)?;
        step.stdin_data = data.and_then(|data| self.data(&data, &pattern));
        if step.stdin_data.is_none() {
            step.stdin = Some(self.content(old.as_ref(), fresh)?);
        }
        Ok(())
    }

    /// The old criterion may fit after all, since a real tool's input is not read before it runs.
    fn content(&mut self, old: Option<&Content>, fresh: &Content) -> Result<Content, AdapterError> {
        let pattern = self.contents.read_fresh(fresh)?;
        let text = match fresh {
            Content::Inline(_) => self.filled(&pattern),
            Content::File(_) => pattern.clone(),
        };
        Ok(match (old, fresh) {
            (Some(Content::File(path)), _) if self.contents.old.read(path)? == text => {
                Content::File(path.clone())
            }
            (Some(Content::Inline(old)), Content::Inline(_)) => {
                Content::Inline(self.lines(old, &pattern, &text))
            }
            (Some(Content::Inline(old)), _) if self.lines(old, &pattern, &text) == *old => {
                Content::Inline(old.clone())
            }
            _ => fresh.clone(),
        })
    }

    /// A file that an argument no longer names is no longer checked. One that it now names is, unless
    /// the scenario was written by hand without such checks.
    fn files(
        &mut self,
        old: &Expectation,
        differences: &Differences,
        fresh: &Expectation,
        argv: &[Bytes],
    ) -> Result<Vec<FileCriterion>, AdapterError> {
        let is_named =
            |argv: &[Bytes], path: &Bytes| argv.iter().any(|word| word.contains_str(&**path));
        let mut unpaired = fresh.files.clone();
        let mut files = Vec::new();
        for (index, file) in old.files.iter().enumerate() {
            let path = self.filled(&file.path);
            let partner = unpaired
                .iter()
                .position(|other| self.filled(&other.path) == path);
            match partner.map(|position| unpaired.remove(position)) {
                None if is_named(&old.argv, &file.path) && !is_named(argv, &file.path) => {}
                _ if !differences.files.contains(&index) => files.push(file.clone()),
                Some(partner) => files.push(FileCriterion {
                    check: self.check(&file.check, partner.check)?,
                    ..file.clone()
                }),
                None => {}
            }
        }
        let checks_files = !old.files.is_empty() || self.scope.variables.meta.recorded.is_some();
        let has_changed = differences.arguments.is_some() || !differences.files.is_empty();
        if checks_files && has_changed {
            files.extend(unpaired);
        }
        Ok(files)
    }

    fn check(&mut self, old: &FileCheck, fresh: FileCheck) -> Result<FileCheck, AdapterError> {
        let as_content = |check: &FileCheck| match check {
            FileCheck::Content(pattern) => Some(Content::Inline(pattern.clone())),
            FileCheck::From(fixture) => Some(Content::File(fixture.clone())),
            _ => None,
        };
        let Some(content) = as_content(&fresh) else {
            return Ok(with_loose_members(old, fresh));
        };
        if let FileCheck::Data(data) = old
            && let Some(data) = self.data(data, &self.contents.read_fresh(&content)?)
        {
            return Ok(FileCheck::Data(data));
        }
        Ok(match self.content(as_content(old).as_ref(), &content)? {
            Content::Inline(pattern) => FileCheck::Content(pattern),
            Content::File(fixture) => FileCheck::From(fixture),
        })
    }
}

/// One run cannot show that a member's content varies, so a member keeps a check that ignores that.
pub fn with_loose_members(old: &FileCheck, mut fresh: FileCheck) -> FileCheck {
    if let (FileCheck::Members(old), FileCheck::Members(members)) = (old, &mut fresh) {
        for member in members {
            let is_loose = |it: &&FileCriterion| {
                it.path == member.path
                    && matches!(it.check, FileCheck::Exists | FileCheck::Nonempty)
            };
            if let Some(known) = old.iter().find(is_loose) {
                member.check = known.check.clone();
            }
        }
    }
    fresh
}
