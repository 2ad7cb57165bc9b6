//! The frames of a replay: one for each moment at which something to see has changed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::frame::{DebuggerState, EntryRow, FailureRow, Frame, GoalRow, NodeRow};
use super::{LongValues, PageOutline, PageStep, PageSteps, Snapshot};
use crate::mission::{Mission, NamedChange, RootState};

// These keep an hour with a fast topic on the blackboard a file that can be attached to a report.
/// While nothing else happens in a running tree, its values are sampled this often.
const VALUE_PERIOD: Duration = Duration::from_millis(100);
/// The count of a node that fails in every tick is brought up to date this often, in seconds.
const REPEAT_PERIOD: f64 = 1.0;
/// Long values are whole until the file has this much of them: between steps, at a step, at a
/// failure, and at the end.
const LONG_VALUE_BYTES: [usize; 4] = [4 << 20, 8 << 20, 16 << 20, 64 << 20];

/// What the page says of the run as a whole.
#[derive(Serialize)]
pub(crate) struct RunSummary {
    /// Such as `Replay`.
    pub kind: &'static str,
    /// Each with the time that it is about.
    pub warnings: Vec<(f64, String)>,
}

/// What tells a moment with news from one at which only values may have changed.
#[derive(Default, PartialEq)]
struct RunMarks {
    state: &'static str,
    versions: (u64, u64),
    goals: Vec<(Arc<str>, &'static str)>,
    debugger: DebuggerState,
}

/// What the page shows after the frames so far.
#[derive(Default)]
pub(crate) struct Timeline {
    outline: Option<Arc<PageOutline>>,
    marks: RunMarks,
    nodes: BTreeMap<u32, NodeRow>,
    entries: BTreeMap<(u32, Arc<str>), EntryRow>,
    failures: BTreeMap<(u32, Arc<str>), FailureRow>,
    goals: Vec<GoalRow>,
    causes: Vec<FailureRow>,
    steps: PageSteps,
    values: LongValues,
    long_value_bytes: usize,
    sampled_at: Duration,
}

impl Timeline {
    /// The text to add between [`OPENING`](super::OPENING) and [`CLOSING`](super::CLOSING).
    pub fn advance(
        &mut self,
        mission: &Mission,
        changes: &[NamedChange],
        time: Duration,
    ) -> String {
        self.frame(mission, changes, time, false).as_ref().map(element).unwrap_or_default()
    }

    /// The last frame.
    pub fn finish(&mut self, mission: &Mission, time: Duration) -> String {
        self.frame(mission, &[], time, true).as_ref().map(element).unwrap_or_default()
    }

    /// What follows that.
    pub fn summary(summary: &RunSummary) -> String {
        element(summary).trim_end_matches([',', '\n']).into()
    }

    fn frame(
        &mut self,
        mission: &Mission,
        changes: &[NamedChange],
        time: Duration,
        is_last: bool,
    ) -> Option<Frame> {
        let steps = self.steps.take(mission, [changes], time);
        let marks = RunMarks {
            state: mission.state().as_str(),
            versions: (mission.tree_generation(), mission.node_states_version()),
            goals: mission.live_sends().into_iter().map(|it| (it.server, it.progress)).collect(),
            debugger: DebuggerState::of(mission),
        };
        let before = std::mem::replace(&mut self.marks, marks);
        let is_still = before == self.marks && steps.is_empty() && !is_last;
        if is_still
            && mission.state() == RootState::Running
            && time < self.sampled_at + VALUE_PERIOD
        {
            return None;
        }
        self.sampled_at = time;

        let whole = self.outline.is_none() || before.versions.0 != mission.tree_generation();
        let tree = whole
            .then(|| Arc::new(PageOutline::of(mission.tree())))
            .filter(|new| self.outline.as_ref() != Some(new));
        self.outline = tree.clone().or(self.outline.take());
        if whole {
            (self.nodes, self.entries) = Default::default();
        }
        let all = Snapshot::of(mission, self.outline.clone()?, steps).into_frame(&mut self.values);
        let is_new_state = is_last || before.state != self.marks.state;
        let mut frame = self.news_in(all, is_new_state);
        frame.debugger.take_if(|now| *now == before.debugger);
        let is_step = is_new_state || !frame.steps.is_empty();
        let has_failure = frame.steps.iter().any(PageStep::is_failure);
        let limit = LONG_VALUE_BYTES
            [if is_last { 3 } else { usize::from(is_step) + usize::from(has_failure) }];
        frame.wholes = self.values.give_whole(limit.saturating_sub(self.long_value_bytes));
        self.long_value_bytes += frame.wholes.iter().map(|(_, text)| text.len()).sum::<usize>();

        let has_news = !(frame.nodes.is_empty()
            && frame.entries.is_empty()
            && frame.failures.is_empty()
            && frame.wholes.is_empty())
            || frame.goals.is_some()
            || frame.causes.is_some();
        let at = Some((time.as_secs_f64(), mission.tick_count()));
        (has_news || !is_still).then_some(Frame { at, whole, tree, ..frame })
    }

    /// `frame` without what is shown already. Unless it `is_exact`, a failure that only repeats may wait.
    fn news_in(&mut self, mut frame: Frame, is_exact: bool) -> Frame {
        keep_changed(
            &mut frame.nodes,
            &mut self.nodes,
            |row| row.0,
            |(uid, ..)| (uid, "IDLE", None),
        );
        let place = |row: &EntryRow| (row.scope, row.key.clone());
        keep_changed(&mut frame.entries, &mut self.entries, place, |mut gone| {
            gone.value = None;
            gone
        });
        frame.failures.retain(|row| {
            let place = (row.uid, row.path.clone());
            let has_step = || frame.steps.iter().any(|step| step.uid == row.uid);
            let is_due = |shown: &FailureRow| {
                is_exact || row.time >= shown.time + REPEAT_PERIOD || has_step()
            };
            let is_news =
                self.failures.get(&place).is_none_or(|shown| shown != row && is_due(shown));
            self.failures.extend(is_news.then(|| (place, row.clone())));
            is_news
        });
        frame.goals.take_if(|goals| std::mem::replace(&mut self.goals, goals.clone()) == *goals);
        frame
            .causes
            .take_if(|causes| std::mem::replace(&mut self.causes, causes.clone()) == *causes);
        frame
    }
}

/// Leaves in `rows` those that differ from `shown`, and adds a `removal` for each that has gone.
fn keep_changed<K: Ord, R: Clone + PartialEq>(
    rows: &mut Vec<R>,
    shown: &mut BTreeMap<K, R>,
    key: impl Fn(&R) -> K,
    removal: impl Fn(R) -> R,
) {
    let mut before =
        std::mem::replace(shown, rows.iter().map(|row| (key(row), row.clone())).collect());
    rows.retain(|row| before.remove(&key(row)).is_none_or(|old| old != *row));
    rows.extend(before.into_values().map(removal));
}

fn element(data: &impl Serialize) -> String {
    // No text of a user's can then end the element that holds the frames.
    super::json(data).replace('<', "\\u003c") + ",\n"
}
