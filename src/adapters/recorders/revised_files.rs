//! The files that an update changes: their diff, and putting them in place.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::TextDiff;
use tempfile::NamedTempFile;

use super::draft::check_destination;
use super::fixture_folder::{RecordedFixtures, folder_of, move_into_place};
use crate::adapters::fixtures::FixtureFolder;
use crate::adapters::state::with_folder_lock;
use crate::adapters::yaml::patch;
use crate::domain::recording::FixtureSink;
use crate::domain::scenario::{Fixtures, ParsedScenario};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::update::{FixtureChanges, Revision};
use crate::ports::{PendingEdit, ScenarioEditor};

/// A longer fixture is named in the diff, and not shown.
const LARGEST_SHOWN: u64 = 1 << 20;
const NO_FILE: &str = "/dev/null";

/// It holds the path of the scenario.
pub struct DiskEditor<'a>(pub &'a Path);

struct Source {
    name: String,
    old: String,
    new: Option<String>,
}

struct Pending<'a> {
    scenario: PathBuf,
    sources: Vec<Source>,
    folder: FixtureFolder,
    changes: FixtureChanges,
    staged: &'a dyn FixtureSink,
}

impl ScenarioEditor for DiskEditor<'_> {
    fn fixture_folder(&self) -> String {
        RecordedFixtures::folder_name(self.0)
    }

    fn prepare<'a>(
        &self,
        old: &ParsedScenario,
        revision: &Revision,
        changes: FixtureChanges,
        staged: &'a dyn FixtureSink,
    ) -> Result<(Box<dyn PendingEdit + 'a>, ParsedScenario), AdapterError> {
        let mut patched = patch(old, revision)?;
        let mut sources = Vec::new();
        for (index, file) in old.findings.sources.files().iter().enumerate() {
            sources.push(Source {
                name: file.name.clone(),
                old: file.text.to_string(),
                new: patched.texts.remove(&index),
            });
        }
        let pending = Pending {
            scenario: self.0.into(),
            sources,
            folder: FixtureFolder::beside(self.0),
            changes,
            staged,
        };
        Ok((Box::new(pending), patched.parsed))
    }
}

impl Fixtures for Pending<'_> {
    fn open(&self, path: &Bytes) -> Result<Box<dyn BufRead>, AdapterError> {
        match self.changes.written.get(path) {
            Some(name) => Ok(Box::new(BufReader::new(self.staged.reopen(name)?))),
            None => self.folder.open(path),
        }
    }

    fn locate(&self, path: &Bytes) -> Result<(), AdapterError> {
        if self.changes.written.contains_key(path) {
            return Ok(());
        }
        self.folder.locate(path)
    }
}

impl PendingEdit for Pending<'_> {
    fn fixtures(&self) -> &dyn Fixtures {
        self
    }

    fn diff(&self) -> Result<String, AdapterError> {
        let mut diff = String::new();
        for Source { name, old, new } in &self.sources {
            diff.extend(new.iter().map(|new| unified(name, old, name, new)));
        }
        for path in self.changes.written.keys().chain(&self.changes.unused) {
            let name = self.folder.resolve(path).display().to_string();
            let new = self
                .changes
                .written
                .contains_key(path)
                .then(|| self.open(path));
            let side = |file: Option<Box<dyn BufRead>>| match file {
                Some(file) => (&*name, shown(file)),
                None => (NO_FILE, Some(String::new())),
            };
            diff += &match (side(self.folder.open(path).ok()), side(new.transpose()?)) {
                ((from, Some(old)), (to, Some(new))) => unified(from, &old, to, &new),
                ((from, _), (to, _)) => format!("Binary files {from} and {to} differ\n"),
            };
        }
        Ok(diff)
    }

    fn commit(&self) -> Result<(), AdapterError> {
        let folder = RecordedFixtures::of(&self.scenario);
        Ok(with_folder_lock(&folder.path.clone(), || {
            self.write(folder)
        })?)
    }
}

impl Pending<'_> {
    /// All is written beside its place first, so that only renames are left to fail.
    fn write(&self, mut folder: RecordedFixtures) -> Result<()> {
        let staging = tempfile::Builder::new()
            .prefix(".cli-replay-")
            .tempdir_in(folder_of(&self.scenario))?;
        let mut fixtures = Vec::new();
        for (path, staged) in &self.changes.written {
            let name = path
                .path()
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string();
            io::copy(
                &mut self.staged.reopen(staged)?,
                &mut File::create(staging.path().join(&name))?,
            )?;
            fixtures.push(name);
        }
        let mut texts = Vec::new();
        for source in &self.sources {
            let cannot = || format!("cannot write {}", source.name);
            texts.extend(source.stage().with_context(cannot)?);
        }
        let mut install = || {
            for name in &fixtures {
                folder.add(&staging.path().join(name), name)?;
            }
            for (staged, file) in texts.iter().rev() {
                move_into_place(staged.path(), file)?;
                folder.commit();
            }
            Ok::<_, io::Error>(())
        };
        if let Err(error) = install() {
            folder.undo();
            return Err(error).with_context(|| format!("cannot write {}", self.scenario.display()));
        }
        for path in &self.changes.unused {
            // What cannot be deleted does no harm.
            let _ = fs::remove_file(self.folder.resolve(path));
        }
        Ok(())
    }
}

impl Source {
    /// Gives the new file, and the one that it is to replace. A link to that stays a link.
    fn stage(&self) -> Result<Option<(NamedTempFile, PathBuf)>> {
        let current = fs::read(&self.name)?;
        ensure!(
            UTF_8.decode(&current).0 == self.old,
            "it has changed since the update began"
        );
        let Some(new) = &self.new else {
            return Ok(None);
        };
        let file = dunce::canonicalize(&self.name)?;
        check_destination(&file)?;
        let staged = NamedTempFile::new_in(folder_of(&file))?;
        fs::write(&staged, encoded_like(&current, new))?;
        fs::set_permissions(&staged, fs::metadata(&file)?.permissions())?;
        Ok(Some((staged, file)))
    }
}

fn encoded_like(old: &[u8], text: &str) -> Vec<u8> {
    let (encoding, mark) = Encoding::for_bom(old).unwrap_or((UTF_8, 0));
    let mut bytes = old[..mark].to_vec();
    if encoding == UTF_16LE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    } else if encoding == UTF_16BE {
        bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
    } else {
        bytes.extend(text.bytes());
    }
    bytes
}

fn shown(file: impl Read) -> Option<String> {
    let text = io::read_to_string(file.take(LARGEST_SHOWN)).ok()?;
    let is_binary = text.contains(|letter: char| letter.is_control() && !letter.is_whitespace());
    (text.len() < LARGEST_SHOWN as usize && !is_binary).then_some(text)
}

fn unified(from: &str, old: &str, to: &str, new: &str) -> String {
    TextDiff::from_lines(old, new)
        .unified_diff()
        .header(from, to)
        .to_string()
}
