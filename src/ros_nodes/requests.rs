//! `RosAction`, `RosService` and `WaitForCancels`.

use std::sync::Arc;
use std::time::Duration;

use super::failure::FailureReason;
use super::fields::{MessageInput, MessageOutput, path_check};
use super::{BeforeScript, Bindings};
use crate::engine::{
    Action, Behavior, Context, Expression, In, Model, NodeKind, Out, PortError, Result, Slot,
    Status, Value,
};
use crate::message::{Message, Schema};
use crate::ports;
use crate::robot::{ActionClient, Cancels, Ending, Outcome, Robot, ServiceClient, Timeouts};
use crate::script::{Locals, Script, Use};

// These give the models. The ports are connected through `Bindings`, so the fields go unread.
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

    /// Calls a service, and runs until it replies.
    #[allow(dead_code)]
    struct ServicePorts {
        /// The service's name.
        service: In<String>,
        /// Its type, such as `std_srvs/srv/SetBool`.
        r#type: In<String>,
        /// The whole request. `request.a.b` is one field.
        request: In<Value>,
        /// The response. `response.a.b` is one field.
        response: Out<Value>,
        /// The time to find the server. 0 is no limit.
        server_timeout_ms: In<Duration> = 5000,
        /// The time for it to reply. 0 is no limit.
        timeout_ms: In<Duration> = 5000,
        /// A script that must hold. It sees `response` and the type's constants.
        succeed_if: In<String>,
        /// How it ended.
        outcome: Out<String>,
    }
}

pub(super) fn action_model() -> Model {
    Model::of::<ActionPorts>("RosAction", NodeKind::Action).requiring(&["action", "type"])
}

pub(super) fn service_model() -> Model {
    Model::of::<ServicePorts>("RosService", NodeKind::Action).requiring(&["service", "type"])
}

/// `succeed_if`, and the private slot in which it sees the result.
struct SucceedIf {
    script: Script,
    text: String,
    subject: Slot,
}

/// What actions and services share: the message out, the limits, and judging the message back.
struct Exchange {
    before_script: BeforeScript,
    input: MessageInput,
    output: MessageOutput,
    server_timeout: In<Duration>,
    timeout: In<Duration>,
    check: Option<SucceedIf>,
    outcome: Out<String>,
}

impl Exchange {
    /// `out` and `back` are the two messages with their ports' names.
    fn bind(
        bindings: &mut Bindings,
        out: (&'static str, &Arc<Schema>),
        back: (&'static str, &Arc<Schema>),
        constants: &[(String, Value)],
    ) -> Result<Exchange> {
        let check = bindings.get("succeed_if").map(|binding| {
            let subject = bindings.setup.binder.blackboard.add_local(back.0);
            bindings.setup.binder.note_typed_writer(subject, path_check(back.1, &[]));
            let locals = Locals { slots: &[(back.0, subject)], constants };
            let script = bindings.with(&binding, |setup| {
                Script::load_for(Use::Condition, setup, &binding.attribute, &binding.text, locals)
            });
            SucceedIf { script, text: binding.text, subject }
        });
        Ok(Exchange {
            before_script: std::mem::take(&mut bindings.before_script),
            output: MessageOutput::bind(bindings, back.0, back.1),
            server_timeout: bindings.input("server_timeout_ms"),
            timeout: bindings.input("timeout_ms"),
            outcome: bindings.output("outcome"),
            input: MessageInput::bind(bindings, out.0, out.1)?,
            check,
        })
    }

    /// The message to send with its limits.
    fn start(&self, cx: &mut Context) -> Result<(Message, Timeouts), FailureReason> {
        // Read first, since an entry may be both sent and written by the result.
        let message = self.before_script.run(cx).and_then(|()| self.input.read(cx));
        let limits = || -> Result<_, PortError> {
            Ok(Timeouts {
                server: cx.get(self.server_timeout)?,
                work: cx.get(self.timeout)?,
                ..Timeouts::default()
            })
        };
        let timeouts = limits();
        self.output.clear(cx);
        cx.clear(self.outcome);
        Ok((message?, timeouts?))
    }

    fn finish(&self, ending: Ending, is_accepted: bool, cx: &mut Context) -> Result<Status> {
        let Ending { mut outcome, message, reason } = ending;
        let written = message.as_ref().map_or(Ok(()), |message| self.output.write(message, cx));
        let mut verdict = if is_accepted { written } else { Err(FailureReason::Ended(reason)) };
        if let (Ok(()), Some(check)) = (&verdict, &self.check) {
            verdict = check.judge(message, cx)?;
            if verdict.is_err() {
                outcome = Outcome::CheckFailed;
            }
        }
        cx.set_str(self.outcome, outcome.as_str())?;
        Ok(verdict.map_or_else(|reason| cx.fail(reason), |()| Status::Success))
    }
}

impl SucceedIf {
    /// The reason to fail with, if there is one. A part that the result lacks is such a reason.
    fn judge(
        &self,
        message: Option<Message>,
        cx: &mut Context,
    ) -> Result<Result<(), FailureReason>> {
        *cx.blackboard.held_mut(self.subject) = message.map(Value::from);
        let holds = self.script.holds(&mut cx.blackboard);
        *cx.blackboard.held_mut(self.subject) = None;
        Ok(match holds {
            Ok(true) => Ok(()),
            Ok(false) => Err(FailureReason::Unmet { condition: self.text.clone() }),
            Err(cause) if cause.is::<PortError>() => {
                Err(FailureReason::Unjudged { condition: self.text.clone(), cause })
            }
            Err(error) => return Err(format!("succeed_if={:?}: {error}", self.text).into()),
        })
    }
}

struct RosAction {
    client: ActionClient,
    exchange: Exchange,
    feedback: MessageOutput,
    cancel_timeout: In<Duration>,
    accept: In<Vec<Outcome>>,
    accepted: Vec<Outcome>,
}

pub(super) fn build_action(bindings: &mut Bindings) -> Result<Behavior> {
    let (client, _) = bindings.open("action", ActionClient::new)?;
    let action = client.action_type().clone();
    let constants =
        [&action.result, &action.goal, &action.feedback].map(|schema| schema.constants()).concat();
    Ok(Behavior::action(RosAction {
        client,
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
        let (goal, timeouts) = self.exchange.start(cx)?;
        self.accepted = cx.get(self.accept)?;
        Ok((goal, Timeouts { cancel: cx.get(self.cancel_timeout)?, ..timeouts }))
    }
}

impl Action for RosAction {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        match self.prepare(cx) {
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
        self.exchange.finish(ending, is_accepted, cx)
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.cancel(cx);
    }
}

struct RosService {
    client: ServiceClient,
    exchange: Exchange,
}

pub(super) fn build_service(bindings: &mut Bindings) -> Result<Behavior> {
    let (client, _) = bindings.open("service", ServiceClient::new)?;
    let service = client.service_type().clone();
    let constants = [&service.response, &service.request].map(|schema| schema.constants()).concat();
    let exchange = Exchange::bind(
        bindings,
        ("request", &service.request),
        ("response", &service.response),
        &constants,
    )?;
    Ok(Behavior::action(RosService { client, exchange }))
}

impl Action for RosService {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        match self.exchange.start(cx) {
            Ok((request, timeouts)) => {
                self.client.call(cx, request, timeouts).map(|()| Status::Running)
            }
            Err(reason) => Ok(cx.fail(reason)),
        }
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        let Some(ending) = self.client.poll(cx)? else { return Ok(Status::Running) };
        let has_replied = ending.outcome == Outcome::Succeeded;
        self.exchange.finish(ending, has_replied, cx)
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.forget(cx);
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
