//! Finds a service call ahead of an action in a reactive control.
//!
//! In BehaviorTree.CPP such a guard often blocks, and so gives its answer within the tick. Here it
//! is RUNNING, which halts the action; and its next call does so again, for ever.

use crate::engine::{ElementInfo, Placement};

/// What a built node may do.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pace {
    Instant,
    MayRun,
    /// It is RUNNING each time that it starts.
    AwaitsReply,
}

/// The nodes that start their child anew each time that they start, and are RUNNING when it is.
const TRANSPARENT: [&str; 10] = [
    "Sequence",
    "Fallback",
    "ReactiveSequence",
    "ReactiveFallback",
    "Inverter",
    "ForceSuccess",
    "ForceFailure",
    "Timeout",
    "RetryUntilSuccessful",
    "Parallel",
];

/// Each such call with its reactive control, as places in `nodes`. A root is its own parent.
pub(super) fn blocking_guards(
    nodes: &[Placement],
    paces: &[Pace],
    infos: &[ElementInfo],
) -> Vec<(usize, usize)> {
    if !paces.contains(&Pace::AwaitsReply) {
        return Vec::new();
    }
    // For each node, the last below it, and the last below it that may run.
    let mut last = Vec::from_iter(
        (0..nodes.len()).map(|node| (node, (paces[node] != Pace::Instant).then_some(node))),
    );
    for (node, placement) in nodes.iter().enumerate().rev() {
        let (own, parent) = (last[node], &mut last[placement.parent as usize]);
        *parent = (parent.0.max(own.0), parent.1.max(own.1));
    }
    let info = |node: usize| &infos[nodes[node].element as usize];
    let control_above = |mut node: usize| loop {
        let parent = nodes[node].parent as usize;
        let is_skipped = info(node)
            .attributes
            .iter()
            .any(|it| it.name.ends_with("If") && it.name.starts_with('_'));
        let id = &*info(parent).model.id;
        if parent == node || is_skipped || !info(parent).holds_tree && !TRANSPARENT.contains(&id) {
            return None;
        }
        if matches!(id, "ReactiveSequence" | "ReactiveFallback")
            && last[parent].1 > Some(last[node].0)
        {
            return Some(parent);
        }
        node = parent;
    };
    let calls = (0..nodes.len()).filter(|node| paces[*node] == Pace::AwaitsReply);
    calls.filter_map(|call| Some((call, control_above(call)?))).collect()
}
