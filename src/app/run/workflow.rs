//! Sets a workflow's step up as the command of a run.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::options::Purpose;
use crate::app::services::Services;
use crate::domain::files::{FileKind, resolve};
use crate::domain::isolation::JOB_FILES;
use crate::domain::scenario::{StepReference, holds_secret, project_root};
use crate::domain::system::{AdapterError, JobFile, Places, Written};
use crate::domain::text::{Bytes, stable_hash};
use crate::domain::workflow::{StepCommand, Workflow, read_written, secret_id};
use crate::ports::FileContent;

/// A step's file as it is now.
pub struct StepSource {
    pub file: PathBuf,
    pub repository: PathBuf,
    reference: StepReference,
    workflow: Workflow,
}

impl StepSource {
    pub fn open(services: &Services, reference: &StepReference) -> Result<Self, AdapterError> {
        let written = services.scenario_folder.join(reference.file.path());
        let file = resolve(services.files, &written).map_err(AdapterError::new)?;
        let workflow = services.scenario_files.workflow(&file);
        let named = |error| AdapterError::new(format!("{}: {error}", reference.file));
        Ok(Self {
            workflow: workflow.map_err(named)?,
            repository: repository_of(services, &file),
            reference: reference.clone(),
            file,
        })
    }

    pub fn command(&self, with: &BTreeMap<String, Bytes>) -> Result<StepCommand, AdapterError> {
        let as_text =
            |(key, value): (&String, &Bytes)| (key.clone(), String::from_utf8_lossy(value).into());
        let command = StepCommand::of(
            &self.workflow,
            &self.reference,
            &with.iter().map(as_text).collect(),
        );
        command.map_err(|error| AdapterError::new(format!("{}: {error}", self.reference.file)))
    }
}

fn repository_of(services: &Services, file: &Path) -> PathBuf {
    let github = file
        .ancestors()
        .find(|it| it.file_name() == Some(OsStr::new(".github")));
    if let Some(repository) = github.and_then(Path::parent) {
        return repository.into();
    }
    let places = Places {
        workdir: Vec::from_iter(file.parent().map(Bytes::from_os)),
        ..services.places.clone()
    };
    project_root(&places, services.files)
        .unwrap_or_default()
        .path()
        .into()
}

/// A recording has them as they were typed. Real tools get each secret from the variable of its name.
pub fn values_of_expressions(
    services: &Services,
    purpose: Purpose,
    with: &BTreeMap<String, Bytes>,
    filled: &dyn Fn(&Bytes) -> Bytes,
) -> Result<BTreeMap<String, Bytes>, AdapterError> {
    let mut values = with.clone();
    for (expression, value) in &mut values {
        match purpose {
            Purpose::Recording => {}
            Purpose::RealTools if holds_secret(value) => {
                let name = secret_id(expression).unwrap_or(expression.clone());
                let unset = format!("the real tools need {expression}; set the variable {name}");
                *value = services
                    .environment
                    .var(&name)
                    .ok_or(AdapterError::new(unset))?;
            }
            _ => *value = filled(value),
        }
    }
    Ok(values)
}

/// Makes the folder with the script, and with the files that the step writes for later ones.
pub fn make_private_folder(
    there: &Services,
    command: &StepCommand,
) -> Result<PathBuf, AdapterError> {
    let temporary = there.places.tmpdir.first().cloned().unwrap_or_default();
    let time = there.recordings.now().as_nanos().to_le_bytes();
    let name = format!(
        "step.{:016x}",
        stable_hash([there.key.id.as_bytes(), &time])
    );
    let (folder, workspace) = (temporary.path().join(name), there.workspace);
    workspace.make_folder(&folder)?;
    // The script may have secrets in it.
    workspace.set_mode(&folder, 0o700)?;
    for name in JOB_FILES {
        workspace.write_file(&folder.join(name), FileContent::Bytes(b""), None)?;
    }
    let script = FileContent::Bytes(command.script.as_bytes());
    workspace.write_file(&command.script_file(&folder), script, None)?;
    Ok(folder)
}

pub fn require_folder(there: &Services, folder: &Path) -> Result<(), AdapterError> {
    let real = resolve(there.files, folder).map_err(AdapterError::new)?;
    if there
        .files
        .state(&real)
        .is_some_and(|it| it.kind == FileKind::Folder)
    {
        return Ok(());
    }
    let folder = folder.display();
    Err(AdapterError::new(format!(
        "working-directory: there is no folder {folder}"
    )))
}

/// The error is one for which the runner would fail the step.
pub fn written_in(services: &Services, folder: &Path) -> Result<Written, String> {
    let mut written = Written::new();
    for file in JobFile::ALL {
        let path = folder.join(file.variable());
        // Opening a named pipe would wait for a writer.
        if services.workspace.is_special(&path) {
            return Err(format!("{} is no longer a file", file.variable()));
        }
        let text = services.files.read(&path).unwrap_or_default();
        let values =
            read_written(file, &text).map_err(|error| format!("{} {error}", file.variable()))?;
        written.extend(
            values
                .into_iter()
                .map(|(name, value)| ((file, name), value)),
        );
    }
    Ok(written)
}
