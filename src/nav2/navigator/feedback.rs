//! The navigator's feedback: where the robot is, and how far it still has to go.

use std::sync::Arc;

use super::parameters::ParameterReader;
use crate::Stamp;
use crate::message::{ActionType, Message, Schema, stamp};
use crate::nav2::distributions::{GOALS_NEED_TF, HAS_SEARCH_WINDOW};
use crate::nav2::fields::has_field;
use crate::nav2::odometry::{ODOMETRY_KEPT, ODOMETRY_TYPE, SPEED_WINDOW, smoothed_speed};
use crate::nav2::progress::PathProgress;
use crate::nav2::types::{NavPath, PoseStamped, Poses, with};
use crate::prelude::*;
use crate::protocol::{EndpointId, EndpointKind};
use crate::robot::{Endpoints, Qos, Robot, Transform, TransformError};

/// Below these, in metres a second and metres, the time to go is given as 0.
const LEAST_SPEED: f64 = 0.01;
const LEAST_DISTANCE: f64 = 0.1;

const TRACKING_ERRORS: [&str; 2] = ["position_tracking_error", "heading_tracking_error"];

pub(super) struct FeedbackSettings {
    schema: Arc<Schema>,
    pub global_frame: String,
    base_frame: String,
    pub path_key: String,
    pub statuses_key: String,
    /// For the action that counts them.
    goals_key: Option<String>,
    tracking_key: String,
    odometry: EndpointId,
    speed_window: f64,
    search_window: Option<f64>,
    period: Duration,
    needs_pose: bool,
}

impl FeedbackSettings {
    pub fn new(
        id: &str,
        action: &ActionType,
        parameters: &ParameterReader,
        endpoints: &mut Endpoints,
    ) -> Result<Self> {
        let kind =
            EndpointKind::Subscription(endpoints.interfaces.message(ODOMETRY_TYPE)?, Qos::Auto);
        let odometry = endpoints.declare(&parameters.get::<String>("odom_topic")?, kind)?;
        endpoints.keep_messages(odometry, ODOMETRY_KEPT);
        let search_window = parameters.optional(&format!("{id}.search_window"))?.unwrap_or(2.0);
        let counts_goals = has_field(&action.feedback, "number_of_poses_remaining");
        Ok(FeedbackSettings {
            schema: action.feedback.clone(),
            global_frame: parameters.get("global_frame")?,
            base_frame: parameters.get("robot_base_frame")?,
            path_key: parameters.key(id, "path")?,
            statuses_key: parameters.key(id, "waypoint_statuses")?,
            goals_key: counts_goals.then(|| parameters.key(id, "goals")).transpose()?,
            tracking_key: parameters.key(id, "tracking_feedback")?,
            odometry,
            speed_window: parameters.optional("filter_duration")?.unwrap_or(SPEED_WINDOW),
            search_window: HAS_SEARCH_WINDOW.holds_in(endpoints).then_some(search_window),
            period: parameters.get("bt_loop_duration")?,
            needs_pose: GOALS_NEED_TF.holds_in(endpoints),
        })
    }

    pub fn robot_pose(&self, robot: &Robot) -> Result<Transform, TransformError> {
        robot.transform(&self.base_frame, &self.global_frame, None)
    }
}

/// It keeps what it has worked out for as long as that holds, since it is asked 100 times a second.
pub(super) struct FeedbackMaker {
    /// On the ROS clock.
    started_at: Duration,
    /// On the robot's clock. Events bring ticks too, which must not bring more feedback.
    due_at: Duration,
    progress: PathProgress,
    path_stamp: Option<Stamp>,
    goals: (Option<Stamp>, usize),
    /// With the count of odometry messages.
    speed: (u64, f64),
    /// With the length of the path from there.
    place: Option<(Transform, Value, f64)>,
}

impl FeedbackMaker {
    pub fn new(robot: &Robot) -> Self {
        FeedbackMaker {
            started_at: robot.now.ros,
            due_at: robot.now.robot,
            progress: PathProgress::new(),
            path_stamp: None,
            goals: (None, 0),
            speed: (0, 0.0),
            place: None,
        }
    }

    pub fn make(
        &mut self,
        settings: &FeedbackSettings,
        blackboard: &Blackboard,
        robot: &Robot,
    ) -> Result<Option<Message>> {
        if robot.now.robot + settings.period / 2 < self.due_at {
            return Ok(None);
        }
        self.due_at = (self.due_at + settings.period).max(robot.now.robot);
        let (blank, mut fields) = (Message::default(&settings.schema), Vec::new());
        if has_field(&settings.schema, "waypoint_statuses") {
            fields.push(("waypoint_statuses", blackboard.get(&settings.statuses_key)?));
        }
        if let Some(key) = &settings.goals_key {
            if self.goals.0 != blackboard.stamp(key) {
                self.goals = (
                    blackboard.stamp(key),
                    blackboard.get::<Poses>(key).map_or(0, |it| it.poses.len()),
                );
            }
            if self.goals.1 == 0 {
                return with(&blank, fields).map(Some);
            }
            fields.push(("number_of_poses_remaining", as_int16(self.goals.1 as i64)));
        }
        match settings.robot_pose(robot) {
            Ok(pose) => fields.extend(self.locate(pose, settings, blackboard, robot)?),
            Err(_) if settings.needs_pose => return Ok(None),
            Err(_) => {}
        }
        fields.push(("navigation_time", stamp(robot.now.ros.saturating_sub(self.started_at))));
        fields.push((
            "number_of_recoveries",
            as_int16(blackboard.get("number_recoveries").unwrap_or(0)),
        ));
        for name in TRACKING_ERRORS.into_iter().filter(|name| has_field(&settings.schema, name)) {
            fields.extend(
                blackboard
                    .get(&format!("{}.{name}", settings.tracking_key))
                    .ok()
                    .map(|error| (name, error)),
            );
        }
        with(&blank, fields).map(Some)
    }

    fn locate(
        &mut self,
        pose: Transform,
        settings: &FeedbackSettings,
        blackboard: &Blackboard,
        robot: &Robot,
    ) -> Result<[(&'static str, Value); 3]> {
        let path_stamp = blackboard.stamp(&settings.path_key);
        if std::mem::replace(&mut self.path_stamp, path_stamp) != path_stamp {
            self.progress
                .follow(blackboard.get(&settings.path_key).unwrap_or_else(|_| NavPath::empty()))?;
            self.place = None;
        }
        let (_, current, distance) = match self.place.take().filter(|(last, ..)| *last == pose) {
            Some(place) => self.place.insert(place),
            None => {
                let current =
                    PoseStamped::of_transform(&pose, &settings.global_frame, Duration::ZERO)?;
                let distance = self.progress.remaining(pose.translation, settings.search_window);
                self.place.insert((pose, current.into_value(), distance.unwrap_or(0.0)))
            }
        };
        let odometry = robot.state_of(settings.odometry);
        if self.speed.0 != odometry.message_count {
            self.speed = (
                odometry.message_count,
                smoothed_speed(odometry.recent.iter(), settings.speed_window)?,
            );
        }
        let is_under_way = self.speed.1 > LEAST_SPEED && *distance > LEAST_DISTANCE;
        let seconds =
            if is_under_way { (*distance / self.speed.1).min(i32::MAX.into()) } else { 0.0 };
        Ok([
            ("current_pose", current.clone()),
            ("distance_remaining", (*distance).into()),
            ("estimated_time_remaining", stamp(Duration::from_secs_f64(seconds))),
        ])
    }
}

fn as_int16(count: i64) -> Value {
    count.clamp(0, i16::MAX.into()).into()
}
