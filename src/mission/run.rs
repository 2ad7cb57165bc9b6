//! The mission itself: how its parts work together to start, tick and halt.

use super::active_tree::ActiveTree;
use super::clock::MissionClock;
use super::entries::UnusedEntries;
use super::journal::{Journal, TreeReads};
use super::kept_topics::KeptTopics;
use super::notices::Notices;
use super::project::{LoadedProject, ServedTree};
use super::root_state::RootStates;
use super::schedule::Schedule;
use super::served_actions::{BuiltTree, RunSlots};
use super::served_goals::ServedGoals;
use super::server_entries::ServerEntries;
use super::stops::{Debugger, Stops};
use super::{
    FAILURE_LOG_TARGET, OnFinish, Operation, Project, ProjectFiles, Reason, Refusal, RootState,
    Settings,
};
use crate::engine::{Status, TickError, Tree};
use crate::load::{Checks, Files, LoadError, Registry, Report};
use crate::message::Interfaces;
use crate::plugin::Interrupted;
use crate::protocol::Clocks;
use crate::robot::{Endpoints, Robot};

pub(crate) struct Mission {
    /// The program's own nodes, to which a reload adds the config file's again.
    pub(super) base: Registry,
    pub(super) settings: Settings,
    pub(super) project: Project,
    pub(super) active: ActiveTree,
    pub(super) clock: MissionClock,
    pub(super) schedule: Schedule,
    pub(super) states: RootStates,
    pub(super) topics: KeptTopics,
    pub(super) served: ServedGoals,
    pub(super) built: Option<BuiltTree>,
    pub(super) server_entries: ServerEntries,
    pub(super) tree_reads: TreeReads,
    pub(super) debugger: Debugger,
    /// While a page wants them.
    pub(super) notices: Option<Notices>,
    /// Only a managed mission is ever not.
    pub(super) is_active: bool,
    pub(super) unused_entries: UnusedEntries,
    pub(super) exit_code: Option<u8>,
    pub(super) journal: Option<Journal>,
    /// Whether the host takes transitions.
    pub(super) is_watched: bool,
    /// Whether the host has cut a plugin's call short, for a halt that it has yet to pass on.
    is_owed_halt: bool,
}

impl Mission {
    /// Reads the files, of which `files` are taken as read. Warnings go to the log.
    pub fn load(
        base: Registry,
        settings: Settings,
        files: Files,
        interfaces: Interfaces,
    ) -> Result<Mission, LoadError> {
        let mut report = Report::default();
        let files = ProjectFiles::read(&base, &settings.sources, files, &mut report);
        Mission::new(base, settings, files, interfaces, report)
    }

    /// The same for files that have been read. `report` has what was wrong with them.
    pub fn new(
        base: Registry,
        settings: Settings,
        files: Option<ProjectFiles>,
        interfaces: Interfaces,
        mut report: Report,
    ) -> Result<Mission, LoadError> {
        let (sources, endpoints) = (&settings.sources, Endpoints::new(interfaces));
        let loaded = files.and_then(|files| {
            Project::load(&base, sources, files, None, Checks::default(), endpoints, &mut report)
        });
        let (loaded, warnings) = report.into_result(loaded)?;
        warnings.iter().for_each(|warning| warning.log());
        let mut mission = Mission::assemble(base, settings, loaded);
        for (key, _) in mission.settings.sources.parameters.clone() {
            mission.warn_if_unused(&key);
        }
        match mission.is_active.then(|| mission.load_default_trees()) {
            Some(Err(Refusal::Load(error))) => Err(error),
            _ => Ok(mission),
        }
    }

