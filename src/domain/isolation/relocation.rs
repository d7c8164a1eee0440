//! Turns the paths that lead into a project towards its copy.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::layout::Layout;
use crate::domain::files::{FileView, resolve};
use crate::domain::text::{Bytes, stands_apart};

pub struct Relocation<'a> {
    pub layout: &'a Layout,
    pub view: &'a dyn FileView,
}

impl Relocation<'_> {
    pub fn path(&self, path: &Path) -> PathBuf {
        self.text(&Bytes::from_os(path)).path().into()
    }

    /// The text with the copy in the place of each mention of an original.
    pub fn text(&self, text: &[u8]) -> Bytes {
        // The sandbox comes first and stays, since it lies in the project if `TMPDIR` does.
        let mut moves = vec![(self.layout.base.clone(), self.layout.base.clone())];
        for original in &self.layout.originals {
            let copy = self.layout.copy_of(&original.path());
            moves.push((original.clone(), Bytes::from_os(copy)));
        }
        for piece in text.split(|byte| b":=".contains(byte)) {
            moves.extend(self.move_through_link(&piece.to_path_lossy()));
        }

        let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-".contains(byte);
        let mut moved = Vec::new();
        let mut at = 0;
        while at < text.len() {
            let is_here = |(from, _): &&(Bytes, Bytes)| {
                text[at..].starts_with(from)
                    && stands_apart(text, &(at..at + from.len()), continues_name)
            };
            if let Some((from, to)) = moves.iter().find(is_here) {
                moved.extend_from_slice(to);
                at += from.len();
            } else {
                moved.push(text[at]);
                at += 1;
            }
        }
        Bytes(moved)
    }

    /// The shortest start of a path that a link leads into an original, and its place in the copy.
    fn move_through_link(&self, path: &Path) -> Option<(Bytes, Bytes)> {
        if !path.is_absolute() || self.layout.is_copied(path) {
            return None;
        }
        let mut shortest = None;
        for start in path.ancestors() {
            match resolve(self.view, start) {
                Ok(real) if self.layout.is_copied(&real) => shortest = Some((start, real)),
                _ => break,
            }
        }
        let (start, real) = shortest?;
        let copy = self.layout.copy_of(&real);
        Some((Bytes::from_os(start), Bytes::from_os(copy)))
    }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::files::fake::FakeFiles;

    #[test]
    fn every_spelling_of_the_project_leads_into_the_copy_and_nothing_else_does() {
        let layout = Layout {
            base: "/app/tmp/box".into(),
            originals: vec!["/app".into()],
            ..Layout::default()
        };
        let view = FakeFiles::default();
        view.link("/way", "/app/src");
        let relocation = Relocation {
            layout: &layout,
            view: &view,
        };
        for (text, moved) in [
            ("/app", "/app/tmp/box/copy/app"),
            ("--in=/app/a b", "--in=/app/tmp/box/copy/app/a b"),
            ("/bin:/way/x", "/bin:/app/tmp/box/copy/app/src/x"),
            ("/app/tmp/box/home", "/app/tmp/box/home"),
            ("/apple /srv/app /app.old", "/apple /srv/app /app.old"),
        ] {
            assert_eq!(relocation.text(text.as_bytes()), moved.into());
        }
    }
}
