//! A scenario in the making, whose fixtures wait in the state folder under their hashes.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use sha2::{Digest, Sha256};

use super::fixture_folder::{HASH_DIGITS, RecordedFixtures, folder_of};
use super::publication::{NewFiles, Placed, Publication};
use crate::adapters::files::lock::{with_folder_lock, with_root_lock};
use crate::adapters::os;
use crate::adapters::state::Folder;
use crate::adapters::yaml::{self, parse_scenario};
use crate::domain::recording::{FixtureSink, name_fixtures};
use crate::domain::scenario::Scenario;
use crate::domain::system::AdapterError;
use crate::domain::text::{Bytes, hexadecimal};
use crate::ports::{Destination, Draft, Published};

/// Fails if the file could not be written.
pub fn check_destination(output: &Path) -> Result<()> {
    let cannot = format!("cannot write {}", output.display());
    if let Ok(existing) = fs::metadata(output) {
        let is_replaceable = existing.is_file() && !existing.permissions().readonly();
        ensure!(
            is_replaceable,
            "{cannot}: it is read-only, or not a regular file"
        );
    }
    let folder = folder_of(output);
    ensure!(
        folder.is_dir(),
        "{cannot}: there is no folder {}",
        folder.display()
    );
    tempfile::tempfile_in(folder).context(cannot)?;
    Ok(())
}

pub struct ScenarioDraft {
    pub output: PathBuf,
    pub scratch: Folder,
    /// What `os::stop_requests` gave when the recording began.
    pub stop_requests: usize,
}

impl ScenarioDraft {
    fn is_interrupted(&self) -> bool {
        os::stop_requests() != self.stop_requests
    }

    /// A folder of fixtures without its scenario may serve one that was renamed.
    fn free_name(&self, suffix: &str) -> PathBuf {
        let is_taken = |path: &Path| path.symlink_metadata().is_ok();
        let mut name = self.output.clone();
        let mut number = 0;
        while is_taken(&name) || (number > 0 && is_taken(&RecordedFixtures::of(&name).path)) {
            number += 1;
            name = self
                .output
                .with_extension(format!("{suffix}-{number}.yaml"));
        }
        name
    }

    fn publish_locked(&self, scenario: &Scenario, destination: Destination) -> Result<Published> {
        let (path, may_call_off) = match destination {
            Destination::Replace => (self.output.clone(), true),
            Destination::Beside(suffix) => (self.free_name(suffix), false),
        };
        let publication = Publication {
            staged: &self.scratch.path,
            destination: &path,
            is_called_off: &|| may_call_off && self.is_interrupted(),
        };
        let mut named = scenario.clone();
        let names = name_fixtures(&mut named);
        let under_hashes = || {
            let hashes = names.values().map(|hash| (hash.clone(), hash.clone()));
            edition(scenario.clone(), &path, hashes.collect())
        };
        let earlier = fs::read(&path).unwrap_or_default();
        let installed =
            publication.publish(&edition(named, &path, names.clone())?, under_hashes)?;
        if installed == Placed::Lasting {
            let kept = names.keys().map(String::as_str).collect();
            RecordedFixtures::of(&path).keep_only(&kept, &earlier);
        }
        if installed != Placed::Nothing {
            let was_interrupted = false;
            let entries = fs::read_dir(RecordedFixtures::of(&path).path)
                .into_iter()
                .flatten()
                .flatten();
            let measured = |entry: fs::DirEntry| Some((entry.path(), entry.metadata().ok()?.len()));
            return Ok(Published {
                fixtures: entries.filter_map(measured).collect(),
                path,
                was_interrupted,
            });
        }
        Ok(Published {
            was_interrupted: true,
            ..self.publish_locked(scenario, Destination::INTERRUPTED)?
        })
    }

    fn stage(
        &self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<String> {
        let staged = self.scratch.path.join("fixture");
        let hashing = Hashing {
            file: File::create(&staged)?,
            hash: Sha256::new(),
        };
        let mut writer = BufWriter::with_capacity(64 << 10, hashing);
        fill(&mut writer)?;
        let Hashing { hash, .. } = writer
            .into_inner()
            .map_err(io::IntoInnerError::into_error)?;
        let digits = hexadecimal(hash);
        let name = format!("{}.{extension}", &digits[..HASH_DIGITS]);
        fs::rename(staged, self.scratch.path.join(&name))?;
        Ok(name)
    }
}

fn edition(
    mut scenario: Scenario,
    file: &Path,
    fixtures: BTreeMap<String, String>,
) -> Result<NewFiles> {
    let folder_name = RecordedFixtures::folder_name(file);
    for path in scenario.fixture_paths() {
        *path = format!("{folder_name}/{path}").into();
    }
    let text = yaml::emit(&scenario);
    let reloaded = parse_scenario("", text.as_bytes());
    if let Some(problem) = reloaded.problems.errors.first() {
        bail!("the scenario does not read back: {}", problem.message);
    }
    ensure!(
        reloaded.scenario.without_origins() == scenario,
        "the scenario does not read back: it differs from what was recorded"
    );
    let files = vec![(file.into(), text.into())];
    Ok(NewFiles { files, fixtures })
}

struct Hashing {
    file: File,
    hash: Sha256,
}

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let length = self.file.write(bytes)?;
        self.hash.update(&bytes[..length]);
        Ok(length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl FixtureSink for ScenarioDraft {
    /// The name is the content's hash until `publish` gives it a lasting one.
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<Bytes, AdapterError> {
        let name = self
            .stage(extension, fill)
            .context("cannot store a fixture")?;
        Ok(name.into())
    }

    fn reopen(&self, path: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        Ok(Box::new(File::open(self.scratch.path.join(path.path()))?))
    }
}

impl Draft for ScenarioDraft {
    fn publish(
        &mut self,
        scenario: &Scenario,
        destination: Destination,
    ) -> Result<Published, AdapterError> {
        // The locks keep two recorders of one file from mixing their fixtures. That of the state
        // folder serves where the file system cannot lock a folder.
        let fixtures = RecordedFixtures::of(&self.output).path;
        let published = with_root_lock(self.scratch.root(), || {
            with_folder_lock(&fixtures, || self.publish_locked(scenario, destination))
        });
        Ok(published?)
    }
}
