//! Nodes that wait, on the tree's clock.

use std::time::Duration;

use super::built_in::{BuiltIn, Origin};
use crate::engine::{Action, Behavior, Child, Context, Decorator, In, NodeKind, Result, Status};
use crate::ports;

pub(super) fn all() -> Vec<BuiltIn> {
    vec![
        BuiltIn::new::<SleepPorts>("Sleep", NodeKind::Action, Origin::V4, |setup| {
            Behavior::action(TimedWait::new(setup.ports::<SleepPorts>().msec))
        })
        .requiring(&["msec"]),
        BuiltIn::new::<DelayPorts>("Delay", NodeKind::Decorator, Origin::Both, |setup| {
            Behavior::decorator(TimedWait::new(setup.ports::<DelayPorts>().delay_msec))
        })
        .requiring(&["delay_msec"]),
        BuiltIn::new::<TimeoutPorts>("Timeout", NodeKind::Decorator, Origin::Both, |setup| {
            Behavior::decorator(Timeout {
                ports: setup.ports(),
                limit: Duration::ZERO,
                has_expired: false,
            })
        })
        .requiring(&["msec"]),
    ]
}

ports! {
    /// Runs for a time, then succeeds.
    struct SleepPorts {
        /// How long to wait.
        msec: In<Duration>,
    }

    /// Waits, then runs its child.
    struct DelayPorts {
        /// How long to wait.
        delay_msec: In<Duration>,
    }

    /// Halts its child and fails if the child takes too long.
    struct TimeoutPorts {
        /// How long the child may run. 0 means no limit.
        msec: In<Duration>,
    }
}

/// `Sleep` as an action, and `Delay` as a decorator.
struct TimedWait {
    duration: In<Duration>,
    deadline: Duration,
}

impl TimedWait {
    fn new(duration: In<Duration>) -> Self {
        TimedWait { duration, deadline: Duration::ZERO }
    }

    fn is_over(&mut self, cx: &mut Context) -> Result<bool> {
        if cx.status() != Status::Running {
            self.deadline = cx.now().saturating_add(cx.get(self.duration)?);
            if self.deadline > cx.now() {
                cx.set_timer(self.deadline);
            }
        }
        Ok(cx.now() >= self.deadline)
    }
}

impl Action for TimedWait {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(if self.is_over(cx)? { Status::Success } else { Status::Running })
    }

    fn on_halted(&mut self, _: &mut Context) {}
}

impl Decorator for TimedWait {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if self.is_over(cx)? { child.tick(cx) } else { Ok(Status::Running) }
    }
}

struct Timeout {
    ports: TimeoutPorts,
    limit: Duration,
    has_expired: bool,
}

impl Decorator for Timeout {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if cx.status() != Status::Running {
            (self.limit, self.has_expired) = (cx.get(self.ports.msec)?, false);
            if !self.limit.is_zero() {
                cx.set_timer(cx.now().saturating_add(self.limit));
            }
        }
        if self.has_expired {
            return Ok(cx.fail(format_args!("timed out after {} ms", self.limit.as_millis())));
        }
        let status = child.tick(cx)?;
        if status != Status::Running {
            cx.cancel_timer();
        }
        Ok(status)
    }

    fn on_timer(&mut self, child: &mut Child, cx: &mut Context) {
        self.has_expired = true;
        child.halt(cx);
    }
}
