//! The client of an action, spoken over its three services and two topics.
//!
//! r2r's own client hides a goal's ID until it is accepted, so it cannot promise to cancel it.

use std::sync::Arc;

use r2r::action_msgs::msg::GoalStatusArray;
use r2r::{Node, QosProfile};

use super::action::{GoalState, Parts, goal_id};
use super::presence::{Identity, Presence, Probe};
use super::sent_goal::{SentGoal, Server};
use crate::message::{ActionType, Message};
use crate::robot::protocol::{EndpointId, Event, GoalId};
use crate::ros::error::{Result, decoded};
use crate::ros::names::Names;
use crate::ros::wire::{Client, Inbox, LATCHED_QOS, Pending, SERVICE_QOS, Subscription};

pub(super) struct ActionClient {
    server: Server,
    feedback: Subscription,
    status: Inbox<GoalStatusArray>,
    probes: [Probe; 3],
    presence: Presence,
    identity: Identity,
    held: Vec<(GoalId, Message)>,
    goals: Vec<SentGoal>,
}

impl ActionClient {
    pub fn open(
        node: &mut Node,
        names: &Names,
        id: EndpointId,
        name: &str,
        action: &Arc<ActionType>,
    ) -> Result<Self> {
        let full_name = names.resolve(name)?;
        let parts = Parts::of(&full_name);
        let server = Server {
            name: name.into(),
            action: action.clone(),
            send_goal: Client::open(node, &parts.send_goal, &action.send_goal.name)?,
            get_result: Client::open(node, &parts.get_result, &action.get_result.name)?,
            cancel_goal: node.create_client(&parts.cancel_goal, SERVICE_QOS)?,
        };
        let (feedback, qos) = (action.feedback_message.name(), QosProfile::default());
        Ok(ActionClient {
            server,
            feedback: Subscription::open(node, &parts.feedback, feedback, qos)?,
            status: Inbox::new(node.subscribe(&parts.status, LATCHED_QOS)?),
            probes: Default::default(),
            presence: Presence::new(id),
            identity: Identity::new(full_name, names.resolve(&parts.status)?),
            held: Vec::new(),
            goals: Vec::new(),
        })
    }

    /// The runner knows actions by their names as written, so it takes these for two servers.
    pub fn warn_if_twin_of(&self, earlier: &ActionClient) {
        if self.identity.action == earlier.identity.action {
            log::warn!(
                "`{}` and `{}` are one action. Use one name, or a goal will not wait for those \
                 halted under the other",
                earlier.server.name,
                self.server.name
            );
        }
    }

    /// The goal goes out with the next look that finds the server.
    pub fn send_goal(&mut self, goal: GoalId, message: Message) {
        self.held.push((goal, message));
    }

    pub fn cancel(&mut self, id: GoalId, events: &mut Vec<Event>) {
        if self.held.extract_if(.., |(held, _)| *held == id).count() > 0 {
            return events.push(Event::GoalRejected { goal: id });
        }
        match find(&mut self.goals, id) {
            Some(goal) => goal.cancel(&self.server),
            None => drop(self.server.cancel(id)),
        }
    }

    pub fn forget(&mut self, id: GoalId) {
        self.held.retain(|(held, _)| *held != id);
        self.goals.retain(|goal| goal.id != id);
    }

    pub fn holds_goals(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn receive(&mut self, events: &mut Vec<Event>) {
        let server = &self.server;
        while let Some(statuses) = self.status.take() {
            for status in statuses.status_list {
                if let Some(goal) = find(&mut self.goals, goal_id(&status.goal_info)) {
                    goal.listed_as(GoalState::from_code(status.status), server, events);
                }
            }
        }
        self.goals.retain_mut(|goal| goal.receive_acceptance(server, events));
        while let Some(cdr) = self.feedback.take() {
            // The topic carries every client's feedback.
            if let Some((id, feedback)) = decoded(&server.name, server.action.unwrap_feedback(cdr))
                && find(&mut self.goals, GoalId(id)).is_some()
            {
                events.push(Event::Feedback { goal: GoalId(id), feedback });
            }
        }
        self.goals.retain_mut(|goal| goal.receive_end(server, events));
    }

    pub fn probe(&mut self) {
        let [send_goal, get_result, cancel_goal] = &mut self.probes;
        send_goal.renew(|| self.server.send_goal.probe());
        get_result.renew(|| self.server.get_result.probe());
        cancel_goal.renew(|| Node::is_available(&self.server.cancel_goal).map(Pending::new));
    }

    pub fn look(&mut self, node: &Node, events: &mut Vec<Event>) {
        self.goals.retain_mut(|goal| goal.chase_result(&self.server, events));

        let is_reachable = self.probes.iter_mut().all(Probe::succeeded);
        let sight = self.identity.look(node, is_reachable);
        let all_held = self.holds_goals() && self.goals.iter().all(|goal| goal.is_lost);
        if self.presence.report(sight, all_held, events) {
            events.extend(self.held.drain(..).map(|(goal, _)| Event::GoalRejected { goal }));
            for goal in &mut self.goals {
                // It may only seem lost, and the node may exit before a server is back.
                if !std::mem::replace(&mut goal.is_lost, true) {
                    self.server.cancel(goal.id);
                }
            }
        }
        if sight.is_ready() {
            for (id, message) in self.held.drain(..) {
                match self.server.send_goal(id, &message) {
                    Some(acceptance) => self.goals.push(SentGoal::new(id, acceptance)),
                    None => events.push(Event::GoalRejected { goal: id }),
                }
            }
        }
    }
}

/// The runner catches a panic in a tick. After any other, this is the last chance to stop the goals.
impl Drop for ActionClient {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.goals.iter_mut().for_each(|goal| goal.cancel(&self.server));
        }
    }
}

fn find(goals: &mut [SentGoal], id: GoalId) -> Option<&mut SentGoal> {
    goals.iter_mut().find(|goal| goal.id == id)
}
