//! The topics that show the tree: `~/status`, `~/nodes`, `~/transitions` and `~/description`.

use std::time::{Duration, Instant};

use log::Level;
use r2r::diagnostic_msgs::msg::{DiagnosticArray, DiagnosticStatus, KeyValue};
use r2r::std_msgs::msg::{Header, String as Text};
use r2r::{Node, Publisher, QosProfile};

use super::clock::stamp;
use super::error::{Result, sent};
use super::logging::c_safe;
use super::wire::LATCHED_QOS;
use crate::robot::{DiagnosticItem, NamedChange, RootState, Runner};

const NODES_PERIOD: Duration = Duration::from_millis(50);

/// Ticks by which a listener may fall behind. Keeping all would let a stuck one block the tree.
const TRANSITIONS_KEPT: usize = 5000;

pub(super) struct Reports {
    status: Publisher<Text>,
    nodes: Publisher<DiagnosticArray>,
    transitions: Publisher<DiagnosticArray>,
    description: Publisher<Text>,
    /// The runner's counters, as last published.
    generation: Option<u64>,
    version: Option<u64>,
    /// Each served goal brings a new tree, mostly with the same description.
    described: String,
    nodes_allowed_at: Instant,
    repeats: bool,
}

impl Reports {
    pub fn open(node: &mut Node, repeats: bool) -> Result<Self> {
        let transitions = QosProfile::default().keep_last(TRANSITIONS_KEPT);
        Ok(Reports {
            status: node.create_publisher("~/status", LATCHED_QOS)?,
            nodes: node.create_publisher("~/nodes", LATCHED_QOS)?,
            transitions: node.create_publisher("~/transitions", transitions)?,
            description: node.create_publisher("~/description", LATCHED_QOS)?,
            generation: None,
            version: None,
            described: String::new(),
            nodes_allowed_at: Instant::now(),
            repeats,
        })
    }

    pub fn has_transition_listeners(&self) -> bool {
        self.transitions.get_inter_process_subscription_count().is_ok_and(|count| count > 0)
    }

    /// Publishes what has changed. The status goes last, so that the rest is there to explain it.
    pub fn publish(
        &mut self,
        runner: &mut Runner,
        transitions: &[Vec<NamedChange>],
        now: Duration,
    ) {
        let header = || Header { stamp: stamp(now), frame_id: String::new() };
        let generation = runner.tree_generation();
        if self.generation.replace(generation) != Some(generation) {
            self.describe(runner.description());
        }
        let is_heard = !transitions.is_empty() && self.has_transition_listeners();
        for changes in transitions.iter().filter(|_| is_heard) {
            let status = changes.iter().map(DiagnosticItem::of_transition).map(to_status).collect();
            let message = DiagnosticArray { header: header(), status };
            sent("~/transitions", self.transitions.publish(&message));
        }
        let states: Vec<_> = runner.take_state_changes().collect();
        let has_ended =
            states.last().is_some_and(|&state| !state.is_under_way() && !self.is_routine(state));
        if self.next_due(runner).is_some_and(|due| has_ended || due <= Instant::now()) {
            self.nodes_allowed_at = Instant::now() + NODES_PERIOD;
            self.version = Some(runner.node_states_version());
            let message = DiagnosticArray { header: header(), status: node_items(runner) };
            sent("~/nodes", self.nodes.publish(&message));
        }
        for state in states {
            let level = if self.is_routine(state) { Level::Debug } else { Level::Info };
            log::log!(level, "status: {}", state.as_str());
            sent("~/status", self.status.publish(&Text { data: state.as_str().into() }));
        }
    }

    /// When `~/nodes` is to show a change that came too soon after the last.
    pub fn next_due(&self, runner: &Runner) -> Option<Instant> {
        (self.version != Some(runner.node_states_version())).then_some(self.nodes_allowed_at)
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

fn node_items(runner: &Runner) -> Vec<DiagnosticStatus> {
    let nodes = runner.tree().nodes().zip(runner.node_states());
    let items = nodes.map(|((node, _), state)| {
        let (path, uid) = (node.path(), node.uid());
        let item = DiagnosticItem::of_node(&path, uid, node.id(), state);
        to_status(item.with_cancel(runner.fate_of_cancel(uid)))
    });
    items.collect()
}

fn to_status(item: DiagnosticItem) -> DiagnosticStatus {
    let DiagnosticItem { level, name, hardware_id, message, values } = item;
    let pair = |(key, value): (&str, &str)| KeyValue { key: key.into(), value: c_safe(value) };
    let values = values.into_iter().map(pair).collect();
    DiagnosticStatus { level, name: c_safe(name), message: message.into(), hardware_id, values }
}
