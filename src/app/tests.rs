//! The use cases on in-memory adapters.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

use super::exec::{Exec, exit_code};
use super::intercept::{Answer, Intercept};
use super::run::{Launcher, Rules};
use super::verify::verify;
use crate::adapters::state::memory::MemorySessions;
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::parse_scenario;
use crate::domain::replay::Call;
use crate::domain::scenario::{FileEffect, ParsedScenario, Stream};
use crate::domain::system::{Environment, Exit};
use crate::domain::text::Bytes;
use crate::ports::{
    Caller, Console, Delivery, Ended, Input, Installer, OpenSession, ProcessRunner, ScenarioSource,
    SessionEnvironment, SessionKey, Sessions, Want, Workspace,
};

/// Every port but the sessions. It keeps a transcript of what was asked of it.
#[derive(Default)]
struct World {
    scenario: String,
    sessions: MemorySessions,
    transcript: RefCell<Vec<String>>,
}

impl World {
    fn new(meta: &str, steps: &str) -> Self {
        Self {
            scenario: format!("{{meta: {{name: n, {meta}}}, steps: [{steps}]}}"),
            ..Self::default()
        }
    }

    fn log<T>(&self, event: String, result: T) -> Result<T> {
        self.transcript.borrow_mut().push(event);
        Ok(result)
    }

    fn launcher(&self, id: &str) -> Launcher<'_> {
        let max_delay = "1s".parse().unwrap();
        Launcher {
            source: self,
            fixtures: &[("greeting", "hi {{ .who }}")],
            renderers: RENDERERS,
            sessions: &self.sessions,
            installer: self,
            runner: self,
            console: self,
            key: SessionKey {
                scenario: "/s.yaml".into(),
                id: id.into(),
            },
            file: "s.yaml".into(),
            places: Default::default(),
            rules: Rules {
                allowed_commands: None,
                also_intercepted: Vec::new(),
                max_delay,
                backend: Default::default(),
            },
        }
    }

    fn call(&self, session: &dyn OpenSession, line: &str) -> Result<Answer> {
        let fixtures = self.launcher("").fixtures;
        let intercept = Intercept {
            session,
            caller: self,
            workspace: self,
            fixtures,
            renderers: RENDERERS,
            console: self,
        };
        intercept.answer(Call {
            argv: line.split(' ').map(Bytes::from).collect(),
            cwd: "/".into(),
            stdin: None,
        })
    }
}

impl ScenarioSource for World {
    fn read(&self) -> ParsedScenario {
        parse_scenario("s.yaml", self.scenario.as_bytes())
    }
}

impl Installer for World {
    fn install(&self, _: &Path, commands: &[String]) -> Result<()> {
        self.log(format!("install {}", commands.join(" ")), ())
    }
}

impl ProcessRunner for World {
    fn programs(&self) -> Vec<String> {
        ["sed", "python3.12", "wipe", "script"]
            .map(String::from)
            .into()
    }

    /// Each argument is a call to make.
    fn supervise(&self, argv: &[OsString], inside: &SessionEnvironment) -> Result<Ended> {
        let session = self
            .sessions
            .open(&self.launcher(inside.intercepts.to_str().unwrap()).key)?
            .unwrap();
        argv.iter()
            .try_for_each(|line| self.call(&*session, line.to_str().unwrap()).map(drop))?;
        Ok(Ended {
            exit: Exit::Code(0),
            interrupted: false,
        })
    }
}

impl Console for World {
    fn note(&self, message: &str) {
        self.transcript.borrow_mut().push(message.into());
    }

    fn trace(&self, _: &dyn Fn() -> Vec<String>) {}
}

impl Environment for World {
    fn var(&self, name: &str) -> Option<Bytes> {
        [("who", "Env")].var(name)
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        [("who", "Env")].vars()
    }
}

impl Workspace for World {
    fn write(&self, _: &Call, files: &[FileEffect]) -> Result<()> {
        bail!("no room for {}", files[0].path)
    }
}

impl Caller for World {
    fn read_all(&self) -> Result<Bytes> {
        self.log("read all".into(), "input".into())
    }

    fn read(&self, _: Want, _: Duration) -> Result<Input> {
        self.log("read".into(), Input::Data("input\n".into()))
    }

    fn write(&self, _: Stream, bytes: &[u8]) -> Result<Delivery> {
        self.log(format!("write {}", Bytes::from(bytes)), Delivery::Done)
    }

    fn trap_signals(&self) -> Result<()> {
        Ok(())
    }

