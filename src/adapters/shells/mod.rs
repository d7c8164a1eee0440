//! The code that `run` prints for a shell to evaluate. Every value in it is quoted, and so stays text.
//! Every statement ends in a semicolon, since an `eval` without quotes joins the lines.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use bstr::ByteSlice;

use super::environment::setting;
use super::os;
use super::search_path::bare_name;
use crate::domain::text::{Bytes, Keyword};
use crate::ports::SessionEnvironment;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    /// One text serves bash, zsh and sh, and tells them apart as it runs.
    Posix,
    Fish,
    /// Windows PowerShell too.
    Pwsh,
    Cmd,
}

impl Keyword for Shell {
    const WORDS: &[(&str, Self)] = &[
        ("bash", Self::Posix),
        ("zsh", Self::Posix),
        ("sh", Self::Posix),
        ("fish", Self::Fish),
        ("powershell", Self::Pwsh),
        ("cmd", Self::Cmd),
    ];
}

/// The command that ends a session.
pub struct Cleanup {
    pub argv: Vec<std::ffi::OsString>,
    /// Part of an identifier, unique to the session.
    pub tag: String,
}

impl Shell {
    /// The parent process comes first, since `SHELL` names the login shell and not the one that runs a script.
    pub fn detect() -> Self {
        let known = |program: PathBuf| match bare_name(program.as_os_str())
            .trim_end_matches(|last: char| !last.is_alphabetic())
        {
            "dash" | "ash" | "ksh" | "mksh" | "busybox" => Some(Self::Posix),
            "pwsh" => Some(Self::Pwsh),
            name => Self::from_word(name).ok(),
        };
        let found = os::parent_program()
            .and_then(known)
            .or_else(|| known(setting("SHELL")?.into()));
        found.unwrap_or(if cfg!(windows) {
            Self::Pwsh
        } else {
            Self::Posix
        })
    }

    /// Ends a script, but only fails at an interactive prompt.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Posix => "case $- in *i*) false ;; *) exit 1 ;; esac\n",
            // In a sourced text, `exit` ends only that text.
            Self::Fish => "status is-interactive; or exec /bin/sh -c 'exit 1'; false\n",
            // Invoke-Expression catches a throw. Only a prompt has a line editor or a history, and no script file.
            Self::Pwsh => {
                "if (((Get-Module PSReadLine) -or (Get-History -Count 1)) -and -not (Get-PSCallStack | Where-Object ScriptName)) \
                 { throw 'cli-replay run started no session' } else { exit 1 }\n"
            }
            Self::Cmd => "@exit /b 1\r\n",
        }
    }

    pub fn comment(self, line: &str) -> String {
        match self {
            Self::Cmd => format!("@rem {}\r\n", line.replace('%', "%%")),
            _ => format!("# {line}\n"),
        }
    }

    pub fn setup(self, inside: &SessionEnvironment, cleanup: Option<&Cleanup>) -> Vec<u8> {
        let quoted = |text: &OsStr| self.quote(&Bytes::from_os(text));
        let mut code = Vec::new();
        let mut line = |template: &str, values: &[&[u8]]| {
            let mut values = values.iter();
            for piece in template.split('§') {
                code.extend([piece.as_bytes(), values.next().unwrap_or(&&b""[..])].concat());
            }
        };
        let (assign, prepend) = match self {
            Self::Posix => ("export §=§;\n", "export PATH=§\"${PATH:+:$PATH}\";\n"),
            Self::Fish => ("set -gx § §;\n", "set -gx PATH § $PATH;\n"),
            // Invoke-Expression takes a pipeline line by line, so it all goes on one.
            Self::Pwsh => (
                "$env:§ = §; ",
                "$env:PATH = § + [IO.Path]::PathSeparator + $env:PATH\n",
            ),
            Self::Cmd => ("@set \"§=§\"\r\n", "@set \"PATH=§;%PATH%\"\r\n"),
        };
        let values = inside
            .variables
            .iter()
            .map(|(_, value)| value.as_os_str())
            .chain([inside.intercepts.as_os_str()]);
        // cmd reads a batch file in the console's code page.
        let needs_utf8 = self == Self::Cmd && !{ values }.all(OsStr::is_ascii);
        if needs_utf8 {
            line(
                "@for /f \"tokens=2 delims=:.\" %%p in ('chcp') do @set \"_cli_replay_page=%%p\"\r\n@chcp 65001 >nul\r\n",
                &[],
            );
        }
        inside
            .variables
            .iter()
            .for_each(|(name, value)| line(assign, &[name.as_bytes(), &quoted(value)]));
        line(prepend, &[&quoted(inside.intercepts.as_os_str())]);
        if needs_utf8 {
            line(
                "@chcp %_cli_replay_page% >nul\r\n@set \"_cli_replay_page=\"\r\n",
                &[],
            );
        }
        if let Some(Cleanup { argv, tag }) = cleanup {
            let (command, tag) = (
                bstr::join(" ", argv.iter().map(|argument| quoted(argument))),
                tag.as_bytes(),
            );
            let listing = quoted(Path::with_file_name(&inside.intercepts, "traps").as_os_str());
            match self {
                Self::Posix => {
                    line(
                        "_cli_replay_clean_§() { § >/dev/null 2>&1 || :; };\n",
                        &[tag, &command],
                    );
                    line(
                        "_cli_replay_new=_cli_replay_clean_§;\n_cli_replay_listing=§.$$;\n",
                        &[tag, &listing],
                    );
                    let traps = include_str!("traps.sh")
                        .lines()
                        .filter(|line| !line.trim_start().starts_with('#') && !line.is_empty());
                    let is_open = |text: &str| {
                        ["{", "then", "else", " in", ";;"]
                            .iter()
                            .any(|ending| text.ends_with(ending))
                    };
                    traps.for_each(|text| {
                        line(
                            if is_open(text) { "§\n" } else { "§;\n" },
                            &[text.as_bytes()],
                        )
                    });
                }
                Self::Fish => {
                    line(
                        "function _cli_replay_clean_§ --on-event fish_exit; § >/dev/null 2>&1; end;\n",
                        &[tag, &command],
                    );
                    line("if not status is-interactive;\n", &[]);
                    for (signal, code) in [("INT", "130"), ("TERM", "143")] {
                        let template = "    function _cli_replay_on_§ --on-signal §; emit fish_exit; exec /bin/sh -c 'exit §'; end;\n";
                        line(template, &[signal, signal, code].map(str::as_bytes));
                    }
                    line("end\n", &[]);
                }
                Self::Pwsh | Self::Cmd => {}
            }
        }
        code
    }

    fn quote(self, text: &[u8]) -> Vec<u8> {
        let enclosed = |inside: Vec<u8>| [b"'", &*inside, b"'"].concat();
        match self {
            Self::Posix => enclosed(text.replace("'", r"'\''")),
            Self::Fish => enclosed(text.replace("\\", r"\\").replace("'", r"\'")),
            Self::Pwsh if text.iter().all(|byte| (b' '..=b'~').contains(byte)) => {
                enclosed(text.replace("'", "''"))
            }
            // PowerShell decodes our output in the console's code page, and takes curly quotes for quotes.
            Self::Pwsh => format!(
                "[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{}'))",
                BASE64_STANDARD.encode(text)
            )
            .into(),
            // It goes inside `set "…"`. No path on Windows has a quote, and session ids are checked.
            Self::Cmd => text.replace("%", "%%"),
        }
    }
}
