//! Which node takes a tick's time. It wraps the nodes, so that a tree that is not timed pays nothing.

use std::any::Any;
use std::time::Duration;

use super::node::{Core, Logic, Ticked, both_ticks, wrap};
use super::{Context, Node};

/// A steady clock of the host's. No node sees its readings.
pub(crate) type Stopwatch = fn() -> Duration;

#[derive(Clone, Copy, Default)]
pub(crate) struct TimeSpent {
    pub total: Duration,
    /// The longest that one node took at a stretch, without its children.
    pub longest: Duration,
    /// That node, or 0.
    pub slowest_uid: u32,
}

#[derive(Default)]
pub(super) struct Timing {
    pub spent: TimeSpent,
    /// The uid of the node whose own code is running, and since when.
    running: Option<(u32, Duration)>,
}

impl Timing {
    /// Charges the time so far to the node that was running, and gives that node.
    fn switch_to(&mut self, uid: Option<u32>, now: Duration) -> Option<u32> {
        let (last, since) = std::mem::replace(&mut self.running, uid.map(|uid| (uid, now)))?;
        let stretch = now.saturating_sub(since);
        self.spent.total += stretch;
        if stretch > self.spent.longest {
            (self.spent.longest, self.spent.slowest_uid) = (stretch, last);
        }
        Some(last)
    }
}

impl Node {
    pub(super) fn time_all(&mut self, stopwatch: Stopwatch) {
        wrap(&mut self.logic, |inner| TimedLogic { stopwatch, inner });
        self.core.children.iter_mut().for_each(|child| child.time_all(stopwatch));
    }
}

struct TimedLogic {
    stopwatch: Stopwatch,
    inner: Box<dyn Logic>,
}

impl TimedLogic {
    fn time<T>(
        &mut self,
        core: &mut Core,
        cx: &mut Context,
        work: impl FnOnce(&mut (dyn Logic + 'static), &mut Core, &mut Context) -> T,
    ) -> T {
        let caller = cx.timing.switch_to(Some(core.head.index + 1), (self.stopwatch)());
        let result = work(&mut *self.inner, core, cx);
        cx.timing.switch_to(caller, (self.stopwatch)());
        result
    }

    fn tick_as<const OBSERVED: bool>(&mut self, core: &mut Core, cx: &mut Context) -> Ticked {
        self.time(core, cx, |inner, core, cx| inner.tick_as(OBSERVED, core, cx))
    }
}

impl Logic for TimedLogic {
    both_ticks!();

    fn halt(&mut self, core: &mut Core, cx: &mut Context) {
        self.time(core, cx, Logic::halt);
    }

    fn timer_expired(&mut self, core: &mut Core, cx: &mut Context) {
        self.time(core, cx, Logic::timer_expired);
    }

    fn inner(&mut self) -> Option<&mut Box<dyn Logic>> {
        Some(&mut self.inner)
    }

    fn user(&mut self) -> &mut dyn Any {
        self.inner.user()
    }
}
