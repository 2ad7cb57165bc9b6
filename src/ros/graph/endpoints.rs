//! Keeps the endpoints on the graph in step with the mission's list, and passes traffic to them.

use std::collections::BTreeMap;
use std::time::Duration;

use super::action_client::LiveActionClient;
use super::action_server::LiveActionServer;
use super::orphans::LiveOrphans;
use super::publisher::LivePublisher;
use super::service_client::LiveServiceClient;
use super::service_server::LiveServiceServer;
use super::subscription::LiveSubscription;
use crate::protocol::{Clocks, Command, Endpoint, EndpointId, EndpointKind, Event, GoalRecord};
use crate::robot::Endpoints;
use crate::ros::error::{Result, RosError};
use crate::ros::goal_ledger::GoalLedger;
use crate::ros::rcl::{LINGER, MessageSupport, RclNode, ServiceSupport};

/// How long an endpoint that closes waits for a served goal's client to ask for its result.
const RESULT_WAIT: Duration = Duration::from_secs(1);

/// How long nodes that are up already get to discover a new endpoint.
pub(crate) const DISCOVERY: Duration = Duration::from_millis(500);

/// How long a start waits for a word from the server of a goal that the last one left behind.
const ORPHAN_WAIT: Duration = Duration::from_secs(2);

/// An exit waits for the answers to its last cancels until a server has been silent this long,
const LAST_CANCEL_SILENCE: Duration = Duration::from_secs(1);
/// and this long at most.
const LAST_CANCEL_LIMIT: Duration = Duration::from_secs(3);

enum Live {
    ActionClient(Box<LiveActionClient>),
    ActionServer(Box<LiveActionServer>),
    ServiceClient(Box<LiveServiceClient>),
    ServiceServer(Box<LiveServiceServer>),
    Subscription(Box<LiveSubscription>),
    Publisher(LivePublisher),
    /// It could not be opened, at a time when it could not be refused either.
    Failed,
}

struct LiveEndpoint {
    live: Live,
    full_name: String,
    type_name: String,
    opened_at: Duration,
    /// When the mission closed it.
    closed_at: Option<Duration>,
}

impl LiveEndpoint {
    /// When all that it has to send by `since` will have had its time.
    fn quiet_at(&self, since: Duration) -> Duration {
        match &self.live {
            Live::Subscription(_) | Live::Failed => since,
            Live::ActionServer(server) => {
                server.results_delivered_by(RESULT_WAIT).max(since) + LINGER
            }
            Live::ActionClient(client) => {
                let answered_by =
                    client.follower.silent_since().map(|time| time + LAST_CANCEL_SILENCE);
                answered_by.unwrap_or_default().clamp(since + LINGER, since + LAST_CANCEL_LIMIT)
            }
            Live::Publisher(publisher) => since.max(publisher.holds_until) + LINGER,
            _ => since + LINGER,
        }
    }

    /// Until when a tick would miss a latched message, or publish to nobody, for want of discovery.
    fn ready_at(&self) -> Option<Duration> {
        let discovered_by = self.opened_at + DISCOVERY;
        match &self.live {
            Live::Publisher(publisher) => publisher.reaches_nobody().then_some(discovered_by),
            Live::Subscription(subscription) => subscription.latched_message_due(discovered_by),
            _ => None,
        }
    }

    /// The middleware lets a name have only one type in a process.
    fn is_in_the_way_of(&self, full_name: &str, endpoint: &Endpoint) -> bool {
        self.full_name == full_name && self.type_name != endpoint.kind.type_name()
    }
}

/// All times are on the steady clock.
pub(crate) struct LiveEndpoints {
    node: RclNode,
    all: BTreeMap<EndpointId, LiveEndpoint>,
    /// That of the mission's list, when it was last followed.
    version: u64,
    pub orphans: LiveOrphans,
    pub ledger: GoalLedger,
    pub events: Vec<Event>,
    /// Whether the messages that a node awaits afresh are to follow the first tick, which is waiting.
    pub defers_messages: bool,
    /// The topics on which a message has just reached nobody, for the first time.
    pub unheard: Vec<String>,
    /// When the latest endpoint was opened.
    pub opened_at: Duration,
    /// How long a served goal's result waits for its client.
    pub result_lifetime: Duration,
}

