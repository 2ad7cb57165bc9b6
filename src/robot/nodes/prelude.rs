//! What a declared node does before it makes its goal or request: it reads the ports that have a
//! `type`, and runs its `before` script on them.

use super::Wire;
use crate::engine::{
    Context, Direction, Expression, PortError, PortType, Setup, Slot, Value, entry_named,
};
use crate::script::{Locals, Script};

struct Input {
    name: String,
    port_type: &'static PortType,
    source: Slot,
    /// The node's own copy, so that neither the type nor the script changes an entry.
    local: Slot,
}

#[derive(Default)]
pub(in crate::robot) struct Prelude {
    inputs: Vec<Input>,
    script: Option<Script>,
}

impl Prelude {
    pub fn bind(setup: &mut Setup, typed_ports: &[String], before: Option<&Wire>) -> Prelude {
        let ports = setup.model().ports.iter();
        let typed = ports
            .filter(|port| port.direction == Direction::Input && typed_ports.contains(&port.name));
        let inputs = typed.map(|port| {
            let (name, port_type) = (&port.name, port.port_type);
            let text = setup.text(name).filter(|text| !text.is_empty()).or(port.default.as_deref());
            let is_entry =
                text.is_some_and(|text| entry_named(text, name, setup.dialect()).is_some());
            let bound_as = if is_entry { PortType::of::<Value>() } else { port_type };
            let source = setup.bind_input(name, text, bound_as);
            Input {
                name: name.clone(),
                port_type,
                source,
                local: setup.binder.blackboard.add_local(name),
            }
        });
        let inputs: Vec<_> = inputs.collect();
        let slots: Vec<_> = inputs.iter().map(|input| (&*input.name, input.local)).collect();
        let script = before.map(|wire| {
            let locals = Locals { slots: &slots, constants: &[] };
            wire.pointing_at_config(setup, |setup| Script::load(setup, "", &wire.text, locals))
        });
        Prelude { inputs, script }
    }

    /// Where the value of a port is left, if it has a type.
    pub fn local(&self, port: &str) -> Option<Slot> {
        self.inputs.iter().find(|input| input.name == port).map(|input| input.local)
    }

    /// Gives the reason to fail with, if there is one.
    pub(super) fn run(&self, cx: &mut Context) -> Result<(), String> {
        let blackboard = &mut cx.blackboard;
        for Input { name, port_type, source, local } in &self.inputs {
            let converted = blackboard.value(*source).and_then(|value| {
                (port_type.convert)(&value)
                    .map_err(|cause| blackboard.wrong_type(*source, &value, port_type.name, cause))
            });
            *blackboard.held_mut(*local) = match converted {
                Ok(value) => Some(value),
                Err(PortError::Absent { .. }) => None,
                Err(error) => return Err(format!("cannot read `{name}`: {error}")),
            };
        }
        let ran = self.script.as_ref().map_or(Ok(()), |script| script.run(blackboard));
        ran.map_err(|error| format!("`before` failed: {error}"))
    }
}
