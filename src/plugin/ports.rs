//! Connects the ports of a plugin's node as the tree is built.

use std::sync::Arc;
use std::time::Duration;

use super::manifest::{NodeManifest, PortManifest};
use super::value_type::{ValueType, port_type_named};
use crate::engine::{Dialect, Direction, Kind, Result, Setup, Slot, entry_named};
use crate::message::Interfaces;

/// A port that the XML or its default gives.
pub(super) struct BoundPort {
    pub name: Arc<str>,
    /// A literal, or an entry as `{key}`.
    pub text: String,
    pub value_type: ValueType,
    pub input: Option<Slot>,
    pub output: Option<Slot>,
    pub needs_value: bool,
}

/// Who reads a port's literal.
pub(super) enum LiteralReader<'a> {
    Engine,
    /// Says why the plugin refuses that text for that port, if it does.
    Plugin(&'a dyn Fn(&str, &str) -> Result<Option<String>>),
}

pub(super) fn bind_ports(
    node: &NodeManifest,
    reader: &LiteralReader,
    interfaces: &Interfaces,
    setup: &mut Setup,
) -> Result<Vec<BoundPort>> {
    let mut bound = Vec::new();
    for port in &node.ports {
        let Some(text) = setup.text(&port.name) else { continue };
        let (name, port_type) = (&port.name, port_type_named(&port.value_type));
        let is_bare_key = port.direction == Direction::Output
            && setup.dialect() == Dialect::V3
            && !text.is_empty();
        let key = entry_named(text, name, setup.dialect()).or(is_bare_key.then_some(text));
        let value_type = ValueType::named(&port.value_type, interfaces)?;
        let output = (port.direction != Direction::Input)
            .then(|| setup.bind_output(name, Some(text), port_type));
        let input = match (key, reader) {
            _ if port.direction == Direction::Output => None,
            (None, LiteralReader::Plugin(refusal_of)) => {
                if setup.is_given(name)
                    && let Some(cause) = refusal_of(name, text)?
                {
                    // Version 3 loads such a tree, and fails the read when it is tried.
                    let is_error = setup.dialect() != Dialect::V3;
                    refuse_literal(setup, port, text, cause, is_error);
                }
                None
            }
            (None, LiteralReader::Engine) if port_type.kind == Kind::Any => {
                match value_type.fit(&text.into(), Duration::ZERO) {
                    Ok(_) => Some(setup.bind_input(name, Some(text), port_type)),
                    // Groot2 saves a port that was left blank as an empty attribute.
                    Err(_) if text.is_empty() => Some(setup.bind_input(name, None, port_type)),
                    Err(cause) => {
                        refuse_literal(setup, port, text, cause.to_string(), true);
                        None
                    }
                }
            }
            _ => Some(setup.bind_input(name, Some(text), port_type)),
        };
        let is_required = setup.model().port(name).is_some_and(|port| port.required);
        bound.push(BoundPort {
            name: name.as_str().into(),
            text: key.map_or_else(|| text.into(), |key| format!("{{{key}}}")),
            needs_value: port.needs_value && (key.is_some() || is_required),
            value_type,
            input,
            output,
        });
    }
    Ok(bound)
}

fn refuse_literal(
    setup: &mut Setup,
    port: &PortManifest,
    text: &str,
    cause: String,
    is_error: bool,
) {
    let wanted = setup.model().port(&port.name).map_or("", |port| &port.type_name);
    setup.bad_literal(&port.name, &text.into(), wanted, Some(cause.into()), is_error);
}
