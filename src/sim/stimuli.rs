//! A scenario's `events`: what the world and the operator do, and when.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::origin::ScenarioOrigin;
use super::{ScenarioError, find_endpoints, find_subscriptions, message_of};
use crate::config::{schema, yaml};
use crate::engine::{Status, Value};
use crate::load::LoadError;
use crate::message::Message;
use crate::mission::{ForcedResult, Input, Operation};
use crate::protocol::{Endpoint, EndpointId, EndpointKind, Event, GoalId};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TimedEvent {
    /// The time at which it happens.
    #[serde(deserialize_with = "yaml::given")]
    pub at_ms: Option<u64>,
    /// The tick before which it happens, counted from 1.
    #[serde(deserialize_with = "yaml::given")]
    before_tick: Option<u64>,
    /// Writes root entries, or with a dotted key their fields.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "BTreeMap<String, schema::AnyValue>")]
    pub set: BTreeMap<String, Value>,
    /// A message on a topic that the tree reads.
    #[serde(deserialize_with = "yaml::given")]
    pub publish: Option<Publication>,
    /// A goal for a served tree.
    #[serde(deserialize_with = "yaml::given")]
    goal: Option<ServedGoal>,
    /// Cancels the last goal for a served tree.
    cancel: bool,
    /// As the service `~/start`.
    start: bool,
    /// As the service `~/halt`.
    halt: bool,
    /// As the service `~/pause`.
    pause: bool,
    /// As the service `~/resume`.
    resume: bool,
    /// As the service `~/step`.
    step: bool,
    /// As the parameter `breakpoints`: the nodes whose start pauses the tree.
    #[serde(deserialize_with = "yaml::given")]
    breakpoints: Option<Vec<String>>,
    /// By their names or paths, the result that nodes give when they are next ticked. IDLE takes it back.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "BTreeMap<String, schema::WordOf<Status>>")]
    force: BTreeMap<String, Status>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Publication {
    /// The topic's name.
    pub topic: String,
    /// The fields to set.
    #[schemars(with = "Option<schema::AnyValue>")]
    message: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ServedGoal {
    /// The served action's name.
    action: String,
    /// The fields to set.
    #[schemars(with = "Option<schema::AnyValue>")]
    message: Option<Value>,
}

impl ServedGoal {
    fn resolve(&self, endpoints: &[Endpoint]) -> Result<(EndpointId, Message), ScenarioError> {
        let is_server = |kind: &EndpointKind| matches!(kind, EndpointKind::ActionServer(_));
        match find_endpoints(endpoints, &self.action, "served action", is_server)?[0] {
            (server, EndpointKind::ActionServer(action)) => {
                Ok((server, message_of(&action.goal, self.message.as_ref())?))
            }
            _ => unreachable!("only servers were looked for"),
        }
    }
}

/// The goals among `events`, which may name trees. One with a mistake is reported with the events.
pub(super) fn expected_goals<'a>(
    events: impl Iterator<Item = &'a Spanned<TimedEvent>>,
    endpoints: &[Endpoint],
) -> Vec<(EndpointId, Message)> {
    events.filter_map(|event| event.value.goal.as_ref()?.resolve(endpoints).ok()).collect()
}

/// `listed` with each of `more` at its time, after those that are due by then. All come with their `at_ms`.
pub(super) fn with_more_events<T>(
    listed: impl Iterator<Item = (T, Option<u64>)>,
    more: impl Iterator<Item = (T, u64)>,
) -> Vec<(T, Option<u64>)> {
    let mut events = Vec::from_iter(listed);
    for (event, at_ms) in more {
        let place = events.iter().rposition(|(_, other)| other.is_some_and(|other| other <= at_ms));
        events.insert(place.map_or(0, |place| place + 1), (event, Some(at_ms)));
    }
    events
}

/// An input, and the place in the file that asks for it.
type PlacedInput = (Input, String);

#[derive(Default)]
pub(super) struct Stimuli {
    by_time: VecDeque<(Duration, PlacedInput)>,
    by_tick: VecDeque<(u64, PlacedInput)>,
}

impl Stimuli {
    /// Each event comes with its `at_ms`.
    pub fn new(
        events: &[(&Spanned<TimedEvent>, Option<u64>)],
        endpoints: &[Endpoint],
        origin: &ScenarioOrigin,
    ) -> Result<Stimuli, LoadError> {
        let (mut stimuli, mut goals) = (Stimuli::default(), 0);
        for &(event, at_ms) in events {
            let made = event
                .value
                .stimuli(endpoints, &mut goals)
                .map_err(|cause| origin.error(event, cause))?;
            let placed = made.into_iter().map(|input| (input, origin.place(event)));
            match (at_ms, event.value.before_tick) {
                (Some(at), None) => {
                    stimuli.by_time.extend(placed.map(|placed| (Duration::from_millis(at), placed)))
                }
                (None, Some(tick @ 1..)) => {
                    stimuli.by_tick.extend(placed.map(|placed| (tick, placed)))
                }
                _ => {
                    return Err(origin.error(
                        event,
                        "an event has either `at_ms` or `before_tick`, which counts from 1",
                    ));
                }
            }
        }
        stimuli.by_time.make_contiguous().sort_by_key(|(at, _)| *at);
        stimuli.by_tick.make_contiguous().sort_by_key(|(tick, _)| *tick);
        Ok(stimuli)
    }

    pub fn next_time(&self) -> Option<Duration> {
        self.by_time.front().map(|(at, _)| *at)
    }

    /// The place in the file of an event that has not been applied.
    pub fn first_unused(&self) -> Option<&str> {
        let timed = self.by_time.front().map(|(_, placed)| placed);
        timed.or(self.by_tick.front().map(|(_, placed)| placed)).map(|(_, place)| &**place)
    }

    /// The next input that is due at `now`, with `tick` about to run.
    pub fn pop_due(&mut self, now: Duration, tick: u64) -> Option<PlacedInput> {
        let timed = self.by_time.pop_front_if(|(at, _)| *at <= now).map(|(_, placed)| placed);
        timed.or_else(|| {
            self.by_tick.pop_front_if(|(before, _)| *before <= tick).map(|(_, placed)| placed)
        })
    }
}

/// As a clause of a story.
impl fmt::Display for TimedEvent {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sets =
            self.set.iter().map(|(key, value)| format!("`{key}` becomes {}", value.abridged()));
        let with = |message: &Option<Value>| {
            message.as_ref().map_or("a message".into(), |it| it.abridged().to_string())
        };
        let publish =
            self.publish.iter().map(|it| format!("{} comes on `{}`", with(&it.message), it.topic));
        let goal = self.goal.iter().map(|goal| format!("a goal comes on `{}`", goal.action));
        let operations = [
            (self.cancel, "the goal is cancelled"),
            (self.halt, "the tree is halted"),
            (self.start, "the tree is started"),
            (self.pause, "the tree is paused"),
            (self.resume, "the tree is resumed"),
            (self.step, "the tree takes a step"),
            (self.breakpoints.is_some(), "breakpoints are set"),
            (!self.force.is_empty(), "a result is forced"),
        ];
        let operations =
            operations.into_iter().filter(|(is_given, _)| *is_given).map(|(_, words)| words.into());
        f.write_str(
            &Vec::from_iter(sets.chain(publish).chain(goal).chain(operations)).join(" and "),
        )
    }
}

