//! The listening end of ZMTP 3.0, ZeroMQ's wire protocol, with no security.
//!
//! No crate serves here. `zeromq` 0.7 has no limit on a message and reserves whatever length a
//! peer claims for a frame, so nine bytes could end the robot's process. `zmq` is unmaintained and
//! builds libzmq's C++, which hangs up on an oversized request and cannot answer it. Here what is
//! past the limit is read and dropped, and the tests speak to it through libzmq.

use std::io::{self, ErrorKind};

use tokio::io::{AsyncReadExt, AsyncWriteExt, BufStream};
use tokio::net::TcpStream;

pub(super) const MAX_MESSAGE_BYTES: u64 = 1 << 20;
const MAX_FRAMES: usize = 16;

const MORE: u8 = 1;
const LONG: u8 = 2;
const COMMAND: u8 = 4;

pub(super) struct ZmtpMessage {
    /// Only the first ones, if it is oversized.
    pub frames: Vec<Vec<u8>>,
    pub is_oversized: bool,
}

pub(super) struct Peer(BufStream<TcpStream>);

impl Peer {
    /// Shakes hands as a socket of this type, such as `REP`.
    pub async fn greet(stream: TcpStream, socket_type: &[u8; 3]) -> io::Result<Peer> {
        let mut peer = Peer(BufStream::new(stream));
        let mut own = [0; 64];
        (own[0], own[9], own[10]) = (0xff, 0x7f, 3);
        own[12..16].copy_from_slice(b"NULL");
        peer.0.write_all(&own).await?;
        peer.0.flush().await?;

        let mut theirs = [0; 64];
        peer.0.read_exact(&mut theirs).await?;
        if theirs[0] != 0xff || theirs[10] < 3 || theirs[12..32] != own[12..32] {
            return Err(ErrorKind::InvalidData.into());
        }
        let ready = [&b"\x05READY\x0bSocket-Type\0\0\0\x03"[..], socket_type].concat();
        peer.write_frame(COMMAND, &ready).await?;
        peer.0.flush().await?;
        Ok(peer)
    }

    pub async fn receive(&mut self) -> io::Result<ZmtpMessage> {
        let mut message = ZmtpMessage { frames: Vec::new(), is_oversized: false };
        let mut room = MAX_MESSAGE_BYTES;
        loop {
            let flags = self.0.read_u8().await?;
            let length = match flags & LONG {
                0 => self.0.read_u8().await?.into(),
                _ => self.0.read_u64().await?,
            };
            let mut body = (&mut self.0).take(length);
            let mut frame = Vec::new();
            // A command is no part of the message that it comes before or within.
            let is_command = flags & COMMAND != 0;
            message.is_oversized |=
                !is_command && (length > room || message.frames.len() == MAX_FRAMES);
            let is_dropped =
                if is_command { length > MAX_MESSAGE_BYTES } else { message.is_oversized };
            if is_dropped {
                tokio::io::copy(&mut body, &mut tokio::io::sink()).await?;
            } else {
                body.read_to_end(&mut frame).await?;
            }
            if body.limit() > 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            if is_command {
                self.obey(&frame).await?;
                continue;
            }
            if !message.is_oversized {
                room -= length;
                message.frames.push(frame);
            }
            if flags & MORE == 0 {
                return Ok(message);
            }
        }
    }

    /// A peer with heartbeats hangs up without its pong. Other commands need no answer.
    async fn obey(&mut self, command: &[u8]) -> io::Result<()> {
        if let Some([_, _, context @ ..]) = command.strip_prefix(b"\x04PING") {
            self.write_frame(COMMAND, &[b"\x04PONG", context].concat()).await?;
            self.0.flush().await?;
        }
        Ok(())
    }

    pub async fn send(&mut self, frames: &[Vec<u8>]) -> io::Result<()> {
        for (index, frame) in frames.iter().enumerate() {
            self.write_frame(if index + 1 < frames.len() { MORE } else { 0 }, frame).await?;
        }
        self.0.flush().await
    }

    async fn write_frame(&mut self, flags: u8, body: &[u8]) -> io::Result<()> {
        if let Ok(length) = u8::try_from(body.len()) {
            self.0.write_all(&[flags, length]).await?;
        } else {
            self.0.write_u8(flags | LONG).await?;
            self.0.write_u64(body.len() as u64).await?;
        }
        self.0.write_all(body).await
    }
}
