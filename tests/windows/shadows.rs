//! Real tools that Windows or Git finds before the intercepts.

use std::{env, fs};

use crate::sandbox::Sandbox;
use crate::suite::Test;

pub const TESTS: &[(&str, Test)] = &[
    ("a shadow in System32 is warned of", system_folder),
    (
        "a shadow in the working folder is warned of",
        working_folder,
    ),
    ("a shadow in Git's folders is warned of", git_folders),
];

/// What a batch file writes to stderr.
fn stderr_of(sandbox: &Sandbox, lines: &str) -> String {
    sandbox
        .script(&format!("{lines}\nexit /b 0"))
        .expect("script.cmd >nul 2>..\\stderr", 0, "");
    fs::read_to_string(sandbox.root.path().join("stderr")).unwrap()
}

fn system_folder(sandbox: &Sandbox) {
    sandbox.steps(
        "{match: {argv: [hostname]}, calls: {min: 0}}, {match: {argv: [ship]}, calls: {min: 0}}",
    );
    for start in [
        "cli-replay exec s.yaml -- client idle",
        "cli-replay run --session one s.yaml\ncli-replay clean --session one s.yaml",
        "cli-replay session s.yaml",
        "cli-replay record -o r.yaml -c hostname -- client idle",
    ] {
        let stderr = stderr_of(sandbox, start).to_lowercase();
        let is_warned = stderr.contains("hostname may run for real") && stderr.contains("system32");
        assert!(
            is_warned && !stderr.contains("ship may"),
            "{start}\n{stderr}"
        );
    }
}

fn working_folder(sandbox: &Sandbox) {
    let exec = "cli-replay exec --seal off s.yaml -- client idle";
    sandbox.steps("{match: {argv: [ship]}, calls: {min: 0}}");
    let stderr = stderr_of(sandbox, exec);
    assert!(!stderr.contains("warning"), "{stderr}");

    fs::write(sandbox.work.join("Ship.CMD"), "").unwrap();
    let stderr = stderr_of(sandbox, exec);
    assert!(
        stderr.contains("ship may run for real: Windows looks in the working folder"),
        "{stderr}"
    );
}

fn git_folders(sandbox: &Sandbox) {
    for file in ["bin/bash.exe", "usr/bin/bash.exe", "mingw64/bin/ship.exe"] {
        let path = sandbox.root.path().join("Git").join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(env::current_exe().unwrap(), path).unwrap();
    }
    sandbox.steps("{match: {argv: [ship]}, calls: {min: 0}}");
    let exec = "cli-replay exec s.yaml --";
    for (lines, warnings) in [
        (format!(r"{exec} ..\Git\bin\bash.exe idle"), 1),
        (format!("set PATH=..\\Git\\bin;%PATH%\n{exec} bash idle"), 1),
        (
            format!("set PATH=..\\Git\\bin;%PATH%\n{exec} client idle"),
            1,
        ),
        (format!(r"{exec} ..\Git\usr\bin\bash.exe idle"), 0),
    ] {
        let stderr = stderr_of(sandbox, &lines);
        assert_eq!(
            stderr.matches("ship may run for real").count(),
            warnings,
            "{lines}\n{stderr}"
        );
    }
}
