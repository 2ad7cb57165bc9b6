//! A subscription that keeps its quality of service in step with the publishers'.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use r2r::QosProfile;
use r2r::qos::{DurabilityPolicy, ReliabilityPolicy};

use crate::message::{Message, Schema};
use crate::protocol::{EndpointId, Event, Qos};
use crate::ros::error::{Result, decoded};
use crate::ros::rcl::{
    LATCHED_QOS, MessageSupport, PublisherInfo, RclNode, RclSubscription, ReceivedMessage,
    can_connect,
};

/// As in tf2's own listener.
const TF_DEPTH: usize = 100;

/// How long a message that is passed over waits for its live copy, before it gets a warning.
const COPY_WAIT: Duration = Duration::from_millis(50);

/// How long the message of a latched publisher may take, once the graph has that publisher.
const LATCHED_WAIT: Duration = Duration::from_millis(300);

/// When a new process has heard of every other, on its steady clock. Fast DDS often tells it of
/// one only with that one's next announcement, and those are 3 s apart.
const ALL_ANNOUNCED: Duration = Duration::from_millis(3500);

/// How many publishers are remembered. They come and go, as with `ros2 topic pub`.
const PUBLISHERS_KEPT: usize = 1000;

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

    fn profile(self) -> QosProfile {
        let profile = if self.latched { LATCHED_QOS } else { QosProfile::default() };
        if self.reliable { profile } else { profile.best_effort() }
    }

    fn subscribe(self, node: &RclNode, name: &str, schema: &Schema) -> Result<RclSubscription> {
        // Each publisher of tf has its own frames, so the newest message does not stand for the rest.
        let is_tf = schema.name() == "tf2_msgs/msg/TFMessage";
        let profile = if is_tf { self.profile().keep_last(TF_DEPTH) } else { self.profile() };
        Ok(RclSubscription::open(node, name, &MessageSupport::load(schema.name())?, profile)?)
    }
}

pub(super) struct LiveSubscription {
    id: EndpointId,
    name: String,
    full_name: String,
    schema: Arc<Schema>,
    is_auto: bool,
    is_sampled: bool,
    /// Those of `current`, which under `auto` is never latched.
    policies: Policies,
    current: RclSubscription,
    /// What `current` replaces, kept until that has delivered, so that the change leaves no gap.
    previous: Option<RclSubscription>,
    /// A second subscription under `auto`, for what latched publishers sent before they were
    /// matched, and whether it is reliable. It gets their live messages too.
    history: Option<(RclSubscription, bool)>,
    /// How often `current` has been replaced.
    generation: usize,
    /// The number of each publisher's last message, and the generation that brought it. `None` is
    /// `history`.
    delivered: BTreeMap<Vec<u8>, (u64, Option<usize>)>,
    has_volatile_publisher: bool,
    /// When a latched publisher was first seen.
    latched_since: Option<Duration>,
    /// The publisher of a message in `history` that may be old, and when that came.
    passed_over: Option<(Vec<u8>, Duration)>,
    /// Messages that came while a first tick waited for latched ones, and that are to follow it.
    deferred: VecDeque<Event>,
    warnings: Vec<String>,
}

impl LiveSubscription {
    pub fn open(
        node: &RclNode,
        id: EndpointId,
        name: &str,
        schema: &Arc<Schema>,
        qos: Qos,
    ) -> Result<Self> {
        let policies = Policies::of(qos);
        Ok(LiveSubscription {
            id,
            name: name.into(),
            full_name: node.resolve(name)?,
            schema: schema.clone(),
            is_auto: qos == Qos::Auto,
            is_sampled: false,
            policies,
            current: policies.subscribe(node, name, schema)?,
            previous: None,
            history: None,
            generation: 0,
            delivered: BTreeMap::new(),
            has_volatile_publisher: false,
            latched_since: None,
            passed_over: None,
            deferred: VecDeque::new(),
            warnings: Vec::new(),
        })
    }

    /// With `defers`, a message is kept for later unless it may be latched. A node that waits for a
    /// fresh one would miss it, if it came before the node's first tick.
    pub fn receive(&mut self, defers: bool, now: Duration, events: &mut Vec<Event>) {
        let count = events.len();
        match self.deferred.pop_front_if(|_| !defers) {
            Some(event) => events.push(event),
            None => self.take(now, events),
        }
        while self.is_sampled && self.current.pending().has_any() && events.len() < count + TF_DEPTH
        {
            self.take(now, events);
        }
        let may_be_latched = self.policies.latched || self.latched_since.is_some();
        if defers && (!may_be_latched || self.has_deferred()) {
            self.deferred.extend(events.drain(count..));
        }
    }

