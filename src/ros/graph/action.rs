//! The names and codes of the action protocol, which client and server share.

use std::time::Duration;

use r2r::action_msgs::msg::{GoalInfo, GoalStatus};
use r2r::action_msgs::srv::CancelGoal;
use r2r::unique_identifier_msgs::msg::UUID;

use crate::protocol::{CancelAnswer, GoalEnd, GoalId, GoalState};
use crate::ros::clock::stamp;

/// The names of the three services and two topics that make up an action.
pub(super) struct ActionNames {
    pub send_goal: String,
    pub get_result: String,
    pub cancel_goal: String,
    pub feedback: String,
    pub status: String,
}

impl ActionNames {
    pub fn of(full_name: &str) -> Self {
        let part = |part| format!("{full_name}/_action/{part}");
        ActionNames {
            send_goal: part("send_goal"),
            get_result: part("get_result"),
            cancel_goal: part("cancel_goal"),
            feedback: part("feedback"),
            status: part("status"),
        }
    }
}

const STATES: [(GoalState, i8); 6] = [
    (GoalState::Accepted, GoalStatus::STATUS_ACCEPTED as i8),
    (GoalState::Executing, GoalStatus::STATUS_EXECUTING as i8),
    (GoalState::Canceling, GoalStatus::STATUS_CANCELING as i8),
    (GoalState::Ended(GoalEnd::Succeeded), GoalStatus::STATUS_SUCCEEDED as i8),
    (GoalState::Ended(GoalEnd::Canceled), GoalStatus::STATUS_CANCELED as i8),
    (GoalState::Ended(GoalEnd::Aborted), GoalStatus::STATUS_ABORTED as i8),
];

pub(super) const UNKNOWN_STATE: i8 = GoalStatus::STATUS_UNKNOWN as i8;

impl GoalState {
    pub fn from_code(code: i8) -> Option<Self> {
        STATES.iter().find(|(_, known)| *known == code).map(|(state, _)| *state)
    }

    pub fn code(self) -> i8 {
        STATES.iter().find(|(state, _)| *state == self).map_or(UNKNOWN_STATE, |(_, code)| *code)
    }
}

const ANSWERS: [(CancelAnswer, i8); 4] = [
    (CancelAnswer::Accepted, CancelGoal::Response::ERROR_NONE as i8),
    (CancelAnswer::Refused, CancelGoal::Response::ERROR_REJECTED as i8),
    (CancelAnswer::UnknownGoal, CancelGoal::Response::ERROR_UNKNOWN_GOAL_ID as i8),
    (CancelAnswer::AlreadyEnded, CancelGoal::Response::ERROR_GOAL_TERMINATED as i8),
];

pub(super) fn cancel_answer(response: &CancelGoal::Response) -> CancelAnswer {
    match ANSWERS.iter().find(|(_, code)| *code == response.return_code) {
        // rclpy refuses with the code for success and an empty list.
        Some((CancelAnswer::Accepted, _)) if response.goals_canceling.is_empty() => {
            CancelAnswer::Refused
        }
        Some((answer, _)) => *answer,
        None => CancelAnswer::Refused,
    }
}

pub(super) fn cancel_response(answer: CancelAnswer, goals: Vec<GoalInfo>) -> CancelGoal::Response {
    let code = ANSWERS.iter().find(|(known, _)| *known == answer).map(|(_, code)| *code);
    CancelGoal::Response { return_code: code.unwrap_or_default(), goals_canceling: goals }
}

pub(super) fn goal_info(goal: GoalId, time: Duration) -> GoalInfo {
    GoalInfo { goal_id: UUID { uuid: goal.0.to_vec() }, stamp: stamp(time) }
}

/// r2r makes a `Vec` of the 16 bytes.
pub(super) fn goal_id(info: &GoalInfo) -> GoalId {
    GoalId(info.goal_id.uuid.as_slice().try_into().unwrap_or_default())
}
