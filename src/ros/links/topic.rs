//! Publishers, and subscriptions that keep their quality of service in step with the publishers'.

use std::sync::Arc;
use std::time::{Duration, Instant};

use r2r::qos::{DurabilityPolicy, ReliabilityPolicy};
use r2r::{Node, QosProfile};

use crate::message::{Message, Schema};
use crate::robot::protocol::{EndpointId, Event, Qos};
use crate::ros::error::{Result, decoded, sent};
use crate::ros::names::Names;
use crate::ros::wire;

/// As in tf2's own listener.
const TF_DEPTH: usize = 100;

/// How long a message from [`History`] waits to be overtaken by its live copy.
const COPY_WAIT: Duration = Duration::from_millis(50);

/// Within this time, equal messages from two subscriptions count as one.
const COPY_WINDOW: Duration = Duration::from_secs(1);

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

    fn subscribe(self, node: &mut Node, name: &str, schema: &Schema) -> Result<wire::Subscription> {
        // Each publisher of tf has its own frames, so the newest message does not stand for the rest.
        let is_tf = schema.name() == "tf2_msgs/msg/TFMessage";
        let profile = if is_tf { self.profile().keep_last(TF_DEPTH) } else { self.profile() };
        wire::Subscription::open(node, name, schema.name(), profile)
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
    /// Those of `current`, which under `auto` is never latched.
    policies: Policies,
    current: wire::Subscription,
    /// What `current` replaces, kept until that has delivered, so that the change leaves no gap.
    previous: Option<wire::Subscription>,
    history: Option<History>,
    newest: Option<Newest>,
    warnings: Vec<String>,
}

/// A second subscription under `auto`, for what latched publishers sent before they were matched.
/// It stays for good: a new one would bring the old messages again, and they would pass for news.
struct History {
    inner: wire::Subscription,
    is_reliable: bool,
    /// It gets live messages too, and r2r does not tell which is which.
    held: Option<(Vec<u8>, Instant)>,
}

struct Newest {
    message: Message,
    /// When it came, or when a subscription was last opened that may bring it again.
    since: Instant,
    has_come_on_current: bool,
}

impl Newest {
    fn equals(&self, cdr: &[u8]) -> bool {
        self.since.elapsed() < COPY_WINDOW && self.message.cdr() == cdr
    }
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
            current: policies.subscribe(node, name, schema)?,
            previous: None,
            history: None,
            newest: None,
            warnings: Vec::new(),
        })
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        if let Some(history) = &mut self.history {
            while let Some(cdr) = history.inner.take() {
                let is_copy = self.newest.as_ref().is_some_and(|newest| newest.equals(&cdr));
                history.held = (!is_copy).then(|| (cdr, Instant::now()));
            }
        }
        while let Some(cdr) = self.previous.as_mut().and_then(wire::Subscription::take) {
            self.deliver(cdr, false, events);
        }
        while let Some(cdr) = self.current.take() {
            self.previous = None;
            match &mut self.newest {
                Some(newest) if !newest.has_come_on_current && newest.equals(&cdr) => {
                    newest.has_come_on_current = true;
                }
                _ => self.deliver(cdr, true, events),
            }
        }
    }

    fn deliver(&mut self, cdr: Vec<u8>, has_come_on_current: bool, events: &mut Vec<Event>) {
        self.history.iter_mut().for_each(|history| history.held = None);
        if let Some(message) = decoded(&self.name, Message::from_cdr(&self.schema, cdr)) {
            let since = Instant::now();
            self.newest = Some(Newest { message: message.clone(), since, has_come_on_current });
            events.push(Event::Received { subscription: self.id, message });
        }
    }

    pub fn holds_message(&self) -> bool {
        self.history.as_ref().is_some_and(|history| history.held.is_some())
    }

    /// Follows the publishers, and warns once of each that cannot be heard.
    pub fn look(&mut self, node: &mut Node, events: &mut Vec<Event>) {
        let publishers =
            node.get_publishers_info_by_topic(&self.full_name, false).unwrap_or_default();
        if self.is_auto {
            let ours = publishers.iter().filter(|other| other.topic_type == self.schema.name());
            let offers = Vec::from_iter(ours.map(|other| Policies::offered_by(&other.qos_profile)));
            if let Err(error) = self.follow(node, &offers) {
                log::error!("cannot follow the QoS of `{}`: {error}", self.full_name);
            }
            self.deliver_history(&offers, events);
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

    fn follow(&mut self, node: &mut Node, offers: &[Policies]) -> Result<()> {
        let latched = offers.iter().copied().filter(|offer| offer.latched);
        if self.history.is_none()
            && let Some(shared) = latched.reduce(Policies::shared_with)
        {
            let inner = shared.subscribe(node, &self.name, &self.schema)?;
            self.history = Some(History { inner, is_reliable: shared.reliable, held: None });
            self.newest.iter_mut().for_each(|newest| newest.since = Instant::now());
        }
        let reliable = offers.iter().all(|offer| offer.reliable);
        if !offers.is_empty() && reliable != self.policies.reliable {
            self.policies.reliable = reliable;
            let next = self.policies.subscribe(node, &self.name, &self.schema)?;
            self.previous = Some(std::mem::replace(&mut self.current, next));
            self.newest.iter_mut().for_each(|newest| newest.has_come_on_current = false);
        }
        Ok(())
    }

    fn deliver_history(&mut self, offers: &[Policies], events: &mut Vec<Event>) {
        let Some(History { held, .. }) = &mut self.history else { return };
        let Some((cdr, _)) = held.take_if(|(_, since)| since.elapsed() >= COPY_WAIT) else {
            return;
        };
        if self.newest.is_none() || offers.iter().all(|offer| offer.latched) {
            self.deliver(cdr, false, events);
        } else {
            log::warn!(
                "a latched message on `{}` is passed over: a publisher that is not latched may \
                 have sent a newer one",
                self.full_name
            );
        }
    }

    fn mismatch(&self, type_name: &str, profile: &QosProfile) -> Option<String> {
        let (offered, ours) = (Policies::offered_by(profile), self.schema.name());
        let has_reliable_history = self.history.as_ref().is_some_and(|history| history.is_reliable);
        Some(if type_name != ours {
            format!("cannot be heard: it sends `{type_name}`, not `{ours}`")
        } else if self.policies.reliable && !offered.reliable {
            "cannot be heard: its QoS is best effort, so use qos `auto` or `best_effort`".into()
        } else if self.policies.latched && !offered.latched {
            "cannot be heard: its QoS is not latched, so use qos `auto` or `reliable`".into()
        } else if offered.latched && !offered.reliable && has_reliable_history {
            "is best effort and an earlier one was not, so its latched message is missed".into()
        } else {
            return None;
        })
    }
}
