//! Entry points for the targets in `fuzz/`, which cannot reach private parsers. Each panics on a finding.

use std::fs;

use crate::adapters::state::StateFolder;
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::parse_scenario;
use crate::domain::conversation::{Action, Dialogue};
use crate::domain::pattern::{Scope, Variables};
use crate::domain::redaction::Redactor;
use crate::domain::replay::{Call, Decision, Entry, Fact, Matcher};
use crate::domain::scenario::{Events, Findings, Fixtures, Meta, Scenario, Script};
use crate::domain::system::{Environment, Places};
use crate::domain::text::{Bytes, Glob, GoDuration, go_regex};
use crate::domain::validation::validate;
use crate::ports::{Backend, NewSession, ScenarioSource, SessionInfo, SessionKey, Sessions};

/// The same bytes as the scenario and as every fixture, in an empty environment.
struct Input(Vec<u8>);

impl ScenarioSource for Input {
    fn read(&self) -> (Scenario, Findings) {
        parse_scenario("s", &self.0)
    }
}

impl Fixtures for Input {
    fn open(&self, _: &Bytes) -> anyhow::Result<Box<dyn std::io::BufRead>> {
        Ok(Box::new(std::io::Cursor::new(self.0.clone())))
    }

    fn locate(&self, _: &Bytes) -> anyhow::Result<()> {
        Ok(())
    }
}

impl Environment for Input {
    fn var(&self, _: &str) -> Option<Bytes> {
        None
    }

    fn vars(&self) -> Vec<(String, Bytes)> {
        Vec::new()
    }
}

fn halves(data: &[u8]) -> (&[u8], &[u8]) {
    bstr::ByteSlice::split_once_str(data, "§").unwrap_or((data, b""))
}

fn with_scope(work: impl FnOnce(&mut Scope)) {
    let (meta, places, nothing) = (Meta::default(), Places::default(), Input(Vec::new()));
    work(&mut Scope::new(
        &Variables::new(&meta, &places, &nothing),
        &|_| Ok(None),
    ));
}

pub fn pattern(data: &[u8]) {
    let (pattern, text) = halves(data);
    let words = |text: &[u8]| Vec::from_iter(text.split(|&byte| byte == b'\n').map(Bytes::from));
    with_scope(|scope| {
        assert!(scope.matches(pattern, pattern).unwrap());
        let _ = (
            scope.matches(pattern, text),
            scope.matches_argv(&words(pattern), &words(text)),
        );
    });
}

pub fn regex(data: &[u8]) {
    if let Ok(source) = str::from_utf8(data)
        && let Ok(regex) = go_regex::compile(source)
    {
        assert_eq!(
            Vec::from_iter(
                regex
                    .capture_names()
                    .flatten()
                    .filter(|name| !go_regex::group_names(source).contains(&(*name).into()))
            ),
            [""; 0]
        );
    }
}

pub fn duration_and_glob(data: &[u8]) {
    let (source, name) = halves(data);
    let Ok(source) = str::from_utf8(source) else {
        return;
    };
    if let Ok(duration) = source.parse::<GoDuration>() {
        assert_eq!(duration.to_string().parse(), Ok(duration));
    }
    let _ = source
        .parse::<Glob>()
        .map(|glob| glob.matches(&String::from_utf8_lossy(name)));
}

pub fn scenario(data: &[u8]) {
    let input = Input(data.into());
    validate(&input, &input, RENDERERS);
}

pub fn script(data: &[u8]) {
    let (events, input) = halves(data);
    let script = Script {
        events: Events::File("f".into()),
        jsonrpc: true,
        strict_json: true,
        timeout: None,
        expects: 0,
    };
    let mut redactor = Redactor::for_replay(&[], &Input(Vec::new()));
    redactor.json_fields.push("id".into());
    let mut dialogue = Dialogue::new(
        &script,
        read_events(&script.events, &Input(events.into())).unwrap(),
        &redactor,
    );
    let mut lines = input.split_inclusive(|&byte| byte == b'\n');
    with_scope(|scope| {
        while let Ok(Some(action)) = dialogue.next_action() {
            if let Action::Write(_, text) = action {
                redactor.mask(&dialogue.addressed(text));
            } else if let Action::Receive = action {
                let Some(line) = lines.next() else { break };
                let _ = dialogue.receive(
                    scope,
                    &line[..line
                        .len()
                        .min(dialogue.bytes_wanted().unwrap_or(usize::MAX))],
                );
            }
        }
    });
}

/// Every four bytes overwrite one byte of one state file.
pub fn state(data: &[u8]) {
    let (root, input) = (tempfile::tempdir().unwrap(), Input(Vec::new()));
    let step = r#"{match: {argv: [a, '{{ .temp "t" }}']}, calls: {max: 9}}"#;
    let scenario = parse_scenario(
        "s",
        format!(
            "{{meta: {{name: n, order: any}}, steps: [{}]}}",
            [step; 6].join(",")
        )
        .as_bytes(),
    )
    .0;
    let key = SessionKey {
        scenario: "s".into(),
        id: "i".into(),
    };
    let info = SessionInfo {
        key: key.clone(),
        file: "s".into(),
        backend: Backend::File,
        meta: scenario.meta.clone(),
        places: Places::default(),
    };
    let sessions = StateFolder(root.path().into());
    let new = NewSession {
        info,
        scenario: &scenario,
        capture_count: 2,
        owned: false,
        install: &|_| Ok(()),
    };
    let folder = sessions.open_or_create(new).unwrap().intercepts();
    let exercise = || {
        let Ok(Some(session)) = sessions.open(&key) else {
            return;
        };
        let variables = Variables::new(&session.info().meta, &session.info().places, &input);
        let call = Call {
            argv: vec!["a".into(), "/tmp/x".into()],
            cwd: "/".into(),
            stdin: None,
        };
        let _ = session.state().transact(&mut |progress| {
            let matcher = Matcher {
                plan: session.plan(),
                progress,
                variables: &variables,
                fixtures: &input,
                call: &call,
            };
            let Decision::Matched(taken) = matcher.decide()? else {
                return Ok(None);
            };
            Ok(Some(Entry {
                fact: Fact::Bound,
                counters: taken.counters,
                captures: taken.bound,
            }))
        });
        crate::app::verify::verify(&*session, &input, false);
    };
    exercise();
    for &[file, high, low, value] in data.as_chunks().0 {
        let path = folder
            .with_file_name(["snapshot", "progress.json", "journal.jsonl"][usize::from(file % 3)]);
        let mut content = fs::read(&path).unwrap();
        let at = usize::from(u16::from_be_bytes([high, low])) % content.len();
        content[at] = value;
        std::io::Write::write_all(
            &mut fs::File::options().write(true).open(path).unwrap(),
            &content,
        )
        .unwrap();
    }
    exercise();
}