impl TimedEvent {
    pub fn has_goal(&self) -> bool {
        self.goal.is_some()
    }

    /// Whether an earlier event must have brought one.
    pub fn needs_goal(&self) -> bool {
        self.cancel && !self.has_goal()
    }

    /// Refuses it as one of those that exploration tries.
    pub fn check_untimed(&self, endpoints: &[Endpoint]) -> Result<(), ScenarioError> {
        if self.at_ms.or(self.before_tick).is_some() {
            return Err(
                "exploration chooses the time, so this has no `at_ms` or `before_tick`".into()
            );
        }
        self.stimuli(endpoints, &mut 1).map(drop)
    }

    /// `goals` counts the served goals so far.
    fn stimuli(
        &self,
        endpoints: &[Endpoint],
        goals: &mut u128,
    ) -> Result<Vec<Input>, ScenarioError> {
        let mut stimuli: Vec<_> = self
            .set
            .iter()
            .map(|(key, value)| Input::Set(vec![(key.clone(), value.clone())]))
            .collect();
        stimuli.extend(self.breakpoints.clone().map(Input::Breakpoints));
        let forced = self.force.clone().into_iter();
        stimuli.extend(forced.map(|(node, status)| Input::Force(ForcedResult { node, status })));
        if let Some(Publication { topic, message }) = &self.publish {
            for (subscription, kind) in find_subscriptions(endpoints, topic)? {
                let EndpointKind::Subscription(schema, _) = kind else { continue };
                stimuli.push(Input::Event(Event::Received {
                    subscription,
                    message: message_of(schema, message.as_ref())?,
                }));
            }
        }
        if let Some(served) = &self.goal {
            *goals += 1;
            let (goal, (server, message)) =
                (GoalId(goals.to_le_bytes()), served.resolve(endpoints)?);
            stimuli.push(Input::Event(Event::GoalRequested { server, goal, message }));
        }
        match (self.cancel, *goals) {
            (true, 0) => return Err("`cancel` needs an earlier event with a `goal`".into()),
            (true, last) => stimuli
                .push(Input::Event(Event::CancelRequested { goal: GoalId(last.to_le_bytes()) })),
            (false, _) => {}
        }
        let operations = [
            (self.halt, Operation::Halt),
            (self.start, Operation::Start),
            (self.pause, Operation::Pause),
            (self.resume, Operation::Resume),
            (self.step, Operation::Step),
        ];
        stimuli.extend(
            operations
                .into_iter()
                .filter(|(is_given, _)| *is_given)
                .map(|(_, operation)| Input::Operation(operation)),
        );
        if stimuli.is_empty() { Err("this event does nothing".into()) } else { Ok(stimuli) }
    }
}
