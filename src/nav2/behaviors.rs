//! The clients that move the robot, and do more than map their ports.

use super::client::{self, GoalField, GoalFields, GoalSender, plain, text};
use super::lenient::optional;
use super::types::NavPath;
use crate::RegisterError;
use crate::prelude::*;

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    client::register(registry, "FollowPath", |ports, _| FollowPath {
        ports,
        empty: NavPath::empty(),
    })?;
    client::register(registry, "AssistedTeleop", |ports, setup| AssistedTeleop {
        ports,
        recoveries: setup.key("@number_recoveries"),
    })
}

ports! {
    /// Has the controller follow a path. When an input changes, a new goal takes over without a stop.
    struct FollowPorts {
        path: In<NavPath>,
        controller_id: In<String>,
        goal_checker_id: In<String>,
        progress_checker_id: In<String>,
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
}

impl FollowPath {
    fn along(&self, path: GoalField, cx: &Context) -> Result<GoalFields> {
        Ok(vec![
            ("path", path),
            ("controller_id", text(cx, self.ports.controller_id)?),
            ("goal_checker_id", text(cx, self.ports.goal_checker_id)?),
            ("progress_checker_id", text(cx, self.ports.progress_checker_id)?),
        ])
    }
}

impl GoalSender for FollowPath {
    const ACTION: &str = "follow_path";
    const TYPE: &str = "nav2_msgs/action/FollowPath";

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        self.along(GoalField::Message(cx.get(self.ports.path)?.0), cx)
    }

    /// A planner that fails empties the path, and the robot keeps to the last one meanwhile.
    fn revised(&self, sent: &GoalFields, cx: &mut Context) -> Option<GoalFields> {
        let path = match cx.get(self.ports.path) {
            Ok(path) if path != self.empty => GoalField::Message(path.0),
            _ => sent.first()?.1.clone(),
        };
        self.along(path, cx).ok()
    }
}

struct AssistedTeleop {
    ports: TeleopPorts,
    recoveries: InOut<i64>,
}

impl GoalSender for AssistedTeleop {
    const ACTION: &str = "assisted_teleop";
    const TYPE: &str = "nav2_msgs/action/AssistedTeleop";

    fn goal(&self, cx: &mut Context) -> Result<GoalFields> {
        let goal = vec![("time_allowance", plain(cx.get(self.ports.time_allowance)?))];
        if cx.get(self.ports.is_recovery)? {
            cx.set(self.recoveries, optional(cx, self.recoveries)?.unwrap_or(0).saturating_add(1))?;
        }
        Ok(goal)
    }

    fn fails_on_abort(&self, cx: &Context) -> bool {
        cx.get(self.ports.is_recovery) != Ok(false)
    }
}
