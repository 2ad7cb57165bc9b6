//! Groot2's requests. It may look and record, but not steer.

use std::io;
use std::net::TcpListener;
use std::sync::Arc;
use std::time::SystemTime;

use tokio::net::TcpStream;

use super::asker::Asker;
use super::connections::Connections;
use super::watch::{Described, Watch};
use super::zmtp::{MAX_MESSAGE_BYTES, Peer, ZmtpMessage};
use crate::engine::Result;
use crate::mission::Mission;
use crate::view::groot2;

const PROTOCOL: u8 = 2;

pub(super) async fn serve(requests: TcpListener, notices: TcpListener, asker: Asker) {
    let (mut askers, mut listeners) = (Connections::default(), Connections::default());
    tokio::join!(
        askers.accept(requests, |stream| converse(stream, asker.clone())),
        listeners.accept(notices, stay_silent),
    );
}

/// Groot2 subscribes to hear of breakpoints, and there are none.
async fn stay_silent(stream: TcpStream) -> io::Result<()> {
    let mut peer = Peer::greet(stream, b"PUB").await?;
    loop {
        peer.receive().await?;
    }
}

async fn converse(stream: TcpStream, asker: Asker) -> io::Result<()> {
    let mut peer = Peer::greet(stream, b"REP").await?;
    loop {
        let ZmtpMessage { mut frames, is_oversized } = peer.receive().await?;
        // All up to the first empty frame is the way back, and goes before the reply.
        let envelope = frames.iter().position(Vec::is_empty).map_or(0, |index| index + 1);
        let request = frames.split_off(envelope);
        let reply = if is_oversized {
            Err(format!("the request has too many parts, or over {MAX_MESSAGE_BYTES} bytes").into())
        } else {
            reply(&request, &asker).await
        };
        frames.extend(reply.unwrap_or_else(|why| vec!["error".into(), why.to_string().into()]));
        peer.send(&frames).await?;
    }
}

async fn reply(request: &[Vec<u8>], asker: &Asker) -> Result<Vec<Vec<u8>>> {
    let (header, arguments) = match request {
        [header, arguments @ ..] if header.len() == 6 => (header, arguments),
        _ => return Err("wrong request header".into()),
    };
    let (tree, body) = match (header[1], arguments) {
        (b'T', _) => {
            let (tree, ()) = ask(asker, |_, _| ()).await?;
            (tree.clone(), Some(tree.xml.clone().into()))
        }
        (b'S', _) => {
            let (tree, codes) = ask(asker, |mission, _| {
                groot2::status_codes(mission.tree(), mission.node_states())
            })
            .await?;
            (tree.clone(), Some(groot2::statuses(&tree.order, &codes)))
        }
        (b'B', [names]) => {
            let (tree, entries) =
                ask(asker, |mission, _| mission.tree().blackboard().own_entries()).await?;
            let names = String::from_utf8_lossy(names);
            let packed =
                rmp_serde::to_vec(&groot2::blackboards(&names, &tree.instances, &entries)?);
            (tree, Some(packed?))
        }
        (b'r', [switch]) if switch == b"start" => {
            let start = |_: &Mission, watch: &mut Watch| {
                watch.start_recording();
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
                Some(now.as_micros().to_string().into())
            };
            ask(asker, start).await?
        }
        (b'r', [switch]) if switch == b"stop" => {
            (ask(asker, |_, watch| watch.stop_recording()).await?.0, None)
        }
        (b'r', [_]) => return Err("recording takes `start` or `stop`".into()),
        (b'B' | b'r', _) => return Err("must be 2 parts message".into()),
        (b't', _) => ask(asker, |_, watch| Some(watch.take_recorded())).await?,
        // There are no hooks, so to list, remove or disable them is quickly done.
        (b'D', _) => ask(asker, |_, _| Some(b"[]".into())).await?,
        (b'R' | b'A' | b'X', _) => ask(asker, |_, _| None).await?,
        (b'I' | b'U', _) => {
            return Err(
                "tickwood has no hooks, which would block a tick: use its parameter `breakpoints`"
                    .into(),
            );
        }
        _ => return Err("Request not recognized".into()),
    };
    let header = [&[PROTOCOL], &header[1..], tree.uuid.as_bytes()].concat();
    Ok([header].into_iter().chain(body).collect())
}

/// The answer, with the tree that it is about.
async fn ask<T: Send + 'static>(
    asker: &Asker,
    question: impl FnOnce(&Mission, &mut Watch) -> T + Send + 'static,
) -> Result<(Arc<Described>, T)> {
    let answer = asker.ask(|mission, watch| {
        groot2::check_size(mission.node_states().len())?;
        Ok((watch.described(mission), question(mission, watch)))
    });
    answer.await.ok_or("the node is shutting down")?
}
