//! A throwaway machine: a working folder, a home, a temporary folder, and stand-ins for real tools.

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use tempfile::{NamedTempFile, TempDir};

pub const BINARY: &str = env!("CARGO_BIN_EXE_cli-replay");
pub const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
pub const BACKENDS: [&str; 2] = ["file", "sqlite"];

/// These depend on the system, and on how soon a background job ends.
const MACHINE_WARNINGS: [&str; 2] = ["was not sealed", "left processes running"];

pub struct Sandbox {
    _guard: TempDir,
    pub root: PathBuf,
    pub work: PathBuf,
    variables: Vec<(String, String)>,
    warnings: Mutex<Vec<&'static str>>,
}

/// Says why a test does nothing here. With `CLI_REPLAY_TEST_ALL` set, that is a failure.
pub fn skip(reason: &str) {
    let is_required = std::env::var_os("CLI_REPLAY_TEST_ALL").is_some();
    assert!(!is_required, "{reason}");
    eprintln!("skipped: {reason}");
}

/// Tells whether the programs are installed, and skips the test if not.
pub fn has(programs: &[&str]) -> bool {
    let missing: Vec<_> = programs
        .iter()
        .filter(|program| which(program).is_none())
        .collect();
    if !missing.is_empty() {
        skip(&format!("not installed: {missing:?}"));
    }
    missing.is_empty()
}

