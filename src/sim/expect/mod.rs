//! A test's `expect`, judged as the run goes, so that a long run needs no more memory.

mod active_paths;
mod condition;
mod livelock;
mod pattern;
mod rules;
mod unmet;
mod whenever;

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::origin::ScenarioOrigin;
use super::{End, Moment, Scenario, Simulation, full_name};
use crate::config::{schema, yaml};
use crate::engine::{Status, Value, listed};
use crate::load::LoadError;
use crate::mission::{Mission, NamedChange, RootState};
use active_paths::{origin_of_failure, path_of};
use pattern::{Happening, Pattern, WrittenPattern, fits};
use rules::Rules;
pub(crate) use unmet::{Unmet, UnmetKind};
use whenever::WrittenWhenever;

const STATES: [&str; 8] =
    ["SUCCESS", "FAILURE", "SKIPPED", "RUNNING", "PAUSED", "HALTED", "ERROR", "IDLE"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expectations {
    /// How the root ends. It is RUNNING if the bag or the time ran out.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "String", extend("enum" = STATES))]
    status: Option<Spanned<String>>,
    /// The values of entries or fields at the end.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "BTreeMap<String, schema::AnyValue>")]
    blackboard: BTreeMap<String, Spanned<Value>>,
    /// These happen in this order. Other things may come between.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<WrittenPattern>")]
    in_order: Vec<Spanned<WrittenPattern>>,
    /// None of these happens.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<WrittenPattern>")]
    never: Vec<Spanned<WrittenPattern>>,
    /// A script condition that is true after every tick.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "schema::ScriptText")]
    always: Option<Spanned<String>>,
    /// Conditions that must follow others.
    #[serde(deserialize_with = "yaml::or_empty")]
    #[schemars(with = "Vec<WrittenWhenever>")]
    whenever: Vec<Spanned<WrittenWhenever>>,
    /// Whether the root has ended or been halted when the run stops.
    #[serde(deserialize_with = "yaml::given")]
    #[schemars(with = "bool")]
    ends: Option<Spanned<bool>>,
}

impl Expectations {
    pub fn is_empty(&self) -> bool {
        self.asks_for_nothing()
            && self.never.is_empty()
            && self.always.is_none()
            && self.whenever.is_empty()
            && self.ends.is_none()
    }

    /// Whether it at most forbids things.
    pub fn asks_for_nothing(&self) -> bool {
        self.status.is_none() && self.blackboard.is_empty() && self.in_order.is_empty()
    }
}

/// How many near misses of an `in_order` item are kept to show.
const NEAR_MISSES: usize = 5;

pub(crate) struct Judge<'a> {
    expect: &'a Expectations,
    origin: &'a ScenarioOrigin,
    rules: Rules<'a>,
    /// Whether the run is the scripted one. Any other is judged by the rules alone, up to its first failure.
    is_scripted: bool,
    in_order: VecDeque<Pattern>,
    /// What was like the next item of `in_order`, but not it.
    near_misses: VecDeque<String>,
    /// The time of the last step.
    time: Duration,
    /// When it became too late for the next item of `in_order`, and where the tree was.
    overdue: Option<(Duration, Vec<String>)>,
    /// Where the root's failure began.
    failure: Option<NamedChange>,
}

