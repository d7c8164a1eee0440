//! What a test printed. A suite keeps it out of memory until a report shows it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct TestOutput {
    pub stdout: String,
    pub stderr: String,
}

impl TestOutput {
    /// The streams that are not empty, by name.
    pub fn streams(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let streams = [("stdout", &self.stdout), ("stderr", &self.stderr)];
        streams.into_iter().filter(|(_, text)| !text.is_empty())
    }
}

#[derive(Serialize, Deserialize)]
pub enum KeptOutput {
    InMemory(TestOutput),
    /// This reads it back.
    #[serde(skip)]
    SetAside(Box<dyn Fn() -> TestOutput + Send + Sync>),
}
