//! The blackboard as a host sees it: entries by name or by handle, between ticks.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::port_value::convert;
use super::scope::{Scope, split_path};
use super::slots::{About, Cell, SlotKind};
use super::{Constants, FieldPath, PortError, PortType, PortValue, ScopeId, Slot, Value};

/// The values that nodes share.
///
/// Fill one before loading a tree, or reach the tree's own with [`Tree::blackboard_mut`] between
/// ticks. The first value that is not text declares an entry's type, and later writes convert to it.
///
/// ```
/// use tickwood::Blackboard;
///
/// let mut blackboard = Blackboard::new();
/// blackboard.set("speed", 0.5)?;
/// blackboard.set("speed", 1)?;
/// assert_eq!(blackboard.get::<f64>("speed")?, 1.0);
/// assert!(blackboard.set("speed", "fast").is_err());
///
/// // A handle saves looking up the name each time.
/// let speed = blackboard.key::<f64>("speed");
/// blackboard.write(speed, 1.5)?;
/// assert_eq!(blackboard.read(speed)?, 1.5);
/// assert_eq!(blackboard.stamp("speed").map(|stamp| stamp.writes), Some(3));
/// # Ok::<(), tickwood::PortError>(())
/// ```
///
/// [`Tree::blackboard_mut`]: super::Tree::blackboard_mut
#[derive(Clone)]
pub struct Blackboard {
    pub(super) cells: Vec<Cell>,
    pub(super) now_ns: u64,
    pub(super) about: Vec<About>,
    pub(super) scopes: Vec<Scope>,
    pub(crate) constants: Arc<Constants>,
    /// The host's, if it has a ROS clock.
    pub(crate) ros_now: Option<Duration>,
    pub(crate) random_seed: Option<u64>,
}

/// An entry of the root blackboard, looked up once. It belongs to the blackboard that made it, and
/// to the tree that is then loaded with that blackboard.
pub struct Key<T>(Slot, PhantomData<fn() -> T>);

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> fmt::Debug for Key<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Key").field(&self.0).finish()
    }
}

/// When an entry was last written, and how often.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stamp {
    /// The tree's time: that of the tick, or of the latest tick for a write between ticks.
    pub time: Duration,
    /// Every write counts, be it of the same value.
    pub writes: u64,
}

impl Blackboard {
    /// An empty blackboard.
    pub fn new() -> Self {
        let mut blackboard = Blackboard {
            cells: Vec::new(),
            now_ns: 0,
            about: Vec::new(),
            scopes: vec![Scope::default()],
            constants: Arc::default(),
            ros_now: None,
            random_seed: None,
        };
        blackboard.add_slot(Arc::default(), SlotKind::Private, None); // `Slot::NOWHERE`
        blackboard
    }

    /// Reads the entry `key` as a `T`. `a.b` is the entry of that name if there is one, else the
    /// field `b` of `a`.
    pub fn get<T: PortValue>(&self, key: &str) -> Result<T, PortError> {
        let unset = || PortError::Unset { key: key.into() };
        if let Ok(slot) = self.search(ScopeId::ROOT, key) {
            return self.copy_slot(slot);
        }
        let (whole, path) = split_path(key).ok_or_else(unset)?;
        let whole = self.search(ScopeId::ROOT, whole).map_err(|_| unset())?;
        let part = self.part(whole, &FieldPath::from(path))?;
        convert(&part).map_err(|cause| self.wrong_type(whole, &part, T::TYPE_NAME, cause))
    }

    /// Writes the entry `key`. For a port type of your own, pass [`PortValue::into_value`].
    pub fn set(&mut self, key: &str, value: impl Into<Value>) -> Result<(), PortError> {
        let slot = self.resolve(ScopeId::ROOT, key);
        self.store(slot, value.into())?;
        self.declare_as_held(slot);
        Ok(())
    }

    /// Removes the entry `key` with its type, and gives what it held.
    pub fn remove(&mut self, key: &str) -> Option<Value> {
        self.remove_slot(self.search(ScopeId::ROOT, key).ok()?)
    }

    /// When the entry `key` was last written, if it holds a value.
    pub fn stamp(&self, key: &str) -> Option<Stamp> {
        self.stamp_of(self.search(ScopeId::ROOT, key).ok()?)
    }