pub fn which(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

impl Sandbox {
    pub fn new() -> Self {
        // Under nohup or in a background job these are ignored, and every child would inherit that.
        for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
            // SAFETY: restoring the default action involves no handler.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        let guard = tempfile::tempdir().unwrap();
        let root = guard.path().canonicalize().unwrap();
        for name in ["work", "real", "bin", "home", "tmp"] {
            fs::create_dir(root.join(name)).unwrap();
        }
        symlink(BINARY, root.join("bin/cli-replay")).unwrap();
        let at = root.display();
        let path = std::env::var("PATH").unwrap();
        let variables = [
            ("PATH", format!("{at}/bin:{at}/real:{path}")),
            ("HOME", format!("{at}/home")),
            ("TMPDIR", format!("{at}/tmp")),
            ("LANG", "C.UTF-8".into()),
        ];
        Self {
            work: root.join("work"),
            variables: variables.map(|(name, value)| (name.into(), value)).into(),
            root,
            warnings: Mutex::new(MACHINE_WARNINGS.into()),
            _guard: guard,
        }
    }

    /// A sandbox whose `s.yaml` has these steps.
    pub fn with_steps(steps: &str) -> Self {
        Self::with_scenario("", steps)
    }

    pub fn with_scenario(meta: &str, steps: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write(
            "s.yaml",
            format!(
                "meta: {{name: case, {meta}}}\nsteps:\n{}\n",
                steps.trim_start_matches('\n')
            ),
        );
        sandbox
    }

    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Any warning that neither this nor the words of a check name fails the test.
    pub fn may_warn(&self, words: &'static str) -> &Self {
        self.warnings.lock().unwrap().push(words);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.work.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read(self.work.join(name))
            .unwrap()
            .to_str_lossy()
            .into()
    }

    /// Installs a stand-in for a real tool.
    pub fn tool(&self, name: &str, body: &str) -> &Self {
        let path = self.root.join("real").join(name);
        fs::write(&path, format!("#!/bin/sh\n{body}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Installs a stand-in that first notes its arguments in the real home's `ran`. Behind the barrier
    /// that is refused, which fails the test.
    pub fn tripwire(&self, name: &str, body: &str) -> &Self {
        let ran = self.root.join("home/ran");
        self.tool(name, &format!("echo \"$*\" >> '{}'; {body}", ran.display()))
    }

    /// Replaces every stand-in with one that gives itself away.
    pub fn disarm(&self) -> &Self {
        for entry in fs::read_dir(self.root.join("real")).unwrap() {
            self.tool(
                entry.unwrap().file_name().to_str().unwrap(),
                "echo REAL; exit 99",
            );
        }
        self
    }

    /// Imitates another machine, with other working, home and temporary folders and no real tools.
    pub fn moved(mut self) -> Self {
        let other = self.root.join("other machine");
        for name in ["home", "tmp"] {
            fs::create_dir_all(other.join(name)).unwrap();
        }
        fs::rename(&self.work, other.join("checkout")).unwrap();
        self.work = other.join("checkout");
        self.disarm();
        self.env("HOME", other.join("home").to_str().unwrap())
            .env("TMPDIR", other.join("tmp").to_str().unwrap())
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(&self.work)
            .env_clear()
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn sh(&self, script: &str) -> Outcome {
        self.shell("bash", script)
    }

    pub fn shell(&self, shell: &str, script: &str) -> Outcome {
        let stdout = NamedTempFile::new_in(&self.root).unwrap();
        let stderr = NamedTempFile::new_in(&self.root).unwrap();
        let mut command = self.command(shell);
        command
            .args(["-c", script])
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap());
        let mut child = command.process_group(0).spawn().unwrap();
        let began = Instant::now();
        while child.try_wait().unwrap().is_none() && began.elapsed() < Duration::from_secs(300) {
            std::thread::sleep(Duration::from_millis(3));
        }
        // SAFETY: `kill` takes no pointers.
        unsafe { libc::kill(-(child.id() as i32), libc::SIGKILL) };
        let status = child.wait().unwrap();
        let code = match status.signal() {
            Some(signal) => 128 + signal,
            None => status.code().unwrap(),
        };
        Outcome {
            code,
            stdout: fs::read(stdout).unwrap(),
            stderr: fs::read(stderr).unwrap().to_str_lossy().into(),
            warnings: self.warnings.lock().unwrap().clone(),
        }
    }

    pub fn replay(&self, script: &str) -> Outcome {
        self.exec("", script)
    }

    pub fn exec(&self, flags: &str, script: &str) -> Outcome {
        self.write("script.sh", script)
            .sh(&format!("cli-replay exec {flags} s.yaml -- bash script.sh"))
    }

    pub fn record(&self, flags: &str, script: &str) -> Outcome {
        self.write("script.sh", script).sh(&format!(
            "cli-replay record -o s.yaml {flags} -- bash script.sh"
        ))
    }

    /// Records, disarms the tools and replays. Both runs must print `stdout`.
    #[track_caller]
    pub fn round_trip(&self, flags: &str, script: &str, stdout: impl AsRef<[u8]>) -> &Self {
        self.record(flags, script).prints(&stdout);
        self.disarm().replay(script).prints(&stdout);
        self
    }

    /// The steps of the scenario, as they are written.
    pub fn steps(&self) -> String {
        let scenario = self.read("s.yaml");
        scenario.split_once("\nsteps:").unwrap().1.into()
    }

    /// Every byte of the scenario and its fixtures.
    pub fn stored(&self) -> String {
        self.sh("cat s.yaml s.yaml.fixtures/*")
            .stdout
            .to_str_lossy()
            .into()
    }

    /// The sessions, recordings and databases in the state folder.
    pub fn leftovers(&self) -> Vec<String> {
        // Bash 3 removes its sessions a moment after it has ended.
        if cfg!(target_os = "macos") || std::env::var_os("CLI_REPLAY_TEST_BASH3").is_some() {
            std::thread::sleep(Duration::from_millis(500));
        }
        let names = fs::read_dir(self.work.join(".cli-replay"))
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names
            .filter(|name| name != ".gitignore" && !name.ends_with(".lock"))
            .collect()
    }
}

#[must_use]
pub struct Outcome {
    pub code: i32,
    pub stdout: Vec<u8>,
    pub stderr: String,
    warnings: Vec<&'static str>,
}

impl Outcome {
    #[track_caller]
    pub fn ends(&self, code: i32, words: &[&str]) -> &Self {
        assert_eq!(
            self.code,
            code,
            "stdout: {:.500}\nstderr: {}",
            self.stdout.as_bstr(),
            self.stderr
        );
        let stderr = &self.stderr;
        for word in words {
            assert!(stderr.contains(word), "no {word:?} in: {stderr}");
        }
        assert!(!stderr.contains("panicked"), "{stderr}");
        for line in stderr.lines().filter(|line| line.contains("warning: ")) {
            let mut expected = words.iter().chain(&self.warnings);
            let is_expected = expected.any(|word| line.contains(word));
            assert!(is_expected, "an unexpected warning: {line}");
        }
        self
    }

    #[track_caller]
    pub fn passes(&self) -> &Self {
        self.ends(0, &[])
    }

    /// Nearly every mistake exits with 1, so `words` must name the cause that stderr gives.
    #[track_caller]
    pub fn fails(&self, words: &[&str]) -> &Self {
        assert!(!words.is_empty(), "name the cause of the failure");
        assert!(!self.stdout.contains_str("REAL"), "a real tool ran");
        self.ends(1, words)
    }

    #[track_caller]
    pub fn printed(&self, stdout: impl AsRef<[u8]>) -> &Self {
        let wanted = stdout.as_ref();
        let start = |bytes: &[u8]| format!("{:?}", bytes[..bytes.len().min(400)].as_bstr());
        assert!(
            self.stdout == wanted,
            "printed {}, wanted {}\nstderr: {}",
            start(&self.stdout),
            start(wanted),
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn prints(&self, stdout: impl AsRef<[u8]>) -> &Self {
        self.passes().printed(stdout)
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}
