//! The protocol. Each frame is a length of four bytes, least first, and one MessagePack array. The
//! host answers each frame with one.
//!
//! | Frame | HostAnswer |
//! |---|---|
//! | `["start", VERSION, settings]` | `done` |
//! | `["load", name, folder]` | `["loaded", manifest]` or `["mistake", [file, line, text]]` |
//! | `["parse", id, port, text]` | `done` |
//! | `["tree", [[uid, id, name, path, scope, child_count, ports]]]` | `done` |
//! | `["join", uid, milliseconds]` | `done`, once the action has ended or the time is up |
//! | `[call, uid, status, children, changes, objects]` | `[outcome, detail, changes]` |
//!
//! A call is `create`, `tick`, `halt` or `resume`, and an outcome `done`, `failed`, `tick_child` or
//! `halt_child`. Any answer may be `["error", text]`. A status is BehaviorTree.CPP's number, and a
//! change `[is_root, key, value]`. A ROS message is extension 1: its type, a zero byte, and its CDR.

use std::sync::Arc;

use rmpv::Value as Packed;

use crate::engine::{Result, Status, Value};
use crate::message::{Interfaces, Message};
use crate::plugin::{CallKind, NodeCall, NodeSpec, PluginReply};
use crate::protocol::{CallOutcome, EntryWrite};

/// Raised with any change to the above. A C++ host that was built beforehand checks it.
pub(super) const VERSION: u32 = 1;

const MESSAGE: i8 = 1;

/// No deeper than a recording can store.
const MAX_DEPTH: usize = 32;

pub(super) fn list<T: Into<Packed>>(items: impl IntoIterator<Item = T>) -> Packed {
    Packed::Array(items.into_iter().map(Into::into).collect())
}

pub(super) fn map<'a, T: Into<Packed>>(fields: impl IntoIterator<Item = (&'a str, T)>) -> Packed {
    Packed::Map(fields.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
}

pub(super) fn tree_frame(nodes: &[&NodeSpec]) -> Packed {
    let node = |node: &&NodeSpec| {
        let NodeSpec { uid, id, name, path, scope, child_count, ports } = node;
        let ports = map(ports.iter().map(|(name, text)| (&**name, &**text)));
        let [id, name, path] = [id, name, path].map(|text| Packed::from(&**text));
        list([(*uid).into(), id, name, path, (*scope).into(), (*child_count).into(), ports])
    };
    list(["tree".into(), list(nodes.iter().map(node))])
}

pub(super) fn call_frame(NodeCall { uid, kind, children, changes, .. }: &NodeCall) -> Packed {
    let (name, status) = match *kind {
        CallKind::Create => ("create", None),
        CallKind::Tick(status) => ("tick", Some(status)),
        CallKind::Halt => ("halt", None),
        CallKind::Resume(status) => ("resume", status),
    };
    let change = |EntryWrite { is_root, key, value }: &EntryWrite<Value>| {
        list([(*is_root).into(), (&**key).into(), value.as_ref().map_or(Packed::Nil, packed)])
    };
    list([
        name.into(),
        (*uid).into(),
        status.map_or(Packed::Nil, |status| (status as u8).into()),
        list(children.iter().map(|status| *status as u8)),
        list(changes.entries.iter().map(change)),
        changes.objects_in_use.as_ref().map_or(Packed::Nil, |ids| list(ids.iter().map(|id| &**id))),
    ])
}

pub(super) fn packed(value: &Value) -> Packed {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::Int(int) => (*int).into(),
        Value::UInt(int) => (*int).into(),
        Value::Real(real) => (*real).into(),
        Value::Text(text) => (&**text).into(),
        Value::List(items) => list(items.iter().map(packed)),
        Value::Struct(fields) => map(fields.iter().map(|(name, field)| (&**name, packed(field)))),
        Value::Message(_) | Value::Custom(_) => Message::of(value).map_or(Packed::Nil, |message| {
            Packed::Ext(MESSAGE, [message.schema().name().as_bytes(), &[0], message.cdr()].concat())
        }),
    }
}

