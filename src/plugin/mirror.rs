//! Keeps a process's copy of the entries up to date. Only what has changed is sent.
//!
//! A Python node has a copy of its ports. C++ nodes also read by key, so those of one subtree share
//! a copy of all its entries, and see the root's.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use super::ports::BoundPort;
use super::value_type::{ValueType, map_items, plain};
use crate::engine::{Blackboard, Result, ScopeId, Slot, Stamp, Value};
use crate::message::Message;
use crate::protocol::EntryWrite;

/// The field of a struct that stands for an object which stays in its process.
const OBJECT_ID: &str = "cpp_object";

/// What a process has seen of each port of one node.
#[derive(Default)]
pub(super) struct PortMirror(Vec<Option<Stamp>>);

impl PortMirror {
    /// An action that `is_running` has its inputs, and reads only the ports that it writes too.
    pub fn changes(
        &mut self,
        is_running: bool,
        ports: &[BoundPort],
        blackboard: &Blackboard,
    ) -> Result<Vec<EntryWrite<Value>>> {
        self.0.resize(ports.len(), None);
        let stamp = |port: &BoundPort| blackboard.stamp_of(port.input?);
        let is_read = |port: &BoundPort| !is_running || port.output.is_some();
        let mut changes = Vec::new();
        for (port, seen) in ports.iter().zip(&self.0) {
            let Some(slot) = port.input.filter(|_| is_read(port)) else { continue };
            let value = match stamp(port) {
                None if !port.needs_value && seen.is_none() => continue,
                None if !port.needs_value => None,
                stamp if stamp.is_some() && stamp == *seen => continue,
                _ => Some(read(port, slot, blackboard)?),
            };
            changes.push(EntryWrite { is_root: false, key: port.name.clone(), value });
        }
        // Only now, since after an error nothing is sent.
        self.0
            .iter_mut()
            .zip(ports)
            .filter(|(_, port)| is_read(port))
            .for_each(|(seen, port)| *seen = stamp(port));
        Ok(changes)
    }
}

fn read(port: &BoundPort, slot: Slot, blackboard: &Blackboard) -> Result<Value> {
    let value = blackboard.value(slot)?;
    // The blackboard knows the names of constants, and how a number was spelt.
    Ok(match (&port.value_type, &*value) {
        (ValueType::Int, Value::UInt(_)) => value.into_owned(),
        (ValueType::Int, _) => blackboard.copy_slot::<i64>(slot)?.into(),
        (ValueType::Real, _) => blackboard.copy_slot::<f64>(slot)?.into(),
        (ValueType::Text, _) => blackboard.copy_slot::<String>(slot)?.into(),
        (other, _) => other.fit(&value, blackboard.ros_time()).map_err(|cause| at(port, cause))?,
    })
}

fn at(port: &BoundPort, cause: crate::Error) -> String {
    format!("port `{}`: {cause}", port.name)
}

pub(super) fn write_port(
    ports: &[BoundPort],
    write: EntryWrite<Value>,
    blackboard: &mut Blackboard,
) -> Result<()> {
    let Some(port) = ports.iter().find(|port| port.name == write.key) else { return Ok(()) };
    let Some(slot) = port.output else { return Ok(()) };
    let Some(value) = write.value else {
        *blackboard.held_mut(slot) = None;
        return Ok(());
    };
    let value = port.value_type.fit(&value, blackboard.ros_time());
    Ok(blackboard.store(slot, value.map_err(|cause| at(port, cause))?)?)
}

/// What a process has seen of the entries of each scope that it has a node in.
#[derive(Default)]
pub(super) struct ScopeMirrors {
    scopes: HashMap<ScopeId, ScopeMirror>,
    /// The entries that its ports name.
    port_types: HashMap<Slot, ValueType>,
    has_new_objects: bool,
}

#[derive(Default)]
struct ScopeMirror {
    slot_count: usize,
    entries: HashMap<Arc<str>, (Slot, Option<Stamp>)>,
}

