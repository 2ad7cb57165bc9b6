//! What the host's thread keeps for viewers, all of it bounded.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use crate::engine::ScopeId;
use crate::mission::{Mission, NamedChange};
use crate::view::page::{PageOutline, PageStep, PageSteps, Snapshot};
use crate::view::{blackboards, groot2};

const STEPS_KEPT: usize = 200;
/// As many as BehaviorTree.CPP keeps.
const TRANSITIONS_KEPT: usize = 1000;

/// A tree as Groot2 knows it.
pub(super) struct Described {
    /// Groot2 takes a new one to mean a new tree.
    pub uuid: Uuid,
    pub xml: String,
    pub instances: Vec<(String, ScopeId)>,
    pub order: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Watch {
    has_page: bool,
    now: Duration,
    /// Each with the generation of the tree that it was last held against.
    outline: Option<(u64, Arc<PageOutline>)>,
    described: Option<(u64, Arc<Described>)>,
    history: PageSteps,
    steps: VecDeque<PageStep>,
    recording_since: Option<Duration>,
    recorded: VecDeque<[u8; 9]>,
}

impl Watch {
    pub fn new(has_page: bool) -> Self {
        Watch { has_page, ..Watch::default() }
    }

    pub fn wants_transitions(&self) -> bool {
        self.has_page || self.recording_since.is_some()
    }

    pub fn follow(&mut self, mission: &Mission, transitions: &[Vec<NamedChange>], now: Duration) {
        self.now = now;
        if self.has_page {
            self.steps.extend(self.history.take(
                mission,
                transitions.iter().map(Vec::as_slice),
                now,
            ));
            self.steps.drain(..self.steps.len().saturating_sub(STEPS_KEPT));
        }
        if self.recording_since.is_some() {
            self.described(mission); // Another tree ends the recording.
        }
        if let Some(start) = self.recording_since {
            let changes = transitions.iter().flatten().map(|named| &named.change);
            let time = now.saturating_sub(start);
            self.recorded.extend(changes.map(|change| groot2::transition(time, change)));
            self.recorded.drain(..self.recorded.len().saturating_sub(TRANSITIONS_KEPT));
        }
    }

    /// With its time.
    pub fn snapshot(&mut self, mission: &Mission) -> (Snapshot, Duration) {
        let generation = mission.tree_generation();
        self.outline.take_if(|(made_for, _)| *made_for != generation);
        let (_, outline) = self
            .outline
            .get_or_insert_with(|| (generation, Arc::new(PageOutline::of(mission.tree()))));
        (Snapshot::of(mission, outline.clone(), self.steps.iter().cloned().collect()), self.now)
    }

    /// Each served goal brings a new tree. While it reads the same, Groot2 need not know.
    pub fn described(&mut self, mission: &Mission) -> Arc<Described> {
        let generation = mission.tree_generation();
        let described = match self.described.take() {
            Some((made_for, described)) if made_for == generation => described,
            before => {
                let xml = mission.description().to_owned();
                let same = before.filter(|(_, before)| before.xml == xml);
                if same.is_none() {
                    self.recording_since = None;
                    self.recorded.clear();
                }
                let uuid = same.map_or_else(Uuid::new_v4, |(_, same)| same.uuid);
                let instances = blackboards::instances(mission.tree());
                Arc::new(Described {
                    uuid,
                    xml,
                    instances,
                    order: groot2::listing_order(mission.tree()),
                })
            }
        };
        self.described.insert((generation, described)).1.clone()
    }

    pub fn start_recording(&mut self) {
        self.recorded.clear();
        self.recording_since = Some(self.now);
    }

    pub fn stop_recording(&mut self) {
        self.recording_since = None;
    }

    pub fn take_recorded(&mut self) -> Vec<u8> {
        self.recorded.drain(..).flatten().collect()
    }
}
