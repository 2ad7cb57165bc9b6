//! What the action clients share.

use super::distributions::WRITES_TIMEOUT_CODE;
use super::fields::{FieldMapping, FieldValues, check_fields, filled};
use super::lenient::{name, optional};
use super::types::{field, part};
use crate::RegisterError;
use crate::message::Message;
use crate::prelude::*;
use crate::robot::{ActionClient, Ending, Outcome, Timeouts};
use crate::{Behavior, Model, NodeKind, Ports, Setup};

/// A `server_timeout`. Trees give some tens of milliseconds, which a busy computer misses, so it
/// can only lengthen the usual limit.
#[derive(Clone, Copy)]
pub struct ServerTimeout(Duration);

impl ServerTimeout {
    /// For finding the server, and again for its reply.
    pub fn for_call(cx: &Context, port: In<ServerTimeout>) -> Result<Timeouts> {
        let mut timeouts = Timeouts::default();
        timeouts.server =
            optional(cx, port)?.map_or(timeouts.server, ServerTimeout::at_least_usual);
        timeouts.work = timeouts.server;
        Ok(timeouts)
    }

    fn at_least_usual(self) -> Duration {
        self.0.max(Timeouts::default().server)
    }
}

impl PortValue for ServerTimeout {
    const TYPE_NAME: &str = "milliseconds";

    fn parse(text: &str) -> Result<Self> {
        Duration::parse(text).map(ServerTimeout)
    }

    fn into_value(self) -> Value {
        self.at_least_usual().into_value()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Duration::from_value(value).map(ServerTimeout)
    }
}

/// A server that has just taken a goal takes the next soon, unless it has died. This much allows
/// for a busy computer.
const LEAST_FOR_UPDATE: Duration = Duration::from_millis(300);

/// What a client calls, and the fields that it may fill.
#[derive(Clone, Copy)]
pub struct ClientSpec {
    pub id: &'static str,
    pub action: &'static str,
    /// In `nav2_msgs/action`.
    pub type_name: &'static str,
    pub goal: &'static [FieldMapping],
}

