//! The topics that show the tree: `~/status`, `~/nodes`, `~/transitions` and `~/description`.
//!
//! A thread of its own publishes them. When the link is slow it skips to the newest `~/nodes`, and
//! drops transitions.

use std::sync::Arc;
use std::time::{Duration, Instant};

use log::Level;
use r2r::QosProfile;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::std_msgs::msg::{Header, String as Text};

use super::background::{BoundedQueue, Mailbox, Throttle, Worker};
use super::clock::stamp;
use super::error::{Result, sent};
use super::logging::{LogLines, c_safe};
use super::rcl::{LATCHED_QOS, RclNode, RclPublisher};
use super::send_backlog::SendBacklog;
use crate::mission::{DiagnosticItem, Mission, NamedChange, NodeNames, NodeState, RootState};
use crate::protocol::Clocks;
use crate::robot::CancelState;

const NODES_PERIOD: Duration = Duration::from_millis(50);
/// What is added to that while only the values in reasons change.
const VALUES_DELAY: Duration = Duration::from_millis(950);

/// Ticks by which a listener may fall behind. The middleware keeps that many for one that is frozen.
const TRANSITIONS_KEPT: usize = 200;

/// How long what has gathered waits for a slow link.
const LINK_PATIENCE: Duration = Duration::from_millis(500);

/// How long `~/status` waits for the console to have the lines that explain it.
const CONSOLE_PATIENCE: Duration = Duration::from_millis(100);

/// What has yet to be published. Times are on the ROS clock.
#[derive(Default)]
struct Unpublished {
    description: Option<String>,
    /// Weighed in transitions.
    transitions: BoundedQueue<(Duration, Vec<NamedChange>), 100_000>,
    nodes: Option<NodesSnapshot>,
    states: BoundedQueue<RootState, 1000>,
}

struct NodesSnapshot {
    time: Duration,
    names: NodeNames,
    states: Vec<(NodeState, Option<CancelState>)>,
}

pub(super) struct StatusTopics {
    worker: Worker<Unpublished>,
    transitions: Arc<RclPublisher>,
    /// The mission's counters, as last published.
    generation: Option<u64>,
    version: Option<u64>,
    reasons_version: u64,
    /// Each served goal brings a new tree, mostly with the same description.
    described: String,
    nodes_allowed_at: Duration,
    repeats: bool,
}

impl StatusTopics {
    pub fn open(node: &RclNode, repeats: bool, console: Arc<Mailbox<LogLines>>) -> Result<Self> {
        let qos = QosProfile::default().keep_last(TRANSITIONS_KEPT);
        let transitions =
            Arc::new(RclPublisher::of::<DiagnosticArray>(node, "~/transitions", qos)?);
        let mut publishers = StatusPublishers {
            status: RclPublisher::of::<Text>(node, "~/status", LATCHED_QOS)?,
            nodes: RclPublisher::of::<DiagnosticArray>(node, "~/nodes", LATCHED_QOS)?,
            transitions: transitions.clone(),
            description: RclPublisher::of::<Text>(node, "~/description", LATCHED_QOS)?,
            console,
            backlog: SendBacklog::default(),
            throttle: Throttle::default(),
        };
        Ok(StatusTopics {
            worker: Worker::start("status", Arc::default(), move |work| publishers.publish(work))?,
            transitions,
            generation: None,
            version: None,
            reasons_version: 0,
            described: String::new(),
            nodes_allowed_at: Duration::ZERO,
            repeats,
        })
    }

    pub fn has_transition_listeners(&self) -> bool {
        self.transitions.has_subscribers()
    }

