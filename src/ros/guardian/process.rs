//! Starting the guardian's process, and the node's hold on it.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::fs::FileExt;
use std::panic;

use super::cancelling::cancel_all;
use super::table::GoalTable;
use crate::protocol::GoalRecord;
use crate::ros::deadline::exit_now;

/// Dropping it sets the guardian to work, as the node's death would.
pub(crate) struct Guardian {
    pid: libc::pid_t,
    table: GoalTable,
    lifeline: Option<PipeWriter>,
}

impl Guardian {
    /// `arguments` are the node's for rcl. It must come before the node starts any thread.
    pub fn start(arguments: &[CString]) -> io::Result<Guardian> {
        let (reader, writer) = io::pipe()?;
        // SAFETY: the new descriptor has no other owner. The child never returns into the program.
        let (table, pid) = unsafe {
            let descriptor = succeeded(libc::memfd_create(c"goals".as_ptr(), libc::MFD_CLOEXEC))?;
            (GoalTable(File::from_raw_fd(descriptor)), succeeded(libc::fork())?)
        };
        if pid == 0 {
            drop(writer);
            let guarded = panic::catch_unwind(|| guard(&reader, &table, arguments));
            exit_now(guarded.unwrap_or(3));
        }
        Ok(Guardian { pid, table, lifeline: Some(writer) })
    }

    pub fn write(&mut self, slot: usize, goal: Option<&GoalRecord>) -> io::Result<()> {
        if goal.is_some() && self.wait(libc::WNOHANG) {
            return Err(io::Error::other("its process has ended"));
        }
        self.table.write(slot, goal)
    }

    /// Ends it with nothing done.
    pub fn dismiss(mut self) {
        if self.table.clear().is_ok() {
            self.lifeline = None;
            self.wait(0);
        }
    }

    /// Says whether the process has ended.
    fn wait(&self, flags: libc::c_int) -> bool {
        // SAFETY: it takes no status, and the process is this one's child.
        unsafe { libc::waitpid(self.pid, std::ptr::null_mut(), flags) != 0 }
    }
}

fn succeeded(result: libc::c_int) -> io::Result<libc::c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// The guardian's whole life. Gives its exit code.
fn guard(mut lifeline: &PipeReader, table: &GoalTable, arguments: &[CString]) -> u8 {
    detach(&[lifeline.as_raw_fd(), table.0.as_raw_fd()]);
    // Without `/proc` it keeps the node's name, and works all the same.
    let _ = rename();
    let goals = io::copy(&mut lifeline, &mut io::sink()).and_then(|_| table.read());
    match goals {
        Ok(goals) if goals.is_empty() => 0,
        goals => cancel_all(goals, arguments),
    }
}

/// Leaves the node's session, and lets go of all files but `kept`, standard output and error.
fn detach(kept: &[RawFd]) {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let open = Vec::from_iter(entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()));
    // SAFETY: what owns those descriptors is never used or dropped in this process.
    unsafe {
        libc::setsid();
        // systemd and launch tools send these to all of a node's processes.
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
            libc::signal(signal, libc::SIG_IGN);
        }
        for descriptor in open.into_iter().filter(|it| *it > 2 && !kept.contains(it)) {
            libc::close(descriptor);
        }
    }
}

/// So that killing the node by its name or its command line does not take the guardian too.
fn rename() -> io::Result<()> {
    const ARGUMENTS_FIELD: usize = 48;
    fs::write("/proc/self/comm", "tickwood_guard")?;
    let stat = fs::read_to_string("/proc/self/stat")?;
    let mut bounds =
        stat.split(' ').skip(ARGUMENTS_FIELD - 1).map_while(|field| field.parse::<u64>().ok());
    let (start, end) = bounds.next().zip(bounds.next()).ok_or(io::ErrorKind::InvalidData)?;
    let mut title = b"tickwood_guardian".to_vec();
    title.resize((end - start).saturating_sub(1) as usize, 0);
    File::options().write(true).open("/proc/self/mem")?.write_all_at(&title, start)
}
