//! Runs a recording's inputs again, and holds what comes of them against what was recorded.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::time::Duration;

use super::endpoint_map::EndpointMap;
use super::{Moment, Occurrence, Scenario, expect_endpoints, full_name};
use crate::bag::recording::Recording;
use crate::engine::Value;
use crate::load::{Diagnostic, Files, LoadError, Registry};
use crate::message::Message;
use crate::mission::{Input, JournalEntry, Mission, NamedChange, Sources, reason_field};
use crate::plugin::MANIFEST;
use crate::protocol::EndpointName;
use crate::protocol::{Clocks, Command, Endpoint, EndpointId, EndpointKind, Event};

/// Where a replay parts from its recording.
#[derive(Debug)]
pub(crate) struct Difference {
    pub time: Duration,
    pub tick: u64,
    /// `None` where one of the two did nothing more.
    pub recorded: Option<String>,
    pub replayed: Option<String>,
    /// What may explain it, other than a change to the files.
    pub note: Option<&'static str>,
}

pub(crate) struct Replay {
    pub mission: Mission,
    pub now: Duration,
    /// When the node started, on the ROS clock, once that has been read.
    pub start: Option<Duration>,
    pub first_transition: Option<Difference>,
    /// After this the recorded events answer other commands, so the replay ends.
    pub first_command: Option<Difference>,
    /// Whether the mission refused the last input.
    pub(super) was_refused: bool,
    begins_between_runs: bool,
    /// At any time so far.
    had_goal_in_doubt: bool,
    path: String,
    recording: Recording,
    /// The recorded files that others replace.
    replaced: Vec<String>,
    changed: Sources,
    endpoints: EndpointMap,
    /// Events that no recorded input brings, for the next one to bring along.
    made_up: Vec<Event>,
}

fn damaged(path: &str, cause: impl Display) -> LoadError {
    Diagnostic::of_file("bad-recording", path, cause).into()
}

impl Replay {
    /// `changes` names what to run in place of what was recorded: a tree, a config file and so on.
    /// `watch` sees the first entry.
    pub fn open(
        path: &str,
        registry: Registry,
        changes: &Scenario,
        watch: impl FnOnce(&JournalEntry),
    ) -> Result<Replay, LoadError> {
        let interfaces = changes.interfaces()?;
        let mut recording = Recording::open(path.as_ref(), interfaces.clone())
            .map_err(|cause| damaged(path, cause))?;
        let first = recording.next_entry().map_err(|cause| damaged(path, cause))?;
        if let Some(first) = &first {
            watch(first);
        }
        let Some(JournalEntry { input: Input::Load { mut settings, read }, endpoints, .. }) = first
        else {
            return Err(damaged(path, "it does not begin with the loading of a tree"));
        };
        let (recorded, (changed, period)) = (settings.sources, changes.sources()?);
        if period.is_some_and(|period| period != settings.tick_period) {
            log::warn!("`tick_hz` is not applied: a replay ticks at the recorded times");
        }
        let of_config =
            BTreeSet::from_iter(read.files.listed().chain(recorded.config_file.as_deref()));
        let is_config = |name: &str| of_config.contains(name);
        let is_replaced = |name: &&String| {
            !name.ends_with(MANIFEST)
                && if is_config(name) { changes.config.is_some() } else { changes.tree.is_some() }
        };
        let replaced: Vec<_> = read.files.sources.keys().filter(is_replaced).cloned().collect();
        let changed = Sources { tree_file: changes.tree.clone().unwrap_or_default(), ..changed };
        settings.sources = with_changes(recorded, &changed);
        let mut mission =
            Mission::load(registry, *settings, kept_files(read.files, &replaced), interfaces)?;
        mission.watch_transitions(true);
        // A file that begins between two runs has those that nodes had named by then.
        for recorded in &endpoints {
            let is_same = |_: &str, kind: &EndpointKind| {
                EndpointName::of(&Endpoint { name: recorded.name.clone(), kind: kind.clone() })
                    == *recorded
            };
            expect_endpoints(&mut mission, [&recorded.name].into_iter(), is_same);
        }
        let mut endpoint_map = EndpointMap::default();
        let made_up = endpoint_map.update(endpoints, mission.endpoints().all());
        let (now, path) = (Duration::ZERO, path.into());
        Ok(Replay {
            mission,
            now,
            start: None,
            first_transition: None,
            first_command: None,
            was_refused: false,
            begins_between_runs: false,
            had_goal_in_doubt: false,
            path,
            recording,
            replaced,
            changed,
            endpoints: endpoint_map,
            made_up,
        })
    }

    /// What is amiss with the file, such as a missing end.
    pub fn warnings(&self) -> &[String] {
        self.recording.warnings()
    }