impl ScopeMirrors {
    pub fn note_ports(&mut self, ports: &[BoundPort]) {
        for port in ports {
            for slot in port.input.into_iter().chain(port.output) {
                self.port_types.entry(slot).or_insert_with(|| port.value_type.clone());
            }
        }
    }

    /// `messages` are the types that the process knows.
    pub fn changes(
        &mut self,
        scope: ScopeId,
        messages: &BTreeSet<String>,
        blackboard: &Blackboard,
    ) -> Vec<EntryWrite<Value>> {
        let mut changes = Vec::new();
        for scope in [ScopeId::ROOT, scope] {
            let mirror = self.scopes.entry(scope).or_default();
            if std::mem::replace(&mut mirror.slot_count, blackboard.slot_count())
                != blackboard.slot_count()
            {
                for (key, slot) in blackboard.visible_keys(scope) {
                    mirror.entries.entry(key.clone()).or_insert((slot, None));
                }
            }
            for (key, (slot, seen)) in &mut mirror.entries {
                let stamp = blackboard.stamp_of(*slot);
                if std::mem::replace(seen, stamp) != stamp {
                    let value = blackboard.value(*slot).ok().and_then(|value| {
                        crossing(&value, self.port_types.get(slot), messages, blackboard)
                    });
                    let is_root = scope == ScopeId::ROOT;
                    changes.push(EntryWrite { is_root, key: key.clone(), value });
                }
            }
        }
        changes
    }

    pub fn write(
        &mut self,
        scope: ScopeId,
        EntryWrite { is_root, key, value }: EntryWrite<Value>,
        blackboard: &mut Blackboard,
    ) -> Result<()> {
        let scope = if is_root { ScopeId::ROOT } else { scope };
        let slot = blackboard.resolve(scope, &key);
        match value {
            Some(value) => {
                self.has_new_objects |= object_id(&value).is_some();
                blackboard.store(slot, value)?;
            }
            None => drop(blackboard.remove_slot(slot)),
        }
        let seen = (slot, blackboard.stamp_of(slot));
        self.scopes.entry(scope).or_default().entries.insert(key, seen);
        Ok(())
    }

    /// `None` if the process has made no object since it was last told.
    pub fn objects_in_use(&mut self, blackboard: &Blackboard) -> Option<Vec<String>> {
        fn gather(value: &Value, ids: &mut Vec<String>) {
            ids.extend(object_id(value).map(String::from));
            match value {
                Value::List(items) => items.iter().for_each(|item| gather(item, ids)),
                Value::Struct(fields) => fields.values().for_each(|field| gather(field, ids)),
                _ => {}
            }
        }
        std::mem::take(&mut self.has_new_objects).then(|| {
            let mut ids = Vec::new();
            blackboard.held_values().for_each(|value| gather(value, &mut ids));
            ids
        })
    }
}

fn object_id(value: &Value) -> Option<&str> {
    if let Value::Struct(fields) = value { fields.get(OBJECT_ID)?.as_str() } else { None }
}

/// `value` in a form that C++ can take. A message of a type that it does not know, such as a
/// camera's, goes only to a port.
fn crossing(
    value: &Value,
    port: Option<&ValueType>,
    messages: &BTreeSet<String>,
    blackboard: &Blackboard,
) -> Option<Value> {
    let known = |value: &Value| match value {
        Value::Message(message) if messages.contains(&*message.0.type_name()) => {
            Ok(Message::of(value).ok_or("no message")?.into())
        }
        Value::Message(_) if port.is_none() => Err("an unknown type".into()),
        _ => plain(value),
    };
    match (value, port) {
        // The plugin's own `convertFromString` reads it.
        (Value::Text(_), _) => Some(value.clone()),
        (_, Some(wanted @ (ValueType::Message(_) | ValueType::List(_)))) => {
            wanted.fit(value, blackboard.ros_time()).or_else(|_| plain(value)).ok()
        }
        _ if value.item_count().is_some() => map_items(value, known).ok(),
        _ => known(value).ok(),
    }
}
