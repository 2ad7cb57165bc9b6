//! Who sends a goal or a call, and where.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::protocol::EndpointId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Requester {
    pub client: EndpointId,
    /// The action's or service's name.
    pub server: Arc<str>,
    /// The uid of the node. `None` for what outlasts its node's run.
    pub owner: Option<u32>,
}
