//! What every state store must do.

use std::path::Path;

use anyhow::anyhow;

use super::file::FileStore;
use super::folder::{Folder, Kind};
use super::memory::MemoryStore;
use super::sqlite::SqliteStore;
use crate::domain::replay::{Counter, Entry, Fact};
use crate::domain::text::Bytes;
use crate::ports::{SessionName, StateStore};

pub fn folder(root: &Path, id: u64) -> Folder {
    let folder = Folder::new(root, Kind::Session, SessionName { scenario: 1, id });
    folder.create().unwrap();
    folder
}

pub fn entry(count: u64, capture: impl Into<Bytes>) -> Entry {
    Entry {
        fact: Fact::Bound,
        counters: vec![(Counter::count(1), count)],
        captures: [("id".into(), capture.into())].into(),
    }
}

pub fn read(store: &dyn StateStore) -> (u64, Option<Bytes>) {
    let mut seen = (0, None);
    let committed = store.transact(&mut |progress| {
        seen = (
            progress.counter(Counter::count(1))?,
            progress.captured("id")?,
        );
        Ok(None)
    });
    assert_eq!(committed.unwrap(), None);
    seen
}

type Store = Box<dyn StateStore>;

fn for_each_store(check: impl Fn(Store, Store)) {
    let makers: [fn(Folder) -> Store; 3] = [
        |_| Box::new(MemoryStore::default()),
        |folder| {
            FileStore::create(&folder, 10, 100)
                .map(|()| Box::new(FileStore(folder)))
                .unwrap()
        },
        |folder| {
            SqliteStore::create(&folder)
                .map(|()| Box::new(SqliteStore(folder)))
                .unwrap()
        },
    ];
    for make in makers {
        let root = tempfile::tempdir().unwrap();
        check(make(folder(root.path(), 1)), make(folder(root.path(), 2)));
    }
}

#[test]
fn commits_are_read_back_in_order_and_only_by_their_own_session() {
    for_each_store(|store, other| {
        let entries = [entry(1, "a"), entry(2, Bytes(vec![0xff, 0, b'\n']))];
        let ids = entries.clone().map(|entry| {
            store
                .transact(&mut |_| Ok(Some(entry.clone())))
                .unwrap()
                .unwrap()
        });
        assert!(ids[0] < ids[1]);
        assert_eq!(read(&*store), (2, Some(Bytes(vec![0xff, 0, b'\n']))));
        assert_eq!(
            store.journal().unwrap(),
            ids.into_iter().zip(entries).collect::<Vec<_>>()
        );
        assert_eq!(
            (read(&*other), other.journal().unwrap()),
            ((0, None), Vec::new())
        );
    });
}

#[test]
fn a_failed_decision_changes_nothing_and_keeps_its_message() {
    for_each_store(|store, _| {
        assert_eq!(
            store
                .transact(&mut |_| Err(anyhow!("no")))
                .unwrap_err()
                .to_string(),
            "no"
        );
        assert!(store.journal().unwrap().is_empty());
    });
}

#[test]
fn many_captures_keep_their_latest_values() {
    for_each_store(|store, _| {
        for (names, value) in [(0..100, "old"), (50..100, "new")] {
            let captures = names.map(|n| (format!("c{n}"), value.into())).collect();
            let mut entry = Some(Entry {
                captures,
                ..Entry::of(Fact::Bound)
            });
            store.transact(&mut |_| Ok(entry.take())).unwrap();
        }
        let mut values = Vec::new();
        store
            .transact(&mut |progress| {
                for n in 0..=100 {
                    values.push(progress.captured(&format!("c{n}"))?);
                }
                Ok(None)
            })
            .unwrap();
        assert_eq!(
            values,
            [
                vec![Some("old".into()); 50],
                vec![Some("new".into()); 50],
                vec![None]
            ]
            .concat()
        );
    });
}

#[test]
fn concurrent_transactions_lose_no_update() {
    for_each_store(|store, _| {
        let increment = || {
            store
                .transact(&mut |progress| {
                    Ok(Some(entry(progress.counter(Counter::count(1))? + 1, "")))
                })
                .unwrap()
        };
        std::thread::scope(|scope| {
            (0..8).for_each(|_| {
                drop(scope.spawn(|| (0..25).for_each(|_| assert!(increment().is_some()))))
            })
        });
        assert_eq!(
            (read(&*store).0, store.journal().unwrap().len()),
            (200, 200)
        );
    });
}
