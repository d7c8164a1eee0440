//! Keeps SQLite's routine system calls from waiting for the listener.

use std::ffi::{c_char, c_int};
use std::os::fd::BorrowedFd;
use std::sync::Once;
use std::{mem, ptr};

use libc::{gid_t, uid_t};
use rusqlite::ffi::sqlite3_vfs_find;

type AnyCall = unsafe extern "C" fn();
type Stat = unsafe extern "C" fn(*const c_char, *mut libc::stat) -> c_int;
type Fchown = unsafe extern "C" fn(c_int, uid_t, gid_t) -> c_int;

/// A transaction makes seven calls of `stat`. SQLite has resolved the links in its paths by then, so
/// `lstat` gives the same answers, and the filter lets that pass.
pub fn replace_sqlite_system_calls() {
    static DONE: Once = Once::new();
    // SAFETY: the default file system lives as long as the process, and calls each entry by its own type.
    DONE.call_once(|| unsafe {
        let system = sqlite3_vfs_find(ptr::null());
        if let Some(replace) = system.as_ref().and_then(|system| system.xSetSystemCall) {
            let stat = mem::transmute::<Stat, AnyCall>(libc::lstat);
            replace(system, c"stat".as_ptr(), Some(stat));
            let fchown = mem::transmute::<Fchown, AnyCall>(fchown_if_different);
            replace(system, c"fchown".as_ptr(), Some(fchown));
        }
    });
}

/// As root, SQLite sets the journal's owner each time that it opens it, which rarely changes anything.
unsafe extern "C" fn fchown_if_different(descriptor: c_int, user: uid_t, group: gid_t) -> c_int {
    // SAFETY: SQLite passes a file that it has just opened.
    let file = unsafe { BorrowedFd::borrow_raw(descriptor) };
    if rustix::fs::fstat(file).is_ok_and(|now| (now.st_uid, now.st_gid) == (user, group)) {
        return 0;
    }
    // SAFETY: the call reads no memory.
    unsafe { libc::fchown(descriptor, user, group) }
}
