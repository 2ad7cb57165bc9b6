//! The one way into a running mission, which the journal watches.

use super::checkpoint::{Checkpoint, TreeCheckpoint};
use super::journal::{FilesRead, Journal};
use super::served_actions::loaded_trees;
use super::{
    Input, JournalEntry, JournalWish, Mission, Operation, Project, ProjectFiles, Refusal, Sources,
    entries,
};
use crate::engine::{ScopeId, Value};
use crate::load::{Checks, Files, Report};
use crate::protocol::{Clocks, Command, Endpoint, EndpointName, Event, PluginAnswer};
use crate::robot::Endpoints;

/// How long the mission's lists were before an input.
#[derive(Default)]
struct Marks {
    endpoints: usize,
    transitions: usize,
    commands: usize,
    states: usize,
    generation: Option<u64>,
}

impl Mission {
    /// The one way to change a running mission.
    pub fn apply(&mut self, clocks: Clocks, input: Input) -> Result<(), Refusal> {
        if let Input::Reload(Some(read)) = input {
            return self
                .reload(clocks, read.files, read.sources.map(|sources| *sources), |_| Ok(()));
        }
        self.restart_journal_if_wished(clocks, &input);
        let (marks, ticks) = (self.marks(), self.schedule.tick_count);
        let mut noted = marks.is_some().then(|| input.clone());
        self.advance(clocks);
        let outcome = self.take(input);
        if let Some(Input::Step { ticked }) = &mut noted {
            *ticked = self.schedule.tick_count > ticks;
        }
        self.conclude(clocks, noted.zip(marks));
        outcome
    }

    /// [`Self::apply`] for an event, which is never refused.
    pub fn handle(&mut self, clocks: Clocks, event: Event) {
        let _ = self.apply(clocks, Input::Event(event));
    }

    /// [`Self::apply`] for a step, which is never refused.
    pub fn step(&mut self, clocks: Clocks) {
        let _ = self.apply(clocks, Input::Step { ticked: false });
    }

    /// [`Self::apply`] for a reload, which reads all files but `files` again. Nothing changes unless
    /// they load and `open` takes their endpoints. `changed` takes the place of the mission's sources.
    pub fn reload<E: From<Refusal>>(
        &mut self,
        clocks: Clocks,
        files: Files,
        changed: Option<Sources>,
        open: impl FnOnce(&Endpoints) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.exit_code.is_some() {
            return Err(Refusal::Exiting.into());
        }
        // What has been restored is the tree's by now, which may have unset it.
        self.settings.sources.restored.retain(|key, _| !self.project.kept_keys.contains(key));
        let mut wanted = changed.clone().unwrap_or_else(|| self.settings.sources.clone());
        wanted.loaded_trees.retain(|(action, tree)| self.project.is_default_tree(action, tree));
        let (sources, mut report) = (&wanted, Report::default());
        let kept = Some(self.active.tree.blackboard()).filter(|_| !sources.is_unconfigured);
        let endpoints = self.active.robot().endpoints().for_reload();
        let loaded =
            ProjectFiles::read(&self.base, sources, files, &mut report).and_then(|files| {
                Project::load(
                    &self.base,
                    sources,
                    files,
                    kept,
                    Checks::default(),
                    endpoints,
                    &mut report,
                )
            });
        let (loaded, warnings) = report.into_result(loaded).map_err(Refusal::from)?;
        open(&loaded.endpoints)?;
        warnings.iter().for_each(|warning| warning.log());

        let marks = self.marks();
        self.advance(clocks);
        self.settings.sources = wanted;
        self.replace_project(loaded);
        self.warn_of_unknown_breakpoints();
        let file = self.settings.sources.tree_file.clone();
        self.note("RELOAD", None, || file);
        let read = || FilesRead { sources: changed.map(Box::new), ..self.files_read() };
        let noted = marks.map(|marks| (Input::Reload(Some(read())), marks));
        self.conclude(clocks, noted);
        Ok(())
    }

