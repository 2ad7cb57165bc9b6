//! A limit on the time that leaving the graph may take.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Runs `close`, and ends the process with `code` if that takes longer than `limit`.
///
/// Closing a node calls into the middleware, which has no time limit of its own.
/// By then all is sent and saved, and a signal would no longer be heard.
pub(super) fn close_or_exit(limit: Duration, code: u8, close: impl FnOnce()) {
    let (closing, closed) = mpsc::channel::<()>();
    // With no thread to be had, there is only no limit.
    let _ = thread::Builder::new().name("deadline".into()).spawn(move || {
        if closed.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            // Not the log, which goes through the middleware.
            let _ = writeln!(io::stderr(), "warning: the middleware did not close in {limit:?}");
            // SAFETY: it ends the process at once. `exit` would run the middleware's destructors.
            unsafe { libc::_exit(code.into()) }
        }
    });
    close();
    drop(closing);
}

#[test]
fn a_close_that_hangs_ends_the_process_with_its_code() {
    const IS_CHILD: &str = "TICKWOOD_TEST_HANGS";
    if std::env::var_os(IS_CHILD).is_some() {
        close_or_exit(Duration::MAX, 8, || {});
        close_or_exit(Duration::ZERO, 7, || {
            loop {
                thread::park();
            }
        });
    }
    let mut this_test = std::process::Command::new(std::env::current_exe().unwrap());
    let child = this_test.arg("a_close_that_hangs").env(IS_CHILD, "1").output().unwrap();
    assert_eq!(child.status.code(), Some(7));
}
