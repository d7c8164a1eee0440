//! A recording under way. It goes to a temporary file, which becomes the fixture only at the end.

use std::error::Error;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Rewrites one line, given without its newline, before it is stored. The client still gets the
/// original.
pub type LineSanitizer =
    Box<dyn Fn(&[u8]) -> Result<Vec<u8>, Box<dyn Error + Send + Sync>> + Send + Sync>;

pub struct FixtureWriter {
    sanitizer: Option<LineSanitizer>,
    has_process: bool,
    /// The file is dropped, and so deleted, when the recording fails or is over.
    file: Option<NamedTempFile>,
    unfinished_line: Vec<u8>,
    failure: Option<io::Error>,
}

impl FixtureWriter {
    pub fn new(fixture: &Path, sanitizer: Option<LineSanitizer>) -> io::Result<Self> {
        // The parent of a bare file name is empty, and joining turns that into a usable path.
        let folder = Path::new(".").join(fixture.parent().unwrap_or(fixture));
        fs::create_dir_all(&folder)?;
        Ok(Self {
            sanitizer,
            has_process: false,
            file: Some(NamedTempFile::new_in(folder)?),
            unfinished_line: Vec::new(),
            failure: None,
        })
    }

    /// Reserves the recording for a process that is about to start.
    pub fn claim(&mut self) -> io::Result<()> {
        if self.has_process {
            return Err(io::Error::other(
                "a fixture holds one process; use a Recorder for each",
            ));
        }
        self.has_process = true;
        Ok(())
    }

    /// Passes a result through. An error ends the recording, and `keep` reports the first one.
    pub fn watch<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        if let Err(error) = &result {
            self.discard();
            if self.failure.is_none() {
                self.failure = Some(io::Error::new(error.kind(), error.to_string()));
            }
        }
        result
    }

    /// Stores what one read gave. An empty read means the end of the output.
    pub fn store(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.file.is_none() {
            return Ok(());
        }
        if bytes.is_empty() && !self.unfinished_line.is_empty() {
            return self.finish_line(b"");
        }
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if let Some(rest_of_line) = piece.strip_suffix(b"\n") {
                self.unfinished_line.extend(rest_of_line);
                self.finish_line(b"\n")?;
            } else {
                self.unfinished_line.extend(piece);
            }
        }
        Ok(())
    }

    fn finish_line(&mut self, ending: &[u8]) -> io::Result<()> {
        let mut line = std::mem::take(&mut self.unfinished_line);
        if let Some(sanitize) = &self.sanitizer {
            line = sanitize(&line)
                .map_err(|error| io::Error::other(format!("the line sanitizer failed: {error}")))?;
        }
        line.extend(ending);
        if let Some(file) = &mut self.file {
            file.write_all(&line)?;
        }
        Ok(())
    }

    /// Turns the recording into the fixture, unless it failed or is empty.
    pub fn keep(&mut self, fixture: &Path) -> io::Result<()> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let Some(file) = self.file.take() else {
            return Ok(());
        };
        if file.as_file().metadata()?.len() == 0 {
            return Ok(());
        }
        file.as_file().sync_all()?;
        // A temporary file is private, and a fixture is not.
        #[cfg(unix)]
        fs::set_permissions(
            file.path(),
            std::os::unix::fs::PermissionsExt::from_mode(0o644),
        )?;
        file.persist(fixture)?;
        Ok(())
    }

    pub fn discard(&mut self) {
        self.file = None;
    }
}