/// A host's answer to any frame.
pub(super) struct HostAnswer {
    pub kind: String,
    pub detail: Packed,
    changes: Vec<Packed>,
}

pub(super) const MALFORMED: &str = "the plugin's process does not keep to the protocol";

impl HostAnswer {
    pub fn read(mut bytes: &[u8]) -> Result<HostAnswer> {
        let frame = rmpv::decode::read_value_with_max_depth(&mut bytes, 8 * MAX_DEPTH)?;
        if !bytes.is_empty() {
            return Err(MALFORMED.into());
        }
        let mut items = Vec::<Packed>::try_from(frame).map_err(|_| MALFORMED)?.into_iter();
        Ok(HostAnswer {
            kind: items.next().and_then(|kind| kind.try_into().ok()).ok_or(MALFORMED)?,
            detail: items.next().unwrap_or(Packed::Nil),
            changes: items.next().map_or(Ok(Vec::new()), Vec::try_from).map_err(|_| MALFORMED)?,
        })
    }

    /// The detail, as text. C++ does not promise UTF-8.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.detail.as_slice().unwrap_or_default()).into()
    }

    pub fn into_reply(self, interfaces: &Interfaces) -> Result<PluginReply> {
        let number = || self.detail.as_u64().map(|number| number as usize).ok_or(MALFORMED);
        let outcome = match &*self.kind {
            "done" => CallOutcome::Done(*Status::ALL.get(number()?).ok_or(MALFORMED)?),
            "failed" => CallOutcome::Failed(self.text()),
            "tick_child" => CallOutcome::TickChild(number()?),
            "halt_child" => CallOutcome::HaltChild(number()?),
            "error" => CallOutcome::Error(self.text()),
            _ => return Err(MALFORMED.into()),
        };
        let write = |change: Packed| {
            let items = Vec::try_from(change).ok().and_then(|it| <[Packed; 3]>::try_from(it).ok());
            let [is_root, key, value] = items.ok_or(MALFORMED)?;
            let key: Arc<str> = key.as_str().ok_or(MALFORMED)?.into();
            let value = (!value.is_nil()).then(|| unpacked(value, interfaces, 0)).transpose();
            let value = value.map_err(|cause| format!("cannot write `{key}`: {cause}"))?;
            Ok(EntryWrite { is_root: is_root.as_bool().ok_or(MALFORMED)?, key, value })
        };
        let writes = self.changes.into_iter().map(write).collect::<Result<_>>()?;
        Ok(PluginReply { writes, ..outcome.into() })
    }
}

pub(super) fn unpacked(value: Packed, interfaces: &Interfaces, depth: usize) -> Result<Value> {
    if depth > MAX_DEPTH {
        return Err(format!("it nests more than {MAX_DEPTH} deep").into());
    }
    let inner = |value| unpacked(value, interfaces, depth + 1);
    Ok(match value {
        Packed::Boolean(flag) => flag.into(),
        Packed::Integer(int) => {
            int.as_i64().map(Value::from).or(int.as_u64().map(Value::from)).ok_or(MALFORMED)?
        }
        Packed::F64(real) => real.into(),
        Packed::String(text) => text.into_str().ok_or("its text is not UTF-8")?.into(),
        Packed::Array(items) => items.into_iter().map(inner).collect::<Result<Vec<_>>>()?.into(),
        Packed::Map(fields) => {
            let field = |(name, value): (Packed, _)| {
                Ok((name.as_str().ok_or(MALFORMED)?.into(), inner(value)?))
            };
            Value::Struct(Arc::new(fields.into_iter().map(field).collect::<Result<_>>()?))
        }
        Packed::Ext(MESSAGE, mut bytes) => {
            let cdr = bytes.split_off(memchr::memchr(0, &bytes).ok_or(MALFORMED)? + 1);
            let schema = interfaces.message(str::from_utf8(&bytes[..bytes.len() - 1])?)?;
            Message::from_cdr(&schema, cdr)?.into()
        }
        Packed::Nil => return Err("a list or a struct cannot hold a null".into()),
        _ => return Err(MALFORMED.into()),
    })
}
