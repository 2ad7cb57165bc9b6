//! A node in a loaded tree, and the rules that hold for every kind.

use std::any::Any;
use std::hint::cold_path;

use super::error::Aborted;
use super::observer::StatusChange;
use super::{Behavior, Condition, Context, Status};

/// Past this many node ticks, a tick is taken never to end.
pub(super) const MAX_NODE_TICKS: u32 = 10_000_000;

pub(super) type Ticked = Result<Status, Aborted>;

/// One small function for each kind of node, with the user's code inlined in it.
pub(super) trait Logic: Send {
    fn tick(&mut self, core: &mut Core, cx: &mut Context) -> Ticked;

    /// A parent is compiled twice, so that a tree with no observer never asks whether it has one.
    fn tick_observed(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        self.tick(core, cx)
    }

    /// Stops the work, and ends with [`Core::finish_halt`].
    fn halt(&mut self, core: &mut Core, cx: &mut Context);

    fn timer_expired(&mut self, core: &mut Core, cx: &mut Context) {
        self.inner().into_iter().for_each(|inner| inner.timer_expired(core, cx));
    }

    fn tree_halted(&mut self) {
        self.inner().into_iter().for_each(|inner| inner.tree_halted());
    }

    /// What this wraps, if it is no node's own logic.
    fn inner(&mut self) -> Option<&mut Box<dyn Logic>> {
        None
    }

    /// The user's own value.
    fn user(&mut self) -> &mut dyn Any;
}

/// Puts a wrapper in the place of `logic`.
pub(super) fn wrap<W: Logic + 'static>(
    logic: &mut Box<dyn Logic>,
    around: impl FnOnce(Box<dyn Logic>) -> W,
) {
    struct Vacant;

    impl Condition for Vacant {
        fn check(&mut self, _: &Context) -> super::Result<bool> {
            Ok(false)
        }
    }
    let inner = std::mem::replace(logic, Behavior::condition(Vacant).logic);
    *logic = Box::new(around(inner));
}

/// [`Logic::tick`] and [`Logic::tick_observed`], from a method `tick_as`.
macro_rules! both_ticks {
    () => {
        fn tick(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
            self.tick_as::<false>(core, cx)
        }

        fn tick_observed(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
            self.tick_as::<true>(core, cx)
        }
    };
}
pub(super) use both_ticks;

#[derive(Clone, Copy)]
#[repr(align(8))] // Copied into the context as one word.
pub(super) struct Head {
    pub index: u32,
    /// Here SKIPPED marks a parent that gave SKIPPED. It counts as IDLE, but may have progress
    /// left, which its next reset clears.
    pub status: Status,
    /// Whether this node or one below it has an action client.
    pub sends_goals: bool,
}

impl Head {
    #[inline]
    pub fn visible_status(self) -> Status {
        if self.status == Status::Skipped { Status::Idle } else { self.status }
    }
}

pub(super) struct Core {
    pub head: Head,
    pub children: Box<[Node]>,
}

impl dyn Logic {
    #[inline(always)]
    pub fn tick_as(&mut self, observed: bool, core: &mut Core, cx: &mut Context) -> Ticked {
        if observed { self.tick_observed(core, cx) } else { self.tick(core, cx) }
    }
}

// Here and below, `observed` is `cx.observed`, passed apart so that it can be a constant.
impl Core {
    #[inline(always)]
    pub fn set(&mut self, status: Status, observed: bool, cx: &mut Context) {
        if observed {
            self.report(status, false, cx);
        }
        self.head.status = status;
    }

    #[inline(always)]
    fn report(&self, status: Status, halted: bool, cx: &mut Context) {
        let previous = self.head.visible_status();
        let status = Head { status, ..self.head }.visible_status();
        if previous != status {
            let change = StatusChange { node: self.head.index, previous, status, halted };
            if !cx.transitions.note(change) {
                cx.note_slowly(change);
            }
        }
    }

    #[inline(always)]
    pub fn reset_children(&mut self, observed: bool, cx: &mut Context) {
        for child in &mut self.children {
            child.reset(observed, cx);
        }
    }

    pub fn finish_halt(&mut self, cx: &mut Context) {
        cx.timers.cancel(self.head.index);
        self.reset_children(cx.observed, cx);
        if cx.observed {
            self.report(Status::Idle, true, cx);
        }
        self.head.status = Status::Idle;
    }
}

#[repr(C)] // With the core first, a pointer to the node is one to the core.
pub(crate) struct Node {
    pub(super) core: Core,
    pub(super) logic: Box<dyn Logic>,
}

impl Node {
    pub fn new(index: u32, behavior: Behavior, children: Vec<Node>) -> Self {
        let sends_goals =
            behavior.sends_goals || children.iter().any(|child| child.core.head.sends_goals);
        let head = Head { index, status: Status::Idle, sends_goals };
        Node { logic: behavior.logic, core: Core { head, children: children.into() } }
    }

    #[inline(always)]
    pub(super) fn tick(&mut self, observed: bool, cx: &mut Context) -> Ticked {
        let ticked = self.run(observed, cx);
        self.keep(ticked, observed, cx)
    }

    /// The first half of a tick.
    #[inline(always)]
    pub(super) fn run(&mut self, observed: bool, cx: &mut Context) -> Ticked {
        let (left, exhausted) = cx.node_ticks_left.overflowing_sub(1);
        cx.node_ticks_left = left;
        if exhausted {
            return Err(self.exhausted(cx));
        }
        cx.current = self.core.head;
        self.logic.tick_as(observed, &mut self.core, cx)
    }

    /// The second half: the result becomes the node's status.
    #[inline(always)]
    pub(super) fn keep(&mut self, ticked: Ticked, observed: bool, cx: &mut Context) -> Ticked {
        match ticked {
            Ok(Status::Skipped) | Err(Aborted) => cold_path(),
            Ok(status) => self.core.set(status, observed, cx),
        }
        ticked
    }

    #[cold]
    fn exhausted(&self, cx: &mut Context) -> Aborted {
        cx.node_ticks_left = 0;
        let cause = "one tick went past the limit of 10,000,000 node ticks; does a loop never end?";
        cx.abort(self.core.head.index, cause.into())
    }

    /// Halts the node if it is running, and makes it idle.
    #[inline(always)]
    pub(super) fn reset(&mut self, observed: bool, cx: &mut Context) {
        match self.core.head.status {
            Status::Success | Status::Failure => self.core.set(Status::Idle, observed, cx),
            Status::Idle => {}
            Status::Running | Status::Skipped => self.halt(cx),
        }
    }

    #[cold]
    #[inline(never)]
    fn halt(&mut self, cx: &mut Context) {
        let caller = std::mem::replace(&mut cx.current, self.core.head);
        self.logic.halt(&mut self.core, cx);
        cx.current = caller;
    }

    /// Halts whatever runs here or below, be its parent running or not.
    pub(super) fn halt_all(&mut self, cx: &mut Context) {
        self.reset(cx.observed, cx);
        self.logic.tree_halted();
        self.core.children.iter_mut().for_each(|child| child.halt_all(cx));
    }

    /// The node with that index, which is this one or below it.
    pub(super) fn find(&mut self, index: u32) -> &mut Node {
        let mut node = self;
        while node.core.head.index != index {
            let children = &mut node.core.children;
            let after = children.partition_point(|child| child.core.head.index <= index);
            node = &mut children[after - 1];
        }
        node
    }
}
