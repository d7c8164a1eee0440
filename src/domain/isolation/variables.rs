//! The variables that differ for a script in a sandbox.

use std::path::{Path, PathBuf};

use super::layout::Layout;
use crate::domain::files::FileView;
use crate::domain::system::{Environment, VariableChanges};
use crate::domain::text::Bytes;

/// These tie a process to its caller's repository, or to the job slots of a `make` above it.
pub const CALLERS_VARIABLES: [&str; 17] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
    "CARGO_MAKEFLAGS",
    "MAKEFLAGS",
    "MAKELEVEL",
    "MFLAGS",
];

/// Each names a file through which a step changes the rest of its CI job.
pub const JOB_FILES: [&str; 5] = [
    "GITHUB_ENV",
    "GITHUB_OUTPUT",
    "GITHUB_PATH",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
];

const TEMPORARY_FOLDERS: [&str; 5] = [
    "TMP",
    "TEMP",
    "XDG_RUNTIME_DIR",
    "RUNNER_TEMP",
    "AGENT_TEMPDIRECTORY",
];

const HOME_FOLDERS: [(&str, &str); 8] = [
    ("HOME", ""),
    ("USERPROFILE", ""),
    ("APPDATA", "AppData/Roaming"),
    ("LOCALAPPDATA", "AppData/Local"),
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// A toolchain's variable, its default below the home, and the part of that which holds its files.
const TOOLCHAINS: [(&str, &str, &str); 13] = [
    ("ASDF_DATA_DIR", ".asdf", ""),
    ("CARGO_HOME", ".cargo", ""),
    ("MISE_CONFIG_DIR", ".config/mise", ""),
    ("MISE_DATA_DIR", ".local/share/mise", ""),
    ("NODENV_ROOT", ".nodenv", ""),
    ("NVM_DIR", ".nvm", ""),
    ("PYENV_ROOT", ".pyenv", ""),
    ("PYTHONUSERBASE", ".local", "lib"),
    ("PYTHONUSERBASE", "AppData/Roaming/Python", ""),
    ("RBENV_ROOT", ".rbenv", ""),
    ("RUSTUP_HOME", ".rustup", ""),
    ("SDKMAN_DIR", ".sdkman", ""),
    ("VOLTA_HOME", ".volta", ""),
];

/// A toolchain that would look for its files in the private home unless it is told where they are.
pub struct Toolchain {
    variable: &'static str,
    root: PathBuf,
    pub files: PathBuf,
}

/// The toolchains that are installed.
pub fn toolchains(
    environment: &dyn Environment,
    real_home: &Path,
    view: &dyn FileView,
) -> Vec<Toolchain> {
    let mut installed = Vec::new();
    for (variable, default, part) in TOOLCHAINS {
        let root = match environment.var(variable).filter(|root| !root.is_empty()) {
            Some(root) => root.path().into(),
            None => real_home.join(default),
        };
        let files = root.join(part);
        if view.state(&files).is_some() {
            installed.push(Toolchain {
                variable,
                root,
                files,
            });
        }
    }
    installed
}

/// `PATH` is not among them, since the session builds that.
pub fn private_variables(
    layout: &Layout,
    relocate: &dyn Fn(&[u8]) -> Bytes,
    environment: &dyn Environment,
    toolchains: &[Toolchain],
    has_real_home: bool,
) -> VariableChanges {
    let mut changes = VariableChanges::new();
    let mut set = |name: &str, path: &Path| {
        // This drops a final slash, and gives Windows its own separator.
        let path = PathBuf::from_iter(path.components());
        changes.insert(name.into(), Some(Bytes::from_os(path)));
    };
    let is_set = |name: &str| environment.var(name).is_some();

    set("TMPDIR", &layout.temporary());
    for name in TEMPORARY_FOLDERS.into_iter().filter(|name| is_set(name)) {
        set(name, &layout.temporary());
    }
    for name in JOB_FILES.into_iter().filter(|name| is_set(name)) {
        set(name, &layout.job().join(name));
    }
    if has_real_home {
        set("XDG_CACHE_HOME", &layout.home().join(".cache"));
    } else {
        for (name, folder) in HOME_FOLDERS {
            if name == "HOME" || is_set(name) {
                set(name, &layout.home().join(folder));
            }
        }
    }
    for toolchain in toolchains {
        if !is_set(toolchain.variable) {
            set(toolchain.variable, &toolchain.root);
        }
        // mise trusts a project's settings by their path.
        if toolchain.variable == "MISE_DATA_DIR" {
            set("MISE_TRUSTED_CONFIG_PATHS", &layout.base.path());
        }
    }

    for (name, value) in environment.vars() {
        let upper = name.to_ascii_uppercase();
        if CALLERS_VARIABLES.contains(&&*upper) {
            changes.insert(name, None);
        } else if !["PATH", "HOME", "CLI_REPLAY_STATE_DIR"].contains(&&*upper) {
            let moved = relocate(&value);
            if moved != value {
                changes.entry(name).or_insert(Some(moved));
            }
        }
    }
    changes
}
