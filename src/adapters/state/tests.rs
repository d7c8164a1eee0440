//! The contracts of the backends and of the places that hold sessions.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::contract::check_backend;
use super::file::FileBackend;
use super::memory::MemoryStore;
use super::memory_sessions::MemorySessions;
use super::root::StateFolder;
use super::session::Backends;
use super::sqlite::SqliteBackend;
use crate::adapters::templates::RENDERERS;
use crate::adapters::yaml::parse_scenario;
use crate::domain::replay::{Baseline, Entry, Fact};
use crate::domain::system::{AdapterError, Places};
use crate::domain::validation::{Permissions, validate};
use crate::ports::{
    Backend, Capacity, NewSession, OpenSession, Owner, SessionInfo, SessionKey, Sessions,
    StateStore, StorePlace, SweepAction,
};

#[derive(Default)]
struct MemoryBackend(Mutex<HashMap<String, MemoryStore>>);

impl Backend for MemoryBackend {
    fn name(&self) -> &'static str {
        "memory"
    }

    fn create(&self, place: &StorePlace, _: Capacity) -> Result<(), AdapterError> {
        self.0
            .lock()
            .unwrap()
            .insert(place.id.clone(), MemoryStore::default());
        Ok(())
    }

    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError> {
        let store = self.0.lock().unwrap().get(&place.id).cloned();
        Ok(Box::new(
            store.ok_or_else(|| AdapterError::new("it is gone"))?,
        ))
    }

    fn remove(&self, place: &StorePlace) -> Result<(), AdapterError> {
        self.0.lock().unwrap().remove(&place.id);
        Ok(())
    }
}

#[test]
fn the_file_backend_keeps_the_contract() {
    check_backend(&FileBackend);
}

#[test]
fn the_sqlite_backend_keeps_the_contract() {
    check_backend(&SqliteBackend);
}

#[test]
fn the_memory_store_keeps_the_contract() {
    check_backend(&MemoryBackend::default());
}

struct Subject<'a> {
    sessions: &'a dyn Sessions,
    backend: &'a str,
}

fn key(id: &str) -> SessionKey {
    SessionKey {
        scenario: "/s.yaml".into(),
        id: id.into(),
    }
}

impl Subject<'_> {
    fn try_create(
        &self,
        id: &str,
        owned: bool,
        installed: Result<(), AdapterError>,
    ) -> Result<Box<dyn OpenSession>, AdapterError> {
        let parsed = parse_scenario(
            "s.yaml",
            b"{meta: {name: n}, steps: [{match: {argv: [ship]}, respond: {exit: 3}}]}",
        );
        let scenario = validate(parsed, &Permissions::default(), &[], &RENDERERS)
            .scenario
            .unwrap();
        let info = SessionInfo {
            holds_calls: false,
            has_report: false,
            baseline: Baseline::default(),
            key: key(id),
            file: "s.yaml".into(),
            backend: self.backend.into(),
            meta: scenario.meta().clone(),
            places: Places::default(),
        };
        self.sessions.open_or_create(NewSession {
            is_in_place: false,
            has_guard: true,
            info,
            scenario: &scenario,
            owned,
            commands: &[],
            install: &|_| installed.clone(),
        })
    }

    fn create(&self, id: &str, owned: bool) -> Box<dyn OpenSession> {
        self.try_create(id, owned, Ok(())).unwrap()
    }

    fn exists(&self, id: &str) -> bool {
        self.sessions.open(&key(id)).unwrap().is_some()
    }

    fn owner(&self, id: &str) -> Owner {
        let kept = self.sessions.sweep(&|_| SweepAction::Keep).unwrap().kept;
        kept.iter()
            .find(|summary| summary.name == key(id).name())
            .unwrap()
            .owner
    }
}

fn for_each_place(check: impl Fn(Subject)) {
    check(Subject {
        sessions: &MemorySessions::default(),
        backend: "memory",
    });
    let backends = Backends(vec![Arc::new(FileBackend), Arc::new(SqliteBackend)]);
    for backend in backends.names() {
        let root = tempfile::tempdir().unwrap();
        let sessions = StateFolder {
            is_temporary: false,
            path: root.path().into(),
            backends: backends.clone(),
        };
        check(Subject {
            sessions: &sessions,
            backend,
        });
    }
}

#[test]
fn a_session_is_found_again_with_its_plan_and_its_progress() {
    for_each_place(|subject| {
        assert!(!subject.exists("a"));
        subject
            .create("a", false)
            .state()
            .append(&Entry::of(Fact::Bound))
            .unwrap();
        let again = subject.create("a", false);
        assert_eq!(again.state().journal().unwrap().len(), 1);
        assert_eq!(again.plan().step(0).unwrap().expectation.label(), "ship");
        assert_eq!(again.plan().reply(0).unwrap().exit, 3);
        drop(again);
        subject.sessions.remove(&key("a")).unwrap();
        assert!(!subject.exists("a"));
    });
}

#[test]
fn a_session_whose_intercepts_fail_does_not_exist() {
    for_each_place(|subject| {
        let error = subject
            .try_create("a", false, Err(AdapterError::new("no room")))
            .err()
            .unwrap();
        assert!(error.to_string().contains("no room"));
        assert!(!subject.exists("a"));
    });
}

#[test]
fn a_lost_call_is_seen_by_whoever_opens_the_session() {
    for_each_place(|subject| {
        assert_eq!(subject.create("a", false).lost_call(), None);
        subject.create("a", false).note_lost_call("no room");
        assert!(
            subject
                .create("a", false)
                .lost_call()
                .unwrap()
                .contains("no room")
        );
    });
}

#[test]
fn an_owner_that_lets_go_without_removing_its_session_is_dead() {
    for_each_place(|subject| {
        subject.create("free", false);
        let owned = subject.create("owned", true);
        assert_eq!(
            [subject.owner("free"), subject.owner("owned")],
            [Owner::Nobody, Owner::Alive]
        );
        drop(owned);
        assert_eq!(subject.owner("owned"), Owner::Dead);

        let swept = subject
            .sessions
            .sweep(&|session| match session.owner {
                Owner::Dead => SweepAction::RemoveIfUnused,
                _ => SweepAction::Keep,
            })
            .unwrap();
        assert_eq!([swept.removed.len(), swept.kept.len()], [1, 1]);
        assert_eq!(
            [subject.exists("free"), subject.exists("owned")],
            [true, false]
        );
    });
}
