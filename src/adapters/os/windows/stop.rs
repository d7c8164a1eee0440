//! Counts Ctrl-C and Ctrl-Break, so that one which comes after a child has ended is not lost.

use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

static STOP_REQUESTS: AtomicUsize = AtomicUsize::new(0);

/// This grows with each request to stop that no supervisor took, from the first child on.
pub fn stop_requests() -> usize {
    STOP_REQUESTS.load(SeqCst)
}

/// The newest handler is asked first, so this must be called before the runtime adds its own.
pub fn count_stop_requests() {
    static ADDED: Once = Once::new();
    // SAFETY: the handler only adds to an atomic.
    ADDED.call_once(|| unsafe {
        SetConsoleCtrlHandler(Some(on_event), 1);
    });
}

/// From now on, a request to stop is only counted.
pub fn catch_stop_requests() -> std::io::Result<()> {
    count_stop_requests();
    Ok(())
}

/// No wait reports a signal here.
pub fn is_keyboard_signal(_: i32) -> bool {
    false
}

unsafe extern "system" fn on_event(event: u32) -> i32 {
    let asks_to_stop = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    if asks_to_stop {
        STOP_REQUESTS.fetch_add(1, SeqCst);
    }
    asks_to_stop.into()
}