    pub(super) fn error(&self, cause: &str) -> LoadError {
        damaged(&self.path, cause)
    }

    /// Applies the next input, whose entry and time in the bag `watch` sees.
    /// `None` once there is none, or a command has differed.
    pub fn step(
        &mut self,
        watch: impl FnOnce(&JournalEntry, Duration),
    ) -> Result<Option<Moment>, LoadError> {
        if self.first_command.is_some() {
            return Ok(None);
        }
        let Some(entry) =
            self.recording.next_entry().map_err(|cause| damaged(&self.path, cause))?
        else {
            return Ok(None);
        };
        watch(&entry, self.recording.time_in_bag(&entry));
        let (ticks, is_checkpoint) =
            (self.mission.tick_count(), matches!(entry.input, Input::Checkpoint(_)));
        self.now = entry.clocks.steady;
        self.start = self.start.or(entry.clocks.ros.map(|ros| ros.saturating_sub(self.now)));
        let reads = entry.reads.into_iter().map(|read| Files {
            is_closed: self.replaced.is_empty() && self.changed.tree_file.is_empty(),
            ..kept_files(read.files, &self.replaced)
        });
        self.mission.expect_outside(entry.answers, reads);
        self.repeat(entry.clocks, entry.input);
        self.made_up = self.endpoints.update(entry.endpoints, self.mission.endpoints().all());
        self.had_goal_in_doubt |= self.mission.has_goal_in_doubt();
        self.mission.take_state_changes().for_each(drop);
        let changes: Vec<_> = self.mission.take_transitions().flatten().collect();
        let commands: Vec<_> = self.mission.take_commands().collect();

        if self.first_transition.is_none() {
            let same = |a: &NamedChange, b: &NamedChange| {
                (&a.path, a.change.previous, a.change.word())
                    == (&b.path, b.change.previous, b.change.word())
            };
            let words = |named: &NamedChange| {
                format!("{} {} -> {}", named.path, named.change.previous, named.change.word())
            };
            self.first_transition =
                self.difference(&entry.transitions.concat(), &changes, same, words);
        }
        let own: Vec<_> = self
            .mission
            .endpoints()
            .all()
            .iter()
            .map(EndpointName::of)
            .filter(|_| !commands.is_empty())
            .collect();
        // A log of the transitions differs as soon as they do, and would hide what else does.
        let is_left_out = |command: &NamedCommand| {
            !self.replaced.is_empty()
                && self.mission.log_topics().any(|topic| full_name(topic) == command.endpoint)
        };
        let named = |commands: &[Command], endpoints| {
            let has_reasons = self.recording.version > 1;
            let all =
                commands.iter().map(|command| NamedCommand::of(command, endpoints, has_reasons));
            all.filter(|command| !is_left_out(command)).collect::<Vec<_>>()
        };
        let (recorded, replayed) =
            (named(&entry.commands, &self.endpoints.recorded), named(&commands, &own));
        self.first_command =
            self.difference(&recorded, &replayed, NamedCommand::eq, NamedCommand::words);
        if let (Some(difference), Some((a, b))) =
            (&mut self.first_command, recorded.iter().zip(&replayed).find(|(a, b)| a != b))
        {
            a.point_at_field(b, difference);
        }

        let traffic = commands
            .iter()
            .filter_map(|command| Occurrence::of(command, self.mission.endpoints().all()))
            .collect();
        let tick = Some(self.mission.tick_count()).filter(|now| *now > ticks && !is_checkpoint);
        Ok(Some(Moment { time: self.now, tick, changes, traffic, ..Moment::default() }))
    }

    /// Applies an input as this mission can take it. A changed tree has other endpoints, or lacks some.
    fn repeat(&mut self, clocks: Clocks, input: Input) {
        self.made_up.drain(..).for_each(|event| self.mission.handle(clocks, event));
        let inputs = match input {
            Input::Event(event) => match self.endpoints.translate(event) {
                events if events.is_empty() => vec![Input::Time],
                events => events.into_iter().map(Input::Event).collect(),
            },
            Input::Reload(Some(mut read)) => {
                read.files = kept_files(read.files, &self.replaced);
                read.sources = read.sources.map(|it| Box::new(with_changes(*it, &self.changed)));
                vec![Input::Reload(Some(read))]
            }
            Input::Checkpoint(mut checkpoint) => {
                self.begins_between_runs = true;
                checkpoint.robot.renumber(|source| self.endpoints.own(source).collect());
                vec![Input::Checkpoint(checkpoint)]
            }
            other => vec![other],
        };
        // What the recorded mission refused, this one refuses too.
        self.was_refused = false;
        for input in inputs {
            self.was_refused |= self.mission.apply(clocks, input).is_err();
        }
    }