/// The part of an action client that is its own.
pub trait GoalSender: Send + 'static {
    /// Whether an abort, a cancel or a halt writes a result of defaults.
    const EMPTIES_RESULT: bool = false;
    /// Whether it writes whatever result comes, with the code that is in that.
    const TAKES_ANY_RESULT: bool = false;

    /// The goal to start with.
    fn goal(&self, cx: &mut Context) -> Result<FieldValues>;

    /// The goal that is wanted now that `sent` is under way, if that can change.
    fn revised(&self, _sent: &FieldValues, _cx: &mut Context) -> Option<FieldValues> {
        None
    }

    /// At the end it is called with a feedback of defaults.
    fn write_feedback(&self, _feedback: &Message, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    /// Only for a goal that has succeeded, but see the constants.
    fn write_result(&self, _result: &Message, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    fn fails_on_abort(&self, _cx: &Context) -> bool {
        true
    }
}

ports! {
    #[allow(dead_code)] // The name is read at load.
    pub struct CommonPorts {
        /// The action's name.
        server_name: In<String>,
        /// The time to find the server and be accepted. Never less than 5000, or 300 for a goal that replaces another.
        server_timeout: In<Duration>,
        /// The result's `error_code`. It is 0 again in the next run.
        error_code_id: Out<u16>,
        /// The result's `error_msg`, or why there was no result.
        error_msg: Out<String>,
    }
}

pub fn register<P: Ports, C: GoalSender>(
    registry: &mut Registry,
    spec: ClientSpec,
    build: fn(P, &mut Setup) -> C,
) -> Result<(), RegisterError> {
    registry.builder(Model::of::<(P, CommonPorts)>(spec.id, NodeKind::Action), move |setup| {
        behavior(build(setup.ports(), setup), spec, setup)
    })
}

pub fn behavior(own: impl GoalSender, spec: ClientSpec, setup: &mut Setup) -> Result<Behavior> {
    let (ports, action) = (setup.ports(), name(setup, "server_name", spec.action));
    let client =
        ActionClient::new(setup, &action, &format!("nav2_msgs/action/{}", spec.type_name))?;
    check_fields(setup, &client.action_type().goal, spec.goal);
    let constants = client.action_type().result.constants();
    let code = |name| {
        constants.iter().find(|(own, _)| own == name).and_then(|(_, code)| u16::from_value(code))
    };
    let timeout = code("CONTROLLER_TIMED_OUT").or(code("TIMEOUT"));
    Ok(Behavior::action(GoalNode {
        timeout_code: timeout.filter(|_| WRITES_TIMEOUT_CODE.holds(setup)),
        rejection_code: code("GOAL_REJECTED"),
        usual_timeout: setup.key("@server_timeout"),
        sent: FieldValues::new(),
        own,
        ports,
        client,
    }))
}

struct GoalNode<C> {
    own: C,
    ports: CommonPorts,
    usual_timeout: InOut<Duration>,
    client: ActionClient,
    sent: FieldValues,
    timeout_code: Option<u16>,
    rejection_code: Option<u16>,
}

impl<C: GoalSender> GoalNode<C> {
    /// The port's, or else the root entry's that stands for the navigator's parameter.
    fn server_timeout(&self, cx: &Context) -> Result<Duration> {
        let given = optional(cx, self.ports.server_timeout)?;
        Ok(given.or(cx.get(self.usual_timeout).ok()).unwrap_or_default())
    }

    fn start(&mut self, cx: &mut Context) -> Result<Status> {
        cx.clear(self.ports.error_code_id);
        cx.clear(self.ports.error_msg);
        self.sent = self.own.goal(cx)?;
        let mut timeouts = Timeouts::default();
        timeouts.server = timeouts.server.max(self.server_timeout(cx)?);
        let goal = filled(&self.client.action_type().goal, &self.sent)?;
        self.client.send(cx, goal, timeouts).map(|()| Status::Running)
    }

    fn carry_on(&mut self, cx: &mut Context) -> Result<Status> {
        if let Some(feedback) = self.client.take_feedback(cx) {
            self.own.write_feedback(&feedback, cx)?;
        }
        if let Some(ending) = self.client.poll(cx)? {
            return self.finish(ending, cx);
        }
        if let Some(goal) = self.own.revised(&self.sent, cx).filter(|goal| *goal != self.sent) {
            self.sent = goal;
            let message = filled(&self.client.action_type().goal, &self.sent)?;
            self.client.update_within(
                cx,
                message,
                self.server_timeout(cx)?.max(LEAST_FOR_UPDATE),
            )?;
        }
        Ok(Status::Running)
    }

    fn finish(
        &mut self,
        Ending { outcome, message, reason }: Ending,
        cx: &mut Context,
    ) -> Result<Status> {
        let has_succeeded = match (outcome, &message) {
            (Outcome::Succeeded, Some(_)) | (Outcome::Canceled, _) => true,
            (Outcome::Aborted, Some(_)) => !self.own.fails_on_abort(cx),
            (Outcome::Succeeded, None) => return Err("the goal's result cannot be read".into()),
            _ => {
                let code = match outcome {
                    Outcome::NoServer | Outcome::ServerLost => self.timeout_code,
                    _ => self.rejection_code.filter(|_| outcome == Outcome::Rejected),
                };
                code.iter().try_for_each(|code| self.write_error(*code, &reason, cx))?;
                return Err(reason.into());
            }
        };
        match message.as_ref().filter(|_| outcome == Outcome::Succeeded || C::TAKES_ANY_RESULT) {
            Some(result) => {
                self.empty_feedback(cx).and_then(|()| self.own.write_result(result, cx))?
            }
            None => self.empty_outputs(cx)?,
        }
        // Humble's results have neither field.
        let faulty = message.filter(|_| outcome == Outcome::Aborted || C::TAKES_ANY_RESULT);
        let code = faulty.as_ref().and_then(|result| field(result, "error_code").ok()).unwrap_or(0);
        let text = faulty.and_then(|result| part(&result, "error_msg").ok());
        let text = text.as_ref().and_then(Value::as_str).unwrap_or_default();
        self.write_error(code, text, cx)?;
        Ok(match (has_succeeded, text) {
            (true, _) => Status::Success,
            (false, "") => cx.fail(format_args!("{reason} with error code {code}")),
            (false, _) => cx.fail(format_args!("{reason} with error code {code}: {text}")),
        })
    }

    /// The stock trees recover by these, so an old one would send the next run into a recovery.
    fn write_error(&self, code: u16, text: &str, cx: &mut Context) -> Result<()> {
        cx.set(self.ports.error_code_id, code)?;
        cx.reset_next_run(self.ports.error_code_id, 0)?;
        cx.set_str(self.ports.error_msg, text)?;
        cx.reset_next_run(self.ports.error_msg, String::new())
    }

    fn empty_feedback(&self, cx: &mut Context) -> Result<()> {
        self.own.write_feedback(&Message::default(&self.client.action_type().feedback), cx)
    }

    fn empty_outputs(&self, cx: &mut Context) -> Result<()> {
        if C::EMPTIES_RESULT {
            self.own.write_result(&Message::default(&self.client.action_type().result), cx)?;
        }
        self.empty_feedback(cx)
    }
}

/// A goal that is left when this fails is cancelled, since its node no longer runs.
impl<C: GoalSender> Action for GoalNode<C> {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(self.start(cx).unwrap_or_else(|reason| cx.fail(reason)))
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        Ok(self.carry_on(cx).unwrap_or_else(|reason| cx.fail(reason)))
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.client.cancel(cx);
        if let Err(cause) = self.empty_outputs(cx) {
            log::warn!("`{}` cannot empty its outputs: {cause}", cx.node().path());
        }
    }
}