impl<'a> Judge<'a> {
    /// It is an error to name what the tree does not have, since that could never happen.
    pub fn new(
        scenario: &'a Scenario,
        simulation: &mut Simulation,
    ) -> Result<Judge<'a>, LoadError> {
        Judge::of(scenario, true, simulation)
    }

    pub(super) fn of_any_run(
        scenario: &'a Scenario,
        simulation: &mut Simulation,
    ) -> Result<Judge<'a>, LoadError> {
        Judge::of(scenario, false, simulation)
    }

    fn of(
        scenario: &'a Scenario,
        is_scripted: bool,
        simulation: &mut Simulation,
    ) -> Result<Judge<'a>, LoadError> {
        let (expect, origin, mission) =
            (&scenario.expect, &scenario.origin, &mut simulation.mission);
        if let Some(status) =
            expect.status.as_ref().filter(|status| !STATES.contains(&&*status.value))
        {
            return Err(origin.error(status, format!("`status` is one of {}", listed(STATES))));
        }
        let nodes = OnceCell::new();
        let patterns = |written: &[Spanned<WrittenPattern>]| {
            let compile = |item: &Spanned<WrittenPattern>| {
                item.value
                    .compile(origin.place(item), mission, &nodes)
                    .map_err(|cause| origin.error(item, cause))
            };
            written.iter().map(compile).collect::<Result<Vec<_>, _>>()
        };
        let in_order = if is_scripted { patterns(&expect.in_order)? } else { Vec::new() };
        let never = patterns(&expect.never)?;
        check_servers_are_there(scenario)?;
        if is_scripted && expect.status.is_some()
            || in_order.iter().chain(&never).any(Pattern::is_about_a_node)
        {
            mission.watch_transitions(true);
        }
        let (rules, in_order) =
            (Rules::new(scenario, never, is_scripted, simulation)?, in_order.into());
        let (near_misses, time, overdue, failure) = Default::default();
        Ok(Judge {
            expect,
            origin,
            rules,
            is_scripted,
            in_order,
            near_misses,
            time,
            overdue,
            failure,
        })
    }

    /// The times at which an item of `never` begins or ceases to count.
    pub(super) fn window_ends(&self) -> impl Iterator<Item = Duration> {
        let ends = self.rules.never.iter().flat_map(|never| [never.opening(), never.deadline()]);
        ends.filter(|time| *time != Duration::MAX)
    }

    /// Runs to the end, with `watch` seeing each step.
    pub fn play<E: From<LoadError>>(
        &mut self,
        simulation: &mut Simulation,
        mut watch: impl FnMut(&Moment, &Mission) -> Result<(), E>,
    ) -> Result<End, E> {
        loop {
            let goes_on = match () {
                () if self.rules.is_livelocked() => Err(End::Livelock),
                () if !self.is_scripted && !self.rules.unmet.is_empty() => Err(End::Root),
                () => simulation.advance(),
            };
            if let Err(end) = goes_on {
                return Ok(end);
            }
            let moment = simulation.step()?;
            self.observe(&moment, simulation);
            watch(&moment, &simulation.mission)?;
        }
    }

    fn observe(&mut self, moment: &Moment, simulation: &mut Simulation) {
        if let Some(next) = self.in_order.front().filter(|next| next.deadline() < moment.time) {
            let time = next.deadline().max(self.time);
            self.overdue.get_or_insert_with(|| (time, self.rules.active_paths.active.clone()));
        }
        self.time = moment.time;
        if simulation.mission.state() == RootState::Done(Status::Failure) && moment.tick.is_some() {
            self.failure = origin_of_failure(&moment.changes, &simulation.mission).cloned();
        }
        Happening::all_of(moment).for_each(|happening| self.follow_order(happening, moment.time));
        self.rules.observe(moment, simulation);
    }

    fn follow_order(&mut self, happening: Happening, time: Duration) {
        match self
            .in_order
            .front()
            .filter(|next| next.is_about(happening))
            .map(|next| next.mismatch(happening, time))
        {
            Some(None) => {
                self.in_order.pop_front();
                self.near_misses.clear();
            }
            Some(Some(mismatch)) => {
                self.near_misses.push_back(format!("at {} ms, {mismatch}", time.as_millis()));
                if self.near_misses.len() > NEAR_MISSES {
                    self.near_misses.pop_front();
                }
            }
            None => {}
        }
    }

    /// Shuts the run down, and gives all that did not hold, the earliest first.
    pub fn verdict(mut self, end: End, simulation: &mut Simulation) -> Vec<Unmet> {
        if self.is_scripted {
            self.conclude(simulation, end.why());
        }
        if self.is_scripted || self.rules.unmet.is_empty() {
            self.rules.conclude(end, simulation);
        }
        self.rules.unmet.sort_by_key(|unmet| unmet.time);
        self.rules.unmet
    }

    /// Judges how the scripted run ended. `why` says what stopped it.
    fn conclude(&mut self, simulation: &Simulation, why: &str) {
        let (mission, time) = (&simulation.mission, simulation.now);
        let (state, origin) = (mission.state(), self.origin);
        let instead = || vec![format!("{}: {why}", state.as_str())];
        if let Some(status) = self.expect.status.as_ref().filter(|it| it.value != state.as_str()) {
            let is_last_error =
                |unmet: &Unmet| matches!(unmet.kind, UnmetKind::Error(_)) && unmet.time == time;
            self.rules.unmet.retain(|unmet| !is_last_error(unmet));
            let failure = self.failure.take().filter(|_| state == RootState::Done(Status::Failure));
            let unmet = self.rules.fail(
                origin.place(status),
                format!("status {}", status.value),
                instead(),
                time,
            );
            if let Some(named) = &failure {
                unmet.instead.push(format!("it began with {}", Happening::Node(named)));
                unmet.active = Vec::from_iter(path_of(named, mission));
            }
        }
        // `never` and `always` would hold of any tree that did not run.
        if !self.expect.is_empty() && mission.tick_count() == 0 && state == RootState::Running {
            let instead = vec![format!("{why} while it waited for the config file's `topics`")];
            self.rules.fail(String::new(), "the tree to be ticked".into(), instead, time);
        }
        // Or of one that never heard what it waits for.
        let missing = simulation.missing_topics();
        if !self.expect.is_empty() && self.expect.asks_for_nothing() && !missing.is_empty() {
            let topics = listed(missing.iter().map(String::as_str));
            let instead = "it has none; if that is meant, expect a `status` too".into();
            self.rules.fail(
                String::new(),
                format!("the bag to have messages on {topics}"),
                vec![instead],
                time,
            );
        }
        // Nor does a run that was cut short tell what the tree would not have done later.
        let is_untried = |never: &mut Pattern| state.is_under_way() && never.opening() > time;
        for never in self.rules.never.extract_if(.., is_untried).collect::<Vec<_>>() {
            let expected = format!("the run to last long enough to judge never {never}");
            self.rules.fail(never.place, expected, instead(), time);
        }
        for (key, expected) in &self.expect.blackboard {
            let instead = match mission.tree().blackboard().get::<Value>(key) {
                Ok(found) if fits(&expected.value, &found) => continue,
                Ok(found) => format!("it is {}", found.abridged()),
                Err(error) => error.to_string(),
            };
            self.rules.fail(
                origin.place(expected),
                format!("{key} to be {}", expected.value.abridged()),
                vec![instead],
                time,
            );
        }
        if let Some(next) = self.in_order.pop_front() {
            let mut instead: Vec<_> = self.near_misses.drain(..).collect();
            if instead.is_empty() {
                let is_first = self.in_order.len() + 1 == self.expect.in_order.len();
                instead.push(
                    if is_first {
                        "there was none"
                    } else {
                        "there was none after the item before"
                    }
                    .into(),
                );
            }
            let overdue = self.overdue.take();
            let unmet = self.rules.fail(next.place.clone(), next.to_string(), instead, time);
            if let Some(then) = overdue {
                (unmet.time, unmet.active) = then;
            }
        }
    }
}

/// Nothing is sent to an absent server, so a `never` about one would hold of any tree.
fn check_servers_are_there(scenario: &Scenario) -> Result<(), LoadError> {
    let listed = || scenario.servers.iter().flat_map(BTreeMap::keys);
    let is_absent = |name: &&str| !listed().any(|server| full_name(server) == full_name(name));
    for item in &scenario.expect.never {
        if let Some(name) = item.value.server().filter(is_absent) {
            let cause = format!("this cannot happen while `{name}` is absent; add it to `servers`");
            return Err(scenario.origin.error(item, cause));
        }
    }
    Ok(())
}