    /// Messages that are only sampled wake nobody, and are taken together.
    pub fn set_sampled(&mut self, is_sampled: bool) {
        self.is_sampled = is_sampled;
        self.current.pending().set_quiet(is_sampled);
    }

    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    fn take(&mut self, now: Duration, events: &mut Vec<Event>) {
        if let Some(sample) = self.previous.as_mut().and_then(RclSubscription::take) {
            self.deliver(sample, Some(self.generation - 1), events);
        } else if let Some(sample) = self.current.take() {
            self.previous = None;
            self.deliver(sample, Some(self.generation), events);
        } else if let Some(sample) = self.history.as_mut().and_then(|(history, _)| history.take()) {
            if self.delivered.is_empty() || !self.has_volatile_publisher {
                self.deliver(sample, None, events);
            } else if !self.delivered.contains_key(&sample.publisher) {
                self.passed_over = Some((sample.publisher, now));
            }
        }
    }

    /// Delivers a message, unless another of the subscriptions has.
    fn deliver(&mut self, sample: ReceivedMessage, source: Option<usize>, events: &mut Vec<Event>) {
        let ReceivedMessage { cdr, publisher, number } = sample;
        self.passed_over.take_if(|(sender, _)| *sender == publisher);
        match self.delivered.get(&publisher) {
            Some(&(last, its_source)) if its_source != source && number <= last => return,
            None if self.delivered.len() == PUBLISHERS_KEPT => drop(self.delivered.pop_first()),
            _ => {}
        }
        self.delivered.insert(publisher, (number, source));
        if let Some(message) = decoded(&self.name, Message::from_cdr(&self.schema, cdr)) {
            events.push(Event::Received { subscription: self.id, message });
        }
    }

    /// Until when a latched message may yet come, if publishers get until `discovered_by` to be seen.
    pub fn latched_message_due(&self, discovered_by: Duration) -> Option<Duration> {
        // The tf nodes wait for their transforms themselves.
        let is_expected = self.policies.latched && !self.full_name.ends_with("/tf_static");
        let limit = if is_expected { discovered_by.max(ALL_ANNOUNCED) } else { discovered_by };
        let seen = self.latched_since.filter(|seen| *seen <= limit);
        let is_awaited = (self.is_auto || self.policies.latched) && self.delivered.is_empty();
        is_awaited.then(|| seen.map_or(limit, |seen| discovered_by.max(seen + LATCHED_WAIT)))
    }

    /// Follows the publishers, and warns once of each that cannot be heard.
    pub fn poll_graph(&mut self, node: &RclNode, now: Duration) {
        let publishers = node.publishers_of(&self.full_name).unwrap_or_default();
        if publishers.iter().any(|publisher| Policies::offered_by(&publisher.qos).latched) {
            self.latched_since.get_or_insert(now);
        }
        if self.is_auto
            && let Err(error) = self.follow(node, &publishers)
        {
            log::error!("cannot follow the QoS of `{}`: {error}", self.full_name);
        }
        if self.passed_over.take_if(|(_, since)| now >= *since + COPY_WAIT).is_some() {
            log::warn!(
                "a latched message on `{}` is passed over: a publisher that is not latched may \
                 have sent a newer one",
                self.full_name
            );
        }

        let warnings = publishers.iter().filter_map(|publisher| {
            let problem = self.mismatch(&publisher.type_name, &publisher.qos)?;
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

    fn follow(&mut self, node: &RclNode, publishers: &[PublisherInfo]) -> Result<()> {
        let ours = publishers.iter().filter(|publisher| publisher.type_name == self.schema.name());
        let offers = Vec::from_iter(ours.map(|publisher| Policies::offered_by(&publisher.qos)));
        self.has_volatile_publisher = offers.iter().any(|offer| !offer.latched);
        let latched = offers.iter().copied().filter(|offer| offer.latched);
        if self.history.is_none()
            && let Some(shared) = latched.reduce(Policies::shared_with)
        {
            self.history =
                Some((shared.subscribe(node, &self.name, &self.schema)?, shared.reliable));
        }
        let reliable = offers.iter().all(|offer| offer.reliable);
        if !offers.is_empty() && reliable != self.policies.reliable {
            self.policies.reliable = reliable;
            let next = self.policies.subscribe(node, &self.name, &self.schema)?;
            self.previous = Some(std::mem::replace(&mut self.current, next));
            self.generation += 1;
        }
        Ok(())
    }

    fn mismatch(&self, type_name: &str, profile: &QosProfile) -> Option<String> {
        let (offered, ours) = (Policies::offered_by(profile), self.schema.name());
        let misses = |asked: Policies| !can_connect(offered.profile(), asked.profile());
        let history =
            self.history.as_ref().map(|&(_, reliable)| Policies { reliable, latched: true });
        Some(if type_name != ours {
            format!("cannot be heard: it sends `{type_name}`, not `{ours}`")
        } else if misses(Policies { latched: false, ..self.policies }) {
            "cannot be heard: its QoS is best effort, so use qos `auto` or `best_effort`".into()
        } else if misses(self.policies) {
            "cannot be heard: its QoS is not latched, so use qos `auto` or `reliable`".into()
        } else if offered.latched && history.is_some_and(misses) {
            "is best effort and an earlier one was not, so its latched message is missed".into()
        } else {
            return None;
        })
    }
}
