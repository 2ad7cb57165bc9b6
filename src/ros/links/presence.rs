//! Whether a client's server is there, and what the runner has been told of it.
//!
//! What the runner was told is always a little old. So a goal or a call is held until the graph has
//! been looked at again, and for as long as the server is away, instead of being sent into the void.

use r2r::Node;

use crate::robot::protocol::{EndpointId, Event};
use crate::ros::wire::Pending;

/// Asks whether one service can be reached. r2r answers at the start of a spin, and only with yes.
#[derive(Default)]
pub(super) struct Probe(Option<Pending<()>>);

impl Probe {
    /// Discards an old answer. An open question is reused, since r2r would keep each for good.
    pub fn renew(&mut self, ask: impl FnOnce() -> r2r::Result<Pending<()>>) {
        self.succeeded();
        if !self.0.as_ref().is_some_and(Pending::is_awaited) {
            self.0 = ask().ok();
        }
    }

    pub fn succeeded(&mut self) -> bool {
        self.0.as_mut().and_then(Pending::take).is_some()
    }
}

/// What a look at the graph found.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sight {
    Absent,
    Present,
    /// A server is there, but not the one that was.
    Replaced,
    /// The same server is in the graph, but its services do not all match, as happens for a moment
    /// during discovery. That holds new goals back and fails none.
    Unsettled,
}

impl Sight {
    pub fn is_ready(self) -> bool {
        matches!(self, Sight::Present | Sight::Replaced)
    }
}

pub(super) struct Presence {
    client: EndpointId,
    reported_up: bool,
}

impl Presence {
    pub fn new(client: EndpointId) -> Self {
        Presence { client, reported_up: false }
    }

    /// Tells the runner of a change, and returns whether that was the server's loss.
    ///
    /// With `all_held`, the runner waits only for requests that have not gone out. The loss would
    /// fail them, so it is kept back: they go to the next server, or meet their own time-out.
    pub fn report(&mut self, sight: Sight, all_held: bool, events: &mut Vec<Event>) -> bool {
        let has_left = matches!(sight, Sight::Absent | Sight::Replaced);
        let is_lost = self.reported_up && has_left && !all_held;
        if is_lost {
            self.reported_up = false;
            events.push(Event::ServerDown { client: self.client });
        }
        if !self.reported_up && sight.is_ready() {
            self.reported_up = true;
            events.push(Event::ServerUp { client: self.client });
        }
        is_lost
    }
}

/// Tells a restarted action server from the old one by the publisher of its status topic. A killed
/// server's publisher stays in the graph until its lease runs out, beside that of the new one.
pub(super) struct Identity {
    /// Its full name.
    pub action: String,
    status_topic: String,
    known: Vec<Vec<u8>>,
    /// Those that appeared last.
    current: Vec<Vec<u8>>,
}

impl Identity {
    pub fn new(action: String, status_topic: String) -> Self {
        Identity { action, status_topic, known: Vec::new(), current: Vec::new() }
    }

    pub fn look(&mut self, node: &Node, is_reachable: bool) -> Sight {
        let Ok(publishers) = node.get_publishers_info_by_topic(&self.status_topic, false) else {
            return Sight::Unsettled;
        };
        let found: Vec<_> =
            publishers.iter().map(|publisher| publisher.endpoint_gid.to_vec()).collect();
        let newcomers: Vec<_> =
            found.iter().filter(|gid| !self.known.contains(gid)).cloned().collect();
        let has_left = !self.current.iter().any(|gid| found.contains(gid));
        let is_same = newcomers.is_empty() && !has_left;
        if !newcomers.is_empty() && found.len() > 1 {
            log::warn!(
                "a new server of `{}` has appeared beside another: it has restarted, or two share \
                 the name and both get each goal",
                self.action
            );
        }
        if !is_same {
            self.current = if newcomers.is_empty() { found.clone() } else { newcomers };
        }
        self.known = found;
        match (is_same, is_reachable && !self.known.is_empty()) {
            (true, true) => Sight::Present,
            (false, true) => Sight::Replaced,
            (true, false) => Sight::Unsettled,
            (false, false) => Sight::Absent,
        }
    }
}

#[test]
fn a_probe_asks_again_after_r2r_has_dropped_its_question() {
    let mut probe = Probe::default();
    probe.renew(|| Ok(Pending::new(async { Err(r2r::Error::RCL_RET_CLIENT_INVALID) })));
    assert!(!probe.succeeded());
    probe.renew(|| Ok(Pending::new(async { Ok(()) })));
    assert!(probe.succeeded());
}