    fn pause(&self, duration: Duration) -> Result<Option<i32>> {
        self.log(format!("pause {duration:?}"), None)
    }

    fn await_signal(&self, _: bool) -> Result<Input> {
        self.log("await signal".into(), Input::Signal(15))
    }

    fn run_for_real(&self, call: &Call) -> Result<Exit> {
        self.log(format!("real {}", call.argv[0]), Exit::Code(3))
    }
}

#[test]
fn exec_installs_runs_verifies_and_removes() {
    let world = World::new(
        "intercept: ['*']",
        "{match: {argv: [ship]}, respond: {delay: 1s, stdout_file: greeting}}",
    );
    let argv = ["ship".into(), "wipe all".into()];
    let exec = Exec {
        argv: &argv,
        command: "script",
        variables: Vec::new(),
        expect_exit: None,
        allow_unexpected: false,
    };
    let verdict = exec.run(&world.launcher("a"), &world).unwrap();
    assert_eq!(
        *world.transcript.borrow(),
        ["install ship wipe", "pause 1s", "write hi Env"]
    );
    assert_eq!(verdict.error().unwrap(), "1 unexpected call");
    assert!(
        world
            .sessions
            .open(&world.launcher("a").key)
            .unwrap()
            .is_none()
    );
}

#[test]
fn the_exit_code_is_the_childs_unless_one_was_expected() {
    let cases = [
        (true, 0, None),
        (false, 0, None),
        (false, 7, None),
        (true, 7, Some(7)),
        (false, 7, Some(7)),
    ];
    assert_eq!(
        cases.map(|(passed, child, expected)| exit_code(passed, child, expected)),
        [0, 1, 7, 0, 1]
    );
}

#[test]
fn stdin_is_read_only_for_a_step_that_otherwise_fits() {
    let world = World::new(
        "passthrough: [[vcs]]",
        "{match: {argv: [ship], stdin: input}, respond: {stdout: ok}}",
    );
    let session = world.launcher("a").start(None).unwrap();
    assert!(matches!(
        world.call(&*session, "vcs").unwrap(),
        Answer::Given(Exit::Code(3))
    ));
    assert!(matches!(
        world.call(&*session, "ship").unwrap(),
        Answer::Given(Exit::Code(0))
    ));
    assert_eq!(
        world.transcript.borrow()[1..],
        ["real vcs", "read all", "write ok"]
    );
    assert!(verify(&*session, &world, false).passed());
}

#[test]
fn a_response_that_fails_is_not_forgiven() {
    let world = World::new(
        "",
        "{match: {argv: [ship]}, respond: {stdout: ok, files: [{path: out, content: x}]}}",
    );
    let session = world.launcher("a").start(None).unwrap();
    assert_eq!(
        world.call(&*session, "ship").err().unwrap().to_string(),
        "s.yaml:1: step 1: no room for out"
    );
    assert_eq!(
        verify(&*session, &world, true).error().unwrap(),
        "1 failed call"
    );
}

#[test]
fn a_script_binds_captures_for_later_steps() {
    let script = r#"[{expect: '{{ .bind "x" }}'}, {wait: signal}, {stdout: bye}]"#;
    let steps = format!(
        "{{match: {{argv: [ask]}}, respond: {{script: {script}}}}}, {{match: {{argv: [tell, '{{{{ .capture.x }}}}']}}}}"
    );
    let world = World::new("", &steps);
    let session = world.launcher("a").start(None).unwrap();
    ["ask", "tell input"]
        .iter()
        .for_each(|line| drop(world.call(&*session, line).unwrap()));
    assert_eq!(
        world.transcript.borrow()[1..],
        ["read", "await signal", "write bye"]
    );
    assert!(verify(&*session, &world, false).passed());
}

#[test]
fn a_ttl_spares_owned_sessions_and_a_refusal_makes_none() {
    let world = World::new("session: {ttl: 1m}", "{match: {argv: [ship]}}");
    for (id, child) in [("owned", Some("script")), ("idle", None), ("new", None)] {
        world.launcher(id).start(child).unwrap();
    }
    let mut refused = world.launcher("refused");
    refused.rules.allowed_commands = Some(Vec::new());
    assert!(
        refused
            .start(None)
            .err()
            .unwrap()
            .to_string()
            .contains("allows nothing")
    );
    let exists = |id| {
        world
            .sessions
            .open(&world.launcher(id).key)
            .unwrap()
            .is_some()
    };
    assert_eq!(
        ["owned", "idle", "new", "refused"].map(exists),
        [true, false, true, false]
    );
}
