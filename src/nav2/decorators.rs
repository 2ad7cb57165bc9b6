//! The decorators that are not gates.

use super::lenient::optional;
use super::types::{NavPath, PoseStamped, distance, seconds};
use crate::RegisterError;
use crate::prelude::*;
use crate::robot::{Qos, Subscription};
use crate::{Behavior, Model, NodeKind};

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    registry.builder(Model::of::<UpdaterPorts>("GoalUpdater", NodeKind::Decorator), |setup| {
        let updates =
            Subscription::new(setup, "goal_update", "geometry_msgs/msg/PoseStamped", Qos::Auto)?;
        Ok(Behavior::decorator(GoalUpdater { ports: setup.ports(), updates }))
    })?;
    // The example that comes with Nav2's docking spells it so.
    let inverter = Model::new("inverter", NodeKind::Decorator).described("A slip for `Inverter`.");
    registry.builder(inverter, |setup| {
        setup.warn("`inverter` is read as `Inverter`; BehaviorTree.CPP would refuse it");
        Ok(Behavior::decorator(Inverter))
    })?;
    registry.decorator_with("PathLongerOnApproach", |ports| {
        Ok(PathLongerOnApproach { ports, old: NavPath::empty() })
    })?;
    registry.decorator_with("SingleTrigger", |Once {}| Ok(SingleTrigger { is_spent: false }))
}

ports! {
    /// Gives its child the newest pose on `goal_update`, if that is stamped later than the goal.
    struct UpdaterPorts { input_goal: In<PoseStamped>, output_goal: Out<PoseStamped> }

    /// Runs its child when, close to the goal, a new path is much longer than the last. Otherwise
    /// it succeeds.
    struct DetourPorts {
        path: In<NavPath>,
        /// The length below which a path is close to its goal, in metres.
        prox_len: In<f64> = 3,
        length_factor: In<f64> = 2,
    }

    /// Runs its child to the end once, and then fails until it is reset.
    struct Once {}
}

struct Inverter;

impl Decorator for Inverter {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let status = child.tick(cx)?;
        Ok(if status.is_finished() { Status::from(status == Status::Failure) } else { status })
    }
}

struct GoalUpdater {
    ports: UpdaterPorts,
    updates: Subscription,
}

impl GoalUpdater {
    fn choose(&self, cx: &mut Context) -> Result<()> {
        let mut goal = cx.get(self.ports.input_goal)?;
        if let Some(update) = self.updates.newest(cx)
            && seconds(update.message, "header.stamp")? > seconds(&goal.0, "header.stamp")?
        {
            goal = PoseStamped::from_value(&update.message.clone().into())
                .ok_or("the update is no pose")?;
        }
        Ok(cx.set(self.ports.output_goal, goal)?)
    }
}

impl Decorator for GoalUpdater {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        match self.choose(cx) {
            Ok(()) => child.tick(cx),
            Err(reason) => Ok(cx.fail(reason)),
        }
    }
}

struct PathLongerOnApproach {
    ports: DetourPorts,
    old: NavPath,
}

impl PathLongerOnApproach {
    /// The path, and whether it is a detour.
    fn read(&self, cx: &Context) -> Result<(NavPath, bool)> {
        let path = optional(cx, self.ports.path)?.unwrap_or_else(NavPath::empty);
        if path == self.old {
            return Ok((path, false));
        }
        let (old, new) = (self.old.poses()?, path.poses()?);
        let end =
            |poses: &[PoseStamped]| poses.last().map(|last| (last.position(), last.orientation()));
        let is_detour = old.len() != new.len()
            && end(&old) == end(&new)
            && length(&old) < cx.get(self.ports.prox_len)?
            && length(&new) > cx.get(self.ports.length_factor)? * length(&old);
        Ok((path, is_detour))
    }
}

fn length(poses: &[PoseStamped]) -> f64 {
    poses.windows(2).map(|pair| distance(pair[0].position(), pair[1].position())).sum()
}

impl Decorator for PathLongerOnApproach {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        let (path, status) = match self.read(cx) {
            Ok((path, true)) => (path, child.tick(cx)?),
            Ok((path, false)) => (path, Status::Success),
            Err(reason) => return Ok(cx.fail(reason)),
        };
        if matches!(status, Status::Success | Status::Failure) {
            self.old = path;
        }
        Ok(status)
    }
}

struct SingleTrigger {
    is_spent: bool,
}

impl Decorator for SingleTrigger {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if self.is_spent && cx.status() != Status::Idle {
            return Ok(Status::Failure);
        }
        let status = child.tick(cx)?;
        self.is_spent = matches!(status, Status::Success | Status::Failure);
        Ok(status)
    }
}
