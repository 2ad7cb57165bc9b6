//! The thread that sends the responses of services. Fast DDS makes a response wait up to 100 ms for a
//! client that it has not quite discovered.

use std::io;
use std::sync::Arc;

use super::error::RclError;
use crate::ros::background::{BoundedQueue, Mailbox, Worker};

/// How often a response is tried, before its client counts as gone.
const ATTEMPTS: usize = 5;

pub(crate) type Responses = BoundedQueue<Response, 10_000>;

pub(crate) struct Response {
    pub(super) service: Arc<str>,
    /// Gives `false` if the client was not found in time.
    pub(super) send: Box<dyn FnMut() -> Result<bool, RclError> + Send>,
}

/// `mailbox` is the node's.
pub(crate) fn start_responder(mailbox: &Arc<Mailbox<Responses>>) -> io::Result<Worker<Responses>> {
    Worker::start("responses", mailbox.clone(), |responses: Responses| {
        if responses.dropped > 0 {
            log::error!("dropped {} responses: the network did not keep up", responses.dropped);
        }
        let mut unsent = Vec::from_iter(responses.into_items());
        for _ in 0..ATTEMPTS {
            unsent.retain_mut(|Response { service, send }| {
                send().map_err(|cause| log::error!("cannot send on `{service}`: {cause}"))
                    == Ok(false)
            });
        }
        for Response { service, .. } in unsent {
            log::error!("cannot send on `{service}`: the client is not to be found");
        }
    })
}
