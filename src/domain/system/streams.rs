//! What a command under test read and printed, as far as that was kept.

use crate::domain::limits;
use crate::domain::text::Bytes;

#[derive(Clone, Debug, Default)]
pub struct Streams {
    pub stdin: KeptStream,
    pub stdout: KeptStream,
    pub stderr: KeptStream,
}

#[derive(Clone, Debug, Default)]
pub struct KeptStream {
    pub bytes: Bytes,
    /// More came than the limit allows, and only the beginning is here.
    pub is_cut: bool,
}

impl KeptStream {
    pub fn append(&mut self, more: &[u8]) {
        let room = limits::KEPT_STREAM_BYTES - self.bytes.len();
        self.is_cut |= more.len() > room;
        self.bytes.0.extend(&more[..more.len().min(room)]);
    }
}
