//! How a decorator or a control reaches the nodes below it.

use super::node::{Head, Node};
use super::{Context, Error, Result, Status};

/// The child of a [`Decorator`](super::Decorator).
pub struct Child<'a> {
    pub(super) node: &'a mut Node,
    pub(super) parent: Head,
}

impl Child<'_> {
    /// Ticks the child, and resets it if that finished it. Pass an error on with `?`: the tree
    /// halts whatever you do with it.
    #[inline(always)]
    pub fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let status = tick_child(self.node, self.parent, cx)?;
        if status.is_finished() {
            self.node.core.set(Status::Idle, cx);
        }
        Ok(status)
    }

    /// Halts the child if it is running, and makes it idle.
    #[inline]
    pub fn halt(&mut self, cx: &mut Context) {
        self.node.reset(cx);
    }

    /// Whether the child is under way.
    #[inline]
    pub fn is_running(&self) -> bool {
        self.node.core.head.status == Status::Running
    }
}

/// The children of a [`Control`](super::Control), by position.
pub struct Children<'a> {
    pub(super) nodes: &'a mut [Node],
    pub(super) parent: Head,
}

impl Children<'_> {
    /// How many there are: one at least.
    #[inline]
    pub fn count(&self) -> usize {
        self.nodes.len()
    }

    /// Ticks one child. It keeps its result until it is halted, and a stateful action does not
    /// start again before that. Pass an error on with `?`: the tree halts whatever you do with it.
    #[inline(always)]
    pub fn tick(&mut self, index: usize, cx: &mut Context) -> Result<Status> {
        let count = self.count();
        let node = self.nodes.get_mut(index).ok_or_else(|| no_such_child(index, count))?;
        tick_child(node, self.parent, cx)
    }

    /// The status of one child.
    #[inline]
    pub fn status(&self, index: usize) -> Status {
        self.nodes.get(index).map_or(Status::Idle, |node| node.core.head.visible_status())
    }

    /// Halts one child if it is running, and makes it idle.
    #[inline]
    pub fn halt(&mut self, index: usize, cx: &mut Context) {
        if let Some(node) = self.nodes.get_mut(index) {
            node.reset(cx);
        }
    }

    /// [`halt`](Self::halt) for all, first to last.
    #[inline]
    pub fn halt_all(&mut self, cx: &mut Context) {
        self.halt_except(usize::MAX, cx);
    }

    /// [`halt`](Self::halt) for all but one.
    #[inline]
    pub fn halt_except(&mut self, spared: usize, cx: &mut Context) {
        for (index, node) in self.nodes.iter_mut().enumerate() {
            if index != spared {
                node.reset(cx);
            }
        }
    }
}

#[inline(always)]
fn tick_child(node: &mut Node, parent: Head, cx: &mut Context) -> Result<Status> {
    let ticked = node.tick(cx);
    cx.current = parent;
    Ok(ticked?)
}

#[cold]
fn no_such_child(index: usize, count: usize) -> Error {
    format!("there is no child {index}: the node has {count}, counted from 0").into()
}
