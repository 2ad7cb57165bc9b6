//! The stream of server-sent events that brings the page its frames.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::stream;
use http_body_util::StreamBody;
use hyper::body::{Body, Bytes, Frame};
use serde::Serialize;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::asker::Asker;
use crate::view::page::{self, LongValues, PageOutline, Snapshot};

const FRAME_PERIOD: Duration = Duration::from_millis(100);
/// Silence for much longer than this tells the page that the connection is down.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// The newest events. All viewers share them, and a slow one misses those in between.
#[derive(Clone, Default)]
struct Events {
    tree: Bytes,
    frame: Bytes,
    /// The node's, by which the page tells a failure's age.
    time: Duration,
}

/// The viewers' end.
pub(super) struct FrameFeed {
    /// Counts as a receiver, beside those of viewers.
    events: watch::Receiver<Events>,
    arrival: Notify,
    values: Mutex<LongValues>,
}

pub(super) struct FrameSender {
    pub feed: Arc<FrameFeed>,
    asker: Asker,
    sender: watch::Sender<Events>,
    outline: Option<Arc<PageOutline>>,
}

impl FrameSender {
    pub fn new(asker: Asker) -> Self {
        let (sender, events) = watch::channel(Events::default());
        let feed = Arc::new(FrameFeed { events, arrival: Notify::new(), values: Mutex::default() });
        FrameSender { feed, asker, sender, outline: None }
    }

    /// Asks the host only while someone watches.
    pub async fn follow(&mut self) {
        loop {
            while self.sender.receiver_count() == 1 {
                // The next viewer must not be shown what has gone stale meanwhile.
                self.sender.send_modify(|events| events.frame.clear());
                *self.feed.values() = LongValues::default();
                self.feed.arrival.notified().await;
            }
            let Some(snapshot) = self.asker.ask(|mission, watch| watch.snapshot(mission)).await
            else {
                return;
            };
            self.publish(snapshot);
            sleep(FRAME_PERIOD).await;
        }
    }

    pub fn publish(&mut self, (snapshot, time): (Snapshot, Duration)) {
        let outline = &snapshot.outline;
        let before = self.outline.replace(outline.clone());
        let tree = if before.is_some_and(|before| Arc::ptr_eq(&before, outline)) {
            self.sender.borrow().tree.clone()
        } else {
            event("tree", outline)
        };
        let mut frame = snapshot.into_frame(&mut self.feed.values());
        frame.control = self.asker.controls.is_some();
        let new = Events { tree, frame: event("frame", &frame), time };
        self.sender.send_if_modified(|shown| {
            let old = std::mem::replace(shown, new);
            old.tree != shown.tree || old.frame != shown.frame
        });
    }
}

fn event(name: &str, data: &impl Serialize) -> Bytes {
    format!("event: {name}\ndata: {}\n\n", page::json(data)).into()
}

impl FrameFeed {
    pub fn values(&self) -> MutexGuard<'_, LongValues> {
        self.values.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For one viewer: the tree whenever it is another, and the newest frame whenever it can take one.
    pub fn stream(&self) -> impl Body<Data = Bytes, Error = Infallible> + use<> {
        let mut events = self.events.clone();
        events.mark_changed();
        self.arrival.notify_one();
        StreamBody::new(stream::unfold((events, Bytes::new()), async |(mut events, mut known)| {
            let has_changed =
                timeout(HEARTBEAT, events.changed()).await.ok().transpose().ok()?.is_some();
            let Events { tree, frame, time } = events.borrow().clone();
            let mut parts = vec![event("time", &time.as_secs_f64())];
            if has_changed && !frame.is_empty() {
                parts.extend((tree != known).then(|| tree.clone()));
                parts.push(frame);
                known = tree;
            }
            Some((Ok(Frame::data(parts.concat().into())), (events, known)))
        }))
    }
}
