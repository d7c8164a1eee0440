//! Three ways to make a command name start this program.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::os;
use super::state::{Executable, PROGRAMS};
use crate::domain::system::AdapterError;
use crate::ports::Installer;

/// The first argument with which a `.cmd` wrapper starts us. The wrapper's own path follows.
pub const WRAPPER_FLAG: &str = "--intercepted-as";

/// Beyond this many commands, a symbolic link for each costs more than a whole session.
const MOST_SYMLINKS: usize = 200;

/// Each intercept is a link to a file of the session's own that bears the command's name, so it
/// still works when the program is gone, and when a caller resolves the link.
pub struct SymlinkInstaller(pub Executable);
pub struct CopyInstaller(pub PathBuf);
pub struct CmdInstaller(pub PathBuf);

/// Makes the first intercept and hard-links the rest to it, which is far cheaper when there are thousands.
fn install_alike(
    folder: &Path,
    commands: &[String],
    suffix: &str,
    make: impl Fn(&Path) -> io::Result<()>,
) -> Result<(), AdapterError> {
    let link = os::linker(folder);
    let mut first: Option<String> = None;
    for command in commands {
        let name = format!("{command}{suffix}");
        if let Some(first) = &first
            && made_or_there(link(first, &name)).is_ok()
        {
            continue;
        }
        let path = folder.join(&name);
        make(&path).with_context(|| cannot_create(&path))?;
        // A look-up on PATH passes over what cannot be run, and goes on to the real tool.
        os::check_runnable(&path).with_context(|| {
            format!(
                "the intercept {} cannot be run; is its file system mounted noexec?",
                path.display()
            )
        })?;
        first = Some(name);
    }
    Ok(())
}

/// On a file system that ignores case, two names may be one.
fn made_or_there(made: io::Result<()>) -> io::Result<()> {
    match made {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}

fn cannot_create(intercept: &Path) -> String {
    format!("cannot create the intercept {}", intercept.display())
}

impl Installer for SymlinkInstaller {
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        let place = |path: &Path| self.0.place_at(path);
        if commands.len() > MOST_SYMLINKS {
            return install_alike(folder, commands, EXE_SUFFIX, place);
        }
        let programs = folder.with_file_name(PROGRAMS);
        os::private_folder()
            .create(&programs)
            .with_context(|| cannot_create(&programs))?;
        install_alike(&programs, commands, EXE_SUFFIX, place)?;
        for command in commands {
            let name = format!("{command}{EXE_SUFFIX}");
            let link = folder.join(&name);
            let target = Path::new("..").join(PROGRAMS).join(name);
            made_or_there(os::symlink(&target, &link)).with_context(|| cannot_create(&link))?;
        }
        Ok(())
    }
}

impl Installer for CopyInstaller {
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        install_alike(folder, commands, EXE_SUFFIX, |path| {
            fs::copy(&self.0, path)?;
            Ok(())
        })
    }
}

impl Installer for CmdInstaller {
    /// The program is copied next to the folder and named relative to the wrapper, so that no path, with
    /// its percent signs and its code page, is ever written into batch code.
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        let copy = folder.with_file_name("cli-replay.exe");
        fs::copy(&self.0, &copy).with_context(|| format!("cannot create {}", copy.display()))?;
        let wrapper = format!("@\"%~dp0..\\cli-replay.exe\" {WRAPPER_FLAG} \"%~f0\" %*\r\n");
        install_alike(folder, commands, ".cmd", |path| {
            fs::write(path, &wrapper)?;
            os::set_mode(path, 0o755)
        })
    }
}

#[cfg(test)]
mod contract {
    use super::*;

    fn outlives_the_program_and_reports_failure(
        make: fn(PathBuf) -> Box<dyn Installer>,
        suffix: &str,
        content: &str,
    ) {
        let root = tempfile::tempdir().unwrap();
        let program = root.path().join("program");
        fs::write(&program, "the program").unwrap();
        os::set_mode(&program, 0o755).unwrap();
        let commands = ["ship".to_owned(), "it's 100% é".to_owned()];
        let missing = root.path().join("missing/bin");
        let error = make(program.clone())
            .install(&missing, &commands)
            .unwrap_err();
        assert!(error.to_string().contains("missing"), "{error}");

        let folder = root.path().join("session/bin");
        fs::create_dir_all(&folder).unwrap();
        make(program.clone()).install(&folder, &commands).unwrap();
        fs::write(&program, "another").unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        for command in commands {
            let intercept = fs::read_to_string(folder.join(command + suffix)).unwrap();
            assert!(intercept.contains(content));
        }
    }

    #[test]
    #[cfg(unix)]
    fn symlink() {
        let make = |path| {
            Box::new(SymlinkInstaller(Executable {
                path,
                stays_running: false,
            })) as _
        };
        outlives_the_program_and_reports_failure(make, "", "the program");
    }

    #[test]
    fn copy() {
        outlives_the_program_and_reports_failure(
            |path| Box::new(CopyInstaller(path)),
            EXE_SUFFIX,
            "the program",
        );
    }

    #[test]
    fn cmd() {
        outlives_the_program_and_reports_failure(
            |path| Box::new(CmdInstaller(path)),
            ".cmd",
            WRAPPER_FLAG,
        );
    }
}
