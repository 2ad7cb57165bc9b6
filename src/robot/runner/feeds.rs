//! The topics of the config file, kept on the root blackboard.

use std::time::Duration;

use super::Runner;
use crate::engine::{ScopeId, listed};
use crate::message::Message;
use crate::robot::link::Link;
use crate::robot::mission::Feed;
use crate::robot::protocol::EndpointId;

/// The first tick waits for each topic's first message.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wait {
    NotBegun,
    /// On the steady clock.
    Since(Duration),
    Over,
}

impl Feed {
    fn is_silent(&self, link: &Link) -> bool {
        link.heard[self.subscription.0].newest.is_none()
    }

    /// The first robot time at which the newest message is too old.
    fn expiry(&self, link: &Link) -> Option<Duration> {
        let (_, came_at) =
            link.heard[self.subscription.0].newest.as_ref().filter(|_| !self.max_age.is_zero())?;
        Some(came_at.saturating_add(self.max_age).saturating_add(Duration::from_nanos(1)))
    }
}

impl Runner {
    pub(super) fn feed(&mut self, subscription: EndpointId, message: &Message) {
        let blackboard = self.stage.tree.blackboard_mut();
        for feed in self.mission.feeds.iter().filter(|feed| feed.subscription == subscription) {
            let slot = blackboard.resolve(ScopeId::ROOT, &feed.key);
            blackboard.replace(slot, message.clone().into());
        }
    }

    /// After a reload, fills the entries of topics that were heard before.
    pub(super) fn feed_again(&mut self) {
        let link = self.stage.link_ref();
        let unset = self.mission.feeds.iter().filter(|feed| !self.is_fed(feed));
        let heard = unset.filter_map(|feed| {
            Some((feed.subscription, link.heard[feed.subscription.0].newest.clone()?.0))
        });
        for (subscription, message) in heard.collect::<Vec<_>>() {
            self.feed(subscription, &message);
        }
        self.topic_wait = Wait::NotBegun;
    }

    fn is_fed(&self, feed: &Feed) -> bool {
        self.stage.tree.blackboard().stamp(&feed.key).is_some()
    }

    /// Unsets the entries whose message is too old, and says whether there were any.
    pub(super) fn expire_feeds(&mut self) -> bool {
        let mut has_expired = false;
        for feed in &self.mission.feeds {
            let link = self.stage.link_ref();
            if feed.expiry(link).is_some_and(|expiry| link.now.robot >= expiry) && self.is_fed(feed)
            {
                let (topic, limit) =
                    (&link.endpoints[feed.subscription.0].name, feed.max_age.as_millis());
                log::warn!("`{}` is unset: nothing has come on `{topic}` for {limit} ms", feed.key);
                self.stage.tree.blackboard_mut().remove(&feed.key);
                has_expired = true;
            }
        }
        has_expired
    }

    pub(super) fn next_feed_expiry(&self) -> Duration {
        let fed =
            self.mission.feeds.iter().filter(|feed| !feed.max_age.is_zero() && self.is_fed(feed));
        fed.filter_map(|feed| feed.expiry(self.stage.link_ref())).min().unwrap_or(Duration::MAX)
    }

    /// The steady time until which the first tick waits, if it does.
    pub(super) fn topic_wait_end(&self) -> Option<Duration> {
        let Wait::Since(since) = self.topic_wait else { return None };
        let link = self.stage.link_ref();
        let ends = self
            .mission
            .feeds
            .iter()
            .filter(|feed| feed.is_silent(link))
            .map(|feed| since.saturating_add(feed.wait));
        ends.max().filter(|end| *end > link.now.steady)
    }

    pub(super) fn waits_for_topics(&mut self) -> bool {
        let link = self.stage.link_ref();
        if self.topic_wait == Wait::NotBegun {
            self.topic_wait = Wait::Since(link.now.steady);
        }
        if self.topic_wait != Wait::Over && self.topic_wait_end().is_none() {
            self.topic_wait = Wait::Over;
            let silent = self
                .mission
                .feeds
                .iter()
                .filter(|feed| feed.is_silent(link) && !feed.wait.is_zero());
            let silent = listed(silent.map(|feed| &*link.endpoints[feed.subscription.0].name));
            if !silent.is_empty() {
                log::warn!("starting, though no message has come on {silent}");
            }
        }
        self.topic_wait != Wait::Over
    }
}
