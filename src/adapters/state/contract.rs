//! What every backend must do.

use std::path::Path;
use std::{fs, thread};

use crate::domain::replay::{Counter, Entry, EntryId, Fact};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::ports::{Backend, Capacity, StateStore, StorePlace};

const CAPACITY: Capacity = Capacity {
    counters: 10,
    captures: 100,
};
const COUNTER: Counter = Counter(5);
const CAPTURE: &str = "id";

/// Runs the contract suite that every backend must pass, in temporary folders.
///
/// # Panics
/// With the rule that the backend broke.
pub fn check_backend(backend: &dyn Backend) {
    let checks = [
        commits_are_read_back_in_order_and_only_by_their_own_session,
        a_transaction_without_an_entry_changes_nothing,
        many_captures_keep_their_latest_values,
        concurrent_transactions_lose_no_update,
        a_removed_store_does_not_start_over,
    ];
    for check in checks {
        let root = tempfile::tempdir().expect("a temporary folder can be made");
        check(&Subject {
            backend,
            root: root.path(),
        });
    }
}

struct Subject<'a> {
    backend: &'a dyn Backend,
    root: &'a Path,
}

impl Subject<'_> {
    /// Makes a store as a session does, in a folder that is then renamed.
    fn create(&self) -> StorePlace {
        let id = uuid::Uuid::new_v4().to_string();
        let unfinished = StorePlace {
            folder: self.root.join("unfinished"),
            id: id.clone(),
        };
        fs::create_dir(&unfinished.folder).expect("a folder can be made");
        self.backend
            .create(&unfinished, CAPACITY)
            .expect("the store can be created");
        let folder = self.root.join(&id);
        fs::rename(&unfinished.folder, &folder).expect("the folder can be renamed");
        StorePlace { folder, id }
    }

    /// Each call opens the store anew, so the checks do too.
    fn open(&self, place: &StorePlace) -> Box<dyn StateStore> {
        self.backend.open(place).expect("the store can be opened")
    }

    fn commit(&self, place: &StorePlace, entry: &Entry) -> EntryId {
        let committed = self.open(place).transact(&mut |_| Some(entry.clone()));
        committed
            .expect("an entry can be committed")
            .expect("a committed entry has an id")
    }

    fn journal(&self, place: &StorePlace) -> Vec<(EntryId, Entry)> {
        self.open(place).journal().expect("the journal can be read")
    }
}

pub fn sample_entry(count: u64, capture: &[u8]) -> Entry {
    Entry {
        fact: Fact::Bound,
        counters: vec![(COUNTER, count)],
        captures: [(CAPTURE.into(), capture.into())].into(),
    }
}

/// The values that [`sample_entry`] sets.
pub fn read_sample(store: &dyn StateStore) -> (u64, Option<Vec<u8>>) {
    let (values, _) = store
        .decide(|progress| {
            let values = (progress.counter(COUNTER)?, progress.capture(CAPTURE)?);
            Ok::<_, AdapterError>((values, None))
        })
        .expect("the progress can be read");
    values
}

fn commits_are_read_back_in_order_and_only_by_their_own_session(subject: &Subject) {
    let own = subject.create();
    let other = subject.create();
    let not_text = vec![0xff, 0, b'\n'];
    let mut committed = Vec::new();
    for entry in [sample_entry(1, b"a"), sample_entry(2, &not_text)] {
        committed.push((subject.commit(&own, &entry), entry));
    }
    assert!(
        committed[0].0 < committed[1].0,
        "later entries have higher ids"
    );
    assert_eq!(
        read_sample(&*subject.open(&own)),
        (2, Some(not_text)),
        "the latest values are read"
    );
    assert_eq!(
        subject.journal(&own),
        committed,
        "the journal has every entry, in order"
    );
    assert_eq!(
        read_sample(&*subject.open(&other)),
        (0, None),
        "sessions share no progress"
    );
    assert_eq!(subject.journal(&other), [], "sessions share no journal");
}

fn a_transaction_without_an_entry_changes_nothing(subject: &Subject) {
    let place = subject.create();
    assert_eq!(
        subject.open(&place).transact(&mut |_| None),
        Ok(None),
        "no entry has no id"
    );
    assert_eq!(subject.journal(&place), [], "nothing was committed");
}

fn many_captures_keep_their_latest_values(subject: &Subject) {
    let place = subject.create();
    for (numbers, value) in [(0..100, "old"), (50..100, "new")] {
        let captures = numbers
            .map(|number| (format!("c{number}"), value.into()))
            .collect();
        subject.commit(
            &place,
            &Entry {
                captures,
                ..Entry::of(Fact::Bound)
            },
        );
    }
    let store = subject.open(&place);
    for (name, value) in [
        ("c0", Some("old")),
        ("c49", Some("old")),
        ("c50", Some("new")),
        ("c99", Some("new")),
        ("c100", None),
    ] {
        assert_eq!(
            store.captured(name),
            Ok(value.map(Bytes::from)),
            "the capture {name} has its latest value"
        );
    }
}

fn concurrent_transactions_lose_no_update(subject: &Subject) {
    let place = subject.create();
    let increment = || {
        let committed = subject.open(&place).transact(&mut |progress| {
            let count = progress.counter(COUNTER).expect("the progress can be read");
            thread::yield_now();
            Some(sample_entry(count + 1, b""))
        });
        committed.expect("a writer waits for its turn");
    };
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                for _ in 0..25 {
                    increment();
                }
            });
        }
    });
    let (count, _) = read_sample(&*subject.open(&place));
    assert_eq!(count, 200, "writers are shut out while another decides");
    assert_eq!(subject.journal(&place).len(), 200, "no entry is lost");
}

fn a_removed_store_does_not_start_over(subject: &Subject) {
    let removed = subject.create();
    let kept = subject.create();
    subject.commit(&kept, &sample_entry(1, b""));
    subject
        .backend
        .remove(&removed)
        .expect("the store can be removed");
    fs::remove_dir_all(&removed.folder).expect("the folder can be removed");
    let journal = subject
        .backend
        .open(&removed)
        .and_then(|store| store.journal());
    assert!(journal.is_err(), "a store that is gone is an error");
    assert_eq!(subject.journal(&kept).len(), 1, "other sessions stay");
}
