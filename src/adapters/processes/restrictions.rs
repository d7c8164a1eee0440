//! The seal and the barrier, as far as each system has them. Linux's mechanism is in `os::seal`.

use std::process::Command;

use anyhow::Result;

use crate::adapters::files::disk::Disk;
use crate::adapters::os;
use crate::adapters::programs::search_path::SearchPath;
use crate::adapters::state::Folder;
use crate::domain::files::resolve_parent;
use crate::domain::isolation::BarrierRules;
use crate::domain::text::Bytes;
use crate::ports::{BarrierKind, Ended, Launch, SessionEnvironment};

/// The intercepts keep their state from behind the barrier, also those of the sessions around this one.
fn with_session_state(rules: &BarrierRules, inside: &SessionEnvironment) -> BarrierRules {
    let path = SearchPath::inside(inside);
    let second = inside.second_session.as_deref();
    let sessions = path
        .sessions()
        .chain(second.and_then(Folder::of_intercepts));
    // A session that the script starts makes its guard in one of the public folders.
    let folders = sessions
        .map(|session| session.path)
        .chain(os::public_folders());
    let mut rules = rules.clone();
    for folder in folders.filter(|folder| !folder.starts_with(rules.layout.state.path())) {
        let resolved = resolve_parent(&Disk, &folder);
        rules.writable.extend(resolved.map(Bytes::from_os));
    }
    rules
}

cfg_select! {
    has_seal => {
        use anyhow::Context;

        use crate::adapters::seal::Sealing;
        pub use crate::adapters::seal::probe as probe_seal;

        pub fn probe_barrier() -> Result<BarrierKind, String> {
            probe_seal().map(|()| BarrierKind::Watching)
        }

        pub fn run_under(
            mut command: Command,
            inside: &SessionEnvironment,
            launch: &Launch,
            run: impl FnOnce(Command) -> Result<Ended>,
        ) -> Result<Ended> {
            if launch.seal.is_none() && launch.barrier.is_none() {
                return run(command);
            }
            let seal = launch.seal.clone().unwrap_or_default();
            let barrier = launch.barrier.as_ref().map(|rules| with_session_state(rules, inside));
            let sealing = Sealing::begin(&mut command, inside, seal, barrier)
                .context("cannot set up the seal")?;
            let ended = run(command);
            let findings = sealing.end();
            Ok(Ended {
                seal: findings.seal,
                barrier: findings.barrier,
                ..ended?
            })
        }
    }
    _ => {
        use std::process::Stdio;
        use std::sync::OnceLock;

        use crate::domain::isolation::macos_profile;

        const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

        pub fn probe_seal() -> Result<(), String> {
            Err("only Linux on x86-64 or aarch64 has a seal".into())
        }

        /// The sandbox cannot nest, and a release may drop a word of the profile, so a real one is tried.
        pub fn probe_barrier() -> Result<BarrierKind, String> {
            static WORKS: OnceLock<bool> = OnceLock::new();
            if !cfg!(target_os = "macos") {
                return Err("this system has none".into());
            }
            let works = WORKS.get_or_init(|| {
                let mut rules = BarrierRules::default();
                rules.layout.base = "/var/empty".into();
                rules.layout.state = "/var/empty".into();
                let mut trial = in_sandbox(&Command::new("/usr/bin/true"), &rules);
                trial.stderr(Stdio::null()).status().is_ok_and(|status| status.success())
            });
            if *works {
                Ok(BarrierKind::Silent)
            } else {
                Err("sandbox-exec does not work here, as inside another sandbox".into())
            }
        }

        fn in_sandbox(command: &Command, rules: &BarrierRules) -> Command {
            let mut wrapped = Command::new(SANDBOX_EXEC);
            wrapped.arg("-p").arg(macos_profile(rules));
            wrapped.arg(command.get_program()).args(command.get_args());
            if let Some(folder) = command.get_current_dir() {
                wrapped.current_dir(folder);
            }
            for (name, value) in command.get_envs() {
                match value {
                    Some(value) => wrapped.env(name, value),
                    None => wrapped.env_remove(name),
                };
            }
            wrapped
        }

        pub fn run_under(
            command: Command,
            inside: &SessionEnvironment,
            launch: &Launch,
            run: impl FnOnce(Command) -> Result<Ended>,
        ) -> Result<Ended> {
            match &launch.barrier {
                Some(rules) => run(in_sandbox(&command, &with_session_state(rules, inside))),
                None => run(command),
            }
        }
    }
}
