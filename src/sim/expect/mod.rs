//! A test's `expect`, judged as the run goes, so that a long run needs no more memory.

mod active_paths;
mod pattern;

use std::cell::OnceCell;
use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::origin::ScenarioOrigin;
use super::{Moment, Scenario, ScenarioError, Simulation, full_name};
use crate::config::yaml;
use crate::engine::{Status, Value, listed};
use crate::load::LoadError;
use crate::mission::{Mission, NamedChange, RootState};
use crate::script::Script;
use active_paths::{ActivePaths, origin_of_failure, path_of};
use pattern::{Happening, Pattern, WrittenPattern, fits};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expectations {
    #[serde(deserialize_with = "yaml::given")]
    status: Option<Spanned<String>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    blackboard: BTreeMap<String, Spanned<Value>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    in_order: Vec<Spanned<WrittenPattern>>,
    #[serde(deserialize_with = "yaml::or_empty")]
    never: Vec<Spanned<WrittenPattern>>,
    #[serde(deserialize_with = "yaml::given")]
    always: Option<Spanned<String>>,
}

impl Expectations {
    pub fn is_empty(&self) -> bool {
        self.asks_for_nothing() && self.never.is_empty() && self.always.is_none()
    }

    /// Whether it at most forbids things.
    fn asks_for_nothing(&self) -> bool {
        self.status.is_none() && self.blackboard.is_empty() && self.in_order.is_empty()
    }
}

/// An expectation that did not hold.
#[derive(Debug)]
pub(crate) struct Unmet {
    /// `file:line`, or empty for what every test expects.
    pub place: String,
    pub expected: String,
    /// What happened instead, a line each.
    pub instead: Vec<String>,
    pub time: Duration,
    /// Where the tree was then: a path from the root down for each running branch.
    pub active: Vec<String>,
}

/// How many near misses of an `in_order` item are kept to show.
const NEAR_MISSES: usize = 5;

pub(crate) struct Judge<'a> {
    expect: &'a Expectations,
    origin: &'a ScenarioOrigin,
    in_order: VecDeque<Pattern>,
    /// What was like the next item of `in_order`, but not it.
    near_misses: VecDeque<String>,
    /// Each is dropped once it has happened.
    never: Vec<Pattern>,
    /// With the generation of the tree that it is compiled for.
    always: Option<(Script, u64)>,
    active_paths: ActivePaths,
    /// The time of the last step.
    time: Duration,
    /// When it became too late for the next item of `in_order`, and where the tree was.
    overdue: Option<(Duration, Vec<String>)>,
    /// Where the root's failure began.
    failure: Option<NamedChange>,
    unmet: Vec<Unmet>,
}