    pub(super) fn assemble(base: Registry, settings: Settings, loaded: LoadedProject) -> Mission {
        let LoadedProject { project, mut tree, endpoints } = loaded;
        // The high half, since goal IDs count up from the low.
        tree.blackboard_mut().random_seed = Some((settings.goal_seed >> 64) as u64);
        let robot = Robot::new(endpoints, settings.goal_seed);
        let topics = KeptTopics::new(&project.topics, &robot, tree.blackboard_mut());
        let mut active = ActiveTree::new(tree, robot);
        active.set_logs(&project.logs);
        let will_start = settings.autostart && project.servers.is_empty() && !settings.is_managed;
        Mission {
            active,
            clock: MissionClock::new(settings.use_sim_time),
            schedule: Schedule::new(
                project.tick_period.unwrap_or(settings.tick_period),
                will_start,
            ),
            states: RootStates::new(),
            topics,
            served: ServedGoals::default(),
            built: None,
            server_entries: ServerEntries::default(),
            tree_reads: TreeReads::default(),
            debugger: Debugger::default(),
            notices: None,
            is_active: !settings.is_managed,
            unused_entries: UnusedEntries::default(),
            exit_code: None,
            journal: None,
            is_watched: false,
            is_owed_halt: false,
            base,
            settings,
            project,
        }
    }

    /// Reads the clocks. The tree's timers fire now, so that a `Timeout` cancels on time.
    pub(super) fn advance(&mut self, clocks: Clocks) {
        let now = self.clock.advance(clocks, self.states.current == RootState::Paused);
        self.active.robot_mut().begin_input(now);
        self.active.tree.blackboard_mut().ros_now = Some(now.ros);
        if self.notices.is_some() {
            self.active.failures_mut().into_iter().for_each(|log| log.now = now.steady);
        }
        if let Err(error) = self.active.advance(now.tree) {
            self.fail(&error);
        }
    }

    pub(super) fn operate(&mut self, operation: Operation) -> Result<(), Refusal> {
        let (state, will_start) = (self.states.current, self.schedule.will_start);
        match (operation, state) {
            (Operation::Shutdown, _) => {
                self.halt("the node is shutting down");
                self.exit_code.get_or_insert(0);
            }
            _ if self.exit_code.is_some() => return Err(Refusal::Exiting),
            (Operation::Prepare, _) => {
                self.load_default_trees()?;
                self.warn_of_unknown_breakpoints();
            }
            (Operation::Activate, _) => {
                self.is_active = true;
                self.schedule.will_start =
                    self.settings.autostart && self.project.servers.is_empty();
            }
            (Operation::Deactivate, _) => {
                self.is_active = false;
                self.halt("the node was deactivated");
            }
            (Operation::Start, _) if !self.is_active => return Err(Refusal::Inactive),
            (Operation::Start, RootState::Running) => return Err(Refusal::RunningAlready),
            (Operation::Start, RootState::Paused) => return Err(Refusal::StartWhilePaused),
            (Operation::Start, _) => self.start_main_tree()?,
            (Operation::Halt, _)
                if state.is_under_way() || will_start || self.served.has_queue() =>
            {
                self.halt("the tree was halted");
            }
            (Operation::Pause, _) if state == RootState::Running || will_start => {
                self.note("PAUSED", None, String::new);
                self.active.robot_mut().pause();
                self.pause();
            }
            (Operation::Resume | Operation::Step, RootState::Paused) => {
                self.go_on(operation == Operation::Step)
            }
            (Operation::Resume | Operation::Step, _) => return Err(Refusal::NotPaused),
            (Operation::Pause, RootState::Paused) => return Err(Refusal::PausedAlready),
            (Operation::Halt | Operation::Pause, _) => return Err(Refusal::NotRunning),
        }
        Ok(())
    }

    /// Once the robot has been paused.
    pub(super) fn pause(&mut self) {
        self.schedule.will_start = false;
        self.set_state(RootState::Paused);
        if let Err(error) = self.project.plugins.pause(&mut self.active.tree) {
            self.active.with_tree(|tree| drop(tree.halt()));
            self.fail(&error);
        }
    }

    pub(super) fn take_step(&mut self) {
        if self.is_owed_halt {
            self.halt("the tree was halted");
        }
        self.schedule.needs_tick |= self.expire() | self.active.tree.take_wake_up();
        let is_due = self.clock.now().robot >= self.schedule.next_tick;
        if self.schedule.will_start && is_due {
            self.end_last_run();
            self.begin();
        }
        self.serve_next();
        if self.states.current == RootState::Running
            && !self.topics.holds_tick(self.active.robot())
            && (self.schedule.needs_tick || is_due)
        {
            self.tick(false);
            // What is still awake has had its extra ticks, and waits for the next regular one.
            self.schedule.needs_tick = self.active.tree.take_wake_up_from_outside();
        }
        self.schedule.needs_tick |= self.active.robot_mut().dispatch();
        self.serve_next();
    }

