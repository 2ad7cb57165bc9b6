//! Controls that run their children side by side.

use super::built_in::{BuiltIn, Origin};
use crate::engine::{
    Behavior, Children, Context, Control, Dialect, In, NodeKind, Result, Setup, Status,
    UnlistedPorts,
};
use crate::ports;

pub(super) fn all() -> Vec<BuiltIn> {
    let mut parallel =
        BuiltIn::new::<ParallelPorts>("Parallel", NodeKind::Control, Origin::Both, |setup| {
            let ports = ParallelPorts {
                success_count: count_port(setup, "success_count", "success_threshold"),
                failure_count: count_port(setup, "failure_count", "failure_threshold"),
            };
            match setup.dialect() {
                Dialect::V3 => Behavior::control(ParallelV3(ports)),
                Dialect::V4 => {
                    Behavior::control(Parallel { ports, tally: ResultCounts::default() })
                }
            }
        });
    parallel.model.unlisted_ports =
        UnlistedPorts::Named(&["success_threshold", "failure_threshold", "threshold"]);
    vec![
        parallel,
        BuiltIn::new::<ParallelAll>("ParallelAll", NodeKind::Control, Origin::V4, |setup| {
            Behavior::control(ParallelAll { max_failures: checked_count(setup, "max_failures") })
        }),
    ]
}

/// Connects a port under whichever version's name the XML uses.
fn count_port(setup: &mut Setup, name: &str, v3_name: &str) -> In<i32> {
    let is_given = |name| setup.attribute_names().any(|given| given == name);
    let (proper, other) =
        if setup.dialect() == Dialect::V3 { (v3_name, name) } else { (name, v3_name) };
    let chosen = if is_given(proper) {
        proper
    } else if is_given(other) {
        other
    } else if name == "success_count" && is_given("threshold") {
        let message = "`threshold` is this port's name in early version 3";
        setup.warning("other-dialect", setup.name_of("threshold"), message).label =
            Some(format!("here it is `{proper}`"));
        "threshold"
    } else {
        return setup.input(name);
    };
    if chosen == other {
        let message = format!("`{other}` is this port's name in the other version of the format");
        setup.warning("other-dialect", setup.name_of(other), message).label =
            Some(format!("here it is `{proper}`"));
    }
    checked_count(setup, chosen)
}

fn checked_count(setup: &mut Setup, port: &str) -> In<i32> {
    let count = setup.text(port).and_then(|text| text.trim().parse().ok());
    if let Some(Err(error)) = count.map(|count| of_children(count, setup.child_count())) {
        // BehaviorTree.CPP loads it, and a branch that is never reached does no harm.
        setup.warning("count-too-high", setup.value_of(port), error).note =
            Some("ticking this node is an error".into());
    }
    setup.input(port)
}

/// A negative count is taken from the end: -1 is all of them.
#[inline]
fn of_children(count: i32, children: usize) -> Result<usize> {
    match usize::try_from(count) {
        Ok(count) if count > children => {
            Err(format!("a count of {count} cannot be reached with {children} children").into())
        }
        Ok(count) => Ok(count),
        Err(_) => Ok((children + 1).saturating_sub(count.unsigned_abs() as usize)),
    }
}

ports! {
    /// Ticks all its unfinished children until enough have succeeded or failed.
    struct ParallelPorts {
        /// How many children must succeed. -1 means all, and -2 all but one.
        success_count: In<i32> = -1,
        /// The node fails if this many children fail.
        failure_count: In<i32> = 1,
    }

    /// Runs all its children at once, and waits until every one has finished.
    struct ParallelAll {
        /// The node fails if this many children fail. -1 means all.
        max_failures: In<i32> = 1,
    }
}

#[derive(Default)]
struct ResultCounts {
    successes: usize,
    failures: usize,
    skips: usize,
}

impl ResultCounts {
    #[inline]
    fn count(&mut self, status: Status) {
        match status {
            Status::Success => self.successes += 1,
            Status::Failure => self.failures += 1,
            Status::Skipped => self.skips += 1,
            Status::Running | Status::Idle => {}
        }
    }
}

/// The result that a child has kept, or else that of ticking it.
#[inline]
fn result_of(index: usize, children: &mut Children, cx: &mut Context) -> Result<Status> {
    match children.status(index) {
        status if status.is_finished() => Ok(status),
        _ => children.tick(index, cx),
    }
}

struct Parallel {
    ports: ParallelPorts,
    tally: ResultCounts,
}

impl Control for Parallel {
    #[inline(always)]
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let count = children.count();
        let success_count = cx.get(self.ports.success_count)?;
        let needed = of_children(success_count, count)?;
        let fatal = of_children(cx.get(self.ports.failure_count)?, count)?;
        let tally = &mut self.tally;
        if cx.status() != Status::Running {
            *tally = ResultCounts::default();
        }
        tally.skips = 0;
        for index in 0..count {
            if !children.status(index).is_finished() {
                tally.count(children.tick(index, cx)?);
            }
            let excused = if success_count < 0 { tally.skips } else { 0 };
            if tally.successes + excused >= needed {
                return Ok(Status::Success);
            }
            if tally.failures == fatal || count - tally.failures < needed {
                return Ok(Status::Failure);
            }
        }
        Ok(if tally.skips == count { Status::Skipped } else { Status::Running })
    }
}

/// Version 3 counts afresh on each tick, and decides only at a child that has finished.
struct ParallelV3(ParallelPorts);

impl Control for ParallelV3 {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let count = children.count();
        let needed = of_children(cx.get(self.0.success_count)?, count)?;
        let fatal = of_children(cx.get(self.0.failure_count)?, count)?;
        let mut tally = ResultCounts::default();
        for index in 0..count {
            let status = result_of(index, children, cx)?;
            tally.count(status);
            let decides = match status {
                Status::Success => tally.successes == needed,
                Status::Failure => tally.failures == fatal || count - tally.failures < needed,
                _ => false,
            };
            if decides {
                return Ok(status);
            }
        }
        Ok(Status::Running)
    }
}

impl Control for ParallelAll {
    fn tick(&mut self, children: &mut Children, cx: &mut Context) -> Result<Status> {
        let count = children.count();
        let fatal = of_children(cx.get(self.max_failures)?, count)?;
        let mut tally = ResultCounts::default();
        for index in 0..count {
            tally.count(result_of(index, children, cx)?);
        }
        Ok(if tally.skips == count {
            Status::Skipped
        } else if tally.successes + tally.failures + tally.skips < count {
            Status::Running
        } else {
            Status::from(tally.failures < fatal)
        })
    }
}
