//! Scripted action and service servers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::origin::ScenarioOrigin;
use super::{ScenarioError, find_endpoints, message_of};
use crate::config::yaml;
use crate::engine::Value;
use crate::load::LoadError;
use crate::message::Message;
use crate::protocol::{
    CancelAnswer, Command, Endpoint, EndpointId, EndpointKind, Event, GoalEnd, GoalId,
};

/// How a server treats one goal or request.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenReply {
    accept_ms: u64,
    /// From acceptance, or from the request.
    run_ms: u64,
    #[serde(deserialize_with = "yaml::given")]
    outcome: Option<ScriptedOutcome>,
    result: Option<Value>,
    response: Option<Value>,
    /// Spread evenly over `run_ms`.
    #[serde(deserialize_with = "yaml::or_empty")]
    feedback: Vec<Value>,
    cancel_ms: u64,
    refuses_cancel: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ScriptedOutcome {
    #[default]
    Succeeded,
    Aborted,
    Canceled,
    Rejected,
    /// The server dies after `run_ms`, and a new one takes its place.
    ServerLost,
}

/// A [`WrittenReply`] with its messages made.
struct ScriptedReply {
    accept: Duration,
    run: Duration,
    outcome: ScriptedOutcome,
    answer: Message,
    empty_answer: Message,
    feedback: Vec<Message>,
    /// `None` if it refuses.
    cancel: Option<Duration>,
}

impl ScriptedReply {
    fn new(reply: &WrittenReply, kind: &EndpointKind) -> Result<ScriptedReply, ScenarioError> {
        let is_for_action = reply.result.is_some()
            || !reply.feedback.is_empty()
            || reply.refuses_cancel
            || (reply.accept_ms, reply.cancel_ms) != (0, 0)
            || !matches!(
                reply.outcome,
                None | Some(ScriptedOutcome::Succeeded | ScriptedOutcome::ServerLost)
            );
        let (schema, answer, feedback) = match kind {
            EndpointKind::ActionClient(action) if reply.response.is_none() => {
                let feedback =
                    reply.feedback.iter().map(|value| message_of(&action.feedback, Some(value)));
                (&action.result, &reply.result, feedback.collect::<Result<_, _>>()?)
            }
            EndpointKind::ServiceClient(service) if !is_for_action => {
                (&service.response, &reply.response, Vec::new())
            }
            EndpointKind::ActionClient(_) => {
                return Err("an action has a `result`, not a `response`".into());
            }
            _ => {
                return Err(
                    "a service's reply has only `run_ms`, `response` and `outcome: server_lost`"
                        .into(),
                );
            }
        };
        Ok(ScriptedReply {
            accept: Duration::from_millis(reply.accept_ms),
            run: Duration::from_millis(reply.run_ms),
            outcome: reply.outcome.unwrap_or_default(),
            answer: message_of(schema, answer.as_ref())?,
            empty_answer: Message::default(schema),
            feedback,
            cancel: (!reply.refuses_cancel).then_some(Duration::from_millis(reply.cancel_ms)),
        })
    }
}

struct ScriptedServer {
    name: String,
    scripts: Vec<Arc<ScriptedReply>>,
}

struct ScriptedGoal {
    client: EndpointId,
    script: Arc<ScriptedReply>,
    is_accepted: bool,
    is_cancelling: bool,
    /// The places in the agenda of what is to be said of it.
    news: Vec<(Duration, u64)>,
}

#[derive(Default)]
pub(super) struct Servers {
    servers: BTreeMap<EndpointId, ScriptedServer>,
    /// By name, since `dock` and `/dock` are two clients of one server.
    turns: BTreeMap<String, usize>,
    /// The goals that the servers have, accepted or about to be.
    goals: BTreeMap<GoalId, ScriptedGoal>,
    /// What is still to be said, by time and then in the order in which it was settled.
    agenda: BTreeMap<(Duration, u64), Event>,
    settled: u64,
}