impl LiveEndpoints {
    /// `orphans` are the goals that an earlier start left behind. None is sent to their servers
    /// until they have ended.
    pub fn new(node: &RclNode, mut ledger: GoalLedger, orphans: &[GoalRecord]) -> Result<Self> {
        orphans.iter().for_each(|goal| ledger.add(goal.clone()));
        Ok(LiveEndpoints {
            node: node.clone(),
            all: BTreeMap::new(),
            version: 0,
            orphans: LiveOrphans::open(node, orphans, false)?,
            ledger,
            events: Vec::new(),
            defers_messages: false,
            unheard: Vec::new(),
            opened_at: Duration::ZERO,
            result_lifetime: Duration::MAX,
        })
    }

    /// Opens all of `list` that are new, or none. One that a dropped endpoint is in the way of is
    /// only checked, and left for [`Self::follow`].
    pub fn open_all(&mut self, list: &Endpoints, now: Duration) -> Result<()> {
        let known: Vec<_> = self.all.keys().copied().collect();
        let mut new = list.open().filter(|(id, _)| !known.contains(id));
        list.open()
            .filter(|(id, _)| !known.contains(id))
            .try_for_each(|(_, endpoint)| self.check_old_type(endpoint))?;
        let opened = new.try_for_each(|(id, endpoint)| self.open(id, endpoint, list, now));
        opened.inspect_err(|_| self.all.retain(|id, _| known.contains(id)))
    }

    /// Refuses another type for an action whose client must stay, maybe for good, for a halted goal.
    fn check_old_type(&self, endpoint: &Endpoint) -> Result<()> {
        let full_name = self.node.resolve(&endpoint.name).unwrap_or_default();
        let must_stay = |old: &&LiveEndpoint| matches!(&old.live, Live::ActionClient(client) if client.follower.has_halted_goals());
        match self
            .all
            .values()
            .filter(must_stay)
            .find(|old| old.is_in_the_way_of(&full_name, endpoint))
        {
            Some(old) => Err(RosError::TypeInUse {
                name: endpoint.name.clone(),
                type_name: old.type_name.clone(),
            }),
            None => Ok(()),
        }
    }

    /// Closes what the mission has closed, and opens what it has added while it runs.
    pub fn follow(&mut self, list: &Endpoints, now: Duration) {
        let is_new = std::mem::replace(&mut self.version, list.version()) != list.version();
        for (_, closed) in self.all.iter_mut().filter(|(id, _)| is_new && !list.is_open(**id)) {
            closed.closed_at.get_or_insert(now);
        }
        self.all.retain(|_, it| it.closed_at.is_none_or(|since| now < it.quiet_at(since)));
        for (id, endpoint) in list.open().take_while(|_| is_new) {
            if !self.all.contains_key(&id)
                && let Err(error) = self.open(id, endpoint, list, now)
            {
                // The tree is running already. Its nodes will find no server or message.
                log::error!("{error}");
                let (live, full_name, type_name) = (Live::Failed, String::new(), String::new());
                self.all.insert(
                    id,
                    LiveEndpoint { live, full_name, type_name, opened_at: now, closed_at: None },
                );
            }
        }
    }

    fn open(
        &mut self,
        id: EndpointId,
        endpoint: &Endpoint,
        list: &Endpoints,
        now: Duration,
    ) -> Result<()> {
        let mut open = || {
            let full_name = self.node.resolve(&endpoint.name)?;
            let is_in_the_way = |other: &LiveEndpoint| other.is_in_the_way_of(&full_name, endpoint);
            self.all.retain(|_, other| other.closed_at.is_none() || !is_in_the_way(other));
            if self.all.iter().any(|(id, other)| !list.is_used(*id) && is_in_the_way(other)) {
                return check_type_support(&endpoint.kind);
            }
            let (live, type_name) =
                (self.live(id, endpoint, &full_name, now)?, endpoint.kind.type_name().into());
            self.all.insert(
                id,
                LiveEndpoint { live, full_name, type_name, opened_at: now, closed_at: None },
            );
            self.opened_at = now;
            Ok(())
        };
        open().map_err(|cause| RosError::Endpoint {
            name: endpoint.name.clone(),
            cause: Box::new(cause),
        })
    }

    fn live(
        &self,
        id: EndpointId,
        Endpoint { name, kind }: &Endpoint,
        full_name: &str,
        now: Duration,
    ) -> Result<Live> {
        let node = &self.node;
        Ok(match kind {
            EndpointKind::ActionClient(action) => {
                self.warn_of_twins(name, full_name);
                Live::ActionClient(LiveActionClient::open(node, id, name, action)?.into())
            }
            EndpointKind::ActionServer(action) => {
                Live::ActionServer(LiveActionServer::open(node, id, name, action)?.into())
            }
            EndpointKind::ServiceClient(service) => {
                Live::ServiceClient(LiveServiceClient::open(node, id, name, service)?.into())
            }
            EndpointKind::ServiceServer(service) => {
                Live::ServiceServer(LiveServiceServer::open(node, id, name, service)?.into())
            }
            EndpointKind::Subscription(schema, qos) => {
                Live::Subscription(LiveSubscription::open(node, id, name, schema, *qos)?.into())
            }
            EndpointKind::Publisher(schema, qos) => {
                let mut publisher = LivePublisher::open(node, name, schema, *qos)?;
                // A node that names its topic as it starts publishes at once.
                publisher.holds_until = now + DISCOVERY;
                Live::Publisher(publisher)
            }
        })
    }

