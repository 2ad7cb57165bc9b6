//! Whether a client's server is there, and what the mission has been told of it.
//!
//! What the mission was told is always a little old. So a host holds a goal or a call until it has
//! checked the graph again, and for as long as the server is away, instead of sending it to nobody.

use super::{EndpointId, Event};

/// What the graph says of a server.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ServerView {
    Absent,
    Present,
    /// A server is there, but not the one that was.
    Replaced,
    /// The same server is in the graph, but its services do not all match, as happens for a moment
    /// during discovery. That holds new goals back and fails none.
    Unsettled,
}

impl ServerView {
    pub fn is_ready(self) -> bool {
        matches!(self, ServerView::Present | ServerView::Replaced)
    }
}

pub(crate) struct Presence {
    client: EndpointId,
    reported_up: bool,
}

impl Presence {
    pub fn new(client: EndpointId) -> Self {
        Presence { client, reported_up: false }
    }

    pub fn is_up(&self) -> bool {
        self.reported_up
    }

    /// Tells the mission of a change, and returns whether that was the server's loss.
    ///
    /// With `all_held`, the mission waits only for requests that have not gone out. The loss would
    /// fail them, so it is kept back: they go to the next server, or meet their own time-out.
    pub fn report(
        &mut self,
        view: ServerView,
        is_back: bool,
        all_held: bool,
        events: &mut Vec<Event>,
    ) -> bool {
        let has_left = matches!(view, ServerView::Absent | ServerView::Replaced);
        let is_lost = self.reported_up && has_left && !all_held;
        if is_lost {
            self.reported_up = false;
            events.push(Event::ServerDown { client: self.client });
        }
        if !self.reported_up && view.is_ready() {
            self.reported_up = true;
            events.push(Event::ServerUp { client: self.client, is_back });
        }
        is_lost
    }
}

/// Tells a restarted action server from the old one by the publisher of its status topic. A killed
/// server's publisher stays in the graph until its lease runs out, beside that of the new one.
#[derive(Default)]
pub(super) struct ServerIdentity {
    known: Vec<Vec<u8>>,
    /// Those that appeared last.
    current: Vec<Vec<u8>>,
    /// `current`, when the server was last ready.
    last_ready: Vec<Vec<u8>>,
}

impl ServerIdentity {
    /// For a server that is ready: whether it is the one that was ready last.
    pub fn is_same_as_last(&mut self) -> bool {
        let last = std::mem::replace(&mut self.last_ready, self.current.clone());
        last.iter().any(|gid| self.current.contains(gid))
    }

    /// `found` are the IDs of the status topic's publishers.
    pub fn view(&mut self, action: &str, found: Vec<Vec<u8>>, is_reachable: bool) -> ServerView {
        let newcomers: Vec<_> =
            found.iter().filter(|gid| !self.known.contains(gid)).cloned().collect();
        let has_left = !self.current.iter().any(|gid| found.contains(gid));
        let is_same = newcomers.is_empty() && !has_left;
        if !newcomers.is_empty() && found.len() > 1 {
            log::warn!(
                "a new server of `{action}` has appeared beside another: it has restarted, or two \
                 share the name and both get each goal"
            );
        }
        if !is_same {
            self.current = if newcomers.is_empty() { found.clone() } else { newcomers };
        }
        self.known = found;
        match (is_same, is_reachable && !self.known.is_empty()) {
            (true, true) => ServerView::Present,
            (false, true) => ServerView::Replaced,
            (true, false) => ServerView::Unsettled,
            (false, false) => ServerView::Absent,
        }
    }
}