impl Servers {
    pub fn new(
        listed: &BTreeMap<String, Spanned<Vec<Spanned<WrittenReply>>>>,
        endpoints: &[Endpoint],
        origin: &ScenarioOrigin,
    ) -> Result<Servers, LoadError> {
        let mut servers = Servers::default();
        for (name, replies) in listed {
            if replies.value.is_empty() {
                return Err(
                    origin.error(replies, "a server needs a reply; leave it out to have it absent")
                );
            }
            let is_client = |kind: &EndpointKind| {
                matches!(kind, EndpointKind::ActionClient(_) | EndpointKind::ServiceClient(_))
            };
            let clients = find_endpoints(endpoints, name, "action or service", is_client);
            for (client, kind) in clients
                .inspect_err(|unused| log::warn!("{}: {unused}", origin.place(replies)))
                .unwrap_or_default()
            {
                let script = |reply: &Spanned<WrittenReply>| {
                    ScriptedReply::new(&reply.value, kind)
                        .map(Arc::new)
                        .map_err(|cause| origin.error(reply, cause))
                };
                let scripts = replies.value.iter().map(script).collect::<Result<_, _>>()?;
                let server = ScriptedServer { name: name.clone(), scripts };
                if let Some(other) = servers.servers.insert(client, server) {
                    let cause = format!("`{name}` and `{}` are the same server", other.name);
                    return Err(origin.error(replies, cause));
                }
                servers.say(Duration::ZERO, Event::ServerUp { client, is_back: false });
            }
        }
        Ok(servers)
    }

    /// Whether a server with these replies could be that of such a client.
    pub fn could_serve(replies: &[Spanned<WrittenReply>], kind: &EndpointKind) -> bool {
        replies.iter().all(|reply| ScriptedReply::new(&reply.value, kind).is_ok())
    }

    fn say(&mut self, at: Duration, event: Event) {
        self.settled += 1;
        if let Event::GoalAccepted { goal }
        | Event::Feedback { goal, .. }
        | Event::GoalEnded { goal, .. } = &event
        {
            self.goals
                .get_mut(goal)
                .into_iter()
                .for_each(|goal| goal.news.push((at, self.settled)));
        }
        self.agenda.insert((at, self.settled), event);
    }

    /// Replies are used in turn, and the last repeats.
    fn next_script(&mut self, client: EndpointId) -> Option<Arc<ScriptedReply>> {
        let server = self.servers.get(&client)?;
        let turns = self.turns.entry(server.name.clone()).or_default();
        *turns += 1;
        server.scripts.get(*turns - 1).or(server.scripts.last()).cloned()
    }

    fn restart(&mut self, at: Duration, client: EndpointId) {
        self.say(at, Event::ServerDown { client });
        self.say(at, Event::ServerUp { client, is_back: false });
    }

    pub fn execute(&mut self, command: &Command, now: Duration) {
        match *command {
            Command::SendGoal { client, goal, .. } => self.take_goal(client, goal, now),
            Command::Cancel { goal, .. } => self.cancel(goal, now),
            Command::Call { client, call, .. } => match self.next_script(client) {
                Some(script) if script.outcome == ScriptedOutcome::ServerLost => {
                    self.restart(now + script.run, client)
                }
                Some(script) => self
                    .say(now + script.run, Event::Reply { call, response: script.answer.clone() }),
                None => {}
            },
            _ => {}
        }
    }

