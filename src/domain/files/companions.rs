//! The files that tools make beside one that they are given, as `gzip -k` and `ssh-keygen -f` do.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::candidates::FileSearch;
use super::paths::{named_paths, resolve};

/// Trying a few names costs the same in any folder, which listing it would not.
const EXTENSIONS: [&str; 9] = ["gz", "bz2", "xz", "zst", "lz4", "pub", "sig", "asc", "gpg"];

/// Those that do not exist yet. The working folder is left out, since it is watched as a whole.
pub fn missing_companions(search: &FileSearch) -> BTreeSet<PathBuf> {
    let cwd = resolve(search.view, search.cwd).ok();
    let is_other_folder = |folder: &Path| {
        !folder.as_os_str().is_empty()
            && search.state(folder).is_some()
            && resolve(search.view, &search.cwd.join(folder)).ok() != cwd
    };
    let mut paths = BTreeSet::new();
    for text in named_paths(search.argv) {
        let path: PathBuf = text.path().components().collect();
        if path.parent().is_some_and(is_other_folder) {
            paths.extend(companions_of(&path));
        }
    }
    paths.retain(|path| search.state(path).is_none());
    paths
}

fn companions_of(path: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from(EXTENSIONS.map(|extension| path.with_added_extension(extension)));
    if path
        .extension()
        .is_some_and(|own| EXTENSIONS.iter().any(|known| own == *known))
    {
        paths.push(path.with_extension(""));
    }
    paths
}
