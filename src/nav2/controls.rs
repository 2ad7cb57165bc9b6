//! The controls. The engine resets the children of one that finishes.

use super::distributions::STOPS_AFTER_LAST_TURN;
use super::lenient::optional;
use crate::RegisterError;
use crate::prelude::*;
use crate::{Behavior, Model, NodeKind};

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    let recovery =
        Model::of::<RecoveryPorts>("RecoveryNode", NodeKind::Control).with_children(2..=2);
    registry.builder(recovery, |setup| {
        Ok(Behavior::control(RecoveryNode {
            ports: setup.ports(),
            is_recovering: false,
            retries: 0,
        }))
    })?;
    registry.control_with("PipelineSequence", |Pipeline {}| Ok(PipelineSequence::default()))?;
    registry.control::<NonblockingSequence>("NonblockingSequence")?;
    registry.control::<PersistentSequence>("PersistentSequence")?;
    registry.builder(Model::of::<Turns>("RoundRobin", NodeKind::Control), |setup| {
        let (ports, wraps_unless_told) = (setup.ports(), !STOPS_AFTER_LAST_TURN.holds(setup));
        Ok(Behavior::control(RoundRobin { ports, wraps_unless_told, run: 0, turn: 0, failures: 0 }))
    })
}

ports! {
    /// When its first child fails, runs the second to recover, and then tries the first again.
    struct RecoveryPorts { number_of_retries: In<i32> = 1 }

    /// A Sequence that keeps ticking the children before the one that runs.
    struct Pipeline {}

    /// A Fallback that starts each time at the child after the one that last succeeded.
    struct Turns {
        /// If false, it fails and rewinds once its last child has finished. That is the default from Lyrical on.
        wrap_around: In<bool>,
    }

    /// Ticks every child on each tick. Fails with any, and succeeds when all do in one tick.
    struct NonblockingSequence {}

    /// A Sequence whose place is an entry, so that it outlives a halt.
    struct PersistentSequence { current_child_idx: InOut<i32> }
}

const TASK: usize = 0;
const RECOVERY: usize = 1;

struct RecoveryNode {
    ports: RecoveryPorts,
    is_recovering: bool,
    retries: i32,
}

impl Control for RecoveryNode {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let limit = cx.get(self.ports.number_of_retries)?;
        loop {
            let active = if self.is_recovering { RECOVERY } else { TASK };
            match (active, children.tick(active, cx)?) {
                (_, Status::Running) => return Ok(Status::Running),
                (TASK, Status::Failure) if self.retries < limit => self.is_recovering = true,
                (RECOVERY, Status::Success) => {
                    (self.is_recovering, self.retries) = (false, self.retries + 1)
                }
                (RECOVERY, Status::Skipped) => {
                    self.is_recovering = false;
                    return Ok(Status::Failure);
                }
                (_, status) => {
                    self.on_tree_halted();
                    return Ok(status);
                }
            }
            children.halt(active, cx);
        }
    }

    fn on_halted(&mut self, _: &mut Children, _: &mut Context) {
        self.on_tree_halted();
    }

    fn on_tree_halted(&mut self) {
        (self.is_recovering, self.retries) = (false, 0);
    }
}

#[derive(Default)]
struct PipelineSequence {
    /// The last child that has been RUNNING.
    furthest: usize,
}

impl Control for PipelineSequence {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let mut result = Status::Skipped;
        for index in 0..children.count() {
            match children.tick(index, cx)? {
                Status::Running if index >= self.furthest => {
                    self.furthest = index;
                    return Ok(Status::Running);
                }
                Status::Failure => {
                    result = Status::Failure;
                    break;
                }
                Status::Skipped => {}
                _ => result = Status::Success,
            }
        }
        self.furthest = 0;
        Ok(result)
    }

    fn on_halted(&mut self, _: &mut Children, _: &mut Context) {
        self.furthest = 0;
    }
}

impl Control for NonblockingSequence {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let mut result = Status::Success;
        for index in 0..children.count() {
            match children.tick(index, cx)? {
                Status::Failure => return Ok(Status::Failure),
                Status::Running => result = Status::Running,
                _ => {}
            }
        }
        Ok(result)
    }
}

impl Control for PersistentSequence {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let (place, mut result) = (self.current_child_idx, Status::Success);
        for index in usize::try_from(cx.get(place)?)?..children.count() {
            match children.tick(index, cx)? {
                Status::Running => {
                    children.halt_except(index, cx);
                    return Ok(Status::Running);
                }
                Status::Failure => result = Status::Failure,
                _ => cx.set(place, i32::try_from(index + 1)?)?,
            }
            if result == Status::Failure {
                break;
            }
        }
        cx.set(place, 0)?;
        Ok(result)
    }
}

struct RoundRobin {
    ports: Turns,
    wraps_unless_told: bool,
    /// The run that the rest is of.
    run: u64,
    turn: usize,
    failures: usize,
}

impl Control for RoundRobin {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        if std::mem::replace(&mut self.run, cx.run_number()) != self.run {
            self.on_tree_halted();
        }
        let wraps = optional(cx, self.ports.wrap_around)?.unwrap_or(self.wraps_unless_told);
        let mut skips = 0;
        while self.failures + skips < children.count() {
            let status = children.tick(self.turn, cx)?;
            match status {
                Status::Running => return Ok(status),
                Status::Skipped => skips += 1,
                _ => self.failures += 1,
            }
            self.turn = (self.turn + 1) % children.count();
            if self.turn == 0 && !wraps {
                break;
            }
            if status == Status::Success {
                self.failures = 0;
                return Ok(status);
            }
        }
        self.on_tree_halted();
        Ok(if skips == children.count() { Status::Skipped } else { Status::Failure })
    }

    fn on_halted(&mut self, _: &mut Children, _: &mut Context) {
        self.on_tree_halted();
    }

    fn on_tree_halted(&mut self) {
        (self.turn, self.failures) = (0, 0);
    }
}
