//! Chooses between recording and replaying, and wraps a starter to do either.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf};

use super::recording::{FixtureWriter, LineSanitizer};
use super::{Process, Starter, async_trait};

/// Records the stdout of one process as a fixture, or replays the fixture if there is one.
#[must_use = "a recording is kept only by `stop`"]
pub struct Recorder {
    fixture: PathBuf,
    /// This is `None` when replaying.
    recording: Option<Arc<Mutex<FixtureWriter>>>,
}

fn lock(recording: &Mutex<FixtureWriter>) -> MutexGuard<'_, FixtureWriter> {
    recording.lock().unwrap_or_else(PoisonError::into_inner)
}

fn with_path(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

/// Returns `None` if there is a fixture to replay. An empty one is removed and recorded again.
fn begin_recording(
    fixture: &Path,
    sanitizer: Option<LineSanitizer>,
) -> io::Result<Option<Arc<Mutex<FixtureWriter>>>> {
    match fs::metadata(fixture) {
        Ok(found) if !found.is_file() => return Err(io::Error::other("not a regular file")),
        Ok(found) if found.len() > 0 => return Ok(None),
        Ok(_) => fs::remove_file(fixture)?,
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => return Err(error),
    }
    let recording = FixtureWriter::new(fixture, sanitizer)?;
    Ok(Some(Arc::new(Mutex::new(recording))))
}

impl Recorder {
    /// Uses the fixture `path` with `.ndjson` appended. If it is missing or empty, it is recorded.
    pub fn new(path: impl AsRef<Path>, sanitizer: Option<LineSanitizer>) -> io::Result<Self> {
        let fixture = path.as_ref().with_added_extension("ndjson");
        let recording =
            begin_recording(&fixture, sanitizer).map_err(|error| with_path(&fixture, error))?;
        Ok(Self { fixture, recording })
    }

    /// Whether there was a fixture, so that no process will be launched.
    pub fn is_replaying(&self) -> bool {
        self.recording.is_none()
    }

    /// A starter that replays the fixture, or records the one process that it starts through
    /// `starter`.
    pub fn wrap<S: Starter>(&self, starter: S) -> impl Starter + use<S> {
        Wrapped {
            inner: starter,
            fixture: self.fixture.clone(),
            recording: self.recording.clone(),
        }
    }

    /// Keeps the recording, unless it is empty. If the process, the sanitizer or a write failed,
    /// returns that error and keeps nothing. A last line that the client did not read to its end is
    /// left out.
    pub fn stop(self) -> io::Result<()> {
        let Some(recording) = &self.recording else {
            return Ok(());
        };
        lock(recording)
            .keep(&self.fixture)
            .map_err(|error| with_path(&self.fixture, error))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if let Some(recording) = &self.recording {
            lock(recording).discard();
        }
    }
}

struct Wrapped<S> {
    inner: S,
    fixture: PathBuf,
    recording: Option<Arc<Mutex<FixtureWriter>>>,
}

#[async_trait]
impl<S: Starter> Starter for Wrapped<S> {
    async fn start(&self, argv: &[OsString]) -> io::Result<Process> {
        let Some(recording) = self.recording.clone() else {
            return replay(&self.fixture).await;
        };
        // The lock is released here, since it must not be held across an await.
        let claimed = lock(&recording).claim();
        let started = match claimed {
            Ok(()) => self.inner.start(argv).await,
            Err(error) => Err(error),
        };
        let Process {
            stdin,
            stdout,
            exit,
        } = lock(&recording).watch(started)?;
        let stdout = Tee {
            inner: stdout,
            recording: recording.clone(),
        };
        let exit = async move {
            let ended = exit.await;
            lock(&recording).watch(ended)
        };
        Ok(Process::new(stdin, stdout, exit))
    }
}

async fn replay(fixture: &Path) -> io::Result<Process> {
    let stdout = tokio::fs::File::open(fixture)
        .await
        .map_err(|error| with_path(fixture, error))?;
    Ok(Process::new(tokio::io::sink(), stdout, async { Ok(()) }))
}

/// Stores what the client reads, as it reads it.
struct Tee {
    inner: Box<dyn AsyncRead + Send + Unpin>,
    recording: Arc<Mutex<FixtureWriter>>,
}

impl AsyncRead for Tee {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        // A read into a full buffer gives nothing, which would pass for the end of the output.
        if buffer.remaining() == 0 {
            return Poll::Ready(Ok(()));
        }
        let filled_before = buffer.filled().len();
        let read = ready!(Pin::new(&mut self.inner).poll_read(context, buffer));
        let mut recording = lock(&self.recording);
        let stored = read.and_then(|()| recording.store(&buffer.filled()[filled_before..]));
        if stored.is_err() {
            // A read that fails must not have filled anything.
            buffer.set_filled(filled_before);
        }
        Poll::Ready(recording.watch(stored))
    }
}
