//! What a declared node does before it makes its goal or request: it reads the ports that have a
//! `type`, and runs its `before` script on them.

use std::collections::BTreeMap;

use super::Binding;
use super::failure::FailureReason;
use crate::engine::{
    Context, Direction, Expression, PortError, PortType, Setup, Slot, Value, entry_named,
};
use crate::script::{Locals, Script};

struct TypedPort {
    name: String,
    port_type: &'static PortType,
    source: Slot,
    /// The node's own copy, so that neither the type nor the script changes an entry.
    local: Slot,
}

#[derive(Default)]
pub(crate) struct BeforeScript {
    inputs: Vec<TypedPort>,
    script: Option<Script>,
}

impl BeforeScript {
    pub fn bind(
        setup: &mut Setup,
        typed_ports: &[String],
        defaults: &BTreeMap<String, Value>,
        before: Option<&Binding>,
    ) -> BeforeScript {
        let ports = setup.model().ports.iter();
        let typed = ports
            .filter(|port| port.direction == Direction::Input && typed_ports.contains(&port.name));
        let inputs = typed.map(|port| {
            let (name, port_type) = (&port.name, port.port_type);
            let text = setup.text(name).filter(|text| !text.is_empty()).or(port.default.as_deref());
            let is_entry =
                text.is_some_and(|text| entry_named(text, name, setup.dialect()).is_some());
            let bound_as = if is_entry { PortType::of::<Value>() } else { port_type };
            let source = match Binding::of_port(setup, name, defaults) {
                Some(binding) => binding.input(setup, bound_as),
                None => setup.bind_input(name, text, bound_as),
            };
            TypedPort {
                name: name.clone(),
                port_type,
                source,
                local: setup.binder.blackboard.add_local(name),
            }
        });
        let inputs: Vec<_> = inputs.collect();
        let slots: Vec<_> = inputs.iter().map(|input| (&*input.name, input.local)).collect();
        let script = before.map(|binding| {
            let locals = Locals { slots: &slots, constants: &[] };
            binding
                .pointing_at_config(setup, |setup| Script::load(setup, "", &binding.text, locals))
        });
        BeforeScript { inputs, script }
    }

    /// Where the value of a port is left, if it has a type.
    pub fn local(&self, port: &str) -> Option<Slot> {
        self.inputs.iter().find(|input| input.name == port).map(|input| input.local)
    }

    pub(super) fn run(&self, cx: &mut Context) -> Result<(), FailureReason> {
        let blackboard = &mut cx.blackboard;
        for TypedPort { name, port_type, source, local } in &self.inputs {
            let converted = blackboard.value(*source).and_then(|value| {
                (port_type.convert)(&value)
                    .map_err(|cause| blackboard.wrong_type(*source, &value, port_type.name, cause))
            });
            *blackboard.held_mut(*local) = match converted {
                Ok(value) => Some(value),
                Err(PortError::Absent { .. }) => None,
                Err(cause) => return Err(FailureReason::Read { port: name.clone(), cause }),
            };
        }
        let ran = self.script.as_ref().map_or(Ok(()), |script| script.run(blackboard));
        ran.map_err(FailureReason::Before)
    }
}
