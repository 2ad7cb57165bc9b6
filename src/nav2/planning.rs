//! The clients of the planner, the smoother and the route server.

use super::client::{self, ClientSpec, GoalSender};
use super::fields::{
    FieldKind, FieldMapping, FieldValue, FieldValues, field_of, plain, same, text,
};
use super::lenient::optional;
use super::types::{NavPath, PoseStamped, Poses, field, part, seconds};
use crate::RegisterError;
use crate::message::Message;
use crate::prelude::*;

const GOAL: FieldMapping = same("goal", FieldKind::Pose);
const START: FieldMapping = same("start", FieldKind::Pose);
const USE_START: FieldMapping = same("use_start", FieldKind::Bool);
const PLANNER: FieldMapping = same("planner_id", FieldKind::Text);

const TO_POSE: &[FieldMapping] =
    &[GOAL, START, USE_START, PLANNER, same("viapoints", FieldKind::Poses).in_some_releases()];
const THROUGH_POSES: &[FieldMapping] =
    &[same("goals", FieldKind::Poses), START, USE_START, PLANNER];
const SMOOTHING: &[FieldMapping] = &[
    field_of("unsmoothed_path", "path", FieldKind::Path),
    same("smoother_id", FieldKind::Text),
    same("max_smoothing_duration", FieldKind::Double),
    same("check_for_collisions", FieldKind::Bool),
];
const ROUTE: &[FieldMapping] = &[
    GOAL,
    START,
    USE_START,
    same("use_poses", FieldKind::Bool),
    same("start_id", FieldKind::Int),
    same("goal_id", FieldKind::Int),
];

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    let spec = |id, action, goal| ClientSpec { id, action, type_name: id, goal };
    let to_pose = spec("ComputePathToPose", "compute_path_to_pose", TO_POSE);
    client::register(registry, to_pose, |node: ComputePathToPose, _| node)?;
    let through = spec("ComputePathThroughPoses", "compute_path_through_poses", THROUGH_POSES);
    client::register(registry, through, |node: ComputePathThroughPoses, _| node)?;
    client::register(
        registry,
        spec("SmoothPath", "smooth_path", SMOOTHING),
        |node: SmoothPath, _| node,
    )?;
    let route = spec("ComputeRoute", "compute_route", ROUTE);
    client::register(registry, route, |(ports, ends), _| ComputeRoute { ends, ports })?;
    let track = spec("ComputeAndTrackRoute", "compute_and_track_route", ROUTE);
    client::register(registry, track, |(ports, ends), _| ComputeAndTrackRoute { ends, ports })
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
        /// Poses to pass on the way.
        viapoints: In<Poses>,
        /// Empty after an abort, a cancel or a halt, and in the next run.
        path: Out<NavPath>,
    }

    /// Has the planner find a path through several poses.
    struct ComputePathThroughPoses {
        goals: In<Poses>,
        /// Where to plan from, in place of the robot's pose.
        start: In<PoseStamped>,
        planner_id: In<String> = "",
        /// Empty after an abort, a cancel or a halt, and in the next run.
        path: Out<NavPath>,
        /// The last goal that the path reaches, or -1 for all.
        last_reached_index: Out<i16>,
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

/// The robot may be elsewhere by the next run, which must not hand this path to the controller.
fn write_path(port: Out<NavPath>, result: &Message, cx: &mut Context) -> Result<()> {
    cx.set(port, field(result, "path")?)?;
    cx.reset_next_run(port, NavPath::empty())
}

fn from_start(start: Option<PoseStamped>) -> FieldValues {
    start.map_or_else(FieldValues::new, |start| {
        vec![("start", FieldValue::Message(start.0)), ("use_start", plain(true))]
    })
}

impl GoalSender for ComputePathToPose {
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        let may_use_start = optional(cx, self.use_start)? != Some(false);
        let mut goal = from_start(optional(cx, self.start)?.filter(|_| may_use_start));
        goal.push(("goal", FieldValue::Message(cx.get(self.goal)?.0)));
        goal.extend(
            optional(cx, self.viapoints)?.map(|poses| ("viapoints", plain(poses.into_value()))),
        );
        goal.push(("planner_id", text(cx, self.planner_id)?));
        Ok(goal)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        write_path(self.path, result, cx)
    }
}

impl GoalSender for ComputePathThroughPoses {
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        let mut goal = from_start(optional(cx, self.start)?);
        goal.push(("goals", plain(cx.get(self.goals)?.into_value())));
        goal.push(("planner_id", text(cx, self.planner_id)?));
        Ok(goal)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        cx.set(self.last_reached_index, field(result, "last_reached_index").unwrap_or(-1))?;
        write_path(self.path, result, cx)
    }
}

impl GoalSender for SmoothPath {
    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        Ok(vec![
            ("path", FieldValue::Message(cx.get(self.unsmoothed_path)?.0)),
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
    fn read(&self, cx: &Context) -> Result<FieldValues> {
        if !cx.get(self.use_poses)? {
            return Ok(vec![
                ("start_id", plain(cx.get(self.start_id)?)),
                ("goal_id", plain(cx.get(self.goal_id)?)),
            ]);
        }
        let mut goal = from_start(cx.get(self.use_start)?.then(|| cx.get(self.start)).transpose()?);
        goal.extend([
            ("goal", FieldValue::Message(cx.get(self.goal)?.0)),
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
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        self.ends.read(cx)
    }

    fn write_result(&self, result: &Message, cx: &mut Context) -> Result<()> {
        cx.set(self.ports.route, part(result, "route")?)?;
        write_path(self.ports.path, result, cx)?;
        Ok(cx.set(self.ports.planning_time, part(result, "planning_time")?)?)
    }
}

struct ComputeAndTrackRoute {
    ends: RouteEnds,
    ports: TrackingPorts,
}

impl GoalSender for ComputeAndTrackRoute {
    const EMPTIES_RESULT: bool = true;

    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        self.ends.read(cx)
    }

    fn revised(&self, _: &FieldValues, cx: &mut Context) -> Option<FieldValues> {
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
