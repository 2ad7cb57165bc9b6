//! The decorators that are not gates.

use super::distributions::EQUAL_STAMP_WINS;
use super::lenient::optional;
use super::types::{NavPath, PoseStamped, Poses, distance, seconds};
use crate::RegisterError;
use crate::message::Message;
use crate::prelude::*;
use crate::robot::{Qos, Subscription};
use crate::{Behavior, Model, NodeKind};

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    registry.builder(Model::of::<UpdaterPorts>("GoalUpdater", NodeKind::Decorator), |setup| {
        let has_list = setup.is_given("output_goals");
        let mut subscribe = |parameter, usual: &str, type_name| {
            let topic = setup.first_value(parameter).unwrap_or_else(|| usual.to_owned());
            Subscription::new(setup, &topic, type_name, Qos::Auto)
        };
        let updates =
            subscribe("goal_updater_topic", "goal_update", "geometry_msgs/msg/PoseStamped")?;
        let lists = has_list
            .then(|| subscribe("goals_updater_topic", "goals_update", "nav_msgs/msg/Goals"));
        let (list_updates, equal_wins) = (lists.transpose()?, EQUAL_STAMP_WINS.holds(setup));
        Ok(Behavior::decorator(GoalUpdater {
            ports: setup.ports(),
            updates,
            list_updates,
            equal_wins,
        }))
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
    /// A list of goals follows `goals_update` in the same way.
    struct UpdaterPorts {
        input_goal: In<PoseStamped>,
        output_goal: Out<PoseStamped>,
        input_goals: In<Poses>,
        output_goals: Out<Poses>,
    }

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
    list_updates: Option<Subscription>,
    equal_wins: bool,
}

impl GoalUpdater {
    fn choose(&self, cx: &mut Context) -> Result<()> {
        if let Some(updates) = &self.list_updates {
            let goals = cx.get(self.ports.input_goals)?.in_form(true);
            let update = self.newer(updates, goals.clone(), cx)?;
            cx.set(
                self.ports.output_goals,
                update.filter(|it| !it.poses.is_empty()).unwrap_or(goals),
            )?;
            if optional(cx, self.ports.input_goal)?.is_none() {
                return Ok(());
            }
        }
        let goal = cx.get(self.ports.input_goal)?;
        let update = self.newer(&self.updates, goal.clone(), cx)?;
        Ok(cx.set(self.ports.output_goal, update.unwrap_or(goal))?)
    }

    /// The newest message, if its stamp makes it replace `given`.
    fn newer<T: PortValue>(
        &self,
        updates: &Subscription,
        given: T,
        cx: &Context,
    ) -> Result<Option<T>> {
        let Some(update) = updates.newest(cx) else { return Ok(None) };
        let given = Message::of(&given.into_value()).ok_or("the goal has no stamp")?;
        let (new, old) =
            (seconds(update.message, "header.stamp")?, seconds(&given, "header.stamp")?);
        let is_newer = new > old || self.equal_wins && new == old && new > 0.0;
        Ok(T::from_value(&update.message.clone().into()).filter(|_| is_newer))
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
