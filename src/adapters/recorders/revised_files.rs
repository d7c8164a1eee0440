//! The files that an update changes: their diff, and putting them in place.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::TextDiff;

use super::draft::check_destination;
use super::fixture_folder::{RecordedFixtures, folder_of};
use super::publication::{NewFiles, Placed, Publication};
use crate::adapters::files::fixtures::FixtureFolder;
use crate::adapters::files::lock::with_folder_lock;
use crate::adapters::os;
use crate::adapters::yaml::patch;
use crate::domain::recording::FixtureSink;
use crate::domain::scenario::{Fixtures, ParsedScenario};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::update::{FixtureChanges, Revision};
use crate::ports::{FileChanges, PendingEdit, ScenarioEditor};

/// A longer fixture is named in the diff, and not shown.
const LARGEST_SHOWN: u64 = 1 << 20;
/// After this long, a diff is finished in a way that may show more lines than have changed.
const LONGEST_DIFF: Duration = Duration::from_secs(1);
const NO_FILE: &str = "/dev/null";

/// It holds the path of the scenario.
pub struct DiskEditor<'a>(pub &'a Path);

#[derive(Clone)]
struct Source {
    name: String,
    old: String,
    new: Option<String>,
}

struct Pending<'a> {
    scenario: PathBuf,
    sources: Vec<Source>,
    /// The same with the new fixtures under their staged names, if there are any.
    sources_under_hashes: Vec<Source>,
    folder: FixtureFolder,
    changes: FixtureChanges,
    staged: &'a dyn FixtureSink,
}

impl ScenarioEditor for DiskEditor<'_> {
    fn replace(&self, changes: &FileChanges) -> Result<(), AdapterError> {
        let mut edition = NewFiles::default();
        for (file, content) in &changes.fixtures {
            check_destination(file)?;
            edition.files.push((file.clone(), content.clone()));
        }
        for (name, (old, new)) in &changes.sources {
            let source = Source {
                name: name.clone(),
                old: old.clone(),
                new: Some(new.clone()),
            };
            source.require_unchanged()?;
            edition.files.extend(source.new_file()?);
        }
        let staging = staging_beside(self.0)?;
        publish(self.0, staging.path(), &edition, || Ok(NewFiles::default()))?;
        Ok(())
    }

    fn patched(
        &self,
        old: &ParsedScenario,
        revision: &Revision,
    ) -> Result<FileChanges, AdapterError> {
        let mut changes = FileChanges::default();
        for (index, new) in patch(old, revision)?.texts {
            let file = &old.problems.sources.files()[index];
            changes
                .sources
                .insert(file.name.clone(), (file.text.to_string(), new));
        }
        Ok(changes)
    }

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
        let (sources, parsed) = sources_of(old, revision)?;
        let mut sources_under_hashes = Vec::new();
        if !changes.written.is_empty() {
            let mut revision = revision.clone();
            for path in revision.scenario.fixture_paths() {
                if let Some(staged) = changes.written.get(path) {
                    *path = format!("{}/{staged}", self.fixture_folder()).into();
                }
            }
            sources_under_hashes = sources_of(old, &revision)?.0;
        }
        let pending = Pending {
            scenario: self.0.into(),
            sources,
            sources_under_hashes,
            folder: FixtureFolder::beside(self.0),
            changes,
            staged,
        };
        Ok((Box::new(pending), parsed))
    }
}

fn sources_of(old: &ParsedScenario, revision: &Revision) -> Result<(Vec<Source>, ParsedScenario)> {
    let mut patched = patch(old, revision)?;
    let mut sources = Vec::new();
    for (index, file) in old.problems.sources.files().iter().enumerate() {
        sources.push(Source {
            name: file.name.clone(),
            old: file.text.to_string(),
            new: patched.texts.remove(&index),
        });
    }
    Ok((sources, patched.parsed))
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
        Ok(with_folder_lock(&folder.path, || self.write())?)
    }
}

impl Pending<'_> {
    fn write(&self) -> Result<()> {
        let staging = staging_beside(&self.scenario)?;
        let mut lasting = NewFiles::default();
        for (path, staged) in &self.changes.written {
            let mut copy = File::create(staging.path().join(staged.path()))?;
            io::copy(&mut self.staged.reopen(staged)?, &mut copy)?;
            let name = Bytes::from_os(path.path().file_name().unwrap_or_default());
            lasting
                .fixtures
                .insert(name.to_string(), staged.to_string());
        }
        self.sources
            .iter()
            .try_for_each(Source::require_unchanged)?;
        let mut sources = self.sources.clone();
        // A file whose only change is a fixture's content is written twice, and ends as it was.
        for (source, interim) in sources.iter_mut().zip(&self.sources_under_hashes) {
            if interim.new.is_some() {
                source.new.get_or_insert_with(|| source.old.clone());
            }
        }
        lasting.files = new_files(&sources)?;
        let under_hashes = || {
            let hashes = lasting.fixtures.values();
            Ok(NewFiles {
                files: new_files(&self.sources_under_hashes)?,
                fixtures: hashes.map(|hash| (hash.clone(), hash.clone())).collect(),
            })
        };
        publish(&self.scenario, staging.path(), &lasting, under_hashes)?;
        for path in &self.changes.unused {
            // What cannot be deleted does no harm.
            let _ = fs::remove_file(self.folder.resolve(path));
        }
        Ok(())
    }
}

/// On the scenario's own file system, only renames are left to fail.
fn staging_beside(scenario: &Path) -> Result<tempfile::TempDir> {
    let staging = tempfile::Builder::new()
        .prefix(".cli-replay-")
        .tempdir_in(folder_of(scenario));
    staging.with_context(|| format!("cannot write {}", scenario.display()))
}

fn publish(
    destination: &Path,
    staged: &Path,
    lasting: &NewFiles,
    under_hashes: impl FnOnce() -> Result<NewFiles>,
) -> Result<()> {
    let publication = Publication {
        staged,
        destination,
        is_called_off: &|| os::stop_requests() > 0,
    };
    let installed = publication.publish(lasting, under_hashes)?;
    ensure!(installed != Placed::Nothing, "the run was interrupted");
    Ok(())
}

/// The scenario itself comes last.
fn new_files(sources: &[Source]) -> Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut files = Vec::new();
    for source in sources.iter().rev() {
        files.extend(source.new_file()?);
    }
    Ok(files)
}

impl Source {
    fn require_unchanged(&self) -> Result<()> {
        let cannot = || format!("cannot write {}", self.name);
        let current = fs::read(&self.name).with_context(cannot)?;
        ensure!(
            UTF_8.decode(&current).0 == self.old,
            "{}: it has changed since the update began",
            cannot()
        );
        Ok(())
    }

    fn new_file(&self) -> Result<Option<(PathBuf, Vec<u8>)>> {
        let Some(new) = &self.new else {
            return Ok(None);
        };
        let file = dunce::canonicalize(&self.name)?;
        check_destination(&file)?;
        let content = encoded_like(&fs::read(&file)?, new);
        Ok(Some((file, content)))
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
    TextDiff::configure()
        .timeout(LONGEST_DIFF)
        .diff_lines(old, new)
        .unified_diff()
        .header(from, to)
        .to_string()
}
