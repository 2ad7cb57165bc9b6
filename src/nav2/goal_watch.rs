//! Noticing that the navigation goal has changed.

use super::types::{PoseStamped, Poses};
use crate::Setup;
use crate::prelude::*;

ports! {
    pub struct GoalPorts {
        /// By default the entry `goal`.
        goal: In<PoseStamped>,
        /// By default the entry `goals`.
        goals: In<Poses>,
    }
}

pub struct GoalWatch {
    ports: GoalPorts,
    goal: InOut<PoseStamped>,
    goals: InOut<Poses>,
    seen: Option<(Option<PoseStamped>, Option<Poses>)>,
}

impl GoalWatch {
    pub fn new(ports: GoalPorts, setup: &mut Setup) -> Self {
        GoalWatch { ports, goal: setup.key("goal"), goals: setup.key("goals"), seen: None }
    }

    /// Whether `goal` or `goals` differs in any field from the last call. The first counts.
    pub fn has_changed(&mut self, cx: &Context) -> bool {
        let goal = cx.get(self.ports.goal).or_else(|_| cx.get(self.goal)).ok();
        let goals = cx.get(self.ports.goals).or_else(|_| cx.get(self.goals)).ok();
        self.seen.replace((goal, goals)) != self.seen
    }
}

/// Tells a node that a reactive parent resets on every tick from one that really starts afresh.
#[derive(Default)]
pub struct Streak {
    last_tick: Option<u64>,
}

impl Streak {
    /// Whether the node has not been reset, or was here in this tick of the run or the one before.
    pub fn goes_on(&mut self, cx: &Context) -> bool {
        let last = self.last_tick.replace(cx.tick_count());
        let reach = u64::from(!cx.is_first_tick());
        last.is_some_and(|last| cx.status() != Status::Idle || cx.tick_count() <= last + reach)
    }
}
