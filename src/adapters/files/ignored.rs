//! What git leaves out of a project.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub fn rules_in(folder: &Path, file: &Path) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    // A rule that cannot be read leaves nothing out.
    builder.add(file);
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

/// The rules of the nearest folder that has any for the path decide.
pub fn is_ignored(project: &Path, path: &Path) -> bool {
    let folders = path.ancestors().skip(1);
    let folders = folders.take_while(|folder| folder.starts_with(project));
    let files = folders.map(|folder| (folder, folder.join(".gitignore")));
    let private = (project, project.join(".git/info/exclude"));
    for (folder, file) in files.chain(path.starts_with(project).then_some(private)) {
        let rules = rules_in(folder, &file);
        let found = rules.matched_path_or_any_parents(path, path.is_dir());
        if !found.is_none() {
            return found.is_ignore();
        }
    }
    false
}
