//! The leaves that cut, join and pick from paths.

use std::cmp::Ordering;

use super::distributions::{NEGATIVE_IS_ALL, TAKES_LAST_OF_EQUALS};
use super::lenient::{action, optional};
use super::types::{NavPath, PoseStamped, distance, with};
use crate::RegisterError;
use crate::prelude::*;
use crate::robot::Transforms;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    action(registry, "TruncatePath", |node: TruncatePath, _| Ok(node))?;
    action(registry, "ConcatenatePaths", |node: ConcatenatePaths, _| Ok(node))?;
    action(registry, "GetPoseFromPath", |node: GetPoseFromPath, _| Ok(node))?;
    action(registry, "TruncatePathLocal", |ports, setup| {
        Ok(TruncatePathLocal {
            ports,
            transforms: Transforms::new(setup)?,
            path: NavPath::empty(),
            poses: Vec::new(),
            nearest: 0,
            takes_last: TAKES_LAST_OF_EQUALS.holds(setup),
            negative_is_all: NEGATIVE_IS_ALL.holds(setup),
            usual_frame: setup.key("@robot_base_frame"),
            has_robot_frame: setup.is_given("robot_frame") || !NEGATIVE_IS_ALL.holds(setup),
        })
    })
}

ports! {
    /// Ends a path short of its goal, facing that.
    struct TruncatePath {
        input_path: In<NavPath>,
        /// In metres.
        distance: In<f64> = 1,
        output_path: Out<NavPath>,
    }

    /// Joins two paths. Fails if both are empty.
    struct ConcatenatePaths { input_path1: In<NavPath>, input_path2: In<NavPath>, output_path: Out<NavPath> }

    /// Writes one pose of a path.
    struct GetPoseFromPath {
        path: In<NavPath>,
        /// From 0, or from -1 at the end.
        index: In<i32> = 0,
        pose: Out<PoseStamped>,
    }

    /// Keeps the stretch of a path that is round the robot.
    #[allow(dead_code)] // No tick waits for tf.
    struct LocalPorts {
        input_path: In<NavPath>,
        /// In metres along the path.
        distance_forward: In<f64> = 8,
        /// In metres along the path.
        distance_backward: In<f64> = 4,
        robot_frame: In<String> = "base_link",
        /// Takes the place of `robot_frame`.
        robot_base_frame: In<String>,
        /// Ignored.
        transform_tolerance: In<f64> = 0.2,
        /// Stands in for the robot's pose.
        pose: In<PoseStamped>,
        /// What a radian of heading counts for, in metres, in finding the nearest pose.
        angular_distance_weight: In<f64> = 0,
        /// How far on from the last nearest pose to look for the next, on a path that loops.
        max_robot_pose_search_dist: In<f64> = "inf",
        output_path: Out<NavPath>,
    }
}

impl SyncAction for TruncatePath {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let (path, gap) = (cx.get(self.input_path)?, cx.get(self.distance)?);
        let mut poses = path.poses()?;
        let end = poses.last().map(PoseStamped::position).unwrap_or_default();
        while poses.len() > 2 && poses.pop_if(|last| distance(last.position(), end) < gap).is_some()
        {
        }
        if let Some(last) = poses.last_mut() {
            let [x, y, _] = last.position();
            let yaw =
                Some((end[1] - y).atan2(end[0] - x)).filter(|yaw| yaw.is_finite()).unwrap_or(0.0);
            last.0 = with(&last.0, [("pose.orientation.yaw", yaw.into())])?;
        }
        cx.set(self.output_path, path.with_poses(poses)?)?;
        Ok(true)
    }
}

impl SyncAction for ConcatenatePaths {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let read = |port| optional(cx, port).map(|path| path.unwrap_or_else(NavPath::empty));
        let (first, second) = (read(self.input_path1)?, read(self.input_path2)?);
        let poses = [first.poses()?, second.poses()?].concat();
        if poses.is_empty() {
            return Err("both paths are empty".into());
        }
        let has_header = first.with_poses(Vec::new())? != NavPath::empty();
        cx.set(self.output_path, if has_header { first } else { second }.with_poses(poses)?)?;
        Ok(true)
    }
}

