//! The navigator's two actions: what a goal puts on the blackboard, and what its result takes from there.

use std::sync::Arc;

use super::feedback::{FeedbackMaker, FeedbackSettings};
use super::parameters::{ParameterReader, expanded};
use crate::config::OnBusy;
use crate::message::{ActionType, Message, Schema};
use crate::mission::{Adaptation, GoalAdapter, GoalRun, OnOtherGoal, ServedAction, StartFault};
use crate::nav2::distributions::{GOALS_NEED_TF, HAS_ERROR_PREFIXES, REJECTS_WHEN_BUSY};
use crate::nav2::fields::{filled, has_field, plain};
use crate::nav2::types::{NavPath, PoseStamped, Poses, field, with};
use crate::nav2::waypoints::{WaypointStatus, settle};
use crate::prelude::*;
use crate::protocol::EndpointKind;
use crate::robot::{Endpoints, Qos, Robot, Transform};

/// By the name of Nav2's plugin: the action, its type, and the parameter with its default tree.
const NAVIGATORS: [(&str, &str, &str, &str); 2] = [
    ("NavigateToPoseNavigator", "navigate_to_pose", "NavigateToPose", "default_nav_to_pose_bt_xml"),
    (
        "NavigateThroughPosesNavigator",
        "navigate_through_poses",
        "NavigateThroughPoses",
        "default_nav_through_poses_bt_xml",
    ),
];

const ERROR_NAMES: [&str; 2] = ["follow_path_error_code", "compute_path_error_code"];
const ERROR_PREFIXES: &str = "assisted_teleop backup compute_path dock_robot drive_on_heading follow_object follow_path nav_thru_poses nav_to_pose route spin smoother undock_robot wait";

/// An abort waits this long at least for the goals that it halts. A server that is alive takes less.
const LEAST_ABORT_WAIT: Duration = Duration::from_millis(200);

pub(super) fn declare(
    given: &[(String, Value)],
    tree: Option<&str>,
    endpoints: &mut Endpoints,
) -> Result<Vec<ServedAction>> {
    let parameters = ParameterReader::new(given);
    endpoints.declare_tf()?;
    let declare = |id: &String| {
        let plugin: String = parameters.get(&format!("{id}.plugin"))?;
        let known =
            NAVIGATORS.iter().find(|(class, ..)| plugin.rsplit([':', '/']).next() == Some(class));
        let (_, name, type_name, default_tree) = known.ok_or_else(|| {
            format!("`{id}` is a `{plugin}`, but only Nav2's two navigators are built in: serve its action with `serve`")
        })?;
        let action = endpoints.interfaces.action(&format!("nav2_msgs/action/{type_name}"))?;
        Ok(ServedAction {
            endpoint: endpoints.declare(name, EndpointKind::ActionServer(action.clone()))?,
            name: name.to_string(),
            tree: Some(
                tree.map_or(expanded(&parameters.get::<String>(default_tree)?), String::from),
            ),
            tree_from: Some("behavior_tree".into()),
            on_busy: OnBusy::Update,
            adaptation: Some(adaptation(id, &action, &parameters, endpoints)?),
            action,
        })
    };
    parameters.get::<Vec<String>>("navigators")?.iter().map(declare).collect()
}

