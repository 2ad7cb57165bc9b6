//! A publisher of the tree's.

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
}

impl LivePublisher {
    pub fn open(node: &RclNode, name: &str, schema: &Schema, qos: Qos) -> Result<Self> {
        let profile = match qos {
            Qos::Auto | Qos::Reliable => QosProfile::default(),
            Qos::BestEffort => QosProfile::default().best_effort(),
            Qos::Latched => LATCHED_QOS,
        };
        let publisher =
            RclPublisher::open(node, name, &MessageSupport::load(schema.name())?, profile)?;
        Ok(LivePublisher {
            name: name.into(),
            publisher,
            is_latched: qos == Qos::Latched,
            has_lost_a_message: false,
        })
    }

    /// Gives the topic's name if this is the first message to reach nobody.
    pub fn publish(&mut self, message: &Message) -> Option<&str> {
        let is_first_loss = !self.has_lost_a_message && self.reaches_nobody();
        self.has_lost_a_message |= is_first_loss;
        sent(&self.name, self.publisher.publish_cdr(message.cdr()));
        is_first_loss.then_some(&self.name)
    }

    /// Whether a message published now would reach nobody, now or later.
    pub fn reaches_nobody(&self) -> bool {
        !self.is_latched && !self.publisher.has_subscribers()
    }
}
