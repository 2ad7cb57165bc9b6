//! `Repeat` and its mirror, `RetryUntilSuccessful`.

use super::built_in::{BuiltIn, Origin};
use super::memory::{MemoryFinder, NodeMemory, memory_if};
use crate::engine::{
    Behavior, Child, Context, Decorator, Dialect, In, NodeKind, Result, Setup, Status,
};
use crate::ports;

pub(super) const MEMORIES: &[MemoryFinder] = &[memory_if::<Rounds>];

pub(super) fn all() -> Vec<BuiltIn> {
    let retry = |id, origin| {
        let build = |setup: &mut Setup| Rounds::build("num_attempts", Status::Failure, setup);
        BuiltIn::new::<RetryPorts>(id, NodeKind::Decorator, origin, build)
            .requiring(&["num_attempts"])
    };
    vec![
        BuiltIn::new::<RepeatPorts>("Repeat", NodeKind::Decorator, Origin::Both, |setup| {
            Rounds::build("num_cycles", Status::Success, setup)
        })
        .requiring(&["num_cycles"]),
        retry("RetryUntilSuccessful", Origin::Both),
        retry("RetryUntilSuccesful", Origin::Misspelt("RetryUntilSuccessful")),
    ]
}

// These give the models. One builder connects the port of either.
ports! {
    /// Runs its child again after each success, and fails if the child does.
    #[allow(dead_code)]
    struct RepeatPorts {
        /// How many times the child must succeed. -1 repeats forever.
        num_cycles: In<i32>,
    }

    /// Runs its child again after each failure, and succeeds if the child does.
    #[allow(dead_code)]
    struct RetryPorts {
        /// How many times to try the child. -1 retries forever.
        num_attempts: In<i32>,
    }
}

const ENDLESS: i32 = -1;

/// Version 3 runs all its rounds in one tick. An endless loop there yields after this many, where
/// BehaviorTree.CPP would never return.
const V3_ENDLESS_ROUNDS_IN_A_TICK: u32 = 1000;

struct Rounds {
    limit: In<i32>,
    /// The result that asks for another round.
    again: Status,
    is_v3: bool,
    done: i32,
}

impl Rounds {
    fn build(port: &str, again: Status, setup: &mut Setup) -> Behavior {
        let literal = setup.text(port).and_then(|text| text.trim().parse::<i32>().ok());
        if literal.is_some_and(|limit| limit < ENDLESS) {
            let message = "only -1 is endless: with this count the child never runs";
            setup.warning("doubtful-node", setup.value_of(port), message);
        }
        let limit = setup.input(port);
        Behavior::decorator(Rounds { limit, again, is_v3: setup.dialect() == Dialect::V3, done: 0 })
    }

    fn wants_more(&self, limit: i32) -> bool {
        self.done < limit || limit == ENDLESS
    }
}

impl NodeMemory for Rounds {
    fn save(&self) -> u64 {
        self.done.unsigned_abs().into()
    }

    fn restore(&mut self, saved: u64) {
        self.done = saved.try_into().unwrap_or(i32::MAX);
    }
}

impl Decorator for Rounds {
    const STRANDS_CHILD: bool = true;

    #[inline(always)]
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let mut limit = cx.get(self.limit)?;
        let mut rounds_in_this_tick = 0;
        while self.wants_more(limit) {
            let was_idle = !child.is_running();
            match child.tick(cx)? {
                Status::Running => return Ok(Status::Running),
                Status::Skipped => {
                    child.halt(cx);
                    return Ok(Status::Skipped);
                }
                status if status != self.again => {
                    self.done = 0;
                    return Ok(status);
                }
                _ => self.done = self.done.saturating_add(1),
            }
            rounds_in_this_tick += 1;
            let yields = if self.is_v3 {
                limit == ENDLESS && rounds_in_this_tick == V3_ENDLESS_ROUNDS_IN_A_TICK
            } else {
                if self.again == Status::Failure {
                    limit = cx.get(self.limit).unwrap_or(limit);
                }
                was_idle && self.wants_more(limit)
            };
            if yields {
                return Ok(cx.yield_now());
            }
        }
        self.done = 0;
        Ok(self.again)
    }

    fn on_halted(&mut self, _: &mut Context) {
        self.done = 0;
    }
}
