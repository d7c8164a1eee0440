//! Searches the fixtures of a scenario.

use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};

use bstr::ByteSlice;

use super::{Audit, problem};
use crate::domain::files::{FileKind, FileView};
use crate::domain::redaction::unsearchable_kind;
use crate::domain::scenario::{Fixtures, Problem};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// A fixture may be a folder. One that is missing is an error already.
pub fn add_files(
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

impl Audit<'_> {
    pub(super) fn search_fixture(&mut self, path: &Bytes) -> Result<(), AdapterError> {
        let name = path.to_string();
        if let Some(kind) = unsearchable_kind(self.fixtures.open(path)?)? {
            let message = format!("not searched for secrets: it holds {kind}");
            self.findings
                .warnings
                .push(Problem::unquoted(&name, None, message));
        }
        let mut content = self.fixtures.open(path)?;
        let (mut line, mut counted) = (1, 0);
        for secret in self.redactor.find_in_stream(self.fixtures.open(path)?)? {
            line += count_lines((&mut content).take((secret.span.start - counted) as u64))?;
            counted = secret.span.start;
            self.findings
                .errors
                .push(problem(&name, Some(line), &secret));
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
