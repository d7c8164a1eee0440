//! What the seal does about a program that a sealed process starts, or looks for.
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, reason = "only Linux has a seal")
)]

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::scenario::Meta;
use super::text::Glob;

/// In these folders an intercepted name looks installed, whether or not it is.
const STANDARD_FOLDERS: [&str; 6] = [
    "/bin",
    "/sbin",
    "/usr/bin",
    "/usr/sbin",
    "/usr/local/bin",
    "/usr/local/sbin",
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SealRules {
    pub intercepted: BTreeSet<String>,
    pub absent: BTreeSet<String>,
    /// Programs at these absolute paths are left alone.
    pub except: Vec<Glob>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ruling<'a> {
    Allow,
    /// The intercept of this name stands in.
    Intercept(&'a str),
    /// There is no such file.
    Hide,
}

impl SealRules {
    /// A relative glob in `meta.seal_except` is relative to the scenario's folder.
    pub fn new(meta: &Meta, intercepted: &[String], scenario_folder: &Path) -> Self {
        let except = meta.seal_except.iter();
        Self {
            intercepted: intercepted.iter().cloned().collect(),
            absent: meta.absent.iter().cloned().collect(),
            except: except
                .filter_map(|glob| anchored(glob, scenario_folder))
                .collect(),
        }
    }

    /// Whether any path with this file name could get a ruling other than `Allow`.
    pub fn concerns(&self, name: &str) -> bool {
        self.intercepted.contains(name) || self.absent.contains(name)
    }

    /// `path` is absolute, and has no `.` or `..` in it.
    pub fn on_start<'a>(&self, path: &'a Path) -> Ruling<'a> {
        let Some(name) = path.file_name().and_then(OsStr::to_str) else {
            return Ruling::Allow;
        };
        if self.is_excepted(path) {
            Ruling::Allow
        } else if self.absent.contains(name) {
            Ruling::Hide
        } else if self.intercepted.contains(name) {
            Ruling::Intercept(name)
        } else {
            Ruling::Allow
        }
    }

    /// Outside the standard folders, a file of the same name may well be something else.
    pub fn on_look<'a>(&self, path: &'a Path) -> Ruling<'a> {
        let is_standard = STANDARD_FOLDERS
            .iter()
            .any(|folder| path.parent() == Some(Path::new(folder)));
        if is_standard {
            self.on_start(path)
        } else {
            Ruling::Allow
        }
    }

    pub fn is_excepted(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        self.except.iter().any(|glob| glob.matches(&text))
    }
}

fn anchored(glob: &Glob, folder: &Path) -> Option<Glob> {
    if glob.as_str().starts_with('/') {
        return Some(glob.clone());
    }
    let mut folder = folder;
    let mut rest = glob.as_str().trim_start_matches("./");
    while let Some(below) = rest.strip_prefix("../") {
        folder = folder.parent().unwrap_or(folder);
        rest = below;
    }
    let mut source = String::new();
    for letter in folder.to_string_lossy().trim_end_matches('/').chars() {
        if "*?[\\".contains(letter) {
            source.push('\\');
        }
        source.push(letter);
    }
    format!("{source}/{rest}").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules() -> SealRules {
        let meta = Meta {
            absent: vec!["pod".into()],
            seal_except: ["/opt/*/ship", "../bin/*"]
                .map(|glob| glob.parse().unwrap())
                .into(),
            ..Meta::default()
        };
        SealRules::new(&meta, &["ship".into()], Path::new("/a [1]/tests"))
    }

    #[test]
    fn a_start_is_judged_by_the_base_name_unless_the_path_is_excepted() {
        for (path, ruling) in [
            ("/any/ship", Ruling::Intercept("ship")),
            ("/any/pod", Ruling::Hide),
            ("/ship/other", Ruling::Allow),
            ("/opt/x/ship", Ruling::Allow),
            ("/a [1]/bin/ship", Ruling::Allow),
        ] {
            assert_eq!(rules().on_start(Path::new(path)), ruling, "{path}");
        }
    }

    #[test]
    fn a_look_is_answered_only_in_the_standard_folders() {
        assert_eq!(
            rules().on_look(Path::new("/usr/bin/ship")),
            Ruling::Intercept("ship")
        );
        assert_eq!(rules().on_look(Path::new("/bin/pod")), Ruling::Hide);
        assert_eq!(rules().on_look(Path::new("/work/ship")), Ruling::Allow);
    }
}
