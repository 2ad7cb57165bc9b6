//! A test that repeats a recorded run.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use super::document::Yaml;
use super::exchanges::{RecordedServers, SeenExchange};
use super::replies::ScriptedOutcome;
use super::written_fields::{steady_fields, value_count, without_defaults};
use super::{Replay, Scenario};
use crate::engine::{Dialect, Value};
use crate::load::{Files, LoadError, Registry, locate};
use crate::message::{Interfaces, Message};
use crate::mission::{ForcedResult, Input, JournalEntry, Operation, RootState, Sources};
use crate::nav2::NAVIGATOR_NAME;
use crate::protocol::{Command, EndpointId, Event, GoalId};

/// A server whose replies have more values than this answers from the recording instead.
const MOST_VALUES: usize = 400;

/// What the tree sent, as an item of `in_order`.
enum Sent {
    Goal(String, Message),
    Cancel(String, GoalId),
    Call(String),
    Other(Yaml),
}

/// The first run of a recording, or all of its served goals.
pub(crate) struct RecordedRun {
    path: String,
    sources: Sources,
    files: Files,
    interfaces: Interfaces,
    tick_period: Duration,
    servers: RecordedServers,
    events: Vec<Yaml>,
    sent: Vec<Sent>,
    state: RootState,
    end: Duration,
}

impl RecordedRun {
    pub fn read(path: &str, registry: Registry) -> Result<RecordedRun, LoadError> {
        let mut servers = RecordedServers::default();
        let mut replay = Replay::open(path, registry, &Scenario::default(), |entry| {
            servers.add(entry, Duration::ZERO)
        })?;
        let (sources, files, events, sent, end) = Default::default();
        let (path, tick_period, state) = (path.into(), Duration::ZERO, RootState::Idle);
        let interfaces = replay.mission.endpoints().interfaces.clone();
        let mut run = RecordedRun {
            path,
            sources,
            files,
            interfaces,
            tick_period,
            servers,
            events,
            sent,
            state,
            end,
        };
        if let names @ [_, ..] = replay.mission.breakpoints() {
            run.add_event(Duration::ZERO, "breakpoints", Yaml::leaf(names.to_vec()));
        }
        let (mut has_ticked, mut is_over) = (false, false);
        // To the end, since a goal's fate may come after its tree's.
        loop {
            let (mut now, serves) = (run.end, replay.mission.serves());
            let (event_count, mut sets_in_subtree) = (run.events.len(), false);
            let watch = |entry: &JournalEntry, time| {
                sets_in_subtree = !is_over && matches!(entry.input, Input::SetInSubtree(..));
                now = time;
                run.servers.add(entry, now);
                is_over |= has_ticked && matches!(entry.input, Input::Reload(Some(_)));
                if !is_over {
                    run.add(entry, now, has_ticked || serves);
                }
            };
            let Some(moment) = replay.step(watch)? else { break };
            if replay.was_refused {
                run.events.truncate(event_count);
            } else if sets_in_subtree {
                return Err(replay.error("the page set a subtree's entry in it, which no test can"));
            }
            let mission = &replay.mission;
            if !has_ticked {
                (run.sources, run.files) = (mission.sources().clone(), mission.files().clone());
                run.tick_period = mission.tick_period();
            }
            if !has_ticked && moment.tick.is_some() && !mission.serves() {
                // The node waited for discovery, and heard its topics meanwhile.
                let halt = Yaml::map([("at_ms", Yaml::leaf(0)), ("halt", Yaml::leaf(true))]);
                run.events.insert(0, halt);
                run.add_event(now + Duration::from_nanos(999_999), "start", Yaml::leaf(true));
            }
            has_ticked |= moment.tick.is_some();
            if !is_over {
                (run.state, run.end) = (mission.state(), now);
            }
            is_over |=
                !mission.serves() && matches!(run.state, RootState::Done(_) | RootState::Error);
        }
        match replay.first_command.as_ref().filter(|_| !is_over) {
            Some(_) => {
                Err(replay.error("it does not replay as it was recorded, so its result is unknown"))
            }
            None if !has_ticked => Err(replay.error("no tree ran in it")),
            None => Ok(run),
        }
    }

    fn add_event(&mut self, time: Duration, key: &str, value: Yaml) {
        self.events.push(Yaml::map([("at_ms", Yaml::leaf(time.as_millis() as u64)), (key, value)]));
    }

