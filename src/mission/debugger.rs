//! How a mission takes breakpoints, steps and forced results.

use super::node_name::is_named;
use super::stops::Debugger;
use super::{ForcedResult, Mission, Refusal, RootState};
use crate::engine::Status;

impl Mission {
    pub fn breakpoints(&self) -> &[String] {
        &self.settings.breakpoints
    }

    /// The nodes that have yet to give a forced result.
    pub fn forced_results(&self) -> Vec<ForcedResult> {
        ForcedResult::all_in(self.tree())
    }

    /// The uid of the node at which the tree is paused.
    pub fn stopped_at(&self) -> Option<u32> {
        self.debugger.stopped_at
    }

    fn find_node(&self, name: &str) -> Result<(), Refusal> {
        let mut own = self.active.names().iter().zip(1..);
        let is_known = own.any(|((path, id), uid)| is_named(name, path, id, uid))
            || self.project.served_nodes.iter().any(|path| is_named(name, path, path, 0));
        is_known.then_some(()).ok_or_else(|| Refusal::no_such_node(name, &self.all_paths_and_ids()))
    }

    /// Refuses a name that no node has, since the robot would pass where it is meant to stop. Any
    /// name passes while other trees may yet be loaded.
    pub fn check_breakpoints<'a>(
        &self,
        names: impl IntoIterator<Item = &'a String>,
    ) -> Result<(), Refusal> {
        names
            .into_iter()
            .filter(|_| self.project.knows_all_keys)
            .try_for_each(|name| self.find_node(name))
    }

    /// The same, but those that it has pass, though a reload has taken their nodes.
    pub fn check_new_breakpoints(&self, names: &[String]) -> Result<(), Refusal> {
        self.check_breakpoints(
            names.iter().filter(|name| !self.settings.breakpoints.contains(name)),
        )
    }

    pub(super) fn set_breakpoints(&mut self, names: Vec<String>) -> Result<(), Refusal> {
        self.check_new_breakpoints(&names)?;
        self.settings.breakpoints = names;
        self.warn_of_unknown_breakpoints();
        Ok(())
    }

    pub(super) fn warn_of_unknown_breakpoints(&self) {
        // Without a tree of its own, it is waiting to be configured, or for a goal to name one.
        let names = self
            .settings
            .breakpoints
            .iter()
            .filter(|_| self.project.knows_all_keys || !self.project.served_nodes.is_empty());
        for refusal in names.filter_map(|name| self.find_node(name).err()) {
            log::warn!("`breakpoints`: {refusal}");
        }
    }

    pub(super) fn force(&mut self, forced: &ForcedResult) -> Result<(), Refusal> {
        let uid = forced.find(self.tree())?;
        let is_held = self.active.robot().held_sends().any(|(_, owner, _)| owner == Some(uid));
        if is_held && !self.is_running(uid) {
            return Err(Refusal::HasEnded);
        }
        forced.apply(&mut self.active.tree)?;
        let what =
            if forced.status == Status::Idle { "its own result" } else { forced.status.as_str() };
        self.note("FORCED", Some(uid), || format!("it gives {what} next"));
        self.schedule.needs_tick = true;
        Ok(())
    }

    /// Pauses at the end of a tick, and holds what that would have sent.
    pub(super) fn stop_at(&mut self, uid: u32, held_end: Option<(RootState, String)>) {
        log::info!("paused at `{}`", self.active.names()[uid as usize - 1].0);
        self.note("PAUSED", Some(uid), String::new);
        self.active.robot_mut().hold();
        self.debugger = Debugger { is_stepping: false, stopped_at: Some(uid), held_end };
        self.pause();
    }

    /// A run has ended, so what a breakpoint has held is never sent. Unless the next run `follows` at
    /// once, no step or forced result is left to surprise whoever starts it.
    pub(super) fn end_debugging(&mut self, follows: bool) {
        self.debugger =
            Debugger { is_stepping: self.debugger.is_stepping && follows, ..Debugger::default() };
        self.active.robot_mut().drop_held();
        if !follows {
            self.active.tree.clear_forced();
        }
    }

    /// Ends a pause. What is held goes out after the next tick, whose guards may think better of it.
    pub(super) fn go_on(&mut self, is_stepping: bool) {
        let held_end =
            std::mem::replace(&mut self.debugger, Debugger { is_stepping, ..Debugger::default() })
                .held_end;
        self.begin();
        if let Some((state, why)) = held_end {
            self.active.robot_mut().prepare_to_hold(false);
            self.active.with_tree(|_| ());
            self.active.robot_mut().confirm_released(|_| true);
            self.finish(state, &why);
        }
    }
}