impl SyncAction for GetPoseFromPath {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let (path, index) = (cx.get(self.path)?, cx.get(self.index)?);
        let poses = path.poses()?;
        let place = if index < 0 { poses.len() } else { 0 }.checked_add_signed(index as isize);
        let pose = place.and_then(|place| poses.get(place));
        let mut pose = pose
            .ok_or_else(|| format!("a path of {} poses has no pose {index}", poses.len()))?
            .clone();
        if pose.frame()?.is_empty() {
            pose.0 = with(&pose.0, [("header.frame_id", path.frame()?.into())])?;
        }
        cx.set(self.pose, pose)?;
        Ok(true)
    }
}

struct TruncatePathLocal {
    ports: LocalPorts,
    transforms: Transforms,
    path: NavPath,
    /// Those of `path`.
    poses: Vec<PoseStamped>,
    nearest: usize,
    takes_last: bool,
    negative_is_all: bool,
    usual_frame: InOut<String>,
    /// Whether that port counts, which Lyrical has renamed.
    has_robot_frame: bool,
}

/// How many of the poses lie within `length` along them, the first included.
fn reach<'a>(poses: impl Iterator<Item = &'a PoseStamped>, length: f64) -> usize {
    let along = poses.map(PoseStamped::position).scan((0.0, None), |(gone, last), position| {
        *gone += last.replace(position).map_or(0.0, |last| distance(last, position));
        Some(*gone)
    });
    along.take_while(|gone| *gone <= length.max(0.0)).count()
}

/// The least turn from one orientation to another, in radians.
fn angle(a: [f64; 4], b: [f64; 4]) -> f64 {
    let dot = |a: [f64; 4], b: [f64; 4]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    2.0 * (dot(a, b).abs() / (dot(a, a) * dot(b, b)).sqrt()).min(1.0).acos()
}

impl TruncatePathLocal {
    fn robot(&self, cx: &Context) -> Result<([f64; 3], [f64; 4])> {
        if let Some(pose) = optional(cx, self.ports.pose)? {
            return Ok((pose.position(), pose.orientation()));
        }
        let usual = optional(cx, self.usual_frame)?.filter(|_| !self.has_robot_frame);
        let given = optional(cx, self.ports.robot_base_frame)?.filter(|frame| !frame.is_empty());
        let frame = given.or(usual).map_or_else(|| cx.get(self.ports.robot_frame), Ok)?;
        let found = self.transforms.newest(cx, &frame, &self.path.frame()?)?;
        Ok((found.translation, found.rotation))
    }
}

impl SyncAction for TruncatePathLocal {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let ports = self.ports;
        let (path, search) = (cx.get(ports.input_path)?, cx.get(ports.max_robot_pose_search_dist)?);
        if path != self.path {
            (self.poses, self.path, self.nearest) = (path.poses()?, path, 0);
        }
        let ((here, heading), weight) = (self.robot(cx)?, cx.get(ports.angular_distance_weight)?);
        let first = if search.is_finite() { self.nearest } else { 0 };
        let candidates = (first..first + reach(self.poses[first..].iter(), search)).map(|index| {
            let pose = &self.poses[index];
            (
                distance(pose.position(), here).hypot(weight * angle(pose.orientation(), heading)),
                index,
            )
        });
        let of_equals = if self.takes_last { Ordering::Greater } else { Ordering::Less };
        let nearest = candidates.min_by(|a, b| a.0.total_cmp(&b.0).then(of_equals));
        self.nearest = nearest.map_or(first, |(_, index)| index);

        let after = (self.nearest + 1).min(self.poses.len());
        let start =
            after - reach(self.poses[..after].iter().rev(), cx.get(ports.distance_backward)?);
        let ahead =
            Some(cx.get(ports.distance_forward)?).filter(|it| *it >= 0.0 || !self.negative_is_all);
        let end =
            self.nearest + reach(self.poses[self.nearest..].iter(), ahead.unwrap_or(f64::INFINITY));
        cx.set(ports.output_path, self.path.with_poses(self.poses[start..end].to_vec())?)?;
        Ok(true)
    }
}
