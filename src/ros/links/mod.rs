//! The runner's endpoints on the live graph: its commands become traffic, and traffic its events.

mod action;
mod action_client;
mod action_server;
mod presence;
mod sent_goal;
mod service_client;
mod service_server;
mod topic;

use std::time::{Duration, Instant};

use r2r::Node;

use self::action_client::ActionClient;
use self::action_server::ActionServer;
use self::service_client::ServiceClient;
use self::service_server::ServiceServer;
use self::topic::{Publisher, Subscription};
use super::error::{Error, Result};
use super::names::Names;
use crate::robot::protocol::{Command, Endpoint, EndpointId, Event, Role};

enum Link {
    ActionClient(Box<ActionClient>),
    ActionServer(Box<ActionServer>),
    ServiceClient(ServiceClient),
    ServiceServer(ServiceServer),
    Subscription(Subscription),
    Publisher(Publisher),
    /// It could not be opened, at a time when it could not be refused either.
    Failed,
}

/// In the order of the runner's list of endpoints.
pub(super) struct Links {
    names: Names,
    links: Vec<Link>,
    events: Vec<Event>,
}

impl Links {
    pub fn new(names: Names) -> Self {
        Links { names, links: Vec::new(), events: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.links.len()
    }

    /// Opens the next endpoint of the runner's list.
    pub fn open(&mut self, node: &mut Node, endpoint: &Endpoint) -> Result<()> {
        let link = self.link(node, endpoint).map_err(|cause| Error::Endpoint {
            name: endpoint.name.clone(),
            cause: Box::new(cause),
        })?;
        self.links.push(link);
        Ok(())
    }

    /// The same for a tree that is running already. Its nodes will find no server or message.
    pub fn open_or_log(&mut self, node: &mut Node, endpoint: &Endpoint) {
        if let Err(error) = self.open(node, endpoint) {
            log::error!("{error}");
            self.links.push(Link::Failed);
        }
    }

    fn link(&self, node: &mut Node, Endpoint { name, role }: &Endpoint) -> Result<Link> {
        let (id, names) = (EndpointId(self.links.len()), &self.names);
        // For its clear word on a bad name.
        names.resolve(name)?;
        Ok(match role {
            Role::ActionClient(action) => {
                let client = ActionClient::open(node, names, id, name, action)?;
                for link in &self.links {
                    if let Link::ActionClient(earlier) = link {
                        client.warn_if_twin_of(earlier);
                    }
                }
                Link::ActionClient(client.into())
            }
            Role::ActionServer(action) => {
                Link::ActionServer(ActionServer::open(node, names, id, name, action)?.into())
            }
            Role::ServiceClient(service) => {
                Link::ServiceClient(ServiceClient::open(node, id, name, service)?)
            }
            Role::ServiceServer(service) => {
                Link::ServiceServer(ServiceServer::open(node, id, name, service)?)
            }
            Role::Subscription(schema, qos) => {
                Link::Subscription(Subscription::open(node, names, id, name, schema, *qos)?)
            }
            Role::Publisher(schema, qos) => {
                Link::Publisher(Publisher::open(node, name, schema, *qos)?)
            }
        })
    }

    /// Takes in what the last spin brought.
    pub fn receive(&mut self) {
        for link in &mut self.links {
            match link {
                Link::ActionClient(client) => client.receive(&mut self.events),
                Link::ActionServer(server) => server.receive(&mut self.events),
                Link::ServiceClient(client) => client.receive(&mut self.events),
                Link::ServiceServer(server) => server.receive(&mut self.events),
                Link::Subscription(subscription) => subscription.receive(&mut self.events),
                Link::Publisher(_) | Link::Failed => {}
            }
        }
    }

    /// Asks the next spin which servers can be reached, and says whether there are any to ask for.
    pub fn probe(&mut self) -> bool {
        let mut has_clients = false;
        for link in &mut self.links {
            match link {
                Link::ActionClient(client) => client.probe(),
                Link::ServiceClient(client) => client.probe(),
                _ => continue,
            }
            has_clients = true;
        }
        has_clients
    }

    /// Does what no message prompts: follows the graph, sends what was held and minds the time.
    pub fn look(&mut self, node: &mut Node) {
        for link in &mut self.links {
            match link {
                Link::ActionClient(client) => client.look(node, &mut self.events),
                Link::ActionServer(server) => server.drop_expired_results(),
                Link::ServiceClient(client) => client.look(&mut self.events),
                Link::Subscription(subscription) => subscription.look(node, &mut self.events),
                Link::ServiceServer(_) | Link::Publisher(_) | Link::Failed => {}
            }
        }
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn take_events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }

    /// `now` is on the ROS clock.
    pub fn execute(&mut self, mut command: Command, now: Duration) {
        match (&mut self.links[command.endpoint_mut().0], command) {
            (Link::ActionClient(client), Command::SendGoal { goal, message, .. }) => {
                client.send_goal(goal, message);
            }
            (Link::ActionClient(client), Command::Cancel { goal, .. }) => {
                client.cancel(goal, &mut self.events);
            }
            (Link::ActionClient(client), Command::Forget { goal, .. }) => client.forget(goal),
            (Link::ServiceClient(client), Command::Call { call, request, .. }) => {
                client.call(call, request);
            }
            (Link::ServiceClient(client), Command::ForgetCall { call, .. }) => client.forget(call),
            (Link::Publisher(publisher), Command::Publish { message, .. }) => {
                publisher.publish(&message);
            }
            (Link::ActionServer(server), Command::AnswerGoal { goal, accept, .. }) => {
                server.answer(goal, accept, now);
            }
            (Link::ActionServer(server), Command::ExecuteGoal { goal, .. }) => server.execute(goal),
            (Link::ActionServer(server), Command::SendFeedback { goal, feedback, .. }) => {
                server.send_feedback(goal, &feedback);
            }
            (Link::ActionServer(server), Command::EndGoal { goal, end, result, .. }) => {
                server.end(goal, end, &result);
            }
            (Link::ServiceServer(server), Command::Respond { call, response, .. }) => {
                server.respond(call, &response);
            }
            (Link::Failed, _) => {}
            (_, command) => log::error!("a command does not suit its endpoint: {command:?}"),
        }
    }

    /// Whether `command` takes a [`look`](Self::look) to go out.
    pub fn is_held(command: &Command) -> bool {
        matches!(command, Command::SendGoal { .. } | Command::Call { .. })
    }

    /// Whether a goal, a call or a latched message waits for a look.
    pub fn awaits_look(&self) -> bool {
        self.links.iter().any(|link| match link {
            Link::ActionClient(client) => client.holds_goals(),
            Link::ServiceClient(client) => client.holds_requests(),
            Link::Subscription(subscription) => subscription.holds_message(),
            _ => false,
        })
    }

    pub fn has_unheard_publisher(&self) -> bool {
        self.links.iter().any(|link| matches!(link, Link::Publisher(it) if it.is_unheard()))
    }

    /// When the last result went out, or will have been waiting for its client for `patience`.
    pub fn results_delivered_by(&self, patience: Duration) -> Option<Instant> {
        let ends = self.links.iter().filter_map(|link| match link {
            Link::ActionServer(server) => server.results_delivered_by(patience),
            _ => None,
        });
        ends.max()
    }
}
