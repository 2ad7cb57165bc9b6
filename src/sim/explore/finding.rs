//! A run that failed: its story, and the plain test that repeats it.

use std::path::Path;

use super::choices::{Choice, Chosen};
use crate::sim::document::Yaml;
use crate::sim::exploration::ExploreSection;
use crate::sim::replies::{Departure, ScriptedOutcome};
use crate::sim::stimuli::with_more_events;
use crate::sim::{Scenario, Unmet, UnmetKind};

const FOR_EVERY_RUN: [&str; 4] = ["never", "always", "whenever", "ends"];

pub(crate) struct Finding {
    plan: Vec<Choice>,
    pub unmet: Unmet,
    pub story: String,
}

impl Finding {
    pub(super) fn new(plan: Vec<Choice>, unmet: Unmet, section: &ExploreSection) -> Self {
        let mut in_time = Vec::from_iter(&plan);
        in_time.sort_by_key(|choice| choice.shows_at);
        let tell = |choice: &Choice| {
            let what = match &choice.what {
                Chosen::Event(index) => section.events[*index].value.to_string(),
                Chosen::Turn(Departure { mock: Some(id), .. }, Some(status)) => {
                    format!("`{id}` gives {status}")
                }
                Chosen::Turn(departure, _) => clause_of(departure),
            };
            format!("{what} at {:?} s", choice.shows_at.as_millis() as f64 / 1e3)
        };
        let story =
            Vec::from_iter(in_time.into_iter().map(tell).chain([unmet.clause()])).join("; then ");
        Finding { plan, unmet, story }
    }

    pub fn departure_count(&self) -> usize {
        self.plan.len()
    }

    /// The text of a test file for `folder`.
    pub fn counterexample(&self, scenario: &Scenario, folder: &Path) -> String {
        let written = scenario.document(folder);
        let (tried, listed) =
            (written.get("explore").get("events").items(), written.get("events").items());
        let listed = listed.iter().zip(scenario.events.iter().map(|event| event.value.at_ms));
        let more =
            self.plan.iter().filter_map(Choice::event).map(|(index, at_ms)| (&tried[index], at_ms));
        let events = with_more_events(listed, more).into_iter();
        let events = events.map(|(event, at_ms)| event.clone().with("at_ms", Yaml::given(at_ms)));
        let departures = self.plan.iter().filter_map(Choice::departure).map(document_of);
        let departures = written.get("departures").items().iter().cloned().chain(departures);
        let mut expect =
            Yaml::map(FOR_EVERY_RUN.map(|key| (key, written.get("expect").get(key).clone())));
        // A plain test looks for a livelock only if the tree has to end.
        if matches!(self.unmet.kind, UnmetKind::Livelock(_)) {
            expect = expect.with("ends", Yaml::leaf(true));
        }
        let (events, departures) = (Yaml::list(events), Yaml::list(departures));
        (written.clone().with("description", Yaml::leaf(&*self.story)).with("explore", Yaml::Blank))
            .with("events", events)
            .with("departures", departures)
            .with("expect", expect)
            .to_yaml()
    }
}

fn clause_of(departure: &Departure) -> String {
    let what = match departure.outcome.unwrap_or_default() {
        ScriptedOutcome::Succeeded => "answers",
        ScriptedOutcome::Aborted => "is aborted",
        ScriptedOutcome::Canceled => "is cancelled by another",
        ScriptedOutcome::Rejected => "is rejected",
        ScriptedOutcome::ServerLost => "loses its server",
    };
    let answer = departure.answer().map(|answer| format!(" with {}", answer.abridged()));
    format!(
        "`{}` {what}{}",
        departure.server.as_deref().unwrap_or_default(),
        answer.unwrap_or_default()
    )
}

fn document_of(departure: &Departure) -> Yaml {
    let Departure { server, mock, turn, run_ms, outcome, result, response } = departure.clone();
    Yaml::map([
        ("server", Yaml::given(server)),
        ("mock", Yaml::given(mock)),
        ("turn", Yaml::leaf(turn as u64)),
        ("run_ms", Yaml::given(run_ms)),
        ("outcome", Yaml::given(outcome.map(ScriptedOutcome::word))),
        ("result", Yaml::given(result)),
        ("response", Yaml::given(response)),
    ])
}
