//! Puts a recorded scenario and its fixtures in place without ever harming an earlier recording.
//!
//! A fixture is named by the hash of its content, so new ones can go in beside the old. Renaming the
//! scenario file is then the one step that switches over, and only after it are the old fixtures removed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use crate::adapters::state::{Folder, StateFolder};
use crate::adapters::yaml::{self, parse_scenario};
use crate::domain::recording::FixtureSink;
use crate::domain::scenario::{Content, Events, FileSource, ParsedScenario, Scenario};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::Draft;

const HASH_DIGITS: usize = 20;
/// Git must neither skip a fixture nor convert its line ends.
const GIT_FILES: [(&str, &str); 2] = [(".gitattributes", "* -text\n"), (".gitignore", "!*\n")];

pub struct ScenarioDraft {
    output: PathBuf,
    scratch: Folder,
}

impl ScenarioDraft {
    /// Fails before anything has run if the file could not be written.
    pub fn check_destination(output: &Path) -> Result<()> {
        let cannot = || format!("cannot write {}", output.display());
        let is_replaceable = |file: fs::Metadata| file.is_file() && !file.permissions().readonly();
        ensure!(
            fs::metadata(output).map_or(true, is_replaceable),
            "{}: it is read-only, or not a regular file",
            cannot()
        );
        ensure!(
            folder_of(output).is_dir(),
            "{}: there is no folder {}",
            cannot(),
            folder_of(output).display()
        );
        tempfile::tempfile_in(folder_of(output))
            .map(drop)
            .with_context(cannot)
    }

    pub fn new(output: PathBuf, scratch: Folder) -> Self {
        Self { output, scratch }
    }

    fn destination(&self, replace: bool) -> PathBuf {
        let names = (1..).map(|number| {
            self.output
                .with_extension(format!("interrupted-{number}.yaml"))
        });
        let mut names = [self.output.clone()].into_iter().chain(names);
        names
            .find(|path| replace || path.symlink_metadata().is_err())
            .unwrap_or_default()
    }

    fn install(
        &self,
        destination: &Path,
        text: &str,
        fixtures: &BTreeSet<String>,
        to_delete: &mut Vec<PathBuf>,
    ) -> Result<()> {
        let folder = folder_of(destination).join(fixture_folder(destination));
        if !fixtures.is_empty() {
            fs::create_dir_all(&folder)?;
            for (name, content) in GIT_FILES
                .into_iter()
                .filter(|(name, _)| !folder.join(name).exists())
            {
                to_delete.push(folder.join(name));
                fs::write(folder.join(name), content)?;
            }
        }
        for name in fixtures {
            to_delete.extend(Some(folder.join(name)).filter(|path| !path.exists()));
            move_into_place(&self.scratch.path.join(name), &folder.join(name))?;
        }
        let staged = self.scratch.path.join("scenario");
        fs::write(&staged, text)?;
        if let Ok(earlier) = fs::metadata(destination) {
            fs::set_permissions(&staged, earlier.permissions())?;
        }
        move_into_place(
            &staged,
            &dunce::canonicalize(destination).unwrap_or(destination.into()),
        )?;
        to_delete.clear();

        let names: Vec<_> = fs::read_dir(&folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        let is_ours = |name: &&String| {
            name.split_once('.').is_some_and(|(hash, _)| {
                hash.len() == HASH_DIGITS && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
            })
        };
        to_delete.extend(
            names
                .iter()
                .filter(is_ours)
                .filter(|name| !fixtures.contains(*name))
                .map(|name| folder.join(name)),
        );
        if fixtures.is_empty() && to_delete.len() + GIT_FILES.len() == names.len() {
            to_delete.extend(GIT_FILES.map(|(name, _)| folder.join(name)));
        }
        Ok(())
    }
}

fn folder_of(file: &Path) -> &Path {
    file.parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."))
}

fn fixture_folder(scenario: &Path) -> String {
    format!(
        "{}.fixtures",
        scenario.file_name().unwrap_or_default().display()
    )
}

fn move_into_place(from: &Path, to: &Path) -> io::Result<()> {
    File::options().write(true).open(from)?.sync_all()?;
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            let copy = tempfile::NamedTempFile::new_in(folder_of(to))?;
            fs::copy(from, &copy)?;
            copy.as_file().sync_all()?;
            Ok(copy.persist(to).map(drop)?)
        }
        moved => moved,
    }
}

