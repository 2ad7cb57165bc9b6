//! What the action clients share that do more than map their ports.

use super::lenient::{name, optional};
use super::types::{field, with};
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
    fn at_least_usual(limit: Duration) -> Self {
        ServerTimeout(limit.max(Timeouts::default().server))
    }

    /// For finding the server and having a goal accepted.
    pub fn for_goal(cx: &Context, port: In<ServerTimeout>) -> Result<Timeouts> {
        let mut timeouts = Timeouts::default();
        timeouts.server = optional(cx, port)?.map_or(timeouts.server, |limit| limit.0);
        Ok(timeouts)
    }

    /// For finding the server, and again for its reply.
    pub fn for_call(cx: &Context, port: In<ServerTimeout>) -> Result<Timeouts> {
        let mut timeouts = ServerTimeout::for_goal(cx, port)?;
        timeouts.work = timeouts.server;
        Ok(timeouts)
    }
}

impl PortValue for ServerTimeout {
    const TYPE_NAME: &str = "milliseconds";

    fn parse(text: &str) -> Result<Self> {
        Duration::parse(text).map(ServerTimeout::at_least_usual)
    }

    fn into_value(self) -> Value {
        self.0.into_value()
    }

    fn from_value(value: &Value) -> Option<Self> {
        Duration::from_value(value).map(ServerTimeout::at_least_usual)
    }
}

/// The value of a goal's field. Messages compare by their bytes, which is quick for a long path.
#[derive(Clone, PartialEq)]
pub enum GoalField {
    Plain(Value),
    Message(Message),
}

pub type GoalFields = Vec<(&'static str, GoalField)>;

pub fn plain(value: impl Into<Value>) -> GoalField {
    GoalField::Plain(value.into())
}

/// An ID that may be left out.
pub fn text(cx: &Context, port: In<String>) -> Result<GoalField> {
    Ok(plain(optional(cx, port)?.unwrap_or_default()))
}

/// The part of an action client that is its own.
pub trait GoalSender: Send + 'static {
    const ACTION: &str;
    const TYPE: &str;
    /// Whether an abort, a cancel or a halt writes a result of defaults.
    const EMPTIES_RESULT: bool = false;

    /// The goal to start with.
    fn goal(&self, cx: &mut Context) -> Result<GoalFields>;

    /// The goal that is wanted now that `sent` is under way, if that can change.
    fn revised(&self, _sent: &GoalFields, _cx: &mut Context) -> Option<GoalFields> {
        None
    }

    /// At the end it is called with a feedback of defaults.
    fn write_feedback(&self, _feedback: &Message, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    /// Only for a goal that has succeeded, but see [`Self::EMPTIES_RESULT`].
    fn write_result(&self, _result: &Message, _cx: &mut Context) -> Result<()> {
        Ok(())
    }

    fn fails_on_abort(&self, _cx: &Context) -> bool {
        true
    }
}

ports! {
    #[allow(dead_code)] // The name is read at load.
    struct CommonPorts {
        /// The action's name.
        server_name: In<String>,
        /// The time to find the server and be accepted. Never less than 5000.
        server_timeout: In<ServerTimeout>,
        /// The result's `error_code`. Unset if there was no result.
        error_code_id: Out<u16>,
    }
}

pub fn register<P: Ports, C: GoalSender>(
    registry: &mut Registry,
    id: &str,
    build: fn(P, &mut Setup) -> C,
) -> Result<(), RegisterError> {
    registry.builder(Model::of::<(P, CommonPorts)>(id, NodeKind::Action), move |setup| {
        let (own, ports) = (build(setup.ports(), setup), setup.ports());
        let action = name(setup, "server_name", C::ACTION);
        let client = ActionClient::new(setup, &action, C::TYPE)?;
        Ok(Behavior::action(GoalNode { own, ports, client, sent: GoalFields::new() }))
    })
}

struct GoalNode<C> {
    own: C,
    ports: CommonPorts,
    client: ActionClient,
    sent: GoalFields,
}

impl<C: GoalSender> GoalNode<C> {
    fn message(&self) -> Result<Message> {
        let fields = self.sent.iter().map(|(path, field)| match field.clone() {
            GoalField::Plain(value) => (*path, value),
            GoalField::Message(message) => (*path, message.into()),
        });
        with(&Message::default(&self.client.action_type().goal), fields)
    }

    fn start(&mut self, cx: &mut Context) -> Result<Status> {
        cx.clear(self.ports.error_code_id);
        self.sent = self.own.goal(cx)?;
        let (goal, timeouts) =
            (self.message()?, ServerTimeout::for_goal(cx, self.ports.server_timeout)?);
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
            let message = self.message()?;
            self.client.update(cx, message)?;
        }
        Ok(Status::Running)
    }

    fn finish(&mut self, ending: Ending, cx: &mut Context) -> Result<Status> {
        let (code, has_succeeded) = match (ending.outcome, &ending.message) {
            (Outcome::Succeeded, Some(result)) => {
                self.empty_feedback(cx)?;
                self.own.write_result(result, cx)?;
                (0, true)
            }
            (Outcome::Canceled, _) => self.empty_outputs(cx).map(|()| (0, true))?,
            (Outcome::Aborted, Some(result)) => {
                self.empty_outputs(cx)?;
                (field(result, "error_code")?, !self.own.fails_on_abort(cx))
            }
            (Outcome::Succeeded, None) => return Err("the goal's result cannot be read".into()),
            _ => return Err(ending.reason.into()),
        };
        cx.set(self.ports.error_code_id, code)?;
        Ok(match has_succeeded {
            true => Status::Success,
            false => cx.fail(format_args!("{} with error code {code}", ending.reason)),
        })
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
