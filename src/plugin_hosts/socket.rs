//! Frames to and from a host, with the live host attended to while one is awaited.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rmpv::Value as Packed;

use super::wire::{HostAnswer, MALFORMED};
use crate::engine::Result;
use crate::plugin::{CallLimits, Interrupted};
use crate::robot::Robot;

/// How often a wait looks up.
const ATTENTION: Duration = Duration::from_millis(10);

/// An answer is polled for this long before the thread sleeps, since a short call takes less than a
/// sleep and its wake-up do.
const POLLING: Duration = Duration::from_micros(60);

/// A call that ends this soon is not interrupted, since that costs the plugin its process.
const SHORT_CALL: Duration = Duration::from_millis(100);

/// When a wait with no limit is mentioned in the log.
const LONG_CALL: Duration = Duration::from_secs(10);

/// For a line that must be shown at once, though the log of a tick is otherwise kept for its end.
pub(crate) const LIVE_LOG_TARGET: &str = "tickwood::waiting";

const MAX_FRAME_BYTES: usize = 256 << 20;
const HEADER_BYTES: usize = 4;

/// The live host, as far as it can act in the middle of a tick.
pub(crate) trait Attendant: Send + Sync {
    /// Sends what the tick has asked for so far, and follows goals and cancels. Says whether a halt
    /// or a signal is waiting.
    fn attend(&self, robot: Option<&Robot>) -> bool;

    /// Asks for a tick, from any thread.
    fn wake(&self);
}

/// The wait for one answer.
pub(super) struct Wait<'a> {
    attendant: Option<&'a dyn Attendant>,
    robot: Option<&'a Robot>,
    limits: CallLimits,
    /// What is waited for, as the log has it.
    subject: &'a str,
    since: Instant,
    is_mentioned: bool,
}

impl<'a> Wait<'a> {
    pub fn new(
        attendant: Option<&'a dyn Attendant>,
        robot: Option<&'a Robot>,
        limits: CallLimits,
        subject: &'a str,
    ) -> Self {
        Wait { attendant, robot, limits, subject, since: Instant::now(), is_mentioned: false }
    }

    pub fn until(&mut self, is_over: impl Fn() -> bool) -> Result<()> {
        while !is_over() {
            std::thread::sleep(ATTENTION);
            self.look_up()?;
        }
        Ok(())
    }

