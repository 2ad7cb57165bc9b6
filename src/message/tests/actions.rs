use std::time::Duration;

use super::*;
use crate::message::ActionType;

const ID: [u8; 16] = *b"0123456789abcdef";

fn action() -> Arc<ActionType> {
    let interfaces = interfaces();
    interfaces.add_definitions("t/action/Go", "int8 speed 3\n---\nint8 code 5\nint64 n 7\n---");
    interfaces.action("t/Go").unwrap()
}

fn cdr(parts: &[&[u8]]) -> Vec<u8> {
    [&[0, 1, 0, 0], parts.concat().as_slice()].concat()
}

#[test]
fn a_goal_and_its_feedback_follow_their_id() {
    let action = action();
    let (goal, feedback) = (Message::default(&action.goal), Message::default(&action.feedback));
    assert_eq!(action.wrap_goal_request(ID, &goal), Ok(cdr(&[&ID, &[3]])));
    assert_eq!(action.unwrap_goal_request(cdr(&[&ID, &[3]])), Ok((ID, goal)));
    assert_eq!(action.wrap_feedback(ID, &feedback), Ok(cdr(&[&ID, &[0]])));
    assert_eq!(action.unwrap_feedback(cdr(&[&ID, &[0]])), Ok((ID, feedback)));
    assert_eq!(action.wrap_result_request(ID), Ok(cdr(&[&ID])));
    assert_eq!(action.unwrap_result_request(cdr(&[&ID])), Ok(ID));
    assert_refused(action.unwrap_goal_request(cdr(&[&ID])), "`goal.speed` runs past the end");
}

#[test]
fn an_answer_to_a_goal_has_a_stamp() {
    let answer = cdr(&[&[1, 0, 0, 0], &[2, 0, 0, 0], &[3, 0, 0, 0]]);
    assert_eq!(action().wrap_goal_response(true, Duration::new(2, 3)), Ok(answer.clone()));
    assert_eq!(action().unwrap_goal_response(answer), Ok(true));
    assert_eq!(action().unwrap_goal_response(cdr(&[&[0; 12]])), Ok(false));
}

#[test]
fn a_result_is_realigned_behind_its_status() {
    let action = action();
    let result = Message::default(&action.result);
    let response = cdr(&[&[4, 5, 0, 0, 0, 0, 0, 0], &7_i64.to_le_bytes()]);
    assert_eq!(action.wrap_result_response(4, &result), Ok(response.clone()));
    assert_eq!(action.unwrap_result_response(response), (4, Ok(result)));
    assert!(matches!(action.unwrap_result_response(cdr(&[&[6]])), (6, Err(_))));
}
