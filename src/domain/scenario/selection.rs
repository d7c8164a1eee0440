//! The words of `meta.intercept` and `--command`, and the programs that they stand for.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use super::allowlist::Allowlist;
use super::program_lists::{
    INTERPRETERS, REMOTE_TOOLS, STANDARD_PROGRAMS, TASK_RUNNERS, VERSIONED_INTERPRETERS,
};

pub const REMOTE: &str = "@remote";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selector<'a> {
    Name(&'a str),
    /// `*`
    EveryProgram,
    /// `@remote`
    Remote,
    /// `!NAME` takes a name out of the two above.
    Except(&'a str),
}

impl<'a> Selector<'a> {
    pub fn parse(word: &'a str) -> Self {
        match word {
            "*" => Self::EveryProgram,
            REMOTE => Self::Remote,
            _ => word
                .strip_prefix('!')
                .map_or(Self::Name(word), Self::Except),
        }
    }
}

pub fn remote_tools() -> impl Iterator<Item = &'static str> {
    REMOTE_TOOLS.split(' ')
}

pub fn is_remote_tool(name: &str) -> bool {
    remote_tools().any(|tool| tool == name)
}

fn is_interpreter(name: &str) -> bool {
    let unversioned = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    VERSIONED_INTERPRETERS.contains(&unversioned) || INTERPRETERS.split(' ').any(|it| it == name)
}

pub fn is_script_runner(name: &str) -> bool {
    is_interpreter(name) || TASK_RUNNERS.contains(&name)
}

/// Whether `*` leaves the program alone.
pub fn is_standard_program(name: &str) -> bool {
    static NAMES: LazyLock<BTreeSet<&str>> =
        LazyLock::new(|| STANDARD_PROGRAMS.split(' ').collect());
    NAMES.contains(name) || is_interpreter(name)
}

/// The programs of a machine.
pub trait Installed {
    /// The names of all the programs on `PATH`.
    fn names(&self) -> Vec<String>;
    /// Those of these names that are programs on `PATH`.
    fn among(&self, names: &[&str]) -> Vec<String>;
}

#[derive(Clone, Copy)]
pub struct Selection<'a>(pub &'a [String]);

impl<'a> Selection<'a> {
    fn selectors(self) -> impl Iterator<Item = Selector<'a>> {
        self.0.iter().map(|word| Selector::parse(word))
    }

    pub fn has(self, wanted: Selector) -> bool {
        self.selectors().any(|selector| selector == wanted)
    }

    /// The commands that it names one by one.
    pub fn names(self) -> impl Iterator<Item = &'a str> {
        self.selectors().filter_map(|selector| match selector {
            Selector::Name(name) => Some(name),
            _ => None,
        })
    }

    /// The warning that an allowlist deserves beside this selection.
    pub fn narrowing_warning(self) -> Option<&'static str> {
        if self.has(Selector::EveryProgram) {
            Some("the allowlist narrows intercept \"*\": every other program runs for real")
        } else if self.has(Selector::Remote) {
            Some(
                "the allowlist narrows intercept \"@remote\": every other remote tool runs for real",
            )
        } else {
            None
        }
    }

    /// The programs that its sets stand for. `started` is the command that `exec` or `record` runs.
    pub fn expand(
        self,
        installed: &dyn Installed,
        started: Option<&str>,
        allowlist: &Allowlist,
    ) -> BTreeSet<String> {
        let mut names = BTreeSet::new();
        if self.has(Selector::EveryProgram) {
            for name in installed.names() {
                if !is_standard_program(&name) && Some(name.as_str()) != started {
                    names.insert(name);
                }
            }
        }
        if self.has(Selector::Remote) {
            names.extend(installed.among(&Vec::from_iter(remote_tools())));
        }
        names.retain(|name| allowlist.allows(name) && !self.has(Selector::Except(name)));
        names
    }
}
