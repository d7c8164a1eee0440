//! Tells the programs that need rights which a sealed process cannot gain.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const SNAP_FOLDERS: [&str; 2] = ["/snap/bin", "/var/lib/snapd/snap/bin"];
/// It is set-group-id only to keep debuggers away, and often runs the rest of a script.
const NEEDS_NO_GROUP: &str = "ssh-agent";

pub fn needs_rights(program: &Path) -> bool {
    let Some(file) = fs::metadata(program).ok().filter(fs::Metadata::is_file) else {
        return false;
    };
    let sets_user = file.mode() & libc::S_ISUID != 0;
    let sets_group = file.mode() & libc::S_ISGID != 0 && !program.ends_with(NEEDS_NO_GROUP);
    let is_snap = SNAP_FOLDERS
        .iter()
        .any(|folder| program.starts_with(folder));
    let no_room: &mut [u8] = &mut [];
    let has_capabilities = rustix::fs::getxattr(program, "security.capability", no_room).is_ok();
    sets_user || sets_group || is_snap || has_capabilities
}
