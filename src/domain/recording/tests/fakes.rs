//! A store and a fixture sink that live in memory.

use std::collections::HashMap;
use std::io::{self, Cursor, Read, Write};
use std::rc::Rc;
use std::time::Duration;

use crate::domain::recording::observed::call::{
    Channel, FixtureSink, Frame, Frames, RecordingStore,
};
use crate::domain::system::AdapterError;
use crate::domain::text::Bytes;

/// A frame that can be handed out again, since the store is read several times.
#[derive(Clone)]
pub struct KeptFrame {
    pub channel: Channel,
    pub at: Duration,
    pub data: Rc<[u8]>,
}

pub enum Blob {
    Kept(Vec<u8>),
    /// This many zeros, which take no memory however many they are.
    Zeros(u64),
}

#[derive(Default)]
pub struct MemoryRecordingStore {
    pub frames: HashMap<String, Vec<KeptFrame>>,
    pub blobs: HashMap<Bytes, Blob>,
}

impl RecordingStore for MemoryRecordingStore {
    fn frames(&self, call: &str) -> Result<Frames, AdapterError> {
        let kept = self.frames[call].clone();
        let frames = kept.into_iter().map(|frame| {
            Ok(Frame {
                channel: frame.channel,
                at: frame.at,
                data: frame.data.to_vec(),
            })
        });
        Ok(Box::new(frames))
    }

    fn blob(&self, name: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        match &self.blobs[name] {
            Blob::Kept(content) => Ok(Box::new(Cursor::new(content.clone()))),
            Blob::Zeros(length) => Ok(Box::new(io::repeat(0).take(*length))),
        }
    }
}

/// Names its fixtures by number, as in `1.stdout`.
#[derive(Default)]
pub struct MemorySink {
    pub fixtures: HashMap<Bytes, Vec<u8>>,
}

impl FixtureSink for MemorySink {
    fn store(
        &mut self,
        extension: &str,
        fill: &mut dyn FnMut(&mut dyn Write) -> Result<(), AdapterError>,
    ) -> Result<Bytes, AdapterError> {
        let mut content = Vec::new();
        fill(&mut content)?;
        let path = Bytes::from(format!("{}.{extension}", self.fixtures.len() + 1));
        self.fixtures.insert(path.clone(), content);
        Ok(path)
    }

    fn reopen(&self, path: &Bytes) -> Result<Box<dyn Read>, AdapterError> {
        Ok(Box::new(Cursor::new(self.fixtures[path].clone())))
    }
}