    fn difference<T>(
        &self,
        recorded: &[T],
        replayed: &[T],
        same: impl Fn(&T, &T) -> bool,
        words: impl Fn(&T) -> String,
    ) -> Option<Difference> {
        let agreed = recorded.iter().zip(replayed).take_while(|(a, b)| same(a, b)).count();
        let (recorded, replayed) =
            (recorded.get(agreed).map(&words), replayed.get(agreed).map(&words));
        (recorded.is_some() || replayed.is_some()).then(|| Difference {
            time: self.now,
            tick: self.mission.tick_count(),
            recorded,
            replayed,
            note: self.note(),
        })
    }

    fn note(&self) -> Option<&'static str> {
        if self.recording.version == 1 && self.had_goal_in_doubt {
            Some(
                "the run met behaviour that has since been corrected: a goal whose server was lost or silent counted as ended",
            )
        } else if self.recording.version == 1 && self.mission.endpoints().distribution.is_some() {
            Some(
                "the run may have met behaviour that has since been corrected: Nav2's nodes kept error codes, paths and turns from run to run, and waited longer for a dead server",
            )
        } else if self.begins_between_runs && !self.mission.serves() {
            Some(
                "the file begins between two runs, and lacks what your own nodes or Nav2's remembered of those before",
            )
        } else {
            None
        }
    }
}

/// The recorded sources, but for what `changed` gives.
fn with_changes(recorded: Sources, changed: &Sources) -> Sources {
    let Sources { tree_file, config_file, main_tree, dialect, parameters, .. } = changed.clone();
    Sources {
        tree_file: if tree_file.is_empty() { recorded.tree_file } else { tree_file },
        config_file: config_file.or(recorded.config_file),
        main_tree: main_tree.or(recorded.main_tree),
        dialect: dialect.or(recorded.dialect),
        parameters: [recorded.parameters, parameters].concat(),
        skips_lints: true,
        ..recorded
    }
}

fn kept_files(mut files: Files, replaced: &[String]) -> Files {
    files.sources.retain(|name, _| !replaced.contains(name));
    files
}

/// A command free of its mission's numbering of endpoints.
#[derive(PartialEq)]
struct NamedCommand {
    endpoint: String,
    /// Its kind and all its fields but the endpoint and the message.
    rest: serde_json::Value,
    message: Option<Message>,
}

impl NamedCommand {
    /// Unless the recording `has_reasons`, a result's text for why is left out.
    fn of(command: &Command, endpoints: &[EndpointName], has_reasons: bool) -> Self {
        let mut command = command.clone();
        if let Command::EndGoal { result, .. } = &mut command
            && let Some((field, _)) = reason_field(result).filter(|_| !has_reasons)
            && let Ok(bare) = result.with(&[(field, "".into())])
        {
            *result = bare;
        }
        let endpoint = std::mem::replace(command.endpoint_mut(), EndpointId(0));
        NamedCommand {
            endpoint: endpoints
                .get(endpoint.0)
                .map(|endpoint| full_name(&endpoint.name))
                .unwrap_or_default(),
            rest: serde_json::to_value(&command).unwrap_or_default(),
            message: command.message_mut().cloned(),
        }
    }

    fn kind(&self) -> String {
        self.rest
            .as_object()
            .and_then(|variant| variant.keys().next())
            .map(|kind| kind.trim_start_matches("send_").replace('_', " "))
            .unwrap_or_default()
    }

    fn words(&self) -> String {
        let message =
            self.message.clone().map(|message| format!(" {}", Value::from(message).abridged()));
        let is_accepted = self.rest["answer_goal"]["accept"].as_bool();
        let answer =
            is_accepted.map(|is_accepted| if is_accepted { "accepted" } else { "rejected" });
        let end = self.rest["end_goal"]["end"].as_str().or(answer).map(|end| format!(" {end}"));
        format!(
            "{} {}{}{}",
            self.kind(),
            self.endpoint,
            end.unwrap_or_default(),
            message.unwrap_or_default()
        )
    }

    /// If the two differ only inside their messages, shows the first field that does.
    fn point_at_field(&self, other: &NamedCommand, difference: &mut Difference) {
        let is_alike = (&self.endpoint, &self.rest) == (&other.endpoint, &other.rest);
        let Some((a, b)) = self.message.clone().zip(other.message.clone()).filter(|_| is_alike)
        else {
            return;
        };
        let (path, a, b) = Value::from(a).first_difference(b.into());
        let words = |value: Value| {
            Some(format!("{} {} with {path}: {}", self.kind(), self.endpoint, value.abridged()))
        };
        (difference.recorded, difference.replayed) = (words(a), words(b));
    }
}