    fn add(&mut self, entry: &JournalEntry, now: Duration, takes_operations: bool) {
        let names = &self.servers.names;
        let name = |endpoint: EndpointId| names.get(endpoint.0).cloned().unwrap_or_default();
        self.sent.extend(entry.commands.iter().filter_map(|command| match command.clone() {
            Command::SendGoal { client, message, .. } => Some(Sent::Goal(name(client), message)),
            Command::Call { client, .. } => Some(Sent::Call(name(client))),
            Command::Cancel { client, goal } => Some(Sent::Cancel(name(client), goal)),
            Command::EndGoal { server, end, .. } => {
                let outcome = Yaml::leaf(format!("{end:?}").to_lowercase());
                Some(Sent::Other(Yaml::map([
                    ("result", Yaml::leaf(name(server))),
                    ("outcome", outcome),
                ])))
            }
            _ => None,
        }));
        let is_accepted = || {
            entry.commands.iter().any(|it| matches!(it, Command::AnswerGoal { accept: true, .. }))
        };
        let yes = Yaml::leaf(true);
        let (key, value) = match &entry.input {
            Input::Set(values) => {
                ("set", Yaml::map(values.iter().map(|(key, it)| (&**key, Yaml::Leaf(it.clone())))))
            }
            Input::Breakpoints(names) => ("breakpoints", Yaml::leaf(names.clone())),
            Input::Force(ForcedResult { node, status }) => {
                ("force", Yaml::map([(&**node, Yaml::leaf(status.as_str()))]))
            }
            Input::Event(Event::GoalRequested { server, message, .. }) if is_accepted() => {
                let message = Yaml::given(without_defaults(message.clone()));
                ("goal", Yaml::map([("action", Yaml::leaf(name(*server))), ("message", message)]))
            }
            Input::Event(Event::CancelRequested { .. })
                if self.events.iter().any(|it| *it.get("goal") != Yaml::Blank) =>
            {
                ("cancel", yes)
            }
            Input::Operation(operation) if takes_operations => match operation {
                Operation::Start => ("start", yes),
                Operation::Pause => ("pause", yes),
                Operation::Resume => ("resume", yes),
                Operation::Step => ("step", yes),
                Operation::Halt | Operation::Shutdown | Operation::Deactivate
                    if self.state.is_under_way() =>
                {
                    ("halt", yes)
                }
                _ => return,
            },
            _ => return,
        };
        self.add_event(now, key, value);
    }

    /// The files of the test at `file`, that one first. `changes` names what to run in place of what
    /// was recorded. It expects the goals' fields and the calls if it `is_exact`.
    pub fn test_files(
        &self,
        file: &Path,
        changes: &Scenario,
        is_exact: bool,
    ) -> Vec<(PathBuf, String)> {
        let folder = file.parent().unwrap_or(Path::new(""));
        let stem = file.file_name().unwrap_or_default().to_string_lossy();
        let own_folder =
            format!("{}_files", stem.trim_end_matches(".yaml").trim_end_matches(".test"));
        let mut more = Vec::new();
        let Sources {
            tree_file,
            config_file,
            main_tree,
            dialect,
            parameters,
            restored,
            navigator,
            ..
        } = &self.sources;
        let mut place = |given: &Option<String>, recorded: Option<&String>| match (
            given,
            recorded.filter(|name| !name.is_empty()),
        ) {
            (Some(name), _) => Yaml::path(name, folder),
            (None, Some(name)) if locate(name).is_ok_and(|path| path.is_file()) => {
                Yaml::path(name, folder)
            }
            (None, Some(name)) => {
                let all = self.files.sources.iter();
                more = all
                    .map(|(name, it)| {
                        (folder.join(copy_of(name, &own_folder)), it.text.to_string())
                    })
                    .collect();
                Yaml::leaf(copy_of(name, &own_folder).display().to_string())
            }
            (None, None) => Yaml::Blank,
        };
        let (tree, config) =
            (place(&changes.tree, Some(tree_file)), place(&changes.config, config_file.as_ref()));
        let mut params = changes.params.as_deref().map(|name| Yaml::path(name, folder));
        if let (None, Some(navigator)) = (&params, navigator) {
            let section = Yaml::map([("ros__parameters", entries(navigator.0.iter().cloned()))]);
            let name = format!("{own_folder}/nav2_params.yaml");
            more.push((folder.join(&name), Yaml::map([(NAVIGATOR_NAME, section)]).to_yaml()));
            params = Some(Yaml::leaf(name));
        }
        let restored = restored.iter().filter_map(|(key, stored)| {
            Some((key.clone(), stored.restore(&self.interfaces).ok()?))
        });
        let is_cut = self.state.is_under_way();
        let bag = [("path", Yaml::path(&self.path, folder)), ("keep_running", Yaml::leaf(true))];
        let limit = if is_cut { self.end } else { self.end * 2 + Duration::from_secs(10) };
        let version = changes
            .dialect
            .as_ref()
            .map(|it| it.value)
            .or(dialect.map(|it| if it == Dialect::V3 { 3 } else { 4 }));
        let test = Yaml::map([
            ("description", Yaml::leaf("The tree does again what it did in the recording.")),
            ("tree", tree),
            ("config", config),
            ("params", params.unwrap_or_default()),
            (
                "interfaces",
                Yaml::list(changes.interfaces.iter().map(|name| Yaml::path(name, folder))),
            ),
            ("main_tree", Yaml::given(changes.main_tree.clone().or(main_tree.clone()))),
            ("dialect", Yaml::given(version.map(u32::from))),
            ("navigator", Yaml::given(navigator.as_ref().map(|_| true))),
            ("bag", Yaml::map(bag)),
            ("limit_ms", Yaml::leaf(limit.as_millis() as u64)),
            ("tick_ms", Yaml::leaf(self.tick_period.as_millis().max(1) as u64)),
            ("blackboard", entries(restored.chain(parameters.iter().cloned()))),
            (
                "servers",
                Yaml::map(self.servers.exchanges.iter().map(|(name, it)| (&**name, replies(it)))),
            ),
            ("events", Yaml::list(self.events.iter().cloned())),
            (
                "expect",
                Yaml::map([
                    ("status", Yaml::leaf(self.state.as_str())),
                    ("in_order", self.in_order(is_exact)),
                ]),
            ),
        ]);
        [(file.into(), test.to_yaml())].into_iter().chain(more).collect()
    }

