//! Where the progress of a session is stored.

use std::path::PathBuf;

use crate::domain::replay::{Counter, Entry, EntryId, Progress};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;
use crate::domain::validation::ValidScenario;

/// Looks at a session's progress, and gives the entry to commit, if any.
pub type Transaction<'a> = &'a mut dyn FnMut(&dyn Progress) -> Option<Entry>;

/// The journal of one session, and the progress that follows from it.
///
/// Many processes use one session at once, and any of them may be killed at any moment.
pub trait StateStore: Send + Sync {
    /// Calls `decide` with every other writer shut out, and commits the entry that it returns:
    /// the entry joins the journal, and its counters and captures take their new values, all at
    /// once or not at all. Gives the id of that entry.
    fn transact(&self, decide: Transaction) -> Result<Option<EntryId>, AdapterError>;

    /// Every entry that was committed, in order.
    fn journal(&self) -> Result<Vec<(EntryId, Entry)>, AdapterError>;
}

impl dyn StateStore + '_ {
    /// Runs a transaction whose decision may fail, or have a result besides its entry.
    pub(crate) fn decide<T, E: From<AdapterError>>(
        &self,
        mut decide: impl FnMut(&dyn Progress) -> Result<(T, Option<Entry>), E>,
    ) -> Result<(T, Option<EntryId>), E> {
        let mut outcome = Err(AdapterError::new("the state store skipped a transaction").into());
        let id = self.transact(&mut |progress| match decide(progress) {
            Ok((result, entry)) => {
                outcome = Ok(result);
                entry
            }
            Err(error) => {
                outcome = Err(error);
                None
            }
        })?;
        Ok((outcome?, id))
    }

    pub(crate) fn append(&self, entry: &Entry) -> Result<(), AdapterError> {
        self.transact(&mut |_| Some(entry.clone()))?;
        Ok(())
    }

    pub(crate) fn captured(&self, name: &str) -> Result<Option<Bytes>, AdapterError> {
        let (value, _) =
            self.decide(|progress| Ok::<_, AdapterError>((progress.captured(name)?, None)))?;
        Ok(value)
    }
}

/// A way to store the progress of sessions, chosen by name with `--state-backend`.
///
/// The scenario, the intercepts and the life of a session's folder are not its concern.
pub trait Backend: Send + Sync {
    /// The name that users choose it by. A session remembers it, so it must not change.
    fn name(&self) -> &'static str;

    /// Makes the empty store of a new session. The folder is renamed before the store is opened.
    ///
    /// Other processes may be making and removing the stores of other sessions meanwhile.
    fn create(&self, place: &StorePlace, capacity: Capacity) -> Result<(), AdapterError>;

    /// Opens a store that [`Backend::create`] made, perhaps in another process.
    ///
    /// Every intercepted call does this, so it should be quick. If the store is gone, this or its
    /// first use must fail rather than start over.
    fn open(&self, place: &StorePlace) -> Result<Box<dyn StateStore>, AdapterError>;

    /// Removes what the store keeps outside the session's folder, just before that is deleted.
    ///
    /// A damaged session cannot say which backend it used, so each backend is told of every one.
    fn remove(&self, _place: &StorePlace) -> Result<(), AdapterError> {
        Ok(())
    }
}

/// Where the store of one session belongs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StorePlace {
    /// The session's own folder. It counts as last used when a file directly in it last changed.
    pub folder: PathBuf,
    /// A name for the session, of letters, digits and `-`, that stays the same when the folder moves.
    pub id: String,
}

/// The most that a session will store, for a backend that lays out its tables at the start.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Capacity {
    /// Every [`Counter::index`] is below this.
    pub counters: u64,
    /// The number of different capture names.
    pub captures: u64,
}

impl Capacity {
    pub(crate) fn of(scenario: &ValidScenario) -> Self {
        Self {
            counters: scenario.steps().len() as u64 * u64::from(Counter::PER_STEP),
            captures: scenario.most_captures() as u64,
        }
    }
}
