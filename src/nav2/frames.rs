//! The leaves that ask tf where the robot is.

use super::distributions::LOCATES_IN_GOAL_FRAME;
use super::goal_watch::Streak;
use super::lenient::{action, condition, optional};
use super::progress::PathProgress;
use super::types::{NavPath, PoseStamped, distance};
use crate::RegisterError;
use crate::Setup;
use crate::prelude::*;
use crate::robot::Transforms;

const GOAL_REACHED_TOLERANCE: f64 = 0.25;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    action(registry, "GetCurrentPose", |(ports, frames), setup| {
        Ok(GetCurrentPose { ports, robot: Locator::new(frames, setup)? })
    })?;
    condition(registry, "GoalReached", |(ports, frames), setup| {
        Ok(GoalReached {
            ports,
            robot: Locator::new(frames, setup)?,
            tolerance: setup.key("@goal_reached_tol"),
            in_own_frame: LOCATES_IN_GOAL_FRAME.holds(setup),
        })
    })?;
    condition(registry, "IsGoalNearby", |(ports, frames), setup| {
        Ok(IsGoalNearby {
            ports,
            robot: Locator::new(frames, setup)?,
            progress: PathProgress::new(),
        })
    })?;
    condition(registry, "DistanceTraveled", |(ports, frames), setup| {
        Ok(DistanceTraveled {
            ports,
            robot: Locator::new(frames, setup)?,
            origin: None,
            streak: Streak::default(),
        })
    })?;
    condition(registry, "ArePosesNear", |ports: NearPorts, setup| {
        Ok(ArePosesNear {
            ports,
            global: FrameName::global(ports.global_frame, setup),
            transforms: Transforms::new(setup)?,
        })
    })?;
    condition(registry, "TransformAvailable", |ports, setup| {
        for port in ["child", "parent"] {
            if setup.text(port).is_none_or(|frame| frame.trim().is_empty()) {
                setup.reject(port, format!("`{port}` must name a frame"));
            }
        }
        Ok(TransformAvailable { ports, transforms: Transforms::new(setup)?, was_found: false })
    })
}

ports! {
    pub struct FramePorts {
        /// By default the root entry of this name, or else `map`.
        global_frame: In<String>,
        /// By default the root entry of this name, or else `base_link`.
        robot_base_frame: In<String>,
    }

    /// Writes the robot's pose.
    struct CurrentPorts { current_pose: Out<PoseStamped> }

    /// Succeeds if the robot is within the root entry `goal_reached_tol`, or 0.25 m, of the goal.
    struct ReachedPorts { goal: In<PoseStamped> }

    /// Succeeds if little of the path is left ahead of the robot.
    struct NearbyPorts {
        path: In<NavPath>,
        /// In metres along the path.
        proximity_threshold: In<f64> = 1,
        /// How far on from the last nearest pose to look for the next. Below 0 there is no limit.
        max_robot_pose_search_dist: In<f64> = -1,
    }

    /// Succeeds each time that the robot has moved a distance. A break in its ticks starts the
    /// count again.
    struct TravelPorts {
        /// In metres.
        distance: In<f64> = 1,
    }

    /// Succeeds if two poses are close.
    struct NearPorts {
        ref_pose: In<PoseStamped>,
        target_pose: In<PoseStamped>,
        /// Where poses of different frames are compared. By default the root entry of this name,
        /// or else `map`.
        global_frame: In<String>,
        /// In metres.
        tolerance: In<f64> = 0.5,
    }

    /// Succeeds from when tf first connects two frames.
    struct AvailablePorts { child: In<String> = "", parent: In<String> = "" }
}

/// A frame's name: the port, or else the root entry that stands for Nav2's parameter.
struct FrameName {
    port: In<String>,
    entry: InOut<String>,
    usual: &'static str,
}

impl FrameName {
    fn global(port: In<String>, setup: &mut Setup) -> Self {
        FrameName { port, entry: setup.key("@global_frame"), usual: "map" }
    }

    fn name(&self, cx: &Context) -> Result<String> {
        let given = optional(cx, self.port)?.filter(|name| !name.trim().is_empty());
        Ok(given.or(optional(cx, self.entry)?).unwrap_or_else(|| self.usual.into()))
    }
}

pub struct Locator {
    transforms: Transforms,
    global: FrameName,
    base: FrameName,
}

