//! The rows of the page's list of transitions.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use serde::Serialize;

use crate::mission::{Mission, NamedChange};
use crate::view::history::{History, HistoryStep};

/// The most rows that one tick gives, and how many of those are its last whatever they say.
const ROWS_OF_A_TICK: usize = 100;
const LAST_ROWS: usize = 20;

#[derive(Clone, Serialize)]
pub(crate) struct PageStep {
    time: f64,
    /// 0 for no node.
    pub(super) uid: u32,
    path: Arc<str>,
    pub(super) status: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    reason: String,
    /// How often the node did just this in the tick.
    count: u32,
}

impl PageStep {
    pub(super) fn is_failure(&self) -> bool {
        matches!(self.status, "FAILURE" | "ERROR")
    }
}

#[derive(Default)]
pub(crate) struct PageSteps {
    history: History,
    last_notice: u64,
}

impl PageSteps {
    /// `ticks` has all the changes since the last call.
    pub fn take<'a>(
        &mut self,
        mission: &Mission,
        ticks: impl IntoIterator<Item = &'a [NamedChange]>,
        time: Duration,
    ) -> Vec<PageStep> {
        let (mut steps, mut later) = (Vec::new(), Vec::new());
        for notice in mission.notices_after(self.last_notice) {
            self.last_notice = notice.number;
            let (uid, path) = notice.node.clone().unwrap_or_default();
            let step = PageStep {
                time: time.as_secs_f64(),
                uid,
                path,
                status: notice.word,
                reason: notice.text.clone(),
                count: 1,
            };
            if notice.tick < mission.tick_count() { &mut steps } else { &mut later }.push(step);
        }
        for changes in ticks {
            steps.extend(shortened(self.history.steps(mission, changes, time)));
        }
        steps.extend(later);
        steps
    }
}

/// A loop's repeats become one row with a count, and a failure is the last to be left out.
fn shortened(all: Vec<HistoryStep>) -> Vec<PageStep> {
    let (mut newest_first, mut places) = (Vec::new(), HashMap::default());
    for HistoryStep { time, uid, path, status, reason } in all.into_iter().rev() {
        let reason = reason.as_deref().unwrap_or_default().to_owned();
        let place = *places.entry((uid, status, reason.clone())).or_insert(newest_first.len());
        if place == newest_first.len() {
            newest_first.push(PageStep { time, uid, path, status, reason, count: 0 });
        }
        newest_first[place].count += 1;
    }
    let mut ranked = Vec::from_iter(newest_first.into_iter().enumerate());
    ranked.sort_by_key(|(place, step)| *place >= LAST_ROWS && !step.is_failure());
    ranked.truncate(ROWS_OF_A_TICK);
    ranked.sort_by_key(|(place, _)| *place);
    ranked.into_iter().rev().map(|(_, step)| step).collect()
}
