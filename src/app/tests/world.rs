//! Every port in memory, with a transcript of what the use cases asked of them.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::fake_recorder::FakeRecorder;
use crate::adapters::state::memory_sessions::MemorySessions;
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::{YamlData, YamlFiles, YamlText, parse_scenario};
use crate::app::intercept::{Answer, CallFailure, CallPorts, answer};
use crate::app::record::call::record_intercepted;
use crate::app::services::Services;
use crate::app::session::start::{StartOptions, resume_or_start};
use crate::domain::files::fake::FakeFiles;
use crate::domain::files::{FileState, FileView};
use crate::domain::replay::Call;
use crate::domain::scenario::{Installed, ParsedScenario, Sources, Span, Stream};
use crate::domain::system::{AdapterError, Environment, Exit, Places, Shadow};
use crate::domain::text::Bytes;
use crate::ports::{
    BarrierKind, Caller, Console, Delivery, Ended, FileContent, Input, Installer, Launch,
    OpenSession, ProcessRunner, Programs, Project, Recording, RunError, Sandbox, Sandboxes,
    ScenarioSource, SessionEnvironment, SessionKey, Sessions, Want, Workspace,
};

const VARIABLES: [(&str, &str); 1] = [("who", "Env")];

#[derive(Default)]
pub struct World {
    /// The scenario file. It is empty when there is none.
    pub scenario: String,
    pub can_seal: bool,
    pub sessions: MemorySessions,
    pub files: FakeFiles,
    pub recorder: FakeRecorder,
    /// The script is interrupted at this time.
    pub interrupted_at: Option<Duration>,
    transcript: RefCell<Vec<String>>,
}

impl World {
    pub fn new(meta: &str, steps: &str) -> Self {
        Self {
            scenario: format!("{{meta: {{name: n, {meta}}}, steps: [{steps}]}}"),
            ..Self::default()
        }
    }

    pub fn transcript(&self) -> Vec<String> {
        self.transcript.borrow().clone()
    }

    fn log<T>(&self, event: impl Into<String>, result: T) -> Result<T, AdapterError> {
        self.transcript.borrow_mut().push(event.into());
        Ok(result)
    }

    pub fn services(&self, id: &str) -> Services<'_> {
        Services {
            key: SessionKey {
                scenario: "/s.yaml".into(),
                id: id.into(),
            },
            file: "s.yaml".into(),
            places: Places::default(),
            state_variables: Vec::new(),
            source: self,
            fixtures: &[("greeting", "hi {{ .who }}")],
            renderers: RENDERERS,
            scenario_files: &YamlFiles,
            sandboxes: self,
            sessions: &self.sessions,
            recordings: &self.recorder,
            installer: self,
            programs: self,
            runner: self,
            files: &self.files,
            workspace: self,
            yaml: &YamlData,
            scenario_folder: "/".into(),
            environment: self,
            console: self,
        }
    }

    pub fn session(&self, id: &str) -> Box<dyn OpenSession> {
        resume_or_start(&self.services(id), &StartOptions::default())
            .unwrap()
            .session
    }

    pub fn call(&self, session: &dyn OpenSession, line: &str) -> Result<Answer, CallFailure> {
        let ports = CallPorts {
            yaml: &YamlData,
            session,
            caller: self,
            workspace: self,
            fixtures: self.services("").fixtures,
            renderers: RENDERERS,
            console: self,
        };
        let argv = line.split(' ').map(Bytes::from).collect();
        answer(
            ports,
            Call {
                argv,
                cwd: "/work".into(),
                ..Call::default()
            },
        )
    }
}

impl ScenarioSource for World {
    fn read(&self) -> ParsedScenario {
        parse_scenario("s.yaml", self.scenario.as_bytes())
    }

    fn is_blank(&self) -> bool {
        self.scenario.is_empty()
    }

    fn texts(&self, sources: &Sources) -> Vec<(Span, Bytes)> {
        YamlText(self.scenario.clone()).texts(sources)
    }
}

impl Installer for World {
    fn install(&self, _: &Path, commands: &[String]) -> Result<(), AdapterError> {
        self.log(format!("install {}", commands.join(" ")), ())
    }
}

impl Installed for World {
    fn names(&self) -> Vec<String> {
        [
            "sed",
            "python3.12",
            "curl",
            "helm",
            "ship",
            "wipe",
            "script",
        ]
        .map(String::from)
        .into()
    }

    fn among(&self, names: &[&str]) -> Vec<String> {
        let mut found = self.names();
        found.retain(|name| names.contains(&name.as_str()));
        found
    }
}

impl Sandboxes for World {
    fn open(&self, _: &Project) -> Result<Box<dyn Sandbox + '_>, AdapterError> {
        Err(AdapterError::new("this world has no disk"))
    }

    fn freeze(&self, project: &Project) -> Result<(), AdapterError> {
        Sandboxes::open(self, project).map(drop)
    }

    fn frozen(&self, _: &Path) -> Option<PathBuf> {
        None
    }
}

impl Programs for World {
    fn found_under(&self, _: &Path) -> Vec<(String, PathBuf)> {
        Vec::new()
    }