fn fixture_paths(scenario: &mut Scenario) -> Vec<&mut Bytes> {
    let mut paths = Vec::new();
    for step in &mut scenario.steps {
        let response = &mut step.response;
        let contents = [
            &mut step.expectation.stdin,
            &mut response.stdout,
            &mut response.stderr,
        ]
        .into_iter()
        .flatten();
        paths.extend(contents.filter_map(|content| {
            if let Content::File(path) = content {
                Some(path)
            } else {
                None
            }
        }));
        paths.extend(response.files.iter_mut().filter_map(|file| {
            if let FileSource::From(path) = &mut file.source {
                Some(path)
            } else {
                None
            }
        }));
        paths.extend(response.script.iter_mut().filter_map(|script| {
            if let Events::File(path) = &mut script.events {
                Some(path)
            } else {
                None
            }
        }));
    }
    paths
}

struct Hashing(File, Sha256);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0
            .write(bytes)
            .inspect(|&length| self.1.update(&bytes[..length]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl FixtureSink for ScenarioDraft {
    /// The name stays bare until `publish` knows the folder.
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<Bytes, AdapterError> {
        let mut store = || {
            let staged = self.scratch.path.join("fixture");
            let mut file =
                BufWriter::with_capacity(64 << 10, Hashing(File::create(&staged)?, Sha256::new()));
            fill(&mut file)?;
            let hash = file
                .into_inner()
                .map_err(io::IntoInnerError::into_error)?
                .1
                .finalize();
            let name = format!(
                "{}.{extension}",
                hash[..HASH_DIGITS / 2]
                    .iter()
                    .map(|byte| format!("{byte:02x}"))
                    .collect::<String>()
            );
            fs::rename(staged, self.scratch.path.join(&name))?;
            anyhow::Ok(name.into())
        };
        Ok(store().context("cannot store a fixture")?)
    }
}

impl Draft for ScenarioDraft {
    fn publish(&mut self, scenario: &Scenario, replace: bool) -> Result<PathBuf> {
        // The lock keeps two recorders of one file from removing each other's fixtures.
        StateFolder(self.scratch.root().into()).locked(|| {
            let (destination, mut scenario, mut fixtures) =
                (self.destination(replace), scenario.clone(), BTreeSet::new());
            for path in fixture_paths(&mut scenario) {
                fixtures.insert(path.to_string());
                *path = format!("{}/{path}", fixture_folder(&destination)).into();
            }
            let text = yaml::emit(&scenario);
            let ParsedScenario {
                scenario: reloaded,
                findings,
            } = parse_scenario("", text.as_bytes());
            let problem = findings
                .errors
                .first()
                .map_or("it differs from what was recorded", |problem| {
                    &problem.message
                });
            ensure!(
                findings.errors.is_empty() && reloaded.without_origins() == scenario,
                "the scenario does not read back: {problem}"
            );

            // What is left in this list is unwanted: the new files after a failure, the old after a success.
            let mut to_delete = Vec::new();
            let installed = self.install(&destination, &text, &fixtures, &mut to_delete);
            to_delete
                .iter()
                .for_each(|path| drop(fs::remove_file(path)));
            let _ = fs::remove_dir(folder_of(&destination).join(fixture_folder(&destination)));
            installed
                .with_context(|| format!("cannot write {}", destination.display()))
                .map(|()| destination)
        })
    }
}
