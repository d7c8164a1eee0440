use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, ready};

use tempfile::NamedTempFile;
use tokio::io::{AsyncRead, ReadBuf};

use super::{Process, Starter, async_trait};
use crate::adapters::os;

/// Rewrites one line, given without its newline, before it is stored. The client still gets the original.
pub type LineSanitizer =
    Box<dyn Fn(&[u8]) -> Result<Vec<u8>, Box<dyn Error + Send + Sync>> + Send + Sync>;

/// Records the stdout of one process as a fixture, or replays the fixture if there is one.
#[must_use = "a recording is kept only by `stop`"]
pub struct Recorder {
    fixture: PathBuf,
    /// `None` when replaying.
    take: Option<Arc<Mutex<Take>>>,
}

/// A recording under way.
struct Take {
    sanitizer: Option<LineSanitizer>,
    started: bool,
    /// Dropped, and so deleted, when the recording fails or is over.
    file: Option<NamedTempFile>,
    unfinished_line: Vec<u8>,
    failure: Option<io::Error>,
}

fn lock(take: &Mutex<Take>) -> MutexGuard<'_, Take> {
    take.lock().unwrap_or_else(PoisonError::into_inner)
}

fn about(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

impl Recorder {
    /// Uses the fixture `path` with `.ndjson` appended. If that is missing or empty, it is recorded.
    pub fn new(path: impl AsRef<Path>, sanitizer: Option<LineSanitizer>) -> io::Result<Self> {
        let fixture = path.as_ref().with_added_extension("ndjson");
        let prepare = || {
            match fs::metadata(&fixture) {
                Ok(found) if !found.is_file() => {
                    return Err(io::Error::other("not a regular file"));
                }
                Ok(found) if found.len() > 0 => return Ok(None),
                Ok(_) => fs::remove_file(&fixture)?,
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => return Err(error),
            }
            let folder = Path::new(".").join(fixture.parent().unwrap_or(&fixture));
            fs::create_dir_all(&folder)?;
            let file = Some(NamedTempFile::new_in(folder)?);
            Ok(Some(Arc::new(Mutex::new(Take {
                sanitizer,
                started: false,
                file,
                unfinished_line: Vec::new(),
                failure: None,
            }))))
        };
        Ok(Self {
            take: prepare().map_err(|error| about(&fixture, error))?,
            fixture,
        })
    }

    /// Whether there was a fixture, so that no process will be launched.
    pub fn is_replaying(&self) -> bool {
        self.take.is_none()
    }

    /// A starter that replays the fixture, or records the one process that it starts through `starter`.
    pub fn wrap<S: Starter>(&self, starter: S) -> impl Starter + use<S> {
        Wrapped {
            inner: starter,
            fixture: self.fixture.clone(),
            take: self.take.clone(),
        }
    }

    /// Keeps the recording, unless it is empty. If the process, the sanitizer or a write failed, returns
    /// that error and keeps nothing. A last line that the client did not read to its end is left out.
    pub fn stop(self) -> io::Result<()> {
        let Some(take) = &self.take else {
            return Ok(());
        };
        let mut take = lock(take);
        let mut keep = || match (take.failure.take(), take.file.take()) {
            (Some(failure), _) => Err(failure),
            (None, Some(file)) if file.as_file().metadata()?.len() > 0 => {
                file.as_file().sync_all()?;
                os::set_mode(file.path(), 0o644)?;
                Ok(file.persist(&self.fixture).map(drop)?)
            }
            (None, _) => Ok(()),
        };
        keep().map_err(|error| about(&self.fixture, error))
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.take.iter().for_each(|take| lock(take).file = None);
    }
}

impl Take {
    fn note<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| {
            self.file = None;
            self.failure
                .get_or_insert_with(|| io::Error::new(error.kind(), error.to_string()));
        })
    }

    /// No bytes mean the end of the output.
    fn store(&mut self, bytes: &[u8]) -> io::Result<()> {
        let Self {
            file: Some(file),
            sanitizer,
            unfinished_line: line,
            ..
        } = self
        else {
            return Ok(());
        };
        let at_end = (bytes.is_empty() && !line.is_empty()).then_some(bytes);
        for piece in bytes.split_inclusive(|&byte| byte == b'\n').chain(at_end) {
            line.extend(piece);
            let ends_line = line.pop_if(|last| *last == b'\n').is_some();
            if ends_line || piece.is_empty() {
                let mut stored = std::mem::take(line);
                if let Some(sanitize) = sanitizer {
                    stored = sanitize(&stored).map_err(|error| {
                        io::Error::other(format!("the line sanitizer failed: {error}"))
                    })?;
                }
                stored.extend(ends_line.then_some(b'\n'));
                file.write_all(&stored)?;
            }
        }
        Ok(())
    }
}

struct Wrapped<S> {
    inner: S,
    fixture: PathBuf,
    take: Option<Arc<Mutex<Take>>>,
}

#[async_trait]
impl<S: Starter> Starter for Wrapped<S> {
    async fn start(&self, argv: &[OsString]) -> io::Result<Process> {
        let Some(take) = self.take.clone() else {
            let fixture = tokio::fs::File::open(&self.fixture)
                .await
                .map_err(|error| about(&self.fixture, error))?;
            return Ok(Process::new(tokio::io::sink(), fixture, async { Ok(()) }));
        };
        let is_second = std::mem::replace(&mut lock(&take).started, true);
        let started = match is_second {
            true => Err(io::Error::other(
                "a fixture holds one process; use a Recorder for each",
            )),
            false => self.inner.start(argv).await,
        };
        let Process {
            stdin,
            stdout,
            exit,
        } = lock(&take).note(started)?;
        let stdout = Tee {
            inner: stdout,
            take: take.clone(),
        };
        Ok(Process::new(stdin, stdout, async move {
            let ended = exit.await;
            lock(&take).note(ended)
        }))
    }
}

struct Tee {
    inner: Box<dyn AsyncRead + Send + Unpin>,
    take: Arc<Mutex<Take>>,
}

impl AsyncRead for Tee {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        buffer: &mut ReadBuf,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        if buffer.remaining() == 0 {
            return Poll::Ready(Ok(()));
        }
        let read = ready!(Pin::new(&mut self.inner).poll_read(context, buffer));
        let mut take = lock(&self.take);
        let stored = read.and_then(|()| take.store(&buffer.filled()[before..]));
        // A read that fails must not have filled anything.
        Poll::Ready(take.note(stored).inspect_err(|_| buffer.set_filled(before)))
    }
}
