//! A declared node's ports, as its scripts see them.

use std::collections::BTreeMap;

use super::Binding;
use super::failure::FailureReason;
use crate::engine::{
    Access, Blackboard, Direction, Kind, Port, PortError, PortType, Setup, Slot, Value, entry_named,
};
use crate::nodes::number_or_text;
use crate::script::{NameUse, UsedNames};

/// What a declaration says of its ports, beyond their model.
#[derive(Default)]
pub(crate) struct PortRules {
    /// Those that have a `type`.
    pub typed: Vec<String>,
    /// The defaults that are lists or mappings.
    pub defaults: BTreeMap<String, Value>,
    /// The names in all of its scripts.
    pub used: UsedNames,
    /// Whether a port that is given a literal starts from it each time. In a `script` or a
    /// `condition` it keeps what is assigned, as a member of a class does.
    pub resets_literals: bool,
}

/// The node's own copy of a port, so that neither its type nor a script changes an input's entry.
struct PortCopy {
    name: String,
    /// `None` for one that takes any value.
    port_type: Option<&'static PortType>,
    direction: Direction,
    outer: Slot,
    local: Slot,
}

#[derive(Default)]
pub(crate) struct PortSlots {
    slots: Vec<(String, Slot)>,
    copies: Vec<PortCopy>,
}

impl PortSlots {
    /// Also gives the scripts the `topics` entries.
    pub fn bind(setup: &mut Setup, rules: &PortRules) -> PortSlots {
        setup.binder.sees_shared_keys = true;
        setup.refuse_blanks();
        let mut ports = PortSlots::default();
        for port in &setup.model().ports {
            let (is_typed, usage) = (rules.typed.contains(&port.name), rules.used.get(&port.name));
            if usage.is_some() || is_typed && port.direction == Direction::Input {
                let slot = ports.bind_port(setup, port, is_typed, usage.unwrap_or_default(), rules);
                ports.slots.push((port.name.clone(), slot));
            }
            setup.text(&port.name);
        }
        for (name, usage) in rules.used.iter() {
            if !usage.writes && ports.slot(name).is_none() && setup.is_shared(name) {
                ports.slots.push((name.into(), setup.slot("", name, Access::Probe)));
            }
        }
        ports
    }

    fn bind_port(
        &mut self,
        setup: &mut Setup,
        port: &Port,
        is_typed: bool,
        usage: NameUse,
        rules: &PortRules,
    ) -> Slot {
        let Port { name, direction, port_type, .. } = port;
        let (given, is_input) =
            (Binding::of_port(setup, name, &rules.defaults), *direction == Direction::Input);
        let key =
            setup.text_or_default(name).and_then(|text| entry_named(text, name, setup.dialect()));
        let is_reset = rules.resets_literals && key.is_none() && given.is_some();
        let outer =
            match (key.filter(|_| given.as_ref().is_some_and(|it| it.value.is_none())), given) {
                (Some(key), _) if !is_input => setup.slot(name, key, Access::Write),
                (Some(key), _) if usage.probes && !is_typed => setup.slot(name, key, Access::Probe),
                (Some(key), _) if is_typed => {
                    setup.entry(name, key, PortType::of::<Value>(), Access::Read)
                }
                (Some(key), _) => setup.slot(name, key, Access::Read),
                (None, Some(given)) if is_typed => given.input(setup, port_type),
                (None, None) if is_typed => setup.binder.absent(name),
                (None, given) => {
                    let slot = setup.binder.blackboard.add_local(name);
                    let text = given.as_ref().map_or("", |given| &given.text);
                    *setup.binder.blackboard.held_mut(slot) = given
                        .as_ref()
                        .map(|given| given.value.clone().unwrap_or_else(|| literal(text)));
                    setup.binder.blackboard.spell(slot, text);
                    slot
                }
            };
        let is_private = (is_input || is_reset) && usage.writes;
        if !is_typed && !is_private {
            return outer;
        }
        let local = setup.binder.blackboard.add_local(name);
        // What is assigned to a port with no entry goes nowhere.
        let direction = if key.is_some() { *direction } else { Direction::Input };
        self.copies.push(PortCopy {
            name: name.clone(),
            port_type: is_typed.then_some(port_type),
            direction,
            outer,
            local,
        });
        local
    }

