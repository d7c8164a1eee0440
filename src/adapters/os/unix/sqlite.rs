//! Keeps SQLite's looks at its own files from waiting for the listener.

use std::sync::Once;
use std::{mem, ptr};

use rusqlite::ffi::sqlite3_vfs_find;

/// A transaction makes seven calls of `stat`. SQLite has resolved the links in its paths by then, so
/// `lstat` gives the same answers, and the filter lets that pass.
pub fn let_sqlite_look_freely() {
    type Stat = unsafe extern "C" fn(*const libc::c_char, *mut libc::stat) -> libc::c_int;
    static DONE: Once = Once::new();
    // SAFETY: the default file system lives as long as the process, and calls this entry as a `Stat`.
    DONE.call_once(|| unsafe {
        let system = sqlite3_vfs_find(ptr::null());
        if let Some(replace) = system.as_ref().and_then(|system| system.xSetSystemCall) {
            let lstat = mem::transmute::<Stat, unsafe extern "C" fn()>(libc::lstat);
            replace(system, c"stat".as_ptr(), Some(lstat));
        }
    });
}