    /// The mission knows actions by their names as written, so it takes twins for two servers.
    fn warn_of_twins(&self, name: &str, full_name: &str) {
        for twin in self.all.values().filter(|other| other.full_name == full_name) {
            if let (Live::ActionClient(twin), None) = (&twin.live, twin.closed_at) {
                log::warn!(
                    "`{}` and `{name}` are one action. Use one name, or a goal will not wait for \
                     those halted under the other",
                    twin.name
                );
            }
        }
    }

    /// Takes one message from each endpoint that has any, so that a flood shuts nothing out.
    pub fn receive(&mut self, list: &Endpoints, now: Duration) {
        self.receive_all_but_topics(now);
        for (id, LiveEndpoint { live, .. }) in &mut self.all {
            if let Live::Subscription(subscription) = live {
                let defers = self.defers_messages && list.awaited_afresh.contains(id);
                subscription.receive(defers, now, &mut self.events);
            }
        }
    }

    pub fn set_sampled(&mut self, is_sampled: impl Fn(EndpointId) -> bool) {
        for (id, LiveEndpoint { live, .. }) in &mut self.all {
            if let Live::Subscription(subscription) = live {
                subscription.set_sampled(is_sampled(*id));
            }
        }
    }

    pub fn receive_all_but_topics(&mut self, now: Duration) {
        self.orphans.attend(now).into_iter().for_each(|goal| self.ledger.remove(goal));
        for LiveEndpoint { live, .. } in self.all.values_mut() {
            match live {
                Live::ActionClient(client) => {
                    client.receive(now, &mut self.events);
                    client.send_requests(&mut self.ledger, now, &mut self.events);
                }
                Live::ActionServer(server) => server.receive(now, &mut self.events),
                Live::ServiceClient(client) => client.receive(&mut self.events),
                Live::ServiceServer(server) => server.receive(&mut self.events),
                Live::Publisher(publisher) => self.unheard.extend(publisher.publish(None, now)),
                Live::Subscription(_) | Live::Failed => {}
            }
        }
    }

    /// Follows the servers and publishers that come and go, of which no message tells.
    pub fn poll_graph(&mut self, now: Duration) {
        for LiveEndpoint { live, .. } in self.all.values_mut() {
            match live {
                Live::ActionClient(client) => {
                    client.poll_graph(
                        |action| !self.orphans.has_any_on(action),
                        now,
                        &mut self.events,
                    );
                    client.send_requests(&mut self.ledger, now, &mut self.events);
                }
                Live::ActionServer(server) => {
                    server.drop_results_older_than(self.result_lifetime, now)
                }
                Live::ServiceClient(client) => client.poll_graph(&mut self.events),
                Live::Subscription(subscription) => subscription.poll_graph(&self.node, now),
                Live::ServiceServer(_) | Live::Publisher(_) | Live::Failed => {}
            }
        }
    }

    pub fn execute(&mut self, mut command: Command, now: Clocks) {
        let (Some(LiveEndpoint { live, .. }), events) =
            (self.all.get_mut(command.endpoint_mut()), &mut self.events)
        else {
            return;
        };
        match (live, command) {
            (Live::ActionClient(client), command) => {
                match command {
                    Command::SendGoal { goal, message, cancel_timeout, .. } => {
                        client.follower.send_goal(goal, message, cancel_timeout);
                        client.poll_graph(
                            |action| !self.orphans.has_any_on(action),
                            now.steady,
                            events,
                        );
                    }
                    Command::Cancel { goal, .. } => {
                        client.follower.cancel(goal, now.steady, events)
                    }
                    Command::Forget { goal, .. } => client.follower.forget(goal),
                    _ => log::error!("a command does not suit an action: {command:?}"),
                }
                client.send_requests(&mut self.ledger, now.steady, events);
            }
            (Live::ServiceClient(client), Command::Call { call, request, .. }) => {
                client.call(call, request, events);
            }
            (Live::ServiceClient(client), Command::ForgetCall { call, .. }) => client.forget(call),
            (Live::Publisher(publisher), Command::Publish { message, .. }) => {
                self.unheard.extend(publisher.publish(Some(message), now.steady));
            }
            (Live::ActionServer(server), Command::AnswerGoal { goal, accept, .. }) => {
                server.answer(goal, accept, now.ros.unwrap_or_default());
            }
            (Live::ActionServer(server), Command::ExecuteGoal { goal, .. }) => server.execute(goal),
            (Live::ActionServer(server), Command::SendFeedback { goal, feedback, .. }) => {
                server.send_feedback(goal, &feedback);
            }
            (Live::ActionServer(server), Command::EndGoal { goal, end, result, .. }) => {
                server.end(goal, end, &result, now.steady);
            }
            (Live::ServiceServer(server), Command::Respond { call, response, .. }) => {
                server.respond(call, &response);
            }
            (Live::Failed, _) => {}
            (_, command) => log::error!("a command does not suit its endpoint: {command:?}"),
        }
    }

