//! The thread that catches signals, and drives a tokio runtime for users' async nodes.

use std::sync::Arc;
use std::thread::{self, JoinHandle};

use futures::future::select_all;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::oneshot;

use super::error::Result;
use super::rcl::Pending;

/// Dropping it ends the thread.
pub(super) struct SignalThread {
    pub runtime: Handle,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl SignalThread {
    /// From now on, each signal that should stop the node is added to `stops`.
    pub fn start(stops: Arc<Pending>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let _context = handle.enter();
        let mut signals = vec![signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        // A dropped SSH session must not leave the robot driving. Under `nohup` the node stays up.
        if !is_ignored(libc::SIGHUP) {
            signals.push(signal(SignalKind::hangup())?);
        }
        runtime.spawn(async move {
            loop {
                select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
                stops.add(1);
            }
        });
        let (stop, stopped) = oneshot::channel();
        let builder = thread::Builder::new().name("tokio".into());
        let thread = builder.spawn(move || drop(runtime.block_on(stopped)))?;
        Ok(SignalThread { runtime: handle.clone(), thread: Some((stop, thread)) })
    }
}

impl Drop for SignalThread {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

fn is_ignored(signal: libc::c_int) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}
