//! Finds a service call beside an action in a reactive control.
//!
//! In BehaviorTree.CPP such a call often blocks, and so gives its answer within the tick. Here it
//! is RUNNING, and it and the action halt each other for ever.

use crate::engine::{ElementInfo, Pace, Placement};

/// The nodes that start their child anew each time that they start, and are RUNNING when it is.
const TRANSPARENT: [&str; 11] = [
    "Sequence",
    "SequenceWithMemory",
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

/// With places in the tree's nodes.
pub(super) struct BlockingCall {
    pub call: usize,
    pub control: usize,
    /// Whether it is ahead of the action, and not after it.
    pub is_guard: bool,
}

/// What is at or below a node.
#[derive(Clone, Copy)]
struct Branch {
    last: usize,
    last_that_runs: Option<usize>,
    /// A branch that does work of its own, such as a recovery, is meant to take over.
    does_work: bool,
    /// The first of its own children that sends a goal.
    first_goal: Option<usize>,
}

/// A root is its own parent.
pub(super) fn blocking_calls(
    nodes: &[Placement],
    paces: &[Pace],
    infos: &[ElementInfo],
) -> Vec<BlockingCall> {
    if !paces.contains(&Pace::AwaitsReply) {
        return Vec::new();
    }
    let branches = branches(nodes, paces);
    let info = |node: usize| &infos[nodes[node].element as usize];
    let judge = |call: usize| {
        let mut node = call;
        loop {
            let control = nodes[node].parent as usize;
            let id = &*info(control).model.id;
            let passes_on = info(control).holds_tree || TRANSPARENT.contains(&id);
            if control == node || !passes_on || branches[node].does_work {
                return None;
            }
            if matches!(id, "ReactiveSequence" | "ReactiveFallback") {
                let is_guard = branches[control].last_that_runs > Some(branches[node].last);
                if is_guard || branches[control].first_goal.is_some_and(|goal| goal < node) {
                    return Some(BlockingCall { call, control, is_guard });
                }
            }
            node = control;
        }
    };
    (0..nodes.len()).filter(|node| paces[*node] == Pace::AwaitsReply).filter_map(judge).collect()
}

fn branches(nodes: &[Placement], paces: &[Pace]) -> Vec<Branch> {
    let mut branches = Vec::from_iter(paces.iter().enumerate().map(|(node, pace)| Branch {
        last: node,
        last_that_runs: (*pace != Pace::Instant).then_some(node),
        does_work: matches!(pace, Pace::MayRun | Pace::AwaitsResult),
        first_goal: None,
    }));
    for (node, placement) in nodes.iter().enumerate().rev() {
        let (own, parent) = (branches[node], &mut branches[placement.parent as usize]);
        parent.last = parent.last.max(own.last);
        parent.last_that_runs = parent.last_that_runs.max(own.last_that_runs);
        parent.does_work |= own.does_work;
        if paces[node] == Pace::AwaitsResult {
            parent.first_goal = Some(node);
        }
    }
    branches
}
