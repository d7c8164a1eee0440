//! Tells which file of this checkout a run used, when it may have run in another.

use std::path::{Path, PathBuf};

/// A scenario file as a run saw it. The paths have `/` between their names on every system.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct ScenarioUse {
    pub path: String,
    /// The path from the root of the repository, if the file was in one.
    pub repository_path: Option<String>,
    pub digest: Option<String>,
}

/// The surroundings of a folder of scenarios. Its paths are absolute.
pub struct Checkout<'a> {
    pub folder: &'a Path,
    pub repository: Option<&'a Path>,
    pub working_folder: &'a Path,
    pub digest_of: &'a dyn Fn(&Path) -> Option<String>,
}

impl Checkout<'_> {
    pub fn file_of(&self, used: &ScenarioUse) -> Option<PathBuf> {
        if Path::new(&used.path).starts_with(self.folder) {
            return Some(used.path.clone().into());
        }
        if let (Some(root), Some(within)) = (self.repository, &used.repository_path) {
            // The run may have counted from a submodule.
            let file = Some(root.join(within)).filter(|file| (self.digest_of)(file).is_some());
            return file.or_else(|| self.twin_of(used));
        }
        if Path::new(&used.path).starts_with(self.root()) {
            return Some(used.path.clone().into());
        }
        self.twin_of(used)
    }

    fn root(&self) -> &Path {
        match self.repository {
            Some(root) => root,
            None if self.folder.starts_with(self.working_folder) => self.working_folder,
            None => self.folder,
        }
    }

    /// With no repository to count from, it is the file of the same content whose path ends in the
    /// most of the same names.
    fn twin_of(&self, used: &ScenarioUse) -> Option<PathBuf> {
        let digest = used.digest.as_ref()?;
        let names = Vec::from_iter(used.path.split('/').skip(1));
        for first in 0..names.len() {
            let ending = PathBuf::from_iter(&names[first..]);
            let bases = self.folder.ancestors();
            for base in bases.take_while(|base| base.starts_with(self.root())) {
                let file = base.join(&ending);
                if (self.digest_of)(&file).as_ref() == Some(digest) {
                    return Some(file);
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_of(path: &str, within: Option<&str>, digest: &str) -> Option<PathBuf> {
        let alike = ["/me/tests/s.yaml", "/me/tests/a/s.yaml", "/me/old/s.yaml"].map(Path::new);
        let checkout = Checkout {
            folder: Path::new("/me/tests"),
            repository: Some(Path::new("/me")),
            working_folder: Path::new("/"),
            digest_of: &|file| alike.contains(&file).then(|| "same".into()),
        };
        checkout.file_of(&ScenarioUse {
            path: path.into(),
            repository_path: within.map(String::from),
            digest: Some(digest.into()),
        })
    }

    #[test]
    fn the_place_in_the_repository_decides_whatever_the_content() {
        let found = file_of("D:/a/b/tests/s.yaml", Some("tests/s.yaml"), "edited");
        assert_eq!(found, Some("/me/tests/s.yaml".into()));
    }

    #[test]
    fn without_it_the_longest_ending_with_the_same_content_does() {
        for name in ["tests/s.yaml", "tests/a/s.yaml", "old/s.yaml"] {
            let found = file_of(&format!("/ci/job/{name}"), None, "same");
            assert_eq!(found, Some(Path::new("/me").join(name)));
        }
        assert_eq!(file_of("/tmp/made/s.yaml", None, "other"), None);
    }
}
