//! Publishers, and subscriptions that keep their quality of service in step with the publishers'.

use std::sync::Arc;

use r2r::qos::{DurabilityPolicy, ReliabilityPolicy};
use r2r::{Node, QosProfile};

use crate::message::{Message, Schema};
use crate::robot::protocol::{EndpointId, Event, Qos};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::names::Names;
use crate::ros::wire;

/// As in tf2's own listener.
const TF_DEPTH: usize = 100;

/// The two policies that decide whether a publisher and a subscription connect.
#[derive(Clone, Copy, PartialEq)]
struct Policies {
    reliable: bool,
    latched: bool,
}

impl Policies {
    /// `Auto` starts as a stock publisher does.
    fn of(qos: Qos) -> Self {
        Policies { reliable: qos != Qos::BestEffort, latched: qos == Qos::Latched }
    }

    fn offered_by(profile: &QosProfile) -> Self {
        Policies {
            reliable: profile.reliability != ReliabilityPolicy::BestEffort,
            latched: profile.durability == DurabilityPolicy::TransientLocal,
        }
    }

    /// The most that a subscription may ask for and still hear from both.
    fn shared_with(self, other: Self) -> Self {
        Policies {
            reliable: self.reliable && other.reliable,
            latched: self.latched && other.latched,
        }
    }

    /// Each publisher of tf has its own frames, so the newest message does not stand for the rest.
    fn to_hear(self, schema: &Schema) -> QosProfile {
        let is_tf = schema.name() == "tf2_msgs/msg/TFMessage";
        if is_tf { self.profile().keep_last(TF_DEPTH) } else { self.profile() }
    }

    fn profile(self) -> QosProfile {
        let profile = if self.latched { wire::LATCHED_QOS } else { QosProfile::default() };
        if self.reliable { profile } else { profile.best_effort() }
    }
}

pub(super) struct Publisher {
    name: String,
    inner: wire::Publisher,
    is_latched: bool,
}

impl Publisher {
    pub fn open(node: &mut Node, name: &str, schema: &Schema, qos: Qos) -> Result<Self> {
        let inner = wire::Publisher::open(node, name, schema.name(), Policies::of(qos).profile())?;
        Ok(Publisher { name: name.into(), inner, is_latched: qos == Qos::Latched })
    }

    pub fn publish(&self, message: &Message) {
        sent(&self.name, self.inner.publish(message.cdr()));
    }

    /// Whether a message published now would reach nobody, now or later.
    pub fn is_unheard(&self) -> bool {
        !self.is_latched && !self.inner.has_subscribers()
    }
}

pub(super) struct Subscription {
    id: EndpointId,
    name: String,
    full_name: String,
    schema: Arc<Schema>,
    is_auto: bool,
    policies: Policies,
    current: wire::Subscription,
    /// What `current` replaces, kept until that has delivered, so that the change leaves no gap.
    previous: Option<wire::Subscription>,
    /// The latest message since the publishers were last found unchanged. A replacement may bring
    /// it a second time.
    recent: Option<Message>,
    /// The publishers at the last look.
    known: Vec<Vec<u8>>,
    has_heard: bool,
    warnings: Vec<String>,
}

impl Subscription {
    pub fn open(
        node: &mut Node,
        names: &Names,
        id: EndpointId,
        name: &str,
        schema: &Arc<Schema>,
        qos: Qos,
    ) -> Result<Self> {
        let policies = Policies::of(qos);
        Ok(Subscription {
            id,
            name: name.into(),
            full_name: names.resolve(name)?,
            schema: schema.clone(),
            is_auto: qos == Qos::Auto,
            policies,
            current: wire::Subscription::open(node, name, schema.name(), policies.to_hear(schema))?,
            previous: None,
            recent: None,
            known: Vec::new(),
            has_heard: false,
            warnings: Vec::new(),
        })
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        while let Some(cdr) = self.previous.as_mut().and_then(wire::Subscription::take) {
            self.deliver(cdr, events);
        }
        while let Some(cdr) = self.current.take() {
            let is_repeat = self.previous.take().is_some()
                && self.recent.as_ref().is_some_and(|recent| recent.cdr() == cdr);
            if !is_repeat {
                self.deliver(cdr, events);
            }
        }
    }

    fn deliver(&mut self, cdr: Vec<u8>, events: &mut Vec<Event>) {
        if let Some(message) = decoded(&self.name, Message::from_cdr(&self.schema, cdr)) {
            (self.recent, self.has_heard) = (Some(message.clone()), true);
            events.push(Event::Received { subscription: self.id, message });
        }
    }

    /// Follows the publishers, and warns once of each that cannot be heard.
    pub fn look(&mut self, node: &mut Node) {
        let publishers =
            node.get_publishers_info_by_topic(&self.full_name, false).unwrap_or_default();
        let of_our_type = publishers.iter().filter(|other| other.topic_type == self.schema.name());
        let offers = of_our_type.map(|publisher| Policies::offered_by(&publisher.qos_profile));
        // Turning latched brings the old messages again, which would pass for news and undo the
        // word of a publisher that has left. Only a newcomer's message is worth that.
        let found: Vec<_> = publishers.iter().map(|other| other.endpoint_gid.to_vec()).collect();
        let has_newcomer = found.iter().any(|gid| !self.known.contains(gid));
        let latched = self.policies.latched || has_newcomer || !self.has_heard;
        let most = Policies { reliable: true, latched };
        self.known = found;
        match offers.reduce(Policies::shared_with).map(|shared| shared.shared_with(most)) {
            Some(shared) if self.is_auto && shared != self.policies => self.replace(node, shared),
            _ => self.recent = None,
        }

        let warnings = publishers.iter().filter_map(|publisher| {
            let problem = self.mismatch(&publisher.topic_type, &publisher.qos_profile)?;
            Some(format!("a publisher of `{}` {problem}", self.full_name))
        });
        let mut warnings: Vec<_> = warnings.collect();
        warnings.sort();
        warnings.dedup();
        for warning in warnings.iter().filter(|warning| !self.warnings.contains(warning)) {
            log::warn!("{warning}");
        }
        self.warnings = warnings;
    }

    fn replace(&mut self, node: &mut Node, policies: Policies) {
        self.policies = policies;
        match wire::Subscription::open(
            node,
            &self.name,
            self.schema.name(),
            policies.to_hear(&self.schema),
        ) {
            Ok(next) => self.previous = Some(std::mem::replace(&mut self.current, next)),
            Err(error) => log::error!("cannot follow the QoS of `{}`: {error}", self.full_name),
        }
    }

    fn mismatch(&self, type_name: &str, profile: &QosProfile) -> Option<String> {
        let (offered, ours) = (Policies::offered_by(profile), self.schema.name());
        Some(if type_name != ours {
            format!("cannot be heard: it sends `{type_name}`, not `{ours}`")
        } else if self.policies.reliable && !offered.reliable {
            "cannot be heard: its QoS is best effort, so use qos `auto` or `best_effort`".into()
        } else if self.policies.latched && !offered.latched {
            "cannot be heard: its QoS is not latched, so use qos `auto` or `reliable`".into()
        } else if self.is_auto && offered.latched && !self.policies.latched {
            "is latched and another is not, so with this QoS its earlier message is missed".into()
        } else {
            return None;
        })
    }
}
