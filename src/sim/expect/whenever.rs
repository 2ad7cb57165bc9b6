//! `whenever`: one thing must follow another in time.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::condition::RunCondition;
use crate::config::{schema, yaml};
use crate::sim::{ScenarioError, Simulation};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WrittenWhenever {
    /// A script condition.
    #[serde(rename = "if")]
    #[schemars(with = "schema::ScriptText")]
    cause: String,
    /// The script condition that must follow it.
    #[schemars(with = "schema::ScriptText")]
    then: String,
    /// How soon. With none, any later time will do.
    #[serde(default, deserialize_with = "yaml::given")]
    within_ms: Option<u64>,
}

pub(super) struct Whenever<'a> {
    pub place: String,
    cause: RunCondition<'a>,
    then: RunCondition<'a>,
    within: Option<Duration>,
    /// Since when `then` is owed, and what its values were at the last look.
    open: Option<(Duration, Vec<String>)>,
}

/// When it was broken, and what happened instead.
pub(super) type Breach = (Duration, Vec<String>);

impl<'a> Whenever<'a> {
    pub fn new(
        written: &'a WrittenWhenever,
        place: String,
        simulation: &mut Simulation,
    ) -> Result<Self, ScenarioError> {
        Ok(Whenever {
            place,
            cause: RunCondition::new(&written.cause, simulation)?,
            then: RunCondition::new(&written.then, simulation)?,
            within: written.within_ms.map(Duration::from_millis),
            open: None,
        })
    }

    pub fn expected(&self) -> String {
        let within = self.within.map(|time| format!(" within {} ms", time.as_millis()));
        format!("{}{} whenever {}", self.then.text, within.unwrap_or_default(), self.cause.text)
    }

    /// After each step. During the shutdown, only what is owed already `counts`.
    pub fn observe(&mut self, counts_causes: bool, simulation: &mut Simulation) -> Option<Breach> {
        let now = simulation.now;
        let deadline = self
            .open
            .as_ref()
            .zip(self.within)
            .map(|((since, _), within)| since.saturating_add(within));
        if let Some(deadline) = deadline.filter(|deadline| *deadline < now) {
            return self.breach(deadline);
        }
        let mut is_owed = || -> crate::Result<bool> {
            let is_asked = self.open.is_some() || counts_causes && self.cause.holds(simulation)?;
            Ok(is_asked && !self.then.holds(simulation)?)
        };
        match is_owed() {
            Ok(false) => self.open = None,
            Ok(true) => {
                let since = self.open.as_ref().map_or(now, |(since, _)| *since);
                self.open = Some((since, self.then.values(simulation)));
            }
            Err(error) => return Some((now, vec![error.to_string()])),
        }
        None
    }

    /// If `then` is still owed after the shutdown.
    pub fn breach_at_end(&mut self, time: Duration) -> Option<Breach> {
        let (time, mut instead) = self.breach(time)?;
        instead.push("and then the run ended".into());
        Some((time, instead))
    }

    fn breach(&mut self, time: Duration) -> Option<Breach> {
        let (since, values) = self.open.take()?;
        let first = format!("`{}` has not held since {} ms", self.then.text, since.as_millis());
        Some((time, [first].into_iter().chain(values).collect()))
    }
}
