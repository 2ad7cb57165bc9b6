//! Where a breakpoint or a step pauses the tree.

use super::active_tree::ActiveTree;
use super::node_name::is_named;
use super::tracker::{NodeStart, Tracker};
use super::{NodeNames, RootState};
use crate::engine::{NodeKind, Tree};

#[derive(Default)]
pub(super) struct Debugger {
    /// Whether the next action that starts is a breakpoint.
    pub is_stepping: bool,
    /// The uid of the node that has paused the tree.
    pub stopped_at: Option<u32>,
    /// How the tree ended in the tick that paused it, and why.
    pub held_end: Option<(RootState, String)>,
}

/// What may pause the tree at the end of one tick.
pub(super) struct Stops<'a> {
    breakpoints: &'a [String],
    is_stepping: bool,
    names: NodeNames,
    /// The running nodes that are to give a forced result, which halts them but is no new start.
    forced: Vec<u32>,
}

impl<'a> Stops<'a> {
    /// `None` if nothing can.
    pub fn before_tick(
        breakpoints: &'a [String],
        is_stepping: bool,
        active: &ActiveTree,
    ) -> Option<Self> {
        let forced = active.tree.forced().map(|(node, _)| node.uid());
        (is_stepping || !breakpoints.is_empty()).then(|| Stops {
            breakpoints,
            is_stepping,
            names: active.names().clone(),
            forced: forced.filter(|uid| active.tracker().is_running(*uid)).collect(),
        })
    }

    /// The first node to have started in this tick that does.
    pub fn first(&self, tree: &Tree) -> Option<u32> {
        let tracker = tree.observer::<Tracker>()?;
        let starts = tracker.starts.as_deref().unwrap_or_default();
        let is_action = |uid| tree.node(uid).is_some_and(|node| node.kind() == NodeKind::Action);
        let is_new = |uid| starts.iter().any(|start| start.uid == uid);
        let skips_repeats = self.is_stepping
            && (1..=self.names.len() as u32)
                .any(|uid| tracker.is_running(uid) && is_action(uid) && !is_new(uid));
        let is_breakpoint = |start: &NodeStart| {
            let (path, id) = &self.names[start.uid as usize - 1];
            self.breakpoints.iter().any(|given| is_named(given, path, id, start.uid))
        };
        // What a reactive parent runs in every tick would keep the action after it from ever ending.
        let is_passed_over = |start: &NodeStart| skips_repeats && start.is_repeat;
        let own = starts
            .iter()
            .filter(|start| !self.forced.contains(&start.uid) && !is_passed_over(start));
        let mut actions = own.clone().filter(|start| self.is_stepping && is_action(start.uid));
        let first = own.clone().find(|start| is_breakpoint(start));
        let first = first.or_else(|| actions.clone().find(|start| !start.is_repeat));
        first.or_else(|| actions.next()).map(|start| start.uid)
    }
}