impl Locator {
    pub fn new(ports: FramePorts, setup: &mut Setup) -> Result<Self> {
        Ok(Locator {
            transforms: Transforms::new(setup)?,
            global: FrameName::global(ports.global_frame, setup),
            base: FrameName {
                port: ports.robot_base_frame,
                entry: setup.key("@robot_base_frame"),
                usual: "base_link",
            },
        })
    }

    /// In the global frame.
    pub fn position(&self, cx: &Context) -> Result<[f64; 3]> {
        self.position_in(&self.global.name(cx)?, cx)
    }

    /// To be compared with `goal`.
    pub fn position_for(
        &self,
        goal: &PoseStamped,
        in_its_frame: bool,
        cx: &Context,
    ) -> Result<[f64; 3]> {
        if in_its_frame { self.position_in(&goal.frame()?, cx) } else { self.position(cx) }
    }

    fn position_in(&self, frame: &str, cx: &Context) -> Result<[f64; 3]> {
        Ok(self.transforms.newest(cx, &self.base.name(cx)?, frame)?.translation)
    }
}

struct GetCurrentPose {
    ports: CurrentPorts,
    robot: Locator,
}

impl SyncAction for GetCurrentPose {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let Locator { transforms, global, base } = &self.robot;
        let frame = global.name(cx)?;
        let transform = transforms.newest(cx, &base.name(cx)?, &frame)?;
        cx.set(
            self.ports.current_pose,
            PoseStamped::of_transform(&transform, &frame, cx.ros_time())?,
        )?;
        Ok(true)
    }
}

struct IsGoalNearby {
    ports: NearbyPorts,
    robot: Locator,
    progress: PathProgress,
}

impl Condition for IsGoalNearby {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let Some(path) = optional(cx, self.ports.path)?.filter(|path| !path.is_empty()) else {
            return Ok(false);
        };
        let here = self.robot.position_in(&path.frame()?, cx)?;
        self.progress.follow(path)?;
        let window = Some(cx.get(self.ports.max_robot_pose_search_dist)?).filter(|it| *it >= 0.0);
        let threshold = cx.get(self.ports.proximity_threshold)?;
        Ok(self.progress.remaining(here, window).is_some_and(|length| length < threshold))
    }
}

struct GoalReached {
    ports: ReachedPorts,
    robot: Locator,
    tolerance: InOut<f64>,
    in_own_frame: bool,
}

impl Condition for GoalReached {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let goal = cx.get(self.ports.goal)?;
        let tolerance = optional(cx, self.tolerance)?.unwrap_or(GOAL_REACHED_TOLERANCE);
        Ok(distance(goal.position(), self.robot.position_for(&goal, self.in_own_frame, cx)?)
            <= tolerance)
    }
}

struct DistanceTraveled {
    ports: TravelPorts,
    robot: Locator,
    origin: Option<[f64; 3]>,
    streak: Streak,
}

impl Condition for DistanceTraveled {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        if !self.streak.goes_on(cx) {
            self.origin = None;
        }
        let (here, wanted) = (self.robot.position(cx)?, cx.get(self.ports.distance)?);
        let is_far = self.origin.is_some_and(|origin| distance(origin, here) >= wanted);
        if is_far || self.origin.is_none() {
            self.origin = Some(here);
        }
        Ok(is_far)
    }
}

struct ArePosesNear {
    ports: NearPorts,
    global: FrameName,
    transforms: Transforms,
}

impl Condition for ArePosesNear {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        let (a, b) = (cx.get(self.ports.ref_pose)?, cx.get(self.ports.target_pose)?);
        let frame = if a.frame()? == b.frame()? { a.frame()? } else { self.global.name(cx)? };
        let position = |pose: &PoseStamped| -> Result<_> {
            Ok(self.transforms.newest(cx, &pose.frame()?, &frame)?.apply(pose.position()))
        };
        Ok(distance(position(&a)?, position(&b)?) <= cx.get(self.ports.tolerance)?)
    }
}

struct TransformAvailable {
    ports: AvailablePorts,
    transforms: Transforms,
    was_found: bool,
}

impl Condition for TransformAvailable {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        if !self.was_found {
            self.transforms.newest(
                cx,
                &cx.get_ref(self.ports.child)?,
                &cx.get_ref(self.ports.parent)?,
            )?;
            self.was_found = true;
        }
        Ok(true)
    }
}
