//! Carries the cancels of [`Orphans`] to their servers.

use std::collections::BTreeMap;
use std::time::Duration;

use super::cancel_client::CancelClient;
use crate::protocol::{GoalId, GoalRecord, GoalState, Orphans};
use crate::ros::error::{Result, RosError, sent};
use crate::ros::rcl::RclNode;

struct OrphanServer {
    client: CancelClient<()>,
    orphans: Orphans,
    is_there: bool,
}

/// All times are on the steady clock.
pub(crate) struct LiveOrphans {
    /// By the action's full name.
    servers: BTreeMap<String, OrphanServer>,
    /// Whether a goal may have been sent so lately that its server has yet to accept it.
    may_be_new: bool,
}

impl LiveOrphans {
    pub fn open(node: &RclNode, goals: &[GoalRecord], may_be_new: bool) -> Result<Self> {
        let mut servers = BTreeMap::new();
        for goal @ GoalRecord { action, id, .. } in goals {
            log::warn!("cancelling goal {id} on `{action}`, which the node left behind");
            if !servers.contains_key(action) {
                let client = CancelClient::open(node, action).map_err(|cause| {
                    RosError::Endpoint { name: action.clone(), cause: cause.into() }
                })?;
                servers.insert(
                    action.clone(),
                    OrphanServer { client, orphans: Orphans::default(), is_there: false },
                );
            }
            servers.entry(action.clone()).and_modify(|server| server.orphans.add(goal));
        }
        Ok(LiveOrphans { servers, may_be_new })
    }

    /// Takes in what has come, and sends what is due. Gives the goals that have turned out to be over.
    pub fn attend(&mut self, now: Duration) -> Vec<GoalId> {
        let mut over = Vec::new();
        self.servers.retain(|action, OrphanServer { client, orphans, is_there }| {
            let was_there = std::mem::replace(is_there, client.cancel_goal.is_server_available());
            if *is_there && !was_there {
                orphans.start_cancels(now);
            }
            for (id, state) in client.take_states() {
                if matches!(state, Some(GoalState::Ended(_))) && orphans.end(id) {
                    log::info!("goal {id} on `{action}` has ended");
                    over.push(id);
                }
            }
            if let Some((id, (), answer)) = client.take_answer()
                && orphans.take_answer(id, answer, self.may_be_new, now)
            {
                log::info!("goal {id} is not known to `{action}`");
                over.push(id);
            }
            while let Some(id) = orphans.pop_due(now) {
                sent(action, client.cancel(id, ()));
            }
            !orphans.is_empty()
        });
        over
    }

    pub fn has_any_on(&self, action: &str) -> bool {
        self.servers.contains_key(action)
    }

    /// The actions that still have some.
    pub fn actions(&self) -> impl Iterator<Item = &str> {
        self.servers.keys().map(String::as_str)
    }

    /// For when no more can be done for them.
    pub fn give_up(&self) {
        for action in self.actions() {
            log::error!("a goal on `{action}` has not ended, and may still be running");
        }
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.servers.values().filter_map(|server| server.orphans.next_due()).min()
    }

    /// When all have had their time to end. A server that has not answered has until `silent_until`.
    pub fn awaited_until(&self, silent_until: Duration) -> Duration {
        let ends =
            self.servers.values().map(|server| server.orphans.deadline().unwrap_or(silent_until));
        ends.max().unwrap_or_default()
    }
}
