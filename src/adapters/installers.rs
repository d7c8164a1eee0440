//! Three ways to make a command name start this program.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use super::os;
use crate::domain::system::AdapterError;
use crate::ports::Installer;

/// The first argument with which a `.cmd` wrapper starts us. The wrapper's own path follows.
pub const WRAPPER_FLAG: &str = "--intercepted-as";

pub struct SymlinkInstaller(pub PathBuf);
pub struct CopyInstaller(pub PathBuf);
pub struct CmdInstaller(pub PathBuf);

/// Makes the first intercept and hard-links the rest to it, which is far cheaper when there are thousands.
fn install_alike(
    folder: &Path,
    commands: &[String],
    suffix: &str,
    make: impl Fn(&Path) -> io::Result<()>,
) -> Result<(), AdapterError> {
    let (link, mut first) = (os::linker(folder), None::<String>);
    for command in commands {
        let name = format!("{command}{suffix}");
        match first.as_ref().map(|first| link(first, &name)) {
            // On a file system that ignores case, two names may be one.
            Some(Err(error)) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Some(Ok(())) => {}
            _ => {
                let path = folder.join(&name);
                make(&path)
                    .with_context(|| format!("cannot create the intercept {}", path.display()))?;
                first = Some(name);
            }
        }
    }
    Ok(())
}

impl Installer for SymlinkInstaller {
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        install_alike(folder, commands, EXE_SUFFIX, |path| {
            os::symlink(&self.0, path)
        })
    }
}

impl Installer for CopyInstaller {
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        install_alike(folder, commands, EXE_SUFFIX, |path| {
            fs::copy(&self.0, path).map(drop)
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
        install_alike(folder, commands, ".cmd", |path| fs::write(path, &wrapper))
    }
}

#[cfg(test)]
mod contract {
    use super::*;

    fn installs_each_command_and_reports_failure(
        make: fn(PathBuf) -> Box<dyn Installer>,
        suffix: &str,
        content: &str,
    ) {
        let root = tempfile::tempdir().unwrap();
        let (program, folder) = (root.path().join("program"), root.path().join("bin"));
        fs::write(&program, "the program").unwrap();
        let commands = ["ship".to_owned(), "it's 100% é".to_owned()];
        let error = make(program.clone())
            .install(&folder, &commands)
            .unwrap_err();
        assert!(error.to_string().contains("ship"), "{error}");

        fs::create_dir(&folder).unwrap();
        make(program).install(&folder, &commands).unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
        for command in commands {
            assert!(
                fs::read_to_string(folder.join(command + suffix))
                    .unwrap()
                    .contains(content)
            );
        }
    }

    #[test]
    #[cfg(unix)]
    fn symlink() {
        installs_each_command_and_reports_failure(
            |program| Box::new(SymlinkInstaller(program)),
            "",
            "the program",
        );
    }

    #[test]
    fn copy() {
        installs_each_command_and_reports_failure(
            |program| Box::new(CopyInstaller(program)),
            EXE_SUFFIX,
            "the program",
        );
    }

    #[test]
    fn cmd() {
        installs_each_command_and_reports_failure(
            |program| Box::new(CmdInstaller(program)),
            ".cmd",
            WRAPPER_FLAG,
        );
    }
}