    /// The entries that hold a value, sorted by key.
    pub fn entries(&self) -> Vec<(&str, &Value)> {
        let slots = self.scopes[0].slots.iter();
        let mut entries: Vec<_> =
            slots.filter_map(|(key, slot)| Some((&**key, self.held(*slot)?))).collect();
        entries.sort_unstable_by_key(|(key, _)| *key);
        entries
    }

    /// A handle to the entry `key`, which need not exist yet.
    pub fn key<T: PortValue>(&mut self, key: &str) -> Key<T> {
        Key(self.resolve(ScopeId::ROOT, key), PhantomData)
    }

    /// [`get`](Self::get) by handle.
    #[inline]
    pub fn read<T: PortValue>(&self, key: Key<T>) -> Result<T, PortError> {
        self.copy_slot(key.0)
    }

    /// [`set`](Self::set) by handle.
    #[inline]
    pub fn write<T: PortValue>(&mut self, key: Key<T>, value: T) -> Result<(), PortError> {
        self.write_slot(key.0, value)
    }

    /// [`write`](Self::write) for text, which reuses the entry's buffer.
    #[inline]
    pub fn write_str(&mut self, key: Key<String>, text: &str) -> Result<(), PortError> {
        self.write_text(key.0, text)
    }

    /// Gives an entry with no type that of its value, as a value from outside the tree does.
    pub(crate) fn declare_as_held(&mut self, slot: Slot) {
        if let Some(declared) = self.held(slot).and_then(PortType::declared_by) {
            self.about_mut(slot).declared.get_or_insert(declared);
        }
    }

    pub(crate) fn is_root_entry(&self, slot: Slot) -> bool {
        self.scopes[0].slots.get(self.name_of(slot)) == Some(&slot)
    }

    pub(crate) fn stamp_of(&self, slot: Slot) -> Option<Stamp> {
        if let Some((whole, _)) = self.whole_of(slot) {
            return self.stamp_of(whole);
        }
        let cell = self.cell(slot);
        let stamp = Stamp { time: Duration::from_nanos(cell.written_at_ns), writes: cell.writes };
        cell.value.as_ref().map(|_| stamp)
    }

    pub(crate) fn now(&self) -> Duration {
        Duration::from_nanos(self.now_ns)
    }

    pub(crate) fn ros_time(&self) -> Duration {
        self.ros_now.unwrap_or(self.now())
    }

    #[inline]
    pub(crate) fn set_now(&mut self, now: Duration) {
        self.now_ns = now.as_secs().saturating_mul(1_000_000_000);
        self.now_ns = self.now_ns.saturating_add(now.subsec_nanos().into());
    }

    /// The root keys that the loaded tree names.
    pub(crate) fn used_keys(&self) -> impl Iterator<Item = &str> {
        let slots = self.scopes[0].slots.iter();
        slots.filter(|(_, slot)| self.about(**slot).used).map(|(key, _)| &**key)
    }

    /// The root entries with their stamps, free of the tree that used them: what the next tree
    /// starts from.
    pub(crate) fn root_copy(&self) -> Blackboard {
        let mut copy = Blackboard::new();
        copy.take_root_entries(self);
        copy
    }

    /// Takes the times, the seed and each root entry that holds a value, from `other`.
    pub(crate) fn take_root_entries(&mut self, other: &Blackboard) {
        (self.now_ns, self.ros_now, self.random_seed) =
            (other.now_ns, other.ros_now, other.random_seed);
        for (key, _) in other.entries() {
            let (source, slot) = (other.scopes[0].slots[key], self.resolve(ScopeId::ROOT, key));
            self.cells[slot.0 as usize] = other.cell(source).clone();
            self.about_mut(slot).role = SlotKind::Entry;
            if other.declared_type(source).is_some() {
                self.declare_as_held(slot);
            }
        }
    }

    pub(crate) fn reserve(&mut self, slots: usize) {
        self.cells.reserve(slots);
        self.about.reserve(slots);
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.cells.shrink_to_fit();
        self.about.shrink_to_fit();
        self.scopes.shrink_to_fit();
    }
}

impl Default for Blackboard {
    fn default() -> Self {
        Blackboard::new()
    }
}

impl fmt::Debug for Blackboard {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.entries()).finish()
    }
}
