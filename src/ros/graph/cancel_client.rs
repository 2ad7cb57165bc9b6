//! All that it takes to cancel an action's goals and see them end, whatever the action's type.

use std::time::Duration;

use r2r::WrappedTypesupport;
use r2r::action_msgs::msg::GoalStatusArray;
use r2r::action_msgs::srv::CancelGoal;

use super::action::{ActionNames, cancel_answer, goal_id, goal_info};
use crate::protocol::{CancelAnswer, GoalId, GoalState};
use crate::ros::error::{Result, decoded};
use crate::ros::rcl::{
    LATCHED_QOS, MessageSupport, RclClient, RclError, RclNode, RclSubscription, ServiceSupport,
};

/// Each cancel has a tag, which comes back with its answer.
pub(super) struct CancelClient<Tag> {
    full_name: String,
    pub status_topic: String,
    pub cancel_goal: RclClient<(GoalId, Tag)>,
    status: RclSubscription,
}

impl<Tag> CancelClient<Tag> {
    pub fn open(node: &RclNode, full_name: &str) -> Result<Self> {
        let ActionNames { cancel_goal, status, .. } = ActionNames::of(full_name);
        Ok(CancelClient {
            full_name: full_name.into(),
            status_topic: node.resolve(&status)?,
            cancel_goal: RclClient::open_for_repeats(
                node,
                &cancel_goal,
                ServiceSupport::of::<CancelGoal::Service>(),
            )?,
            status: RclSubscription::open(
                node,
                &status,
                &MessageSupport::of::<GoalStatusArray>(),
                LATCHED_QOS,
            )?,
        })
    }

    pub fn cancel(&mut self, id: GoalId, tag: Tag) -> Result<()> {
        let request = CancelGoal::Request { goal_info: goal_info(id, Duration::ZERO) };
        Ok(self.cancel_goal.send((id, tag), &request.to_serialized_bytes()?)?)
    }

    pub fn take_answer(&mut self) -> Option<(GoalId, Tag, CancelAnswer)> {
        let ((id, tag), cdr) = self.cancel_goal.take()?;
        Some((id, tag, cancel_answer(&decoded(&self.full_name, decode(&cdr))?)))
    }

    /// The goals of the next status message, other clients' too.
    pub fn take_states(&mut self) -> impl Iterator<Item = (GoalId, Option<GoalState>)> + use<Tag> {
        let message = self
            .status
            .take()
            .and_then(|sample| decoded(&self.full_name, decode::<GoalStatusArray>(&sample.cdr)));
        let statuses = message.into_iter().flat_map(|message| message.status_list);
        statuses.map(|status| (goal_id(&status.goal_info), GoalState::from_code(status.status)))
    }
}

fn decode<T: WrappedTypesupport>(cdr: &[u8]) -> Result<T, RclError> {
    Ok(T::from_serialized_bytes(cdr)?)
}
