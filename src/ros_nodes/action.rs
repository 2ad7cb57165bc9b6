//! `RosAction` and `WaitForCancels`.

use std::time::Duration;

use super::Bindings;
use super::exchange::Exchange;
use super::failure::{FailureReason, status_of};
use super::fields::MessageOutput;
use super::template::NameTemplate;
use crate::engine::{
    Action, Behavior, Context, In, Model, NodeKind, Out, Pace, Result, Status, Value,
};
use crate::message::Message;
use crate::ports;
use crate::robot::{ActionClient, Cancels, Outcome, Robot, Timeouts};

// This gives the model. The ports are connected through `Bindings`, so the fields go unread.
ports! {
    /// Sends a goal to an action server, and runs until it ends. A halt cancels the goal.
    #[allow(dead_code)]
    struct ActionPorts {
        /// The action's name.
        action: In<String>,
        /// Its type, such as `nav2_msgs/action/NavigateToPose`.
        r#type: In<String>,
        /// The whole goal. `goal.a.b` is one field.
        goal: In<Value>,
        /// The newest feedback. `feedback.a.b` is one field.
        feedback: Out<Value>,
        /// The result. `result.a.b` is one field.
        result: Out<Value>,
        /// The time to find the server and be accepted. 0 is no limit.
        server_timeout_ms: In<Duration> = 5000,
        /// The time for the goal to end, after which it is cancelled. 0 is no limit.
        timeout_ms: In<Duration> = 0,
        /// The time for a halted goal to end.
        cancel_timeout_ms: In<Duration> = 2000,
        /// The outcomes that count as success.
        accept: In<Vec<Outcome>> = "succeeded",
        /// A script that must hold too. It sees `result` and the type's constants.
        succeed_if: In<String>,
        /// How it ended.
        outcome: Out<String>,
    }
}

pub(super) fn model() -> Model {
    Model::of::<ActionPorts>("RosAction", NodeKind::Action).requiring(&["action", "type"])
}

struct RosAction {
    client: ActionClient,
    name: NameTemplate,
    exchange: Exchange,
    feedback: MessageOutput,
    cancel_timeout: In<Duration>,
    accept: In<Vec<Outcome>>,
    accepted: Vec<Outcome>,
}

pub(super) fn build(bindings: &mut Bindings) -> Result<Behavior> {
    let (client, name) = bindings.open("action", ActionClient::open)?;
    let action = client.action_type().clone();
    bindings.setup.binder.pace = Some(Pace::AwaitsResult);
    let constants =
        [&action.result, &action.goal, &action.feedback].map(|schema| schema.constants()).concat();
    Ok(Behavior::action(RosAction {
        client,
        name,
        feedback: MessageOutput::bind(bindings, "feedback", &action.feedback),
        cancel_timeout: bindings.input("cancel_timeout_ms"),
        accept: bindings.input("accept"),
        accepted: Vec::new(),
        exchange: Exchange::bind(
            bindings,
            ("goal", &action.goal),
            ("result", &action.result),
            &constants,
        )?,
    }))
}

impl RosAction {
    fn prepare(&mut self, cx: &mut Context) -> Result<(Message, Timeouts), FailureReason> {
        let (goal, timeouts) = self.exchange.prepare(cx)?;
        self.name.follow(cx, |cx, name| self.client.rename(cx, name))?;
        self.accepted = cx.get(self.accept)?;
        Ok((goal, Timeouts { cancel: cx.get(self.cancel_timeout)?, ..timeouts }))
    }
}

impl Action for RosAction {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        let prepared = self.prepare(cx);
        self.exchange.clear_outputs(cx);
        match prepared {
            Ok((goal, timeouts)) => self.client.send(cx, goal, timeouts).map(|()| Status::Running),
            Err(reason) => Ok(cx.fail(reason)),
        }
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        if let Some(Err(reason)) =
            self.client.take_feedback(cx).map(|feedback| self.feedback.write(&feedback, cx))
        {
            self.client.cancel(cx);
            return Ok(cx.fail(reason));
        }
        let Some(ending) = self.client.poll(cx)? else { return Ok(Status::Running) };
        let is_accepted = self.accepted.contains(&ending.outcome);
        Ok(status_of(self.exchange.finish(ending, is_accepted, cx)?, cx))
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.cancel(cx);
    }
}

#[derive(Default)]
pub(super) struct WaitForCancels {
    overdue_at_start: u64,
}

impl Action for WaitForCancels {
    /// A reactive parent halts the old branch only after it has ticked the new one.
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        self.overdue_at_start = Robot::of(cx)?.goals.overdue_count();
        Ok(cx.yield_now())
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let goals = &Robot::of(cx)?.goals;
        Ok(match (goals.cancels(), goals.overdue_count() == self.overdue_at_start) {
            (Cancels::Done, true) => Status::Success,
            (Cancels::Pending, true) => Status::Running,
            _ => cx.fail("a halted goal did not end within its `cancel_timeout_ms`"),
        })
    }

    fn on_halted(&mut self, _: &mut Context) {}
}
