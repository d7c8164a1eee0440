//! Maps between the names of commands and the names of program files, by way of `PATHEXT`.

use std::ffi::{OsStr, OsString};

const STANDARD_EXTENSIONS: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

fn program_extensions() -> Vec<String> {
    let listed = std::env::var("PATHEXT").unwrap_or_default().to_lowercase();
    listed
        .split(';')
        .chain(STANDARD_EXTENSIONS)
        .filter(|extension| extension.starts_with('.'))
        .map(String::from)
        .collect()
}

/// Scenarios know a program file by its name in lower case, without its `PATHEXT` ending.
pub fn command_name(file_name: &OsStr) -> String {
    let name = file_name.to_string_lossy().to_lowercase();
    for extension in program_extensions() {
        if let Some(stem) = name.strip_suffix(&extension) {
            return stem.into();
        }
    }
    name
}

pub fn has_program_extension(file_name: &OsStr) -> bool {
    command_name(file_name) != file_name.to_string_lossy().to_lowercase()
}

/// Lists the files that a command name can mean, in the order of `PATHEXT`.
pub fn program_file_names(command: &OsStr) -> Vec<OsString> {
    if has_program_extension(command) {
        return vec![command.into()];
    }
    let mut names = Vec::new();
    for extension in program_extensions() {
        let mut name = command.to_owned();
        name.push(extension);
        names.push(name);
    }
    names
}
