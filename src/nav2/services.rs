//! The `Cancel*` nodes, `IsPathValid` and `ValidatePath`, which in Nav2 block the tick until their reply.

use std::sync::Arc;

use super::caller::{ServiceCall, caller, client_for, reply};
use super::client::ServerTimeout;
use super::fields::{
    FieldKind, FieldMapping, FieldReaders, FieldValue, check_fields, filled, same,
};
use super::goal_watch::Streak;
use super::lenient::name;
use super::types::{NavPath, Poses, field, with};
use crate::RegisterError;
use crate::message::{Message, Schema, stamp};
use crate::prelude::*;
use crate::robot::ServiceClient;
use crate::{Behavior, Model, NodeKind};

const CANCELS: [(&str, &str); 8] = [
    ("CancelControl", "follow_path"),
    ("CancelSpin", "spin"),
    ("CancelBackUp", "backup"),
    ("CancelWait", "wait"),
    ("CancelDriveOnHeading", "drive_on_heading"),
    ("CancelAssistedTeleop", "assisted_teleop"),
    ("CancelComputeAndTrackRoute", "compute_and_track_route"),
    ("CancelFollowObject", "follow_object"),
];

/// Goals that are younger are spared, in case the tree has just sent them.
const SPARED: Duration = Duration::from_millis(10);

/// Each reply brings on a tick, so asking on every tick would never rest.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(100);

const MAX_COST: FieldMapping = same("max_cost", FieldKind::Int).in_some_releases();
const MINDS_UNKNOWN: FieldMapping =
    same("consider_unknown_as_obstacle", FieldKind::Bool).in_some_releases().or("false");

/// The further inputs of `IsPathValid`,
static CHECK: [FieldMapping; 2] = [MAX_COST.or("253"), MINDS_UNKNOWN];
/// and of `ValidatePath`, which is its name from Lyrical on.
static VALIDATION: [FieldMapping; 6] = [
    MAX_COST.or("254"),
    MINDS_UNKNOWN,
    same("layer_name", FieldKind::Text).in_some_releases(),
    same("footprint", FieldKind::Text).in_some_releases(),
    same("stop_at_first_collision", FieldKind::Bool).in_some_releases().or("true"),
    same("max_lookahead_distance", FieldKind::Double).in_some_releases().or("-1"),
];

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    for (id, action) in CANCELS {
        registry.builder(Model::of::<CancelPorts>(id, NodeKind::Action), move |setup| {
            let service = format!("{}/_action/cancel_goal", name(setup, "server_name", action));
            let client = ServiceClient::new(setup, &service, "action_msgs/srv/CancelGoal")?;
            Ok(caller(CancelAll, client, setup))
        })?;
    }
    for (id, kind, options) in [
        ("IsPathValid", NodeKind::Condition, &CHECK[..]),
        ("ValidatePath", NodeKind::Action, &VALIDATION[..]),
    ] {
        let model = options
            .iter()
            .map(FieldMapping::port)
            .fold(Model::of::<ValidityPorts>(id, kind), Model::with_port);
        registry.builder(model, move |setup| {
            let client = client_for(setup, "is_path_valid", "IsPathValid")?;
            check_fields(
                setup,
                &client.service_type().request,
                &[options, &[same("path", FieldKind::Path)]].concat(),
            );
            Ok(Behavior::action(IsPathValid {
                options: FieldReaders::new(options, setup),
                ports: setup.ports(),
                client,
                streak: Streak::default(),
                question: None,
                answer: None,
            }))
        })?;
    }
    Ok(())
}

ports! {
    /// Asks an action server to cancel its goals, whoever sent them.
    #[allow(dead_code)] // The name is read at load.
    struct CancelPorts {
        /// The action's name.
        server_name: In<String>,
        /// The time for the server to reply. Never less than 5000.
        server_timeout: In<ServerTimeout>,
    }

    /// Asks the planner whether a path is still free. It is RUNNING until it has an answer.
    #[allow(dead_code)] // The name is read at load.
    struct ValidityPorts {
        path: In<NavPath>,
        /// The time for the server to reply. Never less than 5000.
        server_timeout: In<ServerTimeout>,
        service_name: In<String>,
        /// The poses at which the path is blocked.
        collision_poses: Out<Poses>,
    }
}

