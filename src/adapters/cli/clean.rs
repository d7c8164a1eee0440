//! `clean`: finds the state folders to sweep, and says what went.

use crate::app::clean;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use walkdir::WalkDir;

use super::args::Clean;
use super::wiring::Address;
use crate::adapters::console::Terminal;
use crate::adapters::state::{DEFAULT_FOLDER, StateFolder};
use crate::app::clean::Target;
use crate::domain::system::{FAILURE, SUCCESS};
use crate::domain::text::plural;
use crate::ports::{Console, Owner};

const SKIPPED: [&str; 4] = [".git", "node_modules", "vendor", ".terraform"];

pub fn clean(options: &Clean) -> Result<i32> {
    ensure!(
        options.ttl.is_none_or(|ttl| !ttl.0.is_zero()),
        "--ttl must be positive"
    );
    let own = Address::existing(None, &options.existing)
        .ok()
        .map(|own| own.key.name());
    let expired = |scenario| {
        options.ttl.map(|ttl| Target::Expired {
            ttl: ttl.0,
            scenario,
            spared: own,
        })
    };
    let (folders, target, scenario) =
        if let Some(target) = expired(None).filter(|_| options.recursive) {
            let mut folders = state_folders(options.path.as_deref().unwrap_or(Path::new(".")))?;
            folders.extend(options.existing.state.chosen()?);
            (folders, target, None)
        } else {
            let address = Address::existing(options.path.as_deref(), &options.existing)?;
            ensure!(
                !address.file.is_dir(),
                "{} is a folder; name a scenario file, or use --recursive with --ttl",
                address.file.display()
            );
            let name = address.key.name();
            (
                vec![address.state.0],
                expired(Some(name.scenario)).unwrap_or(Target::Session(name)),
                Some(name.scenario),
            )
        };

    let (mut removed, mut others, mut failed) = (0, 0, false);
    for folder in folders {
        match clean::clean(&StateFolder(folder), target, &Terminal) {
            Ok(swept) => {
                removed += swept.removed.len();
                others += swept
                    .kept
                    .iter()
                    .filter(|kept| {
                        Some(kept.name.scenario) == scenario && kept.owner == Owner::Nobody
                    })
                    .count();
                failed |= !swept.warnings.is_empty();
            }
            Err(error) => {
                Terminal.note(&format!("{error:#}"));
                failed = true;
            }
        }
    }
    Terminal.note(&format!(
        "cleaned {}",
        plural(
            removed,
            if options.ttl.is_some() {
                "expired session"
            } else {
                "session"
            }
        )
    ));
    if removed == 0 && others > 0 && options.ttl.is_none() {
        Terminal.note(&format!(
            "kept {} of this scenario, which may be in use; see --session and --ttl",
            plural(others, "other session")
        ));
    }
    Ok(if failed { FAILURE } else { SUCCESS })
}

fn state_folders(root: &Path) -> Result<Vec<PathBuf>> {
    ensure!(
        root.is_dir(),
        "--recursive needs a folder, and {} is none",
        root.display()
    );
    let (mut walk, mut folders) = (WalkDir::new(root).into_iter(), Vec::new());
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if !entry.file_type().is_dir() => {}
            Ok(entry) if entry.file_name() == DEFAULT_FOLDER => {
                folders.push(entry.into_path());
                walk.skip_current_dir();
            }
            Ok(entry)
                if entry.depth() > 0 && SKIPPED.iter().any(|name| entry.file_name() == *name) =>
            {
                walk.skip_current_dir()
            }
            Ok(_) => {}
            Err(error) => Terminal.note(&format!("warning: {error}")),
        }
    }
    Ok(folders)
}
