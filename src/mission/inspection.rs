//! What a mission keeps only for a page: its failures, and its notices.

use std::sync::Arc;

use super::failures::FailureLog;
use super::notices::{Notice, Notices};
use super::{Mission, NodeFailure};

const NOTICES_KEPT: usize = 200;

impl Mission {
    /// From now on, it keeps the notices and the failures that a page shows.
    pub fn inspect(&mut self) {
        if self.notices.is_none() {
            self.notices = Some(Notices::new());
            self.active.tree.observe_at_once(FailureLog::default());
        }
    }

    pub fn notices_after(&self, number: u64) -> impl Iterator<Item = &Notice> {
        let newer = move |all| Notices::range(all, all.partition_point(|it| it.number <= number)..);
        self.notices.iter().flat_map(newer)
    }

    pub(super) fn note(
        &mut self,
        word: &'static str,
        uid: Option<u32>,
        text: impl FnOnce() -> String,
    ) {
        let Some(notices) = &mut self.notices else { return };
        notices.push_back(Notice {
            number: notices.back().map_or(0, |last| last.number) + 1,
            tick: self.schedule.tick_count,
            word,
            node: uid.map(|uid| (uid, self.active.names()[uid as usize - 1].0.clone())),
            text: text(),
        });
        notices.drain(..notices.len().saturating_sub(NOTICES_KEPT));
    }

    /// Empty until [`Self::inspect`].
    pub fn recent_failures(&self) -> Vec<Arc<NodeFailure>> {
        self.tree().observer().map(FailureLog::recent).unwrap_or_default()
    }

    /// Those that made the last run fail, the newest last.
    pub fn failure_causes(&self) -> &[Arc<NodeFailure>] {
        self.tree().observer().map_or(&[], |log: &FailureLog| &log.causes)
    }
}
