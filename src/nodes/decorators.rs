//! Nodes that give a fixed result, or change their child's.

use super::built_in::{BuiltIn, Origin};
use super::memory::{MemoryFinder, NodeMemory, memory_if};
use crate::engine::{
    Behavior, Child, Context, Decorator, In, NodeKind, Result, Status, SyncAction,
};
use crate::ports;

pub(super) const MEMORIES: &[MemoryFinder] = &[memory_if::<RunOnce>];

pub(super) fn all() -> Vec<BuiltIn> {
    use Status::{Failure, Running, Success};
    let plain =
        |id, kind, build, text| BuiltIn::new::<()>(id, kind, Origin::Both, build).described(text);
    let decorator = |id, build, text| plain(id, NodeKind::Decorator, build, text);
    vec![
        plain(
            "AlwaysSuccess",
            NodeKind::Action,
            |_| Behavior::sync_action(Always(true)),
            "Succeeds.",
        ),
        plain(
            "AlwaysFailure",
            NodeKind::Action,
            |_| Behavior::sync_action(Always(false)),
            "Fails.",
        ),
        decorator(
            "Inverter",
            |_| mapping(|| [Failure, Success, Status::Skipped]),
            "Exchanges SUCCESS and FAILURE.",
        ),
        decorator(
            "ForceSuccess",
            |_| mapping(|| [Success, Success, Status::Skipped]),
            "Succeeds when its child finishes.",
        ),
        decorator(
            "ForceFailure",
            |_| mapping(|| [Failure, Failure, Status::Skipped]),
            "Fails when its child finishes.",
        ),
        decorator(
            "KeepRunningUntilFailure",
            |_| mapping(|| [Running, Failure, Running]),
            "Runs its child again after each success, and fails when the child fails.",
        ),
        BuiltIn::new::<RunOncePorts>("RunOnce", NodeKind::Decorator, Origin::V4, |setup| {
            Behavior::decorator(RunOnce { ports: setup.ports(), result: None })
        }),
    ]
}

struct Always(bool);

impl SyncAction for Always {
    fn run(&mut self, _: &mut Context) -> Result<bool> {
        Ok(self.0)
    }
}

/// A `SubTree`: its blackboard is settled at load, so all that is left is to tick its root.
pub(crate) struct PassThrough;

impl Decorator for PassThrough {
    const RESETS_CHILDREN: bool = true;

    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        child.tick(cx)
    }
}

struct Mapping<F>(F);

/// `results` gives what the child's SUCCESS, FAILURE and SKIPPED become. As a closure it takes no
/// memory, and is compiled into the node.
fn mapping(results: impl Fn() -> [Status; 3] + Send + 'static) -> Behavior {
    Behavior::decorator(Mapping(results))
}

impl<F: Fn() -> [Status; 3] + Send + 'static> Decorator for Mapping<F> {
    const RESETS_CHILDREN: bool = true;

    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let [success, failure, skipped] = self.0();
        Ok(match child.tick(cx)? {
            Status::Success => success,
            Status::Failure => failure,
            Status::Skipped => skipped,
            Status::Running | Status::Idle => Status::Running,
        })
    }
}

ports! {
    /// Runs its child to the end once in the life of the tree.
    struct RunOncePorts {
        /// If true, later ticks return SKIPPED. If false, they return the child's result again.
        then_skip: In<bool> = true,
    }
}

struct RunOnce {
    ports: RunOncePorts,
    result: Option<Status>,
}

impl NodeMemory for RunOnce {
    fn save(&self) -> u64 {
        self.result.map_or(0, |result| 1 + u64::from(result == Status::Success))
    }

    fn restore(&mut self, saved: u64) {
        self.result = (saved > 0).then(|| Status::from(saved == 2));
    }
}

impl Decorator for RunOnce {
    fn starts_running(&self) -> bool {
        self.result.is_none()
    }

    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if let Some(result) = self.result {
            return Ok(if cx.get(self.ports.then_skip).unwrap_or(true) {
                Status::Skipped
            } else {
                result
            });
        }
        let status = child.tick(cx)?;
        self.result = status.is_finished().then_some(status);
        Ok(status)
    }
}
