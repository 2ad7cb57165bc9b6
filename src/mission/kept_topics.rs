//! The `topics` of the config file, whose newest messages are kept on the root blackboard.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::message_script::{CompiledMessageScript, MessageScript};
use crate::config::{Config, TopicSection};
use crate::engine::{Blackboard, ScopeId, listed};
use crate::load::{Diagnostic, Report};
use crate::message::{Message, Schema};
use crate::protocol::{EndpointId, EndpointKind};
use crate::robot::{Endpoints, Robot};

#[derive(Clone)]
pub(super) struct KeptTopic {
    pub key: String,
    pub schema: Arc<Schema>,
    pub on_message: Option<MessageScript>,
    subscription: EndpointId,
    /// Zero is no limit.
    max_age: Duration,
    wait: Duration,
}

impl KeptTopic {
    pub fn declare_all(
        config: &Config,
        endpoints: &mut Endpoints,
        report: &mut Report,
    ) -> Vec<Self> {
        let declare = |(key, topic): (&String, &TopicSection)| {
            Self::declare(key, topic, config, endpoints).map_err(|error| report.add(*error)).ok()
        };
        config.topics.iter().filter_map(declare).collect()
    }

    fn declare(
        key: &str,
        section: &TopicSection,
        config: &Config,
        endpoints: &mut Endpoints,
    ) -> Result<Self, Box<Diagnostic>> {
        let TopicSection { topic, type_name, qos, max_age_ms, wait_ms, on_message } = section;
        let schema = endpoints.interfaces.message(&type_name.value);
        let schema = schema.map_err(|cause| config.error("unknown-type", type_name, cause))?;
        let subscription = endpoints
            .declare(&topic.value, EndpointKind::Subscription(schema.clone(), *qos))
            .map_err(|cause| config.error("bad-name", topic, cause))?;
        let (max_age, wait) = (Duration::from_millis(*max_age_ms), Duration::from_millis(*wait_ms));
        let on_message = on_message.as_ref().map(|code| {
            MessageScript::new(&code.value, &schema)
                .map_err(|cause| Box::new(config.error("bad-script", code, cause)))
        });
        Ok(KeptTopic {
            key: key.into(),
            on_message: on_message.transpose()?,
            schema,
            subscription,
            max_age,
            wait,
        })
    }

    fn name<'a>(&self, robot: &'a Robot) -> &'a str {
        &robot.endpoints().all()[self.subscription.0].name
    }

    fn newest<'a>(&self, robot: &'a Robot) -> Option<&'a (Message, Duration)> {
        robot.state_of(self.subscription).newest.as_ref()
    }

    fn is_set(&self, blackboard: &Blackboard) -> bool {
        blackboard.stamp(&self.key).is_some()
    }

    fn set(&self, message: &Message, blackboard: &mut Blackboard) {
        let slot = blackboard.resolve(ScopeId::ROOT, &self.key);
        blackboard.replace(slot, message.clone().into());
    }

    /// The first robot time at which the entry's message is too old.
    fn expiry(&self, robot: &Robot, blackboard: &Blackboard) -> Option<Duration> {
        let can_expire = !self.max_age.is_zero() && self.is_set(blackboard);
        let (_, came_at) = self.newest(robot).filter(|_| can_expire)?;
        Some(came_at.saturating_add(self.max_age).saturating_add(Duration::from_nanos(1)))
    }
}

/// The first tick waits for each topic's first message.
#[derive(Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FirstMessages {
    NotAwaited,
    /// On the steady clock.
    AwaitedSince(Duration),
    Over,
}

pub(super) struct KeptTopics {
    topics: Vec<KeptTopic>,
    /// For each topic, on the tree that there is now.
    scripts: Vec<Option<CompiledMessageScript>>,
    /// The keys of those whose script failed on its last message. It is told once, until that mends.
    failing: BTreeSet<String>,
    pub wait: FirstMessages,
}

impl KeptTopics {
    /// Fills the entries of topics that had a message before a reload.
    pub fn new(topics: &[KeptTopic], robot: &Robot, blackboard: &mut Blackboard) -> Self {
        let (scripts, failing) = Default::default();
        let mut kept = KeptTopics {
            topics: topics.to_vec(),
            scripts,
            failing,
            wait: FirstMessages::NotAwaited,
        };
        kept.compile_scripts(blackboard);
        for topic in topics {
            if let Some((message, _)) = topic.newest(robot).filter(|_| !topic.is_set(blackboard)) {
                topic.set(message, blackboard);
            }
        }
        kept
    }

    /// For each new tree.
    pub fn compile_scripts(&mut self, blackboard: &mut Blackboard) {
        let compile =
            |topic: &KeptTopic| Some(topic.on_message.as_ref()?.compile(blackboard).ok()?.0);
        self.scripts = self.topics.iter().map(compile).collect();
    }

    pub fn receive(
        &mut self,
        subscription: EndpointId,
        message: &Message,
        blackboard: &mut Blackboard,
    ) {
        for (topic, script) in self
            .topics
            .iter()
            .zip(&self.scripts)
            .filter(|(topic, _)| topic.subscription == subscription)
        {
            topic.set(message, blackboard);
            match script.as_ref().map(|script| script.run(message, blackboard)) {
                Some(Err(cause)) if self.failing.insert(topic.key.clone()) => {
                    log::error!("`on_message` of `{}` failed: {cause}", topic.key)
                }
                Some(Err(_)) => {}
                _ => drop(self.failing.remove(&topic.key)),
            }
        }
    }

    /// Unsets the entries whose message is too old, and says whether there were any.
    pub fn expire(&self, robot: &Robot, blackboard: &mut Blackboard) -> bool {
        let mut has_expired = false;
        for topic in &self.topics {
            if topic.expiry(robot, blackboard).is_some_and(|expiry| robot.now.robot >= expiry) {
                let (key, name, limit) = (&topic.key, topic.name(robot), topic.max_age.as_millis());
                log::warn!("`{key}` is unset: nothing has come on `{name}` for {limit} ms");
                blackboard.remove(key);
                has_expired = true;
            }
        }
        has_expired
    }

    pub fn next_expiry(&self, robot: &Robot, blackboard: &Blackboard) -> Duration {
        let expiries = self.topics.iter().filter_map(|topic| topic.expiry(robot, blackboard));
        expiries.min().unwrap_or(Duration::MAX)
    }

    fn silent(&self, robot: &Robot) -> impl Iterator<Item = &KeptTopic> {
        self.topics.iter().filter(|topic| topic.newest(robot).is_none())
    }

    /// The steady time until which the first tick waits, if it does.
    pub fn wait_end(&self, robot: &Robot) -> Option<Duration> {
        let FirstMessages::AwaitedSince(since) = self.wait else { return None };
        let ends = self.silent(robot).map(|topic| since.saturating_add(topic.wait));
        ends.max().filter(|end| *end > robot.now.steady)
    }

    /// Whether the first tick must wait. The first call begins the wait.
    pub fn holds_tick(&mut self, robot: &Robot) -> bool {
        if self.wait == FirstMessages::NotAwaited {
            self.wait = FirstMessages::AwaitedSince(robot.now.steady);
        }
        if self.wait != FirstMessages::Over && self.wait_end(robot).is_none() {
            self.wait = FirstMessages::Over;
            let awaited = self.silent(robot).filter(|topic| !topic.wait.is_zero());
            let names = listed(awaited.map(|topic| topic.name(robot)));
            if !names.is_empty() {
                log::warn!("starting, though no message has come on {names}");
            }
        }
        self.wait != FirstMessages::Over
    }
}
