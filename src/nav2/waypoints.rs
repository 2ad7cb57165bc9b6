//! The leaves that edit a list of goals, and the statuses that the navigator keeps of them.

use super::distributions::{HAS_GOALS_MESSAGE, LOCATES_IN_GOAL_FRAME};
use super::frames::Locator;
use super::lenient::{action, optional};
use super::types::{PoseStamped, Poses, distance, with};
use crate::prelude::*;
use crate::{FieldPath, RegisterError};

/// The field `waypoint_status` of `nav2_msgs/WaypointStatus`.
#[derive(Clone, Copy)]
pub enum WaypointStatus {
    Pending,
    Completed,
    Skipped,
    Failed,
}

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    action(registry, "RemovePassedGoals", |((ports, statuses), frames), setup| {
        let in_own_frame = LOCATES_IN_GOAL_FRAME.holds(setup);
        Ok(RemovePassedGoals { ports, statuses, in_own_frame, robot: Locator::new(frames, setup)? })
    })?;
    action(registry, "AppendGoalPoseToGoals", |ports, setup| {
        Ok(AppendGoalPoseToGoals { ports, gives_message: HAS_GOALS_MESSAGE.holds(setup) })
    })?;
    action(registry, "GetNextFewGoals", |node: GetNextFewGoals, _| Ok(node))?;
    action(registry, "ExtractRouteNodesAsGoals", |node: ExtractRouteNodesAsGoals, _| Ok(node))
}

ports! {
    pub struct StatusPorts { input_waypoint_statuses: In<Vec<Value>>, output_waypoint_statuses: Out<Vec<Value>> }

    /// Drops the first goals of a list if the robot is at them, but never the last.
    struct PassedPorts {
        input_goals: In<Poses>,
        /// In metres.
        radius: In<f64> = 0.5,
        output_goals: Out<Poses>,
    }

    /// Adds a goal to the end of a list.
    struct AppendPorts { input_goals: In<Poses>, goal_pose: In<PoseStamped>, output_goals: Out<Poses> }

    /// Writes the first goals of a list. Fails if there are none.
    struct GetNextFewGoals { input_goals: In<Poses>, num_goals: In<u32>, output_goals: Out<Poses> }

    /// Writes a goal at each node of a route. Fails if there are none.
    struct ExtractRouteNodesAsGoals { route: In<Value>, goals: Out<Poses> }
}

/// Gives `status` to one of the navigator's statuses if that is pending, and says whether it was.
pub fn settle(waypoint: &mut Value, status: WaypointStatus) -> Result<bool> {
    let path = FieldPath::from("waypoint_status");
    let is_pending = waypoint.get(&path)?.as_i64() == Some(WaypointStatus::Pending as i64);
    if is_pending {
        waypoint.set(&path, (status as i64).into())?;
    }
    Ok(is_pending)
}

impl StatusPorts {
    pub fn mark(
        &self,
        dropped: &[PoseStamped],
        status: WaypointStatus,
        cx: &mut Context,
    ) -> Result<()> {
        let Some(mut waypoints) = optional(cx, self.input_waypoint_statuses)? else {
            return Ok(());
        };
        let pose_path = FieldPath::from("waypoint_pose");
        'goals: for goal in dropped {
            for waypoint in &mut waypoints {
                let pose = PoseStamped::from_value(&*waypoint.get(&pose_path)?);
                if pose.as_ref() == Some(goal) && settle(waypoint, status)? {
                    continue 'goals;
                }
            }
            return Err("a goal is not among the waypoints that are pending".into());
        }
        Ok(cx.set(self.output_waypoint_statuses, waypoints)?)
    }
}

struct RemovePassedGoals {
    ports: PassedPorts,
    statuses: StatusPorts,
    robot: Locator,
    in_own_frame: bool,
}

impl SyncAction for RemovePassedGoals {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let mut goals = cx.get(self.ports.input_goals)?;
        if let Some((_, on_the_way)) = goals.poses.split_last() {
            let here = self.robot.position_for(&goals.poses[0], self.in_own_frame, cx)?;
            let radius = cx.get(self.ports.radius)?;
            let is_passed = |goal: &&PoseStamped| distance(goal.position(), here) <= radius;
            let passed = on_the_way.iter().take_while(is_passed).count();
            self.statuses.mark(&goals.poses[..passed], WaypointStatus::Completed, cx)?;
            goals.poses.drain(..passed);
        }
        cx.set(self.ports.output_goals, goals)?;
        Ok(true)
    }
}

struct AppendGoalPoseToGoals {
    ports: AppendPorts,
    gives_message: bool,
}

impl SyncAction for AppendGoalPoseToGoals {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let none = || Poses::plain(Vec::new()).in_form(self.gives_message);
        let mut goals = optional(cx, self.ports.input_goals)?.unwrap_or_else(none);
        goals.poses.push(cx.get(self.ports.goal_pose)?);
        cx.set(self.ports.output_goals, goals)?;
        Ok(true)
    }
}

impl SyncAction for GetNextFewGoals {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let mut goals = cx.get(self.input_goals)?;
        if goals.poses.is_empty() {
            return Err("there are no goals".into());
        }
        goals.poses.truncate(cx.get(self.num_goals)? as usize);
        cx.set(self.output_goals, goals)?;
        Ok(true)
    }
}

impl SyncAction for ExtractRouteNodesAsGoals {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let route = cx.get(self.route)?;
        let get =
            |whole: &Value, path: &str| whole.get(&FieldPath::from(path)).map(|it| it.into_owned());
        let (header, nodes) =
            (get(&route, "header")?, Vec::<Value>::from_value(&get(&route, "nodes")?));
        let goal = |node: &Value| {
            let (x, y) = (get(node, "position.x")?, get(node, "position.y")?);
            let fields =
                [("header", header.clone()), ("pose.position.x", x), ("pose.position.y", y)];
            with(&PoseStamped::blank().0, fields).map(PoseStamped)
        };
        let poses: Vec<_> = nodes.iter().flatten().map(goal).collect::<Result<_>>()?;
        if poses.is_empty() {
            return Err("the route has no nodes".into());
        }
        cx.set(self.goals, Poses { header: Some(header), poses })?;
        Ok(true)
    }
}