    fn take(&mut self, input: Input) -> Result<(), Refusal> {
        match input {
            Input::Event(event) => self.take_event(event),
            Input::Operation(operation) => self.operate(operation)?,
            Input::Set(values) => self.set(ScopeId::ROOT, &values)?,
            Input::SetInSubtree(scope, values) => self.set(scope, &values)?,
            Input::Breakpoints(names) => self.set_breakpoints(names)?,
            Input::Force(forced) => self.force(&forced)?,
            Input::Step { ticked } => {
                self.schedule.needs_tick |= ticked;
                self.take_step();
            }
            Input::Checkpoint(checkpoint) => self.restore(*checkpoint),
            Input::SinglePass => self.take_single_pass(),
            Input::Load { .. } | Input::Reload(_) | Input::Time => {}
        }
        Ok(())
    }

    fn set(&mut self, scope: ScopeId, values: &[(String, Value)]) -> Result<(), Refusal> {
        if !self.active.tree.blackboard().has_scope(scope) {
            return Err(Refusal::NoSuchSubtree);
        }
        entries::set_all(self.active.tree.blackboard_mut(), scope, values)?;
        for (key, value) in values {
            self.note("SET", None, || format!("{key} = {}", value.abridged()));
            if scope == ScopeId::ROOT {
                self.warn_if_unused(key);
                self.server_entries.note_set(key);
            }
        }
        self.schedule.needs_tick = true;
        Ok(())
    }

    fn take_event(&mut self, event: Event) {
        let endpoints = self.active.robot().endpoints();
        if event.endpoint().is_some_and(|endpoint| !endpoints.is_open(endpoint))
            && !matches!(event, Event::GoalRequested { .. })
        {
            return;
        }
        match event {
            Event::GoalRequested { server, goal, message } => self.take_goal(server, goal, message),
            Event::CancelRequested { goal } => {
                let why = "the goal was cancelled";
                if self.served.running() == Some(goal) {
                    self.interrupt(true, why);
                } else {
                    self.served.cancel_queued(goal, why, &mut self.active.robot_mut().commands);
                }
            }
            Event::Requested { server, call, .. }
                if let Some(response) =
                    loaded_trees(&endpoints.all()[server.0].kind, self.project.tree_ids()) =>
            {
                self.active.robot_mut().commands.push(Command::Respond { server, call, response });
            }
            Event::Received { subscription, ref message } => {
                self.topics.receive(subscription, message, self.active.tree.blackboard_mut());
                self.take_goal_message(subscription, message);
                self.active.robot_mut().handle(event);
            }
            _ => self.active.robot_mut().handle(event),
        }
        self.schedule.needs_tick = true;
    }

    /// Hands `journal` the load, and from now on every input. It must come before any.
    pub fn keep_journal(&mut self, take: impl FnMut(JournalEntry) -> JournalWish + Send + 'static) {
        self.journal = Some(Journal { take: Box::new(take), wish: JournalWish::More });
        self.active.keep_transitions(true);
        self.active.robot_mut().answers = Some(Vec::new());
        self.note_load(Clocks::default(), Marks::default());
    }

    fn note_load(&mut self, clocks: Clocks, marks: Marks) {
        let load =
            Input::Load { settings: Box::new(self.settings.clone()), read: self.files_read() };
        self.conclude(clocks, Some((load, marks)));
    }

    fn restart_journal_if_wished(&mut self, clocks: Clocks, next: &Input) {
        let may_start_run = match next {
            Input::Step { .. } => self.schedule.will_start,
            Input::Operation(operation) => *operation == Operation::Start,
            Input::Event(Event::Received { subscription, .. }) => {
                self.project.is_goal_topic(*subscription)
            }
            _ => matches!(next, Input::Event(Event::GoalRequested { .. })),
        };
        let is_wished = self.journal.as_ref().is_some_and(|journal| match journal.wish {
            JournalWish::RestartBetweenRuns => true,
            JournalWish::RestartAtNextRun => may_start_run,
            JournalWish::More | JournalWish::End => false,
        });
        if is_wished && let Some((checkpoint, marks)) = self.checkpoint().zip(self.marks()) {
            self.note_load(clocks, Marks { endpoints: 0, generation: None, ..marks });
            let noted = self.marks().map(|marks| (Input::Checkpoint(Box::new(checkpoint)), marks));
            self.conclude(clocks, noted);
        }
    }

