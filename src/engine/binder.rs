//! What a load learns as it connects ports: who reads and writes each entry, and what is wrong.

use std::any::{Any, TypeId};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::slots::SlotKind;
use super::value::MAX_DEPTH;
use super::{Blackboard, FieldError, FieldPath, ScopeId, Slot, Step, Value};

/// The part of an element that a problem is about.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Element,
    Name(usize),
    Value(usize),
    /// A range of bytes within an attribute's value.
    Within(usize, Range<usize>),
}

/// A mistake in the element being built. The loader knows where that is in the file.
#[derive(Debug)]
pub(crate) struct Problem {
    pub is_error: bool,
    pub code: &'static str,
    pub message: String,
    pub place: Place,
    pub label: Option<String>,
    pub note: Option<String>,
    /// Whether it lies in the node's declaration, so that every use of the node has it.
    pub is_declared: bool,
}

impl Problem {
    pub fn suggest(&mut self, name: Option<&str>) {
        self.label = name.map(|name| format!("did you mean `{name}`?"));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Writes an entry that must exist, as `key = 1` does.
    Overwrite,
    /// Names the entry without needing a value in it, as `has(key)` does.
    Probe,
}

/// Says whether the values that one writer gives an entry have a part.
pub(crate) type PathCheck = Box<dyn Fn(&[Step]) -> Result<(), FieldError>>;

/// Where an entry, or a part of one, is named.
pub(crate) struct Mention {
    pub slot: Slot,
    /// The element's index in the outline.
    pub element: u32,
    pub place: Place,
    /// Where the config file has the text, if the XML does not.
    pub origin: Option<Rc<str>>,
}

#[derive(Clone, Copy, Default)]
struct Accesses {
    is_read: bool,
    is_probed: bool,
    is_part_written: bool,
    writers: u32,
    /// Those of the writers that cannot create the entry.
    overwriters: u32,
}

/// What the setups of one load share.
#[derive(Default)]
pub(crate) struct Binder {
    pub blackboard: Blackboard,
    pub problems: Vec<Problem>,
    /// For each attribute of the element being built, whether something has taken it.
    pub claimed: Vec<bool>,
    /// The index of that element in the outline.
    pub element: u32,
    /// Whether that element has made an action client.
    pub sends_goals: bool,
    /// Where the config file has the text that is being bound.
    pub origin: Option<Rc<str>>,
    /// The pace of the element being built, if its kind of node does not tell.
    pub pace: Option<Pace>,
    /// The root entries that a declared node sees from any subtree.
    pub shared_keys: Vec<String>,
    /// Whether that element is such a node.
    pub sees_shared_keys: bool,
    /// The entries that hide a port of the same name, if they ever have a value.
    pub hiding_entries: Vec<Mention>,
    /// Whether some script is only known at run time, so that any entry might be written.
    pub has_unknown_writes: bool,
    /// The entries that may hold the key to write, with how many nodes use each so.
    pub key_holders: HashMap<Slot, u32>,
    /// The entries that return to a first value when a node clears them.
    pub blank_values: Vec<(Slot, Value)>,
    /// Equal literals share a slot, which keeps a large tree in the cache.
    pub(super) literals: HashMap<TypeId, HashMap<Box<str>, Slot>>,
    /// By their text, in a form that only the script compiler knows.
    pub parsed_scripts: HashMap<Box<str>, Rc<dyn Any>>,
    absent_ports: HashMap<Arc<str>, Slot>,
    accesses: Vec<Accesses>,
    first_reads: Vec<Mention>,
    parts: Vec<(Mention, FieldPath)>,
    path_checks: HashMap<Slot, Vec<PathCheck>>,
}

impl Binder {
    pub fn new(blackboard: Blackboard) -> Self {
        Binder { blackboard, ..Binder::default() }
    }

    fn accesses(&mut self, slot: Slot) -> &mut Accesses {
        self.blackboard.about_mut(slot).used = true;
        if self.accesses.len() <= slot.0 as usize {
            self.accesses.resize(self.blackboard.cells.len(), Accesses::default());
        }
        &mut self.accesses[slot.0 as usize]
    }

    pub fn note_access(&mut self, slot: Slot, access: Access, place: impl Fn() -> Place) {
        let accesses = self.accesses(slot);
        accesses.writers += u32::from(matches!(access, Access::Write | Access::Overwrite));
        accesses.overwriters += u32::from(access == Access::Overwrite);
        let is_first = match access {
            Access::Read | Access::Overwrite => !std::mem::replace(&mut accesses.is_read, true),
            Access::Write => accesses.writers - accesses.overwriters == 1,
            Access::Probe => !std::mem::replace(&mut accesses.is_probed, true),
        };
        if !is_first {
            return;
        }
        if matches!(access, Access::Read | Access::Overwrite) {
            self.first_reads.push(self.mention(slot, place()));
        }
        if let Some((whole, path)) = self.blackboard.whole_of(slot) {
            self.note_part(whole, path.clone(), access, place());
        }
    }