    pub(super) fn take_single_pass(&mut self) {
        self.expire();
        if !matches!(self.states.current, RootState::Error | RootState::Paused) {
            // Passes follow one another as ticks do, so only a halt ends a run.
            if self.states.current == RootState::Halted {
                self.end_last_run();
            }
            self.begin();
            self.tick(true);
            self.active.robot_mut().dispatch();
        }
    }

    /// Acts on the limits that have passed, and says whether the tree needs a tick.
    fn expire(&mut self) -> bool {
        self.active.with_robot(|tree, robot| {
            robot.expire() | self.topics.expire(robot, tree.blackboard_mut())
        })
    }

    fn tick(&mut self, is_single_pass: bool) {
        let now = self.clock.now();
        self.schedule.count_tick(now.robot);
        let (plugins, generation) = (&self.project.plugins, self.active.generation);
        let stops =
            Stops::before_tick(&self.settings.breakpoints, self.debugger.is_stepping, &self.active);
        let first_stop = |tree: &Tree| stops.as_ref()?.first(tree);
        self.active.begin_tick(self.schedule.tick_count, stops.is_some());
        let ticked = self.active.with_tree(|tree| {
            plugins.prepare(tree, generation)?;
            match is_single_pass {
                true => tree.tick(now.tree),
                false => tree.tick_until(now.tree, |tree| first_stop(tree).is_some()),
            }
        });
        let stop = first_stop(&self.active.tree);
        self.active.end_tick();
        if self.served.running().is_some() {
            let is_running = matches!(ticked, Ok(Status::Running));
            self.active.with_robot(|tree, robot| {
                self.served.send_feedback(is_running, tree.blackboard(), robot)
            });
        }
        let failure = self.active.take_last_failure();
        match ticked {
            Ok(status) => {
                let end = (status != Status::Running)
                    .then(|| (RootState::Done(status), self.account_of(status, failure)));
                match (stop, end) {
                    (Some(uid), end) => self.stop_at(uid, end),
                    (None, Some((state, why))) => self.finish(state, &why),
                    (None, None) => {}
                }
            }
            Err(error) => self.fail(&error),
        }
        self.active.robot_mut().stop_holding();
    }

    /// Why the tree has ended with `status`. `failure` is the node that best explains a FAILURE.
    fn account_of(&self, status: Status, failure: Option<(u32, Option<Reason>)>) -> String {
        let mut why = format!("Tree finished with status: {status}");
        if let Some((uid, reason)) = failure.filter(|_| status == Status::Failure) {
            why += &format!(": `{}` failed", self.active.names()[uid as usize - 1].0);
            why.extend(reason.iter().map(|reason| format!(": {reason}")));
            // The log leaves out a condition's repeats, but these values have ended the run.
            if self.settings.on_finish != OnFinish::Repeat
                && reason.is_some_and(|it| !self.active.tracker().has_logged(uid, &it))
            {
                log::info!(target: FAILURE_LOG_TARGET, "{why}");
            }
        }
        why
    }

    /// Takes back what nodes wrote for the last run alone.
    pub(super) fn end_last_run(&mut self) {
        self.active.with_robot(|tree, robot| robot.run_outputs.begin_run(tree.blackboard_mut()));
    }

    fn start_main_tree(&mut self) -> Result<(), Refusal> {
        if !self.project.has_main_tree() {
            return Err(Refusal::NoMainTree);
        }
        if self.served.holds_end() || self.served.has_queue() {
            return Err(Refusal::Serving);
        }
        if self.project.servers.is_empty() {
            self.end_last_run();
            self.active.forget_states();
        } else {
            self.rebuild(None)?;
        }
        self.begin();
        Ok(())
    }

