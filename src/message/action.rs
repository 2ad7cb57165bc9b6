//! Service and action types, and the messages that carry a goal, its result and its feedback.

use std::sync::Arc;
use std::time::Duration;

use super::check::HEADER_SIZE;
use super::instance::Message;
use super::literal;
use super::schema::Schema;
use crate::engine::{FieldError, FieldPath, Step, Value};

/// A service type.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ServiceType {
    /// The full name, such as `std_srvs/srv/SetBool`.
    pub name: String,
    /// What a client sends.
    pub request: Arc<Schema>,
    /// What a server answers.
    pub response: Arc<Schema>,
}

/// An action type.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ActionType {
    /// The full name, such as `nav2_msgs/action/NavigateToPose`.
    pub name: String,
    /// What a client asks for.
    pub goal: Arc<Schema>,
    /// What a server reports at the end.
    pub result: Arc<Schema>,
    /// What a server reports on the way.
    pub feedback: Arc<Schema>,
    pub(crate) send_goal: Arc<ServiceType>,
    pub(crate) get_result: Arc<ServiceType>,
    pub(crate) feedback_message: Arc<Schema>,
}

type Uuid = [u8; 16];
type Serialized = Vec<u8>;

/// Each `wrap_` gives a whole serialized message, and each `unwrap_` takes one.
impl ActionType {
    pub(crate) fn wrap_goal_request(
        &self,
        id: Uuid,
        goal: &Message,
    ) -> Result<Serialized, FieldError> {
        wrap(&self.send_goal.request, [("goal_id.uuid", uuid(id)), ("goal", goal.clone().into())])
    }

    pub(crate) fn unwrap_goal_request(
        &self,
        cdr: Serialized,
    ) -> Result<(Uuid, Message), FieldError> {
        unwrap_after_id(&self.send_goal.request, &self.goal, cdr)
    }

    pub(crate) fn wrap_goal_response(
        &self,
        accepted: bool,
        stamp: Duration,
    ) -> Result<Serialized, FieldError> {
        let stamp = literal::stamp(stamp);
        wrap(&self.send_goal.response, [("accepted", accepted.into()), ("stamp", stamp)])
    }

    /// Whether the goal was accepted.
    pub(crate) fn unwrap_goal_response(&self, cdr: Serialized) -> Result<bool, FieldError> {
        let response = Message::from_cdr(&self.send_goal.response, cdr)?;
        Ok(response.cdr()[HEADER_SIZE] != 0)
    }

    pub(crate) fn wrap_result_request(&self, id: Uuid) -> Result<Serialized, FieldError> {
        wrap(&self.get_result.request, [("goal_id.uuid", uuid(id))])
    }

    pub(crate) fn unwrap_result_request(&self, cdr: Serialized) -> Result<Uuid, FieldError> {
        leading_id(&Message::from_cdr(&self.get_result.request, cdr)?)
    }

    /// `status` is one of `action_msgs/msg/GoalStatus`.
    pub(crate) fn wrap_result_response(
        &self,
        status: i8,
        result: &Message,
    ) -> Result<Serialized, FieldError> {
        let fields = [("status", i32::from(status).into()), ("result", result.clone().into())];
        wrap(&self.get_result.response, fields)
    }

    /// The status, which is 0 (unknown) if there is none, holds even if the result is malformed.
    pub(crate) fn unwrap_result_response(
        &self,
        cdr: Serialized,
    ) -> (i8, Result<Message, FieldError>) {
        let status = cdr.get(HEADER_SIZE).map_or(0, |status| status.cast_signed());
        let result = Message::from_cdr(&self.get_result.response, cdr)
            .and_then(|response| response.get(&[Step::from("result")]))
            .and_then(|result| Message::from_value(&self.result, &result));
        (status, result)
    }

    pub(crate) fn wrap_feedback(
        &self,
        id: Uuid,
        feedback: &Message,
    ) -> Result<Serialized, FieldError> {
        let fields = [("goal_id.uuid", uuid(id)), ("feedback", feedback.clone().into())];
        wrap(&self.feedback_message, fields)
    }

    pub(crate) fn unwrap_feedback(&self, cdr: Serialized) -> Result<(Uuid, Message), FieldError> {
        unwrap_after_id(&self.feedback_message, &self.feedback, cdr)
    }
}

fn uuid(id: Uuid) -> Value {
    Vec::from(id.map(u32::from)).into()
}

fn wrap<const N: usize>(
    envelope: &Arc<Schema>,
    fields: [(&str, Value); N],
) -> Result<Serialized, FieldError> {
    let fields = fields.map(|(path, value)| (FieldPath::from(path), value));
    Ok(Message::default(envelope).with(&fields)?.cdr().to_vec())
}

fn leading_id(message: &Message) -> Result<Uuid, FieldError> {
    message.cdr()[HEADER_SIZE..].first_chunk().copied().ok_or_else(|| FieldError::Malformed {
        type_name: message.schema().name().into(),
        cause: "it does not start with a goal ID".into(),
    })
}

fn unwrap_after_id(
    envelope: &Arc<Schema>,
    inner: &Arc<Schema>,
    cdr: Serialized,
) -> Result<(Uuid, Message), FieldError> {
    let message = Message::from_cdr(envelope, cdr)?;
    let id = leading_id(&message)?;
    // Sixteen bytes less leave every field aligned as it was.
    let (header, body) = message.cdr().split_at(HEADER_SIZE);
    Ok((id, Message::from_cdr(inner, [header, &body[id.len()..]].concat())?))
}
