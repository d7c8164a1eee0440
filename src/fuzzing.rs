//! Entry points for the targets in `fuzz/`, which cannot reach private parsers. Each panics on a finding.

use std::fs::File;
use std::io::{BufRead, Cursor, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use bstr::ByteSlice;

use crate::adapters::state::{Backends, FileBackend, StateFolder};
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::{YamlData, parse_scenario};
use crate::app::session::verify::verify;
use crate::domain::conversation::{Action, Dialogue};
use crate::domain::lines::{LineTrace, ShellScript};
use crate::domain::pattern::{Scope, Variables, escaped};
use crate::domain::redaction::{CallTexts, Redactor, rewritten};
use crate::domain::replay::{Baseline, Call, CallJudge, Decision, Entry, Fact, Matcher};
use crate::domain::scenario::{Fixtures, Meta, Protocol};
use crate::domain::system::{AdapterError, Environment, Places};
use crate::domain::text::{Bytes, Glob, GoDuration, go_regex};
use crate::domain::validation::{Permissions, ValidEvents, ValidScript, Validation, validate};
use crate::ports::{NewSession, SessionInfo, SessionKey, Sessions};

/// The same bytes as every fixture, in an empty environment.
struct Everything(Vec<u8>);

const NOTHING: &Everything = &Everything(Vec::new());

impl Fixtures for Everything {
    fn open(&self, _: &Bytes) -> Result<Box<dyn BufRead>, AdapterError> {
        Ok(Box::new(Cursor::new(self.0.clone())))
    }

    fn locate(&self, _: &Bytes) -> Result<(), AdapterError> {
        Ok(())
    }
}

impl Environment for Everything {
    fn var(&self, _: &str) -> Option<Bytes> {
        None
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        Vec::new()
    }
}

fn halves(data: &[u8]) -> (&[u8], &[u8]) {
    data.split_once_str("§").unwrap_or((data, b""))
}

fn with_scope(work: impl FnOnce(&mut Scope)) {
    let meta = Meta::default();
    let places = Places::default();
    let variables = Variables::new(&meta, &places, NOTHING);
    work(&mut Scope::new(&variables, &|_| Ok(None)));
}

fn validated(scenario: &[u8], fixtures: &Everything) -> Validation {
    validate(
        parse_scenario("s", scenario),
        &Permissions::default(),
        fixtures,
        &RENDERERS,
    )
}

/// The first half is a pattern and the second a text.
pub fn pattern(data: &[u8]) {
    let (source, text) = halves(data);
    let words = |text: &[u8]| Vec::from_iter(text.split_str("\n").map(Bytes::from));
    with_scope(|scope| {
        // Once its braces are escaped, any text is a pattern for itself.
        assert!(scope.matches(&escaped(text), text).unwrap());
        let _ = scope.matches(source, text);
        let _ = scope.matches_argv(&words(source), &words(text));
    });
}

/// The input is a Go regex, whose group names must be found without compiling it.
pub fn regex(data: &[u8]) {
    let Ok(source) = str::from_utf8(data) else {
        return;
    };
    let Ok(compiled) = go_regex::compile(source) else {
        return;
    };
    let found = go_regex::group_names(source);
    for name in compiled.capture_names().flatten() {
        assert!(found.contains(&name.into()), "the group {name} was missed");
    }
}

/// The first half is a duration or a glob, and the second a name.
pub fn duration_and_glob(data: &[u8]) {
    let (source, name) = halves(data);
    let Ok(source) = str::from_utf8(source) else {
        return;
    };
    if let Ok(duration) = source.parse::<GoDuration>() {
        assert_eq!(duration.to_string().parse(), Ok(duration));
    }
    if let Ok(glob) = source.parse::<Glob>() {
        glob.matches(&name.to_str_lossy());
    }
}

/// The input is a scenario, and each of its fixtures.
pub fn scenario(data: &[u8]) {
    let Validation { scenario, problems } = validated(data, &Everything(data.into()));
    assert_eq!(scenario.is_some(), problems.errors.is_empty());
}

/// The first half is a script file and the second the caller's input.
pub fn script(data: &[u8]) {
    let (file, input) = halves(data);
    let script = ValidScript {
        is_mcp: false,
        events: ValidEvents::File("f".into()),
        protocol: Some([Protocol::Jsonrpc, Protocol::Lsp][data.len() % 2]),
        ignore_json: vec!["params.*.a".into()],
        any_order: data.len() % 4 > 1,
        strict_json: true,
        timeout: None,
        expects: 0,
        answers: 0,
    };
    let mut redactor = Redactor::for_credentials();
    redactor.json_fields.push("id".into());
    let events = script.events.read(&Everything(file.into())).unwrap();
    let mut dialogue = Dialogue::new(&script, events, &redactor);
    let mut lines = input.lines_with_terminator();
    with_scope(|scope| {
        while let Ok(Some(action)) = dialogue.next_action() {
            match action {
                Action::Write(_, text) => {
                    redactor.mask(&dialogue.addressed(text).text);
                }
                Action::Receive => {
                    let Some(line) = lines.next() else { break };
                    let wanted = dialogue.bytes_wanted().unwrap_or(line.len());
                    let _ = dialogue.receive(scope, &line[..wanted.min(line.len())]);
                }
                _ => {}
            }
        }
    });
}

/// The first half is a shell script, and the second the log of its run.
pub fn shell(data: &[u8]) {
    let (text, log) = halves(data);
    let scripts = [ShellScript::new("s".into(), text.into())];
    let marked = scripts[0].with_markers(0, Path::new("log"));
    assert_eq!(marked.find_iter("\n").count(), text.find_iter("\n").count());
    let redactor = Redactor::default();
    let trace = LineTrace::new(&scripts, log, &redactor);
    trace.coverage();
    trace.site_at(log.len());
    trace.site_of_call(log);
}

/// The first half is a command line, and the second what the command prints, which may be an archive.
pub fn secrets(data: &[u8]) {
    let (line, output) = halves(data);
    let argv = Vec::from_iter(line.split_str("\n").map(Bytes::from));
    let mut redactor = Redactor::for_credentials();
    redactor.learn_public(output);
    redactor.learn_call(&CallTexts {
        argv: &argv,
        stdin: line,
        stdout: output,
    });
    redactor.learn(output).unwrap();
    for index in 0..argv.len() {
        redactor.find_in_argument(&argv, index);
    }
    let _ = rewritten(output, &mut |text| {
        for secret in redactor.find_in_member(text) {
            redactor.placeholder(&secret.text, &mut |_| Some(1));
        }
        Some(redactor.mask(text).0)
    });
}

/// Every four bytes overwrite one byte of one state file.
pub fn state(data: &[u8]) {
    let step = r#"{match: {argv: [a, '{{ .temp "t" }}']}, calls: {max: 9}}"#;
    let text = format!(
        "{{meta: {{name: n, order: any}}, steps: [{}]}}",
        [step; 6].join(",")
    );
    let scenario = validated(text.as_bytes(), NOTHING).scenario.unwrap();
    let key = SessionKey {
        scenario: "s".into(),
        id: "i".into(),
    };
    let info = SessionInfo {
        holds_calls: false,
        has_report: false,
        baseline: Baseline::default(),
        key: key.clone(),
        file: "s".into(),
        backend: "file".into(),
        meta: scenario.meta().clone(),
        places: Places::default(),
    };
    let root = tempfile::tempdir().unwrap();
    let sessions = StateFolder {
        is_temporary: false,
        path: root.path().into(),
        backends: Backends(vec![Arc::new(FileBackend)]),
    };
    let new = NewSession {
        is_in_place: false,
        has_guard: true,
        info,
        scenario: &scenario,
        owned: false,
        commands: &[],
        install: &|_| Ok(()),
    };
    let intercepts = sessions.open_or_create(new).unwrap().intercepts();

    call_and_verify(&sessions, &key);
    for &[file, high, low, value] in data.as_chunks().0 {
        let name = ["snapshot", "progress.json", "journal.jsonl"][usize::from(file % 3)];
        let mut file = File::options()
            .write(true)
            .open(intercepts.with_file_name(name))
            .unwrap();
        let at = u64::from(u16::from_be_bytes([high, low])) % file.metadata().unwrap().len();
        file.seek(SeekFrom::Start(at)).unwrap();
        file.write_all(&[value]).unwrap();
    }
    call_and_verify(&sessions, &key);
}

fn call_and_verify(sessions: &dyn Sessions, key: &SessionKey) {
    let Ok(Some(session)) = sessions.open(key) else {
        return;
    };
    let info = session.info();
    let variables = Variables::new(&info.meta, &info.places, NOTHING);
    let call = Call {
        argv: vec!["a".into(), "/tmp/x".into()],
        cwd: "/".into(),
        ..Call::default()
    };
    let _ = session.state().transact(&mut |progress| {
        let matcher = Matcher {
            plan: session.plan(),
            progress,
            judge: CallJudge {
                variables: &variables,
                fixtures: NOTHING,
                call: &call,
                baseline: &info.baseline,
                changed_variables: &[],
                yaml: &YamlData,
            },
        };
        let Ok(Decision::Matched(taken)) = matcher.decide() else {
            return None;
        };
        Some(Entry {
            fact: Fact::Bound,
            counters: taken.counters,
            captures: taken.bound,
        })
    });
    verify(&*session, NOTHING, false);
}