    fn take_goal(&mut self, client: EndpointId, goal: GoalId, now: Duration) {
        let Some(script) = self.next_script(client) else { return };
        let (start, end) = (now + script.accept, now + script.accept + script.run);
        let ended = |end| Event::GoalEnded { goal, end, result: Some(script.answer.clone()) };
        if script.outcome == ScriptedOutcome::Rejected {
            return self.say(start, Event::GoalRejected { goal });
        }
        let known = ScriptedGoal {
            client,
            script: script.clone(),
            is_accepted: false,
            is_cancelling: false,
            news: Vec::new(),
        };
        self.goals.insert(goal, known);
        self.say(start, Event::GoalAccepted { goal });
        for (feedback, turn) in script.feedback.iter().zip(1..) {
            let at = start + script.run / (script.feedback.len() as u32 + 1) * turn;
            self.say(at, Event::Feedback { goal, feedback: feedback.clone() });
        }
        match script.outcome {
            ScriptedOutcome::ServerLost => self.restart(end, client),
            ScriptedOutcome::Aborted => self.say(end, ended(GoalEnd::Aborted)),
            ScriptedOutcome::Canceled => self.say(end, ended(GoalEnd::Canceled)),
            ScriptedOutcome::Succeeded | ScriptedOutcome::Rejected => {
                self.say(end, ended(GoalEnd::Succeeded))
            }
        }
    }

    /// As a real server, it does not know a goal until it has accepted it.
    fn cancel(&mut self, goal: GoalId, now: Duration) {
        let Some(known) = self.goals.get_mut(&goal).filter(|known| known.is_accepted) else {
            return self
                .say(now, Event::CancelAnswered { goal, answer: CancelAnswer::UnknownGoal });
        };
        let (delay, result) = (known.script.cancel, Some(known.script.empty_answer.clone()));
        let is_first = !std::mem::replace(&mut known.is_cancelling, true);
        let answer = if delay.is_some() { CancelAnswer::Accepted } else { CancelAnswer::Refused };
        self.say(now, Event::CancelAnswered { goal, answer });
        if let Some(delay) = delay.filter(|_| is_first) {
            self.say(now + delay, Event::GoalEnded { goal, end: GoalEnd::Canceled, result });
        }
    }

    pub fn next_time(&self) -> Option<Duration> {
        self.agenda.first_key_value().map(|((at, _), _)| *at)
    }

    /// What the servers say by `now`: that they are up, and one reply. With `takes_many`, one reply
    /// for each goal and call, up to the loss of a server.
    pub fn pop_replies(&mut self, now: Duration, takes_many: bool) -> Vec<Event> {
        let (mut events, mut answered, mut next) =
            (Vec::new(), BTreeSet::new(), (Duration::ZERO, 0));
        while let Some((&place, event)) =
            self.agenda.range(next..).next().filter(|((at, _), _)| *at <= now)
        {
            next = (place.0, place.1 + 1);
            let is_last = match event {
                Event::ServerUp { .. } => false,
                Event::ServerDown { .. } if !answered.is_empty() => break,
                Event::ServerDown { .. } => true,
                _ if event.goal().is_some_and(|goal| !answered.insert(goal)) => continue,
                _ => !takes_many,
            };
            events.extend(self.pop(place));
            if is_last {
                break;
            }
        }
        events
    }

    fn pop(&mut self, place: (Duration, u64)) -> Option<Event> {
        let event = self.agenda.remove(&place)?;
        match event {
            Event::GoalAccepted { goal } => {
                self.goals.get_mut(&goal).into_iter().for_each(|goal| goal.is_accepted = true)
            }
            Event::GoalEnded { goal, .. } => self.forget(goal),
            Event::ServerDown { client } => {
                let lost = self.goals.iter().filter(|(_, goal)| goal.client == client);
                Vec::from_iter(lost.map(|(id, _)| *id))
                    .into_iter()
                    .for_each(|goal| self.forget(goal));
            }
            _ => {}
        }
        Some(event)
    }

    /// Drops a goal with all that was still to be said of it.
    fn forget(&mut self, goal: GoalId) {
        for place in self.goals.remove(&goal).into_iter().flat_map(|goal| goal.news) {
            self.agenda.remove(&place);
        }
    }

    /// The name of the server of each goal that has not ended.
    pub fn active_goals(&self) -> Vec<String> {
        self.goals.values().map(|goal| self.servers[&goal.client].name.clone()).collect()
    }
}
