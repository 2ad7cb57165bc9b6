//! A host's process: its output, its wake-ups, and its end.
//!
//! It gets the socket as its standard input and the pipe for wake-ups as its standard output. It
//! moves both away before any plugin runs, and sends all output to standard error.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use log::Level;

/// How long a host has to halt its nodes once its socket has closed. [`KEEPER`] has it too.
const GRACE: Duration = Duration::from_secs(2);

/// Leads the host's process group, and kills it: at once on a line, and after the grace if this
/// program dies. The host could not be trusted with that, since a plugin may freeze all its threads.
const KEEPER: &str = "trap '' HUP INT TERM; read line || sleep 2; kill -KILL 0";

/// A longer line of output is logged in parts.
const MAX_LINE_BYTES: u64 = 16 << 10;

/// The threads that are ending processes. Dropping it waits for them.
#[derive(Default)]
pub(super) struct Endings(Mutex<Vec<JoinHandle<()>>>);

impl Endings {
    pub fn are_over(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).iter().all(JoinHandle::is_finished)
    }
}

impl Drop for Endings {
    fn drop(&mut self) {
        let threads = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}

#[derive(Default)]
pub(super) struct WakeUps {
    pub count: AtomicU64,
    pub has_ended: AtomicBool,
}

pub(super) struct HostProcess {
    host: Child,
    keeper: Child,
    output: Option<JoinHandle<()>>,
    pub wake_ups: Arc<WakeUps>,
}

impl HostProcess {
    /// `label` begins each line of its output. `wake` is also called when it ends.
    pub fn start(
        mut command: Command,
        label: &'static str,
        wake: impl Fn() + Send + 'static,
    ) -> io::Result<(HostProcess, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        let mut keeper = Command::new("/bin/sh");
        keeper
            .args(["-c", KEEPER])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // A group of their own keeps Ctrl-C from them, so that the nodes are halted first.
        let mut keeper = keeper.process_group(0).spawn()?;
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::piped()).stderr(Stdio::piped());
        command.env("RCUTILS_CONSOLE_OUTPUT_FORMAT", "[{severity}] {message}");
        command.env("RCUTILS_COLORIZED_OUTPUT", "0");
        let spawned = command.process_group(keeper.id() as i32).spawn();
        let mut host = spawned.inspect_err(|_| kill_group(&mut keeper))?;
        let (pipe, output) = host.stdout.take().zip(host.stderr.take()).expect("both are piped");
        let wake_ups = Arc::<WakeUps>::default();
        let (counted, named) =
            (wake_ups.clone(), |name: &str| thread::Builder::new().name(name.into()));
        named("plugin wake-ups").spawn(move || count_wake_ups(pipe, &counted, wake))?;
        let output = Some(named("plugin output").spawn(move || log_lines(output, label))?);
        Ok((HostProcess { host, keeper, output, wake_ups }, ours))
    }

    /// Waits a little for it to end.
    pub fn exit_status(&mut self, patience: Duration) -> Option<ExitStatus> {
        poll(patience, || self.host.try_wait().ok().flatten())
    }

    /// For a host whose socket has been closed. It does not wait.
    pub fn end(mut self, endings: &Endings) {
        let end = move || {
            if self.exit_status(GRACE).is_none() {
                log::warn!("killed a plugin's process, which did not end within {GRACE:?}");
            }
            kill_group(&mut self.keeper);
            // It may have left the group.
            let _ = self.host.kill().and_then(|()| self.host.wait());
            // So may a process that it started, which would then keep the pipe open.
            poll(Duration::from_millis(200), || self.output.take_if(|thread| thread.is_finished()));
        };
        let mut threads = endings.0.lock().unwrap_or_else(PoisonError::into_inner);
        threads.retain(|thread| !thread.is_finished());
        // With no thread to be had, the keeper sees to it.
        threads.extend(thread::Builder::new().name("plugin end".into()).spawn(end));
    }
}

fn poll<T>(patience: Duration, mut look: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        match look() {
            None if start.elapsed() < patience => thread::sleep(Duration::from_millis(1)),
            found => return found,
        }
    }
}

fn kill_group(keeper: &mut Child) {
    let _ = keeper.stdin.take().map(|mut line| line.write_all(b"\n"));
    let _ = keeper.wait();
}

fn count_wake_ups(mut pipe: impl Read, wake_ups: &WakeUps, wake: impl Fn()) {
    loop {
        let has_ended = match pipe.read(&mut [0; 256]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => !matches!(read, Ok(1..)),
        };
        wake_ups.has_ended.store(has_ended, Ordering::Release);
        wake_ups.count.fetch_add(1, Ordering::Release);
        wake();
        if has_ended {
            return;
        }
    }
}

fn log_lines(output: impl Read, label: &str) {
    const LEVELS: [(&str, Level); 6] = [
        ("[DEBUG] ", Level::Debug),
        ("[INFO] ", Level::Info),
        ("[WARN] ", Level::Warn),
        ("[WARNING] ", Level::Warn),
        ("[ERROR] ", Level::Error),
        ("[FATAL] ", Level::Error),
    ];
    let (mut output, mut bytes) = (BufReader::new(output), Vec::new());
    while let Ok(1..) = output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes) {
        let line = String::from_utf8_lossy(&bytes);
        let marked =
            LEVELS.iter().find_map(|(mark, level)| Some((line.strip_prefix(mark)?, *level)));
        let (text, level) = marked.unwrap_or((&line, Level::Info));
        if !text.trim().is_empty() {
            log::log!(level, "{label}: {}", text.trim_end());
        }
        bytes.clear();
    }
}
