//! The clients of the planner, the smoother and the route server.

use super::client::{self, GoalField, GoalFields, GoalSender, plain, text};
use super::lenient::optional;
use super::types::{NavPath, PoseStamped, Poses, field, part, seconds};
use crate::RegisterError;
use crate::message::Message;
use crate::prelude::*;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    client::register(registry, "ComputePathToPose", |node: ComputePathToPose, _| node)?;
    client::register(registry, "ComputePathThroughPoses", |node: ComputePathThroughPoses, _| node)?;
    client::register(registry, "SmoothPath", |node: SmoothPath, _| node)?;
    client::register(registry, "ComputeRoute", |(ports, ends), _| ComputeRoute { ends, ports })?;
    client::register(registry, "ComputeAndTrackRoute", |(ports, ends), _| ComputeAndTrackRoute {
        ends,
        ports,
    })
}

ports! {
    /// Has the planner find a path to a pose.
    struct ComputePathToPose {
        goal: In<PoseStamped>,
        /// Where to plan from, in place of the robot's pose.
        start: In<PoseStamped>,
        /// `false` ignores `start`.
        use_start: In<bool>,
        planner_id: In<String> = "",
        /// Empty after an abort, a cancel or a halt.
        path: Out<NavPath>,
    }

    /// Has the planner find a path through several poses.
    struct ComputePathThroughPoses {
        goals: In<Poses>,
        /// Where to plan from, in place of the robot's pose.
        start: In<PoseStamped>,
        planner_id: In<String> = "",
        /// Empty after an abort, a cancel or a halt.
        path: Out<NavPath>,
    }

    /// Has the smoother improve a path.
    struct SmoothPath {
        unsmoothed_path: In<NavPath>,
        /// In seconds.
        max_smoothing_duration: In<f64> = 3,
        check_for_collisions: In<bool> = false,
        smoother_id: In<String>,
        /// Written only on success.
        smoothed_path: Out<NavPath>,
        /// In seconds.
        smoothing_duration: Out<f64>,
        was_completed: Out<bool>,
    }

    struct RouteEnds {
        start_id: In<u32>,
        goal_id: In<u32>,
        start: In<PoseStamped>,
        goal: In<PoseStamped>,
        /// Whether to go from `start` and not from the robot's pose.
        use_start: In<bool> = false,
        /// Whether to go by poses and not by the IDs of graph nodes.
        use_poses: In<bool> = false,
    }

    /// Has the route server find a route through its graph.
    struct RoutePorts { route: Out<Value>, path: Out<NavPath>, planning_time: Out<Value> }

    /// Has the route server find a route and track the robot along it.
    struct TrackingPorts {
        execution_duration: Out<Value>,
        last_node_id: Out<u16>,
        next_node_id: Out<u16>,
        current_edge_id: Out<u16>,
        route: Out<Value>,
        path: Out<NavPath>,
        rerouted: Out<bool>,
    }
}

fn from_start(start: Option<PoseStamped>) -> GoalFields {
    start.map_or_else(GoalFields::new, |start| {
        vec![("start", GoalField::Message(start.0)), ("use_start", plain(true))]
    })
}

impl GoalSender for ComputePathToPose {
    const ACTION: &str = "compute_path_to_pose";
    const TYPE: &str = "nav2_msgs/action/ComputePathToPose";
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        let may_use_start = optional(cx, self.use_start)? != Some(false);
        let mut goal = from_start(optional(cx, self.start)?.filter(|_| may_use_start));
        goal.push(("goal", GoalField::Message(cx.get(self.goal)?.0)));
        goal.push(("planner_id", text(cx, self.planner_id)?));
        Ok(goal)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        Ok(cx.set(self.path, field(result, "path")?)?)
    }
}

impl GoalSender for ComputePathThroughPoses {
    const ACTION: &str = "compute_path_through_poses";
    const TYPE: &str = "nav2_msgs/action/ComputePathThroughPoses";
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        let mut goal = from_start(optional(cx, self.start)?);
        goal.push(("goals", plain(cx.get(self.goals)?.into_value())));
        goal.push(("planner_id", text(cx, self.planner_id)?));
        Ok(goal)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        Ok(cx.set(self.path, field(result, "path")?)?)
    }
}

impl GoalSender for SmoothPath {
    const ACTION: &str = "smooth_path";
    const TYPE: &str = "nav2_msgs/action/SmoothPath";

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        Ok(vec![
            ("path", GoalField::Message(cx.get(self.unsmoothed_path)?.0)),
            ("smoother_id", text(cx, self.smoother_id)?),
            ("max_smoothing_duration", plain(cx.get(self.max_smoothing_duration)?)),
            ("check_for_collisions", plain(cx.get(self.check_for_collisions)?)),
        ])
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        cx.set(self.smoothed_path, field(result, "path")?)?;
        cx.set(self.smoothing_duration, seconds(result, "smoothing_duration")?)?;
        Ok(cx.set(self.was_completed, field(result, "was_completed")?)?)
    }
}

impl RouteEnds {
    fn read(&self, cx: &Context) -> Result<GoalFields> {
        if !cx.get(self.use_poses)? {
            return Ok(vec![
                ("start_id", plain(cx.get(self.start_id)?)),
                ("goal_id", plain(cx.get(self.goal_id)?)),
            ]);
        }
        let mut goal = from_start(cx.get(self.use_start)?.then(|| cx.get(self.start)).transpose()?);
        goal.extend([
            ("goal", GoalField::Message(cx.get(self.goal)?.0)),
            ("use_poses", plain(true)),
        ]);
        Ok(goal)
    }
}

struct ComputeRoute {
    ends: RouteEnds,
    ports: RoutePorts,
}

impl GoalSender for ComputeRoute {
    const ACTION: &str = "compute_route";
    const TYPE: &str = "nav2_msgs/action/ComputeRoute";
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        self.ends.read(cx)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        cx.set(self.ports.route, part(result, "route")?)?;
        cx.set(self.ports.path, field(result, "path")?)?;
        Ok(cx.set(self.ports.planning_time, part(result, "planning_time")?)?)
    }
}

struct ComputeAndTrackRoute {
    ends: RouteEnds,
    ports: TrackingPorts,
}

impl GoalSender for ComputeAndTrackRoute {
    const ACTION: &str = "compute_and_track_route";
    const TYPE: &str = "nav2_msgs/action/ComputeAndTrackRoute";
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        self.ends.read(cx)
    }

    fn revised(&self, _: &GoalFields, cx: &mut Context) -> Option<GoalFields> {
        self.ends.read(cx).ok()
    }

    fn write_feedback(&self, feedback: &Message, cx: &mut Context) -> Result<()> {
        cx.set(self.ports.last_node_id, field(feedback, "last_node_id")?)?;
        cx.set(self.ports.next_node_id, field(feedback, "next_node_id")?)?;
        cx.set(self.ports.current_edge_id, field(feedback, "current_edge_id")?)?;
        cx.set(self.ports.route, part(feedback, "route")?)?;
        cx.set(self.ports.path, field(feedback, "path")?)?;
        Ok(cx.set(self.ports.rerouted, field(feedback, "rerouted")?)?)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        Ok(cx.set(self.ports.execution_duration, part(result, "execution_duration")?)?)
    }
}
