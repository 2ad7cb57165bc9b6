//! Scripted action and service servers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde_saphyr::Spanned;

use super::bag_source::BagSource;
use super::origin::ScenarioOrigin;
use super::replies::{Departure, Replies, ScriptedOutcome, ScriptedReply, WrittenReply};
use super::{ScenarioError, Turn, TurnTaker, find_endpoints, full_name};
use crate::load::LoadError;
use crate::protocol::{
    CancelAnswer, Command, Endpoint, EndpointId, EndpointKind, Event, GoalEnd, GoalId,
};

#[derive(Clone)]
struct ScriptedServer {
    name: Arc<str>,
    full_name: Arc<str>,
    kind: EndpointKind,
    scripts: Arc<[Arc<ScriptedReply>]>,
    /// By their turns.
    departures: BTreeMap<usize, Arc<ScriptedReply>>,
}

impl ScriptedServer {
    /// Replies are used in turn, from 1, and the last repeats.
    fn script(&self, turn: usize) -> &Arc<ScriptedReply> {
        self.departures.get(&turn).unwrap_or(&self.scripts[turn.clamp(1, self.scripts.len()) - 1])
    }
}

#[derive(Clone)]
struct ScriptedGoal {
    client: EndpointId,
    script: Arc<ScriptedReply>,
    is_accepted: bool,
    is_cancelling: bool,
    /// The places in the agenda of what is to be said of it.
    news: Vec<(Duration, u64)>,
}

#[derive(Clone, Default)]
pub(super) struct Servers {
    servers: BTreeMap<EndpointId, ScriptedServer>,
    /// By name, since `dock` and `/dock` are two clients of one server.
    turn_counts: BTreeMap<Arc<str>, usize>,
    /// Those since this was last emptied.
    pub turns: Vec<Turn>,
    /// The goals that the servers have, accepted or about to be.
    goals: BTreeMap<GoalId, ScriptedGoal>,
    /// What is still to be said, by time and then in the order in which it was settled.
    agenda: BTreeMap<(Duration, u64), Event>,
    settled: u64,
}

impl Servers {
    pub fn new(
        listed: &BTreeMap<String, Spanned<Replies>>,
        bag: Option<&BagSource>,
        endpoints: &[Endpoint],
        origin: &ScenarioOrigin,
    ) -> Result<Servers, LoadError> {
        let mut servers = Servers::default();
        for (name, replies) in listed {
            if matches!(&replies.value, Replies::Listed(replies) if replies.is_empty()) {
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
                let scripts = match &replies.value {
                    Replies::Listed(listed) => {
                        listed.iter().map(script).collect::<Result<_, _>>()?
                    }
                    Replies::FromBag => {
                        scripts_in(bag, name, kind).map_err(|cause| origin.error(replies, cause))?
                    }
                };
                let (name, full_name) = (Arc::from(&**name), full_name(name).into());
                let (kind, departures) = (kind.clone(), BTreeMap::new());
                let server = ScriptedServer {
                    name: Arc::clone(&name),
                    full_name,
                    kind,
                    scripts,
                    departures,
                };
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
    pub fn could_serve(replies: &Replies, kind: &EndpointKind) -> bool {
        match replies {
            Replies::Listed(listed) => {
                listed.iter().all(|reply| ScriptedReply::new(&reply.value, kind).is_ok())
            }
            Replies::FromBag => ScriptedReply::new(&WrittenReply::default(), kind).is_ok(),
        }
    }

    /// Has one turn of a server go otherwise.
    pub fn depart(&mut self, name: &str, departure: &Departure) -> Result<(), ScenarioError> {
        let (name, mut is_listed) = (full_name(name), false);
        for server in self.servers.values_mut().filter(|server| *server.full_name == name) {
            let script = server.script(departure.turn).departing(departure, &server.kind)?;
            server.departures.insert(departure.turn, Arc::new(script));
            is_listed = true;
        }
        is_listed.then_some(()).ok_or("this is none of the `servers` that the tree uses".into())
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

    fn next_script(&mut self, client: EndpointId) -> Option<Arc<ScriptedReply>> {
        let server = self.servers.get(&client)?;
        let number = self.turn_counts.entry(server.name.clone()).or_default();
        *number += 1;
        let (script, is_service) =
            (server.script(*number), matches!(server.kind, EndpointKind::ServiceClient(_)));
        let taker = TurnTaker::Server { script: script.clone(), is_service };
        self.turns.push(Turn { name: server.name.clone(), number: *number, taker });
        Some(script.clone())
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
        for (delay, feedback) in &script.feedback {
            self.say(start + *delay, Event::Feedback { goal, feedback: feedback.clone() });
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
        self.goals.values().map(|goal| self.servers[&goal.client].name.to_string()).collect()
    }

    pub fn turn_count(&self, name: &str) -> usize {
        let named = self.turn_counts.iter().filter(|(own, _)| full_name(own) == full_name(name));
        named.map(|(_, count)| count).sum()
    }

    /// How many goals the server of that name has, unless it is absent.
    pub fn goal_count(&self, name: &str) -> Option<usize> {
        let name = full_name(name);
        let is_named = |server: &ScriptedServer| *server.full_name == name;
        let goals = self.goals.values().filter(|goal| is_named(&self.servers[&goal.client]));
        self.servers.values().any(is_named).then(|| goals.count())
    }
}

fn scripts_in(
    bag: Option<&BagSource>,
    name: &str,
    kind: &EndpointKind,
) -> crate::Result<Arc<[Arc<ScriptedReply>]>> {
    let replies = bag.ok_or("the file has no `bag` to answer from")?.replies(name, kind)?;
    replies.iter().map(|reply| Ok(Arc::new(ScriptedReply::new(reply, kind)?))).collect()
}
