//! Running one loaded mission many times, and counting what its nodes do.

use super::project::LoadedProject;
use super::{Coverage, Mission, Refusal};
use crate::engine::{Blackboard, Tree};
use crate::robot::Endpoints;

/// What a mission has before its first input.
pub(crate) struct FirstState {
    root: Blackboard,
    endpoints: Endpoints,
}

impl Mission {
    /// It must come before any input.
    pub fn first_state(&self) -> FirstState {
        FirstState {
            root: self.tree().blackboard().root_copy(),
            endpoints: self.endpoints().clone(),
        }
    }

    /// A new mission of the same files, which are not read or checked again.
    pub fn begun_again(self, first: &FirstState) -> Result<Mission, Refusal> {
        let (Mission { base, settings, project, .. }, mut endpoints) =
            (self, first.endpoints.clone());
        let tree = project.trees(&first.root, &mut endpoints).next().ok_or(Refusal::NoMainTree)?;
        Ok(Mission::assemble(base, settings, LoadedProject { project, tree, endpoints }))
    }

    fn for_each_tree(&self, visit: impl FnMut(Tree)) {
        self.project.trees(self.tree().blackboard(), &mut self.endpoints().clone()).for_each(visit);
    }

    /// Each element of the trees that may run, with nothing counted.
    pub fn elements(&self) -> Coverage {
        let mut coverage = Coverage::default();
        self.for_each_tree(|tree| coverage.add_tree(&tree, &[]));
        coverage
    }

    /// The IDs of the nodes in those trees that run in a plugin's process.
    pub fn plugin_nodes(&self) -> Vec<String> {
        let mut ids = Vec::new();
        self.for_each_tree(|mut tree| ids.extend(self.project.plugins.ids_in(&mut tree)));
        ids.sort();
        ids.dedup();
        ids
    }

    /// From now on, [`Self::take_coverage`] tells what the nodes have done.
    pub fn count_nodes(&mut self) {
        self.active.coverage = Some(Coverage::default());
    }

    pub fn take_coverage(&mut self) -> Coverage {
        self.active.collect_counts();
        self.active.coverage.take().unwrap_or_default()
    }
}
