//! Runs a test again and again, each time with other departures.

use std::time::Duration;

use super::choices::{Choice, ChoicePoints};
use crate::engine::listed;
use crate::load::{LoadError, Registry};
use crate::mission::{Coverage, RootState};
use crate::sim::exploration::ExploreSection;
use crate::sim::stimuli::with_more_events;
use crate::sim::{Judge, Scenario, Simulation, Unmet};

pub(super) struct Runner<'a> {
    scenario: &'a Scenario,
    section: &'a ExploreSection,
    /// `None` only after an error.
    simulation: Option<Simulation>,
}

impl<'a> Runner<'a> {
    pub fn new(
        registry: &Registry,
        scenario: &'a Scenario,
        section: &'a ExploreSection,
    ) -> Result<Self, LoadError> {
        let simulation = Simulation::new(registry.clone(), scenario)?;
        let plugin_nodes = simulation.mission.plugin_nodes();
        if !plugin_nodes.is_empty() {
            let ids = listed(plugin_nodes.iter().map(String::as_str));
            return Err(scenario.origin.whole(format!(
                "exploration needs runs that repeat, so mock these plugin nodes: {ids}"
            )));
        }
        Ok(Runner { scenario, section, simulation: Some(simulation) })
    }

    /// Each element of the trees, with nothing counted.
    pub fn elements(&self) -> Coverage {
        self.simulation
            .iter()
            .map(|simulation| simulation.mission.elements())
            .next()
            .unwrap_or_default()
    }

    /// The first expectation that the run breaks, and what its nodes do.
    pub fn judge(
        &mut self,
        plan: &[Choice],
        coverage: &mut Coverage,
    ) -> Result<Option<Unmet>, LoadError> {
        let (unmet, _, simulation) = self.run(plan, None)?;
        coverage.add(simulation.mission.take_coverage());
        Ok(unmet)
    }

    /// The departures that could follow those of `plan`. None follows a failure.
    pub fn choices_after(&mut self, plan: &[Choice]) -> Result<Vec<Choice>, LoadError> {
        let mut points = ChoicePoints::default();
        let (unmet, last, _) = self.run(plan, Some(&mut points))?;
        let last = unmet.map_or(Duration::MAX, |unmet| unmet.time).min(last);
        Ok(points.after(plan, last, self.scenario, self.section))
    }

    /// Also gives the last time at which an event could have mattered.
    fn run(
        &mut self,
        plan: &[Choice],
        mut points: Option<&mut ChoicePoints>,
    ) -> Result<(Option<Unmet>, Duration, &mut Simulation), LoadError> {
        let (scenario, section) = (self.scenario, self.section);
        let more = plan
            .iter()
            .filter_map(Choice::event)
            .map(|(index, at_ms)| (&section.events[index], at_ms));
        let events = with_more_events(scenario.timed_events(), more);
        let earlier = self
            .simulation
            .take()
            .ok_or_else(|| scenario.origin.whole("an earlier run could not be made"))?;
        let simulation = self.simulation.insert(earlier.begun_again(
            scenario,
            &events,
            plan.iter().filter_map(Choice::departure),
        )?);
        simulation.mission.count_nodes();
        let mut judge = Judge::of_any_run(scenario, simulation)?;
        points
            .iter_mut()
            .for_each(|points| judge.window_ends().for_each(|time| points.note_change(time)));
        let end = judge.play(simulation, |moment, _| {
            points.iter_mut().for_each(|points| points.observe(moment));
            Ok::<_, LoadError>(())
        })?;
        points.iter_mut().for_each(|points| points.note_change(simulation.now));
        // An event can start a halted tree, or bring a goal.
        let can_go_on =
            simulation.mission.serves() || simulation.mission.state() == RootState::Halted;
        let beyond = Duration::from_millis(can_go_on.into());
        let last = simulation.now.saturating_add(beyond).min(simulation.horizon.0);
        Ok((judge.verdict(end, simulation).into_iter().next(), last, simulation))
    }
}
