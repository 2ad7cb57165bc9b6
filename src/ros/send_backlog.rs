//! How much the middleware has sent that a slow link has yet to carry.
//!
//! Once a socket's buffer is full, Fast DDS makes every sender of the process wait, the tick too.
//! So what only watches must not fill it.

use std::fs;
use std::mem::size_of;
use std::time::{Duration, Instant};

/// Below this many bytes, the link counts as free.
const FREE_BELOW: libc::c_int = 8 << 10;

const POLL: Duration = Duration::from_millis(2);

/// The middleware opens sockets as interfaces come and go.
const RESCAN: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct SendBacklog {
    /// The descriptors of this process's datagram sockets, and when they were listed.
    sockets: Option<(Vec<libc::c_int>, Instant)>,
}

impl SendBacklog {
    /// Says whether the link has become free by `deadline`.
    pub fn wait_until_free(&mut self, deadline: Instant) -> bool {
        self.sockets.take_if(|(_, listed_at)| listed_at.elapsed() > RESCAN);
        let (sockets, _) = self.sockets.get_or_insert_with(|| (datagram_sockets(), Instant::now()));
        while sockets.iter().any(|socket| unsent_bytes(*socket) >= Some(FREE_BELOW)) {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(POLL);
        }
        true
    }
}

fn datagram_sockets() -> Vec<libc::c_int> {
    let entries = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let descriptors = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    descriptors.filter(|descriptor| unsent_bytes(*descriptor).is_some()).collect()
}

/// `None` for what is not a datagram socket.
fn unsent_bytes(descriptor: libc::c_int) -> Option<libc::c_int> {
    let (mut kind, mut size, mut bytes) = (0, size_of::<libc::c_int>() as libc::socklen_t, 0);
    // SAFETY: each call writes one `int`, and changes nothing. A descriptor that is closed fails.
    let is_known = unsafe {
        let place = (&raw mut kind).cast();
        libc::getsockopt(descriptor, libc::SOL_SOCKET, libc::SO_TYPE, place, &mut size) == 0
            && kind == libc::SOCK_DGRAM
            && libc::ioctl(descriptor, libc::TIOCOUTQ, &mut bytes) == 0
    };
    is_known.then_some(bytes)
}
