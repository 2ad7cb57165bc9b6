//! Nodes that write, remove, compare or watch blackboard entries.

use super::built_in::{BuiltIn, Origin};
use super::memory::{MemoryFinder, NodeMemory, memory_if};
use crate::engine::{
    Access, Behavior, Child, Condition, Context, Decorator, Dialect, Direction, In, NodeKind, Port,
    PortError, PortValue, Result, Setup, Slot, Status, SyncAction, Value, entry_named,
    named_scalars,
};
use crate::ports;
use crate::script::EPSILON;

pub(super) const MEMORIES: &[MemoryFinder] = &[memory_if::<EntryWatch>];

pub(super) fn all() -> Vec<BuiltIn> {
    let watching = |id, kind, build, text| {
        BuiltIn::new::<WatchPorts>(id, kind, Origin::V4, build)
            .described(text)
            .requiring(&["entry"])
    };
    vec![
        BuiltIn::new::<SetPorts>(
            "SetBlackboard",
            NodeKind::Action,
            Origin::Both,
            SetBlackboard::build,
        )
        .requiring(&["output_key", "value"]),
        BuiltIn::new::<UnsetPorts>("UnsetBlackboard", NodeKind::Action, Origin::V4, |setup| {
            Behavior::sync_action(UnsetBlackboard(TargetEntry::bind(setup, "key", Access::Probe)))
        })
        .requiring(&["key"]),
        watching(
            "WasEntryUpdated",
            NodeKind::Condition,
            |setup| Behavior::condition(EntryWatch::bind(setup, Status::Failure)),
            "Succeeds if the entry was written since this node last checked it.",
        ),
        watching(
            "SkipUnlessUpdated",
            NodeKind::Decorator,
            |setup| Behavior::decorator(EntryWatch::bind(setup, Status::Skipped)),
            "Starts its child if the entry was written since this node last checked it, and is skipped if not.",
        ),
        watching(
            "WaitValueUpdate",
            NodeKind::Decorator,
            |setup| Behavior::decorator(EntryWatch::bind(setup, Status::Running)),
            "Starts its child once the entry has been written since this node last checked it.",
        ),
        BlackboardCheck::<i32>::built_in("BlackboardCheckInt"),
        BlackboardCheck::<f64>::built_in("BlackboardCheckDouble"),
        BlackboardCheck::<bool>::built_in("BlackboardCheckBool"),
        BlackboardCheck::<String>::built_in("BlackboardCheckString"),
    ]
}

// These give the models. The builders connect the ports in ways of their own.
ports! {
    /// Writes an entry. It fails if `value` names an entry that is unset.
    #[allow(dead_code)]
    struct SetPorts {
        /// The entry's key, without braces. With `{k}`, the key is read from the entry `k`.
        output_key: In<String>,
        /// Text, or a `{key}` to copy.
        value: In<Value>,
    }

    /// Removes an entry, so that it can later hold another type, and succeeds.
    #[allow(dead_code)]
    struct UnsetPorts {
        /// The entry's key, without braces. With `{k}`, the key is read from the entry `k`.
        key: In<String>,
    }

    #[allow(dead_code)]
    struct WatchPorts {
        /// The key of the entry to watch, with or without braces.
        entry: In<String>,
    }
}

/// An entry given by its bare key, or by another entry that holds the key.
enum TargetEntry {
    Fixed(Slot),
    NamedBy(Slot),
}

impl TargetEntry {
    fn bind(setup: &mut Setup, port: &str, access: Access) -> TargetEntry {
        let text = setup.text(port).unwrap_or_default();
        match entry_named(text, port, setup.dialect()) {
            Some(key) => {
                let holder = setup.slot(port, key, access);
                if access == Access::Write {
                    *setup.binder.key_holders.entry(holder).or_default() += 1;
                }
                TargetEntry::NamedBy(holder)
            }
            None if text.is_empty() && setup.text(port).is_some() => {
                setup.warn_of_blank(port);
                TargetEntry::Fixed(setup.slot(port, text, Access::Probe))
            }
            None => TargetEntry::Fixed(setup.slot(port, text, access)),
        }
    }

    #[inline]
    fn slot(&mut self, cx: &mut Context) -> Result<Slot> {
        let holder = match *self {
            TargetEntry::Fixed(slot) => return Ok(slot),
            TargetEntry::NamedBy(holder) => holder,
        };
        match cx.get(In::<String>::at(holder)) {
            // Braces round a key that names nothing are a common slip, and can mean only this.
            Err(PortError::Unset { .. }) => {
                *self = TargetEntry::Fixed(holder);
                Ok(holder)
            }
            key => {
                let scope = cx.node().scope();
                Ok(cx.blackboard.resolve(scope, &key?))
            }
        }
    }
}

struct SetBlackboard {
    target: TargetEntry,
    value: In<Value>,
}

impl SetBlackboard {
    fn build(setup: &mut Setup) -> Behavior {
        let target = TargetEntry::bind(setup, "output_key", Access::Write);
        Behavior::sync_action(SetBlackboard { target, value: setup.input("value") })
    }
}

