//! A test file's section `explore`.

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};
use serde_saphyr::{Location, Spanned};

use super::replies::{Departure, ScriptedOutcome};
use super::stimuli::TimedEvent;
use crate::config::{schema, yaml};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ExploreSection {
    /// The most faults in one run. With 0, the test runs only as it is written.
    pub faults: usize,
    /// What any goal or call may give instead: each a word, or a mapping for one `server`.
    #[serde(default = "usual_outcomes", deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<schema::OneOf<Departure, schema::WordOf<ScriptedOutcome>>>")]
    pub outcomes: Vec<Spanned<OtherOutcome>>,
    /// Events with no time. Each may happen once, at any moment.
    #[serde(default, deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<TimedEvent>")]
    pub events: Vec<Spanned<TimedEvent>>,
}

impl ExploreSection {
    pub fn new(faults: usize) -> Self {
        ExploreSection { faults, outcomes: usual_outcomes(), events: Vec::new() }
    }
}

fn usual_outcomes() -> Vec<Spanned<OtherOutcome>> {
    let usual = [ScriptedOutcome::Aborted, ScriptedOutcome::Rejected, ScriptedOutcome::ServerLost];
    let placed =
        |outcome| Spanned::new(OtherOutcome::of(outcome), Location::UNKNOWN, Location::UNKNOWN);
    usual.map(placed).into()
}

/// A departure with no `turn`. As a word alone, it is for every server.
pub(super) struct OtherOutcome(pub Departure);

impl OtherOutcome {
    fn of(outcome: ScriptedOutcome) -> Self {
        OtherOutcome(Departure { outcome: Some(outcome), ..Departure::default() })
    }
}

#[derive(Deserialize)]
#[serde(from = "Departure")]
enum WordOrDeparture {
    Word(String),
    Departure(Departure),
}

impl From<String> for WordOrDeparture {
    fn from(word: String) -> Self {
        WordOrDeparture::Word(word)
    }
}

impl From<Departure> for WordOrDeparture {
    fn from(departure: Departure) -> Self {
        WordOrDeparture::Departure(departure)
    }
}

impl<'de> Deserialize<'de> for OtherOutcome {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match yaml::required(yaml::short_or_long(deserializer)?)? {
            Some(WordOrDeparture::Word(word)) => {
                ScriptedOutcome::deserialize(word.into_deserializer()).map(OtherOutcome::of)
            }
            Some(WordOrDeparture::Departure(departure))
                if departure.server.is_some()
                    && departure.mock.is_none()
                    && departure.turn == 0 =>
            {
                Ok(OtherOutcome(departure))
            }
            _ => Err(serde::de::Error::custom(
                "an outcome is a word, or has a `server` and its `outcome`, `result` or `response`",
            )),
        }
    }
}
