//! Real tools that a caller can find before their intercepts, although those are first on `PATH`.

use std::fmt;
use std::path::PathBuf;

/// `intercept: ["*"]` meets hundreds in one folder.
const MOST_NAMED: usize = 8;

/// A folder that is searched before the intercepts, and the intercepted commands that it holds.
pub struct Shadow {
    pub folder: PathBuf,
    pub searcher: Searcher,
    pub commands: Vec<String>,
}

/// Why a folder is searched first.
pub enum Searcher {
    System,
    WorkingFolder,
    /// This launcher puts it first on `PATH`.
    GitShell(PathBuf),
}

impl fmt::Display for Shadow {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (named, others) = self.commands.split_at(self.commands.len().min(MOST_NAMED));
        write!(formatter, "{}", named.join(", "))?;
        if !others.is_empty() {
            write!(formatter, " and {} more", others.len())?;
        }
        write!(formatter, " may run for real: ")?;
        let folder = self.folder.display();
        match &self.searcher {
            Searcher::System => write!(
                formatter,
                "a program that starts a command without a shell may look in {folder} before PATH"
            ),
            Searcher::WorkingFolder => write!(
                formatter,
                "Windows looks in the working folder, {folder}, before PATH"
            ),
            Searcher::GitShell(launcher) => write!(
                formatter,
                r"{} puts {folder} before the intercepts; start Git's usr\bin\bash.exe instead",
                launcher.display()
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_warning_names_the_folder_and_only_the_first_commands() {
        let warning = |count: usize| {
            let shadow = Shadow {
                folder: "System32".into(),
                searcher: Searcher::System,
                commands: (1..=count).map(|number| format!("c{number}")).collect(),
            };
            shadow.to_string()
        };
        assert!(warning(2).starts_with("c1, c2 may run for real: "));
        assert!(warning(2).contains("in System32 before PATH"));
        assert!(warning(11).contains("c7, c8 and 3 more may run"));
    }
}
