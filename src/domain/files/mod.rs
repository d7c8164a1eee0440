//! The rules about the files around a call. They see the disk only through a [`FileView`].

mod additions;
mod archive;
mod candidates;
mod changes;
mod companions;
mod confinement;
#[cfg(test)]
pub mod fake;
mod inputs;
mod left;
mod path_glob;
mod paths;
#[cfg(test)]
mod tests;
mod trees;
mod view;

pub use additions::changed_since;
pub use archive::{Member, Unpacker, is_archive, members_of, repacked, too_large};
pub use candidates::{FileSearch, Sought};
pub use changes::{Added, Change, FileWatch};
pub use confinement::{Confinement, OutOfReach};
pub use inputs::{FolderEntry, FoundInput, InputSearch, MadeFolder, descriptor_of, input_paths};
pub use left::{Entries, LeftEntry, entries_under, is_cache, left_behind};
pub use paths::{TooManyLinks, resolve, resolve_parent, way_between};
pub use trees::{changed_after, name_within, names_under, tree_digest};
pub use view::{FileIdentity, FileKind, FileState, FileView};
