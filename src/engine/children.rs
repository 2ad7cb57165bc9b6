//! How a decorator or a control reaches the nodes below it.

use std::hint::cold_path;

use super::node::{Head, Node};
use super::{Context, Error, Result, Status};

/// The child of a [`Decorator`](super::Decorator).
pub struct Child<'a> {
    pub(super) node: &'a mut Node,
    pub(super) parent: Head,
    pub(super) observed: bool,
}

impl Child<'_> {
    /// Ticks the child, and resets it if that finished it. Pass an error on with `?`: the tree
    /// halts whatever you do with it.
    #[inline(always)]
    pub fn tick(&mut self, cx: &mut Context) -> Result<Status> {
        let ticked = self.node.run(self.observed, cx);
        cx.current = self.parent;
        if let Ok(status @ (Status::Success | Status::Failure)) = ticked {
            self.node.core.set(status, self.observed, cx);
            self.node.core.set(Status::Idle, self.observed, cx);
            return Ok(status);
        }
        Ok(self.node.keep(ticked, self.observed, cx)?)
    }

    /// Halts the child if it is running, and makes it idle.
    #[inline]
    pub fn halt(&mut self, cx: &mut Context) {
        self.node.reset(self.observed, cx);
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
    pub(super) observed: bool,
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
        let ticked = node.tick(self.observed, cx);
        cx.current = self.parent;
        Ok(ticked?)
    }

    /// Ticks the children from `position` up to `end` for as long as they give `moves_on` or
    /// SKIPPED, and calls `on_skip` for each of the latter. Gives the result of the first that gives
    /// neither, and leaves `position` on it.
    ///
    /// It leaves the context on the last child, so the caller must not ask that who it is. One that
    /// `FORGETS` must call [`Self::forget`] in the same tick.
    #[inline(always)]
    pub(crate) fn tick_while<const FORGETS: bool>(
        &mut self,
        (position, end): (&mut usize, usize),
        moves_on: Status,
        mut on_skip: impl FnMut(&mut Child, &mut Context),
        cx: &mut Context,
    ) -> Result<Option<Status>> {
        let (observed, parent) = (self.observed, self.parent);
        for node in &mut self.nodes[*position..end] {
            match node.run(observed, cx)? {
                status if status == moves_on && FORGETS && !observed => {
                    node.core.head.status = Status::Idle
                }
                status if status == moves_on => node.core.set(moves_on, observed, cx),
                Status::Skipped => {
                    cold_path();
                    on_skip(&mut Child { node, parent, observed }, cx);
                }
                status => {
                    node.core.set(status, observed, cx);
                    return Ok(Some(status));
                }
            }
            *position += 1;
        }
        Ok(None)
    }

    /// Makes the first `count` children idle. With no observer, `tick_while` has done so already.
    #[inline(always)]
    pub(crate) fn forget(&mut self, count: usize, cx: &mut Context) {
        if self.observed {
            self.halt_first(count, cx);
        }
    }

    /// [`halt`](Self::halt) for the first `count`.
    #[inline(always)]
    pub(crate) fn halt_first(&mut self, count: usize, cx: &mut Context) {
        self.nodes[..count].iter_mut().for_each(|node| node.reset(self.observed, cx));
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
            node.reset(self.observed, cx);
        }
    }

    /// [`halt`](Self::halt) for all, first to last.
    #[inline(always)]
    pub fn halt_all(&mut self, cx: &mut Context) {
        self.nodes.iter_mut().for_each(|node| node.reset(self.observed, cx));
    }

    /// [`halt`](Self::halt) for all but one.
    #[inline(always)]
    pub fn halt_except(&mut self, spared: usize, cx: &mut Context) {
        let (before, rest) = self.nodes.split_at_mut(spared.min(self.nodes.len()));
        for node in before {
            node.reset(self.observed, cx);
        }
        for node in rest.get_mut(1..).unwrap_or_default() {
            node.reset(self.observed, cx);
        }
    }
}

#[cold]
fn no_such_child(index: usize, count: usize) -> Error {
    format!("there is no child {index}: the node has {count}, counted from 0").into()
}