    /// `None` unless the mission is between two runs.
    fn checkpoint(&mut self) -> Option<Checkpoint> {
        if self.states.current.is_under_way()
            || self.has_goal_to_answer()
            || self.exit_code.is_some()
        {
            return None;
        }
        let robot = self.active.robot().checkpoint()?;
        // A replay from here knows neither what the last run wrote, nor the state of its nodes.
        if self.serves() {
            self.end_last_run();
            self.built = None;
        }
        Some(Checkpoint {
            robot,
            is_inactive: !self.is_active,
            is_stepping: self.debugger.is_stepping,
            server_entries: self.server_entries.clone(),
            tree: TreeCheckpoint::of(&mut self.active, !self.project.servers.is_empty()),
            clock: self.clock.clone(),
            schedule: self.schedule.clone(),
            state: self.states.current,
            first_messages: self.topics.wait,
        })
    }

    fn restore(
        &mut self,
        Checkpoint {
            clock,
            schedule,
            state,
            first_messages,
            tree,
            robot,
            is_inactive,
            is_stepping,
            server_entries,
        }: Checkpoint,
    ) {
        (self.is_active, self.debugger.is_stepping) = (!is_inactive, is_stepping);
        self.server_entries = server_entries.restored(&self.endpoints().interfaces);
        (self.clock, self.schedule, self.topics.wait) = (clock, schedule, first_messages);
        self.states.set(state);
        self.active.robot_mut().restore(robot);
        tree.restore(&mut self.active);
    }

    /// For a replay: what the plugins answer during the next input, and the files that it reads.
    pub fn expect_outside(
        &mut self,
        answers: Vec<PluginAnswer>,
        reads: impl Iterator<Item = Files>,
    ) {
        self.active.robot_mut().recorded_answers = answers.into();
        self.tree_reads.recorded = Some(reads.collect());
    }

    /// Opens an endpoint that a node is expected to name as it runs. It must come before any input.
    pub fn expect_endpoint(&mut self, Endpoint { name, kind }: Endpoint) {
        // If that cannot be, the node says why when it starts.
        let _ = self.active.robot_mut().edit_endpoints(|endpoints| endpoints.declare(&name, kind));
    }

    /// Whether the host wants transitions from [`Self::take_transitions`].
    pub fn watch_transitions(&mut self, is_wanted: bool) {
        self.is_watched = is_wanted;
        self.active.keep_transitions(is_wanted || self.journal.is_some());
    }

    fn files_read(&self) -> FilesRead {
        let definitions = self.active.robot().endpoints().interfaces.used_definitions();
        FilesRead { files: self.project.files.clone(), definitions, sources: None }
    }

    /// `None` if there is no journal.
    fn marks(&self) -> Option<Marks> {
        self.journal.is_some().then(|| Marks {
            endpoints: self.active.robot().endpoints().all().len(),
            transitions: self.active.transitions.len(),
            commands: self.active.robot().commands.len(),
            states: self.states.changes.len(),
            generation: Some(self.active.generation),
        })
    }

    /// Ends an input, and writes it down with all that has come of it since the marks.
    fn conclude(&mut self, clocks: Clocks, noted: Option<(Input, Marks)>) {
        self.active.robot_mut().close_dropped_endpoints(|server| self.served.has_goal_on(server));
        let Some((input, since)) = noted else { return };
        let transitions = match self.is_watched {
            true => self.active.transitions[since.transitions..].to_vec(),
            false => self.active.transitions.split_off(since.transitions),
        };
        let answers = self.active.robot_mut().answers.as_mut().map(std::mem::take);
        let robot = self.active.robot();
        let entry = JournalEntry {
            clocks,
            input,
            endpoints: robot.endpoints().all()[since.endpoints..]
                .iter()
                .map(EndpointName::of)
                .collect(),
            transitions,
            commands: robot.commands[since.commands..].to_vec(),
            answers: answers.unwrap_or_default(),
            reads: std::mem::take(&mut self.tree_reads.noted),
            states: self.states.changes[since.states..].to_vec(),
            new_tree: (since.generation != Some(self.active.generation))
                .then(|| (self.description().into(), self.active.names().clone())),
        };
        let Some(journal) = &mut self.journal else { return };
        journal.wish = (journal.take)(entry);
        if journal.wish == JournalWish::End {
            (self.journal, self.active.robot_mut().answers) = (None, None);
            self.watch_transitions(self.is_watched);
        }
    }
}
