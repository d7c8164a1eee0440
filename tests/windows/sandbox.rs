//! A throwaway working folder with an awkward name, and the programs that the tests run in it.

use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{env, fs};

pub struct Sandbox {
    pub root: tempfile::TempDir,
    pub work: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let work = root.path().join("it's 100% a $dir");
        for folder in [&work, &root.path().join("bin"), &root.path().join("real")] {
            fs::create_dir(folder).unwrap();
        }
        fs::copy(
            env!("CARGO_BIN_EXE_cli-replay"),
            root.path().join("bin/cli-replay.exe"),
        )
        .unwrap();
        fs::copy(
            env::current_exe().unwrap(),
            root.path().join("real/tool.exe"),
        )
        .unwrap();
        fs::copy(
            env::current_exe().unwrap(),
            root.path().join("bin/client.exe"),
        )
        .unwrap();
        Self { root, work }
    }

    pub fn steps(&self, steps: &str) -> &Self {
        fs::write(
            self.work.join("s.yaml"),
            format!("meta: {{name: case}}\nsteps: [{steps}]"),
        )
        .unwrap();
        self
    }

    pub fn script(&self, lines: &str) -> &Self {
        fs::write(
            self.work.join("script.cmd"),
            format!("@echo off\n{lines}\n").replace('\n', "\r\n"),
        )
        .unwrap();
        self
    }

    /// Puts a batch file among the real tools.
    pub fn real_batch(&self, name: &str, line: &str) -> &Self {
        fs::write(
            self.root.path().join("real").join(name),
            format!("@{line}\r\n"),
        )
        .unwrap();
        self
    }

    #[track_caller]
    pub fn expect(&self, line: &str, code: i32, stdout: impl AsRef<[u8]>) -> &Self {
        let path = format!(
            "{0}\\bin;{0}\\real;{1}",
            self.root.path().display(),
            env::var("PATH").unwrap()
        );
        let output = Command::new("cmd")
            .arg("/c")
            .raw_arg(line)
            .current_dir(&self.work)
            .env("PATH", path)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let shown = format!(
            "{line}\n{}\n{}",
            output.stdout.escape_ascii(),
            String::from_utf8_lossy(&output.stderr)
        );
        assert!(
            output.status.code() == Some(code) && output.stdout == stdout.as_ref(),
            "{}: {shown}",
            output.status
        );
        let mut state = fs::read_dir(self.work.join(".cli-replay"))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path());
        assert!(
            !state.any(|path| path.is_dir()),
            "a session was left: {shown}"
        );
        self
    }
}
