//! The goal state machine: every goal that is sent either ends or is cancelled.
//!
//! A *request* is what a node wants, and a *sent goal* is one that a server may have. Halting a
//! node drops its request at once. The sent goal lives on until the server says that it has ended,
//! for only that proves it.

mod cancels;
mod live;
mod requests;
mod sent;
#[cfg(test)]
mod tests;

pub(crate) use cancels::{CancelState, Cancels};
pub(crate) use live::LiveGoal;
pub(crate) use requests::Goals;
pub(crate) use sent::RequestId;
pub(super) use sent::SentGoals;
