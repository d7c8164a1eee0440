//! What the seal does about a program that a sealed process starts, or looks for.
#![cfg_attr(not(has_seal), allow(dead_code, reason = "only Linux has a seal"))]

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::scenario::commands::check_name;
use super::scenario::{FileLooks, Meta, is_remote_tool, is_standard_program};
use super::system::is_working_state;
use super::text::{Bytes, Glob};

/// In these folders an intercepted name looks installed, unless `meta.installed` says otherwise.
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
    pub installed: FileLooks,
    /// These names were left out of the intercepted sets on purpose.
    pub left_out: BTreeSet<String>,
    pub tools: BehindIntercepts,
    /// What the script itself does is noted.
    pub observes: bool,
    /// These are not installed, and become tools if the script gets hold of them.
    pub awaited: BTreeSet<String>,
    /// It is there if every program is intercepted. Its own scripts then are not, unless they are `named`.
    pub project: Option<Bytes>,
    pub named: BTreeSet<String>,
    /// Most of `intercepted` get their intercepts only when the script asks for them.
    pub installs_on_demand: bool,
}

/// What is known of a program that a recorded script starts.
pub struct ProgramFacts {
    pub needs_rights: bool,
    /// It was made during the run.
    pub is_new: bool,
    pub has_shebang: bool,
    pub is_written_by_script: bool,
    /// Git leaves it out of the project.
    pub is_ignored: bool,
}

/// What is behind the intercepts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum BehindIntercepts {
    #[default]
    Replayed,
    /// Real tools may run, in the place of a scenario's steps.
    Real,
    /// Real tools run and there is no scenario yet, so a look sees the real files.
    Recorded,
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
        let left_out = meta
            .intercept
            .iter()
            .filter_map(|name| name.strip_prefix('!'));
        Self {
            intercepted: intercepted.iter().cloned().collect(),
            absent: meta.absent.iter().cloned().collect(),
            except: except
                .filter_map(|glob| anchored(glob, scenario_folder))
                .collect(),
            installed: meta.installed.clone(),
            left_out: left_out.map(String::from).collect(),
            ..Self::default()
        }
    }

    /// Whether a program that has no intercept becomes a recorded tool.
    pub fn adopts(&self, path: &Path, program: &ProgramFacts) -> bool {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let is_free = check_name(name.as_bytes()).is_ok()
            && !self.left_out.contains(name)
            && !self.is_excepted(path);
        if self.tools == BehindIntercepts::Replayed || !is_free {
            return false;
        }
        if program.needs_rights || self.awaited.contains(name) {
            return true;
        }
        if self.tools != BehindIntercepts::Recorded
            || self.project.is_none()
            || is_standard_program(name)
        {
            return false;
        }
        let is_in_project = self.is_in_project(path);
        let is_part_of_script = program.has_shebang
            && (program.is_written_by_script || (is_in_project && !program.is_ignored));
        !is_part_of_script && (program.is_new || (is_in_project && program.is_ignored))
    }

    fn is_in_project(&self, path: &Path) -> bool {
        let project = self.project.as_ref();
        project.is_some_and(|project| path.starts_with(project.path()))
    }

    /// Such a script only shares its name with a program of the machine.
    fn is_own_script(&self, path: &Path) -> bool {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        // The intercepts may lie in the project too.
        let is_ours = path.ancestors().any(is_working_state);
        self.is_in_project(path) && !is_ours && !self.named.contains(name) && !is_remote_tool(name)
    }

    /// Whether a look at a standard path finds its command, after so many earlier looks.
    pub fn looks_installed(&self, path: &str, earlier_looks: usize) -> bool {
        let Some(answers) = self.installed.get(path) else {
            return true;
        };
        answers.get(earlier_looks).or(answers.last()) != Some(&false)
    }

    /// Whether any path with this file name could get a ruling other than `Allow`.
    pub fn concerns(&self, name: &str) -> bool {
        self.intercepted.contains(name) || self.absent.contains(name) || self.awaited.contains(name)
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
        } else if self.intercepted.contains(name) && !self.is_own_script(path) {
            Ruling::Intercept(name)
        } else {
            Ruling::Allow
        }
    }

    /// Outside the standard folders, a file of the same name may well be something else.
    pub fn on_look<'a>(&self, path: &'a Path) -> Ruling<'a> {
        match path.file_name().and_then(OsStr::to_str) {
            _ if !is_standard(path) => Ruling::Allow,
            Some(name) if self.awaited.contains(name) => Ruling::Intercept(name),
            _ => self.on_start(path),
        }
    }

    pub fn is_excepted(&self, path: &Path) -> bool {
        let text = path.to_string_lossy();
        self.except.iter().any(|glob| glob.matches(&text))
    }
}

fn is_standard(path: &Path) -> bool {
    let mut folders = STANDARD_FOLDERS.iter();
    folders.any(|folder| path.parent() == Some(Path::new(folder)))
}

pub fn check_standard_path(path: &str) -> Result<(), String> {
    if is_standard(Path::new(path)) {
        return Ok(());
    }
    let folders = STANDARD_FOLDERS.join(", ");
    Err(format!("the path must lie directly in one of {folders}"))
}

/// What `meta.installed` needs to say of the looks that a recording saw.
pub fn worth_storing(mut looks: FileLooks) -> FileLooks {
    looks.retain(|_, answers| answers.contains(&false));
    for answers in looks.values_mut() {
        while let [.., before, last] = answers[..]
            && before == last
        {
            answers.pop();
        }
    }
    looks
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