    fn in_order(&self, is_exact: bool) -> Yaml {
        let (mut cancelled, mut called) = (BTreeSet::new(), BTreeSet::new());
        Yaml::list(self.sent.iter().filter_map(|sent| {
            match sent {
                Sent::Goal(name, message) => {
                    let mut fields = Vec::new();
                    if is_exact {
                        steady_fields("", &message.clone().into(), &mut fields);
                    }
                    Some(Yaml::map([("goal", Yaml::leaf(&**name)), ("with", entries(fields))]))
                }
                // A goal that ended by itself just as it was cancelled may end first here.
                Sent::Cancel(name, goal) => (cancelled.insert(*goal)
                    && self.servers.goal(*goal)?.was_cancelled())
                .then(|| Yaml::map([("cancel", Yaml::leaf(&**name))])),
                // How often a service is polled depends on the timing.
                Sent::Call(name) => (is_exact && called.insert(name))
                    .then(|| Yaml::map([("call", Yaml::leaf(&**name))])),
                Sent::Other(item) => Some(item.clone()),
            }
        }))
    }
}

/// Blank if there are none.
fn entries(values: impl IntoIterator<Item = (String, Value)>) -> Yaml {
    let entries =
        BTreeMap::from_iter(values.into_iter().map(|(key, value)| (key, Yaml::Leaf(value))));
    if entries.is_empty() { Yaml::Blank } else { Yaml::Map(entries) }
}

/// Where the copy of a recorded file goes. Files keep their places among each other, for their includes.
fn copy_of(name: &str, folder: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in Path::new(name.trim_start_matches("package://")).components() {
        match part {
            Component::Normal(part) => path.push(part),
            Component::ParentDir => drop(path.pop()),
            _ => {}
        }
    }
    Path::new(folder).join(path)
}

fn replies(exchanges: &[SeenExchange]) -> Yaml {
    let mut values = 0;
    let mut message = |value: Option<Value>| {
        let fields = without_defaults(Message::of(&value?)?)?;
        values += value_count(&fields);
        Some(fields)
    };
    let ms = |ms: u64| Yaml::given(Some(ms).filter(|ms| *ms > 0));
    let written = exchanges.iter().map(SeenExchange::reply).map(|reply| {
        let feedback = reply
            .feedback
            .into_iter()
            .map(|it| message(Some(it)).map_or(Yaml::map([]), Yaml::Leaf));
        let feedback = Yaml::list(feedback);
        Yaml::map([
            ("accept_ms", ms(reply.accept_ms)),
            ("run_ms", ms(reply.run_ms)),
            ("cancel_ms", ms(reply.cancel_ms)),
            ("outcome", Yaml::given(reply.outcome.map(ScriptedOutcome::word))),
            ("result", Yaml::given(message(reply.result))),
            ("response", Yaml::given(message(reply.response))),
            ("feedback", feedback),
            ("feedback_ms", Yaml::list(reply.feedback_ms.into_iter().map(Yaml::leaf))),
        ])
    });
    match Vec::from_iter(written) {
        written if values + written.len() > MOST_VALUES => Yaml::leaf("bag"),
        written if written.is_empty() => Yaml::List(vec![Yaml::map([])]),
        written => Yaml::List(written),
    }
}
