//! The nodes that talk to ROS from XML.
//!
//! Each is built from [`Wires`], which come from its own attributes or, for a node of the config
//! file, from that node's declaration.

mod fields;
mod logging;
mod prelude;
mod requests;
mod topics;
mod transform;
mod wires;

use crate::engine::{Behavior, Model, NodeKind, Result};
use crate::load::Registry;
pub(super) use fields::path_check;
pub(super) use prelude::Prelude;
pub(super) use wires::{Wire, Wires};

/// One of the `Ros*` nodes.
#[derive(Clone, Copy)]
pub(super) struct RosNode {
    pub model: fn() -> Model,
    /// The messages whose fields are ports too, and whether the node writes them.
    pub messages: &'static [(&'static str, bool)],
    pub build: fn(&mut Wires) -> Result<Behavior>,
}

pub(super) const ACTION: RosNode = RosNode {
    model: requests::action_model,
    messages: &[("goal", false), ("feedback", true), ("result", true)],
    build: requests::build_action,
};
pub(super) const SERVICE: RosNode = RosNode {
    model: requests::service_model,
    messages: &[("request", false), ("response", true)],
    build: requests::build_service,
};
pub(super) const SUBSCRIBE: RosNode = RosNode {
    model: topics::subscribe_model,
    messages: &[("message", true)],
    build: topics::build_subscribe,
};
pub(super) const PUBLISH: RosNode = RosNode {
    model: topics::publish_model,
    messages: &[("message", false)],
    build: topics::build_publish,
};
pub(super) const LOG: RosNode =
    RosNode { model: logging::model, messages: &[], build: logging::build };

pub(super) fn register(registry: &mut Registry) {
    for node in [ACTION, SERVICE, SUBSCRIBE, PUBLISH, LOG] {
        registry.add_own((node.model)(), move |setup| {
            let (model, wires) = (setup.model(), Wire::from_attributes(setup));
            Wires::build(setup, node, model, wires, Prelude::default())
        });
    }
    registry.add_own(transform::model(), transform::build);
    let text =
        "Waits until every halted goal has ended. Fails if one outlasts its `cancel_timeout_ms`.";
    registry.add_own(Model::new("WaitForCancels", NodeKind::Action).described(text), |_| {
        Ok(Behavior::action(requests::WaitForCancels::default()))
    });
}
