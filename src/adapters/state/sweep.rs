//! Removes the sessions of a state folder that are due.

use std::cell::LazyCell;
use std::time::Duration;

use anyhow::Result;

use super::executable::remove_unused_copies;
use super::folder::Folder;
use super::root::{StateFolder, delete};
use crate::adapters::os::Census;
use crate::ports::{Fate, Summary, Swept};

/// The caller holds the state folder's lock.
///
/// Listing the machine's processes is slow, so one list serves all the sessions. It is made after
/// their owners were seen to be dead, and used up before the slow work of deleting.
pub fn sweep(state: &StateFolder, fate_of: &dyn Fn(&Summary) -> Fate) -> Result<Swept> {
    let mut swept = Swept::default();
    let mut due = Vec::new();
    for folder in state.folders()? {
        let summary = summary_of(&folder);
        match fate_of(&summary) {
            Fate::Keep => swept.kept.push(summary),
            fate => due.push((folder, summary, fate)),
        }
    }

    let census = LazyCell::new(Census::take);
    let mut retired = Vec::new();
    for (folder, summary, fate) in due {
        let occupants = folder.occupants(&census, fate == Fate::End);
        if occupants.is_empty() {
            retired.push((state.retire(&folder), summary));
            continue;
        }
        if fate == Fate::End {
            folder.abandon();
            swept.occupants.extend(occupants);
        }
        swept.kept.push(summary);
    }

    if retired.is_empty() {
        return Ok(swept);
    }
    for ((doomed, forgotten), summary) in retired {
        match delete(&doomed).and(forgotten) {
            Ok(()) => swept.removed.push(summary),
            Err(error) => swept.warnings.push(format!("{error:#}")),
        }
    }
    remove_unused_copies(&state.path);
    Ok(swept)
}

fn summary_of(folder: &Folder) -> Summary {
    let idle = match folder.last_used() {
        Ok(used) => used.elapsed().ok(),
        Err(_) => Some(Duration::ZERO),
    };
    Summary {
        name: folder.name,
        owner: folder.owner(),
        idle,
    }
}
