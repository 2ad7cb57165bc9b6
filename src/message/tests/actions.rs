use std::time::Duration;

use super::*;
use crate::message::ActionType;

const ID: [u8; 16] = *b"0123456789abcdef";

fn action() -> Arc<ActionType> {
    let interfaces = interfaces();
    interfaces.add_definitions("t/action/Go", "int8 speed 3\n---\nint8 code 5\nint64 n 7\n---");
    interfaces.action("t/Go").unwrap()
}

fn wire(parts: &[&[u8]]) -> Vec<u8> {
    [&[0, 1, 0, 0], parts.concat().as_slice()].concat()
}

#[test]
fn a_goal_and_its_feedback_follow_their_id() {
    let action = action();
    let (goal, feedback) = (Message::default(&action.goal), Message::default(&action.feedback));
    assert_eq!(action.wrap_goal_request(ID, &goal), Ok(wire(&[&ID, &[3]])));
    assert_eq!(action.unwrap_goal_request(wire(&[&ID, &[3]])), Ok((ID, goal)));
    assert_eq!(action.wrap_feedback(ID, &feedback), Ok(wire(&[&ID, &[0]])));
    assert_eq!(action.unwrap_feedback(wire(&[&ID, &[0]])), Ok((ID, feedback)));
    assert_eq!(action.wrap_result_request(ID), Ok(wire(&[&ID])));
    assert_eq!(action.unwrap_result_request(wire(&[&ID])), Ok(ID));
    assert_refused(action.unwrap_goal_request(wire(&[&ID])), "`goal.speed` runs past the end");
}

#[test]
fn an_answer_to_a_goal_has_a_stamp() {
    let answer = wire(&[&[1, 0, 0, 0], &[2, 0, 0, 0], &[3, 0, 0, 0]]);
    assert_eq!(action().wrap_goal_response(true, Duration::new(2, 3)), Ok(answer.clone()));
    assert_eq!(action().unwrap_goal_response(answer), Ok(true));
    assert_eq!(action().unwrap_goal_response(wire(&[&[0; 12]])), Ok(false));
}

#[test]
fn a_result_is_realigned_behind_its_status() {
    let action = action();
    let result = Message::default(&action.result);
    let response = wire(&[&[4, 5, 0, 0, 0, 0, 0, 0], &7_i64.to_le_bytes()]);
    assert_eq!(action.wrap_result_response(4, &result), Ok(response.clone()));
    assert_eq!(action.unwrap_result_response(response), (4, Ok(result)));
    assert!(matches!(action.unwrap_result_response(wire(&[&[6]])), (6, Err(_))));
}
