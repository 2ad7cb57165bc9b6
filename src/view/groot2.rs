//! What Groot2 reads: statuses, transitions, blackboards and the `.btlog` file.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Serialize, Serializer};

use crate::engine::{Encoded, OwnEntry, ScopeId, Shape, Status, Tree, Value};
use crate::mission::{Change, NodeState};

/// A tree with more nodes than Groot2 can number.
#[derive(Debug, thiserror::Error)]
#[error("the tree has {0} nodes, and Groot2 sees 65,535 at most")]
pub(crate) struct TooManyNodes(usize);

pub(crate) fn check_size(node_count: usize) -> Result<(), TooManyNodes> {
    u16::try_from(node_count).map(drop).map_err(|_| TooManyNodes(node_count))
}

/// The uids in the order that BehaviorTree.CPP lists them: subtree instance by subtree instance.
pub(crate) fn listing_order(tree: &Tree) -> Vec<u32> {
    // For each node, the uid of the subtree node that it is in, and its own.
    let mut places: Vec<(u32, u32)> = Vec::new();
    for (node, _) in tree.nodes() {
        let instance = node.parent().map_or(0, |parent| match parent.holds_tree() {
            true => parent.uid(),
            false => places[parent.uid() as usize - 1].0,
        });
        places.push((instance, node.uid()));
    }
    places.sort_unstable();
    places.into_iter().map(|(_, uid)| uid).collect()
}

/// Each node's status, by uid. One that is IDLE again has 10 plus the status that it had.
pub(crate) fn status_codes(tree: &Tree, states: &[NodeState]) -> Vec<u8> {
    let codes = tree.nodes().zip(states).map(|((_, status), state)| {
        match (status, Status::named(state.word)) {
            (Status::Idle, Some(Status::Idle)) => 0,
            (Status::Idle, Some(last)) if last.is_finished() => 10 + last as u8,
            (Status::Idle, _) => 10 + Status::Running as u8,
            _ => status as u8,
        }
    });
    codes.collect()
}

/// Three bytes for each node of `order`: its uid and its code.
pub(crate) fn statuses(order: &[u32], codes: &[u8]) -> Vec<u8> {
    let nodes = order.iter().flat_map(|&uid| {
        let [low, high] = (uid as u16).to_le_bytes();
        [low, high, codes[uid as usize - 1]]
    });
    nodes.collect()
}

pub(crate) fn transition(since_start: Duration, change: &Change) -> [u8; 9] {
    let mut bytes = [0; 9];
    bytes[..6].copy_from_slice(&since_start.as_micros().to_le_bytes()[..6]);
    bytes[6..8].copy_from_slice(&(change.uid as u16).to_le_bytes());
    bytes[8] = change.status as u8;
    bytes
}

/// What comes before the transitions in a `.btlog`. `start` is since the Unix epoch.
pub(crate) fn log_header(description: &str, start: Duration) -> Vec<u8> {
    let (length, start) = (description.len() as u32, start.as_micros() as u64);
    let parts: [&[u8]; 4] = [
        b"BTCPP4-FileLogger2\x01",
        &length.to_le_bytes(),
        description.as_bytes(),
        &start.to_le_bytes(),
    ];
    parts.concat()
}

/// The name under which a subtree's reply carries the root blackboard.
const ROOT: &str = "ROOT";

type Board<'a> = BTreeMap<&'a str, Option<Exported<'a>>>;

/// The blackboards with these `;`-separated names. What would be empty is nil, as Groot2 expects.
pub(crate) fn blackboards<'a>(
    names: &str,
    instances: &'a [(String, ScopeId)],
    entries: &'a [OwnEntry],
) -> Result<impl Serialize + use<'a>, &'static str> {
    let mut boards: BTreeMap<ScopeId, Board> = BTreeMap::new();
    for OwnEntry { scope, key, held, .. } in entries {
        let value = held.as_ref().map(|(value, _)| Exported(value));
        boards.entry(*scope).or_default().insert(key, value);
    }
    let names: BTreeSet<_> = names.split(';').collect();
    let mut wanted: BTreeMap<&str, ScopeId> = BTreeMap::new();
    for (name, scope) in instances.iter().filter(|(name, _)| names.contains(&**name)) {
        wanted.entry(name).or_insert(*scope);
    }
    if wanted.values().any(|scope| *scope != ScopeId::ROOT)
        && wanted.insert(ROOT, ScopeId::ROOT).is_some_and(|other| other != ScopeId::ROOT)
    {
        return Err("a subtree is named ROOT, which is the name of the root blackboard");
    }
    let reply: BTreeMap<_, _> =
        wanted.into_iter().map(|(name, scope)| (name, boards.get(&scope).cloned())).collect();
    Ok((!reply.is_empty()).then_some(reply))
}

/// A message is a map with its `__type`, and a Rust value that cannot be shown is nil.
#[derive(Clone)]
struct Exported<'a>(&'a Value);

impl Serialize for Exported<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Typed<'a> {
            __type: &'a str,
            #[serde(flatten)]
            fields: &'a Value,
        }
        match self.0 {
            Value::Custom(_) => serializer.serialize_none(),
            Value::Message(Encoded(message)) if matches!(message.shape(), Shape::Fields(_)) => {
                Typed { __type: &message.type_name(), fields: self.0 }.serialize(serializer)
            }
            value => value.serialize(serializer),
        }
    }
}