    /// Builds a tree afresh on the root blackboard, in place of one that is not running.
    pub(super) fn rebuild(
        &mut self,
        served: Option<ServedTree>,
    ) -> Result<Option<RunSlots>, Refusal> {
        self.end_last_run();
        let (mut tree, slots) = self.active.with_robot(|old, robot| {
            robot
                .edit_endpoints(|endpoints| self.project.build(served, old.blackboard(), endpoints))
        })?;
        self.topics.compile_scripts(tree.blackboard_mut());
        self.active.replace(tree);
        self.built = None;
        Ok(slots)
    }

    pub(super) fn begin(&mut self) {
        (self.schedule.will_start, self.schedule.needs_tick) = (false, true);
        self.set_state(RootState::Running);
    }

    fn fail(&mut self, error: &TickError) {
        if error.cause.is::<Interrupted>() {
            log::warn!("{error}");
            self.is_owed_halt = true;
            return;
        }
        self.report(error);
        self.finish(RootState::Error, &error.to_string());
    }

    fn report(&mut self, error: &TickError) {
        self.active.report(error);
        self.note("ERROR", Some(error.uid), || error.cause.to_string());
    }

    /// The tree has ended by itself.
    pub(super) fn finish(&mut self, state: RootState, why: &str) {
        self.set_state(state);
        self.end_debugging(
            self.settings.on_finish == OnFinish::Repeat && state != RootState::Error,
        );
        if self.served.running().is_some() {
            return self.end_served_goal(state, false, why);
        }
        match self.settings.on_finish {
            OnFinish::Repeat => self.schedule.will_start = state != RootState::Error,
            OnFinish::Exit if self.project.servers.is_empty() => {
                self.exit_code = Some(state.exit_code());
            }
            OnFinish::Exit | OnFinish::Idle => {}
        }
    }

    /// Halts the tree, and aborts the served goals that run or wait.
    pub(super) fn halt(&mut self, why: &str) {
        self.served.abort_queue(why, &mut self.active.robot_mut().commands);
        self.interrupt(false, why);
    }

    /// Halts the tree, and ends the served goal that it runs for.
    pub(super) fn interrupt(&mut self, is_cancel: bool, why: &str) {
        self.is_owed_halt = false;
        let was_under_way =
            std::mem::take(&mut self.schedule.will_start) || self.states.current.is_under_way();
        let halted = self.active.with_tree(|tree| tree.halt());
        if let Err(error) = &halted {
            self.report(error);
        }
        if was_under_way {
            self.end_debugging(false);
            self.set_state(if halted.is_ok() { RootState::Halted } else { RootState::Error });
        }
        self.end_served_goal(RootState::Halted, is_cancel, why);
    }

    fn end_served_goal(&mut self, state: RootState, is_cancel: bool, why: &str) {
        let now = self.clock.now().steady;
        self.served.end(state, is_cancel, why, self.active.tree.blackboard_mut(), now);
    }

    fn set_state(&mut self, state: RootState) {
        if self.states.set(state) == RootState::Paused {
            self.active.robot_mut().resume();
        }
    }

    pub(super) fn replace_project(
        &mut self,
        LoadedProject { project, mut tree, endpoints }: LoadedProject,
    ) {
        let was_running = self.served.running().is_none()
            && (self.states.current == RootState::Running || self.schedule.will_start);
        self.halt("the tree was reloaded");
        self.end_last_run();
        if self.settings.sources.is_unconfigured {
            let blackboard = self.active.tree.blackboard_mut();
            let keys =
                Vec::from_iter(blackboard.entries().into_iter().map(|(key, _)| key.to_owned()));
            keys.iter().for_each(|key| drop(blackboard.remove(key)));
            self.server_entries = ServerEntries::default();
        }
        // The halt's own scripts may have written entries since the new tree took its copy.
        tree.blackboard_mut().take_root_entries(self.active.tree.blackboard());
        self.active.robot_mut().edit_endpoints(|old| *old = endpoints);
        self.topics = KeptTopics::new(&project.topics, self.active.robot(), tree.blackboard_mut());
        self.active.set_logs(&project.logs);
        self.active.replace(tree);
        self.schedule.period = project.tick_period.unwrap_or(self.settings.tick_period);
        (self.project, self.built) = (project, None);
        if was_running && self.project.has_main_tree() {
            self.begin();
        }
    }
}
