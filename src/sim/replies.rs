//! How a scripted server treats one goal or request, and how a run may depart from that.

use std::borrow::Cow;
use std::fmt;
use std::time::Duration;

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_saphyr::Spanned;

use super::{ScenarioError, message_of};
use crate::config::{schema, yaml};
use crate::engine::Value;
use crate::message::Message;
use crate::protocol::EndpointKind;

/// What a file gives for a server.
pub(super) enum Replies {
    Listed(Vec<Spanned<WrittenReply>>),
    FromBag,
}

impl<'de> Deserialize<'de> for Replies {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct ListOrWord;

        impl<'de> Visitor<'de> for ListOrWord {
            type Value = Replies;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a list of replies, or `bag`")
            }

            fn visit_unit<E>(self) -> Result<Replies, E> {
                Ok(Replies::Listed(Vec::new()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Replies, E> {
                let other = || E::invalid_value(de::Unexpected::Str(text), &self);
                (text == "bag").then_some(Replies::FromBag).ok_or_else(other)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Replies, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items)).map(Replies::Listed)
            }
        }

        deserializer.deserialize_any(ListOrWord)
    }
}

impl JsonSchema for Replies {
    fn schema_name() -> Cow<'static, str> {
        "Replies".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({"anyOf": [generator.subschema_for::<Vec<WrittenReply>>(), {"const": "bag"}]})
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WrittenReply {
    /// The time until the goal is accepted or rejected.
    pub accept_ms: u64,
    /// The time until the end, from acceptance or from the request.
    pub run_ms: u64,
    /// How it ends. With `server_lost`, the server dies and a new one takes its place.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "schema::WordOf<ScriptedOutcome>")]
    pub outcome: Option<ScriptedOutcome>,
    /// The fields to set in an action's result.
    #[schemars(with = "Option<schema::AnyValue>")]
    pub result: Option<Value>,
    /// The fields to set in a service's response.
    #[schemars(with = "Option<schema::AnyValue>")]
    pub response: Option<Value>,
    /// The feedback messages.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<schema::AnyValue>")]
    pub feedback: Vec<Value>,
    /// A time for each feedback, from acceptance. With none, they are spread over `run_ms`.
    #[serde(deserialize_with = "yaml::or_empty")]
    pub feedback_ms: Vec<u64>,
    /// The time from a cancel until the goal has ended.
    pub cancel_ms: u64,
    /// Whether the goal runs on after a cancel.
    pub refuses_cancel: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum ScriptedOutcome {
    #[default]
    Succeeded,
    Aborted,
    Canceled,
    Rejected,
    /// The server dies after `run_ms`, and a new one takes its place.
    ServerLost,
}

impl ScriptedOutcome {
    pub fn word(self) -> &'static str {
        ["succeeded", "aborted", "canceled", "rejected", "server_lost"][self as usize]
    }

    pub fn is_for_services(self) -> bool {
        matches!(self, ScriptedOutcome::Succeeded | ScriptedOutcome::ServerLost)
    }
}

/// One turn of a server or a mock that goes otherwise than its script says.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Departure {
    /// The action's or service's name.
    #[serde(deserialize_with = "yaml::given")]
    pub server: Option<String>,
    /// The ID of a mock, which gives the opposite result.
    #[serde(deserialize_with = "yaml::given")]
    pub mock: Option<String>,
    /// Which of its goals, calls or runs, counted from 1.
    pub turn: usize,
    /// The time until the end, in place of the script's.
    #[serde(deserialize_with = "yaml::given")]
    pub run_ms: Option<u64>,
    /// How it ends instead.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "schema::WordOf<ScriptedOutcome>")]
    pub outcome: Option<ScriptedOutcome>,
    /// The fields to set in an action's result.
    #[schemars(with = "Option<schema::AnyValue>")]
    pub result: Option<Value>,
    /// The fields to set in a service's response.
    #[schemars(with = "Option<schema::AnyValue>")]
    pub response: Option<Value>,
}

impl Departure {
    pub fn answer(&self) -> Option<&Value> {
        self.result.as_ref().or(self.response.as_ref())
    }
}

/// A [`WrittenReply`] with its messages made.
#[derive(Clone)]
pub(super) struct ScriptedReply {
    pub accept: Duration,
    pub run: Duration,
    pub outcome: ScriptedOutcome,
    pub answer: Message,
    pub empty_answer: Message,
    /// Each with its time from acceptance.
    pub feedback: Vec<(Duration, Message)>,
    /// `None` if it refuses.
    pub cancel: Option<Duration>,
}

impl ScriptedReply {
    pub fn new(reply: &WrittenReply, kind: &EndpointKind) -> Result<ScriptedReply, ScenarioError> {
        let is_for_action = reply.result.is_some()
            || !reply.feedback.is_empty()
            || reply.refuses_cancel
            || (reply.accept_ms, reply.cancel_ms) != (0, 0)
            || !reply.outcome.unwrap_or_default().is_for_services();
        if !reply.feedback_ms.is_empty() && reply.feedback_ms.len() != reply.feedback.len() {
            return Err("`feedback_ms` has one time for each item of `feedback`".into());
        }
        let run = Duration::from_millis(reply.run_ms);
        let (schema, answer, feedback) = match kind {
            EndpointKind::ActionClient(action) if reply.response.is_none() => {
                let timed = |(index, value)| {
                    let even = run / (reply.feedback.len() as u32 + 1) * (index as u32 + 1);
                    let given: Option<&u64> = reply.feedback_ms.get(index);
                    let time = given.map_or(even, |ms| Duration::from_millis(*ms));
                    Ok((time, message_of(&action.feedback, Some(value))?))
                };
                let feedback = reply.feedback.iter().enumerate().map(timed);
                (&action.result, &reply.result, feedback.collect::<Result<_, ScenarioError>>()?)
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
            run,
            outcome: reply.outcome.unwrap_or_default(),
            answer: message_of(schema, answer.as_ref())?,
            empty_answer: Message::default(schema),
            feedback,
            cancel: (!reply.refuses_cancel).then_some(Duration::from_millis(reply.cancel_ms)),
        })
    }

    /// Its answer is the departure's, or else the type's defaults.
    pub fn departing(
        &self,
        departure: &Departure,
        kind: &EndpointKind,
    ) -> Result<Self, ScenarioError> {
        let Departure { outcome, result, response, .. } = departure.clone();
        let other = WrittenReply { outcome, result, response, ..WrittenReply::default() };
        let ScriptedReply { outcome, answer, .. } = ScriptedReply::new(&other, kind)?;
        let run = departure.run_ms.map_or(self.run, Duration::from_millis);
        Ok(ScriptedReply { outcome, answer, run, ..self.clone() })
    }
}
