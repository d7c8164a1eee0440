//! A response may write only under the call's working folder, or at or under a path that it names.

use std::path::{Path, PathBuf};

use super::paths::{TooManyLinks, named_paths, resolve, resolve_parent};
use super::view::FileView;
use crate::domain::text::Bytes;

#[derive(Debug, thiserror::Error)]
pub enum OutOfReach {
    #[error(transparent)]
    Links(#[from] TooManyLinks),
    #[error("it resolves to {}, which is neither under the working directory nor under a path in the arguments", .0.display())]
    Outside(PathBuf),
    #[error("the working directory is unknown, perhaps because it was deleted")]
    UnknownFolder,
    #[error("it is the working directory, or holds it")]
    HoldsWorkingFolder,
}

pub struct Confinement<'a> {
    view: &'a dyn FileView,
    cwd: PathBuf,
    roots: Vec<PathBuf>,
}

impl<'a> Confinement<'a> {
    pub fn of(view: &'a dyn FileView, argv: &[Bytes], cwd: &Path) -> Self {
        let mut roots = Vec::from_iter(resolve(view, cwd));
        for path in named_paths(argv) {
            let whole = cwd.join(path.path());
            roots.extend(resolve(view, &whole));
            // A link that is named may itself be replaced or removed.
            roots.extend(resolve_parent(view, &whole));
        }
        Self::within(view, cwd, roots)
    }

    /// Paths count from `cwd`, and may lead to or below any of `roots`, which have no links in them.
    pub fn within(view: &'a dyn FileView, cwd: &Path, roots: Vec<PathBuf>) -> Self {
        Self {
            view,
            cwd: cwd.into(),
            roots,
        }
    }

    /// Where a write through `path` would land.
    pub fn destination(&self, path: &Path) -> Result<PathBuf, OutOfReach> {
        self.allow(resolve(self.view, &self.cwd.join(path))?)
    }

    /// Where the entry `path` itself lies, even if it is a link.
    pub fn entry(&self, path: &Path) -> Result<PathBuf, OutOfReach> {
        self.allow(resolve_parent(self.view, &self.cwd.join(path))?)
    }

    /// Where an entry that may be removed lies. An argument such as `..` must not put all in reach.
    pub fn removable(&self, path: &Path) -> Result<PathBuf, OutOfReach> {
        let entry = self.entry(path)?;
        if resolve(self.view, &self.cwd)?.starts_with(&entry) {
            return Err(OutOfReach::HoldsWorkingFolder);
        }
        Ok(entry)
    }

    fn allow(&self, resolved: PathBuf) -> Result<PathBuf, OutOfReach> {
        if self.cwd.as_os_str().is_empty() {
            Err(OutOfReach::UnknownFolder)
        } else if self.roots.iter().any(|root| resolved.starts_with(root)) {
            Ok(resolved)
        } else {
            Err(OutOfReach::Outside(resolved))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::files::fake::FakeFiles;

    fn destination(files: &FakeFiles, path: &str) -> Option<PathBuf> {
        let argv = ["get".into(), "--out=/named/file".into()];
        Confinement::of(files, &argv, Path::new("/work"))
            .destination(Path::new(path))
            .ok()
    }

    #[test]
    fn the_working_folder_and_named_paths_are_in_reach() {
        let files = FakeFiles::default();
        assert_eq!(destination(&files, "a/../b"), Some("/work/b".into()));
        assert_eq!(
            destination(&files, "/named/file/x"),
            Some("/named/file/x".into())
        );
        assert_eq!(destination(&files, "/named/other"), None);
        assert_eq!(destination(&files, "../work2"), None);
    }

    #[test]
    fn an_unknown_working_folder_allows_nothing() {
        let files = FakeFiles::default();
        let confinement = Confinement::of(&files, &["get".into(), "/named".into()], Path::new(""));
        assert!(confinement.destination(Path::new("/named")).is_err());
    }

    #[test]
    fn a_link_cannot_lead_out_or_loop_but_can_be_replaced() {
        let files = FakeFiles::default();
        files.link("/work/out", "/etc").link("/work/loop", "loop");
        assert_eq!(destination(&files, "out/passwd"), None);
        assert_eq!(destination(&files, "loop"), None);
        let confinement = Confinement::of(&files, &[], Path::new("/work"));
        assert_eq!(
            confinement.entry(Path::new("out")).unwrap(),
            Path::new("/work/out")
        );
    }
}
