//! The expectations that judge every run, whatever departs from the script.

use std::time::Duration;

use super::active_paths::{ActivePaths, path_of};
use super::condition::RunCondition;
use super::livelock::Livelocks;
use super::pattern::{Happening, Pattern};
use super::unmet::{Unmet, UnmetKind};
use super::whenever::{Breach, Whenever};
use crate::load::LoadError;
use crate::mission::Mission;
use crate::sim::{End, Moment, Scenario, Simulation};

pub(super) struct Rules<'a> {
    /// Each is dropped once it is broken, as are `always` and those of `whenever`.
    pub never: Vec<Pattern>,
    always: Option<(RunCondition<'a>, String)>,
    whenever: Vec<Whenever<'a>>,
    /// The place of `ends: true`.
    ends: Option<String>,
    livelocks: Option<Livelocks>,
    minds_errors: bool,
    pub active_paths: ActivePaths,
    pub unmet: Vec<Unmet>,
}

impl<'a> Rules<'a> {
    pub fn new(
        scenario: &'a Scenario,
        never: Vec<Pattern>,
        is_scripted: bool,
        simulation: &mut Simulation,
    ) -> Result<Self, LoadError> {
        let (expect, origin) = (&scenario.expect, &scenario.origin);
        let always =
            expect.always.as_ref().map(|text| match RunCondition::new(&text.value, simulation) {
                Ok(condition) => Ok((condition, origin.place(text))),
                Err(cause) => Err(origin.error(text, cause)),
            });
        let whenever = expect.whenever.iter().map(|item| {
            Whenever::new(&item.value, origin.place(item), simulation)
                .map_err(|cause| origin.error(item, cause))
        });
        let ends = expect.ends.as_ref().filter(|ends| ends.value).map(|ends| origin.place(ends));
        Ok(Rules {
            never,
            always: always.transpose()?,
            whenever: whenever.collect::<Result<_, _>>()?,
            livelocks: expect
                .ends
                .as_ref()
                .map_or(scenario.explore.is_some(), |ends| ends.value)
                .then(Livelocks::default),
            ends,
            minds_errors: !is_scripted
                || expect.status.as_ref().is_none_or(|status| status.value != "ERROR"),
            active_paths: ActivePaths::default(),
            unmet: Vec::new(),
        })
    }

    pub fn fail(
        &mut self,
        place: String,
        expected: String,
        instead: Vec<String>,
        time: Duration,
    ) -> &mut Unmet {
        let (kind, active) = (UnmetKind::Written, self.active_paths.active.clone());
        self.unmet.push_mut(Unmet { kind, place, expected, instead, time, active })
    }

    pub fn observe(&mut self, moment: &Moment, simulation: &mut Simulation) {
        let has_ticked = simulation.mission.tick_count() > 0;
        if has_ticked {
            self.check_whenever(|whenever| whenever.observe(true, simulation));
        }
        self.active_paths.follow(&simulation.mission);
        for happening in Happening::all_of(moment) {
            self.check_never(happening, moment.time, &simulation.mission);
        }
        if let Some(error) = moment.error.as_ref().filter(|_| self.minds_errors) {
            self.minds_errors = false;
            let unmet = self.fail(
                String::new(),
                "no error in a tick".into(),
                vec![error.to_string()],
                moment.time,
            );
            unmet.kind = UnmetKind::Error(error.clone());
        }
        let can_change = |(always, _): &(RunCondition, _)| {
            moment.tick.is_some() || has_ticked && always.has_probes()
        };
        if self.always.as_ref().is_some_and(can_change) {
            self.check_always(simulation);
        }
        self.livelocks.iter_mut().for_each(|livelocks| livelocks.observe(moment));
    }

    fn check_never(&mut self, happening: Happening, time: Duration, mission: &Mission) {
        let happened = self.never.extract_if(.., |pattern| {
            pattern.is_about(happening) && pattern.mismatch(happening, time).is_none()
        });
        for pattern in happened.collect::<Vec<_>>() {
            let (expected, instead) = (format!("never {pattern}"), vec![happening.to_string()]);
            let unmet = self.fail(pattern.place, expected, instead, time);
            if let Happening::Node(named) = happening {
                unmet.active = Vec::from_iter(path_of(named, mission));
            }
        }
    }

    fn check_always(&mut self, simulation: &mut Simulation) {
        let Some((always, place)) = &mut self.always else { return };
        let instead = match always.holds(simulation) {
            Ok(true) => return,
            Ok(false) => [vec!["it was false".into()], always.values(simulation)].concat(),
            Err(error) => vec![error.to_string()],
        };
        let (place, expected) = (place.clone(), format!("always {}", always.text));
        self.always = None;
        self.fail(place, expected, instead, simulation.now);
    }

    fn check_whenever(&mut self, mut check: impl FnMut(&mut Whenever) -> Option<Breach>) {
        let mut broken = Vec::new();
        self.whenever.retain_mut(|whenever| {
            let breach =
                check(whenever).map(|breach| (whenever.place.clone(), whenever.expected(), breach));
            breach.map(|breach| broken.push(breach)).is_none()
        });
        for (place, expected, (time, instead)) in broken {
            self.fail(place, expected, instead, time);
        }
    }

    pub fn is_livelocked(&self) -> bool {
        self.livelocks.as_ref().is_some_and(|livelocks| livelocks.find(None).is_some())
    }

    /// Judges how the run ended, and shuts it down.
    pub fn conclude(&mut self, end: End, simulation: &mut Simulation) {
        let (state, time) = (simulation.mission.state(), simulation.now);
        let limit = (end == End::Limit && simulation.mission.keeps_ticking()).then_some(time);
        let livelocks = self.livelocks.take().unwrap_or_default();
        if let Some((server, streak)) = livelocks.find(limit) {
            let instead = format!(
                "{} goals in a row on `{server}` were cancelled, with no end in sight",
                streak.count
            );
            let unmet = self.fail(
                String::new(),
                "no livelock".into(),
                vec![instead, "if it is meant to go on so, expect `ends: false`".into()],
                streak.since,
            );
            unmet.kind = UnmetKind::Livelock(server.clone());
        } else if let Some(place) = self.ends.take().filter(|_| state.is_under_way()) {
            let instead = format!("{}: {}", state.as_str(), end.why());
            self.fail(place, "the tree to end".into(), vec![instead], time);
        }
        let left = simulation.shut_down(|simulation| {
            self.check_whenever(|whenever| whenever.observe(false, simulation));
        });
        self.check_whenever(|whenever| whenever.breach_at_end(time));
        if let Some(first) = left.first() {
            let instead =
                left.iter().map(|server| format!("`{server}` still has a goal")).collect();
            let unmet = self.fail(String::new(), "no goal to be left active".into(), instead, time);
            unmet.kind = UnmetKind::GoalLeft(first.clone());
        }
    }
}
