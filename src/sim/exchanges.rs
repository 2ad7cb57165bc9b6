//! How servers answered in a recording or in an ordinary bag, as replies for a script.

use std::collections::BTreeMap;
use std::time::Duration;

use super::full_name;
use super::replies::{ScriptedOutcome, WrittenReply};
use crate::bag::read::{Bag, Entry};
use crate::engine::{FieldPath, Result, Step, Value};
use crate::message::{ActionType, Interfaces, Message};
use crate::mission::{Input, JournalEntry};
use crate::protocol::{CallId, Command, EndpointKind, Event, GoalEnd, GoalId};

/// A goal that was cancelled, or never ended, would have run on for an unknown time. This outlasts any test.
const RUNS_ON: Duration = Duration::from_secs(10_000_000);

/// One goal or call. Its times are from the bag's first message.
#[derive(Default)]
pub(super) struct SeenExchange {
    pub sent: Duration,
    accepted: Option<Duration>,
    cancelled: Option<Duration>,
    ended: Option<(Duration, ScriptedOutcome)>,
    answer: Option<Message>,
    feedback: Vec<(Duration, Message)>,
    is_call: bool,
}

impl SeenExchange {
    fn end(&mut self, time: Duration, outcome: ScriptedOutcome, answer: Option<Message>) {
        if self.ended.is_none() {
            (self.ended, self.answer) = (Some((time, outcome)), answer);
        }
    }

    pub fn was_cancelled(&self) -> bool {
        self.cancelled.is_some()
            && self.ended.is_none_or(|(_, end)| end == ScriptedOutcome::Canceled)
    }

    pub fn reply(&self) -> WrittenReply {
        let ms = |from: Duration, to: Duration| to.saturating_sub(from).as_millis() as u64;
        let (end, outcome) =
            self.ended.unwrap_or((self.sent + RUNS_ON, ScriptedOutcome::Succeeded));
        let start = if outcome == ScriptedOutcome::Rejected {
            end
        } else {
            self.accepted.unwrap_or(self.sent)
        };
        let (runs_on, answer) = (self.was_cancelled(), self.answer.clone().map(Value::from));
        let (result, response) = if self.is_call { (None, answer) } else { (answer, None) };
        WrittenReply {
            accept_ms: ms(self.sent, start),
            run_ms: ms(start, if runs_on { start + RUNS_ON } else { end }),
            outcome: Some(outcome).filter(|it| !runs_on && *it != ScriptedOutcome::Succeeded),
            result: result.filter(|_| !runs_on),
            response,
            feedback: self.feedback.iter().map(|(_, message)| message.clone().into()).collect(),
            feedback_ms: self.feedback.iter().map(|(time, _)| ms(start, *time)).collect(),
            cancel_ms: self
                .cancelled
                .zip(self.ended)
                .map_or(0, |(asked, _)| ms(asked, end) + u64::from(!runs_on)),
            refuses_cancel: false,
        }
    }
}

