//! `clean`: finds the state folders to sweep, and says what went.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use walkdir::WalkDir;

use super::address::{Address, chosen_state_folder};
use super::options::SessionFlags;
use super::wiring::Program;
use crate::adapters::console::Terminal;
use crate::adapters::files::backups;
use crate::adapters::sandbox;
use crate::app::session::clean::{self, CleanTarget};
use crate::domain::system::{DEFAULT_STATE_FOLDER, FAILURE, SUCCESS};
use crate::domain::text::{GoDuration, plural};
use crate::ports::{Console, Sessions, SweepAction};

const SKIPPED: [&str; 4] = [".git", "node_modules", "vendor", ".terraform"];

pub fn clean(program: &Program, args: &CleanArgs) -> Result<i32> {
    let (folders, target) = what_to_clean(args)?;
    #[cfg(unix)]
    if let Some(mark) = &args.after {
        crate::adapters::os::outlive_holders(mark)?;
    }
    sandbox::sweep();
    backups::expire();
    let mut removed = 0;
    let mut others = 0;
    let mut has_failed = false;
    for folder in folders {
        match clean::clean(&program.state_folder(&folder), target, &Terminal) {
            Ok(swept) => {
                removed += swept.removed.len();
                others += swept
                    .kept
                    .iter()
                    .filter(|kept| target.has_sibling(kept))
                    .count();
                has_failed |= !swept.warnings.is_empty();
            }
            Err(error) => {
                Terminal.note(&error.to_string());
                has_failed = true;
            }
        }
    }
    let noun = if args.ttl.is_some() {
        "expired session"
    } else {
        "session"
    };
    Terminal.note(&format!("cleaned {}", plural(removed, noun)));
    if removed == 0 && others > 0 {
        Terminal.note(&format!(
            "kept {} of this scenario, which may be in use; see --session and --ttl",
            plural(others, "other session")
        ));
    }
    Ok(if has_failed { FAILURE } else { SUCCESS })
}

fn what_to_clean(args: &CleanArgs) -> Result<(Vec<PathBuf>, CleanTarget)> {
    let Some(GoDuration(ttl)) = args.ttl else {
        let address = scenario_address(args)?;
        return Ok((
            vec![address.state_folder],
            CleanTarget::Session(address.key.name()),
        ));
    };
    ensure!(!ttl.is_zero(), "--ttl must be positive");
    let spared = args.existing.address(None).ok().map(|own| own.key.name());
    if args.recursive {
        let mut folders = state_folders(args.path.as_deref().unwrap_or(Path::new(".")))?;
        folders.extend(chosen_state_folder(
            args.existing.state.state_dir.as_deref(),
        )?);
        return Ok((
            folders,
            CleanTarget::Expired {
                ttl,
                scenario: None,
                spared,
            },
        ));
    }
    let address = scenario_address(args)?;
    let scenario = Some(address.key.name().scenario);
    Ok((
        vec![address.state_folder],
        CleanTarget::Expired {
            ttl,
            scenario,
            spared,
        },
    ))
}

fn scenario_address(args: &CleanArgs) -> Result<Address> {
    let address = args.existing.address(args.path.as_deref())?;
    ensure!(
        !address.file.is_dir(),
        "{} is a folder; name a scenario file, or use --recursive with --ttl",
        address.file.display()
    );
    Ok(address)
}

fn state_folders(root: &Path) -> Result<Vec<PathBuf>> {
    ensure!(
        root.is_dir(),
        "--recursive needs a folder, and {} is none",
        root.display()
    );
    let mut folders = Vec::new();
    let mut walk = WalkDir::new(root).into_iter();
    while let Some(entry) = walk.next() {
        let entry = match entry {
            Ok(entry) if entry.file_type().is_dir() => entry,
            Ok(_) => continue,
            Err(error) => {
                Terminal.note(&format!("warning: {error}"));
                continue;
            }
        };
        let name = entry.file_name();
        if name == DEFAULT_STATE_FOLDER {
            folders.push(entry.into_path());
            walk.skip_current_dir();
        } else if entry.depth() > 0 && SKIPPED.iter().any(|skipped| name == *skipped) {
            walk.skip_current_dir();
        }
    }
    Ok(folders)
}

/// Removes the session of a worker that died, even if it was only half made.
pub fn remove_lost_session(program: &Program, address: &Address) {
    let name = address.key.name();
    let state = program.state_folder(&address.state_folder);
    // What cannot be removed now is reclaimed by `clean`.
    let _ = state.sweep(&|session| {
        if session.name == name {
            SweepAction::End
        } else {
            SweepAction::Keep
        }
    });
    // The script may have deleted the state folder, which leaves the guard.
    let _ = state.remove(&address.key);
}

#[derive(Args)]
pub struct CleanArgs {
    /// The scenario file [env: CLI_REPLAY_SCENARIO], or with --recursive a folder [default: .]
    pub path: Option<PathBuf>,
    /// Remove the sessions that have been idle for longer, instead of the current one
    #[arg(long, value_name = "DURATION", conflicts_with = "session")]
    pub ttl: Option<GoDuration>,
    /// Clean every .cli-replay folder under PATH; needs --ttl
    #[arg(long, requires = "ttl")]
    pub recursive: bool,
    /// Return at once, and remove the session when all have closed this file, which is also stdin
    #[cfg(unix)]
    #[arg(long, hide = true, value_name = "FILE", conflicts_with = "ttl")]
    pub after: Option<PathBuf>,
    #[command(flatten)]
    pub existing: SessionFlags,
}
