//! The runner's only ways in. Each call can be written down with all that came of it, and a runner
//! that is given the same calls again does the same again.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{NamedChange, Order, RootState, Runner, Settings};
use crate::engine::Value;
use crate::load::Files;
use crate::message::Message;
use crate::robot::protocol::{Clocks, Command, Endpoint, Event, Qos, Role};
use crate::robot::stored::exact_values;

/// One call of the runner.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Input {
    Load {
        settings: Box<Settings>,
        read: Reading,
    },
    Event(Event),
    Order(Order),
    Set(#[serde(with = "exact_values")] Vec<(String, Value)>),
    /// `None` if it failed, and so changed nothing.
    Reload(Option<Reading>),
    Step {
        ticked: bool,
    },
}

/// All that a load read from the disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Reading {
    pub files: Files,
    /// The text of each ROS type, by name.
    pub definitions: BTreeMap<String, String>,
}

/// What tells an endpoint from the others, in any tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EndpointName {
    pub name: String,
    pub role: String,
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    qos: Option<Qos>,
}

impl EndpointName {
    pub fn of(endpoint: &Endpoint) -> Self {
        let Endpoint { name, role } = endpoint;
        EndpointName {
            name: name.clone(),
            role: role_word(role).into(),
            type_name: role.type_name().into(),
            qos: role.qos(),
        }
    }
}

fn role_word(role: &Role) -> &'static str {
    match role {
        Role::ActionClient(_) => "action_client",
        Role::ActionServer(_) => "action_server",
        Role::ServiceClient(_) => "service_client",
        Role::ServiceServer(_) => "service_server",
        Role::Subscription(..) => "subscription",
        Role::Publisher(..) => "publisher",
    }
}

/// A call with the clocks that it read and all that came of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub clocks: Clocks,
    pub input: Input,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub endpoints: Vec<EndpointName>,
    /// A list for each tick or halt.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transitions: Vec<Vec<NamedChange>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    #[serde(skip)]
    pub states: Vec<RootState>,
    /// If the tree was replaced: its description, and each node's path and ID.
    #[serde(skip)]
    pub new_tree: Option<(String, Vec<(String, String)>)>,
}

impl Entry {
    /// The event's message, then those of the commands.
    pub fn messages_mut(&mut self) -> impl Iterator<Item = &mut Message> {
        let heard =
            if let Input::Event(event) = &mut self.input { event.message_mut() } else { None };
        heard.into_iter().chain(self.commands.iter_mut().filter_map(Command::message_mut))
    }
}

/// Takes each entry without blocking, and says whether it wants more.
pub(super) type Journal = Box<dyn FnMut(Entry) -> bool + Send>;

/// How long the runner's lists were before a call.
#[derive(Default)]
struct Marks {
    endpoints: usize,
    transitions: usize,
    commands: usize,
    states: usize,
    generation: Option<u64>,
}

impl Runner {
    /// Takes note of an event. The next step acts on it.
    pub fn handle(&mut self, clocks: Clocks, event: Event) {
        let kept = self.journal.is_some().then(|| Input::Event(event.clone()));
        self.call(clocks, |runner| runner.take_event(event), |_, ()| kept);
    }

    /// Ticks if a tick is due or something has happened, and sends what the nodes asked for.
    pub fn step(&mut self, clocks: Clocks) {
        let ticks = self.tick_count;
        self.call(clocks, Runner::act, |runner, ()| {
            Some(Input::Step { ticked: runner.tick_count > ticks })
        });
    }

    /// Carries an order out, or says why it cannot be. A step must follow.
    pub fn order(&mut self, clocks: Clocks, order: Order) -> Result<(), String> {
        self.call(clocks, |runner| runner.obey(order), |_, _| Some(Input::Order(order)))
    }

    /// Sets root entries by their dotted keys, all or none. A step must follow.
    pub fn set(&mut self, clocks: Clocks, entries: &[(String, Value)]) -> Result<(), String> {
        self.call(
            clocks,
            |runner| runner.set_entries(entries),
            |_, _| Some(Input::Set(entries.to_vec())),
        )
    }