    pub fn note_part(&mut self, whole: Slot, path: FieldPath, access: Access, place: Place) {
        self.accesses(whole).is_part_written |= access == Access::Write;
        match self.blackboard.whole_of(whole) {
            _ if path.len() > MAX_DEPTH => {} // No value has such a part.
            Some((outer, outer_path)) => {
                let path = outer_path.iter().chain(path.iter()).cloned().collect();
                self.note_part(outer, path, access, place);
            }
            None => self.parts.push((self.mention(whole, place), path)),
        }
    }

    /// Says what one of the entry's writers, which has been noted, puts in it.
    pub fn note_type(&mut self, slot: Slot, check: PathCheck) {
        self.path_checks.entry(slot).or_default().push(check);
    }

    /// Notes a writer that is no port, such as a topic, and what it puts in the entry.
    pub fn note_typed_writer(&mut self, slot: Slot, check: PathCheck) {
        self.accesses(slot).writers += 1;
        self.note_type(slot, check);
    }

    /// Notes a script that is no node's, and whether it writes the entry.
    pub fn note_outside_use(&mut self, slot: Slot, is_written: bool) {
        self.accesses(slot).writers += u32::from(is_written);
    }

    pub fn mention(&self, slot: Slot, place: Place) -> Mention {
        let origin = self.origin.clone().filter(|_| place == Place::Element);
        Mention { slot, element: self.element, place, origin }
    }

    /// Whether `key` has a meaning in `scope` so far: a value, a writer or a remap.
    pub fn is_known(&self, scope: ScopeId, key: &str) -> bool {
        let is_remapped = |slot| {
            &**self.blackboard.name_of(slot) != key
                || self.blackboard.is_root_entry(slot) && scope != ScopeId::ROOT
        };
        self.blackboard
            .find(scope, key)
            .is_some_and(|slot| self.can_be_set(slot) || is_remapped(slot))
    }

    pub fn can_be_set(&self, slot: Slot) -> bool {
        let accesses = self.accesses.get(slot.0 as usize).copied().unwrap_or_default();
        accesses.writers > accesses.overwriters
            || (accesses.overwriters > 0 && self.blackboard.exists(slot))
            || accesses.is_part_written
            || self.blackboard.held(slot).is_some()
            || self.blackboard.whole_of(slot).is_some_and(|(whole, _)| self.can_be_set(whole))
    }

    pub fn is_overwritten(&self, slot: Slot) -> bool {
        self.accesses[slot.0 as usize].overwriters > 0
    }

    /// The first read of each entry that nothing gives a value.
    pub fn unwritten_entries(&self) -> impl Iterator<Item = &Mention> {
        // Each such node counts as a writer of the holder, which it is if nothing else writes that.
        let holds_a_key = |(slot, users): (&Slot, &u32)| {
            self.accesses[slot.0 as usize].writers > *users || self.blackboard.held(*slot).is_some()
        };
        let are_writes_known =
            !self.has_unknown_writes && !self.key_holders.iter().any(holds_a_key);
        self.first_reads.iter().filter(move |read| are_writes_known && !self.can_be_set(read.slot))
    }

    /// The names of the entries that can have a value.
    pub fn settable_keys(&self) -> impl Iterator<Item = &str> {
        let slots = (0..self.blackboard.cells.len() as u32).map(Slot);
        slots.filter(|slot| self.can_be_set(*slot)).map(|slot| &**self.blackboard.name_of(slot))
    }

    /// The parts that no value of their entry can have, where the type of every writer is known.
    pub fn impossible_parts(&self) -> impl Iterator<Item = (&Mention, FieldError)> {
        self.parts.iter().filter_map(|(mention, path)| {
            let checks = self.path_checks.get(&mention.slot)?;
            if checks.len() < self.accesses[mention.slot.0 as usize].writers as usize {
                return None;
            }
            let mut errors = checks.iter().map(|check| check(path).err());
            let first = errors.next()??;
            errors.all(|error| error.is_some()).then_some((mention, first))
        })
    }

    pub(crate) fn absent(&mut self, port: &str) -> Slot {
        if let Some(slot) = self.absent_ports.get(port) {
            return *slot;
        }
        let port: Arc<str> = port.into();
        let slot = self.blackboard.add_slot(port.clone(), SlotKind::Absent, None);
        self.absent_ports.insert(port, slot);
        slot
    }
}

/// How long a built node may take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    Instant,
    MayRun,
    /// It is RUNNING for a service each time that it starts.
    AwaitsReply,
    /// The same, for a goal.
    AwaitsResult,
}