fn adaptation(
    id: &str,
    action: &Arc<ActionType>,
    parameters: &ParameterReader,
    endpoints: &mut Endpoints,
) -> Result<Adaptation> {
    let is_to_pose = has_field(&action.goal, "pose");
    let has_statuses = has_field(&action.result, "waypoint_statuses");
    let navigator = Navigator {
        action: action.clone(),
        goal_key: parameters.key(id, if is_to_pose { "goal" } else { "goals" })?,
        feedback: FeedbackSettings::new(id, action, parameters, endpoints)?,
        error_keys: error_keys(parameters, endpoints)?,
        status_schema: has_statuses
            .then(|| endpoints.interfaces.message("nav2_msgs/msg/WaypointStatus"))
            .transpose()?,
        needs_tf: GOALS_NEED_TF.holds_in(endpoints),
        needs_robot: GOALS_NEED_TF.holds_in(endpoints) && is_to_pose
            || HAS_ERROR_PREFIXES.holds_in(endpoints),
        empties_path: REJECTS_WHEN_BUSY.holds_in(endpoints),
    };
    let poses = EndpointKind::Subscription(
        endpoints.interfaces.message("geometry_msgs/msg/PoseStamped")?,
        Qos::BestEffort,
    );
    Ok(Adaptation {
        adapter: Arc::new(navigator),
        goal_topic: is_to_pose.then(|| endpoints.declare("goal_pose", poses)).transpose()?,
        start_wait: parameters.seconds("transform_tolerance")?,
        server_wait: parameters.get("wait_for_service_timeout")?,
        abort_wait: parameters.get::<Duration>("default_cancel_timeout")?.max(LEAST_ABORT_WAIT),
        always_reads: parameters.get("always_reload_bt_xml")?,
        on_other_goal: match parameters.optional("allow_navigator_preemption")? {
            Some(true) => OnOtherGoal::Preempts,
            _ if REJECTS_WHEN_BUSY.holds_in(endpoints) => OnOtherGoal::IsRejected,
            _ => OnOtherGoal::IsAborted,
        },
    })
}

/// The entries with a code, each with that of its text.
fn error_keys(
    parameters: &ParameterReader,
    endpoints: &mut Endpoints,
) -> Result<Vec<(String, String)>> {
    let prefixed = |prefix: &str| format!("{prefix}_error_code");
    let codes = match parameters.optional::<Vec<String>>("error_code_name_prefixes")? {
        Some(prefixes) => prefixes.iter().map(|prefix| prefixed(prefix)).collect(),
        None if let Some(names) = parameters.optional("error_code_names")? => names,
        None if HAS_ERROR_PREFIXES.holds_in(endpoints) => {
            ERROR_PREFIXES.split_whitespace().map(prefixed).collect()
        }
        None => Vec::from(ERROR_NAMES.map(String::from)),
    };
    let with_text =
        |code: String| (code.clone(), format!("{}_msg", code.trim_end_matches("_code")));
    Ok(codes.into_iter().map(with_text).collect())
}

struct Navigator {
    action: Arc<ActionType>,
    goal_key: String,
    feedback: FeedbackSettings,
    error_keys: Vec<(String, String)>,
    /// If the result has a status for each waypoint.
    status_schema: Option<Arc<Schema>>,
    needs_tf: bool,
    needs_robot: bool,
    empties_path: bool,
}

impl Navigator {
    /// So that a goal in the robot's own frame stays where it was.
    fn in_global_frame(&self, pose: PoseStamped, robot: &Robot) -> Result<PoseStamped> {
        let (frame, global) = (pose.frame()?, &self.feedback.global_frame);
        if frame == *global {
            return Ok(pose);
        }
        let time = Some(pose.stamp()?).filter(|time| !time.is_zero());
        match robot.transform(&frame, global, time) {
            Ok(found) => {
                let given = Transform {
                    translation: pose.position(),
                    rotation: pose.orientation(),
                    stamp: None,
                };
                PoseStamped::of_transform(&found.after(&given), global, time.unwrap_or_default())
            }
            Err(_) if !self.needs_tf => Ok(pose),
            Err(_) if frame.is_empty() => Err("a goal's pose has no `frame_id`".into()),
            Err(cause) => Err(cause.into()),
        }
    }

    fn blank_result(&self) -> Message {
        Message::default(&self.action.result)
    }
}