    fn look_up(&mut self) -> Result<()> {
        let wants_stop = self.attendant.is_some_and(|attendant| attendant.attend(self.robot));
        let waited = self.since.elapsed();
        match self.limits.timeout {
            _ if wants_stop && self.limits.is_interruptible && waited >= SHORT_CALL => {
                Err(Interrupted.into())
            }
            Some(limit) if waited >= limit => {
                Err(format!("the plugin did not answer within {} ms", limit.as_millis()).into())
            }
            None if waited >= LONG_CALL && !std::mem::replace(&mut self.is_mentioned, true) => {
                log::warn!(target: LIVE_LOG_TARGET,
                    "still waiting for `{}`, whose plugin has no `timeout_ms`",
                    self.subject
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// How many bytes `transfer` moved, which may be none.
    fn moved(&mut self, transfer: io::Result<usize>) -> Result<usize> {
        match transfer {
            Ok(0) => Err(io::Error::from(ErrorKind::UnexpectedEof).into()),
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                self.look_up().map(|()| 0)
            }
            moved => Ok(moved?),
        }
    }
}

pub(super) struct FrameSocket {
    stream: UnixStream,
    buffer: Vec<u8>,
    is_blocking: bool,
}

impl FrameSocket {
    pub fn new(stream: UnixStream) -> io::Result<Self> {
        stream.set_read_timeout(Some(ATTENTION))?;
        stream.set_write_timeout(Some(ATTENTION))?;
        Ok(FrameSocket { stream, buffer: Vec::new(), is_blocking: true })
    }

    /// An [`io::Error`] means that the host has gone.
    pub fn exchange(&mut self, frame: &Packed, wait: &mut Wait) -> Result<HostAnswer> {
        self.buffer.clear();
        self.buffer.extend([0; HEADER_BYTES]);
        rmpv::encode::write_value(&mut self.buffer, frame)?;
        let length = checked(self.buffer.len() - HEADER_BYTES)? as u32;
        self.buffer[..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
        self.exchange_buffer(wait)
    }

    /// The same with bytes that are no frame.
    pub fn exchange_raw(&mut self, bytes: &[u8], wait: &mut Wait) -> Result<HostAnswer> {
        bytes.clone_into(&mut self.buffer);
        self.exchange_buffer(wait)
    }

    fn exchange_buffer(&mut self, wait: &mut Wait) -> Result<HostAnswer> {
        self.set_blocking(false)?;
        let mut sent = 0;
        while sent < self.buffer.len() {
            let written = self.stream.write(&self.buffer[sent..]);
            sent += self.moved(written, wait)?;
        }
        // One read brings the header and all of a small answer.
        self.buffer.resize(512, 0);
        let mut filled = self.fill(0, HEADER_BYTES, wait)?;
        let header = self.buffer.first_chunk().expect("the buffer is longer");
        let end = HEADER_BYTES + checked(u32::from_le_bytes(*header) as usize)?;
        // The buffer grows with what comes, not with what the header promises.
        while filled < end {
            self.buffer.resize(end.min(self.buffer.len().max(2 * filled)), 0);
            filled = self.fill(filled, self.buffer.len(), wait)?;
        }
        // A host sends nothing unasked.
        if filled > end {
            return Err(MALFORMED.into());
        }
        HostAnswer::read(&self.buffer[HEADER_BYTES..end])
    }

    fn fill(&mut self, mut filled: usize, least: usize, wait: &mut Wait) -> Result<usize> {
        while filled < least {
            let read = self.stream.read(&mut self.buffer[filled..]);
            filled += self.moved(read, wait)?;
        }
        Ok(filled)
    }

    fn moved(&mut self, transfer: io::Result<usize>, wait: &mut Wait) -> Result<usize> {
        if self.is_blocking
            || !transfer.as_ref().is_err_and(|it| it.kind() == ErrorKind::WouldBlock)
        {
            return wait.moved(transfer);
        }
        // The host may be waiting for this very core.
        std::thread::yield_now();
        self.set_blocking(wait.since.elapsed() > POLLING)?;
        Ok(0)
    }

    fn set_blocking(&mut self, is_blocking: bool) -> io::Result<()> {
        let is_new = std::mem::replace(&mut self.is_blocking, is_blocking) != is_blocking;
        if is_new { self.stream.set_nonblocking(!is_blocking) } else { Ok(()) }
    }
}

fn checked(length: usize) -> Result<usize> {
    if length > MAX_FRAME_BYTES {
        return Err("the values of one call to a plugin are past the limit of 256 MiB".into());
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    use std::net::Shutdown;

    use super::*;

    /// The answer of a host that sends `bytes` and no more, and the memory that reading it took.
    fn answer_of(bytes: &[u8]) -> (Result<HostAnswer>, usize) {
        let (ours, mut theirs) = UnixStream::pair().unwrap();
        theirs.write_all(bytes).unwrap();
        theirs.shutdown(Shutdown::Write).unwrap();
        let mut socket = FrameSocket::new(ours).unwrap();
        let limits = CallLimits { timeout: None, is_interruptible: false };
        let answer = socket.exchange(&Packed::Nil, &mut Wait::new(None, None, limits, ""));
        (answer, socket.buffer.capacity())
    }

    #[test]
    fn no_part_of_an_answer_is_passed_over() {
        assert_eq!(answer_of(b"\x08\0\0\0\x93\xa4done\x02\x90").0.unwrap().kind, "done");
        for (fault, bytes) in [
            ("a short length", &b"\x02\0\0\0\x92\xa4done\x02"[..]),
            ("bytes after the frame", b"\x07\0\0\0\x92\xa4done\x02\x03"),
            ("bytes after the array", b"\x08\0\0\0\x92\xa4done\x02\x03"),
            ("changes that are no list", b"\x0b\0\0\0\x93\xa4done\x02\x81\xa1a\x01"),
        ] {
            assert_eq!(answer_of(bytes).0.err().expect(fault).to_string(), MALFORMED, "{fault}");
        }
    }

    #[test]
    fn an_answer_takes_memory_for_what_comes_and_not_for_what_it_promises() {
        let (cut, memory) = answer_of(&[&(200_u32 << 20).to_le_bytes()[..], &[0; 5000]].concat());
        assert!(cut.is_err() && memory < 20_000, "{memory}");

        for length in [0, 499, 500, 501, 5000] {
            let (text, mut body) = ("a".repeat(length), Vec::new());
            let frame = Packed::Array(vec!["done".into(), text.as_str().into()]);
            rmpv::encode::write_value(&mut body, &frame).unwrap();
            let (whole, _) = answer_of(&[&(body.len() as u32).to_le_bytes()[..], &body].concat());
            assert_eq!(whole.unwrap().text(), text);
        }
    }
}
