//! Makes the programs, scenarios and commands that are measured, all in the working folder.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::{env, iter};

pub const BACKENDS: [&str; 2] = ["file", "sqlite"];
pub const BINARY: &str = "./cli-replay";

pub fn write_program(path: &str, body: &str) {
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// The lines are not gathered first, since a child's peak memory starts from this process's own.
pub fn write_lines(path: &str, lines: impl IntoIterator<Item = String>) {
    let mut file = BufWriter::new(File::create(path).unwrap());
    for line in lines {
        writeln!(file, "{line}").unwrap();
    }
}

pub fn write_scenario(meta: &str, steps: impl IntoIterator<Item = String>) {
    let header = format!("meta: {{name: bench, vars: {{word: ok}}, {meta}}}\nsteps:");
    write_lines("s.yaml", iter::once(header).chain(steps));
}

pub fn step(argument: impl Display) -> String {
    format!("  - {{match: {{argv: [ship, '{argument}']}}, respond: {{stdout: \"ok\\n\"}}}}")
}

pub fn repeatable(step: &str) -> String {
    step.replace("respond:", "calls: {max: unlimited}, respond:")
}

pub fn command(binary: &str, arguments: &str) -> Command {
    let mut command = Command::new(binary);
    command.args(arguments.split(' ')).stderr(Stdio::null());
    command
}

/// Makes a command that finds a real `ship` with this body on its `PATH`.
pub fn with_real_tool(arguments: &str, body: &str) -> Command {
    let mut command = command(BINARY, arguments);
    command.env("PATH", path_with_real_tool(body));
    command
}

pub fn path_with_real_tool(body: &str) -> String {
    fs::create_dir_all("real").unwrap();
    write_program("real/ship", body);
    let folder = fs::canonicalize("real").unwrap();
    format!("{}:{}", folder.display(), env::var("PATH").unwrap())
}
