//! Which transitions are worth a line, in the terminal and on the page.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::mission::{Mission, NamedChange, Reason};

/// A line in the list of transitions.
pub(crate) struct HistoryStep {
    pub time: f64,
    pub uid: u32,
    pub path: Arc<str>,
    pub status: &'static str,
    pub reason: Option<Reason>,
}

/// Leaves out resets, and nodes that do just what they did in the tick before, as guards do.
#[derive(Default)]
pub(crate) struct History {
    /// For each uid, its latest tick with transitions, and a digest of those.
    latest: HashMap<u32, (u64, u64)>,
    /// Those of the call under way. It is kept only for its memory.
    digests: HashMap<u32, u64>,
    generation: u64,
}

impl History {
    /// `changes` are all that `mission` has made since the last call.
    pub fn steps(
        &mut self,
        mission: &Mission,
        changes: &[NamedChange],
        time: Duration,
    ) -> Vec<HistoryStep> {
        let (tick, generation) = (mission.tick_count(), mission.tree_generation());
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.latest.clear();
        }
        let shown = || changes.iter().filter_map(|named| Some((named, named.change.state()?)));
        for (named, state) in shown() {
            let digest = self.digests.entry(named.change.uid).or_default();
            *digest = FixedState::default().hash_one((*digest, state.word, state.reason));
        }
        let is_repeat = |uid| {
            let latest = self.latest.get(&uid);
            latest.is_some_and(|&(then, digest)| then + 1 >= tick && digest == self.digests[&uid])
        };
        let steps = shown().filter(|(named, _)| !is_repeat(named.change.uid));
        let steps = steps.map(|(named, state)| HistoryStep {
            time: time.as_secs_f64(),
            uid: named.change.uid,
            path: named.path.clone(),
            status: state.word,
            reason: state.reason,
        });
        let steps = steps.collect();
        self.latest.extend(self.digests.drain().map(|(uid, digest)| (uid, (tick, digest))));
        if !mission.keeps_ticking() {
            self.latest.clear();
        }
        steps
    }
}
