//! The clients that move the robot, and do more than map their ports.

use super::client::{self, ClientSpec, GoalSender};
use super::distributions::IGNORES_PATHS_WITHOUT_POSES;
use super::fields::FieldKind::{Double, Path, Text};
use super::fields::{FieldValue, FieldValues, plain, same, text};
use super::plain_clients::RecoveryCount;
use super::types::{NavPath, part};
use crate::RegisterError;
use crate::message::Message;
use crate::prelude::*;

const FOLLOW_PATH: ClientSpec = ClientSpec {
    id: "FollowPath",
    action: "follow_path",
    type_name: "FollowPath",
    goal: &[
        same("path", Path),
        same("controller_id", Text),
        same("goal_checker_id", Text),
        same("progress_checker_id", Text).in_some_releases(),
        same("path_handler_id", Text).in_some_releases(),
    ],
};

const ASSISTED_TELEOP: ClientSpec = ClientSpec {
    id: "AssistedTeleop",
    action: "assisted_teleop",
    type_name: "AssistedTeleop",
    goal: &[same("time_allowance", Double)],
};

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    client::register(registry, FOLLOW_PATH, |ports, setup| FollowPath {
        ports,
        empty: NavPath::empty(),
        needs_poses: IGNORES_PATHS_WITHOUT_POSES.holds(setup),
    })?;
    client::register(registry, ASSISTED_TELEOP, |ports, setup| AssistedTeleop {
        ports,
        recoveries: RecoveryCount::new(setup),
    })
}

ports! {
    /// Has the controller follow a path. When an input changes, a new goal takes over without a stop.
    struct FollowPorts {
        path: In<NavPath>,
        controller_id: In<String>,
        goal_checker_id: In<String>,
        progress_checker_id: In<String>,
        path_handler_id: In<String>,
        /// How far the robot is off the path, where the controller says so.
        tracking_feedback: Out<Value>,
    }

    /// Lets a person drive, while the behavior server steers clear of obstacles.
    struct TeleopPorts {
        /// In seconds.
        time_allowance: In<f64> = 10,
        /// Whether it counts as a recovery. Only then is an abort a FAILURE.
        is_recovery: In<bool> = false,
    }
}

struct FollowPath {
    ports: FollowPorts,
    empty: NavPath,
    needs_poses: bool,
}

impl FollowPath {
    fn along(&self, path: FieldValue, cx: &Context) -> Result<FieldValues> {
        Ok(vec![
            ("path", path),
            ("controller_id", text(cx, self.ports.controller_id)?),
            ("goal_checker_id", text(cx, self.ports.goal_checker_id)?),
            ("progress_checker_id", text(cx, self.ports.progress_checker_id)?),
            ("path_handler_id", text(cx, self.ports.path_handler_id)?),
        ])
    }
}

impl GoalSender for FollowPath {
    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        self.along(FieldValue::Message(cx.get(self.ports.path)?.0), cx)
    }

    /// A planner that fails empties the path, and the robot keeps to the last one meanwhile.
    fn revised(&self, sent: &FieldValues, cx: &mut Context) -> Option<FieldValues> {
        let path = match cx.get(self.ports.path) {
            Ok(path) if path != self.empty && !(self.needs_poses && path.is_empty()) => {
                FieldValue::Message(path.0)
            }
            _ => sent.first()?.1.clone(),
        };
        self.along(path, cx).ok()
    }

    fn write_feedback(&self, feedback: &Message, cx: &mut Context) -> Result<()> {
        let port = self.ports.tracking_feedback;
        match port.is_connected().then(|| part(feedback, "tracking_feedback")) {
            Some(Ok(tracking)) => Ok(cx.set(port, tracking)?),
            _ => Ok(()),
        }
    }
}

struct AssistedTeleop {
    ports: TeleopPorts,
    recoveries: RecoveryCount,
}

impl GoalSender for AssistedTeleop {
    fn goal(&self, cx: &mut Context) -> Result<FieldValues> {
        let goal = vec![("time_allowance", plain(cx.get(self.ports.time_allowance)?))];
        if cx.get(self.ports.is_recovery)? {
            self.recoveries.add(1, cx)?;
        }
        Ok(goal)
    }

    fn fails_on_abort(&self, cx: &Context) -> bool {
        cx.get(self.ports.is_recovery) != Ok(false)
    }
}
