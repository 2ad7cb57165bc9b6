//! `RosService`.

use std::time::Duration;

use super::Bindings;
use super::exchange::Exchange;
use super::failure::{FailureReason, status_of};
use super::template::NameTemplate;
use crate::engine::{
    Action, Behavior, Context, In, Model, NodeKind, Out, Pace, Result, Status, Value,
};
use crate::message::Message;
use crate::ports;
use crate::robot::{Outcome, ServiceClient, Timeouts};

// This gives the model. The ports are connected through `Bindings`, so the fields go unread.
ports! {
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
        /// For a guard: how often to ask again, while it gives its last answer at once. 0 is never.
        poll_ms: In<Duration> = 0,
        /// A script that must hold. It sees `response` and the type's constants.
        succeed_if: In<String>,
        /// How it ended.
        outcome: Out<String>,
    }
}

pub(super) fn model() -> Model {
    Model::of::<ServicePorts>("RosService", NodeKind::Action).requiring(&["service", "type"])
}

struct RosService {
    client: ServiceClient,
    name: NameTemplate,
    exchange: Exchange,
    poll_period: In<Duration>,
    poll: Option<GuardPoll>,
}

/// The state of a guard that is ticked without a break.
struct GuardPoll {
    last_tick: u64,
    /// `None` until the first has come.
    answer: Option<Result<(), FailureReason>>,
    /// When to ask next, on the tree's clock.
    next_call: Duration,
    is_asking: bool,
}

pub(super) fn build(bindings: &mut Bindings) -> Result<Behavior> {
    let (client, name) = bindings.open("service", ServiceClient::open)?;
    let service = client.service_type().clone();
    let constants = [&service.response, &service.request].map(|schema| schema.constants()).concat();
    if bindings.get("poll_ms").is_none_or(|period| period.text.trim().parse() == Ok(0.0)) {
        bindings.setup.binder.pace = Some(Pace::AwaitsReply);
    }
    let poll_period = bindings.input("poll_ms");
    let exchange = Exchange::bind(
        bindings,
        ("request", &service.request),
        ("response", &service.response),
        &constants,
    )?;
    Ok(Behavior::action(RosService { client, name, exchange, poll_period, poll: None }))
}

impl RosService {
    fn prepare(
        &mut self,
        cx: &mut Context,
    ) -> Result<(Message, Timeouts, Duration), FailureReason> {
        let (request, timeouts) = self.exchange.prepare(cx)?;
        self.name.follow(cx, |cx, name| self.client.rename(cx, name))?;
        Ok((request, timeouts, cx.get(self.poll_period)?))
    }

    fn start_afresh(&mut self, cx: &mut Context) -> Result<Status> {
        self.poll = None;
        self.client.forget(cx);
        let prepared = self.prepare(cx);
        self.exchange.clear_outputs(cx);
        match prepared {
            Ok((request, timeouts, Duration::ZERO)) => self.client.call(cx, request, timeouts)?,
            Ok((request, timeouts, period)) => {
                self.client.call_in_background(cx, request, timeouts)?;
                let (last_tick, next_call) = (cx.tick_count(), cx.now().saturating_add(period));
                self.poll = Some(GuardPoll { last_tick, answer: None, next_call, is_asking: true });
            }
            Err(reason) => return Ok(cx.fail(reason)),
        }
        Ok(Status::Running)
    }

    /// The verdict on the reply, once the call has ended.
    fn take_answer(&mut self, cx: &mut Context) -> Result<Option<Result<(), FailureReason>>> {
        let Some(ending) = self.client.poll(cx)? else { return Ok(None) };
        let has_replied = ending.outcome == Outcome::Succeeded;
        if !has_replied {
            self.exchange.clear_outputs(cx);
        }
        self.exchange.finish(ending, has_replied, cx).map(Some)
    }

    /// A call that fails is an answer too, so a guard does not go on passing once its server is gone.
    fn go_on_polling(&mut self, mut poll: GuardPoll, cx: &mut Context) -> Result<Status> {
        if poll.is_asking
            && let Some(answer) = self.take_answer(cx)?
        {
            (poll.answer, poll.is_asking) = (Some(answer), false);
            cx.set_timer(poll.next_call.max(cx.now() + Duration::from_nanos(1)));
        } else if !poll.is_asking && cx.now() >= poll.next_call {
            match self.prepare(cx) {
                Ok((request, timeouts, period)) => {
                    self.client.call_in_background(cx, request, timeouts)?;
                    (poll.next_call, poll.is_asking) = (cx.now().saturating_add(period), true);
                }
                Err(reason) => poll.answer = Some(Err(reason)),
            }
        }
        let status = match &poll.answer {
            Some(Ok(())) => Status::Success,
            Some(Err(reason)) => reason.fail(cx),
            None => Status::Running,
        };
        self.poll = Some(GuardPoll { last_tick: cx.tick_count(), ..poll });
        Ok(status)
    }
}

impl Action for RosService {
    fn on_start(&mut self, cx: &mut Context) -> Result<Status> {
        let reach = u64::from(!cx.is_first_tick());
        let is_unbroken = |poll: &mut GuardPoll| {
            cx.tick_count() <= poll.last_tick + reach
                && !cx.has_new_item
                && self.name.is_current(&cx.blackboard)
        };
        match self.poll.take_if(is_unbroken) {
            Some(poll) => self.go_on_polling(poll, cx),
            None => self.start_afresh(cx),
        }
    }

    fn on_running(&mut self, cx: &mut Context) -> Result<Status> {
        match self.poll.take() {
            Some(poll) => self.go_on_polling(poll, cx),
            None => {
                Ok(self.take_answer(cx)?.map_or(Status::Running, |verdict| status_of(verdict, cx)))
            }
        }
    }

    fn on_halted(&mut self, cx: &mut Context) {
        self.poll = None;
        self.client.forget(cx);
    }
}