impl SyncAction for SetBlackboard {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let target = self.target.slot(cx)?;
        if let Err(unreadable) = cx.get_ref(self.value) {
            cx.explain(unreadable);
            return Ok(false);
        }
        cx.blackboard.inherit_type(self.value.0, target);
        cx.blackboard.copy(self.value.0, target)?;
        cx.blackboard.copy_spelling(self.value.0, target);
        Ok(true)
    }
}

struct UnsetBlackboard(TargetEntry);

impl SyncAction for UnsetBlackboard {
    fn run(&mut self, cx: &mut Context) -> Result<bool> {
        let slot = self.0.slot(cx)?;
        if cx.blackboard.whole_of(slot).is_some() && cx.blackboard.value(slot).is_ok() {
            let key = cx.blackboard.name_of(slot);
            return Err(
                format!("`{key}` is a part of an entry, and only entries can be unset").into()
            );
        }
        cx.blackboard.remove_slot(slot);
        Ok(true)
    }
}

struct EntryWatch {
    entry: Slot,
    writes_seen: u64,
    /// A decorator's result while there is nothing new.
    otherwise: Status,
}

impl EntryWatch {
    fn bind(setup: &mut Setup, otherwise: Status) -> EntryWatch {
        let text = setup.text("entry").unwrap_or_default();
        let key = entry_named(text, "entry", Dialect::V4).unwrap_or(text);
        EntryWatch { entry: setup.slot("entry", key, Access::Read), writes_seen: 0, otherwise }
    }

    fn was_updated(&mut self, cx: &Context) -> bool {
        let stamp = cx.blackboard.stamp_of(self.entry);
        stamp.is_some_and(|stamp| {
            std::mem::replace(&mut self.writes_seen, stamp.writes) != stamp.writes
        })
    }
}

impl NodeMemory for EntryWatch {
    fn save(&self) -> u64 {
        self.writes_seen
    }

    fn restore(&mut self, saved: u64) {
        self.writes_seen = saved;
    }
}

impl Condition for EntryWatch {
    fn check(&mut self, cx: &Context) -> Result<bool> {
        Ok(self.was_updated(cx))
    }
}

impl Decorator for EntryWatch {
    fn starts_running(&self) -> bool {
        false
    }

    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if child.is_running() || self.was_updated(cx) { child.tick(cx) } else { Ok(self.otherwise) }
    }
}

/// What version 3's `BlackboardCheck` nodes compare.
trait Comparable: PortValue + PartialEq {
    fn matches(&self, other: &Self) -> bool {
        self == other
    }
}

impl Comparable for i32 {}
impl Comparable for bool {}
impl Comparable for String {}

impl Comparable for f64 {
    fn matches(&self, other: &f64) -> bool {
        (self - other).abs() <= EPSILON
    }
}

struct BlackboardCheck<T> {
    values: [In<T>; 2],
    on_mismatch: In<Status>,
}

impl<T: Comparable> BlackboardCheck<T> {
    fn built_in(id: &str) -> BuiltIn {
        let build = |setup: &mut Setup| {
            let values = ["value_A", "value_B"].map(|port| match setup.text(port) {
                // An entry's port has no type, so it neither declares one nor clashes with one.
                Some(text) if entry_named(text, port, setup.dialect()).is_none() => {
                    setup.input(port)
                }
                _ => In::<T>::at(setup.input::<Value>(port).0),
            });
            Behavior::decorator(BlackboardCheck {
                values,
                on_mismatch: setup.input("return_on_mismatch"),
            })
        };
        BuiltIn::new::<()>(id, NodeKind::Decorator, Origin::V3("`Precondition`"), build).with(
            |model| {
                let on_mismatch = Port::new::<Status>("return_on_mismatch", Direction::Input);
                model
                    .described("Ticks its child while two values are equal.")
                    .with_port(
                        Port::new::<T>("value_A", Direction::Input)
                            .described("The first value to compare."),
                    )
                    .with_port(
                        Port::new::<T>("value_B", Direction::Input)
                            .described("The second value to compare."),
                    )
                    .with_port(
                        on_mismatch
                            .with_default(Status::Failure)
                            .described("The status to return if the values differ."),
                    )
            },
        )
    }
}

impl<T: Comparable> Decorator for BlackboardCheck<T> {
    fn tick(&mut self, child: &mut Child, cx: &mut Context) -> Result<Status> {
        if matches!(self.values.map(|port| cx.get_ref(port)), [Ok(a), Ok(b)] if a.matches(&b)) {
            return child.tick(cx);
        }
        child.halt(cx);
        let status = cx.get(self.on_mismatch).unwrap_or(Status::Failure);
        if status == Status::Failure {
            let terms = ["value_A", "value_B"].into_iter().zip(self.values.map(|port| port.0));
            let values = named_scalars(terms, &cx.blackboard);
            cx.explain_with_values(true, "value_A == value_B is false", values);
        }
        Ok(status)
    }
}