impl GoalAdapter for Navigator {
    fn entries_for(&self, goal: &Message, robot: &Robot) -> Result<Vec<(String, Value)>> {
        if self.needs_robot {
            self.feedback.robot_pose(robot)?;
        }
        let mut entries = vec![("number_recoveries".into(), 0.into())];
        entries.extend(
            self.empties_path
                .then(|| (self.feedback.path_key.clone(), NavPath::empty().into_value())),
        );
        if has_field(&self.action.goal, "pose") {
            let pose = self.in_global_frame(field(goal, "pose")?, robot)?;
            entries.push((self.goal_key.clone(), pose.into_value()));
            return Ok(entries);
        }
        let Poses { header, poses } = field(goal, "poses")?;
        let poses: Vec<_> = poses
            .into_iter()
            .map(|pose| self.in_global_frame(pose, robot))
            .collect::<Result<_>>()?;
        if let Some(schema) = &self.status_schema {
            let status = |(pose, index): (&PoseStamped, u32)| {
                let fields = [
                    ("waypoint_index", index.into()),
                    ("waypoint_pose", pose.clone().into_value()),
                ];
                with(&Message::default(schema), fields)
            };
            let statuses = poses.iter().zip(0..).map(status).collect::<Result<Vec<_>>>()?;
            entries.push((self.feedback.statuses_key.clone(), statuses.into()));
        }
        entries.push((self.goal_key.clone(), Poses { header, poses }.into_value()));
        Ok(entries)
    }

    fn begin(self: Arc<Self>, robot: &Robot) -> Box<dyn GoalRun> {
        Box::new(Navigation { feedback: FeedbackMaker::new(robot), navigator: self })
    }

    fn unstarted_result(&self, fault: StartFault) -> Message {
        let wanted = match fault {
            StartFault::Tree => "FAILED_TO_LOAD_BEHAVIOR_TREE",
            StartFault::Entries => "TF_ERROR",
            StartFault::Other => return self.blank_result(),
        };
        let code = self.action.result.constants().into_iter().find(|(name, _)| name == wanted);
        let fields = code.map(|(_, code)| ("error_code", code));
        with(&self.blank_result(), fields).unwrap_or_else(|_| self.blank_result())
    }

    fn goal_of(&self, message: &Message) -> Result<Message> {
        with(&Message::default(&self.action.goal), [("pose", message.clone().into())])
    }

    /// Nav2's node for it waits for its server only when it is ticked.
    fn is_optional(&self, server: &str) -> bool {
        server == "is_path_valid"
    }
}

struct Navigation {
    navigator: Arc<Navigator>,
    feedback: FeedbackMaker,
}

impl GoalRun for Navigation {
    fn feedback(
        &mut self,
        is_running: bool,
        blackboard: &Blackboard,
        robot: &Robot,
    ) -> Result<Option<Message>> {
        if is_running {
            self.feedback.make(&self.navigator.feedback, blackboard, robot)
        } else {
            Ok(None)
        }
    }

    fn result(&mut self, has_succeeded: bool, blackboard: &mut Blackboard) -> Result<Message> {
        let Navigator { error_keys, status_schema, feedback, action, .. } = &*self.navigator;
        let codes = error_keys
            .iter()
            .filter_map(|(key, text)| Some((blackboard.get::<u16>(key).ok()?, text)));
        let mut fields = Vec::new();
        if let Some((code, text)) =
            codes.filter(|(code, _)| *code != 0).min_by_key(|(code, _)| *code)
        {
            let text = blackboard.get::<String>(text).unwrap_or_default();
            fields.extend([("error_code", plain(u32::from(code))), ("error_msg", plain(text))]);
        }
        // The stock trees recover by these, also where a plugin's node wrote them.
        for (code, text) in error_keys {
            for (key, blank) in [(code, Value::Int(0)), (text, "".into())] {
                if blackboard.stamp(key).is_some() {
                    blackboard.set(key, blank)?;
                }
            }
        }
        if status_schema.is_some() {
            let mut statuses: Vec<Value> = blackboard.get(&feedback.statuses_key)?;
            let end =
                if has_succeeded { WaypointStatus::Completed } else { WaypointStatus::Failed };
            statuses.iter_mut().try_for_each(|status| settle(status, end).map(drop))?;
            fields.push(("waypoint_statuses", plain(statuses)));
        }
        filled(&action.result, &fields)
    }
}
