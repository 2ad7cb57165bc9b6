//! What an operator can ask: start, halt, pause, resume, reload, stop, and set entries.

use serde::{Deserialize, Serialize};

use super::{RootState, Runner};
use crate::engine::{Value, did_you_mean, nearest};
use crate::load::{Checks, Report};
use crate::message::ActionType;
use crate::robot::protocol::{Clocks, Endpoint};
use crate::robot::serve::RunSlots;
use crate::robot::{Mission, parameters};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Order {
    Start,
    Halt,
    Pause,
    Resume,
    /// Halts the tree, and exits with 0 once halted goals have ended.
    Shutdown,
}

impl Runner {
    pub(super) fn obey(&mut self, order: Order) -> Result<(), String> {
        match (order, self.state) {
            (Order::Shutdown, _) => {
                self.halt("the node is shutting down");
                self.exit_code.get_or_insert(0);
            }
            _ if self.exit_code.is_some() => return Err(EXITING.into()),
            (Order::Start, RootState::Running) => return Err("the tree is running already".into()),
            (Order::Start, RootState::Paused) => {
                return Err("the tree is paused; resume or halt it".into());
            }
            (Order::Start, _) => self.start_main_tree()?,
            (Order::Halt, state)
                if state.is_under_way() || self.starts_again || !self.queue.is_empty() =>
            {
                self.halt("the tree was halted");
            }
            (Order::Pause, state) if state == RootState::Running || self.starts_again => {
                self.starts_again = false;
                self.set_state(RootState::Paused);
                self.stage.link().pause();
            }
            (Order::Resume, RootState::Paused) => self.begin(),
            (Order::Resume, _) => return Err("the tree is not paused".into()),
            (Order::Pause, RootState::Paused) => return Err("the tree is paused already".into()),
            (Order::Halt | Order::Pause, _) => return Err("the tree is not running".into()),
        }
        Ok(())
    }

    fn start_main_tree(&mut self) -> Result<(), String> {
        if !self.mission.has_main_tree {
            return Err("there is no main tree: send a goal, or set `main_tree`".into());
        }
        if self.has_goal_to_answer() {
            return Err("a goal is being served".into());
        }
        if self.serves() {
            self.rebuild(None)?;
        } else {
            self.stage.forget_states();
        }
        self.begin();
        Ok(())
    }

    /// Builds a tree afresh on the root blackboard, in place of one that is not running.
    pub(super) fn rebuild(
        &mut self,
        served: Option<(&str, &ActionType)>,
    ) -> Result<Option<RunSlots>, String> {
        let mut report = Report::default();
        let built = self.stage.with_link(|tree, link| {
            self.mission.build(served, tree.blackboard(), Checks::default(), link, &mut report)
        });
        let ((tree, slots), _) = report.into_result(built).map_err(|error| error.to_string())?;
        self.stage.replace(tree);
        Ok(slots)
    }

    /// Halts the tree, and aborts the served goals that run or wait.
    fn halt(&mut self, why: &str) {
        self.abort_queue(why);
        self.interrupt(false, why);
    }

    /// Halts the tree, and ends the served goal that it runs for.
    pub(super) fn interrupt(&mut self, is_cancel: bool, why: &str) {
        let was_under_way = std::mem::take(&mut self.starts_again) || self.state.is_under_way();
        let halted = self.stage.with_tree(|tree| tree.halt());
        if let Err(error) = &halted {
            self.stage.report(error);
        }
        if was_under_way {
            self.set_state(if halted.is_ok() { RootState::Halted } else { RootState::Error });
        }
        self.end_run(RootState::Halted, is_cancel, why);
    }

    /// Halts the tree whatever its state, as a scenario's `halt` does.
    pub fn halt_tree(&mut self, clocks: Clocks) {
        self.advance(clocks);
        self.interrupt(false, "the tree was halted");
    }

    pub(super) fn replace_mission(
        &mut self,
        open: &mut dyn FnMut(&Endpoint) -> Result<(), String>,
    ) -> Result<(), String> {
        if self.exit_code.is_some() {
            return Err(EXITING.into());
        }
        let (mission, mut tree) = self.stage.with_link(|old, link| {
            let (mut opened, mut report) = (link.endpoints.len(), Report::default());
            let loaded = Mission::load(
                &self.base,
                &self.settings.sources,
                Some(old.blackboard()),
                Checks::default(),
                link,
                &mut report,
            );
            let loaded = report.into_result(loaded).map_err(|error| error.to_string()).and_then(
                |(loaded, warnings)| {
                    link.endpoints[opened..]
                        .iter()
                        .try_for_each(|endpoint| open(endpoint).map(|()| opened += 1))?;
                    warnings.iter().for_each(|warning| warning.log());
                    Ok(loaded)
                },
            );
            link.truncate(opened);
            loaded
        })?;
        let was_running =
            self.run.is_none() && (self.state == RootState::Running || self.starts_again);
        self.halt("the tree was reloaded");
        // The halt's own scripts may have written entries since the new tree took its copy.
        tree.blackboard_mut().take_root_entries(self.stage.tree.blackboard());
        self.stage.set_logs(&mission.logs);
        self.mission = mission;
        self.stage.replace(tree);
        self.feed_again();
        if was_running && self.mission.has_main_tree {
            self.begin();
        }
        Ok(())
    }

    pub(super) fn set_entries(&mut self, entries: &[(String, Value)]) -> Result<(), String> {
        let blackboard = self.stage.tree.blackboard_mut();
        let set_all = |blackboard: &mut _| {
            entries.iter().try_for_each(|(key, value)| parameters::set(blackboard, key, value))
        };
        if entries.len() > 1 {
            set_all(&mut blackboard.clone())?;
        }
        set_all(blackboard)?;
        entries.iter().for_each(|(key, _)| self.warn_if_unused(key));
        self.has_news = true;
        Ok(())
    }

    /// Writes a root entry as a program would, or a field of one as a parameter would.
    pub fn write(&mut self, key: &str, value: Value) -> Result<(), String> {
        self.has_news = true;
        match self.blackboard_mut() {
            blackboard if key.contains('.') => parameters::set(blackboard, key, &value),
            blackboard => blackboard.set(key, value).map_err(|error| error.to_string()),
        }
    }

    pub fn warn_if_unused(&mut self, key: &str) {
        let used = &self.mission.used_keys;
        let entry = key.split('.').next().unwrap_or(key);
        if !used.contains(key) && !used.contains(entry) && self.unused_entries.insert(entry.into())
        {
            let similar = did_you_mean(nearest(entry, used.iter().map(String::as_str)));
            log::warn!("no tree uses the entry `{entry}`{similar}");
        }
    }
}

pub(super) const EXITING: &str = "the node is exiting";
