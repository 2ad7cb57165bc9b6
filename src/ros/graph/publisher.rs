//! A publisher of the tree's.

use std::time::Duration;

use r2r::QosProfile;

use crate::message::{Message, Schema};
use crate::protocol::Qos;
use crate::ros::error::{Result, sent};
use crate::ros::rcl::{LATCHED_QOS, MessageSupport, RclNode, RclPublisher};

pub(super) struct LivePublisher {
    name: String,
    publisher: RclPublisher,
    is_latched: bool,
    has_lost_a_message: bool,
    /// Until then, on the steady clock, messages wait for a subscriber to be discovered.
    pub holds_until: Duration,
    held: Vec<Message>,
}

impl LivePublisher {
    pub fn open(node: &RclNode, name: &str, schema: &Schema, qos: Qos) -> Result<Self> {
        let profile = match qos {
            Qos::Auto | Qos::Reliable => QosProfile::default(),
            Qos::BestEffort => QosProfile::default().best_effort(),
            Qos::Latched => LATCHED_QOS,
        };
        Ok(LivePublisher {
            name: name.into(),
            publisher: RclPublisher::open(
                node,
                name,
                &MessageSupport::load(schema.name())?,
                profile,
            )?,
            is_latched: qos == Qos::Latched,
            has_lost_a_message: false,
            holds_until: Duration::ZERO,
            held: Vec::new(),
        })
    }

    /// Sends `message` after those that are held, or holds it too. Gives the topic's name if these
    /// are the first to reach nobody.
    pub fn publish(&mut self, message: Option<Message>, now: Duration) -> Option<String> {
        self.held.extend(message);
        let may_matter =
            !self.held.is_empty() && (now < self.holds_until || !self.has_lost_a_message);
        let is_unheard = may_matter && self.reaches_nobody();
        if is_unheard && now < self.holds_until {
            return None;
        }
        for message in self.held.drain(..) {
            sent(&self.name, self.publisher.publish_cdr(message.cdr()));
        }
        self.has_lost_a_message |= is_unheard;
        is_unheard.then(|| self.name.clone())
    }

    /// Whether a message published now would reach nobody, now or later.
    pub fn reaches_nobody(&self) -> bool {
        !self.is_latched && !self.publisher.has_subscribers()
    }

    pub fn next_deadline(&self) -> Option<Duration> {
        (!self.held.is_empty()).then_some(self.holds_until)
    }
}