struct CancelAll;

impl ServiceCall for CancelAll {
    fn request(&mut self, schema: &Arc<Schema>, cx: &mut Context) -> Result<Message> {
        let before = [("goal_info.stamp", stamp(cx.ros_time().saturating_sub(SPARED)))];
        with(&Message::default(schema), before)
    }
}

/// Under a reactive parent, each RUNNING would halt the work that this guards. So for as long as it
/// is ticked without a break it gives its last answer, and asks again in the background.
struct IsPathValid {
    ports: ValidityPorts,
    options: FieldReaders,
    client: ServiceClient,
    streak: Streak,
    /// The path of the call that is under way.
    question: Option<NavPath>,
    answer: Option<Answer>,
}

struct Answer {
    path: NavPath,
    came_at: Duration,
    /// Why the path does not count as valid.
    fault: Option<String>,
}

impl IsPathValid {
    fn judge(&mut self, cx: &mut Context) -> Result<Status> {
        let path = cx.get(self.ports.path)?;
        if !self.streak.goes_on(cx) {
            self.on_halted(cx);
        }
        // Nav2's planner says so too. It is how a new run finds the last one's path.
        if path.is_empty() {
            self.on_halted(cx);
            return Ok(Status::Failure);
        }
        self.listen(cx)?;
        // That another path was blocked says nothing of this one.
        self.answer.take_if(|answer| answer.fault.is_some() && answer.path != path);
        let is_due = |answer: &Answer| cx.now() >= answer.came_at + ASK_AGAIN_AFTER;
        if self.question.is_none() && self.answer.as_ref().is_none_or(is_due) {
            self.ask(path, cx)?;
        }
        Ok(match &self.answer {
            None => Status::Running,
            Some(Answer { fault: None, .. }) => Status::Success,
            Some(Answer { fault: Some(fault), .. }) => cx.fail(fault),
        })
    }

    fn ask(&mut self, path: NavPath, cx: &mut Context) -> Result<()> {
        let mut fields = self.options.read(cx)?;
        fields.push(("path", FieldValue::Message(path.0.clone())));
        let request = filled(&self.client.service_type().request, &fields)?;
        let timeouts = ServerTimeout::for_call(cx, self.ports.server_timeout)?;
        self.client.call_in_background(cx, request, timeouts)?;
        self.question = Some(path);
        Ok(())
    }

    /// Whether the path is valid.
    fn read(&self, response: &Message, cx: &mut Context) -> Result<bool> {
        if field::<bool>(response, "success").is_ok_and(|success| !success) {
            return Err("the planner could not check the path".into());
        }
        if let Some(path) =
            self.question.as_ref().filter(|_| self.ports.collision_poses.is_connected())
        {
            let (poses, indices) =
                (path.poses()?, field::<Vec<i64>>(response, "invalid_pose_indices")?);
            let blocked =
                indices.iter().filter_map(|index| poses.get(usize::try_from(*index).ok()?));
            cx.set(self.ports.collision_poses, Poses::plain(blocked.cloned().collect()))?;
        }
        field(response, "is_valid")
    }

    fn listen(&mut self, cx: &mut Context) -> Result<()> {
        if self.question.is_some()
            && let Some(ending) = self.client.poll(cx)?
        {
            let fault = match reply(ending).and_then(|response| self.read(&response, cx)) {
                Ok(true) => None,
                Ok(false) => Some("the planner says that the path is not valid".into()),
                Err(reason) => Some(reason.to_string()),
            };
            self.answer =
                self.question.take().map(|path| Answer { path, came_at: cx.now(), fault });
        }
        Ok(())
    }
}

impl Action for IsPathValid {
    const RESTARTS: bool = true;

    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.on_running(cx)
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(self.judge(cx).unwrap_or_else(|reason| cx.fail(reason)))
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.forget(cx);
        (self.question, self.answer) = (None, None);
    }
}