    /// Reads the files again, and replaces the tree if they load and `open` takes each new
    /// endpoint. Otherwise nothing changes. A step must follow.
    pub fn reload(
        &mut self,
        clocks: Clocks,
        open: &mut dyn FnMut(&Endpoint) -> Result<(), String>,
    ) -> Result<(), String> {
        let input = |runner: &Runner, reloaded: &Result<(), String>| {
            Some(Input::Reload(reloaded.is_ok().then(|| runner.reading())))
        };
        self.call(clocks, |runner| runner.replace_mission(open), input)
    }

    /// Makes a recorded call again. A reload reads the files of [`Self::set_files`].
    pub fn repeat(&mut self, clocks: Clocks, input: Input) {
        match input {
            Input::Event(event) => self.handle(clocks, event),
            Input::Order(order) => drop(self.order(clocks, order)),
            Input::Set(entries) => drop(self.set(clocks, &entries)),
            Input::Reload(Some(_)) => drop(self.reload(clocks, &mut |_| Ok(()))),
            Input::Load { .. } | Input::Reload(None) => self.advance(clocks),
            Input::Step { ticked } => {
                // A node may have woken the tree from another thread.
                self.has_news |= ticked;
                self.step(clocks);
            }
        }
    }

    /// The topics on which libraries publish the transitions.
    pub fn log_topics(&self) -> impl Iterator<Item = &str> {
        self.mission.logs.iter().map(|log| &*self.endpoints()[log.publisher.0].name)
    }

    /// Files for the next reload to take as read.
    pub fn set_files(&mut self, files: Files) {
        self.settings.sources.files = files;
    }

    /// Hands `journal` the load, and from now on every call. It must come before any.
    pub fn keep_journal(&mut self, journal: impl FnMut(Entry) -> bool + Send + 'static) {
        self.journal = Some(Box::new(journal));
        self.stage.keep_transitions(true);
        let input = Input::Load { settings: Box::new(self.settings.clone()), read: self.reading() };
        self.write_down(Clocks::default(), input, &Marks::default());
    }

    /// Whether the host wants transitions from [`Self::take_transitions`].
    pub fn watch_transitions(&mut self, is_wanted: bool) {
        self.is_watched = is_wanted;
        self.stage.keep_transitions(is_wanted || self.journal.is_some());
    }

    fn reading(&self) -> Reading {
        Reading {
            files: self.mission.files.clone(),
            definitions: self.stage.link_ref().interfaces.used_definitions(),
        }
    }

    fn call<T>(
        &mut self,
        clocks: Clocks,
        work: impl FnOnce(&mut Runner) -> T,
        input: impl FnOnce(&Runner, &T) -> Option<Input>,
    ) -> T {
        let marks = self.journal.is_some().then(|| Marks {
            endpoints: self.endpoints().len(),
            transitions: self.stage.transitions.len(),
            commands: self.stage.link_ref().commands.len(),
            states: self.state_changes.len(),
            generation: Some(self.stage.generation),
        });
        self.advance(clocks);
        let result = work(self);
        if let Some(marks) = marks
            && let Some(input) = input(self, &result)
        {
            self.write_down(clocks, input, &marks);
        }
        result
    }

    fn write_down(&mut self, clocks: Clocks, input: Input, since: &Marks) {
        let transitions = match self.is_watched {
            true => self.stage.transitions[since.transitions..].to_vec(),
            false => self.stage.transitions.split_off(since.transitions),
        };
        let names =
            || self.tree().nodes().map(|(node, _)| (node.path(), node.id().to_owned())).collect();
        let entry = Entry {
            clocks,
            input,
            endpoints: self.endpoints()[since.endpoints..].iter().map(EndpointName::of).collect(),
            transitions,
            commands: self.stage.link_ref().commands[since.commands..].to_vec(),
            states: self.state_changes[since.states..].to_vec(),
            new_tree: (since.generation != Some(self.stage.generation))
                .then(|| (self.description(), names())),
        };
        if !self.journal.as_mut().is_some_and(|journal| journal(entry)) {
            self.journal = None;
            self.watch_transitions(self.is_watched);
        }
    }
}