    /// Whether a goal or a call waits for its server to turn up in the graph.
    pub fn awaits_server(&self) -> bool {
        self.all.values().any(|endpoint| match &endpoint.live {
            Live::ActionClient(client) => client.follower.holds_goals(),
            Live::ServiceClient(client) => client.holds_requests(),
            _ => false,
        })
    }

    /// When [`Self::receive`] or [`Self::follow`] has work that no message will prompt.
    pub fn next_deadline(&self) -> Option<Duration> {
        let deadline = |endpoint: &LiveEndpoint| match (&endpoint.live, endpoint.closed_at) {
            (Live::Publisher(publisher), _) if let Some(time) = publisher.next_deadline() => {
                Some(time)
            }
            (_, Some(since)) => Some(endpoint.quiet_at(since)),
            (Live::ActionClient(client), None) => client.follower.next_deadline(),
            (Live::Subscription(it), None) if it.has_deferred() && !self.defers_messages => {
                Some(Duration::ZERO)
            }
            _ => None,
        };
        self.all.values().filter_map(deadline).chain(self.orphans.next_due()).min()
    }

    /// Whether a server may have a goal of this node's, or of the one before.
    pub fn has_goals(&self) -> bool {
        let has_goals = |it: &LiveEndpoint| matches!(&it.live, Live::ActionClient(client) if client.follower.goals().next().is_some());
        self.all.values().any(has_goals) || self.orphans.actions().next().is_some()
    }

    /// When a first tick has waited long enough for discovery, and for orphans to end.
    pub fn ready_at(&self) -> Duration {
        let endpoints = self.all.values().filter_map(LiveEndpoint::ready_at);
        endpoints.fold(self.orphans.awaited_until(ORPHAN_WAIT), Duration::max)
    }

    pub fn awaits_subscriber(&self, now: Duration) -> bool {
        self.all
            .values()
            .any(|it| matches!(it.live, Live::Publisher(_)) && it.ready_at() > Some(now))
    }

    pub fn awaits_orphans(&self, now: Duration) -> bool {
        self.orphans.awaited_until(ORPHAN_WAIT) > now
    }

    pub fn warn_of_orphans(&self) {
        for action in self.orphans.actions() {
            log::warn!("no goal is sent to `{action}` until the one that was left there has ended");
        }
    }

    /// For the exit: cancels once more each goal that a server may have.
    pub fn send_last_cancels(&mut self, now: Duration) {
        for LiveEndpoint { live, .. } in self.all.values_mut() {
            if let Live::ActionClient(client) = live {
                client.follower.send_last_cancels(now);
                client.send_requests(&mut self.ledger, now, &mut self.events);
            }
        }
    }

    /// When all that was sent by `since` will have had its time.
    pub fn quiet_at(&self, since: Duration) -> Duration {
        self.all.values().map(|endpoint| endpoint.quiet_at(since)).fold(
            self.orphans
                .awaited_until(ORPHAN_WAIT)
                .clamp(since + LINGER, since + LAST_CANCEL_LIMIT),
            Duration::max,
        )
    }
}

fn check_type_support(kind: &EndpointKind) -> Result<()> {
    match kind {
        EndpointKind::ActionClient(action) | EndpointKind::ActionServer(action) => {
            ServiceSupport::load(&action.send_goal.name)?;
        }
        EndpointKind::ServiceClient(service) | EndpointKind::ServiceServer(service) => {
            ServiceSupport::load(&service.name)?;
        }
        EndpointKind::Subscription(schema, _) | EndpointKind::Publisher(schema, _) => {
            MessageSupport::load(schema.name())?;
        }
    }
    Ok(())
}
