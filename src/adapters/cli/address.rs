//! Where a session is: its scenario, its id and its state folder.

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::adapters::environment::setting;
use crate::app::services::{SCENARIO_VARIABLE, SESSION_VARIABLE, STATE_DIR_VARIABLE};
use crate::domain::system::DEFAULT_STATE_FOLDER;
use crate::domain::text::Bytes;
use crate::ports::SessionKey;

/// The session of a hand-made link, when the environment names none.
const DEFAULT_SESSION: &str = "default";

pub struct Address {
    pub key: SessionKey,
    /// The scenario file, as the user named it.
    pub file: PathBuf,
    pub state_folder: PathBuf,
    is_default_folder: bool,
}

pub fn new_session_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

/// The state folder that a flag or the environment names, if either does.
pub fn chosen_state_folder(flag: Option<&Path>) -> Result<Option<PathBuf>> {
    match flag
        .map(OsString::from)
        .or_else(|| setting(STATE_DIR_VARIABLE))
    {
        Some(folder) => Ok(Some(path::absolute(folder)?)),
        None => Ok(None),
    }
}

impl Address {
    pub fn new(file: &Path, id: String, state_dir: Option<&Path>) -> Result<Self> {
        let absolute = path::absolute(file).context("the scenario's path is empty")?;
        let (Some(folder), Some(name)) = (absolute.parent(), absolute.file_name()) else {
            bail!("{} is not a scenario file", file.display());
        };
        // Only the folder is resolved, since a session outlives changes to the file itself.
        let folder = dunce::canonicalize(folder).unwrap_or(folder.into());
        let chosen = chosen_state_folder(state_dir)?;
        Ok(Self {
            key: SessionKey {
                scenario: Bytes::from_os(folder.join(name)),
                id,
            },
            file: file.into(),
            is_default_folder: chosen.is_none(),
            state_folder: chosen.unwrap_or(folder.join(DEFAULT_STATE_FOLDER)),
        })
    }

    /// The environment supplies whatever is not given.
    pub fn existing(
        file: Option<&Path>,
        id: Option<&str>,
        state_dir: Option<&Path>,
    ) -> Result<Self> {
        let Some(file) = file
            .map(OsString::from)
            .or_else(|| setting(SCENARIO_VARIABLE))
        else {
            bail!("name a scenario file, or set {SCENARIO_VARIABLE}");
        };
        let id = id
            .map(OsString::from)
            .or_else(|| setting(SESSION_VARIABLE))
            .unwrap_or(DEFAULT_SESSION.into());
        Self::new(
            Path::new(&file),
            id.to_string_lossy().into_owned(),
            state_dir,
        )
    }

    /// What a later `verify` or `clean` needs, beyond the scenario and the session.
    pub fn variables(&self) -> Vec<(&'static str, OsString)> {
        if self.is_default_folder {
            return Vec::new();
        }
        vec![(STATE_DIR_VARIABLE, self.state_folder.clone().into())]
    }
}
