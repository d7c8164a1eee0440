//! Searches the fixtures of a scenario.

use std::collections::BTreeSet;
use std::io::{self, BufRead, ErrorKind, Read};

use bstr::ByteSlice;

use super::problem::problem;
use crate::domain::files::{FileKind, FileView};
use crate::domain::redaction::{
    Redactor, Secret, each_text, read_if_container, unsearchable_kind, up_to_repository,
};
use crate::domain::scenario::{Fixtures, Problem, Problems, Run, Scenario, TreeFile, TreeKind};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

pub fn fixture_files(
    scenario: &Scenario,
    fixtures: &dyn Fixtures,
    files: &dyn FileView,
) -> BTreeSet<Bytes> {
    let mut paths = BTreeSet::new();
    let mut run = scenario.run.clone();
    let of_run = run
        .iter_mut()
        .flat_map(Run::fixture_paths)
        .map(|it| it.clone());
    for path in scenario.fixtures_of_all_tests().into_iter().chain(of_run) {
        add_files(&path, fixtures, files, &mut paths);
    }
    paths
}

/// A fixture may be a folder. One that is missing is an error already.
fn add_files(
    path: &Bytes,
    fixtures: &dyn Fixtures,
    files: &dyn FileView,
    paths: &mut BTreeSet<Bytes>,
) {
    let resolved = fixtures.resolve(path);
    if files
        .state(&resolved)
        .is_some_and(|state| state.kind == FileKind::Folder)
    {
        for (file, state) in files.walk(&resolved, &|_| true).entries {
            if state.kind == FileKind::File
                && let Ok(inner) = file.strip_prefix(&resolved)
            {
                paths.insert(Bytes::from_os(path.path().join(inner)));
            }
        }
    } else if fixtures.open(path).is_ok() {
        paths.insert(path.clone());
    }
}

pub struct FixtureSearch<'a> {
    pub redactor: &'a Redactor,
    pub fixtures: &'a dyn Fixtures,
    pub problems: &'a mut Problems,
}

impl FixtureSearch<'_> {
    pub fn file(&mut self, path: &Bytes) -> Result<(), AdapterError> {
        let name = path.to_string();
        if let Some(kind) = unsearchable_kind(self.fixtures.open(path)?)? {
            let message = format!("not searched for secrets: it holds {kind}");
            self.problems
                .warnings
                .push(Problem::unquoted(&name, None, message));
        }
        if let Some(secrets) = self.in_container(&mut self.fixtures.open(path)?)? {
            let problems = secrets.iter().map(|it| problem(&name, None, it));
            self.problems.errors.extend(problems);
            return Ok(());
        }
        let mut content = self.fixtures.open(path)?;
        let (mut line, mut counted) = (1, 0);
        for secret in self.redactor.find_in_stream(self.fixtures.open(path)?)? {
            line += count_lines((&mut content).take((secret.span.start - counted) as u64))?;
            counted = secret.span.start;
            self.problems
                .errors
                .push(problem(&name, Some(line), &secret));
        }
        Ok(())
    }

    /// Gives `None` unless the content is a container that can be opened.
    fn in_container(&self, content: &mut impl Read) -> io::Result<Option<Vec<Secret>>> {
        let (container, is_container) = read_if_container(content)?;
        let mut secrets = Vec::new();
        if !is_container {
            return Ok(None);
        }
        let mut search = |text: &[u8]| secrets.extend(self.redactor.find_in_member(text));
        match each_text(&container, &mut search) {
            Ok(()) => Ok(Some(secrets)),
            Err(error) if error.kind() == ErrorKind::FileTooLarge => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// A tree escapes its text and encodes the rest, so its entries are searched as a replay writes them.
    pub fn tree(&mut self, path: &Bytes) -> Result<(), AdapterError> {
        let name = path.to_string();
        let mut tree = TreeFile::new(path, self.fixtures.open(path)?);
        // Each look at an entry uses it up, and so needs a reader of its own.
        let mut starts = TreeFile::new(path, self.fixtures.open(path)?);
        let mut containers = TreeFile::new(path, self.fixtures.open(path)?);
        while let Some(entry) = tree.next_entry()? {
            starts.next_entry()?;
            containers.next_entry()?;
            let inner = self.redactor.mask(&entry.path).to_string();
            if let Some(kind) = unsearchable_kind(&mut starts)? {
                let inner = up_to_repository(&inner);
                let message = format!("{inner} was not searched for secrets: it holds {kind}");
                let warning = Problem::unquoted(&name, None, message);
                self.problems.warnings.push(warning);
            }
            let mut secrets = match self.in_container(&mut containers)? {
                Some(secrets) => secrets,
                None => self.redactor.find_in_stream(&mut tree)?,
            };
            secrets.extend(self.redactor.find(&entry.path));
            if let TreeKind::Link(target) = &entry.kind {
                secrets.extend(self.redactor.find(target));
            }
            for secret in secrets {
                let message = format!("{inner} holds a secret: {}", secret.origin);
                let error = Problem::unquoted(&name, None, message);
                self.problems.errors.push(error);
            }
        }
        Ok(())
    }
}

fn count_lines(mut text: impl BufRead) -> io::Result<u32> {
    let mut count = 0;
    loop {
        let chunk = text.fill_buf()?;
        if chunk.is_empty() {
            return Ok(count);
        }
        count += chunk.find_iter("\n").count() as u32;
        let length = chunk.len();
        text.consume(length);
    }
}
