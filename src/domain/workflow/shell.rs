//! How GitHub's runner starts each `shell:`. The facts are those of its `ScriptHandlerHelpers`.

/// It stands for the path of the script.
const SCRIPT: &str = "{0}";

/// Each is a program, its arguments, and the extension of its scripts.
const BUILT_IN: [(&str, &[&str], &str); 6] = [
    (
        "bash",
        &["--noprofile", "--norc", "-e", "-o", "pipefail", SCRIPT],
        ".sh",
    ),
    ("sh", &["-e", SCRIPT], ".sh"),
    ("python", &[SCRIPT], ".py"),
    ("pwsh", &["-command", ". '{0}'"], ".ps1"),
    ("powershell", &["-command", ". '{0}'"], ".ps1"),
    (
        "cmd",
        &["/D", "/E:ON", "/V:OFF", "/S", "/C", "CALL", SCRIPT],
        ".cmd",
    ),
];

pub struct StepShell {
    pub program: String,
    arguments: Vec<String>,
    pub extension: &'static str,
}

impl StepShell {
    /// Gives `None` for a shell that is neither built in nor a command with `{0}`.
    pub fn of(written: Option<&str>, is_windows: bool) -> Option<Self> {
        let default = if is_windows { "pwsh" } else { "bash -e {0}" };
        let mut arguments = words(written.filter(|it| !it.is_empty()).unwrap_or(default));
        let program = (!arguments.is_empty()).then(|| arguments.remove(0))?;
        let built_in = BUILT_IN
            .iter()
            .find(|(name, ..)| name.eq_ignore_ascii_case(&program));
        if arguments.is_empty() {
            arguments.extend(built_in?.1.iter().map(ToString::to_string));
        }
        arguments
            .iter()
            .any(|it| it.contains(SCRIPT))
            .then(|| Self {
                program,
                arguments,
                extension: built_in.map_or("", |(.., extension)| extension),
            })
    }

    pub fn argv(&self, script: &str) -> Vec<String> {
        let arguments = self.arguments.iter().map(|it| it.replace(SCRIPT, script));
        [self.program.clone()]
            .into_iter()
            .chain(arguments)
            .collect()
    }

    pub fn script_of(&self, run: String) -> String {
        match self.extension {
            ".cmd" => format!("@echo off\n{run}").replace('\n', "\r\n"),
            ".ps1" => format!(
                "$ErrorActionPreference = 'stop'\n{run}\nif (Test-Path variable:LASTEXITCODE) {{ exit $LASTEXITCODE }}"
            ),
            _ => run,
        }
    }
}

/// Only double quotes hold a word together.
fn words(line: &str) -> Vec<String> {
    let mut is_quoted = false;
    let parts = line.split(|letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    parts
        .filter(|it| !it.is_empty())
        .map(|it| it.replace('"', ""))
        .collect()
}
