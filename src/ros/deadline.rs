//! A limit on the time that closing down may take.

use std::io::{self, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Runs `close`, and ends the process with `code` if that takes longer than `limit`.
///
/// Closing waits for the middleware, the disk and the console, none of which has a limit of its own.
/// By then the last cancels are sent, and a signal would no longer be heard.
pub(super) fn close_or_exit(what: &'static str, limit: Duration, code: u8, close: impl FnOnce()) {
    let (closing, closed) = mpsc::channel::<()>();
    // With no thread to be had, there is only no limit.
    let _ = thread::Builder::new().name("deadline".into()).spawn(move || {
        if closed.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            // Neither through the log nor on this thread, since the console may be what is stuck.
            let warn = move || writeln!(io::stderr(), "warning: {what} did not close in {limit:?}");
            let _ = thread::Builder::new().spawn(warn);
            thread::sleep(Duration::from_millis(50));
            exit_now(code);
        }
    });
    close();
    drop(closing);
}

/// Ends the process without the destructors of C and C++, which `exit` would run.
pub(super) fn exit_now(code: u8) -> ! {
    // SAFETY: nothing runs after it.
    unsafe { libc::_exit(code.into()) }
}

#[test]
fn a_close_that_hangs_ends_the_process_with_its_code() {
    const IS_CHILD: &str = "TICKWOOD_TEST_HANGS";
    if std::env::var_os(IS_CHILD).is_some() {
        close_or_exit("it", Duration::MAX, 8, || {});
        close_or_exit("it", Duration::ZERO, 7, || {
            loop {
                thread::park();
            }
        });
    }
    let mut this_test = std::process::Command::new(std::env::current_exe().unwrap());
    let child = this_test.arg("a_close_that_hangs").env(IS_CHILD, "1").output().unwrap();
    assert_eq!(child.status.code(), Some(7));
}
