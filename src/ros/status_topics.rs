//! The topics that show the tree: `~/status`, `~/nodes`, `~/transitions` and `~/description`.

use std::time::Duration;

use log::Level;
use r2r::QosProfile;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::std_msgs::msg::{Header, String as Text};

use super::clock::stamp;
use super::error::{Result, sent};
use super::logging::c_safe;
use super::rcl::{LATCHED_QOS, RclNode, RclPublisher};
use crate::mission::{DiagnosticItem, Mission, NamedChange, RootState};
use crate::protocol::Clocks;

const NODES_PERIOD: Duration = Duration::from_millis(50);

/// Ticks by which a listener may fall behind. Keeping all would let a stuck one block the tree.
const TRANSITIONS_KEPT: usize = 5000;

pub(super) struct StatusTopics {
    status: RclPublisher,
    nodes: RclPublisher,
    transitions: RclPublisher,
    description: RclPublisher,
    /// The mission's counters, as last published.
    generation: Option<u64>,
    version: Option<u64>,
    /// Each served goal brings a new tree, mostly with the same description.
    described: String,
    nodes_allowed_at: Duration,
    repeats: bool,
}

impl StatusTopics {
    pub fn open(node: &RclNode, repeats: bool) -> Result<Self> {
        let transitions = QosProfile::default().keep_last(TRANSITIONS_KEPT);
        Ok(StatusTopics {
            status: RclPublisher::of::<Text>(node, "~/status", LATCHED_QOS)?,
            nodes: RclPublisher::of::<DiagnosticArray>(node, "~/nodes", LATCHED_QOS)?,
            transitions: RclPublisher::of::<DiagnosticArray>(node, "~/transitions", transitions)?,
            description: RclPublisher::of::<Text>(node, "~/description", LATCHED_QOS)?,
            generation: None,
            version: None,
            described: String::new(),
            nodes_allowed_at: Duration::ZERO,
            repeats,
        })
    }

    pub fn has_transition_listeners(&self) -> bool {
        self.transitions.has_subscribers()
    }

    /// Publishes what has changed. The status goes last, so that the rest is there to explain it.
    pub fn publish(
        &mut self,
        mission: &mut Mission,
        transitions: &[Vec<NamedChange>],
        now: Clocks,
    ) {
        let header =
            || Header { stamp: stamp(now.ros.unwrap_or_default()), frame_id: String::new() };
        let generation = mission.tree_generation();
        if self.generation.replace(generation) != Some(generation) {
            self.describe(mission.description());
        }
        let has_listeners = !transitions.is_empty() && self.has_transition_listeners();
        for changes in transitions.iter().filter(|_| has_listeners) {
            let status = changes.iter().map(DiagnosticItem::of_transition).map(to_status).collect();
            let message = DiagnosticArray { header: header(), status };
            sent("~/transitions", self.transitions.publish(&message));
        }
        let states: Vec<_> = mission.take_state_changes().collect();
        let has_ended =
            states.last().is_some_and(|&state| !state.is_under_way() && !self.is_routine(state));
        if self.next_due(mission).is_some_and(|due| has_ended || due <= now.steady) {
            self.nodes_allowed_at = now.steady + NODES_PERIOD;
            self.version = Some(mission.node_states_version());
            let message = DiagnosticArray { header: header(), status: node_items(mission) };
            sent("~/nodes", self.nodes.publish(&message));
        }
        for state in states {
            let level = if self.is_routine(state) { Level::Debug } else { Level::Info };
            log::log!(level, "status: {}", state.as_str());
            sent("~/status", self.status.publish(&Text { data: state.as_str().into() }));
        }
    }

    /// When `~/nodes` is to show a change that came too soon after the last.
    pub fn next_due(&self, mission: &Mission) -> Option<Duration> {
        (self.version != Some(mission.node_states_version())).then_some(self.nodes_allowed_at)
    }

    /// Whether this is only one more round of a tree that repeats, maybe on every tick.
    fn is_routine(&self, state: RootState) -> bool {
        self.repeats && matches!(state, RootState::Running | RootState::Done(_))
    }

    fn describe(&mut self, description: String) {
        if description != self.described {
            sent("~/description", self.description.publish(&Text { data: c_safe(&description) }));
            self.described = description;
        }
    }
}

fn node_items(mission: &Mission) -> Vec<DiagnosticStatus> {
    let nodes = mission.tree().nodes().zip(mission.node_states());
    let items = nodes.map(|((node, _), state)| {
        let (path, uid) = (node.path(), node.uid());
        let item = DiagnosticItem::of_node(&path, uid, node.id(), state);
        to_status(item.with_cancel(mission.cancel_state(uid)))
    });
    items.collect()
}

fn to_status(item: DiagnosticItem) -> DiagnosticStatus {
    let DiagnosticItem { level, name, hardware_id, message, values } = item;
    let pair = |(key, value): (&str, &str)| KeyValue { key: key.into(), value: c_safe(value) };
    let values = values.into_iter().map(pair).collect();
    DiagnosticStatus { level, name: c_safe(name), message: message.into(), hardware_id, values }
}