    fn is_script(&self, _: &OsStr) -> bool {
        false
    }

    fn file_name(&self, command: &str) -> String {
        command.into()
    }

    fn is_found_by_name(&self, path: &OsStr) -> bool {
        Path::new(path).starts_with("/bin")
    }

    fn shadows(&self, _: &[String], _: Option<&OsStr>, _: Option<&Path>) -> Vec<Shadow> {
        Vec::new()
    }

    fn moved_path(&self, _: &SessionEnvironment, _: &dyn Fn(&Path) -> PathBuf) -> Vec<PathBuf> {
        Vec::new()
    }

    fn path_without(&self, _: &[String], _: &Path) -> Result<Option<Vec<PathBuf>>, AdapterError> {
        Ok(None)
    }

    fn bare_name(&self, command: &OsStr) -> String {
        Path::new(command)
            .file_name()
            .unwrap()
            .display()
            .to_string()
    }
}

impl ProcessRunner for World {
    fn probe_seal(&self) -> Result<(), AdapterError> {
        if self.can_seal {
            Ok(())
        } else {
            Err(AdapterError::new("the kernel is too old"))
        }
    }

    fn probe_barrier(&self) -> Result<BarrierKind, AdapterError> {
        self.probe_seal().map(|()| BarrierKind::Watching)
    }

    /// Each argument after the first is a call that the script makes.
    fn supervise(
        &self,
        argv: &[OsString],
        inside: &SessionEnvironment,
        launch: &Launch,
    ) -> Result<Ended, RunError> {
        if launch.seal.is_some() {
            self.log("seal", ())?;
        }
        self.log(format!("run {}", argv[0].display()), ())?;
        let key = self.services(inside.intercepts.to_str().unwrap()).key;
        for line in argv[1..].iter().map(|line| line.to_str().unwrap()) {
            if let Some(session) = self.sessions.open(&key)? {
                let _ = self.call(&*session, line);
            } else {
                let mut words = line.split(' ');
                let name = words.next().unwrap();
                record_intercepted(
                    self.recorder.direct(),
                    &self.files,
                    self,
                    name,
                    words.map(Into::into).collect(),
                )?;
            }
        }
        Ok(Ended {
            interrupted_at: self.interrupted_at,
            ..Ended::with(Exit::Code(0))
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
        VARIABLES.var(name)
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        VARIABLES.vars()
    }
}

impl FileView for World {
    fn state(&self, path: &Path) -> Option<FileState> {
        self.files.state(path)
    }

    fn names_in(&self, folder: &Path) -> Result<Vec<OsString>, AdapterError> {
        self.files.names_in(folder)
    }

    fn open(&self, path: &Path) -> Result<Box<dyn Read>, AdapterError> {
        self.files.open(path)
    }
}

impl Workspace for World {
    fn write_file(&self, path: &Path, _: FileContent, _: Option<u32>) -> Result<(), AdapterError> {
        self.log(format!("file {}", path.display()), ())
    }

    fn write_special(&self, path: &Path, _: FileContent) -> Result<(), AdapterError> {
        self.log(format!("special {}", path.display()), ())
    }

    fn is_special(&self, path: &Path) -> bool {
        path.starts_with("/dev")
    }

    fn make_link(&self, path: &Path, target: &Path) -> Result<(), AdapterError> {
        self.files
            .link(path.to_str().unwrap(), target.to_str().unwrap());
        self.log(format!("link {}", path.display()), ())
    }

    fn make_folder(&self, path: &Path) -> Result<(), AdapterError> {
        self.log(format!("folder {}", path.display()), ())
    }

    fn remove(&self, path: &Path) -> Result<(), AdapterError> {
        self.log(format!("remove {}", path.display()), ())
    }

    fn set_mode(&self, path: &Path, mode: u32) -> Result<(), AdapterError> {
        self.log(format!("mode {} {mode:o}", path.display()), ())
    }
}

impl Caller for World {
    fn now(&self) -> Duration {
        Duration::ZERO
    }

    fn read_all(&self) -> Result<Bytes, AdapterError> {
        self.log("read all", "input".into())
    }

    fn read(&self, _: Want, _: Duration) -> Result<Input, AdapterError> {
        self.log("read", Input::Data("input\n".into()))
    }

    fn write(&self, _: Stream, bytes: &[u8]) -> Result<Delivery, AdapterError> {
        self.log(format!("write {}", Bytes::from(bytes)), Delivery::Done)
    }

    fn trap_signals(&self) -> Result<(), AdapterError> {
        Ok(())
    }

    fn pause(&self, duration: Duration) -> Result<Option<i32>, AdapterError> {
        self.log(format!("pause {duration:?}"), None)
    }

    fn await_signal(&self, _: bool) -> Result<Input, AdapterError> {
        self.log("await signal", Input::Signal(15))
    }

    fn compute(&self, _: &crate::ports::Computation, _: &Call) -> Result<Exit, AdapterError> {
        Err(AdapterError::new("this world has no bash"))
    }

    fn run_for_real(&self, call: &Call) -> Result<Exit, AdapterError> {
        self.log(format!("real {}", call.argv[0]), Exit::Code(3))
    }
}
