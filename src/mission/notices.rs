//! What a page lists among the transitions, though it is none: an error, a reload, an operator's act.

use std::collections::VecDeque;
use std::sync::Arc;

use super::Mission;
use super::failures::FailureLog;

const NOTICES_KEPT: usize = 200;

pub(crate) struct Notice {
    /// From 1.
    pub number: u64,
    /// How many ticks had begun.
    pub tick: u64,
    pub word: &'static str,
    /// The uid and the path.
    pub node: Option<(u32, Arc<str>)>,
    pub text: String,
}

pub(super) type Notices = VecDeque<Notice>;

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
}