    pub fn all(&self) -> impl Iterator<Item = (&str, Slot)> {
        self.slots.iter().map(|(name, slot)| (&**name, *slot))
    }

    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    pub fn slot(&self, name: &str) -> Option<Slot> {
        self.all().find(|(port, _)| *port == name).map(|(_, slot)| slot)
    }

    pub fn is_copy_of(&self, local: Slot, entry: Slot) -> bool {
        self.copies.iter().any(|copy| (copy.local, copy.outer) == (local, entry))
    }

    /// Where the value of an input is left, if the node has a copy of it.
    pub fn copy_of(&self, port: &str) -> Option<Slot> {
        self.copies
            .iter()
            .find(|copy| copy.name == port && copy.direction != Direction::Output)
            .map(|copy| copy.local)
    }

    /// Fills the copies from their entries and literals.
    pub(super) fn read(
        &self,
        blackboard: &mut Blackboard,
        which: CopiesToRead,
    ) -> Result<(), FailureReason> {
        for copy in &self.copies {
            let is_input = copy.direction == Direction::Input;
            if is_input && which == CopiesToRead::Outputs {
                continue;
            }
            match copy.read(blackboard) {
                Ok(()) => {}
                Err(cause @ PortError::Unset { .. })
                    if is_input
                        && copy.port_type.is_some()
                        && which == CopiesToRead::AllThatMustBeSet =>
                {
                    return Err(FailureReason::Read { port: copy.name.clone(), cause });
                }
                Err(cause @ PortError::WrongType { .. }) if copy.direction != Direction::Output => {
                    return Err(FailureReason::Read { port: copy.name.clone(), cause });
                }
                Err(_) => *blackboard.held_mut(copy.local) = None,
            }
            blackboard.forget_writes(copy.local);
        }
        Ok(())
    }

    /// Gives the entries of outputs what a script has just assigned to their copies.
    pub(super) fn write(&self, blackboard: &mut Blackboard) -> Result<(), FailureReason> {
        for PortCopy { name, port_type, outer, local, .. } in
            self.copies.iter().filter(|copy| copy.direction != Direction::Input)
        {
            if blackboard.forget_writes(*local) {
                let written = match port_type.filter(|it| !is_plain_text(it, *local, blackboard)) {
                    Some(port_type) => blackboard
                        .value_as(*local, port_type)
                        .and_then(|value| blackboard.store(*outer, value)),
                    None => blackboard.copy(*local, *outer),
                };
                written.map_err(|cause| FailureReason::Write {
                    port: name.clone(),
                    cause: cause.into(),
                })?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum CopiesToRead {
    /// An input whose entry is unset is left so, for `has` to tell.
    All,
    AllThatMustBeSet,
    Outputs,
}

impl PortCopy {
    fn read(&self, blackboard: &mut Blackboard) -> Result<(), PortError> {
        match self.port_type.filter(|it| !is_plain_text(it, self.outer, blackboard)) {
            Some(port_type) => {
                *blackboard.held_mut(self.local) = Some(blackboard.value_as(self.outer, port_type)?)
            }
            None => blackboard.copy(self.outer, self.local)?,
        }
        Ok(())
    }
}

/// Text for a text port is copied into the buffer that is there, with no allocation.
fn is_plain_text(port_type: &PortType, slot: Slot, blackboard: &Blackboard) -> bool {
    port_type.kind == Kind::Text && matches!(blackboard.held(slot), Some(Value::Text(_)))
}

fn literal(text: &str) -> Value {
    text.parse().map_or_else(|_| number_or_text(text), Value::Bool)
}
