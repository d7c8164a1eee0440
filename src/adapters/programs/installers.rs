//! Three ways to make a command name start this program.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::search_path::SearchPath;
use super::wrappers::{WRAPPED_PROGRAM, WRAPPER_ENDINGS, wrapper_text};
use crate::adapters::os;
use crate::adapters::state::{Executable, MAY_LINK_PROGRAMS, PROGRAMS};
use crate::domain::system::AdapterError;
use crate::ports::Installer;

/// Beyond this many commands, a symbolic link for each costs more than a whole session.
const MOST_SYMLINKS: usize = 200;

/// Each intercept is a link to a file of the session's own that bears the command's name, so it
/// still works when the program is gone, and when a caller resolves the link.
pub struct SymlinkInstaller(pub Executable);
pub struct CopyInstaller(pub PathBuf);
pub struct CmdInstaller(pub PathBuf);

/// Adds the other endings of Windows programs to the `.exe` intercepts of an installer. A look-up of
/// `az.cmd` passes over `az.exe`, and would go on to the real tool.
pub struct WithEveryEnding(pub Box<dyn Installer + Send + Sync>);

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
        if MAY_LINK_PROGRAMS
            && let Some(first) = &first
            && made_or_there(link(first, &name)).is_ok()
        {
            continue;
        }
        let path = folder.join(&name);
        make(&path).with_context(|| cannot_create(&path))?;
        require_runnable(&path)?;
        first = Some(name);
    }
    Ok(())
}

/// A look-up on `PATH` passes over what cannot be run, and goes on to the real tool.
pub fn require_runnable(intercept: &Path) -> Result<()> {
    os::check_runnable(intercept).with_context(|| {
        format!(
            "the intercept {} cannot be run; is its file system mounted noexec?",
            intercept.display()
        )
    })
}

/// Another call may have made the file, and on a file system that ignores case, two names may be one.
pub fn made_or_there(made: io::Result<()>) -> io::Result<()> {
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
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        let copy = folder.with_file_name(WRAPPED_PROGRAM);
        fs::copy(&self.0, &copy).with_context(|| cannot_create(&copy))?;
        install_wrappers(folder, commands)
    }
}

fn install_wrappers(folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
    for ending in WRAPPER_ENDINGS {
        install_alike(folder, commands, ending, |path| {
            fs::write(path, wrapper_text())?;
            os::set_mode(path, 0o755)
        })?;
    }
    Ok(())
}

impl Installer for WithEveryEnding {
    fn install(&self, folder: &Path, commands: &[String]) -> Result<(), AdapterError> {
        self.0.install(folder, commands)?;
        let Some(first) = commands.first() else {
            return Ok(());
        };
        let duplicate = |path: &Path| {
            let program = dunce::canonicalize(folder.join(format!("{first}{EXE_SUFFIX}")))?;
            fs::hard_link(&program, path).or_else(|_| fs::copy(&program, path).map(drop))
        };
        let wrapped = folder.with_file_name(WRAPPED_PROGRAM);
        duplicate(&wrapped).with_context(|| cannot_create(&wrapped))?;
        install_wrappers(folder, commands)?;

        // A `.com` file outranks the `.exe`, so only the few tools that really are one get it.
        let mut real_com_files = SearchPath::current().commands_ending_in("com");
        real_com_files.retain(|name| commands.contains(name));
        install_alike(folder, &Vec::from_iter(real_com_files), ".com", duplicate)
    }
}

#[cfg(test)]
mod contract {
    use super::*;
    use crate::adapters::programs::wrappers::WRAPPER_FLAG;

    fn outlives_the_program_and_reports_failure(
        make: fn(PathBuf) -> Box<dyn Installer>,
        endings: &[(&str, &str)],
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
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2 * endings.len());
        for command in commands {
            for (ending, content) in endings {
                let intercept = folder.join(format!("{command}{ending}"));
                assert!(fs::read_to_string(intercept).unwrap().contains(content));
            }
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
        outlives_the_program_and_reports_failure(make, &[("", "the program")]);
    }

    #[test]
    fn copy() {
        outlives_the_program_and_reports_failure(
            |path| Box::new(CopyInstaller(path)),
            &[(EXE_SUFFIX, "the program")],
        );
    }

    #[test]
    fn cmd() {
        outlives_the_program_and_reports_failure(
            |path| Box::new(CmdInstaller(path)),
            &[(".cmd", WRAPPER_FLAG), (".bat", WRAPPER_FLAG)],
        );
    }

    #[test]
    fn every_ending() {
        outlives_the_program_and_reports_failure(
            |path| Box::new(WithEveryEnding(Box::new(CopyInstaller(path)))),
            &[
                (EXE_SUFFIX, "the program"),
                (".cmd", WRAPPER_FLAG),
                (".bat", WRAPPER_FLAG),
            ],
        );
    }
}
