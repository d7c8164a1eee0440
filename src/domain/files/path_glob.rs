//! Globs over whole paths, in which `**` stands for any number of folders.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use crate::domain::text::Glob;

pub struct PathGlob {
    /// The folder in front of the first wildcard.
    pub fixed: PathBuf,
    parts: Vec<Glob>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// Something further down may fit.
    Maybe,
    Yes,
}

impl PathGlob {
    pub fn new(glob: &Glob) -> Self {
        let mut fixed = PathBuf::new();
        let mut parts = Vec::new();
        for part in Path::new(glob.as_str()).components() {
            let text = part.as_os_str().to_string_lossy();
            if part == Component::CurDir {
                continue;
            }
            if parts.is_empty() && !text.contains(['*', '?', '[']) {
                fixed.push(part);
            } else {
                parts.extend(text.parse::<Glob>());
            }
        }
        Self { fixed, parts }
    }

    /// `path` is relative to the fixed folder. All that is inside a folder that fits, fits.
    pub fn fit(&self, path: &Path) -> Fit {
        fit(&self.parts, &Vec::from_iter(path))
    }
}

fn fit(globs: &[Glob], names: &[&OsStr]) -> Fit {
    let Some((glob, later_globs)) = globs.split_first() else {
        return Fit::Yes;
    };
    let Some((name, deeper)) = names.split_first() else {
        return Fit::Maybe;
    };
    if glob.as_str() == "**" {
        fit(later_globs, names).max(fit(globs, deeper))
    } else if glob.matches(&name.to_string_lossy()) {
        fit(later_globs, deeper)
    } else {
        Fit::No
    }
}
