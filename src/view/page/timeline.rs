//! The frames of a replay: one for each moment at which something to see has changed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::PageOutline;
use super::frame::{EntryRow, Frame, Goal};
use crate::engine::{ScopeId, Stamp};
use crate::mission::{Mission, NamedChange, NodeState, RootState};
use crate::view::history::History;

/// While nothing else happens in a running tree, its values are sampled this often. An hour with
/// a fast topic on the blackboard is then still a file that can be attached to a report.
const VALUE_PERIOD: Duration = Duration::from_millis(100);

/// What the page shows after the frames so far.
pub(crate) struct Timeline {
    outline: PageOutline,
    generation: Option<u64>,
    state: &'static str,
    nodes: Vec<NodeState>,
    entries: BTreeMap<(ScopeId, Arc<str>), (Stamp, EntryRow)>,
    goals: Vec<Goal>,
    history: History,
    sampled_at: Duration,
}

impl Timeline {
    pub fn new(mission: &Mission) -> Self {
        Timeline {
            outline: PageOutline::of(mission.tree()),
            generation: None,
            state: "",
            nodes: Vec::new(),
            entries: BTreeMap::new(),
            goals: Vec::new(),
            history: History::default(),
            sampled_at: Duration::ZERO,
        }
    }

    /// The text to add between [`OPENING`](super::OPENING) and [`CLOSING`](super::CLOSING).
    pub fn advance(
        &mut self,
        mission: &Mission,
        changes: &[NamedChange],
        time: Duration,
    ) -> String {
        self.frame(mission, changes, time, false)
    }

    /// The frame that ends the timeline.
    pub fn finish(&mut self, mission: &Mission, time: Duration) -> String {
        self.frame(mission, &[], time, true)
    }

    fn frame(
        &mut self,
        mission: &Mission,
        changes: &[NamedChange],
        time: Duration,
        is_last: bool,
    ) -> String {
        let is_first = self.generation.is_none();
        let generation = mission.tree_generation();
        let whole = self.generation.replace(generation) != Some(generation);
        let mut is_other_tree = is_first;
        if whole {
            let before = std::mem::replace(&mut self.outline, PageOutline::of(mission.tree()));
            is_other_tree |= before != self.outline;
            self.nodes = vec![NodeState::default(); mission.node_states().len()];
            self.entries.clear();
        }
        let state = mission.state().as_str();
        let goals: Vec<_> = mission.live_goals().into_iter().map(Goal::from).collect();
        let nodes = self.changed_nodes(mission);
        let steps = self.history.steps(mission, changes, time);
        let goals = (std::mem::replace(&mut self.goals, goals.clone()) != goals).then_some(goals);
        let is_still = std::mem::replace(&mut self.state, state) == state
            && !(whole || is_last)
            && nodes.is_empty()
            && goals.is_none()
            && steps.is_empty();
        let is_running = mission.state() == RootState::Running;
        if is_still && is_running && time < self.sampled_at + VALUE_PERIOD {
            return String::new();
        }
        let entries = self.changed_entries(mission);
        if is_still && entries.is_empty() {
            return String::new();
        }
        self.sampled_at = time;
        let at = Some((time.as_secs_f64(), mission.tick_count()));
        let tree = is_other_tree.then_some(&self.outline);
        let frame = Frame { at, whole, tree, state, nodes, entries, goals, steps };
        // No text of a user's can then end the element that holds the frames.
        let json = super::json(&frame).replace('<', "\\u003c");
        if is_first { json } else { format!(",\n{json}") }
    }

    fn changed_nodes(
        &mut self,
        mission: &Mission,
    ) -> Vec<(usize, &'static str, Option<crate::mission::Reason>)> {
        let pairs = (1..).zip(self.nodes.iter_mut().zip(mission.node_states()));
        let changed = pairs.filter(|(_, (shown, state))| **shown != **state);
        let changed = changed.map(|(uid, (shown, state))| {
            shown.clone_from(state);
            (uid, state.shown_word(), state.reason.clone())
        });
        changed.collect()
    }

    fn changed_entries(&mut self, mission: &Mission) -> Vec<EntryRow> {
        let (mut before, mut changed) = (std::mem::take(&mut self.entries), Vec::new());
        for own in mission.tree().blackboard().own_entries() {
            let Some((_, stamp)) = own.held else { continue };
            let place = (own.scope, own.key.clone());
            let entry = match before.remove(&place) {
                Some((shown_at, shown)) if shown_at == stamp => shown,
                shown => {
                    let Some(entry) = self.outline.entry(&own) else { continue };
                    if shown.is_none_or(|(_, shown)| shown != entry) {
                        changed.push(entry.clone());
                    }
                    entry
                }
            };
            self.entries.insert(place, (stamp, entry));
        }
        changed.extend(before.into_values().map(|(_, gone)| EntryRow { value: None, ..gone }));
        changed.sort_by(|a, b| (a.scope, &a.key).cmp(&(b.scope, &b.key)));
        changed
    }
}
