//! The `CancelAll*` nodes and `IsPathValid`, which in Nav2 block the tick until their reply.

use super::client::ServerTimeout;
use super::goal_watch::Streak;
use super::lenient::name;
use super::types::{NavPath, field, with};
use crate::RegisterError;
use crate::message::{Message, stamp};
use crate::prelude::*;
use crate::robot::{Ending, ServiceClient};
use crate::{Behavior, Model, NodeKind};

const CANCELS: [(&str, &str); 7] = [
    ("CancelControl", "follow_path"),
    ("CancelSpin", "spin"),
    ("CancelBackUp", "backup"),
    ("CancelWait", "wait"),
    ("CancelDriveOnHeading", "drive_on_heading"),
    ("CancelAssistedTeleop", "assisted_teleop"),
    ("CancelComputeAndTrackRoute", "compute_and_track_route"),
];

/// Goals that are younger are spared, in case the tree has just sent them.
const SPARED: Duration = Duration::from_millis(10);

/// Each reply brings on a tick, so asking on every tick would never rest.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(100);

pub fn register(registry: &mut Registry) -> Result<(), RegisterError> {
    for (id, action) in CANCELS {
        registry.builder(Model::of::<CancelPorts>(id, NodeKind::Action), move |setup| {
            let service = format!("{}/_action/cancel_goal", name(setup, "server_name", action));
            let client = ServiceClient::new(setup, &service, "action_msgs/srv/CancelGoal")?;
            Ok(Behavior::action(CancelAll { ports: setup.ports(), client }))
        })?;
    }
    registry.builder(Model::of::<ValidityPorts>("IsPathValid", NodeKind::Condition), |setup| {
        Ok(Behavior::action(IsPathValid {
            ports: setup.ports(),
            client: ServiceClient::new(setup, "is_path_valid", "nav2_msgs/srv/IsPathValid")?,
            streak: Streak::default(),
            question: None,
            answer: None,
        }))
    })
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
    struct ValidityPorts {
        path: In<NavPath>,
        /// The time for the server to reply. Never less than 5000.
        server_timeout: In<ServerTimeout>,
    }
}

fn reply(ending: Ending) -> Result<Message> {
    Ok(ending.message.ok_or(ending.reason)?)
}

struct CancelAll {
    ports: CancelPorts,
    client: ServiceClient,
}

impl CancelAll {
    fn ask(&mut self, cx: &mut Context) -> Result<()> {
        let before = [("goal_info.stamp", stamp(cx.ros_time().saturating_sub(SPARED)))];
        let request = with(&Message::default(&self.client.service_type().request), before)?;
        let timeouts = ServerTimeout::for_call(cx, self.ports.server_timeout)?;
        self.client.call(cx, request, timeouts)
    }
}

impl Action for CancelAll {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(self.ask(cx).map_or_else(|reason| cx.fail(reason), |()| Status::Running))
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let Some(ending) = self.client.poll(cx)? else { return Ok(Status::Running) };
        Ok(reply(ending).map_or_else(|reason| cx.fail(reason), |_| Status::Success))
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.forget(cx);
    }
}

/// Under a reactive parent, each RUNNING would halt the work that this guards. So for as long as it
/// is ticked without a break it gives its last answer, and asks again in the background.
struct IsPathValid {
    ports: ValidityPorts,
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
        let blank = Message::default(&self.client.service_type().request);
        let request = with(&blank, [("path", path.clone().into_value())])?;
        let timeouts = ServerTimeout::for_call(cx, self.ports.server_timeout)?;
        self.client.call_in_background(cx, request, timeouts)?;
        self.question = Some(path);
        Ok(())
    }

    fn listen(&mut self, cx: &mut Context) -> Result<()> {
        if self.question.is_some()
            && let Some(ending) = self.client.poll(cx)?
        {
            let fault = match reply(ending).and_then(|response| field(&response, "is_valid")) {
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