fn outcome_of(end: GoalEnd) -> ScriptedOutcome {
    match end {
        GoalEnd::Succeeded => ScriptedOutcome::Succeeded,
        GoalEnd::Aborted => ScriptedOutcome::Aborted,
        GoalEnd::Canceled => ScriptedOutcome::Canceled,
        GoalEnd::Unknown => ScriptedOutcome::ServerLost,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum GoalOrCall {
    Goal(GoalId),
    Call(CallId),
}

/// The exchanges of a recording.
#[derive(Default)]
pub(super) struct RecordedServers {
    /// By full name. A server that was up is here, even if nothing was asked of it.
    pub exchanges: BTreeMap<String, Vec<SeenExchange>>,
    /// Those of all the endpoints so far.
    pub names: Vec<String>,
    places: BTreeMap<GoalOrCall, (String, usize)>,
}

impl RecordedServers {
    pub fn add(&mut self, entry: &JournalEntry, now: Duration) {
        self.names.extend(entry.endpoints.iter().map(|endpoint| endpoint.name.clone()));
        if let Input::Event(event) = &entry.input {
            self.hear(event, now);
        }
        for command in &entry.commands {
            let (client, id) = match *command {
                Command::SendGoal { client, goal, .. } => (client, GoalOrCall::Goal(goal)),
                Command::Call { client, call, .. } => (client, GoalOrCall::Call(call)),
                Command::Cancel { goal, .. } => {
                    self.find(GoalOrCall::Goal(goal)).map(|it| it.cancelled.get_or_insert(now));
                    continue;
                }
                _ => continue,
            };
            let name = full_name(self.names.get(client.0).map_or("", String::as_str));
            let exchanges = self.exchanges.entry(name.clone()).or_default();
            self.places.insert(id, (name, exchanges.len()));
            let is_call = matches!(id, GoalOrCall::Call(_));
            exchanges.push(SeenExchange { sent: now, is_call, ..SeenExchange::default() });
        }
    }

    fn find(&mut self, id: GoalOrCall) -> Option<&mut SeenExchange> {
        let (name, index) = self.places.get(&id)?;
        self.exchanges.get_mut(name)?.get_mut(*index)
    }

    pub fn goal(&self, goal: GoalId) -> Option<&SeenExchange> {
        let (name, index) = self.places.get(&GoalOrCall::Goal(goal))?;
        self.exchanges.get(name)?.get(*index)
    }

    fn hear(&mut self, event: &Event, now: Duration) -> Option<()> {
        let id = match *event {
            Event::ServerUp { client, .. } | Event::ServerDown { client } => {
                let exchanges =
                    self.exchanges.entry(full_name(self.names.get(client.0)?)).or_default();
                let lost =
                    exchanges.iter_mut().filter(|_| matches!(event, Event::ServerDown { .. }));
                lost.for_each(|exchange| exchange.end(now, ScriptedOutcome::ServerLost, None));
                return None;
            }
            Event::Reply { call, .. } => GoalOrCall::Call(call),
            _ => GoalOrCall::Goal(event.goal()?),
        };
        let exchange = self.find(id)?;
        match event.clone() {
            Event::GoalAccepted { .. } => exchange.accepted = Some(now),
            Event::GoalRejected { .. } => exchange.end(now, ScriptedOutcome::Rejected, None),
            Event::Feedback { feedback, .. } => exchange.feedback.push((now, feedback)),
            Event::GoalEnded { end, result, .. } => exchange.end(now, outcome_of(end), result),
            Event::Reply { response, .. } => {
                exchange.end(now, ScriptedOutcome::Succeeded, Some(response))
            }
            _ => {}
        }
        None
    }
}

/// The exchanges that an ordinary bag shows of a server, whose client is of that `kind`.
pub(super) fn exchanges_in(
    bag: &Bag,
    name: &str,
    kind: &EndpointKind,
    interfaces: &Interfaces,
) -> Result<Vec<SeenExchange>> {
    let topic = |suffix: &str, advice: &str| {
        bag.topic(&format!("{name}/{suffix}")).map_err(|cause| format!("{cause}; {advice}"))
    };
    let mut exchanges = BTreeMap::new();
    if let EndpointKind::ActionClient(action) = kind {
        let status = topic("_action/status", "record with `--include-hidden-topics`")?;
        let topics = Vec::from_iter(topic("_action/feedback", "").into_iter().chain([status]));
        let (schema, mut is_first) = (interfaces.message("action_msgs/msg/GoalStatusArray")?, true);
        for entry in bag.read(&topics, ..)? {
            let Entry { topic, time, cdr } = entry?;
            let now = time.saturating_sub(bag.start);
            if topic == status {
                let message = Message::from_cdr(&schema, cdr)?;
                follow_status(&message, now, std::mem::take(&mut is_first), &mut exchanges)?;
            } else {
                follow_feedback(action, cdr, now, &mut exchanges)?;
            }
        }
    } else {
        let events = topic(
            "_service_event",
            "turn the service's introspection on, and record with `--all-services`",
        )?;
        let schema = interfaces.message(&format!("{}_Event", kind.type_name()))?;
        for entry in bag.read(&[events], ..)? {
            let Entry { time, cdr, .. } = entry?;
            follow_call(
                &Message::from_cdr(&schema, cdr)?,
                time.saturating_sub(bag.start),
                &mut exchanges,
            )?;
        }
    }
    let mut exchanges = Vec::from_iter(exchanges.into_values().flatten());
    exchanges.sort_by_key(|exchange| exchange.sent);
    Ok(exchanges)
}

/// By the bytes of their IDs. `None` is a goal that had ended before the bag began.
type Followed = BTreeMap<Vec<i64>, Option<SeenExchange>>;

fn numbers(message: &Message, path: &str) -> Result<Vec<i64>> {
    let value = message.get(&FieldPath::from(path))?;
    let items = (0..value.item_count().unwrap_or_default())
        .map(|index| value.get(&[Step::Index(index)]).ok()?.as_i64());
    Ok(items.flatten().chain(value.as_i64()).collect())
}

fn follow_status(
    message: &Message,
    now: Duration,
    is_first: bool,
    goals: &mut Followed,
) -> Result<()> {
    const CANCELING: i64 = 3;
    const ENDS: [(i64, GoalEnd); 3] =
        [(4, GoalEnd::Succeeded), (5, GoalEnd::Canceled), (6, GoalEnd::Aborted)];
    for index in 0..message.get(&FieldPath::from("status_list"))?.item_count().unwrap_or_default() {
        let status = numbers(message, &format!("status_list.{index}.status"))?;
        let end =
            ENDS.iter().find(|(number, _)| status == [*number]).map(|(_, end)| outcome_of(*end));
        let id = numbers(message, &format!("status_list.{index}.goal_info.goal_id.uuid"))?;
        let new = || {
            (!is_first || end.is_none())
                .then(|| SeenExchange { sent: now, ..SeenExchange::default() })
        };
        let Some(goal) = goals.entry(id).or_insert_with(new) else { continue };
        if status == [CANCELING] || end == Some(ScriptedOutcome::Canceled) {
            goal.cancelled.get_or_insert(now);
        }
        end.into_iter().for_each(|end| goal.end(now, end, None));
    }
    Ok(())
}

fn follow_feedback(
    action: &ActionType,
    cdr: Vec<u8>,
    now: Duration,
    goals: &mut Followed,
) -> Result<()> {
    let (id, feedback) = action.unwrap_feedback(cdr)?;
    let new = || Some(SeenExchange { sent: now, ..SeenExchange::default() });
    if let Some(goal) = goals.entry(id.map(i64::from).into()).or_insert_with(new) {
        goal.feedback.push((now, feedback));
    }
    Ok(())
}

/// The client and the server may each tell of a request and of its response, with or without it.
fn follow_call(event: &Message, now: Duration, calls: &mut Followed) -> Result<()> {
    const FIRST_OF_RESPONSES: i64 = 2;
    let id = [numbers(event, "info.client_gid")?, numbers(event, "info.sequence_number")?].concat();
    let call = calls.entry(id).or_default();
    let call = call.get_or_insert_with(|| SeenExchange {
        sent: now,
        is_call: true,
        ..SeenExchange::default()
    });
    if numbers(event, "info.event_type")?[..] >= [FIRST_OF_RESPONSES][..] {
        let response =
            event.get(&FieldPath::from("response.0")).ok().as_ref().and_then(Message::of);
        call.ended.get_or_insert((now, ScriptedOutcome::Succeeded));
        call.answer = call.answer.take().or(response);
    }
    Ok(())
}
