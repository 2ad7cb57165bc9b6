//! Stands in the tree for a node of any kind that lives in a plugin's process.

use std::sync::Arc;

use super::connection::CallKind;
use super::process::{BoundNode, PluginProcess};
use crate::engine::{Children, Context, Control, Result, Status};
use crate::protocol::CallOutcome;
use crate::robot::Robot;

pub(super) struct PluginNode {
    pub process: Arc<PluginProcess>,
    pub bound: Arc<BoundNode>,
    /// Whether it has been ticked since it was last halted.
    has_ticked: bool,
    /// BehaviorTree.CPP halts every node with the tree, which makes an idle parent forget too.
    is_owed_halt: bool,
    /// Whether a pause has halted it, though it is RUNNING in the tree.
    pub was_paused: bool,
}

impl PluginNode {
    pub fn new(process: Arc<PluginProcess>, bound: BoundNode) -> Self {
        PluginNode {
            process,
            bound: Arc::new(bound),
            has_ticked: false,
            is_owed_halt: false,
            was_paused: false,
        }
    }

    /// Makes one call, and ticks or halts the children that it asks for on its way.
    fn call(
        &self,
        mut kind: CallKind,
        children: &mut Children,
        cx: &mut Context,
    ) -> Result<Status> {
        let uid = cx.node().uid();
        loop {
            let statuses = (0..children.count()).map(|index| children.status(index)).collect();
            kind = match self.process.call(uid, &self.bound, kind, statuses, cx)? {
                CallOutcome::TickChild(index) => CallKind::Resume(children.tick(index, cx).ok()),
                CallOutcome::HaltChild(index) => {
                    children.halt(index, cx);
                    CallKind::Resume(Some(Status::Idle))
                }
                CallOutcome::Failed(reason) => return Ok(cx.fail(reason)),
                CallOutcome::Done(status) => return Ok(status),
                CallOutcome::Error(_) | CallOutcome::Interrupted => unreachable!("these are `Err`"),
            };
        }
    }
}

/// A leaf is a control with no children: the plugin's own code has the rules of its kind.
impl Control for PluginNode {
    fn starts_running(&self) -> bool {
        self.bound.child_count > 0
    }

    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        if std::mem::take(&mut self.is_owed_halt) {
            self.call(CallKind::Halt, children, cx)?;
        }
        self.has_ticked = true;
        let status = if std::mem::take(&mut self.was_paused) { Status::Idle } else { cx.status() };
        self.call(CallKind::Tick(status), children, cx)
    }

    fn on_halted(&mut self, children: &mut Children, cx: &mut Context) {
        self.has_ticked = false;
        if std::mem::take(&mut self.was_paused) {
            return;
        }
        // The goals of the nodes that are halted next must not wait for this call.
        if cx.is_halting_tree
            && let Ok(robot) = Robot::of(cx)
        {
            robot.withdraw_orphans(|_| false);
        }
        if let Err(cause) = self.call(CallKind::Halt, children, cx) {
            cx.raise(cause);
        }
    }

    fn on_tree_halted(&mut self) {
        self.is_owed_halt |= std::mem::take(&mut self.has_ticked) && self.bound.child_count > 0;
    }
}