    /// Has what has changed published.
    pub fn publish(
        &mut self,
        mission: &mut Mission,
        mut transitions: Vec<Vec<NamedChange>>,
        now: Clocks,
    ) {
        let (time, generation) = (now.ros.unwrap_or_default(), mission.tree_generation());
        let is_new_tree = self.generation.replace(generation) != Some(generation);
        let description = (is_new_tree && mission.description() != self.described)
            .then(|| mission.description().to_owned());
        description.iter().for_each(|text| self.described.clone_from(text));
        if !transitions.is_empty() && !self.has_transition_listeners() {
            transitions.clear();
        }
        let states: Vec<_> = mission.take_state_changes().collect();
        for &state in &states {
            let level = if self.is_routine(state) { Level::Debug } else { Level::Info };
            log::log!(level, "status: {}", state.as_str());
        }
        let has_ended =
            states.last().is_some_and(|&state| !state.is_under_way() && !self.is_routine(state));
        let nodes =
            self.next_due(mission).filter(|due| has_ended || *due <= now.steady).map(|_| {
                self.nodes_allowed_at = now.steady + NODES_PERIOD;
                self.version = Some(mission.node_states_version());
                self.reasons_version = mission.reasons_version();
                let states = mission.node_states().iter().zip(1..);
                let states =
                    states.map(|(state, uid)| (state.clone(), mission.cancel_state(uid))).collect();
                NodesSnapshot { time, names: mission.node_names().clone(), states }
            });
        if description.is_none() && transitions.is_empty() && nodes.is_none() && states.is_empty() {
            return;
        }
        self.worker.mailbox.post(|work| {
            work.description = description.or(work.description.take());
            for changes in transitions {
                let weight = changes.len();
                work.transitions.push((time, changes), weight);
            }
            work.nodes = nodes.or(work.nodes.take());
            states.into_iter().for_each(|state| work.states.push(state, 1));
        });
    }

    /// When `~/nodes` is to show a change that came too soon after the last.
    pub fn next_due(&self, mission: &Mission) -> Option<Duration> {
        if self.version != Some(mission.node_states_version()) {
            return Some(self.nodes_allowed_at);
        }
        (self.reasons_version != mission.reasons_version())
            .then(|| self.nodes_allowed_at + VALUES_DELAY)
    }

    /// Whether this is only one more round of a tree that repeats, maybe on every tick.
    fn is_routine(&self, state: RootState) -> bool {
        self.repeats && matches!(state, RootState::Running | RootState::Done(_))
    }
}

struct StatusPublishers {
    status: RclPublisher,
    nodes: RclPublisher,
    transitions: Arc<RclPublisher>,
    description: RclPublisher,
    console: Arc<Mailbox<LogLines>>,
    backlog: SendBacklog,
    throttle: Throttle,
}

impl StatusPublishers {
    /// The status goes last, so that the rest is there to explain it.
    fn publish(&mut self, Unpublished { description, transitions, nodes, states }: Unpublished) {
        let (mut dropped, deadline) = (transitions.dropped, Instant::now() + LINK_PATIENCE);
        if let Some(description) = description {
            sent("~/description", self.description.publish(&Text { data: c_safe(&description) }));
        }
        for (time, changes) in transitions.into_items() {
            if Instant::now() < deadline && self.backlog.wait_until_free(deadline) {
                let items = changes.iter().map(DiagnosticItem::of_transition);
                sent("~/transitions", self.transitions.publish(&to_array(time, items)));
            } else {
                dropped += 1;
            }
        }
        if let Some(count) = self.throttle.add(dropped) {
            log::warn!("dropped {count} messages of `~/transitions`: the network did not keep up");
        }
        if let Some(NodesSnapshot { time, names, states }) = nodes {
            let items =
                names.iter().zip(&states).zip(1..).map(|(((path, id), (state, cancel)), uid)| {
                    DiagnosticItem::of_node(path, uid, id, state).with_cancel(*cancel)
                });
            self.backlog.wait_until_free(Instant::now() + LINK_PATIENCE);
            sent("~/nodes", self.nodes.publish(&to_array(time, items)));
        }
        let mut states = states.into_items().peekable();
        states.peek().inspect(|_| self.console.flush(CONSOLE_PATIENCE));
        for state in states {
            sent("~/status", self.status.publish(&Text { data: state.as_str().into() }));
        }
    }
}

fn to_array<'a>(
    time: Duration,
    items: impl Iterator<Item = DiagnosticItem<'a>>,
) -> DiagnosticArray {
    let header = Header { stamp: stamp(time), frame_id: String::new() };
    DiagnosticArray { header, status: items.map(to_status).collect() }
}

fn to_status(item: DiagnosticItem) -> DiagnosticStatus {
    let DiagnosticItem { level, name, hardware_id, message, values } = item;
    let pair = |(key, value): (&str, &str)| KeyValue { key: key.into(), value: c_safe(value) };
    let values = values.into_iter().map(pair).collect();
    DiagnosticStatus { level, name: c_safe(name), message: message.into(), hardware_id, values }
}
