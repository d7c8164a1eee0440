//! Gives each value that varies a capture, beside those that a scenario has already, and the part of
//! a pattern that binds it or refers to it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::domain::pattern::ANY;
use crate::domain::scenario::Order;
use crate::domain::text::Bytes;

/// Each stub numbers its captures from 1, so that equal calls give equal stubs.
const STUB_CAPTURE: &str = "stub";

struct Capture {
    id: String,
    /// The pattern that binds it, or checks it once bound.
    binder: String,
    block: usize,
}

impl Capture {
    fn reference(&self) -> String {
        format!("{{{{ .capture.{} }}}}", self.id)
    }
}

#[derive(Default)]
pub struct Captures {
    by_value: HashMap<Vec<u8>, Capture>,
    counts: HashMap<&'static str, usize>,
    pub known: KnownCaptures,
    /// The block of the step being written.
    pub block: usize,
    /// The values that the stub being written has bound. A stub may be called at any time or never,
    /// so it shares no capture with a step.
    pub stub_values: Option<Vec<Vec<u8>>>,
}

impl Captures {
    pub fn id_of(&self, value: &[u8]) -> Option<&str> {
        self.by_value.get(value).map(|capture| capture.id.as_str())
    }

    pub fn binders(&self) -> BTreeMap<String, String> {
        let captures = self.by_value.values();
        captures
            .map(|capture| (capture.id.clone(), capture.binder.clone()))
            .collect()
    }

    /// Gives the id of the new capture, and the part that binds it, which `binder` makes from the id.
    pub fn add(
        &mut self,
        prefix: &'static str,
        value: &[u8],
        binder: impl Fn(&str) -> String,
    ) -> (String, String) {
        let count = self.counts.entry(prefix).or_default();
        let id = self.known.id_for(value, prefix, count);
        let binder = binder(&id);
        let capture = Capture {
            id: id.clone(),
            binder: binder.clone(),
            block: self.block,
        };
        self.by_value.insert(value.into(), capture);
        (id, binder)
    }

    /// The part for a value that has a capture already.
    pub fn bind_again(&self, value: &[u8], order: Order) -> Option<String> {
        let known = self.by_value.get(value)?;
        // Any step of a group may come first, so each must be able to bind.
        if order == Order::Strict && known.block < self.block {
            Some(known.reference())
        } else {
            Some(known.binder.clone())
        }
    }

    /// Gives `None` unless a stub is being written.
    pub fn bind_in_stub(&mut self, value: &[u8]) -> Option<String> {
        let bound = self.stub_values.as_mut()?;
        if bound.iter().any(|known| known == value) {
            return Some(ANY.into());
        }
        bound.push(value.into());
        // Unlike `.temp` and `.vary`, this takes a new value at each call.
        Some(format!("{{{{ .bind \"{STUB_CAPTURE}{}\" }}}}", bound.len()))
    }

    pub fn reference(&self, value: &[u8]) -> Option<String> {
        let Some(bound) = &self.stub_values else {
            return self.by_value.get(value).map(Capture::reference);
        };
        let number = bound.iter().position(|known| known == value)? + 1;
        Some(format!("{{{{ .capture.{STUB_CAPTURE}{number} }}}}"))
    }
}

#[derive(Clone, Default)]
pub struct KnownCaptures {
    /// The id that has held each value in this run.
    pub ids: BTreeMap<Bytes, String>,
    pub taken: BTreeSet<String>,
}

impl KnownCaptures {
    /// `count` is the last number that was given out with this prefix.
    pub fn id_for(&self, value: &[u8], prefix: &str, count: &mut usize) -> String {
        if let Some(id) = self.ids.get(&Bytes::from(value)) {
            return id.clone();
        }
        loop {
            *count += 1;
            let id = format!("{prefix}{count}");
            if !self.taken.contains(&id) {
                return id;
            }
        }
    }
}