impl<'a> Judge<'a> {
    /// It is an error to name what the tree does not have, since that could never happen.
    pub fn new(scenario: &'a Scenario, mission: &mut Mission) -> Result<Judge<'a>, LoadError> {
        let (expect, origin) = (&scenario.expect, &scenario.origin);
        const STATES: [&str; 8] =
            ["SUCCESS", "FAILURE", "SKIPPED", "RUNNING", "PAUSED", "HALTED", "ERROR", "IDLE"];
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
        let (in_order, never) = (patterns(&expect.in_order)?, patterns(&expect.never)?);
        check_servers_are_there(scenario)?;
        if expect.status.is_some() || in_order.iter().chain(&never).any(Pattern::is_about_a_node) {
            mission.watch_transitions(true);
        }
        let compile = |text: &Spanned<String>| {
            compile_always(&text.value, mission).map_err(|cause| origin.error(text, cause))
        };
        let always = expect.always.as_ref().map(compile).transpose()?;
        let (near_misses, active_paths, time, overdue, failure, unmet) = Default::default();
        Ok(Judge {
            expect,
            origin,
            in_order: in_order.into(),
            near_misses,
            never,
            always,
            active_paths,
            time,
            overdue,
            failure,
            unmet,
        })
    }

    pub fn observe(&mut self, moment: &Moment, mission: &mut Mission) {
        if let Some(next) = self.in_order.front().filter(|next| next.deadline() < moment.time) {
            let time = next.deadline().max(self.time);
            self.overdue.get_or_insert_with(|| (time, self.active_paths.active.clone()));
        }
        self.time = moment.time;
        self.active_paths.follow(mission);
        if mission.state() == RootState::Done(Status::Failure) && moment.tick.is_some() {
            self.failure = origin_of_failure(&moment.changes, mission).cloned();
        }
        // The host acts on a tick's commands after the tick.
        let happenings = moment
            .changes
            .iter()
            .map(Happening::Node)
            .chain(moment.traffic.iter().map(Happening::Traffic));
        for happening in happenings {
            self.note(happening, moment.time, mission);
        }
        if moment.tick.is_some() {
            self.check_always(moment.time, mission);
        }
    }

    fn note(&mut self, happening: Happening, time: Duration, mission: &Mission) {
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

    fn check_always(&mut self, time: Duration, mission: &mut Mission) {
        let (Some(text), Some(compiled)) = (&self.expect.always, &mut self.always) else { return };
        if compiled.1 != mission.tree_generation() {
            *compiled = compile_always(&text.value, mission).unwrap_or_default();
        }
        let instead = match mission.holds(&compiled.0) {
            Ok(true) => return,
            Ok(false) => {
                let words = text.value.split(|character: char| {
                    !character.is_alphanumeric() && !"_.".contains(character)
                });
                let entry = |key| {
                    Some(format!(
                        "{key} was {}",
                        mission.tree().blackboard().get::<Value>(key).ok()?.abridged()
                    ))
                };
                std::iter::once("it was false".into()).chain(words.filter_map(entry)).collect()
            }
            Err(error) => vec![error.to_string()],
        };
        self.always = None;
        self.fail(self.origin.place(text), format!("always {}", text.value), instead, time);
    }

    fn fail(
        &mut self,
        place: String,
        expected: String,
        instead: Vec<String>,
        time: Duration,
    ) -> &mut Unmet {
        let active = self.active_paths.active.clone();
        self.unmet.push_mut(Unmet { place, expected, instead, time, active })
    }

    /// Judges how the run ended. `why` says what stopped it.
    pub fn conclude(&mut self, simulation: &Simulation, why: &str) {
        let (mission, time) = (&simulation.mission, simulation.now);
        let (state, origin) = (mission.state(), self.origin);
        let instead = || vec![format!("{}: {why}", state.as_str())];
        match &self.expect.status {
            Some(status) if status.value != state.as_str() => {
                let failure =
                    self.failure.take().filter(|_| state == RootState::Done(Status::Failure));
                let unmet = self.fail(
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
            None if state == RootState::Error => {
                self.fail(String::new(), "no error in a tick".into(), instead(), time);
            }
            _ => {}
        }
        // `never` and `always` would hold of any tree that did not run.
        if !self.expect.is_empty() && mission.tick_count() == 0 && state != RootState::Idle {
            let instead = vec![format!("{why} while it waited for the config file's `topics`")];
            self.fail(String::new(), "the tree to be ticked".into(), instead, time);
        }
        // Or of one that never heard what it waits for.
        let missing = simulation.missing_topics();
        if !self.expect.is_empty() && self.expect.asks_for_nothing() && !missing.is_empty() {
            let topics = listed(missing.iter().map(String::as_str));
            let instead = "it has none; if that is meant, expect a `status` too".into();
            self.fail(
                String::new(),
                format!("the bag to have messages on {topics}"),
                vec![instead],
                time,
            );
        }
        // Nor does a run that was cut short tell what the tree would not have done later.
        let is_untried = |never: &mut Pattern| state.is_under_way() && never.opening() > time;
        for never in self.never.extract_if(.., is_untried).collect::<Vec<_>>() {
            let expected = format!("the run to last long enough to judge never {never}");
            self.fail(never.place, expected, instead(), time);
        }
        for (key, expected) in &self.expect.blackboard {
            let instead = match mission.tree().blackboard().get::<Value>(key) {
                Ok(found) if fits(&expected.value, &found) => continue,
                Ok(found) => format!("it is {}", found.abridged()),
                Err(error) => error.to_string(),
            };
            self.fail(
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
            let unmet = self.fail(next.place.clone(), next.to_string(), instead, time);
            if let Some(then) = overdue {
                (unmet.time, unmet.active) = then;
            }
        }
    }

    /// All that did not hold, once the run has shut down with goals left on `servers`.
    pub fn verdict(mut self, servers: &[String], time: Duration) -> Vec<Unmet> {
        if !servers.is_empty() {
            let instead =
                servers.iter().map(|server| format!("`{server}` still has a goal")).collect();
            self.fail(String::new(), "no goal to be left active".into(), instead, time);
        }
        self.unmet.sort_by_key(|unmet| unmet.time);
        self.unmet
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

fn compile_always(text: &str, mission: &mut Mission) -> Result<(Script, u64), ScenarioError> {
    let script = mission.compile_condition(text).map_err(ScenarioError::Script)?;
    // Of several statements only the last would count, and only one fits between brackets.
    let bracketed = format!("({})", text.trim_end().trim_end_matches(';'));
    mission
        .compile_condition(&bracketed)
        .map_err(|_| "`always` is one condition; join several with `&&`")?;
    Ok((script, mission.tree_generation()))
}
