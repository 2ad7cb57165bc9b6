//! The ways in which a run could have departed from its script.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_saphyr::Spanned;

use crate::engine::Status;
use crate::sim::exploration::ExploreSection;
use crate::sim::replies::{Departure, ScriptedOutcome};
use crate::sim::stimuli::TimedEvent;
use crate::sim::{Moment, Scenario, Turn, TurnTaker, full_name};

/// One departure.
#[derive(Clone)]
pub(super) struct Choice {
    pub what: Chosen,
    /// When it is decided. Until then, the run is the same without it.
    time: Duration,
    /// How many turns of servers and mocks are decided with it and before it.
    turns_so_far: Option<usize>,
    /// When it shows.
    pub shows_at: Duration,
}

#[derive(Clone)]
pub(super) enum Chosen {
    /// For a mock, with the result that it gives.
    Turn(Departure, Option<Status>),
    /// A place in `explore.events`.
    Event(usize),
}

impl Choice {
    pub fn departure(&self) -> Option<&Departure> {
        if let Chosen::Turn(departure, _) = &self.what { Some(departure) } else { None }
    }

    /// The event's place in `explore.events`, and its `at_ms`.
    pub fn event(&self) -> Option<(usize, u64)> {
        if let Chosen::Event(index) = self.what {
            Some((index, self.time.as_millis() as u64))
        } else {
            None
        }
    }
}

/// What a run shows of the points at which it could have gone otherwise.
#[derive(Default)]
pub(super) struct ChoicePoints {
    turns: Vec<(Duration, Turn)>,
    /// In milliseconds.
    changes: BTreeSet<u64>,
}

impl ChoicePoints {
    pub fn observe(&mut self, moment: &Moment) {
        self.turns.extend(moment.turns.iter().map(|turn| (moment.time, turn.clone())));
        if moment.is_change {
            self.note_change(moment.time);
        }
    }

    pub fn note_change(&mut self, time: Duration) {
        self.changes.insert(time.as_millis() as u64);
    }

    /// Those that are decided after all of `plan`, so that each set of departures is made in one way
    /// alone, and no later than `last`.
    pub fn after(
        self,
        plan: &[Choice],
        last: Duration,
        scenario: &Scenario,
        section: &ExploreSection,
    ) -> Vec<Choice> {
        let (since, turns_so_far) =
            plan.last().map_or((Duration::ZERO, None), |it| (it.time, it.turns_so_far));
        let mut choices = Vec::new();
        for (index, (time, turn)) in self.turns.iter().enumerate().skip(turns_so_far.unwrap_or(0)) {
            let choice = |(what, delay)| Choice {
                what,
                time: *time,
                turns_so_far: Some(index + 1),
                shows_at: *time + delay,
            };
            if (since..=last).contains(time) {
                choices.extend(other_turns(turn, section).into_iter().map(choice));
            }
        }
        let around = self.changes.iter().flat_map(|ms| ms.saturating_sub(1)..=ms.saturating_add(1));
        for time in BTreeSet::from_iter(around).into_iter().map(Duration::from_millis) {
            // An event comes before the turns of its instant.
            if time > last || time < since || time == since && turns_so_far.is_some() {
                continue;
            }
            let is_free = |index: &usize| {
                !plan.iter().filter_map(Choice::event).any(|(used, _)| used == *index)
            };
            let is_possible = |index: &usize| {
                !section.events[*index].value.needs_goal()
                    || has_goal_by(time, plan, scenario, section)
            };
            let events = (0..section.events.len()).filter(is_free).filter(is_possible);
            choices.extend(events.map(|index| Choice {
                what: Chosen::Event(index),
                time,
                turns_so_far: None,
                shows_at: time,
            }));
        }
        choices.sort_by_key(|choice| (choice.time, choice.turns_so_far));
        choices
    }
}

fn has_goal_by(
    time: Duration,
    plan: &[Choice],
    scenario: &Scenario,
    section: &ExploreSection,
) -> bool {
    let has_goal = |event: &Spanned<TimedEvent>| event.value.has_goal();
    let earlier = scenario
        .events
        .iter()
        .take_while(|event| event.value.at_ms <= Some(time.as_millis() as u64));
    earlier
        .chain(plan.iter().filter_map(Choice::event).map(|(index, _)| &section.events[index]))
        .any(has_goal)
}

/// Each with how long after the turn's start it shows.
fn other_turns(turn: &Turn, section: &ExploreSection) -> Vec<(Chosen, Duration)> {
    let (name, number) = (Some(turn.name.to_string()), turn.number);
    let (script, is_service) = match &turn.taker {
        TurnTaker::Server { script, is_service } => (script, *is_service),
        TurnTaker::Mock(status) => {
            let other = if *status == Status::Success { Status::Failure } else { Status::Success };
            let departure = Departure { mock: name, turn: number, ..Departure::default() };
            return vec![(Chosen::Turn(departure, Some(other)), Duration::ZERO)];
        }
    };
    let others = section.outcomes.iter().map(|other| &other.value.0).filter(|other| {
        let outcome = other.outcome.unwrap_or_default();
        other.server.as_ref().is_none_or(|server| full_name(server) == full_name(&turn.name))
            && (outcome.is_for_services() || !is_service)
            && (outcome != script.outcome || other.answer().is_some() || other.run_ms.is_some())
    });
    let chosen = |other: &Departure| {
        let run = if other.outcome == Some(ScriptedOutcome::Rejected) {
            Duration::ZERO
        } else {
            other.run_ms.map_or(script.run, Duration::from_millis)
        };
        (
            Chosen::Turn(Departure { server: name.clone(), turn: number, ..other.clone() }, None),
            script.accept + run,
        )
    };
    others.map(chosen).collect()
}
