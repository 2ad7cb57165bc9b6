//! `round_trip COUNT COMMAND...` exchanges that many bytes, one at a time, with an echo process.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Command;

fn main() -> io::Result<()> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let count: u32 = arguments[0].parse().map_err(io::Error::other)?;
    let (mut ours, theirs) = UnixStream::pair()?;
    let mut echo =
        Command::new(&arguments[1]).args(&arguments[2..]).stdin(OwnedFd::from(theirs)).spawn()?;
    for _ in 0..count {
        ours.write_all(b"?")?;
        ours.read_exact(&mut [0])?;
    }
    drop(ours);
    echo.wait().map(drop)
}
