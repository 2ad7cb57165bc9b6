//! The list of the `Ros*` nodes.

use super::{BeforeScript, Binding, Bindings, RosNode, logging, requests, topics, transform};
use crate::engine::{Behavior, Model, NodeKind};
use crate::load::Registry;

pub(crate) const ACTION: RosNode = RosNode {
    model: requests::action_model,
    messages: &[("goal", false), ("feedback", true), ("result", true)],
    build: requests::build_action,
};
pub(crate) const SERVICE: RosNode = RosNode {
    model: requests::service_model,
    messages: &[("request", false), ("response", true)],
    build: requests::build_service,
};
pub(crate) const SUBSCRIBE: RosNode = RosNode {
    model: topics::subscribe_model,
    messages: &[("message", true)],
    build: topics::build_subscribe,
};
pub(crate) const PUBLISH: RosNode = RosNode {
    model: topics::publish_model,
    messages: &[("message", false)],
    build: topics::build_publish,
};
pub(crate) const LOG: RosNode =
    RosNode { model: logging::model, messages: &[], build: logging::build };

pub(crate) fn register(registry: &mut Registry) {
    for node in [ACTION, SERVICE, SUBSCRIBE, PUBLISH, LOG] {
        registry.add_own((node.model)(), move |setup| {
            let (model, bindings) = (setup.model(), Binding::from_attributes(setup));
            Bindings::build(setup, node, model, bindings, BeforeScript::default())
        });
    }
    registry.add_own(transform::model(), transform::build);
    let text =
        "Waits until every halted goal has ended. Fails if one outlasts its `cancel_timeout_ms`.";
    registry.add_own(Model::new("WaitForCancels", NodeKind::Action).described(text), |_| {
        Ok(Behavior::action(requests::WaitForCancels::default()))
    });
}
