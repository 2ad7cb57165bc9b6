//! The list of the `Ros*` nodes.

use super::{
    Binding, Bindings, DeclaredScripts, RosNode, action, logging, publish, service, subscribe,
    transform,
};
use crate::engine::{Behavior, Model, NodeKind, UnlistedPorts};
use crate::load::Registry;

pub(crate) const ACTION: RosNode = RosNode {
    model: action::model,
    messages: &[("goal", false), ("feedback", true), ("result", true)],
    build: action::build,
};
pub(crate) const SERVICE: RosNode = RosNode {
    model: service::model,
    messages: &[("request", false), ("response", true)],
    build: service::build,
};
pub(crate) const SUBSCRIBE: RosNode =
    RosNode { model: subscribe::model, messages: &[("message", true)], build: subscribe::build };
pub(crate) const PUBLISH: RosNode = RosNode {
    model: publish::model,
    messages: &[("message", false), ("last", false)],
    build: publish::build,
};
pub(crate) const LOG: RosNode =
    RosNode { model: logging::model, messages: &[], build: logging::build };

/// Whether `port` is a field of a message that the `Ros*` node `id` writes.
pub(crate) fn writes_field(id: &str, port: &str) -> bool {
    let node = [ACTION, SERVICE, SUBSCRIBE]
        .into_iter()
        .find(|node| id.starts_with("Ros") && (node.model)().id == id);
    node.is_some_and(|node| node.has_field(&port.replace("__", "."), true))
}

pub(crate) fn register(registry: &mut Registry) {
    for node in [ACTION, SERVICE, SUBSCRIBE, PUBLISH, LOG] {
        let mut model = (node.model)();
        if !node.messages.is_empty() {
            model.unlisted_ports = UnlistedPorts::Any;
        }
        registry.add_own(model, move |setup| {
            let (model, bindings) = (setup.model(), Binding::from_attributes(setup));
            Bindings::build(setup, node, model, bindings, DeclaredScripts::default())
        });
    }
    registry.add_own(transform::model(), transform::build);
    let text =
        "Waits until every halted goal has ended. Fails if one outlasts its `cancel_timeout_ms`.";
    registry.add_own(Model::new("WaitForCancels", NodeKind::Action).described(text), |_| {
        Ok(Behavior::action(action::WaitForCancels::default()))
    });
}
